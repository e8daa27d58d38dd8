"""Why a counterexample may not be a slip: the prose can say things that the formulas do not."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from derive.checking.entries import Entry
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    CONSTANTS,
    ESTIMATE_MARKS,
    calls,
    has,
    has_new_numbers,
    is_member,
    is_number,
    letter,
    letters,
    numerals,
    parts,
    stems,
    symbols,
    without_hats,
)
from derive.checking.matching import substitution
from derive.checking.pair import Pair
from derive.checking.settings import lawless, rests_on_independence, stated
from derive.checking.sides import Side
from derive.steps import Words
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import family_name
from derive.syntax.spelling import plain
from derive.syntax.vocabulary import LABELS
from derive.verify.judge import Verdict
from derive.verify.meaning.building import inferred_in
from derive.verify.meaning.moments import MOMENTS
from derive.work import words

_APPROXIMATE = re.compile(r"approx|asymptot|large|central limit|CLT|roughly|Wilks", re.IGNORECASE)


class Case(NamedTuple):
    """A link that the verifier has refuted."""

    pair: Pair
    left: t.Node
    right: t.Node
    verdict: Verdict
    ledger: Ledger

    @property
    def basis(self) -> list[Entry]:
        return self.ledger.basis(self.left, self.right)

    @property
    def families(self) -> set[str | None]:
        laws = (entry.statement for entry in self.basis)
        return {family_name(law.law.name) for law in laws if isinstance(law, s.Distributed)}


def doubt(pair: Pair, verdict: Verdict, ledger: Ledger) -> Words:
    case = Case(pair, pair.left.node, pair.right.node, verdict, ledger)
    reasons = (reason(case) for reason in (ALWAYS if pair.closed else ALWAYS + IN_PROSE))
    return next(filter(None, reasons), ())


def _unsaid(template: str, subject: t.Node, statement: str) -> Words:
    return (*words(template, subject), f" Say so in a comment: % derive: {statement}")


def _undefined(name: t.Sym, shown: t.Node | None = None) -> Words:
    spelled = t.key(name) + "(x)" * isinstance(shown, t.Apply)
    return _unsaid("It turns on what {} is, which no formula says.", shown or name, f"{spelled} = ...")


def _cut_short(case: Case) -> Words:
    return ("It is not clear where this row ends.",) * (
        case.pair.left.is_guessed or case.pair.right.is_guessed
    )


def _approximate_number(case: Case) -> Words:
    """Only arithmetic can be a wrong approximation."""
    left, right = case.verdict.left, case.verdict.right
    if case.pair.sign != "approx" or not (isinstance(left, float | int) and isinstance(right, float | int)):
        return ()
    is_chance = bool(calls(case.left, "P", "PValue", "Power", "Size")) and case.families != {"Normal"}
    is_series = has(case.right, t.Add) and has(case.left, t.Call, t.Pow)
    allowed = 0.5 if is_chance or calls(case.right, "Phi") else 0.05 if is_series else 0
    error = abs(left - right) / (max(abs(left), abs(right)) or 1)
    return (f"It is an approximation, out by {error:.1%}.",) * (error < allowed)


def _approximate_law(case: Case) -> Words:
    pair = case.pair
    if pair.sign != "~" or not isinstance(case.right, t.Call):
        return ()
    is_marked = bool(pair.mark) and "iid" not in pair.mark.replace(".", "")
    is_limit = (family_name(case.right.name) == "Normal" and case.families != {"Normal"}) or bool(
        calls(case.left, "log")
    )
    is_loose = is_marked or (not pair.closed and (is_limit or bool(_APPROXIMATE.search(pair.prose))))
    return ("It is not the exact law, but may be meant as an approximation.",) * is_loose


def _unknown_function(case: Case) -> Words:
    ours, theirs, ledger = parts(case.left, t.Apply), parts(case.right, t.Apply), case.ledger
    for call in (each for each in ours + theirs if not (each in ours and each in theirs)):
        is_density = call.function.name in ("f", "p", "pi") and all(map(ledger.law_of, call.args))
        is_likelihood = call.function.name in ("L", "ell", "l") and bool(ledger.laws)
        if not (ledger.definition(call.function) or is_density or is_likelihood):
            return _undefined(call.function, call)
    return ()


def _nothing_random(case: Case) -> Words:
    """An expectation of letters that are not known to be random, or of an estimate that has no formula."""
    ledger = case.ledger
    statistics = [t.Call("E", (case.left,))] * (case.pair.sign == "~" and not calls(case.left))
    for call in calls(case.pair.claim, *MOMENTS) + statistics:
        basis = ledger.basis(call)
        names = list(
            symbols(
                t.Group((*call.args[:1], *(each.statement for each in basis if each.kind == "definition")))
            )
        )
        unknown = [name for name in names if not ledger.knows(name)]
        if estimates := [name for name in unknown if name.accent in ESTIMATE_MARKS and ledger.laws]:
            return _undefined(estimates[0])
        is_random = (
            any(inferred_in(call))
            or any(each.kind != "definition" for each in basis)
            or any(name.name[0].isupper() or name.accent for name in unknown)
        )
        if unknown and not is_random:
            return _undefined(unknown[0])
    return ()


def _unmodelled_data(case: Case) -> Words:
    """A posterior, where the prior is stated but not the law of the data."""
    for call in (each for each in calls(case.pair.claim, *MOMENTS, "Distribution") if each.given):
        has_prior = any(name.name.islower() and case.ledger.law_of(name) for name in symbols(call.args[0]))
        if has_prior and call.given and not any(map(case.ledger.is_random, symbols(call.given))):
            return words("It turns on the law of {}, which is not stated.", call.given)
    return ()


def lacks_data(pair: Pair, ledger: Ledger) -> bool:
    """A likelihood or a posterior with numbers where the data would stand, though no data were read."""
    left, right = pair.claim.operands
    is_of_data = (
        calls(left, "Likelihood", "LogLik")
        or any(call.given for call in parts(left, t.Apply))
        and any(map(ledger.law_of, symbols(left)))
    )
    has_data = any(
        is_member(each) or ledger.law_of(each) and each.name in tuple("xyzkt")
        for each in symbols(
            t.Group(
                (right, *ledger.values, *(e.statement for e in ledger.basis(right) if e.kind == "definition"))
            )
        )
    )
    is_slope_free = isinstance(left, t.Derivative) and len(left.variables) > 1
    return (
        bool(is_of_data)
        and not has_data
        and not is_slope_free
        and not calls(left, *MOMENTS)
        and not calls(right)
        and "n" not in letters(right)
        and any(each.value > 2 for each in numerals(right))
    )


def _unstated_data(case: Case) -> Words:
    return (
        "It holds for particular data only. State them in a comment: % derive: data X = ...",
    ) * lacks_data(case.pair, case.ledger)


def _dependence(case: Case) -> Words:
    return (
        "It fails for independent variables, but the text says that they are not.",
    ) * rests_on_independence(case.pair.claim, case.ledger)


def _events(case: Case) -> Words:
    """Indexed events are usually a partition, and an event's letter has no value as a number."""
    chances = calls(case.pair.claim, "P")
    plain_events = [call for call in chances if not has(call, t.Rel)]
    outside = letters(t.swap(case.pair.claim, dict.fromkeys(plain_events, t.Num("1"))))
    for name in (name for call in plain_events for name in symbols(call)):
        if (
            name.sub
            or len(name.name) > 1
            or name.name.islower()
            or letter(name) in outside
            or case.ledger.law_of(name)
        ):
            return words("It turns on what kind of event {} is, which no formula says.", name)
    return ()


