"""The method of moments: match the lowest raw moments that say something new about the parameters."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations, islice, product

import numpy as np
import sympy as sp

from derive.algebra.lambdify import compile_formula
from derive.algebra.solving import solve_equation
from derive.algebra.sums import Mean, Minimum, Obs, depends, differentiate, substitute
from derive.algebra.tidy import is_zero, length, tidy
from derive.errors import Undefined, Unsolved
from derive.inference.estimators.sampling import free_parameters, parameters_fixed
from derive.inference.likelihood.invariance import read_for_estimate
from derive.inference.optimise.equations import solve_on_board
from derive.inference.optimise.objective import Letters, hat
from derive.model.problem import Problem
from derive.notation.joining import listing
from derive.numbers import number_of, numeral
from derive.probability.dependence import Setting
from derive.probability.moments import expectation
from derive.probability.operators import Expectation
from derive.probability.rewriting import continued
from derive.steps import spoken
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.verify.judge import Verdict, judge
from derive.work import Reason, Result, Work, tree, words
from numeric.crossings import settle

SPARE_ORDERS = 3
"""How many uninformative moments may be passed over."""
MOST_STARTS = 200


@dataclass(frozen=True)
class Match:
    """The equation `population = sample`."""

    population: sp.Expr
    sample: sp.Expr
    reason: Reason
    abbreviations: Mapping[sp.Expr, sp.Expr] = field(default_factory=dict)

    @property
    def equation(self) -> sp.Basic:
        return sp.Eq(self.population, self.sample, evaluate=False)


@dataclass(frozen=True)
class Estimates:
    """In the letters of `letters`. An unknown with no closed form has its number, if there are data."""

    letters: Letters
    values: dict[sp.Symbol, sp.Expr]
    closed: bool


def _statistics(problem: Problem, highest: int) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Each raw moment in order: the random quantity, and its average in the data."""
    setting = Setting(problem)
    observed = problem.observed_variables or [each for each in problem.variables if each.index is not None]
    for order, variable in product(range(1, highest + 1), observed):
        powers = [symbol**order for symbol in variable.symbols]
        if order == 2:
            parents = (
                each
                for each in observed
                if variable.law and each in problem.variables_in(variable.law.density)
            )
            partners = [*(b for each in parents if each.index == variable.index for b in each.symbols)]
            pairs = (*combinations(variable.symbols, 2), *product(variable.symbols, partners))
            powers += [a * b for a, b in pairs]
        for power in powers:
            if variable.index is None:
                yield power, problem.as_observed(power)
            else:
                average = Mean(power, variable.index, variable.size)
                yield (
                    (power if setting.has_identical_terms(average) else average),
                    problem.as_observed(average),
                )


def _rank(moments: list[sp.Expr], parameters: list[sp.Expr], work: Work) -> int:
    jacobian = sp.Matrix([[differentiate(moment, each) for each in parameters] for moment in moments])
    return jacobian.rank(
        iszerofunc=lambda entry: is_zero(entry, work.problem.signs), simplify=lambda entry: entry
    )


def _matches(parameters: list[sp.Expr], work: Work) -> list[Match]:
    tied = free_parameters(work.problem)[1]
    matches: list[Match] = []
    for statistic, average in _statistics(work.problem, len(parameters) + SPARE_ORDERS):
        try:
            population = substitute(expectation(statistic, work), tied)
        except Undefined:
            cause = "The method needs {}, which does not exist as a finite number."
            raise Undefined(spoken(words(cause, Expectation.of(statistic)))) from None
        if _rank([*(each.population for each in matches), population], parameters, work) > len(matches):
            matches.append(
                Match(population, average, words("match {} to the sample", Expectation.of(statistic)))
            )
        else:
            work.say("This says nothing new about the parameters, so take the next moment.")
        if len(matches) == len(parameters):
            return matches
    raise Unsolved("The first moments do not determine the parameters.")


def _shortened(matches: list[Match], unknowns: list[sp.Symbol], work: Work) -> list[Match]:
    """State the equations, and restate a second moment's where that makes it simpler."""
    if len(matches) == 1:
        return matches
    for match in matches:
        work.given(match.equation, match.reason)
    numbered = [replace(each, reason=f"equation {place}") for place, each in enumerate(matches, 1)]
    means = {each.sample: each for each in numbered}
    shorter = []
    for match in numbered:
        square = match.sample.body if isinstance(match.sample, Mean) else sp.S.One
        first = means.get(match.sample.over(square.base)) if square.is_Pow and square.exp == 2 else None
        tangled = first is not None and _count(first.population, unknowns) > 1
        shorter.append(_through_variance(first, match, unknowns, work) if first and tangled else match)
    return shorter


