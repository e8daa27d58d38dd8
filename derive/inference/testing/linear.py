"""A normal linear model: one or several samples, or a regression, and its least-squares fit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np
import sympy as sp

from derive.algebra.lambdify import compile_formula
from derive.algebra.sums import Mean, Obs, Reduction, Total, depends, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import Unsolved
from derive.inference.optimise.objective import hat
from derive.inference.testing.names import computed, introduce, symbol_of, value
from derive.inference.testing.parameters import is_linear, unknown_letters
from derive.model.problem import Problem, Variable
from derive.syntax import tree as t
from derive.work import Work, tree, words
from numeric.least_squares import Collinear, least_squares, spreads

MOST_SLOPES_BY_FORMULA = 2
COLLINEAR = 1e-13


class Inseparable(Unsolved):
    def __str__(self) -> str:
        return "The covariates are collinear, or one is constant. Leave out those that the others determine."


@dataclass(frozen=True)
class Sample:
    """Its members have this mean, which is linear in the coefficients, and variance `scale/weight`."""

    variable: Variable
    mean: sp.Expr
    scale: sp.Expr
    weight: sp.Expr

    def total(self, term: sp.Expr) -> sp.Expr:
        """Weighted."""
        index, term = self.variable.index, self.weight * term
        if index is None or not depends(term, index):
            return self.variable.size * term
        constant, varying = term.as_independent(index, as_Add=False)
        return constant * Total(varying, index, self.variable.size)

    def average(self, term: sp.Expr) -> sp.Expr:
        index = self.variable.index
        if index is None or not depends(term, index):
            return term
        if depends(self.weight, index):
            return self.total(term) / self.total(sp.S.One)
        return Mean(term, index, self.variable.size)


@dataclass(frozen=True)
class Pool:
    """The samples that share one variance, which is `known` or estimated from all their residuals."""

    samples: tuple[Sample, ...]
    coefficients: tuple[sp.Symbol, ...]
    known: bool

    @property
    def scale(self) -> sp.Expr:
        return self.samples[0].scale

    @property
    def count(self) -> sp.Expr:
        return sp.Add(*(sample.variable.size for sample in self.samples))

    @property
    def freedom(self) -> sp.Expr:
        return self.count - len(self.coefficients)

    def restricted(self, values: Mapping[sp.Expr, sp.Expr]) -> Pool:
        samples = tuple(replace(each, mean=substitute(each.mean, values)) for each in self.samples)
        return Pool(samples, tuple(each for each in self.coefficients if each not in values), self.known)


def pools_of(problem: Problem) -> list[Pool] | None:
    """None unless every observed variable is normal, with a linear mean and a variance of its own letters."""
    unknowns, samples = unknown_letters(problem), []
    for variable in problem.observed_variables:
        named = variable.named
        if named is None or named.family != "Normal" or problem.is_random(named):
            return None
        mean, variance = named.parameters
        scale, rest = sp.factor_terms(variance).as_independent(*unknowns, as_Add=False)[::-1]
        if not is_linear(mean, unknowns) or (variable.index is not None and depends(scale, variable.index)):
            return None
        samples.append(Sample(variable, mean, scale, 1 / rest))
    means, scales = (
        sp.Tuple(*(each.mean for each in samples)),
        list(dict.fromkeys(each.scale for each in samples)),
    )
    pools = [_pool([each for each in samples if each.scale == scale], unknowns) for scale in scales]
    letters = [letter for pool in pools for letter in (*pool.coefficients, *pool.scale.free_symbols)]
    if (
        not samples
        or len(letters) > len(set(letters))
        or any(depends(means, *s.free_symbols) for s in scales)
    ):
        return None
    return pools


def _pool(samples: list[Sample], unknowns: Sequence[sp.Symbol]) -> Pool:
    coefficients = tuple(letter for letter in unknowns if any(depends(each.mean, letter) for each in samples))
    if samples[0].scale != 1:
        return Pool(tuple(samples), coefficients, False)
    # A known variance that all the samples share is shown as a factor, as an estimated one is.
    indices = [each.variable.index for each in samples if each.variable.index is not None]
    shared = {
        each.weight.as_independent(*indices, as_Add=False)[0] if indices else each.weight for each in samples
    }
    factor = shared.pop() if len(shared) == 1 else sp.S.One
    return Pool(
        tuple(replace(each, scale=1 / factor, weight=each.weight / factor) for each in samples),
        coefficients,
        True,
    )


@dataclass(frozen=True)
class Fit:
    pool: Pool
    estimates: Mapping[sp.Symbol, sp.Expr]
    """In the names that were brought in."""
    variance_terms: Callable[[Mapping[sp.Symbol, sp.Expr]], list[sp.Expr]]
    """Of a combination of the estimates with these weights, in units of the pool's scale."""
    squares: tuple[sp.Expr, ...]
    """Each sample's residual sum of squares."""
    by_formula: bool = True
    about_centre: Callable[[Mapping[sp.Symbol, sp.Expr]], sp.Expr] | None = None
    """The same combination in the samples' means and the slopes, which are uncorrelated."""


