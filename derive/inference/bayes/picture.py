"""The prior, the likelihood and the posterior on one pair of axes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from derive.errors import Unsolved
from derive.figures import Contours, Figure, Panel, Series
from derive.inference.bayes.joint import Joint
from derive.inference.bayes.numerical import Quadrature, with_numbers
from derive.model.problem import Problem
from derive.verify.values import value_of
from derive.work import Result, words
from numeric.posterior import heights

POINTS = 400
MOST_STEMS = 60
TALLEST_PRIOR = 1.5


def picture(joint: Joint, problem: Problem, interval: Result | None = None) -> Figure:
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
    curves = {
        "posterior": posterior,
        "prior": _scaled(quadrature, places, posterior),
        "likelihood, scaled": posterior.max() * np.exp(likelihood - likelihood.max()),
    }
    series = [Series("points" if discrete else "line", places, y, words(name)) for name, y in curves.items()]
    series[0] = replace(series[0], style="stems") if discrete else series[0]
    ends = interval and (
        value_of(interval.formula, quadrature.problem) if interval.formula else interval.value
    )
    if isinstance(ends, list) and not discrete:
        inside = (places >= ends[0]) & (places <= ends[1])
        series.append(Series("shade", places[inside], posterior[inside], words("credible interval")))
    panel = Panel(words("{}", letter), words("probability" if discrete else "density"), tuple(series))
    return Figure(words(f"The prior, the likelihood and the posterior{note}"), (panel,))


def _bulk(quadrature: Quadrature, place: int) -> np.ndarray:
    return quadrature.density.rough_quantiles(lambda *point: point[place], [0.005, 0.995])


def _scaled(quadrature: Quadrature, places: np.ndarray, posterior: np.ndarray) -> np.ndarray:
    """A proper prior is drawn as the density that it is, and an improper one well below the posterior."""
    logs, [law] = heights(quadrature.log_prior, places), quadrature.joint.priors
    if law.kind == "proper":
        prior = quadrature.function(quadrature.problem.as_observed(law.density))(places)
    else:
        prior = posterior.max() / 4 * np.exp(logs - logs[np.argmax(posterior)])
    return prior if law.discrete else np.where(prior < TALLEST_PRIOR * posterior.max(), prior, np.nan)


def _contours(quadrature: Quadrature) -> Panel:
    if quadrature.joint.is_on_simplex or len(quadrature.letters) > 2:
        raise Unsolved("A posterior is drawn for one unknown, or two that vary freely.")
    x, y = (np.linspace(low, high, 61) for low, high in (_bulk(quadrature, 0), _bulk(quadrature, 1)))
    grid = np.meshgrid(x, y)
    logs = heights(quadrature.log_posterior, *grid)
    first, second = (words("{}", letter) for letter in quadrature.joint.letters)
    return Panel(first, second, (), Contours(x, y, np.exp(logs - quadrature.density.log_mass)))
