"""What `the population mean`, `a new observation` and `the parameter` are in a model."""

from __future__ import annotations

from derive.errors import InputError
from derive.model.spellings import Statements, index_of, laws_in, names_in
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import FAMILIES, family_name

_MOMENTS = {"populationMean": "E", "populationVariance": "Var", "populationSD": "SD"}
_OF_TWO = ("populationGap", "varianceRatio", "firstVariable", "secondVariable")
_OF_EVENTS = ("anyOfEvents", "allOfEvents", "oneOfEvents")
_COMBINED = ("theirSum", "theirProduct", "theirMax", "theirMin")
POPULATION_NAMES = (
    *_MOMENTS,
    *_OF_TWO,
    *_OF_EVENTS,
    *_COMBINED,
    "newObservation",
    "sampleSize",
    "lineSlope",
    "lineIntercept",
)
_KEYWORDS = {"E": ("mean",), "Var": ("variance", "var"), "SD": ("sd",)}
_CONSTANTS = ("e", "pi", "n", "oo", "otherwise")


def of_population(word: t.Sym, model: Statements) -> t.Node:
    members = _members(model)
    match word.name, list(members):
        case "populationGap", [first, second]:
            return t.Add((_moment("E", first, model), t.Neg(_moment("E", second, model))))
        case "varianceRatio", [first, second]:
            return t.Div(_moment("Var", first, model), _moment("Var", second, model))
        case "firstVariable" | "secondVariable", [first, second] if not _has_statistics(model):
            return first if word.name == "firstVariable" else second
        case name, [first, _, *_] if name in _COMBINED and not (_has_statistics(model) or index_of(first)):
            terms = tuple(members)
            return {"theirSum": t.Add(terms), "theirProduct": t.Mul(terms)}.get(name) or t.Call(
                name[5:].lower(), terms
            )
        case name, [member] if name in _COMBINED and index_of(member):
            return t.Reduce({"theirProduct": "prod"}.get(name, name[5:].lower()), member)
        case name, [] if name in _OF_EVENTS and len(events := _events(model)) > 1:
            return _of_events(name, events)
        case "sampleSize", [member]:
            return _size(member, members[member])
        case "newObservation", [member] if index_of(member):
            size = _size(member, members[member])
            after = t.Num(str(int(size.value) + 1)) if isinstance(size, t.Num) else t.Add((size, t.Num("1")))
            return t.Sym(member.name, after)
        case "lineSlope" | "lineIntercept", _ if line := _line(model):
            return line[word.name == "lineSlope"]
        case name, _ if name in _MOMENTS:
            moments = {_moment(_MOMENTS[name], each, model) for each in members}
            if len(moments) == 1:
                return moments.pop()
    mend = "Name it by its letter, as in: a confidence interval for mu, or Distribution[X_{n+1} | X]."
    raise InputError("It is not clear which quantity is meant.", mend, word.span)


def _equations(model: Statements) -> dict[t.Node, t.Node]:
    stated = (each.relation for each in model if isinstance(each, s.Fact) and each.relation.signs == ("=",))
    return {each.operands[0]: each.operands[1] for each in stated}


def _members(model: Statements) -> dict[t.Sym, s.Distributed | None]:
    """Each observable variable or sample, with its law if it has one."""
    lawful = {name: law for law in laws_in(model) for name in law.names if name.name.isupper()}
    means = (call.args[0] for call in _equations(model) if isinstance(call, t.Call) and call.name == "E")
    return {**lawful} or dict.fromkeys(each for each in means if isinstance(each, t.Sym))


def _events(model: Statements) -> tuple[t.Node, ...]:
    return tuple(
        names_in(call for call in _equations(model) if isinstance(call, t.Call) and call.name == "P")
    )


def _of_events(name: str, events: tuple[t.Node, ...]) -> t.Node:
    def alone(chosen: t.Node) -> t.Node:
        return t.Logic("and", tuple(each if each == chosen else t.Logic("not", (each,)) for each in events))

    if name == "oneOfEvents":
        return t.Logic("or", tuple(map(alone, events)))
    return t.Logic("or" if name == "anyOfEvents" else "and", events)


