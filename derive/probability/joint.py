"""The joint law of the few variables that an expression rests on, ready to be summed or integrated."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import prod

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.ranges import Range
from derive.algebra.sums import Maximum, Median, Minimum, Obs, OrderStatistic, Reduction, depends, substitute
from derive.errors import Undefined, Unsolved
from derive.model.law import Law
from derive.model.problem import Problem, Variable, base_of
from derive.notation.joining import listing
from derive.probability.dependence import Setting
from derive.steps import Step, spoken
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.work import Work, tree, words

FEW_VALUES = 7
MOST_OUTCOMES = 8000
RANKED = (Minimum, Maximum, Median, OrderStatistic)


@dataclass(frozen=True)
class Branch:
    """One outcome of the variables that are listed, with the density of those that are left."""

    values: Mapping[sp.Expr, sp.Expr] = field(default_factory=dict)
    """Each random variable's value: a number, or a formula in the variables of the ranges."""
    weight: sp.Expr = sp.S.One
    density: sp.Expr = sp.S.One
    ranges: tuple[Range, ...] = ()
    factors: tuple[sp.Expr, ...] = field(default=(), compare=False)
    """The probabilities that were multiplied to give the weight, kept for display."""

    def of(self, expression: sp.Basic) -> sp.Basic:
        return substitute(expression, self.values)

    def put(self, letters: Mapping[sp.Expr, sp.Expr]) -> Branch:
        values = {name: substitute(value, letters) for name, value in self.values.items()}
        ranges = tuple(over.put(letters) for over in self.ranges)
        return Branch(values, substitute(self.weight, letters), substitute(self.density, letters), ranges)

    def is_discrete_in(self, formula: sp.Expr) -> bool:
        """Whether the formula rests on no continuous variable."""
        return all(over.discrete for over in self.ranges if depends(formula, over.variable))

    @property
    def letters(self) -> list[sp.Expr]:
        return [over.variable for over in self.ranges]


@dataclass(frozen=True)
class Unit:
    """One variable, pair or member of a sample, with its law given its parents."""

    symbols: tuple[sp.Expr, ...]
    law: Law


def ranges_of(law: Law) -> tuple[Range, ...]:
    pairs = zip(law.points, law.supports, strict=True)
    return tuple(Range(point, support.lower, support.upper, support.discrete) for point, support in pairs)


def with_values(law: Law, values: Mapping[sp.Expr, sp.Expr]) -> Law:
    """The law with values for its parameters, or with other letters for its points."""
    if not any(depends(sp.Tuple(*law.free_symbols, *law.points), name) for name in values):
        return law

    def put(expression: sp.Basic) -> sp.Basic:
        return substitute(expression, values)

    if part := next((part for condition, part in law.cases if put(condition) == sp.true), None):
        return with_values(part, values)
    return replace(
        law,
        points=tuple(map(put, law.points)),
        density=put(law.density),
        supports=tuple(
            replace(each, lower=put(each.lower), upper=put(each.upper), values=tuple(map(put, each.values)))
            for each in law.supports
        ),
        written=None,
        named=law.named if law.named is None else put(law.named),
        table=tuple((tuple(map(put, outcome)), put(mass)) for outcome, mass in law.table),
        components=tuple((put(weight), with_values(part, values)) for weight, part in law.components),
        cases=tuple((put(condition), with_values(part, values)) for condition, part in law.cases),
        cdf=law.cdf if law.cdf is None else put(law.cdf),
    )


def random_symbols(expression: sp.Basic, problem: Problem) -> list[sp.Expr]:
    """The variables and single members in it, in a fixed order."""
    found = (each for each in expression.free_symbols if problem.variable(each))
    samples = {
        base for variable in problem.variables if variable.index is not None for base in variable.bases
    }
    whole = (each for each in found if each not in samples)
    return sorted(whole, key=sp.default_sort_key)


