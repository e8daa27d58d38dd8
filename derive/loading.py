"""Finding a function by its name, so that its module is imported only when it is needed."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any


def load(path: str) -> Callable[..., Any]:
    """`load("probability.moments:mean")` is that function of the package."""
    module, name = path.split(":")
    return getattr(import_module(f"derive.{module}"), name)
