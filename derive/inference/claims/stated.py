"""Show: derive what a claim speaks of, and say whether the claim agrees with it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from math import isclose

import numpy as np
import sympy as sp

from derive.algebra.functions import NamedLaw
from derive.algebra.sums import substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import InputError, Unsolved
from derive.inference.claims.ruling import Ruling, require_defined, ruling
from derive.notation.joining import listing
from derive.numbers import numeral
from derive.steps import Value, spoken
from derive.syntax import tree as t
from derive.syntax.catalogue import family_name
from derive.syntax.questions import QUESTIONS, VERDICTS
from derive.verify.judge import Verdict, judge
from derive.verify.values import value_of
from derive.work import Result, Work, tree, words

Derive = Callable[[t.Node, Work], Result]
"""Works out any expression, and the questions in it."""
ORDERS = {"<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge}
AGREES = "this agrees with the claim"
DIFFERS = "this differs from the claim's {}."
UNDECIDED = "It could not be decided whether the claim equals what was derived."
BY_CONVENTION = {"LRT", "Statistic", "Region", "Test", "Likelihood", "LogLik", "Efficiency"}


def judge_claim(call: t.Call, work: Work, derive: Derive) -> Ruling:
    claim, given = call.args[0], call.given
    if isinstance(given, t.Rel) and given.signs[-1] == "~":
        condition = t.Rel(given.operands[:-1], given.signs[:-1]) if given.signs[1:] else given.operands[0]
        return _has_law(t.Call("Distribution", (claim,), condition), given.operands[-1], work)
    if given is not None:
        raise Unsolved("A claim takes no condition. Put it inside the question, as in E[Y | X] = X.")
    return _claim(claim, work, derive)


def _claim(claim: t.Node, work: Work, derive: Derive) -> Ruling:
    match claim:
        case t.Call(name) if name in VERDICTS and isinstance(found := work.ask(claim), Ruling):
            return found
        case t.Logic("and", parts) | t.Group(parts):
            return _all(parts, work, derive)
        case t.Rel(operands, signs) if signs[1:]:
            return _all(tuple(map(t.relation, operands, signs, operands[1:])), work, derive)
        case t.Rel((t.Call("Distribution") as question, law), ("=" | "~",)):
            return _has_law(question, law, work)
        case t.Rel((left, law), ("~",)):
            return _has_law(t.Call("Distribution", (left,)), law, work)
        case t.Rel((t.Call("Sufficient", parameters), statistic), ("=",)):
            return _claim(t.Call("IsSufficient", (statistic, *parameters)), work, derive)
        case t.Rel((left, right), ("->",)):
            limit = t.Call("Limit", (left, t.relation(t.Sym("n"), "->", t.Sym("oo"))))
            return _claim(t.relation(limit, "=", right), work, derive)
        case t.Rel((left, right), (sign,)) if sign in ("=", "approx", *ORDERS):
            if sign in ("=", "approx") and _asks(right) and not _asks(left) and not _is_name(left, work):
                left, right = right, left
            return _compared(left, sign, right, work, derive)
    mend = "Write an equation, an inequality or a law, as in Show[E[X] = 1/lambda]."
    raise InputError("This is no claim that can be shown.", mend, claim.span)


def _all(parts: tuple[t.Node, ...], work: Work, derive: Derive) -> Ruling:
    for part in parts:
        if not (found := _claim(part, work, derive)).holds:
            return found
        work.say("So {}.", part)
    return ruling(True, None, None, "every part of the claim holds.")


def _asks(node: t.Node) -> bool:
    return any(isinstance(part, t.Call) and part.name in QUESTIONS for part in t.walk(node))


def _is_name(node: t.Node, work: Work) -> bool:
    return isinstance(node, t.Sym) and t.key(node) in work.problem.definitions


def _side(node: t.Node, work: Work, derive: Derive, worked: bool) -> Result:
    """A plain formula on the right is only read."""
    if work.problem.symbols.shapes and not (worked or _asks(node)):
        return Result(formula=node)
    calculus = any(isinstance(part, t.Integral | t.Derivative | t.Reduce) for part in t.walk(node))
    if not (worked or _asks(node) or (calculus and work.read(node).has(sp.Integral, sp.Sum))):
        return Result(work.read(node), node)
    found = derive(node, work)
    if isinstance(found, Ruling) or found.sign not in ("=", "approx"):
        raise Unsolved(spoken(words("{} is no number or formula, so it cannot be compared.", node)))
    return replace(
        found, formula=found.formula or (None if found.expression is None else tree(found.expression))
    )


def _compared(left: t.Node, sign: str, right: t.Node, work: Work, derive: Derive) -> Ruling:
    first, second = _side(left, work, derive, True), _side(right, work, derive, False)
    if sign in ORDERS:
        holds, sentence = _ordered(first, sign, second, work)
    elif work.problem.symbols.shapes:
        holds, sentence = _equal_matrices(first, second, work)
    else:
        holds, sentence = _for_one_observation(left, first, second, work) or _equal(first, second, work)
    if not holds:
        require_defined(right, [left, first.formula], work)
        if isinstance(left, t.Call) and left.name in BY_CONVENTION:
            cause = "It comes to {} here, which is not the claim's form. Books define it in several ways."
            raise Unsolved(spoken(words(cause, first.formula or numeral(first.value))))
    found = ruling(holds, first.subject or left, first.formula, *sentence)
    return replace(found, status=first.status, value=first.value)


def _for_one_observation(
    left: t.Node, first: Result, second: Result, work: Work
) -> tuple[bool, tuple] | None:
    """Many books give the information, and the large-sample variance, with the sample size taken out."""
    sizes = list(work.problem.symbols.sizes.values())
    power = {"Fisher": -1, "AVar": 1}.get(left.name) if isinstance(left, t.Call) else None
    if power and len(sizes) == 1 and None not in (first.expression, second.expression):
        single = first.expression * sizes[0] ** power
        if (
            isinstance(single, sp.Expr)
            and not single.is_Matrix
            and is_zero(single - second.expression, work.problem.signs)
        ):
            return True, (AGREES + ", which is for one observation: {}.", second.formula)
    return None


def _equal_matrices(first: Result, second: Result, work: Work) -> tuple[bool, tuple]:
    if first.formula is None or second.formula is None:
        raise Unsolved(UNDECIDED)
    line = t.relation(first.formula, "=", second.formula)
    if (holds := judge(line, work.problem, strict=True).holds) is None:
        raise Unsolved(UNDECIDED)
    if holds and first.formula != second.formula:
        work.claim(line, "the form in the claim")
    if not holds and (work.problem.at or work.problem.data):
        return _equal(replace(first, expression=None), second, work)
    return holds, (AGREES + ".",) if holds else (DIFFERS, second.formula)


def _number(side: Result, work: Work) -> Value:
    return (
        side.value if side.value is not None or side.formula is None else value_of(side.formula, work.problem)
    )


def _equal(first: Result, second: Result, work: Work) -> tuple[bool, tuple]:
    """The verdict, and its sentence as a template with its mathematics."""
    problem, exact = work.problem, first.status == "exact" and work.sign == "="
    values = _number(first, work), _number(second, work)
    differs = (DIFFERS, second.formula or numeral(values[1]))
    if first.expression is not None and second.expression is not None and exact:
        truth, claimed = first.expression, second.expression
        if truth.free_symbols != claimed.free_symbols:
            truth, claimed = map(problem.as_observed, (truth, claimed))
        if isinstance(truth, sp.Piecewise) and not claimed.has(sp.Piecewise) and values[0] is None:
            return _one_piece(truth, claimed, differs, work)
        if _are_identical(truth, claimed, work):
            return True, (AGREES + ".",)
        line = t.relation(tree(truth), "=", tree(claimed))
        at_numbers = judge(line, problem, pinned=True, strict=True)
        if at_numbers.holds and (problem.at or problem.data):
            return True, (
                AGREES + " at these numbers" + ", though not in general" * bool(claimed.free_symbols) + ".",
            )
        if _rounds_to(values[0], second.formula):
            return True, (AGREES + ", to the digits that it gives.",)
        if at_numbers.holds is False:
            if _may_be_rounded(second.formula, at_numbers):
                raise Unsolved(
                    "The claim is close to what was derived, and may differ only by a rounded constant."
                )
            return False, _with_counterexample(differs, at_numbers)
    elif _rounds_to(values[0], second.formula):
        return True, (AGREES + ", to the digits that it gives.",)
    elif work.sign == "=" and _are_far_apart(*values):
        return False, differs
    raise Unsolved(UNDECIDED)


def _may_be_rounded(claimed: t.Node | None, verdict: Verdict) -> bool:
    """As the 1.96 in the formula of an interval is."""
    parts = list(t.walk(claimed)) if claimed else []
    has_decimal = any(isinstance(part, t.Num) and "." in part.text for part in parts)
    is_formula = any(isinstance(part, t.Sym | t.Call) for part in parts)
    if not (has_decimal and is_formula) or verdict.left is None or verdict.right is None:
        return False
    left, right = np.array(verdict.left), np.array(verdict.right)
    return left.shape == right.shape and bool(np.max(abs(left - right)) <= 0.01 * np.max(abs(left)))


def _are_far_apart(first: Value, second: Value) -> bool:
    """By more than a numerical method could be out."""
    return (
        isinstance(first, float)
        and isinstance(second, float)
        and not isclose(first, second, rel_tol=1e-4, abs_tol=1e-8)
    )


def _are_identical(truth: sp.Basic, claimed: sp.Basic, work: Work) -> bool:
    """The verifier's own line is written where the two differ in form."""
    line = t.relation(tree(truth), "=", tree(claimed))
    is_scalar = all(isinstance(each, sp.Expr) for each in (truth, claimed))
    proved = truth == claimed or (is_scalar and is_zero(truth - claimed, work.problem.signs))
    if not (proved or judge(line, work.problem, strict=True).holds):
        return False
    if line.operands[0] != line.operands[1]:
        work.claim(line, "the form in the claim")
    return True


