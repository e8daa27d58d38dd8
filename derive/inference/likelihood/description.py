"""The sentence that opens a derivation: the density, its support and its parameters' ranges."""

from __future__ import annotations

import sympy as sp

from derive.algebra.signs import Signs
from derive.algebra.sums import Obs
from derive.model.law import Law
from derive.model.problem import Problem, Variable
from derive.syntax import tree as t
from derive.work import Work, tree, words


def describe(variable: Variable, work: Work) -> None:
    """The density that is used, since textbooks differ."""
    law, problem = variable.law, work.problem
    assert law is not None
    kind, letter = ("mass function", "p") if law.discrete else ("density", "f")
    kind = "the likelihood factor" if law.kind == "censored" else kind
    letter = "f" if letter in problem.symbols.table else letter
    formula = t.relation(
        t.Apply(t.Sym(letter), tuple(map(tree, law.points))), "=", law.written or tree(law.density)
    )
    if variable.index is None:
        subject = words(
            "{} has", t.Group(tuple(map(tree, variable.symbols)), "()" if len(law.points) > 1 else "")
        )
    elif len(law.points) > 1:
        subject = words("The pairs {} are independent, with", t.Group(tuple(map(tree, variable.symbols))))
    else:
        ends = (tree(Obs(variable.bases[0], place)) for place in (1, variable.size))
        subject = words("{} are independent, with", t.Group((next(ends), t.Dots(), next(ends)), ""))
    parents = [each for each in problem.variables if each.symbols != each.observed and each.index is None]
    letters = [each.symbol for each in parents if each.observed[0] in law.free_symbols]
    if letters and variable.index is None:
        values = (t.relation(tree(each), "=", tree(problem.as_observed(each))) for each in letters)
        subject = words("Given {}, ", t.Group(tuple(values), "")) + subject
    parts = [*subject, *words(f" {kind} {{}}", formula)]
    ranges = [
        r
        for r, s in zip(law.ranges, law.supports, strict=True)
        if s.discrete or s.lower.is_finite or s.upper.is_finite
    ]
    parts += words(" for {}", t.Group(tuple(ranges), "")) if ranges and not law.table else ()
    stated = _parameter_ranges(law, problem)
    parts += words(", where {}", t.Group(tuple(stated), "")) if stated else ()
    work.say("{}" * len(parts) + ".", *parts)


def _parameter_ranges(law: Law, problem: Problem) -> list[t.Node]:
    """The bounds on its parameters, with the two ends of one range written together."""
    bounds = [bound for bound in problem.bounds if bound.quantity.free_symbols <= law.free_symbols]
    bounds = [
        bound
        for bound in bounds
        if not (bound.quantity.atoms(sp.Function) and Signs().positive(bound.quantity))
    ]
    squares = {bound.quantity.base for bound in bounds if bound.quantity.is_Pow}
    tightest: dict[tuple[sp.Expr, bool], sp.Basic] = {}
    for bound in sorted(bounds, key=lambda each: not each.closed):
        relation = bound.relation
        place, rising = (relation.lhs, ">" in relation.rel_op), 1 if ">" in relation.rel_op else -1
        if bound.quantity not in squares and (
            place not in tightest or rising * (relation.rhs - tightest[place].rhs) >= 0
        ):
            tightest[place] = relation
    ranges: list[t.Node] = []
    for letter in dict.fromkeys(letter for letter, _ in tightest):
        lower, upper = tightest.get((letter, True)), tightest.get((letter, False))
        if lower is not None and upper is not None:
            ranges.append(
                t.Rel(
                    (tree(lower.rhs), tree(letter), tree(upper.rhs)),
                    (lower.rel_op.replace(">", "<"), upper.rel_op),
                )
            )
        else:
            ranges.append(tree(upper if lower is None else lower))
    return ranges