def fit(pool: Pool, work: Work, accent: str = "hat") -> Fit:
    """Least squares, with each sample's own intercept taken out by centring."""
    if (memo := (fit, pool)) not in work.memory:
        intercepts = _intercepts(pool)
        slopes = [each for each in pool.coefficients if each not in intercepts.values()]
        numbers = _design(pool, work) if len(slopes) > MOST_SLOPES_BY_FORMULA else None
        if numbers is None and len(slopes) > MOST_SLOPES_BY_FORMULA + 1:
            raise Unsolved("With this many covariates the estimates are found numerically: give the data.")
        fitter = _Fitter(pool, intercepts, slopes, accent, work)
        work.memory[memo] = fitter.by_formula() if numbers is None else fitter.on_data(*numbers)
    return work.memory[memo]


def _intercepts(pool: Pool) -> dict[Sample, sp.Symbol]:
    found = {}
    for sample in pool.samples:
        others = sp.Tuple(*(each.mean for each in pool.samples if each is not sample))
        own = (c for c in pool.coefficients if sample.mean.diff(c) == 1 and not depends(others, c))
        if (intercept := next(own, None)) is not None:
            found[sample] = intercept
    return found


def _design(pool: Pool, work: Work) -> tuple[np.ndarray, np.ndarray] | None:
    """The weighted design matrix and responses, where there are data."""
    problem, blocks = work.problem, []
    for sample in pool.samples:
        offset = substitute(sample.mean, dict.fromkeys(pool.coefficients, sp.S.Zero))
        columns = [*map(sample.mean.diff, pool.coefficients), sample.variable.observed[0] - offset]
        row = sp.Tuple(*(sp.sqrt(sample.weight) * column for column in columns))
        members = {each: sp.Dummy() for each in row.atoms(Obs)}
        if row.has(Reduction) or any(each.base.name not in problem.data for each in members):
            return None
        formula = compile_formula(
            substitute(substitute(row, members), problem.fixed_values), list(members.values())
        )
        blocks.append(formula(*(problem.data[each.base.name] for each in members)).T)
    whole = np.vstack(blocks)
    return whole[:, :-1], whole[:, -1]