def _one_piece(truth: sp.Piecewise, claimed: sp.Expr, differs: tuple, work: Work) -> tuple[bool, tuple]:
    """A density or a distribution function is stated by its formula on the support."""
    pieces = [(formula, where) for formula, where in truth.args if formula not in (0, 1)] or [truth.args[0]]
    for formula, where in pieces:
        if _are_identical(formula, claimed, work):
            place = ("where {}", where) if pieces[1:] and where is not sp.true else ("on its range",)
            return True, (f"{AGREES} {place[0]}.", *place[1:])
    lines = (t.relation(tree(formula), "=", tree(claimed)) for formula, _ in truth.args)
    if all(judge(line, work.problem, pinned=True).holds is False for line in lines):
        return False, differs
    raise Unsolved(UNDECIDED)


def _rounds_to(value: Value, claimed: t.Node | None) -> bool:
    """A decimal of two digits or more may be rounded. 0.2 is not taken for 0.1925."""
    if isinstance(value, list):
        items = claimed.items if isinstance(claimed, t.Group) else ()
        return len(items) == len(value) and all(map(_rounds_to, value, items))
    if isinstance(claimed, t.Neg) and value is not None:
        return _rounds_to(-value, claimed.operand)
    if value is None or not isinstance(claimed, t.Num) or "." not in claimed.text:
        return False
    _, digits, place = Decimal(claimed.text).as_tuple()
    return len(digits) > 1 and abs(value - float(claimed.value)) <= 0.5000001 * 10.0 ** int(place)


