"""From the written tree to SymPy, for scalars."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from derive.algebra import sums
from derive.algebra.functions import CDF, Indicator, Logistic, NamedLaw, Phi, Quantile
from derive.algebra.sums import Obs, substitute
from derive.errors import InputError, Unsolved
from derive.notation.ellipsis import listed, without_dots
from derive.notation.symbols import INDEX_LETTERS, Definition, Symbols
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.syntax.spelling import plain

MAX_DIGITS = 4000
MAX_FACTORIAL = 100_000
MAX_POWER = 100_000
MAX_WRITTEN_TERMS = 200

CONSTANTS = {"pi": sp.pi, "e": sp.E, "oo": sp.oo}
REDUCTIONS = {
    kind.operation: kind
    for kind in (sums.Total, sums.Mean, sums.Product, sums.Minimum, sums.Maximum, sums.Median)
}
RELATIONS = {"=": sp.Eq, "!=": sp.Ne, "<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge}
CONNECTIVES = {"and": sp.And, "or": sp.Or, "not": sp.Not}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(sp, name) for name in ("exp", "log", "sqrt", "sign", "floor", "digamma", "trigamma")},
    **{name: getattr(sp, name) for name in ("sin", "cos", "tan", "asin", "acos", "atan", "erf", "zeta")},
    **{name: getattr(sp, name) for name in ("sinh", "cosh", "tanh", "factorial", "binomial", "polygamma")},
    "abs": sp.Abs,
    "ceil": sp.ceiling,
    "Gamma": sp.gamma,
    "B": lambda a, b: sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b),
    "Phi": Phi,
    "logistic": Logistic,
    "logit": lambda p: sp.log(p / (1 - p)),
    "min": sp.Min,
    "max": sp.Max,
}
USUAL_MEANINGS = {
    "I": "Fisher[theta], the whole sample's information",
    "L": "Likelihood",
    **dict.fromkeys(("l", "ell"), "LogLik"),
    "V": "Var[X]",
    "F": "P(X <= x)",
    "f": "Density[X, x]",
    "M": "MGF[X, t]",
}
DIAGONAL_SHARES = {"!=": -1, "<": -1, ">": -1, "<=": 1, ">=": 1}
"""A sum over pairs is the whole double sum with its diagonal taken away or added, and halved if ordered."""
GROWING = {"Gamma", "B", "factorial", "binomial", "digamma", "trigamma", "polygamma", "zeta"}


@dataclass
class Reader:
    """`ask` supplies a nested question's formula, and the NamedLaw of a call to a family."""

    symbols: Symbols
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    ask: Callable[[t.Call], Any] | None = None
    bound: Mapping[str, sp.Expr] = field(default_factory=dict)
    expanding: frozenset[str] = frozenset()

    def read(self, node: t.Node) -> Any:
        match node := without_dots(node):
            case t.Num():
                return sp.Rational(node.value.numerator, node.value.denominator)
            case t.Sym():
                return self._name(node)
            case t.Ordered(name=name, rank=rank):
                return self._ordered(name, self.number(rank))
            case t.Add(terms=terms):
                return sp.Add(*map(self.number, terms))
            case t.Neg(operand=operand):
                return -self.number(operand)
            case t.Mul(factors=factors):
                return sp.Mul(*map(self.number, factors))
            case t.Div(numerator=numerator, denominator=denominator):
                return self.number(numerator) / self.number(denominator)
            case t.Pow(base=base, exponent=exponent):
                return _power(self.number(base), self.number(exponent), node)
            case t.Call():
                return self._call(node)
            case t.Apply():
                return self._apply(node)
            case t.Reduce():
                return self._reduce(node)
            case t.Derivative(body=body, variables=variables):
                return self._derivative(self.number(body), variables)
            case t.Integral(body=body, variable=variable, lower=lower, upper=upper):
                ends = (self.number(lower), self.number(upper)) if lower and upper else (-sp.oo, sp.oo)
                return sp.Integral(self.number(body), (self._variable(variable), *ends))
            case t.Rel(operands=operands, signs=signs):
                return sp.And(*map(self._relation, operands, signs, operands[1:]))
            case t.Logic(operation=operation, operands=operands):
                return CONNECTIVES[operation](*map(self.condition, operands))
            case t.Group(items=items):
                return sp.Tuple(*map(self.read, items))
            case t.PlusMinus(centre=centre, margin=margin):
                middle, half = self.number(centre), self.number(margin)
                return sp.Tuple(middle - half, middle + half)
            case t.Matrix(rows=rows):
                return sp.ImmutableMatrix([[self.number(item) for item in row.items] for row in rows])
        raise InputError(f"{plain(node)} has no meaning here.", "Write a formula.", node.span)

    def number(self, node: t.Node) -> sp.Expr:
        value = self.read(node)
        if not isinstance(value, sp.Expr) or isinstance(value, NamedLaw):
            mend = "For 1 where a condition holds and 0 elsewhere, write 1(condition)."
            raise InputError(f"{plain(node)} is not a number.", mend, node.span)
        return value

    def condition(self, node: t.Node) -> sp.Basic:
        if isinstance(node, t.Group) and node.brackets != "[]":
            return sp.And(*map(self.condition, node.items))
        if isinstance(node, t.Sym) and node.name in ("otherwise", "else"):
            return sp.true
        value = self.read(node)
        if isinstance(value, sp.Expr) or not isinstance(value, sp.logic.boolalg.Boolean):
            raise InputError(f"{plain(node)} is not a condition.", "Write one such as x > 0.", node.span)
        return value

    def _relation(self, left: t.Node, sign: str, right: t.Node) -> sp.Basic:
        value = self.number(left)
        if sign == "in" and isinstance(right, t.Group):
            items = [self.number(item) for item in t.children(without_dots(right))]
            if right.brackets == "{}":
                return sp.Or(*(sp.Eq(value, item) for item in items))
            if len(items) == 2:
                above = operator.ge if right.brackets.startswith("[") else operator.gt
                below = operator.le if right.brackets.endswith("]") else operator.lt
                return sp.And(above(value, items[0]), below(value, items[1]))
        if sign not in RELATIONS:
            raise InputError(f"The sign {sign} has no meaning here.", "Use =, <, <=, > or >=.", right.span)
        try:
            return RELATIONS[sign](value, self.number(right))
        except TypeError:
            raise InputError("Only real numbers can be compared.", span=left.span) from None

    def _name(self, name: t.Sym) -> Any:
        spelling = t.key(name)
        if spelling in self.bound:
            return self.bound[spelling]
        if spelling in self.definitions and not self._is_indexed(self.definitions[spelling].name):
            return self._expand(self.definitions[spelling], self.bound)
        if name.accent == "bar":
            index = self._usual_index(name.name)
            return self._reduce(t.Reduce("mean", t.Sym(name.name, t.Sym(index)), t.Sym(index)))
        if name.sub is not None and (member := self._member(name, name.sub)) is not None:
            return member
        return CONSTANTS[spelling] if spelling in CONSTANTS else self.symbols[spelling]

    def _is_index(self, node: t.Node | None) -> bool:
        return isinstance(node, t.Sym) and (node.name in ("i", "j", *self.symbols.sizes, *self.bound))

    def _is_indexed(self, name: t.Sym) -> bool:
        return self._is_index(name.sub)

    def _indexed_definition(self, name: str, accent: str = "") -> Definition | None:
        for definition in self.definitions.values():
            if (definition.name.name, definition.name.accent) == (name, accent) and self._is_indexed(
                definition.name
            ):
                return definition
        return None

    def _usual_index(self, name: str) -> str:
        definition = self._indexed_definition(name)
        if definition and isinstance(definition.name.sub, t.Sym):
            return definition.name.sub.name
        return self.symbols.indexed.get(name, "i")

    def _member(self, name: t.Sym, sub: t.Node) -> sp.Expr | None:
        """`x_i`, `X_1` or `X_{n+1}`. A label, as in `mu_1` or `x_0`, makes no member."""
        letter = t.key(replace(name, sub=None))
        definition = self._indexed_definition(name.name, name.accent)
        is_chosen = letter.isupper() and letter in self.symbols.indexed and plain(sub) in INDEX_LETTERS
        if self._is_index(sub) or is_chosen:
            assert isinstance(sub, t.Sym)
            position = self.bound[sub.name] if sub.name in self.bound else self.symbols.index(sub.name)
            if not (definition or position.is_Integer):
                self.symbols.indexed.setdefault(letter, sub.name)
        elif (letter in self.symbols.indexed or definition) and t.key(name) not in self.symbols.table:
            position = self.read(sub)
            if not (isinstance(position, sp.Expr) and position.is_integer and position != 0):
                return None
        else:
            return None
        if definition and isinstance(definition.name.sub, t.Sym):
            return self._expand(definition, {**self.bound, definition.name.sub.name: position})
        if position.is_Integer and letter not in self.symbols.indexed:
            return self._name(replace(name, sub=t.Num(str(position))))
        return Obs(self.symbols[letter], position)

    def _expand(self, definition: Definition, bound: Mapping[str, sp.Expr]) -> Any:
        name = t.key(definition.name)
        if name in self.expanding:
            mend = "Give the new quantity another name."
            raise InputError(f"{name} is defined in terms of itself.", mend, definition.name.span)
        return replace(self, bound=bound, expanding=self.expanding | {name}).read(definition.body)

    def _ordered(self, name: str, rank: sp.Expr) -> sp.Expr:
        index = self._usual_index(name)
        member = self.number(t.Sym(name, t.Sym(index)))
        over = (member, self.symbols.index(index), self.symbols.size_of(index))
        ends = {sp.S.One: sums.Minimum, over[2]: sums.Maximum}
        return ends[rank](*over) if rank in ends else sums.OrderStatistic(*over, rank)

    def _call(self, call: t.Call) -> Any:
        if call.name == "cases":
            pairs = [item if isinstance(item, t.Pair) else t.Pair(item, t.Sym("else")) for item in call.args]
            return sp.Piecewise(*((self.number(p.key), self.condition(p.value)) for p in pairs), (0, True))
        if call.name == "indicator":
            return Indicator(sp.And(*map(self.condition, call.args)))
        if call.name in ("Quantile", "CDF"):
            return self._of_law(call)
        if call.name in FUNCTIONS and not (call.name == "Gamma" and len(call.args) == 2):
            return self._function(call)
        if self.ask is None:
            what = "A question" if call.name in QUESTIONS else call.name
            raise InputError(f"{what} cannot stand here.", "Write a formula in the parameters.", call.span)
        return self.ask(call)

    def _function(self, call: t.Call) -> sp.Expr:
        arguments = [self.number(argument) for argument in call.args]
        if call.name in GROWING and any(a.is_Number and MAX_FACTORIAL < abs(a) < sp.oo for a in arguments):
            raise InputError(f"{call.name} takes numbers up to {MAX_FACTORIAL:,}.", span=call.span)
        try:
            return FUNCTIONS[call.name](*arguments)
        except (TypeError, ValueError):
            raise InputError(f"{call.name} cannot take these arguments.", span=call.span) from None

    def _of_law(self, call: t.Call) -> sp.Expr:
        law = self.read(call.args[0]) if len(call.args) == 2 else None
        if not isinstance(law, NamedLaw):
            mend = f"Write {call.name}[Normal(0, 1), 0.975]."
            raise InputError(f"{call.name} takes a named law and a number.", mend, call.span)
        return (Quantile if call.name == "Quantile" else CDF)(law, self.number(call.args[1]))

    def _apply(self, call: t.Apply) -> sp.Expr:
        definition = self.definitions.get(t.key(call.function))
        if definition is None or not 0 < len(call.args) <= len(definition.arguments):
            name = t.key(call.function)
            mend = f"Define it, as in {name}(x) = ..., or write {name}*(...) for a product."
            if question := USUAL_MEANINGS.get(call.function.name):
                mend = f"Did you mean {question}? Otherwise define it, as in {name}(x) = ..."
            raise InputError(f"No function {name} of these arguments is defined.", mend, call.span)
        body = self._derivative(self._expand(definition, self.bound), definition.arguments[:1] * call.primes)
        values = {}
        for argument, value in zip(definition.arguments, call.args, strict=False):
            symbol, power = self.number(argument).as_base_exp()
            values[symbol] = self.number(value) ** (1 / power)
        return substitute(self._without_capture(body, sp.Tuple(*values.values())), values)

    def _without_capture(self, body: sp.Expr, arguments: sp.Tuple) -> sp.Expr:
        """In g(x_i), a sum over i in g's formula must take another index."""
        for index in sorted({each.index for each in body.atoms(sums.Reduction)}, key=str):
            if sums.depends(arguments, index):
                other = self.symbols.fresh(INDEX_LETTERS[1:], integer=True, positive=True)
                body = body.replace(
                    lambda part, index=index: isinstance(part, sums.Reduction) and part.index == index,
                    lambda part, other=other: part.func(
                        substitute(part.body, {part.index: other}), other, *part.args[2:]
                    ),
                )
        return body

    def _variable(self, node: t.Node) -> sp.Expr:
        variable = self.number(node)
        if not isinstance(variable, sp.Symbol | Obs):
            raise InputError(f"{plain(node)} is not a variable.", "Name a single symbol.", node.span)
        return variable

    def _derivative(self, body: sp.Expr, variables: tuple[t.Node, ...]) -> sp.Expr:
        for node in variables:
            self._variable(node.base if isinstance(node, t.Pow) else node)
            body = sums.differentiate(body, self.number(node))
        return body

    def _reduce(self, node: t.Reduce) -> sp.Expr:
        if node.condition is not None:
            return self._reduce_where(node, node.condition)
        body, name = (node.body, node.index.name) if node.index else self._find_index(node.body)
        index = self.symbols.index(name)
        lower = self.number(node.lower) if node.lower else sp.S.One
        upper = self.number(node.upper) if node.upper else self.symbols.size_of(name)

        def term(position: sp.Expr) -> sp.Expr:
            return replace(self, bound={**self.bound, name: position}).number(body)

        whole_sample = lower == 1 and (node.upper is None or upper in self.symbols.sizes.values())
        written_out = lower.is_Integer and upper.is_Integer and upper - lower < MAX_WRITTEN_TERMS
        if written_out and not whole_sample and node.operation != "median":
            terms = [term(sp.Integer(position)) for position in range(int(lower), int(upper) + 1)]
            combine = {"prod": sp.Mul, "min": sp.Min, "max": sp.Max}.get(node.operation, sp.Add)
            return combine(*terms) / (len(terms) if node.operation == "mean" else 1)
        general = term(index)
        if whole_sample or (lower == 1 and upper != sp.oo and general.has(Obs)):
            return REDUCTIONS[node.operation](general, index, upper)
        if node.operation == "sum" and not general.has(Obs):
            counter = sp.Symbol(name, integer=True)
            return sp.Sum(term(counter), (counter, lower, upper))
        is_lagged = any(each.index != index and each.index.has(index) for each in general.atoms(Obs))
        if node.operation == "sum" and lower.is_Integer and lower > 1 and is_lagged:
            # Taking away the first terms would invent an X_0.
            return sums.Total(term(index + lower - 1), index, upper - lower + 1)
        if node.operation == "sum" and lower.is_Integer and 1 < lower < MAX_WRITTEN_TERMS:
            return sums.Total(general, index, upper) - sum(term(sp.Integer(k)) for k in range(1, int(lower)))
        raise Unsolved(f"{plain(node)} runs over a range that cannot be worked with.")

    def _find_index(self, body: t.Node) -> tuple[t.Node, str]:
        """The body's free index. A bare `X` in it stands for `X_i`."""
        bare = {t.Sym(name): t.Sym(name, t.Sym(index)) for name, index in self.symbols.indexed.items()}
        free = self._free_indices(body)
        if not free:
            body = t.swap(body, dict[t.Node, t.Node](bare.items()))
            free = self._free_indices(body)
        inner = [name for name in free if name not in self.bound] or free
        if len(inner) > 1:
            mend = f"Name it, as in sum(..., {inner[0]} = 1..n)."
            raise InputError(f"It is not clear whether this runs over {' or '.join(inner)}.", mend, body.span)
        return body, inner[0] if inner else "i"

    def _free_indices(self, node: t.Node) -> list[str]:
        if isinstance(node, t.Sym):
            sub = node.sub.name if isinstance(node.sub, t.Sym) and node.accent != "bar" else None
            if sub and sub in (*INDEX_LETTERS, *self.symbols.sizes):
                return [sub]
            return [node.name] if node == t.Sym(node.name) and node.name in self.symbols.sizes else []
        found = list(dict.fromkeys(name for child in t.children(node) for name in self._free_indices(child)))
        if isinstance(node, t.Reduce) and found:
            own = node.index.name if node.index else found[-1]
            return [name for name in found if name != own and node.condition is None]
        return found

    def _reduce_where(self, node: t.Reduce, condition: t.Node) -> sp.Expr:
        """A sum over a listed set, over a range less one value, or over pairs such as `i < j`."""

        def term(**positions: sp.Expr) -> sp.Expr:
            return replace(self, bound={**self.bound, **positions}).number(node.body)

        match condition if node.operation == "sum" else None:
            case t.Rel((t.Sym(name), t.Group(items, "{}")), ("in",)) if node.index is None:
                return sp.Add(*(term(**{name: value}) for value in {*map(self.number, listed(items))}))
            case t.Rel((t.Sym(name) as index, t.Num() as value), ("!=",)) if index == node.index:
                left_out, upper = self.number(value), self.number(node.upper or t.Num("0"))
                if (
                    node.lower
                    and (left_out - self.number(node.lower)).is_nonnegative
                    and (upper - left_out).is_nonnegative
                ):
                    return self._reduce(replace(node, condition=None)) - term(**{name: left_out})
            case t.Rel((t.Sym(first), t.Sym(second)), (sign,)) if sign in DIAGONAL_SHARES:
                i, j, size = (
                    self.symbols.index(first),
                    self.symbols.index(second),
                    self.symbols.size_of(first),
                )
                pair, swapped = term(**{first: i, second: j}), term(**{first: j, second: i})
                if sign == "!=" or sp.expand(pair - swapped) == 0:
                    both = sums.Total(sums.Total(pair, j, size), i, size)
                    diagonal = sums.Total(term(**{first: i, second: i}), i, size)
                    return (both + DIAGONAL_SHARES[sign] * diagonal) / (1 if sign == "!=" else 2)
        raise Unsolved(f"{plain(node)} runs over a range that cannot be worked with.")


def _power(base: sp.Expr, exponent: sp.Expr, node: t.Node) -> sp.Expr:
    """SymPy works out a power of numbers at once, and nothing can interrupt that."""
    if exponent.is_Rational:
        numbers = [factor.as_base_exp()[0] for factor in sp.Mul.make_args(base)]
        digits = max((math.log10(max(abs(r.p), r.q)) for r in numbers if r.is_Rational), default=0)
        if abs(exponent) > MAX_POWER or digits * abs(exponent) > MAX_DIGITS:
            cause = f"This power is too large: the limits are {MAX_DIGITS:,} digits and an exponent of {MAX_POWER:,}."
            raise InputError(cause, "Work with its logarithm.", node.span)
    return base**exponent
