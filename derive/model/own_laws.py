"""The laws that a user writes out: densities, mass functions, cdfs, tables and mixtures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import sympy as sp

from derive.algebra.functions import Indicator, NamedLaw, named_law
from derive.algebra.sums import Obs, substitute
from derive.errors import InputError, Unsolved
from derive.model.families import bounds_of, law_of, read_named_law, tabulated, without_spare_gammas
from derive.model.law import Law, Support
from derive.model.ranges import NotRanges, links_of, read_supports
from derive.model.spellings import names_in
from derive.model.stretches import first_jump, inner_part, jumps_of, stretches_of
from derive.notation.arrange import arrange
from derive.notation.joining import multiplied
from derive.notation.read import Reader
from derive.syntax import tree as t
from derive.syntax.catalogue import FAMILIES, family_name
from derive.syntax.spelling import plain

FORMULA_LAWS = {"pdf": "pdf", "density": "pdf", "pmf": "pmf", "cdf": "cdf", "propto": "propto"}
Row = tuple[tuple[sp.Expr, ...], sp.Expr]


def read_law(call: t.Call, points: tuple[sp.Symbol, ...], reader: Reader) -> Law:
    """Any right side of `~`. A written density is not yet checked, and a `propto` one not normalised."""
    kind = call.name.lower()
    if kind in ("flat", "jeffreys"):
        return Law(
            points,
            sp.S.One,
            (Support(),) * len(points),
            t.Num("1"),
            kind="propto" if kind == "flat" else "Jeffreys",
        )
    if kind == "mixture":
        return _mixture(call, points, reader)
    if family_name(kind) in ("Uniform", "DiscreteUniform") and _is_set(call.args):
        return _equally_likely(call.args[0], points, reader)
    if kind not in FORMULA_LAWS:
        named = read_named_law(call, reader)
        count = {"Multinomial": len(named.parameters) - 1, "Dirichlet": len(named.parameters)}.get(
            named.family, 1
        )
        if count != len(points):
            mend = "Declare each variable on a line of its own." if count == 1 else f"Name {count} variables."
            raise InputError(f"This {named.family} law is not of {len(points)} variables.", mend, call.span)
        _check_numbers(named, call)
        return law_of(named, *points)
    if not call.args:
        raise InputError(f"{call.name} needs a formula.", f"Write {call.name}(2*x, 0 < x < 1).", call.span)
    if isinstance(call.args[0], t.Pair):
        return _table(call, points, reader)
    return _formula(FORMULA_LAWS[kind], _in_points(call, points), points, reader)


def _check_numbers(named: NamedLaw, call: t.Call) -> None:
    """Before the density is written, which may divide by such a number."""
    family = FAMILIES.get(named.family)
    for room, closed in ((each.quantity, each.closed) for each in bounds_of(named)):
        if family and room.is_number and (room.is_negative or (room.is_zero and not closed)):
            cause = f"A value is outside its range: {family.signature} needs {family.assumptions}."
            mend = "Change the value or the model." + " (pi is the constant.)" * room.has(sp.pi)
            raise InputError(cause, mend, call.span)


def _is_set(arguments: Sequence[t.Node]) -> bool:
    return len(arguments) == 1 and (
        isinstance(arguments[0], t.Range) or getattr(arguments[0], "brackets", "") == "{}"
    )


def _equally_likely(values: t.Node, points: tuple[sp.Symbol, ...], reader: Reader) -> Law:
    """`Uniform{1, ..., N}`, `Uniform(1..6)` or `Uniform{-1, 1}`."""
    [support] = read_supports(points[:1], [t.relation(arrange(points[0]), "=", values)], reader)[1]
    if not support.values:
        return law_of(named_law("DiscreteUniform", support.lower, support.upper), *points)
    return tabulated(points, [((value,), sp.Rational(1, len(support.values))) for value in support.values])


def _in_points(call: t.Call, points: tuple[sp.Symbol, ...]) -> t.Call:
    """A density may be typed in another letter, as in `Y_i ~ pdf(2*x, 0 < x < 1)`, or in `Y` or `y_i`."""
    names, renaming = names_in(call.args), dict[t.Node, t.Node]()
    for point in points:
        wanted = arrange(point)
        if wanted in names or not isinstance(wanted, t.Sym):
            continue
        same_letter = [name for name in names if name.name.lower() == wanted.name.lower() and not name.accent]
        counted = [a.operands[0] for a in call.args[1:] if isinstance(a, t.Rel) and a.signs[0] in ("=", "in")]
        usual = [t.Sym(letter) for letter in "xytuzk" if t.Sym(letter) in (names_in(call.args[1:]) or names)]
        if len(points) == 1 or same_letter:
            renaming |= dict.fromkeys(same_letter or (counted or usual)[:1], wanted)
    return replace(call, args=tuple(t.swap(argument, renaming) for argument in call.args))


def _formula(kind: str, call: t.Call, points: tuple[sp.Symbol, ...], reader: Reader) -> Law:
    written, ranges = _with_ranges_apart(call.args[0], call.args[1:], points, reader)
    try:
        points, supports = read_supports(points, ranges, reader, discrete=kind == "pmf")
    except NotRanges:
        if kind in ("cdf", "pmf"):
            raise
        supports = (Support(),) * len(points)
        written = t.Mul(
            (written, t.Call("indicator", (t.Logic("and", tuple(ranges)) if ranges[1:] else ranges[0],)))
        )
    formula = reader.number(written)
    if (shorter := without_spare_gammas(formula)) != formula:
        formula, written = shorter, arrange(shorter)
    stretches = (
        stretches_of(written, points[0], reader) if len(points) == 1 and not ranges and kind != "pmf" else []
    )
    if kind == "cdf" and (jumps := jumps_of(stretches, points[0])):
        return tabulated(points, jumps)
    if kind == "cdf" and (place := first_jump(stretches, points[0])) is not None:
        mend = (
            "Mend it. A law with both a jump and a density is written as a definition, as in Y = min(X, 2)."
        )
        raise InputError(f"This cdf jumps at {plain(arrange(place))}.", mend, call.span)
    if inner := inner_part(stretches, points[0], top=int(kind == "cdf")):
        formula, written, supports = (
            inner.formula,
            arrange(inner.formula),
            (Support(inner.lower, inner.upper),),
        )
    elif isinstance(formula, sp.Piecewise) and len(points) == 1 and not ranges and kind != "cdf":
        supports = (_hull(written, points, reader, supports[0]),)
    if kind != "cdf" and all(each.values for each in supports) and any(map(_has_gaps, supports)):
        outcomes = product(*(each.values for each in supports))
        rows = [(each, substitute(formula, dict(zip(points, each, strict=True)))) for each in outcomes]
        return tabulated(points, _normalised(rows) if kind == "propto" else rows)
    if kind != "cdf":
        return Law(points, formula, supports, written, kind="propto" if kind == "propto" else "proper")
    point, support = points[0], supports[0]
    start = substitute(formula, {point: support.lower - support.discrete * 1})
    if start.is_finite and start.is_zero is False:
        cause = f"This cdf starts from {plain(arrange(start))}, not from 0."
        raise InputError(cause, "Mend it. A jump is not read: write that law as a definition.", call.span)
    if support.discrete:
        density = formula - substitute(formula, {point: point - 1})
    else:
        density = sp.powsimp(formula.diff(point), combine="exp")
        density = min(density, sp.powsimp(sp.factor(density), combine="exp"), key=sp.count_ops)
    return Law(points, density, supports, arrange(density), cdf=formula)


def _has_gaps(support: Support) -> bool:
    """Listed values that are not every integer between two ends can only be a table."""
    return set(support.values) != {sp.floor(support.lower) + step for step in range(len(support.values))}


def _normalised(rows: Sequence[Row]) -> list[Row]:
    total = sum(mass for _, mass in rows)
    return [(outcome, mass / total) for outcome, mass in rows]


def _with_ranges_apart(
    formula: t.Node, ranges: Sequence[t.Node], points: tuple[sp.Symbol, ...], reader: Reader
) -> tuple[t.Node, list[t.Node]]:
    """A range may be written as an indicator factor or as the only nonzero case."""
    found = list(ranges)

    def strip(node: t.Node) -> t.Node:
        match node:
            case t.Mul(factors=factors):
                return multiplied([factor for factor in map(strip, factors) if factor != t.Num("1")])
            case t.Div(numerator=numerator, denominator=denominator):
                return t.Div(strip(numerator), denominator)
            case t.Call(name="indicator", args=conditions):
                found.extend(conditions)
                return t.Num("1")
            case t.Call(name="cases", args=(t.Pair(key=value, value=condition), *rest)) if all(
                getattr(other, "key", other) == t.Num("0") for other in rest
            ):
                found.append(condition)
                return value
        return node

    stripped = strip(formula)
    return stripped, [link for link in links_of(found) if not is_assumption(link, points)]


def is_assumption(node: t.Node, points: Sequence[sp.Symbol]) -> bool:
    """An inequality among a density's ranges that is about its parameters alone."""
    about = {t.key(name) for name in names_in([node])}
    return isinstance(node, t.Rel) and node.signs[0] != "=" and about.isdisjoint(map(str, points))


