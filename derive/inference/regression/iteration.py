"""Newton's method and gradient ascent: the update rule, its form as IRLS, and its iterations on data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import sympy as sp

from derive.algebra.lambdify import compile_formula
from derive.algebra.matrices import values as m
from derive.algebra.sums import Total
from derive.errors import InputError, Unsolved
from derive.inference.likelihood.product import likelihood_of
from derive.inference.optimise.domain import domain_of
from derive.inference.optimise.objective import Objective, show_derivative, sum_tree
from derive.inference.optimise.surface import Numbers
from derive.inference.regression import existence
from derive.inference.regression.board import (
    abbreviation,
    continued,
    defining,
    free_name,
    invertible,
    reader_for,
    require,
)
from derive.inference.regression.laws import parameters_of, response_law
from derive.inference.regression.likelihood import derivatives
from derive.inference.regression.predictor import INDEX, Predictor, predictor_of, row_of
from derive.notation.matrix_layout import show, times
from derive.numbers import number_of, numeral
from derive.syntax import tree as t
from derive.work import Result, Work, tree, words
from numeric.ascent import Run, iterate
from numeric.maximise import Surface, starts

LISTED_STEPS = 12
FAILURES = {
    "stationary": "The iteration stops where the score is zero but the likelihood has no strict maximum.",
    "diverged": "The iteration leaves the region where the likelihood is defined.",
    "unsettled": "The iteration does not settle.",
}


def _next(name: t.Node) -> t.Node:
    if isinstance(name, t.Pow):
        return replace(name, base=_next(name.base))
    assert isinstance(name, t.Sym)
    return replace(name, sub=t.Group((name.sub, t.Sym("new")), "") if name.sub else t.Sym("new"))


def _inverse(node: t.Node) -> t.Node:
    return t.Pow(node, t.Neg(t.Num("1")))


def _together(nodes: Sequence[t.Node]) -> t.Node:
    return t.Group(tuple(nodes)) if len(nodes) > 1 else nodes[0]


def _solved(rows: Sequence[Sequence[t.Node]], right: Sequence[t.Node]) -> t.Node:
    """The solution of a linear system that is written out entry by entry."""
    if len(right) == 1:
        return t.Div(right[0], rows[0][0])
    return t.Mul((_inverse(t.Matrix(tuple(t.Group(tuple(row), "[]") for row in rows))), _together(right)))


def _rate(call: t.Call, work: Work) -> t.Node | None:
    if call.name == "Newton":
        return None
    rate = call.args[0] if call.args else free_name(work, "gamma", "rho")
    rate = rate.operands[1] if isinstance(rate, t.Rel) else rate
    if (value := number_of(work.read(rate), work)) is not None and value <= 0:
        raise InputError("The rate must be positive.", "Write GradientAscent[0.1].", rate.span)
    return rate


def in_scalars(call: t.Call, work: Work) -> Result:
    rate, objective = _rate(call, work), likelihood_of(work).logarithm(work)
    unknowns = objective.unknowns
    if not unknowns or likelihood_of(work).limits:
        raise Unsolved("The iteration needs an unknown parameter, and a support that does not depend on it.")

    def derivative(*letters: sp.Symbol) -> t.Node:
        return sum_tree(objective.derivative(*sorted(letters, key=unknowns.index)))

    with work.section("Score" if rate else "Score and Hessian"):
        for letters in [(each,) for each in unknowns] + (
            [] if rate else list(combinations_with_replacement(unknowns, 2))
        ):
            show_derivative(objective, letters, work)
    names = [tree(each) for each in unknowns]
    forms = []
    for entry in (objective.derivative_of, derivative):
        slopes, curvatures = (
            [entry(each) for each in unknowns],
            [[entry(a, b) for b in unknowns] for a in unknowns],
        )
        move = times(rate, _together(slopes)) if rate else t.Neg(_solved(curvatures, slopes))
        forms.append(t.Add((_together(names), move)))
    subject = _together([_next(each) for each in names])
    with work.section("The update"):
        why = "a step up the gradient" if rate else "the root of the score's tangent"
        work.given(t.relation(subject, "=", forms[0]), why)
        if rate or len(unknowns) == 1:
            continued(forms[0], work).equals(forms[1], "put in the derivatives")
        if not rate:
            _reweighted_in_sums(forms[0], objective, work)
    formula = t.swap(forms[1], {tree(name): tree(total) for name, total in objective.abbreviations.items()})
    problem, numbers = work.problem, Numbers.of(objective, work.problem)
    bounds = [replace(each, quantity=objective.letters.forward(each.quantity)) for each in problem.bounds]
    surface = numbers.surface(
        objective.expression, unknowns, domain_of(unknowns, bounds, objective.signs, problem.symbols)
    )
    speed = number_of(work.read(rate), work) if rate else None
    if surface is None or (rate and speed is None):
        return Result(formula=formula, subject=subject)
    if surface.gradient is None:
        raise Unsolved("The log-likelihood has corners, so it has no derivatives to iterate on.")
    existence.check(call, work)
    value = _run(surface, _start(objective, surface, numbers, work), speed, names, work)
    return Result(
        formula=formula, subject=subject, status="numeric", value=value if len(value) > 1 else value[0]
    )


def _start(objective: Objective, surface: Surface, numbers: Numbers, work: Work) -> np.ndarray:
    """What `start` gives; for the rest 0 in a regression, and otherwise a guess on the data's scale."""
    stated = [objective.letters.back(each).xreplace(work.problem.start) for each in objective.unknowns]
    if all(each.is_number for each in stated):
        return np.array(stated, float)
    point = np.zeros(len(stated))
    if len(work.problem.data) < 2 or surface.height(point) == -np.inf:
        point = next(iter(starts(surface, [float(f"{each:.2g}") for each in numbers.guesses()], 1)), point)
    return np.array(
        [each if each.is_number else guess for each, guess in zip(stated, point, strict=True)], float
    )


