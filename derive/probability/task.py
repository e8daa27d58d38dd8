"""What a rule of expectation is given, and what it returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from derive.algebra.functions import NamedLaw
from derive.algebra.sums import Obs, substitute
from derive.errors import Undefined
from derive.model.families import stated
from derive.model.problem import Variable, base_of
from derive.probability.dependence import Setting
from derive.probability.operators import Moment
from derive.syntax.tree import Node
from derive.work import Reason, Work


@dataclass(frozen=True)
class Rewrite:
    result: sp.Expr | Callable[[], sp.Expr]
    """A function, where finding the result writes lines of its own."""
    reason: Reason
    conditions: tuple[sp.Basic, ...] = ()
    must_exist: tuple[Moment, ...] = ()
    """Moments that the rule takes to be finite, though they are not in its result."""
    written: Node | None = None
    """The result as the user typed it."""


@dataclass(frozen=True)
class Task:
    """One moment to be rewritten."""

    moment: Moment
    work: Work
    on_board: Callable[[Work, Moment], sp.Expr | None]
    quoting: bool = True
    """Whether a family's mean and variance may be quoted, or are themselves the question."""

    def quietly(self, moment: Moment) -> sp.Expr | None:
        """Another moment's value, with no lines shown; None if it cannot be found."""
        return self.on_board(self.work, moment)

    def diverges(self, moment: Moment) -> bool:
        return self.quietly(moment) is None and self.work.memory.get((Undefined, moment), False)

    @cached_property
    def setting(self) -> Setting:
        return Setting(self.work.problem, self.moment.given)

    @property
    def has_laws(self) -> bool:
        return all(variable.law for variable in self.setting.variables(*self.moment.operands))

    @property
    def is_one_variable(self) -> bool:
        """Whether a single integral or series would do it."""
        operands = self.moment.operands
        return (
            self.has_laws
            and self.setting.is_one_unit(*operands)
            and len(self.setting.variables(*operands)) == 1
        )

    def named_law(self, variable: Variable) -> NamedLaw | None:
        """Of a law that is given case by case, that of the case which the condition picks."""
        cases = variable.law.cases if variable.law else ()
        picked = (law for when, law in cases if substitute(when, self.setting.held) == sp.true)
        return next((law.named for law in picked), variable.named)

    def quoted(self, symbol: sp.Expr, fact: str) -> sp.Expr | None:
        """A named family's `mean` or `variance`, where it applies and may be quoted."""
        variable = self.work.problem.variable(symbol) if isinstance(symbol, sp.Symbol | Obs) else None
        if not (self.quoting and variable and (named := self.named_law(variable))):
            return None
        if variable.generating or self.setting.ancestors([variable]) or not self.setting.keeps_laws(symbol):
            return None
        if len(variable.symbols) > 1:
            place = variable.bases.index(base_of(symbol))
            value = class_moment(named, *[place] * (1 + (fact == "variance")))
        else:
            value = stated(named, fact)
            needs = stated(named, f"{fact}_needs")
            if needs is not None and self.work.problem.signs.holds(needs) is False:
                return None
        return None if value is None else self.setting.at_member(value, variable, symbol)


def class_moment(law: NamedLaw, *places: int) -> sp.Expr:
    """Of a multinomial or Dirichlet vector: one coordinate's mean, or the covariance of two."""
    if law.family == "Multinomial":
        scale, *shares = law.parameters
        spread = scale
    else:
        whole = sp.Add(*law.parameters)
        scale, shares, spread = 1, [shape / whole for shape in law.parameters], 1 / (whole + 1)
    if len(places) == 1:
        return scale * shares[places[0]]
    return spread * shares[places[0]] * (int(places[0] == places[1]) - shares[places[1]])


Rule = Callable[[Task], Rewrite | None]


def trial(work: Work) -> Work:
    """A scratch board that uses up no letters."""
    return replace(work.scratch(), problem=replace(work.problem, symbols=work.problem.symbols.copy()))
