"""The argument that a stationary point is the maximum, from second derivatives."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations_with_replacement
from typing import NamedTuple

import sympy as sp

from derive.algebra.functions import NOT_SMOOTH
from derive.algebra.rational import as_ratio
from derive.algebra.signs import Signs
from derive.algebra.solving import Solution
from derive.algebra.sums import Mean, Obs, Total, depends, masked, outer_reductions, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.inference.optimise.objective import Objective, hat, show_derivative, sum_tree
from derive.notation.symbols import Symbols
from derive.syntax import tree as t
from derive.work import Work, tree, words

Argument = Callable[[Work], None]
ZERO = t.Num("0")


class Stationary(NamedTuple):
    """Roots of some first derivatives. A root may mention the unknowns before it."""

    objective: Objective
    roots: Mapping[sp.Symbol, sp.Expr]
    solution: Solution | None = None
    """For one unknown, how its equation was solved."""


def second_order(point: Stationary, signs: Signs, symbols: Symbols) -> Argument | None:
    """Lines that prove the roots to be a maximum, or None."""
    objective, roots, solution = point
    unknowns = [unknown for unknown in objective.unknowns if unknown in roots]
    hessian = sp.Matrix([[sp.Add(*objective.derivative(a, b)) for b in unknowns] for a in unknowns])
    if not hessian.is_diagonal() and (argument := by_composition(objective, unknowns, signs)):
        return argument
    is_whole = not any(_spans_a_pole(objective.expression, each, each, signs) for each in unknowns)
    if is_whole and (minors := _definite(hessian, objective.sense, signs)) is not None:
        return partial(_write, objective, unknowns, minors, None)
    full = _in_full(roots)
    # A hat stands for an estimate, so it cannot name a root that holds other unknowns.
    places = (
        full
        if depends(sp.Tuple(*full.values()), *objective.unknowns)
        else {u: hat(u, symbols) for u in roots}
    )
    point_of = [places.get(unknown, unknown) for unknown in objective.unknowns]
    if solution is not None:
        # The derivative is reduced/multiplier, and reduced is 0 at the root.
        slope = solution.reduced.diff(unknowns[0])
        value = substitute(slope, full)
        nested = any(total.body.has(sp.Add) for total in outer_reductions(value))
        value = masked(tidy, value) if nested else tidy(value, signs)
        scales = signs.possible(objective.sense * solution.multiplier) - {0}
        sign = {own * scale for own in signs.possible(value) for scale in scales}
        if 1 in sign or sign == {0}:
            return None
        relation = ("<" if objective.sense > 0 else ">") + "=" * (0 in sign)
        there = masked(tidy, substitute(slope / solution.multiplier, places))
        shown = there
        facts = signs.assuming(*(substitute(fact, places) for fact in signs.facts if not fact.has(Obs)))
        if not facts.nonnegative(-objective.sense * there):
            shown = value / substitute(solution.multiplier, places)
        return partial(_write, objective, unknowns, [(shown, relation)], (point_of, sp.Matrix([there])))
    there = hessian.applyfunc(lambda entry: _at_roots(entry, roots, places, signs))
    facts = signs.assuming(*(substitute(fact, places) for fact in signs.facts if not fact.has(Obs)))
    minors = _definite(there, objective.sense, facts)
    return None if minors is None else partial(_write, objective, unknowns, minors, (point_of, there))


def by_composition(objective: Objective, unknowns: Sequence[sp.Symbol], signs: Signs) -> Argument | None:
    """A concave function of a linear combination of the unknowns is concave in them, and so is a sum of such."""
    u, found = sp.Symbol("u", real=True), []
    for term in (each for each in objective.terms if depends(each, *unknowns)):
        totals = [total for total in outer_reductions(term) if depends(total, *unknowns)]
        if len(totals) > 1 or (
            totals and (not isinstance(totals[0], Total) or depends(term / totals[0], *unknowns))
        ):
            return None
        body = term / totals[0] * totals[0].body if totals else term
        if _is_linear(body, unknowns):
            continue
        inner = next((part for part in sp.preorder_traversal(body) if _is_linear(part, unknowns)), None)
        outer = substitute(body, {inner: u}) if inner is not None else body
        if depends(outer, *unknowns):
            return None
        curvature = tidy(outer.diff(u, 2), signs)
        if not signs.nonnegative(-objective.sense * curvature) or outer.has(*NOT_SMOOTH):
            return None
        if _spans_a_pole(outer, u, inner, signs):
            return None
        found.append((inner, outer, curvature))

    def write(work: Work) -> None:
        shape, sign = ("concave", "<=") if objective.sense > 0 else ("convex", ">=")
        for inner, outer, curvature in found:
            second = t.Derivative(tree(outer), (tree(u), tree(u)))
            work.chain(second).equals(
                curvature, words("one term, as a function of {}", sp.Eq(u, inner, evaluate=False))
            ).link(sign, ZERO, f"so it is {shape}")
        work.say(
            f"Every term is a {shape} function of a linear combination of the unknowns, so the {objective.noun} is "
            f"{shape} in them, and a stationary point is its {objective.extreme}."
        )

    return write if found and not objective.expression.has(u) else None


def _spans_a_pole(function: sp.Expr, letter: sp.Symbol, meaning: sp.Expr, signs: Signs) -> bool:
    """log(u^2) curves downwards on each side of 0, and is not concave. `meaning` is what the letter stands for."""
    logs = (each.args[0] for each in function.atoms(sp.log))
    powers = [each for each in logs if each.is_Pow] + [
        each for each in function.atoms(sp.Pow) if each.exp.is_negative
    ]
    return any(
        each.exp.is_even
        and each.base.has(letter)
        and not function.has(sp.log(each.base), sp.sqrt(each.base))
        and {-1, 1} <= signs.possible(each.base.subs(letter, meaning))
        for each in powers
    )


def _is_linear(part: sp.Basic, unknowns: Sequence[sp.Symbol]) -> bool:
    holds = isinstance(part, sp.Expr) and depends(part, *unknowns)
    return holds and not any(depends(part.diff(unknown), *unknowns) for unknown in unknowns)


def _in_full(roots: Mapping[sp.Symbol, sp.Expr]) -> dict[sp.Symbol, sp.Expr]:
    full: dict[sp.Symbol, sp.Expr] = {}
    for unknown, root in roots.items():
        full[unknown] = substitute(root, full)
    return full


def _at_roots(
    entry: sp.Expr, roots: Mapping[sp.Symbol, sp.Expr], places: Mapping[sp.Symbol, sp.Expr], signs: Signs
) -> sp.Expr:
    """An entry at the estimates. Each root's own equation replaces the sum that it holds."""
    if entry == 0 or is_zero(substitute(entry, _in_full(roots)), signs):
        return sp.S.Zero
    for unknown, root in roots.items() if all(place.is_Symbol for place in places.values()) else ():
        entry = _using(entry, unknown, root)
    return tidy(substitute(entry, places), signs)


