"""Means and covariances of linear and quadratic functions of random vectors."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from derive.algebra.matrices import values as m
from derive.algebra.matrices.calculus import derivative, jacobian
from derive.algebra.matrices.rewriting import factored, multiplied_out, simplified
from derive.algebra.matrices.substitution import mentions, substituted
from derive.algebra.matrices.values import Matrix
from derive.errors import Undefined, Unsolved
from derive.inference.regression.board import (
    abbreviation,
    defining,
    reader_for,
    require_inverses,
    result,
    simplify,
)
from derive.inference.regression.laws import VectorLaw, vector_laws
from derive.notation.matrix_layout import show, times, transposed
from derive.syntax import tree as t
from derive.work import Chain, Result, Work, words


class Form(NamedTuple):
    """T = Y' quadratic Y + linear Y + constant, for one random vector Y."""

    law: VectorLaw
    quadratic: Matrix | None
    linear: Matrix
    constant: Matrix

    @property
    def random(self) -> Matrix:
        return m.single(self.law.random)

    def of(self, question: str) -> Matrix:
        """E[Y] or Var[Y], as a name."""
        return abbreviation(t.Call(question, (self.law.random.name,)), self.law.moments[question == "Var"])

    def at(self, vector: Matrix) -> Matrix:
        rest = self.linear @ vector + self.constant
        return rest if self.quadratic is None else vector.across @ self.quadratic @ vector + rest


def _as_random(matrix: Matrix, laws: list[VectorLaw]) -> Matrix:
    for law in laws:
        matrix = substituted(matrix, law.observed, m.single(law.random))
    return matrix


def form_of(statistic: Matrix, law: VectorLaw) -> Form:
    vector, zero = law.random, Matrix((), law.random.shape)
    if statistic.shape[1] != 1:
        raise Unsolved("Moments are derived for numbers and column vectors, not for random matrices.")
    slope = simplified(jacobian(statistic, vector))
    constant = simplified(substituted(statistic, vector, zero))
    if not mentions(slope, vector):
        return Form(law, None, factored(slope.T).across if statistic.is_number else factored(slope), constant)
    curvature = simplified(derivative(slope, vector)) if statistic.is_number else slope
    if mentions(curvature, vector):
        raise Unsolved(
            "Only linear and quadratic functions of a random vector have their moments derived here."
        )
    return Form(
        law,
        factored(curvature.distributed(sp.S.Half)),
        simplified(substituted(slope, vector, zero)),
        constant,
    )


def statistic_of(node: t.Node, laws: list[VectorLaw], work: Work) -> Matrix:
    statistic = reader_for(work).read(node)
    require_inverses(statistic, work)
    return _as_random(statistic, laws)


def involved_in(statistics: list[Matrix], laws: list[VectorLaw]) -> list[VectorLaw]:
    return [law for law in laws if any(mentions(each, law.random) for each in statistics)]


def in_standard_form(statistic: Matrix, form: Form, work: Work) -> Matrix:
    """Show how a quadratic statistic comes to be Y'AY."""
    if form.quadratic is None or (standard := form.at(form.random)) == statistic:
        return statistic
    with work.section("As a quadratic form"):
        chain = work.chain(show(statistic))
        reached = simplify(chain, statistic, whole_way=True)
        if len(reached.terms) == len(standard.terms):
            return reached
        chain.equals(show(standard), words("take {} out on both sides", show(form.random)))
    return standard


