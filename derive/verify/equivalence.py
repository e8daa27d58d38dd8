"""Whether two rows of working have the same solutions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from derive.syntax import tree as t
from derive.verify.evaluator.blocks import Mismatch, is_matrix
from derive.verify.meaning.operators import without_accents
from derive.verify.meaning.terms import COMPARISONS, ONE, ZERO, Term, Undecided, conjuncts, let, name, pack
from derive.verify.meaning.translate import Translator
from derive.verify.proof import proves_equal, proves_same_zeros
from derive.verify.rounding import loose_numerals, within_rounding
from derive.verify.sampler import Point, Sampler, sampler_of
from derive.verify.searches import CONNECTIVES, Found, Rows, Search, System, atoms_of
from derive.verify.setting import Rules, Setting
from derive.verify.verdicts import Verdict, refutation

POINTS, SEEDS = 3, 16
MEMBER = "@member"


def equivalent(before: t.Node, after: t.Node, unknown: t.Node | None, rules: Rules, implies: bool) -> Verdict:
    nodes = [before, after, *filter(None, [unknown])]
    loose = loose_numerals(before, after, rules.problem) if rules.rounding else []
    links = [
        link
        for part in t.walk(after)
        if loose and isinstance(part, t.Rel)
        for link in pairwise(part.operands)
    ]

    def read(reader: Translator) -> list[Term]:
        reader = replace(reader, given=_hats(before, after, unknown, reader))
        near = Term("or", *(within_rounding(*link, loose, reader) for link in links))
        return [reader.condition(before), reader.condition(after), reader(unknown) if unknown else ZERO, near]

    general = replace(rules, pinned=False).read(nodes, read)
    keys = _names(general.terms[2])
    setting = rules.freeing(keys).read(nodes, read) if rules.pinned else general
    rows, near = (_inwards(setting.terms[0]), _inwards(setting.terms[1])), setting.terms[3]
    setting = replace(setting, terms=rows)
    if rows[0] == rows[1] or (not setting.has_matrices and _is_rearranged(*rows, setting)):
        return Verdict(True, "symbolic")
    setting.require_values()
    if not all(map(atoms_of, rows)):
        raise Undecided("a row is no equation or inequality")
    try:
        return _over_points(setting, rows, [key for key in keys if key in setting.whole.free], implies, near)
    except Mismatch as clash:
        if setting.guessed_shapes:
            raise
        return Verdict(False, reason=str(clash))


def _is_rounding(found: Found, key: str, point: Point, near: Term) -> bool:
    """Whether the rows differ only where rounding could put the second one's boundary."""
    values = found.lost + found.gained
    if key not in point.values or not values or len(found.gained) > max(len(found.lost), bool(found.reached)):
        return False
    return all(
        np.all(point.having({key: np.array(value, dtype=float)[()]}).scope()(near)) for value in values
    )


def _hats(before: t.Node, after: t.Node, unknown: t.Node | None, reader: Translator) -> dict[t.Node, Term]:
    """The unknown's hat is the unknown, and any undefined hat its letter; unless a row holds both."""
    definitions, rows = reader.problem.definitions, [list(t.walk(before)), list(t.walk(after))]
    parts = list(t.walk(without_accents(unknown))) if unknown else []
    is_statistic = any(isinstance(part, t.Reduce | t.Ordered | t.Call) for part in parts)
    letters = [
        part
        for part in parts
        if isinstance(part, t.Sym) and not is_statistic and t.key(part) not in definitions
    ]
    given: dict[t.Node, Term] = {}
    for symbol in rows[0] + rows[1]:
        if isinstance(symbol, t.Sym) and symbol.accent in ("hat", "tilde", "star"):
            base = replace(symbol, accent="")
            unlabelled = base if isinstance(base.sub, t.Num) else replace(base, sub=None)
            is_unknown = base in letters or unlabelled in letters
            together = any(symbol in row and base in row for row in rows)
            if not together and (is_unknown or t.key(symbol) not in definitions):
                given[symbol] = reader(unlabelled if base not in letters and is_unknown else base)
    return given


def _names(unknown: Term) -> list[str]:
    """The names that move when the unknown does: none if it is a statistic."""
    if unknown.op == "matrix":
        return [key for part in unknown.args for key in _names(part)]
    if unknown.op in ("pow", "sqrt", "vector"):
        return _names(unknown.args[0].args[0] if unknown.op == "vector" else unknown.args[0])
    return [unknown.label] if unknown.op == "name" else []


