"""What a chain takes as read: the range of a density, the sample variance, a partition of events."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from derive.checking.comparison import Examiner
from derive.checking.editing import ONE, ZERO
from derive.checking.ledger import Ledger
from derive.checking.letters import calls, has, is_number, letters, parts
from derive.checking.settings import stated
from derive.checking.sides import Side
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.parser import parse


def take_as_read(sides: Sequence[Side], examiner: Examiner) -> None:
    if examiner.ledger.is_closed:
        return
    nodes = [side.node for side in sides if side.readings]
    _sample_variances(
        nodes[1:] if sides[0].readings and isinstance(nodes[0], t.Pow) else nodes, examiner.ledger
    )
    _partitions(nodes, examiner)
    _unit_information(nodes, examiner.ledger)
    if sides[0].readings and not any(calls(node, "cases") for node in nodes):
        _ranges(nodes, examiner)


def _sample_variances(nodes: Sequence[t.Node], ledger: Ledger) -> None:
    """`S^2`, or `S_X^2` where there are two samples."""
    samples = [law for law in ledger.laws if law.names[0].sub in (t.Sym("i"), t.Sym("j"))]
    samples = [law for law in samples if law.names[0].name in tuple("XY")]
    squares = (each for node in nodes for each in parts(node, t.Pow) if each.exponent == t.Num("2"))
    for square, (rank, law) in product(squares, enumerate(samples, 1)):
        name, own = square.base, law.names[0].name
        labels = (t.Sym(own), t.Sym(own.lower()), t.Num(str(rank)), *[None] * (len(samples) == 1))
        if (
            isinstance(name, t.Sym)
            and name.name == "S"
            and name.sub in labels
            and not (name.accent or ledger.knows(name))
        ):
            body = parse(f"sum(({own}_i - bar({own}))^2)/(n - 1)")
            ledger.state(s.Fact(t.relation(square, "=", t.swap(body, {t.Sym("n"): law.size or t.Sym("n")}))))


def _unit_information(nodes: Sequence[t.Node], ledger: Ledger) -> None:
    """The chain that first works out I says whose it is, by whether n has a part in it."""
    is_first = not any(calls(head, "Fisher") for head in ledger.written)
    if is_first and len(nodes) > 1 and isinstance(nodes[0], t.Call) and nodes[0].name == "Fisher":
        rest = t.Group(tuple(nodes[1:]))
        is_whole = "n" in letters(rest) or calls(rest, "LogLik", "Likelihood") or has(rest, t.Reduce)
        ledger.heard.has_unit_information = not is_whole and not is_number(rest)


def _partitions(nodes: Sequence[t.Node], examiner: Examiner) -> None:
    """The events that a sum of conditional chances runs through are a partition, unless their chances say not."""
    ledger = examiner.ledger
    for total in (each for node in nodes for each in parts(node, t.Add)):
        products = [term for term in total.terms if isinstance(term, t.Mul)]
        events = tuple(
            dict.fromkeys(call.given for term in products for call in calls(term, "P") if call.given)
        )
        if len(events) != len(total.terms) or not all(isinstance(each, t.Sym) for each in events):
            continue
        chances = tuple(ledger.written.get(t.Call("P", (each,))) for each in events)
        whole = t.relation(t.Add(tuple(filter(None, chances))), "=", ONE)
        if not all(chances) or examiner.trials.link(whole, (), rounding=False).holds:
            ledger.state(s.Declared(events, "disjoint"))
            ledger.state(s.Fact(t.relation(t.Call("P", (t.Logic("or", events),)), "=", ONE)))


def _ranges(nodes: Sequence[t.Node], examiner: Examiner) -> None:
    """A density or a distribution function is meant where its variable takes values, unless the writer says where."""
    ledger = examiner.ledger
    for variable, point in _points(nodes[0]):
        bounds = (
            each
            for each in ledger.entries.values()
            if each.kind == "condition" and each.letters & letters(point)
        )
        is_bounded = any(not ledger.is_past(each) and each.statement not in ledger.implied for each in bounds)
        if (
            is_bounded
            or ledger.definition(point)
            or ledger.is_parameter(point)
            or not ledger.is_random(variable)
        ):
            continue
        question = t.Call("Density", (variable, point))
        is_joint = any(isinstance(call.args[0], t.Group) for call in calls(nodes[0], "Density"))
        answer = (
            None
            if ledger.law_of(point) or is_joint
            else examiner.trials.derive(question, stated(question, ledger))
        )
        match answer and answer.formula:
            case t.Call("cases", (t.Pair(_, t.Rel() as values), t.Pair(t.Num("0"), _))) if (
                "=" not in values.signs
            ):
                bound: t.Rel | None = values
            case None if not ledger.law_of(point):
                bound = _natural_range(point, t.Group(tuple(nodes)))
            case _:
                bound = None
        if bound:
            ledger.implied.add(s.Fact(bound))
            ledger.state(s.Fact(bound))


def _natural_range(point: t.Sym, chain: t.Node) -> t.Rel | None:
    """Where the roots and powers of the chain are real."""
    bases = [each.base for each in parts(chain, t.Pow) if not isinstance(each.exponent, t.Num)]
    bases += [call.args[0] for call in calls(chain, "sqrt", "log")]
    if any(t.Add((ONE, t.Neg(point))) in t.walk(base) for base in bases):
        return t.Rel((ZERO, point, ONE), ("<", "<"))
    return t.relation(point, ">", ZERO) if point in bases else None


def _points(head: t.Node) -> Iterator[tuple[t.Node, t.Sym]]:
    for call in (each for each in calls(head, "Density", "P") if not each.given):
        match call.args:
            case (variable, t.Sym() as point) | (t.Rel((variable, t.Sym() as point)),) if (
                point.name.islower()
            ):
                yield variable, point
            case (t.Group(variables), t.Group(points)):
                yield from (
                    (each, point)
                    for each, point in zip(variables, points, strict=True)
                    if isinstance(point, t.Sym)
                )
