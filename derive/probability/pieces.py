"""A density found piece by piece, put together as one law and named if it has a name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cmp_to_key
from itertools import pairwise
from typing import TypeVar

import sympy as sp

from derive.algebra.kernels import match_kernel
from derive.algebra.logs import expand_logs
from derive.algebra.ranges import Range, at_most, compare, same
from derive.algebra.signs import Signs
from derive.algebra.sums import masked
from derive.algebra.tidy import is_zero, tidy
from derive.errors import Unsolved
from derive.model.families import law_of
from derive.model.law import Law, Support
from derive.syntax import tree as t
from derive.work import Work, tree

Part = TypeVar("Part")
Piece = tuple[Range, sp.Expr]
"""A formula, and the range of the point on which it holds."""


def by_stretch(parts: Sequence[tuple[Range, Part]], signs: Signs) -> list[tuple[Range, list[Part]]]:
    """Cut the line wherever a part's range begins or ends, and list the parts over each stretch."""

    def order(left: sp.Expr, right: sp.Expr) -> int:
        if (sign := compare(left, right, signs)) is not None:
            return sign
        # Where the two may meet, the stretch between them is empty and does no harm.
        if (below := at_most(left, right, signs)) or at_most(right, left, signs):
            return -1 if below else 1
        raise Unsolved("The pieces of the density could not be put in order.")

    spans = [(over.lower, over.upper + int(over.discrete), part) for over, part in parts]
    edges = sorted(dict.fromkeys(end for span in spans for end in span[:2]), key=cmp_to_key(order))
    stretches = []
    for start, end in pairwise(edges):
        covering = [
            part for lower, upper, part in spans if order(lower, start) <= 0 and order(end, upper) <= 0
        ]
        if covering and not same(start, end):
            line = parts[0][0]
            stretches.append((line.between(start, end - int(line.discrete)), covering))
    return stretches


def written_range(over: Range) -> t.Node:
    return Support(over.lower, over.upper, over.discrete).written(over.variable)


def typed_range(over: Range) -> t.Node:
    """As it stands in pdf(...) or pmf(...)."""
    counted = t.relation(tree(over.variable), "=", t.Range(tree(over.lower), tree(over.upper)))
    return counted if over.discrete else written_range(over)


@contextmanager
def on_stretch(over: Range, work: Work) -> Iterator[None]:
    """Lines that hold for these values of the point alone."""
    inside = work.problem.assuming(*over.facts)
    if over.lower.is_infinite and over.upper.is_infinite:
        yield
        return
    with work.section("For {}", written_range(over)), work.supposing(inside):
        yield


def _merged(pieces: Sequence[Piece], signs: Signs) -> list[Piece]:
    merged: list[Piece] = []
    for over, formula in pieces:
        if merged and same(merged[-1][0].upper + int(over.discrete), over.lower):
            before, earlier = merged[-1]
            single = over.discrete and before.lower == before.upper
            at = {over.variable: before.lower} if single else {}
            if is_zero(formula.subs(at) - earlier.subs(at), signs):
                merged[-1] = (over.between(before.lower, over.upper), formula)
                continue
        merged.append((over, formula))
    return [piece for piece in merged if piece[1] != 0]


def assembled(pieces: Sequence[Piece], signs: Signs) -> Law:
    pieces = _merged(pieces, signs)
    if not pieces:
        raise Unsolved("The density came out as 0 everywhere.")
    (first, formula), (last, final) = pieces[0], pieces[-1]
    point, support = first.variable, Support(first.lower, last.upper, first.discrete)
    if len(pieces) == 2 and same(first.upper, last.lower) and support.lower.is_infinite:
        mirrored = final.subs(point, 2 * last.lower - point)
        if support.upper.is_infinite and is_zero(mirrored - formula, signs):
            return Law((point,), tidy(final.subs(point, last.lower + sp.Abs(point - last.lower))), (support,))
    if len(pieces) > 1:
        formula = sp.Piecewise(*((each, where(over)) for over, each in pieces), (0, True))
    return Law((point,), formula, (support,))


def where(over: Range) -> sp.Basic:
    """The range as a condition. It includes its upper end, so that neighbours leave no point out."""
    x, lower, upper, discrete = over
    if discrete and lower == upper:
        return sp.Eq(x, lower)
    ends = [(sp.Le if discrete else sp.Lt)(lower, x)] * (lower != -sp.oo)
    return sp.And(*ends, *[x <= upper] * (upper != sp.oo))


def conditional(subject: t.Node, given: t.Node | None) -> t.Node:
    """What stands left of `~`."""
    return subject if given is None else t.Call("Distribution", (subject,), given)


def named(law: Law, subject: t.Node, given: t.Node | None, work: Work) -> Law:
    """The law with its family, where its density is a family's."""
    support, signs = law.support, work.problem.signs
    if law.named is not None or law.density.has(sp.Integral, sp.Sum, sp.Piecewise) or len(law.points) > 1:
        return law
    if law.table and support.values and set(support.values) != {0, 1}:
        return law
    over = Range(law.point, support.lower, support.upper, law.discrete)
    kernels = (match_kernel(form, *over, signs) for form in _forms(law.density, over.inside(signs)))
    if (kernel := next(filter(None, kernels), None)) is None or kernel.conditions:
        return law
    family = tidy(kernel.law, signs)
    reason = "these are that law's probabilities" if law.discrete else "this is that law's density"
    work.claim(t.relation(conditional(subject, given), "~", tree(family)), reason)
    return replace(law_of(family, law.point), density=law.density, written=None)


def _forms(density: sp.Expr, signs: Signs) -> Iterator[sp.Expr]:
    yield density
    if density.is_Add:
        yield masked(lambda each: sp.factor(sp.expand(each)), density)
    if density.has(sp.log):
        yield expand_logs(density, signs)