def _reweighted_in_sums(update: t.Node, objective: Objective, work: Work) -> None:
    """Where the law has a linear predictor, Newton's step is a weighted regression."""
    eta = sp.Symbol(free_name(work, "eta", "u").name, real=True)
    model = existence.linear_model(work.problem, eta)
    if model is None or model.coefficients != objective.unknowns:
        return
    mean, w, z = (free_name(work, *letters) for letters in (("p", "mu", "q"), ("w", "v"), ("z", "t", "r")))
    row = row_of(model.density, eta, sp.Symbol(mean.name, positive=True), work.problem.signs)
    if not row.weight.has(eta):
        return
    if row.link and row.link.formula.has(sp.exp):
        row = row_of(
            model.density, eta, sp.Symbol(free_name(work, "mu", "m").name, positive=True), work.problem.signs
        )

    def indexed(expression: sp.Expr) -> t.Node:
        letters = [eta, *([row.link.mean] if row.link else [])]
        return t.swap(tree(expression), {t.Sym(each.name): t.Sym(each.name, INDEX) for each in letters})

    def summed(*factors: t.Node) -> t.Node:
        body = times(*(each for each in factors if each != t.Num("1")))
        return replace(tree(Total(model.predictor, model.variable.index, model.variable.size)), body=body)  # type: ignore[call-arg]

    w, z, columns = replace(w, sub=INDEX), replace(z, sub=INDEX), model.columns
    offset = model.predictor.xreplace(dict.fromkeys(model.coefficients, 0))
    with work.attempt(), work.section("As iteratively reweighted least squares"):
        work.define(indexed(eta), model.predictor, "the linear predictor")
        if row.link:
            work.define(indexed(row.link.mean), indexed(row.link.formula), "its function in the law")
        work.define(w, indexed(row.named_weight), "minus a term's second derivative in its linear predictor")
        work.define(
            z, t.Add((indexed(eta - offset), t.Div(indexed(row.named_slope), w))), "the working response"
        )
        system = [[summed(w, tree(a * b)) for b in columns] for a in columns]
        solution = _solved(system, [summed(w, tree(each), z) for each in columns])
        work.chain(update).equals(solution, words("weighted least squares of {} with weights {}", z, w))


def in_matrices(call: t.Call, work: Work, to_maximum: bool = False) -> Result:
    law, rate = response_law(work), _rate(call, work)
    vector = next((each for each in parameters_of(law, work) if isinstance(each, m.Letter)), None)
    if vector is None:
        raise Unsolved("The iteration needs a vector of coefficients.")
    model, point, subject = (
        None if law.is_normal else predictor_of(law, work),
        m.single(vector),
        _next(vector.name),
    )
    if model:
        score, hessian = model.score(work), None if rate else model.hessian(work)
    else:
        asked = ([vector], [vector, vector])[: 1 if rate else 2]
        score, hessian, *_ = (
            *(reader_for(work).read(derivatives(law, each, work).formula) for each in asked),
            None,
        )  # type: ignore[arg-type]
    update = point + (score.scaled(work.read(rate)) if rate else m.inverse(-hessian) @ score)  # type: ignore[operator]
    with work.section("The update"):
        if rate or not model:
            work.given(
                t.relation(subject, "=", show(update)), "a step up the gradient" if rate else "Newton's step"
            )
        else:
            _reweighted(model, score, subject, work)
    formula = show(model.spelt_out(update) if model else update)
    speed = number_of(work.read(rate), work) if rate else None
    surface = _surface(model, work) if model else None
    if surface is None or (rate and speed is None):
        return Result(formula=formula, subject=subject)
    start = work.problem.start.get(work.problem.symbols[t.key(vector.name)], [0] * len(surface.lower))  # type: ignore[arg-type]
    if np.shape(start) != surface.lower.shape:
        raise InputError(f"The start needs {len(surface.lower)} numbers.", "Write start beta = (0, 0, ...).")
    names = [replace(vector.name, sub=t.Num(str(at + 1))) for at in range(len(start))]  # type: ignore[call-arg]
    value = _run(surface, np.array(start, float), speed, names, work)
    return Result(formula=None if to_maximum else formula, subject=subject, status="numeric", value=value)