def _unclear_likelihood(case: Case) -> Words:
    """Several samples have been declared, or a derivative is in a letter that its body lacks."""
    laws = [
        each.statement
        for each in case.basis
        if isinstance(each.statement, s.Distributed) and not each.is_outright
    ]
    observed = [
        law
        for law in laws
        if any(name.name.isupper() or is_member(name) for name in symbols(law.variables[0]))
    ]
    unmentioned = [law for law in observed if stems(*law.variables).isdisjoint(stems(case.right))]
    if calls(case.left, "Likelihood", "LogLik") and len(observed) > 1 and unmentioned:
        return _unsaid(
            "It is not clear whether {} is part of this likelihood.", unmentioned[0], plain(observed[-1])
        )
    for slope in parts(case.pair.claim, t.Derivative):
        for variable in slope.variables:
            if not letters(without_hats(variable)) & _reach(without_hats(slope.body), case.ledger):
                return words("Nothing says how {} depends on {}.", slope.body, variable)
    return ()


def _unknown_shape(case: Case) -> Words:
    """A letter that is transposed, and so is no number, but whose shape is not known."""
    shaped = {each.name for each in stated(case.pair.claim, case.ledger) if isinstance(each, s.Shaped)}
    for call in calls(case.pair.claim, "transpose"):
        for name in (each for each in call.args if isinstance(each, t.Sym) and not each.bold):
            if name not in shaped and not case.ledger.definition(name):
                return _unsaid("It turns on the shape of {}.", name, f"{t.key(name)} matrix(n, p)")
    return ()


