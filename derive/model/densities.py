"""Laws that are stated without `~`: as a function, piece by piece, or as a list of probabilities."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from derive.errors import InputError
from derive.model.spellings import Statements, index_of, laws_in, names_in, questions_in
from derive.notation.joining import added, listing
from derive.notation.read import Reader
from derive.notation.symbols import Symbols
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import family_name
from derive.syntax.questions import QUESTIONS
from derive.syntax.vocabulary import FUNCTIONS

DENSITY_LETTERS = {"f": "pdf", "F": "cdf", "p": "pmf", "P": "pmf", "g": "pdf", "pi": "pdf"}
_ABOUT_FUNCTIONS = {"ArgMin", "ArgMax", "Solve", "Limit"}
SAMPLE_QUESTIONS = {"MLE", "MoM", "MAP", "Likelihood", "LogLik", "Score", "Hessian", "Fisher", "CRLB"}
SAMPLE_QUESTIONS |= {"Sufficient", "CI", "LRT", "Newton", "GradientAscent"}
SAMPLE_QUESTIONS |= {"UMVUE", "Unbiased", "Consistent", "Efficient", "IsSufficient", "Efficiency"}
MOMENTS = ("E", "Var", "SD")
RANDOM_LETTERS = tuple("NRSTUVWXYZ")


def with_laws(statements: Statements) -> Statements:
    written = _from_functions(_pieces_joined(_from_probabilities(list(map(_from_equation, statements)))))
    return [law for each in _from_generating(written) for law in _bivariate(each)]


def _from_generating(statements: Statements) -> Statements:
    """`M_X(t) = EXPR` is the law of an X that has no other. A bare `M(t)` is that of the one such variable."""
    for stated in [each for each in statements if isinstance(each, s.FunctionStated)]:
        call, label = stated.function, stated.function.function.sub
        if call.function.name not in ("M", "m") or call.primes or call.given or len(call.args) != 1:
            continue
        others = [each for each in statements if not isinstance(each, s.FunctionStated)]
        defined = [each.relation.operands[0] for each in others if isinstance(each, s.Fact)]
        taken = {*(name for law in laws_in(statements) for name in law.names), *defined}
        taken = {name for name in taken if isinstance(name, t.Sym)}
        free = [name for name in names_in(others) if name not in taken and _is_free(name, taken)]
        if isinstance(label, t.Sym):
            free = [name for name in free if name.name == label.name and label.sub in (None, name.sub)]
        elif label or any(getattr(each, "name", "") in MOMENTS for each in defined):
            continue
        letters = {name.name for name in free} - ({"S"} if any(name.name != "S" for name in free) else set())
        argument, names = call.args[0], names_in([stated.body])
        if len(letters) != 1 or argument not in names or (argument != t.Sym("t") and t.Sym("t") in names):
            continue
        variable = label if isinstance(label, t.Sym) else t.Sym(min(letters))
        asked = {part.name for each in others for part in t.walk(each) if isinstance(part, t.Call)}
        if not variable.sub and (
            any(e.sub or e.accent for e in free) or not SAMPLE_QUESTIONS.isdisjoint(asked)
        ):
            variable = replace(variable, sub=t.Sym("i"))
        parts = tuple(t.swap(each, {argument: t.Sym("t")}) for each in (stated.body, *stated.ranges))
        law = s.Distributed((variable,), t.Call("mgf", parts, span=stated.body.span), span=stated.span)
        is_called = any(getattr(p, "function", None) == call.function for e in others for p in t.walk(e))
        place = statements.index(stated)
        statements = [*statements[: place + is_called], law, *statements[place + 1 :]]
    return statements


def _is_free(name: t.Sym, taken: set[t.Sym] | set[t.Node]) -> bool:
    """Whether it may be a variable, and is no member or mean of a declared sample."""
    return name.name in RANDOM_LETTERS and t.Sym(name.name, t.Sym("i")) not in taken


def _from_equation(statement: s.Statement) -> s.Statement:
    """`X = Poisson(3)`. Gamma(a), B(a, b) and Exp(x) may be functions."""
    match statement:
        case s.Fact(t.Rel((t.Sym() as name, t.Call() as law), ("=",))) if family_name(law.name):
            if law.name not in ("B", "Beta", "Exp", "Logistic", *FUNCTIONS):
                return s.Distributed((name,), law, span=statement.span)
    return statement


def _from_probabilities(statements: Statements) -> Statements:
    """`P(X = 0) = 0.2; P(X = 1) = 0.8` is a table, if it is complete and no other probability is about X."""
    tables: dict[tuple[t.Node, ...], list[tuple[s.Fact, t.Pair]]] = {}
    facts = [each for each in statements if isinstance(each, s.Fact) and set(each.relation.signs) == {"="}]
    for fact in facts:
        for side in fact.relation.operands[:-1]:
            if outcome := _outcome(side):
                row = t.Pair(listing(list(outcome.values()), "()"), fact.relation.operands[-1])
                tables.setdefault(tuple(outcome), []).append((fact, row))
    for variables, rows in tables.items():
        own = [fact for fact, _ in rows]
        others = (f for f in facts if f not in own and getattr(f.relation.operands[0], "name", "") == "P")
        elsewhere = names_in([*others, *(name for law in laws_in(statements) for name in law.variables)])
        if set(variables).isdisjoint(elsewhere) and _is_complete([row.value for _, row in rows], statements):
            table = t.Call("pmf", tuple(row for _, row in rows), span=own[0].span)
            law = s.Distributed(tuple(names_in(variables)), table, span=own[0].span)
            statements = [law if e is own[0] else e for e in statements if e is own[0] or e not in own]
    return statements


def _outcome(node: t.Node) -> dict[t.Node, t.Node]:
    """Each variable's value in `P(X = 0 and Y = 1)`."""
    if not (isinstance(node, t.Call) and node.name == "P" and len(node.args) == 1 and node.given is None):
        return {}
    event, outcome = node.args[0], {}
    for part in event.operands if isinstance(event, t.Logic) and event.operation == "and" else (event,):
        match part:
            case t.Rel((t.Sym() as name, value), ("=",)) if not names_in([value]):
                outcome[name] = value
            case _:
                return {}
    return dict[t.Node, t.Node](outcome.items())


