"""What each question means, from first principles. Where none apply, the derived formula stands in."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from derive.errors import InputError
from derive.model.catalogue import FAMILIES, LIST_FAMILIES, family_name
from derive.model.problem import base_of
from derive.notation.ellipsis import listed
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.syntax.spelling import plain
from derive.verify.expressions import from_sympy
from derive.verify.model import Model, Source
from derive.verify.shapes import shape_of
from derive.verify.terms import (
    ONE,
    REDUCTIONS,
    TRUE,
    Term,
    all_of,
    assign,
    bound_to,
    conjuncts,
    derivative,
    let,
    log,
    member,
    name,
    number,
    reduction,
    replaced,
    substituted,
    unknown,
)  # fmt: skip

if TYPE_CHECKING:
    from derive.verify.translate import Translator

Fixed = list[tuple[Term, Term]]
"""Variables that are conditioned on, each with its value."""


def moment(
    model: Model, body: Term, event: Term = TRUE, fixed: Sequence[tuple[Term, Term]] = (), op: str = "moment"
) -> Term:
    """E[body | event, fixed]. With the op `density`, the log of the density of the condition itself."""
    inside = Term("pack", body, event, *(target for target, _ in fixed))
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
    for node in _parts(given):
        if isinstance(node, t.Rel | t.Logic) or _is_event(outer, node):
            event, settings = split_condition(model, inner.condition(node))
            events.append(event)
            fixed += settings
            continue
        value = _whole_sample(outer, node) or inner(node)
        value = value.args[0].args[0] if value.op == "vector" else value
        target = model.as_random(value)
        if is_variable(model, target):
            fixed.append((target, value))
        elif not target.free.isdisjoint(model.owner):
            fixed.append((name(f"@given{len(fixed)}"), value))
            events.append(Term("=", target, fixed[-1][0]))
    return all_of(events), fixed


def _parts(given: t.Node | None) -> list[t.Node]:
    if isinstance(given, t.Group):
        ends = [item for item in given.items if isinstance(item, t.Sym)]
        if t.Dots() in given.items and ends:
            return [t.Sym(ends[0].name)] + [item for item in ends if item.name != ends[0].name]
        return [part for item in given.items for part in _parts(item)]
    return [] if given is None else [given]


def _is_event(outer: Translator, node: t.Node) -> bool:
    if isinstance(node, t.Pow | t.Call):
        return isinstance(node, t.Pow) and node.exponent in (t.Sym("c"), t.Sym("C"))
    if not isinstance(node, t.Sym) or _whole_sample(outer, node):
        return False
    key, model = t.key(node), outer.model
    if key in outer.problem.definitions:
        return isinstance(outer.problem.definitions[key].body, t.Rel | t.Logic)
    if key in model.owner:
        return model.owner[key].density is None and bool(model.owner[key].coordinates[0].values)
    in_laws = any(key in source.free for source in model.sources)
    return key[0].isupper() and not in_laws and not node.accent and outer(node).op == "name"


def _whole_sample(outer: Translator, node: t.Node) -> Term | None:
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
        fixed += _held_parameters(outer.model)
    return lambda body: moment(outer.model, body, event, fixed)


def _covariance(mean: Callable[[Term], Term], first: Term, second: Term) -> Term:
    return mean((first - mean(first)) * Term("transpose", second - mean(second)))


def _moments(outer: Translator, call: t.Call) -> Term | None:
    if call.name == "P":
        event = all_of([estimator(outer, each, event=True) for each in call.args])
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


def density(outer: Translator, settings: Sequence[tuple[Term, Term]], given: t.Node | None) -> Term:
    """The density or mass of some random quantities at their values."""
    model = outer.model
    event, fixed = read_given(outer, given)
    events, more = [event], list(fixed)
    for target, value in settings:
        more.append((target if is_variable(model, target) else name(f"@given{len(more)}"), value))
        if not is_variable(model, target):
            events.append(Term("=", target, more[-1][0]))
    joint = moment(model, ONE, all_of(events), more, "density")
    return Term("exp", joint if given is None else joint - moment(model, ONE, event, fixed, "density"))


def _density(outer: Translator, call: t.Call) -> Term | None:
    subject = call.args[0]
    variables = subject.items if isinstance(subject, t.Group) else (subject,)
    points = call.args[1].items if len(call.args) > 1 and isinstance(call.args[1], t.Group) else call.args[1:]
    points = points or tuple(t.Sym(each.name.lower()) for each in variables if isinstance(each, t.Sym))
    if len(points) != len(variables):
        return None
    return density(
        outer, [(estimator(outer, v), outer(p)) for v, p in zip(variables, points, strict=True)], call.given
    )


def _observed_sources(outer: Translator) -> list[Source]:
    letters = {base_of(each.symbol).name for each in outer.problem.observed_variables}
    letters |= {law.variables[0].name for law in outer.problem.matrix_laws}
    sources = [each for each in outer.model.sources if each.names[0].strip("@[]") in letters]
    return [each for each in sources if each.coordinates[0].observed != each.names[0]] or sources


def _over_sample(outer: Translator, op: str, each_term: Callable[[Term], Term]) -> Term | None:
    """The sum or product, over everything observed, of something made from each density."""
    sources, parts = _observed_sources(outer), []
    names = {key for source in sources for key in source.names}
    for source in sources:
        hidden = [key for key in source.free - names if outer.model.observed.get(key, key) != key]
        if source.density is None or hidden:
            return None
        if source.stands_for is not None:
            outer.notes.shapes.update(
                {key: shape_of(outer, key) for key in source.stands_for.free if shape_of(outer, key)}
            )
            parts.append(each_term(source.stands_for))
            continue
        inside = (
            Term("cases", source.density, source.support) if source.bounded_by_parameters else source.density
        )
        part = each_term(inside)
        parts.append(reduction(op, part, source.index, source.size) if source.index else part)
    if not parts:
        return None
    whole = Term("add" if op == "sum" else "mul", *parts) if len(parts) > 1 else parts[0]
    return whole if outer.random else outer.model.as_observed(whole)


def _constraints(outer: Translator) -> dict[str, Term]:
    """With p_1 + ... + p_k = 1, the last of them is not free."""
    solved = {}
    for relation in outer.problem.assumptions:
        present = [each for each in outer.problem.parameters if each in relation.free_symbols]
        if getattr(relation, "is_Equality", False) and present and present[-1] in relation.lhs.args:
            solved[present[-1].name] = from_sympy(relation.rhs - relation.lhs + present[-1])
    return solved


def _parameters(outer: Translator, call: t.Call, count: int) -> list[list[Term]] | None:
    """For each of `count` axes, the parameters asked for: those named, or all."""
    if call.args:
        named = [outer(each) for each in call.args]
        return [[named[min(axis, len(named) - 1)]] for axis in range(count)]
    every = [from_sympy(each) for each in outer.problem.parameters if str(each) not in _constraints(outer)]
    if outer.problem.matrix_laws:
        every = [outer(t.Sym(key)) for key, shape in outer.problem.symbols.shapes.items() if len(shape) == 1]
        used = {key for source in _observed_sources(outer) for key in (source.stands_for or source).free}
        every = [each for each in every if not each.free.isdisjoint(used - outer.notes.whole)][:1]
    return [every] * count if every else None


def _table(axes: list[list[Term]], entry: Callable[..., Term | None]) -> Term | None:
    cells = [entry(a) for a in axes[0]] if len(axes) == 1 else [entry(a, b) for a in axes[0] for b in axes[1]]
    found = [cell for cell in cells if cell is not None]
    if len(found) < len(cells):
        return None
    return found[0] if len(found) == 1 else Term("matrix", *found, label=len(axes[1]) if axes[1:] else 1)


def _likelihood(outer: Translator, call: t.Call) -> Term | None:
    if call.name == "Likelihood":
        return _over_sample(outer, "prod", lambda f: f)
    total, solved = _over_sample(outer, "sum", log), _constraints(outer)
    if call.name == "LogLik" or total is None:
        return total
    axes = _parameters(outer, call, 1 if call.name == "Score" else 2)

    def slope(body: Term, *parameters: Term) -> Term:
        for parameter in parameters:
            body = derivative(let(body, solved), parameter)
        return body

    def information(a: Term, b: Term) -> Term | None:
        def product_of_scores(f: Term) -> Term:
            body = slope(log(f), a) * Term("transpose", slope(log(f), b))
            return moment(outer.model, body, TRUE, _held_parameters(outer.model))

        return _over_sample(outer, "sum", product_of_scores)

    if axes is None or any(each.op == "name" and each.label in solved for axis in axes for each in axis):
        return None
    if call.name != "Fisher":
        return _table(axes, lambda *parameters: slope(total, *parameters))
    return (
        None
        if any(each.bounded_by_parameters for each in _observed_sources(outer))
        else _table(axes, information)
    )


def _held_parameters(model: Model) -> Fixed:
    """In a sampling expectation a parameter keeps its value, even if it has a prior."""
    priors = [key for key, observed in model.observed.items() if key == observed and model.owner[key].density]
    return [(name(key), name(key)) for key in priors]


def _limit(outer: Translator, call: t.Call) -> Term | None:
    match call.args:
        case (body, t.Rel(operands=(variable, towards), signs=("->" | "=",))):
            inner = replace(outer, derived_first=True)
            target, term = outer(variable), inner(body)
            if any(not source.size.free.isdisjoint(target.free) for source in outer.model.sources):
                term = replaced(term, lambda part: _in_a_large_sample(outer.model, part, target))
            moving = assign(term, target, name("@limit"))
            return let(Term("limit", moving, outer(towards), bound=("@limit",)), {"@size": target})
    return None


def _in_a_large_sample(model: Model, part: Term, size: Term) -> Term | None:
    """A mean of capitals tends to its expectation; one of observed values is held where it is."""
    if part.op in ("moment", "density"):
        return part
    if part.op not in REDUCTIONS or part.args[2] != size:
        return None
    index, body = part.bound[0], replaced(part.args[0], lambda inner: _in_a_large_sample(model, inner, size))
    if body.free.isdisjoint(model.owner):
        held = reduction("mean" if part.op == "sum" else part.op, part.args[0], index, size)
        average = let(held, {size.label: name("@size")})
        return size * average if part.op == "sum" else average if part.op != "prod" else None
    if part.op in ("sum", "mean"):
        average = let(moment(model, substituted(body, {index: ONE})), {size.label: number(3)})
        return size * average if part.op == "sum" else average
    source = model.owner.get(body.args[0].label) if body.op == "member" else None
    if source and source.density and part.op in ("least", "greatest"):
        return source.coordinates[0].lower if part.op == "least" else source.coordinates[0].upper
    return unknown("the limit of this statistic cannot be computed", part)


def family_of(outer: Translator, call: t.Node) -> tuple[str, list[Term]] | None:
    """A named law's family and its parameters in the default convention."""
    if not isinstance(call, t.Call) or (family := family_name(call.name)) is None:
        return None
    items = [item for each in call.args for item in (each.items if isinstance(each, t.Group) else (each,))]
    if family in LIST_FAMILIES:
        return family, [outer(item) for item in listed(tuple(items))]
    from derive.model.families import entry

    letters = FAMILIES[family].parameters.split()
    keywords = {**{letter: f"{letter} = v" for letter in letters}, **FAMILIES[family].keywords}
    rules: dict[str, tuple[t.Node, Term]] = {}
    positional = []
    for item in call.args if len(call.args) == len(letters) else items:
        match item:
            case t.Rel(operands=(t.Sym(name=word) | t.Call(name=word), value)) if word.lower() in keywords:
                letter, rule = keywords[word.lower()].split(" = ")
                rules[letter] = entry(rule), outer(value)
            case _:
                positional.append(outer(item))
    unset = [letter for letter in letters if letter not in rules]
    if len(unset) != len(positional):
        return None
    values = dict(zip(unset, positional, strict=True))
    for letter, (formula, term) in rules.items():
        known: dict[t.Node, Term] = {t.Sym(key): each for key, each in {**values, "v": term}.items()}
        values[letter] = replace(outer, given=known)(formula)
    return family, [values[letter] for letter in letters]


