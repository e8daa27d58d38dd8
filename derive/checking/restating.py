"""A formula for a name that has a meaning already, which is then a claim and no definition."""

from __future__ import annotations

import re
from dataclasses import replace

from derive.checking.comparison import Examiner
from derive.checking.customs import meanings
from derive.checking.defining import define
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    ESTIMATORS,
    calls,
    has,
    is_estimate,
    is_member,
    label_of,
    letters,
    name_of,
    stems,
    symbols,
    without_hats,
)
from derive.checking.link import Finding
from derive.checking.pair import Pair
from derive.checking.sides import Side
from derive.syntax import statements as s
from derive.syntax import tree as t

_ANOTHER = re.compile(
    r"unbiased|instead|another|alternativ|correct|adjust|consider|define|\blet\b|\bnow\b|moment|\btake\b|\bput\b",
    re.IGNORECASE,
)


_METHODS = {
    "MLE": r"(\b(?i:m\.?l\.?e\.?s?)|[Mm]aximum.likelihood estimat\w+)( of \S+)?( is| are|:)?\s*  |maximi[sz]ed at\s*  ",
    "MoM": r"(\b(?i:MO?ME?)|moments? estimat\w+)( of \S+)?( is| are|:)\s*  ",
}


_DENSITIES = ("f", "p", "pi")


def inversion(name: t.Sym, pair: Pair, examiner: Examiner) -> Finding | None:
    """After `u = g(x)`, or `U = g(X)`, a formula for x in u must undo it."""
    (left, right), ledger = pair.claim.operands, examiner.ledger
    bodies = {each: body for each in symbols(right) if (body := ledger.observed_body(each))}
    undone = t.swap(right, bodies)
    if (
        isinstance(left, t.Apply)
        or name.accent
        or ledger.definition(name)
        or name in symbols(right)
        or name not in symbols(undone)
    ):
        return None
    is_closed = letters(undone) <= letters(left, *bodies.values()) and not (
        calls(undone) or pair.is_supposed or has(undone, t.Reduce)
    )
    found = examiner.compare(pair.restated(left, "=", undone)) if is_closed else None
    if found is None or found.verdict not in ("correct", "wrong"):
        return None
    ledger.written[left] = right
    return replace(found, claim=pair.claim) if found.verdict == "correct" else found


def as_claim(name: t.Sym, pair: Pair, examiner: Examiner, is_display: bool) -> Finding | None:
    """A name that has a meaning already. Most are redefined by a link that fails; a few are not."""
    (left, right), ledger = pair.claim.operands, examiner.ledger
    entry = ledger.definition(name)
    if name.name == "SE" and name.sub and not entry:
        return _standard_error(name.sub, pair, examiner)
    if name.name.endswith("inv") and isinstance(left, t.Apply) and not entry:
        function = meanings(t.Apply(replace(name, name=name.name.removesuffix("inv")), (right,)), ledger)[0]
        found = examiner.compare(pair.restated(function, "=", left.args[0]))
        define(left, right, ledger)
        return (
            found
            if found.verdict == "correct" or (found.verdict == "wrong" and not calls(function))
            else None
        )
    said = next((method for method, pattern in _METHODS.items() if re.search(pattern, pair.prose)), "")
    method = label_of(name) or (said if name.accent else "")
    if method in ESTIMATORS.values() and not entry and ledger.laws and not calls(right):
        found = examiner.compare(replace(pair, left=Side((t.Call(method, (without_hats(left),)),))))
        if found.verdict == "correct" or (found.verdict == "wrong" and not ledger.has_slip):
            define(left, right, ledger)
            return found
    if not entry and (fitted := _coefficient(name, pair, examiner)):
        return fitted
    root = (
        ledger.solved.get(without_hats(left))
        if name.accent == "hat" and not entry and not ledger.has_slip
        else None
    )
    if root and letters(root) == letters(without_hats(right)) and not _ANOTHER.search(pair.prose):
        found = examiner.compare(pair.restated(root, "=", without_hats(right)))
        if found.verdict == "wrong":
            define(left, right, ledger)
            return found
    law = (
        ledger.law_of(left.args[0])
        if isinstance(left, t.Apply) and left.args and name.name in _DENSITIES
        else None
    )
    if not (entry or law or ledger.knows(name) or name.accent == "bar"):
        return None
    found = examiner.compare(pair)
    is_density = (
        law is not None
        and not entry
        and letters(right) <= letters(left, law)
        and not any(map(is_member, symbols(right)))
    )
    is_own_mean = name.accent == "bar" and letters(right) - {"n"} == letters(left)
    is_same_function = (
        is_display
        and entry is not None
        and entry.problem == ledger.problem
        and name.name not in (*_DENSITIES, "g", "h")
        and isinstance(entry.statement, s.FunctionStated)
        and isinstance(left, t.Apply)
        and stems(*entry.statement.function.args) == stems(*left.args)
        and not name_of(right)
    )
    is_restated = (
        entry is not None
        and entry.problem == ledger.problem
        and isinstance(entry.statement, s.Fact)
        and (is_estimate(left) or name.name[0].isupper())
        and not (pair.is_supposed or ledger.has_slip or _ANOTHER.search(pair.prose))
        and _data_and_parameters(right, ledger)
        == _data_and_parameters(entry.statement.relation.operands[1], ledger)
    )
    is_bound = is_density or is_own_mean or is_same_function or is_restated
    return found if found.verdict == "correct" or (found.verdict == "wrong" and is_bound) else None