def _count(formula: sp.Expr, unknowns: list[sp.Symbol]) -> int:
    return sum(depends(formula, each) for each in unknowns)


def _through_variance(first: Match, second: Match, unknowns: list[sp.Symbol], work: Work) -> Match:
    """Match the variance; or, if it is no simpler, its ratio to the squared mean, in which a scale cancels."""
    signs = work.problem.signs
    variance, spread = (
        tidy(b - a**2, signs) for a, b in zip(first.equation.args, second.equation.args, strict=True)
    )
    ratio = tidy(variance / first.population**2, signs)
    is_short = length(variance) <= length(second.population)
    if not is_short and _count(ratio, unknowns) == _count(variance, unknowns):
        return second
    difference = t.Add((tree(second.population), t.Neg(t.Pow(tree(first.population), t.Num("2")))))
    work.claim(t.relation(difference, "=", tree(variance)), "the law's variance")
    work.claim(sp.Eq(second.sample - first.sample**2, spread, evaluate=False), "the sample's variance")
    if is_short:
        return Match(variance, spread, "so the variances match")
    letter, meaning = work.problem.symbols.fresh(["r", "q"], positive=True), spread / first.sample**2
    work.define(letter, meaning, "the sample's variance over its squared mean")
    return Match(ratio, letter, "match that ratio, in which the scale cancels", {letter: meaning})


def _easiest(matches: list[Match], unknowns: list[sp.Symbol], work: Work) -> tuple[Match, sp.Symbol] | None:
    """An equation with as few unknowns as possible, and the unknown in which it is simplest."""
    options = []
    for (place, match), unknown in product(enumerate(matches), unknowns):
        if depends(match.population, unknown):
            roots = solve_equation([match.population], [match.sample], unknown, work.problem.signs).roots
            if roots is not None:
                count = _count(match.population, unknowns)
                options.append(((count, len(roots), place, sum(map(length, roots))), match, unknown))
    return min(options, key=lambda option: option[0])[1:] if options else None


def _solutions(matches: list[Match], unknowns: list[sp.Symbol], work: Work) -> list[dict[sp.Symbol, sp.Expr]]:
    """Solve for one unknown at a time, and put it into the equations that remain."""
    if not unknowns:
        return [{}]
    easiest = _easiest(matches, unknowns, work)
    if easiest is None:
        for match in matches:
            work.given(match.equation, match.reason)
        raise Unsolved(
            "The moment equations have no closed-form solution. With data, they are solved numerically."
        )
    match, unknown = easiest
    solutions = []
    shown_already = match.population == unknown and isinstance(match.reason, str)
    roots = (
        [match.sample]
        if shown_already
        else solve_on_board(match.population, match.sample, unknown, work, match.reason)
    )
    for root in roots:
        rest = [_put_in(each, unknown, root, work) for each in matches if each is not match]
        others = [each for each in unknowns if each != unknown]
        # Once a = 2*xbar - b, the assumption a < b says on which side of xbar b lies.
        ties = (each for each in work.problem.assumptions if depends(each, unknown) and not each.has(Obs))
        with work.inside(*(substitute(each, {unknown: root}) for each in ties if depends(each, *others))):
            laters = _solutions(rest, others, work)
        solutions += [
            {unknown: tidy(substitute(root, later), work.problem.signs), **later} for later in laters
        ]
    return solutions


def _put_in(match: Match, unknown: sp.Symbol, root: sp.Expr, work: Work) -> Match:
    if not depends(match.population, unknown):
        return match
    population = tidy(substitute(match.population, {unknown: root}), work.problem.signs)
    return Match(
        population,
        match.sample,
        words(
            "{}, with {}",
            match.reason if isinstance(match.reason, str) else "the next equation",
            sp.Eq(unknown, root, evaluate=False),
        ),
    )


