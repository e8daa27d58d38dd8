"""Any law with a linear predictor. All the calculus is in the one number eta_i, and X does the rest."""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.functions import Logistic
from derive.algebra.logs import expand_logs
from derive.algebra.matrices import values as m
from derive.algebra.matrices.calculus import jacobian
from derive.algebra.matrices.substitution import mentions, substituted
from derive.algebra.matrices.values import Held, Letter, Matrix
from derive.algebra.signs import Signs
from derive.algebra.tidy import length, tidy
from derive.errors import Unsolved
from derive.inference.regression.board import defining, free_name
from derive.inference.regression.laws import VectorLaw, parameters_of
from derive.model.families import law_of, stated
from derive.model.law import Law
from derive.notation.matrix_layout import show, times, transposed
from derive.syntax import tree as t
from derive.verify.judge import judge
from derive.work import Work, tree, words

INDEX = t.Sym("i")


@dataclass(frozen=True)
class Link:
    """A function of eta that deserves a name, such as logistic(eta), with its inverse."""

    mean: sp.Symbol
    formula: sp.Expr
    inverse: sp.Expr


@dataclass(frozen=True)
class Row:
    """One observation's log-density, and its first two derivatives in the linear predictor `eta`."""

    eta: sp.Symbol
    log_density: sp.Expr
    slope: sp.Expr
    weight: sp.Expr
    """Minus the second derivative."""
    link: Link | None
    named_slope: sp.Expr
    named_weight: sp.Expr
    """In the link's own letter, where there is one."""


def in_exponentials(expression: sp.Expr) -> sp.Expr:
    return expression.replace(Logistic, lambda z: sp.exp(z) / (1 + sp.exp(z)))


def row_of(density: sp.Expr, eta: sp.Symbol, signs: Signs, work: Work) -> Row:
    density = in_exponentials(density).replace(lambda part: part.is_Pow and part.base.is_Add, _over_one_bar)
    logarithm = expand_logs(sp.log(density), signs)
    log_density = min(sp.expand(logarithm, log=False, power_exp=False), logarithm, key=length)
    slope, weight = log_density.diff(eta), -log_density.diff(eta, 2)
    p, mu = (
        sp.Symbol(free_name(work, *names).name, positive=True) for names in (("p", "mu", "q"), ("mu", "m"))
    )
    links = [
        (Link(p, Logistic(eta), sp.log(p / (1 - p))), signs.assuming(p < 1)),
        (Link(mu, sp.exp(eta), sp.log(mu)), signs),
    ]

    def written_with(link: Link | None, facts: Signs) -> Row:
        put_in = {eta: link.inverse} if link else {}
        return Row(
            eta,
            log_density,
            slope,
            weight,
            link,
            *(tidy(each.xreplace(put_in), facts) for each in (slope, weight)),
        )

    linked = [
        written_with(*each)
        for each in links
        if not slope.xreplace({eta: each[0].inverse}).has(each[0].inverse)
    ]
    rows = linked if slope.has(sp.exp) and linked else [written_with(None, signs)]
    return min(rows, key=lambda row: length(row.named_slope) + length(row.named_weight))


def indexed(expression: sp.Expr, row: Row, *others: sp.Symbol) -> t.Node:
    """With eta_i for eta, and likewise for the link's letter and any others."""
    letters = [row.eta, *others, *([row.link.mean] if row.link else [])]
    return t.swap(tree(expression), {t.Sym(each.name): t.Sym(each.name, INDEX) for each in letters})


def _over_one_bar(power: sp.Pow) -> sp.Expr:
    return sp.factor(power.base) ** power.exp


