"""What `it`, `the MLE` and a question with no subject refer to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple, cast

from derive.errors import InputError
from derive.model.spellings import Statements, index_of, laws_in, names_in
from derive.syntax import statements as s
from derive.syntax import tree as t

ANTECEDENT, SOLE, EACH = t.Sym("antecedent"), t.Sym("soleVariable"), t.Sym("eachVariable")
THEM, EACH_ESTIMATOR, EXACT = t.Sym("eachOfThem"), t.Sym("eachEstimator"), t.Sym("exactChance")
ROUGH, SAME = t.Sym("roughChance"), t.Sym("sameQuestion")
ESTIMAND, SOLE_ESTIMATOR = t.Sym("statedEstimand"), t.Sym("soleEstimator")
REFERRING = {ANTECEDENT, SOLE, EACH, THEM, EACH_ESTIMATOR, EXACT, ROUGH, SAME, ESTIMAND, SOLE_ESTIMATOR}
PAIR = (t.Sym("firstVariable"), t.Sym("secondVariable"))
PARAMETER = t.Sym("parameter")
ESTIMATORS = ("MLE", "MoM", "MAP", "OLS", "UMVUE")
_LAWS = ("Distribution", "Density")
_SUMMARIES = (*_LAWS, "MGF", "CDF", "E", "Var", "SD", "Quantile", "Mode")
_WITH_TARGET = ("Bias", "MSE", "Unbiased", "Consistent", "Efficient")
_ABOUT_FIRST = (*_SUMMARIES, *_WITH_TARGET, "AVar", "IsSufficient")
CONDITIONED = (*_SUMMARIES, "P")


class _Subject(NamedTuple):
    quantity: t.Node
    given: t.Node | None = None
    target: t.Node | None = None
    """What it was said to estimate."""


def with_antecedents(statements: Sequence[s.Statement], model: Statements) -> Iterator[s.Statement]:
    """`model` has the same statements, with every law written with a `~`."""
    variables = _variables(model)
    subject = _Subject(variables[0]) if len(variables) == 1 else None
    estimators: dict[str, t.Node] = {}
    earlier: list[s.Statement] = []
    statements, targets = _without_estimands(statements)
    for statement in (each for typed in statements for each in _for_each(typed, earlier, variables)):
        names = names_in([statement])
        if not isinstance(statement, s.Find):
            subject = _introduced(statement) or subject
        else:
            if SOLE in names or EACH in names:
                subject = _sole_subject(variables, subject, statement)
            question = t.swap(statement.question, {t.Call(k, (PARAMETER,)): v for k, v in estimators.items()})
            if {SOLE, ANTECEDENT}.isdisjoint(names):
                is_chance = isinstance(question, t.Sym) or (
                    isinstance(question, t.Call) and question.name in ("P", "Solve")
                )
                subject = (
                    _Subject(variables[0]) if is_chance and len(variables) == 1 else _subject_of(question)
                )
            else:
                question = _about(subject, t.swap(question, {SOLE: ANTECEDENT}), statement)
            if isinstance(question, t.Call) and question.name in ESTIMATORS and question.args:
                # After two of one kind, "the MLE" names neither.
                is_new = estimators.setdefault(question.name, question) == question
                estimators[question.name] = question if is_new else t.Call(question.name, (PARAMETER,))
            statement = replace(
                statement, question=_with_known_level(_with_known_target(question, earlier, targets), earlier)
            )
        earlier.append(statement)
        yield statement


def _for_each(statement: s.Statement, earlier: Statements, variables: list[t.Node]) -> Sequence[s.Statement]:
    """A question about `both estimators` or `their variances` is one for each."""
    if not isinstance(statement, s.Find):
        return [statement]
    names = names_in([statement])
    meanings: list[dict[t.Node, t.Node]] = [{}]
    chances = (each for each in t.walk(statement) if isinstance(each, t.Call) and each.name == "P")
    if not {EACH, THEM, EACH_ESTIMATOR}.isdisjoint(names_in(chances)):
        raise _unclear(statement)
    if SAME in names:
        if not (earlier and isinstance(last := earlier[-1], s.Find) and statement.settings):
            raise _unclear(statement)
        meanings = [{SAME: last.question}]
    elif SOLE_ESTIMATOR in names:
        if len(met := _met(earlier, statement)) != 1:
            raise _unclear(statement)
        meanings = [{SOLE_ESTIMATOR: met[0]}]
    elif EACH in names and variables:
        joint = (_pair_in(each) for each in earlier[::-1] if isinstance(each, s.Find))
        meanings = [{EACH: each} for each in next(filter(None, joint), variables)]
    elif THEM in names or EACH_ESTIMATOR in names:
        several = _several(earlier, variables if THEM in names else [], statement)
        meanings = [{THEM: each, EACH_ESTIMATOR: each} for each in several]
    elif PAIR[0] in names and (pair := _last_pair(earlier)):
        meanings = [dict(zip(PAIR, pair, strict=True))]
    elif EXACT in names or ROUGH in names:
        match earlier[-1:]:
            case [s.Find(t.Call("P" | "Chebyshev" | "Markov", (event, *_), given), settings=())]:
                meanings = [
                    {EXACT: t.Call("P", (event,), given), ROUGH: t.Call("P", (event, t.Sym("clt")), given)}
                ]
            case _:
                raise _unclear(statement)
    return [cast(s.Find, t.swap(statement, each)) for each in meanings]


def _several(earlier: Statements, variables: list[t.Node], find: s.Find) -> Sequence[t.Node]:
    """The estimators and statistics met so far, or the model's variables if there are none."""
    found = _met(earlier, find) or variables
    if len(found) < 2:
        raise _unclear(find)
    return (_last_pair(earlier) if variables else ()) or found


