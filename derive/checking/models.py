"""The formulas and words of a document that state its model: laws, densities, assumptions and hypotheses."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from derive.checking.assumptions import assume, assume_conditions, clauses, is_assumption
from derive.checking.comparison import Examiner
from derive.checking.densities import density_stated
from derive.checking.feedback import given
from derive.checking.hearing import SAMPLE_SIZE
from derive.checking.laws import law_stated
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    is_number,
    name_of,
    symbols,
)
from derive.checking.link import Finding
from derive.checking.passages import Claim, Prose
from derive.errors import InputError
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.cursor import Context
from derive.syntax.indices import general_term
from derive.syntax.parser import Parser, parse
from derive.syntax.source import hypothesis

_DATA = r"\b(?:data|observations|observed?|values|measurements|sample|times|weights|scores)(?: (?:are|is|were))?:?"
_FUNCTION = r"(?:density|[pc]\.?d\.?f\.?|distribution function)"
_FUNCTION_OF = re.compile(
    rf"(?:(?:its|whose) {_FUNCTION} is|{_FUNCTION} of\s*\$\s*is|{_FUNCTION} of the (?P<extreme>min|max)imum is"
    rf"|\$\s*(?:, which )?has (?:the )?{_FUNCTION})"
    r"(?: then| therefore| given by)?\W*$",
    re.IGNORECASE,
)
_DATUM = r"-?\d{1,9}+(?:\.\d{1,9}+)?+"
_LISTED = re.compile(
    rf"{_DATA}\s+({_DATUM}(?:,\s+{_DATUM}){{1,200}}+(?:,?\s+and\s+{_DATUM})?+)(?!,\s*(?:[-\d]|\.\.))"
)


def state_outright(statements: Sequence[s.Statement], ledger: Ledger) -> None:
    for statement in statements:
        ledger.state(statement, is_outright=True)
        ledger.settled.add(statement)


def hear(prose: Prose, ledger: Ledger) -> None:
    """Take from the words round a lone formula what it is: a sample, the data, known, a mean or a target."""
    heard, before = ledger.heard, prose.text[-60:]
    heard.recent.append(prose.text[-200:])
    heard.hear(prose.text)
    heard.hear(re.split(r"[.\n]\s", prose.after)[0])
    if sizes := SAMPLE_SIZE.findall(prose.text):
        ledger.values[t.Sym("n")] = t.Num(sizes[-1])
    for listed in _LISTED.findall(prose.text):
        _note_data(parse(re.sub(r",?\s+and", ",", listed)), ledger)
    with suppress(InputError):
        lone = Parser(
            [token for token in prose.lone if not token.is_sign(".")], ledger.context(True, ())
        ).formula()
        if isinstance(lone, t.Group) and (sample := general_term(lone.items, t.Sym("i"))):
            heard.samples |= {name.name: sample[1] for name in symbols(sample[0])}
        if size := _size_of(lone):
            ledger.values[t.Sym("n")] = size
        if re.search(_DATA + r"\s*$", before):
            _note_data(lone, ledger)
        if re.search(r"estimat(or|e|ing)s?( of| for)?\s*$", before) and not any(
            each.accent or each.name.isupper() for each in symbols(lone)
        ):
            heard.target = lone
        note_subject(lone, ledger)
        if name_of(lone) and re.search(r"(mean|expectation|variance)\s*$", before):
            heard.described.add(lone)
        if name_of(lone) and (
            re.search(r"\bknown\s*(\w+\s*)?$", before) or re.match(r"\s*(is |being )?known", prose.after)
        ):
            ledger.state(s.Declared((lone,), "known"))


def _size_of(listed: t.Node) -> t.Num | None:
    """Of `Y_1, Y_2, Y_3` or `Y_1, ..., Y_25`."""
    match listed:
        case t.Group((t.Sym(first, t.Num("1")), _, *_, t.Sym(last, t.Num() as size))) if first == last:
            return size if first.lower() in tuple("xyzw") else None
    return None


def note_subject(node: t.Node, ledger: Ledger) -> None:
    is_statistic = isinstance(node, t.Ordered) or (isinstance(node, t.Sym) and ledger.definition(node))
    ledger.heard.subject = node if is_statistic and ledger.is_random(node) else None


def note_owner(claim: Claim, ledger: Ledger) -> None:
    """After "its density is" or "the cdf of T is", any letter names that function of the statistic."""
    heard, head = ledger.heard, claim.chain.sides[0]
    said = _FUNCTION_OF.search("$".join(list(heard.recent)[-2:]))
    if said and said["extreme"] and len(ledger.samples) == 1:
        heard.subject = t.Reduce(said["extreme"], ledger.samples[0])
    if said and heard.subject and len(head) >= 4 and head[0].is_name(*"fghFGH") and head[1].is_sign("("):
        is_cumulative = re.search(r"c\.?d\.?f|distribution", said[0], re.IGNORECASE)
        if (name := t.Sym(head[0].text)).name.isupper() == bool(is_cumulative):
            heard.owners[name] = "F" if is_cumulative else "f", heard.subject


def _note_data(listed: t.Node, ledger: Ledger) -> None:
    """Of two lists with no names, neither is known to be x."""
    if (
        isinstance(listed, t.Group)
        and len(listed.items) > 2
        and is_number(listed)
        and t.Dots() not in listed.items
    ):
        name = t.Sym(next(iter(ledger.heard.samples), "x").lower())
        if ledger.values.setdefault(name, listed) != listed:
            del ledger.values[name]
            ledger.values.pop(t.Sym("n"), None)
        else:
            ledger.values[t.Sym("n")] = t.Num(str(len(listed.items)))


def statement_made(claim: Claim, examiner: Examiner, is_solved: bool) -> Finding | None:
    """A whole chain that is a hypothesis, a law, a density with its range, or an assumption.

    A bound that `is_solved` for, or from, is no assumption.
    """
    ledger, trials = examiner.ledger, examiner.trials
    chain = claim.chain
    signs = [sign.text for sign in chain.signs]
    if chain.label:
        with suppress(InputError):
            ledger.state(
                said := hypothesis(chain.label, Parser(chain.tokens, ledger.context(claim.latex, ())))
            )
            _note_null_value(said, ledger)
            return given(said, "It is a hypothesis.")
        return given(None, "It is a hypothesis.")
    if set(signs) in ({"<"}, {"<="}) and _names_order_statistics(claim):
        ledger.heard.ranked = chain.tokens[0].text
        return given(None, "It names the order statistics.")
    if chain.continues or (chain.arrow and signs != ["~"]) or (claim.closed and signs != ["~"]):
        return None
    if signs == ["~"] or (not signs and any(token.is_name("iid") for token in chain.tokens)):
        return law_stated(claim, ledger, trials)
    if signs == ["="] and (density := density_stated(claim, ledger, trials)):
        return density
    if signs == ["="] and (data := _data_stated(claim, ledger)):
        return data
    if "=" in signs or ":=" in signs or "approx" in signs:
        return None
    statements = clauses(chain.tokens, claim, ledger)
    is_assumed = all(is_assumption(each, ledger) for each in statements)
    if not statements or not is_assumed or is_solved:
        return None
    assume(statements, ledger)
    assume_conditions(claim, ledger)
    return given(
        statements[0] if len(statements) == 1 else t.Group(tuple(statements), ""), "It is an assumption."
    )


def _names_order_statistics(claim: Claim) -> bool:
    first = "".join(token.text for token in claim.chain.sides[0])
    is_said = "order statistic" in claim.before[-40:] + claim.after[:60]
    return is_said and bool(re.fullmatch(r"[A-Z]_\{?1\}?", first))


def _note_null_value(said: s.Statement, ledger: Ledger) -> None:
    match said:
        case s.Hypothesis("H0", (t.Rel((parameter, value)),)) if (
            is_number(value) and (name := name_of(parameter)) and not name.sub
        ):
            ledger.values[t.swap(parameter, {name: replace(name, sub=t.Num("0"))})] = value


def _data_stated(claim: Claim, ledger: Ledger) -> Finding | None:
    """`x = (3, 7, 4)`, or the same without brackets."""
    chain = claim.chain
    with suppress(InputError):
        name, listed = (
            Parser(side, Context(True)).formula() for side in (chain.sides[0], chain.sides[1] + chain.tail)
        )
        is_sample = (
            isinstance(name, t.Sym)
            and not name.sub
            and not name.accent
            and name.name.lower() in tuple("wxyzt")
        )
        if (
            is_sample
            and isinstance(listed, t.Group)
            and len(listed.items) > 1 + (listed.brackets != "")
            and is_number(listed)
            and t.Dots() not in listed.items
        ):
            if _is_range(name, listed, ledger):
                return given(t.relation(name, "=", listed), "It gives the range.")
            ledger.values |= {name: listed, t.Sym("n"): t.Num(str(len(listed.items)))}
            return given(t.relation(name, "=", listed), "It gives the data.")
    return None


def _is_range(name: t.Node, listed: t.Group, ledger: Ledger) -> bool:
    """Whether the variable's mass function was stated for these values."""
    law = ledger.law_of(name)
    return law is not None and t.relation(name, "=", listed.items[0]) in law.law.args
