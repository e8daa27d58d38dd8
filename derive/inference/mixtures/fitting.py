"""Running EM on the data, and saying plainly how it ended."""

from __future__ import annotations

import math
from collections.abc import Container
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import sympy as sp

from derive.algebra.sums import substitute
from derive.errors import InputError, Refuted, Undefined, Unsolved
from derive.inference.mixtures.compiled import Compiled
from derive.inference.mixtures.picture import picture
from derive.inference.mixtures.steps import Component, Steps
from derive.inference.optimise.objective import hat
from derive.inference.optimise.optimum import Optimum
from derive.numbers import numeral
from derive.syntax import tree as t
from derive.verify.judge import Verdict
from derive.verify.values import value_of
from derive.work import Work, tree
from numeric.em import Run, iterate, trial_weights
from numeric.maximise import Surface, Vector, climb

STARTS = 8
TRIAL_SIZE = 2000
TRIAL_ROUNDS = 400
SHOWN_ROUNDS = (0, 1, 2, 3, 4, 5, 10, 20, 50, 100, 200, 500, 1000)
FLAT = 1e-7
EMPTY = 1e-7
"""A component with a smaller share than this has vanished."""


def fit(steps: Steps, work: Work) -> Optimum:
    compiled = Compiled(steps, work.problem)
    with work.section("Iterate on the data"):
        run = iterate(compiled.mixture, _start(compiled, work))
        _tabulate(run, compiled, work)
        values = compiled.every(_confirmed(run, compiled, work))
        free = _undetermined(values, compiled, work)
        _state(values, free, run, steps, work)
    _remark_on_other_maxima(steps, work)
    objective = replace(steps.objective, noun="likelihood")
    implicit = {unknown: value for unknown, value in values.items() if unknown not in free}
    figure = partial(picture, compiled, np.array([values[each] for each in compiled.unknowns]))
    return Optimum(objective, {unknown: unknown for unknown in values}, free, implicit, figure=figure)


def _state(
    values: dict[sp.Symbol, float], free: Container[sp.Symbol], run: Run, steps: Steps, work: Work
) -> None:
    """The verifier works out the displayed log-likelihood at the estimates, which must be as high as EM's last."""
    powers = {steps.objective.letters.back(unknown).as_base_exp(): value for unknown, value in values.items()}
    at = {
        **work.problem.fixed_values,
        **{x: sp.Float(value, 17) ** (1 / k) for (x, k), value in powers.items()},
    }
    height = value_of(steps.name, replace(work.problem, at=at)) if work.checking else None
    agrees = Verdict(
        height >= run.height - 1e-9 * (1 + abs(height)) if isinstance(height, float) else None, "numeric"
    )
    for unknown, value in values.items():
        if unknown not in free:
            name = hat(unknown, work.problem.symbols)
            work.bind(name, numeral(value, 17))
            work.record(t.relation(tree(name), "approx", numeral(value)), "at convergence", lambda: agrees)


def _start(compiled: Compiled, work: Work) -> Vector:
    """The user's, or else the most promising of several seeded ones, with whatever values the user did give."""
    letters, given = compiled.steps.objective.letters, work.problem.start
    values = [letters.back(unknown).xreplace(dict(given)) for unknown in compiled.unknowns]
    stated = np.array([float(value) if value.is_number else np.nan for value in values])
    if (compiled.mixture.gaps(stated) <= 0).any():
        raise InputError(
            "The start must lie strictly inside the parameters' range.", "EM cannot leave an end of it."
        )
    if not np.isnan(stated).any():
        if not np.isfinite(compiled.mixture.weigh(stated)[1]):
            raise InputError(
                "At this start the data have likelihood 0.", "Start inside the parameters' range."
            )
        return stated
    small = compiled.thinned(TRIAL_SIZE)
    guesses = trial_weights(small.columns[0], len(compiled.steps.components), STARTS)
    points = (np.where(np.isnan(stated), small.update(weights, None), stated) for weights in guesses)
    runs = [iterate(small.mixture, point, TRIAL_ROUNDS) for point in points]
    sound = [run for run in runs if _is_promising(run, small)]
    sound = sound or [run for run in runs if run.outcome == "collapsed"] or runs
    top = max(run.height for run in sound)
    best = next((run for run in sound if run.height >= top - 1e-6 * (1 + abs(top))), sound[0])
    lesser = len(
        {round(run.height, 3) for run in sound if run.outcome == "converged" and run.height < top - 1e-3}
    )
    collapsed = sum(run.outcome == "collapsed" for run in runs) * (best.outcome != "collapsed")
    work.say(
        f"The iteration begins at the best of {STARTS} seeded starts."
        + f" The others reach {lesser} lesser local maxim{'um' if lesser == 1 else 'a'}." * bool(lesser)
        + f" {collapsed} of them collapsed onto a point and were set aside." * bool(collapsed)
    )
    return best.rounds[0].point if small is compiled else best.point


def _is_promising(run: Run, compiled: Compiled) -> bool:
    """Neither collapsed, nor at rest on a saddle or a ridge, as where the components coincide."""
    if run.outcome != "converged" or not compiled.is_smooth:
        return run.outcome in ("converged", "unfinished")
    return not _least_curvature(compiled.mixture.surface(), run.point) < FLAT


