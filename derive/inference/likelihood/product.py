"""The likelihood of the whole sample, and its logarithm."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.freeing import holding
from derive.algebra.functions import Indicator
from derive.algebra.logs import expand_logs
from derive.algebra.signs import Signs
from derive.algebra.solving import Terms
from derive.algebra.sums import Product, Total, depends, split_total, substitute
from derive.algebra.tidy import factored, product_of
from derive.errors import InputError, Unsolved
from derive.inference.likelihood.densities import density_of
from derive.inference.likelihood.description import describe
from derive.inference.likelihood.factors import (
    Power,
    logarithm,
    merged,
    over_sample,
    product_tree,
    simplest_bases,
)
from derive.inference.optimise.domain import as_end, extreme_over_members
from derive.inference.optimise.objective import Letters, Objective, gathered, sum_tree
from derive.model.law import Bound
from derive.model.problem import Problem, Variable, base_of
from derive.notation.joining import multiplied
from derive.syntax import tree as t
from derive.syntax.spelling import unicode
from derive.work import Work, tree


@dataclass(frozen=True)
class Likelihood:
    """The product of the `powers`, wherever the data meet the objective's bounds, and 0 elsewhere."""

    powers: tuple[Power, ...]
    name: t.Sym
    blank: Objective
    """The log-likelihood's setting, as yet with no terms."""
    limits: tuple[sp.Basic, ...]
    """Those bounds, on the extremes of the sample: `max(x_i) <= theta`."""

    @property
    def call(self) -> t.Node:
        return replace(self.blank, name=self.name).call

    def logarithm(self, work: Work) -> Objective:
        """Write the log-likelihood, once for each board."""
        if self not in work.memory.setdefault("logarithms", {}):
            with work.section("Log-likelihood"):
                work.memory["logarithms"] = {**work.memory["logarithms"], self: _take_logs(self, work)}
        return work.memory["logarithms"][self]

    def __hash__(self) -> int:
        return hash((self.powers, self.name))


def unknown_parameters(problem: Problem) -> tuple[sp.Expr, ...]:
    """Those of the observed variables' laws, as typed."""
    laws = [each.law for each in problem.observed_variables if each.law]
    if not laws:
        raise InputError("A likelihood needs a law for the data.", "State one, as in X_i ~ Poisson(lambda).")
    used = {symbol for law in laws for symbol in law.free_symbols}
    return tuple(parameter for parameter in problem.parameters if parameter.free_symbols <= used)


def likelihood_of(
    work: Work,
    parameters: Sequence[sp.Expr] | None = None,
    variables: Sequence[Variable] | None = None,
    title: tuple = ("Likelihood",),
) -> Likelihood:
    """Write the model and its likelihood, as a function of the parameters, once for each board."""
    parameters = unknown_parameters(work.problem) if parameters is None else tuple(parameters)
    if variables is None:
        _refuse_hidden(work.problem)
    variables = work.problem.observed_variables if variables is None else tuple(variables)
    if (memo := ("likelihood", parameters, variables)) not in work.memory:
        work.memory[memo] = _multiply(work, parameters, variables, title)
    return work.memory[memo]


