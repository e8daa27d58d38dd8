"""Products and quotients of independent log-normal variables."""

from __future__ import annotations

from itertools import combinations

import sympy as sp

from derive.algebra.functions import named_law
from derive.algebra.sums import Obs
from derive.algebra.tidy import tidy
from derive.model.families import law_of
from derive.model.law import Law
from derive.notation.joining import added
from derive.probability.calculus import times
from derive.probability.dependence import Setting
from derive.probability.law_lines import state_law
from derive.syntax import tree as t
from derive.work import Work, tree


def log_normal_product(quantity: sp.Expr, work: Work) -> Law | None:
    """The logarithm of c*X^a*Y^b is a linear combination of normal variables."""
    setting, signs = Setting(work.problem), work.problem.signs
    scale, product = setting.split(quantity)
    powers = dict(factor.as_base_exp() for factor in sp.Mul.make_args(product))
    if len(powers) < 2 or not all(isinstance(base, sp.Symbol | Obs) for base in powers):
        return None
    parameters = {}
    for base, power in powers.items():
        variable = work.problem.variable(base)
        if (
            variable is None
            or variable.family != "LogNormal"
            or setting.is_random(sp.Tuple(power, variable.named))
        ):
            return None
        parameters[base] = setting.at_member(variable.named, variable, base).parameters
    if not signs.positive(scale) or not all(setting.independent(*pair) for pair in combinations(powers, 2)):
        return None
    work.require(*setting.distinct_members(quantity))
    logs = [times(power, sp.log(base)) for base, power in powers.items()] + [tree(sp.log(scale))] * (
        scale != 1
    )
    work.claim(t.relation(t.Call("log", (tree(quantity),)), "=", added(logs)), "the logarithm of a product")
    mean = tidy(sp.log(scale) + sum(power * parameters[base][0] for base, power in powers.items()), signs)
    variance = tidy(sum(power**2 * parameters[base][1] for base, power in powers.items()), signs)
    reason = "the logarithms are independent normal variables, so their means and their variances add"
    state_law(t.Call("log", (tree(quantity),)), named_law("Normal", mean, variance), reason, work)
    law = named_law("LogNormal", mean, variance)
    state_law(quantity, law, "its logarithm is normal", work)
    return law_of(law, work.problem.symbols.fresh("wuvs", positive=True))