def _tabulate(run: Run, compiled: Compiled, work: Work) -> None:
    last = len(run.rounds) - 1
    rows = [
        [
            str(count),
            *map(numeral, compiled.every(run.rounds[count].point).values()),
            numeral(run.rounds[count].height, 10),
        ]
        for count in sorted({*(each for each in SHOWN_ROUNDS if each < last), last})
        if np.isfinite(run.rounds[count].height)
    ]
    work.table(
        "Each round is an E step and then an M step",
        ["round", *compiled.steps.objective.unknowns, "log-likelihood"],
        rows,
    )
    leaps = [count for count, each in enumerate(run.rounds) if each.extrapolated]
    if leaps:
        work.say(
            f"From round {leaps[0]} on, a round extrapolates from those before, wherever that raises the likelihood."
        )


def _confirmed(run: Run, compiled: Compiled, work: Work) -> Vector:
    """The fixed point, once a direct maximiser has found that it is a peak."""
    mixture, rounds = compiled.mixture, len(run.rounds) - 1
    if run.outcome == "fell":
        raise Refuted(
            "The likelihood fell in one round, which EM never allows, so the updates are withdrawn."
        )
    if run.outcome == "collapsed":
        raise Undefined(
            "A component collapses onto a point, where the likelihood grows without bound, so no maximum is reached."
            " Try another start, a common or known spread, or fewer components."
        )
    work.say(f"The log-likelihood never fell in these {rounds} rounds.")
    surface = mixture.surface()
    surface = surface if compiled.is_smooth else replace(surface, gradient=None, hessian=None)
    summit = climb(surface, np.clip(run.point, surface.lower, surface.upper))
    error = np.max(
        np.abs(summit.point - run.point) / (np.abs(run.point) + 1e-3 * np.max(np.abs(run.point)) + 1e-4)
    )
    if run.outcome == "converged" and _has_empty_component(compiled, run.point):
        return _on_the_ends(run.point, compiled)
    bend = _least_curvature(surface, run.point) if run.outcome == "converged" else np.nan
    if summit.outcome == "flat" or abs(bend) < FLAT:
        raise Undefined("It is not unique: many values of the parameters fit these data equally well.")
    if bend < 0:
        raise Unsolved("EM has stopped at a point that is not a maximum. Start the components further apart.")
    if summit.outcome != "converged":
        raise Unsolved(
            f"The iteration has not converged after {rounds} rounds. Try another start, or fewer components."
        )
    if error < 1e-5:
        digits = min(12, int(-math.log10(error + 1e-300)))
        work.remark(
            f"A direct maximiser of the log-likelihood agrees with EM's fixed point to {digits} digits."
        )
    else:
        work.say("EM is still creeping, so a direct maximiser finishes the climb.")
    return _on_the_ends(summit.point, compiled)


def _least_curvature(surface: Surface, point: Vector) -> float:
    """On a scale on which each parameter's own is 1. It is nan where the point is on an end of the range."""
    if surface.hessian is None or min(*(point - surface.lower), *(surface.upper - point)) < EMPTY:
        return np.nan
    curvature = -np.atleast_2d(surface.hessian(point))
    widths = np.sqrt(np.abs(np.diag(curvature)) + 1e-300)
    scaled = curvature / np.outer(widths, widths)
    return float(np.linalg.eigvalsh(scaled)[0]) if np.isfinite(scaled).all() else np.nan


def _has_empty_component(compiled: Compiled, point: Vector) -> bool:
    mixture = compiled.mixture
    return bool(mixture.gaps(point).min() < EMPTY and mixture.weigh(point)[0].mean(1).min() < EMPTY)


def _on_the_ends(point: Vector, compiled: Compiled) -> Vector:
    mixture = compiled.mixture
    below, above = (mixture.gaps(point) < EMPTY) & ~mixture.open_ends
    return np.where(below, mixture.lower, np.where(above, mixture.upper, point))


def _undetermined(values: dict[sp.Symbol, float], compiled: Compiled, work: Work) -> dict[sp.Symbol, t.Node]:
    """The parameters that belong only to components of share 0."""
    forward, used, idle = compiled.steps.objective.letters.forward, set[sp.Basic](), set[sp.Basic]()
    for component in compiled.steps.components:
        share = substitute(component.share, {name: sp.Float(value) for name, value in values.items()})
        is_empty = bool(share.is_number and share < EMPTY)
        (idle if is_empty else used).update(forward(sp.Tuple(*component.law.free_symbols)).free_symbols)
        if is_empty:
            work.say("The share of {} has fallen to 0: the data do not need it.", component.name)
    return {unknown: tree(unknown) for unknown in values if unknown in idle - used}


def _remark_on_other_maxima(steps: Steps, work: Work) -> None:
    unknowns = steps.objective.letters.back(sp.Tuple(*steps.objective.unknowns)).free_symbols
    moving = [each for each in steps.components if not each.law.free_symbols.isdisjoint(unknowns)]
    if moving:
        work.remark("This is a local maximum: another start may lead to another.")
    if any(_can_swap(first, second, unknowns) for first, second in combinations(moving, 2)):
        work.remark("Components of one family may swap their labels and fit as well.")


def _can_swap(first: Component, second: Component, unknowns: set[sp.Basic]) -> bool:
    """Whether renaming its unknowns turns one law into the other, and the shares can follow."""
    one, other = first.law.named, second.law.named
    if one is None or other is None:
        return False
    own = [[part for part in sp.preorder_traversal(law) if part in unknowns] for law in (one, other)]
    renaming = dict(zip(*own, strict=False))
    shares_follow = first.share == second.share or not (first.share.is_number or second.share.is_number)
    return shares_follow and len(set(renaming.values())) == len(renaming) and one.xreplace(renaming) == other
