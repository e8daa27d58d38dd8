"""The other fair readings of a link. If it holds on one of them, it is not wrong."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

from derive.checking.ledger import Ledger, Statements, defined_name
from derive.checking.letters import MOMENTS, calls, has, is_member, letter, letters, symbols
from derive.model.catalogue import family_name
from derive.steps import Words
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.parser import parse
from derive.syntax.spelling import plain
from derive.work import words

ZERO = t.Num("0")
_IN_OTHER_TERMS = {
    "LogLik": "log(Likelihood)",
    "Likelihood": "exp(LogLik)",
    "Var": "E[T^2] - E[T]^2",
    "SD": "sqrt(Var[T])",
    "Bias": "E[T] - U",
    "MSE": "Var[T] + Bias[T, U]^2",
    "Cov": "E[T*U] - E[T]*E[U]",
    "Corr": "Cov[T, U]/(SD[T]*SD[U])",
    "Fisher": "-E[diff(LogLik, T, T)]",
    "CRLB": "1/Fisher[T]",
}
"""How a question rests on others, through which a slip in one of those is carried."""
OTHER_CONVENTIONS = {"Exponential": "mean", "Gamma": "scale", "Normal": "sd"}
"""The keyword that some textbooks mean by a family's last parameter."""
_SCALES = ("sigma", "tau", "s", "n", "m")


@dataclass(frozen=True)
class Setting:
    """The statements under which a link is tried. Where it rests on a `guess`, holding leaves it undecided."""

    statements: Statements
    note: Words = ()
    guess: bool = False


def carried(node: t.Node, ledger: Ledger) -> list[t.Node]:
    """The formula with what earlier chains wrote for its parts: all of them, then each alone."""
    forms = {**{each.operands[0]: each.operands[1] for each in ledger.constraints}, **ledger.written}
    used: list[t.Node] = []
    everything = _put_in(node, forms, ledger, used, frozenset())
    singly = [
        _put_in(node, {head: forms[head]}, ledger, [], frozenset()) for head in list(dict.fromkeys(used))[:4]
    ]
    return [each for each in dict.fromkeys([everything, *singly]) if each != node]


def _put_in(
    node: t.Node, forms: Mapping[t.Node, t.Node], ledger: Ledger, used: list[t.Node], open_: frozenset[t.Node]
) -> t.Node:
    if node in open_ or len(open_) > 8:
        return node
    if node in forms:
        used.append(node)
        return forms[node]
    for other in _other_forms(node, forms, ledger):
        changed = _put_in(other, forms, ledger, used, open_ | {node})
        if changed != other:
            return changed
    if isinstance(node, t.Sym | t.Ordered):
        return node
    if isinstance(node, t.Derivative):
        return replace(node, body=_put_in(node.body, forms, ledger, used, open_))
    if isinstance(node, t.Apply):
        return node
    return t.map_children(node, lambda child: _put_in(child, forms, ledger, used, open_))


def _other_forms(node: t.Node, forms: Mapping[t.Node, t.Node], ledger: Ledger) -> Iterator[t.Node]:
    match node:
        case t.Sym() if entry := ledger.definition(node):
            if isinstance(entry.statement, s.Fact) and entry.statement.relation.operands[0] == node:
                yield entry.statement.relation.operands[1]
            yield from (
                head
                for head in forms
                if isinstance(head, t.Apply) and head.function == node and not head.primes
            )
            yield from [t.Call("sqrt", (t.Pow(node, t.Num("2")),))] * (t.Pow(node, t.Num("2")) in forms)
        case t.Derivative(body, (*earlier, last)) if earlier:
            yield t.Derivative(t.Derivative(body, tuple(earlier)), (last,))
            yield t.Derivative(t.Derivative(body, (last,)), tuple(earlier))
        case t.Derivative(t.Sym() as function, (variable,)):
            yield t.Apply(function, (variable,), None, 1)
        case t.Apply(function, (argument,), None, primes):
            yield from [t.Derivative(replace(node, primes=primes - 1), (argument,))] if primes else []
            for head in forms:
                if (
                    isinstance(head, t.Apply)
                    and head.function == function
                    and len(head.args) == 1
                    and head.primes == primes
                ):
                    yield t.Between(head, head.args[0], None, argument)
        case t.Call(name, arguments, None):
            if name in _IN_OTHER_TERMS:
                yield t.swap(
                    parse(_IN_OTHER_TERMS[name]), dict(zip((t.Sym("T"), t.Sym("U")), arguments, strict=False))
                )
            if name == "E" and isinstance(arguments[0], t.Pow) and arguments[0].exponent == t.Num("2"):
                yield t.swap(parse("Var[T] + E[T]^2"), {t.Sym("T"): arguments[0].base})
            if name in MOMENTS:
                yield from (head for head in forms if _is_same_moment(head, node))


