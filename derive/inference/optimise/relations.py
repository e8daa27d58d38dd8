"""Solving an equation or an inequality that a user asks about."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cmp_to_key, partial
from itertools import pairwise

import numpy as np
import sympy as sp

from derive.algebra.functions import CDF
from derive.algebra.rational import as_ratio
from derive.algebra.solving import solve_equation
from derive.algebra.sums import Reduction, depends, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import Undefined, Unsolved
from derive.inference.optimise.domain import LOWER, UPPER, Domain, End, domain_of
from derive.inference.optimise.equations import equation_tree, show_rows
from derive.inference.optimise.objective import Objective, objective_of
from derive.inference.optimise.surface import Numbers
from derive.model.law import Bound
from derive.notation.read import RELATIONS
from derive.numbers import exact, number_of, numeral
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.catalogue import FAMILIES
from derive.verify.judge import Verdict, judge, judge_equivalence
from derive.verify.values import value_of
from derive.work import Result, Work, tree, words
from numeric.crossings import sign_changes

WHOLE_NUMBERS_TRIED = 300
MOST_ROOTS = 20
"""More than this suggests a periodic function, whose roots a scan cannot list."""
FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True)
class _Relation:
    """`gap sign 0`, where the gap is the objective's expression."""

    objective: Objective
    sign: str
    line: t.Rel
    domain: Domain

    @property
    def unknown(self) -> sp.Symbol:
        return self.objective.unknowns[0]

    @property
    def ends(self) -> dict[int, End]:
        return self.domain.ends[self.unknown]


def solve_relation(typed: t.Rel, unknown: sp.Expr, work: Work) -> Result:
    sides = [work.reader.number(side) for side in typed.operands]
    objective = objective_of(sides[0] - sides[1], [unknown], work, t.Sym("g"))
    [letter], [sign] = objective.unknowns, typed.signs
    left, right = map(objective.letters.forward, sides)
    bounds = [
        replace(each, quantity=objective.letters.forward(each.quantity)) for each in work.problem.bounds
    ]
    bounds += [
        Bound(each.gts - each.lts, "=" in each.rel_op) for each in work.conditions if hasattr(each, "gts")
    ]
    domain = domain_of([letter], bounds, objective.signs, work.problem.symbols)
    line = t.relation(tree(left), sign, tree(right))
    rows = work.equation(typed, letter, "the relation to be solved")
    if line != typed:
        work.record(line, "from above", partial(_is_restated, typed, line, tree(letter), work))
        rows.last = line
    if not depends(left - right, letter):
        raise Undefined(spoken(words("The relation does not depend on {}, so it fixes no value.", letter)))
    relation = _Relation(objective, sign, line, domain)
    real = as_real(letter)
    terms: list[list[sp.Expr]] = [
        substitute(side, {letter: real}).as_ordered_terms() if side != 0 else [] for side in (left, right)
    ]
    solution = solve_equation(terms[0], terms[1], real, objective.signs)
    roots = solution.roots and [r for r in solution.roots if _may_be_inside(r, relation)]
    if roots is None or (sign != "=" and not _is_continuous(relation)):
        return _numerically(relation, work)
    if sign != "=":
        rows = work.equation(equation_tree([left], [right]), letter, "first find where the sides are equal")
    ends = [end for end in _ends_that_solve(relation) if end not in roots] if sign == "=" else []
    if ends and not roots:
        return _only_ends(ends, relation, work)
    for end in ends:
        work.remark("It also holds at {}, the end of the range.", t.relation(tree(letter), "=", tree(end)))
    show_rows(rows, solution)
    roots = list(dict.fromkeys(tidy(root, objective.signs) for root in roots))
    if sign != "=":
        return _inequality(roots, relation, work)
    if not solution.pivot.has(Reduction) and 0 in objective.signs.possible(solution.pivot):
        work.require(sp.Ne(objective.letters.back(solution.pivot), 0))
    return _equation(roots, relation, work)


def _is_restated(typed: t.Rel, line: t.Rel, unknown: t.Node, work: Work) -> Verdict:
    """Where no solution is met to compare, it is enough that each side is as before."""
    verdict = judge_equivalence(typed, line, unknown, work.problem)
    pairs = (t.relation(a, "=", b) for a, b in zip(typed.operands, line.operands, strict=True) if a != b)
    if verdict.holds is None and all(judge(pair, work.problem).holds for pair in pairs):
        return Verdict(True, "numeric")
    return verdict


