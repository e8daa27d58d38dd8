"""The questions about a posterior."""

from __future__ import annotations

from derive.syntax.tree import Call
from derive.work import Result, Work


def summary(call: Call, work: Work) -> Result | None:
    return None


distribution = mode = credible = summary
