"""Limits: of a formula, of a statistic in probability, and of a probability by the two limit theorems."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import sympy as sp

from derive.algebra.functions import Indicator, NamedLaw, Phi, named_law
from derive.algebra.limits import INFINITIES, leading_term, limit_of
from derive.algebra.rational import as_ratio
from derive.algebra.signs import Signs
from derive.algebra.sums import Reduction, depends, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import InputError, Undefined, Unsolved
from derive.inference.estimators.asymptotics import NOT_SMOOTH, delta_variance, estimated_by_likelihood
from derive.inference.estimators.large_samples import (
    as_sums_of_terms,
    in_averages,
    needing_moments,
    population_value,
)
from derive.inference.estimators.sampling import parameters_fixed
from derive.model.families import bounds_of
from derive.probability.dependence import Setting
from derive.probability.moments import opened, read_statistic
from derive.probability.rewriting import continued
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.work import Result, Work, tree, words


def limit(call: t.Call, work: Work) -> Result:
    match call.args[1]:
        case t.Rel(operands=(name, towards), signs=("->" | "=",)) if isinstance(work.read(name), sp.Symbol):
            variable, point = work.read(name), work.reader.number(towards)
        case other:
            raise InputError(
                "A limit needs its variable and where it goes.", "Write Limit[EXPR, n -> oo].", other.span
            )
    body, growing = call.args[0], point == sp.oo and variable in work.problem.symbols.sizes.values()
    if point == sp.oo and isinstance(body, t.Call) and body.name == "P" and body.given is None:
        with work.attempt(), _not_decisive():
            event = as_sums_of_terms(work.reader.condition(body.args[0]), variable, work)
            return Result(_of_probability(call, event, variable, work))
    if isinstance(body, t.Call) and body.name == "Distribution":
        return _of_law(call, work.read(body), variable, point, work)
    try:
        expression = read_statistic(body, work)
        if not _moves_with(variable, expression, body, work):
            expression = work.reader.number(body)
    except Unsolved:
        if not growing or (target := estimated_by_likelihood(body, work)) is None:
            raise
        work.given(t.relation(call, "=", tree(target)), "in a regular model the MLE is consistent")
        return Result(target)
    random = _moves_with(variable, expression, body, work)
    with parameters_fixed(work):
        if random and point == sp.oo:
            value = _in_probability(call, as_sums_of_terms(expression, variable, work), variable, work)
        elif random:
            raise Unsolved("A statistic's limit is taken as a sample size grows: write n -> oo.")
        else:
            value = _of_formula(call, expression, variable, point, work)
    if value in INFINITIES:
        raise Undefined(spoken(words("The limit is infinite: it tends to {}.", value)))
    _conclusion(body, value, random, work)
    return Result(value)


def _moves_with(letter: sp.Symbol, statistic: sp.Expr, typed: t.Node, work: Work) -> bool:
    """Whether the statistic's law changes with the letter. If not, its sums are constants in the limit."""
    variables = work.problem.variables_in(statistic)
    if any(isinstance(part, t.Call) and part.given for part in t.walk(typed)):
        return any(depends(each.size, letter) for each in variables)
    if work.problem.is_random(work.reader.number(typed)):
        variables += Setting(work.problem).ancestors(variables)
    return any(
        depends(each.size, letter) or (each.law and letter in each.law.free_symbols) for each in variables
    )


@contextmanager
def _not_decisive() -> Iterator[None]:
    """A probability may have a limit though the statistic has no moments."""
    try:
        yield
    except Undefined as cause:
        raise Unsolved(str(cause)) from None


def _is_nested(call: t.Call) -> bool:
    return any(isinstance(part, t.Call) and part.name in QUESTIONS for part in t.walk(call.args[0]))


def _of_law(call: t.Call, law: sp.Basic, variable: sp.Symbol, point: sp.Expr, work: Work) -> Result:
    """Each parameter's limit, where those are still a law of the family."""
    if not isinstance(law, NamedLaw) or any(depends(each, variable) for each in law.atoms(Reduction)):
        raise Unsolved("The limit of a law is found only for a named family whose parameters have limits.")
    values = [limit_of(each, variable, point, work.problem.signs) for each in law.parameters]
    limiting = named_law(law.family, *values)
    if sp.Tuple(*values).has(*INFINITIES) or any(is_zero(bound.quantity) for bound in bounds_of(limiting)):
        raise Unsolved(
            spoken(words("The parameters tend to {}, which is no law of this family.", sp.Tuple(*values)))
        )
    for parameter, value in zip(law.parameters, values, strict=True):
        if parameter != value:
            work.claim(
                t.relation(replace(call, args=(tree(parameter), call.args[1])), "=", tree(value)),
                "take the limit",
            )
    return Result(limiting)


