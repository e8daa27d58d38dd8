"""Chances under a hypothesis, and a region that the user states, judged exactly."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

import sympy as sp

from derive.errors import InputError, Unsolved
from derive.inference.bayes.evidence import conditions_in
from derive.inference.testing.formulas import decimal
from derive.inference.testing.hypotheses import H0, H1, read_hypotheses, under
from derive.inference.testing.names import observed, value
from derive.inference.testing.options import Options
from derive.inference.testing.ranking import Ranking, ranking_of
from derive.inference.testing.size import size_of_region
from derive.notation.joining import listing
from derive.numbers import numeral
from derive.steps import spoken
from derive.syntax import tree as t
from derive.work import Result, Work, tree, words

MOST_DENOMINATOR = 100_000


def under_hypothesis(call: t.Call, work: Work) -> Result:
    """A question such as P(X > 3 | H0) or Distribution[T | H1]."""
    name, *others = sorted(conditions_in(call.given), key=lambda part: part not in (H0, H1))
    assert isinstance(name, t.Sym)
    hypotheses = read_hypotheses(work)
    side = hypotheses.side_of(name)
    is_fixed = (
        not hypotheses.one_sided_null if name == H0 else hypotheses.rival or hypotheses.restriction is None
    )
    if not (side and is_fixed):
        raise Unsolved(spoken(words("{} allows many laws. Ask for Size, or for Power at a value.", name)))
    with work.section("Under {}", name), work.supposing(under(side, work)):
        found = work.answer(replace(call, given=listing(others) if others else None), work)
    if found.expression is None and found.formula is None:
        return found
    formula = found.formula or tree(found.expression)
    expression = None if found.expression is None else work.read(tree(found.expression))
    return replace(found, expression=expression, formula=formula, subject=call, brief=None)


def comparisons(region: t.Node, work: Work) -> list[t.Rel]:
    """Each part of the region as `statistic sign cut-off`."""
    if isinstance(region, t.Logic) and region.operation == "or":
        return [part for operand in region.operands for part in comparisons(operand, work)]
    if not isinstance(region, t.Rel) or len(region.signs) > 1:
        raise Unsolved("This needs a region of the form statistic > cut-off.")
    if not _holds_data(region.operands[0], work):
        return [t.Rel(region.operands[::-1], (region.signs[0].translate(str.maketrans("<>", "><")),))]
    return [region]


def _holds_data(node: t.Node, work: Work) -> bool:
    letters = {name.name.lower() for each in work.problem.variables for name in each.bases}
    return any(each.name.lower() in letters for each in work.read(node).atoms(sp.Symbol))


def open_letters(region: t.Node, work: Work) -> list[sp.Symbol]:
    """The letters of the cut-offs that have no value."""
    problem = work.problem
    cuts = sp.Tuple(*(work.read(part.operands[1]) for part in comparisons(region, work)))
    in_model = sp.Tuple(
        *(s for each in problem.variables if each.law for s in each.law.free_symbols),
        *problem.symbols.sizes.values(),
    )
    typed = sp.Tuple(
        *(
            work.read(side)
            for claims in problem.hypotheses.values()
            for c in claims
            if isinstance(c, t.Rel)
            for side in c.operands
        )
    )
    letters = cuts.atoms(sp.Symbol) - {*problem.at, *in_model.atoms(sp.Symbol), *typed.atoms(sp.Symbol)}
    return sorted(letters, key=str)


def is_rejected(region: t.Node, work: Work) -> bool | None:
    seen = value(t.Call("indicator", (observed(region, work),)), work)
    return None if seen is None else bool(seen)


def p_value_of_region(region: t.Node, work: Work) -> Result:
    """The size of the region of the same shape that only just holds the data."""
    [part, *others] = comparisons(region, work)
    seen = value(part.operands[0], work)
    ranking = work.memory.get(Ranking)
    if not ranking and (others or part.signs[0] not in ("<", "<=", ">", ">=")):
        raise Unsolved("A p-value needs a region with one cut-off, which orders the outcomes.")
    if seen is None:
        raise Unsolved("The p-value of a stated region needs the observed value of its statistic.")
    # An observed 2/3 must not be rounded out of its own tail.
    near = Fraction(seen).limit_denominator(MOST_DENOMINATOR)
    point = decimal(sp.Rational(near)) if abs(near - seen) <= 1e-12 * abs(seen) else numeral(seen, 15)
    tightest: t.Node = t.relation(part.operands[0], part.signs[0][0] + "=", point)
    if ranking:
        ratio = next((each.ratio for each in ranking.outcomes if each.value == work.read(point)), None)
        if ratio is None:
            raise InputError("The observation is impossible under both hypotheses.", "Mend the data.")
        tightest = ranking.event(ranking.down_to(ratio))
    work.say(
        "The p-value is the chance under {} of a result at least as extreme as the one observed: {}.",
        H0,
        tightest,
    )
    return size_of_region(tightest, work)


def say_if_exact(work: Work) -> None:
    if work.sign == "=":
        work.remark("The stated region is judged exactly.")


def region_in_force(options: Options, work: Work) -> t.Node | None:
    """The user's own, unless a method is asked for by name, or else the best one from a table of outcomes."""
    if work.problem.region is not None and options.method in ("", "exact"):
        return work.problem.region
    ranking = ranking_of(read_hypotheses(work), work) if options.alpha.is_number else None
    return None if ranking is None else ranking.region(options.alpha)
