"""Fisher information and the Cramér-Rao bound."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from derive.algebra.functions import NOT_SMOOTH, Indicator, Logistic
from derive.algebra.sums import Total, depends, differentiate, substitute
from derive.algebra.tidy import expand_logs, is_zero, tidy
from derive.errors import InputError, Undefined, Unsolved
from derive.inference.estimators.sampling import free_parameters, parameters_fixed
from derive.inference.optimise.objective import sum_tree
from derive.model.problem import Variable
from derive.probability.closing import conclude
from derive.probability.dependence import Setting
from derive.probability.moments import read_statistic
from derive.probability.operators import Expectation, Variance
from derive.probability.rewriting import continued, work_out
from derive.steps import spoken
from derive.syntax import tree as t
from derive.verify.judge import judge
from derive.work import Result, Work, tree, words

JUMPS = tuple(kind for kind in NOT_SMOOTH if kind is not sp.Abs)
"""A modulus is smooth away from its corner, which is looked for apart."""
KINKS = (sp.Abs, sp.sign, sp.Max, sp.Min)


class Irregular(Undefined):
    """The log-density cannot be differentiated in the parameter under the integral."""


def _observed(work: Work) -> list[Variable]:
    problem = work.problem
    observed = [each for each in problem.observed_variables if each.law]
    if not observed or not problem.parameters:
        raise Unsolved("Information needs a law with an unknown parameter, such as X_i ~ Poisson(lambda).")
    if any(each not in observed for each in Setting(problem).ancestors(observed)):
        raise Unsolved("The law depends on a variable that is not observed. State the marginal law instead.")
    return observed


def check_regular(parameters: Sequence[sp.Expr], work: Work) -> None:
    """Raise Irregular if an end of a support depends on one of the parameters, or if one moves in steps."""
    for variable in _observed(work):
        assert variable.law is not None
        for support, written in zip(variable.law.supports, variable.law.ranges, strict=True):
            ends = sp.Tuple(
                support.lower, support.upper, *support.values, *variable.law.density.atoms(Indicator)
            )
            for parameter in parameters:
                if depends(ends, *parameter.free_symbols):
                    cause = (
                        "The support {} depends on {}, so the derivative cannot be taken under the integral"
                    )
                    effect = (
                        ": the Fisher information is not defined, and the Cramér-Rao bound does not apply."
                    )
                    raise Irregular(spoken(words(cause + effect, written, parameter)))
    listed = (each for each in work.problem.assumptions if isinstance(each, sp.Or) and each.has(sp.Eq))
    stepping = sp.Tuple(*listed).free_symbols
    for parameter in (each for each in parameters if each.is_integer or each in stepping):
        cause = "{} takes separate values, so there is no derivative in it and no Fisher information."
        raise Irregular(spoken(words(cause, parameter)))


def _state_regularity(parameters: Sequence[sp.Expr], work: Work) -> None:
    check_regular(parameters, work)
    if _state_regularity not in work.memory:
        work.memory[_state_regularity] = True
        work.say(
            "The support does not depend on {}, so the usual regularity condition holds.",
            _listed(*parameters),
        )


def _log_density(variable: Variable, work: Work) -> tuple[t.Node, sp.Expr]:
    """The name and the formula of one observation's log-density, shown once."""
    key = (_log_density, variable.symbols)
    if key not in work.memory:
        assert variable.law is not None
        density = substitute(variable.law.at(*variable.symbols), free_parameters(work.problem)[1])
        logarithm = _logarithm(density, work)
        if density.has(Logistic):
            logarithm = sp.collect(sp.expand_mul(logarithm), [*logarithm.atoms(sp.log), variable.symbol])
        squares = (each for each in work.problem.parameters if each.is_Pow)
        logarithm = logarithm.xreplace(
            {sp.log(each.base): sp.log(each, evaluate=False) / each.exp for each in squares}
        )
        # log|theta| has no kink inside the range, and as log(theta^2)/2 it differentiates cleanly.
        sizes = (each for each in logarithm.atoms(sp.log) if isinstance(each.args[0], sp.Abs))
        logarithm = logarithm.xreplace(
            {each: sp.log(each.args[0] ** 2, evaluate=False) / 2 for each in sizes}
        )
        name = t.Call("log", (t.Apply(t.Sym("f"), tuple(map(tree, variable.symbols))),))
        logged = t.Call("log", (tree(density),))
        continued(work, name, logged, "the log-density of one observation").equals(
            logarithm, "laws of logarithms"
        )
        work.memory[key] = name, logarithm
    return work.memory[key]


