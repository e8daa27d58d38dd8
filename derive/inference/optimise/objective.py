"""A function to be maximised, kept as a list of terms so that they hold their places from line to line."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import sympy as sp

from derive.algebra.freeing import observation_first
from derive.algebra.functions import Logistic
from derive.algebra.signs import Signs
from derive.algebra.solving import Terms
from derive.algebra.sums import Total, depends, masked, substitute
from derive.algebra.tidy import constant_and_rest, factored, length, product_of, tidy
from derive.model.law import Bound
from derive.notation.joining import added
from derive.notation.symbols import Symbols
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Work, tree


@dataclass(frozen=True)
class Letters:
    """While sigma^2 is an unknown it is a symbol of its own, which prints as the square."""

    squares: Mapping[sp.Symbol, sp.Symbol] = field(default_factory=dict)

    @classmethod
    def of(cls, unknowns: Sequence[sp.Expr], symbols: Symbols) -> Letters:
        squares = [unknown for unknown in unknowns if unknown.is_Pow]
        return cls({square.base: symbols.declare(plain(tree(square)), positive=True) for square in squares})

    def forward(self, expression: Any) -> Any:
        return expression.xreplace({root: sp.sqrt(square) for root, square in self.squares.items()})

    def back(self, expression: Any) -> Any:
        return expression.xreplace({square: root**2 for root, square in self.squares.items()})


@dataclass(frozen=True)
class Objective:
    """`sense` is 1 to maximise and -1 to minimise. Everything is in the forward letters."""

    name: t.Sym
    terms: Terms
    unknowns: tuple[sp.Symbol, ...]
    signs: Signs
    letters: Letters = Letters()
    sense: int = 1
    bounds: tuple[Bound, ...] = ()
    """Beyond the problem's own: what the data ask of a support. One about x_i holds for every i."""
    abbreviations: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict)
    identities: Mapping[sp.Expr, sp.Expr] = field(default_factory=dict)
    """Replacements that may shorten an estimate, such as the last count by n less the others."""
    noun: str = "function"

    @property
    def expression(self) -> sp.Expr:
        return sp.Add(*self.terms)

    @property
    def call(self) -> t.Node:
        return t.Apply(self.name, tuple(map(tree, self.unknowns))) if self.unknowns else self.name

    @property
    def extreme(self) -> str:
        return "maximum" if self.sense > 0 else "minimum"

    def spelled_out(self, expression: Any) -> Any:
        return substitute(expression, self.abbreviations)

    def derivative(self, *unknowns: sp.Symbol) -> Terms:
        terms = self.terms
        for unknown in unknowns:
            terms = derivative_terms(terms, unknown, self.signs)
        return terms

    def derivative_of(self, *unknowns: sp.Symbol) -> t.Derivative:
        return t.Derivative(self.name, tuple(map(tree, unknowns)))

    def renamed(self, name: t.Sym, terms: Terms, unknowns: Sequence[sp.Symbol]) -> Objective:
        return replace(self, name=name, terms=terms, unknowns=tuple(unknowns))


def objective_of(
    expression: sp.Expr | Sequence[sp.Expr], unknowns: Sequence[sp.Expr], work: Work, name: t.Sym, **rest: Any
) -> Objective:
    """From an expression, or its terms, in the problem's own letters. An unknown may be `sigma**2`."""
    letters = Letters.of(unknowns, work.problem.symbols)
    terms = expression.as_ordered_terms() if isinstance(expression, sp.Expr) else expression
    signs = Signs(map(letters.forward, work.problem.signs.facts))
    return Objective(
        name,
        tuple(map(letters.forward, terms)),
        tuple(map(letters.forward, unknowns)),
        signs,
        letters,
        **rest,
    )


def hat(unknown: sp.Symbol, symbols: Symbols) -> sp.Symbol:
    """The estimate's own symbol, with the unknown's sign."""
    name = tree(unknown)
    base = name.base if isinstance(name, t.Pow) else name
    assert isinstance(base, t.Sym)
    marked = replace(base, accent="star" if base.accent else "hat")
    sign = {"positive": True} if unknown.is_positive else {}
    return symbols.declare(plain(replace(name, base=marked) if isinstance(name, t.Pow) else marked), **sign)


def sum_tree(terms: Sequence[sp.Expr | t.Node]) -> t.Node:
    """The terms in their order."""
    nodes = [tree(term) for term in terms if term != 0]
    flat = tuple(part for node in nodes for part in (node.terms if isinstance(node, t.Add) else (node,)))
    return added(flat)


