"""How an expression behaves at the end of a range: its limit there, and whether its integral converges."""

from __future__ import annotations

from dataclasses import dataclass, field

import sympy as sp

from derive.algebra.functions import CDF, Logistic, Phi
from derive.algebra.gammas import as_gammas
from derive.algebra.ranges import Range, compare, positive, vanishes
from derive.algebra.shapes import collect_powers, linear, terms_in
from derive.algebra.signs import Signs
from derive.algebra.sums import depends, masked

T = sp.Dummy("t", positive=True)
"""Grows without bound."""
UNKNOWN = sp.Dummy("unknown", real=True)
"""The coefficient of the lower-order terms that an approximation dropped."""

Order = tuple[sp.Expr, sp.Expr]
"""(k, j) stands for t^k*log(t)^j."""
LOG: Order = (sp.S.Zero, sp.S.One)
LOG_LOG: Order = (sp.S.Zero, sp.S.Zero)


class _Unknown(Exception):
    """The behaviour could not be found."""


@dataclass(frozen=True)
class _Growth:
    """Like coefficient*exp(sum of c*order): t^2 is {LOG: 2}, and exp(-t) is {(1, 0): -1}."""

    coefficient: sp.Expr
    logarithm: dict[Order, sp.Expr] = field(default_factory=dict)

    def __mul__(self, other: _Growth) -> _Growth:
        orders = {**self.logarithm, **other.logarithm}
        added = {order: self.logarithm.get(order, 0) + other.logarithm.get(order, 0) for order in orders}
        kept = {order: c for order, c in added.items() if not vanishes(c)}
        return _Growth(self.coefficient * other.coefficient, kept)

    def __pow__(self, power: sp.Expr) -> _Growth:
        return _Growth(self.coefficient**power, {order: c * power for order, c in self.logarithm.items()})


