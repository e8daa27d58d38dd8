"""A statistic as a function of averages and quantiles, and where each of those settles."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import sympy as sp

from derive.algebra.functions import Indicator, named_law
from derive.algebra.limits import INFINITIES, leading_term, limit_of
from derive.algebra.ranges import positive
from derive.algebra.signs import Signs
from derive.algebra.sums import (
    Maximum,
    Mean,
    Median,
    Minimum,
    Obs,
    Product,
    Reduction,
    Total,
    depends,
    substitute,
)
from derive.algebra.tidy import expand_logs, is_zero, tidy
from derive.errors import Undefined, Unsolved
from derive.model.families import law_of
from derive.model.law import Law
from derive.model.problem import Variable
from derive.probability.dependence import Setting
from derive.probability.moments import expectation
from derive.probability.order import population_median, term_law
from derive.probability.polynomials import is_nested, multiplied_out
from derive.probability.sampling import ADDITIVE, SPECIAL_CASES, Scaled
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, tree, words

NEARBY = sp.Rational(1, 10**12)


@dataclass(frozen=True)
class Smooth:
    """The statistic is `function` with each letter replaced by its `parts` entry."""

    function: sp.Expr
    parts: dict[sp.Symbol, Reduction]

    @property
    def statistic(self) -> sp.Expr:
        return substitute(self.function, self.parts)


def as_sums_of_terms(expression: sp.Basic, size: sp.Symbol, work: Work) -> sp.Basic:
    """X ~ Binomial(n, p) is a sum of n independent terms, and so is any law whose additive parameter is c*n."""
    for variable in work.problem.variables_in(expression):
        named = variable.named if variable.index is None else None
        if named is None or not named.has(size):
            continue
        scaled = (
            SPECIAL_CASES[named.family](*named.parameters) if named.family == "ChiSquared" else Scaled(named)
        )
        places = ADDITIVE.get(scaled.named.family, ((), ""))[0]
        shares = [
            tidy(each / size) if k in places else each for k, each in enumerate(scaled.named.parameters)
        ]
        if any(each.has(size) for each in shares):
            raise Unsolved(
                spoken(words("{} is not a sum of {} terms with a fixed law.", variable.symbol, size))
            )
        symbols, term = work.problem.symbols, named_law(scaled.named.family, *shares)
        index, point = symbols.index("i"), symbols.fresh(["z", "w", "v"])
        member = Obs(symbols.fresh([point.name.upper()]), index)
        symbols.sizes.setdefault("i", size)
        symbols.indexed.update({point.name: "i", member.base.name: "i"})
        work.problem = work.problem.declaring(
            Variable((member,), (Obs(point, index),), law_of(term, point), index, size)
        )
        work.say(
            "{} has the law of {}, for independent {}.",
            variable.symbol,
            Total(member, index, size),
            t.relation(tree(member), "~", tree(term)),
        )
        expression = substitute(expression, {variable.symbol: Total(member, index, size)})
    return expression


def drop_passing_conditions(size: sp.Symbol, work: Work) -> None:
    """A condition such as n > 2 holds in the end, so it is none on a limit. One that fails in the end voids it."""
    for condition in [each for each in work.conditions if depends(each, size) and not each.has(Reduction)]:
        if not isinstance(condition, sp.Lt | sp.Le | sp.Gt | sp.Ge):
            continue
        uppers = condition.gts.args if isinstance(condition.gts, sp.Min) else [condition.gts]
        lowers = condition.lts.args if isinstance(condition.lts, sp.Max) else [condition.lts]
        gaps = [_in_the_end(upper - lower, size, work) for upper in uppers for lower in lowers]
        signs = {None if gap is None else work.problem.signs.sign(gap) for gap in gaps}
        if -1 in signs:
            raise Unsolved(spoken(words("The formula needs {}, which fails for large {}.", condition, size)))
        if signs == {1}:
            work.conditions.remove(condition)
            _keep_what_lasts([gap for gap in gaps if gap is not None], size, work)


def _keep_what_lasts(gaps: list[sp.Expr], size: sp.Symbol, work: Work) -> None:
    """t > 1/n holds in the end only if t > 0, which the board knows from that very condition."""
    problem = work.problem
    lasting = Signs(each for each in problem.signs.facts if not depends(each, size))
    for gap in gaps:
        free = gap.free_symbols - {size, *problem.law_letters}
        condition = positive(gap, Signs() if free else lasting)
        if condition != sp.true and condition not in work.conditions:
            work.conditions.append(condition)


def _in_the_end(gap: sp.Expr, size: sp.Symbol, work: Work) -> sp.Expr | None:
    """Something with the sign that the gap has for large sizes."""
    if (leading := leading_term(gap, size)) is not None:
        return leading
    with suppress(Unsolved, Undefined):
        limit = limit_of(gap, size, sp.oo, work.problem.signs)
        return sp.sign(limit) if limit in INFINITIES else limit
    return None


def in_averages(statistic: sp.Expr, work: Work) -> Smooth:
    if (Smooth, statistic) not in work.memory:
        work.memory[Smooth, statistic] = _in_averages(statistic, work)
    return work.memory[Smooth, statistic]


def _in_averages(statistic: sp.Expr, work: Work) -> Smooth:
    setting, signs = Setting(work.problem), work.problem.signs

    def averaged(part: sp.Basic) -> sp.Basic:
        if not setting.is_random(part) or not part.args or isinstance(part, Obs):
            return part
        if is_nested(part, setting) and (known := _about_true_means(part, work)) is not None:
            return averaged(known)
        if is_nested(part, setting):
            flat = multiplied_out(part, setting)
            if any(not setting.is_term_of(each) for each in setting.reductions(flat)):
                raise Unsolved(spoken(words("{} is no function of sample averages.", part)))
            return averaged(flat)
        if isinstance(part, Product) and signs.positive(part.body):
            return sp.exp(part.size * Mean(expand_logs(sp.log(part.body), signs), *part.args[1:]))
        if isinstance(part, Total):
            return part.size * Mean(*part.args)
        return part if isinstance(part, Reduction) else part.func(*map(averaged, part.args))

    whole = averaged(statistic)
    reductions = sorted(setting.reductions(whole), key=sp.count_ops)
    subscripts = [f"_{place}" * (len(reductions) > 1) for place in range(1, len(reductions) + 1)]
    letters = [
        work.problem.symbols.fresh([letter + subscript for letter in "uvw"], **_sign_of(each, signs))
        for subscript, each in zip(subscripts, reductions, strict=True)
    ]
    function = substitute(whole, dict(zip(reductions, letters, strict=True)))
    if setting.is_random(function):
        raise Unsolved(
            "A single observation does not settle as the sample grows: use sums, means or quantiles."
        )
    for each in reductions:
        if not (setting.has_independent_terms(each) and setting.has_identical_terms(each)):
            raise Unsolved("The terms are not independent with one law, which the limit theorems here need.")
    return Smooth(tidy(function, signs), dict(zip(letters, reductions, strict=True)))


def _about_true_means(total: Reduction, work: Work) -> sp.Expr | None:
    """A sum of squares or products of deviations changes by a bounded amount when X-bar becomes mu."""
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(total.body)]
    means = Setting(work.problem).reductions(total.body)
    deviations = [mean.body - mean for mean in means if isinstance(mean, Mean) and mean.size == total.size]
    if sum(power for _, power in powers) != 2 or any(
        base not in deviations or power < 0 for base, power in powers
    ):
        return None
    known = total.over(total.body.xreplace({mean: expectation(mean.body, work) for mean in means}))
    work.say(
        "In a large sample {} can be replaced by {}: the difference stays bounded while they grow.",
        total,
        known,
    )
    return known


def _sign_of(reduction: Reduction, signs: Signs) -> dict[str, bool]:
    return {"positive": True} if signs.positive(reduction) else {}


@contextmanager
def needing_moments(smooth: Smooth) -> Iterator[None]:
    """A moment that does not exist settles the matter for an average itself, but not for a function of it."""
    try:
        yield
    except Undefined as cause:
        [letter, *others] = smooth.parts
        if not others and smooth.function.diff(letter).is_number:
            raise
        raise Unsolved(f"The limit theorems need a moment that this law lacks. {cause}") from None


def _check_no_jump(law: Law, median: sp.Expr, signs: Signs) -> None:
    """Beside a gap the median is not unique, and at a jump the sample median is not nearly normal."""
    if law.density.has(sp.Piecewise, Indicator):
        left, right = (law.at(median + side * NEARBY) for side in (-1, 1))
        switches = (
            substitute(each.lhs - each.rhs, {law.point: median}) for each in law.density.atoms(sp.Rel)
        )
        is_joined = left.is_number and right.is_number and left > 0 and abs(left - right) < sp.sqrt(NEARBY)
        if not is_joined and any(is_zero(each, signs) for each in switches):
            raise Unsolved("The density changes its formula at the median, where it may jump or vanish.")


def population_value(reduction: Reduction, work: Work) -> tuple[sp.Expr, str]:
    """Its limit in probability, with the theorem that says so."""
    if isinstance(reduction, Mean):
        return expectation(reduction.body, work), "the law of large numbers"
    if isinstance(reduction, Median):
        median = population_median(reduction, work)
        _check_no_jump(term_law(reduction, work), median, work.problem.signs)
        return median, "the sample median tends to the law's median"
    if isinstance(reduction, Minimum | Maximum):
        law = term_law(reduction, work)
        end = law.support.lower if isinstance(reduction, Minimum) else law.support.upper
        if law.discrete:
            # On the end of its parameter's range a law, such as Bernoulli(0), no longer fills its support.
            mass = tidy(law.at(end if end.is_finite else law.support.lower + 1), work.problem.signs)
            if is_zero(mass, work.problem.signs):
                raise Unsolved("The end of the support has probability 0.")
        return end, "some observation comes as close as you like to the end of the support"
    raise Unsolved(spoken(words("The limit of {} is out of reach.", reduction)))
