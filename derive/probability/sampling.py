"""Sampling laws by closure facts: sums and multiples within a family, and the t, F and beta ratios."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import sympy as sp

from derive.algebra.functions import CDF, NamedLaw, named_law
from derive.algebra.sums import Mean, Minimum, Obs, Reduction, Total, depends, normal_form, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import Unsolved
from derive.model.families import law_of
from derive.model.law import Law, Support
from derive.probability.dependence import Setting
from derive.probability.law_lines import state_law, state_standardised
from derive.probability.polynomials import as_totals
from derive.probability.sampling_forms import added_up
from derive.probability.sampling_normal import (
    Squares,
    as_squares,
    chi_square,
    explain_independence,
    noncentral_chi_square,
    normal_law,
    squares_in,
    uncorrelated,
)
from derive.probability.tables import in_named_spreads
from derive.syntax import tree as t
from derive.work import Work, tree, words

HALF = sp.S.Half


class NoClosure(Unsolved):
    """No listed fact gives the law."""


@dataclass(frozen=True)
class Scaled:
    """The law of `shift + scale*V`, where V has the named law."""

    named: NamedLaw
    scale: sp.Expr = sp.S.One
    shift: sp.Expr = sp.S.Zero

    def moved(self, scale: sp.Expr = sp.S.One, shift: sp.Expr = sp.S.Zero) -> Scaled:
        return Scaled(self.named, scale * self.scale, scale * self.shift + shift)


ADDITIVE: dict[str, tuple[tuple[int, ...], str]] = {
    "Binomial": ((0,), "independent binomial counts with one success probability add their trials"),
    "Poisson": ((0,), "independent Poisson counts add, and so do their means"),
    "NegativeBinomial": ((0,), "independent waits with one success probability add their successes"),
    "Gamma": ((0,), "independent gamma variables with one rate add their shapes"),
    "Cauchy": ((0, 1), "independent Cauchy variables add their locations and their scales"),
    "Normal": ((0, 1), "independent normal variables add their means and their variances"),
}
"""The places of the parameters that add. The others must be equal."""

SPECIAL_CASES: dict[str, Callable[..., Scaled]] = {
    "Bernoulli": lambda p: Scaled(named_law("Binomial", 1, p)),
    "Exponential": lambda rate: Scaled(named_law("Gamma", 1, rate)),
    "ChiSquared": lambda k: Scaled(named_law("Gamma", k / 2, HALF)),
    "Geometric": lambda p: Scaled(named_law("NegativeBinomial", 1, p), shift=sp.S.One),
}


def sampling_law(expression: sp.Expr, work: Work) -> Law | None:
    """The statistic's law, with its steps on the board, or None if no closure fact gives it."""
    with work.attempt():
        if (found := scaled_law(expression, work)) is not None:
            return _as_law(found, expression, work)
    return None


def scaled_law(expression: sp.Expr, work: Work) -> Scaled | None:
    """Also where only a multiple of the statistic has a named law, as with a mean of counts."""
    if (memo := (scaled_law, expression)) not in work.memory:
        work.memory[memo] = _by_any_fact(expression, work) if work.problem.is_random(expression) else None
    return work.memory[memo]


def _by_any_fact(expression: sp.Expr, work: Work) -> Scaled | None:
    for fact in (_normal, _squares, _sum, _excess, _multiple, _student, _ratio, _noncentral):
        with work.attempt():
            return fact(expression, work)
    return None


def _normal(expression: sp.Expr, work: Work) -> Scaled:
    return Scaled(normal_law(expression, work))


def _squares(expression: sp.Expr, work: Work) -> Scaled:
    scale, freedom = chi_square(expression, work)
    return _absorbed(Scaled(named_law("ChiSquared", freedom), scale), expression, work)


def _noncentral(expression: sp.Expr, work: Work) -> Scaled:
    scale, law = noncentral_chi_square(expression, work)
    return Scaled(law, scale)


def _general(found: Scaled) -> Scaled:
    """As a member of the family that is closed under sums."""
    special = SPECIAL_CASES.get(found.named.family)
    return special(*found.named.parameters).moved(found.scale, found.shift) if special else found