def _in_range(solution: dict[sp.Symbol, sp.Expr], matches: list[Match], work: Work) -> bool:
    """False if it breaks an assumption for all data but those on an edge, such as constant ones."""
    spreads = (each.sample > 0 for each in matches if work.problem.signs.nonnegative(each.sample))
    roots = (each for value in solution.values() for each in value.atoms(sp.Pow) if each.exp == sp.S.Half)
    signs = work.problem.signs.assuming(*spreads, *(each.base > 0 for each in sorted(roots, key=str)))
    facts = (each for each in work.problem.assumptions if depends(each, *solution))
    return not any(signs.holds(substitute(fact, solution)) is False for fact in facts)


def _suits_data(solution: dict[sp.Symbol, sp.Expr], work: Work) -> bool:
    """False if on these data it is not real, or is outside the parameters' range."""
    try:
        numbers = {unknown: number_of(value, work) for unknown, value in solution.items()}
    except Undefined:
        return False
    known = {unknown: number for unknown, number in numbers.items() if number is not None}
    return all(substitute(fact, known) is not sp.false for fact in work.problem.assumptions)


def _numerically(
    matches: list[Match], unknowns: list[sp.Symbol], work: Work
) -> dict[sp.Symbol, sp.Expr] | None:
    """A root inside the assumptions, tried from the starts that fit best."""
    problem = work.problem
    targets = [number_of(each.sample, work) for each in matches]
    if None in targets:
        return None
    populations = sp.Tuple(*(each.population for each in matches))
    fixed = {
        letter: float(value)
        for letter, value in problem.at.items()
        if letter.is_Symbol and letter not in unknowns
    }
    fixed |= {
        each: problem.data[each.base.name]
        for each in populations.atoms(Obs)
        if each.base.name in problem.data
    }
    moments, wanted = compile_formula(populations, unknowns, fixed), np.array(targets, float)[:, None]
    facts = [each for each in problem.assumptions if depends(each, *unknowns) and not each.has(Obs)]
    allowed = compile_formula(sp.And(*facts), unknowns, fixed)

    def residuals(points: np.ndarray) -> np.ndarray:
        gaps = (moments(*points) - wanted) / np.where(wanted == 0, 1, np.abs(wanted))
        return np.where(allowed(*points), gaps, np.nan)

    size = abs(wanted[0, 0]) or 1.0
    guesses = [0.5, 1.5, 3.0, 0.1, 10.0, -1.0, size, 1 / size, -size]
    starts = np.array(list(islice(product(guesses, repeat=len(unknowns)), MOST_STARTS * 5))).T
    with np.errstate(all="ignore"):
        order = np.argsort(np.nan_to_num(np.abs(residuals(starts)).sum(axis=0), nan=np.inf), kind="stable")
        roots = (settle(residuals, starts[:, place]) for place in order[:20])
        root = next((each for each in roots if each is not None), None)
    if root is None:
        raise Unsolved("No solution of the moment equations was found inside the parameters' range.")
    return {unknown: sp.Rational(value) for unknown, value in zip(unknowns, root, strict=True)}


def _solved(
    matches: list[Match], unknowns: list[sp.Symbol], work: Work
) -> tuple[dict[sp.Symbol, sp.Expr], bool]:
    try:
        solutions = _solutions(matches, unknowns, work)
    except Unsolved:
        if (numbers := _numerically(matches, unknowns, work)) is None:
            raise
        work.say("There is no closed form, so the equations are solved numerically on the data.")
        return numbers, False
    meanings = {letter: meaning for match in matches for letter, meaning in match.abbreviations.items()}
    kept = [each for each in solutions if _in_range(each, matches, work)]
    kept = [{unknown: substitute(value, meanings) for unknown, value in each.items()} for each in kept]
    kept = [each for each in kept if len(kept) == 1 or _suits_data(each, work)]
    if len(kept) < len(solutions):
        work.say("A root outside the parameters' range is dropped.")
    if not kept:
        raise Undefined("The moment equations have no solution inside the parameters' range.")
    if len(kept) > 1:
        rivals = (listing([tree(value) for value in each.values()], "()") for each in kept[:2])
        raise Undefined(spoken(words("It is not unique: {} and {} both match the moments.", *rivals)))
    return kept[0], True


def _confirmed(matches: list[Match], values: dict[sp.Symbol, sp.Expr], work: Work) -> Verdict:
    """The weakest verdict on the moment equations with the estimates put in."""
    lines = (
        t.relation(tree(substitute(each.population, values)), "=", tree(each.sample)) for each in matches
    )
    return min(
        (judge(line, work.problem) for line in lines),
        key=lambda each: ({False: 0, None: 1, True: 2}[each.holds], each.how),
    )


