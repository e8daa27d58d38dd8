"""Integrals and series on the board, single or repeated."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import sympy as sp

from derive.algebra.convergence import Divergent
from derive.algebra.functions import Indicator
from derive.algebra.integrals import NoClosedForm, Worked, follows_the_rules, work_out
from derive.algebra.moves import Area, Bracket, Line, Term
from derive.algebra.ranges import Range, compare
from derive.algebra.regions import Cell, partition
from derive.algebra.signs import Signs
from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import tidy
from derive.errors import Infinite, Undefined, Unsolved
from derive.notation.joining import added, multiplied
from derive.steps import Step, Words, spoken
from derive.syntax import tree as t
from derive.work import Chain, Reason, Work, tree, words

MOST_REASONS = 3
FEW_OUTER_TERMS = 4
LONGEST_NUMBER = 10**6


def under(body: t.Node, ranges: Sequence[Range]) -> t.Node:
    """The body under an integral or sum sign for each range, the first outermost."""
    for variable, lower, upper, discrete in reversed(ranges):
        letter, ends = tree(variable), (tree(lower), tree(upper))
        if discrete:
            assert isinstance(letter, t.Sym)
            body = t.Reduce("sum", body, letter, *ends)
        else:
            body = t.Integral(body, letter, *ends)
    return body


def times(*factors: sp.Expr | t.Node) -> t.Node:
    """A product that is not multiplied out, without its factors of 1."""
    shown = [node for node in map(tree, factors) if node != t.Num("1")]
    if len(shown) > 1 and isinstance(shown[0], t.Neg):
        return t.Neg(times(shown[0].operand, *shown[1:]))
    flat = [part for node in shown for part in (node.factors if isinstance(node, t.Mul) else (node,))]
    if len(flat) > 1 and flat[0] == flat[1] and isinstance(flat[0], t.Sym):
        flat[:2] = [t.Pow(flat[0], t.Num("2"))]
    return multiplied(flat)


plus = added


def minus(first: t.Node, second: t.Node) -> t.Node:
    return t.Add((first, t.Neg(second)))


def complement(chance: t.Node) -> t.Node:
    return minus(t.Num("1"), chance)


def _written(terms: Sequence[Term], work: Work) -> t.Node:
    return added([_term(term, work) for term in terms])


def _term(term: Term, work: Work) -> t.Node:
    match part := term.part:
        case Area():
            node = under(tree(part.body), [part.over])
        case Bracket():
            node = t.Between(tree(part.body), *map(tree, part.over[:3]))
        case tuple():
            node = _written(part, work)
        case _:
            node = tree(part)
    return times(tidy(term.coefficient, work.problem.signs), node)


def _reason(line: Line) -> Words:
    first = words(*line.reasons[0])
    for reason in line.reasons[1:MOST_REASONS]:
        first += ("; likewise ", *map(tree, reason[1:2]))
    return first


def signs_for(ranges: Sequence[Range], work: Work) -> Signs:
    """The facts, less those about letters that are now variables of integration."""
    letters = [over.variable for over in ranges]
    return Signs(fact for fact in work.problem.signs.facts if not depends(fact, *letters))


def cells_of(body: sp.Expr, ranges: Sequence[Range], work: Work, collapse: bool = True) -> list[Cell]:
    """Smooth pieces of a region. A sum of one term is that term."""
    parts = partition(body, ranges, signs_for(ranges, work), work.problem.at)
    work.require(*parts.conditions)
    return [each for cell in parts.cells for each in _term_by_term(cell)] if collapse else list(parts.cells)


def _term_by_term(cell: Cell) -> list[Cell]:
    """An outer sum of a few terms is written out where the inner limits move with it."""
    cell = collapsed(cell)
    if len(cell.ranges) < 2:
        return [cell]
    outer, inner, *rest = cell.ranges
    if not (
        inner.discrete and 0 < (outer.terms or 0) <= FEW_OUTER_TERMS and depends(inner.upper, outer.variable)
    ):
        return [cell]
    values = (outer.lower + step for step in range(outer.terms or 0))
    terms = (collapsed(Cell(cell.body, (outer.between(value, value), inner, *rest))) for value in values)
    return [each for each in terms if not (each.ranges and each.ranges[0].terms == 0)]


def collapsed(cell: Cell) -> Cell:
    for place, over in enumerate(cell.ranges):
        if over.lower == over.upper:
            value = {over.variable: over.lower}
            inner = (each.put(value) for each in cell.ranges[place + 1 :])
            return collapsed(Cell(substitute(cell.body, value), (*cell.ranges[:place], *inner)))
    return cell


def carry_out(chain: Chain, cell: Cell, work: Work) -> sp.Expr:
    """Continue a chain that ends in the cell's integral, innermost first. With no closed form, it stays."""
    if turned := _in_other_order(cell, work):
        return over_cells(chain, turned, "change the order of integration", work)
    body, ranges = cell.body, cell.ranges
    for depth in reversed(range(len(ranges))):
        outer = ranges[:depth]
        try:
            worked = _worked(Area(body, ranges[depth]), outer, work)
        except NoClosedForm as failure:
            work.require(
                *(each for each in failure.conditions if not depends(each, *(o.variable for o in outer)))
            )
            work.remark(
                "No closed form was found, so the value comes from numerical integration or summation."
            )
            return unevaluated(Cell(body, ranges[: depth + 1]))
        lines, body = worked.lines, _integrable(worked.value, outer)
        if outer and len(lines[-1].terms) == 1:
            *lines, last = lines
            closing: Reason = _reason(last)
        else:
            closing = closing_reason(body)
        for line in lines:
            chain.equals(under(_written(line.terms, work), outer), _reason(line))
        chain.equals(under(tree(body), outer), closing)
    return body


