"""The best value of one unknown where the function has corners: the median, and a threshold."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.rational import as_ratio
from derive.algebra.sums import (
    Median,
    OrderStatistic,
    Reduction,
    Total,
    depends,
    outer_reductions,
    substitute,
)
from derive.inference.optimise.domain import LOWER, UPPER
from derive.inference.optimise.equations import set_to_zero
from derive.inference.optimise.objective import show_derivative, sum_tree
from derive.inference.optimise.stages import Slice, Stage, is_single_peak, is_within
from derive.syntax import tree as t
from derive.work import Work, tree


def at_the_median(part: Slice) -> Stage | None:
    """c*sum(abs(x_i - mu)) is best at the median."""
    unknown, objective = part.unknown, part.objective
    own = sp.Add(*(term for term in objective.terms if depends(term, unknown)))
    totals = [total for total in outer_reductions(own) if depends(total, unknown)]
    if len(totals) != 1 or not isinstance(total := totals[0], Total) or not isinstance(total.body, sp.Abs):
        return None
    gap = total.body.args[0]
    member = unknown - gap * gap.diff(unknown)
    if (
        depends(own / total, unknown)
        or gap.diff(unknown) not in (1, -1)
        or not part.signs.positive(-objective.sense * own / total)
    ):
        return None
    over = (sp.expand(member), total.index, total.size)

    def clamped(value: sp.Expr) -> sp.Expr:
        for side, end in part.ends.items():
            value = (
                value
                if is_within(value, side, end, part.signs)
                else (sp.Min if side > 0 else sp.Max)(value, end.value)
            )
        return value

    if any(
        not end.closed and not is_within(Median(*over), side, end, part.signs)
        for side, end in part.ends.items()
    ):
        return None

    def write(work: Work) -> None:
        above, below = (total.over(Indicator(compare(over[0], unknown))) for compare in (sp.Gt, sp.Lt))
        scale = -own / total
        chain = work.chain(objective.derivative_of(unknown))
        chain.equals(
            scale * total.over(sp.sign(over[0] - unknown)), "between the kinks, each term has slope 1 or −1"
        )
        chain.equals(
            t.Mul((tree(scale), sum_tree([above, -below]))) if scale != 1 else sum_tree([above, -below]),
            "count each sign",
        )
        trend = ("rises", "falls")[:: objective.sense]
        work.say(
            "So the {} {} while more values lie above {} than below it, and {} afterwards: it turns at the median. "
            "When {} is even, every point between the two middle values is as good.",
            objective.noun,
            trend[0],
            unknown,
            trend[1],
            total.size,
        )

    middle = (sp.floor((total.size + 1) / 2), sp.floor(total.size / 2) + 1)
    rivals = tuple(clamped(OrderStatistic(*over, rank)) for rank in middle)
    return Stage(unknown, clamped(Median(*over)), write, "the median", rivals=rivals, plateau=True)


def beside_one_kink(part: Slice) -> Stage | None:
    """A concave function with one corner, as under a lasso penalty, is solved on each side of it."""
    unknown, objective = part.unknown, part.objective
    kink = part.kinks[0]
    if len(part.kinks) > 1 or not isinstance(kink, sp.Abs) or any(end.finite for end in part.ends.values()):
        return None
    gap, weight = kink.args[0], sp.Dummy(real=True)
    in_sum = any(total.has(kink) for total in outer_reductions(objective.expression))
    coefficient = objective.sense * substitute(objective.expression, {kink: weight}).diff(weight)
    if in_sum or not gap.diff(unknown).is_Number or not part.signs.nonnegative(-coefficient):
        return None
    corner = sp.expand(unknown - gap / gap.diff(unknown))
    pieces = {}
    for side in (UPPER, LOWER):
        terms = tuple(
            substitute(term, {kink: side * sp.sign(gap.diff(unknown)) * gap}) for term in objective.terms
        )
        piece = replace(part, objective=replace(objective, terms=terms))
        solution = piece.stationary()
        if solution.roots is None or len(solution.roots) != 1 or not is_single_peak(piece, solution.roots[0]):
            return None
        pieces[side] = piece, solution, solution.roots[0]

    def beyond(value: sp.Expr, side: int) -> sp.Basic:
        distance = as_ratio(value - corner)
        own = distance.top if part.signs.nonnegative(distance.bottom) else value - corner
        varying = sp.Add(*(term for term in sp.Add.make_args(own) if term.has(Reduction)))
        scale, varying = varying.as_coeff_Mul() if varying != 0 else (sp.S.One, own)
        return (sp.Gt if side * scale > 0 else sp.Lt)(varying, (varying * scale - own) / scale)

    def write(work: Work) -> None:
        for side, (piece, solution, root) in pieces.items():
            case = (sp.Gt if side > 0 else sp.Lt)(unknown, corner)
            with work.section("Where {}", case):
                with work.inside(case):
                    terms = show_derivative(piece.objective, [unknown], work)
                set_to_zero(terms, solution, unknown, work)
                work.say("This root lies on its own side exactly when {}.", beyond(root, side))
        shape = "concave" if objective.sense > 0 else "convex"
        work.say(
            "The {} is {}, so if neither root is on its own side the corner is best.", objective.noun, shape
        )

    cases = [(root, beyond(root, side)) for side, (_, _, root) in pieces.items()]
    return Stage(unknown, sp.Piecewise(*cases, (corner, True)), write, "the three cases together")
