"""The null law with the rejection region and the p-value shaded, and the power curve."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

import numpy as np
import sympy as sp

from derive.algebra.lambdify import compile_formula
from derive.algebra.sums import Obs
from derive.errors import Unsolved
from derive.figures import Figure, Panel, Series
from derive.inference.testing.hypotheses import H0
from derive.inference.testing.names import spelled_out, value
from derive.inference.testing.procedure import Procedure, cuts_of
from derive.syntax import tree as t
from derive.work import Work, tree, words

POINTS = 401
DRAWN_TAIL = sp.Rational(1, 2000)
MOST_STEMS = 400


def _number(node: t.Node, work: Work) -> float:
    if (number := value(node, work)) is None:
        raise Unsolved("There are no numbers to plot.")
    return number


def _function(formula: t.Node, letter: sp.Symbol, work: Work) -> Callable[[np.ndarray], np.ndarray]:
    problem = work.problem
    expression = problem.as_observed(work.read(spelled_out(formula, work)))
    at = {name: number for name, number in problem.at.items() if name.is_Symbol and name != letter}
    columns = {
        each: problem.data[each.base.name] for each in expression.atoms(Obs) if each.base.name in problem.data
    }
    return compile_formula(expression, [letter], {**{name: float(v) for name, v in at.items()}, **columns})


def null_law_picture(test: Procedure, alpha: sp.Expr, work: Work) -> Figure:
    cuts = [(cut.side, _number(cut.point, work)) for cut in cuts_of(test, alpha, work)]
    seen = value(test.statistic, work)
    lower, upper = (_number(test.null.critical(DRAWN_TAIL, side, work), work) for side in (-1, 1))
    if seen is not None and abs(seen - (lower + upper) / 2) < 1.5 * (upper - lower):
        lower, upper = min(lower, seen), max(upper, seen)
    letter = work.problem.symbols.fresh(["u", "v", "w"])
    below = _function(test.null.below(t.Sym(letter.name), work), letter, work)
    if test.null.discrete:
        x = np.unique(np.round(np.linspace(lower, upper, MOST_STEMS)))
        height = below(x) - below(x - 1)
    else:
        edges = np.linspace(lower, upper, POINTS + 1)
        x, height = (edges[1:] + edges[:-1]) / 2, np.diff(below(edges)) / np.diff(edges)
    series = [Series("stems" if test.null.discrete else "line", x, height)]
    areas = {"rejection region": cuts}
    if seen is not None:
        chance = below(np.array(seen))
        own = test.side or (1 if chance > 0.5 else -1)
        mirror = float(np.interp(1 - chance, below(x), x))
        areas["p-value"] = [(own, seen), *[(-own, mirror)] * (not test.side)]
        series.append(Series("rule", np.array([seen]), label=words("observed {}", test.statistic)))
    # The larger area goes underneath.
    for label in sorted(areas, key=lambda each: sum(side * point for side, point in areas[each])):
        series += _shaded(x, height, areas[label], label, test.null.discrete)
    panel = Panel(
        words("{}", test.statistic), words("probability" if test.null.discrete else "density"), tuple(series)
    )
    return Figure(words("The law of {} under {}", test.statistic, H0), (panel,))


def _shaded(
    x: np.ndarray, height: np.ndarray, tails: list[tuple[int, float]], label: str, discrete: bool
) -> list[Series]:
    parts = [inside for side, point in tails if (inside := side * (x - point) >= 0).any()]
    style: Literal["stems", "shade"] = "stems" if discrete else "shade"
    return [
        Series(style, x[inside], height[inside], words(label) if k == 0 else ())
        for k, inside in enumerate(parts)
    ]


def power_picture(
    formula: t.Node, letter: sp.Symbol, edge: sp.Expr, marked: sp.Expr | None, work: Work
) -> Figure:
    """The power as a function of one parameter, outwards from its null value until it is nearly 1."""
    power = _function(formula, letter, work)
    centre = _number(tree(edge), work)
    limits = [
        float(end) if end.is_number else side * np.inf
        for end, side in zip(work.problem.signs.bounds(letter), (-1, 1), strict=True)
    ]
    reaches = (abs(centre) + 1e-6) * np.geomspace(1e-6, 1e9, 300)
    heights = [power(np.clip(centre + side * reaches, limits[0], limits[1])) for side in (-1, 1)]
    high = np.flatnonzero(np.fmax(*heights) > 0.995)
    reach = reaches[high[0]] if high.size else abs(centre) + 1
    point = None if marked is None else value(tree(marked), work)
    reach = reach if point is None else max(reach, 1.1 * abs(point - centre))
    x = np.linspace(max(centre - reach, limits[0]), min(centre + reach, limits[1]), POINTS)[1:-1]
    series = [Series("line", x, power(x)), Series("rule", np.array([centre]), label=words("{}", H0))]
    if point is not None:
        series.append(
            Series("points", np.array([point]), power(np.array([point])), words("the value asked about"))
        )
    return Figure(words("The power function"), (Panel(words("{}", letter), words("power"), tuple(series)),))
