"""ArgMin, ArgMax and Solve."""

from __future__ import annotations

import sympy as sp

from derive.algebra.functions import Quantile
from derive.algebra.sums import depends, substitute
from derive.errors import InputError, Undefined, Unsolved
from derive.inference.optimise.objective import objective_of, sum_tree
from derive.inference.optimise.relations import solve_relation
from derive.inference.optimise.search import optimise
from derive.inference.optimise.systems import solve_system
from derive.model.spellings import names_in
from derive.steps import Step, spoken
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.syntax.spelling import plain
from derive.work import Result, Work, words


def unknown_of(node: t.Node, work: Work) -> sp.Expr:
    unknown = work.read(node)
    if not (unknown.is_Symbol or (unknown.is_Pow and unknown.base.is_Symbol and unknown.exp == 2)):
        raise InputError(
            f"{plain(node)} cannot be solved for.", "Name a symbol that has no definition.", node.span
        )
    return unknown


def optimiser(call: t.Call, work: Work) -> Result:
    body, names = call.args
    unknowns = [unknown_of(node, work) for node in _items(names)]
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
    listed, names = map(_items, call.args)
    signs = ("=", "<", "<=", ">", ">=") if len(listed) == 1 else ("=",)
    relations = [each for each in listed if isinstance(each, t.Rel) and len(each.signs) == 1]
    if not len(relations) == len(listed) == len(names) or any(
        each.signs[0] not in signs for each in relations
    ):
        raise InputError(
            "Solve takes one equation or inequality, or as many equations as unknowns.",
            "Write Solve[E[c*T] = theta, c] or Solve[(a + b = 1, a = 2*b), (a, b)].",
            call.args[0].span,
        )
    unknowns = [unknown_of(name, work) for name in names]
    if len(relations) > 1:
        return solve_system(relations, unknowns, work)
    return _solve_by_pieces(relations[0], unknowns[0], work)


def _solve_by_pieces(relation: t.Rel, unknown: sp.Expr, work: Work) -> Result:
    """A side's formula may hold for part of the unknown's range only. If no root is there, the rest is tried."""
    problem, before = work.problem, list(work.conditions)

    def restarted(board: Work, case: sp.Basic) -> Work:
        board.problem, board.memory, board.conditions = problem, {}, list(before)
        board.require(case)
        return board

    try:
        return _at_root(solve_relation(relation, unknown, work), unknown, work)
    except Undefined:
        pieces = [each for each in work.conditions if each not in before and depends(each, unknown)]
        if not pieces:
            raise
    cause = words("There is no root where {}.", sp.And(*pieces))
    for case in (~piece for piece in pieces if ~piece not in before):
        try:
            _solve_by_pieces(relation, unknown, restarted(work.scratch(), case))
        except (Unsolved, Undefined):
            continue
        work.steps.append(Step(cause))
        with work.section("Where {}", case):
            return _solve_by_pieces(relation, unknown, restarted(work, case))
    raise Unsolved(spoken(cause))


def _at_root(result: Result, unknown: sp.Expr, work: Work) -> Result:
    """What the formulas needed of the unknown, they need of the root."""
    if result.sign == "=" and isinstance(result.expression, sp.Expr):
        there = (substitute(each, {unknown: result.expression}) for each in work.conditions)
        work.conditions[:] = [each for each in there if not _is_evident(each, work)]
    return result


def _is_evident(condition: sp.Basic, work: Work) -> bool:
    """Positive sides are also compared by their logarithms, as in 10^(1/n) > 1."""
    signs = work.problem.signs
    if isinstance(condition, sp.Gt | sp.Ge | sp.Lt | sp.Le) and condition.has(sp.Pow):
        sides = (condition.gts, condition.lts)
        if all(side.is_positive for side in sides):
            return signs.positive(sp.expand_log(sp.log(sides[0]) - sp.log(sides[1])))
    return condition is sp.true or (condition.has(Quantile) and bool(signs.holds(condition)))


def _items(node: t.Node) -> tuple[t.Node, ...]:
    return node.items if isinstance(node, t.Group) else (node,)