def _hull(written: t.Node, points: tuple[sp.Symbol, ...], reader: Reader, whole: Support) -> Support:
    """The smallest range that holds every nonzero case."""
    if not (isinstance(written, t.Call) and written.name == "cases"):
        return whole
    conditions = [case.value for case in written.args if isinstance(case, t.Pair) and case.key != t.Num("0")]
    if not all(isinstance(condition, t.Rel) for condition in conditions):
        return whole
    pieces = [read_supports(points, [condition], reader, whole.discrete)[1][0] for condition in conditions]
    # Where one case ends and the next begins is no end of the whole.
    joins = {piece.upper for piece in pieces} & {piece.lower for piece in pieces if not piece.discrete}
    lowers, uppers = (
        [end for end in ends if end not in joins]
        for ends in zip(*((p.lower, p.upper) for p in pieces), strict=True)
    )
    return replace(_spanning(pieces), lower=sp.Min(*lowers), upper=sp.Max(*uppers))


def _spanning(supports: Sequence[Support]) -> Support:
    values = tuple(dict.fromkeys(value for support in supports for value in support.values))
    return Support(
        sp.Min(*(support.lower for support in supports)),
        sp.Max(*(support.upper for support in supports)),
        supports[0].discrete,
        values if all(support.values for support in supports) else (),
    )


