"""The formulas and words of a document that state the model, as against claiming something of it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from derive.checking.comparison import Examiner, Pair
from derive.checking.fairness import in_other_convention
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    ESTIMATE_MARKS,
    ESTIMATORS,
    MOMENTS,
    calls,
    has,
    is_member,
    is_number,
    label_of,
    letter,
    letters,
    name_of,
    stems,
    symbols,
    without_hats,
)  # fmt: skip
from derive.checking.link import Finding
from derive.checking.passages import Claim, Prose
from derive.checking.sides import Side
from derive.checking.trial import Trials
from derive.errors import InputError
from derive.model.catalogue import family_name
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.clauses import read_clauses
from derive.syntax.parser import Parser
from derive.syntax.source import defined_function, hypothesis
from derive.syntax.tokens import Token
from derive.syntax.vocabulary import OWN_LAWS
from derive.work import words

ZERO = t.Num("0")
_CONVENTION = {
    "Exponential": (r"\brate\b", r"\b(mean|scale)\b"),
    "Gamma": (r"\brate\b", r"\bscale\b"),
    "Normal": (r"\bvariance\b", r"\bstandard deviation\b"),
}
"""The words that name a family's usual convention, and its other one."""
_APPROXIMATE = re.compile(r"approx|asymptot|large|central limit|CLT|roughly|Wilks", re.IGNORECASE)


def given(claim: t.Node | None, note: str) -> Finding:
    return Finding("given", claim, note=(note,))


def state_outright(statements: Sequence[s.Statement], ledger: Ledger) -> None:
    for statement in statements:
        ledger.state(statement, is_outright=True)
        ledger.settled.add(statement)


def hear(prose: Prose, ledger: Ledger) -> None:
    """Take from the prose that a name is known, or is a mean or a variance."""
    ledger.hear(prose.text)
    ledger.hear(prose.after)
    with suppress(InputError):
        name = Parser(prose.name, ledger.context(True, ())).formula()
        if name_of(name) and re.search(r"(mean|expectation|variance)\s*$", prose.text[-40:]):
            ledger.described.add(name)
        if name_of(name) and (
            re.search(r"\bknown\s*(\w+\s*)?$", prose.text[-40:])
            or re.match(r"\s*(is |being )?known", prose.after)
        ):
            ledger.state(s.Declared((name,), "known"))


def speaks_of_approximation(prose: str) -> bool:
    return bool(_APPROXIMATE.search(prose))


def _clauses(tokens: Sequence[Token], claim: Claim, ledger: Ledger) -> list[s.Statement]:
    context = ledger.context(claim.latex, ())
    with suppress(InputError):
        return read_clauses(
            Parser(tokens, replace(context, functions=context.functions | defined_function(tokens)))
        )
    return []


def statement_made(claim: Claim, ledger: Ledger, trials: Trials) -> Finding | None:
    """A whole chain that is a hypothesis, a law, a density with its range, or an assumption."""
    chain = claim.chain
    signs = [sign.text for sign in chain.signs]
    if chain.label:
        with suppress(InputError):
            ledger.state(
                stated := hypothesis(chain.label, Parser(chain.tokens, ledger.context(claim.latex, ())))
            )
            return given(stated, "It is a hypothesis.")
        return given(None, "It is a hypothesis.")
    if chain.continues or chain.arrow and signs != ["~"] or claim.closed and signs != ["~"]:
        return None
    if signs == ["~"] or not signs and any(token.is_name("iid") for token in chain.tokens):
        return _law_stated(claim, ledger, trials)
    if signs == ["="] and (density := _density_stated(claim, ledger, trials)):
        return density
    if "=" in signs or ":=" in signs or "approx" in signs:
        return None
    statements = _clauses(chain.tokens, claim, ledger)
    is_assumed = all(_is_assumption(each, ledger) for each in statements)
    if not statements or not is_assumed or claim.is_display and _follows_inequality(claim, ledger):
        return None
    _assume(statements, ledger)
    assume_conditions(claim, ledger)
    return given(
        statements[0] if len(statements) == 1 else t.Group(tuple(statements), ""), "It is an assumption."
    )


def _follows_inequality(claim: Claim, ledger: Ledger) -> bool:
    return ledger.last_inequality >= claim.formula - 1


