"""EM for a mixture: the complete-data likelihood, the E step's weights, and the M step by the optimiser."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import sympy as sp

from derive.algebra.ranges import Range
from derive.algebra.signs import Signs
from derive.algebra.sums import Mean, Obs, Total, depends, substitute
from derive.algebra.tidy import constant_and_rest, length, product_of, tidy
from derive.errors import InputError, Unsolved
from derive.inference.bayes.kernel import log_terms, without_constants
from derive.inference.likelihood.factors import (
    Power,
    powers_as_written,
    powers_of,
    simplest_bases,
)  # fmt: skip
from derive.inference.likelihood.product import describe, free_name, unknown_parameters
from derive.inference.optimise.objective import Objective, hat, objective_of, sum_tree
from derive.inference.optimise.optimum import Optimum
from derive.inference.optimise.search import optimise
from derive.model.law import Law
from derive.model.problem import Variable
from derive.notation.joining import added
from derive.syntax import tree as t
from derive.verify.judge import judge
from derive.work import Work, tree, words


@dataclass(frozen=True)
class Component:
    share: sp.Expr
    law: Law
    name: t.Sym
    powers: tuple[Power, ...]
    """Of its share times its density, at the i-th observation, in the objective's letters."""


@dataclass(frozen=True)
class Steps:
    sample: Variable
    name: t.Sym
    """Of the log-likelihood."""
    components: tuple[Component, ...]
    weights: tuple[Obs, ...]
    """One for each component. Of two components, the second's is 1 less the first's, and has no letter."""
    update: Optimum
    """Of the expected complete-data log-likelihood."""

    @property
    def objective(self) -> Objective:
        return self.update.objective


def derive_steps(sample: Variable, work: Work) -> Steps:
    parameters = unknown_parameters(work.problem)
    if not parameters:
        raise InputError("The model has no unknown parameter to estimate.", "Put a letter in its law.")
    blank = objective_of([], parameters, work, free_name(["ell", "l"], work.problem), noun="log-likelihood")
    describe(sample, work)
    with work.section("Log-likelihood"):
        components = _components(sample, blank, work)
        terms = [
            t.Mul((tree(each.share), t.Apply(each.name, (tree(sample.observed[0]),)))) for each in components
        ]
        work.define(
            blank.call,
            _over("sum", t.Call("log", (added(terms),)), sample),
            "the observations are independent",
        )
        work.say("The logarithm of a sum does not split, so the score equations are solved by iteration.")
    with work.supposing(replace(work.problem, data={}, at={})):
        labels = _letters("zcdghk", sample, len(terms), work, ends=True)
        with work.section("If the components were seen"):
            complete = _complete_data(sample, components, terms, labels, blank, work)
        weights = _letters("wvuqrs", sample, len(terms), work)
        with work.section("E step"):
            expected = _expectation(complete, terms, dict(zip(labels, weights, strict=True)), work)
        with work.section("M step"):
            work.say("With the weights held fixed, maximise {}.", expected.call)
            update = _with_unit_weights(optimise(expected, work), weights, sample, work)
    return Steps(sample, blank.name, components, weights, update)


def _over(operation: str, body: t.Node, sample: Variable) -> t.Node:
    assert sample.index is not None
    return t.Reduce(operation, body, t.Sym(sample.index.name), t.Num("1"), tree(sample.size))


def _components(sample: Variable, blank: Objective, work: Work) -> tuple[Component, ...]:
    assert sample.law is not None
    components, letter = [], free_name(["f", "g"], work.problem)
    for (share, law), label in zip(sample.law.components, _subscripts(sample.law), strict=True):
        ends = sp.Tuple(law.support.lower, law.support.upper, *law.support.values)
        if depends(blank.letters.forward(ends), *blank.unknowns):
            raise Unsolved("A component's support depends on a parameter, so EM cannot move it.")
        name, written = replace(letter, sub=t.Num(label)), law.written or tree(law.density)
        where = "" if law.support == sample.law.support or law.table else ", on its own range"
        work.define(t.Apply(name, (tree(law.point),)), written, f"a component{where}")

        def observed(expression: sp.Expr, law: Law = law) -> sp.Expr:
            return blank.letters.forward(substitute(expression, {law.point: sample.observed[0]}))

        if law.table or law.written is None:
            own = powers_of(observed(law.density))
        else:
            own = powers_as_written(written, lambda node: observed(work.read(node)))
        components.append(Component(share, law, name, (*powers_of(observed(share)), *own)))
    return tuple(components)


def _subscripts(law: Law) -> list[str]:
    """The user's own numbering, where the parameters have one."""
    labels = [
        {symbol.name.partition("_")[2] for symbol in part.density.atoms(sp.Symbol)} - {""}
        for _, part in law.components
    ]
    own = [min(each) for each in labels if len(each) == 1 and min(each).isdigit()]
    return own if len(set(own)) == len(labels) else [str(place + 1) for place in range(len(labels))]


