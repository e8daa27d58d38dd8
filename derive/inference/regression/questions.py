"""The questions that involve matrices. Each declines at once when there are none."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from derive.syntax.tree import Node
    from derive.work import Result, Work


def _decline(call: Node, work: Work) -> Result | None:
    return None


likelihood = log_likelihood = score = hessian = mle = optimiser = _decline
moment = distribution = mode = newton = gradient_ascent = expression = _decline
