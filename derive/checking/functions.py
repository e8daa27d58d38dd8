"""What a function's letter means once a model is stated: `L(theta)`, `I(theta)`, `M_X(t)`, `f_{X|Y}(x|y)`."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import cast

from derive.checking.ledger import Ledger
from derive.checking.letters import (
    ESTIMATE_MARKS,
    has,
    is_member,
    is_number,
    items_of,
    letters,
    name_of,
    symbols,
)
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.parser import parse

LIKELIHOODS = {"L": "Likelihood", "lik": "Likelihood", "ell": "LogLik", "l": "LogLik", "LL": "LogLik"}
_PRIOR_LETTERS = ("xi", "g", "h", "k", "q")
"""What some textbooks call the density of a parameter."""
_SPECIAL = {
    ("phi", 0): "exp(-z^2/2)/sqrt(2*pi)",
    ("psi", 1): "trigamma(z)",
    ("logit", 0): "log(z/(1 - z))",
    ("expit", 0): "logistic(z)",
    ("sigmoid", 0): "logistic(z)",
    ("sigmoid", 1): "logistic(z)*(1 - logistic(z))",
}
"""By name and number of primes."""
_N, _DATA = t.Sym("n"), t.Sym("D")


def likelihood_named(name: t.Sym, ledger: Ledger) -> t.Node | None:
    if name.name not in LIKELIHOODS or name.accent or name.sub not in (None, _N) or ledger.knows(name):
        return None
    if name.name in ("ell", "l") and ledger.definition(t.Sym("L")) and not ledger.laws:
        return t.Call("log", (t.Sym("L"),))
    return t.Call(LIKELIHOODS[name.name]) if ledger.laws else None


@dataclass(frozen=True)
class Functions:
    ledger: Ledger
    is_other: bool
    """Whether to take the less usual meaning, where there are two."""
    meaning: Callable[[t.Node], t.Node]

    def meant(self, call: t.Apply) -> t.Node:
        if (renamed := self._renamed(call)) != call:
            return self.meant(renamed)
        name, arguments, entry = call.function, call.args, self.ledger.definition(call.function)
        is_listed = t.Dots() in arguments or all(isinstance(each, t.Sym) and each.bold for each in arguments)
        sample = next(symbols(t.Group(arguments)), None)
        if name.name == "f" and self.ledger.samples and sample and is_listed:
            return t.Apply(t.Sym("p"), (t.Sym(sample.name),), call.given)
        own = entry.statement.function if entry and isinstance(entry.statement, s.FunctionStated) else call
        is_density = name.name in ("f", "p")
        is_marginal = is_density and len(own.args) > len(arguments) and all(map(self.ledger.law_of, own.args))
        if moved := self._at_parameters(call, own.given if entry else None):
            return moved
        if entry and not is_marginal:
            return self._of_variable(call) if self.is_other and is_density else call
        if whole := likelihood_named(name, self.ledger):
            return self._of_sample(whole, call) or call
        if (
            found := self._at_setting(call)
            or _special(call)
            or self._of_estimation(call)
            or self._slope(call)
        ):
            return found
        return call if call.primes or name.accent in ESTIMATE_MARKS else self._of_variable(call)

    def _renamed(self, call: t.Apply) -> t.Apply:
        """With the usual letters for the data, for a function that the words introduced, and for a prior."""
        ledger, name = self.ledger, call.function
        if _DATA in (*call.args, call.given) and ledger.samples and not ledger.knows(_DATA):
            return cast(t.Apply, t.swap(call, {_DATA: t.Sym(ledger.samples[0].name.lower(), bold=True)}))
        if ledger.definition(name):
            return call
        if name in ledger.heard.owners:
            return replace(call, function=t.Sym(*ledger.heard.owners[name]))
        is_of_parameters = bool(call.args) and all(map(self._has_prior, call.args))
        if name.name in _PRIOR_LETTERS and is_of_parameters and (call.given or name.name == "xi"):
            return replace(call, function=t.Sym("p"))
        return call

    def _at_setting(self, call: t.Apply) -> t.Node | None:
        """`P_{mu = 2}(...)`, `E_{H_0}[...]`, `P_{0.5}(...)` and `P_{theta_0}(...)`."""
        question = t.Call(call.function.name, call.args, call.given)
        match call.function.sub if question.name in ("P", "E", "Var") else None:
            case t.Rel((t.Sym() as fixed, value), ("=",)):
                return t.Between(self.meaning(question), fixed, None, value)
            case t.Sym("H", t.Num()) as hypothesis:
                return self.meaning(replace(question, given=hypothesis))
            case t.Num("0" | "1"):
                # It may as well be the number of a hypothesis.
                return None
            case t.Node() as value if is_number(value) and len(self.ledger.parameters) == 1:
                if any(map(self.ledger.is_random, symbols(question))):
                    return t.Between(self.meaning(question), self.ledger.parameters[0], None, value)
            case t.Sym(sub=t.Num()) as value:
                return t.Between(
                    self.meaning(replace(question, given=None)), replace(value, sub=None), None, value
                )
        return None

    def _of_estimation(self, call: t.Apply) -> t.Node | None:
        """A standard error, a bias or an information."""
        name, heard = call.function, self.ledger.heard
        match name, call.args:
            case t.Sym("SE" | "se", None, _), (estimate,):
                return t.Sym("SE", estimate)
            case t.Sym("b" | "B", None, ""), (t.Sym() as estimator,) if self.ledger.is_random(estimator):
                return self.meaning(t.Call("Bias", call.args))
        is_information = name.name == "I" or (name.name == "J" and heard.mentions("information"))
        if (
            not (is_information and call.args and all(map(self._is_parameter, call.args)))
            or name.accent
            or call.primes
        ):
            return None
        information = t.Call("Fisher", call.args if len(call.args) == 1 else ())
        is_of_one = name.sub == t.Num("1") if name.sub else heard.has_unit_information != self.is_other
        return t.Div(information, _N) if is_of_one and self.ledger.samples else information

    def _slope(self, call: t.Apply) -> t.Node | None:
        """The derivative of a generating function or a distribution function."""
        usual = {"M": "t", "m": "t", "F": "x", "G": "s"}.get(call.function.name)
        if not (usual and call.primes and len(call.args) == 1):
            return None
        [point] = call.args
        variable = point if isinstance(point, t.Sym) else t.Sym(usual)
        whole = self._of_variable(replace(call, args=(variable,), primes=0))
        if not isinstance(whole, t.Call):
            return None
        slope = t.Derivative(whole, (variable,) * call.primes)
        return slope if point == variable else t.Between(slope, variable, None, point)

    def _at_parameters(self, call: t.Apply, usual: t.Node | None) -> t.Node | None:
        """`f(x | theta_0)` is the density with that value for its parameter."""
        names = items_of(usual) if usual else tuple(self.ledger.parameters)
        values = items_of(call.given) if call.given else ()
        if call.function.name not in ("f", "p") or len(values) != len(names) or set(values) == set(names):
            return None
        if not set(names).isdisjoint(call.args):
            return None
        if (
            has(t.Group(values), t.Rel)
            or letters(*values) >= letters(*names)
            or any(map(self.ledger.is_random, values))
            or any(each.name in tuple("xyHXY") for each in symbols(t.Group(values)))
        ):
            return None
        moved = self.meaning(
            replace(call, given=usual or (names[0] if len(names) == 1 else t.Group(names, "")))
        )
        for name, value in zip(names, values, strict=True):
            moved = moved if name == value else t.Between(moved, name, None, value)
        return moved

    def _of_sample(self, whole: t.Node, call: t.Apply) -> t.Node | None:
        """`L(theta)`, or with the data for arguments, `L(x_1, ..., x_n | theta)`."""
        names = [name_of(each) for each in call.args if each != t.Dots()]
        are_plain = all(name and not name.accent and (not name.sub or is_member(name)) for name in names)
        if not (are_plain or all(map(self._is_parameter, call.args))):
            return None
        if sum(not (name and (is_member(name) or self.ledger.law_of(name))) for name in names) > max(
            len(self.ledger.parameters), 1
        ):
            return None
        variables = (call.args or self.ledger.parameters)[:1]
        return t.Derivative(whole, tuple(variables) * call.primes) if call.primes and variables else whole

    def _of_variable(self, call: t.Apply) -> t.Node:
        """A generating function, a distribution function or a density."""
        name, points, ledger = call.function, call.args, self.ledger
        variables, condition = self._owners(call)
        if not points or len(variables) != len(points) or not all(map(ledger.is_random, variables)):
            return call
        if name.name == "M" or (name.name == "m" and (name.sub or points[0] in (t.Sym("t"), t.Sym("s")))):
            return t.Call("MGF", (variables[0], *points))
        if name.name == "S" and len(points) == 1 and ledger.heard.mentions("survival"):
            return t.Call("P", (t.relation(variables[0], ">", points[0]),), condition)
        if name.name == "G" and (points == (t.Sym("s"),) or ledger.heard.mentions("generating", "pgf")):
            return t.Call("E", (t.Pow(points[0], variables[0]),))
        if name.name in ("F", "G") and (name.sub or name.name == "F") and len(points) == 1:
            return t.Call("P", (t.relation(variables[0], "<=", points[0]),), condition)
        is_plain = not name.sub and all(
            isinstance(each, t.Sym) and ledger.law_of(each) and not isinstance(each.sub, t.Num)
            for each in points
        )
        if name.name == "m" and is_plain and any(map(self._has_prior, ledger.parameters)):
            return replace(call, function=t.Sym("p"))
        is_conditional = any(map(ledger.is_random, symbols(call.given))) if call.given else False
        if (
            is_plain
            and is_conditional
            and isinstance(call.given, t.Sym)
            and len(ledger.laws[-1].variables) > 1
        ):
            return t.Call(
                "Density",
                (variables[0], points[0]),
                t.relation(t.Sym(call.given.name.upper()), "=", call.given),
            )
        if is_conditional and condition is None:
            return call
        is_plain &= not ledger.definition(name)
        if (name.name not in ("f", "p") and not (name.name == "g" and name.sub)) or (
            is_plain and not ledger.table_values(variables[0])
        ):
            return call
        if len(points) == 1 and ledger.table_values(variables[0]):
            return t.Call("P", (t.relation(variables[0], "=", points[0]),), condition)
        if len(points) == 1:
            return t.Call("Density", (variables[0], points[0]), condition)
        return t.Call("Density", (t.Group(variables), t.Group(points)), condition)

    def _owners(self, call: t.Apply) -> tuple[tuple[t.Node, ...], t.Node | None]:
        """The variables that a function is of, and what they are conditional on."""
        name, ledger = call.function, self.ledger
        if isinstance(name.sub, t.Sym) and "Given" in name.sub.name and call.given:
            first, _, other = name.sub.name.partition("Given")
            is_set = isinstance(call.given, t.Rel)
            return (t.Sym(first),), call.given if is_set else t.relation(t.Sym(other), "=", call.given)
        if isinstance(name.sub, t.Sym) and len(call.args) == len(name.sub.name) > 1:
            return tuple(map(t.Sym, name.sub.name)), None
        condition = call.given if isinstance(call.given, t.Rel) else None
        if isinstance(name.sub, t.Ordered) and ledger.laws and not ledger.law_of(name.sub):
            return (replace(name.sub, name=ledger.laws[-1].names[0].name),), condition
        joint = {each for law in ledger.laws if len(law.variables) > 1 for each in law.variables}
        numbered = tuple(
            replace(each, name=each.name.upper()) for each in call.args if isinstance(each, t.Sym)
        )
        if numbered and all(each in joint and each.sub for each in numbered):
            return numbered, condition or self._observed(call.given, joint)
        if ledger.heard.ranked and (isinstance(name.sub, t.Num) or name.sub in (_N, t.Sym("k"))):
            return (self.meaning(t.Sym(ledger.heard.ranked, name.sub)),), condition
        if name.sub:
            return tuple(map(self.meaning, items_of(name.sub))), condition
        own = tuple(
            t.Sym(each.name.upper()) for each in call.args if isinstance(each, t.Sym) and len(each.name) == 1
        )
        stated = [law.variables for law in ledger.laws if len(law.variables) == len(call.args)]
        latest = tuple(t.Sym(each.name) for each in stated[-1] if isinstance(each, t.Sym)) if stated else ()
        if any(each.name.islower() for each in latest) or (call.given and not condition and name.name != "F"):
            latest = ()
        is_own = len(own) == len(call.args) and all(map(ledger.is_random, own))
        is_derived = is_own and not all(map(ledger.law_of, own))
        is_taken = is_derived and name.name in ledger.heard.functions
        if is_own and is_taken == self.is_other:
            return own, condition
        is_named = all(isinstance(each, t.Sym) and len(each.name) > 1 for each in call.args)
        return () if is_named or (name.name in ("f", "p") and own) else latest, condition

    def _observed(self, point: t.Node | None, variables: Collection[t.Node]) -> t.Rel | None:
        """The `y_2` after a bar stands for `Y_2 = y_2`."""
        variable = replace(point, name=point.name.upper()) if isinstance(point, t.Sym) else None
        return t.relation(variable, "=", point) if point and variable and variable in variables else None

    def _has_prior(self, name: t.Node) -> bool:
        return (
            isinstance(name, t.Sym)
            and name.name.islower()
            and any(name in law.variables for law in self.ledger.laws)
        )

    def _is_parameter(self, node: t.Node) -> bool:
        """One of `p_1, ..., p_6` is, even if the dots hide it."""
        name, known = name_of(node), self.ledger.parameters
        is_listed = (
            name is not None
            and not name.accent
            and any(each.name == name.name and each.sub for each in known)
        )
        return node == t.Dots() or name in known or is_listed


def _special(call: t.Apply) -> t.Node | None:
    formula = _SPECIAL.get((t.key(call.function), call.primes))
    return t.swap(parse(formula), {t.Sym("z"): call.args[0]}) if formula and len(call.args) == 1 else None
