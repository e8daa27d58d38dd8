"""A tree's value at given numbers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from derive.model.problem import Problem
from derive.notation.symbols import Symbols
from derive.syntax.tree import Node
from derive.verify.compare import WORKING
from derive.verify.evaluator.arithmetic import doubles, precise
from derive.verify.evaluator.blocks import Block, Mismatch, entries
from derive.verify.meaning.model import SEED
from derive.verify.meaning.terms import Undecided
from derive.verify.sampler import Point
from derive.verify.setting import Rules, Setting

__all__ = ["Undecided", "evaluate"]


def point_at(values: Mapping[str, Any], setting: Setting) -> Point:
    """A list is a sample or a covariate, under either case of its letter, and also a vector or a matrix."""
    found: dict[str, Any] = {SEED: np.float64(0)}
    for key, value in values.items():
        array = np.asarray(value, dtype=float)
        if array.ndim == 1:
            found[setting.model.observed.get(f"{key}[]", f"{key}[]")] = array
        found[setting.model.observed.get(key, key)] = (
            Block(array.reshape(len(array), -1)) if array.ndim else array[()]
        )
    for key, column in list(found.items()):
        if key.endswith("[]"):
            size = setting.reader.size_of(setting.problem.symbols.indexed.get(key[:-2], "i"))
            found.setdefault(size.label if size.op == "name" else "", np.float64(len(column)))
    return Point(found, setting.model)


def evaluate(node: Node, values: Mapping[str, Any], problem: Problem | None = None) -> Any:
    """A float, a truth value or a nested list; nan where there is no real value.

    The keys are plain spellings, and a list sets its sample's size. Raises Undecided if a name has no value.

    >>> from derive.syntax.parser import parse
    >>> evaluate(parse("sum((x_i - mu)^2)/n"), {"x": [1, 2, 6], "mu": 3})
    4.666666666666667
    """
    setting = Rules(problem or Problem(Symbols())).read([node])
    with np.errstate(all="ignore"):
        try:
            value = point_at(values, setting).scope(precise(WORKING))(setting.terms[0])
        except Mismatch as clash:
            raise Undecided(str(clash)) from None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    array = np.asarray(doubles(entries(value)))
    return (array[:, 0] if isinstance(value, Block) and value.shape[1] == 1 else array).tolist()