def _with_counterexample(sentence: tuple, verdict: Verdict) -> tuple:
    if not verdict.counterexample or verdict.left is None or verdict.right is None:
        return sentence
    point = [t.relation(t.Sym(name), "=", numeral(value)) for name, value in verdict.counterexample.items()]
    template = sentence[0] + " At {} the two are {} and {}."
    return template, *sentence[1:], listing(point), numeral(verdict.left), numeral(verdict.right)


def _ordered(first: Result, sign: str, second: Result, work: Work) -> tuple[bool, tuple]:
    problem = work.problem
    is_scalar = (
        all(isinstance(each.expression, sp.Expr) for each in (first, second)) and not problem.symbols.shapes
    )
    if first.formula is None or second.formula is None or work.sign != "=" or not is_scalar:
        raise Unsolved("An inequality is shown between exact formulas.")
    line = t.relation(first.formula, sign, second.formula)
    gap = first.expression - second.expression
    neat = tidy(gap, problem.signs)
    forms = [neat, sp.factor(neat)]
    sizes = [size for size in problem.symbols.sizes.values() if size in gap.free_symbols - set(problem.at)]
    for extra in ([], *([size > least for size in sizes] for least in (1, 2) if sizes)):
        for form in forms:
            if problem.signs.assuming(*extra).holds(ORDERS[sign](form, 0)):
                work.require(*extra)
                chain = work.chain(t.Add((first.formula, t.Neg(second.formula)))).equals(
                    form, "the difference"
                )
                chain.link(sign, 0, "by the signs of its parts")
                return True, ("{}, as claimed.", line)
    there = substitute(neat, problem.at)
    number = there if there.is_number else value_of(tree(neat), problem)
    if number is not None and ORDERS[sign](number, 0) is sp.true:
        return True, ("{} at these numbers, as claimed.", line)
    if (verdict := judge(line, problem, pinned=True, strict=True)).holds is False:
        return False, _with_counterexample(("the claim needs {}, which fails.", line), verdict)
    raise Unsolved(spoken(words("The sign of {} was not established.", neat)))


