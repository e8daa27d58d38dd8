"""Claims that a statistic, or a parameter given the data, has some law."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from derive.errors import InputError, Unsolved
from derive.model.families import read_named_law
from derive.model.own_laws import read_law
from derive.notation.read import Reader
from derive.syntax import tree as t
from derive.syntax.parser import parse
from derive.syntax.spelling import plain
from derive.verify.evaluator.arithmetic import Value
from derive.verify.evaluator.blocks import Block
from derive.verify.evaluator.scope import Estimate, Exhausted, Scope, Trial, operation
from derive.verify.identities import equal
from derive.verify.meaning.model import Coordinate, Source, with_family, with_law
from derive.verify.meaning.moments import density, estimator, moment, read_given
from derive.verify.meaning.questions import family_of
from derive.verify.meaning.terms import ONE, REDUCTIONS, Term, Undecided, let, name, number, pack
from derive.verify.meaning.translate import Translator
from derive.verify.oracle.rules import unit_rule
from derive.verify.oracle.units import X, single_unit
from derive.verify.setting import Rules
from derive.verify.verdicts import SEEMS_FALSE, Verdict
from numeric.simulate import invert

LEVELS = (0.1, 0.7)
"""Where two laws are compared. Near relations, such as t laws, differ most in a tail."""
FAR_LEVELS = (0.001, 0.999)
"""Where a strict comparison also looks."""
POLYNOMIAL = {"add", "neg", "mul", "div", "pow", "sum", "mean", "member", "name"}
POINT_LETTERS = tuple("xyztuvwsk")

Pairs = list[tuple[Term, Term]]
Method = Callable[["_Claim"], Pairs]


def has_law(subject: t.Node, law: t.Node, rules: Rules) -> Verdict:
    """By the first moments of a polynomial in a sample, else by the density or the distribution function."""
    parts: tuple[t.Node, ...] = (subject,)
    given = None
    if isinstance(subject, t.Apply) or (isinstance(subject, t.Call) and subject.name == "Distribution"):
        parts, given = subject.args, subject.given
    parts = parts[0].items if isinstance(parts[0], t.Group) else parts

    def read(method: Method, levels: tuple[float, ...], reader: Translator) -> list[Term]:
        statistics = [reader.model.as_random(estimator(reader, part)) for part in parts]
        random = [reader.model.owner[key] for key in pack(*statistics).free if key in reader.model.owner]
        if not random or not all(source.density for source in random):
            raise Undecided("the left side has no stated law")
        sides = zip(*method(_Claim(reader, statistics, given, law, levels)), strict=True)
        return [Term("matrix", *side, label=1) if side[1:] else side[0] for side in sides]

    def by(method: Method, levels: tuple[float, ...] = LEVELS) -> Verdict | None:
        setting = rules.read([subject, law], partial(read, method, levels))
        if not setting.terms or (verdict := equal(setting)).holds is not False:
            return verdict if setting.terms else None
        return replace(
            verdict, reason=verdict.reason or f"the {method.__name__} differ", left=None, right=None
        )

    if verdict := by(_Claim.combinations):
        return verdict
    for method in (_Claim.moments, _Claim.densities, _Claim.probabilities):
        verdict = by(method) or verdict
        if verdict and verdict.holds is not None:
            break
    if (
        verdict
        and (verdict.holds or verdict.reason == SEEMS_FALSE)
        and rules.strict
        and method is not _Claim.moments
    ):
        with suppress(Exhausted):
            tails = by(_Claim.probabilities, FAR_LEVELS)
            return tails if tails and (tails.holds is False or tails.reason == SEEMS_FALSE) else verdict
    return verdict or Verdict(None, reason="the law could not be checked")


@dataclass(frozen=True)
class _Claim:
    """Each method gives quantities that must agree if the statistics have the law, or none if it does not suit."""

    reader: Translator
    statistics: list[Term]
    given: t.Node | None
    law: t.Node
    levels: tuple[float, ...]

    @cached_property
    def source(self) -> Source:
        """The claimed law, in X, X' and so on."""
        bare = Source(tuple(Coordinate(X + "'" * place, "") for place in range(len(self.statistics))))
        if (family := family_of(self.reader, self.law)) is not None:
            return with_family(bare, family[0], [self.reader.model.as_observed(each) for each in family[1]])
        if not (isinstance(self.law, t.Call) and self.law.args):
            raise Undecided("the right side is not a law")
        problem, formula = self.reader.problem, list(t.walk(self.law.args[0]))
        ranged = [part for each in self.law.args[1:] for part in t.walk(each) if isinstance(part, t.Sym)]
        own = [parse(self.reader.model.observed[each.label]) for each in self.statistics if each.op == "name"]
        letters = [plain(each) for each in own if each in formula + ranged]
        letters += [each.name for each in ranged if each.name in POINT_LETTERS]
        letters += [each for each in POINT_LETTERS if t.Sym(each) in formula] + list(POINT_LETTERS)
        inner: Reader = Reader(
            problem.symbols.copy(), problem.definitions, lambda call: read_named_law(call, inner)
        )
        points = tuple(inner.symbols[each] for each in list(dict.fromkeys(letters))[: len(self.statistics)])
        if self.law.name.lower() == "mixture":
            points = (inner.symbols.fresh(["point"]),)
        try:
            return with_law(bare, read_law(self.law, points, inner))
        except (InputError, Unsolved):
            raise Undecided("the law on the right could not be read") from None

    def _mean(self, body: Term) -> Term:
        """Under the claimed law, which may lack its constant."""
        own = self.source.coordinates[0]

        def total(term: Term) -> Term:
            weighted = term * (self.source.density or ONE)
            if own.values:
                return Term("add", *(let(weighted, {X: value}) for value in own.values))
            return Term("series" if own.discrete else "integral", weighted, own.lower, own.upper, bound=(X,))

        return total(body) if self.source.proper else total(body) / total(ONE) if body != ONE else total(ONE)

    @cached_property
    def _bulk(self) -> list[Term]:
        scope = Scope({}, Trial(self.reader.model))
        unit = single_unit(self.source.coordinates[0], self.source.density or ONE, scope)
        return [
            Term("in_doubles", Term("rough_quantile", unit.key, label=(unit, level))) for level in self.levels
        ]

    def combinations(self) -> Pairs:
        """A normal vector, through one combination of its entries, standardised: 1 + Z has the moments 1, 2 and 10."""
        family, model = family_of(self.reader, self.law), self.reader.model
        if not (family and family[0] == "Normal" and self.reader.problem.matrix_laws):
            return []
        (mean, spread), vector = map(model.as_observed, family[1]), self.statistics[0]
        direction = Term("direction", model.as_observed(vector))
        row = Term("transpose", direction)
        standard = row * (vector - mean) / Term("sqrt", row * (spread * direction))
        condition = read_given(self.reader, self.given)
        return [
            (moment(model, (standard + ONE) ** number(k), *condition), number(m))
            for k, m in ((1, 1), (2, 2), (4, 10))
        ]

    def moments(self) -> Pairs:
        statistic, model = self.statistics[0], self.reader.model
        of_sample = not statistic.ops.isdisjoint(REDUCTIONS)
        if (
            self.given
            or self.statistics[1:]
            or not (of_sample and _is_polynomial(statistic, frozenset(model.owner)))
        ):
            return []
        low, high = self._bulk

        def power(value: Term, k: int) -> Term:
            return ((value - low) / (high - low + Term("indicator", Term("=", low, high)))) ** number(k)

        return [(moment(model, power(statistic, k)), self._mean(power(name(X), k))) for k in (1, 2, 3, 4)]

    def densities(self) -> Pairs:
        source, model = self.source, self.reader.model
        if not pack(*self.statistics).ops.isdisjoint(("sum", "mean", "prod", "vector")):
            return []
        places = (
            [list(map(model.as_observed, self.statistics))]
            if self.statistics[1:]
            else [[x] for x in self._bulk]
        )
        claimed = (source.density or ONE) / (ONE if source.proper else self._mean(ONE))
        return [
            (
                density(self.reader, list(zip(self.statistics, at, strict=True)), self.given)
                / let(claimed, dict(zip(source.names, at, strict=True))),
                ONE,
            )
            for at in places
        ]

    def probabilities(self) -> Pairs:
        if self.statistics[1:]:
            return []
        model, condition = self.reader.model, read_given(self.reader, self.given)
        below = [
            [Term("indicator", Term("<=", value, end)) for value in (self.statistics[0], name(X))]
            for end in self._bulk
        ]
        return [(moment(model, actual, *condition) / self._mean(claimed), ONE) for actual, claimed in below]