def as_real(letter: sp.Symbol) -> sp.Symbol:
    """A sample size is solved for as a real number, and rounded afterwards."""
    return sp.Symbol(letter.name, positive=True) if letter.is_integer and letter.is_positive else letter


def _ends_that_solve(relation: _Relation) -> list[sp.Expr]:
    """The algebra is done inside the range, so an end that is allowed is tried by itself."""
    found = []
    for end in (each.value for each in relation.ends.values() if each.closed):
        gap = substitute(relation.objective.expression, {relation.unknown: end})
        if not gap.has(sp.zoo, sp.nan) and is_zero(gap, relation.objective.signs):
            found.append(end)
    return found


def _only_ends(ends: list[sp.Expr], relation: _Relation, work: Work) -> Result:
    name = tree(relation.unknown)
    work.say("Nothing inside the range solves it, so its ends are tried.")
    for end in map(tree, ends):
        work.claim(t.swap(relation.line, {name: end}), words("at {}", t.relation(name, "=", end)))
    return _listed(ends, relation)


def _listed(roots: list[sp.Expr], relation: _Relation) -> Result:
    back, name = relation.objective.letters.back, tree(relation.unknown)
    if len(roots) == 1:
        return Result(back(roots[0]), subject=name)
    return Result(back(sp.Tuple(*roots)), t.Group(tuple(map(tree, roots)), "{}"), name, "in")


def _may_be_inside(root: sp.Expr, relation: _Relation) -> bool:
    signs = relation.objective.signs
    return all(
        signs.sign(side * (end.value - root)) != -1 for side, end in relation.ends.items() if end.finite
    )


def _is_continuous(relation: _Relation) -> bool:
    bottom = as_ratio(relation.objective.expression).bottom
    return not depends(bottom, relation.unknown) or 0 not in relation.objective.signs.possible(bottom)


def _equation(roots: list[sp.Expr], relation: _Relation, work: Work) -> Result:
    back, name = relation.objective.letters.back, tree(relation.unknown)
    values = [number_of(back(root), work) for root in roots]
    limits = [number_of(back(end.value), work) if end.finite else None for end in relation.ends.values()]
    lower, upper = (
        side * math.inf if v is None else v for side, v in zip((LOWER, UPPER), limits, strict=True)
    )
    roots = [
        root for root, value in zip(roots, values, strict=True) if value is None or lower <= value <= upper
    ]
    if not roots:
        raise Undefined(spoken(words("No {} in its range solves the equation.", name)))
    if len(roots) > 1:
        roots = _in_order(roots, relation, work)
        line = t.Logic("or", tuple(t.relation(name, "=", tree(root)) for root in roots))
        _follows(line, relation, "the roots", work)
    elif relation.unknown.is_integer and not roots[0].is_integer:
        work.remark("Round up for a whole number.")
    return _listed(roots, relation)


def _in_order(roots: list[sp.Expr], relation: _Relation, work: Work) -> list[sp.Expr]:
    def compare(first: sp.Expr, second: sp.Expr) -> int:
        possible = relation.objective.signs.possible(tidy(first - second, relation.objective.signs)) - {0}
        if len(possible) == 1:
            return min(possible)
        if (gap := number_of(first - second, work)) is None:
            raise Unsolved("The order of the roots depends on the parameters. Give their values with at.")
        return 1 if gap > 0 else -1

    return sorted(roots, key=cmp_to_key(compare))


def _follows(line: t.Node, relation: _Relation, reason: str, work: Work) -> None:
    work.record(
        line, reason, lambda: judge_equivalence(relation.line, line, tree(relation.unknown), work.problem)
    )


