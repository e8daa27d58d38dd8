"""Why a counterexample may not be a slip: the prose can say things that the formulas do not."""

from __future__ import annotations

from derive.checking.ledger import Ledger
from derive.checking.letters import (
    CONSTANTS,
    ESTIMATE_MARKS,
    MOMENTS,
    calls,
    has,
    is_member,
    is_number,
    letter,
    letters,
    name_of,
    numerals,
    symbols,
)  # fmt: skip
from derive.steps import Words
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import words

Substitution = dict[t.Node, t.Node]


def substitution(general: t.Node, special: t.Node) -> Substitution | None:
    """What to put for the names and moments of one formula to make it the other."""
    found: Substitution = {}

    def match(pattern: t.Node, node: t.Node) -> bool:
        if isinstance(pattern, t.Sym) or name_of(pattern) and not isinstance(node, t.Pow):
            return found.setdefault(pattern, node) == node
        if (
            isinstance(pattern, t.Reduce | t.Ordered | t.Apply)
            or isinstance(pattern, t.Call)
            and pattern.name in MOMENTS
        ):
            return (
                pattern == node or type(pattern) is not type(node) and found.setdefault(pattern, node) == node
            )
        ours, theirs = list(t.children(pattern)), list(t.children(node))
        if type(pattern) is not type(node) or len(ours) != len(theirs) or not ours:
            return pattern == node
        return getattr(pattern, "name", "") == getattr(node, "name", "") and all(map(match, ours, theirs))

    return (
        {name: value for name, value in found.items() if name != value} if match(general, special) else None
    )


def numbers_put_in(left: t.Node, right: t.Node, ledger: Ledger) -> Substitution:
    """The numbers, if the link does no more than put some in for letters that have none yet."""
    found = substitution(left, right) or {}
    for name, value in found.items():
        is_free = (
            not any(
                isinstance(entry.statement, s.Distributed) or entry.defined for entry in ledger.about(name)
            )
            or bool(name_of(name))
            and not any(entry.defined for entry in ledger.about(name))
        )
        is_new = ledger.values.get(name, value) == value or any(
            each.text in ledger.quoted for each in numerals(value)
        )
        if not (is_number(value) and is_free and is_new):
            return {}
    return found


def doubt(left: t.Node, right: t.Node, ledger: Ledger, free: bool) -> Words:
    """`free` says whether the counterexample had to choose a value for any letter."""
    return (
        _unknown_function(left, right, ledger)
        or _unknown_estimate(left, right, ledger)
        or _new_letter(left, right, ledger)
        or (_unstated_numbers(left, right) if free else ())
        or _renaming(left, right)
        or _constraint(left, right, ledger)
        or _earlier_model(left, right, ledger)
    )


def _comment(statement: str) -> str:
    return f" Say so in a comment: % derive: {statement}"


def _unknown_function(left: t.Node, right: t.Node, ledger: Ledger) -> Words:
    ours, theirs = ({part for part in t.walk(side) if isinstance(part, t.Apply)} for side in (left, right))
    for call in sorted(ours ^ theirs, key=plain):
        is_density = call.function.name in ("f", "p", "pi") and all(map(ledger.law_of, call.args))
        is_likelihood = call.function.name in ("L", "ell", "l") and ledger.laws
        if not (ledger.definition(call.function) or is_density or is_likelihood):
            return words(
                "It turns on what {} is, which no formula says."
                + _comment(f"{t.key(call.function)}(x) = ..."),
                call,
            )
    return ()


def _unknown_estimate(left: t.Node, right: t.Node, ledger: Ledger) -> Words:
    for name in (name for side in (left, right) for call in calls(side, *MOMENTS) for name in symbols(call)):
        if name.accent in ESTIMATE_MARKS and not ledger.definition(name) and ledger.laws:
            return words(
                "It turns on what {} is, which no formula says.{}", name, _comment(f"{t.key(name)} = ...")
            )
    return ()


