"""A problem's model, built once and kept while the lines of a derivation come and go."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from derive.model.problem import Problem
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.verify.meaning import terms
from derive.verify.meaning.expressions import from_sympy
from derive.verify.meaning.model import (
    Coordinate,
    Model,
    Source,
    event_source,
    source_of,
    vector_of,
    with_family,
)
from derive.verify.meaning.moments import MOMENTS, moment
from derive.verify.meaning.questions import family_of
from derive.verify.meaning.shapes import shape_of
from derive.verify.meaning.terms import ONE, TWO, ZERO, Term, name
from derive.verify.meaning.translate import Translator

MODELS_KEPT = 24
USUALLY_RANDOM = tuple("TUVWXYZ")
NOISE = ("epsilon", "varepsilon", "eps")
USUALLY_INFERRED = ("theta", "mu", "lambda", "p", "beta", "sigma", "tau", "phi")

_models: OrderedDict[tuple[object, ...], tuple[Problem, Model]] = OrderedDict()
"""Keyed by the identity of a problem's parts, so each entry keeps its problem alive."""


def model_of(problem: Problem, extra: tuple[Source, ...] = ()) -> Model:
    """With `extra` variables, which the problem does not declare."""
    lawless = {base for each in problem.variables if each.law is None for base in each.bases}
    lawless |= {problem.symbols.table.get(source.names[0].removesuffix("[]")) for source in extra}
    stated = (from_sympy(each) for each in problem.assumptions if lawless and each.free_symbols & lawless)
    limits = tuple(term for term in stated if term.ops.isdisjoint(terms.REDUCTIONS))
    laws = (problem.variables, problem.matrix_laws, problem.moments, problem.probabilities)
    key = (*map(id, (*laws, problem.independent, problem.disjoint)), extra, limits, *problem.symbols.shapes)
    if (found := _models.get(key)) is None:
        model = Model((*map(source_of, problem.variables), *extra), limits=limits)
        model = _with_exchangeable(model, problem)
        for law in problem.matrix_laws:
            model = _with_vector(model, law, problem)
        found = _models[key] = problem, _with_facts(model, replace(problem, answered={}))
        if len(_models) > MODELS_KEPT:
            _models.popitem(last=False)
    return found[1]


def _with_facts(model: Model, problem: Problem) -> Model:
    reader = Translator(problem, model)
    facts = [
        (reader(each.operands[0]), reader(each.operands[-1]))
        for each in problem.moments + problem.probabilities
    ]
    for pair in (pair for group in problem.disjoint for pair in combinations(group, 2)):
        facts.append((moment(model, Term("indicator", reader.condition(t.Logic("and", pair)))), ZERO))
    if events := [key for key in dict.fromkeys(reader.notes.events) if key not in model.owner]:
        return _with_facts(replace(model, sources=(*map(event_source, events), *model.sources)), problem)
    independent = tuple(tuple(map(reader, group)) for group in problem.independent)
    generated = [each.symbol.name for each in problem.variables if each.is_generated and each.index is None]
    linked = any(sum(name(key) in left.walk() for key in generated) > 1 for left, _ in facts)
    if generated[1:] and not linked:
        independent += (tuple(map(name, generated)),)
    return replace(model, facts=tuple(facts), independent=independent)


def _with_exchangeable(model: Model, problem: Problem) -> Model:
    """`Cov[X_i, X_j] = c` is met by members that share one normal part and each add their own."""
    reader, stated = Translator(problem, model), dict[tuple[str, str], t.Node]()
    for question, *_, value in (fact.operands for fact in problem.moments):
        if isinstance(question, t.Call) and all(isinstance(each, t.Sym) for each in question.args):
            letters = {each.name for each in question.args if isinstance(each, t.Sym)}
            stated[question.name, letters.pop() if len(letters) == 1 else ""] = value
    sources = []
    for source in model.sources:
        letter = source.names[0].removesuffix("[]")
        if (
            source.index
            and source.density is None
            and ("Cov", letter) in stated
            and ("Var", letter) in stated
        ):
            shared, between = f"@shared {letter}", reader(stated["Cov", letter])
            mean = reader(stated.get(("E", letter), t.Num("1")))
            sources.append(
                with_family(Source((Coordinate(shared, f"{shared} seen"),)), "Normal", [mean, between])
            )
            source = with_family(source, "Normal", [name(shared), reader(stated["Var", letter]) - between])
        sources.append(source)
    return replace(model, sources=tuple(sources))


def _with_vector(model: Model, law: s.Distributed, problem: Problem) -> Model:
    """A random vector is a sample of its entries."""
    reader, key = Translator(problem, model), t.key(law.names[0])
    family, shape = family_of(reader, law.law), shape_of(reader, key)
    if family is None:
        return model
    (kind, parameters), observed = family, key.lower() if key[0].isupper() else key
    if not shape:
        return replace(
            model, sources=(*model.sources, with_family(Source((Coordinate(key, observed),)), *family))
        )
    if kind == "Normal":
        mean, spread = parameters
        if spread.op != "diag" and any(len(shape_of(reader, each)) == 2 for each in spread.free):
            return _with_correlated(model, key, observed, mean, spread, shape[0])
        parameters = [mean, Term("diag", spread)]
    bare = Source((Coordinate(f"{key}[]", f"{observed}[]"),), None, "@row", shape[0])
    source = with_family(bare, kind, [Term("entry", parameter, name("@row")) for parameter in parameters])
    if not any(key in each.free for each in model.sources):
        return replace(model, sources=(*model.sources, source))
    # An earlier vector's law mentions this one, as a model does its prior's parameter.
    own = {key: vector_of(key, shape[0])}
    children = (
        replace(each, density=each.density and terms.substituted(each.density, own)) for each in model.sources
    )
    return replace(model, sources=(source, *children))