def _is_assumption(statement: s.Statement, ledger: Ledger) -> bool:
    """A declaration, or a plain bound on a name."""
    if not isinstance(statement, s.Fact):
        return isinstance(statement, s.Shaped | s.Declared)
    sides = statement.relation.operands
    are_plain = all(is_number(side) or name_of(side) and not isinstance(side, t.Apply) for side in sides)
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
        if (
            not isinstance(statement, s.Fact)
            or not is_event
            and statement.relation.signs[0] not in ("=", "in")
        ):
            ledger.state(statement)


def assume_conditions(claim: Claim, ledger: Ledger) -> None:
    """What follows a formula, as in `, for t < lambda`."""
    tail = claim.chain.tail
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


def _law_stated(claim: Claim, ledger: Ledger, trials: Trials) -> Finding | None:
    chain = claim.chain
    statements = _clauses([*chain.tokens, *chain.tail], claim, ledger) or _clauses(
        chain.tokens, claim, ledger
    )
    laws = [each for each in statements if isinstance(each, s.Distributed)]
    if not laws:
        names = [token for token in chain.sides[0] if token.kind == "name"]
        if not names or any(
            token.is_sign("+", "-", "/", "(") or token.kind == "command" for token in chain.sides[0]
        ):
            return None
        ledger.forget_law([t.Sym(names[0].text, t.Sym("i")), t.Sym(names[0].text)])
        return given(None, "It states a law, which is not one that can be used here.")
    if any(_is_derived(law, ledger) for law in laws):
        return None
    for law in laws:
        _state_law(law, claim, ledger, trials)
    _assume([each for each in statements if each not in laws], ledger)
    return given(laws[-1] if len(laws) == 1 else t.Group(tuple(laws), ""), "It states the model.")


def _is_derived(law: s.Distributed, ledger: Ledger) -> bool:
    """Whether what stands before `~` has a law already by what was stated: a statistic or a posterior."""
    name = name_of(law.variables[0])
    if name is None:
        return True
    if law.given is not None:
        observed = [each for each in ledger.laws if letter(name) in letters(each.law)]
        return any(not letters(*each.variables).isdisjoint(letters(law.given)) for each in observed)
    entry = ledger.definition(name)
    has_random_parts = bool(entry) and any(
        isinstance(each, s.Distributed) for each in ledger.statements_about(name)
    )
    return bool(name.accent) or has_random_parts and entry is not None and entry.problem == ledger.problem


def _state_law(law: s.Distributed, claim: Claim, ledger: Ledger, trials: Trials) -> None:
    family = family_name(law.law.name)
    if family is None and law.law.name not in (*OWN_LAWS, "Flat", "Jeffreys", "Mixture"):
        ledger.forget_law(law.variables)
        return
    if family in _CONVENTION:
        sentence = (
            claim.before[-200:].rpartition(". ")[2] + claim.chain.remarks + claim.after.partition(". ")[0]
        )
        usual, other = (bool(re.search(pattern, sentence)) for pattern in _CONVENTION[family])
        if other and not usual and family != "Normal" and not has(law.law, t.Div):
            law = in_other_convention(law) or law
        ledger.settled |= {law} if usual else set()
    before = dict(ledger.entries)
    ledger.state(law)
    try:
        trials.problem(ledger.statements_about(*law.variables))
    except InputError:
        kept = {
            subject: entry
            for subject, entry in ledger.entries.items()
            if entry.is_outright or entry.statement == law
        }
        ledger.entries = kept
        try:
            trials.problem(ledger.statements_about(*law.variables))
        except InputError:
            ledger.entries = before
            ledger.forget_law(law.variables)


def _density_stated(claim: Claim, ledger: Ledger, trials: Trials) -> Finding | None:
    """`f(x) = ..., 0 < x < 1`, whose range may also stand in the next formula."""
    chain = claim.chain
    ranges = chain.tail or claim.range_after
    [stated, *_] = _clauses([*chain.tokens, *ranges], claim, ledger) or [None]
    law = stated if isinstance(stated, s.Distributed) else None
    if isinstance(stated, s.FunctionStated) and stated.function.function.name in ("f", "p", "F", "pi"):
        law = _law_of_density(stated)
    if law is None or _is_derived(law, ledger):
        return None
    current = ledger.law_of(law.variables[0])
    if (
        current
        and ledger.is_current(current)
        and letters(law.law) <= letters(current) | letters(*law.variables)
    ):
        return None
    _state_law(law, claim, ledger, trials)
    if isinstance(stated, s.FunctionStated):
        ledger.state(replace(stated, ranges=(), body=law.law.args[0]))
    return given(stated, "It states the model.")