def _is_polynomial(term: Term, random: frozenset[str]) -> bool:
    if term.free.isdisjoint(random):
        return True
    steady = all(part.free.isdisjoint(random) for part in term.args[1:]) or term.op not in ("div", "pow")
    natural = term.op != "pow" or term.args[1].label in (1, 2)
    return (
        term.op in POLYNOMIAL
        and steady
        and natural
        and all(_is_polynomial(part, random) for part in term.args)
    )


@operation("rough_quantile")
def _rough_quantile(term: Term, scope: Scope) -> Value:
    """Any value thereabouts would do."""
    unit, level = term.label
    if scope.is_batched(term.free):
        raise Undecided("the law on the right is itself random")
    rule = unit_rule(unit, scope, 8)
    nodes = invert(rule.nodes[:, None], rule.scaled()[0][:, None], np.array([level]), unit.range.discrete)
    return np.float64(f"{nodes[0]:.6g}")


@operation("in_doubles")
def _in_doubles(term: Term, scope: Scope) -> Value:
    return scope.estimated(term, lambda _, inner: Estimate(inner(term.args[0]), 0.0))


@operation("direction")
def _direction(term: Term, scope: Scope) -> Value:
    """A column as long as the argument, with no pattern in its entries."""
    value = scope(term.args[0])
    if not isinstance(value, Block):
        return scope.numbers.exact(1)
    return Block(scope.numbers.of(np.round(np.cos(1 + 2.3 * np.arange(value.shape[0])), 2))[:, None])
