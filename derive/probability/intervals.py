"""The probability that one quantity of known law falls in some intervals."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import log10

import sympy as sp

from derive.algebra.convergence import check_real
from derive.algebra.functions import CDF, TABULATED, Indicator, NamedLaw, Phi, named_law
from derive.algebra.ranges import Range, positive, same
from derive.algebra.regions import Cell
from derive.algebra.shapes import without
from derive.algebra.sums import substitute
from derive.algebra.tidy import tidy
from derive.model.families import law_of
from derive.model.law import Law
from derive.notation.joining import added
from derive.notation.read import MAX_DIGITS
from derive.probability.calculus import (
    LONGEST_NUMBER,
    cells_of,
    close,
    closing_reason,
    collapsed,
    complement,
    minus,
    over_cells,
    signs_for,
    times,
)
from derive.probability.cores import with_core
from derive.probability.direct import average
from derive.probability.joint import Branch, Unit, branches_of, kind_of, ranges_of, with_values
from derive.probability.law_lines import state_law
from derive.probability.tables import Pivot
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Chain, Maths, Work, tree, words

FEW_TERMS = 6


def by_law(
    chain: Chain, event: sp.Basic, quantity: sp.Expr, law: Law, work: Work, given: t.Node | None = None
) -> sp.Expr:
    """Continue a chain that ends in P(event), an event about `quantity` alone."""
    if sp.Tuple(event, *law.free_symbols).has(law.point) and law.point != quantity:
        law = with_values(law, {law.point: work.problem.symbols.fresh("uvw", **kind_of(law.point))})
    point_event = at_point(event, quantity, law.point, work)
    if law.table or law.components:
        return average(chain, Indicator(point_event), branches_of([Unit(law.points, law)], Branch()), work)
    if law.named is not None and law.named.family == "Normal" and not work.problem.variable(quantity):
        work.require(positive(law.named.parameters[1], work.problem.signs))
    [whole] = ranges_of(law)
    check_real(point_event, [whole], signs_for([whole], work))
    if law.discrete and law.named is not None and (rounded := _rounded_parts(point_event, law.point, work)):
        line = whole.between(-sp.oo, sp.oo)
        chain.equals(t.Call("P", (written_event(rounded, line, quantity),), given), "it is a whole number")
        return _by_cdf(chain, rounded, line, partial(_count_cdf, law, work), work)
    parts = parts_of_event(point_event, whole, work)
    if not parts or parts == [whole]:
        value = sp.S(len(parts))
        chain.equals(value, "every possible value satisfies it" if parts else _why_never(event, law))
        return value
    derived = None if work.problem.variable(quantity) else law.named
    if derived is not None and derived.family == "Gamma" and is_half_odd(derived.parameters[0]):
        return _by_chi_square(chain, parts, quantity, law, work, given)
    if not is_plain(event, quantity) or len(event.atoms(sp.Rel)) > _ends(parts, whole):
        solving = words("solve for {}", quantity)
        reason = "leave out the bounds that add nothing" if is_plain(event, quantity) else solving
        chain.equals(t.Call("P", (written_event(parts, whole, quantity),), given), reason)
    if law.discrete:
        return _discrete(chain, parts, quantity, law, work, given)
    return _continuous(chain, parts, quantity, law, work)


def _rounded_parts(event: sp.Basic, count: sp.Symbol, work: Work) -> list[Range]:
    """The event's whole numbers, where its ends are formulas that need not be whole; else nothing."""
    x, board = sp.Dummy("x", real=True), work.scratch()
    if event.has(sp.Eq, sp.Ne) or event.free_symbols <= {count}:
        return []
    parts = parts_of_event(event.subs(count, x), Range(x, -sp.oo, sp.oo), board)
    ends = [end for part in parts for end in part[1:3] if not end.is_infinite]
    counts = {end: work.problem.signs.holds(event.subs(count, end).expand()) for end in ends}
    if board.conditions or None in counts.values() or all(end.is_integer for end in ends):
        return []
    return [
        Range(
            count,
            sp.ceiling(lower) if counts.get(lower, True) else sp.floor(lower) + 1,
            sp.floor(upper) if counts.get(upper, True) else sp.ceiling(upper) - 1,
            True,
        )
        for _, lower, upper, _ in parts
    ]


