"""Words that stand for part of the model: `data`, `parameter`, `the population mean` and their kin."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from derive.errors import InputError
from derive.model.antecedents import CONDITIONED, ESTIMATORS, PARAMETER, REFERRING, with_antecedents
from derive.model.densities import with_laws
from derive.model.error_rates import with_error_rates
from derive.model.population import (
    POPULATION_NAMES,
    has_unknown_spread,
    is_continuous,
    of_population,
    unknowns,
)
from derive.model.spellings import Statements, index_of, laws_in, names_in
from derive.notation.joining import listing, multiplied
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import family_name
from derive.syntax.spelling import plain

DATA, APPROXIMATE = t.Sym("data"), t.Sym("approximate")
CENTRED, USUAL_LOSS, CONTINUOUS = t.Sym("centred"), t.Sym("usualLoss"), t.Sym("continuous")
SCALED, STUDENT, NORMAL = t.Sym("scaled"), t.Sym("studentT"), t.Sym("normalZ")
MEAN, NEW, SAMPLE_LETTER = t.Sym("populationMean"), t.Sym("newObservation"), "sampleLetter"
PLACEHOLDERS = {DATA, PARAMETER, APPROXIMATE, CENTRED, SCALED, USUAL_LOSS, CONTINUOUS, STUDENT, NORMAL}
HELD_BY = t.Sym("heldBy")
PLACEHOLDERS |= {HELD_BY} | REFERRING | set(map(t.Sym, POPULATION_NAMES))
NOISES = {"e", "eps", "epsilon"}


def without_placeholders(statements: Sequence[s.Statement]) -> tuple[s.Statement, ...]:
    has_values = any(isinstance(each, s.Find) and each.settings for each in statements)
    statements = with_error_rates(statements)
    has_ranks = any(
        getattr(part, "name", "") == SAMPLE_LETTER for each in statements for part in t.walk(each)
    )
    if PLACEHOLDERS.isdisjoint(names_in(statements)) and not (has_values or has_ranks):
        return tuple(statements)
    model, as_typed = with_laws(list(statements)), set(statements)
    written = (cast(s.Statement, _resolved(each, model)) for each in with_antecedents(statements, model))
    return tuple(
        replace(each, typed=plain(each).removeprefix("find "))
        if isinstance(each, s.Find) and each not in as_typed
        else each
        for each in written
    )


def _resolved(node: t.Node, statements: Statements) -> t.Node:
    match node := _with_data_and_parameter(node, statements):
        case s.Find(settings=(_, *_)):
            return _conditioned(node, statements)
        case t.Sym(name) if name in POPULATION_NAMES:
            return of_population(node, statements)
        case t.Call(name, (first, *others)) if first == PARAMETER and name in (
            *ESTIMATORS,
            "CRLB",
            "Fisher",
            "CI",
            "Margin",
        ):
            return replace(node, args=(_only(unknowns(statements), node, f"{name}[theta]"), *others))
        case t.Mul((first, t.Call(name, (target,)) as estimator)) if (
            first in (CENTRED, SCALED) and name in ESTIMATORS
        ):
            return t.Mul((t.Call("sqrt", (t.Sym("n"),)), t.Add((estimator, t.Neg(target)))))
        case t.Mul((first, *factors)) if first == SCALED and _is_of_means(multiplied(factors), statements):
            limit = t.Call("Limit", (multiplied(factors), t.relation(t.Sym("n"), "->", t.Sym("oo"))))
            return t.Mul((t.Call("sqrt", (t.Sym("n"),)), t.Add((multiplied(factors), t.Neg(limit)))))
        case t.Ordered(name) if name == SAMPLE_LETTER:
            return replace(node, name=plain(_letter(_only(_samples(statements), node, "X_(2)"))))
        case t.Mul((first, *factors)) if first in (CENTRED, SCALED):
            return multiplied(factors)
        case t.Mul((information, word, holder)) if word == HELD_BY:
            return _information_in(holder, information, statements)
        case t.Mul((estimate, last)) if last == USUAL_LOSS:
            _refuse_stated_loss(statements)
            return estimate
        case t.Logic("and", (event, last)) if last == CONTINUOUS:
            if not is_continuous(event, statements):
                mend = 'Add "inclusive", or write P(a < X < b) or P(a <= X <= b).'
                raise InputError('"Between" does not say whether the ends count.', mend, node.span)
            return event
    return node


def _information_in(holder: t.Node, whole: t.Node, statements: Statements) -> t.Node:
    """The model's one variable holds all of it, and a member of an iid sample an equal share."""
    laws = laws_in(statements)
    match [name for law in laws for name in law.names]:
        case [name] if name == holder and not index_of(name, laws[0].size):
            return whole
        case [name] if (
            isinstance(holder, t.Sym)
            and holder.sub
            and holder.name == name.name
            and index_of(name, laws[0].size)
            and not any(map(index_of, names_in([laws[0].law])))
        ):
            return t.Div(whole, of_population(t.Sym("sampleSize"), statements))
    mend = "Ask for the information in the sample, or in one observation."
    raise InputError(f"It is not clear how much of the data {plain(holder)} is.", mend, holder.span)


