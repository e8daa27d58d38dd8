"""A law that is stated by its moment generating function, and the law that the uniqueness theorem then gives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import sympy as sp

from derive.algebra.functions import NamedLaw, named_law
from derive.algebra.signs import Signs
from derive.algebra.tidy import is_zero, tidy
from derive.errors import InputError
from derive.model.families import bounds_of, entry, law_of, tabulated, whole_parameters
from derive.model.law import Generating, Law
from derive.model.own_laws import combined, is_assumption, shifted
from derive.model.ranges import links_of
from derive.model.spellings import names_in
from derive.notation.arrange import arrange
from derive.notation.read import Reader
from derive.notation.symbols import Symbols
from derive.syntax import tree as t
from derive.syntax.catalogue import FAMILIES
from derive.syntax.spelling import plain

KNOWN = {
    "Bernoulli": ("1 - p + p*exp(t)", "m"),
    "Binomial": ("(1 - p + p*exp(t))^n", "m^2/(m - v); 1 - v/m"),
    "Poisson": ("exp(lambda*(exp(t) - 1))", "m"),
    "Geometric": ("p*exp(t)/(1 - (1 - p)*exp(t))", "1/m"),
    "NegativeBinomial": ("(p/(1 - (1 - p)*exp(t)))^r", "m^2/(v - m); m/v"),
    "Normal": ("exp(mu*t + s2*t^2/2)", "m; v"),
    "Exponential": ("lambda/(lambda - t)", "1/m"),
    "ChiSquared": ("(1 - 2*t)^(-k/2)", "m"),
    "Gamma": ("(beta/(beta - t))^alpha", "m^2/v; m/v"),
    "Uniform": ("(exp(b*t) - exp(a*t))/((b - a)*t)", "m - sqrt(3)*d; m + sqrt(3)*d"),
    "Laplace": ("exp(mu*t)/(1 - s^2*t^2)", "m; d/sqrt(2)"),
    "InverseGaussian": ("exp((lambda/mu)*(1 - sqrt(1 - 2*mu^2*t/lambda)))", "m; m^3/v"),
}
"""Each family's generating function, and its parameters from its mean m, variance v and standard deviation d."""
ARGUMENT_LETTERS = ("t", "s", "u", "z", "theta")
MOST_OUTCOMES = 200
MEND = "Mend the formula: it must be E[exp(t*X)]."


def is_generating(call: t.Call) -> bool:
    return call.name.lower() == "mgf"


def read_generating(call: t.Call, points: tuple[sp.Symbol, ...], reader: Reader) -> Generating:
    if not call.args or len(points) > 1:
        raise InputError(
            "mgf takes the formula of one variable.", "Write X ~ mgf(1/(1 - t), t < 1).", call.span
        )
    names, written = names_in(call.args[:1]), call.args[0]
    letter = next((each for each in ARGUMENT_LETTERS if t.Sym(each) in names), None)
    if letter is None:
        raise InputError("This formula has no t.", "Write it in t, as in mgf(1/(1 - t), t < 1).", call.span)
    argument = sp.Symbol(letter, real=True)
    reader = replace(reader, bound={**reader.bound, letter: argument})
    formula = reader.number(written)
    if isinstance(formula, sp.Piecewise):
        formula = _beside_zero(formula, argument, call)
        written = arrange(formula)
    links = list(links_of(call.args[1:]))
    assumed = tuple(each for each in links if is_assumption(each, [argument]))
    ranges = (reader.condition(each) for each in links if each not in assumed and not _is_whole_line(each))
    stated = tuple(part for each in ranges for part in sp.And.make_args(each) if not isinstance(part, sp.Ne))
    if any(each.subs(argument, 0) is sp.false for each in stated):
        raise InputError(f"The range of {letter} must have 0 inside it.", "Mend or remove it.", call.span)
    found = Generating(formula, argument, written, tuple(e for e in stated if e is not sp.true), assumed)
    _check(found, call)
    return replace(found, law=_identified(formula, argument, points[0], call))


def unknown_law(call: t.Call) -> InputError:
    cause = "A law that rests on another variable must be known, and this is no listed family's generating function."
    return InputError(cause, "Write it with pdf(...) or pmf(...).", call.span)


def _is_whole_line(node: t.Node) -> bool:
    return isinstance(node, t.Rel) and node.operands[-1] in (t.Sym("R"), t.Sym("Reals"))


def _beside_zero(formula: sp.Piecewise, argument: sp.Symbol, call: t.Call) -> sp.Expr:
    tiny = sp.Rational(1, 10**9)
    cases = [value for value, when in formula.args if when.subs(argument, tiny) is not sp.false]
    if not cases:
        raise InputError("A generating function is finite on both sides of 0.", MEND, call.span)
    return cases[0]


