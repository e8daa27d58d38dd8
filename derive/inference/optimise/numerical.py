"""The numerical maximiser's two jobs: to solve what has no closed form, and to confirm what has."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import sympy as sp

from derive.algebra.sums import Obs, substitute
from derive.errors import Refuted, Undefined, Unsolved
from derive.inference.optimise.domain import LOWER, UPPER, Domain
from derive.inference.optimise.heights import Heights
from derive.inference.optimise.objective import Objective, eliminations, hat
from derive.inference.optimise.optimum import Optimum
from derive.inference.optimise.surface import THINNED_SIZE, Numbers
from derive.numbers import SHOWN_DIGITS, exact, numeral, put_numbers_in
from derive.steps import spoken
from derive.syntax import tree as t
from derive.verify.simulation import specimen
from derive.work import Work, tree, words
from numeric.maximise import Summit, Surface, climb, pole_on_end, starts, summits

SIMULATED_SIZE = 50
STARTS = 8
TIE = 1e-9


def _search(
    numbers: Numbers,
    expression: sp.Expr,
    unknowns: tuple[sp.Symbol, ...],
    domain: Domain,
    count: int,
    first: Mapping[sp.Expr, sp.Expr],
) -> tuple[Surface, list[Summit]] | None:
    surface = numbers.surface(expression, unknowns, domain)
    if surface is None:
        return None
    small = numbers.thinned(THINNED_SIZE)
    rough = (
        surface if numbers.count <= THINNED_SIZE else small.surface(expression, unknowns, domain) or surface
    )
    rough = replace(rough, lower=surface.lower, upper=surface.upper)
    points = starts(rough, small.guesses(expression), count)
    wanted = [numbers.objective.letters.back(unknown).xreplace(first) for unknown in unknowns]
    if all(value.is_number for value in wanted):
        points.insert(0, np.array(wanted, dtype=float))
    found = summits(rough, (point for point in points if rough.height(point) > -np.inf))
    if numbers.count > THINNED_SIZE:
        close = [each for each in found if each.height > found[0].height - 30][:3]
        found = summits(surface, (each.point for each in close))
    return surface, found


def solve_numerically(
    optimum: Optimum, objective: Objective, held: Mapping[sp.Symbol, sp.Expr], domain: Domain, work: Work
) -> Optimum:
    """Maximise over the implicit unknowns, with the others `held` at their formulas."""
    unknowns, names = tuple(optimum.implicit), t.Group(tuple(map(tree, optimum.implicit)), "")
    expression = substitute(objective.expression, held)
    numbers = Numbers.of(optimum.objective, work.problem)
    searched = _search(numbers, expression, unknowns, domain, STARTS, work.problem.start)
    if searched is None:
        work.say("No closed form is found for {}.", names)
        return optimum
    surface, found = searched
    if not found:
        raise Unsolved(f"No point was found at which the {objective.noun} is finite.")
    if any(unknown.is_integer for unknown in unknowns):
        found = _whole_numbers(found, surface, unknowns)
    best = found[0]
    with work.section("Solve on the data" if work.problem.data else "Solve numerically"):
        method = "Newton's method" if surface.gradient else "a simplex search"
        work.say("No closed form is found for {}, so {} is run from several starts.", names, method)
        heights = Heights(objective, held, domain, work)
        if peak := next((each for each in found if each.outcome == "converged"), None):
            _check_ends(peak, surface, unknowns, heights)
        _check_outcome(best, surface, unknowns, heights)
        point = {unknown: exact(value) for unknown, value in zip(unknowns, best.point, strict=True)}
        check = heights.is_summit(point)
        if check.holds is False:
            raise Unsolved(f"The iteration stalled where the {objective.noun} still improves.")
        for unknown, value in point.items():
            name = hat(unknown, work.problem.symbols)
            work.bind(name, numeral(float(value), 17))
            work.record(
                t.relation(tree(name), "approx", numeral(float(value))),
                f"no nearby point is {'higher' if objective.sense > 0 else 'lower'}",
                lambda: check,
            )
        for place, unknown in enumerate(unknowns):
            if best.point[place] in (surface.lower[place], surface.upper[place]):
                sentence = (
                    "That is an end of the range of {}: a {} there need not be a root of the derivative."
                )
                work.say(sentence, unknown, objective.extreme)
        for unknown, formula in optimum.formulas.items():
            if unknown not in point and formula.has(*point):
                hats = {each: hat(each, work.problem.symbols) for each in point}
                put_numbers_in(
                    tree(hat(unknown, work.problem.symbols)),
                    tree(objective.spelled_out(substitute(formula, hats))),
                    work,
                    titled=False,
                )
        others = [each for each in found[1:] if each.outcome == "converged"]
        ties = [each for each in others if best.height - each.height <= TIE * (1 + abs(best.height))]
        if len(others) > len(ties) and not unknowns[0].is_integer:
            work.say("Other starts reach {} lesser local peaks.", len(others) - len(ties))
    rivals = [dict(zip(unknowns, map(exact, each.point), strict=True)) for each in ties]
    rivals += [] if unknowns[0].is_integer else _along_ridge(best, surface, unknowns)
    full = tuple(
        {u: substitute(formula, rival) for u, formula in optimum.formulas.items()} for rival in rivals
    )
    return replace(optimum, implicit={unknown: float(value) for unknown, value in point.items()}, rivals=full)


def _whole_numbers(found: list[Summit], surface: Surface, unknowns: tuple[sp.Symbol, ...]) -> list[Summit]:
    """The whole numbers beside each peak."""
    if len(unknowns) > 1:
        raise Unsolved("A whole-number unknown cannot be searched for together with others.")
    if found[0].outcome != "converged":
        return found
    places = sorted({math.floor(each.point[0]) + step for each in found for step in (-1, 0, 1, 2)})
    points = [np.array([float(place)]) for place in places if surface.lower[0] <= place <= surface.upper[0]]
    return sorted((Summit(p, surface.height(p), "converged") for p in points), key=lambda each: -each.height)


def _check_outcome(best: Summit, surface: Surface, unknowns: tuple[sp.Symbol, ...], heights: Heights) -> None:
    objective, domain = heights.objective, heights.domain
    where = _values(unknowns, best.point, 3)
    gaps = [
        abs(value - limit) / max(abs(limit), 1)
        for side, limits in ((LOWER, surface.lower), (UPPER, surface.upper))
        for unknown, value, limit in zip(unknowns, best.point, limits, strict=True)
        if np.isfinite(limit) and not domain.ends[unknown][side].closed
    ]
    running = best.outcome == "escaped" or (best.outcome == "failed" and min(gaps, default=1) < 1e-6)
    if 0 in gaps or (running and heights.keeps_rising(dict(zip(unknowns, best.point, strict=True)))):
        cause = "There is no {}: the {} keeps improving towards the edge of the range (past {})."
        raise Undefined(spoken(words(cause, objective.extreme, objective.noun, where)))
    if best.outcome in ("failed", "escaped"):
        raise Unsolved(spoken(words("The iteration did not converge; it stopped at {}.", where)))


def _check_ends(peak: Summit, surface: Surface, unknowns: tuple[sp.Symbol, ...], heights: Heights) -> None:
    """A peak is not the maximum if there is a pole on an end, as where a shifted gamma's shift meets the data."""
    objective = heights.objective
    if pole := pole_on_end(surface, peak.point):
        place, side = pole
        end = heights.domain.ends[unknowns[place]][side].value
        cause = "There is no {}: the {} improves without bound as {}. It has a local {} at {}."
        approach = t.relation(tree(unknowns[place]), "->", tree(end))
        where = _values(unknowns, peak.point, SHOWN_DIGITS)
        raise Undefined(
            spoken(words(cause, objective.extreme, objective.noun, approach, objective.extreme, where))
        )


