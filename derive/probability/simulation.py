"""A seeded Monte Carlo estimate to print beside a formula."""

from __future__ import annotations

import sympy as sp

from derive.work import Work


def confirm_by_simulation(expression: sp.Expr, value: sp.Expr, work: Work) -> None:
    if not work.simulate:
        return