def _law_of_density(stated: s.FunctionStated) -> s.Distributed | None:
    call, body, ranges = stated.function, stated.body, stated.ranges
    match body:
        case t.Call("cases", (t.Pair(inside, condition), t.Pair(t.Num("0"), _))):
            body, ranges = inside, condition.operands if isinstance(condition, t.Logic) else (condition,)
    points = [
        each for each in call.args if isinstance(each, t.Sym) and each.name in letters_of_points(ranges)
    ]
    if not points or call.primes or call.given is not None and points[0].name not in "xyz":
        return None
    is_counted = any(isinstance(each, t.Rel) and each.signs[0] in ("=", "in") for each in ranges) and (
        call.function.name == "p" or has(t.Group(ranges), t.Dots, t.Range)
    )
    kind = "cdf" if call.function.name == "F" else "pmf" if is_counted else "pdf"
    named = isinstance(call.function.sub, t.Sym) and call.function.sub.name.isupper() and len(points) == 1
    variables = (
        (call.function.sub,)
        if named
        else tuple(t.Sym(each.name.upper() if len(each.name) == 1 else each.name) for each in points)
    )
    return s.Distributed(variables, t.Call(kind, (body, *ranges)))  # type: ignore[arg-type]


def letters_of_points(ranges: Sequence[t.Node]) -> set[str]:
    names = [name.name for each in ranges[:2] for name in symbols(each)]
    return {name for name in names if name in tuple("xyzktuw")} or set(names[:1])


def can_define(head: t.Node, body: t.Node) -> bool:
    name = name_of(head)
    if name is None or name.accent == "bar" or is_number(body) or calls(body, "ArgMax", "ArgMin"):
        return False
    is_observed = (
        isinstance(body, t.Sym)
        and body.name.lower() == name.name.lower()
        and not (name.accent or body.accent)
    )
    return not is_observed and name not in symbols(body) and not isinstance(body, t.Group | t.Dots | t.Range)


def define(head: t.Node, body: t.Node, ledger: Ledger) -> None:
    name = name_of(head)
    assert name is not None
    is_circular = any(
        letter(name) in entry.letters - {entry.defined} and entry.defined for entry in ledger.about(body)
    )
    if is_circular or not can_define(head, body):
        ledger.forget(name)
    elif isinstance(head, t.Apply):
        ledger.state(s.FunctionStated(head, body))
    else:
        ledger.state(s.Fact(t.relation(head, "=", body)))


def forget(side: Side, ledger: Ledger) -> None:
    """A name that was given a meaning which cannot be read has none that can be used."""
    if side.readings and (name := name_of(side.node)):
        ledger.forget(name)


def is_estimate(node: t.Node) -> bool:
    name = name_of(node)
    return name is not None and (name.accent in ESTIMATE_MARKS or bool(label_of(name)))


def define_estimate(head: t.Node, body: t.Node, ledger: Ledger) -> None:
    if is_estimate(head):
        define(head, body, ledger)


def kernel(pair: Pair, examiner: Examiner) -> Finding | None:
    """`p(theta) propto ...` states a prior, and a posterior with no model behind it is only named."""
    head, body, ledger = pair.left.node, pair.right.node, examiner.ledger
    if not isinstance(head, t.Apply) and not name_of(head):
        return None
    if isinstance(head, t.Apply) and ledger.definition(head.function) and head.given is None:
        return None
    if isinstance(head, t.Apply) and all(map(ledger.law_of, head.args)):
        conditions = (
            head.given.items if isinstance(head.given, t.Group) else [head.given] if head.given else []
        )
        if head.given is None or any(map(ledger.law_of, conditions)):
            return None
    if isinstance(head, t.Apply) and head.given is None and not has(body, t.Apply):
        ledger.state(s.FunctionStated(head, body))
    return given(pair.claim, "It names a density for which no model is stated.")


def opening(pair: Pair, claim: Claim, examiner: Examiner, is_solved_next: bool) -> Finding | None:
    """A first link that defines a name, gives it a value, or states a moment."""
    left, right, ledger = pair.left.node, pair.right.node, examiner.ledger
    if pair.sign not in ("=", "approx"):
        return None
    if name := name_of(left):
        return _named(name, pair, claim, examiner, is_solved_next)
    if isinstance(left, t.Reduce) and is_number(right) and right != ZERO and not is_solved_next:
        return _valued(pair, examiner)
    if isinstance(left, t.Call) and left.name in ("Likelihood", "LogLik", "Fisher") and not claim.closed:
        return _of_the_model(pair, examiner)
    if _is_plain_moment(left) and _is_open(pair, claim, examiner):
        ledger.state(s.Fact(t.relation(left, "=", right)))
        return given(pair.claim, "It states the model.")
    return None if is_solved_next or not calls(left) else names_result(pair, "=", ledger)