def units_of(expression: sp.Basic, problem: Problem) -> list[Unit]:
    """Those that it mentions and their ancestors, parents first."""
    members: dict[tuple[int, sp.Expr | None], Variable] = {}
    pending = random_symbols(expression, problem)
    while pending:
        symbol = pending.pop()
        variable = problem.variable(symbol)
        assert variable is not None
        place = problem.variables.index(variable), symbol.index if isinstance(symbol, Obs) else None
        if place not in members:
            members[place] = variable
            parents = _law_at(variable, place[1]).free_symbols - set(variable.symbols)
            pending += random_symbols(sp.Tuple(*parents), problem)
    order = sorted(members, key=lambda place: (place[0], sp.default_sort_key(place[1] or 0)))
    several = len({index for _, index in order if index is not None}) > 1
    units = [_unit(members[place], place[1], several) for place in order]
    in_use = expression.free_symbols.union(*(unit.law.free_symbols for unit in units))
    return [_with_free_letters(unit, in_use, problem) for unit in units]


def _with_free_letters(unit: Unit, in_use: set[sp.Basic], problem: Problem) -> Unit:
    """In P(X <= x) the variable of integration cannot be x."""
    taken = [point for point in unit.law.points if point in in_use and point not in unit.symbols]
    letters = {point: problem.symbols.fresh("uvwst", **kind_of(point)) for point in taken}
    return replace(unit, law=with_values(unit.law, letters))


def kind_of(point: sp.Symbol) -> dict[str, bool]:
    """Its assumptions, for another letter that is to stand in its place."""
    return {name: True for name in ("integer", "nonnegative", "positive") if point.assumptions0.get(name)}


def _law_at(variable: Variable, index: sp.Expr | None) -> Law:
    if variable.is_generated:
        cause = "This needs the law of {}, and its generating function is that of no table or listed family."
        raise Unsolved(spoken(words(cause, variable.symbol)))
    if variable.law is None:
        raise Unsolved(
            spoken(words("This needs the law of {}; its moments are not enough.", variable.symbol))
        )
    if variable.law.kind != "proper":
        raise Undefined(
            spoken(words("The prior of {} is improper, so it has no probabilities.", variable.symbol))
        )
    return variable.law if index is None else with_values(variable.law, {variable.index: index})


def _unit(variable: Variable, index: sp.Expr | None, several: bool) -> Unit:
    law = _law_at(variable, index)
    if index is None:
        return Unit(variable.symbols, law)
    if several:
        label = index if index.is_Atom else f"{{{index}}}"
        law = with_values(law, {p: sp.Symbol(f"{p.name}_{label}", **p.assumptions0) for p in law.points})
    return Unit(tuple(Obs(base_of(symbol), index) for symbol in variable.symbols), law)


def branches_of(units: list[Unit], start: Branch) -> list[Branch]:
    """Tables, mixtures and short ranges are listed; the other variables keep their ranges."""
    sizes = [_count(unit.law) for unit in units]
    all_listed = len(units) > 1 and all(sizes) and prod(filter(None, sizes)) <= MOST_OUTCOMES
    branches = [start]
    for unit in units:
        most = MOST_OUTCOMES if all_listed or len(unit.symbols) > 1 else FEW_VALUES
        branches = [
            longer
            for branch in branches
            for longer in _extended(branch, unit.symbols, with_values(unit.law, branch.values), most)
        ]
        if len(branches) > MOST_OUTCOMES:
            raise Unsolved(f"There are more than {MOST_OUTCOMES:,} outcomes to list.")
    return branches


def _count(law: Law) -> int | None:
    """At most how many outcomes there are, if that is a number."""
    if law.table:
        return len(law.table)
    count, least, most = 1, dict[sp.Expr, sp.Expr](), dict[sp.Expr, sp.Expr]()
    for over in ranges_of(law):
        lowers, uppers = ([substitute(end, values) for values in (least, most)] for end in over[1:3])
        if not all(end.is_Integer for end in (*lowers, *uppers)) or not over.discrete:
            return None
        least[over.variable], most[over.variable] = min(lowers), max(uppers)
        count *= 1 if over.lower == over.upper else int(max(uppers) - min(lowers)) + 1
    return count