def _with_correlated(model: Model, key: str, observed: str, mean: Term, spread: Term, size: Term) -> Model:
    """A normal vector with a full covariance matrix is made from hidden independent ones."""
    gap, two_pi = name(observed) - mean, TWO * Term("constant", label="pi")
    distance = Term("mul", Term("transpose", gap), spread**-ONE, gap)
    density = Term("exp", -distance / TWO) / Term("sqrt", Term("det", two_pi * spread))
    hidden = Source((Coordinate(f"@{key}[]", f"@{key} seen[]"),), None, "@row", size, stands_for=density)
    vector = mean + Term("cholesky", spread) * vector_of(f"@{key}", size)
    sources = (*model.sources, with_family(hidden, "Normal", [ZERO, ONE]))
    return replace(model, sources=sources, correlated={**model.correlated, key: vector, observed: vector})


def _quantities(node: t.Node) -> Iterator[t.Node]:
    """Its children, but for a function's name and the letters that name events."""
    children = node.args if isinstance(node, t.Apply) else t.children(node)
    if isinstance(node, t.Logic) or (isinstance(node, t.Call) and node.name in ("P", "indicator")):
        return (part for child in children for part in t.walk(child) if isinstance(part, t.Rel))
    given = node.given if isinstance(node, t.Call) else None
    return (
        each
        for each in children
        if each is not given or not isinstance(each, t.Sym) or each.name in USUALLY_RANDOM
    )


def _letters(
    node: t.Node, problem: Problem, within: bool, expanded: frozenset[str]
) -> Iterator[tuple[t.Sym, bool]]:
    """Each name, with whether it stands inside an expectation."""
    if not isinstance(node, t.Sym):
        within = within or (isinstance(node, t.Call) and node.name in MOMENTS)
        for child in _quantities(node):
            yield from _letters(child, problem, within, expanded)
        return
    definition = problem.definitions.get(t.key(node)) or problem.definitions.get(f"{node.name}_i")
    if definition and node.name not in expanded:
        yield from _letters(definition.body, problem, within, expanded | {node.name})
    else:
        yield node, within


def undeclared_variables(nodes: Sequence[t.Node], problem: Problem) -> tuple[Source, ...]:
    """The capitals and hats inside expectations that nothing declares.

    A capital that is also seen outside is a constant, unless it is one of the usual letters for a variable.
    """
    letters = [pair for node in nodes for pair in _letters(node, problem, False, frozenset())]
    if not any(within for _, within in letters):
        return ()
    model = model_of(problem)
    reader = Translator(problem, model).reading(*nodes)
    for node in nodes:
        reader(node)
    taken = {*model.owner, *model.random, *model.fact_names, *map(str, problem.known)}
    taken.update(reader.notes.whole, reader.notes.shapes, *(each.free for each in model.sources))
    found = {}
    likely = _likely_variables(letters, has_model=bool(model.sources or model.fact_names))
    inferred = [each for node in nodes for each in inferred_in(node) if (each, False) not in letters]
    for symbol in (*likely, *inferred):
        for key in (key for key in reader(symbol).free - taken if symbol.name in key):
            index = problem.symbols.indexed.get(key[:-2], "i") if key.endswith("[]") else None
            observed = key.lower() if key[0] in USUALLY_RANDOM else f"@seen {key}"
            found[key] = Source(
                (Coordinate(key, observed),), None, index, reader.size_of(index) if index else ONE
            )
    return tuple(found[key] for key in sorted(found))


def _likely_variables(letters: list[tuple[t.Sym, bool]], has_model: bool) -> list[t.Sym]:
    """Where nothing else is random, as in `Var[a*x]`, the small letters of the alphabet's end are."""
    inside = [symbol for symbol, within in letters if within]
    only_inside = [symbol for symbol in inside if (symbol, False) not in letters]
    capitals = [
        symbol
        for symbol in inside
        if (symbol.name in NOISE and symbol.sub is not None)
        or symbol.name in USUALLY_RANDOM
        or symbol.accent in ("hat", "tilde")
        or (symbol.name[0].isupper() and symbol in only_inside)
    ]
    return capitals or [symbol for symbol in only_inside if symbol.name in tuple("uvwxyz") and not has_model]


def inferred_in(node: t.Node) -> Iterator[t.Sym]:
    """The parameters of posterior moments: in `E[theta | x]` nothing else could be random."""
    for call in t.walk(node):
        if isinstance(call, t.Call) and call.name in MOMENTS and call.given:
            names = [each for each in t.walk(call.args[0]) if isinstance(each, t.Sym)]
            if not any(each.name.upper() in USUALLY_RANDOM or each.name in NOISE for each in names):
                unknown = (each for each in names if each.name in USUALLY_INFERRED and not each.accent)
                yield from (each for each in unknown if each not in t.walk(call.given))