def _using(entry: sp.Expr, unknown: sp.Symbol, root: sp.Expr) -> sp.Expr:
    """The equation `unknown = root`, solved for a sum that the entry holds too, and put in."""
    root = root.replace(Mean, lambda body, index, size: Total(body, index, size) / size)
    for total in (each for each in outer_reductions(root) if each in outer_reductions(entry)):
        base, exponent = root.as_base_exp() if root.is_Pow else (root, sp.S.One)
        coefficients = as_ratio(base - unknown ** (1 / exponent)).coefficients(total)
        if len(coefficients) == 2:
            return masked(sp.expand_mul, substitute(entry, {total: -coefficients[0] / coefficients[1]}))
    return entry


def _definite(hessian: sp.Matrix, sense: int, signs: Signs) -> list[tuple[sp.Expr, str]] | None:
    """Each number that decides the matter with its proved sign: the diagonal, or the leading minors."""
    size = hessian.rows
    if hessian.is_diagonal():
        tested = [(hessian[k, k], -sense) for k in range(size)]
    else:
        if not signs.nonnegative(-sense * hessian[0, 0]) or not signs.nonnegative(-sense * hessian[-1, -1]):
            return None
        tested = [
            (tidy(hessian[:k, :k].det(method="berkowitz"), signs), (-sense) ** k) for k in range(1, size + 1)
        ]
    found = []
    for value, wanted in tested:
        possible = signs.possible(wanted * value)
        if 1 not in possible or -1 in possible:
            return None
        found.append((value, ("<" if wanted < 0 else ">") + "=" * (0 in possible)))
    return found


def _write(
    objective: Objective,
    unknowns: Sequence[sp.Symbol],
    minors: list[tuple[sp.Expr, str]],
    at_roots: tuple[list[sp.Expr], sp.Matrix] | None,
    work: Work,
) -> None:
    pairs = list(combinations_with_replacement(unknowns, 2))
    shown = [pair for pair in pairs if objective.derivative(*pair) or len(unknowns) < 3]
    for pair in shown:
        last = sum_tree(show_derivative(objective, pair, work))
    if shown != pairs:
        work.say("No term holds any other pair of unknowns, so the other second derivatives are 0.")
    shape = "concave" if objective.sense > 0 else "convex"
    conclusion = f"{shape}, so the root is the {objective.extreme}"
    if at_roots is not None:
        conclusion = f"so the only stationary point is the {objective.extreme}"
    if len(unknowns) == 1:
        if at_roots is not None:
            point, there = at_roots
            place = tree(point[objective.unknowns.index(unknowns[0])])
            start = t.Between(
                objective.derivative_of(unknowns[0], unknowns[0]), tree(unknowns[0]), None, place
            )
            gone = sp.Add(*objective.derivative(*pairs[0])).has(Total) and not there.has(Total)
            reason = "at the root, whose equation gives the sums" if gone else "at the root"
            value, sign = minors[0]
            last = work.chain(start).equals(there[0], reason).equals(value, "put in the root's formula").last
            if "=" in sign:
                conclusion = f"strictly, unless the problem is degenerate; {conclusion}"
        work.chain(last, head=last).link(minors[0][1], ZERO, conclusion)
        return
    name = t.Sym(work.problem.symbols.fresh(["H", "J"]).name)
    rows = [[sum_tree(objective.derivative(a, b)) for b in unknowns] for a in unknowns]
    hessian = t.Matrix(tuple(t.Group(tuple(row), "[]") for row in rows))
    work.bind(t.Apply(name, tuple(map(tree, objective.unknowns))), hessian)
    if at_roots is None:
        work.given(t.relation(name, "=", hessian), "the Hessian")
        diagonal = all(entry == ZERO for r, row in enumerate(rows) for c, entry in enumerate(row) if r != c)
    else:
        point, there = at_roots
        work.chain(t.Apply(name, tuple(map(tree, point)))).equals(there, "the Hessian at the estimate")
        diagonal = there.is_diagonal()
    for order, (value, sign) in enumerate(minors, 1):
        what = (
            f"diagonal entry {order}"
            if diagonal
            else "the determinant"
            if order == len(minors)
            else f"leading minor {order}"
        )
        work.claim(t.relation(tree(value), sign, ZERO), words(what))
    kind = "negative" if objective.sense > 0 else "positive"
    strict = all("=" not in sign for _, sign in minors)
    proviso = "" if strict else " unless the data are degenerate"
    work.say(f"The Hessian is {kind} definite{proviso}, so this is the {objective.extreme}.")
