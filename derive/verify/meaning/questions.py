"""What each question means, from first principles. Where none apply, the derived formula stands in."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from derive.errors import InputError
from derive.model.families import entry
from derive.notation.ellipsis import listed
from derive.syntax import tree as t
from derive.syntax.catalogue import FAMILIES, LIST_FAMILIES, family_name
from derive.syntax.questions import QUESTIONS
from derive.syntax.spelling import plain
from derive.verify.meaning import moments, terms
from derive.verify.meaning.expressions import from_sympy
from derive.verify.meaning.likelihoods import LIKELIHOODS, likelihood
from derive.verify.meaning.model import Model
from derive.verify.meaning.moments import estimator, moment
from derive.verify.meaning.terms import ONE, Term, let, name, unknown

if TYPE_CHECKING:
    from derive.verify.meaning.translate import Translator


def _limit(outer: Translator, call: t.Call) -> Term | None:
    match call.args:
        case (body, t.Rel(operands=(variable, towards), signs=("->" | "=",))):
            target, model = outer(variable), outer.model
            grows = any(source.size == target for source in model.sources)
            term = replace(outer, derived_first=True, random=outer.random or grows)(body)
            if grows:
                term = terms.replaced(term, lambda part: _in_a_large_sample(model, part, target))
            moving = terms.assign(term, target, name("@limit"))
            return let(Term("limit", moving, outer(towards), bound=("@limit",)), {"@size": target})
    return None


def _in_a_large_sample(model: Model, part: Term, size: Term) -> Term | None:
    """A mean of capitals tends to its expectation. One of observed values, or under a prior, is held as it is."""
    if part.op in terms.EXPECTATIONS:
        return part
    if part.op not in terms.REDUCTIONS or part.args[2] != size:
        return None
    sources = [model.owner[key] for key in part.free if key in model.owner]
    if part.op == "prod" and sources:
        logs = Term("sum", terms.log(part.args[0]), *part.args[1:], bound=part.bound)
        return Term("exp", _in_a_large_sample(model, logs, size) or logs)
    if part.op in ("prod", "order") or (sources and part.op == "median"):
        return unknown("the limit of this statistic cannot be computed", part)
    if not sources or any(source.free & model.owner.keys() for source in sources):
        held = Term("mean" if part.op == "sum" else part.op, *part.args, bound=part.bound)
        average = let(held, {size.label: name("@size")})
    elif part.op in ("sum", "mean") and all(source.identical for source in sources):
        body = terms.replaced(part.args[0], lambda inner: _in_a_large_sample(model, inner, size))
        average = let(moment(model, terms.substituted(body, {part.bound[0]: ONE})), {size.label: terms.TWO})
    elif part.op in ("least", "greatest") and part.args[0].op == "member" and sources[0].density:
        own = sources[0].coordinates[0]
        average = own.lower if part.op == "least" else own.upper
    else:
        return unknown("the limit of this statistic cannot be computed", part)
    return size * average if part.op == "sum" else average


def family_of(outer: Translator, call: t.Node) -> tuple[str, list[Term]] | None:
    """A named law's family and its parameters in the default convention."""
    if not isinstance(call, t.Call) or (family := family_name(call.name)) is None:
        return None
    items = [item for each in call.args for item in (each.items if isinstance(each, t.Group) else (each,))]
    if family in LIST_FAMILIES:
        return family, [outer(item) for item in listed(tuple(items))]
    letters = FAMILIES[family].parameters.split()
    rules: dict[str, tuple[t.Node, Term]] = {}
    positional = []
    for item in call.args if len(call.args) == len(letters) else items:
        match item:
            case t.Rel(operands=(t.Sym(name=word) | t.Call(name=word), value)) if setting := FAMILIES[
                family
            ].setting(word):
                rules[setting[0]] = entry(setting[1]), outer(value)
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
        return moment(outer.model, Term("indicator", below), *moments.read_given(outer, call.given))
    return None


PRINCIPLES: dict[str, Callable[[Translator, t.Call], Term | None]] = {
    **dict.fromkeys(moments.MOMENTS, moments.summary),
    **dict.fromkeys(LIKELIHOODS, likelihood),
    **dict.fromkeys(("CDF", "Quantile"), _of_law),
    "Density": moments.density_asked,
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
    if first is None or (derived is not None and (outer.derived_first or _is_generated(outer, call, first))):
        return derived or unknown(f"{plain(call)} has not been derived", call)
    return first if derived is None or not first.approximate else Term("either", first, derived)


def _is_generated(outer: Translator, call: t.Call, term: Term) -> bool:
    """A law that stands in for an unknown one has its moments, but not its whole generating function."""
    letters = {each.bases[0].name for each in outer.problem.variables if each.is_generated}
    names = {
        spelling for part in t.walk(call) if isinstance(part, t.Sym) for spelling in (part.name, t.key(part))
    }
    return not letters.isdisjoint(names) and not term.ops.isdisjoint(("exp", "pow"))


def undefined_function(outer: Translator, call: t.Apply) -> Term:
    """`p(theta | x)`, `f(x)` and `L(theta)` mean what the model makes them; any other function is arbitrary."""
    return _as_density(outer, call) or _as_likelihood(outer, call) or _arbitrary(outer, call)


def _as_density(outer: Translator, call: t.Apply) -> Term | None:
    """In `f(x)`, x is one observation; in `p(x | theta)` it is the whole sample."""
    model, letter = outer.model, call.function.name
    if letter not in ("p", "f", "pi", "P") or not call.args or call.primes:
        return None
    settings = []
    for node in call.args:
        sample = moments.whole_sample(outer, node)
        value = sample if sample and letter != "f" else outer(node)
        target = (
            Term("member", model.as_random(sample), ONE)
            if sample and letter == "f"
            else model.as_random(value)
        )
        if isinstance(call.function.sub, t.Sym) and len(call.args) == 1:
            target = estimator(outer, call.function.sub)
        sources = [model.owner[key] for key in target.free if key in model.owner]
        if not sources or not all(source.density for source in sources):
            return None
        settings.append((target, value))
    return moments.density(outer, settings, call.given)


def _as_likelihood(outer: Translator, call: t.Apply) -> Term | None:
    if call.function.name not in ("L", "ell", "l") or not call.args:
        return None
    whole = likelihood(outer, t.Call("Likelihood" if call.function.name == "L" else "LogLik"))
    parameters, values = list(map(from_sympy, outer.problem.parameters)), list(map(outer, call.args))
    targets = values if set(values) <= set(parameters) else parameters
    if whole is None or len(targets) != len(values):
        return None
    for _ in range(call.primes):
        whole = terms.derivative(whole, targets[0])
    return terms.bound_to(whole, list(zip(targets, values, strict=True)))


def _arbitrary(outer: Translator, call: t.Apply) -> Term:
    values = {
        f"@v{place}": outer(node) for place, node in enumerate([*call.args, *moments.parts_of(call.given)])
    }
    body = Term("arbitrary", *map(name, values), label=t.key(call.function) + "|" * (call.given is not None))
    for _ in range(call.primes if values else 0):
        body = terms.derivative(body, name("@v0"))
    return let(body, values)
