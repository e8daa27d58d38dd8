"""Maximising one unknown at a time. An estimate that depends on the others is put back in (profiling)."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial

import sympy as sp

from derive.algebra.ranges import positive
from derive.algebra.signs import Signs
from derive.algebra.solving import solve_equation
from derive.algebra.sums import Obs, Reduction, depends, substitute
from derive.algebra.tidy import length, tidy
from derive.errors import Undefined, Unsolved
from derive.inference.optimise.candidates import best_candidate
from derive.inference.optimise.corners import at_the_median, beside_one_kink
from derive.inference.optimise.curvature import Stationary, by_composition
from derive.inference.optimise.domain import LOWER, UPPER, by_ends, domain_of
from derive.inference.optimise.edges import (
    check_feasible,
    divides_by_zero,
    loose_conditions,
    nonzero_divisors,
    open_end_conditions,
    width,
)
from derive.inference.optimise.numerical import confirm, solve_numerically
from derive.inference.optimise.objective import Objective, hat, sum_tree
from derive.inference.optimise.optimum import LONGEST_SHOWN, Optimum
from derive.inference.optimise.peak import show_peak
from derive.inference.optimise.picture import picture
from derive.inference.optimise.profile import profile_terms, put_in
from derive.inference.optimise.stages import Slice, Stage, among, at_an_end, at_the_root, where_flat
from derive.inference.optimise.together import (
    MOST_BY_CRAMER,
    Formulas,
    linear_group,
    merged_sums,
    shortened,
    solve_linear,
    solve_with_multiplier,
)
from derive.model.own_laws import renamed
from derive.numbers import exact, number_of
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, tree, words


def optimise(objective: Objective, work: Work) -> Optimum:
    """The objective's name must already stand for its terms on the board."""
    stated = (
        replace(each, quantity=objective.letters.forward(each.quantity)) for each in work.problem.bounds
    )
    bounded = replace(objective, bounds=(*stated, *objective.bounds))
    if (change := by_ends(objective, work.problem.symbols)) is None:
        return _Search(bounded, work).run()
    return _by_ends(bounded, *change, work)


def _by_ends(objective: Objective, ends: Formulas, old: Formulas, work: Work) -> Optimum:
    """Estimate the support's ends, and from them the unknowns, `old` being those in terms of the ends."""
    problem = work.problem
    terms = tuple(tidy(substitute(term, old)) for term in objective.terms)
    changed = replace(
        objective.renamed(objective.name, terms, [*ends, *(u for u in objective.unknowns if u not in old)]),
        bounds=tuple(
            replace(each, quantity=sp.expand_mul(substitute(each.quantity, old))) for each in objective.bounds
        ),
        signs=Signs(substitute(fact, old) for fact in objective.signs.facts),
    )
    variables = tuple(replace(each, law=each.law and renamed(each.law, old)) for each in problem.variables)
    assumptions = tuple(substitute(each, old) for each in problem.assumptions)
    for name, end in ends.items():
        work.given(t.relation(tree(name), "=", tree(end)), "an end of the support")
    with work.supposing(replace(problem, variables=variables, assumptions=assumptions)):
        work.define(changed.call, sum_tree(terms), "in terms of the ends")
        optimum = _Search(changed, work, confirming=False).run()
    if optimum.free or optimum.implicit:
        raise Unsolved("The ends of the support could not be estimated in closed form.")
    formulas = {
        u: tidy(substitute(old.get(u, u), optimum.formulas), objective.signs) for u in objective.unknowns
    }
    for unknown, formula in formulas.items():
        work.define(
            hat(unknown, problem.symbols),
            formula,
            words("invariance, since {}", sp.Eq(unknown, old.get(unknown, unknown), evaluate=False)),
        )
    return Optimum(objective, formulas)


def _best_value(part: Slice) -> Stage | None:
    at_kinks = () if part.unknown.is_integer else (at_the_median, beside_one_kink)
    rules = (where_flat, *at_kinks) if part.kinks else (where_flat, at_an_end, at_the_root)
    return next(filter(None, (rule(part) for rule in (*rules, best_candidate))), None)


def _values_allowed(relation: sp.Basic, unknown: sp.Symbol) -> list[sp.Expr] | None:
    """Where they are listed, or are the several roots of an equation such as |mu| = 1."""
    if isinstance(relation, sp.Or):
        are_listed = all(isinstance(each, sp.Eq) and each.lhs == unknown for each in relation.args)
        return [each.rhs for each in relation.args] if are_listed else None
    roots = solve_equation(sp.Add.make_args(relation.lhs - relation.rhs), [], unknown, Signs()).roots
    return roots if roots and roots[1:] and all(root.is_real for root in roots) else None


