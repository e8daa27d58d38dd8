"""Where an average goes when its terms have no mean."""

from __future__ import annotations

import sympy as sp

from derive.algebra.growth import tail_at
from derive.algebra.limits import limit_of
from derive.algebra.sums import Mean
from derive.algebra.tidy import is_zero
from derive.errors import Undefined, Unsolved
from derive.model.law import Law
from derive.probability.calculus import cells_of, signs_for
from derive.probability.joint import ranges_of
from derive.probability.order import term_law
from derive.steps import spoken
from derive.work import Work, words

UNKNOWN = "The terms have no mean, and their tails do not settle where the average goes."


def limit_without_mean(average: Mean, work: Work) -> tuple[sp.Expr, str]:
    """With its theorem. By Feller's, a finite limit needs x*P(|X| > x) -> 0, and then is that of the cut means."""
    law = term_law(average, work)
    heavy = _heavy_tails(law, work)
    if len(heavy) == 1:
        [end] = heavy
        return end, "the law of large numbers, where only one tail has an infinite mean"
    signs = work.problem.signs
    rates = [signs.sign(limit_of(law.point * body, law.point, end, signs)) for end, body in heavy.items()]
    if 1 in rates:
        cause = "{} has no finite limit: the terms have no mean, and x·P(|{}| > x) does not tend to 0."
        raise Undefined(spoken(words(cause, average, average.body)))
    if rates == [0, 0] and _is_even(law, work):
        return sp.S.Zero, "Feller's weak law: the terms are symmetric, with tails thinner than 1/x"
    raise Unsolved(UNKNOWN)


def _heavy_tails(law: Law, work: Work) -> dict[sp.Expr, sp.Expr]:
    """Each end at which the mean's integral diverges, with the integrand there."""
    x, heavy, signs = law.point, dict[sp.Expr, sp.Expr](), signs_for(ranges_of(law), work)
    for cell in cells_of(x * law.density, ranges_of(law), work, collapse=False):
        for end, side in ((cell.ranges[0].lower, 1), (cell.ranges[0].upper, -1)):
            if end.is_infinite:
                tail = tail_at(cell.body, x, end, side, signs)
                if tail is None or (converges := signs.holds(tail.condition)) is None:
                    raise Unsolved(UNKNOWN)
                heavy |= {} if converges else {end: cell.body}
    return heavy


def _is_even(law: Law, work: Work) -> bool:
    distance = sp.Dummy(positive=True)
    return is_zero(law.at(distance) - law.at(-distance), work.problem.signs)
