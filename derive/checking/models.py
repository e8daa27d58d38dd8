"""The formulas and words of a document that state its model: laws, densities, assumptions and hypotheses."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast

from derive.checking.comparison import Examiner
from derive.checking.conventions import as_worded
from derive.checking.customs import parameters
from derive.checking.editing import ONE, ZERO, product_of
from derive.checking.feedback import given
from derive.checking.hearing import SAMPLE_SIZE
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    calls,
    has,
    is_member,
    is_number,
    letter,
    letters,
    name_of,
    symbols,
)
from derive.checking.link import Finding
from derive.checking.passages import Claim, Prose
from derive.checking.sentences import POSTERIOR, PRIOR
from derive.checking.settings import stated
from derive.checking.trial import Trials
from derive.errors import InputError
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import FAMILIES, family_name
from derive.syntax.clauses import read_clauses
from derive.syntax.cursor import Context
from derive.syntax.indices import general_term
from derive.syntax.parser import Parser, parse
from derive.syntax.source import defined_function, hypothesis
from derive.syntax.tokens import Token, tokenize
from derive.syntax.vocabulary import OWN_LAWS

_LETTERED = ("Binomial", "Bernoulli", "Geometric", "Poisson", "Exponential", "Normal")
"""The families whose parameters have the same letters in every book."""
_USUAL_RANGES = {
    "integral(f, x = -oo..oo) = 1": "-oo < x < oo",
    "integral(f, x = 0..oo) = 1": "x > 0",
    "integral(f, x = 0..1) = 1": "0 < x < 1",
    "sum(f, x = 0..1) = 1": "x = 0..1",
    "sum(f, x = 0..oo) = 1": "x = 0..oo",
}
_DATA = r"\b(?:data|observations|observed?|values|measurements|sample|times|weights|scores)(?: (?:are|is|were))?:?"
_LISTED = re.compile(
    _DATA + r"\s+((?:-?\d{1,9}(?:\.\d{1,9})?,\s+){2,200}(?:and )?-?\d{1,9}(?:\.\d{1,9})?)(?!,| and)"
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
    if size := SAMPLE_SIZE.findall(prose.text):
        ledger.values[t.Sym("n")] = t.Num(size[-1])
    for listed in _LISTED.findall(prose.text):
        _note_data(parse(re.sub(r",? and", ",", listed)), ledger)
    with suppress(InputError):
        lone = Parser(
            [token for token in prose.lone if not token.is_sign(".")], ledger.context(True, ())
        ).formula()
        if isinstance(lone, t.Group) and (sample := general_term(lone.items, t.Sym("i"))):
            heard.samples |= {name.name: sample[1] for name in symbols(sample[0])}
        if re.search(_DATA + r"\s*$", before):
            _note_data(lone, ledger)
        if re.search(r"estimat(or|e|ing)s?( of| for)?\s*$", before) and not any(
            each.accent or each.name.isupper() for each in symbols(lone)
        ):
            heard.target = lone
        if name_of(lone) and re.search(r"(mean|expectation|variance)\s*$", before):
            heard.described.add(lone)
        if name_of(lone) and (
            re.search(r"\bknown\s*(\w+\s*)?$", before) or re.match(r"\s*(is |being )?known", prose.after)
        ):
            ledger.state(s.Declared((lone,), "known"))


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


def _clauses(tokens: Sequence[Token], claim: Claim, ledger: Ledger) -> list[s.Statement]:
    context = ledger.context(claim.latex, ())
    with suppress(InputError):
        return read_clauses(
            Parser(tokens, replace(context, functions=context.functions | defined_function(tokens)))
        )
    return []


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
    if chain.continues or (chain.arrow and signs != ["~"]) or (claim.closed and signs != ["~"]):
        return None
    if signs == ["~"] or (not signs and any(token.is_name("iid") for token in chain.tokens)):
        return _law_stated(claim, ledger, trials)
    if signs == ["="] and (density := _density_stated(claim, ledger, trials)):
        return density
    if signs == ["="] and (data := _data_stated(claim, ledger)):
        return data
    if "=" in signs or ":=" in signs or "approx" in signs:
        return None
    statements = _clauses(chain.tokens, claim, ledger)
    is_assumed = all(_is_assumption(each, ledger) for each in statements)
    if not statements or not is_assumed or is_solved:
        return None
    _assume(statements, ledger)
    assume_conditions(claim, ledger)
    return given(
        statements[0] if len(statements) == 1 else t.Group(tuple(statements), ""), "It is an assumption."
    )


def _note_null_value(said: s.Statement, ledger: Ledger) -> None:
    match said:
        case s.Hypothesis("H0", (t.Rel((parameter, value)),)) if (
            is_number(value) and (name := name_of(parameter)) and not name.sub
        ):
            ledger.values[t.swap(parameter, {name: replace(name, sub=t.Num("0"))})] = value


def _is_assumption(statement: s.Statement, ledger: Ledger) -> bool:
    """A declaration, or a plain bound on a name."""
    if not isinstance(statement, s.Fact):
        return isinstance(statement, s.Shaped | s.Declared)
    sides = statement.relation.operands
    are_plain = all(is_number(side) or (name_of(side) and not isinstance(side, t.Apply)) for side in sides)
    points = [name for name in map(t.Sym, "stuvwxyz") if name in sides and not ledger.definition(name)]
    are_plain |= (
        bool(points)
        and not calls(statement)
        and not any(each.name.isupper() or is_member(each) for each in symbols(statement))
    )
    return (
        are_plain
        and not is_number(statement.relation)
        and statement.relation.signs[0] not in ("propto", "->", "~")
    )


def _assume(statements: Sequence[s.Statement], ledger: Ledger) -> None:
    """A bound on a random or defined quantity is an event or a result, and narrows nothing."""
    for statement in statements:
        names = list(symbols(statement))
        is_event = any(name.name.isupper() or name.accent or ledger.definition(name) for name in names)
        if not isinstance(statement, s.Fact) or (
            not is_event and statement.relation.signs[0] not in ("=", "in")
        ):
            ledger.state(statement)


def assume_conditions(claim: Claim, ledger: Ledger) -> None:
    """What follows a formula, as in `, for t < lambda`."""
    tail = claim.chain.tail or claim.range_after
    start = next(
        (
            at
            for at, token in enumerate(tail)
            if token.kind in ("name", "number")
            and token.style != "prose"
            and token.text not in ("if", "where", "when", "all", "with")
        ),
        0,
    )
    _assume([each for each in _clauses(tail[start:], claim, ledger) if _is_assumption(each, ledger)], ledger)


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
            ledger.values |= {name: listed, t.Sym("n"): t.Num(str(len(listed.items)))}
            return given(t.relation(name, "=", listed), "It gives the data.")
    return None


def _law_stated(claim: Claim, ledger: Ledger, trials: Trials) -> Finding | None:
    chain, tokens = claim.chain, claim.chain.tokens
    if (head := chain.sides[0])[-1].is_sign("..."):
        tokens[len(head) : len(head)] = tokenize(f", {head[0].text}_n")
    statements = _clauses([*tokens, *chain.tail], claim, ledger) or _clauses(tokens, claim, ledger)
    unknown = [name for name in parameters(ledger) if name.name not in ("n", "m")][:1]
    statements = [
        cast(s.Statement, t.swap(each, dict(zip([t.Sym(PRIOR)], unknown, strict=False))))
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
        return (
            Finding("undecided", note=("It states a law that cannot be read.",))
            if claim.closed
            else given(None, "It states a law, which is not one that can be used here.")
        )
    if any(_is_derived(law, ledger) for law in laws):
        return None
    for law in laws:
        _state_law(law, claim, ledger, trials)
    _assume([each for each in statements if each not in laws], ledger)
    return given(laws[-1] if len(laws) == 1 else t.Group(tuple(laws), ""), "It states the model.")


def _is_derived(law: s.Distributed, ledger: Ledger) -> bool:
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
    if is_member(name) and not name.accent and not (entry and entry.is_outright):
        return False
    has_random_parts = bool(entry) and any(
        isinstance(each, s.Distributed) for each in ledger.statements_about(name)
    )
    return bool(name.accent) or (has_random_parts and entry is not None and entry.problem == ledger.problem)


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


def _state_law(law: s.Distributed, claim: Claim, ledger: Ledger, trials: Trials) -> None:
    (law, values), family = _with_named_numbers(_in_capitals(law, ledger)), family_name(law.law.name)
    if family is None and law.law.name not in (*OWN_LAWS, "Flat", "Jeffreys", "Mixture"):
        ledger.forget_law(t.Group(law.variables))
        return
    law = as_worded(law, claim.chain.remarks + claim.sentence, ledger)
    before = dict(ledger.entries)
    ledger.state(law)
    ledger.values |= values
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
        _state_law(law, claim, ledger, examiner.trials)


def _range_of(claim: Claim, ledger: Ledger) -> list[Token]:
    """An interval alone is that of the function's argument. A prior with no range has the widest that suits it."""
    ranges, head = list(claim.chain.tail or claim.range_after), claim.chain.sides[0]
    opening = next((at for at, token in enumerate(head[:-1]) if token.is_sign("(")), None)
    if opening is None:
        return ranges
    point, body = head[opening + 1], "".join(token.text for token in claim.chain.sides[1])
    if len(ranges) > 1 and ranges[1].is_sign("(", "["):
        return [ranges[0], point, *tokenize("in"), *ranges[1:]]
    is_prior = (
        head[0].text in ("p", "pi")
        and len(head) == 4
        and t.Sym(point.text) in parameters(ledger)
        and not ledger.law_of(t.Sym(point.text))
    )
    if ranges or not is_prior:
        return ranges
    is_real = re.search(rf"{point.text}(-[^()]+\))?\^2", body)
    bounds = "0 < {} < 1" if f"1-{point.text}" in body else "-oo < {} < oo" if is_real else "{} > 0"
    return tokenize(", " + bounds.format(point.text))


