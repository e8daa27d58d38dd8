"""Recognise a density up to its constant: this both names a law and does its integral.

Each entry of the tables reads a family's parameters off the integrand's shape and proposes that family's
kernel. The proposal stands only if the integrand is a constant multiple of it on the same range.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.functions import NamedLaw, named_law
from derive.algebra.gammas import as_factorials, evaluated
from derive.algebra.ranges import Range, open_conditions, positive, same
from derive.algebra.shapes import ONE, ZERO, Shape, polynomial, shape_of, terms_in
from derive.algebra.signs import Signs
from derive.algebra.sums import depends, masked

HALF = sp.S.Half


@dataclass(frozen=True)
class Kernel:
    """The expression matched is `constant*form`, and `form` adds up to `form_mass` over the range."""

    law: NamedLaw
    form: sp.Expr
    written_mass: sp.Expr
    """With Gamma(3) left as it is in the family's formula."""
    positives: tuple[sp.Expr, ...] = ()
    """What must be positive for the mass to be finite."""
    theorem: str = ""
    """The name of the identity, where it has one of its own."""
    constant: sp.Expr = ONE
    conditions: tuple[sp.Basic, ...] = ()
    """What the facts leave open of `positives`."""

    @property
    def form_mass(self) -> sp.Expr:
        return evaluated(self.written_mass)

    @property
    def mass(self) -> sp.Expr:
        return self.constant * self.form_mass


Entry = Callable[[Shape, Range], Kernel | None]


def match_kernel(
    expression: sp.Expr, x: sp.Expr, lower: sp.Expr, upper: sp.Expr, discrete: bool, signs: Signs
) -> Kernel | None:
    """The family whose density on exactly this range is proportional to the expression."""
    over = Range(x, sp.S(lower), sp.S(upper), discrete)
    if discrete and (over.lower, over.upper) == (0, 1):
        return _bernoulli(expression, x)
    shape = shape_of(expression, over, signs)
    for entry in _entries(over):
        kernel = entry(shape, over)
        constant = shape.ratio(shape_of(kernel.form, over, signs)) if kernel else None
        if kernel and constant is not None:
            return _with_conditions(
                replace(kernel, constant=as_factorials(constant) if discrete else constant), signs
            )
    return None


def match_dirichlet(expression: sp.Expr, shares: Sequence[sp.Expr], signs: Signs) -> Kernel | None:
    """A product of powers of shares that add to 1; the last may be written as 1 minus the others."""
    rest = expression.subs(1 - sp.Add(*shares[:-1]), shares[-1])
    shapes = []
    for share in shares:
        shape = shape_of(rest, Range(share, ZERO, ONE), signs)
        if shape.gammas or shape.exponent or set(shape.powers) - {share}:
            return None
        shapes.append(shape.power(share) + 1)
        rest = shape.constant * sp.exp(shape.offset)
    form = sp.Mul(*(share ** (a - 1) for share, a in zip(shares, shapes, strict=True)))
    mass = sp.Mul(*map(sp.gamma, shapes)) / sp.gamma(sp.Add(*shapes))
    kernel = Kernel(named_law("Dirichlet", *shapes), form, mass, tuple(shapes), constant=rest)
    return _with_conditions(kernel, signs)


def _with_conditions(kernel: Kernel, signs: Signs) -> Kernel | None:
    conditions = open_conditions(tuple(positive(each, signs) for each in kernel.positives), signs)
    return None if conditions is None else replace(kernel, conditions=conditions)


def _entries(over: Range) -> tuple[Entry, ...]:
    if over.discrete:
        return (_discrete_uniform, _binomial) if over.finite else (_geometric, _poisson, _negative_binomial)
    if over.finite:
        return (_uniform, _beta) if (over.lower, over.upper) == (0, 1) else (_uniform,)
    if over.upper != sp.oo:
        return ()
    if over.lower == -sp.oo:
        return (_normal, _laplace, _cauchy, _student, _logistic)
    return (_gamma, _inverse_gamma, _log_normal, _weibull, _snedecor) if over.lower == 0 else (_pareto,)


def _neat(expression: sp.Expr) -> sp.Expr:
    """A parameter read off coefficients, with like terms gathered."""
    if expression.is_Atom:
        return expression
    candidates = (expression, sp.expand_mul(expression), masked(sp.factor, expression))
    return min(candidates, key=sp.count_ops)


def _written_gamma(argument: sp.Expr) -> sp.Expr:
    return sp.gamma(argument, evaluate=False)