@dataclass
class _Search:
    original: Objective
    work: Work
    found: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)
    """In the order solved. Each may mention any other unknown."""
    stages: list[tuple[Objective, Stage]] = field(default_factory=list)
    stationary: list[Stationary] = field(default_factory=list)
    """The roots that still need their second-order argument."""
    free: dict[sp.Symbol, t.Node] = field(default_factory=dict)

    confirming: bool = True

    def __post_init__(self) -> None:
        problem, objective = self.work.problem, self.original
        self.domain = domain_of(objective.unknowns, objective.bounds, objective.signs, problem.symbols)
        self.domain = self.domain.with_whole_ends()
        self.objective = replace(objective, signs=objective.signs.assuming(*self.domain.interior()))

    @property
    def pending(self) -> list[sp.Symbol]:
        return [unknown for unknown in self.objective.unknowns if unknown not in self.found]

    def _slice(self, unknown: sp.Symbol) -> Slice:
        tied = any(depends(bound.quantity, unknown) for bound in self.domain.loose)
        return Slice(self.objective, unknown, self.domain.ends[unknown], tied)

    def run(self) -> Optimum:
        check_feasible(self.original, self.domain, self.work)
        self._use_constraints()
        while self.pending and (self._advance() or self._settle_a_slope()):
            pass
        implicit = self.pending
        for unknown in implicit:
            self._show_unsolved(unknown)
        if implicit and (concavity := by_composition(self.objective, implicit, self.objective.signs)):
            with self.work.section(f"A root is the {self.original.extreme}"):
                concavity(self.work)
        formulas = self._formulas()
        in_hats = self._write_estimates(formulas)
        if self.stationary and not implicit:
            show_peak(self.stationary, self.original, self.objective, self.domain, self.work)
        plateau = all(stage.plateau for _, stage in self.stages if stage.rivals) and not implicit
        optimum = Optimum(
            self.original,
            formulas,
            self.free,
            dict.fromkeys(implicit),
            self._rivals(),
            in_hats,
            plateau=plateau,
        )
        if implicit:
            optimum = self._solve_rest(optimum)
        elif not self.free and divides_by_zero(formulas, self.original, self.work):
            self.work.say("On these data the formulas divide by zero, so they do not apply.")
            optimum = self._solve_all()
        optimum = optimum if self.free else self._within_range(optimum)
        return replace(optimum, figure=partial(picture, optimum, self.domain, replace(self.work)))

    def _solve_rest(self, optimum: Optimum) -> Optimum:
        held = {each: optimum.formulas[each] for each in self.objective.unknowns if each in self.found}
        if self.objective.name != self.original.name and len(self.stages) == len(self.found):
            # A profile can overflow where the function itself does not, as sum(x^k) does beside sum((x/s)^k).
            with self.work.attempt():
                return solve_numerically(optimum, self.objective, held, self.domain, self.work)
            return self._solve_all()
        return solve_numerically(optimum, self.objective, held, self.domain, self.work)

    def _solve_all(self) -> Optimum:
        unknowns = self.original.unknowns
        optimum = Optimum(self.original, {each: each for each in unknowns}, implicit=dict.fromkeys(unknowns))
        return solve_numerically(optimum, self.original, {}, self.domain, self.work)

    def _use_constraints(self) -> None:
        for relation in self.work.problem.assumptions:
            if not isinstance(relation, sp.Eq | sp.Ne | sp.Or):
                continue
            relation = self.original.letters.forward(relation)
            held = [unknown for unknown in self.pending if depends(relation, unknown)]
            if not held or isinstance(relation, sp.Ne):
                continue
            if self.pending == held[:1] and (listed := _values_allowed(relation, held[0])):
                self._take(among(self._slice(held[0]), listed))
                self.confirming = False
                continue
            gap = sp.expand(relation.lhs - relation.rhs) if isinstance(relation, sp.Eq) else None
            if gap is None or depends(gap.diff(held[-1]), *held):
                raise Unsolved(spoken(words("The constraint {} is beyond the method.", relation)))
            total = sp.Add(*held) - gap
            is_sum = len(held) > 1 and not depends(total, *held)
            if is_sum and (solved := solve_with_multiplier(self.objective, held, total, self.work)):
                self.found |= solved
            else:
                value = sp.expand(held[-1] - gap / gap.diff(held[-1]))
                self._eliminate(held[-1], value, "the constraint fixes {}")
                bounds = [
                    replace(b, quantity=substitute(b.quantity, self.found)) for b in self.original.bounds
                ]
                narrowed = domain_of(self.pending, bounds, self.objective.signs, self.work.problem.symbols)
                self.domain = replace(self.domain, ends=self.domain.ends | narrowed.with_whole_ends().ends)

    def _advance(self) -> bool:
        candidates = []
        for unknown in self.pending:
            part = self._slice(unknown)
            stage = _best_value(part)
            others = [each for each in self.pending if each != unknown]
            if stage and not depends(stage.estimate, *others):
                self._take(stage)
                return True
            candidates += [stage] if stage and stage.solution else []
        if not candidates:
            return False
        group = linear_group(self.objective, candidates)
        simple = [stage for stage in candidates if stage.solution and not stage.solution.pivot.has(Reduction)]
        if group and not any(stage.unknown in group for stage in simple):
            if len(group) > MOST_BY_CRAMER:
                return False
            if answer := solve_linear(self.objective, group, self.work):
                solved, names = answer
                self.original = replace(self.original, abbreviations={**self.original.abbreviations, **names})
                self.objective = replace(self.objective, abbreviations=self.original.abbreviations)
                self.found |= solved
                self.stationary.append(Stationary(self.objective, solved))
                return True
        stage = min(
            candidates,
            key=lambda each: (each.unknown not in group, each not in simple, length(each.estimate)),
        )
        self._take(stage)
        return True

    def _settle_a_slope(self) -> bool:
        """A straight line is best at an end. Which one, the numbers decide, or else the only end allowed."""
        objective = self.objective
        for part in map(self._slice, self.pending):
            if part.kinks or part.tied or depends(part.slope, *objective.unknowns):
                continue
            number = number_of(objective.letters.back(objective.spelled_out(part.slope)), self.work)
            sides = [side for side, end in part.ends.items() if end.closed]
            if number == 0:
                cause = "On these numbers the {} is flat in {}, so its {} is not unique."
                raise Undefined(spoken(words(cause, objective.noun, part.unknown, objective.extreme)))
            if number is None and len(sides) != 1:
                cause = (
                    "The {} is a straight line in {}, so the sign of {} decides. State it, or give numbers."
                )
                raise Unsolved(spoken(words(cause, objective.noun, part.unknown, part.slope)))
            side = sides[0] if number is None else UPPER if number > 0 else LOWER
            fact = positive(side * part.slope, objective.signs)
            signed = replace(objective, signs=objective.signs.assuming(fact))
            if fact is not sp.false and (stage := at_an_end(replace(part, objective=signed))):
                self.work.require(objective.letters.back(objective.spelled_out(fact)))
                self._take(stage)
                return True
        return False

    def _take(self, stage: Stage) -> None:
        unknown, ends = stage.unknown, self.domain.ends[stage.unknown]
        if (
            stage.estimate == unknown
            and all(end.closed for end in ends.values())
            and width(ends, self.original, self.work) == 0
        ):
            only = sp.Eq(ends[LOWER].value, ends[UPPER].value)
            self.work.conditions.append(self.original.letters.back(only))
            stage = replace(stage, estimate=ends[LOWER].value, reason="on these data the range is one point")
        with self.work.section("Solve for {}", unknown):
            stage.write(self.work)
            self.stages.append((self.objective, stage))
            if stage.solution:
                self.stationary.append(Stationary(self.objective, {unknown: stage.estimate}, stage.solution))
            if stage.estimate == unknown:
                self.free[unknown] = self._slice(unknown).range
            if depends(stage.estimate, *(each for each in self.pending if each != unknown)):
                self._eliminate(unknown, stage.estimate, "put this {} back in")
            else:
                self.found[unknown] = stage.estimate

    def _eliminate(self, unknown: sp.Symbol, value: sp.Expr, reason: str) -> None:
        before = self.objective
        self.found[unknown] = value
        rest = [each for each in before.unknowns if each != unknown]
        terms = profile_terms(before, unknown, value, rest)
        depth = len(self.original.unknowns) - len(rest)
        name = replace(self.original.name, sub=t.Sym("p") if depth == 1 else t.Num(str(depth)))
        self.objective = before.renamed(name, terms, rest)
        inner = t.Apply(
            before.name, tuple(tree(value if each == unknown else each) for each in before.unknowns)
        )
        self.work.bind(self.objective.call, inner)
        chain = self.work.chain(self.objective.call)
        chain.equals(inner, words(reason, unknown)).equals(sum_tree(terms), "write it out and collect")
        self.work.bind(self.objective.call, sum_tree(terms))

    def _show_unsolved(self, unknown: sp.Symbol) -> None:
        part = self._slice(unknown)
        with self.work.section("The equation for {}", unknown):
            if part.kinks:
                self.work.say(
                    "The {} has corners in {}, so no equation gives its {}.",
                    self.objective.noun,
                    unknown,
                    self.objective.extreme,
                )
            elif unknown.is_integer:
                self.work.say(
                    "{} is a whole number, so the {} is compared at whole numbers.",
                    unknown,
                    self.objective.noun,
                )
            else:
                part.show_equation(part.stationary(), self.work)

    def _formulas(self, changed: dict[sp.Symbol, sp.Expr] | None = None) -> dict[sp.Symbol, sp.Expr]:
        """Each estimate with the others put in."""
        found, done = self.found | (changed or {}), dict[sp.Symbol, sp.Expr]()

        def resolved(unknown: sp.Symbol) -> sp.Expr:
            if unknown not in done:
                value = found.get(unknown, unknown)
                inner = {each: resolved(each) for each in found if each != unknown and depends(value, each)}
                done[unknown] = shortened(put_in(merged_sums(value), inner, self.objective), self.objective)
            return done[unknown]

        return {unknown: resolved(unknown) for unknown in self.original.unknowns}

    def _rivals(self) -> tuple[dict[sp.Symbol, sp.Expr], ...]:
        return tuple(
            self._formulas({stage.unknown: rival}) for _, stage in self.stages for rival in stage.rivals
        )

    def _write_estimates(self, formulas: Formulas) -> Formulas:
        """Returns each in terms of the other estimates."""
        in_hats = {}
        work, symbols = self.work, self.work.problem.symbols
        hats = {unknown: hat(unknown, symbols) for unknown in self.original.unknowns}
        unfixed = {each: hats[each] for each in (*self.free, *self.pending)}
        reasons = {stage.unknown: stage.reason for _, stage in self.stages}
        order = sorted(self.found, key=lambda each: sum(depends(self.found[each], other) for other in hats))
        title = (
            "The best value"
            if self.original.noun == "function" and not self.original.expression.has(Obs)
            else "The estimate"
        )
        with work.section(title + "s" * (len(order) > 1)):
            for unknown in order:
                if unknown in self.free:
                    continue
                others = {other: name for other, name in hats.items() if other != unknown}
                in_hats[unknown] = first = substitute(self.found[unknown], others)
                work.define(hats[unknown], first, reasons.get(unknown, "from above"))
                chain = work.chain(first, head=hats[unknown])
                final = substitute(formulas[unknown], unfixed)
                if length(final) < LONGEST_SHOWN:
                    alone = "the counts add up" if merged_sums(first) == first else "gather each sum"
                    chain.equals(
                        final, "put in the other estimates" if first != self.found[unknown] else alone
                    )
        return in_hats

    def _within_range(self, optimum: Optimum) -> Optimum:
        """State what the estimate needs. Data that break one tying bound put the best point on it."""
        objective, work, signs = self.original, self.work, self.objective.signs
        numbers = {unknown: exact(value) for unknown, value in optimum.implicit.items() if value is not None}
        point = {unknown: substitute(value, numbers) for unknown, value in optimum.formulas.items()}
        loose = [] if optimum.implicit else list(loose_conditions(point, objective, self.domain, signs, work))
        broken = [(bound, there) for bound, there, is_broken in loose if is_broken]
        if len(broken) == 1 and broken[0][0].closed and not broken[0][0].quantity.has(Obs):
            bound, there = broken[0]
            edge = sp.Eq(objective.letters.back(bound.quantity), 0)
            work.say("These data break {}, so the {} lies where {}.", there.relation, objective.extreme, edge)
            work.require(objective.letters.back(objective.spelled_out(there.quantity)) < 0)
            work.problem = work.problem.assuming(edge)
            return _Search(
                replace(objective, bounds=tuple(b for b in objective.bounds if b != bound)), work
            ).run()
        needs = [substitute(need, point) for _, stage in self.stages for need in stage.needs]
        needs += [there.relation for _, there, _ in loose]
        needs += nonzero_divisors(point, objective, signs)
        if not any(is_broken for *_, is_broken in loose):
            needs += open_end_conditions(point, objective, self.domain, signs, work)
        excluded = map(
            objective.letters.forward, (each for each in work.problem.assumptions if isinstance(each, sp.Ne))
        )
        needs += [substitute(each, point) for each in excluded if depends(each, *point)]
        if sp.false in needs:
            raise Undefined(f"There is no {objective.extreme}: the best point is one that is ruled out.")
        work.require(*(objective.letters.back(objective.spelled_out(need)) for need in needs))
        applies = not broken and all(
            substitute(each, work.problem.at) is not sp.false for each in work.conditions
        )
        if self.confirming and applies and not optimum.implicit:
            confirm(optimum, self.domain, work)
        return optimum
