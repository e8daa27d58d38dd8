"""Refusing a letter that would quietly be read as something other than what was meant."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from derive.errors import InputError
from derive.model.declarations import Declarations
from derive.model.implicit import ABOUT_ALL, ABOUT_FIRST, ESTIMATORS, asked_in
from derive.model.spellings import index_of, names_in
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import family_name
from derive.syntax.spelling import plain
from derive.syntax.vocabulary import OWN_LAWS

BINDING = {"Solve", "ArgMin", "ArgMax", "Limit"}
CONSTANTS = ("e", "pi", "n")
RANDOM_LETTERS = frozenset("STUVWXYZ")


def refuse_misreadings(model: Declarations) -> None:
    _refuse_constant_letter(model)
    _refuse_double_index(model)
    _refuse_unsaid_condition(model)
    _refuse_idle_declarations(model)
    _refuse_contradictions(model)
    _refuse_unstated_functions(model)
    _refuse_strangers(model)


def _refuse_constant_letter(model: Declarations) -> None:
    """In `Exponential(e); find MLE[e]` and in `e ~ Normal(0, 1)`, e is 2.718..."""
    for variable in model.variables if asked_in(model) and not model.symbols.shapes else ():
        if variable.index is None and "e" in map(str, variable.bases):
            span = variable.statement.span if variable.statement else None
            raise InputError("e is the constant, so it cannot be random.", "Call it eps or e_i.", span)
    for call in asked_in(model):
        if call.name in ESTIMATORS and call.args in ((t.Sym("e"),), (t.Sym("pi"),)):
            cause = f"{plain(call.args[0])} is the constant, so it cannot be estimated."
            raise InputError(cause, "Give the parameter another letter.", call.span)


def _refuse_double_index(model: Declarations) -> None:
    """X_ij would be one variable with a label."""
    for name in (name for law in model.of_kind(s.Distributed) for name in law.names if asked_in(model)):
        if name.sub and re.fullmatch(r"[ijk](, )?[ijk]", plain(name.sub).strip("()")):
            mend = "Give each group a sample of its own, as in X_i ~ ...; Y_j ~ ..., j = 1..m."
            raise InputError("A sample has one index.", mend, name.span)


def _refuse_unsaid_condition(model: Declarations) -> None:
    """Beside a variable X, the x of `Y ~ Uniform(0, x)` would be a parameter that has nothing to do with it."""
    laws = model.of_kind(s.Distributed) if asked_in(model) else []
    fixed = names_in(each for each in model.statements if isinstance(each, s.Values | s.Declared | s.Fact))
    values = {t.Sym(name.name.lower()): name for law in laws for name in law.names if t.key(name) in "XYZ"}
    for law in (each for each in laws if each.given is None and family_name(each.law.name)):
        for name in (each for each in names_in([law.law]) if each in values and each not in fixed):
            if values[name] not in law.names:
                mend = f"Write {plain(law.names[0])} | {plain(values[name])} ~ ..., or use another letter."
                raise InputError(
                    f"{plain(name)} looks like the value of {plain(values[name])}.", mend, name.span
                )


def _refuse_idle_declarations(model: Declarations) -> None:
    """`sigma2 known` beside Normal(mu, sigma^2) would leave sigma unknown."""
    declared = [each for each in model.of_kind(s.Declared) if each.word == "known"]
    used = {name.name.lower() for name in names_in(each for each in model.statements if each not in declared)}
    for name in names_in(declared) if model.of_kind(s.Find) else ():
        if name.name.lower() not in used:
            raise InputError(
                f"Nothing in the model is called {plain(name)}.", "Check its spelling.", name.span
            )


def idle_notes(model: Declarations) -> Iterator[str]:
    """What is defined and never used. A number that looks like a fact about the variables is refused."""
    random = {base.name for each in model.variables for base in each.bases}
    implied = {"n", *map(str, model.symbols.sizes.values()), *model.symbols.indexed}
    uses = Counter(letter for each in model.statements for letter in set(map(_spelling, names_in([each]))))
    formulas = [
        each.law.args[0]
        for each in model.of_kind(s.Distributed)
        if each.law.name in OWN_LAWS and each.law.args
    ]
    for definition in model.definitions.values() if asked_in(model) else ():
        name, body = definition.name, definition.body
        if uses[_spelling(name)] != 1 or name.name in implied or body in formulas:
            continue
        typed = plain(t.Apply(name, definition.arguments) if definition.arguments else name)
        is_about_variable = not random.isdisjoint(
            each.name for each in names_in([name, *definition.arguments])
        )
        is_number = not names_in([body])
        if is_number and (is_about_variable or name.name == "rho"):
            mend = "State a fact as Corr[X, Y] = 0.5, Var[X] = 4 or X ~ LAW, or remove the line."
            raise InputError(f"{typed} is defined but never used.", mend, name.span)
        if is_number or (definition.arguments and is_about_variable):
            yield f"Nothing uses {typed} = {plain(body)}."


def _spelling(name: t.Sym) -> str:
    return t.key(name).lower()


def _refuse_contradictions(model: Declarations) -> None:
    """Statements that nothing else would look at again."""
    if not asked_in(model):
        return
    for name, formula in model.derived.items():
        if name in names_in([formula]):
            raise InputError(f"{plain(name)} is defined in terms of itself.", "Use a new letter.", name.span)
    for bound in (each for each in model.bounds if each.quantity.free_symbols and each.statement):
        if bound.quantity.is_negative or (bound.quantity.is_nonpositive and not bound.closed):
            span = bound.statement.span if bound.statement else None
            raise InputError("The model does not let this hold.", "Mend or remove it.", span)
    known = names_in(name for names in model.declared("known") for name in names)
    numbers = [each.name for each in model.definitions.values() if not names_in([each.body])]
    for name in names_in(name for names in model.declared("unknown") for name in names):
        if name in (*known, *numbers):
            mend = f"Keep one. A true value for an unknown is given as: at {plain(name)} = 3"
            raise InputError(f"{plain(name)} is both known and unknown.", mend, name.span)


def _refuse_unstated_functions(model: Declarations) -> None:
    """As a constant, the Q of `diff(Q, x)` would give 0, and the f of `integral(x*f, x)` would come outside."""
    asked = (part for find in model.of_kind(s.Find) for part in t.walk(find))
    operators = [part for part in asked if isinstance(part, t.Derivative | t.Integral)]
    if not operators:
        return
    stated = {name.name for name in names_in(e for e in model.statements if not isinstance(e, s.Find))}
    stated |= {name.lower() for name in stated if name in RANDOM_LETTERS}
    for part in operators:
        variables = names_in(part.variables if isinstance(part, t.Derivative) else [part.variable])
        called = {each.function for each in t.walk(part) if isinstance(each, t.Apply)}
        names = _names_behind([part.body], model)
        is_constant = isinstance(part, t.Derivative) and not called and set(variables).isdisjoint(names)
        for name in (each for each in names if each.name not in stated and each not in (*variables, *called)):
            if (is_constant and name.name not in CONSTANTS) or (model.variables and name.name in ("f", "F")):
                mend = f"Define it, or write its formula. For a constant, add: {plain(name)} known"
                raise InputError(f"{plain(name)} has no definition.", mend, name.span or part.span)


def _refuse_strangers(model: Declarations) -> None:
    """A letter that nothing introduces is a constant, so Var[Y] would be 0. That is seldom what was meant."""
    if model.symbols.shapes:
        _refuse_strange_hats(model)
        return
    questions = asked_in(model)
    bodies = (each.body for each in model.definitions.values())
    facts = [each for each in model.of_kind(s.Fact) if not _defines(each, model)]
    stating = (each for each in model.statements if not isinstance(each, s.Find | s.Fact | s.FunctionStated))
    known = {
        *_quantities([*stating, *facts]),
        *_quantities(node for each in model.definitions.values() for node in (each.name, *each.arguments)),
        *names_in(node for call in questions if call.name in BINDING for node in call.args[1:]),
    }
    lawless = {name for name in names_in(model.probabilities) if name.name in RANDOM_LETTERS}
    lawless -= {t.Sym(base.name) for each in model.variables for base in each.bases}
    # Data for x give X no law.
    known -= lawless | {replace(name, name=name.name.lower()) for name in lawless}
    asked = [
        call for call in (*questions, *(p for b in bodies for p in t.walk(b))) if isinstance(call, t.Call)
    ]
    for call in asked:
        arguments = call.args if call.name in ABOUT_ALL else call.args[: call.name in ABOUT_FIRST]
        if call.name == "P" and (model.probabilities or not any(isinstance(a, t.Rel) for a in arguments)):
            continue
        if call.name == "Independent" and model.probabilities:
            continue
        responses = (
            each for each in names_in(arguments) if each.name.isupper() and t.key(each) in model.definitions
        )
        for name in responses if not (model.variables or model.probabilities) else ():
            mend = "Give a letter in its formula a law, as in eps_i ~ Normal(0, sigma^2), or a mean and a variance."
            raise InputError(f"Nothing in {plain(name)} is random.", mend, name.span or call.span)
        for name in _names_behind(arguments, model):
            if name not in known and (mend := _mend_for(name, known, model)):
                raise InputError(f"{plain(name)} has no law and no definition.", mend, name.span or call.span)


def _refuse_strange_hats(model: Declarations) -> None:
    """Among matrices any other letter may well be a constant."""
    stated = {
        (each.name, each.accent)
        for each in names_in(e for e in model.statements if not isinstance(e, s.Find))
    }
    for call in (each for each in asked_in(model) if each.name in ABOUT_FIRST | ABOUT_ALL):
        for name in (each for each in names_in(call.args) if each.accent in ("hat", "tilde")):
            if (name.name, name.accent) not in stated:
                mend = f"Write MLE[{name.name}] or OLS[{name.name}], or define it."
                raise InputError(f"{plain(name)} has no law and no definition.", mend, name.span or call.span)


def _defines(fact: s.Fact, model: Declarations) -> bool:
    first = fact.relation.operands[0]
    name = first.base if isinstance(first, t.Pow) else first
    return fact.relation.signs == ("=",) and isinstance(name, t.Sym) and t.key(name) in model.definitions


def _quantities(nodes: Iterable[t.Node]) -> Iterator[t.Sym]:
    """The names, but not their subscripts, which are labels or indices."""
    for node in nodes:
        if isinstance(node, t.Ordered):
            yield t.Sym(node.name, t.Sym("i"), span=node.span)
        else:
            yield from [node] if isinstance(node, t.Sym) else _quantities(t.children(node))


def _names_behind(nodes: Sequence[t.Node], model: Declarations) -> list[t.Sym]:
    """With those in the definitions that they use."""
    names = list(dict.fromkeys(_quantities(nodes)))
    for name in names:
        bodies = (each.body for each in model.definitions.values() if each.name == name)
        names += [each for each in dict.fromkeys(_quantities(bodies)) if each not in names]
    return names


def _mend_for(name: t.Sym, known: set[t.Sym], model: Declarations) -> str:
    """Empty if the name may well be a constant, or is a member or the mean of what is known."""
    indexed = {each.name.lower() for each in known if index_of(each)}
    indexed |= {letter.lower() for letter in model.symbols.indexed if t.Sym(letter) in known}
    indexed |= {base.name.lower() for each in model.variables if each.index for base in each.bases}
    if name.accent in ("hat", "tilde"):
        if any((each.name, each.accent) == (name.name, name.accent) and index_of(each) for each in known):
            return ""
        return f"Write MLE[{plain(replace(name, accent=''))}], or define it, as in {plain(name)} = mean(X_i)."
    responses = (each.body for each in model.definitions.values() if each.name.name.isupper())
    if name.name in ("eps", "epsilon") and name in names_in(responses):
        return (
            f"Add a line such as {plain(name)} ~ Normal(0, sigma^2). For a constant, add: {plain(name)} known"
        )
    samples = [base.name for each in model.variables if each.index for base in each.bases]
    if name.name in samples and name.sub and plain(name.sub) in ("new", "next", "future", "pred"):
        return f"Give it a law of its own, or write the next member as {name.name}_{{n+1}}."
    if name.name.lower() in indexed or not (name.accent == "bar" or name.name[0] in RANDOM_LETTERS):
        return ""
    letter = name.name.upper() + "_i" if name.accent else plain(name)
    return (
        f"Add a line such as {letter} ~ Normal(0, 1) or {letter} = 2*X. For a constant, add: {letter} known"
    )
