"""Expectations, probabilities and densities, each as one kind of term: a mean under some condition."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from derive.syntax import tree as t
from derive.verify.meaning.model import Model, Source
from derive.verify.meaning.terms import COMPARISONS, ONE, TRUE, Term, all_of, conjuncts, name, pack

if TYPE_CHECKING:
    from derive.verify.meaning.translate import Translator

MOMENTS = ("E", "Var", "SD", "Cov", "Corr", "MGF", "P", "Bias", "MSE")
KEEP_WHOLE = {
    "name",
    "number",
    "member",
    "add",
    "neg",
    "sum",
    "least",
    "greatest",
    "order",
    "max",
    "min",
    "abs",
}

Fixed = list[tuple[Term, Term]]
"""Variables that are conditioned on, each with its value."""


def moment(
    model: Model, body: Term, event: Term = TRUE, fixed: Sequence[tuple[Term, Term]] = (), op: str = "moment"
) -> Term:
    """E[body | event, fixed]. With the op `density`, the log of the density of the condition itself."""
    inside = pack(body, event, *(target for target, _ in fixed))
    needs = [name(key) for key in model.needs(inside.free)]
    held = tuple(target.label for target, _ in fixed if target.op == "name")
    return Term(op, inside, *(value for _, value in fixed), *needs, bound=(*model.owner, *held, ""))


def is_variable(model: Model, term: Term) -> bool:
    held = term.args[0] if term.op == "member" else term
    return held.op == "name" and held.label in model.owner


def split_condition(model: Model, condition: Term) -> tuple[Term, Fixed]:
    """Tell the variables that are set to values from the events that remain."""
    events, fixed = [], Fixed()
    for part in conjuncts(condition):
        pairs = [part.args, part.args[::-1]] if part.op == "=" else []
        settings = [(a, b) for a, b in pairs if is_variable(model, a) and b.free.isdisjoint(model.owner)]
        fixed += settings[:1]
        events += [] if settings else [part]
    return all_of(events), fixed


def read_given(outer: Translator, given: t.Node | None) -> tuple[Term, Fixed]:
    """A bare variable is conditioned on at the value that it has outside."""
    model, inner = outer.model, replace(outer, random=False)
    events, fixed = [], Fixed()
    for node in parts_of(given):
        if isinstance(node, t.Rel | t.Logic) or _is_event(outer, node):
            event, settings = split_condition(model, inner.condition(node))
            events.append(event)
            fixed += settings
            continue
        value = whole_sample(outer, node) or inner(node)
        value = value.args[0].args[0] if value.op == "vector" else value
        target = model.as_random(value)
        if is_variable(model, target):
            fixed.append((target, value))
        elif not target.free.isdisjoint(model.owner):
            fixed.append((name(f"@given{len(fixed)}"), value))
            events.append(Term("=", target, fixed[-1][0]))
    return all_of(events), fixed


def parts_of(given: t.Node | None) -> list[t.Node]:
    if isinstance(given, t.Group):
        ends = [item for item in given.items if isinstance(item, t.Sym)]
        if t.Dots() in given.items and ends:
            return [t.Sym(ends[0].name), *(item for item in ends if item.name != ends[0].name)]
        return [part for item in given.items for part in parts_of(item)]
    return [] if given is None else [given]


def _is_event(outer: Translator, node: t.Node) -> bool:
    if isinstance(node, t.Pow | t.Call):
        return isinstance(node, t.Pow) and node.exponent in (t.Sym("c"), t.Sym("C"))
    if not isinstance(node, t.Sym) or whole_sample(outer, node):
        return False
    key, model = t.key(node), outer.model
    if key in outer.problem.definitions:
        return isinstance(outer.problem.definitions[key].body, t.Rel | t.Logic)
    if key in model.owner:
        return model.owner[key].density is None and bool(model.owner[key].coordinates[0].values)
    in_laws = any(key in source.free for source in model.sources)
    return key[0].isupper() and not in_laws and not node.accent and outer(node).op == "name"


def whole_sample(outer: Translator, node: t.Node) -> Term | None:
    if not isinstance(node, t.Sym) or node.accent or node.sub is not None:
        return None
    key = f"{node.name}[]"
    return name(key) if key in outer.model.owner or key in outer.model.random else None


def estimator(outer: Translator, node: t.Node, event: bool = False) -> Term:
    """The argument of an expectation. Lower-case members are random too, unless capitals stand beside them."""
    inner, model = replace(outer, random=True), outer.model
    term = inner.condition(node) if event else inner(node)
    samples = [key for key in term.free if key.endswith("[]") and model.random.get(key) not in term.free]
    return model.as_random(term, samples)


def _mean(outer: Translator, call: t.Call) -> Callable[[Term], Term]:
    event, fixed = read_given(outer, call.given)
    if call.name in ("Bias", "MSE"):
        fixed += held_parameters(outer.model)
    return lambda body: moment(outer.model, body, event, fixed)


def _covariance(mean: Callable[[Term], Term], first: Term, second: Term) -> Term:
    return mean((first - mean(first)) * Term("transpose", second - mean(second)))


def _of_one_member(outer: Translator, call: t.Call) -> t.Call:
    """Beside a sample, `P(X > 3 | X > 1)` is about one member on both sides of the bar."""

    def bare(node: t.Node) -> list[t.Sym]:
        names = (each for each in t.walk(node) if isinstance(each, t.Sym) and each.name.isupper())
        return [each for each in names if whole_sample(outer, each)]

    if not (isinstance(call.given, t.Rel | t.Logic) and bare(call.args[0])):
        return call
    return replace(
        call, given=t.swap(call.given, {each: replace(each, sub=t.Num("1")) for each in bare(call.given)})
    )


def summary(outer: Translator, call: t.Call) -> Term | None:
    if call.name == "P" and t.Sym("clt") in call.args[1:]:
        return None
    call = _of_one_member(outer, call)
    if call.name == "P":
        event = all_of([estimator(outer, each, event=True) for each in call.args])
        for part in conjuncts(event):
            if part.op == "=":
                _note_counts(outer, *part.args)
        _note_thresholds(outer, pack(event, read_given(outer, call.given)[0]))
        return _mean(outer, call)(Term("indicator", event))
    mean, first = _mean(outer, call), estimator(outer, call.args[0])
    match call.name, call.args[1:]:
        case "E", ():
            return mean(first)
        case "Var" | "Cov", ():
            return _covariance(mean, first, first)
        case "SD", ():
            return Term("sqrt", _covariance(mean, first, first))
        case "Cov", (other,):
            return _covariance(mean, first, estimator(outer, other))
        case "Corr", (other,):
            second = estimator(outer, other)
            spreads = _covariance(mean, first, first) * _covariance(mean, second, second)
            return _covariance(mean, first, second) / Term("sqrt", spreads)
        case "MGF", rest:
            return mean(Term("exp", outer(rest[0] if rest else t.Sym("t")) * first))
        case "Bias", (target,):
            return mean(first) - outer(target)
        case "MSE", (target,):
            return mean(Term("transpose", first - outer(target)) * (first - outer(target)))
    return None


def _note_counts(outer: Translator, target: Term, value: Term) -> None:
    """A letter that stands for a value of some counts is a whole number."""
    sources = [outer.model.owner[key] for key in target.free if key in outer.model.owner]
    if value.op == "name" and sources and all(source.coordinates[0].discrete for source in sources):
        outer.notes.whole.add(value.label)


def _note_thresholds(outer: Translator, events: Term) -> None:
    model = outer.model
    counts = {key for key, source in model.owner.items() if source.density and _is_count(source)}
    taken = {*model.owner, *(key for source in model.sources for key in source.free)}
    for part in events.walk():
        if (
            part.op in COMPARISONS
            and part.ops - COMPARISONS <= KEEP_WHOLE
            and part.free & model.owner.keys() <= counts
        ):
            outer.notes.thresholds |= {
                key for key in part.free - taken if len(key) == 1 and part.free & counts
            }


def _is_count(source: Source) -> bool:
    return all(
        own.discrete and all(isinstance(each.label, int) for each in own.values) for own in source.coordinates
    )


def density(outer: Translator, settings: Sequence[tuple[Term, Term]], given: t.Node | None) -> Term:
    """The density or mass of some random quantities at their values."""
    model = outer.model
    event, fixed = read_given(outer, given)
    events, more = [event], list(fixed)
    for target, value in settings:
        _note_counts(outer, target, value)
        more.append((target if is_variable(model, target) else name(f"@given{len(more)}"), value))
        if not is_variable(model, target):
            events.append(Term("=", target, more[-1][0]))
    joint = moment(model, ONE, all_of(events), more, "density")
    direct = Term("exp", joint if given is None else joint - moment(model, ONE, event, fixed, "density"))
    (target, value), *others = settings
    if others or target.ops.isdisjoint(("max", "min", "least", "greatest", "order", "median", "cases")):
        return direct
    # Such a statistic is flat in one variable or another, so its density is better had from its cdf.
    below = moment(model, Term("indicator", Term("<=", target, name("@at"))), event, fixed)
    return Term("either", direct, Term("diff", below, value, bound=("@at",)))


def density_asked(outer: Translator, call: t.Call) -> Term | None:
    subject = call.args[0]
    variables = subject.items if isinstance(subject, t.Group) else (subject,)
    points = call.args[1].items if len(call.args) > 1 and isinstance(call.args[1], t.Group) else call.args[1:]
    points = points or tuple(t.Sym(each.name.lower()) for each in variables if isinstance(each, t.Sym))
    if len(points) != len(variables):
        return None
    return density(
        outer, [(estimator(outer, v), outer(p)) for v, p in zip(variables, points, strict=True)], call.given
    )


def held_parameters(model: Model) -> Fixed:
    """In a sampling expectation a parameter keeps its value, even if it has a prior."""
    priors = [key for key, observed in model.observed.items() if key == observed and model.owner[key].density]
    return [(name(key), name(key)) for key in priors]
