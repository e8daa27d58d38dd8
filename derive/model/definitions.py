"""Which equations define a name."""

from __future__ import annotations

from derive.model.spellings import index_of, names_in
from derive.notation.symbols import Definition
from derive.syntax import tree as t


def as_definition(left: t.Node, body: t.Node) -> Definition | None:
    match left:
        case t.Sym(accent="bar"):
            return None
        case t.Sym():
            return Definition(left, body)
        case t.Apply(function=name, args=arguments, primes=0):
            return Definition(name, body, arguments)
        case t.Pow(base=t.Sym() as name, exponent=t.Num("2")) if name.accent != "bar":
            return Definition(name, t.Call("sqrt", (body,)))
    return _through_link(left, body)


def _through_link(left: t.Node, body: t.Node) -> Definition | None:
    """`log(mu_i) = a + b*x_i` defines mu_i."""
    for name in (each for each in names_in([left]) if index_of(each)):
        odds = t.Div(name, t.Add((t.Num("1"), t.Neg(name))))
        inverses: dict[t.Node, t.Node] = {
            t.Call("log", (name,)): t.Call("exp", (body,)),
            t.Call("logit", (name,)): t.Call("logistic", (body,)),
            t.Call("log", (odds,)): t.Call("logistic", (body,)),
            t.Div(t.Num("1"), name): t.Div(t.Num("1"), body),
        }
        if left in inverses:
            return Definition(name, inverses[left])
    return None
