"""Step-by-step, checked derivations for mathematical statistics.

Names are imported on first use, so that the command line starts fast.
"""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from derive.errors import InputError

if TYPE_CHECKING:
    from derive.steps import Answer

__all__ = ["InputError", "check", "fit", "recommend", "solve"]
_HOMES = {"check": "derive.checking", "fit": "derive.fitting", "recommend": "derive.fitting"}


def solve(
    problem: str | Path, data: Any = None, timeout: float = 20.0, simulate: bool = False
) -> list[Answer]:
    """One answer for each `find` of a problem's text or file. `data` maps names to arrays.

    >>> solve("X_i ~ Poisson(lambda); find MLE[lambda]")[0].text
    'mean(x_i)'
    """
    from derive.engine import solve_text
    from derive.steps import Results

    text, folder, filename = problem, Path(), ""
    if isinstance(problem, Path):
        from derive.files import read_text

        text, folder, filename = read_text(problem), problem.parent, str(problem)
    solutions = solve_text(str(text), data, timeout, simulate, folder, filename)
    return Results(answer for solution in solutions for answer in solution.answers)


def load_ipython_extension(shell: Any) -> None:
    from derive.render.notebook import register_magic

    register_magic(shell)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'derive' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