def _has_law(question: t.Call, law: t.Node, work: Work) -> Ruling:
    found = work.ask(question)
    truth = found.formula or tree(found.expression)
    is_named = isinstance(law, t.Call) and family_name(law.name) is not None
    claimed = work.read(law) if is_named else None
    holds: bool | None = None
    hint = ""
    if work.sign != "=" or found.sign != "~":
        raise Unsolved("Only an approximate law was found, so it decides nothing.")
    if (
        isinstance(claimed, NamedLaw)
        and isinstance(own := found.expression, NamedLaw)
        and own.family == claimed.family
    ):
        signs, seen = work.problem.signs, work.problem.as_observed
        pairs = [(seen(a), seen(b)) for a, b in zip(own.parameters, claimed.parameters, strict=True)]
        holds = all(is_zero(substitute(a - b, work.problem.at), signs) for a, b in pairs) or None
        if not holds and is_zero(pairs[-1][0] * pairs[-1][1] - 1, signs):
            hint = " Its last parameter is the reciprocal: books differ on rate and scale, and a keyword picks one."
    if holds is None:
        holds = judge(
            t.relation(question, "~", law), work.problem, pinned=bool(work.problem.at), strict=True
        ).holds
    if holds is None:
        raise Unsolved("It could not be decided whether the claimed law is the one that was derived.")
    if not holds and is_named and isinstance(law, t.Call):
        require_defined(
            t.Group(tuple(each.operands[-1] if isinstance(each, t.Rel) else each for each in law.args)),
            [truth],
            work,
        )
    sentence = (AGREES + ".",) if holds else ("the law is {}, not {}." + hint, truth, law)
    return replace(ruling(holds, found.subject, truth, *sentence), sign="~")
