"""The best value of one unknown while the others are held fixed. Each rule finds it, or declines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.freeing import freed
from derive.algebra.functions import NOT_SMOOTH, Indicator
from derive.algebra.rational import as_ratio
from derive.algebra.signs import Signs
from derive.algebra.solving import Solution, solve_equation
from derive.algebra.sums import (
    Median,
    Obs,
    OrderStatistic,
    Reduction,
    Total,
    depends,
    outer_reductions,
    substitute,
)
from derive.algebra.tidy import tidy
from derive.errors import Undefined, Unsolved
from derive.inference.optimise.domain import LOWER, UPPER, End
from derive.inference.optimise.equations import set_to_zero
from derive.inference.optimise.objective import Objective, show_derivative, sum_tree
from derive.steps import Step, spoken
from derive.syntax import tree as t
from derive.work import Work, tree, words


@dataclass(frozen=True)
class Stage:
    """`write` puts the argument on the board. A flat stage's estimate is the unknown itself."""

    unknown: sp.Symbol
    estimate: sp.Expr
    write: Callable[[Work], None]
    reason: str
    solution: Solution | None = None
    """Where the estimate is a root of the derivative, and still needs its second-order argument."""
    rivals: tuple[sp.Expr, ...] = ()
    """Values that are as good, for the data on which they differ."""
    needs: tuple[sp.Basic, ...] = ()


@dataclass(frozen=True)
class Slice:
    """The objective as a function of one unknown."""

    objective: Objective
    unknown: sp.Symbol
    ends: dict[int, End]
    tied: bool = False
    """Whether a bound that it shares with other unknowns may stop it short of these ends."""

    @property
    def signs(self) -> Signs:
        return self.objective.signs

    @property
    def slope(self) -> sp.Expr:
        """Of the function to be maximised."""
        return self.objective.sense * sp.Add(*self.objective.derivative(self.unknown))

    @property
    def kinks(self) -> list[sp.Expr]:
        found = self.objective.expression.atoms(*NOT_SMOOTH)
        return sorted((part for part in found if part.has(self.unknown)), key=sp.default_sort_key)

    @property
    def range(self) -> t.Node:
        lower, upper = self.ends[LOWER], self.ends[UPPER]
        signs = tuple("<=" if end.closed else "<" for end in (lower, upper))
        if lower.finite and not upper.finite:
            return t.relation(tree(self.unknown), signs[0].replace("<", ">"), tree(lower.value))
        if upper.finite and not lower.finite:
            return t.relation(tree(self.unknown), signs[1], tree(upper.value))
        return t.Rel((tree(lower.value), tree(self.unknown), tree(upper.value)), signs)

    @property
    def has_pole(self) -> bool:
        """Whether the function may break inside the range, which would void an argument from its slope."""
        terms = sp.Tuple(*self.objective.derivative(self.unknown))
        poles = (power.base for power in terms.atoms(sp.Pow) if power.exp.is_negative)
        return any(
            0 in self.signs.possible(base)
            for base in poles
            if depends(base, self.unknown) and not outer_reductions(base)
        )

    def is_real(self, root: sp.Expr) -> bool:
        radicands = [power.base for power in root.atoms(sp.Pow) if power.exp.is_integer is not True]
        return all(map(self.signs.nonnegative, [*radicands, *(log.args[0] for log in root.atoms(sp.log))]))

    def stationary(self) -> Solution:
        return solve_equation(self.objective.derivative(self.unknown), [], self.unknown, self.signs)

    def show_equation(self, solution: Solution, work: Work) -> None:
        terms = show_derivative(self.objective, [self.unknown], work)
        set_to_zero(terms, solution, self.unknown, work)


def best_value(part: Slice) -> Stage | None:
    at_kinks = () if part.unknown.is_integer else (_median, _one_kink)
    rules = (_flat, *at_kinks) if part.kinks else (_flat, _monotone, _root)
    return next(filter(None, (rule(part) for rule in rules)), None)


def among(part: Slice, values: Sequence[sp.Expr]) -> Stage:
    """The best of a few listed values, by comparing the function at each that lies in the range."""
    objective, unknown = part.objective, part.unknown
    if part.tied:
        raise Unsolved("The values listed cannot be set against the other bounds.")
    heights = {
        value: tidy(substitute(objective.expression, {unknown: value}), part.signs) for value in values
    }
    allowed = {
        value: sp.And(*(end.admits(value, side) for side, end in part.ends.items() if end.finite))
        for value in values
    }

    def beats(first: sp.Expr, second: sp.Expr) -> sp.Basic:
        better = (sp.Ge if objective.sense > 0 else sp.Le)(heights[first], heights[second])
        known = part.signs.sign(tidy(objective.sense * (heights[first] - heights[second]), part.signs))
        return ~allowed[second] | (better if known is None else known >= 0)

    def first_best(order: Sequence[sp.Expr]) -> sp.Expr:
        cases = [(v, sp.And(allowed[v], *(beats(v, w) for w in order[k + 1 :]))) for k, v in enumerate(order)]
        return sp.Piecewise(*cases)

    def write(work: Work) -> None:
        for value, height in heights.items():
            where = () if allowed[value] is sp.true else words(", provided that {}", allowed[value])
            work.chain(t.swap(objective.call, {tree(unknown): tree(value)})).equals(
                height, ("at one of the values allowed", *where)
            )

    return Stage(unknown, first_best(values), write, "whichever is best", rivals=(first_best(values[::-1]),))


