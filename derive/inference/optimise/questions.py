"""ArgMin, ArgMax and Solve."""

from __future__ import annotations

import sympy as sp

from derive.algebra.sums import depends
from derive.errors import InputError
from derive.inference.optimise.objective import objective_of, sum_tree
from derive.inference.optimise.relations import solve_relation
from derive.inference.optimise.search import optimise
from derive.model.spellings import names_in
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.syntax.spelling import plain
from derive.work import Result, Work


def unknown_of(node: t.Node, work: Work) -> sp.Expr:
    unknown = work.read(node)
    if not (unknown.is_Symbol or (unknown.is_Pow and unknown.base.is_Symbol and unknown.exp == 2)):
        raise InputError(
            f"{plain(node)} cannot be solved for.", "Name a symbol that has no definition.", node.span
        )
    return unknown


def optimiser(call: t.Call, work: Work) -> Result:
    body, names = call.args
    unknowns = [unknown_of(node, work) for node in (names.items if isinstance(names, t.Group) else (names,))]
    typed = body.terms if isinstance(body, t.Add) else (body,)
    terms = [work.problem.as_observed(work.reader.number(term)) for term in typed]
    for unknown in unknowns:
        if not depends(sp.Tuple(*terms), *unknown.free_symbols):
            raise InputError(f"The expression does not hold {unknown}.", "Check the letter.", names.span)
    taken = {t.key(name) for name in names_in([call])}
    name = t.Sym(work.problem.symbols.fresh(letter for letter in "QRGh" if letter not in taken).name)
    sense = 1 if call.name == "ArgMax" else -1
    objective = objective_of(
        [part for term in terms for part in term.as_ordered_terms()], unknowns, work, name, sense=sense
    )
    work.define(objective.call, body, f"the function to be {'maximised' if sense > 0 else 'minimised'}")
    if any(isinstance(part, t.Call) and part.name in QUESTIONS for part in t.walk(body)):
        work.chain(body, head=objective.call).equals(sum_tree(objective.terms), "from above")
    work.bind(objective.call, sum_tree(objective.terms))
    target = sp.Tuple(*unknowns) if isinstance(names, t.Group) else unknowns[0]
    return optimise(objective, work).result(target, work, call)


def solve(call: t.Call, work: Work) -> Result:
    relation, name = call.args
    if not (
        isinstance(relation, t.Rel)
        and len(relation.signs) == 1
        and relation.signs[0] in ("=", "<", "<=", ">", ">=")
    ):
        raise InputError(
            "Solve takes one equation or inequality.", "Write Solve[E[c*T] = theta, c].", relation.span
        )
    return solve_relation(relation, unknown_of(name, work), work)
