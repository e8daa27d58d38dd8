"""Textbook form: of a few forms that are equal under the facts, the one that is shortest to read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

import sympy as sp

from derive.algebra.centring import centred, one_index
from derive.algebra.functions import Indicator, Logistic, NamedLaw, Phi, Quantile
from derive.algebra.gammas import absorbed, shifted_gammas
from derive.algebra.length import common_factor, length
from derive.algebra.logs import expand_logs, irreducible_logs
from derive.algebra.rational import Ratio, as_ratio
from derive.algebra.signs import Signs
from derive.algebra.sums import (
    Mean,
    Obs,
    Reduction,
    Total,
    depends,
    normal_form,
    outer_reductions,
    substitute,
)

__all__ = ["centred", "expand_logs", "factored", "is_zero", "length", "product_of", "tidy"]

MOST_TERMS_TO_FACTOR = 80
INFINITE = (sp.oo, -sp.oo, sp.zoo, sp.nan)


def tidy(expression: sp.Expr, signs: Signs | None = None) -> sp.Expr:
    """Also of each part of a tuple, matrix, relation or law. Indicators and cases are never resolved.

    A number times a sum, as in 2*(1 - p), comes back unevaluated: compare results with `is_zero`.
    """
    if isinstance(expression, sp.MatrixBase):
        return expression.applyfunc(lambda entry: tidy(entry, signs))
    return _tidy(sp.S(expression), signs.facts if signs else ())


@lru_cache(maxsize=4096)
def _tidy(expression: sp.Basic, facts: tuple[sp.Basic, ...]) -> sp.Basic:
    if not expression.args or isinstance(expression, Obs | Indicator):
        return expression
    if isinstance(expression, sp.Tuple | NamedLaw | sp.Rel):
        return expression.func(*(_tidy(part, facts) for part in expression.args))
    if isinstance(expression, sp.Piecewise):
        return sp.Piecewise(*((_tidy(value, facts), when) for value, when in expression.args))
    if not isinstance(expression, sp.Expr) or expression.is_Matrix or not expression.is_commutative:
        return expression
    if expression.has(sp.zoo, sp.nan) or any(part in INFINITE for part in expression.args):
        return expression
    signs = Signs(facts)
    inner = absorbed(_tidy_inside(expression, signs))
    try:
        return min(dict.fromkeys(_candidates(inner, signs)), key=length)
    except ZeroDivisionError:
        return inner


def _tidy_inside(expression: sp.Expr, signs: Signs) -> sp.Expr:
    """Tidy the argument of each function, root and exponent, and leave the arithmetic between them."""
    if not expression.args or isinstance(
        expression, Obs | Reduction | Indicator | sp.Integral | sp.Sum | sp.Derivative
    ):
        return expression
    if expression.is_Add or expression.is_Mul or (expression.is_Pow and expression.exp.is_Integer):
        parts = tuple(_tidy_inside(part, signs) for part in expression.args)
        powers = [part.exp for part in parts if isinstance(part, sp.exp)]
        if expression.is_Mul and len(powers) > 1:
            return sp.Mul(
                *(part for part in parts if not isinstance(part, sp.exp)),
                tidy(sp.exp(sp.Add(*powers)), signs),
            )
        return expression if parts == expression.args else expression.func(*parts)
    if isinstance(expression, sp.Piecewise):
        return tidy(expression, signs)
    if (
        isinstance(expression, sp.gamma)
        and len(point := sp.Add.make_args(expression.args[0])) == 2
        and 1 in point
    ):
        return sp.gamma(1 + tidy(sp.Add(*point) - 1, signs))
    parts = tuple(tidy(part, signs) for part in expression.args)
    if isinstance(expression, sp.Abs | sp.sign):
        return _without_bars(expression.func, parts[0], signs)
    if expression.is_Pow:
        return _power(parts[0], parts[1], signs)
    if isinstance(expression, sp.Max | sp.Min):
        side = 1 if isinstance(expression, sp.Max) else -1
        best = (part for part in parts if all(signs.nonnegative(side * (part - other)) for other in parts))
        if side > 0 and (sizes := {abs(part) for part in parts if part != 0 and -part in parts}):
            return next(best, sp.Max(*sizes, *(part for part in parts if abs(part) not in sizes)))
        return next(best, expression)
    if (
        isinstance(expression, Quantile)
        and parts[1] == sp.S.Half
        and parts[0].family in ("Normal", "StudentT")
    ):
        return parts[0].parameters[0] if parts[0].family == "Normal" else sp.S.Zero
    if isinstance(expression, sp.exp):
        return _exponential(parts[0])
    if isinstance(expression, sp.log) and isinstance(parts[0], sp.exp):
        return parts[0].exp
    return expression if parts == expression.args else expression.func(*parts)


def _exponential(power: sp.Expr) -> sp.Expr:
    """exp(k*log(b)) = b^k, where k holds no sum or logarithm."""
    logs = [factor for factor in sp.Mul.make_args(power) if isinstance(factor, sp.log)]
    plain = len(logs) == 1 and not (power / logs[0]).has(sp.log, Reduction)
    return logs[0].args[0] ** (power / logs[0]) if plain else sp.exp(power)


def _without_bars(function: type, argument: sp.Expr, signs: Signs) -> sp.Expr:
    if function is sp.sign:
        sign = signs.sign(argument)
        return sp.sign(argument) if sign is None else sp.Integer(sign)
    if signs.nonnegative(argument):
        return argument
    return -argument if signs.nonnegative(-argument) else sp.Abs(argument)


def _power(base: sp.Expr, exponent: sp.Expr, signs: Signs) -> sp.Expr:
    """Take squares out of a square root, and multiply the exponents of a power of a power."""
    if isinstance(base, sp.exp) or (base.is_Pow and signs.nonnegative(base.base)):
        return base.base ** tidy(base.exp * exponent, signs)
    if not (exponent.is_Rational and exponent.q == 2):
        return sp.Pow(base, exponent)
    content, primitive = base.as_content_primitive() if base.is_Add else (sp.S.One, base)
    if content.is_Integer and content > 1 and sp.sqrt(content).is_Integer:
        return content**exponent * primitive**exponent
    squares = [part for part in sp.Mul.make_args(base) if part.is_Pow and part.exp.is_even]
    outside = (_without_bars(sp.Abs, part.base ** (part.exp / 2), signs) ** exponent.p for part in squares)
    rest = product_of(*(part for part in sp.Mul.make_args(base) if part not in squares))
    return sp.Mul(*outside, rest**exponent)


def _candidates(expression: sp.Expr, signs: Signs) -> Iterator[sp.Expr]:
    """Earlier ones win ties."""
    yield expression
    if expression.is_number and expression.is_Add and expression.has(sp.log):
        multiples = (abs(term.as_coeff_Mul()[0]) for term in expression.args if term.has(sp.log))
        yield sp.logcombine(expression) if set(multiples) == {1} else expression
    for form in dict.fromkeys(_rewritings(expression, signs)):
        ratio = as_ratio(form, True)
        if len(ratio.numerator) + len(ratio.denominator) > MOST_TERMS_TO_FACTOR:
            continue
        yield _from_factors(ratio, signs)
        if form.is_Add:
            yield from _with_and_without_bracket(sp.Add(*(factored(term, signs) for term in form.args)))
            if len(form.args) <= 3 and len(ratio.denominator) > 1:
                bottom = factored(ratio.bottom, signs)
                yield sp.Add(*(factored(term * bottom, signs) for term in form.args)) / bottom
        if 1 < len(ratio.numerator) <= 12:
            yield from _groupings(ratio, signs)
        if form.has(sp.Pow) and ratio != as_ratio(form):
            yield _from_factors(as_ratio(form), signs)


def _rewritings(expression: sp.Expr, signs: Signs) -> Iterator[sp.Expr]:
    yield expression
    if expression.has(sp.gamma, sp.factorial, sp.beta, sp.binomial, sp.polygamma):
        yield from (shifted_gammas(expression, end) for end in (min, max))
    if any(power.base.is_Mul and not power.exp.is_Integer for power in expression.atoms(sp.Pow)):
        yield _split_bases(expression, signs)
    if len(expression.atoms(sp.log)) > 1:
        yield irreducible_logs(expression, signs)
    if expression.has(Total, Mean):
        yield totals_as_means(expression)
        if _may_regroup(expression):
            plain = normal_form(one_index(expression))
            yield from (plain, totals_as_means(plain), centred(expression))


def _may_regroup(expression: sp.Expr) -> bool:
    """Whether multiplying the sums out could shorten anything."""
    totals = [each for each in outer_reductions(expression) if isinstance(each, Total | Mean)]
    return len(totals) > 1 or any(not isinstance(total.body, Obs) for total in totals)


def totals_as_means(expression: sp.Expr) -> sp.Expr:
    totals = (each for each in expression.atoms(Total) if isinstance(each.body, Obs))
    return expression.xreplace({total: total.size * Mean(*total.args) for total in totals})


def _split_bases(expression: sp.Expr, signs: Signs) -> sp.Expr:
    """(a*b^2)^k = a^k*b^(2*k) for positive a and b."""

    def split(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        if exponent.is_Integer:
            return base**exponent
        constant, factors = as_ratio(base).factors()
        powers = [(sp.Integer(constant.p), 1), (sp.Integer(constant.q), -1)]
        for factor, power in factors:
            side = -1 if signs.nonnegative(-factor) else 1
            powers[0] = (powers[0][0] * side ** abs(power), 1)
            powers.append((side * factor, power))
        if not all(signs.nonnegative(factor) for factor, _ in powers):
            return base**exponent
        return sp.Mul(*(factor ** (power * exponent) for factor, power in powers))

    return expression.replace(sp.Pow, split)


def product_of(*factors: sp.Expr) -> sp.Expr:
    """A product in which a number is not multiplied into a sum."""
    pairs = [sp.S(factor).as_coeff_Mul() for factor in factors]
    number, rest = sp.Mul(*(number for number, _ in pairs)), sp.Mul(*(rest for _, rest in pairs))
    return sp.Mul(number, rest, evaluate=False) if rest.is_Add and number not in (0, 1, -1) else number * rest


def constant_and_rest(term: sp.Expr, letters: Sequence[sp.Expr]) -> tuple[sp.Expr, sp.Expr]:
    """A product's factor that is free of the letters, and the rest."""
    factors = sp.Mul.make_args(term)
    own = [factor for factor in factors if depends(factor, *letters)]
    return product_of(*(factor for factor in factors if factor not in own)), product_of(*own)


