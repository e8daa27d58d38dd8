"""Whether an estimator is unbiased, consistent or efficient."""

from __future__ import annotations

from contextlib import suppress

import sympy as sp

from derive.algebra.sums import Obs, Reduction, Total, depends, mask
from derive.algebra.tidy import is_zero, tidy
from derive.errors import Undefined, Unsolved
from derive.inference.claims.ruling import Ruling, not_zero, quietly, require_defined, ruling, vanishes
from derive.inference.estimators.sampling import without_priors
from derive.probability.dependence import Setting
from derive.probability.moments import read_statistic
from derive.syntax import tree as t
from derive.work import Work, tree


def _sizes(work: Work, statistic: sp.Basic | None = None) -> list[sp.Symbol]:
    """The letters that count observations or trials."""
    problem = work.problem
    variables = problem.variables if statistic is None else problem.variables_in(statistic)
    counts = (each.trials if each.index is None else each.size for each in variables)
    return list(dict.fromkeys(each for each in counts if each is not None and each.is_Symbol))


def _limit(body: t.Node, size: sp.Symbol) -> t.Call:
    return t.Call("Limit", (body, t.relation(tree(size), "->", t.Sym("oo"))))


def unbiased(call: t.Call, work: Work) -> Ruling:
    require_defined(call.args[1], [], work)
    question = t.Call("Bias", call.args)
    bias = quietly(question, work)
    shown = work.ask(question).formula or tree(bias)
    if shown == tree(0) or vanishes(bias, work):
        return ruling(True, question, shown, "{} is unbiased for {}.", *call.args)
    sentence = f"{{}} is biased for {{}}, since its bias is {not_zero(bias, work)}."
    return ruling(False, question, shown, sentence + _in_large_samples(question, work), *call.args)


def _in_large_samples(question: t.Call, work: Work) -> str:
    if len(sizes := _sizes(work)) == 1:
        conditions = list(work.conditions)
        with work.attempt(), suppress(Undefined):
            fades = vanishes(quietly(_limit(question, sizes[0]), work), work)
            work.conditions[:] = conditions
            if fades:
                return " The bias tends to 0, so it is asymptotically unbiased."
            return " Nor is it asymptotically unbiased."
    return ""


def consistent(call: t.Call, work: Work) -> Ruling:
    require_defined(call.args[1], [], work)
    statistic = read_statistic(call.args[0], work.scratch()) if _has_formula(call, work) else None
    sizes = _sizes(work, statistic)
    if len(sizes) != 1:
        raise Unsolved("Consistency is decided as one sample size grows, and that size must be a letter.")
    routes = [_by_squared_error, _in_probability]
    if statistic is None or not _is_linear(statistic, work):
        routes.reverse()
    if statistic is not None and _has_one_law(statistic, sizes[0], work):
        routes = [_never_settles]
    for route in routes:
        with work.attempt():
            return route(call, sizes[0], work)
    return _in_probability(call, sizes[0], work)


def _is_linear(statistic: sp.Expr, work: Work) -> bool:
    """In its sums and extremes. Any other has a long mean squared error, and a short limit."""
    outer, hidden = mask(statistic)
    if not outer.is_polynomial() or (hidden and sp.total_degree(outer, *hidden) > 1):
        return False
    is_normal = all(each.family == "Normal" for each in work.problem.variables_in(statistic))
    return is_normal or not any(each.body.has(Reduction) for each in statistic.atoms(Reduction))


def _has_formula(call: t.Call, work: Work) -> bool:
    with suppress(Unsolved):
        read_statistic(call.args[0], work.scratch())
        return True
    return False


def _has_one_law(statistic: sp.Expr, size: sp.Symbol, work: Work) -> bool:
    """Whether it rests on a few members of an identically distributed sample, however large that is."""
    problem = without_priors(work.problem)
    bare = statistic.xreplace({member: sp.Dummy() for member in statistic.atoms(Obs)})
    return (
        all(each.size.is_Integer for each in statistic.atoms(Reduction))
        and not depends(bare, size)
        and all(
            each.index is not None
            and not (each.law and size in each.law.free_symbols)
            and not any(tree(size) in t.walk(fact) for fact in problem.moments)
            and Setting(problem).are_separate([each])
            and Setting(problem).has_identical_terms(Total(each.symbol, each.index, each.size))
            for each in problem.variables_in(statistic)
        )
        and all(problem.is_random(member) for member in statistic.atoms(Obs))
    )


def _squared_error(call: t.Call, work: Work) -> tuple[t.Call, sp.Expr]:
    question = t.Call("MSE", call.args)
    try:
        return question, quietly(question, work)
    except Undefined as cause:
        raise Unsolved(str(cause)) from None


def _never_settles(call: t.Call, size: sp.Symbol, work: Work) -> Ruling:
    question, error = _squared_error(call, work)
    if vanishes(error, work):
        return ruling(True, question, error, "{} equals {} with probability 1.", *call.args)
    sentence = "{} is not consistent for {}. Its law is the same at every {}, and it is not the constant {}."
    return ruling(False, question, error, sentence, *call.args, size, call.args[1])


def _by_squared_error(call: t.Call, size: sp.Symbol, work: Work) -> Ruling:
    """This is enough for consistency, but is not needed for it."""
    question = _limit(_squared_error(call, work)[0], size)
    with suppress(Undefined):
        if vanishes(limit := quietly(question, work), work):
            sentence = "{} is consistent for {}. Its mean squared error tends to 0, and Chebyshev's inequality applies."
            return ruling(True, question, limit, sentence, *call.args)
    raise Unsolved("The mean squared error does not tend to 0.")


def _in_probability(call: t.Call, size: sp.Symbol, work: Work) -> Ruling:
    estimator, target = call.args
    limit = quietly(question := _limit(estimator, size), work)
    if depends(limit, size):
        raise Unsolved("No limit in probability was found.")
    if vanishes(limit - work.reader.number(target), work):
        sentence = "{} is consistent for {}, since that is its limit in probability."
        return ruling(True, question, limit, sentence, *call.args)
    sentence = "{} is not consistent for {}, since it tends in probability to {}."
    return ruling(False, question, limit, sentence, *call.args, limit)


def efficient(call: t.Call, work: Work) -> Ruling:
    require_defined(call.args[1], [], work)
    estimator, target = call.args
    bias = quietly(question := t.Call("Bias", call.args), work)
    if not vanishes(bias, work):
        sentence = "{} is biased for {}, and only an unbiased estimator is called efficient."
        return ruling(False, question, bias, sentence, *call.args)
    questions = t.Call("CRLB", (target,)), t.Call("Var", (estimator,))
    variance, bound = (quietly(each, work) for each in reversed(questions))
    if is_zero(variance, work.problem.signs):
        raise Unsolved("Its variance is 0, so there is no ratio to take.")
    ratio, value = t.Div(*questions), tidy(bound / variance, work.problem.signs)
    chain = work.chain(ratio).equals(t.Div(tree(bound), tree(variance)), "the bound over the variance")
    chain.equals(value, "divide")
    if vanishes(value - 1, work):
        sentence = "{} is efficient for {}. It is unbiased, and its variance equals the Cramér-Rao bound."
        return ruling(True, ratio, value, sentence, *call.args)
    sentence = "{} is unbiased for {} but not efficient. Its variance is {}, and the Cramér-Rao bound is {}."
    return ruling(False, ratio, value, sentence, *call.args, variance, bound)