@dataclass(frozen=True)
class _Asymptotics:
    signs: Signs

    def of(self, expression: sp.Expr) -> _Growth:
        if not depends(expression, T):
            return _Growth(expression)
        if expression == T:
            return _Growth(sp.S.One, {LOG: sp.S.One})
        if expression.is_Mul:
            product = _Growth(sp.S.One)
            for factor in expression.args:
                product *= self.of(factor)
            return product
        if expression.is_Add:
            return self._sum(expression)
        base, exponent = expression.as_base_exp()
        if depends(exponent, T):
            # Only sizes are compared, so an alternating sign is dropped.
            return self._exponential(exponent * sp.log(-base if self.signs.sign(base) == -1 else base))
        return self.of(base) ** exponent if exponent != 1 else self._function(expression)

    def top(self, growth: _Growth) -> tuple[Order, sp.Expr]:
        """The term of the logarithm that outgrows the others; its coefficient is 0 for a constant."""
        best = LOG_LOG
        for order in growth.logarithm:
            ahead = compare(order[0], best[0], self.signs)
            if ahead is None:
                raise _Unknown
            if ahead > 0 or (ahead == 0 and order[1] > best[1]):
                best = order
        coefficient = growth.logarithm.get(best, sp.S.Zero)
        if coefficient.has(UNKNOWN):
            raise _Unknown
        return best, coefficient

    def trend(self, growth: _Growth) -> int:
        """1 if it grows without bound, -1 if it vanishes, 0 if it settles."""
        if (sign := self.signs.sign(self.top(growth)[1])) is None:
            raise _Unknown
        return sign

    def _sum(self, expression: sp.Expr) -> _Growth:
        terms = [c * term for term, c in terms_in(expression, T).items()] or [sp.S.Zero]
        leading = self.of(terms[0])
        for growth in map(self.of, terms[1:]):
            ahead = self.trend(growth * _Growth(sp.S.One, leading.logarithm) ** -1)
            if ahead == 0:
                leading = _Growth(leading.coefficient + growth.coefficient, leading.logarithm)
            elif ahead > 0:
                leading = growth
        return self._by_series(expression) if vanishes(leading.coefficient) else leading

    def _by_series(self, expression: sp.Expr) -> _Growth:
        """Where leading terms cancel, as in 1 - exp(-1/t)."""
        small = sp.Dummy("u", positive=True)
        try:
            leading = expression.subs(T, 1 / small).as_leading_term(small).subs(small, 1 / T)
        except (sp.PoleError, NotImplementedError, ValueError, TypeError) as error:
            raise _Unknown from error
        coefficient, power = leading.as_coeff_exponent(T)
        if depends(coefficient, T) or coefficient == 0 or coefficient.has(sp.nan, sp.zoo, sp.oo):
            raise _Unknown
        return _Growth(coefficient) * self.of(T**power)

    def _exponential(self, exponent: sp.Expr) -> _Growth:
        product = _Growth(sp.S.One)
        for term, coefficient in terms_in(_split_logs(exponent), T).items():
            if isinstance(term, sp.log):
                product *= self.of(term.args[0]) ** coefficient
            else:
                scale, term = collect_powers(term, Range(T, sp.S.Zero, sp.oo), self.signs)
                product *= self._exponential_term(term, scale * coefficient)
        return product

    def _exponential_term(self, term: sp.Expr, coefficient: sp.Expr) -> _Growth:
        inner = self.of(term)
        trend, coefficient = self.trend(inner), coefficient * inner.coefficient
        if trend <= 0:
            return _Growth(sp.exp(coefficient) if trend == 0 else sp.S.One)
        if set(inner.logarithm) - {LOG, LOG_LOG}:
            return _Growth(sp.S.One, {(sp.oo, sp.S.One): coefficient, (sp.oo, sp.S.Zero): UNKNOWN})
        k, j = inner.logarithm.get(LOG, sp.S.Zero), inner.logarithm.get(LOG_LOG, sp.S.Zero)
        if not j.is_Integer:
            raise _Unknown
        dropped = {} if term == T**k * sp.log(T) ** j else {(k, j - sp.S.Half): UNKNOWN}
        return _Growth(sp.S.One, {(k, j): coefficient, **dropped})

    def _function(self, call: sp.Expr) -> _Growth:
        if isinstance(call, sp.factorial | sp.binomial | sp.beta):
            return self.of(as_gammas(call))
        if isinstance(call, sp.tan | sp.cot):
            tangent = self.of(sp.sin(call.args[0])) * self.of(sp.cos(call.args[0])) ** -1
            return tangent if isinstance(call, sp.tan) else tangent**-1
        if isinstance(call, Logistic):
            return self.of(call.rewrite(sp.exp))
        if not call.is_Function or any(depends(argument, T) for argument in call.args[:-1]):
            raise _Unknown
        argument = call.args[-1]
        if not isinstance(argument, sp.Expr):
            raise _Unknown
        inner = self.of(argument)
        if isinstance(call, sp.Abs):
            return _Growth(sp.Abs(inner.coefficient), inner.logarithm)
        trend = self.trend(inner)
        if isinstance(call, sp.log) and trend:
            return self._logarithm(inner)
        if trend > 0:
            return self._at_infinity(call, inner)
        value = call.func(*call.args[:-1], inner.coefficient if trend == 0 else sp.S.Zero)
        return self._by_series(call) if value == 0 or value.is_infinite else _Growth(value)

    def _logarithm(self, inner: _Growth) -> _Growth:
        (k, j), coefficient = self.top(inner)
        if k == sp.oo or (k, j) == LOG_LOG:
            raise _Unknown
        return _Growth(coefficient) * _Growth(sp.S.One, {LOG: k, LOG_LOG: j})

    def _at_infinity(self, call: sp.Expr, inner: _Growth) -> _Growth:
        argument, direction = call.args[-1], self.signs.sign(inner.coefficient)
        if isinstance(call, sp.atan) and direction:
            return _Growth(direction * sp.pi / 2)
        if isinstance(call, Phi | CDF) and direction == 1:
            return _Growth(sp.S.One)
        if isinstance(call, Phi) and direction == -1:
            return self.of(-sp.exp(-(argument**2) / 2) / (sp.sqrt(2 * sp.pi) * argument))
        if isinstance(call, sp.gamma) and direction == 1 and (line := linear(argument, T)):
            slope = line[1]
            stirling = (argument - sp.S.Half) * (sp.log(slope) + sp.log(T)) - slope * T
            return _Growth(sp.sqrt(2 * sp.pi)) * self._exponential(stirling)
        raise _Unknown


def _split_logs(expression: sp.Expr) -> sp.Expr:
    return expression.xreplace({log: sp.expand_log(log) for log in expression.atoms(sp.log) if log.has(T)})


def _approach(end: sp.Expr, side: int) -> sp.Expr:
    """The variable in terms of t, as it nears `end` from above (side 1) or below (side -1)."""
    return -side * T if end.is_infinite else end + side / T


@dataclass(frozen=True)
class Limit:
    value: sp.Expr
    conditions: tuple[sp.Basic, ...] = ()


