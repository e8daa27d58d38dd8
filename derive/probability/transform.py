"""The density of a function of a few variables: by change of variable, by convolution or through the cdf."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.growth import image_of
from derive.algebra.inverses import inverse_on
from derive.algebra.ranges import Range, positive
from derive.algebra.regions import Cell, has_kinks
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.model.families import tabulated
from derive.model.law import Law
from derive.probability.calculus import (
    cells_of,
    closing_reason,
    collapsed,
    over_cells,
    plus,
    signs_for,
    times,
)
from derive.probability.chance import chance
from derive.probability.conditioning import sliced
from derive.probability.dependence import Setting
from derive.probability.joint import Branch
from derive.probability.pieces import Piece, assembled, by_stretch, on_stretch, written_range
from derive.syntax import tree as t
from derive.work import Work, tree

MOST_VALUES_SHOWN = 12
MIXED = "The law is partly discrete and partly continuous, so it has no density. P(...) gives its cdf."
BESIDE = sp.Function("beside")
"""Keeps formulas side by side, so that a region is cut for all of them at once."""


@dataclass(frozen=True)
class Target:
    """The quantity whose law is wanted, as it is written, and the letter for its value."""

    quantity: sp.Expr
    subject: t.Node
    point: sp.Symbol
    given: t.Node | None = None

    def density(self, discrete: bool) -> t.Node:
        return (
            self.chance("=") if discrete else t.Call("Density", (self.subject, tree(self.point)), self.given)
        )

    def chance(self, sign: str) -> t.Node:
        return t.Call("P", (t.relation(self.subject, sign, tree(self.point)),), self.given)

    @cached_property
    def level(self) -> sp.Symbol:
        """Stands for the point while it may also be a variable of integration."""
        return sp.Dummy("level", **self.point.assumptions0)

    def line(self, discrete: bool) -> Range:
        return Range(self.point, -sp.oo, sp.oo, discrete).whole_line


def law_from(target: Target, branches: Sequence[Branch], work: Work) -> Law:
    formulas = [branch.of(target.quantity) for branch in branches]
    varying = [depends(formula, *branch.letters) for formula, branch in zip(formulas, branches, strict=True)]
    if not any(varying) or all(isinstance(formula, Indicator | sp.sign) for formula in formulas):
        return _listed(target, branches, work)
    kinds = {
        all(over.discrete for over in branch.ranges if depends(formula, over.variable))
        for formula, branch, varies in zip(formulas, branches, varying, strict=True)
        if varies
    }
    if len(kinds) > 1 or (kinds == {False} and not all(varying)):
        raise Unsolved(MIXED)
    [discrete] = kinds
    if discrete:
        methods = (_by_slicing,)
    elif all(len(b.ranges) == 1 for b in branches) and any(not f.is_Symbol for f in formulas):
        methods = (_by_change_of_variable, _by_cdf)
    else:
        methods = (
            (_by_cdf,) if has_kinks(sp.Tuple(*formulas), *branches[0].letters) else (_by_slicing, _by_cdf)
        )
    for method in methods[:-1]:
        with work.attempt():
            return assembled(method(target, branches, discrete, work), work.problem.signs)
    return assembled(methods[-1](target, branches, discrete, work), work.problem.signs)


def _listed(target: Target, branches: Sequence[Branch], work: Work) -> Law:
    """Finitely many values: add up the outcomes that give each."""
    masses: dict[sp.Expr, sp.Expr] = defaultdict(int)
    for branch in branches:
        formula = branch.of(target.quantity)
        steps = (0, 1) if isinstance(formula, Indicator) else (-1, 0, 1)
        for value in map(sp.S, steps) if depends(formula, *branch.letters) else (formula,):
            body = branch.weight * branch.density * Indicator(_has_value(formula, value))
            board = work.scratch()
            masses[value] += over_cells(board.chain(0), cells_of(body, branch.ranges, board), "", board)
            work.require(*board.conditions)
    rows = [
        ((value,), tidy(masses[value], work.problem.signs))
        for value in sorted(masses, key=sp.default_sort_key)
    ]
    rows = [row for row in rows if row[1] != 0]
    if len(rows) > MOST_VALUES_SHOWN:
        work.table(
            "Add the outcomes that give each value",
            (target.point, target.chance("=")),
            [(*v, p) for v, p in rows],
        )
        return tabulated((target.point,), rows)
    for (value,), mass in rows:
        name = t.Call("P", (t.relation(target.subject, "=", tree(value)),), target.given)
        work.chain(name).equals(mass, "add the outcomes that give this value")
    return tabulated((target.point,), rows)


def _has_value(formula: sp.Expr, value: sp.Expr) -> sp.Basic:
    if isinstance(formula, Indicator):
        return formula.args[0] if value else sp.Not(formula.args[0])
    return (sp.Eq, sp.Gt, sp.Lt)[value](formula.args[0], 0) if isinstance(formula, sp.sign) else sp.true


def _by_slicing(target: Target, branches: Sequence[Branch], discrete: bool, work: Work) -> list[Piece]:
    """Solve for one variable, and add up over the others: a marginal, a convolution or a ratio."""
    cells = []
    for branch in (part for whole in branches for part in _smooth_parts(target.quantity, whole, work)):
        part = sliced(branch, target.quantity, target.level)
        cells += _cells_by_point(target, part.weight * part.density, part.ranges, discrete, work)
    reason = _slicing_reason(target, branches[0], discrete)
    pieces = []
    for stretch, parts in by_stretch(cells, work.problem.signs):
        with on_stretch(stretch, work):
            parts = [collapsed(part) for part in parts]
            pieces.append((stretch, over_cells(work.chain(target.density(discrete)), parts, reason, work)))
    return pieces


def _smooth_parts(quantity: sp.Expr, branch: Branch, work: Work) -> list[Branch]:
    """Parts of the branch on which the quantity and the density are plain formulas."""
    cells = cells_of(BESIDE(branch.of(quantity), branch.density), branch.ranges, work)
    pairs = ((*cell.body.args, cell.ranges) for cell in cells)
    return [
        Branch({quantity: formula}, branch.weight, density, ranges)
        for formula, density, ranges in pairs
        if density != 0
    ]


def _cells_by_point(
    target: Target, body: sp.Expr, ranges: Sequence[Range], discrete: bool, work: Work
) -> list[Cell]:
    """The cells of a body that mentions the level, with the target's point as the outermost variable."""
    line, back = target.line(discrete), {target.level: target.point}
    cells = cells_of(body, (line._replace(variable=target.level), *ranges), work, collapse=False)
    return [
        Cell(
            substitute(cell.body, back),
            (line.between(*cell.ranges[0][1:3]), *(over.put(back) for over in cell.ranges[1:])),
        )
        for cell in cells
    ]


