"""Links that claim nothing: they define a name, give it a value, or state a moment."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from derive.checking.approximations import by_central_limit
from derive.checking.carrying import under_written_laws
from derive.checking.comparison import Examiner
from derive.checking.customs import meanings
from derive.checking.editing import product_of
from derive.checking.feedback import given
from derive.checking.ledger import Ledger
from derive.checking.letters import (
    ESTIMATORS,
    calls,
    has,
    is_estimate,
    is_law,
    is_member,
    is_number,
    label_of,
    letter,
    letters,
    name_of,
    parts,
    symbols,
    without_hats,
)
from derive.checking.link import Finding
from derive.checking.pair import Pair
from derive.checking.passages import Claim
from derive.checking.quantiles import is_tabled
from derive.checking.sentences import POSTERIOR
from derive.checking.settings import Z
from derive.checking.sides import Side, sides_of
from derive.errors import InputError
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.parser import parse
from derive.verify.meaning.moments import MOMENTS
from derive.work import words

EQUATION = "It is an equation to be solved."
_MODEL = "It states the model."
_DEFINITION = "It is a definition."
_EXPLAINS = re.compile(r"(\b(where|with|writing|and)|^)\W*$")
_ANOTHER = re.compile(
    r"unbiased|instead|another|alternativ|correct|adjust|consider|define|\blet\b|\bnow\b|moment|\btake\b|\bput\b",
    re.IGNORECASE,
)
_METHODS = {
    "MLE": r"(\bMLEs?|maximum.likelihood estimat\w+)( of \S+)?( is| are|:)?\s*  |maximi[sz]ed at\s*  ",
    "MoM": r"(\bMO?ME?|moments? estimat\w+)( of \S+)?( is| are|:)\s*  ",
}
_DEFINING_REMARK = re.compile(r"\b(?:with|where|writing|let) \$([^$]+)\$")
_D = t.Sym("d")
_DENSITIES = ("f", "p", "pi")


def define(head: t.Node, body: t.Node, ledger: Ledger) -> None:
    """A body that cannot be computed leaves the name with no meaning."""
    name = name_of(head)
    assert name is not None
    is_circular = any(
        letter(name) in letters(each.statement) - each.subject
        for each in ledger.basis(body)
        if each.kind == "definition"
    )
    is_observed = (
        isinstance(body, t.Sym)
        and body.name.lower() == name.name.lower()
        and not (name.accent or body.accent)
    )
    is_vague = isinstance(body, t.Group | t.Dots | t.Range) or calls(body, "ArgMax", "ArgMin")
    is_generic = any(
        t.Dots() in call.args or (name.accent and not ledger.definition(call.function))
        for call in parts(body, t.Apply)
    )
    if (
        is_circular
        or is_observed
        or is_vague
        or is_generic
        or name in symbols(body)
        or name.accent == "bar"
        or is_number(body)
    ):
        ledger.forget(name)
    else:
        ledger.solved |= {without_hats(head): without_hats(body)} if is_estimate(head) else {}
        ledger.state(
            s.FunctionStated(head, body) if isinstance(head, t.Apply) else s.Fact(t.relation(head, "=", body))
        )


def define_ahead(claim: Claim, sides: Sequence[Side], ahead: Sequence[Claim], ledger: Ledger) -> None:
    """A name may be used first and defined after, as in "where S = ..."."""
    used = letters(*(side.node for side in sides[1:] if side.readings and not name_of(side.node)))
    explaining = takewhile(
        lambda each: (
            each.formula == claim.formula or each.chain.is_beside or _EXPLAINS.search(each.before[-40:])
        ),
        ahead,
    )
    for each in (
        each for each in explaining if each.chain.signs[0].text in ("=", ":=") and not each.chain.continues
    ):
        head, body, *_ = sides_of(each, ledger)
        if (
            not (head.readings and body.readings)
            or body.is_guessed
            or not (each.chain.is_beside or each.formula > claim.formula)
        ):
            continue
        left, right = solved_reciprocal(head.node, body.node)
        is_explained = (
            each.formula == claim.formula or bool(re.search("[a-z]", each.before)) or not each.is_display
        )
        name = name_of(left)
        if (
            name
            and is_explained
            and not each.chain.arrow
            and letter(name) in used
            and not ledger.knows(name)
            and not name.accent
        ):
            define(left, right, ledger)
            ledger.values |= {left: right} if is_number(right) and not each.is_display else {}


def solved_reciprocal(head: t.Node, body: t.Node) -> tuple[t.Node, t.Node]:
    """A precision is defined as `1/tau^2 = ...`."""
    match head:
        case t.Div(t.Num("1") as one, name) if name_of(name) and letters(name).isdisjoint(letters(body)):
            return name, t.Div(one, body)
    return head, body


def define_from_remarks(claim: Claim, ledger: Ledger) -> None:
    """As in the remark "with $p_i = ...$"."""
    for text in _DEFINING_REMARK.findall(claim.chain.remarks):
        with suppress(InputError):
            match parse(text, latex=True):
                case t.Rel((head, body), ("=",)) if (name := name_of(head)) and not ledger.knows(name):
                    define(head, body, ledger)


def differential(pair: Pair, examiner: Examiner) -> Finding | None:
    """`du = 2x dx` is a claim of du/dx where u is defined."""
    products = [
        each
        for each in parts(pair.claim, t.Mul)
        if each.factors[-2] == _D and isinstance(each.factors[-1], t.Sym)
    ]
    if pair.left.node not in products or len(products) != 2 or examiner.ledger.knows(_D):
        return None
    first, second = (each.factors[-1] for each in products)
    for new, old in ((first, second), (second, first)):
        if isinstance(new, t.Sym) and isinstance(old, t.Sym) and (body := examiner.ledger.body_of(new, old)):
            steps: dict[t.Node, t.Node] = {new: t.Derivative(body, (old,)), old: t.Num("1")}
            slopes: dict[t.Node, t.Node] = {
                each: product_of([*each.factors[:-2], steps[each.factors[-1]]]) for each in products
            }
            left, right = (t.swap(side, slopes) for side in pair.claim.operands)
            return examiner.compare(pair.restated(left, "=", right))
    return given(pair.claim, _DEFINITION)


def unmodelled_density(pair: Pair, examiner: Examiner) -> Finding | None:
    """`p(theta) propto ...` states a prior, and a posterior with no model behind it is only named."""
    (head, body), ledger = pair.claim.operands, examiner.ledger
    if head == t.Sym(POSTERIOR):
        return Finding("undecided")
    if isinstance(head, t.Call) and head.name == "Distribution":
        head = t.Apply(t.Sym("p"), head.args, head.given)
    if not isinstance(head, t.Apply):
        is_new = (name := name_of(head)) is not None and not ledger.knows(name) and not ledger.basis(name)
        is_new |= (
            pair.sign == "~"
            and not pair.closed
            and not any(each.kind == "law" for each in ledger.basis(head))
        )
        return given(pair.claim, "It names a quantity for which no model is stated.") if is_new else None
    is_modelled = all(map(ledger.is_random, symbols(t.Group(head.args)))) and (
        head.given is None or any(map(ledger.is_random, symbols(head.given)))
    )
    if not is_modelled and is_law(body) and (kernel := ledger.posterior) and kernel.args == head.args:
        return examiner.compare(
            replace(pair, left=Side((ledger.written[kernel],)), sign="propto", head=kernel)
        )
    if (
        head.given is None
        and head.function.name in ("p", "pi")
        and (calls(body, "Fisher") or re.search("Jeffreys|flat|improper", pair.prose))
        and (has(body, t.Apply) or calls(body) or is_number(body))
    ):
        return given(pair.claim, "It names a prior.")
    if is_modelled or (ledger.definition(head.function) and head.given is None):
        return None
    match head, body:
        case t.Apply(_, (t.Sym() as parameter,), None), t.Call() as law if is_law(law):
            ledger.state(s.Distributed((parameter,), law))
        case t.Apply(given=None), _ if not has(body, t.Apply):
            ledger.state(s.FunctionStated(head, body))
    return given(pair.claim, "It names a density for which no model is stated.")


def opening(pair: Pair, claim: Claim, examiner: Examiner, is_solved: bool) -> Finding | None:
    """A first link that defines a name, gives it a value, or states a moment, unless it `is_solved` next."""
    (left, right), ledger = pair.claim.operands, examiner.ledger
    if pair.sign not in ("=", "approx"):
        return None
    if name := name_of(left):
        is_unknown = is_member(name) or ledger.is_parameter(name) or name in symbols(right)
        if is_solved and is_unknown and not is_estimate(left) and not isinstance(left, t.Apply):
            return None
        return (
            None
            if pair.closed
            and (is_member(name) or any(letter(name) in entry.letters for entry in ledger.entries.values()))
            else named(pair, examiner, claim.is_display)
        )
    if (
        isinstance(left, t.Group)
        and all(name_of(each) or each == t.Dots() for each in left.items)
        and not pair.closed
    ):
        return _several(pair, examiner)
    if isinstance(left, t.Reduce) and is_number(right) and right != t.Num("0") and not pair.closed:
        return _valued(pair, examiner)
    if calls(left, "Likelihood", "LogLik", "Fisher") and not pair.closed:
        is_generic = not all(ledger.definition(call.function) for call in parts(right, t.Apply))
        return (
            given(pair.claim, _DEFINITION)
            if is_generic and examiner.compare(pair).verdict != "correct"
            else None
        )
    if (
        isinstance(left, t.Apply)
        and is_number(t.Group(left.args))
        and not (ledger.laws or ledger.definition(left.function) or pair.closed)
    ):
        return given(pair.claim, "It gives a value.")
    if (
        left == t.Sym("e")
        and not isinstance(right, t.Num | t.Reduce)
        and not calls(right, "Limit")
        and not pair.closed
    ):
        return given(pair.claim, _DEFINITION)
    if pair.following and pair.following.readings and _is_plain_moment(left) and _is_plain_moment(right):
        shared = [replace(pair, left=side, right=pair.following) for side in (pair.left, pair.right)]
        if (
            not calls(pair.following.node)
            and not ledger.basis(left, right)
            and all(_is_open(each, claim, examiner) for each in shared)
        ):
            stated = [_moment(each.left.node, each.right.node, examiner) for each in shared]
            return replace(stated[0], claim=pair.claim)
    if found := by_central_limit(pair, examiner) if not ledger.laws else None:
        return found
    if _is_plain_moment(left) and _is_open(pair, claim, examiner):
        return _moment(left, right, examiner)
    return names_result(pair, examiner) if calls(left) and not is_solved else None


def _several(pair: Pair, examiner: Examiner) -> Finding:
    left, right = pair.claim.operands
    heads, bodies = (side.items if isinstance(side, t.Group) else () for side in (left, right))
    for head, body in zip(heads, bodies, strict=False):
        if is_estimate(head):
            define(head, body, examiner.ledger)
    return given(pair.claim, _DEFINITION)


def _valued(pair: Pair, examiner: Examiner) -> Finding:
    """A number for a name is a claim only if the numbers given before settle it."""
    (left, right), ledger = pair.claim.operands, examiner.ledger
    found = examiner.compare(pair)
    if pair.is_supposed and found.verdict != "correct" and ledger.definition(name_of(left) or t.Sym("")):
        return given(pair.claim, "It is a supposition.")
    if found.verdict == "correct" or (
        left not in ledger.values and (is_tabled(left) or examiner.value(left) is not None)
    ):
        return found
    if pair.right.is_guessed:
        return given(pair.claim, "It lists values.")
    ledger.values[left] = right
    if isinstance(left, t.Reduce):
        ledger.constraints[pair.claim] = ledger.clock
    return given(pair.claim, "It gives a value.")


def named(pair: Pair, examiner: Examiner, is_display: bool) -> Finding:
    """A link whose left side is only a name."""
    (left, right), ledger = pair.claim.operands, examiner.ledger
    name, is_function = name_of(left), isinstance(left, t.Apply)
    assert name is not None
    if is_number(right) and not is_function:
        return _valued(pair, examiner)
    if found := _inversion(name, pair, examiner) or _as_claim(name, pair, examiner, is_display):
        return found
    if _is_plain_moment(right) and not is_function and not any(map(ledger.knows, symbols(right))):
        return replace(_moment(right, left, examiner), claim=pair.claim)
    entry = ledger.definition(name)
    is_statistic = (
        entry is not None
        and not is_function
        and not is_estimate(left)
        and not _has_parameter(entry.statement, ledger)
    )
    if is_statistic and _has_parameter(without_hats(right), ledger):
        return given(pair.claim, EQUATION)
    has_data = any(is_member(each) or ledger.law_of(each) for each in symbols(right))
    if name.accent == "bar" or (
        not is_function and ledger.is_parameter(name) and has_data and not ledger.law_of(name)
    ):
        return given(pair.claim, EQUATION)
    if ledger.law_of(name) and t.key(name) in tuple("xyz"):
        ledger.written[left] = right
        return given(pair.claim, "It changes the variable.")
    if not is_function and not is_estimate(left):
        ledger.forget_law(name)
    define(left, right, ledger)
    return given(pair.claim, _DEFINITION)


def _inversion(name: t.Sym, pair: Pair, examiner: Examiner) -> Finding | None:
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


def _has_parameter(node: t.Node, ledger: Ledger) -> bool:
    return any(ledger.is_parameter(name) for name in symbols(node) if name.name not in ("n", "m"))


def _as_claim(name: t.Sym, pair: Pair, examiner: Examiner, is_display: bool) -> Finding | None:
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
        and entry.statement.function == left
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


def _is_plain_moment(node: t.Node) -> bool:
    """Such as `E[X^2]`, `Cov[X, Y]` or `P(A | not B)`."""
    if not isinstance(node, t.Call) or node.name not in ("E", "Var", "SD", "Cov", "Corr", "P"):
        return False
    allowed = (
        t.Sym,
        t.Num,
        t.Neg,
        t.Pow,
        t.Mul,
        t.Logic,
        *[t.Rel] * (node.name == "P" or node.given is not None),
    )
    return all(isinstance(part, allowed) for part in list(t.walk(node))[1:]) and not any(
        name.accent == "bar" for name in symbols(node)
    )


def _is_open(pair: Pair, claim: Claim, examiner: Examiner) -> bool:
    """Whether nothing stated so far settles this moment, so that the link can state it."""
    (left, right), ledger = pair.claim.operands, examiner.ledger
    basis = ledger.basis(left)
    if (
        isinstance(left, t.Call)
        and isinstance(left.given, t.Rel)
        and not (pair.closed or ledger.laws or letters(left.given) & letters(right))
    ):
        return left not in ledger.written
    if next(under_written_laws(pair.claim, ledger), None):
        return False
    is_summed = has(right, t.Integral, t.Reduce, t.Apply)
    if is_summed and not basis and not pair.closed and not calls(right, "E", "Var", "Cov"):
        return True
    if calls(right, *MOMENTS) or is_summed or letters(left) & letters(right):
        return False
    if any(entry.kind != "moment" for entry in basis) or (
        not basis and Z in symbols(left) and has(left, t.Rel)
    ):
        return False
    if ledger.entry_of(s.Fact(t.relation(left, "=", right))):
        return not claim.closed and not claim.is_display
    return not basis or not examiner.is_settled(left)


def _moment(moment: t.Node, value: t.Node, examiner: Examiner) -> Finding:
    """One that the model cannot use is still what the writer wrote for it."""
    fact, ledger = s.Fact(t.relation(moment, "=", value)), examiner.ledger
    ledger.written[moment] = value
    _complete_table(moment, examiner)
    if has(value, t.Integral, t.Reduce, t.Apply):
        return given(fact.relation, "No law is stated for it, so it is taken as written.")
    try:
        examiner.trials.problem(
            (*(each.statement for each in ledger.basis(moment) if each != ledger.entry_of(fact)), fact)
        )
    except InputError:
        return given(fact.relation, _MODEL)
    if not has(moment, t.Rel):
        ledger.state(fact)
    return given(fact.relation, _MODEL)


def _complete_table(moment: t.Node, examiner: Examiner) -> None:
    """Stated chances of a variable's values become its law once they add to 1."""
    tables: dict[t.Sym, list[t.Pair]] = {}
    for head, chance in examiner.ledger.written.items():
        match head:
            case t.Call("P", (t.Rel((t.Sym() as variable, value), ("=",)),), None) if is_number(value):
                tables.setdefault(variable, []).append(t.Pair(value, chance))
    for variable, rows in tables.items():
        total = t.relation(t.Add(tuple(row.value for row in rows)), "=", t.Num("1"))
        if (
            variable in symbols(moment)
            and len(rows) > 1
            and examiner.trials.link(total, (), rounding=False).holds
        ):
            examiner.ledger.state(s.Distributed((variable,), t.Call("pmf", tuple(rows))))


def names_result(pair: Pair, examiner: Examiner) -> Finding | None:
    """A new name at the end of a link is being defined."""
    (left, right), ledger = pair.claim.operands, examiner.ledger
    name = name_of(right)
    if (
        pair.sign != "="
        or pair.closed
        or name is None
        or is_member(name)
        or letter(name) in letters(left, without_hats(left)) | {"n"}
    ):
        return None
    if (
        (ledger.is_parameter(name) and not is_estimate(right))
        or ledger.law_of(name)
        or ledger.definition(name)
    ):
        return None
    if is_number(left) and not isinstance(right, t.Apply):
        ledger.values[right] = left
    elif _is_plain_moment(left) and not any(map(ledger.knows, symbols(left))):
        _moment(left, right, examiner)
    else:
        define(right, left, ledger)
    return Finding("given", pair.claim, note=words("It defines {}.", right))