def _inequality(roots: list[sp.Expr], relation: _Relation, work: Work) -> Result:
    """Between roots the gap keeps one sign, and at a simple root its slope says which."""
    objective, unknown = relation.objective, relation.unknown
    gap, wanted, name = objective.expression, 1 if ">" in relation.sign else -1, tree(relation.unknown)
    if not roots:
        possible = objective.signs.possible(gap) - {0}
        if len(possible) != 1:
            return _numerically(relation, work)
        if wanted not in possible:
            raise Undefined(spoken(words("It holds for no {}.", name)))
        return _range(relation.ends[LOWER].value, relation.ends[UPPER].value, relation, work)
    roots = _in_order(roots, relation, work)
    slopes = [_slope_sign(root, relation, work) for root in roots]
    if len(roots) > 2 or not all(slopes):
        return _numerically(relation, work)
    least = sp.Lt if "=" in relation.sign else sp.Le
    if (
        len(roots) == 2
        and slopes[0] != wanted
        and as_real(unknown) != unknown
        and least(roots[0], 1) is sp.true
    ):
        # No count lies below the first root.
        roots, slopes = roots[1:], slopes[1:]
    if len(roots) == 2 and slopes[0] != wanted:
        below = relation.sign if wanted < 0 else FLIPPED[relation.sign]
        line = t.Logic(
            "or", (t.relation(name, below, tree(roots[0])), t.relation(name, FLIPPED[below], tree(roots[1])))
        )
        _follows(line, relation, "the difference changes sign at each root", work)
        return Result(None, line, relation.line, "<=>", value=None)
    if len(roots) == 2:
        return _range(roots[0], roots[1], relation, work)
    above = slopes[0] == wanted
    sign = (">" if above else "<") + "=" * ("=" in relation.sign)
    _follows(t.relation(name, sign, tree(roots[0])), relation, "the difference changes sign there", work)
    cut = objective.letters.back(roots[0])
    if unknown.is_integer:
        rounding = {
            ">=": sp.ceiling(cut),
            ">": sp.floor(cut) + 1,
            "<=": sp.floor(cut),
            "<": sp.ceiling(cut) - 1,
        }
        cut, sign = rounding[sign], sign[0] + "="
        _follows(t.relation(name, sign, tree(cut)), relation, "it is a whole number", work)
    return Result(cut, subject=name, sign=sign)


def _slope_sign(root: sp.Expr, relation: _Relation, work: Work) -> int | None:
    signs, unknown = relation.objective.signs, relation.unknown
    if relation.objective.expression.has(CDF):
        return _slope_through_tables(relation)
    slope = relation.objective.expression.diff(unknown)
    if len(possible := signs.possible(slope) - {0}) == 1:
        return min(possible)
    there = tidy(substitute(slope, {unknown: root}), signs)
    if sign := signs.sign(there):
        return sign
    value = None if is_zero(there) else number_of(relation.objective.letters.back(there), work)
    if value:
        work.require(there > 0 if value > 0 else there < 0)
    return None if not value else 1 if value > 0 else -1


def _slope_through_tables(relation: _Relation) -> int | None:
    """A distribution function has no formula to differentiate here, but it rises."""
    gap, unknown = relation.objective.expression, relation.unknown
    heights = {each: sp.Dummy(positive=True) for each in gap.atoms(CDF) if depends(each, unknown)}
    if any(depends(each.args[0], unknown) for each in heights):
        return None
    gap = gap.xreplace(heights)
    rises = (
        gap.diff(u) * sp.Dummy(positive=True) * each.args[1].diff(unknown) for each, u in heights.items()
    )
    return relation.objective.signs.sign(gap.diff(unknown) + sp.Add(*rises))


def _range(lower: sp.Expr, upper: sp.Expr, relation: _Relation, work: Work) -> Result:
    name, below = tree(relation.unknown), "<=" if "=" in relation.sign else "<"
    line = t.Rel((tree(lower), name, tree(upper)), (below, below))
    _follows(line, relation, "the difference keeps one sign between the roots", work)
    ends = relation.objective.letters.back(sp.Tuple(lower, upper))
    return Result(ends, t.Group((tree(lower), tree(upper)), "[]" if below == "<=" else "()"), name, "in")