def _count_cdf(law: Law, work: Work, end: sp.Expr) -> sp.Expr:
    """The family's formula holds from just below the least value, and has no upper end to stop at."""
    inside = end >= law.support.lower - 1
    if law.cdf is None or law.support.upper.is_finite or substitute(inside, work.problem.at) is sp.false:
        return CDF(law.named, end)
    work.require(end.args[0] >= law.support.lower - 1 if isinstance(end, sp.floor) else inside)
    return substitute(law.cdf, {law.point: end})


def _continuous(chain: Chain, parts: list[Range], quantity: sp.Expr, law: Law, work: Work) -> sp.Expr:
    [whole], named, cdf = ranges_of(law), law.named, law.cdf
    if named is not None and named.family in ("Normal", "LogNormal"):
        return standardised(chain, parts, law, "=", work)
    if named is not None and cdf is None and _is_looked_up(named):
        return _by_cdf(chain, parts, whole, partial(CDF, named), work)
    derived = named is None or not work.problem.variable(quantity)
    if derived and cdf is not None and not cdf.has(sp.Piecewise):
        return _by_cdf(chain, parts, whole, lambda end: substitute(cdf, {law.point: end}), work)
    cells = [cell for part in parts for cell in cells_of(law.density, [part], work)]
    return over_cells(chain, cells, "integrate the density over the event", work)


def is_half_odd(shape: sp.Expr) -> bool:
    return bool(sp.denom(sp.together(shape)) == 2)


def _by_chi_square(
    chain: Chain, parts: list[Range], quantity: sp.Expr, law: Law, work: Work, given: t.Node | None
) -> sp.Expr:
    """A gamma law whose shape is half an odd number is looked up as a chi-square."""
    assert law.named is not None
    shape, rate = law.named.parameters
    pivot = Pivot(named_law("ChiSquared", 2 * shape), 1 / (2 * rate), tree(2 * rate * quantity))
    if all(step.line != t.relation(pivot.written, "~", tree(pivot.law)) for step in work.steps):
        state_law(pivot.written, pivot.law, "rescale the gamma law", work)
    return _in_table(chain, parts, ranges_of(law)[0], pivot, work, given)


def by_pivot(chain: Chain, event: sp.Basic, quantity: sp.Expr, pivot: Pivot, work: Work) -> sp.Expr:
    """Continue a chain that ends in P(event), an event about a multiple of the pivot."""
    law = law_of(pivot.law, sp.Dummy("y", real=True))
    [whole], point_event = ranges_of(law), at_point(event, quantity, law.point, work)
    check_real(point_event, [whole], signs_for([whole], work))
    parts = parts_of_event(point_event, whole, work)
    if not parts or parts == [whole]:
        value = sp.S(len(parts))
        chain.equals(value, "every possible value satisfies it" if parts else _why_never(event, law))
        return value
    return _in_table(chain, parts, whole, pivot, work, None)


def _in_table(
    chain: Chain, parts: list[Range], whole: Range, pivot: Pivot, work: Work, given: t.Node | None
) -> sp.Expr:
    def scaled(end: sp.Expr) -> sp.Expr:
        return end if end.is_infinite else tidy(end / pivot.scale, work.problem.signs)

    parts = [part.between(scaled(part.lower), scaled(part.upper)) for part in parts]
    event = written_event(parts, whole, pivot.written)
    chain.equals(t.Call("P", (event,), given), f"say it of the {TABULATED[pivot.law.family]} variable")
    return _by_cdf(chain, parts, whole, partial(CDF, pivot.law), work)


def _is_looked_up(named: NamedLaw) -> bool:
    """A small whole shape makes the integral a short one."""
    shape = named.parameters[0]
    return named.family in TABULATED or not (shape.is_Integer and shape < FEW_TERMS)


def _why_never(event: sp.Basic, law: Law) -> str:
    if event.has(sp.Eq) and not law.discrete:
        return "a continuous variable takes any one value with probability 0"
    return "no possible value satisfies it"


def at_point(event: sp.Basic, quantity: sp.Expr, point: sp.Symbol, work: Work) -> sp.Basic:
    """The event with the point in the quantity's place."""
    gaps = {each: with_core(each.lhs - each.rhs, quantity, point, work) for each in event.atoms(sp.Rel)}
    return event.xreplace({relation: relation.func(gap, 0) for relation, gap in gaps.items()})


def parts_of_event(event: sp.Basic, whole: Range, work: Work) -> list[Range]:
    return [cell.ranges[0] for cell in cells_of(Indicator(event), [whole], work, collapse=False)]


def is_plain(event: sp.Basic, quantity: sp.Expr) -> bool:
    return all(quantity in relation.args for relation in event.atoms(sp.Rel))


