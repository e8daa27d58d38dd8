"""Laws, probabilities and generating functions of linear and quadratic functions of a normal vector."""

from __future__ import annotations

import sympy as sp

from derive.algebra.functions import Phi, named_law
from derive.algebra.matrices import values as m
from derive.algebra.matrices.rewriting import factored, simplified
from derive.algebra.matrices.values import Matrix
from derive.errors import Unsolved
from derive.inference.regression.board import free_name, reader_for, simplify
from derive.inference.regression.moments import (
    Form,
    conditional_moments,
    form_of,
    in_standard_form,
    involved_in,
    laws_for,
    statistic_of,
)
from derive.notation.matrix_layout import show, times
from derive.numbers import numeral
from derive.syntax import tree as t
from derive.verify.values import value_of
from derive.work import Result, Work, tree


def distribution(call: t.Call, work: Work) -> Result:
    laws = laws_for(call, work)
    if laws is None:
        return _normal(*conditional_moments(call, work), work)
    statistic = statistic_of(call.args[0], laws, work)
    forms = [form_of(statistic, law) for law in involved_in([statistic], laws)]
    if not forms or not all(form.law.is_truly_normal(work) for form in forms):
        raise Unsolved("A law is derived only for a function of a normal vector.")
    if forms[0].quadratic is not None and len(forms) == 1:
        law = _law_of_quadratic(statistic, forms[0], forms[0].quadratic, work)
        work.given(
            t.relation(call.args[0], "~", show(m.number(law))),
            "a projection of unit normals has a chi-square squared length",
        )
        return Result(law, sign="~")
    if any(form.quadratic is not None for form in forms):
        raise Unsolved("The law of a quadratic form in several vectors is not derived.")
    moments = [reader_for(work).read(t.Call(question, call.args, call.given)) for question in ("E", "Var")]
    normal = t.Call("Normal", tuple(map(show, moments)))
    work.given(t.relation(call.args[0], "~", normal), "a linear function of a normal vector is normal")
    return _normal(moments[0], moments[1], work)


def _normal(mean: Matrix, covariance: Matrix, work: Work) -> Result:
    shown = (show(mean), show(covariance))
    numbers = [value_of(each, work.problem) for each in shown]
    if None not in numbers and (rounded := tuple(map(numeral, numbers))) != shown:
        work.remark("On these numbers it is {}.", t.Call("Normal", rounded))
    expression = named_law("Normal", mean.number, covariance.number) if mean.is_number else None
    return Result(expression, t.Call("Normal", shown), sign="~")


def _law_of_quadratic(statistic: Matrix, form: Form, quadratic: Matrix, work: Work) -> sp.Expr:
    """Chi-square, up to a scale, where the form is centred and AV is a multiple of a projection."""
    mean, covariance = form.law.moments
    product = simplified(quadratic @ covariance)
    square, slope = simplified(product @ product), (quadratic @ mean).scaled(2) + form.linear.T
    scale = square.terms[0].scale / product.terms[0].scale if square.terms else sp.S.One
    centred = not (simplified(slope).terms or simplified(form.at(mean)).terms)
    is_pure = scale == 1 and not (form.linear.terms or form.constant.terms)
    if simplified(square - product.scaled(scale)).terms or not (centred or is_pure):
        raise Unsolved("This quadratic form is not shown to be a multiple of a chi-square variable.")
    in_standard_form(statistic, form, work)
    rank = _rank(factored(product.distributed(1 / scale)), work)
    if not centred:
        with work.section("The noncentrality is the form at the mean"):
            shift = simplify(work.chain(show(form.at(mean))), form.at(mean))
        return named_law("NoncentralChiSquared", rank, shift.number)
    direction = slope.scaled(1 / slope.terms[0].scale) if slope.terms else slope
    work.claim(t.relation(show(direction), "=", t.Num("0")), "the form is centred at the mean")
    return named_law("ChiSquared", rank) if scale == 1 else named_law("Gamma", rank / 2, 1 / (2 * scale))


def _rank(projection: Matrix, work: Work) -> sp.Expr:
    if not any(term.factors for term in projection.terms):
        work.say("The form's matrix is the inverse of the covariance, up to a factor, so its rank is full.")
        return projection.shape[0]
    name = free_name(work, "P", "M")
    work.define(name, show(projection), "the form's matrix times the covariance, less a constant factor")
    for start, value, reason in (
        (times(name, name), projection @ projection, "to see that it is a projection"),
        (t.Call("tr", (name,)), m.number(m.trace(projection)), "its rank gives the degrees of freedom"),
    ):
        reached = simplify(work.chain(start).equals(show(value), reason), value, whole_way=True)
    return reached.number


def _normal_moments(statistic: t.Node, given: t.Node | None, work: Work) -> tuple[Matrix, Matrix]:
    law = work.ask(t.Call("Distribution", (statistic,), given)).formula
    if not (isinstance(law, t.Call) and law.name == "Normal"):
        raise Unsolved("In matrices this is derived for a linear function of a normal vector.")
    mean, covariance = map(reader_for(work).read, law.args)
    return mean, covariance


def chance(call: t.Call, work: Work) -> Result:
    """Of one inequality, by standardising the difference of its sides."""
    match call.args[0]:
        case t.Rel(operands=(left, right), signs=("<" | "<=" | ">" | ">=" as sign,)):
            gap = left if right == t.Num("0") else t.Add((left, t.Neg(right)))
        case _:
            raise Unsolved("In matrices a probability is derived for one inequality.")
    mean, variance = _normal_moments(gap, call.given, work)
    if not (mean.is_number and variance.terms):
        raise Unsolved("The two sides must be numbers whose difference is random.")
    value = Phi((mean.number if sign.startswith(">") else -mean.number) / sp.sqrt(variance.number))
    work.given(t.relation(call, "=", tree(value)), "standardise")
    return Result(value)


def generating_function(call: t.Call, work: Work) -> Result:
    mean, covariance = _normal_moments(call.args[0], call.given, work)
    name = call.args[1] if call.args[1:] else t.Sym("t")
    if isinstance(name, t.Sym) and not mean.is_number:
        work.problem.symbols.shapes.setdefault(t.key(name), mean.shape[:1])
    point = reader_for(work).read(name)
    if point.shape != mean.shape:
        raise Unsolved("The argument must have the variable's shape.")
    exponent = point.across @ mean + (point.across @ covariance @ point).scaled(sp.S.Half)
    formula = t.Call("exp", (show(exponent),))
    work.given(t.relation(call, "=", formula), "a normal law's generating function")
    return Result(sp.exp(exponent.number), formula)
