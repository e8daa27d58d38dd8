"""A statement that gives variables their law, with its condition, sample size and ranges."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from derive.errors import InputError
from derive.syntax import arguments
from derive.syntax.brackets import level
from derive.syntax.catalogue import FAMILIES, family_name
from derive.syntax.conditions import for_each_name, read_ranges, skip_joints
from derive.syntax.indices import general_term
from derive.syntax.mixtures import weighted_laws
from derive.syntax.parser import Parser
from derive.syntax.statements import (
    Declared,
    Distributed,
    Fact,
    Statement,
)
from derive.syntax.tree import (
    Apply,
    Call,
    Dots,
    Group,
    Node,
    Num,
    Pow,
    Range,
    Rel,
    Sym,
    key,
    relation,
    walk,
)
from derive.syntax.vocabulary import INDEX_LETTERS, OWN_LAWS

_LAW_EXAMPLE = "Write a law as X_i ~ Normal(mu, sigma^2), or as X ~ pdf(2*x, 0 < x < 1)."
_MOMENTS = {"mean": "E", "variance": "Var", "sd": "SD"}


def law_comes(parser: Parser) -> bool:
    is_conditional = False
    for position in level(parser.position, len(parser.tokens), parser.partners):
        token = parser.tokens[position]
        is_conditional = is_conditional or token.is_sign("given")
        if token.is_sign("~") or (token.is_name("iid") and parser.tokens[position + 1].kind != "stop"):
            return True
        if token.is_sign("=", "<", ">", "<=", ">=", "in") and not is_conditional:
            return False
    return False


def read_law(parser: Parser) -> list[Statement]:
    names = parser.items(parser.sum)
    given = (
        arguments.conjunction(parser.items(lambda: _condition(parser))) if parser.accept("given") else None
    )
    start = parser.position
    while parser.accept_word("iid", "are", "is", "independent") or parser.accept("~"):
        pass
    are_independent = any(token.is_name("iid") for token in parser.tokens[start : parser.position])
    law = _right_side(parser)
    size = read_size(parser)
    if len(names) == 1 and isinstance(names[0], Group) and Dots() in names[0].items:
        names = list(names[0].items)
    if sample := _sample(names):
        names, size = [sample[0]], sample[1]
    if isinstance(law, Rel):
        law = Group((law,), span=law.span)
    if isinstance(law, Group) and not given:
        return _moments(names, law, size) + [Declared(tuple(names), "independent")] * (
            are_independent and len(names) > 1
        )
    if not isinstance(law, Call):
        raise _not_a_law(law)
    variables = [variables_of(name) for name in names]
    if law.name.lower() in OWN_LAWS:
        law = replace(
            law, args=(*law.args[:1], *for_each_name((*law.args[1:], *_own_ranges(parser, variables[0]))))
        )
    ranges = _own_ranges(parser, variables[0])
    return [Distributed(each, law, given, size, ranges) for each in variables]


def _right_side(parser: Parser) -> Node:
    """Besides a law, `f`, `f_X(x)` or `f(x; theta)`, a density that is stated elsewhere."""
    if mixture := weighted_laws(parser):
        return mixture
    parser.position += parser.token.is_name("pdf") and parser.peek().kind == "name"
    if not (parser.token.is_name("f", "p", "g", "F", "pi") and parser.token.text in parser.context.functions):
        return arguments.law(parser)
    match density := parser.factor():
        case Apply(name, args, given):
            return Call(key(name), args, given, span=density.span)
        case Sym():
            return Call(key(density), span=density.span)
    return density


def _not_a_law(typed: Node) -> InputError:
    laws = [part for part in walk(typed) if isinstance(part, Call) and family_name(part.name)]
    mend = _LAW_EXAMPLE
    if len(laws) > 1:
        mend = "For a mixture write Mixture(w: LAW, 1 - w: LAW), with weights that add to 1. For a sum, name each term."
    elif laws:
        mend = "Give the law to a variable of its own, as in Z ~ Exponential(1); X = 2 + Z."
    elif isinstance(typed, Sym) and typed.name in ("f", "g"):
        mend = f"State the density on a line of its own, as in {typed.name}(x) = 2*x, 0 < x < 1."
    elif isinstance(typed, Sym) and (name := family_name(typed.name)) in FAMILIES:
        mend = f"Give its parameters: {FAMILIES[name].signature}."
    return InputError("This is not a law.", mend, typed.span)


def _moments(names: Sequence[Node], listed: Group, size: Node | None) -> list[Statement]:
    """`X_i ~ (mu, sigma^2)` gives only a mean and a variance."""
    facts: list[Statement] = []
    for place, item in enumerate(listed.items):
        match item:
            case Rel((Sym(keyword), value), ("=",)) if keyword in _MOMENTS:
                question = _MOMENTS[keyword]
            case value if len(listed.items) == 2 and not isinstance(value, Rel):
                question = ("E", "Var")[place]
            case _:
                raise _not_a_law(listed)
        facts += [Fact(relation(Call(question, (name,)), "=", value)) for name in names]
    if size not in (None, Sym("n")):
        if not isinstance(size, Num):
            mend = "State its moments, as in E[Y_j] = mu; Var[Y_j] = sigma^2."
            raise InputError("A sample with no law cannot be given a size this way.", mend, listed.span)
        facts.append(Fact(relation(Sym("n"), "=", size)))
    return facts


def _own_ranges(parser: Parser, variables: Sequence[Node]) -> tuple[Node, ...]:
    """The ranges that follow a law, if they are about its variable's values."""
    start = parser.position
    letters = {name.name.lower() for name in variables if isinstance(name, Sym) and name.name.isupper()}
    if skip_joints(parser) and not law_comes(parser):
        with suppress(InputError):
            ranges = read_ranges(parser)
            about = ranges[0].operands[:2] if isinstance(ranges[0], Rel) else ()
            if parser.token.kind == "stop" and any(Sym(letter) in about for letter in letters):
                return ranges
    parser.position = start
    return ()