def _slicing_reason(target: Target, branch: Branch, discrete: bool) -> str:
    formula = branch.of(target.quantity)
    if target.given and formula.is_Symbol:
        return "the conditional law"
    if len(branch.ranges) < 2:
        return "add up the ways in which it can happen"
    if formula.is_Symbol:
        return "the marginal law: add up the joint law over the other variables"
    if formula.is_Add and formula.is_polynomial(*branch.letters):
        return "convolution: add up over the ways of making this value"
    return "solve for one variable, multiply by the Jacobian and integrate out the others"


def _by_change_of_variable(
    target: Target, branches: Sequence[Branch], discrete: bool, work: Work
) -> list[Piece]:
    """f(h(y))*|h'(y)| for each stretch on which the function is monotone, with h its inverse there."""
    cells, shown = [], {}
    for branch in branches:
        for part, formula, density, direction in _monotone_parts(target, branch, work):
            signs = signs_for([part], work)
            image = image_of(formula, part, direction, signs)
            if image is None:
                raise Unsolved("The range of the function could not be found.")
            over = Range(target.point, *image)
            inside = signs.assuming(*over.facts)
            inverse = inverse_on(formula, part, target.point, signs)
            inverse = tidy(inverse, inside)
            stretch = tidy(direction * inverse.diff(target.point), inside)
            equation = t.relation(tree(part.variable), "=", tree(inverse))
            trend = "rises" if direction > 0 else "falls"
            work.say(
                f"Where {{}}, {{}} {trend}, and its inverse is {{}}.",
                written_range(part),
                sp.Eq(target.point, formula, evaluate=False),
                equation,
            )
            body = branch.weight * substitute(density, {part.variable: inverse})
            shown[len(cells)] = times(
                branch.weight, t.swap(tree(density), {tree(part.variable): tree(inverse)}), stretch
            )
            cells.append(Cell(sp.Tuple(len(cells), body * stretch), (over,)))
    pieces = []
    for over, parts in by_stretch(cells, work.problem.signs):
        with on_stretch(over, work):
            reason = "change of variable: the density at the inverse, times the size of the inverse's slope"
            chain = work.chain(target.density(False))
            chain.equals(
                plus([shown[int(part.body[0])] for part in parts]),
                reason + ", for each inverse" * (len(parts) > 1),
            )
            value = tidy(sp.Add(*(part.body[1] for part in parts)), work.problem.signs)
            chain.equals(value, closing_reason(value))
            pieces.append((over, value))
    return pieces