def _inwards(row: Term) -> Term:
    """With any values for names put into each side, so that the row's own signs are outermost."""
    if row.op != "let":
        return row
    body, values = _inwards(row.args[0]), dict(zip(row.bound, row.args[1:], strict=True))
    if body.op in CONNECTIVES:
        return body.remade(*(_inwards(let(part, values)) for part in body.args))
    return body.remade(*(let(side, values) for side in body.args)) if body.op in COMPARISONS else row


def _is_rearranged(before: Term, after: Term, setting: Setting) -> bool:
    if before.op != after.op or before.op not in COMPARISONS:
        return False
    first, second = (row.args[0] - row.args[1] for row in (before, after))
    if proves_equal(first, second):
        return True
    positive = {key for key, symbol in setting.problem.symbols.table.items() if symbol.is_positive}
    return before.op == "=" and proves_same_zeros(first, second, positive)


def _searches(
    rows: Rows, keys: list[str], point: Point, sampler: Sampler
) -> Iterator[tuple[list[str], Found]]:
    """Along the unknown; then, since the rows must agree as conditions on everything, along the other names."""
    free, atoms = pack(*rows).free, [atom for row in rows for atom in atoms_of(row)]
    numbers = sampler.movable(free, point)
    has_matrices = any(kind.shape for kind in sampler.kinds.values()) or "matrix" in pack(*rows).ops
    wide = has_matrices and any(is_matrix(point.scope()(side)) for atom in atoms for side in atom.args)
    several = keys[1:] or any(not isinstance(point.values[key], float) for key in keys)
    if all(part.op == "=" for row in rows for part in conjuncts(row)):
        if wide or several or any(row.op == "and" for row in rows):
            reals = [key for key in numbers if key not in keys and not sampler.is_whole(key)]
            for names in filter(None, [keys, keys + reals if reals else []]):
                yield names, System(rows, names, point, sampler).run()
            return
    elif wide:
        raise Undecided("an inequality between matrices cannot be checked")
    for key in dict.fromkeys([key for key in keys if isinstance(point.values[key], float)] + numbers):
        yield [key], Search(rows, key, point, sampler.range_of(key), sampler.is_whole(key)).run()
    for key in sorted(key for key in free - sampler.pins.keys() if key.endswith("[]")):
        moved = {key: Term("put", name(key), ONE, name(MEMBER))}
        first, second = (_inwards(let(row, moved)) for row in rows)
        search = Search(
            (first, second), MEMBER, point, let(sampler.range_of(key), moved), sampler.is_whole(key)
        )
        yield [f"{key[:-2]}_1"], search.run()


def _over_points(setting: Setting, rows: Rows, keys: list[str], implies: bool, near: Term) -> Verdict:
    sampler = sampler_of(setting)
    is_closed, is_rough = sampler.kinds.keys() <= {*keys, *sampler.pins}, setting.whole.approximate
    # In a small sample, counts of different things are often equal.
    needed = (
        1
        if is_closed
        else POINTS - 1
        if is_rough
        else POINTS * (3 if "indicator" in setting.whole.ops else 1)
    )
    agreed, alike = 0, list[bool]()
    unreached = {atom for atom in atoms_of(rows[1]) if atom.op != "="}
    for point in sampler.points(range(SEEDS if needed > 1 else 2)):
        for names, found in _searches(rows, keys, point, sampler):
            if near.args and _is_rounding(found, ",".join(names), point, near):
                found = Found(True, reached=found.reached)
            if found.lost or (found.gained and not implies):
                which = "the row before but not this one" if found.lost else "this row but not the one before"
                reason = (
                    f"{', '.join(names).replace('[]', '')} = {(found.lost or found.gained)[0]} solves {which}"
                )
                rest = replace(setting, terms=(let(setting.whole, dict.fromkeys(names, ZERO)),))
                return refutation(rest, sampler, point, reason, lost=found.lost, gained=found.gained)
            unreached -= found.reached
            if found.agree:
                agreed += 1
                break
        else:
            before, after = (bool(np.all(point.scope()(row))) for row in rows)
            alike.append(after >= before if implies else after == before)
        # One end of an interval may lie outside the unknown's range at most points.
        if agreed >= (needed + 4 if unreached and needed > 1 else needed):
            return Verdict(True)
    # An inequality may hold everywhere or nowhere, and a row may have no letter to move.
    trivially = alike and all(alike) and (needed == 1 or any(atom.op != "=" for atom in atoms_of(rows[0])))
    if agreed >= 2 or trivially:
        return Verdict(True)
    return Verdict(None, reason="neither row has a solution at the points that were tried")