def _absorbed(found: Scaled, expression: sp.Expr, work: Work) -> Scaled:
    """Take the multiple and the shift into the parameters, where the family allows."""
    signs, general = work.problem.signs, _general(found)
    scale, shift = tidy(general.scale, signs), tidy(general.shift, signs)
    family, parameters = general.named.family, general.named.parameters
    if found.scale == 1 and found.shift == 0:
        return found
    if family == "Cauchy" and (sign := signs.sign(scale)):
        law = named_law(family, shift + scale * parameters[0], sign * scale * parameters[1])
        reason = "the Cauchy family is closed under changes of location and scale"
    elif family == "Gamma" and shift == 0 and _is_positive(scale, work):
        law = _gamma(parameters[0], tidy(parameters[1] / scale, signs))
        reason = "a positive multiple of a gamma variable keeps its shape and divides its rate"
    else:
        return Scaled(found.named, tidy(found.scale, signs), tidy(found.shift, signs))
    state_law(expression, law := tidy(law, signs), reason, work)
    return Scaled(law)


def _is_positive(scale: sp.Expr, work: Work) -> bool:
    """A factor such as n - 1 is positive for all samples but the smallest."""
    if not work.problem.signs.positive(scale) and work.problem.signs.nonnegative(scale):
        work.require(*(part > 0 for part in scale.as_numer_denom()))
    return work.problem.signs.nonnegative(scale)


def _gamma(shape: sp.Expr, rate: sp.Expr) -> NamedLaw:
    if rate == HALF and (2 * shape).is_integer:
        return named_law("ChiSquared", 2 * shape)
    return named_law("Exponential", rate) if shape == 1 else named_law("Gamma", shape, rate)


def affine_parts(expression: sp.Expr, work: Work) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """The shift, the scale and the random core."""
    setting = Setting(work.problem)
    constant, random = setting.split(expression)
    if isinstance(random, Mean):
        return sp.S.Zero, constant / random.size, Total(*random.args)
    terms = sp.Add.make_args(random)
    fixed = sp.Add(*(term for term in terms if not setting.is_random(term)))
    if fixed == 0:
        return sp.S.Zero, constant, random
    shift, scale, core = affine_parts(random - fixed, work)
    return constant * (fixed + shift), constant * scale, core


def _multiple(expression: sp.Expr, work: Work) -> Scaled:
    shift, scale, core = affine_parts(expression, work)
    if core == expression or core.is_Mul:
        raise NoClosure
    found = _declared(core, work) if isinstance(core, sp.Symbol | Obs) else scaled_law(core, work)
    if found is None or (isinstance(core, sp.Symbol | Obs) and _general(found).named.family not in ADDITIVE):
        raise NoClosure
    return _absorbed(found.moved(scale, shift), expression, work)


def _declared(symbol: sp.Expr, work: Work) -> Scaled | None:
    variable = work.problem.variable(symbol)
    named = variable.named if variable and len(variable.symbols) == 1 else None
    if variable is None or named is None or work.problem.is_random(named):
        return None
    return Scaled(substitute(named, {variable.index: symbol.index}) if isinstance(symbol, Obs) else named)


def _term(term: sp.Expr, work: Work) -> Scaled:
    """One term's law, in a family that is closed under sums."""
    setting = Setting(work.problem)
    shift, scale, core = affine_parts(term, work)
    found = _declared(term, work) if isinstance(term, sp.Symbol | Obs) else None
    found = found or scaled_law(term, work)
    if found is None and setting.is_one_unit(term) and len(setting.variables(term)) == 1:
        found = _absorbed(_transformed(core, work).moved(scale, shift), term, work)
    if found is None or _general(found).named.family not in ADDITIVE:
        raise NoClosure
    return _general(found)


def _transformed(term: sp.Expr, work: Work) -> Scaled:
    """A function of one variable may have a named law once it is measured from the end of its range."""
    from derive.probability.laws import find_law

    support = find_law(term, work.scratch()).support
    ends = [(support.lower, 1), (support.upper, -1)]
    for end, side in dict.fromkeys([(sp.S.Zero, 1), *(pair for pair in ends if pair[0].is_finite)]):
        with work.attempt():
            named = find_law(side * (term - end), work).named
            if named is None or _general(Scaled(named)).named.family not in ADDITIVE:
                raise NoClosure
            return Scaled(named, sp.S(side), end)
    raise NoClosure