def _extended(branch: Branch, symbols: tuple[sp.Expr, ...], law: Law, most: int) -> Iterator[Branch]:
    if law.components:
        for weight, part in law.components:
            yield from _extended(_weighted(branch, weight), symbols, part, most)
    elif law.table or (_count(law) or most + 1) <= most:
        for outcome, mass in law.table or outcomes_of(law):
            if mass != 0:
                values = {**branch.values, **dict(zip(symbols, outcome, strict=True))}
                yield replace(_weighted(branch, mass), values=values)
    else:
        values = {**branch.values, **dict(zip(symbols, law.points, strict=True))}
        yield Branch(values, branch.weight, branch.density * law.density, (*branch.ranges, *ranges_of(law)))


def _weighted(branch: Branch, mass: sp.Expr) -> Branch:
    if depends(mass, *branch.letters):
        return replace(branch, density=branch.density * mass)
    return replace(branch, weight=branch.weight * mass, factors=(*branch.factors, mass))


def outcomes_of(law: Law) -> list[tuple[tuple[sp.Expr, ...], sp.Expr]]:
    outcomes: list[tuple[sp.Expr, ...]] = [()]
    for over in ranges_of(law):
        spans = ((outcome, over.put(dict(zip(law.points, outcome, strict=False)))) for outcome in outcomes)
        outcomes = [
            (*outcome, span.lower + step) for outcome, span in spans for step in range(span.terms or 0)
        ]
    return [(outcome, law.at(*outcome)) for outcome in outcomes]


def by_whole_parts(branch: Branch, subject: sp.Basic, work: Work) -> Branch:
    """Where floor(X) or ceil(X) is asked about, the range of X is taken one whole number at a time."""
    for rounded in sorted(subject.atoms(sp.floor, sp.ceiling), key=sp.default_sort_key):
        for place, over in enumerate(branch.ranges):
            whole_ends = all(end.is_integer or end.is_number for end in (over.lower, over.upper))
            if branch.of(rounded.args[0]) == over.variable and whole_ends and not over.discrete:
                if (wider := over.between(sp.floor(over.lower), sp.ceiling(over.upper))) != over:
                    branch, over = (
                        replace(branch, density=branch.density * Indicator(sp.And(*over.facts))),
                        wider,
                    )
                k, up = work.problem.symbols.fresh("kjl", integer=True), int(isinstance(rounded, sp.ceiling))
                steps = (
                    Range(k, over.lower + up, over.upper - 1 + up, True),
                    over.between(k - up, k + 1 - up),
                )
                ranges = (*branch.ranges[:place], *steps, *branch.ranges[place + 1 :])
                branch = replace(branch, values={**branch.values, rounded: k}, ranges=ranges)
                break
    return branch


def introduce(unit: Unit, held: Mapping[sp.Expr, sp.Expr], work: Work) -> None:
    """Say which density a distribution function has, or a family's name stands for, since textbooks differ."""
    law = with_values(unit.law, held)
    variable = work.problem.variable(unit.symbols[0])
    typed_as_cdf = law.cdf is not None and variable is not None and variable.statement is not None
    if law.table or (law.named is None and not typed_as_cdf):
        return
    parents = random_symbols(sp.Tuple(*unit.law.free_symbols - set(unit.symbols)), work.problem)
    given = [p if held.get(p, p) == p else sp.Eq(p, held[p], evaluate=False) for p in parents]
    opening = words("Given {}, ", listing([tree(each) for each in given])) if given else ()
    formula = law.written or tree(law.density)
    if law.named is None:
        cdf, point = tree(law.cdf), tree(law.point)
        before = tree(substitute(law.cdf, {law.point: law.point - 1}))
        change = t.Add((cdf, t.Neg(before))) if law.discrete else t.Derivative(cdf, (point,))
        formula = t.relation(change, "=", formula)
    names, ranges = t.Group(tuple(map(tree, unit.symbols)), ""), t.Group(law.ranges, "")
    kind = "mass function" if law.discrete else "density"
    sentence = Step(opening + words("{} has {} {} for {}.", names, kind, formula, ranges))
    if not any(sentence in step.walk() for step in work.steps):
        work.steps.append(sentence)


