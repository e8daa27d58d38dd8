"""Facts about variables that already have laws. Each is used or refused, and none is dropped."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from derive.algebra.signs import Signs
from derive.algebra.solving import solve_equation
from derive.algebra.tidy import is_zero, tidy
from derive.errors import InputError, Undefined, Unsolved
from derive.model.families import stated
from derive.model.problem import Problem, Variable
from derive.model.spellings import names_in
from derive.notation.read import Reader
from derive.steps import spoken
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.syntax.spelling import plain
from derive.work import Work, tree, words

Statements = list[s.Statement]
Restated = tuple[Statements, str]
"""The problem's new statements, and a sentence that says what changed."""


def restated(problem: Problem, new_work: Callable[[Problem], Work]) -> Restated | None:
    """The first moment or probability that its variables' laws do not already imply, worked into the model."""
    for fact in (*problem.moments, *problem.probabilities):
        question = fact.operands[0]
        variables = _lawful(question, problem)
        if not variables or not isinstance(question, t.Call):
            continue
        bare = replace(
            problem,
            moments=_without(problem.moments, fact),
            probabilities=_without(problem.probabilities, fact),
        )
        if question.name in ("Cov", "Corr") and _are_unrelated(question, variables, problem):
            if fact.operands[1] != t.Num("0"):
                return _correlated(fact, variables, problem)
        elif (change := _as_equation(fact, new_work(bare).scratch(), problem)) is not None:
            return change
    return None


def _without(facts: tuple[t.Rel, ...], fact: t.Rel) -> tuple[t.Rel, ...]:
    return tuple(each for each in facts if each != fact)


def _lawful(node: t.Node, problem: Problem) -> list[Variable]:
    names = {spelling for name in names_in([node]) for spelling in (name.name, t.key(name))}
    return [each for each in problem.variables if each.law and not names.isdisjoint(map(str, each.bases))]


def _are_unrelated(question: t.Call, variables: list[Variable], problem: Problem) -> bool:
    """Whether it is of two variables, or two members, that their laws alone would make independent."""
    plain_pair = len(set(question.args)) == 2 and all(
        isinstance(each, t.Sym) and not each.accent for each in question.args
    )
    own_laws = all(
        each.law and len(each.symbols) == 1 and not problem.is_random(each.law.density) for each in variables
    )
    return plain_pair and own_laws


def _others(problem: Problem, *dropped: t.Node | None) -> Statements:
    return [
        each
        for each in problem.statements
        if each not in dropped and getattr(each, "relation", each) not in dropped
    ]


def _correlated(fact: t.Rel, variables: list[Variable], problem: Problem) -> Restated:
    """Two normals are taken as jointly normal. Of other laws only the means and variances can be kept."""
    question, value = fact.operands
    assert isinstance(question, t.Call)
    named = [each.named for each in variables if each.named]
    moments: list[tuple[sp.Expr, sp.Expr]] = [(stated(law, "mean"), stated(law, "variance")) for law in named]
    exist = all(problem.signs.holds(stated(law, "variance_needs") or sp.true) for law in named)
    declared = [each.statement for each in variables if each.statement in problem.statements]
    if not (exist and len(declared) == len(named) == len(variables)) or any(None in pair for pair in moments):
        raise InputError(
            f"{plain(question)} does not fix a joint law.",
            "State the joint density, or a law given the other.",
            fact.span,
        )
    links = [each for each in problem.moments if _lawful(each.operands[0], problem)]
    if (
        [law.family for law in named] == ["Normal"] * 2
        and links == [fact]
        and variables[0].index == variables[1].index
    ):
        (first, first_variance), (second, second_variance) = moments
        covariance = Reader(problem.symbols, problem.definitions).number(value)
        covariance *= sp.sqrt(first_variance * second_variance) if question.name == "Corr" else 1
        mean = second + tidy(covariance / first_variance) * (variables[0].symbol - first)
        variance = tidy(second_variance - covariance**2 / first_variance, problem.signs)
        law = declared[1]
        assert isinstance(law, s.Distributed)
        conditional = replace(
            law,
            law=t.Call("Normal", (tree(mean), tree(variance)), span=fact.span),
            given=tree(variables[0].symbol),
        )
        note = words(
            "{} and {} are taken to be jointly normal, so {}.",
            *(each.symbol for each in variables),
            conditional,
        )
        return [*_others(problem, fact, law), conditional], spoken(note)
    facts = [
        s.Fact(t.relation(t.Call(name, (tree(variable.symbol),)), "=", tree(moment)))
        for variable, pair in zip(variables, moments, strict=True)
        for name, moment in zip(("E", "Var"), pair, strict=True)
    ]
    return [
        *facts,
        *_others(problem, *declared),
    ], "No joint law is stated, so only the means, variances and covariances are used."


