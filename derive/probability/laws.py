"""The law of a variable, of a function of variables or of a statistic: Distribution and Density."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.signs import Signs
from derive.algebra.sums import Maximum, Median, Minimum, Obs, OrderStatistic, Reduction, depends, substitute
from derive.algebra.tidy import tidy
from derive.errors import Undefined, Unsolved
from derive.model.law import Law
from derive.probability.calculus import as_closed, cells_of
from derive.probability.chance import chance, chance_of_condition
from derive.probability.conditioning import Condition, is_discrete, joint_under
from derive.probability.cores import closure_law, cores, products_as_sums, through_core
from derive.probability.dependence import Setting
from derive.probability.joint import (
    Branch,
    introduce,
    ranges_of,
    state_conditions,
    state_values,
    units_of,
    with_values,
)
from derive.probability.jointly_normal import normal_law_given
from derive.probability.moments import note_new_members, note_unused_values, read_statistic, result_of
from derive.probability.naming import with_rounded_named
from derive.probability.pairs import joint_law
from derive.probability.pieces import assembled, conditional, named, typed_range, where
from derive.probability.random_sums import with_random_sum_named
from derive.probability.relabelling import relabelled
from derive.probability.small_samples import small_sample_law
from derive.probability.stated import read_condition
from derive.probability.target import Mixed, Target
from derive.probability.transform import law_from
from derive.probability.values import typed_with_keywords
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.statements import Distributed
from derive.work import Result, Work, tree, words

POINT_LETTERS = ("y", "w", "u", "v", "s", "t")


def find_law(quantity: sp.Expr, work: Work, given: sp.Basic | None = None) -> Law:
    """With its family, if it has one. The steps go on the board."""
    subject, condition = tree(quantity), Condition.of(given, work.problem)
    return named(_law(quantity, subject, None, condition, work), subject, condition.written, work)


def _law(
    quantity: sp.Expr, subject: t.Node, point: sp.Symbol | None, condition: Condition, work: Work
) -> Law:
    if not work.problem.is_random(quantity):
        raise Unsolved(spoken(words("{} is not random.", subject)))
    state_conditions(quantity, work)
    state_values(sp.Tuple(*condition.parts), work)
    if condition.written is None:
        quantity = with_rounded_named(quantity, work)
    written = condition.written
    law = normal_law_given(quantity, condition.parts, work) or _declared(quantity, condition, work)
    if law is None and written is None:
        law = _of_statistic(quantity, work)
    if law is None:
        branches = _branches(quantity, condition, work)
        point = _letter(quantity, subject, point, branches, work)
        law = law_from(Target(quantity, subject, point, written), branches, work)
    return law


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
    if any(depends(symbol, *parent.symbols) for symbol in free for parent in parents):
        return None
    if law.named is None:
        introduce(unit, condition.held, work)
    return law


def _how_stated(quantity: sp.Expr, work: Work) -> str:
    statements = (each.statement for each in work.problem.variables_in(quantity))
    scaled = any(isinstance(each, Distributed) and each.law.name == "propto" for each in statements)
    return "the stated formula, divided by its total mass" if scaled else "as stated"


def _of_statistic(quantity: sp.Expr, work: Work) -> Law | None:
    if (law := closure_law(quantity, work)) is not None:
        return law
    if isinstance(quantity, Minimum | Maximum | Median | OrderStatistic):
        from derive.probability.order import order_law

        return order_law(quantity, work)
    if products_as_sums(quantity, work) not in Setting(work.problem).reductions(quantity):
        return None
    if (law := small_sample_law(quantity, work)) is None:
        ranks = sp.Tuple(*(each.rank for each in quantity.atoms(OrderStatistic)))
        hint = " X_(i+1) is an order statistic; the next member is written X_{i+1}." * any(
            ranks.has(each.index) for each in quantity.atoms(Reduction)
        )
        raise Unsolved(spoken(words("No exact law is known for {}.", quantity)) + hint)
    return law


def _branches(quantity: sp.Expr, condition: Condition, work: Work) -> list[Branch]:
    """The joint law of what the quantity is a function of: one inner statistic if that will do."""
    if condition.written is None and (branches := _through_one_statistic(quantity, work)):
        return branches
    if (sharp := condition.with_totals_held()) != condition:
        with work.attempt():
            return joint_under(quantity, sharp, work)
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


def _through_one_statistic(quantity: sp.Expr, work: Work) -> list[Branch] | None:
    """Where the quantity is a function of an inner statistic, whose own law is the easier one to find."""
    summed = products_as_sums(quantity, work)
    if not (inner := [core for core in cores(summed, work) if core != summed]):
        return None
    core, statistics = inner[0], Setting(work.problem).reductions(summed)
    law = closure_law(core, work)
    direct = quantity.is_rational_function() or is_discrete(core, work.problem)
    if law is None and (len(statistics) == 1 or not (statistics or direct)):
        law = find_law(core, work)
    if law is None:
        return None
    return [replace(b, values={quantity: b.of(summed)}) for b in through_core(summed, core, law, work)]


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
    condition = Condition.of(sp.Tuple(*read_condition(given, work.reader)), work.problem)
    if isinstance(call.args[0], t.Group):
        quantity = sp.Tuple(*(read_statistic(each, work) for each in call.args[0].items))
    else:
        quantity = read_statistic(call.args[0], work)
    note_unused_values([quantity, *condition.parts], work)
    return quantity, point, condition


def distribution(call: t.Call, work: Work) -> Result:
    call = with_random_sum_named(call, work)
    quantity, _, condition = _question(call, work)
    before, subject = len(work.steps), call.args[0]
    note_new_members([quantity], work)
    if isinstance(quantity, sp.Tuple):
        return joint_law(call, quantity, condition, work)
    if condition.written is None and (spaced := relabelled(quantity, subject, work)):
        return Result(None, spaced.written, subject, "~")
    law = named(_law(quantity, subject, None, condition, work), subject, condition.written, work)
    formula = law_formula(law)
    subject = conditional(subject, condition.written)
    if len(work.steps) == before:
        work.given(t.relation(subject, "~", formula), _how_stated(quantity, work))
    _note_convention(law, work)
    open_form = law.named is None and law.density.has(sp.Integral, sp.Sum)
    return Result(law.named, formula, subject, "~", "numeric" if open_form else "exact")


def _note_convention(law: Law, work: Work) -> None:
    """Whoever typed a scale or a mean would take the answer's rate for one."""
    by_rate = ("Gamma", "Exponential")
    typed = (typed_with_keywords(each) for each in work.problem.variables if each.family in by_rate)
    keywords = {part.name for call in typed if call for part in t.walk(call) if isinstance(part, t.Sym)}
    if law.named is not None and law.named.family in by_rate and keywords & {"scale", "mean"}:
        rate = law.named.parameters[-1]
        work.remark("Here {} is the rate, so the scale is {}.", rate, tidy(1 / rate, work.problem.signs))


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
    bounded = (over for over in ranges_of(law) if over.discrete or over[1:3] != (-sp.oo, sp.oo))
    return tuple(map(typed_range, bounded))


