"""The fitted mixture and its parts, over a histogram of the data."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from derive.errors import Unsolved
from derive.figures import Figure, Panel, Series
from derive.inference.mixtures.compiled import Compiled
from derive.model.law import Support
from derive.syntax import tree as t
from derive.work import tree, words
from numeric.maximise import Vector

POINTS = 400


def picture(compiled: Compiled, point: Vector) -> Figure:
    law, values = compiled.steps.sample.law, compiled.columns[0]
    if law is None or len(compiled.members) > 1:
        raise Unsolved("With covariates there is no one density to draw.")
    places = _places(values, law.support)
    drawn = replace(compiled, problem=replace(compiled.problem, data={compiled.members[0].base.name: places}))
    parts = np.exp(np.broadcast_arrays(*drawn.mixture.log_parts(point, slice(None))))
    series = [
        Series("histogram", values, label=words("data")),
        Series("points" if law.discrete else "line", places, parts.sum(0), words("mixture")),
    ]
    for component, heights in zip(compiled.steps.components, parts, strict=True):
        series.append(
            Series("line", places, heights, words("{}", t.Mul((tree(component.share), component.name))))
        )
    panel = Panel(words("{}", law.point), words("probability" if law.discrete else "density"), tuple(series))
    return Figure(words("The fitted mixture over the data"), (panel,))


def _places(values: np.ndarray, support: Support) -> np.ndarray:
    low, high = np.quantile(values, [0.0005, 0.9995])
    if support.discrete:
        return np.unique(np.round(np.linspace(low, high, POINTS)))
    below, above = ((high - low) / 10 * bool(end.is_infinite) for end in (support.lower, support.upper))
    return np.linspace(low - below, high + above, POINTS)
