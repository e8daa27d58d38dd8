"""The law of a variable, of a function of variables or of a statistic: Distribution and Density."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.signs import Signs
from derive.algebra.sums import Maximum, Median, Minimum, Obs, OrderStatistic, depends, substitute
from derive.algebra.tidy import tidy
from derive.errors import InputError, Unsolved
from derive.model.law import Law
from derive.probability.calculus import cells_of
from derive.probability.chance import carriers, chance, chance_of_condition
from derive.probability.conditioning import Condition, is_discrete, joint_under
from derive.probability.dependence import Setting
from derive.probability.joint import (
    Branch,
    Unit,
    branches_of,
    ranges_of,
    state_conditions,
    units_of,
    with_values,
)
from derive.probability.moments import read_statistic, result_of
from derive.probability.pieces import conditional, named, where
from derive.probability.stated import read_condition
from derive.probability.transform import Target, law_from
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Result, Work, tree, words

POINT_LETTERS = ("y", "w", "u", "v", "s", "t")


def find_law(quantity: sp.Expr, work: Work, given: sp.Basic | None = None) -> Law:
    """With its family, if it has one. The steps go on the board."""
    return _law(quantity, tree(quantity), None, Condition.of(given, work.problem), work)


def closure_law(quantity: sp.Expr, work: Work) -> Law | None:
    """By a listed fact, such as that independent normals add."""
    from derive.probability.sampling import sampling_law

    with work.attempt():
        return sampling_law(quantity, work)
    return None


def _law(
    quantity: sp.Expr, subject: t.Node, point: sp.Symbol | None, condition: Condition, work: Work
) -> Law:
    if not work.problem.is_random(quantity):
        raise Unsolved(spoken(words("{} is not random.", subject)))
    state_conditions(quantity, work)
    written = condition.written
    if (law := _declared(quantity, condition, work)) is None and written is None:
        law = _of_statistic(quantity, work)
    if law is None:
        branches = _branches(quantity, condition, work)
        point = _letter(quantity, subject, point, branches, work)
        law = law_from(Target(quantity, subject, point, written), branches, work)
    return named(law, subject, written, work)


def _declared(quantity: sp.Expr, condition: Condition, work: Work) -> Law | None:
    """A variable's own law, where the condition does no more than fix its parents."""
    if not isinstance(quantity, sp.Symbol | Obs) or condition.event != sp.true:
        return None
    *parents, unit = units_of(quantity, work.problem)
    law = with_values(unit.law, condition.held)
    free = [
        symbol
        for symbol in law.free_symbols
        if work.problem.is_random(symbol) and symbol not in condition.held
    ]
    if len(unit.symbols) > 1 or not Setting(work.problem, condition.parts).keeps_laws(quantity):
        return None
    return None if any(depends(symbol, *parent.symbols) for symbol in free for parent in parents) else law


def _of_statistic(quantity: sp.Expr, work: Work) -> Law | None:
    if (law := closure_law(quantity, work)) is not None:
        return law
    if isinstance(quantity, Minimum | Maximum | Median | OrderStatistic):
        from derive.probability.order import order_law

        return order_law(quantity, work)
    if quantity in Setting(work.problem).reductions(quantity):
        raise Unsolved(spoken(words("No exact law is known for {}.", quantity)))
    return None


def _branches(quantity: sp.Expr, condition: Condition, work: Work) -> list[Branch]:
    """The joint law of what the quantity is a function of: one inner statistic if that will do."""
    setting = Setting(work.problem)
    inner = [
        each for each in carriers(quantity, setting) if each != quantity and not work.problem.variable(each)
    ]
    if (
        inner
        and condition.written is None
        and not any(map(work.problem.variable, carriers(quantity, setting)))
    ):
        core = inner[-1]
        law = closure_law(core, work)
        if (
            law is None
            and len(setting.reductions(core)) < 2
            and (
                setting.reductions(quantity)
                or not (quantity.is_rational_function() or is_discrete(core, work.problem))
            )
        ):
            law = find_law(core, work)
        if law is not None:
            return _through(quantity, core, law, work)
    branches = joint_under(quantity, condition, work)
    if condition.event == sp.true:
        return branches
    _, mass = chance_of_condition(condition, work)
    return [
        replace(branch, weight=branch.weight / mass, density=cell.body, ranges=cell.ranges)
        for branch in branches
        for cell in cells_of(
            branch.density * branch.of(Indicator(condition.event)), branch.ranges, work, collapse=False
        )
    ]


def _through(quantity: sp.Expr, core: sp.Expr, law: Law, work: Work) -> list[Branch]:
    letter = work.problem.symbols.fresh(("s", "u", "v", "w"), **({"integer": True} if law.discrete else {}))
    law = with_values(law, {law.point: letter})
    work.say("Write {} for the value of {}.", letter, core)
    outer = (
        quantity.subs(core, letter) if core.is_Add or core.is_Mul else substitute(quantity, {core: letter})
    )
    if work.problem.is_random(outer):
        raise Unsolved(spoken(words("{} is not a function of {} alone.", quantity, core)))
    branches = branches_of([Unit((letter,), law)], Branch())
    return [replace(branch, values={quantity: branch.of(outer)}) for branch in branches]


def _letter(
    quantity: sp.Expr, subject: t.Node, point: sp.Symbol | None, branches: list[Branch], work: Work
) -> sp.Symbol:
    """The user's letter, the variable's own, or a new one."""
    problem = work.problem
    variable = problem.variable(quantity) if isinstance(quantity, sp.Symbol) else None
    if variable is not None and variable.law is not None and variable.observed != variable.symbols:
        return variable.law.points[variable.symbols.index(quantity)]
    whole = all(branch.of(quantity).is_integer for branch in branches)
    taken = {letter for branch in branches for letter in branch.letters} | {
        x for each in problem.variables for x in each.observed
    }
    if (
        point is not None
        and point not in taken
        and (point.is_integer or not whole)
        and not point.is_nonnegative
    ):
        return point
    own = [subject.name.lower()] if isinstance(subject, t.Sym) else []
    return problem.symbols.fresh([*own, *POINT_LETTERS], **({"integer": True} if whole else {}))