def factored(expression: sp.Expr, signs: Signs) -> sp.Expr:
    """Over one denominator, with each factor turned so that it is positive where that is known."""
    return _from_factors(as_ratio(expression, True), signs)


def _from_factors(ratio: Ratio, signs: Signs) -> sp.Expr:
    constant, factors = ratio.factors()
    turned, free = list[tuple[sp.Expr, int]](), list[int]()
    for base, power in factors:
        side = _natural_side(base, signs)
        if power % 2 and (side is None or (base.is_Add and base.has(Obs) and _either_sign(base, signs))):
            free.insert(0 if side is None or power < 0 else len(free), len(turned))
        turned.append((_merged_powers(-base if side == -1 else base), power))
        constant *= -1 if side == -1 and power % 2 else 1
    if constant < 0 and free:
        base, power = turned[free[0]]
        constant, turned[free[0]] = -constant, (-base, power)
    return product_of(constant, _merged_powers(sp.Mul(*(base**power for base, power in turned))))


def _either_sign(base: sp.Expr, signs: Signs) -> bool:
    return len({term.as_coeff_Mul()[0] < 0 for term in base.args}) == 2 and (
        len(base.args) > 4 or signs.possible(base) >= {-1, 1}
    )


def _natural_side(base: sp.Expr, signs: Signs) -> int | None:
    """Whether a factor reads better as it is (1) or negated (-1); None if it is all the same."""
    if not base.is_Add:
        return 1
    negative = [term.as_coeff_Mul()[0] < 0 for term in base.args]
    if not any(negative) or all(negative):
        return -1 if negative[0] else 1
    if len(base.args) <= 4 and not (possible := signs.possible(base)) >= {-1, 1}:
        return -1 if -1 in possible else 1
    # n - 2 and x_i - mu read the right way round, whatever their sign.
    leading = [term for term in base.args if term.has(Obs) and not term.has(Reduction)]
    leading = leading or [term for term in base.args if term.has(Obs)]
    leading = leading or [term for term in base.args if any(s.is_integer for s in term.free_symbols)]
    if leading and len({term.as_coeff_Mul()[0] < 0 for term in leading}) == 1 and len(base.args) == 2:
        return -1 if leading[0].as_coeff_Mul()[0] < 0 else 1
    return None