def _only(coefficients: dict[sp.Expr, sp.Expr], *ignored: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    others = [item for item in coefficients.items() if item[0] not in ignored]
    return others[0] if len(others) == 1 else None


def _uniform(shape: Shape, over: Range) -> Kernel:
    return Kernel(named_law("Uniform", over.lower, over.upper), ONE, over.upper - over.lower)


def _beta(shape: Shape, over: Range) -> Kernel:
    x = over.variable
    a, b = _neat(shape.power(x) + 1), _neat(shape.power(1 - x) + 1)
    mass = _written_gamma(a) * _written_gamma(b) / _written_gamma(a + b)
    return Kernel(named_law("Beta", a, b), x ** (a - 1) * (1 - x) ** (b - 1), mass, (a, b))


def _gamma(shape: Shape, over: Range) -> Kernel | None:
    x = over.variable
    a, rate = _neat(shape.power(x) + 1), _neat(-shape.slope(x))
    if rate == 0:
        return None
    if a == 1:
        law = named_law("Exponential", rate)
    elif rate == HALF and sp.denom(sp.together(a)) == 2:
        law = named_law("ChiSquared", 2 * a)
    else:
        law = named_law("Gamma", a, rate)
    return Kernel(law, x ** (a - 1) * sp.exp(-x * rate), _written_gamma(a) / rate**a, (a, rate))


def _inverse_gamma(shape: Shape, over: Range) -> Kernel | None:
    x = over.variable
    a, scale = _neat(-shape.power(x) - 1), _neat(-shape.slope(1 / x))
    if scale == 0:
        return None
    form = x ** (-a - 1) * sp.exp(-1 / x * scale)
    return Kernel(named_law("InverseGamma", a, scale), form, _written_gamma(a) / scale**a, (a, scale))


def _bell(family: str, t: sp.Expr, square: sp.Expr, slope: sp.Expr) -> Kernel | None:
    """Complete the square in exp(square*t^2 + slope*t)."""
    if square == 0:
        return None
    variance, mean = _neat(-1 / (2 * square)), _neat(-slope / (2 * square))
    form = sp.exp(sp.Mul(-HALF, (t - mean) ** 2, 1 / variance))
    return Kernel(named_law(family, mean, variance), form, sp.sqrt(2 * sp.pi * variance), (-square,))


def _normal(shape: Shape, over: Range) -> Kernel | None:
    x = over.variable
    return _bell("Normal", x, shape.slope(x**2), shape.slope(x))


def _log_normal(shape: Shape, over: Range) -> Kernel | None:
    x = over.variable
    kernel = _bell("LogNormal", sp.log(x), shape.slope(sp.log(x) ** 2), shape.power(x) + 1)
    return kernel and replace(kernel, form=kernel.form / x)


def _weibull(shape: Shape, over: Range) -> Kernel | None:
    x, found = over.variable, _only(shape.exponent)
    if not found or found[0].as_base_exp()[0] != x:
        return None
    k, rate = found[0].as_base_exp()[1], _neat(-found[1])
    if k.is_negative:
        return None
    scale = sp.powdenest((1 / rate) ** (1 / k))
    law = named_law("Rayleigh", scale / sp.sqrt(2)) if k == 2 else named_law("Weibull", k, scale)
    return Kernel(law, x ** (k - 1) * sp.exp(-(x**k) * rate), 1 / (k * rate), (k, rate))


def _snedecor(shape: Shape, over: Range) -> Kernel | None:
    x = over.variable
    if not (found := _only(shape.powers, x)):
        return None
    first = _neat(2 * shape.power(x) + 2)
    second = _neat(-2 * found[1] - first)
    if first == 0 or second == 0 or not same(found[0], x + second / first):
        return None
    form = x ** (first / 2 - 1) * (1 + first * x / second) ** (-(first + second) / 2)
    beta = sp.gamma(first / 2) * sp.gamma(second / 2) / sp.gamma((first + second) / 2)
    return Kernel(
        named_law("F", first, second), form, beta * (second / first) ** (first / 2), (first, second)
    )


def _pareto(shape: Shape, over: Range) -> Kernel | None:
    a = _neat(-shape.power(over.variable) - 1)
    if a == 0:
        return None
    form, mass = over.variable ** (-a - 1), 1 / (a * over.lower**a)
    return Kernel(named_law("Pareto", over.lower, a), form, mass, (a, over.lower))


def _laplace(shape: Shape, over: Range) -> Kernel | None:
    found = _only(shape.exponent)
    line = polynomial(found[0].args[0], over.variable) if found and isinstance(found[0], sp.Abs) else None
    if not (found and line and len(line) == 2):
        return None
    location, scale = -line[0] / line[1], _neat(-1 / found[1])
    form = sp.exp(-sp.Abs(over.variable - location) / scale)
    return Kernel(named_law("Laplace", location, scale), form, 2 * scale, (scale,))


def _quadratic_base(shape: Shape, x: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """(centre, gap, power) of a lone factor ((x - centre)^2 + gap)^power."""
    found = _only(shape.powers)
    coefficients = polynomial(found[0], x) if found else None
    if not (found and coefficients and len(coefficients) == 3):
        return None
    centre = _neat(-coefficients[1] / 2)
    return centre, _neat(coefficients[0] - centre**2), found[1]


def _cauchy(shape: Shape, over: Range) -> Kernel | None:
    if not (found := _quadratic_base(shape, over.variable)):
        return None
    centre, gap, _ = found
    form = 1 / (gap + (over.variable - centre) ** 2)
    return Kernel(named_law("Cauchy", centre, sp.sqrt(gap)), form, sp.pi / sp.sqrt(gap), (gap,))


def _student(shape: Shape, over: Range) -> Kernel | None:
    if not (found := _quadratic_base(shape, over.variable)):
        return None
    k = found[1]
    form = (1 + over.variable**2 / k) ** (-(k + 1) / 2)
    mass = sp.sqrt(k * sp.pi) * sp.gamma(k / 2) / sp.gamma((k + 1) / 2)
    return Kernel(named_law("StudentT", k), form, mass, (k,))


def _logistic(shape: Shape, over: Range) -> Kernel | None:
    x, found = over.variable, _only(shape.powers)
    term = _only(terms_in(found[0], x), ONE) if found else None
    line = polynomial(term[0].args[0], x) if term and isinstance(term[0], sp.exp) else None
    if not (term and line and len(line) == 2):
        return None
    location, odds = _neat(-(sp.log(term[1]) + line[0]) / line[1]), term[0] * term[1]
    scale = 1 / sp.Abs(line[1])
    return Kernel(named_law("Logistic", location, scale), odds / (1 + odds) ** 2, scale, (term[1],))


def _bernoulli(expression: sp.Expr, x: sp.Expr) -> Kernel | None:
    failure, success = expression.subs(x, 0), expression.subs(x, 1)
    if (failure + success).has(sp.nan, sp.zoo, sp.oo) or failure + success == 0:
        return None
    return Kernel(named_law("Bernoulli", _neat(success / (failure + success))), expression, failure + success)


def _discrete_uniform(shape: Shape, over: Range) -> Kernel:
    return Kernel(named_law("DiscreteUniform", over.lower, over.upper), ONE, over.upper - over.lower + 1)


def _binomial(shape: Shape, over: Range) -> Kernel | None:
    k, n = over.variable, over.upper
    if over.lower != 0:
        return None
    a, b = sp.fraction(sp.together(shape.common_ratio(k)))
    number = b.as_coeff_Add()[0] if b.is_Add else ZERO
    # The first term, b^n, shows which of the proportional pairs the series was written in.
    powers = (each.as_base_exp() for each in sp.Mul.make_args(shape.constant * sp.exp(shape.offset)))
    bases = (base for base, power in powers if power == n and sp.numer(sp.together(base)) in (b, -b))
    if b.is_Add and (base := next(bases, None)) is not None:
        a, b = a * masked(sp.cancel, base / b), sp.expand_mul(base)
    elif number < 0 or (number == 0 and (a + b).could_extract_minus_sign()):
        a, b = -a, -b
    if a.is_Rational and b.is_Rational and a + b != 0:
        a, b = a / (a + b), b / (a + b)
    law = named_law("Binomial", n, _neat(a / (a + b)))
    return Kernel(law, sp.binomial(n, k) * a**k * b ** (n - k), (a + b) ** n, (), "the binomial theorem")


def _poisson(shape: Shape, over: Range) -> Kernel | None:
    k, rate = over.variable, _neat(shape.common_ratio(over.variable))
    if over.lower != 0:
        return None
    return Kernel(
        named_law("Poisson", rate), rate**k / sp.factorial(k), sp.exp(rate), (), "the exponential series"
    )


def _geometric(shape: Shape, over: Range) -> Kernel | None:
    k, ratio = over.variable, _neat(shape.common_ratio(over.variable))
    if over.lower != 1 or ratio == 1:
        return None
    law = named_law("Geometric", 1 - ratio)
    return Kernel(law, ratio ** (k - 1), 1 / (1 - ratio), (1 - ratio, 1 + ratio), "the geometric series")


def _negative_binomial(shape: Shape, over: Range) -> Kernel | None:
    k, ratio = over.variable, _neat(shape.common_ratio(over.variable))
    found = _only(shape.gammas, k + 1)
    r = found[0] - k if found else ONE
    if over.lower != 0 or ratio == 1 or depends(r, k):
        return None
    ways = sp.binomial(k + r - 1, k) if r.is_integer else sp.gamma(k + r) / (sp.gamma(r) * sp.factorial(k))
    theorem = "the geometric series" if r == 1 else "the negative binomial series"
    law = named_law("NegativeBinomial", r, 1 - ratio)
    return Kernel(law, ways * ratio**k, (1 - ratio) ** -r, (r, 1 - ratio, 1 + ratio), theorem)
