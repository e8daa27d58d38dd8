"""An event that compares a statistic with a random spread, restated for their quotient."""

from __future__ import annotations

from functools import partial

import sympy as sp

from derive.probability.dependence import Setting
from derive.work import Work


def as_quotients(event: sp.Basic, work: Work) -> sp.Basic:
    """|A| < c*S as -c < A/S < c, since a quotient such as the t pivot may have a known law."""
    return event.replace(
        lambda part: isinstance(part, sp.Lt | sp.Le | sp.Gt | sp.Ge), partial(_as_quotient, work=work)
    )


def _as_quotient(relation: sp.Rel, work: Work) -> sp.Basic:
    setting, signs = Setting(work.problem), work.problem.signs
    above = sp.Gt if isinstance(relation, sp.Lt | sp.Gt) else sp.Ge
    gap = relation.gts - relation.lts
    terms = [setting.split(term) for term in sp.Add.make_args(gap) if setting.is_random(term)]
    spreads = [(c, part) for c, part in terms if not part.has(sp.Abs) and signs.nonnegative(part)]
    if spreads and terms[1:]:
        weight, spread = min(spreads, key=lambda pair: (not pair[1].is_Pow, sp.default_sort_key(pair[1])))
        quantity, bound = (gap - weight * spread) / spread, -weight
    elif len(terms) == 1 and terms[0][1].is_Mul:
        quantity, bound = sp.Mul(*terms[0]), sp.Mul(*terms[0]) - gap
    else:
        return relation
    scale, core = setting.split(quantity)
    factors = sp.Mul.make_args(core)
    moduli = [each for each in factors if isinstance(each, sp.Abs)]
    if not (side := signs.sign(scale)) or moduli[1:]:
        return relation
    if moduli:
        rest = core / moduli[0]
        if not signs.nonnegative(rest):
            return relation
        signed = _leading_with_plus(moduli[0].args[0], setting)[1] * rest
        ends = (above(side * signed, bound / (side * scale)), above(-side * signed, bound / (side * scale)))
        return (sp.Or if side > 0 else sp.And)(*(_turned(each, signed) for each in ends))
    turns, parts = zip(*(_leading_with_plus(each, setting) for each in factors), strict=True)
    core = sp.Mul(*parts)
    return _turned(above(side * sp.Mul(*turns) * core, bound / (side * scale)), core)


def _leading_with_plus(difference: sp.Expr, setting: Setting) -> tuple[int, sp.Expr]:
    """mu - X as -1 and X - mu."""
    random = sp.Add(*filter(setting.is_random, sp.Add.make_args(difference)))
    return (-1, -difference) if random.could_extract_minus_sign() else (1, difference)


def _turned(relation: sp.Rel, core: sp.Expr) -> sp.Basic:
    """With the core itself on the left, in place of its negative."""
    return relation if relation.lhs == core else relation.reversed.func(core, -relation.rhs)
