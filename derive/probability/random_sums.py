"""A statistic of a random number of terms, as a variable whose law is known once that number is."""

from __future__ import annotations

import sympy as sp

from derive.algebra.functions import Indicator
from derive.algebra.sums import Reduction, Total, depends, substitute
from derive.errors import Undefined, Unsolved
from derive.model.law import Law
from derive.model.problem import Variable
from derive.probability.dependence import Setting
from derive.probability.joint import has_random_size, with_values
from derive.probability.stated import read_condition
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Work, tree, words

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
    if len(totals) != 1:
        return call
    total, placeholder = totals.pop(), sp.Dummy()
    rest = t.swap(parts, {node: tree(substitute(read, {total: placeholder})) for node, read in sums.items()})
    own = {base.name for each in work.problem.variables_in(total.body) for base in each.bases}
    if any(
        isinstance(part, t.Sym) and (part.name in own or _is_defined(part, work)) for part in t.walk(rest)
    ):
        return call
    given = read_condition(call.given, work.reader)
    name = _declared(total, work.problem.signs.assuming(*given).positive(total.size), work)
    named = t.swap(call, {node: tree(substitute(read, {total: name})) for node, read in sums.items()})
    assert isinstance(named, t.Call)
    return named


def _is_defined(node: t.Node, work: Work) -> bool:
    own = work.problem.definitions.get(t.key(node)) if isinstance(node, t.Sym) else None
    return own is not None and not own.arguments


def _declared(statistic: Reduction, has_terms: bool, work: Work) -> sp.Expr:
    """What stands for it. `has_terms` says that the question rules out an empty sample."""
    symbols, size = work.problem.symbols, statistic.size
    if not (has_terms or isinstance(statistic, Total)):
        raise no_terms(size)
    count = symbols.fresh("kml", integer=True, positive=True)
    law = _law_at_size(statistic, count, work)
    whole = law.discrete and not law.table
    kind = {"integer": True} if whole else {}
    kind |= {"nonnegative": True} if whole and law.support.lower.is_nonnegative else {}
    name = symbols.fresh([each for each in "STWV" if each not in work.problem.definitions], **kind)
    counted = isinstance(statistic, Total) and law.named is not None and law.named.family in COUNTED
    always = counted or work.problem.signs.positive(size)
    point = symbols.fresh([name.name.lower(), *"uvw"], **kind)
    law = with_values(law, {count: size if always else sp.Max(size, 1), law.point: point})
    shown = law.named or law.density
    if always:
        work.given(t.relation(tree(name), "=", tree(statistic)), "a name for it")
        work.say(f"So given {{}}, {{}} has the {'law' if law.named else 'density'} {{}}.", size, name, shown)
    else:
        work.say("Let {} have that law given {}; it equals {} if there are any terms.", name, size, statistic)
    work.problem = work.problem.declaring(Variable((name,), law.points, law))
    return name if always or has_terms else name * Indicator(size >= 1)


def _law_at_size(statistic: Reduction, count: sp.Symbol, work: Work) -> Law:
    from derive.probability.laws import find_law

    if not Setting(work.problem).independent(statistic.body, statistic.size):
        raise Unsolved("The number of terms depends on the terms, so the law is not worked out.")
    with work.section("The law given {}", sp.Eq(statistic.size, count, evaluate=False)):
        law = find_law(statistic.func(*statistic.args[:2], count, *statistic.args[3:]), work)
    if any(depends(each, count) for each in work.conditions):
        raise Unsolved("The law is not the same formula for every number of terms.")
    return law


def no_terms(size: sp.Expr) -> Undefined:
    sentence = words("It has no value when {}, which can happen. Condition on {}.", sp.Eq(size, 0), size > 0)
    return Undefined(spoken(sentence))
