"""What the questions take for granted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeGuard, cast

from derive.errors import InputError
from derive.model.declarations import Declarations
from derive.model.spellings import index_of, names_in
from derive.notation.symbols import Definition
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import family_name
from derive.syntax.parser import parse
from derive.syntax.questions import QUESTIONS, TARGETED
from derive.syntax.spelling import plain
from derive.syntax.vocabulary import FUNCTIONS

ESTIMATORS = ("MLE", "MoM", "MAP", "OLS", "UMVUE")
ABOUT_FIRST = {"E", "Var", "SD", "MGF", "Bias", "MSE", "AVar", "Distribution", "Density", "Percentile", "P"}
ABOUT_FIRST |= {"Mode", "IsSufficient", *TARGETED}
ABOUT_ALL = {"Cov", "Corr", "Independent", "Efficiency"}
OF_A_TEST = {"Test", "Statistic", "Region", "PValue", "Size", "Power"}


@dataclass(frozen=True)
class _Letters:
    laws: list[s.Distributed]
    stated: list[t.Sym]
    """The names in the laws, the assumptions and the definitions."""
    is_scalar: bool
    level_names: list[t.Sym]
    definitions: dict[t.Node, t.Node]
    best_test: t.Call | None
    """The problem's MostPowerful question, whose test its Power and Size are then about."""

    @cached_property
    def single(self) -> list[t.Sym]:
        return [name for law in self.laws for name in law.names if not index_of(name, law.size)]

    @cached_property
    def samples(self) -> dict[str, tuple[t.Sym, s.Distributed]]:
        """Each sample's general member and law, under its lower-case letter."""
        members = ((name, law) for law in self.laws for name in law.names if name not in self.single)
        return {name.name.lower(): (name, law) for name, law in members}

    @cached_property
    def responses(self) -> set[str]:
        """The samples' letters, and that of `Y_i = a + b*x_i + e_i`."""
        defined = names_in(each for each in self.definitions if index_of(each))
        return {*self.samples, *(name.name.lower() for name in defined if name.name.isupper())}

    @cached_property
    def has_summaries(self) -> bool:
        summed = (left for left, right in self.definitions.items() if not names_in([right]))
        reduced = names_in(
            each for each in summed if isinstance(each, t.Reduce) or getattr(each, "accent", "") == "bar"
        )
        return any(name.name.lower() in self.responses for name in reduced)

    def point_for(self, question: t.Call) -> t.Sym:
        """The variable's own lower case, or else a letter that is free."""
        own = [plain(each).lower() for each in question.args if plain(each) in tuple("TUVWXYZ")]
        parameters = names_in([question, *(law.law for law in self.laws if family_name(law.law.name))])
        free = [t.Sym(letter) for letter in own if t.Sym(letter) not in parameters]
        free += [t.Sym(letter) for letter in "tuvwzs" if t.Sym(letter) not in (*self.stated, *parameters)]
        return free[0] if free else t.Sym("t", t.Num("0"))

    def is_one_variable(self, node: t.Node) -> bool:
        is_first = isinstance(node, t.Sym) and node.sub == t.Num("1") and node.name.lower() in self.samples
        if is_first or node in self.single:
            return True
        is_formula = not isinstance(node, t.Group) and any(name in self.single for name in names_in([node]))
        return bool(self.single and not self.samples and (is_formula or node in self.stated))


def with_questions_completed(statements: Sequence[s.Statement]) -> list[s.Statement]:
    """`Bias[MLE[p]]` is for p, `mean(X)` of one variable is E[X], and `xbar = 3` is an `at`."""
    if not any(isinstance(each, s.Find) for each in statements):
        return list(statements)
    letters = _Letters(
        [each for each in statements if isinstance(each, s.Distributed)],
        names_in(each for each in statements if isinstance(each, s.Distributed | s.Fact)),
        not any(isinstance(each, s.Shaped) for each in statements),
        _level_names(statements),
        {each.relation.operands[0]: each.relation.operands[-1] for each in statements if _is_equation(each)},
        _best_test(statements),
    )
    return [cast(s.Statement, _restated(each, letters)) for each in statements]


def _is_equation(statement: s.Statement) -> TypeGuard[s.Fact]:
    return isinstance(statement, s.Fact) and statement.relation.signs == ("=",)