def _coefficient(name: t.Sym, pair: Pair, examiner: Examiner) -> Finding | None:
    """A coefficient of a regression, in terms of the others' estimates, is the least-squares one."""
    ledger, right = examiner.ledger, pair.right.node
    responses = (
        each.statement
        for each in ledger.entries.values()
        if each.kind == "definition" and each.subject == {"y_"}
    )
    coefficients = {part for each in responses for part in symbols(each) if not is_member(part)}
    estimates = [each for each in (name, *symbols(right)) if each.accent == "hat"]
    if (
        name not in estimates
        or len(set(estimates)) < 2
        or not coefficients.issuperset(map(without_hats, estimates))
        or ledger.has_slip
        or ledger.heard.mentions("ridge", "lasso", "weighted", "penalty")
        or _ANOTHER.search(pair.prose)
    ):
        return None
    fitted: dict[t.Node, t.Node] = {each: t.Call("MLE", (without_hats(each),)) for each in estimates}
    found = examiner.compare(replace(pair.restated(fitted[name], "=", t.swap(right, fitted)), closed=True))
    if found.verdict not in ("correct", "wrong"):
        return None
    define(name, right, ledger)
    return replace(found, claim=pair.claim) if found.verdict == "correct" else found


def _data_and_parameters(body: t.Node, ledger: Ledger) -> set[str]:
    """The letters that a formula comes down to."""
    definitions = [each for each in ledger.basis(body) if each.kind == "definition"]
    return (
        letters(body)
        .union(*(each.letters for each in definitions))
        .difference({"n"}, *(each.subject for each in definitions))
    )


def _standard_error(estimator: t.Node, pair: Pair, examiner: Examiner) -> Finding | None:
    """It is the estimator's standard deviation, perhaps with estimates for the parameters."""
    right, sigma = pair.right.node, t.Sym("sigma")
    spreads: dict[t.Node, t.Node] = {
        t.Sym("s"): sigma,
        t.Sym("S"): sigma,
        t.Sym("MSE"): t.Pow(sigma, t.Num("2")),
    }
    if not examiner.ledger.is_random(estimator) or any(name.name == "SE" for name in symbols(right)):
        return None
    findings = [
        examiner.compare(pair.restated(t.Call("SD", (estimator,)), "=", form))
        for form in dict.fromkeys((right, without_hats(t.swap(right, spreads))))
    ]
    found = next((each for each in findings if each.verdict == "correct"), findings[-1])
    if found.verdict in ("correct", "wrong"):
        define(pair.left.node, right, examiner.ledger)
        return found
    return None