def _is_same_moment(head: t.Node, call: t.Call) -> bool:
    """`E[X_1]` and `E[X_i]` are one number."""

    def general(node: t.Node) -> t.Node:
        if isinstance(node, t.Sym):
            return replace(node, sub=None) if is_member(node) and not node.accent else node
        return t.map_children(node, general)

    is_single = len(set(symbols(call))) == 1 and not has(call, t.Reduce)
    return is_single and isinstance(head, t.Call) and head != call and general(head) == general(call)


def with_values(statements: Statements, claim: t.Node, ledger: Ledger) -> Statements:
    """With the numbers that the document gave to the letters at hand."""
    wanted = letters(claim, *statements) | {"n"}
    settings = tuple(
        t.relation(name, "=", value) for name, value in ledger.values.items() if letters(name) <= wanted
    )
    if not settings:
        return statements
    named = {each.operands[0] for each in settings}
    kept = (
        each
        for each in statements
        if not (isinstance(each, s.Fact) and defined_name(each) and each.relation.operands[0] in named)
    )
    return (*kept, s.Values("at", settings))


def settings(claim: t.Rel, statements: Statements, ledger: Ledger, closed: bool) -> Iterator[Setting]:
    """What the writer may have taken as read."""
    extras = [
        (_positive(claim, statements, _SCALES), "taking a scale or a size to be positive"),
        (() if closed else _customary_moments(claim, ledger), "taking μ for a mean and σ² for a variance"),
        (
            _independence(claim, statements, ledger),
            "taking the variables to be independent, as the text says",
        ),
    ]
    offered = [(extra, note) for extra, note in extras if extra]
    yield from (Setting((*statements, *extra), (note,)) for extra, note in offered)
    fullest = (*statements, *(statement for extra, _ in offered for statement in extra))
    if len(offered) > 1:
        yield Setting(fullest, ("; ".join(note for _, note in offered),))
    if (valued := with_values(fullest, claim, ledger)) != fullest:
        yield Setting(valued, ("with the numbers given earlier",))
    if closed:
        return
    yield from _own_sample(claim, statements)
    yield from _other_conventions(statements, ledger)
    if positive := _positive(claim, statements, None):
        needed = "; ".join(plain(each) for each in positive)
        yield Setting(
            (*fullest, *positive),
            (f"It holds for positive values only. If that is meant, add % derive: {needed}",),
            True,
        )


def _positive(claim: t.Rel, statements: Statements, among: tuple[str, ...] | None) -> Statements:
    """Only a root, a power, a modulus or an inequality can turn on a sign."""
    is_power = any(isinstance(part, t.Pow) and not isinstance(part.exponent, t.Num) for part in t.walk(claim))
    if not (is_power or calls(claim, "sqrt", "abs", "SD", "Corr", "log") or claim.signs[0][0] in "<>"):
        return ()
    bound = {
        name
        for each in statements
        for name in ([defined_name(each)] if defined_name(each) else getattr(each, "variables", ()))
    }
    names = [name for name in dict.fromkeys(symbols(claim)) if name not in bound and not is_member(name)]
    names = (
        [name for name in names if name.name in among]
        if among
        else [name for name in names if name.name.islower() and name.name != "mu"]
    )
    return tuple(s.Fact(t.relation(name, ">", ZERO)) for name in names)


