"""What a question's optional arguments ask for: a level, a method, a side, a pivot, values of parameters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derive.algebra.sums import depends
from derive.errors import InputError
from derive.inference.testing.formulas import decimal
from derive.model.spellings import names_in
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Work

METHODS = {
    **{
        word: word
        for word in ("exact", "wald", "score", "large", "paired", "predict", "lrt", "pearson", "best", "hpd")
    },
    "wilson": "score",
    "z": "large",
    "prediction": "predict",
    "clt": "large",
    "hdi": "hpd",
    "shortest": "hpd",
}
SIDES = {"lower": -1, "upper": 1}
INTERVAL_WORDS = ("exact", "wald", "score", "large", "paired", "predict", "lower", "upper", "pivot")
CREDIBLE_WORDS = ("hpd", "lower", "upper")
TEST_WORDS = ("exact", "wald", "score", "large", "paired", "lrt", "pearson", "best")
DEFAULT_ALPHA = sp.Rational(1, 20)
LEAST_PERCENTAGE = {"confidence": 50, "significance": 5}
"""A level from here up to 100 is read as a percentage."""


@dataclass(frozen=True)
class Options:
    alpha: sp.Expr = DEFAULT_ALPHA
    method: str = ""
    side: int = 0
    """Of a one-sided interval: -1 for a lower bound, 1 for an upper."""
    pivot: t.Node | None = None
    settings: tuple[t.Node, ...] = ()
    """The values at which the power is wanted."""

    def tails(self, direction: int = 1) -> tuple[sp.Expr | None, sp.Expr | None]:
        """What an interval leaves below and above, on a scale that rises (1) or falls (-1) with its target."""
        if not self.side:
            return self.alpha / 2, self.alpha / 2
        return (self.alpha, None) if self.side * direction < 0 else (None, self.alpha)


def interval_options(
    arguments: Sequence[t.Node], work: Work, allowed: Sequence[str] = INTERVAL_WORDS
) -> Options:
    options, rest = _words(arguments, allowed)
    level = next((each for each in rest if _keyword(each) in ("", "level")), None)
    options = replace(
        options, pivot=next((_value(each) for each in rest if _keyword(each) == "pivot" in allowed), None)
    )
    if len(rest) > (level is not None) + (options.pivot is not None):
        raise _unknown([each for each in rest if each is not level][-1], allowed)
    if level is None:
        return replace(options, alpha=_stated_alpha(work))
    if isinstance(level, t.Sym) and len(level.name) > 2 and level.name not in ("level", "gamma", "alpha"):
        raise _unknown(level, allowed)
    return replace(options, alpha=1 - _level(work.reader.number(_value(level)), "confidence", level, work))


def options_of_test(arguments: Sequence[t.Node], work: Work, settings: bool = False) -> Options:
    """A bare number is the level, except where `settings` are expected, as in Power[0.7]."""
    options, rest = _words(arguments, TEST_WORDS)
    in_model = {symbol.name for parameter in work.problem.parameters for symbol in parameter.free_symbols}
    keywords = {"level", "alpha"} - in_model | (set() if settings else {""})
    level = next((each for each in rest if _keyword(each) in keywords), None)
    others = tuple(each for each in rest if each is not level)
    if (others and not settings) or (isinstance(level, t.Sym) and level.name not in ("level", "alpha", "a")):
        raise _unknown((others or rest)[0], (*TEST_WORDS, "level = 0.01"))
    if level is None:
        return replace(options, alpha=_stated_alpha(work), settings=others)
    alpha = _significance(work.reader.number(_value(level)), level, work)
    return replace(options, alpha=alpha, settings=others)


def _keyword(node: t.Node) -> str:
    if isinstance(node, t.Rel):
        return plain(node.operands[0])
    return ""


def _value(node: t.Node) -> t.Node:
    return node.operands[-1] if isinstance(node, t.Rel) else node


def _words(arguments: Sequence[t.Node], allowed: Sequence[str]) -> tuple[Options, list[t.Node]]:
    options, rest = Options(), []
    for argument in arguments:
        keyed = _keyword(argument) in ("method", "side")
        node = _value(argument) if keyed else argument
        word = plain(node).lower() if isinstance(node, t.Sym | t.Call) else ""
        word = METHODS.get(word, word)
        if word not in allowed and (keyed or word in (*METHODS, *SIDES)):
            raise _unknown(node, allowed)
        if word == "pivot":
            raise InputError("The pivot needs a formula.", "Write pivot = 2*lambda*sum(X_i).", node.span)
        if word not in allowed:
            rest.append(argument)
        elif options.side if word in SIDES else options.method:
            raise InputError("Two options contradict each other.", "Keep one of them.", node.span)
        else:
            options = replace(options, side=SIDES[word]) if word in SIDES else replace(options, method=word)
    return options, rest


def _unknown(node: t.Node, allowed: Sequence[str]) -> InputError:
    return InputError(
        f"{plain(node)} is not an option here.", f"The options are {', '.join(allowed)}.", node.span
    )


def _stated_alpha(work: Work) -> sp.Expr:
    """From `at level = 0.01`, or from an `alpha` that the model does not use."""
    problem = work.problem
    in_model = problem.law_letters | sp.Tuple(*problem.parameters).free_symbols
    for word in ("level", "alpha"):
        letter = work.read(t.Sym(word))
        if letter not in in_model and (number := problem.at.get(letter, letter)).is_number:
            place = next((each for each in problem.statements if t.Sym(word) in names_in([each])), None)
            return _significance(number, place, work)
    return DEFAULT_ALPHA


def _significance(number: sp.Expr, place: t.Node | None, work: Work) -> sp.Expr:
    alpha = _level(number, "significance", place, work)
    if not (alpha.is_number and alpha > sp.S.Half):
        return alpha
    work.remark(
        "The level {} is read as a confidence level, which leaves {} for errors.",
        *map(decimal, (alpha, 1 - alpha)),
    )
    return 1 - alpha


def _level(level: sp.Expr, kind: str, place: t.Node | None, work: Work) -> sp.Expr:
    number = level.xreplace(work.problem.at)
    if number.is_number and number.is_real and LEAST_PERCENTAGE[kind] <= number < 100:
        return number / 100
    if depends(level, *sp.Tuple(*work.problem.parameters).free_symbols):
        raise InputError(
            "The level uses a letter that is a parameter.",
            "Choose another, as in 1 - a.",
            place.span if place else None,
        )
    if work.problem.is_random(level) or (number.is_number and not (number.is_real and 0 < number < 1)):
        example = "0.95" if kind == "confidence" else "0.05"
        cause = f"A {kind} level must lie strictly between 0 and 1."
        raise InputError(cause, f"Write one such as {example}.", place.span if place else None)
    if not level.is_number:
        work.problem = work.problem.assuming(level > 0, level < 1)
    return level