def _best_test(statements: Sequence[s.Statement]) -> t.Call | None:
    """None beside a region of the user's own, which comes first."""
    calls = [part for each in statements for part in t.walk(each) if isinstance(part, t.Call)]
    best = list(dict.fromkeys(call for call in calls if call.name == "MostPowerful"))
    if any(isinstance(each, s.Reject) for each in statements):
        return None
    if best[1:] and (unsure := [c for c in calls if c.name in OF_A_TEST and not _keyword(c, "level")]):
        mend = f"Give its level, as in {unsure[0].name}[level = 0.05]."
        raise InputError("It is not said which of the tests this is about.", mend, unsure[0].span)
    return best[0] if best else None


def _keyword(call: t.Call, word: str) -> bool:
    return any(isinstance(each, t.Rel) and each.operands[0] == t.Sym(word) for each in call.args)


def _of_best_test(call: t.Call, best: t.Call, letters: _Letters) -> t.Call:
    """Unless it names another method, or a level of its own."""
    words = [each for each in call.args if isinstance(each, t.Sym | t.Call) and len(each.name) > 2]
    if _keyword(call, "method") or any(each not in letters.stated for each in words):
        return call
    has_level = _keyword(call, "level") or (_keyword(call, "alpha") and t.Sym("alpha") not in letters.stated)
    levels = () if has_level or (call.args and call.name != "Power") else best.args
    keyed = (each if isinstance(each, t.Rel) else t.relation(t.Sym("level"), "=", each) for each in levels)
    return replace(call, args=(*call.args, t.Sym("best"), *keyed))


def _target_of(estimator: t.Node, letters: _Letters, depth: int = 0) -> t.Node | None:
    """The parameter that an estimator's name or its question speaks of."""
    match estimator:
        case t.Call(name, (target,)) if name in ESTIMATORS:
            return target
        case t.Pow(t.Sym(accent="hat" | "tilde") as base, t.Num("2")) if root := _target_of(base, letters):
            return replace(estimator, base=root)
        case t.Sym(accent="hat" | "tilde"):
            own = (replace(estimator, accent=""), t.Sym(estimator.name))
            if found := next((each for each in own if each in letters.stated), None):
                return found
    body = letters.definitions.get(estimator)
    return _target_of(body, letters, depth + 1) if body and depth < len(letters.definitions) else None


def _new_members(statement: s.Statement, letters: _Letters) -> Iterator[tuple[t.Node, t.Node]]:
    """X_new is the member after the last. With covariates it would need its own, and is left alone."""
    for name in (each for each in names_in([statement]) if each.sub == t.Sym("new") and not each.accent):
        member, law = letters.samples.get(name.name.lower(), (None, None))
        is_own = name in letters.single or name in letters.definitions
        if member and law and member.name == name.name and not is_own:
            sizes = {each.size for _, each in letters.samples.values() if each.names[0].sub == member.sub} - {
                None
            }
            size = law.size or (next(iter(sizes), t.Sym("n")) if member.sub == t.Sym("i") else None)
            if size and not any(map(index_of, names_in([law.law]))):
                count = t.Num(str(size.value + 1)) if isinstance(size, t.Num) else t.Add((size, t.Num("1")))
                yield name, replace(name, sub=count)


def _level_names(statements: Sequence[s.Statement]) -> list[t.Sym]:
    names = (
        (t.Sym("alpha"), t.Sym("level")) if any(isinstance(each, s.Hypothesis) for each in statements) else ()
    )
    return [name for name in names if sum(name in names_in([each]) for each in statements) == 1]


def _restated(statement: s.Statement, letters: _Letters) -> t.Node:
    if isinstance(statement, s.Fact) and (
        _gives_summary(statement.relation, letters) or _gives_level(statement.relation, letters)
    ):
        return s.Values("at", (statement.relation,), span=statement.span)
    written = t.swap(
        statement, dict([*_running_means(statement, letters), *_new_members(statement, letters)])
    )
    return _completed(written, letters) if isinstance(statement, s.Find) else written