def _conditioned(find: s.Find, statements: Statements) -> s.Find:
    """`when X = 1` or `if X > 4` is a condition, since X is random."""
    random = {name.name for law in laws_in(statements) for name in law.names}
    random |= {
        name.name for name in names_in(find.settings) if name.name.isupper() and _is_defined(name, statements)
    }
    held = [each for each in find.settings if not random.isdisjoint(name.name for name in names_in([each]))]
    for setting in find.settings:
        if setting not in held and (setting.signs != ("=",) or names_in(setting.operands[1:])):
            mend = "State an assumption on a line of its own."
            raise InputError(f"{plain(setting)} is about no random variable.", mend, setting.span)
    if not held:
        return find
    question = find.question
    if isinstance(question, t.Call) and question.given == held[0].operands[0] and not held[1:]:
        question = replace(question, given=None)
    if not (isinstance(question, t.Call) and question.name in CONDITIONED and question.given is None):
        mend = "Condition with a bar, as in E[Y | X = 1]."
        raise InputError(
            f"{plain(held[0].operands[0])} is random, so it takes no value here.", mend, held[0].span
        )
    given = t.Logic("and", tuple(held)) if held[1:] else held[0]
    others = tuple(each for each in find.settings if each not in held)
    return replace(find, question=replace(question, given=given), settings=others)


def _is_defined(name: t.Sym, statements: Statements) -> bool:
    return any(isinstance(each, s.Fact) and each.relation.operands[0] == name for each in statements)


def _refuse_stated_loss(statements: Statements) -> None:
    """A Bayes estimate with no loss named is the posterior mean, unless the problem defines one."""
    for name in names_in(each for each in statements if isinstance(each, s.FunctionStated | s.Fact)):
        if name.name.lower() in ("l", "ell", "loss"):
            mend = "Write ArgMin[E[LOSS | data], a] for your own."
            raise InputError("A Bayes estimate depends on the loss.", mend, name.span)


def _with_data_and_parameter(node: t.Node, statements: Statements) -> t.Node:
    """`| data` is all that is observed, and `parameter` the one letter with a prior."""
    if (
        isinstance(node, t.Call)
        and node.name in CONDITIONED
        and not node.given
        and NEW in names_in(node.args)
    ):
        # With a prior, what has been seen bears on the next observation.
        node = replace(node, given=DATA) if _with_priors(statements) else node
    if isinstance(node, t.Call) and node.given == DATA:
        observed = [_letter(name) for name in _observed(statements) if name not in names_in(node.args)]
        if not (
            observed and (_with_priors(statements) or any(isinstance(e, s.Hypothesis) for e in statements))
        ):
            mend = "State one, as in theta ~ Beta(2, 3)."
            raise InputError("Nothing has a prior, so there is no posterior.", mend, node.span)
        node = replace(node, given=listing(observed))
    if isinstance(node, s.Data) and node.name == DATA:
        model = [each for each in statements if not isinstance(each, s.Data | s.Values)]
        return replace(node, name=_letter(_only(_observed(model), node, "data X = 1.5, 2")))
    if isinstance(node, t.Reduce) and node.body == DATA:
        return replace(node, body=_only(_samples(statements), node, f"{node.operation}(X_i)"))
    if (
        isinstance(node, t.Call)
        and node.args[:1] == (PARAMETER,)
        and (node.given or node.name in ("MAP", "Credible"))
    ):
        unknown = _only(_with_priors(statements), node, "the posterior mean of theta")
        node = replace(node, args=(unknown, *node.args[1:]))
    is_of_mean = isinstance(node, t.Call) and node.name in CONDITIONED and node.args[:1] == (MEAN,)
    if (
        isinstance(node, t.Call)
        and node.name == "P"
        and names_in(node.args) == [MEAN]
        and not _with_priors(statements)
    ):
        node = cast(t.Call, t.swap(node, {MEAN: t.Reduce("mean", DATA)}))
    if is_of_mean and isinstance(node, t.Call) and not (node.given or _with_priors(statements)):
        # With no prior, `the standard error of the mean` can only be about the sample's.
        node = replace(node, args=(t.Reduce("mean", DATA), *node.args[1:]))
    if isinstance(node, t.Call) and (STUDENT in node.args or NORMAL in node.args):
        node = _t_or_z(node, statements)
    if isinstance(node, t.Call) and APPROXIMATE in node.args:
        return _approximate(node, laws_in(statements))
    return t.map_children(node, lambda child: _resolved(child, statements))


