"""Looking, from one point, for values that solve one row and not the other."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from derive.verify.compare import Outcome, compare
from derive.verify.evaluator.arithmetic import Value
from derive.verify.evaluator.blocks import Block, entries, is_matrix
from derive.verify.evaluator.scope import Scope, Trial
from derive.verify.meaning.terms import COMPARISONS, COSTLY, Term, conjuncts, name, pack, replaced
from derive.verify.sampler import Point, Sampler
from derive.verify.verdicts import Number, plain_number
from numeric.crossings import crossings, settle, touchings

Rows = tuple[Term, Term]
CONNECTIVES = ("and", "or", "not")
NEARBY = 1e-7
"""Roots this close, relatively, are the same root."""
BLUR = 0.02
"""The most, relatively, that the error of an integral is taken to move a root."""
MOST_ROOTS, FEW_VALUES = 8, 24

_STEPS = np.concatenate(
    [np.geomspace(1e-7, 0.02, 24), np.linspace(0.03, 0.97, 48), 1 - np.geomspace(0.02, 1e-7, 12)]
)
_POSITIVE = np.concatenate(
    [[1e-12, 1e-10, 1e-8], _STEPS, 1 + 9 * _STEPS[6:-12], np.geomspace(10, 1e7, 50), [1e9, 1e12]]
) * (1 + 1e-9 * np.pi)
LINE = np.concatenate([-_POSITIVE[::-1], _POSITIVE])
WHOLE = np.unique(np.concatenate([np.arange(0.0, 13), np.round(np.geomspace(13, 1e6, 30))]))


@dataclass(frozen=True)
class Found:
    """What one search showed. The rows `agree` if they share a solution or are proportional."""

    agree: bool = False
    lost: tuple[Number, ...] = ()
    gained: tuple[Number, ...] = ()
    reached: frozenset[Term] = frozenset()
    """The comparisons whose boundary lay inside the range."""


def atoms_of(condition: Term) -> list[Term]:
    if condition.op in CONNECTIVES:
        return [atom for part in condition.args for atom in atoms_of(part)]
    return [condition] if condition.op in COMPARISONS else []


@dataclass(frozen=True)
class Search:
    """The two rows as functions of one number within a range, with everything else held at a point."""

    rows: Rows
    key: str
    point: Point
    within: Term
    whole: bool
    _folded: dict[Term, Term] = field(default_factory=dict, init=False)
    _steady: dict[str, Value] = field(default_factory=dict, init=False)

    @property
    def atoms(self) -> list[Term]:
        return [atom for row in self.rows for atom in atoms_of(row)]

    def run(self) -> Found:
        grid = self._grid()
        if len(grid) < 2:
            return Found()
        zeros = {atom: self._zeros(atom, grid) for atom in self.atoms}
        roots = self._allowed(np.unique(np.concatenate(list(zeros.values()))))
        if all(atom.op == "=" for atom in self.atoms):
            return self._equations(roots, grid)
        return replace(self._inequalities(roots, grid), reached=frozenset(a for a in zeros if len(zeros[a])))

    def _at(self, term: Term, values: np.ndarray) -> np.ndarray:
        if not len(values):
            return values > 0
        if term not in self._folded:
            self._folded[term] = replaced(term, self._fold)
        scope = Scope(
            {**self.point.values, **self._steady, self.key: values}, Trial(self.point.model), depth=1
        )
        return np.broadcast_to(scope.number(self._folded[term]), values.shape)

    def _fold(self, part: Term) -> Term | None:
        """Work out once what does not move."""
        if self.key in part.free or not part.args:
            return part if part.bound else None
        key = f"@steady{len(self._steady)}"
        self._steady[key] = self.point.scope()(part)
        return name(key)

    def _residual(self, atom: Term, values: np.ndarray) -> np.ndarray:
        return self._at(atom.args[0] - atom.args[1], values)

    def _allowed(self, values: np.ndarray) -> np.ndarray:
        return values[self._at(self.within, values)]

    def _defined(self, values: np.ndarray) -> np.ndarray:
        """A value at which one row means nothing is outside the range in which the two are compared."""
        return values[np.all([np.isfinite(self._residual(atom, values)) for atom in self.atoms], axis=0)]

    def _grid(self) -> np.ndarray:
        """Fine near 0, 1 and the point's other numbers, and wide; sparse where each value costs an integral."""
        here = float(self.point.values.get(self.key, 1.0))
        marks = np.array([value for value in self.point.values.values() if isinstance(value, float)])
        near = (marks[:, None] + np.array([-1e-3, -1e-7, 1e-7, 1e-3])).ravel()
        line = self._allowed(np.unique(np.concatenate([LINE, here + LINE[::8] * max(abs(here), 1), near])))
        if pack(*self.rows).ops.isdisjoint(COSTLY):
            return line
        line = line[(np.abs(line) > 5e-3) & (np.abs(line) < 200) & (np.abs(line - 1) > 5e-3)]
        return line[:: len(line) // FEW_VALUES + 1]

    def _width(self, values: Value) -> Value:
        share = 1e-5 if pack(*self.rows).approximate or self.point.inexact else NEARBY
        return share * np.where(values == 0, 1e-6, np.abs(values))[()]

    def _zeros(self, atom: Term, grid: np.ndarray) -> np.ndarray:
        """Where an atom's sides cross, poles included, and where they only touch."""
        found = crossings(lambda x: self._residual(atom, x), grid, MOST_ROOTS)
        simple = np.array([] if atom.approximate else [0.0, 1.0, -1.0, 0.5])
        touching = simple[self._residual(atom, simple) == 0]
        if atom.op == "=" and not atom.approximate:
            found = np.concatenate([found, touchings(lambda x: self._residual(atom, x), grid)])
        if "log" in atom.ops:
            # 0*log(0) is 0 in a likelihood, but it solves no equation.
            touching = touching[
                np.isfinite(self._residual(atom, touching - 1e-9) + self._residual(atom, touching + 1e-9))
            ]
        return np.concatenate([np.where(np.abs(found) < 1e-13, 0.0, found)[np.isfinite(found)], touching])

    def _truth(self, condition: Term, values: np.ndarray) -> np.ndarray:
        """Two sides are equal at a value if the gap there is tiny beside the gap nearby."""
        if condition.op in ("=", "!="):
            step = 1e3 * self._width(values)
            gaps = np.abs(self._residual(condition, np.concatenate([values, values - step, values + step])))
            here, before, after = gaps.reshape(3, -1)
            tiny = (here < 1e-3 * np.fmax(before, after)) & (here < 0.1 * np.fmin(before, after))
            return ((here == 0) | tiny) == (condition.op == "=")
        if condition.op not in CONNECTIVES:
            return self._at(condition, values)
        parts = np.array([self._truth(part, values) for part in condition.args], dtype=bool).reshape(
            -1, len(values)
        )
        return np.where(condition.op == "or", parts.any(axis=0), parts.all(axis=0) == (condition.op == "and"))

    def _equations(self, roots: np.ndarray, grid: np.ndarray) -> Found:
        ordinary = self._defined(grid[np.argsort(np.abs(np.abs(grid) - 0.77))[:8:3]])
        always = [len(ordinary) > 1 and self._always(row, ordinary) for row in self.rows]
        if any(always):
            example = (plain_number(ordinary[0], 6),)
            return Found() if all(always) else Found(lost=example) if always[0] else Found(gained=example)
        if len(roots := self._defined(roots)):
            before, after = (self._truth(row, roots) for row in self.rows)
            for root, solves_first in zip(roots[before != after], before[before != after], strict=True):
                if outcomes := self._within_error(self.rows[int(solves_first)], root):
                    blurred = np.abs(roots - root) <= BLUR * abs(root)
                    before[blurred] = after[blurred] = Outcome.SAME in outcomes
            lost, gained = map(self._real_roots, self.rows, (roots[before & ~after], roots[after & ~before]))
            if lost or gained or (before & after).any():
                return Found(bool((before & after).any()), lost, gained)
        return Found(self._proportional(grid))

    def _within_error(self, row: Term, root: float) -> set[Outcome]:
        """How a row with an integral in it compares at the other row's root, unless it surely fails there."""
        there = self.point.having({self.key: root})
        found = {
            compare(atom.args[0], atom.args[1], there).outcome for atom in atoms_of(row) if atom.approximate
        }
        return found - {Outcome.DIFFERENT}

    def _always(self, row: Term, values: np.ndarray) -> bool:
        """Whether a row is an identity."""
        if row.op != "=" or np.any(
            np.abs(self._residual(row, values)) > 1e-6 * (1 + np.abs(self._at(row.args[0], values)))
        ):
            return False
        found = (compare(row.args[0], row.args[1], self.point.having({self.key: value})) for value in values)
        return all(each.outcome is Outcome.SAME for each in found)

    def _real_roots(self, row: Term, roots: np.ndarray) -> tuple[Number, ...]:
        """Those that are no accident of rounding: with more digits, the row does change sign or vanish."""
        kept = []
        for root in sorted(roots, key=abs)[:4]:
            nearby = [self.point.having({self.key: root + k * self._width(root)}) for k in (0, -100, 100)]
            for atom in atoms_of(row):
                here, below, above = (compare(atom.args[0], atom.args[1], point) for point in nearby)
                sides = [each.order for each in (below, above) if each.outcome is Outcome.DIFFERENT]
                if len(set(sides)) == 2 or (here.outcome is Outcome.SAME and sides):
                    kept.append(plain_number(root, 9))
        return tuple(dict.fromkeys(kept))

    def _proportional(self, grid: np.ndarray) -> bool:
        if any(row.op != "=" for row in self.rows):
            return False
        moderate = grid[(np.abs(grid) > 0.05) & (np.abs(grid) < 20)]
        first, second = (self._residual(row, moderate) for row in self.rows)
        usable = np.isfinite(first / second)
        ratios = (first / second)[usable]
        # Two rows that hardly move are proportional whatever they say.
        return bool(len(np.unique(first[usable])) > 4 and np.ptp(ratios) < 1e-7 * abs(ratios[0]))

    def _inequalities(self, roots: np.ndarray, grid: np.ndarray) -> Found:
        """Compare the truth of the rows on each side of every root, and between the roots."""
        if self.whole:
            values = np.unique(
                np.concatenate([(np.round(roots)[:, None] + np.arange(-2, 3)).ravel(), WHOLE[:13]])
            )
        else:
            step, moderate = 30 * self._width(roots), grid[(np.abs(grid) > 1e-3) & (np.abs(grid) < 1e3)][::3]
            values = np.concatenate([roots - step, roots + step, (roots[1:] + roots[:-1]) / 2, moderate])
            values = values[(np.abs(values[:, None] - roots) > step / 2).all(axis=1)]
        if not len(values := self._defined(self._allowed(values))):
            return Found()
        before, after = (self._truth(row, values) for row in self.rows)
        lost, gained = (self._clear(values[mask], roots) for mask in (before & ~after, after & ~before))
        return Found(bool(before.any() and not before.all()), lost, gained)

    def _clear(self, values: np.ndarray, roots: np.ndarray) -> tuple[Number, ...]:
        """One of these values, a plain one if may be, at which more digits order the sides as doubles did."""
        crowded = np.abs(values[:, None] - roots).min(axis=1, initial=1.0) < 1e-2
        sure = (Outcome.DIFFERENT, Outcome.SAME) if self.whole else (Outcome.DIFFERENT,)
        for value in values[np.lexsort((np.abs(np.log(np.abs(values) + 1e-9)), crowded))][:3]:
            found = {
                atom: compare(atom.args[0], atom.args[1], self.point.having({self.key: value}))
                for atom in self.atoms
            }
            seemed = {atom: np.sign(self._residual(atom, np.array([value]))[0]) for atom in self.atoms}
            if all(each.outcome in sure and each.order == seemed[atom] for atom, each in found.items()):
                return (plain_number(value, 8),)
        return ()


@dataclass(frozen=True)
class System:
    """Rows of several equations, or of matrices: each is solved from the point and put into the other."""

    rows: Rows
    keys: list[str]
    point: Point
    sampler: Sampler

    def run(self) -> Found:
        before, after = self._carries(*self.rows), self._carries(*self.rows[::-1])
        lost, gained = (() if isinstance(each, bool) else (each,) for each in (before, after))
        return Found(before is True or after is True, lost, gained)

    def _scope(self, x: np.ndarray) -> Scope:
        """Each column of `x` holds all the unknowns' entries."""
        starts = [self.point.values[key] for key in self.keys]
        parts = np.split(x, np.cumsum([np.size(entries(each)) for each in starts]))
        values = {
            key: Block(part.T.reshape(-1, *start.shape))
            if is_matrix(start)
            else part.reshape(*start.shape, -1)
            for key, start, part in zip(self.keys, starts, parts, strict=False)
        }
        return self.point.scope().having(values, 1)

    def _residuals(self, row: Term, x: np.ndarray) -> np.ndarray:
        scope, count = self._scope(x), x.shape[1]
        gaps = [
            self.point.scope().along(scope(atom.args[0] - atom.args[1]), count) for atom in conjuncts(row)
        ]
        return np.concatenate([gap.reshape(count, -1).T for gap in gaps])

    def _carries(self, solved: Term, other: Term) -> bool | Number:
        """True if a solution of one row solves the other, that solution if not, and False if none was found."""
        start = np.concatenate([np.ravel(entries(self.point.values[key])) for key in self.keys])
        x = settle(lambda x: self._residuals(solved, x), start, 40, 1e-9 if "diff" in solved.ops else 1e-13)
        if (
            x is None
            or np.abs(x).max() > 1e4
            or not np.all(self.sampler.admits(self._scope(x[:, None]), equations=False))
        ):
            return False
        nudges = np.hstack([np.zeros((len(x), 1)), np.diag(1e-3 * np.maximum(np.abs(x), 1e-2))])
        gaps = np.abs(self._residuals(other, x[:, None] + nudges))
        if not np.isfinite(gaps).all():
            return False
        return bool(
            ((gaps[:, 0] <= 1e-2 * gaps[:, 1:].max(axis=1)) | (gaps[:, 0] < 1e-11)).all()
        ) or plain_number(x, 6)