@lru_cache(256)
def raw_moment(formula: sp.Expr, argument: sp.Symbol, order: int) -> sp.Expr:
    """The derivative at 0, which is read from the series where the formula is 0/0 there."""
    if is_regular(formula, argument):
        return tidy(formula.diff(argument, order).subs(argument, 0))
    series = sp.series(formula, argument, 0, order + 1).removeO().expand()
    if not series.is_polynomial(argument):
        return sp.zoo
    return tidy(series.coeff(argument, order) * sp.factorial(order))


def two_moments(found: Generating, symbol: sp.Expr, statement: t.Node) -> Iterator[t.Rel]:
    for order in (1, 2):
        value = arrange(raw_moment(found.formula, found.argument, order))
        yield t.Rel((t.Call("E", (arrange(symbol**order),)), value), ("=",), span=statement.span)


def is_regular(formula: sp.Expr, argument: sp.Symbol) -> bool:
    bases = (each.base for each in formula.atoms(sp.Pow) if each.exp.is_negative)
    return all(base.subs(argument, 0) != 0 for base in bases)


def _check(found: Generating, call: t.Call) -> None:
    """What every generating function satisfies: M(0) = 1, and no square has a negative mean."""
    formula, argument = found.formula, found.argument
    if not is_zero((mass := raw_moment(formula, argument, 0)) - 1):
        value = plain(arrange(mass)) if mass.is_finite is not False else "not finite"
        raise InputError(f"A moment generating function is 1 at 0, and this is {value}.", MEND, call.span)
    count = 5 if formula.free_symbols == {argument} else 3
    moments = [raw_moment(formula, argument, order) for order in range(count)]
    kinked = formula.has(sp.Abs, sp.sign, sp.floor, sp.ceiling, sp.Min, sp.Max, sp.Piecewise)
    if kinked or sp.Tuple(*moments).has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
        raise InputError("A moment generating function is smooth at 0, and this is not.", MEND, call.span)
    variance = tidy(moments[2] - moments[1] ** 2)
    if variance.is_negative:
        cause = f"No law has this generating function: its variance would be {plain(arrange(variance))}."
        raise InputError(cause, MEND, call.span)
    is_constant = variance == 0 and is_zero(formula - sp.exp(moments[1] * argument))
    if (variance == 0 and not is_constant) or (
        count == 5 and sp.Matrix(3, 3, lambda i, j: moments[i + j]).det().evalf(30, chop=True).is_negative
    ):
        raise InputError("No law has this generating function: its moments cannot all hold.", MEND, call.span)


def _identified(formula: sp.Expr, argument: sp.Symbol, point: sp.Symbol, call: t.Call) -> Law | None:
    if named := _family_of(formula, argument):
        return law_of(named, point)
    if rows := _outcomes(formula, argument):
        if any(mass.is_negative for _, mass in rows):
            cause = "No law has this generating function: a value would have a negative probability."
            raise InputError(cause, MEND, call.span)
        return tabulated((point,), [((value,), mass) for value, mass in rows])
    shift = _shift(formula, argument)
    if shift != 0 and (named := _family_of(formula * sp.exp(-shift * argument), argument)):
        law = law_of(named, point)
        return shifted(law, shift, sp.S.One, point) if shift.is_integer or not law.discrete else None
    return _mixture(formula, argument, point, call)


def _family_of(formula: sp.Expr, argument: sp.Symbol) -> NamedLaw | None:
    """The mean and variance say which member of a family it could be, and the whole formula whether it is."""
    mean = raw_moment(formula, argument, 1)
    variance = sp.factor(raw_moment(formula, argument, 2) - mean**2)
    if variance == 0:
        return None
    summary = Reader(Symbols(), bound={"m": mean, "v": variance, "d": _root(variance)})
    matches = []
    for family, (_, parameters) in KNOWN.items():
        values = [sp.factor(summary.number(entry(text))) for text in parameters.split("; ")]
        named = named_law(family, *values)
        if _is_allowed(named) and _same(formula, of_family(named, argument), argument):
            matches.append(named)
    # In letters, Binomial(n, p) has the formula of NegativeBinomial(-n, 1/(1 - p)) too.
    return min(matches, key=lambda named: sp.count_ops(named.parameters), default=None)


def of_family(named: NamedLaw, argument: sp.Symbol) -> sp.Expr:
    values = dict(zip(FAMILIES[named.family].parameters.split(), named.parameters, strict=True))
    return Reader(Symbols(), bound={**values, "t": argument}).number(entry(KNOWN[named.family][0]))


