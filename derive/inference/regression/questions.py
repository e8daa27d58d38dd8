"""The questions that involve matrices. Each declines at once, importing nothing, when there are none."""

from __future__ import annotations

from collections.abc import Callable

from derive.errors import Unsolved
from derive.loading import load
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.work import Result, Work

Method = Callable[[t.Node, Work], Result | None]
_DERIVED_TOO = {"P": "normal:chance", "MGF": "normal:generating_function", "Corr": "moments:correlation"}


def _run(path: str, question: t.Node, work: Work) -> Result | None:
    return load(f"inference.regression.{path}")(question, work)


def _run_on_wholes(path: str, question: t.Node, work: Work) -> Result | None:
    """With each single entry of a vector written as a product."""
    from derive.inference.regression.entries import orthonormal, with_units

    lettered = isinstance(question, t.Call) and question.name in QUESTIONS and "Arg" not in question.name
    whole = with_units(question, work, lettered)
    found = _run(path, whole, work)
    return orthonormal(found, work) if found and whole != question else found


def _is_shaped(node: t.Node, work: Work, seen: frozenset[str] = frozenset()) -> bool:
    """Whether a vector or matrix stands in it, behind a definition or a question about a vector's law."""
    problem = work.problem
    for part in t.walk(node) if problem.symbols.shapes else ():
        if (
            isinstance(part, t.Call)
            and part.name in ("MLE", "OLS", "MAP", "LogLik", "Score", "Hessian")
            and problem.matrix_laws
        ):
            return True
        if isinstance(part, t.Sym) and (key := t.key(part)) not in seen:
            wholes = (key, part.name, part.name.upper()) if part.sub else (key,)
            if any(name in problem.symbols.shapes for name in wholes):
                return True
            if key in problem.definitions and _is_shaped(problem.definitions[key].body, work, seen | {key}):
                return True
    return False


def _with_matrices(path: str) -> Method:
    return lambda question, work: _run_on_wholes(path, question, work) if _is_shaped(question, work) else None


def _with_vector_law(path: str, otherwise: Method = lambda question, work: None) -> Method:
    return lambda question, work: (
        _run_on_wholes(path, question, work) if work.problem.matrix_laws else otherwise(question, work)
    )


def _check_existence(question: t.Node, work: Work) -> Result | None:
    """A scalar regression on data is left to the likelihood engine, unless it has no single maximum."""
    return _run("existence:check", question, work) if len(work.problem.data) > 1 else None


def _iterate(question: t.Node, work: Work) -> Result | None:
    return _run("iteration:in_scalars", question, work)


expression = _with_matrices("expressions:expression")
optimiser = _with_matrices("optima:optimiser")
moment = _with_matrices("moments:moment")
distribution = _with_matrices("normal:distribution")
likelihood = _with_vector_law("likelihood:likelihood")
log_likelihood = _with_vector_law("likelihood:log_likelihood")
score = _with_vector_law("likelihood:score")
hessian = _with_vector_law("likelihood:hessian")
fisher = _with_vector_law("estimates:fisher")
lower_bound = _with_vector_law("estimates:lower_bound")
mle = _with_vector_law("estimates:mle", _check_existence)
least_squares = _with_vector_law("estimates:least_squares")
mode = _with_vector_law("estimates:mode")
newton = gradient_ascent = _with_vector_law("reweighting:in_matrices", _iterate)
interval = _with_vector_law("significance:interval")
margin = _with_vector_law("significance:margin")
test = _with_vector_law("significance:test")


def other(call: t.Call, work: Work) -> Result | None:
    """Asked before every question, so that no method for numbers takes a vector for one."""
    if any(".regression." in path for path in QUESTIONS[call.name].methods) or call.name in (
        "Show",
        "Unbiased",
    ):
        return None
    if call.name in _DERIVED_TOO and _is_shaped(call, work):
        return _run_on_wholes(_DERIVED_TOO[call.name], call, work)
    in_law = work.problem.matrix_laws and call.name not in ("Bonferroni", "BH", "Solve", "Limit", "P")
    if in_law or _is_shaped(call, work):
        raise Unsolved(
            f"{call.name} is not derived in matrices. Write the model in sums, as in Y_i ~ Normal(b*x_i, 1)."
        )
    return None
