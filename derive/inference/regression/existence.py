"""Whether a regression's likelihood has a single maximum on the data at hand."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import sympy as sp

from derive.algebra.lambdify import compile_formula
from derive.algebra.signs import Signs
from derive.algebra.sums import Obs, depends
from derive.errors import Undefined
from derive.model.families import law_of
from derive.model.problem import Problem, Variable
from derive.numbers import numeral
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, tree, words
from numeric.least_squares import Collinear, factorise, least_squares
from numeric.separation import separating_direction

MAX_DISTINCT_ROWS = 60
"""Of the response and the covariates outside the predictor: each is judged symbolically."""


@dataclass(frozen=True)
class LinearModel:
    """A sample whose law holds its coefficients only through `predictor`; `density` has `eta` in its place."""

    variable: Variable
    predictor: sp.Expr
    coefficients: tuple[sp.Symbol, ...]
    eta: sp.Symbol
    density: sp.Expr

    @property
    def columns(self) -> list[sp.Expr]:
        return [self.predictor.diff(each) for each in self.coefficients]


def linear_model(problem: Problem, eta: sp.Symbol) -> LinearModel | None:
    variable, *others = problem.observed_variables or (None,)
    if others or variable is None or variable.index is None or not (variable.law and variable.law.named):
        return None
    unknowns = [each.as_base_exp()[0] for each in problem.parameters]
    for part in sp.preorder_traversal(variable.law.named):
        if not (isinstance(part, sp.Add | sp.Mul) and part.has(Obs)):
            continue
        held = tuple(each for each in unknowns if depends(part, each))
        if held and not any(depends(part.diff(each), *unknowns) for each in held):
            named = variable.law.named.xreplace({part: eta, -part: -eta})
            law = None if depends(named, *held) else law_of(named, *variable.law.points)
            if law and not depends(sp.Tuple(law.support.lower, law.support.upper), eta):
                return LinearModel(variable, part, held, eta, law.at(*variable.observed))
    return None


def check(call: t.Call, work: Work) -> None:
    """Raise Undefined where the data are separated, or leave what is asked for undetermined."""
    problem = work.problem
    model = linear_model(problem, sp.Dummy("eta", real=True))
    if model is None or any(
        depends(bound.quantity, *model.coefficients)
        for bound in problem.bounds
        if _is_stated(bound.quantity, model)
    ):
        return
    members = model.predictor.atoms(Obs) | model.density.atoms(Obs)
    if any(each.base.name not in problem.data for each in members):
        return
    data = {each: problem.data[each.base.name] for each in sorted(members, key=str)}
    columns = sp.Tuple(*model.columns).xreplace(problem.fixed_values)
    if not columns.free_symbols <= sp.Tuple(*members).free_symbols:
        return
    rows = len(next(iter(data.values())))
    X = np.column_stack([np.broadcast_to(compile_formula(each, (), data)(), rows) for each in columns])
    if np.isfinite(X).all():
        target = (
            work.read(call.args[0]) if call.args and call.name == "MLE" else sp.Tuple(*model.coefficients)
        )
        names = [tree(each) for each in model.coefficients]
        moved = [at for at, each in enumerate(model.coefficients) if depends(target, each)]
        require_determined(X, names, work, None if len(moved) > 1 and target.is_Add else moved)
        require_overlap(
            X, directions(model.density, model.eta, data, problem.signs), t.Group(tuple(names)), work
        )


def _is_stated(quantity: sp.Expr, model: LinearModel) -> bool:
    """Whether a bound truly limits the coefficients, unlike a family's own logistic(eta) >= 0."""
    return Signs().sign(quantity.xreplace({model.predictor: model.eta})) != 1


def require_determined(
    X: np.ndarray, names: Sequence[t.Node], work: Work, asked: Sequence[int] | None
) -> None:
    """`asked` are the coefficients in question; None for a combination, which may be determined after all."""
    try:
        factorise(X)
    except Collinear as found:
        column = found.column
        if asked is None or not {column, *found.others} & set(asked):
            return
        direction = np.zeros(X.shape[1])
        direction[column] = -1
        if found.others:
            direction[found.others] = least_squares(X[:, found.others], X[:, column]).coefficients
        work.say(
            "On these data, adding any multiple of {} to {} leaves every linear predictor as it is.",
            numeral(direction.tolist()),
            t.Group(tuple(names)),
        )
        involved = t.Group(tuple(names[at] for at in sorted({column, *found.others})), "")
        raise Undefined(
            spoken(words("The MLE is not unique: the columns for {} are collinear.", involved))
        ) from None


def directions(
    density: sp.Expr, eta: sp.Symbol, data: Mapping[sp.Expr, np.ndarray], signs: Signs
) -> np.ndarray:
    """For each row, 1 if its density is proved to rise with eta everywhere, -1 if to fall, else 0."""
    letters = [each for each in data if density.has(each)]
    values = np.column_stack([data[each] for each in letters])
    distinct, codes = np.unique(values, axis=0, return_inverse=True)
    found = np.zeros(len(distinct))
    for at, row in enumerate(distinct[:MAX_DISTINCT_ROWS] if (values == values.round()).all() else ()):
        own = density.xreplace(dict(zip(letters, map(sp.Integer, row), strict=True)))
        found[at] = signs.sign(sp.factor(own.diff(eta))) or 0
    return found[codes.ravel()]


def require_overlap(X: np.ndarray, signs: np.ndarray, coefficients: t.Node, work: Work) -> None:
    direction = separating_direction(X, signs) if signs.any() else None
    if direction is not None:
        with work.section("The data are separated"):
            work.say(
                "A linear programme finds the direction {} for {}. Along it no observation's probability falls, "
                "and at least one keeps rising.",
                numeral((direction / np.abs(direction).max()).tolist()),
                coefficients,
            )
        raise Undefined(
            "No MLE exists: the data are separated, so the likelihood rises for ever as the coefficients grow."
        )
