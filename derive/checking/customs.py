"""What the customary letters mean once a model is stated: `L`, `I(theta)`, `M_X(t)`, `F_Y(y)`, `f_{X|Y}(x|y)`."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import Decimal

from derive.checking.ledger import PI, Ledger
from derive.checking.letters import (
    ESTIMATE_MARKS,
    calls,
    has,
    is_member,
    is_number,
    letter,
    letters,
    name_of,
    parts,
    symbols,
    without_hats,
)
from derive.checking.quantiles import tail_chance, with_degrees
from derive.checking.sentences import POSTERIOR, PRIOR
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import FAMILIES, family_name
from derive.syntax.indices import general_term, reindexed
from derive.syntax.parser import parse
from derive.syntax.questions import QUESTIONS
from derive.syntax.vocabulary import QUESTION_WORDS

RESIDUAL = t.Sym("resid")
"""The vector that the writer calls e."""
_LIKELIHOODS = {"L": "Likelihood", "lik": "Likelihood", "ell": "LogLik", "l": "LogLik", "LL": "LogLik"}
_MOMENT_LETTERS = {"mu": "E", "sigma": "SD", "rho": "Corr"}
_PRIOR_LETTERS = ("xi", "g", "h", "k", "q")
"""What some textbooks call the density of a parameter."""
_INDEX, _N, _Z, _DATA = t.Sym("i"), t.Sym("n"), t.Sym("Z"), t.Sym("D")


def meanings(node: t.Node, ledger: Ledger) -> tuple[t.Node, t.Node]:
    """The usual meaning, and the other one where a function's letter does not say whose it is."""
    node = t.Sym("ell") if node == t.Sym("l") and ledger.laws and not ledger.knows(t.Sym("l")) else node
    return _Customs(ledger, is_other=False).meaning(node), _Customs(ledger, is_other=True).meaning(node)


def parameters(ledger: Ledger) -> list[t.Sym]:
    points = {
        name.name.lower() for law in ledger.laws for name in symbols(law.variables[0]) if name.name.isupper()
    }
    named = (name for law in ledger.laws for name in symbols(law.law) if name.name.lower() not in points)
    keywords = {
        each.operands[0]
        for law in ledger.laws
        for each in law.law.args
        if isinstance(each, t.Rel) and family_name(law.law.name)
    }
    return [name for name in dict.fromkeys(named) if name not in keywords and ledger.is_parameter(name)]


