"""The rules of expectation for a variable whose moment generating function is stated, or was asked for."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import sympy as sp

from derive.algebra.sums import substitute
from derive.algebra.tidy import tidy
from derive.errors import Infinite, Undefined, Unsolved
from derive.model.generating import is_regular, of_family, raw_moment, where_finite
from derive.model.law import Generating
from derive.model.problem import Variable, base_of
from derive.notation.joining import added
from derive.probability.closing import in_written_order
from derive.probability.dependence import Setting
from derive.probability.joint import random_symbols
from derive.probability.operators import Expectation, Moment
from derive.probability.task import Rewrite, Task, trial
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Chain, Work, tree, words

HIGHEST_ORDER = 12
MOST_DERIVATIVES_SHOWN = 4


def _subject(task: Task) -> tuple[sp.Expr, Variable, Generating] | None:
    """The one variable or member whose function's mean is wanted, if it has a stated generating function."""
    moment, problem = task.moment, task.work.problem
    if (
        not isinstance(moment, Expectation)
        or moment.given
        or not any(v.generating for v in problem.variables)
    ):
        return None
    symbols = random_symbols(moment.operand, problem)
    if len(symbols) != 1 or task.setting.reductions(moment) or not (variable := problem.variable(symbols[0])):
        return None
    found = variable.generating
    if (
        found is None
        or task.setting.ancestors([variable])
        or (variable.index and found.formula.has(variable.index))
    ):
        return None
    return symbols[0], variable, found


def from_generating_function(task: Task) -> Rewrite | None:
    """E[X^k] is the kth derivative of M at 0, and E[exp(a*X)] = M(a)."""
    if (subject := _subject(task)) is None:
        return None
    symbol, variable, found = subject
    base, power = task.moment.operand.as_base_exp()
    if base == symbol and power in range(1, HIGHEST_ORDER + 1):
        return Rewrite(partial(_differentiated, task.moment, int(power), variable, task.work), "from above")
    letter = sp.Dummy(real=True)
    exponent = substitute(power, {symbol: letter})
    if not base.is_positive or base.has(symbol) or (slope := exponent.diff(letter)).has(letter):
        return None
    if (conditions := where_finite(found)) is None:
        return None
    place, scale = slope * sp.log(base), base ** exponent.subs(letter, 0)
    needs = [each.subs(found.argument, place) for each in conditions]
    if variable.law and any(task.work.problem.signs.holds(each) is False for each in needs):
        return None
    return Rewrite(partial(_evaluated, task.moment, place, scale, needs, variable, task.work), "from above")


def into_powers(task: Task) -> Rewrite | None:
    """E[X*(X - 1)] = E[X^2 - X], since the generating function gives the powers."""
    if (subject := _subject(task)) is None:
        return None
    letter, operand = sp.Dummy(real=True), task.moment.operand
    if not (plain := substitute(operand, {subject[0]: letter})).is_polynomial(letter):
        return None
    flat = substitute(sp.expand(plain), {letter: subject[0]})
    return None if flat == operand else Rewrite(task.moment.mean(flat), "multiply out")


def _function(
    variable: Variable, work: Work, reason: str = "the generating function, as stated"
) -> tuple[t.Sym, Generating]:
    """Its name, which is defined on the board when it is first used."""
    found, name = variable.generating, t.Sym("M", tree(base_of(variable.symbol)))
    assert found is not None
    if (_function, name) not in work.memory:
        work.memory[_function, name] = True
        work.define(t.Apply(name, (tree(found.argument),)), found.written, reason)
    return name, found


def _differentiated(moment: Moment, order: int, variable: Variable, work: Work) -> sp.Expr:
    name, found = _function(variable, work)
    formula, argument = found.formula, found.argument
    value = tidy(raw_moment(formula, argument, order), work.problem.signs)
    fact = t.relation(tree(Expectation.of(variable.symbol**order)), "=", tree(value))
    if variable.law is None and order > 2 and fact not in work.problem.moments:
        # The verifier knows such a variable by its moments alone.
        work.problem = replace(work.problem, moments=(*work.problem.moments, fact))
    if is_regular(formula, argument) and order <= MOST_DERIVATIVES_SHOWN:
        for count in range(1, order + 1):
            slope = _derivative(name, found, count, work)
        at_zero = t.Apply(name, (t.Num("0"),), primes=order)
        chain = work.chain(moment).equals(at_zero, "a moment is a derivative of the generating function at 0")
        chain.equals(_termwise(slope, argument), "put in 0")
    else:
        powers = (raw_moment(formula, argument, k) / sp.factorial(k) * argument**k for k in range(order + 1))
        series = added([*(tree(each) for each in powers if each != 0), t.Dots()])
        work.say("Its series is {}.", t.relation(t.Apply(name, (tree(argument),)), "=", series))
        shown = t.Mul((t.Call("factorial", (tree(order),)), tree(value / sp.factorial(order))))
        reason = words("the coefficient of {} is this moment over {}", argument**order, shown.factors[0])
        chain = work.chain(moment).equals(shown, reason)
    chain.equals(value, "work out")
    work.memory[moment] = value
    return value


def _termwise(slope: sp.Expr, argument: sp.Symbol) -> t.Node:
    terms = (term.subs(argument, 0) for term in in_written_order(sp.Add.make_args(slope), tree(slope)))
    return added([tree(term) for term in terms if term != 0] or [t.Num("0")])


def _derivative(name: t.Sym, found: Generating, order: int, work: Work) -> sp.Expr:
    if (key := (_derivative, name, order)) not in work.memory:
        before = work.memory[_derivative, name, order - 1] if order > 1 else found.formula
        work.memory[key] = slope = sp.powsimp(before.diff(found.argument), combine="exp")
        with work.inside(*(where_finite(found) or ())):
            left = t.Apply(name, (tree(found.argument),), primes=order)
            work.chain(left).equals(slope, "differentiate" + " again" * (order > 1))
    return work.memory[key]


