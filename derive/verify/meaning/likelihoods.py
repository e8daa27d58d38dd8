"""The likelihood and what comes from it, straight from the laws."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from derive.model.problem import base_of
from derive.syntax import tree as t
from derive.verify.meaning.expressions import from_sympy
from derive.verify.meaning.model import Source
from derive.verify.meaning.moments import held_parameters, moment
from derive.verify.meaning.shapes import shape_of
from derive.verify.meaning.terms import TRUE, Term, derivative, let, log, reduction

if TYPE_CHECKING:
    from derive.verify.meaning.translate import Translator

LIKELIHOODS = ("Likelihood", "LogLik", "Score", "Hessian", "Fisher")


def _observed_sources(outer: Translator) -> list[Source]:
    letters = {base_of(each.symbol).name for each in outer.problem.observed_variables}
    letters |= {law.names[0].name for law in outer.problem.matrix_laws}
    sources = [each for each in outer.model.sources if each.names[0].strip("@[]") in letters]
    return [each for each in sources if each.coordinates[0].observed != each.names[0]] or sources


def _over_sample(outer: Translator, op: str, each_term: Callable[[Term], Term]) -> Term | None:
    """The sum or product, over everything observed, of something made from each density."""
    sources, parts = _observed_sources(outer), []
    names = {key for source in sources for key in source.names}
    for source in sources:
        hidden = [key for key in source.free - names if outer.model.observed.get(key, key) != key]
        if source.density is None or hidden:
            return None
        if source.stands_for is not None:
            outer.notes.shapes.update(
                {key: shape_of(outer, key) for key in source.stands_for.free if shape_of(outer, key)}
            )
            parts.append(each_term(source.stands_for))
            continue
        inside = (
            Term("cases", source.density, source.support) if source.bounded_by_parameters else source.density
        )
        part = each_term(inside)
        parts.append(reduction(op, part, source.index, source.size) if source.index else part)
    if not parts:
        return None
    whole = Term("add" if op == "sum" else "mul", *parts) if len(parts) > 1 else parts[0]
    return whole if outer.random else outer.model.as_observed(whole)


def _constraints(outer: Translator) -> dict[str, Term]:
    """With p_1 + ... + p_k = 1, the last of them is not free."""
    solved = {}
    for relation in outer.problem.assumptions:
        present = [each for each in outer.problem.parameters if each in relation.free_symbols]
        if getattr(relation, "is_Equality", False) and present and present[-1] in relation.lhs.args:
            solved[present[-1].name] = from_sympy(relation.rhs - relation.lhs + present[-1])
    return solved


def _parameters(outer: Translator, call: t.Call, count: int) -> list[list[Term]] | None:
    """For each of `count` axes, the parameters asked for: those named, or all."""
    if call.args:
        named = [outer(each) for each in call.args]
        return [[named[min(axis, len(named) - 1)]] for axis in range(count)]
    every = [from_sympy(each) for each in outer.problem.parameters if str(each) not in _constraints(outer)]
    if outer.problem.matrix_laws:
        every = [outer(t.Sym(key)) for key, shape in outer.problem.symbols.shapes.items() if len(shape) == 1]
        used = {key for source in _observed_sources(outer) for key in (source.stands_for or source).free}
        every = [each for each in every if not each.free.isdisjoint(used - outer.notes.whole)][:1]
    return [every] * count if every else None


def _table(axes: list[list[Term]], entry: Callable[..., Term | None]) -> Term | None:
    cells = [entry(a) for a in axes[0]] if len(axes) == 1 else [entry(a, b) for a in axes[0] for b in axes[1]]
    found = [cell for cell in cells if cell is not None]
    if len(found) < len(cells):
        return None
    return found[0] if len(found) == 1 else Term("matrix", *found, label=len(axes[1]) if axes[1:] else 1)


def likelihood(outer: Translator, call: t.Call) -> Term | None:
    if call.name == "Likelihood":
        return _over_sample(outer, "prod", lambda f: f)
    total, solved = _over_sample(outer, "sum", log), _constraints(outer)
    if call.name == "LogLik" or total is None:
        return total
    axes = _parameters(outer, call, 1 if call.name == "Score" else 2)

    def slope(body: Term, *parameters: Term) -> Term:
        for parameter in parameters:
            body = derivative(let(body, solved), parameter)
        return body

    def information(a: Term, b: Term) -> Term | None:
        def product_of_scores(f: Term) -> Term:
            body = slope(log(f), a) * Term("transpose", slope(log(f), b))
            return moment(outer.model, body, TRUE, held_parameters(outer.model))

        return _over_sample(outer, "sum", product_of_scores)

    if axes is None or any(each.op == "name" and each.label in solved for axis in axes for each in axis):
        return None
    if call.name != "Fisher":
        return _table(axes, lambda *parameters: slope(total, *parameters))
    return (
        None
        if any(each.bounded_by_parameters for each in _observed_sources(outer))
        else _table(axes, information)
    )