def _flat(part: Slice) -> Stage | None:
    if depends(part.objective.expression, part.unknown) or part.tied:
        return None

    def write(work: Work) -> None:
        noun = part.objective.noun
        work.say(
            "The {} takes the same value all over {}, so every such {} is as good.",
            noun,
            part.range,
            part.unknown,
        )

    return Stage(part.unknown, part.unknown, write, "")


def _monotone(part: Slice, strictly: bool = True) -> Stage | None:
    possible = part.signs.possible(part.slope)
    directions = possible - {0}
    if len(directions) != 1 or (strictly and 0 in possible) or part.has_pole:
        return None
    [side] = directions
    end, objective = part.ends[side], part.objective
    if part.tied and not end.closed:
        return None
    rises = side * objective.sense > 0

    def write(work: Work) -> None:
        terms = show_derivative(objective, [part.unknown], work)
        sign = (">" if rises else "<") + "=" * (0 in possible)
        with work.inside(*(objective.letters.back(fact) for fact in part.signs.facts)):
            work.claim(t.relation(sum_tree(terms), sign, t.Num("0")), "so the derivative has no zero to find")
        trend = words(
            "The {} {} with {} over {}",
            objective.noun,
            "rises" if rises else "falls",
            part.unknown,
            part.range,
        )
        if not end.closed:
            approach = words(", so it has no {}: the end {} is never reached.", objective.extreme, end.value)
            raise Undefined(spoken(trend + approach))
        work.steps.append(Step((*trend, f", so its {objective.extreme} is at the end of that range.")))

    return Stage(part.unknown, end.value, write, f"the {'largest' if side > 0 else 'smallest'} value allowed")


def _root(part: Slice) -> Stage | None:
    solution = part.stationary()
    if solution.roots == []:
        return _monotone(part, strictly=False)
    if solution.roots is None or len(solution.roots) > 1 or part.has_pole:
        return None
    [root] = solution.roots
    if part.unknown.is_integer or not part.is_real(root):
        return None
    doubtful = {side: end for side, end in part.ends.items() if not _within(root, side, end, part.signs)}
    if doubtful and (
        not _single_peak(part, root) or (part.tied and not all(e.closed for e in doubtful.values()))
    ):
        return None
    estimate = root
    for side, end in doubtful.items():
        estimate = (sp.Min if side == UPPER else sp.Max)(estimate, end.value) if end.closed else estimate
    needs = tuple(
        (sp.Lt if side == UPPER else sp.Gt)(root, end.value)
        for side, end in doubtful.items()
        if not end.closed
    )

    def write(work: Work) -> None:
        part.show_equation(solution, work)
        for divisor in _vanishing_divisors(root, part.signs):
            work.say("For a sample with {}, there is no such root.", sp.Eq(divisor, 0, evaluate=False))
        if doubtful:
            trend = ("rises", "falls")[:: part.objective.sense]
            work.say(
                "The {} {} up to this root and {} after it. If the root is outside {}, the nearer end is best{}.",
                part.objective.noun,
                *trend,
                part.range,
                ", where that end is allowed" if needs else "",
            )
        if sp.false in needs:
            raise Undefined(spoken(words("The root is outside {}, whose end is never reached.", part.range)))

    reason = "the root, or the nearer end" if estimate != root else "the root"
    return Stage(part.unknown, estimate, write, reason, None if doubtful else solution, needs=needs)


def _vanishing_divisors(root: sp.Expr, signs: Signs) -> list[sp.Expr]:
    """Those that counts can make 0. Measurements do so with probability 0."""
    divisors = (power.base for power in sorted(root.atoms(sp.Pow), key=str) if power.exp.is_negative)
    return [
        each
        for each in divisors
        if each.has(Obs)
        and all(member.is_integer for member in each.atoms(Obs))
        and 0 in signs.possible(each)
    ]


def _within(root: sp.Expr, side: int, end: End, signs: Signs) -> bool:
    return not end.finite or signs.nonnegative(side * (end.value - root))


def _single_peak(part: Slice, root: sp.Expr) -> bool:
    """Whether the slope is positive before the root and negative after it."""
    slope = freed(part.slope, part.unknown, part.signs)
    ratio = as_ratio(slope / (root - part.unknown))
    return part.signs.nonnegative(ratio.top / ratio.bottom) or part.signs.nonnegative(
        -slope.diff(part.unknown)
    )


def _median(part: Slice) -> Stage | None:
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
                if _within(value, side, end, part.signs)
                else (sp.Min if side > 0 else sp.Max)(value, end.value)
            )
        return value

    if any(
        not end.closed and not _within(Median(*over), side, end, part.signs)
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
    return Stage(unknown, clamped(Median(*over)), write, "the median", rivals=rivals)


def _one_kink(part: Slice) -> Stage | None:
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
        if solution.roots is None or len(solution.roots) != 1 or not _single_peak(piece, solution.roots[0]):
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
