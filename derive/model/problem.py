"""Everything that a user stated, as one frozen value."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import sympy as sp

from derive.algebra.functions import NamedLaw
from derive.algebra.signs import Signs
from derive.algebra.sums import Obs, substitute
from derive.model.law import Bound, Generating, Law
from derive.notation.habits import Habits
from derive.notation.symbols import Definition, Symbols
from derive.syntax.statements import Distributed, Find, Statement
from derive.syntax.tree import Node, Rel, Sym, key


@dataclass(frozen=True)
class Variable:
    """What one `~` declares, or a variable known only by its moments (it has no law).

    `symbols` is `(X,)`, `(X, Y)` or `(Obs(X, i),)`, and `observed` the same in lower case; a parameter with
    a prior is its own observed value. Both follow the order of the law's points.
    """

    symbols: tuple[sp.Expr, ...]
    observed: tuple[sp.Expr, ...]
    law: Law | None = None
    index: sp.Symbol | None = None
    size: sp.Expr = sp.S.One
    statement: Node | None = None
    stated_generating: Generating | None = None

    @property
    def generating(self) -> Generating | None:
        """The stated generating function, unless the variable has since been given another law."""
        found = self.stated_generating
        return found if found and found.law == self.law else None

    @property
    def is_generated(self) -> bool:
        """Whether its generating function is all that is known of it."""
        return self.law is None and self.generating is not None

    @property
    def symbol(self) -> sp.Expr:
        return self.symbols[0]

    @property
    def bases(self) -> tuple[sp.Symbol, ...]:
        return tuple(map(base_of, self.symbols))

    @property
    def named(self) -> NamedLaw | None:
        return self.law.named if self.law else None

    @property
    def family(self) -> str:
        return self.named.family if self.named else ""

    @property
    def trials(self) -> sp.Expr | None:
        """The number behind a binomial or multinomial count."""
        return self.named.parameters[0] if self.named and self.family in ("Binomial", "Multinomial") else None


@dataclass(frozen=True)
class Record:
    """What is observed in place of a sample: `name = formula`, a function of its member `source`."""

    name: Sym
    formula: sp.Expr
    source: Obs

    @property
    def letter(self) -> str:
        return self.name.name.lower()


@dataclass(frozen=True)
class Problem:
    symbols: Symbols
    heading: str = ""
    variables: tuple[Variable, ...] = ()
    """Parents come before the variables whose laws mention them."""
    parameters: tuple[sp.Expr, ...] = ()
    """The laws' unknown parameters as typed (`sigma**2`), in order, those with a prior included."""
    known: frozenset[sp.Symbol] = frozenset()
    assumptions: tuple[sp.Basic, ...] = ()
    """Relations, the families' own included. An equation is a constraint such as p_1 + p_2 + p_3 = 1."""
    bounds: tuple[Bound, ...] = ()
    """The stated inequalities with their true ends. In `assumptions` a family's ends are left open."""
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    answered: Mapping[Node, Node] = field(default_factory=dict)
    """Questions with their derived formulas, such as `MLE[theta]`, for the verifier to put in."""
    moments: tuple[Rel, ...] = ()
    """`E[X_i] = mu`, `Cov[X, Y] = c` and their kin."""
    probabilities: tuple[Rel, ...] = ()
    """`P(T | D) = 0.9`, and `P(H0) = 0.9`."""
    independent: tuple[tuple[Node, ...], ...] = ()
    disjoint: tuple[tuple[Node, ...], ...] = ()
    hypotheses: Mapping[str, tuple[Node, ...]] = field(default_factory=dict)
    """The claims of `H0` and `H1`, as written."""
    region: Node | None = None
    data: Mapping[str, np.ndarray] = field(default_factory=dict, compare=False)
    """Floats under the observed name, such as `x`. A single variable's array has one entry."""
    records: tuple[Record, ...] = ()
    at: Mapping[sp.Expr, sp.Expr] = field(default_factory=dict)
    """Numbers for symbols (sizes set by data included) and for summaries, in observed letters."""
    start: Mapping[sp.Expr, sp.Expr] = field(default_factory=dict)
    matrix_laws: tuple[Distributed, ...] = ()
    unnormalised: Mapping[sp.Symbol, Law] = field(default_factory=dict)
    """Each normalising constant that a question asks for, with its law as typed."""
    statements: tuple[Statement, ...] = ()
    questions: tuple[Find, ...] = ()
    habits: Habits = field(default_factory=Habits, compare=False)
    notes: tuple[str, ...] = ()
    """What reading the data had to say, such as how many rows were left out."""

    @cached_property
    def fixed_values(self) -> dict[sp.Expr, sp.Expr]:
        """The part of `at` that is not about an unknown parameter."""
        unknown = {symbol for parameter in self.parameters for symbol in parameter.free_symbols}
        return {name: value for name, value in self.at.items() if name not in unknown}

    @cached_property
    def law_letters(self) -> frozenset[sp.Basic]:
        """The parameters, covariates and parents that the laws mention."""
        return frozenset(symbol for each in self.variables if each.law for symbol in each.law.free_symbols)

    @property
    def responses(self) -> set[str]:
        """The names under which the variables' own data stand."""
        return {base_of(value).name for each in self.variables for value in each.observed}

    @property
    def covariate_data(self) -> dict[str, np.ndarray]:
        responses = self.responses
        return {name: column for name, column in self.data.items() if name not in responses}

    @cached_property
    def observed_variables(self) -> tuple[Variable, ...]:
        """Those that make the likelihood: with data, else the samples, else those with no child."""
        lawful = [each for each in self.variables if each.law]
        with_data = [each for each in lawful if base_of(each.observed[0]).name in self.data]
        samples = [each for each in lawful if each.index is not None and each.observed != each.symbols]
        samples = [each for each in samples if not self._is_hidden(each, samples)]
        return tuple(
            with_data or samples or [each for each in lawful if self.law_letters.isdisjoint(each.bases)]
        )

    def _is_hidden(self, sample: Variable, samples: list[Variable]) -> bool:
        """As L_i is in X_i | L_i ~ Poisson(L_i): were it seen, its children would say nothing of the parameters."""
        children = [
            each.law for each in samples if each.law and not each.law.free_symbols.isdisjoint(sample.bases)
        ]
        letters = sp.Tuple(*self.parameters).free_symbols
        return bool(children) and all(letters.isdisjoint(law.free_symbols) for law in children)

    @cached_property
    def signs(self) -> Signs:
        """The sign oracle, which knows the assumptions and the support of each variable."""
        return Signs(self.assumptions + tuple(self.support_facts()))

    def support_facts(self) -> list[sp.Basic]:
        facts = []
        for variable in self.variables:
            if variable.law is None:
                continue
            for letters in (variable.symbols, variable.observed):
                renaming = dict(zip(variable.law.points, letters, strict=True))
                for letter, support in zip(letters, variable.law.supports, strict=True):
                    below = sp.Le if support.discrete else sp.Lt
                    lower, upper = (substitute(end, renaming) for end in (support.lower, support.upper))
                    facts += [below(lower, letter)] if lower != -sp.oo else []
                    facts += [below(letter, upper)] if upper != sp.oo else []
        return [fact for fact in dict.fromkeys(facts) if fact is not sp.true]

    @property
    def has_improper_prior(self) -> bool:
        return any(each.law and each.law.kind in ("propto", "Jeffreys") for each in self.variables)

    def variable(self, symbol: sp.Expr) -> Variable | None:
        """The declaration of `X`, `X_i` or `X_1`."""
        return next((each for each in self.variables if base_of(symbol) in each.bases), None)

    def variables_in(self, expression: sp.Basic) -> list[Variable]:
        return [each for each in self.variables if not expression.free_symbols.isdisjoint(each.bases)]

    def is_random(self, expression: sp.Basic) -> bool:
        return bool(self.variables_in(expression))

    @cached_property
    def _observed_letters(self) -> dict[sp.Symbol, sp.Symbol]:
        pairs = (zip(each.symbols, each.observed, strict=True) for each in self.variables)
        return {base_of(random): base_of(observed) for pair in pairs for random, observed in pair}

    def as_observed(self, expression: sp.Basic) -> sp.Basic:
        """X_i to x_i."""
        return expression.xreplace(self._observed_letters)

    def as_random(self, expression: sp.Basic) -> sp.Basic:
        """x_i to X_i: an estimate becomes an estimator."""
        return expression.xreplace({observed: random for random, observed in self._observed_letters.items()})

    def assuming(self, *relations: sp.Basic) -> Problem:
        added = (each for each in relations if each is not sp.true)
        return replace(self, assumptions=tuple(dict.fromkeys((*self.assumptions, *added))))

    def defining(self, name: Sym, body: Node, arguments: tuple[Node, ...] = ()) -> Problem:
        return replace(self, definitions={**self.definitions, key(name): Definition(name, body, arguments)})

    def declaring(self, variable: Variable) -> Problem:
        """Add a variable, or give one of the same name another law."""
        if any(each.symbols == variable.symbols for each in self.variables):
            swapped = (variable if each.symbols == variable.symbols else each for each in self.variables)
            return replace(self, variables=tuple(swapped))
        return replace(self, variables=(*self.variables, variable))


def base_of(symbol: sp.Expr) -> sp.Symbol:
    return symbol.base if isinstance(symbol, Obs) else symbol