def _pairs(call: t.Call, example: str) -> list[t.Pair]:
    for argument in call.args:
        if not isinstance(argument, t.Pair):
            raise InputError("Every entry here needs a colon.", f"Write {example}.", argument.span)
    return [argument for argument in call.args if isinstance(argument, t.Pair)]


def _table(call: t.Call, points: tuple[sp.Symbol, ...], reader: Reader) -> Law:
    rows: dict[tuple[sp.Expr, ...], sp.Expr] = {}
    for pair in _pairs(call, "pmf(0: 1/3, 1: 2/3)"):
        outcome = tuple(map(reader.number, pair.key.items if isinstance(pair.key, t.Group) else (pair.key,)))
        if len(outcome) != len(points) or outcome in rows:
            cause = (
                "This outcome is listed twice." if outcome in rows else "This outcome has the wrong length."
            )
            raise InputError(
                cause, "List each outcome once, with one value for each variable.", pair.key.span
            )
        rows[outcome] = reader.number(pair.value)
    listed = list(rows.items())
    return tabulated(points, _normalised(listed) if call.name.lower() == "propto" else listed)


def _mixture(call: t.Call, points: tuple[sp.Symbol, ...], reader: Reader) -> Law:
    example = "Mixture(w: Normal(0, 1), 1 - w: Normal(mu, 1))"
    parts = []
    for pair in _pairs(call, example):
        if isinstance(pair.value, t.Call):
            parts.append((reader.number(pair.key), read_law(pair.value, points, reader)))
        else:
            parts.append(
                (reader.number(pair.key), tabulated(points, [((reader.number(pair.value),), sp.S.One)]))
            )
    if len(parts) < 2 or len(points) > 1:
        raise InputError("A mixture has two or more laws of one variable.", f"Write {example}.", call.span)
    law = combined([(weight, part) for weight, part in parts], call)
    terms = (t.Mul((arrange(weight), part.written or arrange(part.density))) for weight, part in parts)
    alike = len({part.support for _, part in parts}) == 1
    return replace(law, written=t.Add(tuple(terms)) if alike else law.written, components=tuple(parts))