def _as_equation(fact: t.Rel, work: Work, problem: Problem) -> Restated | None:
    """`E[X] = 2` beside `X ~ Exponential(lambda)` fixes lambda."""
    question, value = fact.operands
    try:
        derived, claimed = work.read(question), work.read(value)
    except (Unsolved, Undefined):
        raise InputError(
            f"{plain(question)} cannot be worked out from the laws, to be set against this.",
            "Remove it.",
            fact.span,
        ) from None
    if is_zero(derived - claimed, problem.signs):
        return None
    letters = sorted(claimed.free_symbols - derived.free_symbols, key=str) or sorted(
        derived.free_symbols - set(problem.at), key=str
    )
    roots = (
        solve_equation([derived], [claimed], letters[0], problem.signs).roots if len(letters) == 1 else None
    )
    if not roots or len(roots) > 1:
        cause = (
            f"The laws give {plain(question)} = {plain(tree(derived))}, and this fixes no single parameter."
        )
        mend = "Separate laws make variables independent. For another dependence, state the joint law."
        raise InputError(cause, mend, fact.span)
    setting = t.relation(tree(letters[0]), "=", tree(roots[0]))
    asked = dict.fromkeys(
        each for each in t.walk(fact) if isinstance(each, t.Call) and each.name in QUESTIONS
    )
    values = t.Group(tuple(t.relation(each, "=", tree(work.read(each))) for each in asked), "")
    note = words("By the law, {}, so {}", values, fact)
    if len(asked) > 1 and (reduced := _cancelled(derived - claimed, letters[0], problem)).lhs != letters[0]:
        note += words(" cancels to {}, which", reduced)
    note += words(" gives {}.", setting)
    return [*_others(problem, fact), s.Fact(replace(setting, span=fact.span))], spoken(note)


def _cancelled(gap: sp.Expr, letter: sp.Symbol, problem: Problem) -> sp.Eq:
    """`gap = 0` without the factors that are never 0, and with its constants on the right."""
    factors = sp.Mul.make_args(sp.factor(gap))
    shared = [each for each in factors if not each.is_Add and problem.signs.sign(each) in (1, -1)]
    constant, rest = sp.expand(sp.Mul(*(f for f in factors if f not in shared))).as_independent(
        letter, as_Add=True
    )
    side = -1 if rest.could_extract_minus_sign() else 1
    return sp.Eq(side * rest, -side * constant, evaluate=False)


def _refuse_empty_range(problem: Problem) -> None:
    """The families' own bounds come last in the problem, so the blame falls on one that the user wrote."""
    earlier: list[sp.Basic] = []
    for bound in (each for each in reversed(problem.bounds) if not problem.is_random(each.quantity)):
        if Signs(earlier).possible(bound.quantity) <= ({-1} if bound.closed else {-1, 0}):
            cause = f"{plain(tree(bound.relation))} cannot hold with the other assumptions and the laws."
            raise InputError(cause, "Mend or remove one.", bound.statement.span if bound.statement else None)
        earlier.append(bound.relation)


def refuse_restrictions(problem: Problem) -> None:
    """An assumption cannot narrow a law that has been stated, nor undo its dependence on another."""
    _refuse_empty_range(problem)
    random = {
        base
        for each in problem.variables
        if each.law and each.symbols != each.observed
        for base in each.bases
    }
    about = [each for each in problem.assumptions if each.free_symbols & random]
    by_laws = Signs([*(each for each in problem.assumptions if each not in about), *problem.support_facts()])
    for fact in (each for each in problem.statements if isinstance(each, s.Fact)):
        if any(isinstance(part, t.Call | t.Reduce | t.Apply) for part in t.walk(fact)) or not _lawful(
            fact, problem
        ):
            continue
        left, right, *_ = fact.relation.operands
        is_spread = isinstance(left, t.Pow) and getattr(left.base, "name", "") == "s"
        is_named = isinstance(left, t.Sym) or is_spread
        if fact.relation.signs == ("=",) and is_named and not _lawful(right, problem):
            continue
        relation = Reader(problem.symbols, problem.definitions).read(fact.relation)
        if relation.free_symbols & random and not by_laws.holds(relation):
            mend = "Condition on it, as in E[X | X > 0], or write the law that is meant with propto(...)."
            raise InputError("The stated laws do not make this hold.", mend, fact.span)
    for names in problem.independent:
        variables = _lawful(t.Group(names), problem)
        if any(
            each.law and not each.law.free_symbols.isdisjoint(other.bases)
            for each in variables
            for other in variables
        ):
            raise InputError(
                "One of these has a law that depends on another.", "Remove this line.", names[0].span
            )