def _conclusion(body: t.Node, value: sp.Expr, of_statistic: bool, work: Work) -> None:
    if of_statistic and depends(value, *sp.Tuple(*work.problem.parameters).free_symbols):
        work.remark("The limit is in probability, so {} is a consistent estimator of {}.", body, value)
    elif isinstance(body, t.Call) and body.name == "MSE" and value == 0:
        work.remark("Its mean squared error tends to 0, so {} is consistent for {}.", *body.args)
    elif isinstance(body, t.Call) and body.name == "Bias" and value == 0:
        work.remark("{} is asymptotically unbiased for {}.", *body.args)


def _of_formula(
    call: t.Call, expression: sp.Expr, variable: sp.Symbol, point: sp.Expr, work: Work
) -> sp.Expr:
    if any(depends(each, variable) for each in expression.atoms(Reduction)):
        raise Unsolved(
            "The limit depends on how the covariates behave as the sample grows, which is not stated."
        )
    value = limit_of(expression, variable, point, work.problem.signs)
    chain = work.chain(call)
    if _is_nested(call):
        chain = continued(work, call, replace(call, args=(tree(expression), call.args[1])), "from above")
    leading = leading_term(expression, variable) if point == sp.oo else None
    if leading is not None and depends(leading, variable):
        shown = replace(call, args=(tree(tidy(leading, work.problem.signs)), call.args[1]))
        chain.equals(shown, words("keep the highest powers of {}", variable))
    rational = leading is not None and not depends(leading, variable)
    chain.equals(
        value, words("the ratio of the highest powers of {}", variable) if rational else "take the limit"
    )
    return value


def _centres(parts: dict[sp.Symbol, Reduction], size: sp.Symbol, work: Work) -> dict[sp.Symbol, sp.Expr]:
    centres = {}
    for letter, part in parts.items():
        if part.size != size:
            raise Unsolved(spoken(words("{} stays random as {} grows.", part, size)))
        centres[letter], theorem = population_value(part, work)
        if depends(centres[letter], size):
            raise Unsolved(
                "The law of each term changes with the sample's size, so no limit theorem applies."
            )
        work.given(t.relation(tree(part), "->", tree(centres[letter])), f"in probability: {theorem}")
    return centres


def _in_probability(call: t.Call, statistic: sp.Expr, size: sp.Symbol, work: Work) -> sp.Expr:
    smooth = in_averages(statistic, work)
    with needing_moments(smooth):
        centres = _centres(smooth.parts, size, work)
    value = _settled(smooth.function, centres, size, work.problem.signs)
    if value is None:
        raise Unsolved(
            "The averages' limits do not fix this one: their errors are magnified as the sample grows. "
            "For its limit law, ask for Limit[P(STATISTIC <= c), n -> oo]."
        )
    spelled = replace(call, args=(tree(statistic), call.args[1]))
    estimated = _is_nested(call) or statistic != read_statistic(call.args[0], work)
    chain = continued(work, call, spelled, "from above") if estimated else opened(call, spelled, work)
    if statistic.atoms(Reduction) != smooth.statistic.atoms(Reduction):
        chain.equals(replace(call, args=(tree(smooth.statistic), call.args[1])), "write it in averages")
    chain.equals(
        value, "the limit above" if smooth.function in centres else "a continuous function of those limits"
    )
    return value


def _settled(
    function: sp.Expr, centres: dict[sp.Symbol, sp.Expr], size: sp.Symbol, signs: Signs
) -> sp.Expr | None:
    """The limit as n grows and the letters tend to their centres, at whatever rate. None if the rate matters."""
    if not depends(function, *centres):
        return limit_of(function, size, sp.oo, signs)
    if function in centres:
        return centres[function]
    if function.is_Pow and depends(function.exp, *centres) and not depends(function.base, *centres):
        return _settled(sp.exp(function.exp * sp.log(function.base), evaluate=False), centres, size, signs)
    if isinstance(function, Indicator) and isinstance(event := function.args[0], sp.Rel):
        gap = _settled(event.lhs - event.rhs, centres, size, signs)
        sign = None if gap is None else signs.sign(gap)
        return Indicator(event.func(sign, 0)) if sign else None
    if isinstance(function, NOT_SMOOTH) and not isinstance(function, sp.Max | sp.Min):
        return None
    arguments = (
        function.as_independent(*centres, as_Add=function.is_Add)
        if function.is_Add or function.is_Mul
        else ()
    )
    arguments = arguments if arguments and arguments[1] != function else function.args
    parts = [_settled(argument, centres, size, signs) for argument in arguments]
    if None not in parts and (value := _combined(function, parts, signs)) is not None:
        return value
    leading = leading_term(function, size) if depends(function, size) else None
    if (
        leading is None
        or leading == function
        or any(is_zero(substitute(f, centres), signs) for f, _ in as_ratio(leading).factors()[1])
    ):
        return None
    return _settled(leading, centres, size, signs)