def _ends(parts: list[Range], whole: Range) -> int:
    return sum(not same(part.lower, whole.lower) for part in parts) + sum(
        not same(part.upper, whole.upper) for part in parts
    )


def written_event(parts: list[Range], whole: Range, quantity: Maths) -> t.Node:
    def one(part: Range) -> t.Node:
        name, lower, upper = tree(quantity), tree(part.lower), tree(part.upper)
        below, above = ("<=", ">=") if part.discrete else ("<", ">")
        if part.lower == part.upper:
            return t.relation(name, "=", lower)
        if same(part.lower, whole.lower):
            return t.relation(name, below, upper)
        return (
            t.relation(name, above, lower)
            if same(part.upper, whole.upper)
            else t.Rel((lower, name, upper), (below, below))
        )

    return t.Logic("or", tuple(map(one, parts))) if len(parts) > 1 else one(parts[0])


def _differences(parts: list[Range], whole: Range, cdf: Callable[[sp.Expr], t.Node]) -> t.Node:
    """F(b) - F(a) for each part."""
    terms: list[t.Node] = []
    for part in parts:
        terms.append(t.Num("1") if same(part.upper, whole.upper) else cdf(part.upper))
        terms += [] if same(part.lower, whole.lower) else [t.Neg(cdf(part.lower - int(part.discrete)))]
    return added(terms)


def _by_cdf(
    chain: Chain, parts: list[Range], whole: Range, cdf: Callable[[sp.Expr], sp.Expr], work: Work
) -> sp.Expr:
    chain.equals(_differences(parts, whole, lambda end: tree(cdf(end))), "by the distribution function")
    value = tidy(_from_cdf(parts, whole, cdf), work.problem.signs)
    mirrored = {
        each: 1 - other
        for each in value.atoms(CDF)
        if each.args[0].family == "StudentT"
        and each.args[1].could_extract_minus_sign()
        and value.has(other := CDF(each.args[0], -each.args[1]))
    }
    if mirrored:
        chain.equals(value := value.xreplace(mirrored), "the t density is symmetric")
    elif not value.has(CDF) or len(parts) > 1:
        chain.equals(value, closing_reason(value))
    return value


