"""What `the population mean`, `a new observation` and `the parameter` are in a model."""

from __future__ import annotations

from itertools import combinations

from derive.errors import InputError
from derive.model.spellings import Statements, index_of, laws_in, names_in
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import FAMILIES, family_name

_MOMENTS = {"populationMean": "E", "populationVariance": "Var", "populationSD": "SD"}
_OF_TWO = ("populationGap", "sampleGap", "varianceRatio", "firstVariable", "secondVariable")
_OF_EVENTS = ("anyOfEvents", "allOfEvents", "oneOfEvents", "twoOfEvents")
_COMBINED = ("theirSum", "theirProduct", "theirMax", "theirMin", "theirMean", "theirSquares")
POPULATION_NAMES = (
    *_MOMENTS,
    *_OF_TWO,
    *_OF_EVENTS,
    *_COMBINED,
    "newObservation",
    "sampleSize",
    "populationMember",
    "soleUnknown",
    "sampleProportion",
    "successChance",
    "successCount",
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
        case "firstVariable" | "secondVariable", [] if len(events := _events(model)) == 2:
            return events[word.name == "secondVariable"]
        case "sampleGap", [first, second] if index_of(first) and index_of(second):
            return t.Add((t.Reduce("mean", first), t.Neg(t.Reduce("mean", second))))
        case "populationMember", [member] if index_of(member) or not _has_statistics(model):
            return member
        case "soleUnknown", _ if len(letters := unknowns(model)) == 1:
            return letters[0]
        case "varianceRatio", [first, second]:
            return t.Div(_moment("Var", first, model), _moment("Var", second, model))
        case "firstVariable" | "secondVariable", [first, second] if not _has_statistics(model):
            return first if word.name == "firstVariable" else second
        case name, [first, _, *_] if name in _COMBINED and not (_has_statistics(model) or index_of(first)):
            terms = tuple(members)
            mean = t.Div(t.Add(terms), t.Num(str(len(terms))))
            combined = {"theirSum": t.Add(terms), "theirProduct": t.Mul(terms), "theirMean": mean}
            combined["theirSquares"] = t.Add(tuple(t.Pow(each, t.Num("2")) for each in terms))
            return combined.get(name) or t.Call(name[5:].lower(), terms)
        case "successCount", [member] if _of_trials(member, members[member]):
            return t.Reduce("sum", member) if index_of(member) else member
        case "theirSquares", [member] if index_of(member):
            return t.Reduce("sum", t.Pow(member, t.Num("2")))
        case "sampleProportion" | "successChance", [member] if found := _of_trials(member, members[member]):
            return found[word.name == "successChance"]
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


def _of_trials(member: t.Sym, law: s.Distributed | None) -> tuple[t.Node, t.Node] | None:
    """The share of successes, and their probability."""
    arguments = law.law.args if law else ()
    values = {
        each.operands[0].name
        if isinstance(each, t.Rel) and isinstance(each.operands[0], t.Sym)
        else place: each.operands[-1] if isinstance(each, t.Rel) else each
        for place, each in enumerate(arguments)
    }
    chance = values.get("prob") or values.get("p")
    match law and family_name(law.law.name):
        case "Bernoulli" if index_of(member) and (chance := chance or values.get(0)):
            return t.Reduce("mean", member), chance
        case "Binomial" if not index_of(member) and (chance := chance or values.get(1)):
            trials = values.get("trials") or values.get("n") or values.get(0)
            return (t.Div(member, trials), chance) if trials else None
    return None


def has_unknown_spread(model: Statements) -> bool:
    """Whether every law is normal, with a variance that is not known."""
    laws, free = laws_in(model), set(names_in(unknowns(model)))
    spreads = (_parameter_for("Var", each.law) or _parameter_for("SD", each.law) for each in laws)
    are_normal = all(family_name(each.law.name) == "Normal" for each in laws)
    return bool(laws) and are_normal and all(each and free & set(names_in([each])) for each in spreads)


def _equations(model: Statements) -> dict[t.Node, t.Node]:
    stated = (each.relation for each in model if isinstance(each, s.Fact) and each.relation.signs == ("=",))
    return {each.operands[0]: each.operands[1] for each in stated}


def _members(model: Statements) -> dict[t.Sym, s.Distributed | None]:
    """Each observable variable or sample, with its law if it has one."""
    lawful = {name: law for law in laws_in(model) for name in law.names if name.name.isupper()}
    means = (
        call.args[0] for call in _equations(model) if isinstance(call, t.Call) and call.name in ("E", "Var")
    )
    return {**lawful} or dict.fromkeys(each for each in means if isinstance(each, t.Sym))


def _events(model: Statements) -> tuple[t.Node, ...]:
    chances = (call for call in _equations(model) if isinstance(call, t.Call) and call.name == "P")
    return tuple(name for name in names_in(chances) if name.name not in _OF_EVENTS)


def _of_events(name: str, events: tuple[t.Node, ...]) -> t.Node:
    def alone(chosen: tuple[t.Node, ...]) -> t.Node:
        return t.Logic("and", tuple(each if each in chosen else t.Logic("not", (each,)) for each in events))

    if count := {"oneOfEvents": 1, "twoOfEvents": 2}.get(name):
        ways = tuple(map(alone, combinations(events, count)))
        return t.Logic("or", ways) if ways[1:] else ways[0]
    return t.Logic("or" if name == "anyOfEvents" else "and", events)


def _has_statistics(model: Statements) -> bool:
    return any(
        isinstance(name, t.Sym) and name.name.isupper() and getattr(body, "name", "") not in _COMBINED
        for name, body in _equations(model).items()
    )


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
    arguments += [body for name, body in _equations(model).items() if index_of(name)]
    keywords = [each.operands[0] for each in arguments if isinstance(each, t.Rel) and each.signs == ("=",)]
    taken = {*names_in(settled), *_equations(model), *keywords}
    letters = (name for name in names_in(arguments) if name not in taken and not index_of(name))
    free = [name for name in letters if name.name.lower() not in variables and name.name not in _CONSTANTS]
    squares = [*arguments, *(each.operands[-1] for each in arguments if isinstance(each, t.Rel))]
    return [t.Pow(name, t.Num("2")) if t.Pow(name, t.Num("2")) in squares else name for name in free]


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
        parts = list(t.walk(law))
        has_points = any(isinstance(each, t.Rel) and "=" in each.signs for each in parts)
        has_steps = any(
            getattr(each, "name", "") in ("cases", "floor", "ceil", "indicator") for each in parts
        )
        return law.name == "pdf" or (law.name == "cdf" and not has_points and not has_steps)
    return not family.discrete and not any(isinstance(each, t.Group) for each in law.args)
