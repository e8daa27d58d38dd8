"""From a family's entry in the catalogue to a law."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import get_close_matches
from functools import cache

import sympy as sp

from derive.algebra.functions import Indicator, LongFactorial, NamedLaw, named_law
from derive.algebra.signs import Signs
from derive.algebra.tidy import factored
from derive.errors import InputError
from derive.model.law import Bound, Law, Support
from derive.model.ranges import read_bounds, read_supports
from derive.notation.arrange import arrange
from derive.notation.ellipsis import listed
from derive.notation.joining import multiplied
from derive.notation.read import Reader
from derive.notation.symbols import Symbols
from derive.syntax import tree as t
from derive.syntax.catalogue import FAMILIES, LIST_FAMILIES, Family, family_name
from derive.syntax.parser import parse

LARGEST_SHIFT = 4
"""Gamma(a + 5)/Gamma(a) is shorter than its five factors."""
entry = cache(parse)


def read_named_law(call: t.Call, reader: Reader) -> NamedLaw:
    """`Gamma(a, scale=b)` in the default convention."""
    name = family_name(call.name)
    if name is None:
        close = get_close_matches(call.name, [*FAMILIES, *LIST_FAMILIES, "Mixture", "pdf", "pmf"], 1, 0.8)
        mend = (
            f"Did you mean {close[0]}?" if close else ""
        ) + " `derive families` lists them; or write pdf(EXPR, RANGE)."
        raise InputError(f"There is no family called {call.name}.", mend.strip(), call.span)
    if name in LIST_FAMILIES:
        items = [item for arg in call.args for item in (arg.items if isinstance(arg, t.Group) else (arg,))]
        values = [reader.number(item) for item in listed(tuple(items))]
        if len(values) < 2 + (name == "Multinomial"):
            raise InputError(
                f"{name} needs at least two classes.", f"Write {LIST_FAMILIES[name]}.", call.span
            )
        return named_law(name, *values)
    named = named_law(name, *_arguments(FAMILIES[name], call, reader))
    if any(value.is_number and not value.is_integer for value in whole_parameters(named)):
        family = FAMILIES[name]
        cause = f"{family.signature} needs a whole number for {' and '.join(family.whole.split())}."
        raise InputError(cause, "Check the order of the parameters.", call.span)
    return named


def _arguments(family: Family, call: t.Call, reader: Reader) -> list[sp.Expr]:
    names = family.parameters.split()
    rules: dict[str, tuple[t.Node, t.Node]] = {}
    positional: list[t.Node] = []
    for argument in call.args:
        match argument:
            case t.Rel(operands=(t.Pow(t.Sym("sigma"), t.Num("2")), value), signs=("=",)) if "s2" in names:
                rules["s2"] = entry("v"), value
            case t.Rel(operands=(t.Sym() | t.Call(args=()) as word, value), signs=("=",)):
                if (setting := family.setting(word.name)) is None:
                    mend = f"Its keywords are {', '.join(family.keywords)}."
                    raise InputError(f'{family.name} has no parameter called "{word.name}".', mend, word.span)
                rules[setting[0]] = entry(setting[1]), value
            case t.Group(items=items, brackets=brackets) if len(call.args) == 1 and brackets != "{}":
                positional += items
            case _:
                positional.append(argument)
    unset = [name for name in names if name not in rules]
    if len(positional) != len(unset) or len(positional) + len(rules) < len(call.args):
        count = f"{len(names)} parameter{'s' * (len(names) > 1)}"
        raise InputError(
            f"{family.name} takes {count}, each given once.", f"Write {family.signature}.", call.span
        )
    values = {name: reader.number(node) for name, node in zip(unset, positional, strict=True)}
    for name in names:
        if name in rules:
            formula, value = rules[name]
            values[name] = Reader(Symbols(), bound={**values, "v": reader.number(value)}).number(formula)
    return [values[name] for name in names]


def _reader(named: NamedLaw, point: sp.Symbol | None = None) -> Reader:
    values = dict(zip(FAMILIES[named.family].parameters.split(), named.parameters, strict=True))
    return Reader(Symbols(), bound={**values, "x": point if point is not None else sp.Dummy(real=True)})


def stated(named: NamedLaw, fact: str) -> sp.Basic | None:
    """The entry's `mean`, `variance`, `mean_needs` or `variance_needs` at these parameters, if it has one."""
    text = getattr(FAMILIES.get(named.family), fact, "")
    return _reader(named).read(entry(text)) if text else None


def bounds_of(named: NamedLaw) -> list[Bound]:
    """What the parameters must satisfy."""
    if named.family in LIST_FAMILIES:
        return [Bound(value, closed=named.family != "Dirichlet") for value in named.parameters]
    rules = filter(None, FAMILIES[named.family].assumptions.split("; "))
    return [bound for rule in rules for bound in read_bounds(entry(rule), _reader(named))]


def whole_parameters(named: NamedLaw) -> list[sp.Expr]:
    if named.family in LIST_FAMILIES:
        return list(named.parameters[:1]) if named.family == "Multinomial" else []
    return [_reader(named).bound[name] for name in FAMILIES[named.family].whole.split()]


def probabilities_of(named: NamedLaw) -> tuple[sp.Expr, ...]:
    """The parameters that must add to 1."""
    return {"Categorical": named.parameters, "Multinomial": named.parameters[1:]}.get(named.family, ())