def _of_the_model(pair: Pair, examiner: Examiner) -> Finding | None:
    """A likelihood written in terms of a density that has no formula is a definition."""
    unknown = [
        part
        for part in t.walk(pair.right.node)
        if isinstance(part, t.Apply) and not examiner.ledger.definition(part.function)
    ]
    if unknown and examiner.compare(pair, explain=False).verdict != "correct":
        return given(pair.claim, "It is the definition.")
    return None


def _valued(pair: Pair, examiner: Examiner) -> Finding | None:
    left, right = pair.claim.operands
    found = examiner.compare(pair, explain=False)
    is_determined = examiner.value(left) is not None and left not in examiner.ledger.values
    if found.verdict == "correct" or is_determined:
        return found if found.verdict == "correct" else examiner.compare(pair)
    examiner.ledger.values[left] = right
    examiner.ledger.constraints += [pair.claim] * isinstance(left, t.Reduce)
    return given(pair.claim, "It gives a value.")


def _named(name: t.Sym, pair: Pair, claim: Claim, examiner: Examiner, is_solved_next: bool) -> Finding | None:
    left, right, ledger = pair.left.node, pair.right.node, examiner.ledger
    entry = ledger.definition(name)
    if (
        claim.closed
        and (entry or is_member(name))
        or is_solved_next
        and not is_estimate(left)
        and not isinstance(left, t.Apply)
        and (is_member(name) or ledger.is_parameter(name) or name in symbols(right))
    ):
        return None
    if is_number(right) and not isinstance(left, t.Apply):
        return _valued(pair, examiner)
    if label_of(name) in ESTIMATORS.values() and not entry and ledger.laws and not calls(right):
        question = Side((t.Call(label_of(name), (without_hats(left),)),))
        found = examiner.compare(replace(pair, left=question))
        if found.verdict == "correct" or found.verdict == "wrong" and not ledger.has_slip:
            define(left, right, ledger)
            return found
    is_density = (
        isinstance(left, t.Apply)
        and name.name in ("f", "p", "pi")
        and not entry
        and all(map(ledger.law_of, left.args[:1]))
    )
    if entry or is_density or ledger.knows(name) or name.accent == "bar":
        found = examiner.compare(pair, explain=False)
        is_same_problem = (
            entry is not None
            and entry.problem == ledger.problem
            and claim.is_display
            and isinstance(left, t.Apply)
            and left.args == getattr(entry.statement, "function", left).args
            and name.name not in ("f", "g", "h", "p")
        )
        is_own_mean = name.accent == "bar" and letters(right) - {"n"} == letters(left)
        if found.verdict == "correct":
            return found
        if found.verdict == "wrong" and (is_density or is_same_problem or is_own_mean):
            return examiner.compare(pair)
    if _is_plain_moment(right) and not ledger.statements_about(right):
        ledger.state(s.Fact(t.relation(right, "=", left)))
        return given(pair.claim, "It states the model.")
    if (
        name.accent == "bar"
        or ledger.is_parameter(name)
        and not isinstance(left, t.Apply)
        and (stems(right) & {stem for law in ledger.laws for stem in stems(*law.variables)})
    ):
        return given(pair.claim, "It is an equation to be solved.")
    if not isinstance(left, t.Apply) and not is_estimate(left):
        ledger.forget_law([name] if ledger.law_of(name) else [])
    define(left, right, ledger)
    return given(pair.claim, "It is a definition.")


def _is_plain_moment(node: t.Node) -> bool:
    """Such as `E[X^2]`, `Cov[X, Y]` or `P(A | not B)`."""
    if not isinstance(node, t.Call) or node.name not in ("E", "Var", "SD", "Cov", "Corr", "P"):
        return False
    parts = [part for child in t.children(node) for part in t.walk(child)]
    allowed = t.Sym | t.Num | t.Pow | t.Mul | t.Logic | (t.Rel if node.name == "P" else t.Sym)
    return all(isinstance(part, allowed) and getattr(part, "accent", "") != "bar" for part in parts)