def derivative_terms(terms: Terms, unknown: sp.Symbol, signs: Signs) -> Terms:
    """Each term's derivative, with constant factors brought out of the sums."""
    return _derivative_terms(terms, unknown, signs.facts)


@lru_cache(maxsize=256)
def _derivative_terms(terms: Terms, unknown: sp.Symbol, facts: tuple[sp.Basic, ...]) -> Terms:
    signs = Signs(facts)
    found: list[sp.Expr] = []
    for term in terms:
        constants = [factor for factor in sp.Mul.make_args(term) if not depends(factor, unknown)]
        slope = constant_and_rest(term, [unknown])[1].diff(unknown)
        for part in sp.Add.make_args(_between_kinks(slope)):
            found += [_neatened(constants, part, signs)] if part != 0 else []
    return _as_one_total(merged_alike(found), unknown)


def _between_kinks(slope: sp.Expr) -> sp.Expr:
    flat = slope.replace(sp.DiracDelta, lambda *_: sp.S.Zero)
    return flat.replace(lambda part: isinstance(part, Total) and part.body == 0, lambda _: sp.S.Zero)


def _as_one_total(terms: Terms, unknown: sp.Symbol) -> Terms:
    """sum(x_i*y_i) - sum(x_i*p_i) as sum(x_i*(y_i - p_i))."""
    pairs = [term.as_coeff_Mul() for term in terms]
    totals = [total for _, total in pairs if isinstance(total, Total)]
    alike = len(totals) == len(terms) > 1 and len({total.args[1:] for total in totals}) == 1
    if not (alike and depends(sp.Tuple(*terms), unknown)):
        return terms
    return (
        totals[0].over(masked(sp.factor_terms, sp.Add(*(number * total.body for number, total in pairs)))),
    )


def merged_alike(terms: Sequence[sp.Expr]) -> Terms:
    """Terms that differ only by a number, as one."""
    totals: dict[sp.Expr, sp.Expr] = {}
    for term in terms:
        number, rest = term.as_coeff_Mul()
        totals[rest] = totals.get(rest, 0) + number
    return tuple(product_of(number, rest) for rest, number in totals.items() if number * rest != 0)


def gathered(terms: Sequence[sp.Expr], unknowns: Sequence[sp.Symbol]) -> Terms:
    """One term for each function of the unknowns."""
    weights: dict[sp.Expr, list[sp.Expr]] = {}
    for term in terms:
        factors = sp.Mul.make_args(term)
        own = [factor for factor in factors if depends(factor, *unknowns)]
        weight = product_of(*(factor for factor in factors if factor not in own))
        # A logarithm in a weight would only hide what cancels after differentiating.
        alone = not own or weight.has(sp.log)
        weights.setdefault(term if alone else sp.Mul(*own), []).append(sp.S.One if alone else weight)
    return merged_alike([product_of(_added(found), own) for own, found in weights.items()])


def _added(weights: Sequence[sp.Expr]) -> sp.Expr:
    """With a minus sign that they all share taken outside."""
    if len(weights) == 1 and not weights[0].is_Add:
        return weights[0]
    terms = [term for weight in weights for term in sp.Add.make_args(weight)]
    sign = -1 if all(term.could_extract_minus_sign() for term in terms) else 1
    total = sp.Add(*(sign * term for term in terms))
    total = min(total, tidy(total), key=length) if len(weights) > 1 else total
    return sp.Mul(-1, total, evaluate=False) if sign < 0 and total.is_Add else sign * total


def _neatened(constants: list[sp.Expr], part: sp.Expr, signs: Signs) -> sp.Expr:
    factors = [piece for factor in sp.Mul.make_args(part) for piece in _outside_first(factor, signs)]
    return sp.powsimp(product_of(*constants, *factors), combine="exp")


def _outside_first(factor: sp.Expr, signs: Signs) -> list[sp.Expr]:
    if not isinstance(factor, Total):
        return _factors_of(factor, signs) if factor.is_Add else [factor]
    body = sp.powsimp(_with_logistic(factor.body), combine="exp")
    parts = [piece for part in sp.Mul.make_args(body) for piece in _factors_of(part, signs)]
    inside = [part for part in parts if depends(part, factor.index)]
    return [*(part for part in parts if part not in inside), factor.over(product_of(*inside))]