def _from_cdf(parts: list[Range], whole: Range, cdf: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    above = (sp.S.One if same(part.upper, whole.upper) else cdf(part.upper) for part in parts)
    below = (cdf(part.lower - int(part.discrete)) for part in parts if not same(part.lower, whole.lower))
    return sp.Add(*above) - sp.Add(*below)


def written_score(end: sp.Expr, named: NamedLaw, work: Work) -> t.Node:
    """(x - mean)/deviation, with nothing worked out."""
    mean, deviation = named.parameters[0], tidy(sp.sqrt(named.parameters[1]), work.problem.signs)
    place = tree(sp.log(end) if named.family == "LogNormal" else end)
    centred = minus(place, tree(mean)) if mean != 0 else place
    return t.Div(centred, tree(deviation)) if deviation != 1 else centred


def standardised(chain: Chain, parts: list[Range], law: Law, sign: str, work: Work) -> sp.Expr:
    assert law.named is not None
    mean, deviation = law.named.parameters[0], tidy(sp.sqrt(law.named.parameters[1]), work.problem.signs)
    scale = sp.log if law.named.family == "LogNormal" else sp.S
    [whole] = ranges_of(law)

    def written(end: sp.Expr) -> t.Node:
        assert law.named is not None
        return t.Call("Phi", (written_score(end, law.named, work),))

    def cdf(end: sp.Expr) -> sp.Expr:
        return Phi(tidy((scale(end) - mean) / deviation, work.problem.signs))

    reason = "the standard normal distribution function" if (mean, deviation) == (0, 1) else "standardise"
    shown = _differences(parts, whole, written)
    if sign == "=":
        chain.equals(shown, reason)
    else:
        work.given(
            t.relation(chain.last, sign, shown),
            "the central limit theorem: standardise, and treat it as normal",
        )
        chain = work.chain(shown)
    if plain(scores := _differences(parts, whole, lambda end: tree(cdf(end)))) != plain(shown):
        chain.equals(scores, "work out the standard score")
    value = tidy(_from_cdf(parts, whole, cdf), work.problem.signs)
    mirrored = [
        phi
        for phi in value.atoms(Phi)
        if phi.args[0].could_extract_minus_sign() and value.has(Phi(-phi.args[0]))
    ]
    if mirrored:
        value = value.xreplace({phi: 1 - Phi(-phi.args[0]) for phi in mirrored})
        chain.equals(value, "the normal density is symmetric")
    return value


def _discrete(
    chain: Chain, parts: list[Range], quantity: sp.Expr, law: Law, work: Work, given: t.Node | None
) -> sp.Expr:
    [whole] = ranges_of(law)
    others = _gaps(parts, whole)
    opposite = _size(others) < min(_size(parts), FEW_TERMS + 1)
    if opposite:
        name = t.Call("P", (written_event(others, whole, quantity),), given)
        chain.equals(complement(name), "the complement")
    if opposite or _size(parts) <= FEW_TERMS:
        points = [
            part.lower + step for part in (others if opposite else parts) for step in range(part.terms or 0)
        ]
        if law.named is None or _digits(law, points) < MAX_DIGITS:
            return _listed(chain, points, law, opposite, work)
        chain.equals(_line([_mass(law, point) for point in points], opposite), "the mass function")
        return _by_cdf(chain, parts, whole, partial(CDF, law.named), work)
    ends = [end for part in parts for end in part[1:3] if end.is_finite]
    if law.named is not None and (law.cdf is None or _digits(law, ends) >= MAX_DIGITS):
        return _by_cdf(chain, parts, whole, partial(CDF, law.named), work)
    if law.cdf is not None and _digits(law, ends) > log10(LONGEST_NUMBER):
        formula, point = tree(law.cdf.xreplace({sp.floor(law.point): law.point})), tree(law.point)
        shown = _differences(parts, whole, lambda end: t.swap(formula, {point: tree(end)}))
        chain.equals(shown, "by the distribution function")
        return close(chain, _from_cdf(parts, whole, lambda end: substitute(law.cdf, {law.point: end})), work)
    cells = [collapsed(Cell(law.density, (part,))) for part in parts]
    return over_cells(chain, cells, "sum the probabilities over the event", work)


def _size(parts: list[Range]) -> float:
    return sum(float("inf") if part.terms is None else part.terms for part in parts)


def _gaps(parts: list[Range], whole: Range) -> list[Range]:
    starts = [whole.lower, *(part.upper + 1 for part in parts)]
    ends = [*(part.lower - 1 for part in parts), whole.upper]
    gaps = (whole.between(start, end) for start, end in zip(starts, ends, strict=True))
    return [gap for gap in gaps if gap.terms != 0 and gap.lower != sp.oo and gap.upper != -sp.oo]


def _listed(chain: Chain, points: list[sp.Expr], law: Law, opposite: bool, work: Work) -> sp.Expr:
    masses = [law.at(point) for point in points]
    long = any(number.q > LONGEST_NUMBER for mass in masses for number in mass.atoms(sp.Rational))
    if (len(points) == 1 or long) and not law.density.has(sp.Piecewise):
        chain.equals(_line([_mass(law, point) for point in points], opposite), "the mass function")
    else:
        chain.equals(_line(list(map(tree, masses)), opposite), "add the probabilities of these values")
    return close(chain, tidy(1 - sp.Add(*masses) if opposite else sp.Add(*masses), work.problem.signs), work)


def _line(masses: list[t.Node], opposite: bool) -> t.Node:
    return complement(added(masses)) if opposite else added(masses)


def _mass(law: Law, point: sp.Expr) -> t.Node:
    """The mass function with the point put in, and no number worked out but the exponents."""
    put = {tree(law.point): tree(point)}
    powers = [each for each in sp.Mul.make_args(law.density) if each.is_Pow and each.base.is_Rational]
    if all(each.base.is_Integer and each.exp == law.point for each in powers):
        return t.swap(law.written or tree(law.density), put)
    shown = []
    for each in sorted(powers, key=lambda each: each.exp.is_Add):
        base, exponent = each.base, each.exp.subs(law.point, point)
        if exponent.is_negative or each.exp == -law.point:
            base, exponent = 1 / base, -exponent
        shown.append(t.Pow(tree(base), tree(exponent)))
    return times(t.swap(tree(without(law.density, *powers)), put), *shown)


def _digits(law: Law, points: list[sp.Expr]) -> float:
    """About how long the exact masses would be."""
    powers = [each for each in law.density.atoms(sp.Pow) if each.base.is_Rational]
    exponents = ((each.base, each.exp.subs(law.point, point)) for each in powers for point in points)
    return max(
        (abs(power) * log10(max(abs(base.p), base.q)) for base, power in exponents if power.is_Rational),
        default=0,
    )
