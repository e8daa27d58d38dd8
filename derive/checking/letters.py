"""Which letters and questions a formula holds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from derive.syntax import tree as t
from derive.syntax.catalogue import family_name
from derive.syntax.questions import QUESTIONS

Part = TypeVar("Part", bound=t.Node)
ESTIMATE_MARKS = ("hat", "tilde", "star")
ESTIMATORS = {"MLE": "MLE", "ML": "MLE", "MOM": "MoM", "MM": "MoM", "MME": "MoM", "MAP": "MAP"}
CONSTANTS = (t.Sym("const"), t.Sym("constant"))
_NO_LETTERS = frozenset({"e", "pi", "oo", "i", "j", "otherwise", "Reals"})
_INDICES = frozenset("ijkl")


def symbols(node: t.Node) -> Iterator[t.Sym]:
    """Every name, but not those inside subscripts, nor the c of a complement."""
    if isinstance(node, t.Sym):
        yield from [node] * (node.name not in _NO_LETTERS or node.sub is not None)
    elif isinstance(node, t.Ordered):
        yield t.Sym(node.name, t.Sym("i"))
    elif isinstance(node, t.Call) and node.name == "P":
        complements = {
            each: each.base for each in parts(node, t.Pow) if each.exponent in (t.Sym("c"), t.Sym("C"))
        }
        yield from (each for child in t.children(node) for each in symbols(t.swap(child, complements)))
    else:
        yield from (each for child in t.children(node) for each in symbols(child))


def is_member(name: t.Sym) -> bool:
    """`x_i`, `X_1` or a bar: something of a sample."""
    is_indexed = isinstance(name.sub, t.Sym) and name.sub.name in _INDICES
    is_numbered = name.name in tuple("XYZWxyz") and (isinstance(name.sub, t.Num) or name.sub == t.Sym("n"))
    return (
        (name.accent == "bar" and name.sub is None)
        or is_indexed
        or (is_numbered and not name.accent and name.sub != t.Num("0"))
    )


def letter(name: t.Sym) -> str:
    """A name's identity. A variable, its observed values and their mean share one."""
    if is_member(name) or t.key(name) in tuple("XYZxyz"):
        return name.name.lower() + "_" + (name.accent if name.accent != "bar" else "")
    return t.key(name)


def letters(*nodes: t.Node) -> set[str]:
    return {letter(name) for node in nodes for name in symbols(node)}


def stems(*nodes: t.Node) -> set[str]:
    """Names without marks or case."""
    return {name.name.lower() for node in nodes for name in symbols(node)}


def calls(node: t.Node, *names: str) -> list[t.Call]:
    """The calls of these names; with none, of any question."""
    wanted = names or QUESTIONS
    return [part for part in t.walk(node) if isinstance(part, t.Call) and part.name in wanted]


def parts(node: t.Node, kind: type[Part]) -> list[Part]:
    return [part for part in t.walk(node) if isinstance(part, kind)]


def has(node: t.Node, *kinds: type) -> bool:
    return any(isinstance(part, kinds) for part in t.walk(node))


def is_number(node: t.Node) -> bool:
    return not any(symbols(node)) and not calls(node)


def is_law(node: t.Node) -> bool:
    if not isinstance(node, t.Call) or node.name in ("B", "binomial", "logistic", "exp"):
        return False
    return family_name(node.name) is not None and (node.name != "Gamma" or len(node.args) > 1)


def name_of(node: t.Node) -> t.Sym | None:
    """The letter, if the node is no more than a name: `T`, `sigma^2` or `f(x)`."""
    match node:
        case t.Sym() if node.name not in ("e", "oo", "pi") or node.sub or node.accent:
            return node
        case t.Pow(t.Sym() as name, t.Num("2")) if name.name != "e":
            return name
        case t.Apply(name, arguments, _, 0) if all(name_of(each) or each == t.Dots() for each in arguments):
            return name
    return None


def without_hats(node: t.Node) -> t.Node:
    """Each estimate as the parameter that it estimates."""
    if not isinstance(node, t.Sym):
        return t.map_children(node, without_hats)
    if label_of(node) or (node.accent in ESTIMATE_MARKS and node.sub == t.Sym("n")):
        return replace(node, accent="", sub=None)
    return replace(node, accent="") if node.accent in ESTIMATE_MARKS and not is_member(node) else node


def is_estimate(node: t.Node) -> bool:
    name = name_of(node)
    return name is not None and (name.accent in ESTIMATE_MARKS or bool(label_of(name)))


def label_of(name: t.Sym) -> str:
    """The method that a subscript such as `MLE` names."""
    word = name.sub.name.upper() if isinstance(name.sub, t.Sym) else ""
    return ESTIMATORS.get(word, word if word in ("OLS", "LS", "RIDGE", "NEW") else "")


def numerals(node: t.Node) -> list[t.Num]:
    """Those that are no subscripts."""
    if isinstance(node, t.Num):
        return [node]
    return [] if isinstance(node, t.Sym) else [each for child in t.children(node) for each in numerals(child)]


def has_new_numbers(before: t.Node, after: t.Node) -> bool:
    """Numerals that look like data, and that algebra is unlikely to have brought in."""
    return any(
        each not in numerals(before) and (each.value > 4 or "." in each.text) for each in numerals(after)
    )


def items_of(node: t.Node) -> tuple[t.Node, ...]:
    return node.items if isinstance(node, t.Group) else (node,)