def density(call: t.Call, work: Work) -> Result:
    call = with_random_sum_named(call, work)
    quantity, written, condition = _question(call, work)
    if isinstance(quantity, sp.Tuple):
        return joint_law(call, quantity, condition, work)
    place = None if written is None else work.reader.number(written)
    if place is not None and place.is_number and is_discrete(quantity, work.problem):
        mass = chance(sp.Eq(quantity, place), work, sp.Tuple(*condition.parts))
        return replace(result_of(mass), formula=as_closed(mass, work))
    if condition.written is None and (spaced := relabelled(quantity, call.args[0], work)):
        return Result(substitute(spaced.density, {spaced.point: spaced.point if place is None else place}))
    before = len(work.steps)
    try:
        law = _law(quantity, call.args[0], place if isinstance(place, sp.Symbol) else None, condition, work)
    except Mixed as mixed:
        for atom in mixed.atoms[:1]:
            mass = chance(sp.Eq(quantity, atom), work, sp.Tuple(*condition.parts))
            if work.problem.signs.positive(mass * (1 - mass)) and not work.conditions:
                raise Undefined(str(mixed)) from None
        raise
    place = law.point if place is None else place
    name = Target(quantity, call.args[0], place, condition.written, law.discrete).density
    letter = sp.Symbol(place.name, real=True) if isinstance(place, sp.Symbol) else place
    whole = (
        sp.Eq(sp.floor(letter), letter) if law.discrete and not (law.table or place.is_integer) else sp.true
    )
    shown = sp.Piecewise(
        *((formula, when & whole) for formula, when in _cases(_in_pieces(law, work), letter)), (0, True)
    )
    if (
        not law.discrete
        and law.support.upper.is_number
        and substitute(place, work.problem.at) != law.support.upper
    ):
        shown = shown.xreplace({letter <= law.support.upper: letter < law.support.upper})
    if place.is_number:
        shown = tidy(shown, work.problem.signs)
        work.chain(name).equals(shown, "put the value in" if shown != 0 else "it is outside the support")
    elif len(work.steps) == before:
        work.chain(name).equals(shown, _how_stated(quantity, work))
    elif isinstance(shown, sp.Piecewise):
        has_gaps = any(formula == 0 for formula, _ in shown.args)
        # A density may have any value on an end of its support.
        ends = (
            end for end in (law.support.lower, law.support.upper) if end.free_symbols and not law.discrete
        )
        with work.inside(*(sp.Ne(place, end) for end in ends)):
            work.chain(name).equals(
                shown, "on the support, and 0 elsewhere" if has_gaps else "join the pieces"
            )
    result = replace(result_of(substitute(shown, {letter: place})), formula=tree(shown), subject=name)
    if letter.is_Symbol and any(each.question == call for each in work.problem.questions):
        # As the last word it holds on the whole line, which a letter that is positive or whole would hide.
        off_values = [(0, sp.Ne(sp.floor(letter), letter))] * bool(law.discrete and place.is_integer)
        return replace(result, expression=sp.Piecewise(*off_values, (shown, True)) if off_values else shown)
    return result


