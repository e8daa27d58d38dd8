"""Hidden labels and random effects: the law of the data with them summed out, or case by case."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.sums import depends, substitute
from derive.errors import Unsolved
from derive.model.families import law_of
from derive.model.law import Law
from derive.model.own_laws import by_cases, combined
from derive.model.problem import Problem, Variable
from derive.probability.joint import with_values
from derive.syntax import tree as t
from derive.work import Work, tree

MOST_CLASSES = 12


def classes_of(label: Variable) -> list[tuple[sp.Expr, sp.Expr]] | None:
    """Each value with its probability, where there are few. A 0/1 label's class 1 comes first."""
    law = label.law
    assert law is not None
    count = law.support.upper - law.support.lower + 1
    if len(law.points) > 1 or not (
        law.table or (law.discrete and count.is_Integer and count <= MOST_CLASSES)
    ):
        return None
    rows = [(value, mass) for (value,), mass in law.table]
    rows = rows or [(value, law.at(value)) for value in (law.support.lower + step for step in range(count))]
    return rows[::-1] if [value for value, _ in rows] == [0, 1] else rows


def _in_class(child: Variable, label: Variable, value: sp.Expr) -> Law:
    assert child.law is not None
    law = with_values(child.law, {label.symbol: value})
    return law_of(law.named, *law.points) if law.named is not None else law


def _by_class(problem: Problem, label: Variable, values: list[sp.Expr]) -> Problem:
    """What the child's law asks of its parameters holds in every class."""
    bounds = (
        replace(bound, quantity=substitute(bound.quantity, {label.symbol: value}))
        for bound in problem.bounds
        for value in values
    )
    kept = tuple(dict.fromkeys(bound for bound in bounds if bound.quantity.free_symbols))
    facts = (replace(bound, closed=False).relation for bound in kept if bound not in problem.bounds)
    free = (fact for fact in problem.assumptions if not depends(fact, *label.bases))
    return replace(problem, bounds=kept, assumptions=(*free, *facts))


def with_cases(child: Variable, label: Variable, problem: Problem) -> Problem | None:
    """A law that holds a label in its formula, as one law for each class."""
    if (classes := classes_of(label)) is None:
        return None
    values = [value for value, _ in classes]
    cases = [(sp.Eq(label.symbol, value), _in_class(child, label, value)) for value in values]
    law = by_cases(cases, child.statement or t.Dots())
    return _by_class(problem, label, values).declaring(replace(child, law=law))


def without(hidden: Variable, child: Variable, work: Work) -> Problem:
    """The problem in which the child has its marginal law, and the hidden variable is gone."""
    problem = work.problem
    others = [each for each in problem.variables if each not in (hidden, child)]
    if hidden.index != child.index or any(
        each.law and depends(sp.Tuple(*each.law.free_symbols), *hidden.bases) for each in others
    ):
        raise Unsolved(
            f"Several observations share {hidden.bases[0]}, so they are not independent once it is summed out."
        )
    with work.section("The law of {} alone", child.symbol):
        if classes := classes_of(hidden):
            parts = tuple((mass, _in_class(child, hidden, value)) for value, mass in classes)
            law = replace(combined(parts, child.statement or t.Dots()), components=parts)
            terms = tuple(t.Mul((tree(mass), part.written or tree(part.density))) for mass, part in parts)
            law = replace(law, written=t.Add(terms)) if len({part.support for _, part in parts}) == 1 else law
            name = t.Call("Density", (tree(child.symbol), tree(law.point)))
            work.given(
                t.relation(name, "=", law.written or tree(law.density)),
                "total probability over the hidden label",
            )
            problem = _by_class(problem, hidden, [value for value, _ in classes])
        else:
            law = _marginal(child, work)
            free = tuple(bound for bound in problem.bounds if not depends(bound.quantity, *hidden.bases))
            facts = tuple(fact for fact in problem.assumptions if not depends(fact, *hidden.bases))
            problem = replace(problem, bounds=free, assumptions=facts)
    kept = tuple(each for each in problem.variables if each != hidden)
    parameters = tuple(each for each in problem.parameters if not depends(each, *hidden.bases))
    return replace(problem, variables=kept, parameters=parameters).declaring(replace(child, law=law))


def _marginal(child: Variable, work: Work) -> Law:
    from derive.inference.estimators.sampling import parameters_fixed
    from derive.probability.laws import find_law

    assert child.law is not None
    with parameters_fixed(work):
        law = find_law(child.symbol, work)
    if law.density.has(sp.Integral, sp.Sum):
        raise Unsolved("The law of the data, with the hidden variable integrated out, has no closed form.")
    law = with_values(law, {law.point: child.law.point})
    return law_of(law.named, *law.points) if law.named is not None else law
