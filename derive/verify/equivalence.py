"""Whether two rows of working have the same solutions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from derive.model.problem import Problem
from derive.syntax import tree as t
from derive.verify.arithmetic import Value
from derive.verify.blocks import Block, Mismatch, aligned, is_matrix
from derive.verify.compare import Outcome, compare
from derive.verify.proof import proves_equal
from derive.verify.scope import Scope
from derive.verify.setting import Point, Sampler, Setting
from derive.verify.terms import (
    COMPARISONS,
    ZERO,
    Term,
    Undecided,
    conjuncts,
    let,
    name,
)
from derive.verify.translate import Translator
from derive.verify.verdicts import Number, Verdict, counterexample, guarded, plain_number
from numeric.crossings import crossings, settle

POINTS, SEEDS = 3, 16
NEARBY = 1e-7
"""Roots this close, relatively, are the same root."""
UNKNOWN = "@unknown"

_STEPS = np.concatenate(
    [np.geomspace(1e-7, 0.02, 24), np.linspace(0.03, 0.97, 48), 1 - np.geomspace(0.02, 1e-7, 12)]
)
_POSITIVE = np.concatenate([_STEPS, 1 + 9 * _STEPS[6:-12], np.geomspace(10, 1e7, 50)]) * (1 + 1e-9 * np.pi)
LINE = np.concatenate([-_POSITIVE[::-1], _POSITIVE])
WHOLE = np.unique(np.concatenate([np.arange(0.0, 13), np.round(np.geomspace(13, 1e6, 30))]))
SIMPLE = np.array(
    [1e-3, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1.1, 1.5, 2, 3, 5, 10, 30, 100, 1e3]
)


def _movable(names: Iterable[str], point: Point, sampler: Sampler) -> list[str]:
    """The free numbers that can change without changing the length of a sample."""
    lengths = {
        key for kind in sampler.kinds.values() for size in (kind.length, *kind.shape) for key in size.free
    }
    lengths |= {key for source in sampler.sources for key in source.size.free} | {"i", "j"}
    free = [
        key
        for key in sorted(names)
        if key in sampler.kinds and key not in sampler.pins and key not in lengths
    ]
    return [key for key in free if np.ndim(point.values[key]) == 0 and not is_matrix(point.values[key])]


def moves(names: Iterable[str], point: Point, sampler: Sampler) -> Iterator[tuple[str, np.ndarray, Scope]]:
    """For each free number, simple values over its range and the scope in which it takes them all."""
    for key in _movable(names, point, sampler):
        values = WHOLE[:20] if sampler.is_whole(key) else np.concatenate([SIMPLE, -SIMPLE])
        values = values[sampler.allows(key, values, point, supports=True)]
        if len(values):
            yield key, values, point.scope().having({key: values}, 1)


@dataclass(frozen=True)
class Found:
    """What one search showed. It is `decisive` if it met a solution, or proved the rows proportional."""

    decisive: bool = False
    lost: tuple[Number, ...] = ()
    gained: tuple[Number, ...] = ()
    shared: bool = True


def _atoms(condition: Term) -> list[Term]:
    if condition.op in COMPARISONS:
        return [condition]
    return (
        [atom for part in condition.args for atom in _atoms(part)]
        if condition.op in ("and", "or", "not")
        else []
    )


@dataclass(frozen=True)
class Search:
    """The two rows as functions of one number, with everything else held at a point."""

    rows: tuple[Term, Term]
    key: str
    point: Point
    sampler: Sampler

    def at(self, values: np.ndarray) -> Scope:
        return self.point.scope().having({self.key: values}, 1)

    def residual(self, atom: Term, values: np.ndarray) -> np.ndarray:
        scope = self.at(values)
        return np.broadcast_to(scope(atom.args[0]) - scope(atom.args[1]), values.shape)

    def allowed(self, values: np.ndarray) -> np.ndarray:
        return values[self.sampler.allows(self.key, values, self.point)]

    def grid(self) -> np.ndarray:
        """Fine near 0, 1 and the point's own value, and wide; sparse where each value costs an integral."""
        here = float(self.point.values.get(self.key, 1.0))
        marks = [
            float(np.ravel(v)[0]) for k, v in self.point.values.items() if not is_matrix(v) and k != self.key
        ]
        near = [mark + side * np.array([1e-7, 1e-3]) for mark in marks[:12] for side in (1, -1)]
        line = self.allowed(np.unique(np.concatenate([LINE, here + LINE[::8] * max(abs(here), 1), *near])))
        if any(
            not row.ops.isdisjoint(("moment", "density", "integral", "series", "limit")) for row in self.rows
        ):
            line = line[(np.abs(line) > 5e-3) & (np.abs(line) < 200) & (np.abs(line - 1) > 5e-3)]
            return line[np.unique(np.linspace(0, len(line) - 1, 24).astype(int))] if len(line) else line
        return line

    def width(self, values: np.ndarray) -> np.ndarray:
        return (1e-5 if any(row.approximate for row in self.rows) else NEARBY) * np.maximum(
            np.abs(values), 1e-6
        )

    def zeros(self, atom: Term, grid: np.ndarray) -> np.ndarray:
        """Where an atom's sides cross, poles included, and the simple values at which they only touch."""
        found = crossings(lambda x: self.residual(atom, x), grid, 8)
        found = np.where(np.abs(found) < 1e-13, 0.0, found)
        simple = self.allowed(np.array([0.0, 1.0, -1.0, 0.5]))
        exact = (
            simple[self.residual(atom, simple) == 0] if len(simple) and not atom.approximate else simple[:0]
        )
        return np.concatenate([found[np.isfinite(found)], exact])

    def solves(self, atom: Term, values: np.ndarray) -> np.ndarray:
        """Whether an atom's sides are equal at each value: the gap there is tiny beside the gap nearby."""
        step = self.width(values)
        gaps = np.abs(self.residual(atom, np.concatenate([values, values - 1e3 * step, values + 1e3 * step])))
        here, before, after = gaps.reshape(3, -1)
        return (here == 0) | (here < 1e-3 * np.fmax(before, after)) & (here < 0.1 * np.fmin(before, after))

    def truth(self, condition: Term, values: np.ndarray) -> np.ndarray:
        if condition.op in ("=", "!="):
            return self.solves(condition, values) == (condition.op == "=")
        if condition.op == "not":
            return ~self.truth(condition.args[0], values)
        if condition.op in ("and", "or"):
            parts = np.array([self.truth(part, values) for part in condition.args]).reshape(-1, len(values))
            return parts.all(axis=0) if condition.op == "and" else parts.any(axis=0)
        return np.broadcast_to(self.at(values)(condition), values.shape)

    def run(self) -> Found:
        grid = self.grid()
        atoms = [_atoms(row) for row in self.rows]
        if len(grid) < 2:
            return Found()
        roots = np.unique(np.concatenate([self.zeros(atom, grid) for side in atoms for atom in side]))
        roots = self.allowed(roots) if len(roots) else roots
        if all(atom.op == "=" for side in atoms for atom in side):
            return self._equations(roots, grid)
        return self._inequalities(roots, grid, [atom for side in atoms for atom in side])

    def _defined(self, atoms: Iterable[Term], values: np.ndarray) -> np.ndarray:
        return np.all([np.isfinite(self.residual(atom, values)) for atom in atoms], axis=0)

    def _equations(self, roots: np.ndarray, grid: np.ndarray) -> Found:
        if len(roots):
            # A root of one row where the other has no value is outside the range in which both make sense.
            roots = roots[self._defined([atom for row in self.rows for atom in _atoms(row)], roots)]
        if len(roots):
            before, after = (self.truth(row, roots) for row in self.rows)
            lost, gained = (
                self._certain(roots[mask], k) for k, mask in enumerate((before & ~after, after & ~before))
            )
            if lost or gained or (before & after).any():
                return Found(True, lost, gained, bool((before & after).any()))
        return Found(self._proportional(grid))

    def _certain(self, roots: np.ndarray, side: int) -> tuple[Number, ...]:
        """Those that are no accident of rounding: with more digits, the row does change sign or vanish."""
        kept = []
        for root in roots[np.argsort(np.abs(roots), kind="stable")][:4]:
            step = float(self.width(root)) * 100
            for atom in _atoms(self.rows[side]):
                here, below, above = (
                    compare(*atom.args, self.point.having({self.key: root + k * step})) for k in (0, -1, 1)
                )
                crosses = below.outcome is above.outcome is Outcome.DIFFERENT and below.order != above.order
                if crosses or (
                    here.outcome is Outcome.SAME and Outcome.DIFFERENT in (below.outcome, above.outcome)
                ):
                    kept.append(plain_number(root, 6))
        return tuple(dict.fromkeys(kept))

    def _proportional(self, grid: np.ndarray) -> bool:
        if any(row.op != "=" for row in self.rows):
            return False
        moderate = grid[(np.abs(grid) > 0.05) & (np.abs(grid) < 20)]
        ratios = np.divide(*(self.residual(row, moderate) for row in self.rows))
        ratios = ratios[np.isfinite(ratios)]
        return len(ratios) > 4 and ratios[0] != 0 and np.ptp(ratios) < 1e-7 * abs(ratios[0])

    def _inequalities(self, roots: np.ndarray, grid: np.ndarray, atoms: list[Term]) -> Found:
        """Compare the truth of the rows on each side of every root, and between the roots."""
        step = 30 * self.width(roots)
        if self.sampler.is_whole(self.key):
            values = np.concatenate(
                [np.floor(roots), np.ceil(roots), np.floor(roots) - 1, np.ceil(roots) + 1, WHOLE[:13]]
            )
            values = self.allowed(np.unique(values))
        else:
            moderate = grid[(np.abs(grid) > 1e-3) & (np.abs(grid) < 1e3)][::3]
            values = np.concatenate([roots - step, roots + step, (roots[1:] + roots[:-1]) / 2, moderate])
            apart = (np.abs(values[:, None] - roots) > step / 2).all(axis=1)
            values = self.allowed(values[apart])
        values = values[self._defined(atoms, values)] if len(values) else values
        if not len(values):
            return Found()
        before, after = (self.truth(row, values) for row in self.rows)
        lost, gained = (
            self._clear(values[mask], roots, atoms) for mask in (before & ~after, after & ~before)
        )
        return Found(bool(lost or gained) or bool(before.any() and not before.all()), lost, gained)

    def _clear(self, values: np.ndarray, roots: np.ndarray, atoms: list[Term]) -> tuple[Number, ...]:
        """One of these values at which every comparison is as sure with more digits as it seemed."""
        crowded = np.abs(values[:, None] - roots).min(axis=1, initial=1.0) < 1e-2
        for value in values[np.lexsort((np.abs(np.log(np.abs(values) + 1e-9)), crowded))][:3]:
            at = self.point.having({self.key: value})
            found = [compare(*atom.args, at) for atom in atoms]
            seemed = [np.sign(self.residual(atom, np.array([value]))[0]) for atom in atoms]
            ties_count = self.sampler.is_whole(self.key)
            sure = (Outcome.DIFFERENT, Outcome.SAME) if ties_count else (Outcome.DIFFERENT,)
            if all(
                each.outcome in sure and each.order == sign for each, sign in zip(found, seemed, strict=True)
            ):
                return (plain_number(value, 8),)
        return ()