def _reweighted(model: Predictor, score: m.Matrix, subject: t.Node, work: Work) -> None:
    X, beta, slopes = model.design, m.single(model.vector), model.as_vector(model.row.named_slope)
    W, z = (
        abbreviation(free_name(work, "W", "D"), model.weights),
        abbreviation(free_name(work, "z", "r"), slopes),
    )
    work.define(show(W), show(model.weights), "the weights")
    information = X.T @ W @ X
    require(invertible(X.T @ X), work)
    solver = m.inverse(information)
    chain = defining(
        subject, show(beta + solver @ score), "Newton's step: less the inverse Hessian times the score", work
    )
    chain.equals(show(solver @ (information @ beta + score)), "take the inverse out on the left")
    response = X @ beta + m.inverse(W) @ slopes
    chain.equals(show(solver @ X.T @ W @ response), words("take out {}", show(X.T @ W)))
    work.bind(show(z), show(response))
    chain.equals(
        show(solver @ X.T @ W @ z),
        words("with the working response {}", t.relation(show(z), "=", show(response))),
    )
    work.say(
        "Each step is a weighted regression of {} on {}: iteratively reweighted least squares.",
        show(z),
        show(X),
    )


def _surface(model: Predictor, work: Work) -> Surface | None:
    """The log-likelihood on the data, if they are all there. Raises Undefined if it has no single maximum."""
    problem, row = work.problem, model.row
    X = problem.data.get(t.key(show(model.design)))  # type: ignore[arg-type]
    data = {each: problem.data.get(each.name) for each in model.entries if each != row.eta}
    parts = [each.xreplace(problem.at) for each in (row.log_density, row.slope, row.weight)]
    if (
        X is None
        or any(each is None for each in data.values())
        or not parts[0].free_symbols <= set(model.entries)
    ):
        return None
    names = [t.Sym(t.key(model.vector.name), t.Num(str(at + 1))) for at in range(X.shape[1])]  # type: ignore[arg-type]
    existence.require_overlap(
        X, existence.directions(model.density, row.eta, data, model.signs), model.vector.name, work
    )  # type: ignore[arg-type]
    existence.require_determined(X, names, work, range(len(names)))
    height, slope, weight = (compile_formula(each, [row.eta], data) for each in parts)
    bound = np.full(X.shape[1], np.inf)
    return Surface(
        lambda beta: height(X @ beta).sum(),
        lambda beta: slope(X @ beta) @ X,
        lambda beta: -(X.T * weight(X @ beta)) @ X,
        -bound,
        bound,
    )


def _run(
    surface: Surface, start: np.ndarray, rate: float | None, names: Sequence[t.Node], work: Work
) -> list[float]:
    run = iterate(surface, start, rate)
    if not run.visits:
        raise InputError("The likelihood is zero or undefined at the start.", "Give another, with start.")
    _tabulate(run, names, work)
    if run.outcome != "maximum":
        mend = (
            "Try another start."
            if rate is None
            else "Try another rate (smaller if the values swing) or start."
        )
        raise Unsolved(f"{FAILURES[run.outcome]} {mend}")
    if run.guarded:
        work.say(
            "A full step would have lowered the likelihood at least once, so it was turned uphill or halved."
        )
    work.remark(
        "It converges in {} steps. There the score is zero and the Hessian negative definite: a local maximum.",
        len(run.visits) - 1,
    )
    return run.visits[-1].point.tolist()


def _tabulate(run: Run, names: Sequence[t.Node], work: Work) -> None:
    rows: list[list[object]] = [
        [at, *(numeral(each, 8) for each in (*visit.point, visit.height)), numeral(visit.slope, 2)]
        for at, visit in enumerate(run.visits)
        if at < LISTED_STEPS or at >= len(run.visits) - 2
    ]
    if len(rows) < len(run.visits):
        rows.insert(LISTED_STEPS, ["…"] * len(rows[0]))
    work.table("Iterations", ["step", *names, "log-likelihood", "length of score"], rows)