def _logarithm(density: sp.Expr, work: Work) -> sp.Expr:
    """Piece by piece, leaving out where the density is 0."""
    whole = sp.piecewise_fold(density)
    if not whole.is_Piecewise:
        logarithm, signs = expand_logs(sp.log(density), work.problem.signs), work.problem.signs
        sums = (
            each for each in logarithm.atoms(sp.log) if each.args[0].is_Add and each.args[0].is_polynomial()
        )
        split = {each: expand_logs(sp.log(sp.factor_terms(each.args[0])), signs) for each in sums}
        return logarithm.xreplace(split)
    *pieces, last = ((_logarithm(value, work), when) for value, when in whole.args if value != 0)
    return sp.Piecewise(*pieces, (last[0], True))


def _derivative(variable: Variable, parameters: tuple[sp.Expr, ...], work: Work) -> sp.Expr:
    key = (_derivative, variable.symbols, parameters)
    if key not in work.memory:
        name, logarithm = _log_density(variable, work)
        before = _derivative(variable, parameters[:-1], work) if parameters[1:] else logarithm
        written = _in_logistics(before) if variable.law and variable.law.density.has(Logistic) else before
        slopes = [differentiate(term, parameters[-1]) for term in sp.Add.make_args(written)]
        after = sp.Add(*(_neat(slope, work) for slope in slopes))
        # Where the product rule gives terms that are then merged, both forms are shown.
        is_merged = any(slope.is_Add and _neat(slope, work) != slope for slope in slopes)
        first, head = (
            sp.Add(*slopes) if is_merged else after,
            t.Derivative(name, tuple(map(tree, parameters))),
        )
        line = t.relation(t.Derivative(tree(before), (tree(parameters[-1]),)), "=", tree(first))
        reason = "differentiate again" if parameters[1:] else "differentiate each term"
        work.record(t.relation(head, "=", sum_tree([first])), reason, lambda: judge(line, work.problem))
        work.chain(sum_tree([first]), head).equals(sum_tree([after]), "multiply out and collect")
        work.memory[key] = after
    return work.memory[key]


def _in_logistics(logarithm: sp.Expr) -> sp.Expr:
    """log(1 + e^u) = -log(1 - logistic(u)), whose derivatives come out in terms of logistic(u)."""
    soft = (each for each in logarithm.atoms(sp.log) if isinstance(each.args[0] - 1, sp.exp))
    return logarithm.xreplace({each: -sp.log(1 - Logistic((each.args[0] - 1).exp)) for each in soft})


def _neat(term: sp.Expr, work: Work) -> sp.Expr:
    if term.has(Logistic, *KINKS) or len(term.atoms(sp.exp)) > 1:
        return term
    return tidy(term, work.problem.signs)


def _has_kink(logarithm: sp.Expr, parameter: sp.Expr) -> bool:
    switches = sp.Tuple(*(when for each in logarithm.atoms(sp.Piecewise) for _, when in each.args))
    if depends(switches, *parameter.free_symbols):
        raise Unsolved(
            "The density changes its formula at a point that moves with the parameter, and may jump there."
        )
    return any(depends(each, *parameter.free_symbols) for each in logarithm.atoms(*KINKS))


def information_entry(first: sp.Expr, second: sp.Expr, work: Work) -> sp.Expr:
    """The whole sample's expected information, as -E of the second derivative of the log-density."""
    key = (information_entry, frozenset((first, second)))
    if key in work.memory:
        return work.memory[key]
    _state_regularity((first, second), work)
    parts, kinked = [], False
    for variable in _observed(work):
        if not all(_mentions(variable, each, work) for each in (first, second)):
            continue
        if any(_has_kink(_log_density(variable, work)[1], each) for each in (first, second)):
            kinked = True
            scores = [_derivative(variable, (each,), work) for each in (first, second)]
            part = Expectation.of(scores[0] * scores[1])
        else:
            curvature = _derivative(variable, (first, second), work)
            part = -(Expectation.of(curvature) if work.problem.is_random(curvature) else curvature)
        parts.append(_over_sample(part, variable, work))
    total = sp.Add(*parts)
    question = t.Call("Fisher", (tree(first),) if first == second else (tree(first), tree(second)))
    how = (
        "the mean product of the scores, as there is a kink" if kinked else "minus the mean second derivative"
    )
    adds = "; information adds over independent observations" * any(each.index for each in _observed(work))
    if not total.has(Expectation):
        how = "minus the second derivative, which is not random"
    chain = continued(work, question, total, how + adds if parts else "no observation depends on both")
    value, tied = work_out(total, work, chain), free_parameters(work.problem)[1]
    if depends(value, *tied):
        value = tidy(substitute(value, tied), work.problem.signs)
        chain.equals(value, "the probabilities add to 1")
    work.memory[key] = value
    work.bind(question, value)
    return value


