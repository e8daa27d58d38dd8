"""The rules that bring in a law or a stated moment."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import sympy as sp

from derive.algebra.functions import named_law
from derive.algebra.tidy import tidy
from derive.model.families import stated
from derive.model.problem import Variable, base_of
from derive.notation.joining import added
from derive.probability.calculus import close, times
from derive.probability.operators import Covariance, Expectation, Moment, Variance
from derive.probability.stated import as_moments, stated_moments
from derive.probability.task import Rewrite, Task, class_moment
from derive.syntax import tree as t
from derive.syntax.catalogue import family_name
from derive.syntax.statements import Distributed
from derive.work import tree, words


def found_above(task: Task) -> Rewrite | None:
    value = task.work.memory.get(task.moment)
    return None if value is None else Rewrite(value, "from above")


def as_stated(task: Task) -> Rewrite | None:
    found = stated_moments(task.work).as_written(task.moment)
    if found is None:
        return None
    statements = (each.statement for each in task.setting.variables(task.moment))
    from_noise = any(isinstance(each, Distributed) and not each.law.name for each in statements)
    noise = (
        "the signal plus the noise's mean"
        if isinstance(task.moment, Expectation)
        else "only the noise varies"
    )
    return Rewrite(found[0], noise if from_noise else "as stated", written=found[1])


def from_correlation(task: Task) -> Rewrite | None:
    """Cov[X, Y] = Corr[X, Y]*SD[X]*SD[Y]"""
    moment, facts = task.moment, stated_moments(task.work)
    if not isinstance(moment, Covariance) or task.has_laws:
        return None
    correlation = as_moments("Corr", list(moment.operands), moment.given)
    spellings = (correlation, as_moments("Corr", list(moment.operands[::-1]), moment.given))
    fact = next((fact for left, _, fact in facts.facts if left in spellings), None)
    if fact is None or (value := facts.implied(moment)).has(Moment):
        return None
    variances = [facts.implied(moment.variance(each)) for each in moment.operands]
    if sp.Tuple(*variances).has(Moment):
        return None

    def shown() -> sp.Expr:
        work, question = task.work, fact.operands[0]
        assert isinstance(question, t.Call)
        spreads = (t.Call("SD", (tree(each),), question.given) for each in moment.operands)
        numbers = (tree(tidy(sp.sqrt(each), work.problem.signs)) for each in variances)
        chain = work.chain(moment).equals(t.Mul((question, *spreads)), "the definition of correlation")
        chain.equals(t.Mul((fact.operands[1], *numbers)), "as stated; each SD is the root of a variance")
        work.memory[moment] = close(chain, value, work)
        return value

    return Rewrite(shown, "from above")


def implied_by_stated(task: Task) -> Rewrite | None:
    if task.has_laws or task.setting.reductions(task.moment):
        return None
    facts = stated_moments(task.work)
    value = facts.implied(task.moment)
    if value.has(Moment):
        return None
    return Rewrite(value, words("from {}", t.Group(tuple(facts.sources(task.moment)), "")))


def of_family(task: Task) -> Rewrite | None:
    moment = task.moment
    fact = {Expectation: "mean", Variance: "variance"}.get(type(moment))
    value = fact and task.quoted(moment.operand, fact)
    if value is None:
        return None
    [variable] = task.setting.variables(moment.operand)
    named = task.setting.at_member(task.named_law(variable), variable, moment.operand)
    needs = stated(named, f"{fact}_needs")
    typed = typed_with_keywords(variable) if named == variable.named else None
    reason = words(f"the {fact} of {{}}", typed or named)
    return Rewrite(tidy(value, task.work.problem.signs), reason, () if needs is None else (needs,))


def typed_with_keywords(variable: Variable) -> t.Call | None:
    """Gamma(a, scale = b) is Gamma(a, 1/b), which a reader of the other convention would misread."""
    statement = variable.statement
    if not (isinstance(statement, Distributed) and family_name(statement.law.name) == variable.family):
        return None
    return statement.law if any(isinstance(each, t.Rel) for each in statement.law.args) else None


def between_classes(task: Task) -> Rewrite | None:
    """The covariance of two coordinates of a multinomial or Dirichlet vector."""
    moment = task.moment
    means = [task.quoted(operand, "mean") for operand in moment.operands]
    if not (isinstance(moment, Covariance) and None not in means and task.is_one_variable):
        return None
    [variable] = task.setting.variables(moment)
    assert variable.law and variable.law.named
    value = class_moment(
        variable.law.named, *(variable.bases.index(base_of(each)) for each in moment.operands)
    )
    return Rewrite(
        task.setting.at_member(value, variable, moment.operand),
        words("the covariance in {}", variable.law.named),
    )


def given_other_classes(task: Task) -> Rewrite | None:
    """Given some counts of a multinomial law, another is binomial in the trials that are left."""
    moment, held = task.moment, task.setting.held
    fact = {Expectation: "mean", Variance: "variance"}.get(type(moment))
    variable = task.work.problem.variable(moment.operand) if moment.operand.is_Symbol else None
    if not (fact and variable and variable.family == "Multinomial" and variable.named and held):
        return None
    if (
        len(held) < len(moment.given)
        or not set(held) < set(variable.symbols)
        or task.setting.ancestors([variable])
    ):
        return None
    trials, shares = (
        variable.named.parameters[0],
        dict(zip(variable.symbols, variable.named.parameters[1:], strict=True)),
    )
    signs, left = task.work.problem.signs, trials - sp.Add(*held.values())
    law = named_law(
        "Binomial", left, tidy(shares[moment.operand] / (1 - sum(shares[each] for each in held)), signs)
    )
    if signs.holds(left >= 0) is False or law.has(sp.zoo, sp.nan):
        return None
    needs = () if task.work.problem.is_random(left) else (left >= 0,)
    return Rewrite(
        tidy(stated(law, fact), signs), words(f"the {fact} of {{}}, its law in the other trials", law), needs
    )


def over_components(task: Task) -> Rewrite | None:
    """E[g(Y)] is the weighted mean of E[g(Y) | component]."""
    moment, work = task.moment, task.work
    if not (isinstance(moment, Expectation) and task.is_one_variable and not moment.given):
        return None
    [variable] = task.setting.variables(moment.operand)
    assert variable.law
    terms = []
    for weight, law in variable.law.components:
        board = replace(work.scratch(), problem=work.problem.declaring(replace(variable, law=law)), memory={})
        value = task.on_board(board, moment)
        if value is None or value.has(sp.Integral, sp.Sum):
            return None
        terms.append((weight, value))
    reason = "the tower rule: each component's value, times its weight"
    written = added([times(*term) for term in terms])
    return Rewrite(sp.Add(*(w * value for w, value in terms)), reason, written=written) if terms else None


def by_definition(task: Task) -> Rewrite | None:
    """The integral or series itself."""
    moment = task.moment
    if not (isinstance(moment, Expectation) and task.has_laws) or task.setting.reductions(moment.operand):
        return None
    return directly(task)


def directly(task: Task) -> Rewrite:
    return Rewrite(partial(_integrated, task.moment, task), "from above")


def _integrated(moment: Moment, task: Task) -> sp.Expr:
    from derive.probability.by_definition import expect_directly

    given = moment.given
    condition = None if not given else given[0] if len(given) == 1 else sp.Tuple(*given)
    if len(given) > 1 and not any(isinstance(each, sp.Expr) for each in given):
        condition = sp.And(*given)
    task.work.memory[moment] = value = expect_directly(moment.operand, task.work, condition)
    return value
