"""What one side of a link may mean, given what has been stated."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal

from derive.checking.documents import COMPUTED
from derive.checking.ledger import PI, Ledger
from derive.checking.letters import ESTIMATE_MARKS, name_of, symbols, without_hats
from derive.checking.passages import Claim
from derive.errors import InputError
from derive.model.catalogue import family_name
from derive.syntax import tree as t
from derive.syntax.arguments import conjunction
from derive.syntax.arguments import law as read_law
from derive.syntax.brackets import level, pair_brackets, resolve_bars
from derive.syntax.cursor import Context
from derive.syntax.parser import Parser, readings
from derive.syntax.source import defined_function, standing_alone
from derive.syntax.tokens import Token

_LIKELIHOODS = {"L": "Likelihood", "lik": "Likelihood", "ell": "LogLik", "l": "LogLik"}
_STEP_LABELS = ("t", "k", "old", "new", "i", "m")
_PARTNER = {"(": ")", "[": "]", "{": "}", "\\{": "\\}"}


@dataclass(frozen=True)
class Side:
    """The usual reading comes first. A side that `is_guessed` was damaged or cut short, and is never wrong."""

    readings: tuple[t.Node, ...] = ()
    error: InputError | None = None
    is_guessed: bool = False
    is_words: bool = False

    @property
    def node(self) -> t.Node:
        return self.readings[0]


def sides_of(claim: Claim, ledger: Ledger) -> list[Side]:
    chain = claim.chain
    context = ledger.context(claim.latex, standing_alone(chain.tokens))
    defined = defined_function(chain.tokens) - ledger.context(claim.latex, ()).numbers - {"p"}
    context = replace(context, functions=context.functions | defined)
    follows_law = [False, *(sign.text == "~" for sign in chain.signs)]
    sides = (
        read_side(side, context, follows_law[rank], rank in chain.cut)
        for rank, side in enumerate(chain.sides)
    )
    return [_understood(side, ledger) for side in sides]


def read_side(tokens: Sequence[Token], context: Context, is_law: bool = False, is_cut: bool = False) -> Side:
    if tokens and all(token.kind == "remark" or token.text in (COMPUTED, "?") for token in tokens):
        return Side(is_words=True)
    try:
        _refuse_step_labels(tokens)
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


def _refuse_step_labels(tokens: Sequence[Token]) -> None:
    """The `(t)` of an iterate is no power."""
    for at, token in enumerate(tokens[:-4]):
        if token.is_sign("^") and tokens[at + 1].is_sign("{") and tokens[at + 2].is_sign("("):
            is_label = tokens[at + 3].is_name(*_STEP_LABELS) and tokens[at + 4].is_sign(")")
            if is_label or [each.text for each in tokens[at + 3 : at + 7]] == ["t", "+", "1", ")"]:
                raise InputError("A superscript in brackets labels a step.", "Use a subscript.", token.span)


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
    """With the customary letters of a stated model spelled as the questions that they are."""
    return replace(
        side, readings=tuple(dict.fromkeys(_meaning(reading, ledger) for reading in side.readings))
    )


def _meaning(node: t.Node, ledger: Ledger) -> t.Node:
    if isinstance(node, t.Apply):
        return _function(replace(node, args=tuple(_meaning(each, ledger) for each in node.args)), ledger)
    if isinstance(node, t.Sym) and node.accent == "bar" and node.sub:
        # The mean of one of several groups is a name of its own.
        return replace(node, name=node.name + "bar", accent="")
    if node == PI:
        return ledger.with_own_pi(node)
    if isinstance(node, t.Sym):
        return (_likelihood(node, ledger) or node) if node.name != "l" or node.sub is None else node
    node = t.map_children(node, lambda child: _meaning(child, ledger))
    match node:
        case t.Div(t.Num(text), t.Num("100", span=None)):
            return t.Num(f"{Decimal(text).scaleb(-2):f}")
        case t.Call("Bias" | "MSE", (estimator,)):
            target = without_hats(estimator)
            known = _parameters(ledger)
            if isinstance(target, t.Sym) and target not in known and replace(target, sub=None) in known:
                target = replace(target, sub=None)
            if target == estimator:
                return replace(node, args=(estimator, *known)) if len(known) == 1 else node
            return replace(node, args=(estimator, target))
        case t.Call(given=t.Rel((t.Sym() as name, value), ("=",))) if _is_fixed(name, ledger):
            return t.Between(replace(node, given=None), name, None, value)
        case t.Call("Score", (parameter,)):
            return t.Derivative(t.Call("LogLik"), (parameter,))
        case t.Call("Hessian", (_, _) as parameters):
            return t.Derivative(t.Call("LogLik"), parameters)
        case t.Derivative(t.Derivative(body, first), second):
            return t.Derivative(body, first + second)
        case t.Call("log", (t.Call("Likelihood", ()),)):
            return t.Call("LogLik")
    return node


def _is_fixed(name: t.Sym, ledger: Ledger) -> bool:
    """A parameter with no prior: a bar before it only gives it a value."""
    return name in _parameters(ledger) and not ledger.law_of(name)


def _parameters(ledger: Ledger) -> list[t.Sym]:
    points = {
        name.name.lower() for law in ledger.laws for name in symbols(law.variables[0]) if name.name.isupper()
    }
    named = (name for law in ledger.laws for name in symbols(law.law) if name.name.lower() not in points)
    keywords = {
        each.operands[0]
        for law in ledger.laws
        for each in law.law.args
        if isinstance(each, t.Rel) and family_name(law.law.name)
    }
    return [name for name in dict.fromkeys(named) if name not in keywords and ledger.is_parameter(name)]


def _is_parameter(node: t.Node, ledger: Ledger) -> bool:
    """One of `p_1, ..., p_6` is, even if the dots hide it."""
    name, known = name_of(node), _parameters(ledger)
    is_listed = (
        name is not None and not name.accent and any(each.name == name.name and each.sub for each in known)
    )
    return node == t.Dots() or name in known or is_listed


def _likelihood(name: t.Sym, ledger: Ledger) -> t.Node | None:
    if (
        name.name not in _LIKELIHOODS
        or name.accent
        or name.sub not in (None, t.Sym("n"))
        or ledger.knows(name)
    ):
        return None
    if name.name in ("ell", "l") and ledger.definition(t.Sym("L")) and not ledger.laws:
        return t.Call("log", (t.Sym("L"),))
    return t.Call(_LIKELIHOODS[name.name]) if ledger.laws else None


def _function(call: t.Apply, ledger: Ledger) -> t.Node:
    name, arguments = call.function, call.args
    if ledger.definition(name):
        return call
    are_plain = all(
        (each := name_of(argument)) and not each.accent and not each.sub for argument in arguments
    )
    are_plain = are_plain or all(_is_parameter(each, ledger) for each in arguments)
    if (whole := _likelihood(name, ledger)) and are_plain:
        variables = (arguments or _parameters(ledger))[:1]
        return t.Derivative(whole, tuple(variables) * call.primes) if call.primes and variables else whole
    if len(arguments) == 1 and call.primes and name.name in ("M", "F"):
        dummy = t.Sym("t" if name.name == "M" else "x")
        if isinstance(whole := _function(replace(call, args=(dummy,), primes=0), ledger), t.Call):
            slope = t.Derivative(whole, (dummy,) * call.primes)
            return slope if arguments[0] == dummy else t.Between(slope, dummy, None, arguments[0])
    if len(arguments) != 1 or call.primes or name.accent in ESTIMATE_MARKS:
        return call
    if name.name in ("SE", "se"):
        return t.Call("SD", arguments)
    if name.name in ("I", "J") and name_of(arguments[0]) in _parameters(ledger):
        information = t.Call("Fisher", arguments)
        return (
            t.Div(information, t.Sym("n")) if name.sub == t.Num("1") and _has_sample(ledger) else information
        )
    variable = name.sub or t.Sym(arguments[0].name.upper() if isinstance(arguments[0], t.Sym) else "X")
    variable = t.Sym("X") if name == t.Sym("M") else variable
    if isinstance(variable, t.Sym | t.Ordered) and (
        isinstance(variable, t.Ordered) or ledger.knows(variable)
    ):
        if name.name in ("M", "m"):
            return t.Call("MGF", (variable, *arguments))
        if name.name == "F" and variable.name.isupper():
            return t.Call("P", (t.relation(variable, "<=", arguments[0]),))
    return call


def _has_sample(ledger: Ledger) -> bool:
    return any(
        isinstance(name, t.Sym) and name.sub == t.Sym("i") for law in ledger.laws for name in law.variables
    )