def random_names(claim: t.Node, ledger: Ledger) -> list[t.Sym]:
    """The variables inside the claim's expectations that have no law, each sample under its usual index."""
    inside = [name for call in calls(claim, *MOMENTS) for name in symbols(call)]
    for entry in ledger.about(*inside):
        inside += list(symbols(entry.statement)) if entry.defined else []
    names = [
        name
        for name in inside
        if name.name.isupper() and not ledger.definition(name) and not ledger.law_of(name)
    ]
    return list(dict.fromkeys(t.Sym(name.name, t.Sym("i")) if is_member(name) else name for name in names))


def _customary_moments(claim: t.Rel, ledger: Ledger) -> Statements:
    """`mu_X` is the mean of X; a bare `mu` is that of the one variable at hand."""
    variables, facts = random_names(claim, ledger), []
    stated = {
        entry.statement.relation.operands[0]
        for entry in ledger.entries.values()
        if isinstance(entry.statement, s.Fact)
    }
    for name in dict.fromkeys(symbols(claim)):
        if name.name not in ("mu", "sigma") or name.accent or ledger.knows(name):
            continue
        label = name.sub.name.upper() if isinstance(name.sub, t.Sym) else None
        owners = [
            each
            for each in variables
            if each.name == label or name.sub is None and len(letters(*variables)) == 1
        ]
        for owner in owners[-1:]:
            moment = t.Call("E" if name.name == "mu" else "Var", (owner,))
            value = name if name.name == "mu" else t.Pow(name, t.Num("2"))
            facts += [s.Fact(t.relation(moment, "=", value))] * (moment not in stated)
    return tuple(facts)


def described_moments(claim: t.Rel, ledger: Ledger) -> Statements:
    """Those customary moments that the prose itself names, as in "with mean mu"."""
    found = _customary_moments(claim, ledger)
    return tuple(
        each for each in found if isinstance(each, s.Fact) and each.relation.operands[1] in ledger.described
    )


def _independence(claim: t.Rel, statements: Statements, ledger: Ledger) -> Statements:
    variables = random_names(claim, ledger)
    related = [letters(call) for each in statements for call in calls(each, "Cov", "Corr", "P")]
    if not ledger.speaks_of_independence or any(
        {letter(a), letter(b)} <= pair for a, b in combinations(variables, 2) for pair in related
    ):
        return ()
    return (s.Declared(tuple(variables), "independent"),) if variables else ()


def _own_sample(claim: t.Rel, statements: Statements) -> Iterator[Setting]:
    """A likelihood may be that of the one sample which it mentions, or of the last one declared."""
    laws = [
        each
        for each in statements
        if isinstance(each, s.Distributed) and all(name.name.isupper() for name in symbols(each.variables[0]))
    ]
    if len(laws) > 1 and calls(claim, "Likelihood", "LogLik", "Fisher"):
        own = [law for law in laws if not letters(*law.variables).isdisjoint(letters(claim))] or laws[-1:]
        yield Setting(
            tuple(each for each in statements if each in own or each not in laws), ("for that sample alone",)
        )


def in_other_convention(law: s.Distributed) -> s.Distributed | None:
    keyword = OTHER_CONVENTIONS.get(family_name(law.law.name) or "")
    if not keyword or not law.law.args:
        return None
    *first, last = law.law.args
    is_plainly_variance = keyword == "sd" and (has(last, t.Pow) or last == t.Num("1"))
    if is_plainly_variance or any(isinstance(each, t.Rel) for each in law.law.args):
        return None
    return replace(law, law=replace(law.law, args=(*first, t.relation(t.Sym(keyword), "=", last))))


def _other_conventions(statements: Statements, ledger: Ledger) -> Iterator[Setting]:
    for law in statements:
        if (
            isinstance(law, s.Distributed)
            and law not in ledger.settled
            and (other := in_other_convention(law))
        ):
            note = words(
                "It holds only in the other convention. If that is meant, add % derive: "
                + plain(other).replace("{}", "")
            )
            yield Setting(tuple(other if each == law else each for each in statements), note, guess=True)