def _system(rows: tuple[Term, Term], keys: list[str], point: Point, sampler: Sampler) -> Found:
    """Solve each system of equations from the point, and put the solution into the other."""
    starts = [np.atleast_1d(getattr(point.values[key], "entries", point.values[key])) for key in keys]
    ends = np.cumsum([0, *(start.size for start in starts)])

    def scope_at(x: np.ndarray) -> Scope:
        values: dict[str, Value] = {}
        for key, start, first in zip(keys, starts, ends, strict=False):
            part = x[first : first + start.size]
            is_block = isinstance(point.values[key], Block)
            values[key] = (
                Block(part.T.reshape(-1, *start.shape))
                if is_block
                else part
                if key.endswith("[]")
                else part[0]
            )
        return point.scope().having(values, 1)

    def residuals(row: Term, x: np.ndarray) -> np.ndarray:
        scope, found = scope_at(x), []
        for atom in conjuncts(row):
            first, second = map(scope, atom.args)
            gap = (
                Block(np.subtract(*aligned(first, second, "compare")))
                if is_matrix(first) or is_matrix(second)
                else first - second
            )
            found.append(Scope({}, scope.trial).along(gap, x.shape[1]).reshape(x.shape[1], -1).T)
        return np.concatenate(found)

    only: list[tuple[Number, ...]] = []
    agreed = False
    for solved, other in (rows, rows[::-1]):
        start = np.concatenate([each.ravel() for each in starts])
        x = settle(
            lambda x, row=solved: residuals(row, x), start, 40, 1e-9 if "diff" in solved.ops else 1e-13
        )  # type: ignore[misc]
        only.append(())
        if (
            x is None
            or np.abs(x).max() > 1e4
            or not np.all(sampler.admits(scope_at(x[:, None]), equations=False))
        ):
            continue
        nudges = np.hstack([np.zeros((len(x), 1)), np.diag(1e-3 * np.maximum(np.abs(x), 1e-2))])
        gaps = np.abs(residuals(other, x[:, None] + nudges))
        if np.isfinite(gaps).all():
            holds = (gaps[:, 0] <= 1e-2 * gaps[:, 1:].max(axis=1)) | (gaps[:, 0] < 1e-11)
            agreed, only[-1] = agreed or bool(holds.all()), () if holds.all() else (plain_number(x, 6),)
    return Found(agreed or any(only), *only)


