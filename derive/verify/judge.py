"""The one judge of the engine's steps and of students' lines.

It evaluates the tree as displayed, at seeded points inside the assumptions, and shares no rewrite rule with
the code that made the line.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

import numpy as np

from derive.model.problem import Problem
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.verify import distributions
from derive.verify.arithmetic import precise
from derive.verify.blocks import Mismatch, is_matrix
from derive.verify.compare import WORKING, Comparison, Outcome, compare
from derive.verify.equivalence import judge_equivalence, moves
from derive.verify.expressions import from_sympy
from derive.verify.points import SMALL, SMALLEST
from derive.verify.proof import proves_equal
from derive.verify.setting import Point, Sampler, Setting, undeclared_variables
from derive.verify.terms import COMPARISONS, ONE, ZERO, Term, Undecided, let, name, number
from derive.verify.translate import Translator
from derive.verify.verdicts import SEEMS_FALSE, Verdict, counterexample, guarded, plain_number, weigh

__all__ = ["Verdict", "judge", "judge_equivalence"]

POINTS, ROUGH_POINTS, KINKED_POINTS, SEEDS = 4, 3, 12, 48
KINKED = frozenset({*COMPARISONS, "abs", "sign", "max", "min", "floor", "ceiling"})
ACCEPTS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (1, 0), "!=": (-1, 1)}
CONSTANT_WORDS = (t.Sym("const"), t.Sym("constant"))


@dataclass(frozen=True)
class Rules:
    problem: Problem
    varying: tuple[t.Node, ...]
    pinned: bool
    rounding: bool
    any_law: bool

    def setting(
        self, nodes: Sequence[t.Node], read: Callable[[Translator], Sequence[Term]] | None = None
    ) -> Setting:
        extra = undeclared_variables(nodes, self.problem) if self.any_law else ()
        return Setting.of(self.problem, nodes, read, self.pinned, extra)


@guarded
def judge(
    line: t.Node,
    problem: Problem,
    varying: Sequence[t.Node] = (),
    *,
    pinned: bool = False,
    rounding: bool = False,
    any_law: bool = False,
) -> Verdict:
    """Whether a relation holds everywhere inside the problem's assumptions.

    `varying` lists the variables of a `propto` or `+ const`. With `pinned`, the problem's `at` and `data` hold.
    With `rounding`, a decimal that is new on the right may be off by one in its last digit. With `any_law`, an
    undeclared capital inside an expectation is a random variable, and the line must hold for every law.
    """
    return _judge(line, Rules(problem, tuple(varying), pinned, rounding, any_law))


def _judge(line: t.Node, rules: Rules) -> Verdict:
    match line:
        case t.Rel(operands=(left, right), signs=(sign,)):
            return _link(left, sign, right, rules)
        case t.Rel(operands=operands, signs=signs):
            return _all(
                [t.relation(*link) for link in zip(operands, signs, operands[1:], strict=False)], rules
            )
        case t.Logic(operation="and", operands=parts) | t.Group(items=parts):
            return _all(parts, rules)
        case s.Distributed(variables=variables, law=law, given=given):
            subject = variables[0] if len(variables) == 1 else t.Group(variables)
            return _link(t.Call("Distribution", (subject,), given), "~", law, rules)
        case s.Fact(relation=relation):
            return _judge(relation, rules)
    return _truth(line, rules)


def _all(parts: Sequence[t.Node], rules: Rules) -> Verdict:
    verdicts = []
    for part in parts:
        verdicts.append(_judge(part, rules))
        if verdicts[-1].holds is False:
            return verdicts[-1]
    return min(verdicts, key=lambda verdict: (verdict.holds is True, verdict.how == "symbolic"))


def _link(left: t.Node, sign: str, right: t.Node, rules: Rules) -> Verdict:
    if sign in ("=>", "<=>"):
        verdict = judge_equivalence(
            left,
            right,
            next(iter(rules.varying), None),
            rules.problem,
            pinned=rules.pinned,
            implies=sign == "=>",
        )
        return verdict
    if sign == "~" or (sign == "=" and isinstance(left, t.Call) and left.name == "Distribution"):
        return distributions.judge_law(left, right, rules.problem, rules.pinned, _equal)
    if sign == "->":
        return _link(t.Call("Limit", (left, t.relation(t.Sym("n"), "->", t.Sym("oo")))), "=", right, rules)
    if sign == "propto":
        return _up_to_constant(left, right, rules, Term.__truediv__)
    if sign in ACCEPTS:
        return _inequality(left, sign, right, rules)
    if sign not in ("=", ":=", "approx") or isinstance(right, t.Rel | t.Logic):
        return _truth(t.relation(left, sign, right), rules)
    if any(
        part in CONSTANT_WORDS for side in (left, right) if isinstance(side, t.Add) for part in side.terms
    ):
        return _up_to_constant(left, right, rules, Term.__sub__)
    verdict = _equal(rules.setting([left, right]))
    if verdict.holds is False and (sign == "approx" or rules.rounding):
        return _rounded(left, right, rules, verdict, sign == "approx")
    return verdict


def _refuter(setting: Setting, sampler: Sampler) -> Callable[[Point, Comparison], Verdict]:
    def refute(point: Point, found: Comparison) -> Verdict:
        whole = Term("pack", *setting.terms)
        if "arbitrary" in whole.ops:
            return Verdict(None, reason="it depends on a function that is not defined")
        shown = counterexample(point, sampler, whole.free)
        reason = "one side is infinite or does not exist" if found.outcome is Outcome.ONE_DIVERGES else ""
        reason = reason or "it fails for some laws that fit the stated facts" * sampler.has_free_laws
        left, right = (None if each is None else plain_number(each) for each in (found.left, found.right))
        return Verdict(False, counterexample=shown, reason=reason, left=left, right=right)

    return refute


def _needed(setting: Setting, sampler: Sampler) -> int:
    if sampler.is_closed:
        return 1
    if any(term.approximate for term in setting.terms):
        return ROUGH_POINTS - all(term.ops.isdisjoint((*KINKED, "sqrt")) for term in setting.terms)
    return POINTS if all(term.ops.isdisjoint(KINKED) for term in setting.terms) else KINKED_POINTS


def _require_values(setting: Setting) -> None:
    for term in setting.terms:
        if "unknown" in term.ops and "either" not in term.ops:
            raise Undecided(next(part.label[0] for part in term.walk() if part.op == "unknown"))


def _equal(setting: Setting) -> Verdict:
    left, right = setting.terms
    has_matrices = bool(setting.reader.notes.shapes or setting.problem.matrix_laws)
    if left == right or (not has_matrices and proves_equal(left, right)):
        return Verdict(True, "symbolic")
    _require_values(setting)
    sampler = setting.sampler()
    closed, refute = sampler.is_closed, _refuter(setting, sampler)

    def test(point: Point) -> Comparison:
        return compare(left, right, point, closed)

    try:
        verdict = weigh(
            sampler.points([0] if closed else SMALL if "moment" in left.ops | right.ops else range(SEEDS)),
            test,
            _needed(setting, sampler),
            refute,
        )
    except Mismatch as clash:
        if setting.reader.notes.shapes.keys() - setting.problem.symbols.shapes.keys():
            raise
        return Verdict(
            False,
            counterexample=counterexample(next(sampler.points(range(SEEDS))), sampler, ()),
            reason=str(clash),
        )
    if verdict.reason == SEEMS_FALSE and not closed:
        smallest = weigh(sampler.points([SMALLEST]), test, 1, refute)
        return smallest if smallest.holds is False else verdict
    return verdict


def _inequality(left: t.Node, sign: str, right: t.Node, rules: Rules) -> Verdict:
    setting = rules.setting([left, right])
    _require_values(setting)
    (first, second), sampler = setting.terms, setting.sampler()
    strict, ties = 0 not in ACCEPTS[sign], list[bool]()

    def test(point: Point) -> Comparison:
        if not (first.approximate or second.approximate or sampler.is_closed):
            point = _worst_nearby(Term(sign, first, second), point, sampler)
        scope = point.scope()
        if is_matrix(scope(first)) or is_matrix(scope(second)):
            raise Undecided("an inequality between matrices cannot be checked")
        found = compare(first, second, point, sampler.is_closed)
        if found.outcome in (Outcome.UNDEFINED, Outcome.VAGUE, Outcome.BOTH_DIVERGE) and found.left is None:
            return replace(found, outcome=Outcome.UNDEFINED)
        if np.isnan(found.left) or np.isnan(found.right):
            return Comparison(Outcome.UNDEFINED)
        if found.order in ACCEPTS[sign]:
            return replace(found, outcome=Outcome.SAME)
        if strict and not found.order and not sampler.is_closed:
            # Data with no spread make many a strict inequality an equality; that alone refutes nothing.
            ties.append(
                any(
                    key.endswith("[]") and np.ptp(point.values[key][:2]) == 0
                    for key in first.free | second.free
                )
                or "member" in first.ops | second.ops
            )
            return replace(
                found, outcome=Outcome.UNDEFINED if ties[-1] and len(ties) < 8 else Outcome.DIFFERENT
            )
        worst.append(point)
        return replace(found, outcome=found.outcome if found.outcome is Outcome.UNSURE else Outcome.DIFFERENT)

    worst: list[Point] = []
    refute = _refuter(setting, sampler)
    needed = 1 if sampler.is_closed else 6 if first.approximate or second.approximate else 8
    seeds = range(1 if sampler.is_closed else SEEDS)
    verdict = weigh(
        sampler.points(seeds), test, needed, lambda point, found: refute(worst[-1] if worst else point, found)
    )
    exact = all(term.ops <= {"number", "add", "neg", "mul", "div", "pow"} for term in setting.terms)
    return replace(verdict, how="symbolic") if exact else verdict


def _worst_nearby(condition: Term, point: Point, sampler: Sampler) -> Point:
    """A point that breaks the inequality, if moving one number over its whole range finds one."""
    opposite = {"<": ">", "<=": ">", ">": "<", ">=": "<"}.get(condition.op)
    for key, values, scope in moves(condition.free, point, sampler) if opposite else ():
        first, second = (
            (
                np.broadcast_to(scope(side), values.shape)
                for side in condition.args
                if not is_matrix(scope(side))
            )
            if not any(is_matrix(scope(side)) for side in condition.args)
            else (values * 0, values * 0)
        )
        gap = (first - second) * (1 if opposite == ">" else -1)
        broken = (gap > 1e-6 * np.maximum(np.abs(first), np.abs(second))) & np.isfinite(gap) & (gap > 1e-9)
        if broken.any():
            return point.having({key: values[broken][np.abs(np.log(np.abs(values[broken]) + 1e-9)).argmin()]})
    return point


def _truth(line: t.Node, rules: Rules) -> Verdict:
    setting = rules.setting([line], lambda reader: [Term("indicator", reader.condition(line)), ONE])
    return _equal(setting)


def _up_to_constant(
    left: t.Node, right: t.Node, rules: Rules, combine: Callable[[Term, Term], Term]
) -> Verdict:
    """The ratio, or the difference, must not change when the varying names do."""
    named = rules.varying or _left_of_bar(left) or _left_of_bar(right)

    def read(reader: Translator) -> list[Term]:
        reader = replace(reader, given=dict.fromkeys(CONSTANT_WORDS, ZERO))
        return [reader(left), reader(right), Term("pack", *map(reader, named))]

    general = replace(rules, pinned=False).setting([left, right, *named], read)
    free = general.terms[0].free | general.terms[1].free
    keys = general.terms[2].free or {
        key for each in rules.problem.parameters for key in from_sympy(each).free
    }
    keys = {
        each
        for key in keys
        for each in (key, f"{key}[]")
        if each in free and each not in general.reader.notes.whole
    }
    if not keys:
        return _by_some_variable(left, right, rules, combine, free) if not named else Verdict(True)
    at = {key: value for key, value in rules.problem.at.items() if str(key) not in keys}
    setting = replace(
        rules, problem=replace(rules.problem, at=at) if rules.pinned else rules.problem
    ).setting([left, right, *named], read)
    setting = replace(setting, terms=setting.terms[:2])
    _require_values(setting)
    sampler, ratio = setting.sampler(), combine(*setting.terms)
    others = {key: f"@other {key}" for key in sorted(keys)}
    moved = let(ratio, {key: name(other) for key, other in others.items()})
    inside = setting.inside(sampler.sources)

    def test(point: Point) -> Comparison:
        for values in _alternatives(point, sorted(keys), sampler):
            scope = point.having(values).scope()
            if np.all(sampler.admits(scope)) and all(np.all(scope(each)) for each in inside):
                pair = point.having({others[key]: value for key, value in values.items()})
                found = compare(ratio, moved, pair)
                if found.outcome is not Outcome.UNDEFINED and (
                    combine is Term.__sub__
                    or np.any(found.left != 0)
                    or np.any(found.right != 0)
                    or compare(setting.terms[0], ZERO, point).outcome is Outcome.DIFFERENT
                ):
                    second[:] = [values]
                    return found
        return Comparison(Outcome.UNDEFINED)

    second: list[dict] = []

    def refute(point: Point, found: Comparison) -> Verdict:
        verdict = _refuter(setting, sampler)(point, found)
        other = counterexample(point.having(second[0]), sampler, keys)
        changed = ", ".join(
            f"{key} = {value}" for key, value in other.items() if verdict.counterexample.get(key) != value
        )
        what = "difference" if combine is Term.__sub__ else "ratio"
        reason = f"the {what} of the two sides is {plain_number(found.left, 4)} here and {plain_number(found.right, 4)} at {changed}"
        return verdict if verdict.holds is None else replace(verdict, reason=reason, left=None, right=None)

    return weigh(sampler.points(range(SEEDS)), test, ROUGH_POINTS + (not ratio.approximate), refute)


def _alternatives(point: Point, keys: list[str], sampler: Sampler) -> list[dict]:
    here = [point.values[key] for key in keys]
    start = int(point.values["@seed"]) + 1
    for other in sampler.points(range(start, start + 4)):
        there = [other.values[key] for key in keys]
        if all(
            np.shape(getattr(a, "entries", a)) == np.shape(getattr(b, "entries", b))
            and np.any(getattr(a, "entries", a) != getattr(b, "entries", b))
            for a, b in zip(here, there, strict=True)
        ):
            yield dict(zip(keys, there, strict=True))
    if not any(map(is_matrix, here)):
        for shift in (0.1, -0.1, 1.0, -1.0, 0.01, -0.01):
            yield {
                key: np.round(value + shift * (1 + place), 12)
                for place, (key, value) in enumerate(zip(keys, here, strict=True))
            }


def _by_some_variable(
    left: t.Node, right: t.Node, rules: Rules, combine: Callable[[Term, Term], Term], free: frozenset[str]
) -> Verdict:
    """With no variable named and no model, the line is wrong only if it fails in each of its letters."""
    from derive.syntax.parser import parse

    letters = [
        key for key in sorted(free) if not key.endswith("[]") and not key.startswith("@") and key != "n"
    ]
    verdicts = [
        _up_to_constant(left, right, replace(rules, varying=(parse(key),)), combine) for key in letters
    ]
    usual = [verdict for key, verdict in zip(letters, verdicts, strict=True) if key in ("x", "theta")]
    if verdicts and all(verdict.holds is False for verdict in verdicts):
        return (usual or verdicts)[0]
    if usual and usual[0].holds or verdicts and all(verdict.holds for verdict in verdicts):
        return Verdict(True)
    return Verdict(None, reason="it is not said which letters are the variables")


def _left_of_bar(node: t.Node) -> tuple[t.Node, ...]:
    is_density = isinstance(node, t.Apply) or (isinstance(node, t.Call) and node.name == "Density")
    if not (isinstance(node, t.Apply | t.Call) and is_density):
        return ()
    return node.args[-1:] if isinstance(node, t.Call) else node.args


def _unit(numeral: t.Num) -> Fraction:
    """One in the last digit."""
    return Fraction(10) ** int(Decimal(numeral.text).as_tuple().exponent)


def _rounded(left: t.Node, right: t.Node, rules: Rules, exact: Verdict, approximate: bool) -> Verdict:
    """Whether the gap is within what rounding the new decimals explains."""
    on_left, on_right = ([part for part in t.walk(side) if isinstance(part, t.Num)] for side in (left, right))
    repeated = {each.value for each in on_left}
    loose = [each for each in on_right if not each.text.isdigit() and each.value not in repeated]
    if approximate and not loose:
        bare = [side.operand if isinstance(side, t.Neg) else side for side in (right, left)]
        loose = [side for side in bare if isinstance(side, t.Num)][:1]
    names = {numeral: name(f"@rounded{place}") for place, numeral in enumerate(dict.fromkeys(loose))}

    def read(reader: Translator) -> list[Term]:
        marked = replace(reader, given=dict[t.Node, Term](names.items()))
        gap = marked(left) - marked(right)
        values = {term.label: number(numeral.value) for numeral, term in names.items()}
        slack = [ZERO]
        for numeral, term in names.items():
            ends = (
                let(gap, values | {term.label: number(numeral.value + side * _unit(numeral))})
                for side in (1, -1)
            )
            slack.append(Term("max", *(Term("abs", end - let(gap, values)) for end in ends)))
        return [Term("abs", let(gap, values)), Term("add", *slack) * number(Fraction(1_000_001, 1_000_000))]

    setting = rules.setting([left, right], read)
    sampler = setting.sampler()
    if approximate and not (sampler.is_closed and names):
        exact = Verdict(None, reason="it is an approximation, with no stated accuracy")
    if not names:
        return exact

    def test(point: Point) -> Comparison:
        within = np.all(point.scope(precise(WORKING))(Term("<=", *setting.terms)))
        return Comparison(Outcome.SAME if within else Outcome.DIFFERENT)

    seeds = range(1 if sampler.is_closed else ROUGH_POINTS)
    return weigh(sampler.points(seeds), test, len(seeds), lambda point, found: exact)