def _in_other_order(cell: Cell, work: Work) -> list[Cell] | None:
    """The same double integral the other way round, where only that lets the inner one be done."""

    def is_doable(each: Cell) -> bool:
        signs = each.ranges[0].inside(signs_for(each.ranges, work))
        return follows_the_rules(Area(each.body, each.ranges[1]), signs)

    if len(cell.ranges) != 2 or is_doable(cell):
        return None
    outer, inner = cell.ranges
    body = cell.body
    if depends(sp.Tuple(inner.lower, inner.upper), outer.variable):
        body *= Indicator(sp.And(*inner.facts))
        inner = inner.whole_line
    with suppress(Unsolved):
        parts = partition(body, (inner, outer), signs_for(cell.ranges, work))
        if not parts.conditions and all(map(is_doable, parts.cells)):
            return list(parts.cells)
    return None


def _integrable(value: sp.Expr, outer: Sequence[Range]) -> sp.Expr:
    """A short polynomial that is still to be integrated is of more use multiplied out."""
    short = outer and value.is_polynomial() and len(sp.Add.make_args(sp.expand(value))) <= 4
    return sp.expand(value) if short and not value.as_coeff_Mul()[1].is_Pow else value


def closing_reason(value: sp.Expr) -> str:
    return "collect and cancel" if value.free_symbols else "work out"


def close(chain: Chain, value: sp.Expr, work: Work) -> sp.Expr:
    """End a chain with its value. A fraction of many digits is better left as the line before has it."""
    is_long = any(max(abs(number.p), number.q) > LONGEST_NUMBER for number in value.atoms(sp.Rational))
    if any(isinstance(part, t.Derivative) for part in t.walk(chain.last)):
        chain.equals(value, "differentiate")
    elif is_long:
        work.memory[Chain, value] = chain.last
    else:
        chain.equals(value, closing_reason(value))
    return value


def as_closed(value: sp.Expr, work: Work) -> t.Node:
    """The form in which a chain left this value."""
    return work.memory.get((Chain, value)) or tree(value)


def unevaluated(cell: Cell) -> sp.Expr:
    body = cell.body
    for variable, lower, upper, discrete in reversed(cell.ranges):
        body = (sp.Sum if discrete else sp.Integral)(body, (variable, lower, upper))
    return body


