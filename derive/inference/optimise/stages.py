"""The best value of one unknown while the others are held fixed. Each rule finds it, or declines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy as sp

from derive.algebra.freeing import freed
from derive.algebra.functions import NOT_SMOOTH
from derive.algebra.rational import as_ratio
from derive.algebra.signs import Signs
from derive.algebra.solving import Solution, solve_equation
from derive.algebra.sums import Obs, depends, normal_form, outer_reductions, substitute
from derive.algebra.tidy import factored, tidy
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
    plateau: bool = False
    """Whether every point between the rivals is as good too."""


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
        # The solver drops a root on an end of the range, so its rows hold inside only.
        inside = (
            side * (end.value - self.unknown) > 0
            for side, end in self.ends.items()
            if end.value.is_number and end.finite
        )
        with work.inside(*map(self.objective.letters.back, inside)):
            set_to_zero(terms, solution, self.unknown, work)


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


def where_flat(part: Slice) -> Stage | None:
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


def at_an_end(part: Slice, strictly: bool = True) -> Stage | None:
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


def at_the_root(part: Slice) -> Stage | None:
    solution = part.stationary()
    if solution.roots == []:
        return at_an_end(part, strictly=False)
    if solution.roots is None or len(solution.roots) > 1 or part.has_pole:
        return None
    [root] = solution.roots
    if part.unknown.is_integer:
        return None
    if not part.is_real(root):
        return _root_or_vertex(part, solution, root)
    doubtful = {side: end for side, end in part.ends.items() if not is_within(root, side, end, part.signs)}
    if doubtful and (
        not is_single_peak(part, root) or (part.tied and not all(e.closed for e in doubtful.values()))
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


def _root_or_vertex(part: Slice, solution: Solution, root: sp.Expr) -> Stage | None:
    """A quadratic whose vertex is an end of the range: where it has no real root, that end is best."""
    surds = [power for power in root.atoms(sp.Pow) if power.exp == sp.S.Half and not part.is_real(power)]
    if len(surds) != 1 or part.tied:
        return None
    [surd], letter = surds, sp.Dummy(positive=True)
    vertex, reach = (sp.expand(each) for each in (root.subs(surd, 0), root.subs(surd, letter).diff(letter)))
    side = -(part.signs.sign(reach) or 0)
    if not side or reach.has(letter) or part.ends[side] != End(vertex, True):
        return None
    far = part.ends[-side]
    quadratic = (part.unknown - vertex) ** 2 - reach**2 * surd.base
    ratio = as_ratio(normal_form(side * freed(part.slope, part.unknown, part.signs) / quadratic))
    if (far.finite and not far.closed) or not part.signs.nonnegative(
        factored(ratio.top / ratio.bottom, part.signs)
    ):
        return None
    estimate = root.subs(surd, sp.sqrt(sp.Max(0, surd.base)))
    if far.finite and not part.signs.nonnegative((far.value - vertex) ** 2 - reach**2 * surd.base):
        estimate = (sp.Max if side == UPPER else sp.Min)(estimate, far.value)

    def write(work: Work) -> None:
        with work.inside(part.objective.letters.back(surd.base) > 0):
            part.show_equation(solution, work)
        work.say(
            "The {} improves towards this root from both sides. If {}, it improves all the way to the end {}.",
            part.objective.noun,
            surd.base <= 0,
            sp.Eq(part.unknown, vertex, evaluate=False),
        )

    return Stage(part.unknown, estimate, write, "the root, or the end")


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


def is_within(root: sp.Expr, side: int, end: End, signs: Signs) -> bool:
    return not end.finite or signs.nonnegative(side * (end.value - root))


def is_single_peak(part: Slice, root: sp.Expr) -> bool:
    """Whether the slope is positive before the root and negative after it."""
    slope = freed(part.slope, part.unknown, part.signs)
    ratio = as_ratio(slope / (root - part.unknown))
    return part.signs.nonnegative(ratio.top / ratio.bottom) or part.signs.nonnegative(
        -slope.diff(part.unknown)
    )
