"""What one side of a link may mean, given what has been stated."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from derive.checking.customs import meanings
from derive.checking.documents import COMPUTED
from derive.checking.ledger import Ledger
from derive.checking.passages import Claim
from derive.checking.respelling import heading_word, respelled, with_fixed_parameters, with_step_labels
from derive.errors import InputError
from derive.syntax import tree as t
from derive.syntax.arguments import conjunction
from derive.syntax.arguments import law as read_law
from derive.syntax.brackets import level, pair_brackets, resolve_bars
from derive.syntax.cursor import Context
from derive.syntax.parser import Parser, readings
from derive.syntax.source import defined_function, standing_alone
from derive.syntax.tokens import Token

_OF_SETS = (
    r"\sup",
    r"\emptyset",
    r"\varnothing",
    r"\subset",
    r"\subseteq",
    r"\setminus",
    r"\bigcup",
    r"\bigcap",
)
_PARTNER = {"(": ")", "[": "]", "{": "}", "\\{": "\\}"}


@dataclass(frozen=True)
class Side:
    """The usual reading comes first. A side that `is_guessed` was damaged or cut short, and is never wrong."""

    readings: tuple[t.Node, ...] = ()
    error: InputError | None = None
    is_guessed: bool = False
    is_words: bool = False
    twins: tuple[tuple[t.Node, t.Node], ...] = ()
    """Readings that are parsed alike, and differ only in what a customary letter means."""

    @property
    def node(self) -> t.Node:
        return self.readings[0]

    def narrowed(self, meant: t.Node) -> Side:
        """Once a link has shown how it is parsed."""
        alike = (each for pair in self.twins if meant == pair[0] for each in pair)
        return Side(tuple(dict.fromkeys((meant, *alike))))


def sides_of(claim: Claim, ledger: Ledger) -> list[Side]:
    chain = claim.chain
    context = ledger.context(claim.latex, standing_alone(chain.tokens))
    defined = defined_function(chain.tokens) - ledger.context(claim.latex, ()).numbers - {"p"}
    ledger.heard.called |= defined
    context = replace(
        context, functions=context.functions | (ledger.heard.called - context.numbers) | defined
    )
    known = ledger.names | standing_alone(chain.tokens[len(chain.sides[0]) :])
    ledger.words |= {heading_word(chain.sides[0], known)} - {""}
    follows_law = [False, *(sign.text == "~" for sign in chain.signs)]
    random = {name.name for law in ledger.laws for name in law.names}
    spelled = (
        with_step_labels(side)
        if claim.closed
        else with_fixed_parameters(respelled(side, ledger.words, ledger.names), random)
        for side in chain.sides
    )
    sides = (
        read_side(side, context, follows_law[rank], rank in chain.cut) for rank, side in enumerate(spelled)
    )
    return [_understood(side, ledger) for side in sides]


def read_side(tokens: Sequence[Token], context: Context, is_law: bool = False, is_cut: bool = False) -> Side:
    if tokens and all(token.kind == "remark" or token.text in (COMPUTED, "?") for token in tokens):
        return Side(is_words=True)
    if any(token.kind == "stray" and token.text in _OF_SETS for token in tokens) and not any(
        token.is_name("P") for token in tokens
    ):
        return Side(is_words=True)
    try:
        return Side(tuple(dict.fromkeys(_trees(tokens, context, is_law))), is_guessed=is_cut)
    except InputError as error:
        mended: list[t.Node] = []
        for attempt in _rebalanced(tokens):
            with suppress(InputError):
                mended.append(Parser(attempt, context).formula())
        return Side(tuple(dict.fromkeys(mended)), error, is_guessed=True)


def _trees(tokens: Sequence[Token], context: Context, is_law: bool) -> Iterator[t.Node]:
    if is_law:
        parser = Parser(tokens, context)
        yield read_law(parser)
        parser.finish()
    elif conditional := _conditional(tokens, context):
        yield conditional
    else:
        yield from readings(tokens, context)


def _conditional(tokens: Sequence[Token], context: Context) -> t.Node | None:
    """`theta | x`, perhaps in brackets, stands for its law."""
    partners = pair_brackets(tokens)
    tokens = tokens[1:-1] if partners.get(0) == len(tokens) - 1 else tokens
    resolved = resolve_bars(tokens, pair_brackets(tokens))
    if not any(resolved[at].is_sign("given") for at in level(0, len(resolved), pair_brackets(resolved))):
        return None
    parser = Parser(tokens, context)
    subject = parser.sum()
    given = conjunction(parser.items()) if parser.accept("given") else None
    parser.finish()
    return t.Call("Distribution", (subject,), given)


def _rebalanced(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """With one bracket too few, each place where it could have been lost."""
    for opener, closer in _PARTNER.items():
        excess = sum(token.is_sign(opener) - token.is_sign(closer) for token in tokens)
        if abs(excess) != 1:
            continue
        if excess > 0:
            yield [*tokens, tokens[-1]._replace(kind="sign", text=closer)]
        places = [at for at, token in enumerate(tokens) if token.is_sign(opener if excess > 0 else closer)]
        yield from ([*tokens[:at], *tokens[at + 1 :]] for at in places[:6])


def _understood(side: Side, ledger: Ledger) -> Side:
    twins = tuple(meanings(each, ledger) for each in side.readings)
    readings = dict.fromkeys(pair[rank] for rank in (0, 1) for pair in twins)
    return replace(side, readings=tuple(readings), twins=twins)
