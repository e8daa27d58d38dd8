"""An iteration on data: its rate, its table and its outcome."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from derive.errors import InputError, Unsolved
from derive.inference.regression.board import free_name
from derive.numbers import number_of, numeral
from derive.syntax import tree as t
from derive.work import Work
from numeric.ascent import Run, iterate
from numeric.maximise import Surface

LISTED_STEPS = 12
FAILURES = {
    "stationary": "The iteration stops where the score is zero but the likelihood has no strict maximum.",
    "diverged": "The iteration leaves the region where the likelihood is defined.",
    "unsettled": "The iteration does not settle.",
}


def updated(name: t.Node) -> t.Node:
    if isinstance(name, t.Pow):
        return replace(name, base=updated(name.base))
    assert isinstance(name, t.Sym)
    return replace(name, sub=t.Group((name.sub, t.Sym("new")), "") if name.sub else t.Sym("new"))


def rate_of(call: t.Call, work: Work) -> t.Node | None:
    if call.name == "Newton":
        return None
    rate = call.args[0] if call.args else free_name(work, "gamma", "rho")
    rate = rate.operands[1] if isinstance(rate, t.Rel) else rate
    if (value := number_of(work.read(rate), work)) is not None and value <= 0:
        raise InputError("The rate must be positive.", "Write GradientAscent[0.1].", rate.span)
    return rate


def converge(
    surface: Surface, start: np.ndarray, rate: float | None, names: Sequence[t.Node], work: Work
) -> list[float]:
    run = iterate(surface, start, rate)
    if not run.visits:
        raise InputError("The likelihood is zero or undefined at the start.", "Give another, with start.")
    _tabulate(run, names, work)
    if run.outcome != "maximum":
        mend = (
            "Try another start."
            if rate is None
            else "Try another rate (smaller if the values swing) or start."
        )
        raise Unsolved(f"{FAILURES[run.outcome]} {mend}")
    if run.guarded:
        work.say(
            "A full step would have lowered the likelihood at least once, so it was turned uphill or halved."
        )
    work.remark(
        "It converges in {} steps. There the score is zero and the Hessian negative definite: a local maximum.",
        len(run.visits) - 1,
    )
    return run.visits[-1].point.tolist()


def _tabulate(run: Run, names: Sequence[t.Node], work: Work) -> None:
    rows: list[list[object]] = [
        [at, *(numeral(each, 8) for each in (*visit.point, visit.height)), numeral(visit.slope, 2)]
        for at, visit in enumerate(run.visits)
        if at < LISTED_STEPS or at >= len(run.visits) - 2
    ]
    if len(rows) < len(run.visits):
        rows.insert(LISTED_STEPS, ["…"] * len(rows[0]))
    work.table("Iterations", ["step", *names, "log-likelihood", "length of score"], rows)