def _values(unknowns: tuple[sp.Symbol, ...], point: np.ndarray, digits: int) -> t.Node:
    pairs = zip(unknowns, point, strict=True)
    return t.Group(
        tuple(t.relation(tree(unknown), "=", numeral(value, digits)) for unknown, value in pairs), ""
    )


def _along_ridge(
    best: Summit, surface: Surface, unknowns: tuple[sp.Symbol, ...]
) -> list[dict[sp.Symbol, sp.Expr]]:
    """Points near the summit that are exactly as high, where it lies on a level ridge or plateau."""
    if surface.hessian is not None and best.outcome != "flat":
        return []
    reach = 1e-3 * (np.abs(best.point) + 0.1)
    if surface.hessian is None:
        nearby = [best.point + side * step for step in np.diag(reach) for side in (1, -1)]
    else:
        axis = np.linalg.eigh(-np.atleast_2d(surface.hessian(best.point)) * np.outer(reach, reach))[1][:, 0]
        nearby = [climb(surface, best.point + 30 * reach * axis).point]
    nearby = [p for p in nearby if np.all(surface.lower <= p) and np.all(p <= surface.upper)]
    level = [p for p in nearby if surface.height(p) >= best.height - 1e-12 * (1 + abs(best.height))]
    return [dict(zip(unknowns, map(exact, point), strict=True)) for point in level]


def confirm(optimum: Optimum, domain: Domain, work: Work) -> None:
    """Set the closed form against a maximiser that starts from scratch, on the data or a simulated sample."""
    objective = optimum.objective
    if not work.checking or optimum.free:
        return
    formulas = sp.Tuple(*optimum.formulas.values())
    numbers, source = Numbers.of(objective, work.problem), "on these numbers"
    if numbers.compiled(sp.Tuple(objective.expression, *formulas), objective.unknowns) is None:
        if (drawn := specimen(work.problem, SIMULATED_SIZE)) is None:
            return
        numbers = Numbers(objective, *drawn)
        has_data = numbers.count > 1 and objective.expression.has(Obs)
        source = f"on {numbers.count} simulated values" if has_data else "at trial values"
    expression, tied = objective.expression, eliminations(objective, work)
    for unknown, value in tied.items():
        expression = substitute(expression, {unknown: value})
    unknowns = tuple(each for each in objective.unknowns if each not in tied)
    claimed = numbers.compiled(sp.Tuple(*(optimum.formulas[unknown] for unknown in unknowns)), ())
    searched = _search(numbers, expression, unknowns, domain, 2, {}) if claimed else None
    if not (searched and searched[1] and np.isfinite(point := claimed(())).all()):
        return
    surface, (best, *_) = searched
    if any(np.any(side * (limits - point) < 0) for side, limits in ((-1, surface.lower), (1, surface.upper))):
        return
    # On an end of the support, rounding may put the exact point just outside.
    height = max(surface.height(point), surface.height(point + 1e-13 * (best.point - point)))
    error = np.max(
        np.abs(best.point - point) / np.maximum(np.abs(point), 1e-3 * np.max(np.abs(point)) + 1e-12)
    )
    if error < 1e-5:
        digits = min(12, int(-math.log10(error + 1e-300)))
        searcher = "maximiser" if objective.sense > 0 else "minimiser"
        work.remark(f"A numerical {searcher} {source} finds the same point to {digits} digits.")
    elif height >= best.height - 1e-7 * (1 + abs(best.height)):
        work.remark(f"A numerical search {source} finds no better point.")
    elif np.isfinite(height) or source != "on these numbers":
        raise Refuted(
            f"A numerical search {source} found a better point than the formula, so it is withdrawn."
        )