def estimates(work: Work) -> Estimates:
    if Estimates in work.memory:
        return work.memory[Estimates]
    parameters, tied = free_parameters(work.problem)
    if not parameters:
        raise Unsolved("The model has no unknown parameter to estimate.")
    letters = Letters.of(parameters, work.problem.symbols)
    with parameters_fixed(work):
        with work.section("Moments of the law"):
            found = _matches(parameters, work)
        unknowns = list(map(letters.forward, parameters))
        forward = [replace(each, population=letters.forward(each.population)) for each in found]
        assumptions = tuple(map(letters.forward, work.problem.assumptions))
        with (
            work.section("Match them to the sample"),
            work.supposing(replace(work.problem, assumptions=assumptions)),
        ):
            values, closed = _solved(_shortened(forward, unknowns, work), unknowns, work)
    values = {unknown: values[unknown] for unknown in unknowns}
    values |= {
        letter: tidy(substitute(formula, values), work.problem.signs) for letter, formula in tied.items()
    }
    verdict = _confirmed(forward, values, work) if closed and work.checking else Verdict(None, "numeric")
    for unknown, value in values.items():
        name = tree(hat(unknown, work.problem.symbols))
        line = t.relation(name, "=" if closed else "approx", tree(value if closed else value.evalf()))
        if closed:
            work.record(line, "the method of moments estimate", lambda: verdict)
        else:
            work.given(line, "the numerical root")
    work.memory[Estimates] = Estimates(letters, values, closed)
    return work.memory[Estimates]


def estimate(call: t.Call, work: Work) -> Result:
    parameters, found = work.problem.parameters, estimates(work)

    def at_estimates(side: sp.Expr) -> tuple[sp.Expr | None, float | None]:
        formula = found.letters.back(substitute(found.letters.forward(side), found.values))
        return formula if found.closed else None, number_of(formula, work)

    if call.args:
        asked = read_for_estimate(call.args[0], work, at_estimates)
    else:
        asked = sp.Tuple(*parameters) if parameters[1:] else parameters[0]
    target = found.letters.forward(asked)
    is_nested = any(
        isinstance(part, t.Call) and part.name in QUESTIONS for part in t.walk(t.Group(call.args))
    )
    if not (is_nested or depends(target, *found.values)):
        raise Unsolved(spoken(words("{} depends on no unknown parameter.", asked)))
    value = found.letters.back(substitute(target, found.values))
    own = all(each in found.values for each in (target if isinstance(target, sp.Tuple) else [target]))
    hatted = substitute(target, {unknown: hat(unknown, work.problem.symbols) for unknown in found.values})
    if not found.closed:
        numbers = (
            [number_of(each, work) for each in value]
            if isinstance(value, sp.Tuple)
            else number_of(value, work)
        )
        if not own and numbers is not None:
            work.given(t.relation(call, "approx", numeral(numbers)), "put in the estimates")
        return Result(subject=tree(hatted) if own else None, status="numeric", value=numbers)
    if not own:
        chain = continued(work, call, value, "put in the estimates")
        value = tidy(value, work.problem.signs)
        chain.equals(value, "cancel")
    _warn_if_impossible(found, work)
    return Result(value, subject=tree(hatted) if own else None)


def _warn_if_impossible(found: Estimates, work: Work) -> None:
    """The method knows nothing of the parameters' range, nor of a support that depends on them."""
    if not work.problem.data:
        return
    positive = [sp.Gt(unknown, 0, evaluate=False) for unknown in found.values if unknown.is_positive]
    for fact in [*positive, *map(found.letters.forward, work.problem.signs.facts)]:
        if (
            isinstance(fact, sp.Lt | sp.Le | sp.Gt | sp.Ge)
            and depends(fact, *found.values)
            and not work.problem.is_random(fact)
        ):
            gap = substitute(fact.gts - fact.lts, found.values)
            members = [each for each in fact.atoms(Obs) if each.index in gap.free_symbols]
            size = work.problem.symbols.size_of(members[0].index.name) if members else None
            least = number_of(Minimum(gap, members[0].index, size) if members else gap, work)
            if least is not None and least < -1e-12:
                work.remark(
                    "On these data the estimate breaks {}: the method of moments does not enforce it.", fact
                )