def by_cases(cases: Sequence[tuple[sp.Basic, Law]], place: t.Node) -> Law:
    """`Y | Z = 0 ~ ...` and `Y | Z = 1 ~ ...` as one law."""
    law = combined([(Indicator(condition), part) for condition, part in cases], place)
    density = sp.Piecewise(*((_on(part, law.support), condition) for condition, part in cases), (0, True))
    return replace(law, density=density, written=arrange(density), cases=tuple(cases))


def combined(parts: Sequence[tuple[sp.Expr, Law]], place: t.Node) -> Law:
    if len({part.discrete for _, part in parts}) > 1:
        mend = "Make every part discrete, or every part continuous."
        raise InputError("Discrete and continuous laws have no common density.", mend, place.span)
    support = _spanning([part.support for _, part in parts])
    density = sp.Add(*(weight * _on(part, support) for weight, part in parts))
    return Law(parts[0][1].points, density, (support,), arrange(density))


def _on(law: Law, wider: Support) -> sp.Expr:
    """The density as a formula that holds on a wider range."""
    own, point = law.support, law.point
    if law.table and own != wider:
        return sp.Add(*(mass * Indicator(sp.Eq(point, outcome[0])) for outcome, mass in law.table))
    inside = [point >= own.lower] * (own.lower != wider.lower) + [point <= own.upper] * (
        own.upper != wider.upper
    )
    return sp.Piecewise((law.density, sp.And(*inside)), (0, True))


def shifted(law: Law, shift: sp.Expr, scale: sp.Expr, point: sp.Symbol) -> Law:
    """The law of `shift` plus `scale` times a variable of this law."""
    if law.named is not None and law.named.family == "Normal":
        mean, variance = law.named.parameters
        return law_of(named_law("Normal", shift + scale * mean, scale**2 * variance), point)
    falling = scale.could_extract_minus_sign()
    size, own = -scale if falling else scale, law.support
    if own.discrete and size != 1:
        raise Unsolved("A multiple of a counting variable cannot stand as the error of a response.")
    density = law.at((point - shift) / scale) / (
        1 if own.discrete else sp.Abs(size) if size.has(Obs) else size
    )
    ends = [
        end * (-1 if falling else 1) if end.is_infinite else shift + scale * end
        for end in (own.lower, own.upper)
    ]
    lower, upper = ends[::-1] if falling else ends
    support = Support(lower, upper, own.discrete, tuple(shift + scale * value for value in own.values))
    return Law((point,), density, (support,), arrange(density))


def renamed(law: Law, replacements: dict[sp.Basic, sp.Basic]) -> Law:
    """The law with values put in for some of its parameters."""

    def put(expression: sp.Expr) -> sp.Expr:
        return substitute(expression, replacements)

    density = put(law.density)
    if law.table:
        return tabulated(law.points, [(outcome, put(mass)) for outcome, mass in law.table])
    supports = tuple(replace(each, lower=put(each.lower), upper=put(each.upper)) for each in law.supports)
    cdf = law.cdf if law.cdf is None else put(law.cdf)
    return replace(law, density=density, supports=supports, written=arrange(density), cdf=cdf)