def _evaluated(
    moment: Moment, place: sp.Expr, scale: sp.Expr, needs: list[sp.Basic], variable: Variable, work: Work
) -> sp.Expr:
    name, found = _function(variable, work)
    if any(work.problem.signs.holds(each) is False for each in needs):
        raise Unsolved(spoken(words("{} is outside the range in which {} is known.", place, name)))
    work.require(*(_solved(each, place, work) for each in needs))
    if not is_regular(found.formula, found.argument):
        work.require(sp.Ne(place, 0))
    value = scale * found.formula.subs(found.argument, place)
    if value.has(sp.zoo, sp.nan):
        raise Infinite(spoken(words("{} is infinite at {}.", name, place)))
    called = t.Apply(name, (tree(place),))
    right = called if scale == 1 else t.Mul((tree(scale), called))
    if variable.law is None:
        work.define(moment, right, "the definition of the generating function")
        chain = Chain(work, right, work.steps[-1], tree(moment))
    else:
        chain = work.chain(moment).equals(right, "the definition of the generating function")
    chain.equals(value, "put it in the formula")
    work.memory[moment] = value
    return value


def _solved(condition: sp.Basic, place: sp.Expr, work: Work) -> sp.Basic:
    """1 - 2*t > 0 as t < 1/2."""
    if isinstance(condition, sp.Gt | sp.Lt) and len(letters := list(place.free_symbols)) == 1:
        gap = condition.gts - condition.lts
        slope = gap.diff(letters[0])
        if not slope.has(letters[0]) and (side := work.problem.signs.sign(slope)):
            return (sp.Gt if side > 0 else sp.Lt)(letters[0], tidy(letters[0] - gap / slope))
    return condition


def use_found_function(call: t.Call, work: Work) -> None:
    """Where an earlier question asks for a variable's generating function, its moments come from that."""
    problem, asked = work.problem, [each.question for each in work.problem.questions]
    earlier = asked[: asked.index(call)] if call in asked and call.given is None else []
    for question in earlier:
        if not (isinstance(question, t.Call) and question.name == "MGF" and question.given is None):
            continue
        names = (each for each in problem.variables if each.law and len(each.symbols) == 1)
        variable = next((each for each in names if tree(each.symbol) == question.args[0]), None)
        if variable and not variable.generating and _is_polynomial_in(call, variable, work):
            with work.attempt():
                _adopt(question, variable, work)
                return


def _is_polynomial_in(call: t.Call, variable: Variable, work: Work) -> bool:
    operand, letter = trial(work).read(call.args[0]), sp.Dummy(real=True)
    if len(call.args) > 1 or not isinstance(operand, sp.Expr) or Setting(work.problem).ancestors([variable]):
        return False
    plain = substitute(operand, {variable.symbol: letter})
    return plain.has(letter) and bool(plain.is_polynomial(letter)) and not work.problem.is_random(plain)


def _adopt(question: t.Call, variable: Variable, work: Work) -> None:
    argument = work.reader.number(question.args[1] if question.args[1:] else t.Sym("t"))
    try:
        formula, before = trial(work).ask(question).expression, list(work.conditions)
    except Undefined as cause:
        raise Unsolved(str(cause)) from None
    if not argument.is_Symbol or formula is None or formula.has(sp.Integral, sp.Sum, sp.Piecewise, sp.Float):
        raise Unsolved("There is no formula to differentiate.")
    if argument in work.problem.at or (variable.law and argument in variable.law.free_symbols):
        raise Unsolved("Its argument is not free.")
    work.ask(question)
    ranges = [each for each in work.conditions if each not in before and each.has(argument)]
    work.conditions[:] = [each for each in work.conditions if each not in ranges]
    ranges = [each for each in ranges if not isinstance(each, sp.Ne)]
    if not all(
        isinstance(each, sp.Rel) and work.problem.signs.positive((each.gts - each.lts).subs(argument, 0))
        for each in ranges
    ):
        raise Unsolved("It is not finite on both sides of 0.")
    found = Generating(formula, argument, tree(formula), tuple(ranges), law=variable.law)
    work.problem = work.problem.declaring(variable := replace(variable, stated_generating=found))
    work.memory[state_identified, variable.symbol] = True
    _function(variable, work, "the generating function, found above")


def state_identified(expression: sp.Basic, work: Work) -> None:
    """Before the law is used, say how the generating function gives it."""
    from derive.probability.laws import law_formula

    for variable in work.problem.variables_in(expression):
        if not (variable.generating and variable.law) or (state_identified, variable.symbol) in work.memory:
            continue
        work.memory[state_identified, variable.symbol] = True
        (name, found), law = _function(variable, work), variable.law
        left = t.Apply(name, (tree(found.argument),))
        reason = words("by the uniqueness theorem, as that law has this generating function")
        if law.named or law.table:
            rows = [t.Mul((tree(mass), tree(sp.exp(x * found.argument)))) for (x,), mass in law.table]
            form = tree(of_family(law.named, found.argument)) if law.named else added(rows)
            how = words("the generating function of {}", law.named) if law.named else "multiply out"
            if form != found.written:
                with work.inside(*(where_finite(found) or ())):
                    work.chain(left).equals(form, how)
        if law.table:
            each = sp.exp(law.point * found.argument)
            reason = words(
                "by the uniqueness theorem: the coefficient of {} is the probability of {}", each, law.point
            )
        work.given(t.relation(tree(variable.symbol), "~", law_formula(law)), reason)
