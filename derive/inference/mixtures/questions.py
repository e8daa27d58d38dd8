"""The questions about a mixture."""

from __future__ import annotations

from derive.syntax.tree import Call
from derive.work import Result, Work


def mle(call: Call, work: Work) -> Result | None:
    return None


em = mle