def _numerically(relation: _Relation, work: Work) -> Result:
    objective, unknown, name = relation.objective, relation.unknown, tree(relation.unknown)
    surface = Numbers.of(objective, work.problem).surface(
        objective.expression, (unknown,), relation.domain, smooth=False
    )
    if surface is None:
        raise Unsolved(
            spoken(words("No closed form is found for {}. Give the other letters values with at.", name))
        )

    def gap(value: float) -> float:
        return float(surface.value(np.array([value])))

    if relation.sign != "=" and unknown.is_integer:
        return _among_whole_numbers(relation, gap, surface.lower[0], surface.upper[0], work)
    if _has_steps(objective.expression, unknown):
        raise Unsolved(
            "A probability that moves in steps may pass this value without taking it. Ask with <= or >=."
        )
    roots, poles = sign_changes(gap, surface.lower[0], surface.upper[0])
    if not 0 < len(roots) <= MOST_ROOTS or (relation.sign != "=" and len(roots + poles) > 1):
        raise Unsolved(
            f"No closed form is found, and a numerical scan finds {len(roots + poles)} changes of sign."
        )
    work.say("No closed form is found, so the root is found numerically.")
    for root in roots:
        work.record(
            t.relation(name, "approx", numeral(root)),
            "the two sides cross here",
            partial(_crosses, root, relation, work),
        )
    if relation.sign == "=":
        return Result(subject=name, status="numeric", value=roots[0] if len(roots) == 1 else roots)
    above = (gap(roots[0] + 1e-6 * abs(roots[0]) + 1e-12) > 0) == (">" in relation.sign)
    sign = (">" if above else "<") + "=" * ("=" in relation.sign)
    return Result(subject=name, sign=sign, status="numeric", value=roots[0])


def _has_steps(expression: sp.Expr, unknown: sp.Symbol) -> bool:
    places = [each.args[1] for each in expression.atoms(CDF) if FAMILIES[each.args[0].family].discrete]
    return depends(sp.Tuple(*places, *expression.atoms(sp.Sum, sp.floor, sp.ceiling)), unknown)


def _among_whole_numbers(
    relation: _Relation, gap: Callable[[float], float], lower: float, upper: float, work: Work
) -> Result:
    """The one place at which an inequality in a count starts or stops holding."""
    near = np.arange(-WHOLE_NUMBERS_TRIED, WHOLE_NUMBERS_TRIED + 1)
    places = np.unique(np.concatenate([near, np.geomspace(WHOLE_NUMBERS_TRIED, 1e9, 60).round()]))
    tried = [
        (int(k), height)
        for k in places[(places >= lower) & (places <= upper)]
        if np.isfinite(height := gap(k))
    ]
    holds = RELATIONS[relation.sign]
    turns = [(a, b) for (a, first), (b, second) in pairwise(tried) if holds(first, 0) != holds(second, 0)]
    if len(turns) != 1:
        raise Unsolved(
            f"Among whole numbers the inequality starts or stops holding {len(turns)} times, not once."
        )
    [(low, high)] = turns
    above = bool(holds(gap(high), 0))
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if bool(holds(gap(middle), 0)) == above else (middle, high)
    name = tree(relation.unknown)
    for place in (low, high):
        true = above == (place == high)
        line = t.relation(name, "=", tree(place))
        reason = words("here it holds" if true else "here it fails")
        for side, which in zip(relation.line.operands, ("left", "right"), strict=True):
            there = t.swap(side, {name: tree(place)})
            if there != side and (number := value_of(there, work.problem)) is not None:
                reason += words(f"; the {which} side is {{}}", numeral(number))
        work.record(line, reason, partial(_holds_at, place, true, relation, work))
    return Result(
        subject=name, sign=">=" if above else "<=", status="numeric", value=float(high if above else low)
    )


def _gap_at(value: float, relation: _Relation, work: Work) -> float | None:
    objective = relation.objective
    return number_of(
        objective.letters.back(substitute(objective.expression, {relation.unknown: exact(value)})), work
    )


def _holds_at(place: int, expected: bool, relation: _Relation, work: Work) -> Verdict:
    gap = _gap_at(place, relation, work)
    return Verdict(None if gap is None else bool(RELATIONS[relation.sign](gap, 0)) == expected, "numeric")


def _crosses(root: float, relation: _Relation, work: Work) -> Verdict:
    above, below = (_gap_at(root + side * (1e-6 * abs(root) + 1e-12), relation, work) for side in (1, -1))
    return Verdict(None if above is None or below is None else above * below <= 0, "numeric")
