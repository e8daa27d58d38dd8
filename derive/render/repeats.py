"""What an earlier part of a problem has shown is cited, or left out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import groupby

from derive.steps import Step
from derive.syntax.tree import Rel, relation

SHORTEST_CITED = 4
SHORTEST_COLLAPSED = 3
"""Links of one chain, which may have been given other reasons before."""
LONGEST_REPEATED = 180
"""In characters. A longer explanation is given once on a page."""
Chain = tuple[Step, ...]


def not_yet_shown(steps: Sequence[Step], shown: Sequence[Step]) -> list[Step]:
    """Leave out what an earlier answer derived. A chain is kept or left out whole."""
    return [step for chain in _chains(steps) if not all(link in shown for link in chain) for step in chain]


def with_citations(steps: Sequence[Step], earlier: Mapping[str, Sequence[Step]]) -> tuple[Step, ...]:
    """The part that saves most is cited first, so that one citation does where it can."""
    for label in sorted(earlier, key=lambda label: _count(_citing(steps, earlier[label], label))):
        steps = _citing(steps, earlier[label], label)
    said = (step for part in earlier.values() for top in part for step in top.walk())
    return _without(steps, [step for step in said if _is_explanation(step)])


def _count(steps: Sequence[Step]) -> int:
    return sum(1 for top in steps for _ in top.walk())


def _is_explanation(step: Step) -> bool:
    return not (step.line or step.steps or step.table) and len(step.reason) > LONGEST_REPEATED


def _without(steps: Sequence[Step], said: Sequence[Step]) -> tuple[Step, ...]:
    return tuple(replace(step, steps=_without(step.steps, said)) for step in steps if step not in said)


def _citing(steps: Sequence[Step], earlier: Sequence[Step], label: str) -> tuple[Step, ...]:
    """Each long run of lines that the part with this label holds, at any depth, gives way to a citation."""
    chains = _chains(steps)
    for siblings in (earlier, *(part.steps for top in earlier for part in top.walk() if part.steps)):
        runs = SequenceMatcher(None, chains, _chains(siblings), autojunk=False).get_matching_blocks()
        for start, _, size in reversed(runs):
            run = [step for chain in chains[start : start + size] for step in chain]
            if _count(run) >= SHORTEST_CITED:
                chains[start : start + size] = [(each,) for each in _citations(_chains(run), label)]
        known = [_lines(chain) for chain in _chains(siblings) if len(chain) >= SHORTEST_COLLAPSED]
        chains = [
            (_result(chain, label),) if _lines(chain) in known and _is_result(chain) else chain
            for chain in chains
        ]
    kept = (step for chain, _ in groupby(chains) for step in chain)
    return tuple(
        replace(step, steps=_citing(step.steps, earlier, label)) if step.steps else step for step in kept
    )


def _citations(run: Sequence[Chain], label: str) -> list[Step]:
    """The result that the run ends with, and those that it reaches in the same way."""
    if not _is_result(run[-1]):
        return [Step((f"These steps are as in ({label}).",))]
    alike = (chain for chain in run if _is_result(chain) and _wording(chain) == _wording(run[-1]))
    return [_result(chain, label) for chain in alike]


def _lines(chain: Chain) -> list[Rel]:
    return [step.line for step in chain if isinstance(step.line, Rel)]


def _wording(chain: Chain) -> list[str]:
    return [part for step in chain for part in step.words if isinstance(part, str)]


def _is_result(chain: Chain) -> bool:
    """Whether its two ends can be joined by one sign."""
    signs = [line.signs for line in _lines(chain)]
    return len(signs) == len(chain) and (signs == [("~",)] or set(signs) <= {("=",), ("approx",)})


def _result(chain: Chain, label: str) -> Step:
    lines = _lines(chain)
    sign = next((line.signs[0] for line in lines if line.signs != ("=",)), "=")
    result = relation(lines[0].operands[0], sign, lines[-1].operands[-1])
    is_doubtful = any(step.verified == "unchecked" for step in chain)
    return Step((f"as in ({label})",), result, "unchecked" if is_doubtful else chain[-1].verified)


def _chains(steps: Sequence[Step]) -> list[Chain]:
    chains: list[Chain] = []
    for step in steps:
        if step.continues and chains:
            chains[-1] += (step,)
        else:
            chains.append((step,))
    return chains