def _sum(expression: sp.Expr, work: Work) -> Scaled:
    setting = Setting(work.problem)
    if setting.ancestors(setting.variables(expression)):
        raise NoClosure
    if isinstance(expression, Total) and setting.has_independent_terms(expression):
        index, size, term = expression.index, expression.size, _term(expression.body, work)
        if any(depends(part, index) for part in _shared(term)):
            raise NoClosure
        return _added(expression, [term], lambda values: added_up(values[0], index, size), work)
    if not (expression.is_Add and all(map(setting.is_random, expression.args))):
        raise NoClosure
    if not all(setting.independent(a, b) for a, b in combinations(expression.args, 2)):
        raise NoClosure
    work.require(*setting.distinct_members(expression))
    terms = [_term(term, work) for term in expression.as_ordered_terms()]
    for other in terms[1:]:
        if other.named.family != terms[0].named.family or not all(
            is_zero(a - b, work.problem.signs) for a, b in zip(_shared(terms[0]), _shared(other), strict=True)
        ):
            raise NoClosure
    return _added(expression, terms, lambda values: sp.Add(*values), work)


def _excess(expression: sp.Expr, work: Work) -> Scaled:
    """A multiple of sum(Y_i) - n*min(Y_i), for exponential terms Y_i = g(X_i) that rise with X_i."""
    setting, signs = Setting(work.problem), work.problem.signs
    if len(extremes := expression.atoms(Minimum)) != 1:
        raise NoClosure
    [least], opened = extremes, normal_form(as_totals(expression, setting))
    totals, letter = list(opened.atoms(Total)), sp.Dummy(real=True)
    if (
        len(totals) != 1
        or totals[0].args[1:] != least.args[1:]
        or setting.ancestors(setting.variables(least))
    ):
        raise NoClosure
    total, size = totals[0], least.size
    excess = total - size * substitute(total.body, {least.body: least})
    scale = substitute(opened, {total: letter}).diff(letter)
    shift = tidy(sp.expand_mul(opened - scale * excess), signs)
    slope = substitute(total.body, {least.body: letter}).diff(letter).subs(letter, least.body)
    alike = setting.has_independent_terms(total) and setting.has_identical_terms(total)
    if (
        not (alike and signs.positive(slope))
        or scale.has(letter)
        or setting.is_random(sp.Tuple(scale, shift))
    ):
        raise NoClosure
    term = _term(total.body, work)
    if term.named.family != "Gamma" or term.named.parameters[0] != 1 or term.scale != 1:
        raise NoClosure
    work.require(size > 1)
    law = _gamma(size - 1, term.named.parameters[1])
    reason = words(
        "the law has no memory, so the other {} terms exceed the least by independent exponentials", size - 1
    )
    state_law(excess, law, reason, work)
    return _absorbed(Scaled(law, scale, shift), expression, work)


def _shared(term: Scaled) -> list[sp.Expr]:
    places, _ = ADDITIVE[term.named.family]
    return [term.scale, *(value for place, value in enumerate(term.named.parameters) if place not in places)]


def _added(
    expression: sp.Expr, terms: Sequence[Scaled], add: Callable[[list[sp.Expr]], sp.Expr], work: Work
) -> Scaled:
    first, signs = terms[0], work.problem.signs
    places, reason = ADDITIVE[first.named.family]
    parameters = [
        tidy(add([term.named.parameters[place] for term in terms]), signs) if place in places else value
        for place, value in enumerate(first.named.parameters)
    ]
    law = _gamma(*parameters) if first.named.family == "Gamma" else named_law(first.named.family, *parameters)
    found = Scaled(law, first.scale, tidy(add([term.shift for term in terms]), signs))
    each = words("each term is {}; ", first.named) if len(set(terms)) == 1 and found == Scaled(law) else ()
    if first.named.family == "NegativeBinomial" and found.shift != 0:
        reason += "; this law counts only the failures, and a geometric one all the trials"
    state_law((expression - found.shift) / found.scale, law, (*each, reason), work)
    return found


def _quotient(expression: sp.Expr, work: Work) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """The constant, and the random factors above and below the bar."""
    constant, random = Setting(work.problem).split(expression)
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(random)]
    top = sp.Mul(*(base**power for base, power in powers if not power.is_negative))
    bottom = sp.Mul(*(base**-power for base, power in powers if power.is_negative))
    if top == 1 or bottom == 1:
        raise NoClosure
    return constant, top, bottom