def _density_stated(claim: Claim, ledger: Ledger, trials: Trials) -> Finding | None:
    """`f(x) = ..., 0 < x < 1`, whose range may also stand in the next formula."""
    chain = claim.chain
    ranges = _range_of(claim, ledger)
    said = next(iter(_clauses([*chain.tokens, *ranges], claim, ledger)), None)
    law = said if isinstance(said, s.Distributed) else None
    if isinstance(said, s.FunctionStated) and said.function.function.name in ("f", "p", "F", "pi"):
        law = _law_of_density(said) or _unranged_law(said, claim, ledger, trials)
    if law is None or _is_derived(law, ledger):
        return None
    current, formula = ledger.law_of(law.variables[0]), law.law.args[0]
    if (
        current
        and (entry := ledger.entry_of(current))
        and not ledger.is_stale(entry)
        and letters(law.law) <= letters(current) | letters(*law.variables)
    ):
        return None
    if (
        (ledger.heard.has_independence or law.names[0].name in ledger.heard.samples)
        and len(law.variables) == 1
        and not law.names[0].sub
        and law.names[0].name.isupper()
    ):
        name = law.names[0].name
        name = name if name in ledger.heard.samples else next(iter(ledger.heard.samples), name)
        points = {t.Sym(law.names[0].name.lower()): t.Sym(name.lower())}
        law = replace(
            law,
            variables=(t.Sym(name, t.Sym("i")),),
            law=cast(t.Call, t.swap(law.law, points)),
            size=ledger.heard.samples.get(name),
        )
    _state_law(law, claim, ledger, trials)
    if isinstance(said, s.FunctionStated):
        ledger.state(replace(said, ranges=(), body=formula))
    return given(said, "It states the model.")