def _samples(statements: Statements) -> list[t.Node]:
    members = (name for law in laws_in(statements) for name in law.names if name.name not in NOISES)
    return [name for name in dict.fromkeys([*members, *_observed(statements)]) if index_of(name)]


def _is_of_means(statistic: t.Node, statements: Statements) -> bool:
    """Whether it is a function of sample means alone, and so settles at the rate of the root of n."""
    equations = (each.relation for each in statements if isinstance(each, s.Fact))
    defined = {each.operands[0]: each.operands[1] for each in equations if each.signs == ("=",)}
    parts = list(t.walk(t.swap(statistic, defined)))
    reductions = {each.operation for each in parts if isinstance(each, t.Reduce)}
    letters = [each for each in parts if isinstance(each, t.Sym) and not index_of(each)]
    has_mean = reductions or any(each.accent == "bar" for each in letters)
    is_scaled = any(each.name == "n" or (each.name.isupper() and each.accent != "bar") for each in letters)
    return bool(has_mean) and reductions <= {"mean"} and not is_scaled and t.Ordered not in map(type, parts)


def _t_or_z(question: t.Call, statements: Statements) -> t.Call:
    """The model decides between them, so the letter must agree with it."""
    if (STUDENT in question.args) != has_unknown_spread(statements):
        mend = "Leave the letter out. For z, state the variance, as in sigma = 2."
        raise InputError("The model decides between t and z.", mend, question.span)
    return replace(question, args=tuple(each for each in question.args if each not in (STUDENT, NORMAL)))


def _approximate(question: t.Call, laws: list[s.Distributed]) -> t.Call:
    """Of a normal sample, z with its standard deviation. Else Wald's interval, or the usual test."""
    is_normal = all(family_name(each.law.name) == "Normal" for each in laws)
    method = "large" if is_normal else "wald" if question.name in ("CI", "Margin") else ""
    others = tuple(each for each in question.args if each != APPROXIMATE)
    return replace(question, args=(*others, t.Sym(method)) if method else others)


def _only(names: list[t.Node], place: t.Node, example: str) -> t.Node:
    if len(names) != 1:
        raise InputError("It is not clear which variable is meant.", f"Name it, as in: {example}", place.span)
    return names[0]


def _letter(name: t.Node) -> t.Node:
    return t.Sym(name.name) if isinstance(name, t.Sym) and index_of(name) else name


def _with_priors(statements: Statements) -> list[t.Node]:
    """The variables with no data on which another's law or a regression's mean depends."""
    laws = laws_in(statements)
    in_formulas = names_in(each for each in statements if isinstance(each, s.Fact))
    parents = [*_parents(laws), *(name for name in in_formulas if name.name.islower() and not index_of(name))]
    excluded = _with_data(statements) | NOISES
    variables = (pair for law in laws for pair in zip(law.variables, law.names, strict=True))
    return list(
        dict.fromkeys(
            each for each, name in variables if name in parents and name.name.lower() not in excluded
        )
    )


def _parents(laws: list[s.Distributed]) -> list[t.Sym]:
    return [
        name for law in laws for name in names_in(filter(None, [law.law, law.given])) if name not in law.names
    ]


def _with_data(statements: Statements) -> set[str]:
    return {
        name.name.lower() for each in statements if isinstance(each, s.Data) for name in names_in([each.name])
    }


def _observed(statements: Statements) -> list[t.Node]:
    """The variables on which no law depends, or which have data. If some have numbers, only those."""
    laws, seen = laws_in(statements), _with_data(statements)
    hidden = [name for name in _parents(laws) if name.name.lower() not in seen]
    variables = [name for law in laws for name in law.names if name not in hidden]
    if not variables or any(name.name in NOISES for name in variables):
        sides = (each.relation.operands[0] for each in statements if isinstance(each, s.Fact))
        variables = [name for name in names_in(sides) if name.name.isupper()]
    seen |= {
        name.name.lower()
        for name in names_in(e for e in statements if isinstance(e, s.Values) or sets_number(e))
    }
    return list(dict.fromkeys([name for name in variables if name.name.lower() in seen] or variables))


def sets_number(statement: s.Statement) -> bool:
    is_equation = isinstance(statement, s.Fact) and statement.relation.signs == ("=",)
    return is_equation and isinstance(statement, s.Fact) and not names_in(statement.relation.operands[1:])