def _letters(pool: str, sample: Variable, count: int, work: Work, ends: bool = False) -> tuple[Obs, ...]:
    """New numbers between 0 and 1, or at those `ends`, one of each for every observation."""
    assert sample.index is not None
    symbols, members = work.problem.symbols, []
    for _ in range(count if count > 2 else 1):
        base = symbols.fresh(pool, **{"nonnegative" if ends else "positive": True})
        symbols.indexed[base.name] = sample.index.name
        members.append(Obs(base, sample.index))
        work.problem = work.problem.assuming(members[-1] <= 1 if ends else members[-1] < 1)
    return tuple(members)


def _each(letters: tuple[Obs, ...]) -> tuple[sp.Expr, ...]:
    return letters if len(letters) > 1 else (letters[0], 1 - letters[0])


def _complete_data(
    sample: Variable,
    components: tuple[Component, ...],
    terms: list[t.Mul],
    labels: tuple[Obs, ...],
    blank: Objective,
    work: Work,
) -> Objective:
    assert sample.index is not None
    for label, component in zip(labels, components, strict=False):
        work.say("Let {} be 1 if {} came from {}, and 0 if not.", label, sample.observed[0], component.name)
    signs = Signs(map(blank.letters.forward, work.problem.signs.facts))
    blank = replace(blank, name=replace(blank.name, sub=t.Sym("c")), signs=signs)
    pairs = list(zip(terms, map(tree, _each(labels)), strict=True))
    product = _over("prod", t.Mul(tuple(t.Pow(term, label) for term, label in pairs)), sample)
    name = replace(free_name(["L", "Lambda"], work.problem), sub=t.Sym("c"))
    work.define(replace(blank, name=name).call, product, "each observation keeps its own component's factor")
    logs = added([_over("sum", t.Mul((label, t.Call("log", (term,)))), sample) for term, label in pairs])
    work.define(blank.call, logs, "take logarithms: now they split")
    weighted = tuple(
        _summed(label, term, sample)
        for component, label in zip(components, _each(labels), strict=True)
        for term in log_terms(
            without_constants(simplest_bases(component.powers, sample.index, signs), blank.unknowns, signs)
        )
    )
    ranges = [fact for each in components for fact in _range_facts(each.law, sample)]
    for each, label in zip(components, _each(labels), strict=True):
        if values := each.law.support.values:
            # Only an observation that a table lists can have come from it.
            ranges.append(sp.Or(sp.Eq(label, 0), *(sp.Eq(sample.observed[0], value) for value in values)))
    with work.inside(*ranges):
        line = t.relation(logs, "=", sum_tree([*weighted, t.Sym("const")]))
        check = partial(judge, line, work.problem, tuple(map(tree, blank.unknowns)))
        work.record(line, "put in the components, and set the constants aside", check, continues=True)
    return replace(blank, terms=weighted)


def _range_facts(law: Law, sample: Variable) -> list[sp.Basic]:
    """A component's formula is used only inside its range. A table has no formula to outrun."""
    support = law.support
    return (
        [] if law.table else Range(sample.observed[0], support.lower, support.upper, support.discrete).facts
    )


def _summed(label: sp.Expr, term: sp.Expr, sample: Variable) -> sp.Expr:
    """The sum of label times term, with the factors that all observations share outside."""
    constant, own = constant_and_rest(term, [sample.index])
    return product_of(*sp.Mul.make_args(constant), Total(product_of(label, own), sample.index, sample.size))


def _expectation(complete: Objective, terms: list[t.Mul], weights: dict[Obs, Obs], work: Work) -> Objective:
    for (label, weight), term in zip(weights.items(), terms, strict=False):
        reason = words("the chance that {} is 1, by Bayes' rule at the present parameters", label)
        work.given(t.relation(tree(weight), "=", t.Div(term, added(terms))), reason)
    bases = {label.base: weight.base for label, weight in weights.items()}
    name = free_name(["Q", "R"], work.problem)
    expected = complete.renamed(
        name, tuple(term.xreplace(bases) for term in complete.terms), complete.unknowns
    )
    work.define(
        expected.call,
        sum_tree(expected.terms),
        words("{} is linear in the labels, so each becomes its weight", complete.name),
    )
    return replace(
        expected,
        signs=Signs(map(complete.letters.forward, work.problem.signs.facts)),
        noun="expected log-likelihood",
    )


def _with_unit_weights(update: Optimum, weights: tuple[Obs, ...], sample: Variable, work: Work) -> Optimum:
    """Each observation's weights add to 1, so all of them add to n."""
    totals = [Total(weight, sample.index, sample.size) for weight in _each(weights)]
    means = {Mean(*total.args): total / sample.size for total in totals}
    formulas = {unknown: update.objective.spelled_out(each) for unknown, each in update.formulas.items()}
    for unknown, formula in list(formulas.items()):
        top, bottom = sp.fraction(sp.together(formula.xreplace(means)))
        if bottom.has(*totals[:-1]) and bottom.has(totals[-1]):
            short = tidy(top / sp.expand(bottom.xreplace({totals[-1]: sample.size - sum(totals[:-1])})))
            if length(short) < length(formula):
                formulas[unknown] = short
                name = tree(hat(unknown, work.problem.symbols))
                work.given(t.relation(name, "=", tree(short)), "each observation's weights add to 1")
    return replace(update, formulas=formulas)
