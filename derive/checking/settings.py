"""The statements under which a link is tried: those made, and those that the writer may have taken as read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from derive.checking.entries import defined_name
from derive.checking.ledger import Ledger, Statements
from derive.checking.letters import calls, has, is_member, letters, name_of, parts, symbols
from derive.checking.quantiles import STANDARD_NORMAL, with_quantiles
from derive.checking.shapes import implied_shapes
from derive.steps import Words
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.verify.meaning.building import inferred_in
from derive.verify.meaning.moments import MOMENTS
from derive.work import words

WITH_VALUES = ("It holds with the numbers given earlier.",)
Z, ALPHA = t.Sym("Z"), t.Sym("alpha")
_NOISE = ("epsilon", "eps", "e", "u")
_SCALES = ("sigma", "tau", "s", "n", "m")


class Setting(NamedTuple):
    """Where it rests on a `guess`, a link that holds is left undecided."""

    statements: Statements
    note: Words = ()
    guess: bool = False


def stated(claim: t.Node, ledger: Ledger, is_solved: bool = False) -> Statements:
    """With what the prose says of moments and of independence, the shapes that products imply, and a standard Z."""
    statements = ledger.statements_about(claim)
    is_slope = has(claim, t.Derivative) or any(call.primes for call in parts(claim, t.Apply))
    if (is_slope or is_solved) and not calls(claim, *MOMENTS):
        statements = _with_responses_fixed(statements)
    if is_slope and ledger.heard.has_fixed_weights:
        statements = tuple(
            each for each in statements if not ((name := defined_name(each)) and is_member(name))
        )
    if Z in lawless(claim, ledger) and thresholded(claim) and not ledger.basis(t.Call("E", (Z,))):
        statements += (s.Distributed((Z,), STANDARD_NORMAL),)
    if (
        ALPHA in t.walk(claim)
        and not ledger.knows(ALPHA)
        and (calls(claim, "P", "Phi") or with_quantiles(claim) != claim)
    ):
        statements += (s.Fact(t.Rel((t.Num("0"), ALPHA, t.Num("1")), ("<", "<"))),)
    statements = _of_one_sample(claim, _without_fixed_unknowns(claim, statements, ledger), ledger)
    described = [
        each
        for each in _customary_moments(claim, ledger)
        if each.relation.operands[1] in ledger.heard.described
    ]
    return (
        *statements,
        *described,
        *_independence(claim, statements, ledger),
        *implied_shapes(claim, statements),
    )


def _without_fixed_unknowns(claim: t.Node, statements: Statements, ledger: Ledger) -> Statements:
    """With no prior stated, the data's law would make a constant of the parameter in `E[theta | x]`."""
    unknown = {name for name in inferred_in(claim) if not ledger.is_random(name)}
    return tuple(
        each
        for each in statements
        if not isinstance(each, s.Distributed) or unknown.isdisjoint(symbols(each.law))
    )


def _with_responses_fixed(statements: Statements) -> Statements:
    """`y = signal + noise` is a model: y is data, and does not move with the parameters."""

    def is_response(statement: s.Statement) -> bool:
        match statement:
            case s.Fact(t.Rel((t.Sym() as response, t.Add((*_, t.Sym() as noise))), ("=",))):
                has_law = any(isinstance(law, s.Distributed) and noise in law.variables for law in statements)
                return noise.name in _NOISE and not (has_law and is_member(noise) and response.name.isupper())
        return False

    return tuple(each for each in statements if not is_response(each))


def with_values(statements: Statements, claim: t.Node, ledger: Ledger) -> Statements:
    """With the numbers that the document gave to the letters at hand."""
    wanted = letters(claim, *statements) | {"n"}
    values = {
        name: value
        for name, value in ledger.values.items()
        if letters(name) <= wanted and not has(value, t.Matrix)
    }
    if not values:
        return statements
    data = [s.Data(name, value.items) for name, value in values.items() if isinstance(value, t.Group)]
    settled = {
        *values,
        *(
            t.Sym(name.name, t.Sym("i"))
            for name in values
            if isinstance(name, t.Sym) and isinstance(values[name], t.Group)
        ),
    }
    kept = (
        each for each in statements if not (isinstance(each, s.Fact) and each.relation.operands[0] in settled)
    )
    numbers = tuple(
        t.relation(name, "=", value) for name, value in values.items() if not isinstance(value, t.Group)
    )
    return (*kept, *data, *[s.Values("at", numbers)] * bool(numbers))