def _met(earlier: Statements, find: s.Find) -> list[t.Node]:
    subjects = (_subject_of(e.question) if isinstance(e, s.Find) else _introduced(e) for e in earlier)
    met = [each for each in subjects if each and not index_of(each.quantity)]
    if any(each.given for each in met):
        raise _unclear(find)
    equations = (each.relation.operands for each in earlier if isinstance(each, s.Fact))
    names = {sides[-1]: sides[0] for sides in equations if not isinstance(sides[-1], t.Sym)}
    return list(dict.fromkeys(names.get(each.quantity, each.quantity) for each in met))


def _last_pair(earlier: Statements) -> tuple[t.Node, ...]:
    """The two variables that the last question, or the last two statements, were about."""
    match earlier[-1:]:
        case [s.Find(t.Call("Cov" | "Corr" | "Independent", (_, _) as pair, None))]:
            return pair
        case [s.Find() as find] if joint := _pair_in(find):
            return joint
    subjects = [_subject_of(e.question) if isinstance(e, s.Find) else _introduced(e) for e in earlier[::-1]]
    run = list(dict.fromkeys(each.quantity for each in takewhile(bool, subjects) if each and not each.given))
    return tuple(run[::-1]) if len(run) == 2 else ()


def _pair_in(find: s.Find) -> tuple[t.Node, ...]:
    """The variables whose joint law is asked for."""
    match find.question:
        case t.Call("Density" | "Distribution", (t.Group((_, _) as pair),), None):
            return pair
    return ()


def _without_estimands(statements: Sequence[s.Statement]) -> tuple[list[s.Statement], dict[t.Node, t.Node]]:
    """`... is an estimator of p` gives the target of the statistic that was just defined."""
    kept: list[s.Statement] = []
    targets: dict[t.Node, t.Node] = {}
    for statement in statements:
        match statement:
            case s.Fact(t.Rel((name, target), ("=",))) if name == ESTIMAND:
                defined = (_introduced(each) for each in kept[-1:])
                targets |= {each.quantity: target for each in defined if each}
            case _:
                kept.append(statement)
    return kept, targets


def _with_known_target(question: t.Node, earlier: Statements, stated: dict[t.Node, t.Node]) -> t.Node:
    """An estimator keeps the target that its definition or an earlier question gave it."""
    if not (isinstance(question, t.Call) and question.name in _WITH_TARGET and len(question.args) == 1):
        return question
    subjects = (_subject_of(each.question) for each in earlier if isinstance(each, s.Find))
    targets = {each.target for each in subjects if each and each.target and each.quantity == question.args[0]}
    targets = {stated[question.args[0]]} if question.args[0] in stated else targets
    return replace(question, args=(*question.args, *targets)) if len(targets) == 1 else question


