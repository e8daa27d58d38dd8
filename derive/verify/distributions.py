"""Claims that a statistic, or a parameter given the data, has some law."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np
import sympy as sp

from derive.errors import InputError, Unsolved
from derive.model.problem import Problem
from derive.syntax import tree as t
from derive.verify.arithmetic import Value
from derive.verify.blocks import Block
from derive.verify.grids import unit_rule
from derive.verify.model import Coordinate, Source, with_family, with_law
from derive.verify.plans import Piece, X, build_units
from derive.verify.questions import density, estimator, family_of, is_variable, moment, read_given
from derive.verify.scope import Scope, operation
from derive.verify.setting import Setting
from derive.verify.terms import ONE, TRUE, Term, Undecided, let, name, number
from derive.verify.translate import Translator
from derive.verify.verdicts import Verdict
from numeric.simulate import invert

LEVELS = (Fraction(1, 5), Fraction(3, 4))
POLYNOMIAL = {
    "add",
    "neg",
    "mul",
    "div",
    "pow",
    "sum",
    "mean",
    "member",
    "name",
    "matrix",
    "vector",
    "transpose",
}


def _claimed(reader: Translator, law: t.Node, count: int) -> Source:
    bare = Source(tuple(Coordinate(X + "'" * place, X + "'" * place) for place in range(count)))
    if (family := family_of(reader, law)) is not None:
        return with_family(bare, family[0], [reader.model.as_observed(each) for each in family[1]])
    from derive.model.families import read_named_law
    from derive.model.own_laws import read_law
    from derive.notation.read import Reader

    if not isinstance(law, t.Call):
        raise Undecided("the right side is not a law")
    symbols = reader.problem.symbols.copy()
    letters = [part for each in law.args[1:] for part in t.walk(each) if isinstance(part, t.Sym)]
    letters = [each for each in letters if each in t.walk(law.args[0]) and each.name in "xyztuvwsk"] or [
        t.Sym("x")
    ]
    inner: Reader = Reader(symbols, reader.problem.definitions, lambda call: read_named_law(call, inner))
    try:
        points = tuple(symbols[t.key(each)] for each in list(dict.fromkeys(letters))[:count])
        return with_law(bare, read_law(law, points, inner))
    except (InputError, Unsolved, ValueError, sp.SympifyError) as error:
        raise Undecided(f"the law could not be read: {getattr(error, 'cause', error)}") from None


@operation("quantile")
def _quantile(term: Term, scope: Scope) -> Value:
    """Roughly a quantile of a law: any value in its bulk would do."""
    unit, level = term.label
    rule = unit_rule(unit, scope, 8)
    weights = np.exp(rule.log_weights - rule.log_weights.max())
    nodes = invert(rule.nodes[:, None], weights[:, None], np.array([float(level)]), unit.range.discrete)
    return scope.numbers.of(np.float64(f"{nodes[0]:.6g}"))


@operation("in_doubles")
def _in_doubles(term: Term, scope: Scope) -> Value:
    from derive.verify.scope import Estimate

    return scope.estimated(term, lambda _, inner: Estimate(inner(term.args[0]), 0.0))


def _is_polynomial(term: Term, random: frozenset[str]) -> bool:
    if term.free.isdisjoint(random):
        return True
    fixed = term.args[1:] if term.op in ("div", "pow") else ()
    natural = term.op != "pow" or (term.args[1].op == "number" and term.args[1].label in (1, 2))
    plain = term.op in POLYNOMIAL and natural and all(part.free.isdisjoint(random) for part in fixed)
    return plain and all(_is_polynomial(part, random) for part in term.args)


def judge_law(
    subject: t.Node, law: t.Node, problem: Problem, pinned: bool, equal: Callable[[Setting], Verdict]
) -> Verdict:
    """By the first four moments of a polynomial, else by the density or the distribution function."""
    given = None
    if isinstance(subject, t.Apply) or (isinstance(subject, t.Call) and subject.name == "Distribution"):
        subject, given = subject.args[0] if len(subject.args) == 1 else t.Group(subject.args), subject.given
    parts = subject.items if isinstance(subject, t.Group) else (subject,)
    verdict = Verdict(None, reason="the law could not be checked")
    for method in (_by_vector, _by_moments, _by_density, _by_distribution):

        def read(reader: Translator, method: Callable = method) -> list[Term]:
            statistics = [reader.model.as_random(estimator(reader, part)) for part in parts]
            if Term("pack", *statistics).free.isdisjoint(reader.model.owner):
                raise Undecided("the left side has no stated law")
            pairs = method(reader, statistics, law, given)
            return [
                Term("matrix", *side, label=1) if side[1:] else side[0] for side in zip(*pairs, strict=True)
            ]

        setting = Setting.of(problem, [subject, law], read, pinned)
        if setting.terms:
            found = equal(setting)
            if found.holds is not None:
                what = {_by_moments: "their moments differ", _by_vector: "their moments differ"}.get(
                    method, "their probabilities differ"
                )
                return (
                    found
                    if found.holds
                    else replace(found, reason=found.reason or what, left=None, right=None)
                )
            verdict = found
    return verdict


def _by_vector(
    reader: Translator, statistics: list[Term], law: t.Node, given: t.Node | None
) -> list[tuple[Term, Term]]:
    """A normal vector, through one combination of its entries: the mean, the variance, and no skew or excess."""
    family, shaped = family_of(reader, law), reader.problem.symbols.shapes
    if not (family and family[0] == "Normal" and shaped and reader.problem.matrix_laws):
        return []
    (mean, spread), [vector] = (reader.model.as_observed(each) for each in family[1]), statistics
    direction = Term("direction", reader.model.as_observed(vector))
    row = Term("transpose", direction)
    centred = (row * (vector - mean)) / Term("sqrt", row * (spread * direction))
    if given is not None:
        raise Undecided("the conditional law of a vector cannot be checked")
    return [
        (moment(reader.model, (centred + ONE) ** number(k)), number(m)) for k, m in ((1, 1), (2, 2), (4, 10))
    ]


@operation("direction")
def _direction(term: Term, scope: Scope) -> Value:
    value = scope(term.args[0])
    if not isinstance(value, Block):
        return scope.numbers.exact(1)
    return Block(scope.numbers.of(np.round(np.cos(1 + 2.3 * np.arange(value.shape[0])), 2))[:, None])


def _mean_of(source: Source, body: Term) -> Term:
    own = source.coordinates[0]
    weighted = body * (source.density or ONE)
    if own.values:
        return Term("add", *(let(weighted, {X: value}) for value in own.values))
    return Term("series" if own.discrete else "integral", weighted, own.lower, own.upper, bound=(X,))


def _bulk(reader: Translator, source: Source) -> list[Term]:
    from derive.verify.scope import Trial

    piece = Piece(source.coordinates, source.density)
    [unit], _, _ = build_units([piece], {}, [], Term("sin", name(X)), TRUE, Scope({}, Trial(reader.model)))
    quantiles = (Term("quantile", unit.key, label=(unit, level), bound=(X,)) for level in LEVELS)
    return [Term("in_doubles", each) for each in quantiles]


def _by_moments(
    reader: Translator, statistics: list[Term], law: t.Node, given: t.Node | None
) -> list[tuple[Term, Term]]:
    statistic, model = statistics[0], reader.model
    if (
        given
        or statistics[1:]
        or is_variable(model, statistic)
        or not _is_polynomial(statistic, frozenset(model.owner))
    ):
        return []
    if any(model.owner[key].density is None for key in statistic.free & model.owner.keys()):
        raise Undecided("the left side has no stated law")
    source = _claimed(reader, law, 1)
    low, high = _bulk(reader, source)

    def power(value: Term, k: int) -> Term:
        return ((value - low) / (high - low + ONE)) ** number(k) + ONE

    return [
        (moment(model, power(statistic, k)) / _mean_of(source, power(name(X), k)), ONE) for k in (1, 2, 3, 4)
    ]


def _by_density(
    reader: Translator, statistics: list[Term], law: t.Node, given: t.Node | None
) -> list[tuple[Term, Term]]:
    source = _claimed(reader, law, len(statistics))
    assert source.density is not None
    if statistics[1:]:
        places = [[reader.model.as_observed(each) for each in statistics]]
    else:
        places = [[each] for each in _bulk(reader, source)]
    claimed = source.density if source.proper else source.density / _mean_of(source, ONE)
    return [
        (
            density(reader, list(zip(statistics, at, strict=True)), given),
            let(claimed, dict(zip(source.names, at, strict=True))),
        )
        for at in places
    ]


def _by_distribution(
    reader: Translator, statistics: list[Term], law: t.Node, given: t.Node | None
) -> list[tuple[Term, Term]]:
    if statistics[1:]:
        return []
    source, (event, fixed) = _claimed(reader, law, 1), read_given(reader, given)

    def below(value: Term, end: Term) -> Term:
        return Term("indicator", Term("<=", value, end))

    return [
        (
            moment(reader.model, below(statistics[0], end), event, fixed),
            _mean_of(source, below(name(X), end)) / _mean_of(source, ONE),
        )
        for end in _bulk(reader, source)
    ]