@dataclass(frozen=True)
class _Customs:
    ledger: Ledger
    is_other: bool

    def meaning(self, node: t.Node) -> t.Node:
        node = self._with_variables(node)
        match node:
            case t.Apply(function, arguments):
                kept = tuple(self.meaning(each) for each in arguments if not self._is_function(each))
                return (
                    (self._function(replace(node, args=kept)) or node) if kept or not arguments else function
                )
            case t.Sym():
                return self._name(node)
            case t.Derivative(t.Sym("l", None, "") as letter_l) if whole := self._likelihood(letter_l):
                return self.meaning(replace(node, body=whole))
            case t.Mul((t.Num("2") as two, t.Sym("pi", None, "") as pi, *rest)) if PI not in t.walk(
                t.Group(tuple(rest))
            ):
                return t.Mul((two, pi, *map(self.meaning, rest)))
            case t.Call("transpose", (t.Group(items, "()" | "[]"),)) if is_number(node):
                return t.Matrix(tuple(t.Group((each,), "[]") for each in items))
            case t.Pow(t.Sym("e", None, ""), exponent):
                return replace(node, exponent=self.meaning(exponent))
        node = t.map_children(node, self.meaning)
        match node:
            case t.Add((t.Mul((_, t.Sym("beta"))) as signal, t.Sym("e", None, ""))):
                return t.Add((signal, RESIDUAL))
            case t.Call(given=t.Sym("X" | "x", _, "") as design) if self._is_design(design):
                return self.meaning(replace(node, given=None))
            case t.Div(t.Num(text), t.Num("100", span=None)):
                return t.Num(f"{Decimal(text).scaleb(-2):f}")
            case t.Mul((t.Pow(t.Sym("chi", t.Num() as level) as name) as square, degrees)) if level.value < 1:
                return replace(square, base=replace(name, sub=t.Group((level, degrees), "")))
            case t.Pow(t.Call("SD", arguments, None), t.Num("2")):
                return t.Call("Var", arguments)
            case t.Derivative(t.Derivative(body, first), second):
                return t.Derivative(body, first + second)
            case t.Reduce("sum", body, t.Sym() as index, t.Num("1"), t.Num(last)) if (
                calls(body, "P") and not has(body, t.Rel) and last in tuple("23456789")
            ):
                return t.Add(tuple(reindexed(body, index, t.Num(str(rank + 1))) for rank in range(int(last))))
            case t.Reduce("sum", _, _, None, None, None):
                return self._over_values(node) or node
            case t.Call():
                return self._call(node) or node
        return node

    def _with_variables(self, node: t.Node) -> t.Node:
        """In `E[log f(x)]` the x is the variable, unless X stands there too."""
        if not (isinstance(node, t.Call) and node.name in ("E", "Var") and node.given is None):
            return node
        if self.ledger.is_closed or has(node, t.Integral, t.Reduce, t.Rel):
            return node
        variables = {name.name for law in self.ledger.laws for name in law.names} & {"X", "Y"}
        is_random = any(name.name.isupper() for name in symbols(node))
        return node if is_random else t.swap(node, {t.Sym(each.lower()): t.Sym(each) for each in variables})

    def _is_function(self, node: t.Node) -> bool:
        """The rule and the prior of `r(pi, delta)` are no numbers."""
        entry = self.ledger.definition(node) if isinstance(node, t.Sym) else None
        return (node == PI and self._name(PI) == PI) or bool(
            entry and isinstance(entry.statement, s.FunctionStated)
        )

    def _name(self, name: t.Sym) -> t.Node:
        ledger = self.ledger
        name = with_degrees(name, ledger.values.get(t.Sym("df")))
        if name.accent == "bar" and name.sub:
            return self._mean_of(name)
        if name == PI:
            return ledger.with_own_pi(name)
        if extreme := self._order_statistic(name):
            return extreme
        if name.name == "e" and not name.sub and (name.bold or ledger.has_matrices):
            return replace(RESIDUAL, accent=name.accent)
        if name.name in _MOMENT_LETTERS and name.sub and not name.accent and not ledger.knows(name):
            variables = (
                tuple(map(t.Sym, name.sub.name))
                if name.name == "rho" and isinstance(name.sub, t.Sym)
                else _items(name.sub)
            )
            if len(variables) == 1 + (name.name == "rho") and all(map(self._has_moments, variables)):
                return t.Call(_MOMENT_LETTERS[name.name], variables)
        if len(name.name) > 2 and not name.sub and not ledger.knows(name):
            asked = (
                head
                for head in reversed(ledger.written)
                if isinstance(head, t.Call) and head.name == QUESTION_WORDS.get(name.name)
            )
            if name.name.lower() in ("bias", "var", "variance") and (last := next(asked, None)):
                return last
        if not name.sub and name.name.lower() in (POSTERIOR, PRIOR, "likelihood"):
            return self._in_bayes_rule(name.name.lower()) or name
        return name if name.name == "l" else self._likelihood(name) or name

    def _order_statistic(self, name: t.Sym) -> t.Node | None:
        """`X_{2:n}` and `Y_max`."""
        match name.sub:
            case t.Pair(rank, _):
                return t.Ordered(name.name, rank)
            case t.Sym("max" | "min" as end) if name.name in tuple("XYxy") and not self.ledger.definition(
                name
            ):
                return t.Reduce(end, t.Sym(name.name, _INDEX))
        return None

    def _mean_of(self, name: t.Sym) -> t.Sym:
        """That of the whole sample, or of its first members. That of one of several groups is a name of its own."""
        law = self.ledger.law_of(t.Sym(name.name, _INDEX))
        if (law and name.sub == law.size) or (not law and name.sub in (t.Sym("m"), t.Sym("N"))):
            return replace(name, sub=None)
        is_partial = law is not None and name.sub not in (_INDEX, t.Sym("j"), t.Num("1"), t.Num("2"))
        return name if is_partial else replace(name, name=name.name + "bar", accent="")

    def _in_bayes_rule(self, word: str) -> t.Node | None:
        priors = [law.variables for law in self.ledger.laws if law.names[0].name.islower()]
        data = [t.Sym(law.names[0].name.lower()) for law in self.ledger.laws if law.names[0].name.isupper()]
        if word == POSTERIOR and self.ledger.posterior:
            return self.ledger.posterior
        if not priors or (word != PRIOR and not data):
            return None
        return (
            t.Call("Likelihood")
            if word == "likelihood"
            else t.Apply(t.Sym("p"), priors[0], data[0] if word == POSTERIOR else None)
        )

    def _has_moments(self, node: t.Node) -> bool:
        names = list(symbols(node))
        return bool(names) and all(
            each.name.isupper() and self.ledger.basis(t.Call("E", (each,))) for each in names
        )

    def _call(self, call: t.Call) -> t.Node | None:
        match call:
            case t.Call(name, ()) if name in QUESTIONS and name not in _LIKELIHOODS.values():
                return None if self.ledger.is_closed else t.Sym(name)
            case t.Call(name, (point,), t.Node() as values) if family := FAMILIES.get(
                family_name(name) or ""
            ):
                own = [t.Sym(each) for each in ("x", *family.parameters.split())]
                meant = dict(zip(own, (point, *_items(values)), strict=False))
                return t.swap(parse(family.density), meant) if len(own) == 1 + len(_items(values)) else None
            case t.Call("E" | "Var", (t.Logic("and" | "or" as join, (_, _) as pair),)) if not has(
                call, t.Rel
            ):
                return replace(call, args=(t.Call("min" if join == "and" else "max", pair),))
            case t.Call("Bias" | "MSE", (estimator,)):
                return replace(call, args=(estimator, *self._target(estimator)))
            case t.Call(given=t.Rel((t.Sym() as name, value), ("=",))) if self._is_fixed(name):
                return t.Between(self.meaning(replace(call, given=None)), name, None, value)
            case t.Call("P", _, t.Sym("H", t.Num() | t.Sym()) as name) if told := self.ledger.hypothesis(
                name
            ):
                return self._call(replace(call, given=told))
            case t.Call("P", (t.Rel() as event,), None):
                return None if self.ledger.is_closed else self._tail(event)
            case t.Call("P", (t.Logic("and", events),)) if listed := general_term(events, _INDEX):
                return self._all_of(call, listed[0])
            case t.Call("P", (_,)) if parts(call, t.Pow):
                plain: dict[t.Node, t.Node] = {
                    each: each.base for each in parts(call, t.Pow) if each.exponent == t.Num("1")
                }
                return t.swap(call, plain)
            case t.Call("Score", (parameter,)):
                return t.Derivative(t.Call("LogLik"), (parameter,))
            case t.Call("Hessian", (_, _) as pair):
                return t.Derivative(t.Call("LogLik"), pair)
            case t.Call("log", (t.Call("Likelihood", ()),)):
                return t.Call("LogLik")
        return None

    def _tail(self, event: t.Rel) -> t.Node | None:
        """A Z that stands for one observed statistic is the standard normal inside a probability."""
        ledger = self.ledger
        if any(name.name == "T" and ledger.knows(name) for name in symbols(event)):
            return None
        is_free = self.is_other or not (ledger.definition(_Z) and ledger.is_random(_Z))
        return tail_chance(event, is_reference=is_free and not ledger.law_of(_Z))

    def _all_of(self, call: t.Call, event: t.Node) -> t.Node | None:
        """`P(X_1 <= t, ..., X_n <= t)` is about the largest, and `P(X_1 = x_1, ...)` is the likelihood."""
        match event:
            case t.Rel((t.Sym() as member, t.Sym(sub=t.Sym("i"))), ("=",)) if isinstance(call.given, t.Rel):
                return t.Div(t.Call("Likelihood"), t.Call("P", (call.given,)))
            case t.Rel((t.Sym(), t.Sym(sub=t.Sym("i"))), ("=",)):
                return t.Call("Likelihood")
            case t.Rel((member, bound), (sign,)) if sign[0] in "<>" and not any(
                map(is_member, symbols(bound))
            ):
                extreme = t.Reduce("max" if sign[0] == "<" else "min", member)
                return replace(call, args=(t.relation(extreme, sign, bound),))
        return None

    def _over_values(self, total: t.Reduce) -> t.Node | None:
        """A sum of masses with no limits runs over the variable's values."""
        for mass in calls(total.body, "P", "Density"):
            variable, point = (
                mass.args[0].operands[:2] if isinstance(mass.args[0], t.Rel) else (mass.args * 2)[:2]
            )
            for each, value in zip(_items(variable), _items(point), strict=False):
                if (
                    total.index in (None, value, _INDEX)
                    and isinstance(value, t.Sym)
                    and self.ledger.law_of(each)
                ):
                    if values := self.ledger.table_values(each):
                        return t.Add(tuple(t.swap(total.body, {value: number}) for number in values))
                    if not value.sub:
                        return replace(total, index=value, lower=t.Num("0"), upper=t.Sym("oo"))
        return None

    def _target(self, estimator: t.Node) -> tuple[t.Node, ...]:
        target, known = without_hats(estimator), parameters(self.ledger)
        if target == estimator or (isinstance(target, t.Sym) and is_member(target)):
            named = self.ledger.heard.target
            spreads: list[t.Node] = [t.Pow(each, t.Num("2")) for each in known if each.name == "sigma"]
            is_spread = any(each.exponent == t.Num("2") for each in parts(estimator, t.Pow))
            likely = [*spreads * is_spread, *(each for each in known if each != _N), *self.ledger.means]
            return (named,) if named else tuple(likely[self.is_other :][:1] or likely[:1])
        is_labelled = isinstance(target, t.Sym) and not self.ledger.is_parameter(target)
        bare = replace(target, sub=None) if is_labelled and isinstance(target, t.Sym) else target
        return (bare if isinstance(bare, t.Sym) and self.ledger.is_parameter(bare) else target,)

    def _is_design(self, name: t.Sym) -> bool:
        """Covariates with no law are fixed, so a bar before them changes nothing."""
        responses = (each for each in self.ledger.entries.values() if each.kind == "definition")
        is_covariate = any(letter(name) in each.letters and each.subject == {"y_"} for each in responses)
        return is_covariate and not self.ledger.basis(t.Call("E", (name,)))

    def _has_prior(self, name: t.Sym) -> bool:
        return name.name.islower() and any(name in law.variables for law in self.ledger.laws)

    def _is_fixed(self, name: t.Sym) -> bool:
        """A parameter with no prior: a bar before it only gives it a value."""
        return name in parameters(self.ledger) and not self.ledger.law_of(name)

    def _is_parameter(self, node: t.Node) -> bool:
        """One of `p_1, ..., p_6` is, even if the dots hide it."""
        name, known = name_of(node), parameters(self.ledger)
        is_listed = (
            name is not None
            and not name.accent
            and any(each.name == name.name and each.sub for each in known)
        )
        return node == t.Dots() or name in known or is_listed

    def _likelihood(self, name: t.Sym) -> t.Node | None:
        ledger = self.ledger
        if name.name not in _LIKELIHOODS or name.accent or name.sub not in (None, _N) or ledger.knows(name):
            return None
        if name.name in ("ell", "l") and ledger.definition(t.Sym("L")) and not ledger.laws:
            return t.Call("log", (t.Sym("L"),))
        return t.Call(_LIKELIHOODS[name.name]) if ledger.laws else None

    def _function(self, call: t.Apply) -> t.Node | None:
        name, arguments = call.function, call.args
        if _DATA in (*arguments, call.given) and self._has_sample and not self.ledger.knows(_DATA):
            observed = next(each for law in self.ledger.laws for each in law.names if each.sub == _INDEX)
            return self.meaning(t.swap(call, {_DATA: t.Sym(observed.name.lower(), bold=True)}))
        if name in self.ledger.heard.owners and not self.ledger.definition(name):
            return self._function(replace(call, function=t.Sym(*self.ledger.heard.owners[name])))
        if name.name in _PRIOR_LETTERS and arguments and not self.ledger.definition(name):
            has_priors = all(isinstance(each, t.Sym) and self._has_prior(each) for each in arguments)
            if has_priors and (call.given or name.name == "xi"):
                return self._function(replace(call, function=t.Sym("p")))
        if (
            name.name == "f"
            and self._has_sample
            and arguments
            and (t.Dots() in arguments or all(isinstance(each, t.Sym) and each.bold for each in arguments))
        ):
            sample = next(symbols(arguments[0]), None)
            return sample and t.Apply(t.Sym("p"), (t.Sym(sample.name),), call.given)
        entry = self.ledger.definition(name)
        own = entry.statement.function if entry and isinstance(entry.statement, s.FunctionStated) else call
        is_part = (
            name.name in ("f", "p")
            and len(own.args) > len(arguments)
            and all(map(self.ledger.law_of, own.args))
        )
        if moved := self._at_parameters(call, own.given if entry else None):
            return moved
        if entry and not is_part:
            return self._of_variable(call) if self.is_other and name.name in ("f", "p") else call
        if whole := self._likelihood(name):
            return self._of_sample(whole, call) or call
        match name, arguments:
            case t.Sym("P" | "E" | "Var", t.Rel((t.Sym() as fixed, value), ("=",))), _:
                return t.Between(self.meaning(t.Call(name.name, arguments, call.given)), fixed, None, value)
            case t.Sym("P" | "E" | "Var", t.Sym("H", t.Num()) as setting), _:
                return self.meaning(t.Call(name.name, arguments, setting))
            case t.Sym("P" | "E" | "Var", t.Sym(sub=t.Num()) as setting), _:
                return t.Between(
                    self.meaning(t.Call(name.name, arguments)), replace(setting, sub=None), None, setting
                )
            case t.Sym("phi", None, ""), (point,) if not call.primes:
                return t.swap(parse("exp(-z^2/2)/sqrt(2*pi)"), {t.Sym("z"): point})
            case t.Sym("expit" | "sigmoid", None, ""), (point,):
                curve = t.Call("logistic", arguments)
                return t.Derivative(curve, (point,) * call.primes) if call.primes else curve
            case t.Sym("psi" | "Psi", None, ""), (_,) if call.primes == 1:
                return t.Call("trigamma", arguments)
            case t.Sym("logit", None, ""), (chance,) if not call.primes:
                return t.swap(parse("log(p/(1 - p))"), {t.Sym("p"): chance})
            case t.Sym("SE" | "se", None, _), (estimate,):
                return t.Sym("SE", estimate)
            case t.Sym("b" | "B", None, ""), (t.Sym() as estimator,) if self.ledger.is_random(estimator):
                return self._call(t.Call("Bias", arguments))
            case t.Sym("I" | "J", _, ""), (_, *_) if (
                all(map(self._is_parameter, arguments))
                and not call.primes
                and (name.name == "I" or self.ledger.heard.mentions("information"))
            ):
                information = t.Call("Fisher", arguments[:1] if len(arguments) == 1 else ())
                is_of_one = name.sub == t.Num("1") or (
                    not name.sub and self.ledger.heard.has_unit_information != self.is_other
                )
                return t.Div(information, _N) if is_of_one and self._has_sample else information
        if call.primes and len(arguments) == 1 and name.name in ("M", "m", "F", "G"):
            usual = t.Sym({"F": "x", "G": "s"}.get(name.name, "t"))
            dummy = arguments[0] if isinstance(arguments[0], t.Sym) else usual
            if isinstance(whole := self._of_variable(replace(call, args=(dummy,), primes=0)), t.Call):
                slope = t.Derivative(whole, (dummy,) * call.primes)
                return slope if arguments[0] == dummy else t.Between(slope, dummy, None, arguments[0])
        return call if call.primes or name.accent in ESTIMATE_MARKS else self._of_variable(call)

    def _at_parameters(self, call: t.Apply, usual: t.Node | None) -> t.Node | None:
        """`f(x | theta_0)` is the density with that value for its parameter."""
        names = _items(usual) if usual else tuple(parameters(self.ledger))
        values = _items(call.given) if call.given else ()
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
            len(parameters(self.ledger)), 1
        ):
            return None
        variables = (call.args or parameters(self.ledger))[:1]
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
        if name.name == "m" and is_plain and any(map(self._has_prior, parameters(ledger))):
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
        if name.sub:
            return tuple(map(self.meaning, _items(name.sub))), condition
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

    @property
    def _has_sample(self) -> bool:
        return any(
            isinstance(name, t.Sym) and name.sub == _INDEX
            for law in self.ledger.laws
            for name in law.variables
        )


def _items(node: t.Node) -> tuple[t.Node, ...]:
    return node.items if isinstance(node, t.Group) else (node,)