def _is_open(pair: Pair, claim: Claim, examiner: Examiner) -> bool:
    """Whether nothing stated so far settles this moment, so that the link can state it."""
    left, right, ledger = pair.left.node, pair.right.node, examiner.ledger
    if (
        calls(right, *MOMENTS)
        or has(right, t.Integral, t.Reduce, t.Apply)
        or not letters(left).isdisjoint(letters(right))
    ):
        return False
    about = ledger.statements_about(left)
    if any(ledger.law_of(name) or ledger.definition(name) for name in symbols(left)):
        return False
    if ("value", left) in ledger.entries:
        return not claim.closed and not claim.is_display
    found = examiner.trials.derive(left, about) if about else None
    return found is None or found.formula is None or bool(calls(found.formula, *MOMENTS))


def names_result(pair: Pair, sign: str, ledger: Ledger) -> Finding | None:
    """A new name at the end of a link is being defined."""
    left, right = pair.claim.operands
    name = name_of(right)
    if (
        sign not in ("=", ":=")
        or name is None
        or ledger.knows(name)
        or is_member(name)
        or letter(name) in letters(left) | {"n"}
    ):
        return None
    if pair.closed and sign == "=" and not _is_plain_moment(left):
        return None
    if is_number(left) and not isinstance(right, t.Apply):
        ledger.values[right] = left
    elif _is_plain_moment(left) and not any(map(ledger.knows, symbols(left))):
        ledger.state(s.Fact(t.relation(left, "=", right)))
    else:
        define(right, left, ledger)
    return Finding("given", pair.claim, note=words("It defines {}.", right))


def _is_slope(node: t.Node | None) -> bool:
    parts = t.walk(node) if node else ()
    return any(
        isinstance(part, t.Derivative)
        and len(part.variables) == 1
        or isinstance(part, t.Apply)
        and part.primes == 1
        for part in parts
    )


def sets_up(pair: Pair, note: str, ledger: Ledger) -> bool:
    """A derivative set to zero, or a moment matched to the sample's."""
    if pair.sign != "=":
        return False
    if (
        re.search(r"set|!", note)
        or pair.right.node == ZERO
        and (_is_slope(pair.head) or _is_slope(pair.left.node))
    ):
        return True
    is_sample_moment = any(map(is_member, symbols(pair.right.node))) and not calls(pair.right.node)
    is_matched = (
        pair.head is not None and bool(calls(pair.head, "E", "Var")) and is_sample_moment and not pair.closed
    )
    has_no_data = not any(is_member(name) and not calls(pair.left.node) for name in symbols(pair.left.node))
    is_observed = all(ledger.law_of(name) for name in symbols(pair.right.node) if is_member(name))
    return (
        is_matched
        and has_no_data
        and is_observed
        and (isinstance(pair.right.node, t.Sym) or has(pair.right.node, t.Reduce))
    )


def is_condition(pair: Pair, claim: Claim, ledger: Ledger) -> bool:
    """A first link that fails as an identity, but was never meant as one."""
    left, right = pair.claim.operands
    if (
        sets_up(replace(pair, head=left), claim.chain.signs[0].note, ledger)
        or left == ZERO
        and _is_slope(right)
    ):
        return True
    if claim.closed or is_number(pair.claim):
        return False
    if calls(pair.claim, *MOMENTS) and (
        pair.sign == "="
        and not any(
            name.name in ("c", "k", "a", "alpha") and name not in symbols(right) or name.name == "alpha"
            for name in symbols(pair.claim)
        )
    ):
        return False
    if pair.sign != "=":
        return pair.sign != "approx" and (
            not claim.is_display or is_number(right) or name_of(right) is not None
        )
    if (
        has(pair.claim, t.Derivative, t.Integral)
        and not is_number(right)
        or calls(left, "Likelihood", "LogLik", "Fisher")
    ):
        return False
    has_constant_side = any(isinstance(side, t.Num) for side in (left, right)) and len(claim.chain.signs) == 1
    has_hats = any(
        name.accent in ESTIMATE_MARKS and not ledger.definition(name) for name in symbols(pair.claim)
    )
    is_lopsided = bool(letters(left) - letters(right) - {"n"}) and bool(
        letters(right) - letters(left) - {"n"}
    )
    is_free = not any(entry.defined for entry in ledger.about(pair.claim))
    has_unknown = any(not is_member(name) and name.name != "n" for name in symbols(pair.claim))
    return (
        has_constant_side
        and has_unknown
        and is_free
        or len(claim.chain.signs) == 1
        and (has_hats or is_lopsided and is_free and not claim.is_display)
    )