def _merged_powers(expression: sp.Expr) -> sp.Expr:
    """b^u*b^v = b^(u + v), and a^u/b^u = (a/b)^u for positive a and b."""
    if expression.is_Add:
        return sp.Add(*map(_merged_powers, expression.args))
    exponents: dict[sp.Expr, sp.Expr] = {}
    for factor in sp.Mul.make_args(expression):
        base, exponent = (factor, sp.S.One) if factor.is_Number else factor.as_base_exp()
        if isinstance(base, sp.exp):
            base, exponent = sp.E, base.exp * exponent
        summed = exponents.get(base, 0) + exponent
        exponents[base] = min(summed, sp.expand_mul(summed), key=length) if base in exponents else exponent
    for base, exponent in list(exponents.items()):
        if base != sp.E and not exponent.is_number and not exponent.could_extract_minus_sign():
            under = next((b for b, e in exponents.items() if e == -exponent and b != sp.E), None)
            if under is not None and base in exponents and (base.is_positive or under.is_positive):
                del exponents[base], exponents[under]
                exponents[base / under] = exponents.get(base / under, 0) + exponent
    return sp.Mul(*(base**exponent for base, exponent in exponents.items()))


def _groupings(ratio: Ratio, signs: Signs) -> Iterator[sp.Expr]:
    """Term by term, and collected in the powers of each atom that the denominator lacks."""
    bottom = ratio.bottom
    if len(ratio.denominator) == 1:
        yield from _with_and_without_bracket(
            _merged_powers(sp.Add(*(term / bottom for term in ratio.top.args)))
        )
    degrees = zip(ratio.atoms, ratio.numerator.degrees(), ratio.denominator.degrees(), strict=True)
    for atom in [atom for atom, above, below in degrees if above and not below][:4]:
        parts = [
            factored(c * atom**power / bottom, signs) for power, c in enumerate(ratio.coefficients(atom))
        ]
        yield from _with_and_without_bracket(sp.Add(*parts))