def law_of(named: NamedLaw, *points: sp.Symbol) -> Law:
    """The law in these points: one, or one for each class of a multinomial or Dirichlet law."""
    if named.family == "Categorical":
        return tabulated(points, [((sp.Integer(k),), p) for k, p in enumerate(named.parameters, 1)], named)
    if named.family in LIST_FAMILIES:
        return _on_simplex(named, points)
    family, reader = FAMILIES[named.family], _reader(named, points[0])
    _, supports = read_supports(points, [entry(family.support)], reader)
    density = without_spare_gammas(reader.number(entry(family.density)))
    return Law(
        points,
        density,
        supports,
        written=_spelled(entry(family.density), reader, density, family.discrete),
        named=named,
        cdf=reader.number(entry(family.cdf)) if family.cdf else None,
    )


def without_spare_gammas(density: sp.Expr) -> sp.Expr:
    """Gamma(a + 1)/Gamma(a) is a."""
    gammas = density.atoms(sp.gamma)
    if len(gammas) < 2 or any(abs(each.args[0].as_coeff_Add()[0]) > LARGEST_SHIFT for each in gammas):
        return density
    opened = density.xreplace({each: sp.expand_func(each) for each in gammas})
    return opened if len(opened.atoms(sp.gamma)) < len(gammas) - 1 else density


def _spelled(formula: t.Node, reader: Reader, density: sp.Expr, discrete: bool) -> t.Node:
    """The entry's own spelling, unless numbers, quotients or letters that cancel call for tidying."""
    values = reader.bound.values()
    if discrete and any(isinstance(part, t.Pow) and _is_chance(part, reader) for part in t.walk(formula)):
        return _power_by_power(formula, reader)
    cancels = not sp.Tuple(*values).free_symbols - {reader.bound["x"]} <= density.free_symbols
    if cancels or any(
        value.is_Number
        or value.could_extract_minus_sign()
        and not value.is_Add
        or value.as_numer_denom()[1] != 1
        for value in values
    ):
        return arrange(density)
    return t.swap(formula, {t.Sym(name): arrange(value) for name, value in reader.bound.items()})


def _is_chance(power: t.Pow, reader: Reader) -> bool:
    """SymPy would turn (1/3)^x into 3^(-x)."""
    base = reader.number(power.base)
    return bool(base.is_Rational and base.p == 1 < base.q and reader.number(power.exponent).free_symbols)


def _power_by_power(formula: t.Node, reader: Reader) -> t.Node:
    match formula:
        case t.Pow(base, exponent) if _is_chance(formula, reader):
            return t.Pow(arrange(reader.number(base)), arrange(reader.number(exponent)))
        case t.Mul(factors):
            spelled = (_power_by_power(factor, reader) for factor in factors)
            return multiplied([factor for factor in spelled if factor != t.Num("1")])
        case t.Div(above, below):
            return t.Div(_power_by_power(above, reader), arrange(reader.number(below)))
    return arrange(reader.number(formula))


def tabulated(
    points: tuple[sp.Symbol, ...],
    rows: Sequence[tuple[tuple[sp.Expr, ...], sp.Expr]],
    named: NamedLaw | None = None,
) -> Law:
    """A law from its outcomes and their probabilities."""

    def is_outcome(outcome: tuple[sp.Expr, ...]) -> sp.Basic:
        return sp.And(
            *(sp.Eq(point, value, evaluate=False) for point, value in zip(points, outcome, strict=True))
        )

    columns = [tuple(dict.fromkeys(column)) for column in zip(*(outcome for outcome, _ in rows), strict=True)]
    supports = tuple(Support(sp.Min(*values), sp.Max(*values), True, values) for values in columns)
    density = sp.Mul(*(mass ** Indicator(is_outcome(outcome)) for outcome, mass in rows))
    if len(points) > 1:
        density *= sp.Add(*(Indicator(is_outcome(outcome)) for outcome, _ in rows))
    written = t.Call(
        "cases", tuple(t.Pair(arrange(factored(mass, Signs())), arrange(is_outcome(o))) for o, mass in rows)
    )
    return Law(points, density, supports, written, named, table=tuple(rows))


def _on_simplex(named: NamedLaw, points: tuple[sp.Symbol, ...]) -> Law:
    """The points add to a fixed total, so the last one's support is a single value."""
    discrete = named.family == "Multinomial"
    if discrete:
        total, *chances = named.parameters
        constant = LongFactorial(total) / sp.Mul(*map(sp.factorial, points))
        powers = [chance**count for chance, count in zip(chances, points, strict=True)]
    else:
        total = sp.S.One
        constant = sp.gamma(sum(named.parameters)) / sp.Mul(*map(sp.gamma, named.parameters))
        powers = [point ** (shape - 1) for point, shape in zip(points, named.parameters, strict=True)]
    rests = [total - sum(points[:place]) for place in range(len(points))]
    supports = (
        *(Support(sp.S.Zero, rest, discrete) for rest in rests[:-1]),
        Support(rests[-1], rests[-1], discrete),
    )
    written = t.Mul(tuple(arrange(factor) for factor in (constant, *powers) if factor != 1) or (t.Num("1"),))
    return Law(points, constant * sp.Mul(*powers), supports, written, named)
