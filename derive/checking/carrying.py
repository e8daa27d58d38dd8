"""A slip that is carried on is reported once: a later chain may use what an earlier one wrote."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from derive.checking.editing import ONE, TWO
from derive.checking.ledger import Ledger
from derive.checking.letters import calls, has, is_member, symbols
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import FAMILIES, family_name
from derive.syntax.parser import parse
from derive.verify.meaning.moments import MOMENTS

CARRIED = ("It follows from what was written earlier.",)
MAX_REWRITES = 5
STAND_IN = t.Sym("Q")
IN_OTHER_TERMS = {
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
"""How a question of T and U rests on others, through which a slip in one of those is carried."""


def carried(node: t.Node, ledger: Ledger) -> list[t.Node]:
    """The formula with what earlier chains wrote for its parts: all of them, then each alone.

    Last comes the reverse: the true quantity wherever a wrong result for it was used.
    """
    forms = {**{each.operands[0]: each.operands[1] for each in ledger.constraints}, **ledger.written}
    if not forms:
        return []
    whole = _Rewriter(forms, ledger)
    found = [whole.rewritten(node)]
    heads = dict.fromkeys([*whole.used, *(part for part in t.walk(node) if part in forms)])
    found += [_Rewriter({head: forms[head]}, ledger).rewritten(node) for head in list(heads)[:MAX_REWRITES]]
    found.append(
        t.swap(node, {form: head for head, form in ledger.written.items() if head in ledger.slipped})
    )
    return [each for each in dict.fromkeys(found) if each != node]


def under_written_laws(claim: t.Rel, ledger: Ledger) -> Iterator[tuple[t.Rel, s.Distributed]]:
    """The claim about a new variable, with the law that an earlier chain gave a statistic or a posterior."""
    kernels = {
        head: law for head, form in ledger.written.items() if (law := _law_of_kernel(head, form, ledger))
    }
    for head, law in (*reversed(ledger.written_laws.items()), *kernels.items()):
        is_posterior = isinstance(head, t.Apply | t.Call) and head.given is not None and len(head.args) == 1
        subject = head.args[0] if is_posterior and isinstance(head, t.Apply | t.Call) else head
        asked = [
            call
            for call in calls(claim, *MOMENTS)
            if subject in t.walk(call) and (call.given is not None) == is_posterior
        ]
        renamed = {call: t.swap(replace(call, given=None), {subject: STAND_IN}) for call in asked}
        if renamed:
            sides = (t.swap(side, dict[t.Node, t.Node](renamed.items())) for side in claim.operands)
            yield t.Rel(tuple(sides), claim.signs), s.Distributed((STAND_IN,), law)


def _law_of_kernel(head: t.Node, kernel: t.Node, ledger: Ledger) -> t.Call | None:
    """A posterior's kernel, over the range of its prior."""
    if not (isinstance(head, t.Apply) and head.given and len(head.args) == 1) or has(kernel, t.Apply):
        return None
    prior = ledger.law_of(head.args[0])
    family = FAMILIES.get(family_name(prior.law.name) or "") if prior else None
    if prior is None or family is None or family.discrete:
        return None
    point = t.Sym(STAND_IN.name.lower())
    ends = dict(zip(map(t.Sym, family.parameters.split()), prior.law.args, strict=False))
    return t.Call(
        "propto",
        (t.swap(kernel, {head.args[0]: point}), t.swap(_formula(family.support), ends | {t.Sym("x"): point})),
    )


def equal_forms(node: t.Node, ledger: Ledger, forms: Mapping[t.Node, t.Node]) -> Iterator[t.Node]:
    return _Rewriter(forms, ledger).equals(node)


@cache
def _formula(text: str) -> t.Node:
    return parse(text)


