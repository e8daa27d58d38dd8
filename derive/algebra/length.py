"""How long a formula is to read, by which its textbook form is chosen."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp

from derive.algebra.sums import Mean, Obs, Reduction, Total


def common_factor(total: sp.Expr) -> sp.Expr:
    """What stands above the bar in every term."""
    shared = set.intersection(*(set(sp.Mul.make_args(term)) for term in sp.Add.make_args(total)))
    return sp.Mul(*(factor for factor in shared if not factor.is_Number and _under_the_bar(factor) == 1))


@lru_cache(maxsize=16384)
def length(expression: sp.Basic) -> float:
    """Roughly the symbols that a reader must take in. Means and sums of deviations count as one idea."""
    if expression.is_Rational:
        decimal = expression.q % 5 == 0 and 1000 % expression.q == 0
        return 1 if expression.q == 1 else 1.2 if decimal else 1.5 + 0.5 * (abs(expression.p) > 1)
    if not expression.args or isinstance(expression, Obs):
        return 1
    if isinstance(expression, Mean) and isinstance(expression.body, Obs):
        return 1
    if isinstance(expression, Total) and _is_of_deviations(expression):
        return 1 + length(expression.body) / 4
    if isinstance(expression, Reduction):
        return (
            length(expression.body)
            + (0 if isinstance(expression.body, Obs) else 1)
            + 1.5 * isinstance(expression, Mean)
        )
    if expression.is_Add:
        return _length_of_sum(expression)
    if expression.is_Mul:
        # Unlike terms, such as those of a log-likelihood, read badly over one denominator.
        terms = [term for factor in expression.args if factor.is_Add for term in factor.args]
        unlike = sum(term.has(sp.log) or any(t.body.has(sp.Pow) for t in term.atoms(Total)) for term in terms)
        weighted = any(not term.as_coeff_Mul()[1].is_Atom and term.is_Mul for term in terms)
        return 2.5 * unlike * weighted + sum(
            0.02 if factor == -1 else length(factor) for factor in expression.args
        )
    if expression.is_Pow:
        power = expression.exp
        if (
            power == -1
            and expression.base.is_Add
            and any(_is_plain_fraction(term) for term in expression.base.args)
        ):
            return length(expression.base) + 2
        return length(expression.base) + (0.1 if power == -1 else 1 if power.is_Number else length(power))
    return 1 + sum(map(length, expression.args))


def _length_of_sum(total: sp.Expr) -> float:
    """A denominator is better written once, and 1/n + 1 as (n + 1)/n."""
    bars = [_under_the_bar(term) for term in total.args]
    repeated = len(set(bars)) == 1 and bars[0] != 1
    beside_number = bool(total.as_coeff_Add()[0].is_positive) and any(
        bar.is_Symbol and bar.is_integer for bar in bars
    )
    beside_number |= len(bars) == 2 and any(bar.is_Symbol and total == 1 / bar - 1 for bar in bars)
    all_negative = all(term.as_coeff_Mul()[0].is_negative for term in total.args)
    signs = 0.6 * (len(total.args) - 1) + 0.2 * all_negative
    letters = [factor for term in total.args for factor in sp.Mul.make_args(term) if factor.is_Symbol]
    shared = (common_factor(total) != 1) + 0.3 * (len(letters) - len(set(letters)))
    bases = [bar.as_base_exp()[0] for bar in bars if not bar.is_number]
    shared += len(bases) == len(bars) and len(set(bases)) == 1 and not total.has(Reduction)
    return 1.05 * sum(map(length, total.args)) + signs + shared + 3 * repeated + 1.5 * beside_number


def _is_plain_fraction(term: sp.Expr) -> bool:
    bar = _under_the_bar(term)
    return bool(bar.is_Symbol or (bar.is_Integer and bar > 1))


def _under_the_bar(term: sp.Expr) -> sp.Expr:
    below = (factor for factor in sp.Mul.make_args(term) if factor.is_Pow and factor.exp.is_negative)
    number = term.as_coeff_Mul()[0]
    return 1 / sp.Mul(*below) * (number.q if number.is_Rational and number.q % 5 else 1)


def _is_of_deviations(total: Total) -> bool:
    bases = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(total.body))
    centred_terms = (
        base.is_Add and any(Mean(term, *total.args[1:]) == term - base for term in base.args)
        for base in bases
    )
    return not total.body.is_Add and all(centred_terms)