@dataclass(frozen=True)
class Predictor:
    """A vector's law in terms of `row`. `entries` gives each letter of the row as a vector's general entry."""

    name: t.Node
    law: Law
    """Of one observation."""
    vector: Letter
    matrix: Letter
    row: Row
    entries: dict[sp.Symbol, sp.Expr]
    signs: Signs

    def indexed(self, expression: sp.Expr) -> t.Node:
        return indexed(expression, self.row, *self.entries)

    def summed(self, *factors: t.Node) -> t.Reduce:
        return t.Reduce("sum", times(*factors), INDEX, t.Num("1"), tree(self.design.shape[0]))

    def as_vector(self, expression: sp.Expr) -> Matrix:
        """Entry by entry, keeping the link's letter."""
        link, size = self.row.link, self.design.shape[0]
        mean = {link.mean: m.single(self._mean_letter(link)).entry} if link else {}
        return m.entrywise(expression.xreplace(self.entries | mean), size)

    def _mean_letter(self, link: Link) -> Letter:
        return Letter(t.Sym(link.mean.name), (self.design.shape[0], sp.S.One))

    def spelt_out(self, matrix: Matrix, name: t.Node, work: Work) -> Matrix:
        """Without the link's letter."""
        if (link := self.row.link) is None:
            return matrix
        written = substituted(matrix, self._mean_letter(link), self.as_vector(link.formula))
        line, claim = (t.relation(left, "=", show(written)) for left in (name, show(matrix)))
        work.record(line, words("with {} written out", link.mean), lambda: judge(claim, work.problem))
        return written

    @property
    def value(self) -> Matrix:
        return m.number(Held("sum", self.as_vector(self.row.log_density)))

    @property
    def likelihood(self) -> t.Node:
        return replace(self.summed(tree(self.law.density.xreplace(self.entries))), operation="prod")

    @property
    def weights(self) -> Matrix:
        return m.diagonal(self.as_vector(self.row.named_weight))

    def _term_derivative(self, order: int, work: Work) -> None:
        """For one observation, with y_i and the covariates held as plain letters."""
        row = self.row
        raw, named = (row.slope, row.named_slope) if order == 1 else (-row.weight, -row.named_weight)
        if order == 1:
            chain = work.chain(t.Derivative(self.indexed(row.log_density), (t.Sym(row.eta.name, INDEX),)))
            chain.equals(self.indexed(raw), "differentiate one term by its linear predictor")
        else:
            chain = work.chain(t.Derivative(self.indexed(row.slope), (t.Sym(row.eta.name, INDEX),)))
            chain.equals(self.indexed(tidy(raw, self.signs)), "differentiate once more")
        if row.link and order == 1:
            work.bind(t.Sym(row.link.mean.name), show(self.as_vector(row.link.formula)))
            work.bind(self.indexed(row.link.mean), self.indexed(row.link.formula))
        if row.link:
            named_as = t.relation(self.indexed(row.link.mean), "=", self.indexed(row.link.formula))
            chain.equals(self.indexed(named), words("with {}", named_as))
        else:
            chain.equals(self.indexed(named), "over one denominator")

    def score(self, work: Work) -> Matrix:
        score = self.design.T @ self.as_vector(self.row.named_slope)
        if "predictor score" not in work.memory:
            work.memory["predictor score"] = True
            with work.section("Score"):
                self._term_derivative(1, work)
                chain = work.chain(t.Derivative(self.name, (self.vector.name,)))
                reason = words(
                    "chain rule: the gradient of {} is {}", self.indexed(self.row.eta), self.design_row
                )
                chain.equals(self.summed(self.indexed(self.row.named_slope), self.design_row), reason)
                chain.equals(
                    show(score),
                    words("the rows of {} are the {}", show(self.design), transposed(self.design_row)),
                )
        return score

    def hessian(self, work: Work) -> Matrix:
        self.score(work)
        hessian = -self.design.T @ self.weights @ self.design
        with work.section("Hessian"):
            self._term_derivative(2, work)
            chain = work.chain(t.Derivative(self.name, (self.vector.name,) * 2))
            outer = (self.design_row, transposed(self.design_row))
            chain.equals(t.Neg(self.summed(self.indexed(self.row.named_weight), *outer)), "chain rule again")
            chain.equals(show(hessian), "write the sum as a product of matrices")
            if self.is_concave:
                work.say(
                    "Every weight {} is positive, so the Hessian is negative semidefinite and the log-likelihood is "
                    "concave: any root of the score is a global maximum.",
                    self.indexed(self.row.named_weight),
                )
        return hessian

    def information(self, name: t.Node, work: Work) -> Matrix:
        """The Hessian's weights averaged over the response, in which they must be linear."""
        weight, response = self.row.weight, self.law.point
        mean = stated(self.law.named, "mean") if self.law.named else None
        if mean is None or weight.diff(response, 2) != 0:
            raise Unsolved("The weights are not linear in the response, so their means are not derived.")
        if not self.row.named_weight.has(response):
            work.say("The Hessian is free of the response, so it is its own mean.")
            return self.spelt_out(self.design.T @ self.weights @ self.design, name, work)
        expected = tidy(in_exponentials(weight.xreplace({response: mean})), self.signs)
        put_in = t.swap(self.indexed(self.row.weight), {self.indexed(response): self.indexed(mean)})
        work.say("Each weight is linear in {}, whose mean is {}.", self.indexed(response), self.indexed(mean))
        work.chain(put_in).equals(self.indexed(expected), "the weight at that mean")
        return self.design.T @ m.diagonal(self.as_vector(expected)) @ self.design

    @property
    def is_concave(self) -> bool:
        return self.signs.sign(sp.factor(self.row.weight)) == 1

    @property
    def design(self) -> Matrix:
        return m.single(self.matrix)

    @property
    def design_row(self) -> t.Node:
        return t.Sym(self.matrix.symbol.name.lower(), INDEX)