@dataclass
class _Rewriter:
    forms: Mapping[t.Node, t.Node]
    ledger: Ledger
    used: dict[t.Node, None] = field(default_factory=dict)

    def rewritten(self, node: t.Node, within: frozenset[t.Node] = frozenset()) -> t.Node:
        if node in within or len(within) > MAX_REWRITES:
            return node
        if node in self.forms:
            self.used[node] = None
            return self.forms[node]
        if form := next(self._at_variables(node), None):
            return form
        for other in self.equals(node):
            if (changed := self.rewritten(other, within | {node})) != other:
                return changed
        if isinstance(node, t.Derivative | t.Between):
            return replace(node, body=self.rewritten(node.body, within))
        if isinstance(node, t.Sym | t.Ordered | t.Apply):
            return node
        return t.map_children(node, lambda child: self.rewritten(child, within))

    def equals(self, node: t.Node) -> Iterator[t.Node]:
        """Other ways to write the node, in which a written form may turn up."""
        match node:
            case t.Sym():
                yield from self._of_name(node)
            case t.Derivative(body, (*earlier, last)) if earlier:
                yield t.Derivative(t.Derivative(body, tuple(earlier)), (last,))
                yield t.Derivative(t.Derivative(body, (last,)), tuple(earlier))
            case t.Derivative(t.Sym() as function, (variable,)):
                yield t.Apply(function, (variable,), None, 1)
            case t.Apply(function, (argument,), None, primes):
                if primes:
                    yield t.Derivative(replace(node, primes=primes - 1), (argument,))
                for head in self._functions(function, primes):
                    yield t.Between(head, head.args[0], None, argument)
            case t.Call("Density" | "MGF", (variable, point)) | t.Call("P", (t.Rel((variable, point)),)) if (
                not isinstance(point, t.Group)
            ):
                yield from self._elsewhere(node, point)
            case t.Call(given=None):
                yield from self._of_question(node)
            case t.Mul(factors):
                yield from (
                    t.Mul((*factors[:at], t.Mul(factors[at : at + 2]), *factors[at + 2 :]))
                    for at in range(len(factors) - 1)
                    if len(factors) > 2 and t.Mul(factors[at : at + 2]) in self.forms
                )

    def _at_variables(self, node: t.Node) -> Iterator[t.Node]:
        """What was written for `log f(x)` holds for `log f(X)`."""
        if isinstance(node, t.Sym) or calls(node, *MOMENTS):
            return
        random = [name for name in symbols(node) if name.name.isupper() and self.ledger.law_of(name)]
        for spell in (
            lambda name: t.Sym(name.name.lower()),
            lambda name: replace(name, name=name.name.lower()),
        ):
            points = {name: spell(name) for name in random}
            if points and (head := t.swap(node, points)) in self.forms:
                yield t.swap(self.forms[head], {point: name for name, point in points.items()})

    def _elsewhere(self, call: t.Call, point: t.Node) -> Iterator[t.Node]:
        """A density or the like that was written at another point."""
        for head in self.forms:
            if isinstance(head, t.Call) and head.name == call.name and head != call:
                own = head.args[-1].operands[-1] if isinstance(head.args[-1], t.Rel) else head.args[-1]
                if isinstance(own, t.Sym) and own.name.islower() and t.swap(head, {own: point}) == call:
                    yield t.Between(head, own, None, point)

    def _functions(self, name: t.Sym, primes: int) -> list[t.Apply]:
        heads = (head for head in self.forms if isinstance(head, t.Apply))
        return [head for head in heads if (head.function, head.primes) == (name, primes) and head.args]

    def _of_name(self, name: t.Sym) -> Iterator[t.Node]:
        entry = self.ledger.definition(name)
        if entry and isinstance(entry.statement, s.Fact) and entry.statement.relation.operands[0] == name:
            yield entry.statement.relation.operands[1]
        yield from self._functions(name, 0)
        if t.Pow(name, TWO) in self.forms:
            yield t.Call("sqrt", (t.Pow(name, TWO),))

    def _is_constant(self, node: t.Node) -> bool:
        return all(
            name.name.islower() and not name.accent and not self.ledger.is_random(name)
            for name in symbols(node)
        )

    def _of_question(self, call: t.Call) -> Iterator[t.Node]:
        letters: tuple[t.Node, ...] = (t.Sym("T"), t.Sym("U"))
        if call.name in IN_OTHER_TERMS:
            yield t.swap(_formula(IN_OTHER_TERMS[call.name]), dict(zip(letters, call.args, strict=False)))
        match call:
            case t.Call("E", (t.Pow(base, t.Num("2")),)):
                yield t.swap(_formula("Var[T] + E[T]^2"), {letters[0]: base})
            case t.Call(
                "P", (t.Logic("not", (event,)) | t.Call("transpose", (event,)) | t.Pow(event, t.Sym("c")),)
            ):
                yield t.Add((ONE, t.Neg(t.Call("P", (event,)))))
            case t.Call("E", (t.Add(terms),)):
                yield t.Add(tuple(t.Call("E", (term,)) for term in terms))
            case t.Call("E", (t.Neg(operand),)):
                yield t.Neg(t.Call("E", (operand,)))
            case t.Call("E" | "Var" as name, (t.Mul((factor, rest)),)) if self._is_constant(factor):
                yield t.Mul((factor if name == "E" else t.Pow(factor, TWO), t.Call(name, (rest,))))
            case t.Call("E" | "Var" as name, (t.Div(rest, divisor),)) if self._is_constant(divisor):
                yield t.Div(t.Call(name, (rest,)), divisor if name == "E" else t.Pow(divisor, TWO))
            case t.Call("Var", arguments):
                yield t.Pow(t.Call("SD", arguments), TWO)
        if call.name in MOMENTS and len(set(symbols(call))) == 1 and not has(call, t.Reduce):
            # E[X_1] and E[X_i] are one number.
            yield from (head for head in self.forms if head != call and _unindexed(head) == _unindexed(call))


def _unindexed(node: t.Node) -> t.Node:
    if isinstance(node, t.Sym):
        return replace(node, sub=None) if is_member(node) and not node.accent else node
    return t.map_children(node, _unindexed)
