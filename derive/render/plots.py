"""Draws a figure's data with Matplotlib."""

from __future__ import annotations

from io import BytesIO
from itertools import cycle
from textwrap import shorten

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator

from derive.figures import Contours, Figure, Panel, Series
from derive.steps import Words, spoken

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333")
DASHES = ("-", "--", "-.", ":")
HATCHES = ("", "////")
MOST_BINS = 40
MANY_POINTS = 2000
LEGEND_LIMIT = 12
LONGEST_LABEL = 44
_STYLE = {
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.edgecolor": "#DDDDDD",
    "legend.framealpha": 0.9,
    "legend.fontsize": 8.5,
    "text.parse_math": False,
    "svg.hashsalt": "derive",
}
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def draw(figure: Figure, kind: str) -> bytes:
    """The figure as `png`, `svg` or `pdf`."""
    columns = min(2, len(figure.panels))
    rows = -(-len(figure.panels) // columns)
    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        canvas = Canvas(figsize=(5.2 if columns == 1 else 7.2, 3.1 * rows), layout="constrained")
        for place, panel in enumerate(figure.panels, 1):
            _panel(canvas.add_subplot(rows, columns, place), panel)
        picture = BytesIO()
        canvas.savefig(picture, format=kind, dpi=160, metadata=_NO_DATE[kind])
    return picture.getvalue()


def _label(words: Words) -> str:
    return shorten(spoken(words), LONGEST_LABEL, placeholder=" …")


def _panel(axes: Axes, panel: Panel) -> None:
    if panel.contours:
        _contours(axes, panel.contours)
    labelled = sum(bool(series.label) for series in panel.series)
    colours = cycle(COLOURS[1:] if panel.contours else COLOURS)
    patterns = {"line": cycle(DASHES), "shade": cycle(HATCHES)}
    latest: dict[str, tuple[str, str]] = {}
    for series in panel.series:
        if series.style in ("histogram", "rule"):
            _backdrop(axes, series)
            continue
        # A piece with no label of its own, such as a second tail, belongs to the series before it.
        if series.label or series.style not in latest or not labelled:
            latest[series.style] = next(colours), next(patterns.get(series.style, iter([""])))
        _series(axes, series, *latest[series.style])
    if any(series.style == "stems" and _whole_numbers(series.x) for series in panel.series):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel=_label(panel.x_label), ylabel=_label(panel.y_label))
    if panel.log_x:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    if any(series.style in ("shade", "stems") for series in panel.series) and _never_negative(panel):
        axes.set_ylim(bottom=0)
    if 0 < labelled <= LEGEND_LIMIT:
        axes.legend()


def _never_negative(panel: Panel) -> bool:
    return not any(series.y is not None and np.any(np.asarray(series.y) < 0) for series in panel.series)


def _whole_numbers(values: np.ndarray) -> bool:
    return bool(np.all(np.round(values) == values))


def _bin_edges(values: np.ndarray) -> list[float]:
    """Counts get a bin for each whole number, so that the heights are probabilities."""
    if _whole_numbers(values) and np.ptp(values) <= MOST_BINS:
        return np.arange(values.min() - 0.5, values.max() + 1).tolist()
    return np.histogram_bin_edges(values, int(np.clip(2 * np.sqrt(values.size), 5, MOST_BINS))).tolist()


def _backdrop(axes: Axes, series: Series) -> None:
    label = _label(series.label)
    if series.style == "histogram":
        axes.hist(
            series.x,
            bins=_bin_edges(np.asarray(series.x)),
            density=True,
            color="#D5D8DC",
            edgecolor="white",
            label=label,
        )
        return
    earlier = sum(line.get_gid() == "rule" for line in axes.lines)
    for place, x in enumerate(np.atleast_1d(series.x)):
        line = axes.axvline(x, color="#444444", linewidth=1, linestyle=DASHES[1:][earlier % 3])
        if place == 0:
            line.set(label=label, gid="rule")


def _series(axes: Axes, series: Series, colour: str, pattern: str) -> None:
    x, y = np.asarray(series.x, dtype=float), np.asarray(series.y, dtype=float)
    look = {"color": colour, "label": _label(series.label)}
    if series.style == "line":
        axes.plot(x, y, linewidth=1.7, linestyle=pattern).pop().set(**look)
    elif series.style == "shade":
        fill = {"facecolor": "none", "hatch": pattern} if pattern else {"alpha": 0.4}
        axes.fill_between(x, y, linewidth=0, color=colour).set(label=look["label"], **fill)
    elif series.style == "stems":
        axes.vlines(x, 0, y, linewidth=float(np.clip(120 / max(x.size, 1), 1, 4))).set(**look)
    else:
        size = 36 if x.size < 6 else 14 if x.size < 200 else 4
        axes.scatter(x, y, s=size, zorder=3, linewidths=0, rasterized=x.size > MANY_POINTS).set(**look)


def _contours(axes: Axes, contours: Contours) -> None:
    """Levels are set by area, since a log-likelihood falls away too fast for even ones."""
    height = np.ma.masked_invalid(contours.height)
    if not height.count():
        return
    levels = np.unique(np.quantile(height.compressed(), [0.15, 0.35, 0.55, 0.72, 0.85, 0.94, 0.985]))
    lines = axes.contour(
        contours.x, contours.y, height, levels, colors=COLOURS[0], linewidths=1, linestyles="-"
    )
    axes.clabel(lines, fontsize=7, fmt=lambda level: f"{level:.4g}".replace("-", "−"))