def _of_law(outer: Translator, call: t.Call) -> Term | None:
    law = family_of(outer, call.args[0]) if len(call.args) == 2 else None
    if law is not None:
        return Term(call.name, outer(call.args[1]), *law[1], label=law[0])
    if call.name == "CDF" and len(call.args) == 2:
        below = Term("<=", estimator(outer, call.args[0]), outer(call.args[1]))
        return moment(outer.model, Term("indicator", below), *read_given(outer, call.given))
    return None


PRINCIPLES: dict[str, Callable[[Translator, t.Call], Term | None]] = {
    **dict.fromkeys(("E", "Var", "SD", "Cov", "Corr", "MGF", "P", "Bias", "MSE"), _moments),
    **dict.fromkeys(("Likelihood", "LogLik", "Score", "Hessian", "Fisher"), _likelihood),
    **dict.fromkeys(("CDF", "Quantile"), _of_law),
    "Density": _density,
    "Limit": _limit,
}


def meaning(outer: Translator, call: t.Call) -> Term | None:
    """None if the call is no question."""
    if call.name not in PRINCIPLES and call.name not in QUESTIONS:
        return None
    derived = None
    if call in outer.problem.answered and call not in outer.expanding:
        formula = outer.problem.answered[call]
        derived = replace(outer, expanding=outer.expanding | {call}, indices=()).reading(formula)(formula)
        derived = outer.model.as_random(derived) if outer.random and call.name not in PRINCIPLES else derived
    complete = bool(call.args) or (call.name in QUESTIONS and QUESTIONS[call.name].stands_alone)
    try:
        first = PRINCIPLES[call.name](outer, call) if call.name in PRINCIPLES and complete else None
    except InputError:
        first = None
    if first is None or (derived is not None and outer.derived_first):
        return derived or unknown(f"{plain(call)} has not been derived", call)
    return first if derived is None or not first.approximate else Term("either", first, derived)


