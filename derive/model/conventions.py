"""What a statistician takes for granted about a model's letters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import sympy as sp

from derive.algebra.sums import Obs
from derive.model.declarations import Declarations
from derive.model.law import Bound
from derive.model.problem import base_of
from derive.model.spellings import names_in
from derive.notation.ellipsis import listed
from derive.notation.symbols import Symbols
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import LIST_FAMILIES, family_name

WHOLE_LETTERS = ("c", "j", "k", "m", "n", "r")


def typed_laws(model: Declarations) -> list[t.Node]:
    """The right sides of the laws and moments, with definitions put in, parents last."""
    own = [_written_out(each.law) for each in model.of_kind(s.Distributed) if each not in model.matrix_laws]
    responses = [
        each.statement.law.args[0]
        for each in model.variables
        if isinstance(each.statement, s.Distributed) and not each.statement.law.name
    ]
    trees: list[t.Node] = [*responses, *own, *(fact.operands[1] for fact in model.moments)]
    bodies: dict[t.Node, t.Node] = {each.name: each.body for each in model.definitions.values()}
    for _ in bodies:
        trees = [t.swap(tree, bodies) for tree in trees]
    return trees


def squared_letters(trees: Iterable[t.Node]) -> set[str]:
    """The names that are only ever written to an even power, as sigma is in Normal(mu, sigma^2)."""
    squared, alone = set[str](), set[str]()

    def visit(node: t.Node) -> None:
        match node:
            case t.Pow(base=t.Sym() as name, exponent=t.Num("2" | "4")):
                squared.add(t.key(name))
            case t.Sym():
                alone.add(t.key(node))
            case t.Rel(operands=(t.Sym(), value), signs=("=",)):
                visit(value)
            case _:
                for child in t.children(node):
                    visit(child)

    for tree in trees:
        visit(tree)
    return squared - alone


def signed_symbols(draft: Declarations, data: Mapping[str, np.ndarray]) -> tuple[Symbols, dict[str, bool]]:
    """A new table whose symbols carry the signs that a first reading found, and the names assumed positive.

    Each of those is marked if it may also be 0, as the tau of Normal(0, 1 + tau^2) may.
    """
    facts: dict[sp.Symbol, dict[str, bool]] = {}
    random = {base for variable in draft.variables for base in variable.bases}
    vague = {
        base
        for each in draft.variables
        if each.law and each.law.density == 1 and each.law.kind != "proper"
        for base in each.bases
    }
    lawful = {
        base for each in draft.variables if each.law and each.symbols != each.observed for base in each.bases
    }
    signed_by_user = {
        symbol
        for bound in draft.bounds
        for symbol in bound.quantity.atoms(sp.Symbol)
        if symbol.name not in squared_letters(filter(None, [bound.statement]))
        and bound.quantity.xreplace({symbol: -symbol}) != bound.quantity
    }
    # The x of a density on x^2 < y < 1 is a value of X, and no scale.
    values = (each.observed for each in draft.variables if each.symbols != each.observed)
    squared = squared_letters(typed_laws(draft)) - {base_of(value).name for row in values for value in row}
    assumed = {}
    supports = (support for each in draft.variables if each.law for support in each.law.supports)
    widths = [
        Bound(end, False) for each in supports for end in (each.lower, each.upper) if end.has(sp.Abs, sp.Pow)
    ]
    for symbol in _positive_by_convention([*draft.law_bounds, *widths], squared, data):
        if (symbol not in random or symbol in vague) and symbol not in signed_by_user:
            facts.setdefault(symbol, {})["positive"] = True
            assumed[symbol.name] = symbol.name in squared
    for bound in (*draft.bounds, *(replace(bound, closed=False) for bound in draft.law_bounds)):
        for symbol, sign in _sign_from(bound):
            if symbol not in (lawful if bound in draft.bounds else random):
                facts.setdefault(symbol, {})[sign] = True
    for value in (*draft.whole, *_counted_letters(draft)):
        if isinstance(value, sp.Symbol | Obs):
            facts.setdefault(base_of(value), {})["integer"] = True
    for part in (part for each in draft.statements for part in t.walk(each)):
        if isinstance(part, t.Ordered) and isinstance(part.rank, t.Sym):
            facts.setdefault(draft.symbols[t.key(part.rank)], {}).update(integer=True, positive=True)
    for variable in draft.variables:
        for letters in zip(
            variable.symbols, variable.observed, variable.law.supports if variable.law else (), strict=False
        ):
            support = letters[2]
            lower = support.lower.xreplace({name: sp.Dummy(**known) for name, known in facts.items()})
            whole = support.discrete and all(v.is_integer for v in support.values or [sp.S.One])
            positive = lower.is_positive or (lower.is_nonnegative and not support.discrete)
            sign = "positive" if positive else "nonnegative" if lower.is_nonnegative else ""
            for letter in map(base_of, letters[:2]):
                facts.setdefault(letter, {}).update(
                    dict.fromkeys(filter(None, [sign, "integer" * whole]), True)
                )
    symbols = Symbols()
    for symbol, known in facts.items():
        if known and not (known.get("negative") and len(known) > 1) and not symbol.is_positive:
            symbols.declare(symbol.name, **known)
    return symbols, assumed


def _counted_letters(model: Declarations) -> Iterator[sp.Expr]:
    """A letter set beside a counting variable, as k is in P(X = k), is a whole number."""
    counting = {
        base.name
        for each in model.variables
        if each.law and each.law.discrete and all(value.is_integer for value in each.law.support.values)
        for base in each.bases
    }
    in_laws = names_in(each for each in model.statements if isinstance(each, s.Distributed | s.Fact))
    for part in (
        part for each in (*model.of_kind(s.Find), *model.of_kind(s.Reject)) for part in t.walk(each)
    ):
        is_density = isinstance(part, t.Call) and part.name == "Density"
        sides = list(t.children(part)) if isinstance(part, t.Rel) or is_density else []
        counts = [side for side in sides if _is_count(side, counting)]
        for name in (side for side in sides if counts and isinstance(side, t.Sym) and side not in counts):
            if (
                name.name.islower()
                and len(name.name) == 1
                and name not in in_laws
                and (name.name in WHOLE_LETTERS or getattr(part, "signs", ("=",)) == ("=",))
            ):
                yield model.symbols[t.key(name)]


def _is_count(node: t.Node, counting: set[str]) -> bool:
    match node:
        case t.Sym(accent="") | t.Ordered():
            return node.name in counting
        case t.Add() | t.Neg() | t.Call(name="min" | "max"):
            return all(_is_count(part, counting) for part in t.children(node))
        case t.Reduce(operation="sum" | "min" | "max"):
            return _is_count(node.body, counting)
    return False


def _positive_by_convention(
    bounds: Iterable[Bound], squared: set[str], data: Mapping[str, np.ndarray]
) -> Iterator[sp.Symbol]:
    """A scale typed as sigma^2 is positive, and so is each factor of a rate such as lambda*t_i."""
    for bound in bounds:
        yield from (s for s in sorted(bound.quantity.atoms(sp.Symbol), key=str) if s.name in squared)
        powers = [factor.as_base_exp() for factor in sp.Mul.make_args(bound.quantity)]
        odd = [base for base, power in powers if not (base.is_positive or power.is_even)]
        if len(odd) > 1 and all(isinstance(base, sp.Symbol | Obs) for base in odd):
            letters = [base_of(base) for base in odd]
            if all(np.all(data.get(letter.name, 1) > 0) for letter in letters):
                yield from letters


def _sign_from(bound: Bound) -> Iterator[tuple[sp.Symbol, str]]:
    constant, varying = bound.quantity.as_coeff_Add()
    scale, core = varying.as_coeff_Mul()
    letter, power = core.as_base_exp()
    if isinstance(letter, sp.Symbol | Obs) and power.is_odd and constant <= 0:
        strict = constant < 0 or not bound.closed
        if scale > 0 or strict:
            yield base_of(letter), ("positive" if strict else "nonnegative") if scale > 0 else "negative"


def _written_out(node: t.Node) -> t.Node:
    if isinstance(node, t.Call) and family_name(node.name) in LIST_FAMILIES:
        items = (item for arg in node.args for item in (arg.items if isinstance(arg, t.Group) else (arg,)))
        return t.Group(listed(tuple(items)))
    return node


def parameters_of(model: Declarations, known: frozenset[sp.Symbol]) -> tuple[sp.Expr, ...]:
    """The unknown parameters in the order typed, each as sigma or as sigma^2."""
    trees = typed_laws(model)
    reader, variables = model.reader, model.variables
    used = {symbol for each in variables if each.law for symbol in each.law.free_symbols}
    used |= {symbol for fact in model.moments for symbol in reader.number(fact.operands[1]).free_symbols}
    samples = {base for each in variables if each.symbols != each.observed for base in each.bases}
    covariates = {part for symbol in used if isinstance(symbol, Obs) for part in symbol.free_symbols}
    # The number of trials behind one count is part of the design, unless it is asked for.
    single = all(each.index is None for each in variables)
    trials = {each.trials for each in variables if single} - {
        base for each in variables for base in each.bases
    }
    asked = [part for find in model.of_kind(s.Find) for part in t.walk(find) if isinstance(part, t.Call)]
    estimated = {t.key(name) for name in names_in(call for call in asked if call.name in ("MLE", "MoM"))}
    trials = {count for count in trials if str(count) not in estimated}
    sizes = {symbol for size in model.symbols.sizes.values() for symbol in size.free_symbols}
    unknown = used - known - samples - covariates - trials - sizes - {each.index for each in variables}
    order = [t.key(name) for name in names_in(trees)]
    squared = squared_letters(trees)

    def place(symbol: sp.Symbol) -> tuple[int, str]:
        name = symbol.name.split("^")[0]
        return order.index(name) if name in order else len(order), name

    ordered = sorted(unknown, key=place)
    return tuple(symbol**2 if symbol.name in squared and symbol.is_positive else symbol for symbol in ordered)
