"""A quadratic in a vector, with a penalty on the sum of its entries' sizes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import sympy as sp

from derive.algebra.matrices import values as m
from derive.algebra.matrices.calculus import Unknown, definiteness, derivative
from derive.algebra.matrices.rewriting import simplified
from derive.algebra.matrices.substitution import mentions, substituted
from derive.algebra.matrices.values import Letter, Matrix
from derive.errors import Unsolved
from derive.inference.regression.board import free_name, hat, require_free, result, sign_of
from derive.inference.regression.derivatives import differentiate
from derive.notation.matrix_layout import show
from derive.numbers import number_of, numeral
from derive.syntax import tree as t
from derive.verify.values import value_of
from derive.work import Result, Work, tree, words
from numeric.glm import NotConverged
from numeric.penalised import least_with_sizes

_J = t.Sym("j")


def lasso(function: Matrix, vector: Unknown, work: Work) -> Result | None:
    """Its minimum, or None if the function has no such penalty."""
    if not isinstance(vector, Letter):
        return None
    sizes = m.Held("sum", m.entrywise(sp.Abs(m.single(vector).entry), vector.shape[0]))
    weight = function.number.diff(sizes)
    if weight == 0 or mentions(m.number(weight), vector):
        return None
    require_free(vector, work)
    smooth = m.total((part for part in function.parts if not part.number.has(sizes)), m.NUMBER)
    if sp.expand(function.number - smooth.number - weight * sizes) != 0:
        return None
    curvature = simplified(derivative(derivative(smooth, vector), vector))
    found = None if mentions(curvature, vector) else definiteness(curvature, lambda each: sign_of(each, work))
    if found is None or found.sign < 0:
        raise Unsolved("Beside this penalty the rest must be a convex quadratic, such as a sum of squares.")
    if sign_of(weight, work) == -1:
        raise Unsolved("With a negative penalty the function is not convex.")
    work.require(weight > 0)
    slope = _conditions(smooth, vector, weight, work)
    pull = simplified(-substituted(slope, vector, Matrix((), vector.shape)))
    match curvature.terms:
        case [(scale, ())]:
            return _thresholded(pull.distributed(1 / scale), weight / scale, vector, work)
    return _by_coordinates(curvature, pull, weight, vector, work)


def _entry(name: t.Sym, index: t.Node = _J) -> t.Sym:
    return replace(name, sub=index)


def _soft_threshold(value: t.Node, threshold: sp.Expr) -> t.Node:
    excess = t.Add((t.Call("abs", (value,)), t.Neg(tree(threshold))))
    return t.Mul((t.Call("sign", (value,)), t.Call("max", (excess, t.Num("0")))))


def _conditions(smooth: Matrix, vector: Letter, weight: sp.Expr, work: Work) -> Matrix:
    name, gradient = t.Apply(free_name(work, "f", "h"), (vector.name,)), free_name(work, "g", "d")
    with work.section("The conditions for a minimum"):
        work.define(name, show(smooth), "the part without the penalty")
        slope = differentiate(name, smooth, [vector], work)
        work.say(
            "Call this gradient {}. Both parts are convex, so a point is a minimum exactly when", gradient
        )
        own, coefficient = _entry(gradient), _entry(vector.symbol)
        balanced = t.Add((own, t.Mul((tree(weight), t.Call("sign", (coefficient,))))))
        work.given(
            t.relation(balanced, "=", t.Num("0")),
            words("where {}: the slope is 0", t.relation(coefficient, "!=", t.Num("0"))),
        )
        work.given(
            t.relation(t.Call("abs", (own,)), "<=", tree(weight)),
            words(
                "where {}: neither way out of the corner is downhill",
                t.relation(coefficient, "=", t.Num("0")),
            ),
        )
    return slope


def _thresholded(centre: Matrix, threshold: sp.Expr, vector: Letter, work: Work) -> Result:
    entry = centre.entry
    point = m.entrywise(sp.sign(entry) * sp.Max(sp.Abs(entry) - threshold, 0), vector.shape[0])
    work.given(
        t.relation(hat(vector), "=", show(point)),
        "each entry has conditions of its own, which the soft threshold meets",
    )
    return result(point, hat(vector))


def _by_coordinates(curvature: Matrix, pull: Matrix, weight: sp.Expr, vector: Letter, work: Work) -> Result:
    scale = curvature.terms[0].scale
    gram, moment, threshold = curvature.distributed(1 / scale), pull.distributed(1 / scale), weight / scale
    A, b, r = (free_name(work, *letters) for letters in ("AGM", "bqu", "rhz"))
    with work.section("One coordinate at a time"):
        work.given(t.relation(A, "=", show(gram)), words("the Hessian over {}", scale))
        work.given(t.relation(b, "=", show(moment)), words("minus the gradient at 0, over {}", scale))
        k = t.Sym("k")
        others = t.Mul((_entry(A, t.Group((_J, k), "")), _entry(vector.symbol, k)))
        rest = t.Reduce("sum", others, k, condition=t.relation(k, "!=", _J))
        work.given(
            t.relation(_entry(r), "=", t.Add((_entry(b), t.Neg(rest)))), "what the other entries leave"
        )
        update = t.Div(_soft_threshold(_entry(r), threshold), _entry(A, t.Group((_J, _J), "")))
        work.given(
            t.relation(_entry(vector.symbol), "=", update), "the soft threshold meets this entry's conditions"
        )
    numbers = [*(value_of(show(each), work.problem) for each in (gram, moment)), number_of(threshold, work)]
    if None in numbers:
        raise Unsolved(
            "The lasso has no closed form. With data and a penalty, repeating this update finds it."
        )
    point = _on_numbers(*(np.array(each, float) for each in numbers))
    work.given(
        t.relation(hat(vector), "approx", numeral(point)), "repeat the update until the conditions hold"
    )
    return Result(subject=hat(vector), status="numeric", value=point)


def _on_numbers(gram: np.ndarray, moment: np.ndarray, threshold: np.ndarray) -> list[float]:
    gram, moment = np.atleast_2d(gram), moment.ravel()
    try:
        point = least_with_sizes(gram, moment, float(threshold))
    except NotConverged:
        raise Unsolved("The updates did not settle.") from None
    pressing = np.abs(moment - gram @ point) > threshold * (1 - 1e-9)
    block = gram[np.ix_(pressing, pressing)]
    if point.any() and np.linalg.matrix_rank(block / np.sqrt(np.outer(*[np.diag(block)] * 2))) < len(block):
        raise Unsolved("Columns that are in use are collinear, so the minimum need not be unique.")
    return point.tolist()
