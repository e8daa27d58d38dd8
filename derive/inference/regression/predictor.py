"""Any law with a linear predictor. All the calculus is in the one number eta_i, and X does the rest."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from derive.algebra.functions import Logistic
from derive.algebra.logs import expand_logs
from derive.algebra.matrices import values as m
from derive.algebra.matrices.calculus import jacobian
from derive.algebra.matrices.values import Held, Letter, Matrix
from derive.algebra.signs import Signs
from derive.algebra.tidy import length, tidy
from derive.errors import Unsolved
from derive.inference.regression.board import defining, free_name
from derive.inference.regression.laws import VectorLaw, parameters_of
from derive.model.families import law_of
from derive.notation.matrix_layout import general_entry, show, times, transposed
from derive.syntax import tree as t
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


def row_of(density: sp.Expr, eta: sp.Symbol, mean: sp.Symbol, signs: Signs) -> Row:
    """`mean` is a positive symbol for the link's value."""
    density = in_exponentials(density).replace(lambda part: part.is_Pow and part.base.is_Add, _over_one_bar)
    log_density = sp.Add(*(_collected(expand_logs(sp.log(density), signs))))
    slope, weight = log_density.diff(eta), -log_density.diff(eta, 2)
    links = [Link(mean, Logistic(eta), sp.log(mean / (1 - mean))), Link(mean, sp.exp(eta), sp.log(mean))]
    options: list[tuple[Link | None, sp.Expr, sp.Expr]] = []
    for link in links if log_density.has(sp.exp) else ():
        inside = signs.assuming(mean < 1) if link.formula.has(Logistic) else signs
        named = [tidy(each.xreplace({eta: link.inverse}), inside) for each in (slope, weight)]
        options += [] if any(each.has(link.inverse) for each in named) else [(link, *named)]
    plain = (None, tidy(slope, signs), tidy(weight, signs))
    best = min(options or [plain], key=lambda option: length(option[1]) + length(option[2]))
    return Row(eta, log_density, slope, weight, *best)


def _over_one_bar(power: sp.Pow) -> sp.Expr:
    return sp.factor(power.base) ** power.exp


def _collected(logarithm: sp.Expr) -> list[sp.Expr]:
    """The terms of whichever is shorter, the logarithm as it is or multiplied out."""
    opened = sp.expand(logarithm, log=False, power_exp=False)
    return list(sp.Add.make_args(min(opened, logarithm, key=length)))


@dataclass(frozen=True)
class Predictor:
    """A vector's law in terms of `row`. `entries` gives each letter of the row as a vector's general entry."""

    name: t.Node
    likelihood: t.Node
    density: sp.Expr
    vector: Letter
    design: Matrix
    row: Row
    entries: dict[sp.Symbol, sp.Expr]
    signs: Signs

    def indexed(self, expression: sp.Expr) -> t.Node:
        """With y_i, eta_i and the link's letter for y, eta and the mean."""
        letters = [*self.entries, *([self.row.link.mean] if self.row.link else [])]
        return t.swap(tree(expression), {t.Sym(each.name): t.Sym(each.name, INDEX) for each in letters})

    def summed(self, *factors: t.Node) -> t.Node:
        return t.Reduce("sum", times(*factors), INDEX, t.Num("1"), tree(self.design.shape[0]))

    def as_vector(self, expression: sp.Expr) -> Matrix:
        """Entry by entry, keeping the link's letter."""
        link, size = self.row.link, self.design.shape[0]
        mean = {link.mean: m.single(self._mean_letter(link)).entry} if link else {}
        return m.entrywise(expression.xreplace(self.entries | mean), size)

    def _mean_letter(self, link: Link) -> Letter:
        return Letter(t.Sym(link.mean.name), (self.design.shape[0], sp.S.One))

    def spelt_out(self, matrix: Matrix) -> Matrix:
        link = self.row.link
        return (
            m.substituted(matrix, self._mean_letter(link), self.as_vector(link.formula)) if link else matrix
        )

    @property
    def value(self) -> Matrix:
        return m.number(Held("sum", self.as_vector(self.row.log_density)))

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

    @property
    def is_concave(self) -> bool:
        return self.signs.sign(sp.factor(self.row.weight)) == 1

    @property
    def design_row(self) -> t.Node:
        name = show(self.design)
        assert isinstance(name, t.Sym)
        return t.Sym(name.name.lower(), INDEX)


def predictor_of(law: VectorLaw, work: Work) -> Predictor:
    """Set the model out, once for each board."""
    if "predictor" not in work.memory:
        with work.section("Likelihood"):
            work.memory["predictor"] = _set_out(law, work)
    return work.memory["predictor"]


def _set_out(law: VectorLaw, work: Work) -> Predictor:
    vectors = [each for each in parameters_of(law, work) if isinstance(each, Letter)]
    held = [each for each in m.held_in(law.entry_law) if each.role == "entry"]
    moving = [each for each in held if any(m.mentions(each.matrix, vector) for vector in vectors)]
    design = jacobian(moving[0].matrix, vectors[0]) if len(vectors) == len(moving) == 1 else None
    covariates = [each for each in held if each not in moving]
    if design is None or not all(
        isinstance(show(each), t.Sym) for each in (design, *(c.matrix for c in covariates))
    ):
        raise Unsolved(
            "The law must depend on one vector of coefficients, through one product such as X*beta."
        )
    eta = sp.Symbol(free_name(work, "eta", "theta", "u").name, real=True)
    response = m.single(law.observed).entry
    letters = {each: sp.Symbol(show(each.matrix).name, real=True) for each in (response, *covariates)}  # type: ignore[attr-defined]
    letters[moving[0]] = eta
    one = law_of(law.entry_law.xreplace(letters), letters[response])
    if one.support.lower.has(eta) or one.support.upper.has(eta):
        raise Unsolved("The support moves with the coefficients, so the maximum is not a root of the score.")
    below = sp.Le if one.discrete else sp.Lt
    ends = [below(one.support.lower, one.point), below(one.point, one.support.upper)]
    signs = work.problem.signs.assuming(*(each for each in ends if not each.has(sp.oo, -sp.oo)))
    mean = sp.Symbol(
        free_name(work, *(("p", "mu", "q") if one.named.family == "Bernoulli" else ("mu", "m"))).name,
        positive=True,
    )
    name = t.Apply(free_name(work, "ell", "l"), (vectors[0].name,))
    entries = {letter: entry for entry, letter in letters.items()}
    written = tree(one.density.xreplace(entries))
    likelihood = t.Reduce("prod", written, INDEX, t.Num("1"), tree(law.length))
    model = Predictor(
        name,
        likelihood,
        one.density,
        vectors[0],
        design,
        row_of(one.density, eta, mean, signs),
        entries,
        signs,
    )
    work.say(
        "The entries of {} are independent, and {} is a row of {}.",
        law.random.name,
        transposed(model.design_row),
        show(design),
    )
    work.define(model.indexed(eta), general_entry(moving[0].matrix), "the linear predictor")
    logarithm = model.summed(t.Call("log", (model.indexed(one.density),)))
    chain = defining(name, logarithm, "independence: the logs of the densities add", work)
    chain.equals(model.summed(model.indexed(model.row.log_density)), "logs of products and powers")
    return model