def mean_of(statistic: Matrix, laws: list[VectorLaw], work: Work, start: t.Node | None = None) -> Matrix:
    """Independent vectors are averaged over one at a time."""
    statistic = _as_random(statistic, laws)
    if statistic.shape[1] != 1 and len(random := involved_in([statistic], laws)) == 1:
        return _mean_of_matrix(statistic, random[0], work, start or t.Call("E", (show(statistic),)))
    involved = involved_in([statistic], laws)
    shown = in_standard_form(statistic, form_of(statistic, involved[0]), work) if involved else statistic
    chain = work.chain(start or t.Call("E", (show(shown),)))
    chain.equals(t.Call("E", (show(shown),)), "as a function of the random vector")
    if not involved:
        chain.equals(show(statistic), "nothing here is random")
    for law in involved:
        form, (mean, covariance) = form_of(statistic, law), law.moments
        named, statistic = form.at(form.of("E")), form.at(mean)
        reason = words("linearity")
        if form.quadratic is not None:
            named = m.number(m.trace(form.quadratic @ form.of("Var"))) + named
            statistic = m.number(m.trace(form.quadratic @ covariance)) + statistic
            reason = words("the mean of a quadratic form")
        for matrix, why in ((named, reason), (statistic, words("from the law of {}", show(form.random)))):
            chain.equals(show(matrix) if law is involved[-1] else t.Call("E", (show(matrix),)), why)
    return simplify(chain, statistic)


def _mean_of_matrix(statistic: Matrix, law: VectorLaw, work: Work, start: t.Node) -> Matrix:
    """E[YY'] = Var[Y] + E[Y]E[Y]'"""
    (mean, covariance), opened = law.moments, multiplied_out(statistic)
    outer, parts = (law.random, *m.single(law.random).T.terms[0].factors), []
    for part in opened.parts:
        scale, factors = part.terms[0]
        places = [at for at, each in enumerate(factors) if mentions(m.single(each), law.random)]
        random = tuple(factors[at] for at in places)
        is_outer = random == outer and places[1] == places[0] + 1
        if mentions(m.number(scale), law.random) or not (is_outer or random in ((), outer[:1], outer[1:])):
            raise Unsolved("The mean of a random matrix is derived where it is at most an outer product.")
        parts.append(substituted(part, law.random, mean))
        if is_outer:
            before, after = m.chained(factors[: places[0]], None), m.chained(factors[places[1] + 1 :], None)
            parts.append((before @ covariance @ after).scaled(scale))
    chain = work.chain(start).equals(t.Call("E", (show(opened),)), "multiply out")
    value = m.total(parts, statistic.shape)
    chain.equals(show(value), "linearity; an outer product's mean is that of the means plus the covariance")
    return simplify(chain, value)


def covariance_of(first: Matrix, second: Matrix, laws: list[VectorLaw], work: Work, start: t.Node) -> Matrix:
    pairs = [(form_of(first, law), form_of(second, law)) for law in involved_in([first, second], laws)]
    if any(mentions(form.linear, law.random) for pair in pairs for form in pair for law in laws):
        raise Unsolved("The variance of a product of different random vectors is not derived.")
    if any(form.quadratic is not None for pair in pairs for form in pair):
        return _with_quadratic(first, pairs, work, start)
    chain, shape = _begin(start, first, second, work), (first.shape[0], second.shape[0])
    named = m.total((a.linear @ a.of("Var") @ b.linear.across for a, b in pairs), shape)
    value = m.total((a.linear @ a.law.moments[1] @ b.linear.across for a, b in pairs), shape)
    A, B, Y = (
        t.Sym("A"),
        t.Sym("A" if first == second else "B"),
        show(pairs[0][0].random) if pairs else t.Sym("Y"),
    )
    left = t.Call("Var", (times(A, Y),)) if first == second else t.Call("Cov", (times(A, Y), times(B, Y)))
    rule = words("{}", t.relation(left, "=", times(A, t.Call("Var", (Y,)), transposed(B))))
    chain.equals(show(named), (*rule, ", and independent vectors add") if len(pairs) > 1 else rule)
    chain.equals(show(value), words("from the law of {}", Y))
    return simplify(chain, value)


def _begin(start: t.Node, first: Matrix, second: Matrix, work: Work) -> Chain:
    shown = t.Call("Var", (show(first),)) if first == second else t.Call("Cov", (show(first), show(second)))
    return work.chain(start).equals(shown, "as a function of the random vector")