def _unknown_sign(case: Case) -> Words:
    """An inequality in a statistic that has no formula."""
    names = symbols(case.pair.claim) if case.pair.sign[0] in "<>" and not calls(case.pair.claim) else ()
    unknown = (name for name in names if (name.accent or name.name[0].isupper()) and not is_member(name))
    return next((_undefined(name) for name in unknown if not case.ledger.knows(name)), ())


def _shapes(side: t.Node, ledger: Ledger) -> list[s.Shaped]:
    statements = (each.statement for each in ledger.entries.values())
    return [each for each in statements if isinstance(each, s.Shaped) and each.name in symbols(side)]


def _reach(side: t.Node, ledger: Ledger) -> set[str]:
    """The letters of a formula and of all that it rests on."""
    found = letters(side).union(*(entry.letters for entry in ledger.basis(side)))
    is_of_sample = has(side, t.Reduce) or calls(side) or any(each.endswith("_") for each in found)
    sizes = [law.size for law in ledger.laws if law.size]
    found |= letters(*_shapes(side, ledger))
    return found | ({"n"} | letters(*sizes) if is_of_sample else set())


def _bound(side: t.Node) -> set[str]:
    variables = [each.variable for each in t.walk(side) if isinstance(each, t.Integral | t.Between)]
    return letters(*filter(None, variables + [total.index for total in parts(side, t.Reduce)]))


def _new_letter(case: Case) -> Words:
    """A letter on the right that nothing ties to the left."""
    ledger = case.ledger
    known = _reach(case.left, ledger) | _bound(case.right)
    outright = [
        each
        for each in ledger.statements_about(case.left)
        if (entry := ledger.entry_of(each)) and entry.is_outright
    ]
    known |= letters(*outright)
    for name in symbols(case.right):
        is_tied = bool(ledger.definition(name) or ledger.law_of(name)) and not _reach(
            name, ledger
        ).isdisjoint(known - {"n"})
        if letter(name) not in known and name not in CONSTANTS and not is_tied:
            return _unsaid("Nothing says how {} is related to the line before.", name, f"{t.key(name)} = ...")
    return ()


def _lost_letter(case: Case) -> Words:
    """A statistic or a variable on the left that has no meaning yet, and that the right does without."""
    ledger, kept = case.ledger, _reach(case.right, case.ledger) - _bound(case.right) | _bound(case.left)
    random = stems(*calls(case.left, *MOMENTS))
    for name in symbols(case.left):
        is_lawless = (
            name.name.lower() in random
            and name.name.isupper()
            and not any(each.kind == "law" for each in ledger.basis(name))
        )
        if is_lawless and _bound(case.right) - {"i", "j"} and not calls(case.right):
            return _unsaid("It turns on the law of {}, which is not stated.", name, f"{t.key(name)} ~ ...")
        if letter(name) in kept or ledger.basis(t.Call("E", (name,))) or ledger.is_parameter(name):
            continue
        if _shapes(name, ledger) and not calls(case.left, *MOMENTS):
            continue
        if name.name.lower() in random and name.name[0].isupper():
            if not is_number(case.right):
                return _unsaid(
                    "It turns on the law of {}, which is not stated.", name, f"{t.key(name)} ~ ..."
                )
        elif name.accent in ESTIMATE_MARKS or (
            (name.accent or name.name[0].isupper() or name.name.endswith("bar") or name.name in LABELS)
            and not is_member(name)
            and name not in ledger.values
        ):
            return _undefined(name)
    return ()


