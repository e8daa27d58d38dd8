"""A sum of a random number of terms, as a variable whose law is known once that number is."""

from __future__ import annotations

import sympy as sp

from derive.algebra.sums import Reduction, Total, substitute
from derive.errors import Unsolved
from derive.model.families import law_of
from derive.model.problem import Variable
from derive.probability.dependence import Setting
from derive.syntax import tree as t
from derive.work import Work, tree

COUNTED = ("Binomial", "Poisson")
"""The families of sums that still have a law, all at 0, when there are no terms."""


def with_random_sum_named(call: t.Call, work: Work) -> t.Call:
    """The question in terms of a new variable for its random sum, if it has one."""
    if not any(each.index is None and each.law and each.law.discrete for each in work.problem.variables):
        return call
    parts = t.Group((*call.args, call.given) if call.given else call.args)
    names = (part for part in t.walk(parts) if isinstance(part, t.Reduce) or _is_defined(part, work))
    sums = {node: read for node in names if has_random_size(read := work.read(node), work)}
    totals = {each for read in sums.values() for each in read.atoms(Reduction) if has_random_size(each, work)}
    if len(totals) != 1 or not isinstance(total := totals.pop(), Total):
        return call
    placeholder = sp.Dummy()
    rest = t.swap(parts, {node: tree(substitute(read, {total: placeholder})) for node, read in sums.items()})
    own = {base.name for each in work.problem.variables_in(total.body) for base in each.bases}
    if any(
        isinstance(part, t.Sym) and (part.name in own or _is_defined(part, work)) for part in t.walk(rest)
    ):
        return call
    name = _declared(total, work)
    named = t.swap(call, {node: tree(substitute(read, {total: name})) for node, read in sums.items()})
    assert isinstance(named, t.Call)
    return named


def _is_defined(node: t.Node, work: Work) -> bool:
    own = work.problem.definitions.get(t.key(node)) if isinstance(node, t.Sym) else None
    return own is not None and not own.arguments


def has_random_size(expression: sp.Basic, work: Work) -> bool:
    return any(work.problem.is_random(each.size) for each in expression.atoms(Reduction))


def _declared(total: Total, work: Work) -> sp.Symbol:
    from derive.probability.sampling import sampling_law

    symbols, setting = work.problem.symbols, Setting(work.problem)
    count = symbols.fresh("kml", integer=True, positive=True)
    with work.section("The sum given {}", sp.Eq(total.size, count, evaluate=False)):
        fixed = Total(total.body, total.index, count)
        law = sampling_law(fixed, work) if setting.independent(total.body, total.size) else None
    if (
        law is None
        or law.named is None
        or not (law.named.family in COUNTED or work.problem.signs.positive(total.size))
    ):
        raise Unsolved("The law of this sum of a random number of terms is not worked out; E and Var are.")
    kind = {"integer": True, "nonnegative": True} if law.discrete else {}
    name = symbols.fresh([each for each in "STWV" if each not in work.problem.definitions], **kind)
    named = substitute(law.named, {count: total.size})
    law = law_of(named, symbols.fresh([name.name.lower(), *"uvw"], **kind))
    work.given(t.relation(tree(name), "=", tree(total)), "a name for it")
    work.say("So given {}, {} has the law {}.", total.size, name, named)
    work.problem = work.problem.declaring(Variable((name,), law.points, law))
    return name
