"""The exact pivots of a normal vector whose mean is linear in its coefficients."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from derive.algebra.functions import named_law
from derive.algebra.matrices import values as m
from derive.algebra.matrices.calculus import jacobian
from derive.algebra.matrices.rewriting import simplified
from derive.algebra.matrices.substitution import mentions
from derive.algebra.matrices.values import Letter, Matrix
from derive.errors import Undefined, Unsolved
from derive.inference.regression.board import (
    hat,
    invertible,
    is_broken,
    reader_for,
    require,
    require_inverses,
)
from derive.inference.regression.laws import VectorLaw, parameters_of, response_law, vector_laws
from derive.inference.testing.formulas import minus, over, plus, root, square, times
from derive.inference.testing.names import introduce, value
from derive.inference.testing.normal import NO_SPREAD, STUDENT
from derive.inference.testing.pivot import Pivot, centred_pivot, standardised
from derive.inference.testing.references import STANDARD, Reference
from derive.notation.matrix_layout import show
from derive.probability.law_lines import cite_law
from derive.syntax import tree as t
from derive.work import Work, tree, words


@dataclass(frozen=True)
class NormalModel:
    law: VectorLaw
    vector: Letter
    scale: sp.Expr | None
    """The covariance's unknown factor, such as sigma^2."""

    @property
    def freedom(self) -> sp.Expr:
        return self.law.length - self.vector.shape[0]

    def per_scale(self, covariance: Matrix) -> Matrix:
        return covariance.scaled(1 / (self.scale or sp.S.One))

    def is_linear(self, function: Matrix) -> bool:
        """In the coefficients, and free of the scale."""
        if not mentions(function, self.vector) or (self.scale and mentions(function, self.scale)):
            return False
        return function.shape[1] == 1 and not mentions(
            simplified(jacobian(function, self.vector)), self.vector
        )

    def estimated(self, node: t.Node) -> t.Node:
        return t.swap(node, {self.vector.name: hat(self.vector)})


def normal_model(work: Work) -> NormalModel:
    law = response_law(work)
    has_prior = any(law.mentions(each.random) for each in vector_laws(work))
    match parameters_of(law, work) if law.is_normal and not has_prior else ():
        case [Letter() as vector, *scales] if len(scales) < 2 and not any(
            isinstance(s, Letter) for s in scales
        ):
            model = NormalModel(law, vector, scales[0] if scales else None)
            mean, covariance = law.moments
            if model.is_linear(mean) and not any(
                mentions(model.per_scale(covariance), s) for s in (vector, *scales)
            ):
                return model
    raise Unsolved(
        "In matrices, intervals and tests need a normal response with a linear mean, no prior, and a covariance "
        "that is known up to one factor."
    )


def _covariance(estimate: t.Node, model: NormalModel, work: Work) -> Matrix:
    """Derive the estimate's normal law."""
    work.ask(t.Call("MLE", (model.vector.name,)))
    with work.section("The law of {}", estimate):
        work.ask(t.Call("Distribution", (estimate,)))
    return reader_for(work).read(t.Call("Var", (estimate,)))


def _variance_estimate(model: NormalModel, work: Work) -> tuple[t.Pow, t.Node]:
    """s^2, and its multiple that has a chi-square law."""
    spare = sp.Gt(model.law.length, model.vector.shape[0])
    if is_broken(spare, work):
        raise Undefined(
            "There are too few observations to estimate the variance: no degree of freedom is left."
        )
    work.require(spare)
    work.ask(t.Call("MLE", (model.vector.name,)))
    weights, response = m.inverse(model.per_scale(model.law.moments[1])), m.single(model.law.random)
    squares, raw = (
        model.estimated(show(each.across @ weights @ each))
        for each in (response - model.law.moments[0], response)
    )
    with work.section("The estimate of {}", model.scale):
        names, reason = [square(t.Sym(letter)) for letter in "sSv"], "the unbiased estimate of the variance"
        name = introduce(names, over(squares, tree(model.freedom)), reason, work)
        if (left := value(squares, work)) is not None and left <= NO_SPREAD * (value(raw, work) or 0):
            raise Undefined(
                "The data have no spread about their fitted mean, so the variance is estimated as 0."
            )
        work.ask(t.Call("Distribution", (t.Div(squares, tree(model.scale)),)))
    assert isinstance(name, t.Pow)
    return name, t.Div(times(tree(model.freedom), name), tree(model.scale))