def _unranged_law(
    said: s.FunctionStated, claim: Claim, ledger: Ledger, trials: Trials
) -> s.Distributed | None:
    """What the words call a density, with no range, has the one on which its mass is 1."""
    point = next(iter(said.function.args), None)
    if (
        said.ranges
        or not isinstance(point, t.Sym)
        or t.key(point) not in tuple("xyt")
        or len(said.function.args) > 1
        and t.Sym("y") in said.function.args
    ):
        return None
    if (
        ledger.has_own_law(point)
        or said.function.function.name == "F"
        or not re.search(r"densit|p\.?[dm]\.?f|mass", claim.before[-120:])
    ):
        return None
    names = (name for name in dict.fromkeys(symbols(said.body)) if name != point)
    usual = tuple(s.Fact(_usual_bounds(name, said.body)) for name in names if name.name != "mu")
    for mass, values in _USUAL_RANGES.items():
        total, bounds = (
            t.swap(parse(each), {t.Sym("x"): point, t.Sym("f"): said.body}) for each in (mass, values)
        )
        if isinstance(total, t.Rel) and trials.link(total, usual, quick=True).holds:
            kind = "pmf" if mass.startswith("sum") else "pdf"
            return s.Distributed(
                (t.Sym(point.name.upper()),),
                t.Call(kind, (said.body, *[bounds] * (not calls(said.body, "cases")))),
            )
    return None


def _usual_bounds(parameter: t.Sym, density: t.Node) -> t.Rel:
    is_chance = t.Add((ONE, t.Neg(parameter))) in t.walk(density)
    return t.Rel((ZERO, parameter, ONE), ("<", "<")) if is_chance else t.relation(ZERO, "<", parameter)


def _law_of_density(said: s.FunctionStated) -> s.Distributed | None:
    call, body, ranges = said.function, said.body, said.ranges
    match body:
        case t.Call("cases", (t.Pair(inside, condition), t.Pair(t.Num("0"), _))):
            body, ranges = inside, condition.operands if isinstance(condition, t.Logic) else (condition,)
        case t.Mul((*factors, t.Call("indicator", (condition,)))) if not any(
            calls(each, "indicator") for each in factors
        ):
            body, ranges = product_of(factors), (condition, *ranges)
    points = [each for each in call.args if isinstance(each, t.Sym) and each.name in _points_of(ranges)]
    is_partial = any(each not in points for each in call.args if each in (t.Sym("x"), t.Sym("y")))
    if not points or is_partial or call.primes or (call.given is not None and len(points[0].name) > 1):
        return None
    is_counted = any(isinstance(each, t.Rel) and each.signs[0] in ("=", "in") for each in ranges) and (
        call.function.name == "p" or has(t.Group(ranges), t.Dots, t.Range)
    )
    kind = "cdf" if call.function.name == "F" else "pmf" if is_counted else "pdf"
    variables = tuple(t.Sym(each.name.upper() if len(each.name) == 1 else each.name) for each in points)
    if isinstance(owner := call.function.sub, t.Sym) and owner.name.isupper() and len(points) == 1:
        variables = (owner,)
    return s.Distributed(variables, t.Call(kind, (body, *ranges)))


def _points_of(ranges: Sequence[t.Node]) -> set[str]:
    names = [name.name for each in ranges[:3] for name in symbols(each)]
    return {name for name in names if name in tuple("xyzktuvw")} or set(names[:1])
