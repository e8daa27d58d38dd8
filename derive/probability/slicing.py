"""The joint law along a level of some quantity: solve for one variable, and multiply by the Jacobian."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.growth import image_of
from derive.algebra.inverses import inverse_on, solved_for
from derive.algebra.ranges import Range, positive
from derive.algebra.regions import has_kinks
from derive.algebra.shapes import linear
from derive.algebra.signs import Signs
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.probability.calculus import cells_of, signs_for
from derive.probability.joint import Branch
from derive.probability.target import BESIDE, Mixed
from derive.steps import spoken
from derive.work import Work, words


def within(over: Range, value: sp.Expr) -> sp.Expr:
    """1 where the value is one of the range's, else 0."""
    if over.discrete and value.is_integer is False:
        return sp.S.Zero
    ends = [value >= over.lower] * (over.lower != -sp.oo) + [value <= over.upper] * (over.upper != sp.oo)
    return Indicator(sp.And(*ends))


def sliced(branch: Branch, quantity: sp.Expr, value: sp.Expr, fixed: bool = False) -> Branch:
    """The joint density of the quantity, at this value, and of all the branch's variables but one."""
    formula, level = branch.of(quantity), sp.Dummy("level", real=True)
    if not depends(formula, *branch.letters):
        return replace(branch, weight=branch.weight * Indicator(sp.Eq(formula, value)))
    over, inverse = pivot_of(branch, formula, level)
    put, stretch = {over.variable: inverse}, sp.Abs(sp.factor(inverse.diff(level)))
    ranges, limits = _freed([each for each in branch.ranges if each is not over], put)
    # A binomial coefficient is 0 outside its range, so a sum at a fixed value needs no cases for its limits.
    vanishes = over.lower == 0 and branch.density.has(sp.binomial(over.upper, over.variable))
    if not (fixed and ranges and vanishes) or depends(over.upper, *branch.letters):
        limits *= within(over, inverse)
    values = {name: substitute(each, put) for name, each in branch.values.items()}
    density = substitute(branch.density, put) * stretch * limits
    return Branch(values, branch.weight, density, tuple(ranges)).put({level: value})


def pivot_of(branch: Branch, formula: sp.Expr, level: sp.Symbol) -> tuple[Range, sp.Expr]:
    """The simplest variable that formula = level can be solved for, with its solution."""
    innermost_first = [over for over in reversed(branch.ranges) if depends(formula, over.variable)]
    for over in sorted(innermost_first, key=lambda each: (each.discrete, not linear(formula, each.variable))):
        if (inverse := solved_for(formula, level, over.variable)) is None:
            continue
        stays_whole = formula.is_integer and branch.is_discrete_in(formula) and abs(inverse.diff(level)) == 1
        if stays_whole or not over.discrete:
            return over, inverse
    raise Unsolved(spoken(words("{} cannot be solved for one of its variables.", formula)))


def _freed(ranges: list[Range], put: dict[sp.Expr, sp.Expr]) -> tuple[list[Range], sp.Expr]:
    """A range that would now mention its own variable, or a later one, becomes an indicator."""
    freed, limits = [], sp.S.One
    for place, over in enumerate(each.put(put) for each in ranges):
        if depends(sp.Tuple(over.lower, over.upper), *(each.variable for each in ranges[place:])):
            limits *= within(over, over.variable)
            over = over.whole_line
        freed.append(over)
    return freed, limits


def slices(branch: Branch, quantity: sp.Expr, value: sp.Expr, work: Work) -> list[Branch]:
    """One for each way in which the quantity can have the value, as X^2 = 1 has two."""
    formula = branch.of(quantity)
    if has_kinks(formula, *branch.letters):
        cells = cells_of(BESIDE(formula), branch.ranges, work, collapse=False)
        if not all(depends(cell.body, *branch.letters) for cell in cells):
            raise Mixed()
        parts = (
            replace(branch, values={**branch.values, quantity: c.body.args[0]}, ranges=c.ranges)
            for c in cells
        )
        return [each for part in parts for each in slices(part, quantity, value, work)]
    own = [over for over in branch.ranges if depends(formula, over.variable)]
    curved = (
        len(own) == 1 and not own[0].discrete and solved_for(formula, sp.Dummy(), own[0].variable) is None
    )
    if not curved or own[0] != branch.ranges[0]:
        return [sliced(branch, quantity, value, fixed=True)]
    stretches = monotone_parts(formula, own[0], work)
    return [_at_inverse(branch, formula, value, *stretch, work) for stretch in stretches]


def _at_inverse(
    branch: Branch, formula: sp.Expr, value: sp.Expr, over: Range, direction: int, work: Work
) -> Branch:
    level, signs = sp.Dummy("level", real=True), signs_for(branch.ranges, work)
    image, inverse, slope = inverted(formula, over, direction, level, signs)
    if (reached := within(image, value)) == 0:
        return Branch(weight=sp.S.Zero)
    if substitute(slope, {level: value}).has(sp.zoo, sp.nan):
        raise Unsolved("The condition falls where the function turns, so the density there is infinite.")
    rest = replace(branch, density=branch.density * slope * reached, ranges=branch.ranges[1:])
    return rest.put({over.variable: inverse}).put({level: value})


def inverted(
    formula: sp.Expr, over: Range, direction: int, level: sp.Expr, signs: Signs
) -> tuple[Range, sp.Expr, sp.Expr]:
    """Of a monotone function: its range, its inverse, and the size of the inverse's slope."""
    if (ends := image_of(formula, over, direction, signs)) is None:
        raise Unsolved("The range of the function could not be found.")
    image = Range(level, *ends)
    inverse = tidy(inverse_on(formula, over, level, signs), image.inside(signs))
    return image, inverse, tidy(direction * inverse.diff(level), image.inside(signs))


def monotone_parts(formula: sp.Expr, over: Range, work: Work) -> Iterator[tuple[Range, int]]:
    """Each with its direction. A pole is a break too, though the slope may keep its sign across it."""
    x = over.variable
    if not depends(formula, x):
        raise Mixed()
    slope = sp.together(formula.diff(x))
    quotient = sp.together(formula.replace(sp.tan, _tangent).replace(sp.cot, lambda z: 1 / _tangent(z)))
    poles = (base for base in sp.denom(quotient).as_powers_dict() if depends(base, x))
    # An odd root is written one way for a positive number and another for a negative.
    cubed = [
        each.base
        for each in formula.atoms(sp.Pow)
        if each.exp.is_odd and each.exp.is_positive and each.has(x)
    ]
    sides = BESIDE(*(sp.sign(each, evaluate=False) for each in (slope, *poles, *cubed)))
    for cell in cells_of(sides, [over], work):
        if (direction := work.problem.signs.sign(cell.body.args[0])) is None:
            work.require(positive(slope, work.problem.signs))
        yield cell.ranges[0], direction or 1


def _tangent(angle: sp.Expr) -> sp.Expr:
    return sp.sin(angle) / sp.cos(angle)