def _combined(function: sp.Expr, parts: list[sp.Expr], signs: Signs) -> sp.Expr | None:
    """None for an indeterminate form."""
    if function.is_Pow and parts[1] in INFINITIES:
        return None
    if function.is_Mul and any(part in INFINITIES for part in parts):
        parts = [sp.S(signs.sign(part) or 0) if part not in INFINITIES else part for part in parts]
    value = function.func(*(tidy(part, signs) for part in parts))
    return (
        None
        if value.has(sp.nan, sp.zoo) or (value.has(*INFINITIES) and value not in INFINITIES)
        else tidy(value, signs)
    )


def _as_interval(event: sp.Basic, work: Work) -> tuple[sp.Expr, sp.Expr, sp.Expr, bool]:
    """The event as lower < U < upper, and whether it is that event or its complement."""
    if isinstance(event, sp.And) and len(event.args) == 2:
        first, second = (_as_interval(part, work) for part in event.args)
        if first[0] == second[0] and first[3] and second[3]:
            return first[0], sp.Max(first[1], second[1]), sp.Min(first[2], second[2]), True
    if not isinstance(event, sp.Lt | sp.Le | sp.Gt | sp.Ge):
        raise Unsolved("The limit theorems apply to inequalities about one statistic.")
    small, large = work.problem.as_random(event.lts), work.problem.as_random(event.gts)
    if work.problem.is_random(small) and work.problem.is_random(large):
        for inner, outer, below in ((small, large, True), (large, small, False)):
            if inner.has(sp.Abs) and work.problem.signs.nonnegative(outer):
                return _as_interval(
                    sp.Lt(inner / outer, 1, evaluate=False)
                    if below
                    else sp.Gt(inner / outer, 1, evaluate=False),
                    work,
                )
        return small - large, -sp.oo, sp.S.Zero, True
    statistic, bound, below = (small, large, True) if work.problem.is_random(small) else (large, small, False)
    scale, core = statistic.as_independent(sp.Abs, as_Add=False)
    if isinstance(core, sp.Abs) and work.problem.signs.nonnegative(scale):
        work.require(bound > 0)
        inner = core.args[0]
        backwards = all(
            term.could_extract_minus_sign()
            for term in sp.Add.make_args(inner)
            if work.problem.is_random(term)
        )
        return scale * (-inner if backwards else inner), -bound, bound, below
    return (statistic, -sp.oo, bound, True) if below else (statistic, bound, sp.oo, True)


def _of_probability(call: t.Call, event: sp.Basic, size: sp.Symbol, work: Work) -> sp.Expr:
    statistic, lower, upper, inside = _as_interval(event, work)
    smooth, signs = in_averages(statistic, work), work.problem.signs
    with needing_moments(smooth):
        centres = _centres(smooth.parts, size, work)
    gaps = [
        end if end in INFINITIES else _settled(end - smooth.function, centres, size, signs)
        for end in (lower, upper)
    ]
    sides = [None if gap is None else signs.sign(gap) for gap in gaps]
    if sides[0] and sides[1]:
        value = sp.Integer((sides[0] < 0 < sides[1]) == inside)
        work.given(t.relation(call, "=", tree(value)), "that is what convergence in probability means")
        return value
    if any(each.operation not in ("mean", "median") for each in smooth.parts.values()):
        raise Unsolved("The central limit theorem is not about extremes.")
    centre = tidy(substitute(smooth.function, centres), signs)
    remarks = len(work.remarks)
    spread = sp.sqrt(delta_variance(statistic, work))
    if len(work.remarks) > remarks:
        raise Unsolved("The limit law is not normal.")
    ends = [
        end if end in INFINITIES else limit_of(tidy((end - centre) / spread, signs), size, sp.oo, signs)
        for end in (lower, upper)
    ]
    value = Phi(ends[1]) - Phi(ends[0]) if inside else 1 - Phi(ends[1]) + Phi(ends[0])
    reason = words(
        "the central limit theorem: the statistic is nearly {}",
        t.Call("Normal", (tree(centre), tree(spread**2))),
    )
    chain = continued(work, call, value, reason)
    if is_zero(ends[0] + ends[1], signs) and ends[1] not in INFINITIES:
        value = 2 * Phi(ends[1]) - 1 if inside else 2 * Phi(ends[0])
        chain.equals(value, "symmetry")
    return value