def _factors_of(bracket: sp.Expr, signs: Signs) -> list[sp.Expr]:
    """Common factors come out of a sum, which is turned to read as data less parameter."""
    if not bracket.is_Add:
        return [bracket]
    number, rest = bracket.as_content_primitive()
    best = min((rest, masked(sp.factor_terms, rest), factored(rest, signs)), key=length)
    return [number, *(piece for part in sp.Mul.make_args(best) for piece in observation_first(part, signs))]


def _with_logistic(body: sp.Expr) -> sp.Expr:
    """exp(z)/(1 + exp(z)) under its name."""
    if body.is_Add:
        return sp.Add(*map(_with_logistic, body.args))
    for factor in sp.Mul.make_args(body):
        base, power = factor.as_base_exp()
        if power.is_Integer and power < 0 and isinstance(base - 1, sp.exp):
            top = base - 1
            for count in range(int(-power), 0, -1):
                if not (rest := sp.powsimp(body / factor / top**count)).has(sp.exp):
                    chance = Logistic(top.args[0])
                    return product_of(rest, chance**count, (1 - chance) ** (-power - count))
    return body


def show_derivative(objective: Objective, unknowns: Sequence[sp.Symbol], work: Work) -> Terms:
    """Write the derivative, with the chain rule's raw form first where there is one."""
    *earlier, last = unknowns
    before, after = objective.derivative(*earlier), objective.derivative(*unknowns)
    chain = work.chain(objective.derivative_of(*unknowns))
    raw = [None if earlier else _chain_rule(term, last) for term in before]
    if any(raw):
        plain_terms = (sum_tree(derivative_terms((term,), last, objective.signs)) for term in before)
        mixed = [node or other for node, other in zip(raw, plain_terms, strict=True)]
        shown = [node for node in mixed if node != t.Num("0")]
        chain.equals(sum_tree(shown), "chain rule")
        chain.equals(
            sum_tree(after), "write as one sum" if len(after) < len(shown) else "gather the constant factors"
        )
    else:
        chain.equals(sum_tree(after), "differentiate again" if earlier else "differentiate each term")
    return after


def _chain_rule(term: sp.Expr, unknown: sp.Symbol) -> t.Node | None:
    """c*f'(u)*u' as it stands, for a term c*f(u) or c*sum(f(u))."""
    constant, own = constant_and_rest(term, [unknown])
    body = own.body if isinstance(own, Total) else own
    weight, composite = constant_and_rest(body, [unknown])
    holding = [part for part in composite.args if depends(part, unknown)]
    if (
        not (composite.is_Pow or isinstance(composite, sp.log))
        or len(holding) != 1
        or holding[0] != composite.args[0]
    ):
        return None
    inner, dummy = holding[0], sp.Dummy(positive=True)
    if not inner.is_Add or (slope := inner.diff(unknown)) == 1:
        return None
    outer = composite.func(dummy, *composite.args[1:]).diff(dummy)
    outer_tree = tree(product_of(*(substitute(f, {dummy: inner}) for f in sp.Mul.make_args(outer))))
    factors = [*[tree(weight)] * (weight != 1), *getattr(outer_tree, "factors", [outer_tree]), tree(slope)]
    if isinstance(outer_tree, t.Div) and outer_tree.numerator == t.Num("1") and weight == 1 and own == body:
        # c*log(u) reads best as (c/u)*u'.
        factors, constant = [tree(constant / inner), tree(slope)], sp.S.One
    node: t.Node = t.Mul(tuple(factors))
    if isinstance(own, Total):
        node = t.Reduce("sum", node, t.Sym(own.index.name), t.Num("1"), tree(own.size))
    negative = constant.could_extract_minus_sign() and not constant.is_Add
    if (size := -constant if negative else constant) != 1:
        node = t.Mul((tree(size), *(node.factors if isinstance(node, t.Mul) else (node,))))
    return t.Neg(node) if negative else node


def eliminations(objective: Objective, work: Work) -> dict[sp.Symbol, sp.Expr]:
    """The last unknown of each linear constraint, such as that shares add to 1, in terms of the others."""
    values: dict[sp.Symbol, sp.Expr] = {}
    for relation in map(objective.letters.forward, work.problem.assumptions):
        held = [each for each in objective.unknowns if each not in values and relation.has(each)]
        if isinstance(relation, sp.Eq) and held:
            gap = relation.lhs - relation.rhs
            values[held[-1]] = sp.expand(held[-1] - gap / gap.diff(held[-1]))
    return values