def _completed(node: t.Node, letters: _Letters) -> t.Node:
    estimators = {name.lower(): name for name in ESTIMATORS}
    match node := t.map_children(node, lambda child: _completed(child, letters)):
        case t.Sym(name, t.Sym(label), "hat") if label.lower() in estimators and node not in letters.stated:
            return t.Call(estimators[label.lower()], (t.Sym(name),), span=node.span)
        case t.Call(name, (estimator,)) if name in TARGETED and (target := _target_of(estimator, letters)):
            return _completed(replace(node, args=(estimator, target)), letters)
        case t.Call("Efficiency", (_, _) as pair) if (
            len(targets := {_target_of(e, letters) for e in pair} - {None}) == 1
        ):
            return _completed(replace(node, args=(*pair, *filter(None, targets))), letters)
        case t.Call(name) if name in OF_A_TEST and letters.best_test:
            return _of_best_test(node, letters.best_test, letters)
        case t.Reduce("mean", body, None) if letters.is_one_variable(body):
            return t.Call("E", (body,), span=node.span)
        case t.Reduce("median", body, None) if letters.is_one_variable(body):
            return t.Call("Percentile", (body, t.Div(t.Num("1"), t.Num("2"))), span=node.span)
        case t.Call("CDF", (quantity,)):
            return _completed(replace(node, args=(quantity, letters.point_for(node))), letters)
        case t.Call("Quantile" | "CDF" as name, (quantity, place), given) if not _is_law(quantity):
            below = t.Call("P", (t.relation(quantity, "<=", place),), given, span=node.span)
            return _completed(below if name == "CDF" else replace(node, name="Percentile"), letters)
        case t.Call(name) if name in ABOUT_FIRST | ABOUT_ALL and letters.is_scalar:
            meant = _variables_meant(node, letters)
            # The X of S_X or mu_X is a label, and stays.
            labelled = {name: name for name in names_in([node]) if isinstance(name.sub, t.Sym)}
            return t.swap(
                node, labelled | {typed: name for typed, name in meant if typed not in letters.stated}
            )
    return node


def _variables_meant(question: t.Call, letters: _Letters) -> Iterator[tuple[t.Sym, t.Sym]]:
    """The x of E[x^2] is X, and the X of Var[X] beside a sample is any member."""
    if any(getattr(part, "given", None) for part in t.walk(question)):
        return
    capitals = {replace(name, name=name.name.lower()): name for name in letters.single}
    if question.name in ("E", "Var", "SD") and set(names_in(question.args)) <= capitals.keys():
        yield from capitals.items()
    for member, law in letters.samples.values():
        has_prior = not set(names_in([law.law])).isdisjoint(letters.single)
        # Under a prior, Density[X] is the evidence: that of the whole sample.
        if not (has_prior and question.name in ("Density", "Distribution") and len(question.args) == 1):
            yield t.Sym(member.name), member


def _running_means(statement: s.Statement, letters: _Letters) -> Iterator[tuple[t.Node, t.Node]]:
    """The mean that a subscript under a bar names: that of the first so many members."""
    samples = letters.samples
    for mean in (each for each in names_in([statement]) if each.accent == "bar" and each.sub):
        if mean.name.lower() not in samples:
            continue
        (member, law), count = samples[mean.name.lower()], mean.sub
        is_label = count in (t.Num("1"), t.Num("2")) or (
            isinstance(count, t.Sym) and count.name not in "kmnN"
        )
        if count == law.size or (law.size is None and count == t.Sym("m") and len(samples) > 1):
            yield mean, replace(mean, sub=None)
        elif is_label or isinstance(statement, s.Values) or not isinstance(member.sub, t.Sym):
            mend = f"Write {mean.name}bar for the whole sample's mean, or as in mean(X_i, i = 1..5)."
            raise InputError(
                f"It is not clear which mean {plain(mean)} is.", mend, mean.span or statement.span
            )
        else:
            yield mean, t.Reduce("mean", replace(member, name=mean.name), member.sub, t.Num("1"), count)


def _is_law(node: t.Node) -> bool:
    return isinstance(node, t.Call) and (
        node.name in ("Distribution", "Gamma") or node.name not in (*QUESTIONS, *FUNCTIONS)
    )


def _gives_level(fact: t.Rel, letters: _Letters) -> bool:
    """`alpha = 0.01` beside hypotheses, in a model that has no alpha."""
    is_number = fact.signs == ("=",) and not names_in(fact.operands[1:])
    return is_number and fact.operands[0] in letters.level_names