def _multiply(
    work: Work, parameters: tuple[sp.Expr, ...], variables: tuple[Variable, ...], title: tuple
) -> Likelihood:
    problem, symbols = work.problem, work.problem.symbols
    letters = Letters.of(parameters, symbols)
    signs = Signs(map(letters.forward, problem.signs.facts))
    unknowns = tuple(map(letters.forward, parameters))
    for variable in variables:
        describe(variable, work)
    bounds = tuple(
        replace(b, quantity=letters.forward(b.quantity))
        for each in variables
        for b in _support_bounds(each, problem, parameters)
    )
    blank = Objective(
        free_name(["ell", "l"], problem), (), unknowns, signs, letters, bounds=bounds, noun="log-likelihood"
    )
    limits = tuple(_on_extremes(bound, blank, problem) for bound in bounds)
    name = free_name(["L", "Lambda"], problem)
    call = replace(blank, name=name).call
    densities = [density_of(variable, work, letters, unknowns) for variable in variables]
    whole = [_product(node, each) for (node, _), each in zip(densities, variables, strict=True)]
    with work.section(*title):
        single = len(variables) == 1 and variables[0].index is None
        if limits:
            seen = "the observed value" if single else "every observation"
            work.say(
                f"It is 0 unless {seen} is in the support, that is, unless {{}}. There:", _all_of(limits)
            )
        first = multiplied(whole)
        kind = "mass function" if variables[0].law and variables[0].law.discrete else "density"
        reason = f"the {kind} at the observed value" if single else "the observations are independent"
        work.define(call, first, reason)
        powers = [
            over_sample(power, each.index, each.size) if each.index is not None else power
            for (_, found), each in zip(densities, variables, strict=True)
            for power in simplest_bases(found, each.index, signs)
        ]
        powers = merged(powers)
        counts = _counts(powers, variables, work)
        powers = [power._replace(exponent=substitute(power.exponent, counts)) for power in powers]
        chain = work.chain(first, head=call)
        for total, count in counts.items():
            work.define(count, total, "how often this value occurs")
        if not single and unicode(product_tree(powers)) != unicode(first):
            reason = "one factor for each occurrence" if counts else "multiply: the exponents add"
            chain.equals(product_tree(powers), reason)
    abbreviations = {name: total for total, name in counts.items()}
    facts = signs.assuming(*(sp.Ge(count, 0, evaluate=False) for count in abbreviations))
    blank = replace(
        blank, abbreviations=abbreviations, identities=_count_identities(counts, variables), signs=facts
    )
    return Likelihood(tuple(powers), name, blank, limits)


def _refuse_hidden(problem: Problem) -> None:
    for variable in problem.observed_variables:
        assert variable.law is not None
        for parent in problem.variables_in(sp.Tuple(*variable.law.free_symbols)):
            if parent not in problem.observed_variables and parent.symbols != parent.observed:
                raise Unsolved(f"The likelihood needs the law of the data with {parent.symbol} summed out.")


def free_name(names: list[str], problem: Problem) -> t.Sym:
    """The board may use one name again, but never one of the user's."""
    typed = {t.key(part) for each in problem.statements for part in t.walk(each) if isinstance(part, t.Sym)}
    return t.Sym(next((name for name in names if name not in typed), names[0] + "0"))


def _all_of(relations: Sequence[sp.Basic]) -> t.Node:
    return t.Logic("and", tuple(map(tree, relations))) if len(relations) > 1 else tree(relations[0])


def _product(density: t.Node, variable: Variable) -> t.Node:
    if variable.index is None:
        return density
    return t.Reduce("prod", density, t.Sym(variable.index.name), t.Num("1"), tree(variable.size))


def _support_bounds(variable: Variable, problem: Problem, parameters: Sequence[sp.Expr]) -> Iterator[Bound]:
    assert variable.law is not None
    letters = dict(zip(variable.law.points, variable.observed, strict=True))
    unknown = sp.Tuple(*parameters).free_symbols
    for value, support in zip(variable.observed, variable.law.supports, strict=True):
        if any(depends(listed, *unknown) for listed in support.values):
            raise Unsolved(
                "The values in this table depend on a parameter, so there is no smooth likelihood."
            )
        for side, end in ((1, support.lower), (-1, support.upper)):
            if depends(end, *unknown):
                yield Bound(side * (value - problem.as_observed(substitute(end, letters))), closed=True)


def _on_extremes(bound: Bound, blank: Objective, problem: Problem) -> sp.Basic:
    least = extreme_over_members(bound.quantity, -1, problem.symbols)
    held = [each for each in blank.unknowns if holding(least, each)]
    if len(held) == 1 and (found := as_end(bound, held[0], blank.signs)):
        side, end = found
        extreme = extreme_over_members(end.value, -side, problem.symbols)
        return sp.Le(*(held[0], extreme)[::side], evaluate=False)
    added = [term for term in sp.Add.make_args(least) if not term.could_extract_minus_sign()]
    if sp.Add(*added) == least:
        added = [term for term in added if not depends(term, *blank.unknowns)]
    return sp.Le(sp.Add(*added) - least, sp.Add(*added), evaluate=False)