def _root(square: sp.Expr) -> sp.Expr:
    """Of (b - a)^2 it is b - a: a range is written in the order of the alphabet."""

    def opened(size: sp.Expr) -> sp.Expr:
        last = max(size.free_symbols, key=str)
        return -size if size.diff(last).is_negative else size

    return sp.sqrt(square).replace(sp.Abs, opened)


def _is_allowed(named: NamedLaw) -> bool:
    if named.has(sp.zoo, sp.nan, sp.I) or any(
        e.is_number and not e.is_integer for e in whole_parameters(named)
    ):
        return False
    return all(Signs().possible(bound.quantity) - {-1, 0} for bound in bounds_of(named))


def _same(first: sp.Expr, second: sp.Expr, argument: sp.Symbol) -> bool:
    """Both are 1 at 0, so they are equal if their logarithms have one slope, which has no roots to denest."""
    gap = _log_slope(first, argument) - _log_slope(second, argument)
    letters = sorted(gap.free_symbols - {argument}, key=str)
    trial = {letter: sp.Rational(2 + place, 11 + 2 * place) for place, letter in enumerate(letters)}
    value = gap.xreplace({**trial, argument: sp.Float("0.0137", 40)}).evalf(40)
    return bool(value.is_finite and abs(value) < 1e-25) and (is_zero(gap) or sp.simplify(gap) == 0)


def _log_slope(formula: sp.Expr, argument: sp.Symbol) -> sp.Expr:
    if formula.is_Mul:
        return sp.Add(*(_log_slope(factor, argument) for factor in formula.args))
    if formula.is_Pow and not formula.exp.has(argument):
        return formula.exp * _log_slope(formula.base, argument)
    return formula.diff(argument) / formula


def _outcomes(formula: sp.Expr, argument: sp.Symbol) -> list[tuple[sp.Expr, sp.Expr]]:
    """In a finite sum of exponentials, the coefficient of exp(x*t) is the probability of x."""
    if any(each.exp.is_Integer and each.exp > MOST_OUTCOMES for each in formula.atoms(sp.Pow)):
        return []
    masses: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(sp.expand(formula.rewrite((sp.cosh, sp.sinh), sp.exp))):
        mass, rest = term.as_independent(argument, as_Add=False)
        if (value := sp.cancel(_log_slope(rest, argument))).has(argument):
            return []
        masses[value] = masses.get(value, sp.S.Zero) + mass * rest.subs(argument, 0)
    ordered = sorted(masses, key=None if all(each.is_number for each in masses) else sp.default_sort_key)
    return [(value, masses[value]) for value in ordered if masses[value] != 0]


def _shift(formula: sp.Expr, argument: sp.Symbol) -> sp.Expr:
    """The c of a factor exp(c*t)."""
    terms = sp.Add.make_args(sp.expand_mul(_log_slope(formula, argument), deep=False))
    return sp.Add(*(term for term in terms if not term.has(argument)))


def _mixture(formula: sp.Expr, argument: sp.Symbol, point: sp.Symbol, call: t.Call) -> Law | None:
    terms, parts = sp.Add.make_args(sp.expand_mul(formula, deep=False)), []
    for term in terms if len(terms) > 1 else ():
        weight = raw_moment(term, argument, 0)
        if (
            not weight.is_finite
            or weight.is_nonpositive
            or not (named := _family_of(term / weight, argument))
        ):
            return None
        parts.append((weight, law_of(named, point)))
    if len({part.discrete for _, part in parts}) != 1:
        return None
    return replace(combined(parts, call), components=tuple(parts))


def where_finite(found: Generating) -> list[sp.Basic] | None:
    """The stated range, inside the nearest poles and branch points. None where those cannot be told."""
    argument, conditions = found.argument, list(found.ranges)
    for base in dict.fromkeys(_critical(found.formula, argument)):
        if (start := tidy(base.subs(argument, 0))) == 0:
            continue
        inner = (argument, sp.exp(argument), sp.exp(-argument), argument**2)
        if all((base.diff(argument) / each.diff(argument)).simplify().has(argument) for each in inner):
            return conditions or None
        conditions.append(base * start > 0)
    return conditions


def _critical(formula: sp.Expr, argument: sp.Symbol) -> Iterator[sp.Expr]:
    """The factors whose zeros the formula cannot pass."""
    for part in sp.preorder_traversal(formula):
        if isinstance(part, sp.log) or (
            part.is_Pow and not (part.exp.is_integer and part.exp.is_nonnegative)
        ):
            for factor in sp.Mul.make_args(sp.factor(part.args[0])):
                base = factor.base if factor.is_Pow else factor
                if base.has(argument) and not base.is_positive:
                    yield base
        elif isinstance(part, sp.gamma) and part.has(argument):
            yield part.args[0]
        elif isinstance(part, sp.tan) and part.has(argument):
            yield sp.cos(part.args[0])