@dataclass
class _Fitter:
    pool: Pool
    intercepts: Mapping[Sample, sp.Symbol]
    slopes: Sequence[sp.Symbol]
    accent: str
    work: Work

    def _centred(self, sample: Sample, term: sp.Expr) -> sp.Expr:
        return term - sample.average(term) if sample in self.intercepts else term

    def _column(self, sample: Sample, slope: sp.Symbol | None) -> sp.Expr:
        """With no slope, the response less the known part of its mean."""
        if slope is not None:
            return sample.mean.diff(slope)
        return sample.variable.symbol - substitute(
            sample.mean, dict.fromkeys(self.pool.coefficients, sp.S.Zero)
        )

    def _label(self, slope: sp.Symbol | None) -> str:
        columns = {self._column(sample, slope) for sample in self.pool.samples} - {0}
        letter = (
            min(columns, key=str).base.name
            if len(columns) == 1 and isinstance(min(columns, key=str), Obs)
            else ""
        )
        if len(letter) == 1:
            return letter.lower()
        return "y" if slope is None else "uvw"[self.slopes.index(slope)]

    def _products(self, first: sp.Symbol, second: sp.Symbol | None) -> sp.Expr:
        total = sp.Add(
            *(
                sample.total(
                    sp.Mul(*(self._centred(sample, self._column(sample, c)) for c in (first, second)))
                )
                for sample in self.pool.samples
            )
        )
        if not total.has(Total) or not (
            self.slopes[1:] or any(each.has(Mean, Total) for part in total.atoms(Total) for each in part.args)
        ):
            return total
        name = t.Sym("S", t.Sym(self._label(first) + self._label(second)))
        reason = "a sum of squares" if first == second else "a sum of products"
        return symbol_of(
            introduce([name], total, reason, self.work),
            self.work,
            **({"positive": True} if first == second else {}),
        )

    def _name(self, coefficient: sp.Symbol) -> t.Node:
        name = tree(hat(coefficient, self.work.problem.symbols))
        return replace(name, accent=self.accent) if isinstance(name, t.Sym) else name

    def _named(self, coefficient: sp.Symbol, formula: sp.Expr, reason: str) -> sp.Expr:
        if isinstance(formula, Mean | sp.Symbol):
            return formula
        return symbol_of(introduce([self._name(coefficient)], formula, reason, self.work), self.work)

    def by_formula(self) -> Fit:
        slopes, count = self.slopes, len(self.slopes)
        gram = sp.zeros(count, count)
        for j, k in combinations_with_replacement(range(count), 2):
            gram[j, k] = gram[k, j] = self._products(slopes[j], slopes[k])
        determinant = gram.det(method="berkowitz")
        self._check_rank(determinant, sp.Mul(*(gram[k, k] for k in range(count))))
        adjugate = gram.adjugate(method="berkowitz") if count > 1 else sp.eye(count)
        moments = adjugate * sp.Matrix(count, 1, [self._products(slope, None) for slope in slopes])
        estimates = {}
        for slope, top in zip(slopes, moments, strict=True):
            formula = top / determinant if determinant.has(Total) or count > 1 else tidy(top / determinant)
            estimates[slope] = self._named(slope, formula, "least squares: solve the normal equations")
        for sample, intercept in self.intercepts.items():
            rest = sp.Add(*(estimates[slope] * sample.average(sample.mean.diff(slope)) for slope in slopes))
            formula = sample.average(self._column(sample, None)) - rest
            estimates[intercept] = self._named(intercept, formula, "least squares: the residuals add to 0")

        def about_centre(weights: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
            shares, levers = self._about_centre(weights)
            means = (w * each.average(self._column(each, None)) for each, w in shares.items())
            return sp.Add(
                *means, *(lever * estimates[slope] for lever, slope in zip(levers, slopes, strict=True))
            )

        def variance_terms(weights: Mapping[sp.Symbol, sp.Expr]) -> list[sp.Expr]:
            shares, levers = self._about_centre(weights)
            pairs = combinations_with_replacement(range(count), 2)
            quadratic = sp.Add(
                *(sp.Mul(1 + (j != k), adjugate[j, k], levers[j] * levers[k]) for j, k in pairs)
            )
            terms = [*(w**2 / each.total(sp.S.One) for each, w in shares.items()), quadratic / determinant]
            return [term for term in terms if term != 0]

        centred = about_centre if slopes and self.intercepts else None
        return Fit(self.pool, estimates, variance_terms, self._squares(estimates), about_centre=centred)

    def _about_centre(
        self, weights: Mapping[sp.Symbol, sp.Expr]
    ) -> tuple[dict[Sample, sp.Expr], list[sp.Expr]]:
        """The weight on each sample's mean, and on each slope, once the intercepts are written out."""
        shares = {sample: weights[intercept] for sample, intercept in self.intercepts.items()}
        levers = [
            weights[slope] - sp.Add(*(w * each.average(each.mean.diff(slope)) for each, w in shares.items()))
            for slope in self.slopes
        ]
        return shares, levers

    def _squares(self, estimates: Mapping[sp.Symbol, sp.Expr]) -> tuple[sp.Expr, ...]:
        return tuple(
            each.total((each.variable.symbol - substitute(each.mean, estimates)) ** 2)
            for each in self.pool.samples
        )

    def _check_rank(self, determinant: sp.Expr, diagonal: sp.Expr) -> None:
        if not self.slopes:
            return
        if is_zero(self.work.read(tree(determinant))) if len(self.slopes) == 1 else determinant == 0:
            raise Inseparable
        size, bound = (value(tree(each), self.work) for each in (determinant, diagonal))
        if size is not None and bound is not None and size <= COLLINEAR * bound:
            raise Inseparable

    def on_data(self, design: np.ndarray, response: np.ndarray) -> Fit:
        work, coefficients = self.work, self.pool.coefficients
        try:
            found = least_squares(design, response)
        except Collinear:
            raise Inseparable from None
        work.say("With {} covariates the normal equations are solved on the data.", str(len(self.slopes)))
        estimates = {
            each: symbol_of(computed([self._name(each)], float(number), "least squares", work), work)
            for each, number in zip(coefficients, found.coefficients, strict=True)
        }

        def variance_terms(weights: Mapping[sp.Symbol, sp.Expr]) -> list[sp.Expr]:
            row = [value(tree(weights[each]), work) for each in coefficients]
            if None in row:
                raise Unsolved("The new point needs numbers: give them with at.")
            factor = float(spreads(found.basis, np.array([row], float))[0] ** 2)
            reason = words("{} for the design matrix and these weights", _QUADRATIC_FORM)
            return [symbol_of(computed(map(t.Sym, "vcw"), factor, reason, work), work, positive=True)]

        return Fit(self.pool, estimates, variance_terms, self._squares(estimates), by_formula=False)


_A, _X = t.Sym("a"), t.Sym("X")
_QUADRATIC_FORM = t.Mul(
    (t.Call("transpose", (_A,)), t.Pow(t.Mul((t.Call("transpose", (_X,)), _X)), t.Neg(t.Num("1"))), _A)
)


def pools_holding(expression: sp.Expr, pools: Iterable[Pool]) -> list[Pool]:
    return [pool for pool in pools if depends(expression, *pool.coefficients)]
