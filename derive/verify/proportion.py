"""Lines that hold up to a constant: `propto`, and `+ const`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from derive.syntax import tree as t
from derive.syntax.parser import parse
from derive.verify.compare import Comparison, Outcome, compare
from derive.verify.evaluator.blocks import entries, is_matrix
from derive.verify.identities import SEEDS
from derive.verify.meaning.expressions import from_sympy
from derive.verify.meaning.model import SEED
from derive.verify.meaning.terms import ZERO, Term, let, name, pack
from derive.verify.meaning.translate import Translator
from derive.verify.points import Values
from derive.verify.sampler import Point, Sampler, sampler_of
from derive.verify.setting import Rules
from derive.verify.verdicts import Verdict, plain_number, refutation, shown, weigh

CONSTANT_WORDS = (t.Sym("const"), t.Sym("constant"))
USUAL_VARIABLES = ("x", "theta")
SHIFTS = (0.1, -0.1, 1.0, -1.0, 0.01, -0.01)


def has_constant(*sides: t.Node) -> bool:
    return any(part in CONSTANT_WORDS for side in sides if isinstance(side, t.Add) for part in side.terms)


def _left_of_bar(node: t.Node) -> tuple[t.Node, ...]:
    if isinstance(node, t.Call) and node.name == "Density":
        return node.args[-1:]
    return node.args if isinstance(node, t.Apply) else ()


@dataclass(frozen=True)
class UpToConstant:
    """The ratio of two sides, or if `additive` their difference, must not change when some names do."""

    left: t.Node
    right: t.Node
    rules: Rules
    additive: bool

    def judge(self, varying: Sequence[t.Node]) -> Verdict:
        named = varying or _left_of_bar(self.left) or _left_of_bar(self.right)

        def read(reader: Translator) -> list[Term]:
            reader = replace(reader, given=dict.fromkeys(CONSTANT_WORDS, ZERO))
            return [reader(self.left), reader(self.right), pack(*map(reader, named))]

        nodes = [self.left, self.right, *named]
        general = replace(self.rules, pinned=False).read(nodes, read)
        free = pack(*general.terms[:2]).free - general.reader.notes.whole
        letters = general.terms[2].free or pack(*map(from_sympy, self.rules.problem.parameters)).free
        keys = sorted(free & {key + ending for key in letters for ending in ("", "[]")})
        if not keys:
            return Verdict(True) if named else self._in_some_letter(free)
        setting = self.rules.freeing(keys).read(nodes, read) if self.rules.pinned else general
        setting = replace(setting, terms=setting.terms[:2])
        setting.require_values()
        sampler, (first, second) = sampler_of(setting), setting.terms
        combined = first - second if self.additive else first / second
        moved = let(combined, {key: name(f"@other {key}") for key in keys})

        def test(point: Point) -> Comparison:
            for values in islice(_alternatives(point, keys, sampler), 2):
                found = compare(combined, moved, point.having({f"@other {k}": v for k, v in values.items()}))
                vanishes = not (self.additive or np.any(found.left) or compare(first, ZERO, point).order)
                if found.outcome is not Outcome.UNDEFINED and not vanishes:
                    return found
            return Comparison(Outcome.UNDEFINED, point)

        def refute(found: Comparison) -> Verdict:
            other = found.point.having({key: found.point.values[f"@other {key}"] for key in keys})
            there = shown(other, sampler, keys)
            changed = ", ".join(
                f"{key} = {value}" for key, value in there.items() if {key, f"{key}[]"} & set(keys)
            )
            values = f"{plain_number(found.left, 4)} here and {plain_number(found.right, 4)} at {changed}"
            what = "difference" if self.additive else "ratio"
            return refutation(setting, sampler, found.point, f"the {what} of the two sides is {values}")

        return weigh(sampler.points(SEEDS[:16]), test, 3 if combined.approximate else 4, refute)

    def _in_some_letter(self, free: frozenset[str]) -> Verdict:
        """With no variable named and no model, the line is wrong only if it fails in each of its letters."""
        verdicts = {
            key: self.judge([parse(key)]) for key in sorted(free) if key[0] != "@" and not key.endswith("[]")
        }
        usual = [verdicts[key] for key in USUAL_VARIABLES if key in verdicts]
        outcomes = {verdict.holds for verdict in verdicts.values()}
        if outcomes in ({True}, {False}) or (usual and usual[0].holds):
            return (usual or list(verdicts.values()))[0]
        return Verdict(None, reason="it is not said which letters are the variables")


def _alternatives(point: Point, keys: list[str], sampler: Sampler) -> Iterator[Values]:
    """Other values for these names that keep the rest of the point possible."""
    here, start = [point.values[key] for key in keys], int(point.values[SEED]) + 1

    def candidates() -> Iterator[list[object]]:
        for other in sampler.points(range(start, start + 4)):
            pairs = [(entries(point.values[key]), entries(other.values[key])) for key in keys]
            if all(a.shape == b.shape for a, b in pairs) and any(np.any(a != b) for a, b in pairs):
                yield [other.values[key] for key in keys]
        for shift in () if any(map(is_matrix, here)) else SHIFTS:
            if shift % 1 == 0 or not any(map(sampler.is_whole, keys)):
                yield [np.round(value + shift * (1 + place), 12) for place, value in enumerate(here)]

    for candidate in candidates():
        values = dict(zip(keys, candidate, strict=True))
        scope = point.having(values).scope()
        if np.all(sampler.admits(scope) & scope(sampler.on_support)):
            yield values