def _has_statistics(model: Statements) -> bool:
    return any(isinstance(name, t.Sym) and name.name.isupper() for name in _equations(model))


def _size(member: t.Sym, law: s.Distributed | None) -> t.Node:
    return (law and law.size) or (t.Sym("n") if index_of(member) else t.Num("1"))


def _moment(question: str, member: t.Sym, model: Statements) -> t.Node:
    """Under its own letter if it has one."""
    law = _members(model)[member]

    def stated(name: str) -> t.Node | None:
        return _equations(model).get(t.Call(name, (member,))) or (law and _parameter_for(name, law.law))

    if law and family_name(law.law.name) == "Binomial":
        raise InputError(
            "A count has a mean and a proportion.", "Name the one that is meant, as in p.", law.span
        )
    match question, stated("Var"):
        case "SD", t.Pow(deviation, t.Num("2")):
            return deviation
    return stated(question) or t.Call(question, (member,))


def _line(model: Statements) -> tuple[t.Node, t.Node] | None:
    """The a and b of the model's only a + b*x_i."""
    lines = set()
    for part in (part for each in model if not isinstance(each, s.Find) for part in t.walk(each)):
        match part:
            case t.Add((t.Sym() as intercept, t.Mul((t.Sym() as slope, covariate)), *noise)):
                is_simple = all(isinstance(each, t.Sym) for each in noise) and len(noise) < 2
                if is_simple and index_of(covariate) and not index_of(slope) and not index_of(intercept):
                    lines.add((intercept, slope))
    return lines.pop() if len(lines) == 1 else None


def _parameter_for(question: str, law: t.Call) -> t.Node | None:
    """The argument that is this moment, as the first of Normal is the mean."""
    family = FAMILIES.get(family_name(law.name) or "")
    formula = family and {"E": family.mean, "Var": family.variance}.get(question)
    parameters = family.parameters.split() if family else []
    for place, argument in enumerate(law.args):
        match argument:
            case t.Rel((t.Sym(keyword), value), ("=",)):
                if keyword in _KEYWORDS[question]:
                    return value
            case _ if parameters[place : place + 1] == [formula]:
                return argument
    return None


def unknowns(model: Statements) -> list[t.Node]:
    """The laws' letters that have no law, no value and no index, each as it is typed: `sigma^2`."""
    laws = laws_in(model)
    variables = {name.name.lower() for law in laws for name in law.names}
    settled = [each for each in model if isinstance(each, s.Declared) and each.word == "known"]
    arguments = [argument for law in laws for argument in law.law.args]
    keywords = [each.operands[0] for each in arguments if isinstance(each, t.Rel) and each.signs == ("=",)]
    taken = {*names_in(settled), *_equations(model), *keywords}
    letters = (name for name in names_in(arguments) if name not in taken and not index_of(name))
    free = [name for name in letters if name.name.lower() not in variables and name.name not in _CONSTANTS]
    return [t.Pow(name, t.Num("2")) if t.Pow(name, t.Num("2")) in arguments else name for name in free]


def is_continuous(event: t.Node, model: Statements) -> bool:
    """Whether no law behind the event gives a single value a positive probability."""
    laws, names = laws_in(model), {name.name for name in names_in([event])}
    direct = [law for law in laws if any(name.name in names for name in law.names)]
    is_defined = any(
        isinstance(each, s.Fact) and each.relation.operands[0] in names_in([event]) for each in model
    )
    has_steps = any(
        isinstance(part, t.Call)
        and part.name in ("floor", "ceil", "indicator", "cases", "sign", "min", "max")
        for each in (event, *(each for each in model if isinstance(each, s.Fact)))
        for part in t.walk(each)
    )
    return not has_steps and all(_is_smooth(each.law) for each in (laws if is_defined else direct or laws))


def _is_smooth(law: t.Call) -> bool:
    if law.name.lower() == "mixture":
        parts = [each.value for each in law.args if isinstance(each, t.Pair)]
        return bool(parts) and all(isinstance(each, t.Call) and _is_smooth(each) for each in parts)
    family = FAMILIES.get(family_name(law.name) or "")
    if family is None:
        return law.name == "pdf"
    return not family.discrete and not any(isinstance(each, t.Group) for each in law.args)
