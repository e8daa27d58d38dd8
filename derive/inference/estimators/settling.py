"""Where a function of averages settles as the sample grows, if the rate does not matter."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.limits import INFINITIES, leading_term, limit_of
from derive.algebra.rational import as_ratio
from derive.algebra.signs import Signs
from derive.algebra.sums import Maximum, Mean, Minimum, Obs, Reduction, depends, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import Undefined, Unsolved
from derive.inference.estimators.heavy_tails import limit_without_mean
from derive.inference.estimators.information import JUMPS
from derive.inference.estimators.large_samples import population_value
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, tree, words


def limit_at_infinity(expression: sp.Expr, size: sp.Symbol, signs: Signs) -> sp.Expr:
    """As a factor, C(n, k) behaves like n^k/k!, which SymPy does not know for a symbolic k."""
    factors = []
    for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(expression)):
        if isinstance(base, sp.binomial) and power.is_number and not depends(base.args[1], size):
            top, chosen = base.args
            grows = limit_of(top, size, sp.oo, signs) == sp.oo
            base = (leading_term(top, size) or top) ** chosen / sp.factorial(chosen) if grows else base
        factors.append(base**power)
    product = sp.Mul(*factors)
    opened = product if product == expression else sp.powsimp(sp.expand_power_base(product), combine="exp")
    return limit_of(opened, size, sp.oo, signs)


def centres_of(
    parts: dict[sp.Symbol, Reduction], size: sp.Symbol, work: Work, heavy_tails: bool = False
) -> dict[sp.Symbol, sp.Expr]:
    """With `heavy_tails`, an average need have no mean, and its centre may be infinite."""
    centres = {}
    for letter, part in parts.items():
        if part.size != size:
            cause = words("A statistic of {} terms stays random as {} grows.", part.size, size)
            raise Unsolved(spoken(cause))
        try:
            centres[letter], theorem = population_value(part, work)
        except Undefined:
            if not (heavy_tails and isinstance(part, Mean)):
                raise
            centres[letter], theorem = limit_without_mean(part, work)
        if depends(centres[letter], size):
            raise Unsolved(
                "The law of each term changes with the sample's size, so no limit theorem applies."
            )
        if isinstance(part, Minimum | Maximum) and _show_miss(part, centres[letter], work):
            theorem = "the chance of missing it by any margin tends to 0"
        work.given(t.relation(tree(part), "->", tree(centres[letter])), f"in probability: {theorem}")
    return centres


def _show_miss(extreme: Minimum | Maximum, end: sp.Expr, work: Work) -> bool:
    """An extreme stays away from the end of the support only if every observation does."""
    if end in INFINITIES or not isinstance(extreme.body, Obs):
        return False
    margin = work.problem.symbols.fresh(["epsilon", "delta"], positive=True)
    sign, place = ("<", end - margin) if isinstance(extreme, Maximum) else (">", end + margin)
    whole, one = (
        t.Call("P", (t.relation(tree(each), sign, tree(place)),)) for each in (extreme, extreme.body)
    )
    power = t.Pow(one, tree(extreme.size))
    work.given(t.relation(whole, "=", power), "every observation must be, and they are independent")
    work.given(
        t.relation(power, "->", t.Num("0")),
        words(
            "for each {}, the base is less than 1, since {} is the end of the support",
            sp.Gt(margin, 0, evaluate=False),
            end,
        ),
    )
    return True


def settled(
    function: sp.Expr, centres: dict[sp.Symbol, sp.Expr], size: sp.Symbol, signs: Signs
) -> sp.Expr | None:
    """The limit as n grows and the letters tend to their centres, at whatever rate. None if the rate matters."""
    if not depends(function, *centres):
        return limit_of(function, size, sp.oo, signs)
    if function in centres:
        return centres[function]
    if function.is_Pow and depends(function.exp, *centres) and not depends(function.base, *centres):
        return settled(sp.exp(function.exp * sp.log(function.base), evaluate=False), centres, size, signs)
    if isinstance(function, Indicator) and isinstance(event := function.args[0], sp.Rel):
        gap = settled(event.lhs - event.rhs, centres, size, signs)
        sign = None if gap is None else signs.sign(gap)
        return Indicator(event.func(sign, 0)) if sign else None
    if isinstance(function, JUMPS) and not isinstance(function, sp.Max | sp.Min):
        return None
    arguments = (
        function.as_independent(*centres, as_Add=function.is_Add)
        if function.is_Add or function.is_Mul
        else ()
    )
    arguments = arguments if arguments and arguments[1] != function else function.args
    parts = [settled(argument, centres, size, signs) for argument in arguments]
    if None not in parts and (value := _combined(function, parts, signs)) is not None:
        return value
    are_finite = not any(each in INFINITIES for each in centres.values())
    leading = leading_term(function, size) if are_finite and depends(function, size) else None
    if (
        leading is None
        or leading == function
        or any(is_zero(substitute(f, centres), signs) for f, _ in as_ratio(leading).factors()[1])
    ):
        return None
    return settled(leading, centres, size, signs)


def _combined(function: sp.Expr, parts: list[sp.Expr], signs: Signs) -> sp.Expr | None:
    """None for an indeterminate form."""
    if function.is_Pow and parts[1] in INFINITIES:
        return None
    if function.is_Mul and any(part in INFINITIES for part in parts):
        parts = [sp.S(signs.sign(part) or 0) if part not in INFINITIES else part for part in parts]
    value = function.func(*(tidy(part, signs) for part in parts))
    return (
        None
        if value.has(sp.nan, sp.zoo, sp.AccumBounds) or (value.has(*INFINITIES) and value not in INFINITIES)
        else tidy(value, signs)
    )


@contextmanager
def not_decisive() -> Iterator[None]:
    """A probability may have a limit though the statistic has no moments."""
    try:
        yield
    except Undefined as cause:
        raise Unsolved(str(cause)) from None