def _gives_summary(fact: t.Rel, letters: _Letters) -> bool:
    """Whether it gives a number for an observed value or for a statistic of the sample."""
    left, right = fact.operands[0], fact.operands[-1]
    if fact.signs != ("=",) or names_in([right]):
        return False
    if any(left == t.Sym(name.name.lower()) for name in letters.single if t.key(name) in "XYZ"):
        return True
    letter = left.base if isinstance(left, t.Pow) else left
    if isinstance(letter, t.Sym) and not letter.accent:
        is_listed = isinstance(right, t.Group) or isinstance(letter.sub, t.Num)
        if is_listed and letter.name.lower() in letters.samples:
            mend = f"Write data {letter.name} = 1.5, 2, 0.7."
            raise InputError("Observations are given on a line of data.", mend, fact.span)
        return bool(letters.samples) and letter.name == "s" and letter not in names_in(letters.laws)
    is_statistic = isinstance(left, t.Reduce | t.Ordered) or getattr(left, "accent", "") == "bar"
    # With no summary of the sample beside it, one such as sum(w_i) = 1 is a constraint for the algebra to use.
    names = (part.name for part in t.walk(left) if isinstance(part, t.Sym | t.Ordered))
    return is_statistic and (
        letters.has_summaries or any(name.lower() in letters.responses for name in names)
    )


def asked_in(model: Declarations) -> list[t.Call]:
    return [part for find in model.of_kind(s.Find) for part in t.walk(find) if isinstance(part, t.Call)]


def define_sample_deviation(model: Declarations) -> Iterator[str]:
    """An `S` or `S_X` that nothing defines is the sample's standard deviation, as is an `s` in `at`."""
    settings = names_in(model.of_kind(s.Values))
    others = (each for each in model.statements if not isinstance(each, s.Values | s.Find | s.Fact))
    taken = {*names_in(others), *names_in([*model.moments, *model.probabilities])}
    taken |= {each.name for each in model.definitions.values()}
    taken |= {
        name for each in model.variables if each.law for name in map(t.Sym, map(str, each.law.free_symbols))
    }
    firsts = (call.args[0] for call in asked_in(model) if call.name in ABOUT_FIRST and call.args)
    statistics = [each.base if isinstance(each, t.Pow) else each for each in firsts]
    samples, names = [each for each in model.variables if each.index is not None], names_in(model.statements)
    # Beside S_X, an s_X is its observed value.
    statistics += [
        each
        for each in names
        if isinstance(each.sub, t.Sym) and replace(each, name=each.name.upper()) not in names
    ]
    for name in names if not model.symbols.shapes else ():
        is_meant = name.name in ("S", "S2") or (name.name in ("s", "s2") and name in (*settings, *statistics))
        if not is_meant or name in taken or name.accent:
            continue
        label = plain(name.sub).lower() if name.sub else None
        for place, sample in enumerate(samples, 1):
            if label in (sample.bases[0].name.lower(), str(place)) or (label is None and len(samples) == 1):
                if name in settings and name.name.islower():
                    _refuse_two_meanings(name, model)
                member, size = f"{sample.bases[0]}_{sample.index}", sample.size
                variance = parse(f"sum(({member} - mean({member}))^2)/({size} - 1)")
                is_square = name.name.endswith("2")
                model.definitions[t.key(name)] = Definition(
                    name, variance if is_square else t.Call("sqrt", (variance,))
                )
                if name not in settings:
                    what = "variance" if is_square else "standard deviation"
                    yield f"{plain(name)} is taken to be the sample {what}, with divisor {size - 1}."


def _refuse_two_meanings(name: t.Sym, model: Declarations) -> None:
    """Beside another statistic in an event, an `s` that has a number may be that number or the statistic."""
    for call in (each for each in asked_in(model) if each.name == "P"):
        names = names_in(call.args)
        if name in names and any(each.name[0].isupper() and each != name.sub for each in names):
            cause = f"{plain(name)} has a value, but in this event it could also be the random statistic."
            capital = plain(replace(name, name=name.name.upper()))
            mend = f"Write the number in its place, or {capital} for the statistic."
            raise InputError(cause, mend, call.span)


def spread_notes(model: Declarations) -> Iterator[str]:
    """Some books write Normal(mu, sigma) with the standard deviation."""
    for law in (each.law for each in model.of_kind(s.Distributed) if family_name(each.law.name) == "Normal"):
        if isinstance(spread := law.args[-1], t.Sym) and spread.name in ("sigma", "s", "sd"):
            name = plain(spread)
            if t.key(spread) not in model.symbols.shapes:
                yield f"Normal takes the variance, so {name} is one. For a standard deviation write sd={name}."