def _unstated_numbers(case: Case) -> Words:
    left, right = case.left, case.right
    is_cancellation = right in (t.Num("0"), t.Num("1")) and (
        case.pair.head != left or bool(calls(left, "Limit"))
    )
    lost = [name for name in symbols(left) if letter(name) not in letters(right) | _bound(left)]
    is_plain = not calls(left) and not has(left, t.Integral, t.Derivative, t.Reduce)
    puts_in = (is_number(right) and not is_cancellation) or (
        lost and is_plain and has_new_numbers(left, right)
    )
    values = case.ledger.values
    known = {plain(name).lower() for name in values} | (
        {"n"} if any(isinstance(each, t.Group) for each in values.values()) else set()
    )
    known |= {name.name.lower() for key in values for name in symbols(key) if is_member(name)}
    free = [name for name in case.verdict.counterexample if name.lower() not in known]
    if not (puts_in and free):
        return ()
    return (f"It holds for particular numbers only. State them in a comment: % derive: at {free[0]} = ...",)


def _renaming(case: Case) -> Words:
    """Putting an estimate, or a value under a hypothesis, in for a letter."""
    found = substitution(case.left, case.right) or {}
    for name, value in found.items():
        if not (isinstance(value, t.Sym) and (value.accent or (value.sub and stems(name) == stems(value)))):
            return ()
    return next(
        (
            words("It puts {} in for {}, which only the text can justify.", new, old)
            for old, new in found.items()
        ),
        (),
    )


def _constraint(case: Case) -> Words:
    present = letters(case.pair.claim) | {"n", "I"}
    equations = (
        each
        for each in case.ledger.constraints
        if letters(each) <= present and each.operands[0] not in case.ledger.values
    )
    moments = set(calls(case.pair.claim, *MOMENTS))
    unjudged = (each for each in case.ledger.unjudged if moments & set(each.operands))
    return next(
        (
            words("It does not hold in general, but may follow from {}.", each)
            for each in (*equations, *unjudged)
        ),
        (),
    )


def _stale_statement(case: Case) -> Words:
    is_modelled = bool(calls(case.pair.claim)) or has(case.pair.claim, t.Apply) or case.pair.sign == "~"
    for entry in case.basis:
        if (case.ledger.is_stale(entry) or case.ledger.is_past(entry)) and (
            is_modelled or entry.kind == "definition"
        ):
            template = "It fails under {}, but that was stated long before, and may no longer be meant."
            return _unsaid(template, entry.statement, plain(entry.statement))
    return ()


ALWAYS: tuple[Callable[[Case], Words], ...] = (_cut_short, _approximate_number, _approximate_law)
IN_PROSE = (
    _unknown_function,
    _nothing_random,
    _unmodelled_data,
    _unstated_data,
    _dependence,
    _events,
    _unclear_likelihood,
    _unknown_shape,
    _unknown_sign,
    _lost_letter,
    _new_letter,
    _unstated_numbers,
    _renaming,
    _constraint,
    _stale_statement,
)


def is_vague(side: Side, pair: Pair, ledger: Ledger) -> bool:
    """Whether it has a function or a letter that has no meaning, and that the link's other side lacks."""
    if not side.readings:
        return False
    other = pair.right if side is pair.left else pair.left
    known = (_reach(other.node, ledger) if other.readings else set()) | _bound(side.node)
    return any(not ledger.definition(call.function) for call in parts(side.node, t.Apply)) or any(
        letter(name) not in known and not ledger.knows(name) for name in symbols(side.node)
    )


def brings_in_letters(pair: Pair, ledger: Ledger) -> bool:
    """Whether the right side has names that are new to the document, and so says what they are."""
    left, right = pair.claim.operands
    known = _reach(left, ledger) | _bound(right) | letters(*ledger.values)
    new = [
        name
        for name in symbols(right)
        if letter(name) not in known and name not in CONSTANTS and not ledger.knows(name)
    ]
    is_modelled = not lawless(left, ledger) and all(
        ledger.definition(call.function) or call.given for call in parts(left, t.Apply)
    )
    return is_modelled and any(name.name not in ledger.names and name.name != "n" for name in new)