def _question(call: t.Call, work: Work) -> tuple[sp.Expr, t.Node | None, Condition]:
    """(quantity, point, condition). In Density[Y | X = 1, y] the point comes after the condition."""
    given, point = call.given, call.args[1] if len(call.args) > 1 else None
    if call.name == "Density" and point is None and isinstance(given, t.Group) and len(given.items) > 1:
        last = given.items[-1]
        if not isinstance(last, t.Rel | t.Logic) and not work.problem.is_random(work.read(last)):
            given, point = t.Group(given.items[:-1], ""), last
    if isinstance(call.args[0], t.Group):
        raise InputError(
            f"{call.name} takes one quantity.", "Ask for each variable, or for P(...).", call.span
        )
    condition = Condition.of(sp.Tuple(*read_condition(given, work.reader)), work.problem)
    return read_statistic(call.args[0], work), point, condition


def distribution(call: t.Call, work: Work) -> Result:
    quantity, _, condition = _question(call, work)
    before, subject = len(work.steps), call.args[0]
    law = _law(quantity, subject, None, condition, work)
    formula = law_formula(law)
    subject = conditional(subject, condition.written)
    if len(work.steps) == before:
        work.given(t.relation(subject, "~", formula), "as stated")
    return Result(
        law.named, formula, subject, "~", "numeric" if law.density.has(sp.Integral, sp.Sum) else "exact"
    )


def law_formula(law: Law) -> t.Node:
    """What stands right of `~`, as a user would type it."""
    if law.named is not None:
        return tree(law.named)
    if law.components:
        return t.Call(
            "Mixture", tuple(t.Pair(tree(weight), law_formula(part)) for weight, part in law.components)
        )
    if law.table:
        return t.Call("pmf", tuple(t.Pair(tree(value), tree(mass)) for (value,), mass in law.table))
    return t.Call("pmf" if law.discrete else "pdf", (tree(law.density), *_written_support(law)))


def _written_support(law: Law) -> tuple[t.Node, ...]:
    lower, upper = law.support.lower, law.support.upper
    if law.discrete:
        return (t.relation(tree(law.point), "=", t.Range(tree(lower), tree(upper))),)
    return () if lower.is_infinite and upper.is_infinite else law.ranges


def density(call: t.Call, work: Work) -> Result:
    quantity, written, condition = _question(call, work)
    place = None if written is None else work.reader.number(written)
    if place is not None and place.is_number and is_discrete(quantity, work.problem):
        return result_of(chance(sp.Eq(quantity, place), work, sp.Tuple(*condition.parts)))
    before = len(work.steps)
    law = _law(quantity, call.args[0], place if isinstance(place, sp.Symbol) else None, condition, work)
    place = law.point if place is None else place
    name = Target(quantity, call.args[0], place, condition.written).density(law.discrete)
    cases = _cases(law, place)
    value = sp.Piecewise(*((formula, when) for formula, when, _ in cases), (0, True))
    if place.is_number:
        value = tidy(value, work.problem.signs)
        work.chain(name).equals(value, "put the value in" if value != 0 else "it is outside the support")
        return replace(result_of(value), subject=name)
    rows = [t.Pair(tree(formula), written) for formula, _, written in cases if written is not None]
    shown = t.Call("cases", (*rows, t.Pair(tree(0), t.Sym("otherwise")))) if rows else tree(value)
    if rows or len(work.steps) == before:
        work.chain(name).equals(
            shown, "as stated" if len(work.steps) == before else "on the support, and 0 elsewhere"
        )
    return replace(result_of(value), formula=shown, subject=name)


def _cases(law: Law, place: sp.Expr) -> list[tuple[sp.Expr, sp.Basic, t.Node | None]]:
    """Each formula with its condition, which is also written out: a signed letter would swallow `x > 0`."""
    if law.table:
        return [
            (mass, sp.Eq(place, value), t.relation(tree(place), "=", tree(value)))
            for (value,), mass in law.table
        ]
    [over], free = ranges_of(law), sp.Dummy(real=True)
    whole = sp.Eq(sp.floor(place), place) if law.discrete else sp.true
    support = sp.And(where(over._replace(variable=free)).subs(free, place), whole)
    density = law.at(place) if support != sp.false else sp.S.Zero
    if isinstance(density, sp.Piecewise) and not law.discrete:
        letter = sp.Symbol(place.name, real=True) if isinstance(place, sp.Symbol) else place
        inside = where(over._replace(variable=free)).subs(free, letter)
        pieces = [(formula, when) for formula, when in density.args if formula != 0]
        loose = [when.xreplace({place: letter}) for _, when in pieces]
        shown = [
            when if Signs(sp.And.make_args(when)).holds(inside) else sp.And(when, inside) for when in loose
        ]
        return [
            (formula, sp.And(when, support), tree(each))
            for (formula, when), each in zip(pieces, shown, strict=True)
        ]
    everywhere = over.lower.is_infinite and over.upper.is_infinite and not law.discrete
    written = law.support.written(place)
    if law.discrete:
        letter = sp.Symbol(place.name, real=True) if isinstance(place, sp.Symbol) else place
        written = tree(sp.And(where(over._replace(variable=free)).subs(free, letter), whole))
    return [(density, support, None if everywhere else written)]
