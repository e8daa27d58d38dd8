"""The prior, the likelihood and the posterior on one pair of axes."""

from __future__ import annotations

import numpy as np
import sympy as sp

from derive.errors import Unsolved
from derive.figures import Contours, Figure, Panel, Series
from derive.inference.bayes.joint import Joint
from derive.inference.bayes.numerical import Quadrature, with_numbers
from derive.model.problem import Problem
from derive.work import words
from numeric.posterior import Function, heights

POINTS = 400
MOST_STEMS = 60


def picture(joint: Joint, problem: Problem, level: sp.Expr | None = None) -> Figure:
    if (found := with_numbers(joint, problem)) is None:
        raise Unsolved("There are no numbers to plot.")
    quadrature, source = found
    note = "" if quadrature.problem is problem else f", {source}"
    if len(joint.letters) > 1:
        return Figure(words(f"The joint posterior{note}"), (_contours(quadrature),))
    [letter], density = joint.letters, quadrature.density
    discrete, (low, high) = joint.supports[letter].discrete, _bulk(quadrature, 0)
    if discrete:
        (values,), _ = density.atoms()
        places = values if len(values) <= MOST_STEMS else values[(values >= low) & (values <= high)]
    else:
        lower, upper = quadrature.ends(letter)
        places = np.linspace(max(lower, 2 * low - high), min(upper, 2 * high - low), POINTS + 2)[1:-1]
    likelihood, prior = (heights(each, places) for each in (quadrature.log_likelihood, quadrature.log_prior))
    posterior = np.exp(likelihood + prior - density.log_mass)
    series = [
        Series(
            "points" if discrete else "line",
            places,
            _scaled(quadrature, quadrature.log_prior, places, posterior),
            words("prior"),
        ),
        Series(
            "points" if discrete else "line",
            places,
            posterior.max() * np.exp(likelihood - likelihood.max()),
            words("likelihood, scaled"),
        ),
        Series("stems" if discrete else "line", places, posterior, words("posterior")),
    ]
    if level is not None and level.is_number and not discrete:
        first, last = (quadrature.quantile(letter, float(1 + side * level) / 2) for side in (-1, 1))
        inside = (places >= first) & (places <= last)
        series.append(Series("shade", places[inside], posterior[inside], words("credible interval")))
    panel = Panel(words("{}", letter), words("probability" if discrete else "density"), tuple(series))
    return Figure(words(f"The prior, the likelihood and the posterior{note}"), (panel,))


def _bulk(quadrature: Quadrature, place: int) -> np.ndarray:
    return quadrature.density.rough_quantiles(lambda *point: point[place], [0.005, 0.995])


def _scaled(
    quadrature: Quadrature, log_prior: Function, places: np.ndarray, posterior: np.ndarray
) -> np.ndarray:
    """A proper prior is drawn as the density that it is, and an improper one well below the posterior."""
    logs, [law] = heights(log_prior, places), quadrature.joint.priors
    if law.kind == "proper":
        return quadrature.function(quadrature.problem.as_observed(law.density))(places)
    return posterior.max() / 4 * np.exp(logs - logs[np.argmax(posterior)])


def _contours(quadrature: Quadrature) -> Panel:
    if quadrature.joint.is_on_simplex or len(quadrature.letters) > 2:
        raise Unsolved("A posterior is drawn for one unknown, or two that vary freely.")
    x, y = (np.linspace(low, high, 61) for low, high in (_bulk(quadrature, 0), _bulk(quadrature, 1)))
    grid = np.meshgrid(x, y)
    logs = heights(quadrature.log_likelihood, *grid) + heights(quadrature.log_prior, *grid)
    first, second = (words("{}", letter) for letter in quadrature.joint.letters)
    return Panel(first, second, (), Contours(x, y, np.exp(logs - quadrature.density.log_mass)))