def _independent_variance(model: NormalModel, work: Work) -> t.Pow:
    name, _ = _variance_estimate(model, work)
    residuals = model.estimated(show(m.single(model.law.random) - model.law.moments[0]))
    with work.section("Independence"):
        work.ask(t.Call("Cov", (hat(model.vector), residuals)))
        template = (
            "Uncorrelated and jointly normal, {} and the residuals are independent, and so are {} and {}."
        )
        work.say(template, hat(model.vector), hat(model.vector), name)
    return name


def variance_pivot(model: NormalModel, work: Work) -> Pivot:
    _, quantity = _variance_estimate(model, work)
    return Pivot(
        tree(model.scale), quantity, Reference(named_law("ChiSquared", model.freedom)), "chi-square", True
    )


def mean_pivot(
    mean: t.Node, model: NormalModel, work: Work, new: tuple[t.Node, Matrix] | None = None
) -> Pivot:
    """For a linear function of the coefficients, or a `new` observation (its name and variance) with that mean."""
    estimate, target = model.estimated(mean), new[0] if new else mean
    factor = show(model.per_scale(_covariance(estimate, model, work)))
    if new:
        noise = model.per_scale(new[1])
        if any(mentions(noise, each) for each in parameters_of(model.law, work)):
            raise Unsolved("The new observation's variance must be a known multiple of the sample's.")
        factor = plus(show(noise), factor)
        law = t.Call("Normal", (t.Num("0"), times(tree(model.scale or sp.S.One), factor)))
        reason = "the new observation is independent of the fit, so the variances add"
        cite_law(minus(estimate, target), law, reason, work)
    if value(factor, work) == 0:
        raise Undefined("At these numbers it does not depend on the coefficients, so nothing is estimated.")
    spread = times(tree(sp.sqrt(model.scale or 1)), root(factor))
    cite_law(standardised(estimate, target, spread), STANDARD.named, "standardise", work)
    if model.scale is None:
        return centred_pivot(target, estimate, spread, spread, STANDARD, "z", True)
    error = times(_independent_variance(model, work).base, root(factor))
    student = named_law("StudentT", model.freedom)
    cite_law(standardised(estimate, target, error), student, STUDENT, work)
    return centred_pivot(target, estimate, error, spread, Reference(student), "t", True)


def quadratic_pivot(gap: t.Node, model: NormalModel, work: Work) -> tuple[t.Node, Reference]:
    """A statistic and its law when `gap`, a vector that is linear in the coefficients, is 0."""
    covariance = model.per_scale(_covariance(model.estimated(gap), model, work))
    vector, precision = reader_for(work).read(gap), m.inverse(covariance)
    require_inverses(precision, work)
    if len(covariance.terms[0].factors) > 1:
        require(invertible(covariance), work)
    form, count = model.estimated(show(vector.across @ precision @ vector)), vector.shape[0]
    reason = words("under {}, the squared length of {} independent standard normals", t.Sym("H0"), count)
    cite_law(over(form, tree(model.scale or sp.S.One)), named_law("ChiSquared", count), reason, work)
    if model.scale is None:
        return form, Reference(named_law("ChiSquared", count))
    ratio = over(form, times(tree(count), _independent_variance(model, work)))
    law = named_law("F", count, model.freedom)
    reason = words(
        "under {}, a ratio of independent chi-squares, each over its degrees of freedom", t.Sym("H0")
    )
    cite_law(ratio, law, reason, work)
    return ratio, Reference(law)
