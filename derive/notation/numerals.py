"""Numbers as people write them: 1/2 but 0.37."""

from __future__ import annotations

from decimal import Decimal

import sympy as sp

from derive.syntax.tree import Div, Neg, Node, Num, Pow, Sym

SIGNIFICANT_DIGITS = 6
MOST_DECIMAL_PLACES = 12
LARGEST_SPELLED_OUT = 10**1000
LARGEST_BASE = 10_000


def signed(negative: bool, node: Node) -> Node:
    return Neg(node) if negative else node


def _as_power(number: int) -> Node | None:
    """Any prime factor's multiplicity is a multiple of the exponent, which leaves few to try."""
    prime = next((each for each in range(2, LARGEST_BASE) if number % each == 0), None)
    times = sp.multiplicity(prime, number) if prime else 1
    for exponent in reversed(sp.divisors(times)[1:]):
        base, exact = sp.integer_nthroot(number, exponent)
        if exact:
            return Pow(_whole(base), _whole(exponent))
    return None


def _whole(number: int) -> Node:
    """Through Decimal, since Python refuses to print a very long integer."""
    if number > LARGEST_SPELLED_OUT and (power := _as_power(number)):
        return power
    return Num(str(Decimal(number)))


def _decimal(number: sp.Rational) -> Num | None:
    """The exact decimal, if it is short."""
    places = next((k for k in range(MOST_DECIMAL_PLACES + 1) if 10**k % number.q == 0), None)
    if places is None:
        return None
    digits = str(Decimal(abs(number.p) * 10**places // number.q)).rjust(places + 1, "0")
    return Num(f"{digits[:-places]}.{digits[-places:]}", from_fraction=True)


def rational(number: sp.Rational) -> Node:
    """Fractions that people say as fractions (1/2, 3/5, 5/32) stay so."""
    top, bottom = abs(number.p), number.q
    if bottom == 1:
        return signed(number.p < 0, _whole(top))
    typed_as_decimal = (bottom % 5 == 0 and max(top, bottom) > 5) or (bottom <= 8 and top > 20)
    decimal = _decimal(number) if typed_as_decimal else None
    return signed(number.p < 0, decimal or Div(_whole(top), _whole(bottom)))


def rounded(number: sp.Float) -> Node:
    size = Decimal(str(abs(number)))
    digits = max(SIGNIFICANT_DIGITS, size.adjusted() + 1 if size.adjusted() < 12 else 0)
    mantissa, _, power = format(size, f".{digits}g").partition("e")
    mantissa = mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa
    return signed(bool(number < 0), Num(f"{mantissa}e{int(power)}" if power else mantissa))


def coefficient(number: sp.Expr) -> tuple[list[Node], list[Node]]:
    if not number.is_Rational:
        return [rounded(number) if number.is_Float else Sym("oo")], []
    typed_as_decimal = (
        number.p > 1 and number.q % 5 == 0 and (number.p > 10 or number.q % 100 == 0 or number.q == 10)
    )
    if typed_as_decimal and (decimal := _decimal(number)):
        return [decimal], []
    return [_whole(number.p)] * (number.p != 1), [_whole(number.q)] * (number.q != 1)
