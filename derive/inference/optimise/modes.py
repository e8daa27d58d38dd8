"""The mode of a law."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.logs import expand_logs
from derive.algebra.sums import substitute
from derive.algebra.tidy import tidy
from derive.errors import Undefined, Unsolved
from derive.inference.likelihood.product import free_name
from derive.inference.optimise.objective import objective_of, sum_tree
from derive.inference.optimise.search import optimise
from derive.model.law import Bound
from derive.notation.joining import listing
from derive.probability.laws import find_law
from derive.probability.moments import read_statistic
from derive.probability.stated import read_condition
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Result, Work, tree, words

MOST_LISTED = 40


def mode(call: t.Call, work: Work) -> Result:
    quantity = read_statistic(call.args[0], work)
    if quantity in work.problem.parameters and call.given is not None:
        return replace(work.ask(t.Call("MAP", call.args, call.given)), subject=None)
    given = sp.Tuple(*read_condition(call.given, work.reader)) if call.given else None
    law = find_law(quantity, work, given)
    numbers = {name: value for name, value in work.problem.at.items() if name in law.free_symbols}
    lower, upper = (substitute(end, numbers) for end in (law.support.lower, law.support.upper))
    if law.table or (
        law.discrete and law.named is None and (upper - lower).is_Integer and upper - lower < MOST_LISTED
    ):
        rows = [(value, mass) for (value,), mass in law.table]
        rows = rows or [(lower + step, law.at(lower + step)) for step in range(upper - lower + 1)]
        return Result(_of_table(call.args[0], [substitute(sp.Tuple(*row), numbers) for row in rows], work))
    point = work.problem.symbols.fresh(
        "kjm" if law.discrete else "uvwt", **({"integer": True} if law.discrete else {})
    )
    density = substitute(law.at(point), numbers)
    if law.discrete:
        return Result(_of_counts(call, density, point, lower, upper, work))
    return _of_density(call, density, point, lower, upper, work)


def _tied(values: list[sp.Expr]) -> Undefined:
    return Undefined(spoken(words("It is not unique: the modes are {}.", listing(list(map(tree, values))))))


def _of_table(name: t.Node, rows: list[sp.Tuple], work: Work) -> sp.Expr:
    work.table("Compare the probabilities", (name, "probability"), rows)
    signs = work.problem.signs
    best = [
        (value, mass) for value, mass in rows if all(signs.nonnegative(mass - other) for _, other in rows)
    ]
    if best[1:]:
        raise _tied([value for value, _ in best])
    if not best:
        raise Unsolved("Which probability is greatest depends on the parameters.")
    return best[0][0]


def _of_counts(
    call: t.Call, mass: sp.Expr, point: sp.Symbol, lower: sp.Expr, upper: sp.Expr, work: Work
) -> sp.Expr:
    """The probabilities rise for as long as each is more than the one before."""
    name = t.Apply(free_name(["f", "g"], work.problem), (tree(point),))
    work.define(name, mass, "the mass function")
    with work.inside(
        point > lower, *[point <= upper] * bool(upper.is_finite is not False and upper != sp.oo)
    ):
        signs = work.problem.signs
        ratio = tidy(sp.combsimp(sp.powsimp(mass / mass.subs(point, point - 1))), signs)
        work.chain(t.Div(name, replace(name, args=(tree(point - 1),)))).equals(ratio, "cancel")
        top, bottom = sp.fraction(sp.together(ratio - 1))
        top, sign = sp.expand(top), signs.sign(bottom)
        trend = signs.sign(ratio - 1)
    if trend == 0:
        raise Undefined("It is not unique: every value is equally likely.")
    if trend and (end := upper if trend > 0 else lower).is_finite:
        work.say(f"This is always {'above' if trend > 0 else 'below'} 1, so the mode is the end {{}}.", end)
        return end
    slope = top.diff(point)
    if not sign or slope.has(point) or work.problem.signs.sign(sign * slope) != -1:
        raise Unsolved("The probabilities were not shown to rise and then fall.")
    turn = tidy(-top.subs(point, 0) / slope, work.problem.signs)
    work.say(
        "This is above 1 while {} and below 1 after, so the probabilities rise and then fall.", point < turn
    )
    work.require(turn > lower, *[turn < upper + 1] * (upper != sp.oo))
    if turn.is_integer:
        raise _tied([turn - 1, turn])
    if not turn.is_number:
        work.remark("Where {} is a whole number, {} is a mode too.", turn, turn - 1)
    return sp.floor(turn)


def _of_density(
    call: t.Call, density: sp.Expr, point: sp.Symbol, lower: sp.Expr, upper: sp.Expr, work: Work
) -> Result:
    gaps = [gap for gap in (point - lower, upper - point) if not gap.has(sp.oo, -sp.oo)]
    name = free_name(["g", "h"], work.problem)
    with work.supposing(work.problem.assuming(*(gap > 0 for gap in gaps))):
        logarithm = expand_logs(sp.log(density), work.problem.signs)
        bounds = tuple(Bound(gap, closed=True) for gap in gaps)
        objective = objective_of(logarithm, [point], work, name, bounds=bounds, noun="density")
        work.define(
            objective.call, t.Call("log", (tree(density),)), "the log of the density, which peaks with it"
        )
        work.chain(t.Call("log", (tree(density),)), head=objective.call).equals(
            sum_tree(objective.terms), "laws of logarithms"
        )
        found = optimise(objective, work).result(point, work, call)
    return replace(found, subject=None)