def limit_at(expression: sp.Expr, x: sp.Expr, end: sp.Expr, side: int, signs: Signs) -> Limit | None:
    """A finite one-sided limit, with what must hold for the vanishing terms to vanish."""
    value, conditions, asymptotics = sp.S.Zero, [], _Asymptotics(signs)
    for term in sp.Add.make_args(expression):
        if not end.is_infinite and _is_plain_at(term, x, end):
            value += term.subs(x, end)
            continue
        try:
            growth = asymptotics.of(term.subs(x, _approach(end, side)))
            rate = asymptotics.top(growth)[1]
        except _Unknown:
            return None
        if rate == 0:
            value += growth.coefficient
        elif (condition := positive(-rate, signs)) == sp.false:
            return _limit_together(expression, x, end, side)
        else:
            conditions.append(condition)
    return Limit(value, tuple(each for each in conditions if each != sp.true))


def image_of(function: sp.Expr, over: Range, direction: int, signs: Signs) -> tuple[sp.Expr, sp.Expr] | None:
    """The ends of the range of a function that rises (direction 1) or falls (-1) throughout."""
    x, ends = over.variable, []
    for end, side in ((over.lower, 1), (over.upper, -1)):
        if (limit := limit_at(function, x, end, side, signs)) and not limit.conditions:
            ends.append(sp.cancel(limit.value) if limit.value.is_rational_function() else limit.value)
        elif _is_unbounded(function.subs(x, _approach(end, side)), _Asymptotics(signs)):
            ends.append(-side * direction * sp.oo)
        else:
            return None
    return ends[::direction][0], ends[::direction][1]


def _is_unbounded(expression: sp.Expr, asymptotics: _Asymptotics) -> bool:
    try:
        return asymptotics.trend(asymptotics.of(expression)) > 0
    except _Unknown:
        return False


def _is_plain_at(term: sp.Expr, x: sp.Expr, end: sp.Expr) -> bool:
    """Whether the end can simply be put in: no power or logarithm of something that vanishes there."""
    powers = [power.base for power in term.atoms(sp.Pow) if not (power.exp.is_Number and power.exp > 0)]
    bases = powers + [log.args[0] for log in term.atoms(sp.log)]
    values = [base.subs(x, end) for base in bases if depends(base, x)] + [term.subs(x, end) + UNKNOWN]
    return not any(value.has(sp.nan, sp.zoo, sp.oo, -sp.oo) or vanishes(value) for value in values)


def _limit_together(expression: sp.Expr, x: sp.Expr, end: sp.Expr, side: int) -> Limit | None:
    """Infinite terms may cancel, as in log(x) - log(1 + x)."""
    if not expression.is_Add or not expression.has(sp.log):
        return None
    value = masked(lambda each: sp.limit(each, T, sp.oo), expression.subs(x, _approach(end, side)))
    return Limit(value) if value.is_finite and not value.has(sp.Limit, sp.I, sp.AccumBounds) else None


@dataclass(frozen=True)
class Tail:
    """Near `end` the integrand is `like` this, and it is integrable there if `condition` holds."""

    end: sp.Expr
    like: sp.Expr | None
    condition: sp.Basic


def tail_at(expression: sp.Expr, x: sp.Expr, end: sp.Expr, side: int, signs: Signs) -> Tail | None:
    """The limit comparison test, for an integral or a series; None where it says nothing."""
    asymptotics = _Asymptotics(signs)
    try:
        growth = asymptotics.of(expression.subs(x, _approach(end, side)))
        # x = 1/t brings a factor 1/t^2, and the test compares with 1/t.
        order, rate = asymptotics.top(growth * _Growth(sp.S.One, {LOG: sp.S(1 if end.is_infinite else -1)}))
    except _Unknown:
        return None
    if growth.coefficient == 0:
        return Tail(end, sp.S.Zero, sp.true)
    like = None
    if set(growth.logarithm) <= {LOG, LOG_LOG, (sp.S.One, sp.S.Zero)}:
        t = -side * x if end.is_infinite else 1 / (side * (x - end))
        powers = (growth.logarithm.get(each, 0) for each in (LOG, LOG_LOG, (sp.S.One, sp.S.Zero)))
        like = growth.coefficient * sp.Mul(*map(sp.Pow, (t, sp.log(t), sp.exp(t)), powers))
    return Tail(end, like, positive(-rate - 1 if order == LOG_LOG else -rate, signs))
