"""What `the population mean`, `a new observation` and `the parameter` are in a model."""

from __future__ import annotations

from derive.errors import InputError
from derive.model.spellings import Statements, index_of, laws_in, names_in
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import FAMILIES, family_name

MOMENTS = {"populationMean": "E", "populationVariance": "Var", "populationSD": "SD"}
NEW, SIZE = "newObservation", "sampleSize"
POPULATION_NAMES = (*MOMENTS, NEW, SIZE)
_KEYWORDS = {"E": ("mean",), "Var": ("variance", "var"), "SD": ("sd",)}
_CONSTANTS = ("e", "pi", "n", "oo", "otherwise")


def of_population(word: t.Sym, model: Statements) -> t.Node:
    laws = [law for law in laws_in(model) if any(name.name.isupper() for name in law.names)]
    facts = {
        each.relation.operands[0]: each.relation.operands[-1] for each in model if isinstance(each, s.Fact)
    }
    members = [name for law in laws for name in law.names]
    means = (call.args[0] for call in facts if isinstance(call, t.Call) and call.name == "E")
    members = members or [each for each in means if isinstance(each, t.Sym)]
    law = laws[0] if laws else None
    if len(members) != 1 or (word.name == NEW and not index_of(members[0])):
        mend = "Name it, as in: a confidence interval for mu, or Distribution[X_{n+1} | X]."
        raise InputError("It is not clear which variable is meant.", mend, word.span)
    [member] = members
    size = (law and law.size) or (t.Sym("n") if index_of(member) else t.Num("1"))
    if word.name == SIZE:
        return size
    if word.name == NEW:
        after = t.Num(str(int(size.value) + 1)) if isinstance(size, t.Num) else t.Add((size, t.Num("1")))
        return t.Sym(member.name, after)

    def stated(question: str) -> t.Node | None:
        return facts.get(t.Call(question, (member,))) or (law and _parameter_for(question, law.law))

    match MOMENTS[word.name], stated("Var"):
        case "SD", t.Pow(deviation, t.Num("2")):
            return deviation
    return stated(MOMENTS[word.name]) or t.Call(MOMENTS[word.name], (member,), span=word.span)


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
    sides = (each.relation for each in model if isinstance(each, s.Fact) and each.relation.signs == ("=",))
    arguments = [argument for law in laws for argument in law.law.args]
    keywords = [each.operands[0] for each in arguments if isinstance(each, t.Rel) and each.signs == ("=",)]
    taken = {*names_in(settled), *(each.operands[0] for each in sides), *keywords}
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
