"""A law that a document states with `~`, as against one that it claims of a statistic."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

from derive.checking.assumptions import assume, clauses
from derive.checking.comparison import Examiner
from derive.checking.conventions import as_worded
from derive.checking.feedback import given
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    is_member,
    is_number,
    letter,
    letters,
    name_of,
    symbols,
)
from derive.checking.link import Finding
from derive.checking.passages import Claim
from derive.checking.sentences import POSTERIOR, PRIOR
from derive.checking.settings import stated
from derive.checking.trial import Trials
from derive.errors import InputError
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import FAMILIES, family_name
from derive.syntax.parser import parse
from derive.syntax.tokens import tokenize
from derive.syntax.vocabulary import OWN_LAWS

_GENERIC = "It names a law without saying what it is."
_UNKNOWN = "This law is not known, so nothing is checked against it. Give its density: % derive: X ~ pdf(...)"
_LETTERED = ("Binomial", "Bernoulli", "Geometric", "Poisson", "Exponential", "Normal")
"""The families whose parameters have the same letters in every book."""


def law_stated(claim: Claim, ledger: Ledger, trials: Trials) -> Finding | None:
    chain, tokens = claim.chain, claim.chain.tokens
    if (head := chain.sides[0])[-1].is_sign("..."):
        tokens[len(head) : len(head)] = tokenize(f", {head[0].text}_n")
    statements = clauses([*tokens, *chain.tail], claim, ledger) or clauses(tokens, claim, ledger)
    parameter = [name for name in ledger.parameters if name.name not in ("n", "m")][:1]
    statements = [
        cast(s.Statement, t.swap(each, dict(zip([t.Sym(PRIOR)], parameter, strict=False))))
        for each in statements
    ]
    if any(t.Sym(PRIOR) in symbols(each) for each in statements):
        return given(None, "It states a prior.")
    laws = [each for each in statements if isinstance(each, s.Distributed)]
    if not laws:
        names = [token for token in chain.sides[0] if token.kind == "name"]
        if not names or any(
            token.is_sign("+", "-", "/", "(") or token.kind == "command" for token in chain.sides[0]
        ):
            return None
        ledger.forget_law(t.Sym(names[0].text))
        is_generic = not claim.closed and len(chain.sides[-1][:1]) == 1 and len(chain.sides[-1][0].text) == 1
        return given(None, _GENERIC) if is_generic else Finding("undecided", note=(_UNKNOWN,))
    if any(is_derived(law, ledger) for law in laws):
        return None
    for law in laws:
        state_law(law, claim, ledger, trials)
    assume([each for each in statements if each not in laws], ledger)
    if unknown := [law for law in laws if not _is_known(law.law)]:
        is_generic = len(unknown[0].law.name) == 1 or unknown[0].law.name == "pi"
        return Finding(
            "given" if is_generic else "undecided", unknown[0], note=(_GENERIC if is_generic else _UNKNOWN,)
        )
    return given(laws[-1] if len(laws) == 1 else t.Group(tuple(laws), ""), "It states the model.")


def is_derived(law: s.Distributed, ledger: Ledger) -> bool:
    """Whether what stands before `~` has a law already by what was stated: a statistic or a posterior."""
    name = name_of(law.variables[0])
    if name is None or name.name == POSTERIOR:
        return True
    current = ledger.law_of(name)
    if (
        current
        and (entry := ledger.entry_of(current))
        and not ledger.is_stale(entry)
        and len(law.variables) == 1
    ):
        parents = [each for each in symbols(current.law) if each.name.isupper() and ledger.law_of(each)]
        is_marginal = (
            bool(parents)
            and name.name.isupper()
            and law.given is None
            and letters(*parents).isdisjoint(letters(law.law))
        )
        if (is_marginal or len(current.variables) > 1) and letters(law.law) <= letters(
            *ledger.statements_about(name)
        ):
            return True
    if law.given is not None:
        observed = [each for each in ledger.laws if letter(name) in letters(each.law)]
        is_of_statistic = bool(current) and any(ledger.definition(each) for each in symbols(law.given))
        is_joint = current is not None and len(current.variables) > 1
        return (
            is_of_statistic
            or is_joint
            or any(not letters(*each.variables).isdisjoint(letters(law.given)) for each in observed)
        )
    entry = ledger.definition(name)
    is_transformed = (
        entry is not None
        and entry.problem == ledger.problem
        and any(
            each.name.isupper() and each.name != name.name and ledger.law_of(each)
            for each in symbols(entry.statement)
        )
    )
    if is_member(name) and not name.accent and not (entry and entry.is_outright) and not is_transformed:
        return False
    has_random_parts = bool(entry) and any(
        isinstance(each, s.Distributed) for each in ledger.statements_about(name)
    )
    return bool(name.accent) or (has_random_parts and entry is not None and entry.problem == ledger.problem)


def _is_known(law: t.Call) -> bool:
    is_pair = law.name.lower() in ("bivariatenormal", "bvn")
    return (
        family_name(law.name) is not None or is_pair or law.name in (*OWN_LAWS, "Flat", "Jeffreys", "Mixture")
    )


def _in_capitals(law: s.Distributed, ledger: Ledger) -> s.Distributed:
    """`y_i ~ LAW` is a sample, though in lower case it would be a parameter with a prior."""
    names = [name for name in symbols(law) if name.name in tuple("txyzw") and is_member(name)]
    random = [name for name in names if name in law.variables or ledger.law_of(name)]
    renamed = t.swap(law, {name: replace(name, name=name.name.upper()) for name in random})
    assert isinstance(renamed, s.Distributed)
    return renamed


def _with_named_numbers(law: s.Distributed) -> tuple[s.Distributed, dict[t.Node, t.Node]]:
    """`Bin(10, 0.3)` and `N(mu = 12, sigma^2 = 9)` give numbers to their customary letters."""
    family = FAMILIES.get(family_name(law.law.name) or "")
    values: dict[t.Node, t.Node] = {}
    if family is None or len(law.law.args) != len(family.parameters.split()):
        return law, values
    arguments = []
    for own, argument in zip(family.parameters.split(), law.law.args, strict=True):
        name, number = (
            argument.operands
            if isinstance(argument, t.Rel) and argument.signs == ("=",)
            else (parse(own.replace("s2", "sigma^2")), argument)
        )
        is_keyword = isinstance(name, t.Sym) and family.setting(name.name) is not None or not name_of(name)
        arguments.append(argument if is_keyword else number)
        is_size = name == t.Sym("n") and is_member(law.names[0])
        if (
            is_number(number)
            and law.names[0].name.isupper()
            and not is_size
            and (isinstance(argument, t.Rel) or family.name in _LETTERED)
        ):
            values[name] = number
    return replace(law, law=replace(law.law, args=tuple(arguments))), {} if law.variables[0] == t.Sym(
        "Z"
    ) else values


def state_law(law: s.Distributed, claim: Claim, ledger: Ledger, trials: Trials) -> None:
    law, values = _with_named_numbers(_in_capitals(law, ledger))
    if law.size is None and law.names[0].sub == t.Sym("i"):
        sizes = {name.lower(): size for name, size in ledger.heard.samples.items()}
        law = replace(law, size=sizes.get(law.names[0].name.lower()))
    if not _is_known(law.law):
        ledger.forget_law(t.Group(law.variables))
        return
    law = as_worded(law, claim.chain.remarks + claim.sentence, ledger)
    before = dict(ledger.entries)
    ledger.state(law)
    ledger.values |= {
        name: value for name, value in values.items() if not any(map(ledger.is_parameter, symbols(name)))
    }
    try:
        trials.problem(stated(law, ledger))
    except InputError:
        kept = {
            subject: entry
            for subject, entry in ledger.entries.items()
            if entry.is_outright or entry.statement == law
        }
        ledger.entries = kept
        try:
            trials.problem(stated(law, ledger))
        except InputError:
            ledger.entries, ledger.unfinished = before, law
            ledger.forget_law(t.Group(law.variables))


def finish_law(claim: Claim, examiner: Examiner) -> None:
    """State a density once its constant has a value."""
    ledger = examiner.ledger
    if ledger.unfinished and (law := t.swap(ledger.unfinished, ledger.values)) != ledger.unfinished:
        assert isinstance(law, s.Distributed)
        ledger.unfinished = None
        state_law(law, claim, ledger, examiner.trials)
