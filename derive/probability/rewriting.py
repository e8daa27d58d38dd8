"""Work out the moments in an expression, one named rule a line."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import sympy as sp

from derive.algebra.sums import Obs, Product, Reduction, Total, depends
from derive.errors import Refuted, Undefined, Unsolved
from derive.probability import (
    generating,
    jointly_normal,
    order_rules,
    overlap_rules,
    rules,
    statistic_rules,
    sum_rules,
    tower_rules,
    values,
)
from derive.probability.closing import conclude, in_written_order
from derive.probability.dependence import Setting
from derive.probability.operators import Expectation, Moment, innermost_moments, tidy_around
from derive.probability.stated import stated_moments
from derive.probability.task import Rewrite, Rule, Task
from derive.steps import Words, spoken
from derive.syntax import tree as t
from derive.work import Chain, Maths, Reason, Work, tree, words

MOST_LINES = 80
RULES: tuple[Rule, ...] = (
    values.found_above,
    generating.from_generating_function,
    values.as_stated,
    tower_rules.held_value,
    rules.constant,
    rules.squared_sign,
    tower_rules.idle_condition,
    rules.linearity,
    rules.scaling,
    rules.bilinearity,
    rules.uncorrelated,
    generating.into_powers,
    tower_rules.random_number_of_terms,
    statistic_rules.mean_and_deviations,
    statistic_rules.normal_sum_of_squares,
    sum_rules.centring,
    sum_rules.unnesting,
    rules.variance_of_sum,
    sum_rules.given_one_member,
    sum_rules.mean_of_total,
    sum_rules.with_one_member,
    sum_rules.variance_of_total,
    overlap_rules.overlapping_terms,
    sum_rules.covariance_of_totals,
    jointly_normal.of_normal_pair,
    jointly_normal.normal_regression,
    values.of_family,
    values.between_classes,
    values.given_other_classes,
    statistic_rules.by_symmetry,
    statistic_rules.given_the_total,
    statistic_rules.logarithm_of_log_normal,
    rules.independent_factors,
    rules.product_of_normal_pair,
    tower_rules.over_labels,
    tower_rules.tower,
    rules.second_moment,
    rules.product_moment,
    order_rules.sample_of_one,
    order_rules.symmetric_median,
    order_rules.middle_members,
    statistic_rules.rounded_quantity,
    statistic_rules.function_of_statistic,
    statistic_rules.extreme_of_named_law,
    sum_rules.coinciding_indices,
    rules.expansion,
    rules.shortcut,
    values.from_correlation,
    values.implied_by_stated,
    values.over_components,
    order_rules.beside_an_extreme,
    values.by_definition,
    order_rules.typical_member,
    statistic_rules.whole_statistic,
)
"""A moment takes the first rule that applies to it."""
VALUE_RULES = (
    statistic_rules.given_the_total,
    values.by_definition,
    generating.from_generating_function,
    values.found_above,
    values.as_stated,
    values.from_correlation,
    values.implied_by_stated,
    jointly_normal.of_normal_pair,
    values.of_family,
    values.between_classes,
    values.given_other_classes,
    values.over_components,
)
"""These wait until no other rule applies anywhere in the line, and then leave its layout as it is."""
GROWING_RULES = (
    rules.variance_of_sum,
    overlap_rules.overlapping_terms,
    sum_rules.coinciding_indices,
    rules.shortcut,
    tower_rules.over_labels,
    tower_rules.tower,
    jointly_normal.normal_regression,
    rules.expansion,
)
"""These lengthen a line too much to be applied in the midst of other moments."""
SMALL_RULES = (
    tower_rules.held_value,
    rules.constant,
    tower_rules.idle_condition,
    rules.linearity,
    rules.scaling,
    rules.bilinearity,
    rules.uncorrelated,
)
"""These can be applied to several moments of single variables at once and still be followed."""


def work_out(expression: sp.Expr, work: Work, chain: Chain | None = None, quoting: bool = True) -> sp.Expr:
    """The expression with every moment in it evaluated. The lines continue `chain`, if there is one."""
    derivation = _Derivation(work, chain or work.chain(expression), quoting)
    value = derivation.run(expression)
    if value.has(Moment):
        value = _without_open_moments(value, derivation.chain)
    if (
        work.problem.is_random(value)
        and not any(each.given for each in expression.atoms(Moment))
        and isinstance(expression, Moment)
    ):
        raise Unsolved("The result still depends on a random variable.")
    if isinstance(expression, Moment):
        work.memory[expression] = value
    return value


def quiet_value(work: Work, moment: Moment) -> sp.Expr | None:
    """With no lines shown. None if it cannot be found, or exists only under a further condition."""
    key = (quiet_value, moment)
    if key not in work.memory:
        work.memory[key] = None
        board = work.scratch()
        try:
            value = work_out(moment, board)
        except (Unsolved, Undefined) as failure:
            work.memory[Undefined, moment] = isinstance(failure, Undefined)
            return None
        work.memory[key] = None if board.conditions else value
    return work.memory[key]


class Choice(NamedTuple):
    rule: Rule
    rewrite: Rewrite


@dataclass
class _Derivation:
    work: Work
    chain: Chain
    quoting: bool
    summed: bool = False
    """Whether the line on the board shows a sum of equal terms that SymPy has added up already."""

    def run(self, expression: sp.Expr) -> sp.Expr:
        """Moments that no rule can find stay in the result."""
        seen: set[sp.Expr] = set()
        while expression not in seen and len(seen) < MOST_LINES:
            seen.add(expression)
            expression = self._added_up(expression)
            choices = {
                moment: choice for moment in innermost_moments(expression) if (choice := self._choose(moment))
            }
            if not choices:
                return self._finished(expression)
            expression = self._apply(expression, self._next_move(expression, choices), list(choices))
        raise Unsolved("The rules of expectation did not lead to an end here.")

    def _choose(self, moment: Moment) -> Choice | None:
        task = Task(moment, self.work, quiet_value, self.quoting)
        return next((Choice(rule, rewrite) for rule in RULES if (rewrite := rule(task))), None)

    def _next_move(self, expression: sp.Expr, choices: dict[Moment, Choice]) -> dict[Moment, Choice]:
        """One rule across the line while the line stays short; else each moment is worked out on its own."""
        structural = {moment: choice for moment, choice in choices.items() if choice.rule not in VALUE_RULES}
        if not structural:
            return choices
        offered = {choice.rule for choice in structural.values()}
        small = offered <= set(SMALL_RULES) and not any(moment.has(Reduction) for moment in structural)
        alike = (
            len(offered) == 1
            and len(choices) <= 2
            and (len(choices) == 1 or offered.isdisjoint(GROWING_RULES))
        )
        in_a_sum = any(each.body.has(*structural) for each in expression.atoms(Total, Product))
        if small or (alike and not (in_a_sum and offered & set(GROWING_RULES))):
            first = min(offered, key=RULES.index)
            return {moment: choice for moment, choice in structural.items() if choice.rule is first}
        lemmas = {
            moment: Choice(values.found_above, Rewrite(partial(self._lemma, moment), "from above"))
            for moment in structural
        }
        return choices | lemmas

    def _lemma(self, moment: Moment) -> sp.Expr:
        if moment not in self.work.memory:
            self.work.memory[moment] = _Derivation(self.work, self.work.chain(moment), self.quoting).run(
                moment
            )
        return self.work.memory[moment]

    def _apply(self, expression: sp.Expr, move: dict[Moment, Choice], pending: list[Moment]) -> sp.Expr:
        results, written = {}, len(self.work.steps)
        for moment in sorted(move, key=_effort):
            rewrite = move[moment].rewrite
            self.work.require(*rewrite.conditions)
            self._confirm_finite(rewrite.must_exist)
            if rewrite.reason == "from above" and moment in self.work.memory:
                # Another moment of this line has needed it already.
                rewrite = Rewrite(self.work.memory[moment], rewrite.reason)
            results[moment] = rewrite.result if isinstance(rewrite.result, sp.Basic) else rewrite.result()
        after = expression.xreplace(results)
        if after.has(sp.nan, sp.zoo):
            raise Undefined("This divides by 0.")
        self._confirm_finite([each for each in pending if each not in results and not after.has(each)])
        shown = _in_place(expression, results, self.chain.last)
        if all(choice.rule in VALUE_RULES for choice in move.values()):
            if (
                len(self.work.steps) > written
                and expression in move
                and move[expression].rule is not statistic_rules.given_the_total
            ):
                # The lines just written end with this very value.
                self.chain.last = tree(after)
                return after
            spelled = {
                tree(moment): move[moment].rewrite.written or tree(value) for moment, value in results.items()
            }
            swapped = t.swap(self.chain.last, spelled)
            nested = any(
                operand.has(*results) for each in expression.atoms(Moment) for operand in each.operands
            )
            if (
                not (nested or any(part in spelled for part in t.walk(swapped)))
                and swapped != self.chain.last
            ):
                shown = swapped
                self.summed = any(map(_has_equal_terms, t.walk(swapped)))
        reasons = [move[moment].rewrite.reason for moment in in_written_order(move, self.chain.last)]
        try:
            self.chain.equals(shown, _joined(reasons))
        except Refuted:
            # The rules take their moments to exist, and this is how one that does not shows itself.
            self._confirm_finite(innermost_moments(after))
            raise
        return after

    def _confirm_finite(self, moments: Sequence[Moment]) -> None:
        """0 times a mean that does not exist is not 0, so a moment that drops out must still be finite."""
        for moment in moments:
            board = self.work.scratch()
            try:
                work_out(moment, board)
            except Unsolved:
                continue
            except Undefined:
                work_out(moment, self.work)
            self.work.require(*(each for each in board.conditions if each.free_symbols <= self._letters()))

    def _letters(self) -> set[sp.Basic]:
        return set(self.work.problem.symbols.table.values())

    def _added_up(self, expression: sp.Expr) -> sp.Expr:
        if any(each.body.has(Moment) for each in expression.atoms(Total, Product)):
            return expression
        after = expression.replace(lambda part: isinstance(part, Total | Product), _closed)
        if after != expression or self.summed:
            self.chain.equals(after, _how_summed(expression))
        self.summed = False
        return after

    def _finished(self, expression: sp.Expr) -> sp.Expr:
        if not expression.has(Moment):
            return conclude(expression, self.chain)
        for moment in innermost_moments(expression):
            if Setting(self.work.problem).reductions(moment):
                message = "{} is out of reach: it is no polynomial in sums, and the law of its statistic is unknown."
                raise Unsolved(spoken(words(message, moment)))
        added = _equal_terms_added(expression)
        if added != expression:
            self.chain.equals(added, "the terms are all equal")
        value = added if added.atoms(Reduction) else tidy_around(added, self.work.problem.signs)
        self.chain.equals(value, "collect terms")
        return value


def _in_place(before: sp.Expr, results: dict[Moment, sp.Expr], line: t.Node) -> t.Node:
    """The next line, with each term of a sum under the term that it comes from."""
    orders = {frozenset(node.terms): node.terms for node in t.walk(line) if isinstance(node, t.Add)}
    moves: dict[t.Node, t.Node] = {}
    for whole in (each for each in before.atoms(sp.Add) if each.has(*results)):
        terms, arranged = {tree(term): term for term in whole.args}, tree(whole.xreplace(results))
        parts = (tree(terms[term].xreplace(results)) for term in orders.get(frozenset(terms), ()))
        kept = tuple(term for part in parts for term in (part.terms if isinstance(part, t.Add) else (part,)))
        if isinstance(arranged, t.Add) and Counter(kept) == Counter(arranged.terms):
            moves[arranged] = t.Add(kept)
    return t.swap(tree(before.xreplace(results)), moves)


def _has_equal_terms(node: t.Node) -> bool:
    return isinstance(node, t.Reduce) and node.index is not None and node.index not in t.walk(node.body)


def _effort(moment: Moment) -> tuple[int, int]:
    """Means come before variances, and low powers before high."""
    powers = sum(int(abs(each.exp)) for each in moment.atoms(sp.Pow) if each.exp.is_Integer)
    return powers + (not isinstance(moment, Expectation)), sp.count_ops(moment)


def _equal_terms_added(expression: sp.Expr) -> sp.Expr:
    """A moment that is not stated is the same for every member."""
    hidden = {each: sp.Dummy(real=True) for each in innermost_moments(expression)}
    added = expression.xreplace(hidden).replace(lambda part: isinstance(part, Total), _closed)
    if any(each.has(*hidden.values()) for each in added.atoms(Reduction)):
        return expression
    return added.xreplace({dummy: moment for moment, dummy in hidden.items()})


def _without_open_moments(expression: sp.Expr, chain: Chain) -> sp.Expr:
    """Those that are not stated may cancel. If not, they are named as they arose: Cov[X, Y], not E[X*Y]."""
    facts = stated_moments(chain.work)
    value = facts.implied(expression)
    if raw := value.atoms(Moment):
        needed = (each for each in innermost_moments(expression) if facts.implied(each).atoms(Moment) & raw)
        missing = t.Group(tuple(map(tree, needed)), "")
        raise Unsolved(spoken(words("The stated moments are too few: this needs {}.", missing)))
    chain.equals(value, "the moments that are not stated cancel")
    return value


def _closed(reduction: Reduction) -> sp.Expr:
    """A sum of equal terms or of a polynomial in the index, and constants taken out of any other."""
    body, index, size = reduction.args
    if not depends(body, index):
        return reduction.of_constant(body, size)
    if not isinstance(reduction, Total):
        return reduction
    if not body.has(Obs) and body.is_polynomial(index):
        return sp.factor(sp.summation(body, (index, 1, size)))
    scale = sp.Mul(*(factor for factor in sp.Mul.make_args(body) if not depends(factor, index)))
    return scale * reduction.over(body / scale)


def _how_summed(expression: sp.Expr) -> Reason:
    changed = [each for each in expression.atoms(Total, Product) if _closed(each) != each]
    varying = [each for each in changed if depends(each.body, each.index)]
    if any(each.body.has(Obs) for each in varying):
        return "take the constants out of the sum"
    if varying:
        return "sums of powers of the integers"
    return (
        "the factors are all equal"
        if any(isinstance(each, Product) for each in changed)
        else "the terms are all equal"
    )


def _joined(reasons: Sequence[Reason]) -> Words:
    distinct = dict.fromkeys((reason,) if isinstance(reason, str) else reason for reason in reasons)
    return tuple(part for reason in distinct for part in ("; ", *reason))[1:]


def continued(work: Work, left: Maths, right: Maths, reason: Reason, sign: str = "=") -> Chain:
    """State a theorem's line, and go on from its right side."""
    work.given(t.relation(tree(left), sign, tree(right)), reason)
    return Chain(work, tree(right), work.steps[-1], tree(left) if sign == "=" else None)