def settings(claim: t.Rel, statements: Statements, ledger: Ledger, closed: bool) -> Iterator[Setting]:
    positive = _positive(claim, statements)
    extras: list[tuple[Sequence[s.Statement], str]] = [
        (
            [each for name, each in positive.items() if name.name in _SCALES],
            "A scale or a size is taken to be positive.",
        ),
        ([] if closed else _customary_moments(claim, ledger), "μ is taken for a mean and σ² for a variance."),
    ]
    offered = [([each for each in extra if each not in statements], note) for extra, note in extras]
    offered = [(extra, note) for extra, note in offered if extra]
    yield from (Setting((*statements, *extra), (note,)) for extra, note in offered)
    fullest = (*statements, *(statement for extra, _ in offered for statement in extra))
    if len(offered) > 1:
        yield Setting(fullest, (" ".join(note for _, note in offered),))
    if (valued := with_values(fullest, claim, ledger)) != fullest:
        yield Setting(valued, WITH_VALUES)
    if closed:
        return
    events = tuple(
        dict.fromkeys(name for call in calls(claim, "P") if not has(call, t.Rel) for name in symbols(call))
    )
    general = tuple(each for each in statements if defined_name(each) or isinstance(each, s.Shaped))
    if ledger.heard.mentions("disjoint", "exclusive", "partition") and len(events) > 1:
        yield Setting((*general, s.Declared(events, "disjoint")), ("It holds for disjoint events.",))
    has_small_variables = any(
        name.name.islower() and ledger.basis(t.Call("E", (name,))) and not ledger.is_parameter(name)
        for call in calls(claim, *MOMENTS)
        for name in symbols(call)
    )
    if general != statements and claim.signs != ("<=>",) and not (thresholded(claim) or has_small_variables):
        yield Setting(general)
    yield from _under_null(claim, fullest, ledger)
    yield from _as_covariate(claim, statements)
    yield from _second_sample(claim, statements, ledger)
    if needed := [each for each in positive.values() if each not in fullest]:
        yield Setting((*fullest, *needed), words("It holds with {}.", t.Group(tuple(needed), "")))
    counts = [
        name
        for name in dict.fromkeys(symbols(claim))
        if t.key(name) in tuple("jkmnrstxy") and not ledger.knows(name)
    ]
    if counts and calls(claim, "P"):
        whole = [
            s.Declared(tuple(counts), "integer"),
            *(s.Fact(t.relation(name, ">", t.Num("0"))) for name in counts),
        ]
        yield Setting((*fullest, *whole), words("It holds for whole {}.", t.Group(tuple(counts), "")))


def thresholded(claim: t.Node) -> list[t.Call]:
    """The chances of events such as `X <= a`. With no law, they are tried with no mass on the threshold."""
    return [call for call in calls(claim, "P") if has(call, t.Rel)]


def _second_sample(claim: t.Rel, statements: Statements, ledger: Ledger) -> Iterator[Setting]:
    """In a ratio of the likelihoods of x and y, both have the one law that is stated."""
    points = (
        each for call in parts(claim, t.Apply) for each in call.args if each in (t.Sym("x"), t.Sym("y"))
    )
    for point in (each for each in points if len(ledger.laws) == 1 and not ledger.law_of(each)):
        variable = replace(ledger.laws[0].names[0], name=t.key(point).upper())
        yield Setting((*statements, replace(ledger.laws[0], variables=(variable,))))


def _as_covariate(claim: t.Rel, statements: Statements) -> Iterator[Setting]:
    """An x_i inside a moment may be a fixed covariate, and the law of X_i left over from an earlier problem."""
    definitions = [each for each in statements if defined_name(each)]
    used = {name.name for name in symbols(t.Group((claim, *definitions)))}
    for law in (each for each in statements if isinstance(each, s.Distributed) and calls(claim, *MOMENTS)):
        name = law.names[0]
        if is_member(name) and name.name not in used and name.name.lower() in used:
            note = (
                f"It holds only if {name.name.lower()} is a fixed covariate, not the sample stated earlier."
            )
            yield Setting(tuple(each for each in statements if each != law), (note,), guess=True)


def _positive(claim: t.Rel, statements: Statements) -> dict[t.Sym, s.Statement]:
    """Only a root, a power, a modulus, an integral or an inequality can turn on a sign."""
    has_power = any(not isinstance(power.exponent, t.Num) for power in parts(claim, t.Pow))
    has_order = any(sign[0] in "<>" and sign != "<=>" for each in parts(claim, t.Rel) for sign in each.signs)
    if not (
        has_power
        or has_order
        or has(claim, t.Integral)
        or calls(claim, "sqrt", "abs", "SD", "Corr", "log", "Phi")
    ):
        return {}
    taken = {defined_name(each) for each in statements} | {each.variable for each in parts(claim, t.Integral)}
    taken |= {name for each in statements if isinstance(each, s.Distributed) for name in each.variables}
    names = (name for name in symbols(claim) if name not in taken and not is_member(name))
    return {
        name: s.Fact(t.relation(name, ">", t.Num("0")))
        for name in names
        if name.name.islower() and name.name != "mu"
    }


