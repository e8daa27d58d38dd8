"""What the words of a problem say, short of a statement."""

from __future__ import annotations

import re
from collections import deque
from dataclasses import dataclass, field

from derive.syntax import tree as t

_INDEPENDENCE = re.compile(r"(?<!not )(independen|uncorrelated)|\bi\.?i\.?d\b|random sample", re.IGNORECASE)
_DEPENDENCE = re.compile(r"(not|n't) independent|\bdependent|without replacement", re.IGNORECASE)
_MODEL = re.compile(
    r"distribut|density|discrete|continuous|\bp[dm]f\b|random (variable|sample)|\bLet\s*$", re.IGNORECASE
)
_COUNTED = re.compile(
    r"discrete|number of|count|integer|binomial|poisson|geometric|\bdi(c?e)\b|\bpmf", re.IGNORECASE
)
_EARLIER = re.compile(
    r"\b(same|previous|preceding|continu(e|ing))\b|\b(in|from|of) (Problem|Question|Exercise)", re.IGNORECASE
)
SAMPLE_SIZE = re.compile(r"\bsample (?:of |size (?:is |of )?){1,2}([1-9]\d{0,8})\b(?![.,]\d|\W?%)")
_COUNT = re.compile(rf"{SAMPLE_SIZE.pattern}|(?<![\d.])(\d+)\s+[a-z]{{3}}")


@dataclass
class Heard:
    vocabulary: set[str] = field(default_factory=set)
    numerals: set[str] = field(default_factory=set)
    sizes: list[t.Num] = field(default_factory=list)
    """Counts, any of which may be the sample's size."""
    recent: deque[str] = field(default_factory=lambda: deque(maxlen=3))
    described: set[t.Node] = field(default_factory=set)
    """Names that were called a mean or a variance."""
    samples: dict[str, t.Node] = field(default_factory=dict)
    """The letter of each list such as `X_1, ..., X_n`, with its size."""
    functions: set[str] = field(default_factory=set)
    """Letters such as F that have been used for a function of a variable with a stated law."""
    called: set[str] = field(default_factory=set)
    """Letters that have headed a chain as functions."""
    subject: t.Node | None = None
    """The statistic that was last spoken of."""
    owners: dict[t.Sym, tuple[str, t.Node]] = field(default_factory=dict)
    """For a function that the words introduce: the usual letter of its kind, and its variable."""
    ranked: str = ""
    """The letter under which the order statistics go, as in `Y_1 < Y_2 < Y_3`."""
    target: t.Node | None = None
    """What is being estimated."""
    has_independence: bool = False
    has_dependence: bool = False
    has_counts: bool = False
    has_fixed_weights: bool = False
    has_unit_information: bool = False
    """Whether I is the information in one observation."""
    has_own_model: bool = False
    refers_back: bool = False

    def mentions(self, *words: str) -> bool:
        return not self.vocabulary.isdisjoint(words)

    def hear(self, prose: str) -> None:
        self.vocabulary |= set(re.findall(r"[a-z]+", prose.lower()))
        self.numerals |= set(re.findall(r"\d+(?:\.\d+)?", prose))
        counts = (t.Num(said or counted) for said, counted in _COUNT.findall(prose))
        self.sizes = list(
            dict.fromkeys([*self.sizes, *(each for each in counts if len(each.text) < 9 and each.value > 1)])
        )
        self.has_independence |= bool(_INDEPENDENCE.search(prose))
        self.has_dependence |= bool(_DEPENDENCE.search(prose))
        self.has_counts |= bool(_COUNTED.search(prose))
        self.has_fixed_weights |= bool(re.search(r"\bEM\b|M.step|[Hh]olding\b.{0,30}fixed", prose))
        self.has_own_model |= bool(_MODEL.search(prose))
        self.refers_back |= bool(_EARLIER.search(prose))
