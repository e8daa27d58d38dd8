"""The objective round its optimum: a curve for one unknown, contours for the first two of several."""

from __future__ import annotations

import numpy as np
import sympy as sp

from derive.algebra.sums import substitute
from derive.errors import Unsolved
from derive.figures import Contours, Figure, Panel, Series
from derive.inference.optimise.domain import Domain
from derive.inference.optimise.objective import hat
from derive.inference.optimise.optimum import Optimum
from derive.inference.optimise.surface import Numbers
from derive.verify.simulation import specimen
from derive.work import Work, words
from numeric.maximise import Surface

DROP = 3.0
"""How far below its top a log-likelihood is drawn."""


def picture(optimum: Optimum, domain: Domain, work: Work) -> Figure:
    objective = optimum.objective
    if any(isinstance(each, sp.Eq) for each in work.problem.assumptions):
        raise Unsolved("Unknowns under a constraint cannot be varied one at a time, so there is no plot.")
    numbers, source = Numbers.of(objective, work.problem), ""
    if numbers.compiled(objective.expression, objective.unknowns) is None and (
        drawn := specimen(work.problem, 30)
    ):
        numbers, source = Numbers(objective, *drawn), ", for a simulated sample"
    formulas = {
        unknown: substitute(formula, optimum.implicit) for unknown, formula in optimum.formulas.items()
    }
    unknowns = objective.unknowns[:2]
    held = {unknown: formula for unknown, formula in formulas.items() if unknown not in unknowns}
    surface = numbers.surface(substitute(objective.expression, held), unknowns, domain, smooth=False)
    places = [numbers.compiled(formulas[unknown], ()) for unknown in unknowns]
    if surface is None or None in places:
        raise Unsolved("There are no numbers to plot.")
    top = np.array([place(()) for place in places], dtype=float)
    axes = [_axis(surface, top, place, 301 if len(top) == 1 else 61) for place in range(len(top))]
    caption = words(f"The {objective.noun} and its {objective.extreme}{source}")
    label = words("{}", hat(unknowns[0], work.problem.symbols))

    def height(*point: float) -> float:
        value = surface.height(np.array(point))
        return objective.sense * value if np.isfinite(value) else np.nan

    if len(top) == 1:
        curve = Series("line", axes[0], np.array([height(x) for x in axes[0]]))
        mark = Series("points", top, np.array([height(*top)]), label)
        return Figure(caption, (Panel(words("{}", unknowns[0]), words("{}", objective.call), (curve, mark)),))
    contours = Contours(axes[0], axes[1], np.array([[height(x, y) for x in axes[0]] for y in axes[1]]))
    mark = Series("points", top[:1], top[1:], words(f"the {objective.extreme}"))
    return Figure(caption, (Panel(words("{}", unknowns[0]), words("{}", unknowns[1]), (mark,), contours),))


def _axis(surface: Surface, top: np.ndarray, place: int, count: int) -> np.ndarray:
    ends = []
    for side, limit in ((-1, surface.lower[place]), (1, surface.upper[place])):
        point, reach = top.copy(), 1e-6 * (abs(top[place]) + 1e-3)
        for _ in range(150):
            point[place] = top[place] + side * reach
            if side * (limit - point[place]) <= 0 or surface.height(point) < surface.height(top) - DROP:
                break
            reach *= 1.2
        ends.append(
            point[place] if side * (limit - point[place]) > 0 else top[place] + 0.98 * (limit - top[place])
        )
    return np.linspace(ends[0], ends[1], count)
