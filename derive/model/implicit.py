"""What the questions take for granted, and the names in them that nothing has introduced."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from derive.errors import InputError
from derive.model.declarations import Declarations
from derive.model.spellings import index_of, names_in
from derive.notation.symbols import Definition
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import family_name
from derive.syntax.parser import parse
from derive.syntax.questions import QUESTIONS
from derive.syntax.spelling import plain
from derive.syntax.vocabulary import FUNCTIONS

ESTIMATORS = ("MLE", "MoM", "MAP")
ABOUT_FIRST = {"E", "Var", "SD", "MGF", "Bias", "MSE", "AVar", "Distribution", "Density", "Percentile", "P"}
ABOUT_ALL = {"Cov", "Corr"}
BINDING = {"Solve", "ArgMin", "ArgMax", "Limit"}
RANDOM_LETTERS = frozenset("STUVWXYZ")


def with_questions_completed(statements: Sequence[s.Statement]) -> list[s.Statement]:
    """`Bias[MLE[p]]` is for p, `mean(X)` of one variable is E[X], and `xbar = 3` is an `at`."""
    laws = [each for each in statements if isinstance(each, s.Distributed)]
    single = {name for law in laws for name in law.names if not index_of(name, law.size)}
    random = {name.name for law in laws for name in law.names}
    estimators = {name.lower(): name for name in ESTIMATORS}

    def completed(node: t.Node) -> t.Node:
        match node := t.map_children(node, completed):
            case t.Sym(sub=t.Sym(name=label), accent="hat") if (
                label.lower() in estimators and node not in stated
            ):
                return t.Call(estimators[label.lower()], (t.Sym(node.name),), span=node.span)
            case t.Call("Bias" | "MSE", (t.Call(name, (target,)) as estimator,)) if name in ESTIMATORS:
                return replace(node, args=(estimator, target))
            case t.Reduce("mean", body, None) if body in single:
                return t.Call("E", (body,), span=node.span)
            case t.Reduce("median", body, None) if body in single or getattr(body, "sub", None) == t.Num("1"):
                return t.Call("Percentile", (body, t.Div(t.Num("1"), t.Num("2"))), span=node.span)
            case t.Call("Quantile" | "CDF" as name, (quantity, place), given) if not _is_law(quantity):
                below = t.Call("P", (t.relation(quantity, "<=", place),), given, span=node.span)
                return below if name == "CDF" else replace(node, name="Percentile")
            case t.Call("E" | "Var" | "SD", (body,), None) if random.isdisjoint(
                name.name for name in names_in([body])
            ):
                capitals = {replace(name, name=name.name.lower()): name for name in single}
                return t.swap(node, {small: big for small, big in capitals.items() if small not in stated})
        return node

    def restated(statement: s.Statement) -> s.Statement:
        if isinstance(statement, s.Fact) and _gives_summary(statement.relation, random, laws):
            return s.Values("at", (statement.relation,), span=statement.span)
        return cast(s.Statement, completed(statement)) if isinstance(statement, s.Find) else statement

    stated = names_in(each for each in statements if isinstance(each, s.Distributed | s.Fact))
    return (
        list(map(restated, statements)) if any(isinstance(e, s.Find) for e in statements) else [*statements]
    )


def _is_law(node: t.Node) -> bool:
    return isinstance(node, t.Call) and (
        node.name in ("Distribution", "Gamma") or node.name not in (*QUESTIONS, *FUNCTIONS)
    )


def _gives_summary(fact: t.Rel, random: set[str], laws: Sequence[s.Distributed]) -> bool:
    left, right = fact.operands[0], fact.operands[-1]
    samples = {name.name.lower() for law in laws for name in law.names if index_of(name, law.size)}
    if fact.signs != ("=",) or names_in([right]) or not samples:
        return False
    letter = left.base if isinstance(left, t.Pow) else left
    if isinstance(letter, t.Sym) and not letter.accent:
        if letter.name.lower() in samples and (isinstance(right, t.Group) or isinstance(letter.sub, t.Num)):
            mend = f"Write data {letter.name} = 1.5, 2, 0.7."
            raise InputError("Observations are given on a line of data.", mend, fact.span)
        return letter.name == "s" and letter not in names_in(laws)
    is_statistic = isinstance(left, t.Reduce | t.Ordered) or getattr(left, "accent", "") == "bar"
    return is_statistic and not any(name.name in random for name in names_in([left]) if name.name.islower())


def define_sample_deviation(model: Declarations) -> Iterator[str]:
    """An `S` or `S_X` that nothing defines is the sample's standard deviation, as is an `s` in `at`."""
    settings = names_in(model.of_kind(s.Values))
    others = (each for each in model.statements if not isinstance(each, s.Values | s.Find | s.Fact))
    taken = {*names_in(others), *names_in([*model.moments, *model.probabilities])}
    taken |= {each.name for each in model.definitions.values()}
    taken |= {
        name for each in model.variables if each.law for name in map(t.Sym, map(str, each.law.free_symbols))
    }
    samples = [each for each in model.variables if each.index is not None]
    for name in names_in(model.statements) if not model.symbols.shapes else ():
        is_meant = name.name in ("S", "S2") or (name.name in ("s", "s2") and name in settings)
        if not is_meant or name in taken or name.accent:
            continue
        label = plain(name.sub).lower() if name.sub and name.sub != t.Sym("n") else None
        for place, sample in enumerate(samples, 1):
            if label in (sample.bases[0].name.lower(), str(place)) or (label is None and len(samples) == 1):
                member, size = f"{sample.bases[0]}_{sample.index}", sample.size
                variance = parse(f"sum(({member} - mean({member}))^2)/({size} - 1)")
                is_square = name.name.endswith("2")
                model.definitions[t.key(name)] = Definition(
                    name, variance if is_square else t.Call("sqrt", (variance,))
                )
                if name not in settings:
                    what = "variance" if is_square else "standard deviation"
                    yield f"{plain(name)} is taken to be the sample {what}, with divisor {size} - 1."