def _listed(*parameters: sp.Expr) -> t.Node:
    names = tuple(map(tree, dict.fromkeys(parameters)))
    return names[0] if len(names) == 1 else t.Group(names, "")


def _mentions(variable: Variable, parameter: sp.Expr, work: Work) -> bool:
    assert variable.law is not None
    density = substitute(variable.law.density, free_parameters(work.problem)[1])
    return depends(density, *parameter.free_symbols)


def _over_sample(part: sp.Expr, variable: Variable, work: Work) -> sp.Expr:
    if variable.index is None:
        return part
    probe = Total(variable.symbol, variable.index, variable.size)
    alike = Setting(work.problem).has_identical_terms(probe)
    sign, moment = part.as_coeff_Mul()
    return sign * (variable.size * moment if alike else Total(moment, variable.index, variable.size))


def information_matrix(work: Work) -> sp.Matrix:
    """In the free parameters, as they were typed."""
    parameters = free_parameters(work.problem)[0]
    with parameters_fixed(work):
        _state_regularity(parameters, work)
        return sp.Matrix([[information_entry(a, b, work) for b in parameters] for a in parameters])


def _is_coordinate(target: sp.Expr, work: Work) -> bool:
    """A parameter or a power of one, as sigma is of sigma^2."""
    letter = target.base if target.is_Pow and target.exp.is_number else target
    laws = (each.law.free_symbols for each in work.problem.variables if each.law)
    return letter.is_Symbol and any(letter in symbols for symbols in laws)


def fisher(call: t.Call, work: Work) -> Result:
    targets = [work.reader.number(argument) for argument in call.args]
    parameters, tied = free_parameters(work.problem)
    if not targets and len(parameters) != 1:
        with work.section("The information matrix"):
            matrix = information_matrix(work)
            work.given(t.relation(call, "=", tree(matrix)), words("in the order {}", _listed(*parameters)))
        return Result(matrix.as_immutable())
    first, second = (targets or parameters)[0], (targets or parameters)[-1]
    with parameters_fixed(work):
        if all(_is_coordinate(each, work) and each not in tied for each in (first, second)):
            return _with_one_observation(information_entry(first, second, work), work)
        own = [each for each in parameters if depends(substitute(first, tied), *each.free_symbols)]
        if first != second or len(own) != 1:
            mend = spoken(words("The free parameters are {}.", _listed(*parameters))) if parameters else ""
            raise InputError(
                "Fisher takes parameters of the law, or a function of one of them.", mend, call.span
            )
        value = information_entry(own[0], own[0], work) / differentiate(substitute(first, tied), own[0]) ** 2
        return Result(
            conclude(
                value, continued(work, call, value, "divide by the squared derivative of the new parameter")
            )
        )


def _with_one_observation(information: sp.Expr, work: Work) -> Result:
    """Books differ on which of the two is called the Fisher information."""
    [sample, *others] = _observed(work)
    if others or sample.index is None or information == 0:
        return Result(information)
    if Setting(work.problem).has_identical_terms(Total(sample.symbol, sample.index, sample.size)):
        each = tidy(information / sample.size, work.problem.signs)
        work.remark("Fisher counts the whole sample. The information in one observation is {}.", each)
    return Result(information)


def information_bound(target: sp.Expr, work: Work, name: t.Node, reason: str) -> sp.Expr:
    """g' I^-1 g for the gradient g of the target: the Cramér-Rao bound, and the MLE's large-sample variance."""
    parameters, tied = free_parameters(work.problem)
    if target.has(*JUMPS):
        raise Unsolved("The bound needs a differentiable function of the parameters.")
    work.require(*(sp.Ne(each.args[0], 0) for each in sorted(target.atoms(sp.Abs), key=str)))
    gradient = sp.Matrix(
        [tidy(differentiate(substitute(target, tied), each), work.problem.signs) for each in parameters]
    )
    if parameters and gradient.is_zero_matrix:
        raise Unsolved(spoken(words("{} depends on no unknown parameter.", target)))
    with work.section("Fisher information"):
        matrix = _regular_matrix(gradient, parameters, work)
    if len(parameters) > 1:
        work.given(
            t.relation(t.Call("Fisher"), "=", tree(matrix)), words("in the order {}", _listed(*parameters))
        )
        return _through_inverse(matrix, gradient, work, name, reason)
    if is_zero(matrix[0], work.problem.signs):
        raise Undefined("The information is 0: the data say nothing about this parameter.")
    slope = t.Derivative(tree(target), (tree(parameters[0]),))
    top = t.Num("1") if target == parameters[0] else t.Pow(slope, t.Num("2"))
    chain = continued(work, name, t.Div(top, tree(matrix[0])), reason)
    if target != parameters[0]:
        chain.equals(t.Div(t.Pow(tree(gradient[0]), t.Num("2")), tree(matrix[0])), "differentiate")
    value = tidy(gradient[0] ** 2 / matrix[0], work.problem.signs)
    chain.equals(value, "divide")
    return value


