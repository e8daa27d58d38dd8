"""The answers about an interval: CI and Margin."""

from __future__ import annotations

from derive.inference.testing.conclusions import compare_with_exact_interval, say_method
from derive.inference.testing.intervals import interval_for, margin_of
from derive.inference.testing.names import result
from derive.inference.testing.options import interval_options
from derive.inference.testing.pivot import between
from derive.inference.testing.simulation import confirm_chance
from derive.syntax import tree as t
from derive.work import Result, Work


def interval(call: t.Call, work: Work) -> Result:
    options = interval_options(call.args[1:], work)
    found = interval_for(call.args[0], options, work)
    if options.side:
        answer = result(found.target, found.formula, work, ">=" if options.side < 0 else "<=", asked=call)
    else:
        answer = result(call, found.formula, work)
    say_method(found.method, found.kind, found.exact, work)
    compare_with_exact_interval(found, answer.value, options, work)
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