def spread_notes(model: Declarations) -> Iterator[str]:
    """Some books write Normal(mu, sigma) with the standard deviation."""
    for law in (each.law for each in model.of_kind(s.Distributed) if family_name(each.law.name) == "Normal"):
        if isinstance(spread := law.args[-1], t.Sym) and spread.name in ("sigma", "s", "sd"):
            name = plain(spread)
            if t.key(spread) not in model.symbols.shapes:
                yield f"Normal takes the variance, so {name} is one. For a standard deviation write sd={name}."


def refuse_constant_letter(model: Declarations) -> None:
    """In `Exponential(e); find MLE[e]`, e is 2.718..."""
    for call in (part for find in model.of_kind(s.Find) for part in t.walk(find)):
        if (
            isinstance(call, t.Call)
            and call.name in ESTIMATORS
            and call.args in ((t.Sym("e"),), (t.Sym("pi"),))
        ):
            cause = f"{plain(call.args[0])} is the constant, so it cannot be estimated."
            raise InputError(cause, "Give the parameter another letter.", call.span)


def refuse_idle_declarations(model: Declarations) -> None:
    """`sigma2 known` beside Normal(mu, sigma^2) would leave sigma unknown."""
    declared = [each for each in model.of_kind(s.Declared) if each.word == "known"]
    used = {name.name.lower() for name in names_in(each for each in model.statements if each not in declared)}
    for name in names_in(declared) if model.of_kind(s.Find) else ():
        if name.name.lower() not in used:
            raise InputError(
                f"Nothing in the model is called {plain(name)}.", "Check its spelling.", name.span
            )


def refuse_strangers(model: Declarations) -> None:
    """A letter that nothing introduces is a constant, so Var[Y] would be 0. That is seldom what was meant."""
    if model.symbols.shapes:
        return
    questions = [part for find in model.of_kind(s.Find) for part in t.walk(find) if isinstance(part, t.Call)]
    bodies = (each.body for each in model.definitions.values())
    facts = [each for each in model.of_kind(s.Fact) if not _defines(each, model)]
    stating = (each for each in model.statements if not isinstance(each, s.Find | s.Fact | s.FunctionStated))
    known = {
        *names_in([*stating, *facts]),
        *names_in(node for each in model.definitions.values() for node in (each.name, *each.arguments)),
        *names_in(node for call in questions if call.name in BINDING for node in call.args[1:]),
    }
    lawless = {name for name in names_in(model.probabilities) if name.name in RANDOM_LETTERS}
    known -= lawless - {t.Sym(base.name) for each in model.variables for base in each.bases}
    asked = [
        call for call in (*questions, *(p for b in bodies for p in t.walk(b))) if isinstance(call, t.Call)
    ]
    for call in asked:
        arguments = call.args if call.name in ABOUT_ALL else call.args[: call.name in ABOUT_FIRST]
        if call.name == "P" and (model.probabilities or not any(isinstance(a, t.Rel) for a in arguments)):
            continue
        for name in _names_behind(arguments, model):
            if name not in known and (mend := _mend_for(name, known, model)):
                raise InputError(f"{plain(name)} has no law and no definition.", mend, name.span or call.span)


def _defines(fact: s.Fact, model: Declarations) -> bool:
    first = fact.relation.operands[0]
    name = first.base if isinstance(first, t.Pow) else first
    return fact.relation.signs == ("=",) and isinstance(name, t.Sym) and t.key(name) in model.definitions


def _names_behind(nodes: Sequence[t.Node], model: Declarations) -> list[t.Sym]:
    """With those in the definitions that they use. A subscript is a label or an index, and no quantity."""
    names, pending = list[t.Sym](), list(nodes)
    while pending:
        node = pending.pop(0)
        if not isinstance(node, t.Sym):
            pending += t.children(node)
        elif node not in names:
            names.append(node)
            pending += [each.body for each in model.definitions.values() if each.name == node]
    return names


def _mend_for(name: t.Sym, known: set[t.Sym], model: Declarations) -> str:
    """Empty if the name may well be a constant, or is a member or the mean of what is known."""
    indexed = {each.name.lower() for each in known if index_of(each)}
    indexed |= {letter.lower() for letter in model.symbols.indexed if t.Sym(letter) in known}
    indexed |= {base.name.lower() for each in model.variables if each.index for base in each.bases}
    if name.accent in ("hat", "tilde"):
        if any((each.name, each.accent) == (name.name, name.accent) and index_of(each) for each in known):
            return ""
        return f"Write MLE[{plain(replace(name, accent=''))}], or define it, as in {plain(name)} = mean(X_i)."
    if name.name.lower() in indexed or not (name.accent == "bar" or name.name[0] in RANDOM_LETTERS):
        return ""
    letter = name.name.upper() + "_i" if name.accent else plain(name)
    return (
        f"Add a line such as {letter} ~ Normal(0, 1) or {letter} = 2*X. For a constant, add: {letter} known"
    )