def _regular_matrix(gradient: sp.Matrix, parameters: list[sp.Expr], work: Work) -> sp.Matrix:
    with parameters_fixed(work):
        check_regular([each for each, slope in zip(parameters, gradient, strict=True) if slope != 0], work)
    try:
        return information_matrix(work)
    except Irregular as cause:
        raise Unsolved(f"{cause} Declare that parameter known.") from None


def _through_inverse(
    matrix: sp.Matrix, gradient: sp.Matrix, work: Work, name: t.Node, reason: str
) -> sp.Expr:
    signs = work.problem.signs
    determinant = tidy(matrix.det(method="berkowitz"), signs)
    if is_zero(determinant, signs):
        weights = _estimable(matrix, gradient, work)
        value = gradient.dot(weights)
        return conclude(value, continued(work, name, value, f"{reason}: the gradient times that vector"))
    inverse = tidy(matrix.adjugate(method="berkowitz") / determinant, signs)
    how = (
        "invert each diagonal entry"
        if matrix.is_diagonal()
        else words("invert; the determinant is {}", determinant)
    )
    work.claim(t.relation(t.Pow(tree(matrix), t.Neg(t.Num("1"))), "=", tree(inverse)), how)
    value = tidy(gradient.dot(inverse * gradient), signs)
    if [slope for slope in gradient if slope != 0] == [1]:
        continued(work, name, value, f"{reason}: the diagonal entry of the inverse")
    else:
        shown = t.Mul((tree(gradient.T), tree(inverse), tree(gradient)))
        chain = continued(work, name, shown, f"{reason}: the inverse between the gradients")
        chain.equals(value, "multiply the matrices")
    return value


def _estimable(matrix: sp.Matrix, gradient: sp.Matrix, work: Work) -> sp.Matrix:
    """A singular matrix still bounds a target whose gradient lies in its range: a + b, say, but not a."""
    reduced, pivots = matrix.row_join(gradient).rref(
        iszerofunc=lambda entry: is_zero(entry, work.problem.signs)
    )
    if matrix.cols in pivots:
        raise Undefined("The information matrix is singular: the data cannot tell the parameters apart.")
    weights = sp.zeros(matrix.cols, 1)
    for row, pivot in enumerate(pivots):
        weights[pivot] = tidy(reduced[row, -1], work.problem.signs)
    line = t.relation(t.Mul((tree(matrix), tree(weights))), "=", tree(gradient))
    work.claim(line, "the matrix is singular, but the target's gradient is in its range")
    return weights


def lower_bound(call: t.Call, work: Work) -> Result:
    if not call.args:
        if len(parameters := free_parameters(work.problem)[0]) != 1:
            raise InputError("It is not said what the bound is for.", "Write CRLB[theta].", call.span)
        return work.ask(t.Call("CRLB", (tree(parameters[0]),)))
    target = work.reader.number(call.args[0])
    bound = information_bound(target, work, t.Call("CRLB", call.args[:1]), "the Cramér-Rao bound")
    if call.args[1:]:
        _compare(call.args[1], target, bound, work)
    return Result(bound)


def _compare(estimator: t.Node, target: sp.Expr, bound: sp.Expr, work: Work) -> None:
    """Say whether the estimator attains the bound."""
    statistic = read_statistic(estimator, work)
    with work.section("Does {} attain it?", estimator), parameters_fixed(work):
        signs = work.problem.signs
        bias = tidy(work_out(Expectation.of(statistic), work) - target, signs)
        if not is_zero(bias, signs):
            work.remark("{} has bias {}, and the bound is for unbiased estimators.", estimator, bias)
            return
        variance = work_out(Variance.of(statistic), work)
    if is_zero(variance - bound, signs):
        work.remark("{} is unbiased and its variance equals the bound, so it is efficient.", estimator)
    else:
        efficiency = tidy(bound / variance, signs)
        work.remark(
            "{} is unbiased with variance {}, so its efficiency is {}.", estimator, variance, efficiency
        )