def _condition(parser: Parser) -> Node:
    name = parser.sum()
    if parser.token.is_sign("=", "!=", "<", "<=", ">", ">="):
        return relation(name, parser.advance().text, parser.sum())
    return name


def _sample(names: Sequence[Node]) -> tuple[Node, Node] | None:
    """`X_1, ..., X_m` or `X_1, X_2, X_3` as `X_i` and a size."""
    if len(names) > 1 and Dots() not in names:
        names = [*names[:-1], Dots(), names[-1]]
        sample = general_term(names, Sym("i"))
        return sample if sample and sample[1] == Num(str(len(names) - 1)) else None
    return general_term(names, Sym("i"))


def variables_of(name: Node) -> tuple[Sym | Pow, ...]:
    variables: list[Sym | Pow] = []
    for variable in name.items if isinstance(name, Group) else (name,):
        match variable:
            case Sym() | Pow(Sym(), Num("2")):
                variables.append(variable)
            case _:
                raise InputError("Only a variable's name can stand before ~.", _LAW_EXAMPLE, variable.span)
    return tuple(variables)


def read_size(parser: Parser) -> Node | None:
    """A trailing `iid` or `j = 1..m`."""
    size = None
    while True:
        start = parser.position
        skip_joints(parser)
        parser.accept_word("are")
        if parser.accept_word("iid", "independent", "independently"):
            continue
        if not (parser.token.is_name(*INDEX_LETTERS, "t") and parser.peek().is_sign("=", "in")):
            parser.position = start
            return size
        parser.position += 2
        first = parser.side()
        values = list(first.items) if isinstance(first, Group) else [first]
        while not isinstance(first, Range | Group) and Dots() not in values[:-1] and parser.accept(","):
            values.append(parser.sum())
        lower, size = (first.lower, first.upper) if isinstance(first, Range) else (values[0], values[-1])
        if lower != Num("1") or size == Dots():
            raise InputError(
                "A sample runs from 1 to its size.", "Write j = 1..m.", parser.span_from(start + 1)
            )