def _counts(powers: Sequence[Power], variables: Sequence[Variable], work: Work) -> dict[sp.Expr, sp.Symbol]:
    """n_k for the number of observations that equal k."""
    counts = {}
    for variable in variables:
        assert variable.law is not None
        for place, (outcome, _) in enumerate(variable.law.table if variable.index is not None else (), 1):
            label = "".join(map(str, outcome)) if all(v.is_Integer and v >= 0 for v in outcome) else place
            total = Total(
                Indicator(sp.And(*map(sp.Eq, variable.observed, outcome))), variable.index, variable.size
            )
            names = [
                f"{letter}_{label}"
                for letter in (variable.size if variable.size.is_Symbol else "n", "N", "c")
            ]
            counts[total] = work.problem.symbols.fresh(names, integer=True, nonnegative=True)
    return counts


def _count_identities(
    counts: dict[sp.Expr, sp.Symbol], variables: Sequence[Variable]
) -> dict[sp.Expr, sp.Expr]:
    """The last count of a table, or of a multinomial law, is the total less the others."""
    identities = {}
    for variable in variables:
        assert variable.law is not None
        own = [name for total, name in counts.items() if total.has(*map(base_of, variable.observed))]
        last = variable.law.supports[-1]
        if own:
            identities[own[-1]] = variable.size - sp.Add(*own[:-1])
        elif last.lower == last.upper:
            identities[variable.observed[-1]] = last.lower
    return identities


def _take_logs(likelihood: Likelihood, work: Work) -> Objective:
    blank = likelihood.blank
    signs, call = blank.signs, blank.call
    powers = [_with_positive_base(power, signs) for power in likelihood.powers]
    first = tuple(term for power in powers for term in _own_terms(logarithm(power), power))
    first = _opening_with_plus(first)
    work.bind(call, t.Call("log", (likelihood.call,)))
    chain = work.chain(call).equals(sum_tree(first), "take logarithms: products become sums")
    terms = _opening_with_plus(
        gathered([part for term in first for part in _opened(term, blank)], blank.unknowns)
    )
    if set(terms) != set(first):
        chain.equals(sum_tree(terms), "split the logarithms and collect like terms")
    else:
        terms = first
    work.bind(call, sum_tree(terms))
    return replace(blank, terms=terms)


def _opening_with_plus(terms: Terms) -> Terms:
    opening = [term for term in terms if not term.could_extract_minus_sign()][:1]
    return (*opening, *(term for term in terms if term not in opening))


def _with_positive_base(power: Power, signs: Signs) -> Power:
    """An even power of a base of either sign is a power of its square."""
    body = power.base.body if isinstance(power.base, Product) else power.base
    if power.exponent.is_even and not signs.nonnegative(body):
        squared = power.base.over(body**2) if isinstance(power.base, Product) else body**2
        return Power(squared, power.exponent / 2)
    return power


def _own_terms(term: sp.Expr, power: Power) -> Terms:
    return tuple(term.as_ordered_terms()) if power.base == sp.E else (term,)


def _opened(term: sp.Expr, objective: Objective) -> list[sp.Expr]:
    """A term with the unknowns' logarithms set free of the constants beside them."""
    logs = [part for part in sp.Mul.make_args(term) if isinstance(part, sp.log | Total) and part.has(sp.log)]
    if len(logs) != 1 or not depends(logs[0], *objective.unknowns):
        return [term]
    others = [part for part in sp.Mul.make_args(term) if part != logs[0]]
    if isinstance(total := logs[0], Total):
        body = expand_logs(total.body, objective.signs)
        parts = sp.Add.make_args(split_total(total, body)) if body.is_Add else (total.over(body),)
    else:
        inner = logs[0].args[0]
        inner = factored(inner, objective.signs) if inner.is_Add and not inner.has(sp.exp) else inner
        parts = sp.Add.make_args(expand_logs(sp.log(inner), objective.signs))
    if not term.has(sp.Abs) and any(
        depends(each, *objective.unknowns) for each in sp.Tuple(*parts).atoms(sp.Abs)
    ):
        # log(theta^2) is smooth, and 2*log(|theta|) would not be seen to be.
        return [term]
    ordered = sorted(parts, key=lambda part: depends(part, *objective.unknowns))
    return [product_of(*others, *sp.Mul.make_args(part)) for part in ordered]
