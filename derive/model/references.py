"""Names that the rest of a problem explains: `f_Y(y)`, `rho(X, Y)`, `sigma_X`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from derive.model.placeholders import sets_number
from derive.model.spellings import Statements, laws_in, names_in
from derive.notation.joining import listing
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.spelling import plain

LIKELIHOODS = {t.Sym("L"): "Likelihood", t.Sym("l"): "LogLik", t.Sym("ell"): "LogLik"}
MOMENT_LETTERS = {("mu", 1): "E", ("sigma", 1): "SD", ("sigma", 2): "Cov", ("rho", 2): "Corr"}
"""A letter, the number of variables under it, and what it then names."""


def with_references(statements: Statements) -> Statements:
    written = [_as_fact(each) for each in statements]
    if not any(isinstance(each, s.Find) for each in written):
        return written
    meanings = dict(_conventional_names(written))
    return [cast(s.Statement, t.swap(each, meanings)) for each in written]


def _as_fact(statement: s.Statement) -> s.Statement:
    """`rho(X, Y) = 0.5` defines no function."""
    if isinstance(statement, s.FunctionStated) and not statement.ranges:
        meaning = _function_meant(statement.function)
        is_number = set(names_in(statement.function.args)).isdisjoint(names_in([statement.body]))
        if meaning and meaning.name == "Corr" and is_number:
            return s.Fact(t.Rel((meaning, statement.body), ("=",), span=statement.span), span=statement.span)
    return statement


def _conventional_names(statements: Statements) -> Iterator[tuple[t.Node, t.Node]]:
    """Each such name with its meaning, unless the problem gives it another."""
    stated = [each for each in statements if not isinstance(each, s.Find)]
    defined = {_signature(each.function) for each in stated if isinstance(each, s.FunctionStated)}
    joint = {name for name, count, _ in defined if count > 1}
    taken_letters = {name for name, _, _ in defined} - joint
    lawful = {name.name for law in laws_in(statements) for name in law.names}
    for part in (part for each in statements if isinstance(each, s.Find) for part in t.walk(each)):
        if (
            isinstance(part, t.Apply)
            and _signature(part) not in defined
            and part.function not in taken_letters
            and (meaning := _function_meant(_labelled(_by_points(part, statements), statements)))
        ):
            yield part, meaning
    parameters = (
        set(names_in(each for each in stated if isinstance(each, s.Distributed))) if lawful else set()
    )
    questions = [each.question for each in statements if isinstance(each, s.Find)]
    parts = (part for each in questions for part in t.walk(each))
    places = [each for each in questions if isinstance(each, t.Apply)]
    slopes = [each for each in parts if isinstance(each, t.Derivative) or getattr(each, "primes", False)]
    if parameters and (places or slopes):
        own = {*taken_letters, *joint, *names_in(stated)}
        free = {letter: name for letter, name in LIKELIHOODS.items() if letter not in own}
        for place in (*places, *slopes):
            if meanings := dict(_likelihoods_in(place, free, parameters)):
                yield place, t.swap(place, meanings)
    taken = names_in(each for each in stated if not sets_number(each))
    for name in (each for each in names_in(statements) if each not in taken and not each.accent):
        variables = _variables_in(name.sub)
        question = MOMENT_LETTERS.get((name.name, len(variables)))
        if question and (len(variables) == 2 or lawful.isdisjoint(plain(each) for each in variables)):
            if question == "SD":
                yield t.Pow(name, t.Num("2")), t.Call("Var", variables, span=name.span)
            yield name, t.Call(question, variables, span=name.span)


def _likelihoods_in(
    node: t.Node, free: dict[t.Sym, str], parameters: set[t.Sym]
) -> Iterator[tuple[t.Node, t.Node]]:
    """`L(theta)`, `ell'(theta)`, and a bare `ell` under a derivative."""
    if isinstance(node, t.Sym) and node in free:
        yield node, t.Call(free[node], span=node.span)
    elif isinstance(node, t.Apply):
        letters = set(names_in(node.args))
        is_plain = all(isinstance(each, t.Sym | t.Pow) for each in node.args)
        if node.function in free and letters and letters <= parameters and is_plain:
            whole = t.Call(free[node.function], span=node.span)
            if not node.primes:
                yield node, whole
            elif len(node.args) == 1:
                yield node, t.Derivative(whole, node.args * node.primes, span=node.span)
    else:
        for child in t.children(node):
            yield from _likelihoods_in(child, free, parameters)


def _signature(call: t.Apply) -> tuple[t.Sym, int, bool]:
    return call.function, len(call.args), call.given is not None


def _by_points(call: t.Apply, statements: Statements) -> t.Apply:
    """Beside several variables, `f_1(y_1)` and `f(y | x)` are about those whose values they take."""
    names = [name for law in laws_in(statements) for name in law.names]
    values = {replace(name, name=name.name.lower()): name for name in names if name.name[0].isupper()}
    points = (*call.args, *filter(None, [call.given]))
    is_plain = call.function.name in "fpF" and isinstance(call.function.sub, t.Num | None)
    if not (is_plain and len(values) > 1 and len(call.args) == 1 and all(each in values for each in points)):
        return call
    variable, *condition = (values[cast(t.Sym, each)] for each in points)
    given = t.relation(condition[0], "=", points[1]) if condition else None
    return replace(call, function=replace(call.function, sub=variable), given=given)


def _labelled(call: t.Apply, statements: Statements) -> t.Apply:
    """`F(y)` is F_Y(y), if there is a Y or only one variable. In F(Y) the point is random, and it stays."""
    if call.function not in (t.Sym("f"), t.Sym("F")) or len(call.args) != 1 or call.given:
        return call
    defined = (each.relation.operands[0] for each in statements if isinstance(each, s.Fact))
    names = [*(name for law in laws_in(statements) for name in law.names), *filter(_is_variable, defined)]
    letters = {name.name for name in names if isinstance(name, t.Sym)}
    numbered = any(isinstance(name, t.Sym) and isinstance(name.sub, t.Num) for name in names)
    if numbered or any(getattr(part, "name", "") in letters for part in t.walk(call.args[0])):
        return call
    own = {plain(call.args[0]).upper()} & letters or letters
    return replace(call, function=replace(call.function, sub=t.Sym(own.pop()))) if len(own) == 1 else call


def _variables_in(label: t.Node | None) -> tuple[t.Node, ...]:
    """Those of the subscripts `X`, `XY`, `X, Y` and `X_(n)`."""
    if isinstance(label, t.Sym) and not label.sub and re.fullmatch("[A-Z]{2}", label.name):
        return tuple(map(t.Sym, label.name))
    parts = tuple(t.children(label)) if isinstance(label, t.Group | t.Mul) else (label,) if label else ()
    return parts if all(map(_is_variable, parts)) else ()


def _is_variable(node: t.Node) -> bool:
    return isinstance(node, t.Sym | t.Ordered) and bool(re.fullmatch("[A-Z][0-9]?", node.name))


def _function_meant(call: t.Apply) -> t.Call | None:
    name, label, given = call.function.name, call.function.sub, call.given
    if call.primes or call.function.accent:
        return None
    if name == "I" and label in (None, t.Sym("n")) and len(call.args) == 1 and not given:
        is_parameter = isinstance(call.args[0], t.Sym | t.Pow) and plain(call.args[0]).islower()
        return t.Call("Fisher", call.args, span=call.span) if is_parameter else None
    if name == "rho" and not label and len(call.args) == 2:
        is_random = all(any(map(_is_variable, t.walk(each))) for each in call.args)
        return t.Call("Corr", call.args, given, span=call.span) if is_random else None
    if isinstance(label, t.Sym) and given and (pair := re.fullmatch("([A-Z])Given([A-Z])", label.name)):
        label = t.Sym(pair[1])
        given = given if isinstance(given, t.Rel) else t.relation(t.Sym(pair[2]), "=", given)
    variables = _variables_in(label)
    if len(variables) != len(call.args) or not variables or not isinstance(given, t.Rel | None):
        return None
    variable, point = listing(list(variables), "()"), listing(list(call.args), "()")
    if name == "F" and len(variables) == 1:
        return t.Call("P", (t.relation(variable, "<=", point),), given, span=call.span)
    question = {"f": "Density", "p": "Density", "M": "MGF"}.get(name)
    return t.Call(question, (variable, point), given, span=call.span) if question else None