def _in_pieces(law: Law, work: Work) -> Law:
    """A mixture of laws on different ranges, or cases that rely on their order, with a formula for each stretch."""
    cases = law.density.args if law.density.is_Piecewise and not law.discrete else ()
    relies_on_order = cases and (cases[-1][0] != 0 or any(each == 0 for each, _ in cases[:-1]))
    if not (relies_on_order or (law.components and law.density.has(sp.Piecewise))):
        return law
    cells = cells_of(law.density, ranges_of(law), work, collapse=False)
    return assembled([(cell.ranges[0], cell.body) for cell in cells], work.problem.signs)


def _cases(law: Law, place: sp.Expr) -> list[tuple[sp.Expr, sp.Basic]]:
    """Each formula with its condition. A letter must have no assumptions, or it would swallow `x > 0`."""
    if law.table:
        return [(mass, sp.Eq(place, value)) for (value,), mass in law.table]
    [over], free = ranges_of(law), sp.Dummy(real=True)
    support = where(over._replace(variable=free)).subs(free, place)
    density = law.at(place) if support != sp.false else sp.S.Zero
    if law.discrete or not isinstance(density, sp.Piecewise):
        return [(density, support)]

    def inside(when: sp.Basic) -> sp.Basic:
        facts = Signs(sp.And.make_args(when))
        return sp.And(when, *(end for end in sp.And.make_args(support) if not facts.holds(end)))

    # SymPy shortens 1 < x < 2 to x < 2 where x < 1 comes just before it.
    whens = [when for _, when in density.args]
    after = (sp.true, *(~each if each.is_Relational else sp.true for each in whens))
    return [
        (formula, sp.Or(*(inside(part & start) for part in sp.Or.make_args(when))))
        for (formula, when), start in zip(density.args, after, strict=False)
        # A case holds only where those before it do not, so none may be left out.
        if formula != 0 or when != sp.true
    ]
