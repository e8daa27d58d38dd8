"""Results as JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any

from derive.steps import Answer, Solution, Step, spoken


def as_json(record: dict[str, Any]) -> str:
    return json.dumps(_finite(record), indent=2, ensure_ascii=False) + "\n"


def _finite(value: Any) -> Any:
    """JSON has no infinity and no NaN."""
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def solutions_record(solutions: Sequence[Solution]) -> dict[str, Any]:
    return {
        "answers": [_answer(each, solution.heading) for solution in solutions for each in solution.answers]
    }


def _answer(answer: Answer, heading: str) -> dict[str, Any]:
    return {
        **({"problem": heading} if heading else {}),
        "question": answer.question,
        "status": answer.status,
        **({"reason": answer.reason} if answer.reason else {}),
        "sign": answer.sign,
        "conditions": answer.conditions,
        "text": answer.text,
        "latex": answer.latex,
        "value": answer.value,
        **({} if answer.verdict is None else {"verdict": answer.verdict}),
        "remarks": [spoken(remark) for remark in answer.remarks],
        "steps": [step_record(step) for step in answer.steps],
    }


def step_record(step: Step) -> dict[str, Any]:
    record = {"latex": step.latex, "reason": step.reason, "verified": step.verified}
    rows = (step.table.header, *step.table.rows) if step.table else ()
    table = {"table": [[spoken(cell) for cell in row] for row in rows]} if rows else {}
    return {**record, **table, "steps": [step_record(inner) for inner in step.steps]}
