"""The answers about an interval: CI and Margin."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from derive.algebra.tidy import tidy
from derive.inference.testing.conclusions import compare_with_exact_interval, compare_with_range, say_method
from derive.inference.testing.formulas import is_long, root
from derive.inference.testing.intervals import interval_for, margin_of
from derive.inference.testing.names import result
from derive.inference.testing.options import interval_options
from derive.inference.testing.pivot import between
from derive.inference.testing.simulation import confirm_chance
from derive.syntax import tree as t
from derive.work import Result, Work, tree


def _neater(node: t.Node, work: Work) -> t.Node:
    """The centre or the standard error, where putting the estimate in lets much of it cancel."""
    if isinstance(node, t.Mul):
        return t.map_children(node, partial(_neater, work=work))
    is_root = isinstance(node, t.Call) and node.name == "sqrt"
    inner = node.args[0] if isinstance(node, t.Call) and is_root else node
    if is_long(inner) or sum(isinstance(part, t.Div) for part in t.walk(inner)) < 2:
        return node
    short = tree(tidy(work.read(inner), work.problem.signs))
    if len(list(t.walk(short))) > 0.8 * len(list(t.walk(inner))):
        return node
    work.claim(t.relation(inner, "=", short), "with the estimate's formula put in, the fractions cancel")
    return root(short) if is_root else short


def interval(call: t.Call, work: Work) -> Result:
    options = interval_options(call.args[1:], work)
    found = interval_for(call.args[0], options, work)
    if options.side:
        answer = result(found.target, found.formula, work, ">=" if options.side < 0 else "<=", asked=call)
    else:
        answer = result(call, found.formula, work)
        if found.method == "Wald" and isinstance(answer.formula, t.PlusMinus):
            # Where the page shows the brief form, it has no use for these lines.
            with work.aside() if answer.brief else nullcontext():
                answer = replace(answer, formula=t.map_children(answer.formula, partial(_neater, work=work)))
    say_method(found.method, found.kind, found.exact, work)
    compare_with_exact_interval(found, answer.value, options, work)
    compare_with_range(found, answer.value, options, work)
    if "prediction" not in found.method:
        confirm_chance(between(found.ends, found.target), "coverage", {}, work)
    elif work.simulate:
        work.remark("The coverage of a prediction interval is not simulated.")
    return answer


def margin(call: t.Call, work: Work) -> Result:
    found = interval_for(call.args[0], interval_options(call.args[1:], work), work)
    formula = margin_of(found, work)
    work.given(t.relation(call, "=", formula), "how far the interval reaches from its centre")
    say_method(found.method, found.kind, found.exact, work)
    return result(call, formula, work)
