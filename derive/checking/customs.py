"""What customary letters and loose spellings mean once a model is stated: `L`, `mu_X`, `X_{1:n}`, `P(Z > 2)`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from decimal import Decimal

from derive.checking.editing import product_of
from derive.checking.functions import LIKELIHOODS, Functions, likelihood_named
from derive.checking.ledger import PI, Ledger
from derive.checking.letters import (
    calls,
    has,
    is_member,
    is_number,
    items_of,
    letter,
    parts,
    symbols,
    without_hats,
)
from derive.checking.quantiles import tail_chance, with_bracketed_scripts, with_degrees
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
_MOMENT_LETTERS = {"mu": "E", "sigma": "SD", "rho": "Corr"}
_INDEX, _N, _Z = t.Sym("i"), t.Sym("n"), t.Sym("Z")


def meanings(node: t.Node, ledger: Ledger) -> tuple[t.Node, t.Node]:
    """The usual meaning, and the other one where a function's letter does not say whose it is."""
    node = t.Sym("ell") if node == t.Sym("l") and ledger.laws and not ledger.knows(t.Sym("l")) else node
    return _Customs(ledger, is_other=False).meaning(node), _Customs(ledger, is_other=True).meaning(node)


@dataclass(frozen=True)
class _Customs:
    ledger: Ledger
    is_other: bool

    def meaning(self, node: t.Node) -> t.Node:
        node = self._with_variables(node)
        match node:
            case t.Apply(function, arguments):
                kept = tuple(self.meaning(each) for each in arguments if not self._is_function(each))
                functions = Functions(self.ledger, self.is_other, self.meaning)
                return functions.meant(replace(node, args=kept)) if kept or not arguments else function
            case t.Sym():
                return self._name(node)
            case t.Derivative(t.Sym("l", None, "") as letter_l) if whole := likelihood_named(
                letter_l, self.ledger
            ):
                return self.meaning(replace(node, body=whole))
            case t.Mul((t.Num("2") as two, t.Sym("pi", None, "") as pi, *rest)) if PI not in t.walk(
                t.Group(tuple(rest))
            ):
                return t.Mul((two, pi, *map(self.meaning, rest)))
            case t.Call("transpose", (t.Group(items, "()" | "[]"),)) if is_number(node):
                return t.Matrix(tuple(t.Group((each,), "[]") for each in items))
            case t.Call("transpose", (t.Sym(sub=None) as name,)) if self._is_scalar(name):
                return replace(name, sub=t.Sym("new"))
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
            case t.Mul(factors) if (joined := with_bracketed_scripts(factors)) != factors:
                return product_of(joined)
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

    def _is_scalar(self, name: t.Sym) -> bool:
        """Whether it has one number, so that a prime on it marks its next value."""
        value = self.ledger.values.get(name)
        return value is not None and not has(value, t.Matrix, t.Group)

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
                else items_of(name.sub)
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
        return name if name.name == "l" else likelihood_named(name, self.ledger) or name

    def _order_statistic(self, name: t.Sym) -> t.Node | None:
        """`X_{2:n}`, `Y_max`, and `Y_2` where the words give that letter to the order statistics."""
        match name.sub:
            case t.Node() as rank if name.name == self.ledger.heard.ranked and not name.accent:
                return t.Ordered(self.ledger.samples[0].name if self.ledger.samples else name.name, rank)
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
            case t.Call(name, ()) if name in QUESTIONS and name not in LIKELIHOODS.values():
                return None if self.ledger.is_closed else t.Sym(name)
            case t.Call(name, (point,), t.Node() as values) if family := FAMILIES.get(
                family_name(name) or ""
            ):
                own = [t.Sym(each) for each in ("x", *family.parameters.split())]
                meant = dict(zip(own, (point, *items_of(values)), strict=False))
                return t.swap(parse(family.density), meant) if len(own) == 1 + len(items_of(values)) else None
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
            for each, value in zip(items_of(variable), items_of(point), strict=False):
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
        target, known = without_hats(estimator), self.ledger.parameters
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

    def _is_fixed(self, name: t.Sym) -> bool:
        """A parameter with no prior: a bar before it only gives it a value."""
        return name in self.ledger.parameters and not self.ledger.law_of(name)