def _is_complete(masses: Sequence[t.Node], statements: Statements) -> bool:
    try:
        total = Reader(Symbols()).number(added(masses))
    except InputError:
        return False
    return total.expand() == 1 or not set(names_in(masses)).isdisjoint(questions_in(statements))


def _pieces_joined(statements: Statements) -> Statements:
    """`f(x) = x, 0 < x < 1` and `f(x) = 2 - x, 1 <= x < 2` as one function."""
    ranged = [each for each in statements if isinstance(each, s.FunctionStated) and each.ranges]
    for function in dict.fromkeys(each.function for each in ranged):
        pieces = [each for each in ranged if each.function == function]
        if len(pieces) > 1 and all(isinstance(part, t.Rel) for each in pieces for part in each.ranges):
            cases = (t.Pair(each.body, _both(each.ranges)) for each in pieces if each.body != t.Num("0"))
            body = t.Call("cases", tuple(cases), span=pieces[0].span)
            whole = replace(pieces[0], body=body, ranges=())
            statements = [whole if e is pieces[0] else e for e in statements if e not in pieces[1:]]
    return statements


def _both(ranges: tuple[t.Node, ...]) -> t.Node:
    return t.Logic("and", ranges) if ranges[1:] else ranges[0]


def _from_functions(statements: Statements) -> Statements:
    """`f(x) = EXPR, 0 < x < 1` is the law of whatever is `~ f`. Else it declares X, or the sample X_i."""
    stated = [each for each in statements if isinstance(each, s.FunctionStated)]
    densities = [each for each in stated if each.function.function.name in DENSITY_LETTERS]
    shared = [f for f in densities if sum(g.function.function == f.function.function for g in stated) > 1]
    for density in densities:
        name = t.key(density.function.function)
        users = [law for law in laws_in(statements) if law.law.name == name and _fits(law.law, density)]
        if users:
            statements = [replace(e, law=_law_of(density)) if e in users else e for e in statements]
        elif law := _declared_by(density, statements, densities):
            place = statements.index(density)
            # f(x) and f(y | x) are two functions under one name, so neither can be called.
            statements = [*statements[: place + (density not in shared)], law, *statements[place + 1 :]]
    return statements


def _fits(call: t.Call, density: s.FunctionStated) -> bool:
    return not call.args or (call.args, call.given) == (density.function.args, density.function.given)


def _law_of(density: s.FunctionStated) -> t.Call:
    kind = DENSITY_LETTERS[density.function.function.name]
    is_counted = any(not isinstance(part, t.Rel) or part.signs[0] in ("=", "in") for part in density.ranges)
    kind = "pdf" if kind == "pmf" and not is_counted else kind
    return t.Call(kind, (density.body, *density.ranges), span=density.body.span)