def _monotone_parts(target: Target, branch: Branch, work: Work) -> list[tuple[Range, sp.Expr, sp.Expr, int]]:
    """(range, function, density, direction)"""
    [x], parts = branch.letters, []
    for smooth in _smooth_parts(target.quantity, branch, work):
        formula, density = smooth.of(target.quantity), smooth.density
        if not depends(formula, x):
            raise Unsolved(MIXED)
        # A pole is a break too, though the slope may keep its sign across it.
        bottom = sp.denom(
            sp.together(formula.replace(sp.tan, _tangent).replace(sp.cot, lambda z: 1 / _tangent(z)))
        )
        breaks = (
            sp.together(formula.diff(x)),
            *(base for base in bottom.as_powers_dict() if depends(base, x)),
        )
        for part in cells_of(
            BESIDE(*(sp.sign(each, evaluate=False) for each in breaks)), smooth.ranges, work
        ):
            if work.problem.signs.sign(part.body.args[0]) is None:
                work.require(positive(breaks[0], work.problem.signs))
            parts.append((part.ranges[0], formula, density, work.problem.signs.sign(part.body.args[0]) or 1))
    return parts


def _tangent(angle: sp.Expr) -> sp.Expr:
    return sp.sin(angle) / sp.cos(angle)


def _by_cdf(target: Target, branches: Sequence[Branch], discrete: bool, work: Work) -> list[Piece]:
    """Find P(T <= t), and differentiate. A minimum goes through P(T > t)."""
    level, survival = target.level, isinstance(target.quantity, sp.Min)
    cells = []
    for branch in branches:
        formula = branch.of(target.quantity)
        parts = formula.args if isinstance(formula, sp.Min | sp.Max) else (formula,)
        event = sp.And(*(part > level if survival else part <= level for part in parts))
        cells += _cells_by_point(
            target, branch.weight * branch.density * Indicator(event), branch.ranges, False, work
        )
    name, pieces = target.chance(">" if survival else "<="), []
    for stretch, parts in by_stretch(cells, work.problem.signs):
        if not any(
            depends(sp.Tuple(over.lower, over.upper), target.point) for c in parts for over in c.ranges
        ):
            continue
        with on_stretch(stretch, work):
            tail = _tail(target, name, parts, work)
            slope = t.Derivative(tree(tail), (tree(target.point),))
            value = tidy((-1 if survival else 1) * tail.diff(target.point), work.problem.signs)
            chain = work.chain(target.density(False))
            chain.equals(
                t.Neg(slope) if survival else slope, "the density is the slope of the distribution function"
            )
            chain.equals(value, "differentiate")
            pieces.append((stretch, value))
    _check_no_atoms(target, branches, work)
    return pieces


def _tail(target: Target, name: t.Node, cells: list[Cell], work: Work) -> sp.Expr:
    """The least or greatest of independent variables needs no joint integral."""
    quantity, setting = target.quantity, Setting(work.problem)
    extreme = isinstance(quantity, sp.Min | sp.Max) and target.given is None
    if extreme and all(setting.independent(*pair) for pair in combinations(quantity.args, 2)):
        return chance((sp.Gt if isinstance(quantity, sp.Min) else sp.Le)(quantity, target.point), work)
    return over_cells(work.chain(name), cells, "the cdf method: integrate the density over the event", work)


def _check_no_atoms(target: Target, branches: Sequence[Branch], work: Work) -> None:
    """A function that is constant on part of the region puts a lump of probability there."""
    for branch in branches:
        for part in _smooth_parts(target.quantity, branch, work.scratch()):
            if not depends(
                part.of(target.quantity), *(over.variable for over in part.ranges if not over.discrete)
            ):
                raise Unsolved(MIXED)