def _reach(side: t.Node, ledger: Ledger) -> set[str]:
    """The letters of a formula and of all that it rests on."""
    found = letters(side).union(*(entry.letters for entry in ledger.about(side)))
    return found | (
        {"n"} if has(side, t.Reduce) or calls(side) or any(each.endswith("_") for each in found) else set()
    )


def _bound(side: t.Node) -> set[str]:
    variables = [
        part.variable for part in t.walk(side) if isinstance(part, t.Integral | t.Between) and part.variable
    ]
    variables += [part.index for part in t.walk(side) if isinstance(part, t.Reduce) and part.index]
    return letters(*variables)


def _new_letter(left: t.Node, right: t.Node, ledger: Ledger) -> Words:
    """A letter that one side has, and that nothing ties to the other."""
    known = _reach(left, ledger) | _bound(right)
    for name in symbols(right):
        is_tied = (
            letter(name) in known
            or name in CONSTANTS
            or bool(ledger.definition(name))
            and letters(*ledger.statements_about(name)) & known
        )
        if not is_tied:
            return words(
                "Nothing says how {} is related to the line before.{}", name, _comment(f"{t.key(name)} = ...")
            )
    kept = _reach(right, ledger) | _bound(left)
    for name in symbols(left):
        is_opaque = (
            name.accent in ESTIMATE_MARKS
            or name.name[0].isupper()
            or len(name.name) > 1
            and name.name.isupper()
        )
        if (
            letter(name) not in kept
            and is_opaque
            and not ledger.about(name)
            and not is_member(name)
            and not calls(left, *MOMENTS)
        ):
            return words(
                "It turns on what {} is, which no formula says.{}", name, _comment(f"{t.key(name)} = ...")
            )
    for call in calls(left, *MOMENTS):
        lawless = [
            name
            for name in symbols(call)
            if not ledger.about(name) and name.name[0].isupper() and letter(name) not in kept
        ]
        if lawless and not is_number(right):
            return words(
                "It turns on the law of {}, which is not stated.{}",
                lawless[0],
                _comment(f"{t.key(lawless[0])} ~ ..."),
            )
    return ()


def _unstated_numbers(left: t.Node, right: t.Node) -> Words:
    lost = [name for name in symbols(left) if letter(name) not in letters(right) | _bound(left)]
    fresh = [
        each
        for each in numerals(right)
        if each not in numerals(left) and (each.value > 4 or "." in each.text)
    ]
    if (
        is_number(right)
        or lost
        and fresh
        and not calls(left)
        and not has(left, t.Integral, t.Derivative, t.Reduce)
    ):
        example = t.key(lost[0]) if lost and not calls(left) else "n"
        return (
            "It holds for particular numbers only, and they are not stated."
            + _comment(f"at {example} = ..."),
        )
    return ()


def _renaming(left: t.Node, right: t.Node) -> Words:
    """Putting an estimate, or a value under a hypothesis, in for a letter."""
    found = substitution(left, right) or {}
    for name, value in found.items():
        if (
            not isinstance(name, t.Sym)
            or not isinstance(value, t.Sym)
            or not (value.accent or value.sub and value.name == name.name)
        ):
            return ()
    return next(
        (
            words("It puts {} in for {}, which only the text can justify.", value, name)
            for name, value in found.items()
        ),
        (),
    )


def _constraint(left: t.Node, right: t.Node, ledger: Ledger) -> Words:
    for equation in ledger.constraints:
        if letters(equation) - {"n"} <= letters(left, right) | _reach(left, ledger):
            return words("It does not hold in general, but may follow from {}.", equation)
    return ()


def _earlier_model(left: t.Node, right: t.Node, ledger: Ledger) -> Words:
    if not calls(left) and not calls(right):
        return ()
    entries = [entry for entry in ledger.about(left, right) if isinstance(entry.statement, s.Distributed)]
    if entries and all(entry.problem < ledger.problem and not entry.is_outright for entry in entries):
        return words(
            "It fails under {}, but that was stated for an earlier problem.{}",
            entries[0].statement,
            _comment(plain(entries[0].statement)),
        )
    return ()