def _with_quadratic(statistic: Matrix, pairs: list[tuple[Form, Form]], work: Work, start: t.Node) -> Matrix:
    """For a normal vector: the slopes at the mean act linearly, and two quadratic parts add 2 tr(AVBV)."""
    (first, second), *others = pairs
    if others or not first.law.is_truly_normal(work):
        raise Unsolved("The variance of a quadratic form is derived for one normal vector only.")
    mean, covariance = first.law.moments
    shown = in_standard_form(statistic, first, work)
    a, b = (
        form.linear if form.quadratic is None else (mean.across @ form.quadratic).scaled(2) + form.linear
        for form in (first, second)
    )
    value = a @ covariance @ b.across
    if first.quadratic is not None and second.quadratic is not None:
        value = m.number(2 * m.trace(first.quadratic @ covariance @ second.quadratic @ covariance)) + value
    chain = _begin(start, shown, shown if first == second else second.at(second.random), work)
    chain.equals(show(value), "the covariance of quadratic forms in a normal vector")
    return simplify(chain, value)


def laws_for(call: t.Call, work: Work) -> list[VectorLaw] | None:
    """The laws to average over; None for a question about a conditional normal law."""
    laws = vector_laws(work)
    if not laws or any(
        mentions(reader_for(work).read(each), base)
        for each in call.args
        for v in work.problem.variables
        for base in v.bases
    ):
        raise Unsolved(
            "Moments in matrices need a law for each random vector, such as Y ~ Normal(X*beta, sigma^2*I)."
        )
    priors = [law for law in laws if any(other.mentions(law.random) for other in laws)]
    responses = [law for law in laws if law not in priors]
    if call.given in [name for law in responses for name in (law.random.name, law.observed.name)] and priors:
        return None
    fixed = call.given in [law.random.name for law in priors] or call.name in ("Bias", "MSE")
    if isinstance(call.given, t.Rel) and call.given.signs == ("=",) and not priors:
        return None
    if call.given is not None and not fixed:
        raise Unsolved("Among matrices, a condition is an equation, the response or the vector with a prior.")
    if fixed or not priors:
        return responses
    if involved_in([statistic_of(each, responses, work) for each in call.args], responses):
        raise Unsolved("The coefficients have a prior. Hold them fixed with a condition, as in E[T | beta].")
    return priors


def conditional_moments(call: t.Call, work: Work) -> tuple[Matrix, Matrix]:
    """The mean and covariance of a law that is normal under its condition."""
    if call.name not in ("E", "Var", "SD", "Distribution"):
        raise Unsolved("Under this condition only the mean, the variance and the law are derived.")
    if isinstance(call.given, t.Rel):
        mean, covariance = _given_equation(call.args[0], call.given, work)
        reason = "jointly normal: regress on what is given, and the rest is independent of it"
    else:
        mean, covariance = _posterior_moments(call, work)
        reason = "a quadratic log-density is normal: its mean is the mode, and its covariance inverts minus the Hessian"
    law = t.Call("Normal", (show(mean), show(covariance)))
    work.given(t.relation(t.Call("Distribution", call.args, call.given), "=", law), reason)
    return mean, covariance


def _given_equation(target: t.Node, equation: t.Rel, work: Work) -> tuple[Matrix, Matrix]:
    seen, value = equation.operands
    laws, reader = vector_laws(work), reader_for(work)
    statistics = [statistic_of(each, laws, work) for each in (target, seen)]
    forms = [form_of(each, law) for law in involved_in(statistics, laws) for each in statistics]
    is_linear = all(
        form.quadratic is None and form.law.is_truly_normal(work) and not involved_in([form.linear], laws)
        for form in forms
    )
    if not is_linear or not involved_in(statistics[1:], laws) or involved_in([reader.read(value)], laws):
        raise Unsolved(
            "A conditional law is derived for linear functions of normal vectors, one set to a value."
        )
    mean, spread, centre, variance = (
        reader.read(t.Call(question, (each,))) for each in (target, seen) for question in ("E", "Var")
    )
    covariance, precision = reader.read(t.Call("Cov", (target, seen))), m.inverse(variance)
    require_inverses(precision, work)
    slope = covariance @ precision
    return mean + slope @ (reader.read(value) - centre), spread - slope @ covariance.across