def _declared_by(
    density: s.FunctionStated, statements: Statements, densities: Sequence[s.FunctionStated]
) -> s.Distributed | None:
    call, names = density.function, names_in(statements)
    ranged = {name.name for name in names_in(density.ranges)}
    asked = {part.name for each in statements for part in t.walk(each) if isinstance(part, t.Call)}
    if not ranged and set() < asked & QUESTIONS.keys() <= _ABOUT_FUNCTIONS:
        return None
    points = [arg for arg in call.args if isinstance(arg, t.Sym) and (not ranged or arg.name in ranged)]
    points = [point for point in points if re.fullmatch("[u-z][0-9]?", point.name)] or points[:1]
    if points and all(map(_is_numbered, points)):
        return _of_numbered(points, density, statements)
    letters = [point.name.upper() if len(point.name) == 1 else point.name for point in points]
    declared = {name.name for law in laws_in(statements) for name in law.names}
    if not points or declared.intersection(letters) or not (ranged or call.function.name in "fF"):
        return None
    label = call.function.sub
    if len(letters) == 1 and isinstance(label, t.Sym) and label.name.isupper() and len(label.name) == 1:
        letters = [label.name]
    alone = t.Sym(letters[0]) in names_in(questions_in(statements))
    members = any(name.name.upper() == letters[0] and (name.sub or name.accent) for name in names)
    sampled = letters[0].isupper() and (members or (not alone and not SAMPLE_QUESTIONS.isdisjoint(asked)))
    variables = tuple(t.Sym(letter, t.Sym("i") if sampled else None, span=call.span) for letter in letters)
    random = declared | {name.name.upper() for each in densities for name in names_in(each.function.args)}
    parents = [t.Sym(name.name.upper()) for name in names_in(filter(None, [call.given]))]
    parents = [name for name in parents if len(name.name) == 1 and name.name in random]
    return s.Distributed(
        variables, _law_of(density), listing(parents) if parents else None, span=density.span
    )


def _is_numbered(point: t.Sym) -> bool:
    return isinstance(point.sub, t.Num) or bool(re.fullmatch("[u-z][0-9]", point.name))


def _of_numbered(
    points: list[t.Sym], density: s.FunctionStated, statements: Statements
) -> s.Distributed | None:
    """`f(y_1, y_2)` declares Y_1 and Y_2, and `f(y_2 | y_1)` the second given the first."""
    conditions = filter(_is_numbered, names_in(filter(None, [density.function.given])))
    variables, parents = ([replace(p, name=p.name.upper()) for p in each] for each in (points, conditions))
    declared = [name for law in laws_in(statements) for name in law.names]
    if any(name in variables or (index_of(name) and name.name == variables[0].name) for name in declared):
        return None
    given = listing(list[t.Node](parents)) if parents else None
    return s.Distributed(tuple(variables), _law_of(density), given, span=density.span)


def _bivariate(statement: s.Statement) -> Statements:
    """A normal pair as the law of the first variable, and that of the second given the first."""
    if not (isinstance(statement, s.Distributed) and len(statement.variables) == 2):
        return [statement]
    law, (first, second) = statement.law, statement.variables
    if law.name.lower() not in ("bivariatenormal", "bvn", "mvn") and family_name(law.name) != "Normal":
        return [statement]
    limits: Statements = []
    slope: t.Node
    rest: t.Node
    match law.args:
        case (
            t.Group((mean, other_mean)),
            t.Matrix((t.Group((variance, covariance)), t.Group((same, other)))),
        ) if covariance == same:
            unexplained = t.Div(t.Pow(covariance, t.Num("2")), variance)
            slope, rest = t.Div(covariance, variance), t.Add((other, t.Neg(unexplained)))
        case (mean, other_mean, variance, other, correlation):
            ratio = t.Call("sqrt", (t.Div(other, variance),))
            share = t.Add((t.Num("1"), t.Neg(t.Pow(correlation, t.Num("2")))))
            slope, rest = t.Mul((correlation, ratio)), t.Mul((other, share))
            limits = [s.Fact(t.Rel((t.Neg(t.Num("1")), correlation, t.Num("1")), ("<", "<"), span=law.span))]
        case _:
            mend = "Write BivariateNormal(mu_1, mu_2, sigma_1^2, sigma_2^2, rho), or Normal((0, 0), [[1, c], [c, 1]])."
            raise InputError("A normal pair needs its means, its variances and their link.", mend, law.span)
    line = t.Add((other_mean, t.Mul((slope, t.Add((first, t.Neg(mean)))))))
    return [
        replace(statement, variables=(first,), law=t.Call("Normal", (mean, variance), span=law.span)),
        replace(
            statement, variables=(second,), law=t.Call("Normal", (line, rest), span=law.span), given=first
        ),
        *limits,
    ]