def _worked(area: Area, outer: Sequence[Range], work: Work) -> Worked:
    signs = signs_for([*outer, area.over], work).assuming(*(fact for over in outer for fact in over.facts))
    try:
        worked = work_out(area, signs)
    except Divergent as divergence:
        raise explained(divergence, work) from None
    letters = [over.variable for over in outer]
    if any(depends(each, *letters) and not isinstance(each, sp.Ne) for each in worked.conditions):
        raise Unsolved("The inner integral converges for only some values of the outer variable.")
    if any(depends(each, *(over.variable for over in outer if over.discrete)) for each in worked.conditions):
        raise NoClosedForm("The inner formula fails at some terms of the outer sum.")
    work.require(*(each for each in worked.conditions if not depends(each, *letters)))
    return worked


def explained(divergence: Divergent, work: Work) -> Infinite:
    """Say which tail or pole diverges."""
    x, _, _, discrete = divergence.area.over
    end, like = divergence.tail.end, divergence.tail.like
    part, kind = ("term", "sum") if discrete else ("integrand", "integral")
    nearing = t.relation(tree(x), "->", tree(end))
    if discrete and not end.is_infinite:
        sentence = words(
            "The term at {} is not finite, and that value has positive probability.", sp.Eq(x, end)
        )
    elif like is None:
        sentence = words(f"As {{}} the {part} grows without bound, so the {kind} diverges.", nearing)
    else:
        sentence = words(f"As {{}} the {part} behaves like {{}}, whose {kind} diverges there.", nearing, like)
    if divergence.given:
        sentence = (
            words("To converge elsewhere it needs {}, so suppose that. ", sp.And(*divergence.given))
            + sentence
        )
    work.steps.append(Step(sentence))
    return Infinite(f"It does not exist as a finite number. {spoken(sentence)}")


def add_up(chain: Chain, cells: Sequence[Cell], work: Work) -> sp.Expr:
    """Continue a chain that ends in the sum of the cells' integrals."""
    if len(cells) == 1 and cells[0].ranges:
        return carry_out(chain, cells[0], work)
    with work.aside() as side_work:
        values = [carry_out(work.chain(written_cell(cell)), cell, work) for cell in cells]
    if side_work:
        chain.equals(added([tree(value) for value in values]), "do each part", side_work)
    total = tidy(sp.Add(*values), work.problem.signs)
    chain.equals(total, closing_reason(total))
    return total


def written_cell(cell: Cell) -> t.Node:
    return under(tree(cell.body), cell.ranges)


def over_cells(chain: Chain, cells: Sequence[Cell], reason: Reason, work: Work) -> sp.Expr:
    chain.equals(added([written_cell(cell) for cell in cells]), reason)
    return add_up(chain, cells, work)


def evaluate(expression: sp.Expr, work: Work) -> sp.Expr:
    """Do every integral and series in an expression, each in a chain of its own."""
    if not expression.has(sp.Integral, sp.Sum):
        return expression
    if not isinstance(expression, sp.Integral | sp.Sum):
        return expression.func(*(evaluate(argument, work) for argument in expression.args))
    body, ranges = expression, []
    while isinstance(body, sp.Integral | sp.Sum):
        ranges += [Range(x, a, b, isinstance(body, sp.Sum)) for x, a, b in reversed(body.limits)]
        body = body.function
    chain, first = work.chain(expression), ranges[0]
    if not first.discrete and compare(first.lower, first.upper, work.problem.signs) == 1:
        body, ranges[0] = -body, first.between(first.upper, first.lower)
        chain.equals(under(tree(body), ranges), "swap the limits")
    if len(ranges) > 1:
        return over_cells(
            chain, cells_of(body, ranges, work), "split the region where the formula changes", work
        )
    try:
        return carry_out(chain, Cell(body, tuple(ranges)), work)
    except Undefined:
        if any(power.base.is_negative for power in body.atoms(sp.Pow)):
            raise Unsolved("The series alternates and does not converge absolutely.") from None
        raise
