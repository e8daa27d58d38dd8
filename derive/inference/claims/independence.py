"""Whether events, or two random variables, are independent."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product

import sympy as sp

from derive.algebra.centring import centred
from derive.algebra.sums import Obs, Reduction, depends, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import Undefined, Unsolved
from derive.inference.claims.ruling import Ruling, quietly, ruling, settings, trial_values, vanishes
from derive.notation.joining import listing
from derive.probability.conditioning import Condition, is_discrete, joint_under
from derive.probability.dependence import Setting
from derive.probability.facts import event_names
from derive.probability.moments import read_statistic
from derive.probability.sampling_forms import NotNormal, covariance, linear_form
from derive.syntax import tree as t
from derive.work import Work, tree

MOST_EVENTS = 4
PLACES = tuple(
    map(sp.Rational, ("0.7", "0.2", "0.45", "1.3", "1.9", "3.1", "-0.7", "-0.2", "6.3", "-2.3", "23.7"))
)
COUNTS = tuple(map(sp.Integer, (0, 1, 2, 3, 4, 5, -1, -2, 10)))
SOME_MEMBERS = tuple(sp.Dummy(name, integer=True, positive=True) for name in "jk")


def independent(call: t.Call, work: Work) -> Ruling:
    events = [_is_event(each, work) for each in call.args]
    if all(events) and len(events) <= MOST_EVENTS:
        return _of_events(call.args, work)
    if any(events) or len(events) > 2:
        raise Unsolved(f"Independence is decided for two variables, or for up to {MOST_EVENTS} events.")
    first, second = (read_statistic(each, work) for each in call.args)
    if not all(map(work.problem.is_random, (first, second))):
        raise Unsolved("One of the two is not random. State its law.")
    setting = Setting(work.problem)
    work.require(*setting.distinct_members(first, second))
    if setting.independent(first, second):
        work.say("They are functions of separate variables, which the model makes independent.")
        return ruling(True, None, None, "{} and {} are independent.", *call.args)
    for route in (_jointly_normal, _by_table, _by_densities, _by_covariance):
        with work.attempt(), suppress(Undefined):
            return route(call, sp.Tuple(first, second), work)
    raise Unsolved("No joint law was found to factorise, and no covariance was shown to differ from 0.")


def _is_event(node: t.Node, work: Work) -> bool:
    return isinstance(node, t.Rel | t.Logic) or event_names(t.Call("P", (node,)), work.problem) is not None


def _is_nil(quantity: sp.Expr, work: Work) -> bool:
    """Independence is a property of one law, so the parameters take their numbers."""
    return vanishes(
        quantity, work, replace(work.problem, at=_law_numbers(work), data=work.problem.covariate_data)
    )


def _in_general(gap: sp.Expr, work: Work) -> str:
    return " in general" * (0 in work.problem.signs.possible(substitute(gap, work.problem.at)))


def _of_events(events: tuple[t.Node, ...], work: Work) -> Ruling:
    """Every subset must obey the product rule."""
    pair = ("{} and {}", *events) if len(events) == 2 else ("{}", listing(list(events)))
    for subset in (each for size in range(2, len(events) + 1) for each in combinations(events, size)):
        both, singles = t.Call("P", (t.Logic("and", subset),)), [t.Call("P", (each,)) for each in subset]
        joint, *chances = (work.read(each) for each in (both, *singles))
        if work.sign != "=":
            raise Unsolved("The probabilities are only approximate, so they decide nothing.")
        multiplied, value = t.Mul(tuple(singles)), tidy(sp.Mul(*chances), work.problem.signs)
        chain = work.chain(multiplied).equals(t.Mul(tuple(map(tree, chances))), "put in the probabilities")
        chain.equals(value, "multiply")
        if not _is_nil(joint - value, work):
            sentence = f" are not independent{_in_general(joint - value, work)}, since {{}} but {{}}."
            lines = t.relation(both, "=", tree(joint)), t.relation(multiplied, "=", tree(value))
            return ruling(False, both, joint, pair[0] + sentence, *pair[1:], *lines)
    every = ", and likewise for each smaller set" * (len(events) > 2)
    line = t.relation(both, "=", multiplied)
    return ruling(True, both, joint, f"{pair[0]} are independent, since {{}}{every}.", *pair[1:], line)


def _roots(statistic: sp.Expr, work: Work) -> Iterator[sp.Expr]:
    """The normal combinations of which it is a function."""
    if not work.problem.is_random(statistic):
        return
    try:
        linear_form(statistic, work.problem)
        yield statistic
    except NotNormal:
        if isinstance(statistic, sp.Symbol | Obs):
            raise
        for part in (statistic.body,) if isinstance(statistic, Reduction) else statistic.args:
            yield from _roots(part, work)


def _jointly_normal(call: t.Call, pair: sp.Tuple, work: Work) -> Ruling:
    if [list(_roots(each, work)) for each in pair] == [[each] for each in pair]:
        value = quietly(question := t.Call("Cov", call.args), work)
        if _is_nil(value, work):
            sentence = "{} and {} are independent, since they are jointly normal with covariance 0."
            return ruling(True, question, value, sentence, *call.args)
        return _correlated(call, question, value, work)
    for form in (pair, sp.Tuple(*map(centred, pair))):
        roots = list(product(*(dict.fromkeys(_roots(each, work)) for each in form)))
        if all(_are_uncorrelated(first, second, work) for first, second in roots):
            for first, second in roots:
                line = t.relation(t.Call("Cov", (tree(first), tree(second))), "=", tree(0))
                work.claim(line, "each shared variance times its two weights")
            sentence = (
                "{} and {} are independent. They are functions of jointly normal variables with covariance 0."
            )
            return ruling(True, None, None, sentence, *call.args)
    raise Unsolved("Their normal parts are correlated.")


def _are_uncorrelated(first: sp.Expr, second: sp.Expr, work: Work) -> bool:
    """For every member that a free index may be: the other's own, one that is named, or any other."""
    problem = work.problem
    indices = {each.index for each in problem.variables if each.index is not None}
    forms = [linear_form(each, problem) for each in (first, second)]
    named = [member for form in forms for member in form.members if member not in indices]
    if any(depends(member, *indices) for member in named):
        return False
    instances = []
    for form in forms:
        free = [each for each in form.members if each in indices]
        if free[1:]:
            return False
        instances.append([form.at(free[0], each) for each in (*SOME_MEMBERS, *named)] if free else [form])
    return all(is_zero(covariance(a, b, problem), problem.signs) for a, b in product(*instances))


