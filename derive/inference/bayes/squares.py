"""Completing the square."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations

import sympy as sp

from derive.algebra.functions import NamedLaw, named_law
from derive.algebra.shapes import polynomial
from derive.algebra.signs import Signs
from derive.algebra.sums import Obs, Total, depends, normal_form, substitute
from derive.algebra.tidy import constant_and_rest, product_of, tidy, totals_as_means
from derive.inference.bayes.kernel import Powers
from derive.inference.optimise.objective import sum_tree
from derive.probability.calculus import times
from derive.syntax import tree as t
from derive.work import Chain, Reason, Work, tree, words


@dataclass(frozen=True)
class Square:
    """`scale*core`, where the core is `constant + linear*x + quadratic*x^2`."""

    scale: sp.Expr
    core: sp.Expr
    constant: sp.Expr
    linear: sp.Expr = sp.S.Zero
    quadratic: sp.Expr = sp.S.Zero

    @property
    def weight(self) -> sp.Expr:
        return self.scale * self.quadratic

    @property
    def pull(self) -> sp.Expr:
        """The weight times the centre."""
        return self.scale * (-self.linear / 2)

    @property
    def centre(self) -> sp.Expr:
        return -self.linear / 2 / self.quadratic

    def scaled(self, node: t.Node) -> t.Node:
        top, bottom = sp.fraction(self.scale)
        return times(top, node) if bottom == 1 else t.Div(times(top, node), tree(bottom))


def squares_of(expression: sp.Expr, x: sp.Expr) -> list[Square] | None:
    """Its terms, if it is of the second degree in x."""
    squares = []
    for term in sp.Add.make_args(expression):
        scale, core = constant_and_rest(term, [x])
        coefficients = polynomial(normal_form(core), x)
        if coefficients is None or len(coefficients) > 3:
            return None
        squares.append(Square(scale, core, *map(totals_as_means, coefficients)))
    squares.sort(key=lambda square: not square.core.has(Obs))
    return squares if any(square.quadratic != 0 for square in squares) else None


def in_exponent(powers: Powers, x: sp.Expr) -> list[Square] | None:
    """The terms of q, if the powers multiply to exp(-q/2) and q is of the second degree in x."""
    if not all(power.base == sp.E for power in powers):
        return None
    return squares_of(
        sp.Add(*(-2 * term for power in powers for term in sp.Add.make_args(power.exponent))), x
    )


def about_centres(expression: sp.Expr, letters: tuple[sp.Symbol, ...]) -> sp.Expr:
    """sum((x_i - mu)^2) as sum((x_i - xbar)^2) + n*(mu - xbar)^2, which needs no pass over the data for each mu."""
    opened = {}
    for total in expression.atoms(Total):
        held = [letter for letter in letters if depends(total, letter)]
        if len(held) == 1 and (squares := squares_of(total, held[0])):
            centre = squares[0].centre
            opened[total] = (
                substitute(total, {held[0]: centre}) + squares[0].quadratic * (held[0] - centre) ** 2
            )
    return expression.xreplace(opened)


def _moments(squares: list[Square]) -> tuple[sp.Expr, sp.Expr]:
    """The mean and the variance of exp(-1/2*(the squares)), with a factor that the precisions share cancelled."""
    factors = [set(sp.Mul.make_args(each.scale)) for each in squares if each.weight != 0 or each.pull != 0]
    are_numbers = all(each.scale.is_number for each in squares)
    shared = squares[0].scale if are_numbers else sp.Mul(*set.intersection(*factors))
    weight, pull = (
        sp.Add(*(getattr(each, name) / shared for each in squares)) for name in ("weight", "pull")
    )
    if weight.is_number:
        return sp.together(pull / weight), 1 / (shared * weight)
    return product_of(pull, 1 / weight), product_of(1 / shared, 1 / weight)


def vertex(squares: list[Square], x: sp.Expr, signs: Signs) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """(k, m, r) such that the terms add to k*(x - m)^2 + r."""
    weight, pull = (sp.Add(*(getattr(each, name) for each in squares)) for name in ("weight", "pull"))
    centre, curved = _moments(squares)[0], [each for each in squares if each.quadratic != 0]
    if any(each.linear != 0 for each in squares if each not in curved):
        constant = sp.Add(*(each.scale * each.constant for each in squares))
        return tidy(weight, signs), centre, tidy(constant - pull**2 / weight, signs)
    own = (each.scale * substitute(each.core, {x: each.centre} if each in curved else {}) for each in squares)
    between = (
        tidy(a.weight * b.weight / weight, signs) * (a.centre - b.centre) ** 2
        for a, b in combinations(curved, 2)
    )
    return tidy(weight, signs), centre, sp.Add(*own, *between)


def _bell(inside: t.Node) -> t.Node:
    return t.Call("exp", (t.Neg(t.Mul((t.Div(t.Num("1"), t.Num("2")), inside))),))


def complete_the_square(chain: Chain, squares: list[Square], x: sp.Symbol, work: Work) -> NamedLaw:
    """Carry on a chain that ends in exp(-1/2*(the squares)), down to a normal kernel."""
    signs, letter, two = work.problem.signs, tree(x), t.Num("2")
    weight, pull = (sp.Add(*(getattr(each, name) for each in squares)) for name in ("weight", "pull"))
    normal = named_law("Normal", *_moments(squares))
    if len(squares) == 1:
        _about_its_centre(chain, squares[0], x)
        return normal
    chain.equals(_bell(sum_tree([each.scaled(tree(each.core)) for each in squares])), "the exponents add")
    opened = [
        each.scaled(sum_tree([each.quadratic * x**2, each.linear * x, each.constant])) for each in squares
    ]
    chain.equals(_bell(sum_tree(opened)), "multiply out the squares")
    gathered = sum_tree(
        [times(weight, t.Pow(letter, two)), t.Neg(times(two, pull, letter)) if pull != 0 else 0]
    )
    chain.link(
        "propto", _bell(gathered), words("collect the powers of {}; drop the constant", x), varying=[x]
    )
    if pull == 0:
        return normal
    k = _name(("k", "A", "K"), weight, words("the coefficient of {}", x**2), work)
    h = _name(("h", "B", "H"), pull, words("that of {}", product_of(-2, x)), work)
    short = _bell(t.Add((times(k, t.Pow(letter, two)), t.Neg(times(two, h, letter)))))
    square = times(k, t.Pow(t.Add((letter, t.Neg(t.Div(h, k)))), two))
    chain.equals(short, "in these letters")
    chain.equals(_bell(t.Add((square, t.Neg(t.Div(t.Pow(h, two), k))))), "complete the square")
    chain.link("propto", _bell(square), words("the last term is free of {}", x), varying=[x])
    work.say("This is a normal kernel, with mean {} and variance {}.", t.Div(h, k), t.Div(t.Num("1"), k))
    if all(signs.positive(each.weight) for each in squares):
        work.say("The precisions add, and each weights its own centre in the mean.")
    return normal


def _about_its_centre(chain: Chain, square: Square, x: sp.Symbol) -> None:
    if isinstance(square.core, Total):
        spread = substitute(square.core, {x: square.centre})
        own = times(square.quadratic, t.Pow(t.Add((tree(x), t.Neg(tree(square.centre)))), t.Num("2")))
        reason = words("measure from {}: the cross term vanishes", square.centre)
        chain.equals(_bell(square.scaled(sum_tree([spread, own]))), reason)
        chain.link("propto", _bell(square.scaled(own)), words("the sum is free of {}", x), varying=[x])


def _name(names: tuple[str, ...], value: sp.Expr, reason: Reason, work: Work) -> t.Node:
    name = tree(work.problem.symbols.fresh(names))
    work.define(name, value, reason)
    return name