def _without_accents(node: t.Node) -> t.Node:
    if isinstance(node, t.Sym):
        return replace(node, accent="") if node.accent != "bar" else node
    return t.map_children(node, _without_accents)


def _read(before: t.Node, after: t.Node, unknown: t.Node | None, reader: Translator) -> list[Term]:
    """Both rows with the unknown's hats taken off, and the unknown itself."""
    letters = (
        [part for part in t.walk(_without_accents(unknown)) if isinstance(part, t.Sym)] if unknown else []
    )
    if unknown is not None and any(
        isinstance(part, t.Reduce | t.Ordered | t.Call) for part in t.walk(unknown)
    ):
        letters = []
    plain = {letter: reader(letter) for letter in letters if t.key(letter) not in reader.problem.definitions}
    given: dict[t.Node, Term] = {}
    for row in (before, after):
        names = [
            part
            for part in t.walk(row)
            if isinstance(part, t.Sym) and part.accent in ("hat", "tilde", "star")
        ]
        for symbol in names:
            base = replace(symbol, accent="")
            base = (
                replace(base, sub=None)
                if base not in plain and replace(base, sub=None) in plain and not isinstance(base.sub, t.Num)
                else base
            )
            if base in plain:
                given[symbol] = plain[base]
            elif t.key(symbol) not in reader.problem.definitions and not any(
                {symbol, base} <= set(t.walk(each)) for each in (before, after)
            ):
                given[symbol] = reader(base)
    reader = replace(reader, given=given)
    return [reader.condition(before), reader.condition(after), reader(unknown) if unknown else ZERO]