def has_random_size(expression: sp.Basic, work: Work) -> bool:
    return any(work.problem.is_random(each.size) for each in expression.atoms(Reduction))


def refuse_random_sizes(expression: sp.Basic, work: Work) -> None:
    if has_random_size(expression, work):
        raise Unsolved("The law of this statistic of a random number of terms is not worked out.")


def state_conditions(expression: sp.Basic, work: Work) -> None:
    """What the notation takes for granted: X_1 and X_n are two members, and x is a value that X can take."""
    from derive.probability.generating import state_identified

    refuse_random_sizes(expression, work)
    state_identified(expression, work)
    work.require(*Setting(work.problem).distinct_members(expression))
    state_values(expression, work)


def state_values(expression: sp.Basic, work: Work) -> None:
    """The problem takes x to lie in the support of X, so an answer that mentions x must say so."""
    for variable in work.problem.variables:
        if variable.law is None or variable.observed == variable.symbols:
            continue
        ranges = ranges_of(variable.law)
        used = [over for over in ranges if depends(expression, over.variable)]
        ends = sp.Tuple(*(end for over in ranges for end in over[1:3]))
        if (
            used
            and variable.index is None
            and (depends(ends, *variable.law.points) or work.problem.is_random(ends))
        ):
            _release([over.variable for over in used], variable, work)
            if len(used) == len(ranges) > 1:
                facts = (fact for over in used for fact in over.facts if not work.problem.is_random(fact))
                work.require(*(fact for fact in facts if substitute(fact, work.problem.at) is not sp.false))
            used = [over.whole_line for over in used]
        for over in used:
            _require_inside(over, work)


def free_the_bound(call: t.Call, work: Work) -> None:
    """The x of P(X - 3 <= x) is no value of X, so it need not lie in the support.

    Its symbol changes, which is safe only while nothing else of the question has been read.
    """
    problem, event = work.problem, call.args[0]
    asked = [each.question for each in problem.questions if call in t.walk(each.question)]
    bodies = {each.args[0] if isinstance(each, t.Call) and each.name == "Limit" else each for each in asked}
    names = [part for part in t.walk(event) if isinstance(part, t.Sym)]
    if bodies != {call} or call.given or problem.data or not isinstance(event, t.Rel) or "in" in event.signs:
        return
    for variable in problem.variables:
        law = variable.law
        if law is None or law.discrete or len(law.points) > 1 or variable.observed == variable.symbols:
            continue
        letter, name = law.point, tree(law.point)
        own = [each for each in names if each.name == letter.name]
        if name not in event.operands or own != [name] or law.support.lower == -law.support.upper == -sp.oo:
            continue
        if sp.Tuple(*problem.assumptions, *problem.at).has(letter) or any(
            isinstance(part, t.Call) and part.name in QUESTIONS for part in t.walk(event)
        ):
            continue
        sides = sp.Tuple(*(work.read(side) for side in event.operands if side != name))
        values = (side.body if isinstance(side, RANKED) else side for side in sides)
        if not sides.has(letter) and all(problem.variable(value) != variable for value in values):
            _release([letter], variable, work)
            work.problem.symbols.table[letter.name] = sp.Symbol(letter.name, real=True)


def _require_inside(over: Range, work: Work) -> None:
    """Listed even though the letter's own assumptions imply it."""
    x, lower, upper, discrete = over
    above, below = (sp.Ge, sp.Le) if discrete else (sp.Gt, sp.Lt)
    for sign, end in ((above, lower), (below, upper)):
        condition = sign(x, work.problem.as_observed(end), evaluate=False)
        if not (end.is_infinite or work.problem.is_random(end) or condition in work.conditions):
            work.conditions.append(condition)


def _release(letters: list[sp.Symbol], variable: Variable, work: Work) -> None:
    """Where the support moves with another variable, the y of P(Y < y) must be free of it."""
    assert variable.law is not None
    others = {each: work.problem.symbols.fresh("uvwst", **kind_of(each)) for each in letters}
    observed = tuple(each.xreplace(others) for each in variable.observed)
    renamed = replace(variable, observed=observed, law=with_values(variable.law, others))
    work.problem = work.problem.declaring(renamed)