def _posterior_moments(call: t.Call, work: Work) -> tuple[Matrix, Matrix]:
    from derive.inference.regression.estimates import posterior

    vector, point, spread = posterior(work)
    slope = simplified(jacobian(target := reader_for(work).read(call.args[0]), vector))
    if mentions(slope, vector) or len(call.args) > 1:
        raise Unsolved("The posterior is derived for one linear function of the coefficients.")
    return substituted(target, vector, point), slope @ spread @ slope.across


def moment(call: t.Call, work: Work) -> Result:
    laws = laws_for(call, work)
    if laws is None:
        mean, covariance = conditional_moments(call, work)
        value = mean if call.name == "E" else covariance
        return result(m.number(sp.sqrt(value.number)) if call.name == "SD" else value)
    statistics = [statistic_of(each, laws, work) for each in call.args]
    # A prior would enter the check of a line that does not repeat the condition.
    held = work.problem.matrix_laws
    work.problem = replace(work.problem, matrix_laws=tuple(law.statement for law in laws))
    arguments = (t.swap(each, {law.observed.name: law.random.name for law in laws}) for each in call.args)
    try:
        return result(_moment(replace(call, args=tuple(arguments), given=None), statistics, laws, work))
    finally:
        work.problem = replace(work.problem, matrix_laws=held)


def _moment(call: t.Call, statistics: list[Matrix], laws: list[VectorLaw], work: Work) -> Matrix:
    def of(question: str) -> t.Call:
        return t.Call(question, call.args[:1])

    first, last = statistics[0], statistics[-1]
    if call.name == "E":
        return mean_of(first, laws, work, call)
    if call.name in ("Var", "Cov"):
        return covariance_of(first, last, laws, work, call)
    if call.name == "SD":
        variance = covariance_of(first, first, laws, work, of("Var"))
        if not variance.is_number:
            raise Unsolved("A vector has a covariance matrix: ask for Var.")
        work.chain(call).equals(sp.sqrt(variance.number), "the square root of the variance")
        return m.number(sp.sqrt(variance.number))
    mean = mean_of(first, laws, work, of("E"))
    bias = reader_for(work).read(t.Add((show(mean), t.Neg(call.args[1]))))
    bias = simplify(
        work.chain(t.Call("Bias", call.args)).equals(show(bias), "the mean less the target"), bias
    )
    if call.name == "Bias":
        return bias
    error = m.number(m.trace(covariance_of(first, first, laws, work, of("Var")))) + bias.across @ bias
    reason = (
        "the variance plus the squared bias"
        if first.is_number
        else "the covariance's trace plus the bias's squared length"
    )
    chain = (
        work.chain(call).equals(show(error), reason)
        if first.is_number
        else defining(call, show(error), reason, work)
    )
    return simplify(chain, error)


def correlation(call: t.Call, work: Work) -> Result:
    questions = [
        t.Call("Cov", call.args, call.given),
        *(t.Call("Var", (each,), call.given) for each in call.args),
    ]
    covariance, *variances = map(reader_for(work).read, questions)
    if not covariance.is_number:
        raise Unsolved("A correlation is of two numbers. For vectors, ask for Cov.")
    ratio = t.Div(questions[0], t.Call("sqrt", (t.Mul(tuple(questions[1:])),)))
    value = covariance.number / sp.sqrt(variances[0].number * variances[1].number)
    if value.has(sp.nan, sp.zoo):
        raise Undefined("One of the two is constant, so there is no correlation.")
    defining(call, ratio, "by definition", work).equals(value, "put in the moments")
    return Result(value)