def _parts(unknown: Term) -> list[Term]:
    if unknown.op == "matrix":
        return [part for each in unknown.args for part in _parts(each)]
    is_power = unknown.op in ("pow", "sqrt") and unknown.args[0].op == "name"
    return [unknown.args[0].args[0] if unknown.op == "vector" else unknown.args[0] if is_power else unknown]


def _is_same(rows: tuple[Term, Term]) -> bool:
    before, after = rows
    if not (before.op == after.op and before.op in COMPARISONS):
        return before == after
    gaps = [row.args[0] - row.args[1] for row in rows]
    return proves_equal(*gaps) or (before.op == "=" and proves_equal(gaps[0], -gaps[1]))


@guarded
def judge_equivalence(
    before: t.Node,
    after: t.Node,
    unknown: t.Node | None,
    problem: Problem,
    *,
    pinned: bool = False,
    implies: bool = False,
) -> Verdict:
    """Whether two equations or inequalities have the same solutions for the unknown, within its range.

    `theta` and `hat(theta)` are one unknown. With no unknown, each free number takes that part in turn.
    """
    nodes = [before, after, *([unknown] if unknown else [])]
    general = Setting.of(problem, nodes, lambda reader: _read(before, after, unknown, reader))
    parts = _parts(general.terms[2])
    keys = [part.label for part in parts if part.op == "name"]
    setting = general
    if pinned:
        at = {key: value for key, value in problem.at.items() if str(key) not in keys}
        setting = Setting.of(
            replace(problem, at=at), nodes, lambda reader: _read(before, after, unknown, reader), True
        )
    rows = (setting.terms[0], setting.terms[1])
    has_matrices = bool(setting.reader.notes.shapes or problem.matrix_laws)
    if not has_matrices and _is_same(rows):
        return Verdict(True, "symbolic")
    for row in rows:
        if not _atoms(row) or ("unknown" in row.ops and "either" not in row.ops):
            raise Undecided(
                next((part.label[0] for part in row.walk() if part.op == "unknown"), "it is no relation")
            )
    setting = replace(setting, terms=rows)
    try:
        return _over_points(setting, [key for key in keys if key in rows[0].free | rows[1].free], implies)
    except Mismatch as clash:
        if setting.reader.notes.shapes.keys() - problem.symbols.shapes.keys():
            raise
        return Verdict(False, reason=str(clash))