def _correlated(call: t.Call, question: t.Call, value: sp.Expr, work: Work) -> Ruling:
    what = "their covariance" if question.args == call.args else "this covariance of functions of them"
    sentence = f"{{}} and {{}} are not independent{_in_general(value, work)}, since {what} is not 0."
    return ruling(False, question, value, sentence, *call.args)


def _by_covariance(call: t.Call, pair: sp.Tuple, work: Work) -> Ruling:
    """Functions of independent variables are uncorrelated, and squares are the first to try."""
    for powers in product((1, 2), repeat=2):
        operands = (
            each if k == 1 else t.Pow(each, tree(k)) for each, k in zip(call.args, powers, strict=True)
        )
        question = t.Call("Cov", tuple(operands))
        with work.attempt(), suppress(Undefined):
            if not _is_nil(value := quietly(question, work), work):
                return _correlated(call, question, value, work)
            if powers != (1, 1):
                raise Unsolved("This covariance shows nothing.")
    raise Unsolved("No covariance differs from 0.")


def _by_table(call: t.Call, pair: sp.Tuple, work: Work) -> Ruling:
    if pair.has(Reduction) or not all(is_discrete(each, work.problem) for each in pair):
        raise Unsolved("There is no table.")
    branches = joint_under(pair, Condition.of(None, work.problem), work)
    joint: dict[sp.Tuple, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for branch in branches:
        if branch.ranges or not all(each.is_number for each in branch.of(pair)):
            raise Unsolved("There is no table.")
        joint[branch.of(pair)] += branch.weight * branch.density
    signs = work.problem.signs
    rows, columns = (
        {
            v: tidy(sp.Add(*(m for cell, m in joint.items() if cell[k] == v)), signs)
            for v in sorted({c[k] for c in joint})
        }
        for k in (0, 1)
    )
    body = [[a, *(tidy(joint[sp.Tuple(a, b)], signs) for b in columns), rows[a]] for a in rows]
    header = [call.args[0], *(t.relation(call.args[1], "=", tree(b)) for b in columns), "total"]
    work.table("The joint probabilities and their margins", header, [*body, ["total", *columns.values(), 1]])
    for a, b in product(rows, columns):
        if not _is_nil(joint[sp.Tuple(a, b)] - rows[a] * columns[b], work):
            events = tuple(t.relation(name, "=", tree(v)) for name, v in zip(call.args, (a, b), strict=True))
            both, apart = (
                t.Call("P", (t.Logic("and", events),)),
                t.Mul(tuple(t.Call("P", (e,)) for e in events)),
            )
            mass, value = tidy(joint[sp.Tuple(a, b)], signs), tidy(rows[a] * columns[b], signs)
            work.chain(both).equals(mass, "from the table")
            work.chain(apart).equals(t.Mul((tree(rows[a]), tree(columns[b]))), "its margins").equals(
                value, "multiply"
            )
            sentence = (
                f"{{}} and {{}} are not independent{_in_general(mass - value, work)}, since {{}} but {{}}."
            )
            lines = t.relation(both, "=", tree(mass)), t.relation(apart, "=", tree(value))
            return ruling(False, both, mass, sentence, *call.args, *lines)
    sentence = "{} and {} are independent, since every entry of the table is the product of its margins."
    return ruling(True, None, None, sentence, *call.args)


def _points(call: t.Call, work: Work) -> list[t.Sym]:
    """Each name's lower case, where that is no parameter."""
    taken = {t.Sym(each.name) for each in work.problem.law_letters | set(work.problem.at) if each.is_Symbol}
    taken |= {each.name for each in work.problem.definitions.values()}
    points: list[t.Sym] = []
    for name in call.args:
        own = [t.Sym(name.name.lower())] if isinstance(name, t.Sym) and not (name.sub or name.accent) else []
        points.append(next(each for each in (*own, *map(t.Sym, "uvwst")) if each not in (*taken, *points)))
    return points


def _by_densities(call: t.Call, pair: sp.Tuple, work: Work) -> Ruling:
    sources = {each for each in (*pair.atoms(Obs), *pair.free_symbols) if work.problem.is_random(each)}
    if pair.has(Reduction) or len(sources - {each.base for each in pair.atoms(Obs)}) < 2:
        raise Unsolved("No joint density is derived for statistics, or for two functions of one variable.")
    names, conditions = _points(call, work), list(work.conditions)
    questions = [t.Call("Density", (t.Group(call.args), t.Group(tuple(names))))]
    questions += [t.Call("Density", each) for each in zip(call.args, names, strict=True)]
    formulas = [work.ask(each).formula for each in questions]
    if work.conditions != conditions or not all(formulas):
        raise Unsolved("The densities hold only under conditions.")
    # Letters with assumptions would swallow the ends of the support.
    letters = [work.problem.symbols.fresh([f"point{k}"]) for k in (1, 2)]
    free: dict[t.Node, t.Node] = dict(zip(names, map(tree, letters), strict=True))
    back = {new: old for old, new in free.items()}
    joint, first, second = (work.read(t.swap(each, free)) for each in formulas if each)
    inner = [formula for each in (joint, first, second) if (formula := _on_support(each)) is not None]
    if len(inner) == 3:
        own = dict(zip(letters, map(work.read, names), strict=True))
        gap = substitute(inner[0] - inner[1] * inner[2], own)
        if is_zero(substitute(gap, _law_numbers(work)), work.problem.signs):
            # Both have mass 1, so the product has none left for outside the joint support.
            shown = [t.swap(tree(each), back) for each in inner]
            line = t.relation(t.Mul(tuple(shown[1:])), "=", shown[0])
            if is_zero(gap, work.problem.signs):
                work.claim(line, "the product of the marginals is the joint law")
            sentence = "{} and {} are independent, since their joint law is the product of the marginals."
            return ruling(True, questions[0], formulas[0], sentence, *call.args)
    point, values = _unequal_point((joint, first, second), letters, pair, work)
    place = t.swap(settings(point), back)
    multiplied = t.relation(t.Mul((tree(values[1]), tree(values[2]))), "=", tree(tidy(values[1] * values[2])))
    work.say("At {} the joint law is {}, but the marginals give {}.", place, values[0], multiplied)
    why = "their joint law is not the product of the marginals"
    why = "their support is not a product of two ranges" if values[0] == 0 else why
    general = " in general" * (len(point) > 2)
    return ruling(
        False,
        questions[0],
        formulas[0],
        f"{{}} and {{}} are not independent{general}, since {why}.",
        *call.args,
    )


def _law_numbers(work: Work) -> dict[sp.Expr, sp.Expr]:
    return {name: value for name, value in work.problem.at.items() if name.is_Symbol}


def _on_support(density: sp.Expr) -> sp.Expr | None:
    """Its formula, where it has only one."""
    formulas = (
        [each for each, _ in density.args if each != 0] if isinstance(density, sp.Piecewise) else [density]
    )
    return formulas[0] if len(formulas) == 1 and not formulas[0].has(sp.Piecewise) else None


def _unequal_point(
    densities: tuple[sp.Expr, ...], letters: list[sp.Symbol], pair: sp.Tuple, work: Work
) -> tuple[dict[sp.Expr, sp.Expr], list[sp.Expr]]:
    """For densities the whole neighbourhood must differ, since a single point has no probability."""
    fixed, whole = _law_numbers(work), sp.Tuple(*densities)
    others = sorted(whole.free_symbols - {*letters, *fixed}, key=str)
    chosen = next(trial_values(others, work.problem, fixed), {})
    whole = substitute(whole, {**fixed, **chosen})
    discrete = [is_discrete(each, work.problem) for each in pair]
    nudges = list(
        product(*((0,) if each else (sp.Rational(-1, 997), sp.Rational(1, 991)) for each in discrete))
    )

    def at(*place: sp.Expr) -> list[sp.Expr]:
        return list(whole.subs(dict(zip(letters, place, strict=True))))

    def differs(values: list[sp.Expr]) -> bool:
        gap = (values[0] - values[1] * values[2]).evalf(30)
        return bool(gap.is_Number and gap.is_finite and abs(gap) > 1e-12)

    found = None
    for a, b in product(*(COUNTS if each else PLACES for each in discrete)):
        values = at(a, b)
        if (found is None or values[0] == 0) and differs(values):
            nearby = [at(a + c, b + d) for c, d in nudges]
            if not all(differs(each) and (each[0] == 0) == (values[0] == 0) for each in nearby):
                continue
            found = {**chosen, letters[0]: a, letters[1]: b}, values
            if values[0] == 0:
                break
    if found is None:
        raise Unsolved("No point was found at which the product fails.")
    return found