def _with_known_level(question: t.Node, earlier: Statements) -> t.Node:
    """`the margin of error` is that of the interval just asked for."""
    match earlier[-1:]:
        case [s.Find(t.Call("CI", (_, t.Num() as level, *_)))]:
            bare = t.Call("Margin", (PARAMETER,))
            return t.swap(question, {bare: t.Call("Margin", (PARAMETER, level))})
    return question


def _unclear(find: s.Find) -> InputError:
    return InputError("It is not clear what this refers to.", "Name it, as in: Is Xbar unbiased?", find.span)


def _variables(model: Statements) -> list[t.Node]:
    """Those with a law or a definition, or none if there is a sample."""
    names = [name for law in laws_in(model) for name in law.names] or list(_with_moments(model))
    defined = [each.quantity for each in map(_introduced, model) if each]
    is_sampled = any(index_of(name) for name in names)
    return [] if is_sampled else list(dict.fromkeys([*names, *defined]))


def _with_moments(model: Statements) -> Iterator[t.Sym]:
    for statement in model:
        match statement:
            case s.Fact(t.Rel((t.Call("E" | "Var" | "SD") as moment, _), ("=",))):
                yield from (name for name in names_in([moment]) if name.name.isupper())


def _introduced(statement: s.Statement) -> _Subject | None:
    match statement:
        case s.Fact(t.Rel((t.Sym() as name, body), ("=",))) if any(
            each.name[0].isupper() for each in t.walk(body) if isinstance(each, t.Sym | t.Ordered)
        ):
            return _Subject(name)
        case s.Fact(t.Rel((t.Sym() as name, t.Call() as body), ("=",))) if _is_estimator(body):
            return (
                _Subject(body) if name.accent else _Subject(name, None, body.args[0] if body.args else None)
            )
    return None


def _sole_subject(variables: list[t.Node], subject: _Subject | None, find: s.Find) -> _Subject:
    if subject and (not variables or _is_estimator(subject.quantity) or variables == [subject.quantity]):
        return subject
    if len(variables) == 1:
        return _Subject(variables[0])
    raise InputError(
        "It is not clear which variable is meant.", "Name it, as in: the variance of X.", find.span
    )


def _is_estimator(node: t.Node) -> bool:
    return isinstance(node, t.Call) and node.name in ESTIMATORS


def _subject_of(question: t.Node) -> _Subject | None:
    if not isinstance(question, t.Call):
        return None
    if question.name == "Show" and question.args and isinstance(claim := question.args[0], t.Rel):
        left, right = claim.operands[0], claim.operands[-1]
        if _is_estimator(left) and not _is_estimator(right):
            return _Subject(right, None, next(iter(cast(t.Call, left).args), None))
        return _Subject(left) if claim.signs == ("~",) else _subject_of(left)
    match question:
        case t.Call("Limit", (t.Call("Distribution", (t.Mul((t.Sym("scaled"), statistic)),)), _)):
            return _Subject(statistic)
    if question.name == "CRLB" and len(question.args) == 2:
        return _Subject(question.args[1], None, question.args[0])
    if question.name in ESTIMATORS:
        return _Subject(question if question.args else replace(question, args=(PARAMETER,)))
    if question.name in _ABOUT_FIRST and question.args and (question.name in _LAWS or not question.given):
        has_target = question.name in _WITH_TARGET and len(question.args) == 2
        return _Subject(question.args[0], question.given, question.args[1] if has_target else None)
    return None


def _about(subject: _Subject | None, question: t.Node, find: s.Find) -> t.Node:
    if subject and subject.given:
        takes_condition = isinstance(question, t.Call) and question.name in CONDITIONED and not question.given
        question, subject = (
            (replace(cast(t.Call, question), given=subject.given), subject)
            if takes_condition
            else (question, None)
        )
    if subject is None:
        raise _unclear(find)
    aimed: dict[t.Node, t.Node] = {
        t.Call(name, (ANTECEDENT,)): t.Call(name, (ANTECEDENT, g))
        for name in _WITH_TARGET
        if (g := subject.target)
    }
    if _is_estimator(estimator := subject.quantity):
        # In `the UMVUE of p and its MLE`, both are of p.
        aimed |= {
            t.Call(name, (ANTECEDENT,)): t.Call(name, cast(t.Call, estimator).args) for name in ESTIMATORS
        }
    return t.swap(t.swap(question, aimed), {ANTECEDENT: subject.quantity})