def _searches(
    rows: tuple[Term, Term], keys: list[str], point: Point, sampler: Sampler
) -> Iterator[tuple[str, Found]]:
    """Along the unknown; then, since the rows must agree as conditions on everything, along the other names."""
    free = rows[0].free | rows[1].free
    scope = point.scope()
    wide = (
        any(is_matrix(scope(side)) for row in rows for atom in _atoms(row) for side in atom.args)
        if sampler.has_matrices(rows)
        else False
    )
    equations = all(atom.op == "=" for row in rows for atom in conjuncts(row))
    if (
        wide
        or len(keys) > 1
        or any(np.ndim(getattr(point.values[key], "entries", 0)) or key.endswith("[]") for key in keys)
        or (equations and any(row.op == "and" for row in rows))
    ):
        if equations:
            movable = keys or _movable(free, point, sampler)
            yield ", ".join(movable), _system(rows, movable, point, sampler) if movable else Found()
            others = [
                key
                for key in _movable(free, point, sampler)
                if key not in movable and not sampler.is_whole(key)
            ]
            yield (
                ", ".join(movable + others),
                _system(rows, movable + others, point, sampler) if others else Found(),
            )
            return
        if wide:
            raise Undecided("an inequality between matrices cannot be checked")
    for key in dict.fromkeys([*keys, *_movable(free, point, sampler)]):
        yield key, Search(rows, key, point, sampler).run()
    for key in sorted(free):
        if key.endswith("[]") and key not in sampler.pins:
            yield key[:-2], _along_data(rows, key, point, sampler)


def _along_data(rows: tuple[Term, Term], key: str, point: Point, sampler: Sampler) -> Found:
    """Move the first observation. Counts are compared at whole values only."""
    moved = {key: Term("put", name(key), Term("number", label=1), name(UNKNOWN))}
    first, second = (row.remade(*(_moved(part, moved) for part in row.args)) for row in rows)
    return Search((first, second), UNKNOWN, point, sampler.along(key, moved)).run()


def _moved(part: Term, values: dict[str, Term]) -> Term:
    is_condition = part.op in COMPARISONS or part.op in ("and", "or", "not")
    return part.remade(*(_moved(each, values) for each in part.args)) if is_condition else let(part, values)


def _over_points(setting: Setting, keys: list[str], implies: bool) -> Verdict:
    rows, sampler = (setting.terms[0], setting.terms[1]), setting.sampler()
    whole = Term("pack", *rows)
    needed = 1 if sampler.kinds.keys() <= {*keys, *sampler.pins} else POINTS - whole.approximate
    agreed, truths = 0, list[bool]()
    for point in sampler.points(range(SEEDS if needed > 1 else 2)):
        for moving, found in _searches(rows, keys, point, sampler):
            if implies and found.gained and not found.lost:
                found = Found(found.shared)
            if found.lost or found.gained:
                if "arbitrary" in whole.ops:
                    raise Undecided("it depends on a function that is not defined")
                shown = counterexample(point, sampler, whole.free - set(moving.split(", ")))
                what, values = (
                    ("the row before but not this one", found.lost)
                    if found.lost
                    else ("this row but not the one before", found.gained)
                )
                subject = moving if moving in whole.free or ", " in moving else f"{moving}_1"
                return Verdict(
                    False,
                    counterexample=shown,
                    reason=f"{subject} = {values[0]} solves {what}",
                    lost=found.lost,
                    gained=found.gained,
                )
            if found.decisive:
                agreed += 1
                break
        else:
            truths.append(bool(np.all(point.scope()(rows[0]))) == bool(np.all(point.scope()(rows[1]))))
        if agreed >= needed:
            return Verdict(True)
    if agreed >= min(needed, 2):
        return Verdict(True)
    is_inequality = any(atom.op != "=" for atom in _atoms(rows[0]))
    if truths and all(truths) and (is_inequality or needed == 1):
        return Verdict(True)
    return Verdict(None, reason="neither row has a solution at the points that were tried")