def predictor_of(law: VectorLaw, work: Work) -> Predictor:
    """Set the model out, once for each board."""
    if "predictor" not in work.memory:
        with work.section("Likelihood"):
            work.memory["predictor"] = _set_out(law, work)
    return work.memory["predictor"]


def _predictor(law: VectorLaw, work: Work) -> Predictor:
    vectors = [each for each in parameters_of(law, work) if isinstance(each, Letter)]
    held = m.entries_in(law.entry_law)
    moving = [each for each in held if any(mentions(each.matrix, vector) for vector in vectors)]
    design = jacobian(moving[0].matrix, vectors[0]).letter if len(vectors) == len(moving) == 1 else None
    covariates = [letter for each in held if (letter := each.matrix.letter) and each not in moving]
    if design is None or len(covariates) + 1 < len(held):
        raise Unsolved(
            "The law must depend on one vector of coefficients, through one product such as X*beta."
        )
    eta = sp.Symbol(free_name(work, "eta", "theta", "u").name, real=True)
    entries = {
        sp.Symbol(each.symbol.name, real=True): m.single(each).entry for each in (law.observed, *covariates)
    }
    response = next(iter(entries))
    entries[eta] = moving[0]
    one = law_of(law.entry_law.xreplace({entry: letter for letter, entry in entries.items()}), response)
    if one.support.lower.has(eta) or one.support.upper.has(eta):
        raise Unsolved("The support moves with the coefficients, so the maximum is not a root of the score.")
    below = sp.Le if one.discrete else sp.Lt
    ends = [below(one.support.lower, response), below(response, one.support.upper)]
    signs = work.problem.signs.assuming(*(each for each in ends if not each.has(sp.oo, -sp.oo)))
    name = t.Apply(free_name(work, "ell", "l"), (vectors[0].name,))
    return Predictor(name, one, vectors[0], design, row_of(one.density, eta, signs, work), entries, signs)


def _set_out(law: VectorLaw, work: Work) -> Predictor:
    model = _predictor(law, work)
    template = "The entries of {} are independent, and {} is a row of {}."
    work.say(template, law.random.name, transposed(model.design_row), model.matrix.name)
    work.define(model.indexed(model.row.eta), model.entries[model.row.eta], "the linear predictor")
    logarithm = model.summed(t.Call("log", (model.indexed(model.law.density),)))
    chain = defining(model.name, logarithm, "independence: the logs of the densities add", work)
    chain.equals(model.summed(model.indexed(model.row.log_density)), "logs of products and powers")
    return model