def undefined_function(outer: Translator, call: t.Apply) -> Term:
    """`p(theta | x)` and `f(x)` are densities where the model has those variables; any other is arbitrary."""
    model, letter = outer.model, call.function.name
    if letter in ("p", "f", "pi", "P") and call.args and not call.primes:
        values = [_whole_sample(outer, each) or outer(each) for each in call.args]
        targets = [model.as_random(value) for value in values]
        if isinstance(call.function.sub, t.Sym) and len(values) == 1:
            targets = [estimator(outer, call.function.sub)]
        elif call.given is None or len(targets) == 1:
            targets = [member(x.label[:-2], ONE) if _is_bare(x, call) else x for x in targets]
            values = [
                outer(each) if x.op == "member" else v
                for each, x, v in zip(call.args, targets, values, strict=True)
            ]
        random = [model.owner[key] for target in targets for key in target.free if key in model.owner]
        if len(random) >= len(targets) and all(source.density for source in random):
            return density(outer, list(zip(targets, values, strict=True)), call.given)
    if letter in ("L", "ell", "l") and call.args and len(call.args) <= len(outer.problem.parameters):
        whole = _likelihood(outer, t.Call("Likelihood" if letter == "L" else "LogLik"))
        parameters = [from_sympy(each) for each in outer.problem.parameters]
        values = [outer(each) for each in call.args]
        if whole is not None and (len(values) == len(parameters) or set(values) <= set(parameters)):
            targets = values if set(values) <= set(parameters) else parameters
            for _ in range(call.primes):
                whole = derivative(whole, targets[0])
            return bound_to(whole, list(zip(targets, values, strict=True)))
    arguments = [*call.args, *_parts(call.given)]
    letters = [name(f"@v{place}") for place in range(len(arguments))]
    body = Term("arbitrary", *letters, label=t.key(call.function) + "|" * (call.given is not None))
    for _ in range(call.primes if letters else 0):
        body = derivative(body, letters[0])
    return let(body, {each.label: outer(node) for each, node in zip(letters, arguments, strict=True)})


def _is_bare(target: Term, call: t.Apply) -> bool:
    """In `f(x)`, x is one observation; in `p(x | theta)` it is the whole sample."""
    return call.function.name == "f" and target.op == "name" and target.label.endswith("[]")
