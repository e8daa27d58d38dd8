"""A user's own density must be nonnegative and have mass 1. What that asks of its parameters is assumed."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import mpmath
import numpy as np
import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.lambdify import compile_formula
from derive.algebra.ranges import Range
from derive.algebra.signs import Signs
from derive.algebra.sums import Obs, depends, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.algebra.timelimit import within
from derive.errors import InputError, Undefined, Unsolved
from derive.model.declarations import Declarations
from derive.model.law import Bound, Law, Support
from derive.model.own_laws import renamed
from derive.model.problem import Problem, Variable
from derive.model.ranges import as_interval
from derive.notation.arrange import arrange
from derive.notation.symbols import Definition
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.spelling import plain

INTEGRAL_SECONDS = 6
TRIAL_VALUES = [
    sp.Rational(text)
    for text in [
        "0.3",
        "0.7",
        "1.4",
        "2.6",
        "0.1",
        "5.3",
        "0.9",
        "12.5",
        "-0.4",
        "-0.9",
        "-1.7",
        "-6",
        "1",
        "2",
        "3",
        "7",
    ]
]
Point = dict[sp.Basic, sp.Basic]


def validate_laws(model: Declarations) -> dict[sp.Symbol, Law]:
    """Check and normalise each written law in place. Returns the constants that were asked for."""
    constants = {}
    for place, variable in enumerate(model.variables):
        assert variable.statement is not None
        if (law := variable.law) is None or law.named or law.kind == "Jeffreys":
            continue
        if law.components or law.cases:
            for _, part in (*law.components, *law.cases):
                if not part.named:
                    _Inspection(model, variable, part).normalised()
            continue
        inspection = _Inspection(model, variable, law)
        if (constant := inspection.settle_constant()) is not None:
            constants[constant] = law
        model.variables[place] = replace(variable, law=inspection.normalised())
    return constants


class _Inspection:
    def __init__(self, model: Declarations, variable: Variable, law: Law) -> None:
        self.model, self.variable, self.law = model, variable, law
        statement = variable.statement
        self.place = statement.law if isinstance(statement, s.Distributed) else statement
        for support in law.supports:
            if not support.values and not depends(width := support.upper - support.lower, *law.points):
                self._assume(Bound(width, support.discrete), "This range is empty.")
        self.mass = self._mass()

    def _error(self, cause: str, mend: str) -> InputError:
        return InputError(cause, mend, self.place.span if self.place else None)

    @property
    def signs(self) -> Signs:
        others = tuple(each for each in self.model.variables if each.symbols != self.variable.symbols)
        return Problem(self.model.symbols, variables=others, assumptions=self.model.assumptions()).signs

    def _assume(self, bound: Bound, contradiction: str) -> None:
        if bound.quantity.has(sp.oo, sp.nan, sp.zoo, sp.I):
            return
        factor, rest = bound.quantity.as_coeff_Mul()
        if isinstance(rest, sp.log):
            bound = replace(bound, quantity=sp.sign(factor) * (rest.args[0] - 1))
        verdict = self.signs.holds(bound.relation)
        if verdict is False:
            raise self._error(contradiction, "Check the formula, its range and the assumptions.")
        if verdict is None:
            ends = as_interval(replace(bound, statement=self.place))
            self.model.law_bounds += [replace(b, closed=b.closed and self._has_value_on(b)) for b in ends]

    def _has_value_on(self, bound: Bound) -> bool:
        """False where the density divides by 0 at the end of a parameter's range."""
        letters = list(bound.quantity.free_symbols)
        if len(letters) != 1 or not (slope := bound.quantity.diff(letters[0])).is_number or slope == 0:
            return True
        end = {letters[0]: sp.expand(letters[0] - bound.quantity / slope)}
        return substitute(sp.denom(self.law.density), end) != 0

    def _mass(self) -> sp.Expr | None:
        """None where no closed form is found."""
        if self.law.table:
            return sp.Add(*(mass for _, mass in self.law.table))
        mass = self.law.density
        try:
            if len(self.law.points) > 1 and mass.has(Indicator, sp.Piecewise, sp.Abs, sp.Min, sp.Max):
                return within(INTEGRAL_SECONDS, self._cell_by_cell)
            for point, support in reversed(list(zip(self.law.points, self.law.supports, strict=True))):
                if (mass := within(INTEGRAL_SECONDS, self._over, mass, point, support)) is None:
                    break
        except Undefined:
            return sp.oo
        except Unsolved:
            return None
        return mass

    def _cell_by_cell(self) -> sp.Expr:
        """A joint density whose formula changes inside its ranges."""
        from derive.algebra.integrals import outermost_areas, work_out

        pairs = zip(self.law.points, self.law.supports, strict=True)
        ranges = [Range(point, each.lower, each.upper, each.discrete) for point, each in pairs]
        areas = outermost_areas(self.law.density, ranges, self.signs)
        return sp.Add(*(work_out(area, self.signs).value for area in areas))

    def _over(self, body: sp.Expr, point: sp.Symbol, support: Support) -> sp.Expr:
        from derive.algebra.integrals import integrate, sum_series

        if support.values:
            return sp.Add(*(substitute(body, {point: value}) for value in support.values))
        outer = self.law.points[: self.law.points.index(point)]
        signs = self.signs.assuming(*_inside(self.law, outer))
        worked = (sum_series if support.discrete else integrate)(
            body, point, support.lower, support.upper, signs
        )
        for condition in worked.conditions:
            if (
                isinstance(condition, sp.Rel)
                and condition.rel_op[0] in "<>"
                and not depends(condition, *outer)
            ):
                self._assume(
                    Bound(condition.gts - condition.lts, "=" in condition.rel_op), "The mass is infinite."
                )
        return worked.value

    def settle_constant(self) -> sp.Symbol | None:
        """Give the constant that a bare `find c` asks for the value that makes the mass 1."""
        subjects = (_claimed_of(each.question) for each in self.model.of_kind(s.Find))
        asked = [each for each in subjects if isinstance(each, t.Sym)]
        mass = self.mass
        for name in asked if mass is not None and self.law.kind == "proper" else ():
            constant = self.model.symbols[t.key(name)]
            if mass is None or not depends(mass, constant):
                continue
            roots = [root for root in sp.solve(mass - 1, constant) if self._allows(constant, root)]
            if len(roots) != 1:
                raise self._error(f"No single value of {constant} makes the mass 1.", "State its range.")
            value = tidy(roots[0], self.signs)
            self.model.definitions[t.key(name)] = Definition(name, arrange(value))
            self.model.put({constant: value})
            self.law, self.mass = renamed(self.law, {constant: value}), sp.S.One
            return constant
        return None

    def _allows(self, constant: sp.Symbol, value: sp.Expr) -> bool:
        quantities = [bound.quantity for bound in (*self.model.bounds, *self.model.law_bounds)]
        signs = self.signs.assuming(*_inside(self.law, self.law.points))
        tested = [substitute(quantity, {constant: value}) for quantity in (*quantities, self.law.density)]
        return value.is_real is not False and all(signs.sign(each) != -1 for each in tested)

    def normalised(self) -> Law:
        self._check_sign()
        law, mass = self.law, self.mass
        if law.kind == "proper":
            self._check_mass()
            return law
        is_prior = any(
            each.law and self.variable.symbol in each.law.free_symbols for each in self.model.variables
        )
        is_prior = is_prior or self.variable.symbols == self.variable.observed
        if mass is None and not law.free_symbols and not is_prior:
            mass = sp.Float(self._numeric_mass({}), 15)
        if mass is None or mass.is_infinite:
            if is_prior:
                return law
            cause = (
                "The mass is infinite."
                if mass is not None
                else "The normalising constant has no closed form."
            )
            raise self._error(cause, "Only a prior may be left unnormalised.")
        density = tidy(1 / mass, self.signs) * law.density
        return replace(law, density=density, written=arrange(density), kind="proper")

    def _check_mass(self) -> None:
        mass, mend = (
            self.mass,
            "Mend the formula, write propto(...), or put c for the constant and add: find c",
        )
        if mass is not None:
            for relation in self.model.relations:
                if isinstance(relation, sp.Eq) and is_zero(mass - 1 - relation.lhs + relation.rhs):
                    return
            if mass.is_finite is not False and is_zero(mass - 1, self.signs):
                return
        for point in self._trial_points(3):
            value = self._numeric_mass(point) if mass is None else substitute(mass, point).evalf()
            if value is None or abs(value - 1) <= 1e-6:
                continue
            shown = plain(arrange(mass)) if mass is not None else f"{value:.6g}{_at(point)}"
            raise self._error(f"The total mass is {shown}, not 1.", mend)

    def _numeric_mass(self, point: Point) -> float | None:
        """None unless two different subdivisions agree."""
        if len(self.law.points) > 1:
            return None
        density = compile_formula(substitute(self.law.density, point), self.law.points)
        lower, upper = (
            float(substitute(end, point)) for end in (self.law.support.lower, self.law.support.upper)
        )
        grid = _grid(lower, upper, self.law.discrete, 4000)
        heights = np.nan_to_num(np.broadcast_to(density(grid), grid.shape))
        if self.law.discrete:
            return float(heights.sum()) if upper <= grid[-1] or heights[-1] < 1e-13 else None
        peak = float(grid[np.argmax(heights)])
        cuts = ([lower, peak, upper], sorted({lower, *grid[200::400], peak, upper}))
        first, second = (
            mpmath.quad(lambda x: float(np.nan_to_num(density(float(x)), posinf=0)), c) for c in cuts
        )
        return float(second) if abs(first - second) < 1e-7 * abs(second) else None

    def _check_sign(self) -> None:
        law = self.law
        if law.table or self._is_nonnegative():
            return
        stated = {symbol for bound in self.model.bounds for symbol in bound.quantity.free_symbols}
        for quantity in self._heights() if not law.free_symbols <= stated else ():
            self._assume(Bound(quantity, True), "The density is negative on part of its range.")
        for point in () if self._is_nonnegative() else self._trial_points(12):
            self._search_negative(point)

    def _is_nonnegative(self) -> bool:
        return self.signs.assuming(*_inside(self.law, self.law.points)).nonnegative(self.law.density)

    def _heights(self) -> Iterator[sp.Expr]:
        """Expressions in the parameters that a nonnegative density keeps nonnegative."""
        law = self.law
        signs = self.signs.assuming(*_inside(law, law.points))
        doubtful = [factor for factor in sp.Mul.make_args(law.density) if not signs.nonnegative(factor)]
        for factor in doubtful:
            if factor.is_Pow and not factor.exp.is_number and not depends(factor.base, *law.points):
                yield factor.base
        for value, _ in law.density.args if law.density.is_Piecewise else ():
            scale, shape = value.as_independent(*law.points, as_Add=False)
            yield from [scale] * signs.nonnegative(shape)
        rest = sp.Mul(*(factor for factor in doubtful if not factor.is_Pow or factor.exp.is_number))
        if not depends(rest, *law.points):
            yield rest
        elif len(law.points) == 1 and rest.is_polynomial(law.point):
            ends = (end for end in (law.support.lower, law.support.upper) if end.is_finite)
            yield from (sp.expand(substitute(rest, {law.point: end})) for end in ends)

    def _search_negative(self, point: Point) -> None:
        law, columns = self.law, list[np.ndarray]()
        for place, support in enumerate(law.supports):
            rows = []
            for earlier in zip(*columns, strict=True) if columns else [()]:
                values = point | dict(zip(law.points[:place], map(sp.Float, earlier), strict=True))
                lower, upper = (float(substitute(end, values)) for end in (support.lower, support.upper))
                listed = [float(substitute(value, values)) for value in support.values]
                count = 400 if len(law.points) == 1 else 12
                rows += [
                    (*earlier, value) for value in listed or _grid(lower, upper, support.discrete, count)
                ]
            columns = list(np.array(rows).T)
        heights = np.broadcast_to(
            compile_formula(substitute(law.density, point), law.points)(*columns), len(rows)
        )
        if (negative := np.flatnonzero(heights < -1e-12)).size:
            middle = negative[negative.size // 2]
            where = point | {
                name: sp.Float(column[middle], 3) for name, column in zip(law.points, columns, strict=True)
            }
            raise self._error(
                f"The density is negative{_at(where)}.", "Narrow its range, or its parameters'."
            )

    def _trial_points(self, count: int) -> Iterator[Point]:
        """Seeded values of the parameters, inside the assumptions."""
        free = self.law.free_symbols
        parts = {part for member in free if isinstance(member, Obs) for part in (member.base, member.index)}
        letters = sorted(free - parts, key=str)
        facts, generator = self.signs.facts, random.Random(0)
        choices = {letter: [value for value in TRIAL_VALUES if _suits(letter, value)] for letter in letters}
        for attempt in range(400 if letters else 1):
            # The first letter takes each of its values in turn, so that a lone parameter misses none.
            point: Point = {letter: generator.choice(values) for letter, values in choices.items()}
            point |= {letter: choices[letter][attempt % len(choices[letter])] for letter in letters[:1]}
            if count and all(substitute(fact, point) is not sp.false for fact in facts):
                count -= 1
                yield point


def _suits(letter: sp.Expr, value: sp.Expr) -> bool:
    wrong_sign = (letter.is_nonnegative and value < 0) or (letter.is_negative and value > 0)
    return not wrong_sign and bool(value.is_integer) == bool(letter.is_integer)


def _inside(law: Law, points: Sequence[sp.Symbol]) -> list[sp.Basic]:
    below = sp.Le if law.discrete else sp.Lt
    pairs = [
        pair
        for point, support in zip(law.points, law.supports, strict=True)
        if point in points
        for pair in ((support.lower, point), (point, support.upper))
    ]
    return [below(low, high) for low, high in pairs if not (low - high).is_infinite]


def _grid(lower: float, upper: float, discrete: bool, count: int) -> np.ndarray:
    if discrete:
        return np.arange(max(lower, -count), min(upper, max(lower, 0) + count) + 1)
    return np.tan(np.linspace(np.arctan(lower), np.arctan(upper), count + 2)[1:-1])


def _at(point: Point) -> str:
    return (
        " at " + ", ".join(f"{plain(arrange(name))} = {float(v):g}" for name, v in point.items())
        if point
        else ""
    )


def _claimed_of(question: t.Node) -> t.Node:
    match question:
        case t.Call("Show", (t.Rel((name, _), ("=",)),)):
            return name
    return question
