"""A plot as data. Methods say what to draw; `render/plots.py` draws it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from derive.steps import Words


@dataclass(frozen=True)
class Series:
    """`shade` fills under the points, `rule` is a vertical line at each x, `histogram` bins x alone."""

    style: Literal["line", "points", "stems", "shade", "rule", "histogram"]
    x: np.ndarray
    y: np.ndarray | None = None
    label: Words = ()


@dataclass(frozen=True)
class Contours:
    """`height[row, column]` is at `x[column]`, `y[row]`."""

    x: np.ndarray
    y: np.ndarray
    height: np.ndarray


@dataclass(frozen=True)
class Panel:
    x_label: Words
    y_label: Words
    series: tuple[Series, ...]
    contours: Contours | None = None
    log_x: bool = False


@dataclass(frozen=True)
class Figure:
    caption: Words
    panels: tuple[Panel, ...]

    def _repr_png_(self) -> bytes:
        from derive.render.plots import draw

        return draw(self, "png")