def _student(expression: sp.Expr, work: Work) -> Scaled:
    """A symmetric numerator hides the sign of the denominator, so only the denominator's square matters."""
    constant, top, bottom = _quotient(expression, work)
    problem, square = work.problem, sp.Mul(*(factor**2 for factor in sp.Mul.make_args(bottom)))
    numerator = as_squares(top, problem)
    tied = _tied_squares(numerator.statistic, square, work)
    work.require(*Setting(problem).distinct_members(expression))
    variance = normal_law(top, work).parameters[1]
    spread = sp.sqrt(variance)
    unit = t.Div(tree(top), tree(spread)) if spread != 1 else tree(top)
    if spread != 1:
        state_standardised(unit, spread, variance, "divide by the standard deviation", work)
    scale, freedom = _as_chi_square(square, work)
    explain_independence(tied, work)
    multiple = _root(constant**2 * spread**2 / (scale * freedom), work)
    law = named_law("StudentT", freedom)
    reason = "a standard normal variable over the root of an independent chi-square per degree of freedom"
    state_law(in_named_spreads(expression / multiple, work), law, reason, work)
    if freedom == 1 and not bottom.has(sp.Pow, sp.Abs):
        law = named_law("Cauchy", 0, multiple)
        state_law(expression, law, "the t law with 1 degree of freedom is Cauchy's", work)
        return Scaled(law)
    return Scaled(law, multiple)


def _root(square: sp.Expr, work: Work) -> sp.Expr:
    return tidy(sp.sqrt(tidy(square, work.problem.signs)), work.problem.signs)


def _as_chi_square(expression: sp.Expr, work: Work) -> tuple[sp.Expr, sp.Expr]:
    """The scale and degrees of freedom of a sum of normal squares, or of any gamma variable."""
    with work.attempt():
        return chi_square(expression, work)
    found = _term(expression, work)
    if found.named.family != "Gamma" or found.shift != 0 or found.scale != 1:
        raise NoClosure
    shape, rate = found.named.parameters
    if rate != HALF:
        reason = words("a gamma variable with rate {} is chi-square", HALF)
        state_law(2 * rate * expression, named_law("ChiSquared", 2 * shape), reason, work)
    return 1 / (2 * rate), 2 * shape


def _tied_squares(first: sp.Expr, second: sp.Expr, work: Work) -> list[tuple[Squares, Squares]]:
    """The pairs of squares whose covariance of 0 makes the two independent. It raises if they are not."""
    problem = work.problem
    if Setting(problem).independent(first, second):
        return []
    pairs = [(a, b) for (_, a), (_, b) in product(squares_in(first, problem), squares_in(second, problem))]
    if not all(uncorrelated(a, b, problem) for a, b in pairs):
        raise NoClosure
    return pairs


def _ratio(expression: sp.Expr, work: Work) -> Scaled:
    constant, top, bottom = _quotient(expression, work)
    share = bottom.is_Add and top in bottom.args
    rest, signs = bottom - top if share else bottom, work.problem.signs
    tied = _tied_squares(top, rest, work)
    work.require(*Setting(work.problem).distinct_members(expression))
    (top_scale, above), (bottom_scale, below) = _as_chi_square(top, work), _as_chi_square(rest, work)
    explain_independence(tied, work)
    if not share:
        law, multiple = named_law("F", above, below), constant * top_scale * above / (bottom_scale * below)
        reason = "a ratio of independent chi-square variables, each over its degrees of freedom"
    elif is_zero(top_scale - bottom_scale, signs):
        law, multiple = named_law("Beta", above / 2, below / 2), constant
        reason = "one gamma variable's share of its sum with an independent one of the same rate"
    else:
        raise NoClosure
    multiple = tidy(multiple, signs)
    state_law(in_named_spreads(expression / multiple, work), law, reason, work)
    return Scaled(law, multiple)


def _as_law(found: Scaled, expression: sp.Expr, work: Work) -> Law:
    problem = work.problem
    taken = {symbol.name for symbol in sp.Tuple(found.named, found.scale, found.shift).atoms(sp.Symbol)}
    letter = next(
        name for name in ("t" if expression.has(Reduction) else "y", *"uvw", "y_0") if name not in taken
    )
    law = law_of(found.named, sp.Symbol(letter, real=True))
    if found == Scaled(found.named):
        return law
    sign = problem.signs.sign(found.scale)
    if sign is None or (law.discrete and abs(found.scale) != 1):
        raise NoClosure
    density = law.at((law.point - found.shift) / found.scale) / (sign * found.scale)
    ends = [
        found.shift + found.scale * end if end.is_finite else sign * end
        for end in (law.support.lower, law.support.upper)
    ]
    changes = ["location"] * (found.shift != 0) + ["scale"] * (found.scale != 1)
    work.say("Undoing that change of {} gives the law of {}.", " and ".join(changes), expression)
    support = replace(Support(*ends[::sign]), discrete=law.discrete)
    cdf = CDF(found.named, (law.point - found.shift) / found.scale) if sign > 0 and not law.discrete else None
    return Law(law.points, tidy(density, problem.signs), (support,), cdf=cdf)
