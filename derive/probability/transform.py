"""The law of a function of a few variables: by listing, by convolution or through the cdf."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.regions import Cell, has_kinks
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import tidy
from derive.errors import Unsolved
from derive.model.families import tabulated
from derive.model.law import Law
from derive.notation.joining import added
from derive.probability.calculus import cells_of, closing_reason, collapsed, minus, over_cells
from derive.probability.chance import chance
from derive.probability.change_of_variable import by_change_of_variable
from derive.probability.cores import is_extreme_of_independents
from derive.probability.joint import Branch
from derive.probability.outcomes import coordinates, mass_of, named_outcomes
from derive.probability.pieces import Piece, assembled, by_stretch, on_stretch, written_range
from derive.probability.slicing import pivot_of, sliced
from derive.probability.target import Mixed, Target
from derive.steps import Step
from derive.syntax import tree as t
from derive.work import Work, tree, words

MOST_VALUES_SHOWN = 12
Method = Callable[[Target, Sequence[Branch], Work], list[Piece]]


def law_from(target: Target, branches: Sequence[Branch], work: Work) -> Law:
    formulas = [branch.of(target.quantity) for branch in branches]
    pairs = list(zip(formulas, branches, strict=True))
    if all(isinstance(f, Indicator | sp.sign) or not depends(f, *branch.letters) for f, branch in pairs):
        return _listed(target, branches, work)
    if any(has_kinks(formula, *branch.letters) for formula, branch in pairs):
        parts = target.smooth_parts(branches, work.scratch())
        if not any(depends(part.of(target.quantity), *part.letters) for part in parts):
            return _listed(target, target.smooth_parts(branches, work), work)
    kinds = {branch.is_discrete_in(formula) for formula, branch in pairs}
    if len(kinds) > 1:
        raise Mixed(*(formula for formula, branch in pairs if not depends(formula, *branch.letters)))
    target = replace(target, discrete=kinds.pop())
    *first, last = _methods(target, formulas, branches)
    for method in first:
        with work.attempt():
            return assembled(method(target, branches, work), work.problem.signs)
    return assembled(last(target, branches, work), work.problem.signs)


def _methods(target: Target, formulas: list[sp.Expr], branches: Sequence[Branch]) -> list[Method]:
    if target.discrete:
        return [_by_steps, _by_slicing] if isinstance(target.quantity, sp.Min | sp.Max) else [_by_slicing]
    if all(len(branch.ranges) == 1 for branch in branches) and not all(each.is_Symbol for each in formulas):
        return [by_change_of_variable, _by_cdf]
    return [_by_cdf] if has_kinks(sp.Tuple(*formulas), *branches[0].letters) else [_by_slicing, _by_cdf]


def _listed(target: Target, branches: Sequence[Branch], work: Work) -> Law:
    """Finitely many values: add up the outcomes that give each."""
    masses: dict[sp.Expr, sp.Expr] = defaultdict(int)
    board = work.scratch()
    for branch in branches:
        for value, event in _values_of(branch.of(target.quantity)):
            cells = cells_of(branch.weight * branch.density * Indicator(event), branch.ranges, board)
            masses[value] += over_cells(board.chain(0), cells, "", board)
    work.require(*board.conditions)
    totals = (
        (value, tidy(masses[value], work.problem.signs)) for value in sorted(masses, key=sp.default_sort_key)
    )
    rows = [(value, mass) for value, mass in totals if mass != 0]
    if len(rows) > MOST_VALUES_SHOWN:
        work.table("Add the outcomes that give each value", (target.point, target.chance("=")), rows)
    else:
        names, reason = coordinates(branches), "add the outcomes that give this value"
        for value, mass in rows:
            chain = work.chain(replace(target, point=value).chance("="))
            own = [branch for branch in branches if names and branch.of(target.quantity) == value]
            named = named_outcomes(names, own) if names != [target.quantity] else ()
            if named and own[1:]:
                chain.equals(added([tree(mass_of(each)) for each in own]), (reason, *named))
                chain.equals(mass, closing_reason(mass))
            else:
                chain.equals(mass, (reason, *named))
    return tabulated((target.point,), [((value,), mass) for value, mass in rows])


def _values_of(formula: sp.Expr) -> list[tuple[sp.Expr, sp.Basic]]:
    """Each value of a step function or a constant, with the event on which it is taken."""
    if isinstance(formula, Indicator):
        return [(sp.S.Zero, sp.Not(formula.args[0])), (sp.S.One, formula.args[0])]
    if isinstance(formula, sp.sign):
        return [
            (sp.S(value), sign(formula.args[0], 0)) for value, sign in ((-1, sp.Lt), (0, sp.Eq), (1, sp.Gt))
        ]
    return [(formula, sp.true)]


def _by_slicing(target: Target, branches: Sequence[Branch], work: Work) -> list[Piece]:
    """Solve for one variable, and add up over the others: a marginal, a convolution or a ratio."""
    smooth = target.smooth_parts(branches, work)
    slices = [sliced(part, target.quantity, target.level) for part in smooth]
    if len({part.of(target.quantity) for part in smooth}) == 1:
        _say_what_is_solved(target, smooth[0], work)
    cells = [cell for part in slices for cell in target.cells(part.weight * part.density, part.ranges, work)]
    reason, pieces = _slicing_reason(target, branches[0]), []
    for stretch, parts in by_stretch(cells, work.problem.signs):
        with on_stretch(stretch, work):
            value = over_cells(work.chain(target.density), [collapsed(part) for part in parts], reason, work)
            pieces.append((stretch, value))
    return pieces


def _say_what_is_solved(target: Target, branch: Branch, work: Work) -> None:
    formula = branch.of(target.quantity)
    if formula.is_Symbol or len(branch.ranges) < 2 or target.point in branch.letters:
        return
    over, inverse = pivot_of(branch, formula, target.point)
    x, slope = over.variable, sp.Abs(sp.factor(inverse.diff(target.point)))
    size = t.Call("abs", (t.Derivative(tree(x), (tree(target.point),)),))
    sentence = words(
        "From {}, {}", t.relation(tree(target.point), "=", tree(formula)), sp.Eq(x, inverse, evaluate=False)
    )
    if slope != 1:
        sentence += words(", with {}", t.relation(size, "=", tree(slope)))
    if over.lower.is_finite or over.upper.is_finite:
        sentence += words("; the limits come from {}", t.swap(written_range(over), {tree(x): tree(inverse)}))
    work.steps.append(Step((*sentence, ".")))


def _slicing_reason(target: Target, branch: Branch) -> str:
    formula = branch.of(target.quantity)
    if target.given and formula.is_Symbol:
        return "the conditional law"
    if len(branch.ranges) < 2:
        return "add up the ways in which it can happen"
    if formula.is_Symbol:
        return "the marginal law: add up the joint law over the other variables"
    if formula.is_Add and formula.is_polynomial(*branch.letters):
        is_sum = not any(
            term.could_extract_minus_sign() for term in formula.args if depends(term, *branch.letters)
        )
        return "convolution: " * is_sum + "add up over the ways of making this value"
    return "solve for one variable, multiply by the Jacobian and integrate out the others"


def _by_cdf(target: Target, branches: Sequence[Branch], work: Work) -> list[Piece]:
    """Find P(T <= t), and differentiate. A minimum goes through P(T > t)."""
    smooth = [(part.of(target.quantity), part) for part in target.smooth_parts(branches, work)]
    if any(part.is_discrete_in(formula) for formula, part in smooth):
        raise Mixed(*(formula for formula, part in smooth if not depends(formula, *part.letters)))
    sign, cells, pieces = sp.Gt if isinstance(target.quantity, sp.Min) else sp.Le, [], []
    for branch in branches:
        formula = branch.of(target.quantity)
        parts = formula.args if isinstance(formula, sp.Min | sp.Max) else (formula,)
        event = Indicator(sp.And(*(sign(part, target.level) for part in parts)))
        cells += target.cells(branch.weight * branch.density * event, branch.ranges, work)
    for stretch, over_it in by_stretch(cells, work.problem.signs):
        if depends(
            sp.Tuple(*(end for cell in over_it for over in cell.ranges for end in over[1:3])), target.point
        ):
            with on_stretch(stretch, work):
                pieces.append((stretch, _differentiated(target, sign, over_it, work)))
    return pieces


def _differentiated(target: Target, sign: type[sp.Rel], cells: list[Cell], work: Work) -> sp.Expr:
    if target.given is None and is_extreme_of_independents(target.quantity, work):
        tail = chance(sign(target.quantity, target.point), work)
    else:
        reason = "the cdf method: integrate the density over the event"
        tail = over_cells(work.chain(target.chance(sign.rel_op)), cells, reason, work)
    falls, slope = sign is sp.Gt, t.Derivative(tree(tail), (tree(target.point),))
    value = tidy((-tail if falls else tail).diff(target.point), work.problem.signs)
    chain = work.chain(target.density)
    chain.equals(t.Neg(slope) if falls else slope, "the density is the slope of the distribution function")
    chain.equals(value, "differentiate")
    return value


def _by_steps(target: Target, branches: Sequence[Branch], work: Work) -> list[Piece]:
    """The least or greatest of independent counts on one range: its mass is a step of a tail probability."""
    [branch, *others], k = branches, target.point
    ranges = {over._replace(variable=k) for over in branch.ranges}
    plain = all(part.is_Symbol for part in target.quantity.args)
    if (
        others
        or len(ranges) != 1
        or not plain
        or target.given
        or not is_extreme_of_independents(target.quantity, work)
    ):
        raise Unsolved("The variables are not independent counts on one range.")
    [over], (sign, step) = ranges, (sp.Ge, 1) if isinstance(target.quantity, sp.Min) else (sp.Le, -1)
    with on_stretch(over, work):
        tail = chance(sign(target.quantity, k), work)
        beyond = substitute(tail, {k: k + step})
        value = tidy(sp.factor(sp.expand_power_exp(tail - beyond)), work.problem.signs)
        chain = work.chain(target.density).equals(
            minus(tree(tail), tree(beyond)), "the step in that probability"
        )
        chain.equals(value, closing_reason(value))
    return [(over, value)]