def rests_on_independence(claim: t.Node, ledger: Ledger) -> bool:
    """Whether it asks about several members of a sample that the words say are dependent."""
    if not ledger.heard.has_dependence:
        return False
    samples = {name.name for law in ledger.laws for name in law.names if name.sub in (t.Sym("i"), t.Sym("j"))}
    for call in calls(claim, *MOMENTS):
        whole = t.Group((call, *(each.statement for each in ledger.basis(call) if each.kind == "definition")))
        members = {name for name in symbols(whole) if name.name in samples}
        is_total = has(whole, t.Reduce, t.Dots) or any(name.accent == "bar" for name in members)
        is_linear = call.name == "E" and not has(call, t.Mul, t.Pow)
        if not is_linear and (len(members) > 1 or (members and is_total)):
            return True
    return False


def lawless(claim: t.Node, ledger: Ledger) -> list[t.Sym]:
    """The variables inside the claim's expectations that have no law, each sample under its usual index."""
    inside = [name for call in calls(claim, *MOMENTS) for name in symbols(call)]
    inside += [
        name
        for entry in ledger.basis(*inside)
        if entry.kind == "definition"
        for name in symbols(entry.statement)
    ]
    names = [
        name
        for name in inside
        if name.name.isupper() and not ledger.definition(name) and not ledger.law_of(name)
    ]
    is_sample = {name.name for name in names if name.accent == "bar" or name.sub == t.Sym("i")}
    return list(
        dict.fromkeys(t.Sym(name.name, t.Sym("i")) if name.name in is_sample else name for name in names)
    )


def _customary_moments(claim: t.Node, ledger: Ledger) -> list[s.Fact]:
    """`mu_X` is the mean of X; a bare `mu` is that of the one variable at hand."""
    names = [
        name for name in dict.fromkeys(symbols(claim)) if name.name in ("mu", "sigma") and not name.accent
    ]
    variables = lawless(claim, ledger) if names else []
    facts = []
    for name in (name for name in names if not ledger.knows(name)):
        label = name.sub.name.upper() if isinstance(name.sub, t.Sym) else None
        is_only = name.sub is None and len(letters(*variables)) == 1
        for owner in (each for each in variables if each.name == label or is_only):
            question, value = ("E", name) if name.name == "mu" else ("Var", t.Pow(name, t.Num("2")))
            facts.append(s.Fact(t.relation(t.Call(question, (owner,)), "=", value)))
    rho = next((name for name in symbols(claim) if name.name == "rho" and not ledger.knows(name)), None)
    if rho and len(facts) == len(variables) == 2:
        spreads = (
            each.relation.operands[1].base for each in facts if isinstance(each.relation.operands[1], t.Pow)
        )
        facts.append(s.Fact(t.relation(t.Call("Cov", tuple(variables)), "=", t.Mul((rho, *spreads)))))
    return [fact for fact in facts if not ledger.entry_of(fact)]


def _independence(claim: t.Node, statements: Statements, ledger: Ledger) -> list[s.Statement]:
    if not ledger.heard.has_independence:
        return []
    variables = lawless(claim, ledger)
    related = [set(symbols(call)) for each in statements for call in calls(each, "Cov", "Corr", "P")]
    if not variables or any(set(pair) <= names for pair in combinations(variables, 2) for names in related):
        return []
    return [s.Declared(tuple(variables), "independent")]


def _under_null(claim: t.Rel, statements: Statements, ledger: Ledger) -> Iterator[Setting]:
    for entry in ledger.entries.values():
        if (
            isinstance(entry.statement, s.Hypothesis)
            and entry.statement.name == "H0"
            and (calls(claim) or claim.signs == ("~",))
        ):
            claims = [
                each for each in entry.statement.claims if isinstance(each, t.Rel) and each.signs == ("=",)
            ]
            facts = [s.Fact(each) for each in claims if name_of(each.operands[0])]
            yield from [Setting((*statements, *facts), ("It holds under the null hypothesis.",))] * bool(
                facts
            )


def _of_one_sample(claim: t.Node, statements: Statements, ledger: Ledger) -> Statements:
    """A likelihood is that of the sample which it mentions, where the others share no parameter with it."""
    laws = [each for each in statements if isinstance(each, s.Distributed)]
    laws = [law for law in laws if all(name.name.isupper() for name in symbols(law.variables[0]))]
    if len(laws) < 2 or ledger.is_closed or not calls(claim, "Likelihood", "LogLik", "Fisher"):
        return statements
    own = [law for law in laws if letters(law) & letters(claim) - {"n"}] or laws[-1:]
    return tuple(each for each in statements if each in own or each not in laws)