def _with_and_without_bracket(total: sp.Expr) -> Iterator[sp.Expr]:
    yield total
    if total.is_Add and (common := common_factor(total)) != 1:
        yield common * sp.Add(*(term / common for term in total.args))


def is_zero(expression: sp.Expr, signs: Signs | None = None) -> bool:
    """True only if it is proved to vanish wherever the facts hold."""
    if isinstance(expression, sp.MatrixBase | sp.Tuple):
        return all(is_zero(entry, signs) for entry in expression)
    expression, signs = sp.S(expression), signs or Signs()
    if expression.is_Atom and not signs.facts:
        return bool(expression == 0)
    if expression.has(sp.zoo, sp.nan) or any(part in INFINITE for part in (expression, *expression.args)):
        return False
    try:
        if not as_ratio(expression).numerator:
            return True
        top = _normal(expression, signs, numerator_only=True)
    except ZeroDivisionError:
        return False
    return top == 0 or (any(isinstance(fact, sp.Eq) for fact in signs.facts) and signs.sign(top) == 0)


def _normal(expression: sp.Expr, signs: Signs, numerator_only: bool = False) -> sp.Expr:
    """A form in which equal expressions are nearly always identical."""
    expression = expression.replace(Logistic, lambda z: 1 / (1 + sp.exp(-z)))
    expression = expression.replace(sp.loggamma, lambda z: sp.log(sp.gamma(z)))
    expression = _split_bases(shifted_gammas(expression, min), signs)
    expression = normal_form(irreducible_logs(one_index(expression), signs))
    atoms = {atom: _normal_atom(atom, signs) for atom in as_ratio(expression).atoms}
    ratio = as_ratio(substitute(expression, atoms), True)
    # Writing the atoms back turns the square of sqrt(1 + u) into 1 + u, which may cancel further.
    top = as_ratio(ratio.top, True)
    return top.top if numerator_only else top.top / (top.bottom * ratio.bottom)


def _normal_atom(atom: sp.Expr, signs: Signs) -> sp.Expr:
    if isinstance(atom, sp.Abs | sp.sign):
        return _without_bars(atom.func, _normal(atom.args[0], signs), signs)
    if isinstance(atom, Total):
        return normal_form(atom.over(_normal(atom.body, signs)))
    if isinstance(atom, sp.exp) and not isinstance(power := _exponential(atom.exp), sp.exp):
        return _normal(power, signs)
    if isinstance(atom, Phi):
        point = _normal(atom.args[0], signs)
        return 1 - Phi(_normal(-point, signs)) if as_ratio(point).numerator.LC < 0 else Phi(point)
    if isinstance(atom, sp.exp) or atom.is_Pow:
        exponent = as_ratio(_normal(atom.exp, signs))
        terms = (term / exponent.bottom for term in sp.Add.make_args(exponent.top))
        return _normal(atom.base, signs) ** sp.Add(*terms) if atom.base != atom else atom
    if isinstance(atom, sp.Function) and all(isinstance(part, sp.Expr) for part in atom.args):
        return atom.func(*(_normal(part, signs) for part in atom.args))
    return atom
