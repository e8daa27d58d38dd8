"""Forms that bind a variable or lay out parts: sums, integrals, derivatives, limits, fractions and arrays."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from derive.errors import InputError
from derive.syntax import calls
from derive.syntax.indices import free_letters, product_of
from derive.syntax.tokens import Token
from derive.syntax.tree import (
    Add,
    Apply,
    Between,
    Call,
    Derivative,
    Div,
    Dots,
    Group,
    Integral,
    Neg,
    Node,
    Num,
    Pair,
    Pow,
    Range,
    Reduce,
    Rel,
    Sym,
)  # fmt: skip
from derive.syntax.vocabulary import ACCENTS, CALCULUS, INDEX_LETTERS, REDUCTIONS

if TYPE_CHECKING:
    from derive.syntax.parser import Parser

MAX_ORDER = 20


def command(parser: Parser) -> Node:
    name = parser.token.text
    if name in ACCENTS:
        return calls.accented(parser)
    if name == "partial":
        return _stroke_derivative(parser) or _subscript_derivative(parser)
    if name == "nabla":
        return _subscript_derivative(parser)
    if name == "top":
        raise parser.unexpected()
    parser.advance()
    if name == "frac":
        return _fraction_derivative(parser) or Div(parser.argument(), parser.argument())
    if name == "binom":
        return Call("binomial", (parser.argument(), parser.argument()))
    if name == "sqrt":
        return _root(parser)
    return _integral(parser) if name == "int" else _prefix_reduction(parser, name)


def named_operator(parser: Parser) -> Node | None:
    token, following = parser.token, parser.peek()
    if token.text == "d":
        return _stroke_derivative(parser)
    if token.is_name("Sigma", "Pi") and _is_capital_operator(parser):
        parser.advance()
        return _prefix_reduction(parser, "sum" if token.text == "Sigma" else "prod")
    if token.text == "arg" and following.is_name("min", "max"):
        parser.position += 2
        return _over_variable(parser, "arg" + following.text)
    name = REDUCTIONS.get(token.text) or CALCULUS.get(token.text)
    is_called = following.is_sign("(", "[", "\\{")
    if not name or not (
        is_called or following.is_sign("_", "{", "|") or following.kind in ("name", "command")
    ):
        return None
    if name in ("lim", "argmin", "argmax") and is_called:
        parser.advance()
        return Call(_QUESTION_OF[name], calls.arguments(parser)[0])
    if name == "mean" and following.is_sign("_") or name in ("diff", "between") and not is_called:
        return None
    parser.advance()
    if name in _QUESTION_OF:
        return _over_variable(parser, name)
    if not is_called:
        return _integral(parser) if name == "integral" else _prefix_reduction(parser, name)
    args, given = calls.arguments(parser)
    if not args or given:
        raise InputError(
            f"{token.text} needs a formula, with no condition.", f"Write {token.text}(x_i).", token.span
        )
    return _called_reduction(name, args, token) if name in REDUCTIONS else _called_calculus(name, args, token)


_QUESTION_OF = {"lim": "Limit", "argmin": "ArgMin", "argmax": "ArgMax"}


def _is_capital_operator(parser: Parser) -> bool:
    """Capital sigma or pi for a sum or a product: with limits, or before an indexed term."""
    if parser.token.style == "bold":
        return False
    if parser.peek().is_sign("_"):
        return parser.peek(2).is_sign("{") and parser.peek(4).is_sign("=")
    start = parser.position + 1
    if not (parser.peek().kind == "name" or parser.peek().is_sign("(")):
        return False
    term = parser.tokens[start : parser.partners.get(start, start + 4)]
    return any(token.is_name("i", "j") for token in term)


def _root(parser: Parser) -> Node:
    if parser.token.is_sign("[") and parser.tokens[parser.partners[parser.position] + 1].is_sign("{"):
        order = parser.bracket()
        return Pow(parser.argument(), Div(Num("1"), order))
    if parser.token.kind == "number":
        return Call("sqrt", (parser.number(),))
    return Call("sqrt", (calls.symbol(parser) if parser.token.kind == "name" else parser.argument(),))


def _called_reduction(operation: str, args: tuple[Node, ...], token: Token) -> Node:
    body, *rest = args
    if not rest:
        return Reduce(operation, body)
    if len(rest) == 3 and isinstance(rest[0], Sym) and operation in ("sum", "prod"):
        return Reduce(operation, body, rest[0], rest[1], rest[2])
    is_index = (
        len(rest) == 1 and isinstance(rest[0], Sym) and rest[0].name in INDEX_LETTERS & free_letters(body)
    )
    if not isinstance(rest[0], Rel) and not is_index:
        if operation in ("sum", "prod") and Dots() not in rest:
            raise InputError("The range is not clear.", f"Write {token.text}(x_i, i = 1..n).", token.span)
        return calls.extreme(operation, args)
    if Dots() in rest:
        return _over(operation, body, Group(tuple(rest), ""), None)
    if len(rest) == 2 and isinstance(rest[1], Rel) and rest[1].signs != ("=",):
        return replace(_over(operation, body, rest[0], None), condition=rest[1])
    for limits in reversed(rest):
        body = _over(operation, body, limits, None)
    return body


def _over(operation: str, body: Node, below: Node | None, above: Node | None) -> Reduce:
    """A reduction from what is written under and over its sign."""
    match below:
        case None:
            return (
                Reduce(operation, body)
                if above is None
                else Reduce(operation, body, Sym("i"), Num("1"), above)
            )
        case Sym():
            return Reduce(operation, body, below, Num("1") if above else None, above)
        case Num():
            index = min(free_letters(body) & INDEX_LETTERS, default="i")
            return Reduce(operation, body, Sym(index), below, above)
        case Rel((Sym() as letter, Range(lower, upper)), ("=",) | ("in",)):
            return Reduce(operation, body, letter, lower, upper)
        case Rel((Sym() as letter, lower), ("=",)):
            return Reduce(operation, body, letter, lower, above or Sym("n"))
        case Rel((Sym() as letter, lower), (">=",)) if not free_letters(lower) & INDEX_LETTERS:
            return Reduce(operation, body, letter, lower, above or Sym("oo"))
        case Rel((Num() as lower, Sym() as letter, upper), ("<=", "<=")):
            return Reduce(operation, body, letter, lower, upper)
        case Rel((Num("1"), Sym() as first, Sym() as second, Sym("n")), ("<=", "<", "<=")):
            return Reduce(operation, body, condition=Rel((first, second), ("<",)))
        case Group((Rel((Sym() as letter, lower), ("=",)), *_, Dots(), upper)):
            return Reduce(operation, body, letter, lower, upper)
        case Group((Rel((Sym() as letter, lower), ("=",)), *_, Dots())):
            return Reduce(operation, body, letter, lower, Sym("oo"))
        case Group((Sym() as first, Sym() as second)):
            return _over(operation, _over(operation, body, second, above), first, above)
        case Group((Rel(signs=("=",)) as first, Rel() as condition)):
            return replace(_over(operation, body, first, above), condition=condition)
    return Reduce(operation, body, condition=below)


def _limits(parser: Parser) -> tuple[Node | None, Node | None]:
    limits: dict[str, Node] = {}
    while parser.token.is_sign("_", "^") and parser.token.text not in limits:
        sign = parser.advance().text
        runs_on = parser.token.kind == "number" and parser.peek().kind == "name" and not parser.peek().gap
        limits[sign] = parser.argument() if runs_on else parser.signed(lambda: calls.script(parser))
    return limits.get("_"), limits.get("^")


def _prefix_reduction(parser: Parser, operation: str) -> Node:
    below, above = _limits(parser)
    if operation not in ("sum", "prod"):
        body = parser.bracket() if parser.token.is_sign("(", "\\{") and not below else parser.product()
        return (
            calls.extreme(operation, body.items)
            if isinstance(body, Group)
            else _over(operation, body, below, above)
        )
    named = _over(operation, Dots(), below, above).index
    body = _reach(parser, operation, named)
    if operation == "sum":
        indices = {named.name} if named else free_letters(body) & INDEX_LETTERS - {"k", "l"}
        body = _run_on(parser, body, indices)
    return _over(operation, body, below, above)


def _reach(parser: Parser, operation: str, index: Sym | None) -> Node:
    """The product after the sign, up to a later sum that has no use for the index."""
    start, opener = parser.position, parser.token
    indices = {index.name} if index else INDEX_LETTERS
    factors, ends = [("", parser.signed(parser.factor))], [parser.position]
    while following := parser.next_factor():
        is_sum = any(
            token.kind == "command" and token.text in ("sum", "prod")
            for token in parser.tokens[ends[-1] : ends[-1] + 2]
        )
        if is_sum and isinstance(following[1], Reduce) and not free_letters(following[1]) & indices:
            break
        factors.append(following)
        ends.append(parser.position)
    indexed = [rank for rank, (_, factor) in enumerate(factors, 1) if free_letters(factor) & indices]
    kept = len(factors)
    for cut in range(indexed[-1], len(factors)) if indexed and operation == "prod" else ():
        # A prior may follow a likelihood's product, but a lone last factor belongs inside it.
        parser.position = ends[cut - 1]
        is_closed_off = cut == 1 and opener.is_sign("[")
        is_apart = factors[cut][0] == "*" or isinstance(factors[cut][1], Apply) or cut + 1 < len(factors)
        if (is_closed_off or is_apart or cut == 1 and opener.is_sign("(")) and parser.choose(is_closed_off):
            kept = cut
            break
    parser.position = ends[kept - 1]
    return parser.spanned(product_of(factors[:kept]), start)


def _run_on(parser: Parser, first: Node, indices: set[str]) -> Node:
    """A sum stops at `+` or `-`, unless its index comes back."""
    terms, ends = [first], [parser.position]
    with suppress(InputError):
        while parser.token.is_sign("+", "-") and not _sum_comes_next(parser):
            terms.append(parser.term())
            ends.append(parser.position)
    kept = max((rank for rank, term in enumerate(terms, 1) if free_letters(term) & indices), default=1)
    parser.position = ends[kept - 1]
    if kept < len(terms) and parser.choose(False):
        kept += 1
    elif kept > 1 and not parser.choose(True):
        kept = 1
    parser.position = ends[kept - 1]
    return Add(tuple(terms[:kept])) if kept > 1 else first


def _sum_comes_next(parser: Parser) -> bool:
    position = parser.position + 1
    while position < len(parser.tokens) and not parser.tokens[position].is_sign("+", "-", "=", ")", "]", "}"):
        if parser.tokens[position].kind == "command" and parser.tokens[position].text == "sum":
            return True
        position = parser.partners.get(position, position) + 1
    return False


def _over_variable(parser: Parser, name: str) -> Node:
    """`lim_{n -> oo} f` or `argmax_theta f`."""
    below, _ = _limits(parser)
    if below is None:
        raise parser.error(f"{name} needs its variable.", f"Write it underneath, as in {name}_{{x}}.")
    if isinstance(below, Group):
        below = replace(below, brackets="()")
    return Call(_QUESTION_OF[name], (parser.signed(parser.product) if name == "lim" else parser.sum(), below))


def _called_calculus(name: str, args: tuple[Node, ...], token: Token) -> Node:
    body, *rest = args
    if name == "diff" and rest and not isinstance(rest[0], Num):
        variables: list[Node] = []
        for each in rest:
            variables += variables[-1:] * (_order(each, token) - 1) if isinstance(each, Num) else [each]
        return Derivative(body, tuple(variables))
    if name == "diff":
        raise InputError("The variable is missing.", "Write diff(f, x).", token.span)
    match name, rest:
        case "between", [Rel((variable, Range(lower, upper)), ("=",))]:
            return Between(body, variable, lower, upper)
        case "between", [Rel((variable, point), ("=",))]:
            return Between(body, variable, None, point)
        case "between", _:
            raise InputError("The limits are not clear.", "Write between(F, x = a..b).", token.span)
    if len(rest) == 3 and isinstance(rest[0], Sym) and not isinstance(rest[1], Rel):
        return Integral(body, *rest)
    for limits in rest or [Dots()]:
        match limits:
            case Rel((variable, Range(lower, upper)), ("=",)) | Group((variable, lower, upper)):
                body = Integral(body, variable, lower, upper)
            case Sym():
                body = Integral(body, limits)
            case _:
                raise InputError("The range is not clear.", "Write integral(f, x = a..b).", token.span)
    return body


def _order(order: Node, token: Token) -> int:
    if not (isinstance(order, Num) and order.text.isdigit() and 1 <= int(order.text) <= MAX_ORDER):
        raise InputError(
            f"A derivative's order is a whole number up to {MAX_ORDER}.", "Change it.", token.span
        )
    return int(order.text)


def _integral(parser: Parser) -> Node:
    sign = parser.previous
    lower, upper = _limits(parser)
    if lower == Sym("Reals"):
        lower, upper = Neg(Sym("oo")), Sym("oo")
    with parser.inside(integral=True):
        body = Num("1") if parser.at_differential() else parser.sum()
    if not parser.at_differential() or (lower is None) != (upper is None):
        raise InputError(
            "This integral lacks a limit or its dx.", "Give both limits, and end it with dx.", sign.span
        )
    parser.advance()
    return Integral(body, _variable(parser), lower, upper)


def _variable(parser: Parser) -> Node:
    start = parser.position
    return parser.postfixed(calls.symbol(parser), start) if parser.token.kind == "name" else parser.factor()


def _is_d(token: Token) -> bool:
    return token.is_name("d") or token.kind == "command" and token.text == "partial"


def _opening_d(parser: Parser) -> int:
    """Take `d` or `d^2`, and give its order."""
    token = parser.advance()
    return _order(parser.argument(), token) if parser.accept("^") else 1


def _differentials(parser: Parser, order: int) -> tuple[Node, ...]:
    """`d sigma^2` is with respect to the variance, unless the numerator asks for a second derivative."""
    token = parser.token
    variables: list[Node] = []
    while _is_d(parser.token) and len(variables) < order:
        repeats = _opening_d(parser)
        variables += [_variable(parser)] * repeats
    for rank, variable in reversed(list(enumerate(variables))):
        if len(variables) < order and isinstance(variable, Pow):
            power, repeats = _order(variable.exponent, token), order - len(variables) + 1
            if power > repeats and power % repeats == 0:
                variables[rank : rank + 1] = [Pow(variable.base, Num(str(power // repeats)))] * repeats
            else:
                variables[rank : rank + 1] = [variable.base] * power
    if len(variables) != order:
        raise InputError("The orders above and below differ.", "Write d^2/dx^2 or d^2/(dx dy).", token.span)
    return tuple(variables)


def _fraction_derivative(parser: Parser) -> Node | None:
    top = parser.position
    bottom = parser.partners.get(top, top) + 1
    if not (parser.token.is_sign("{") or _is_d(parser.token)) or bottom not in parser.partners:
        return None
    if not (_is_d(parser.tokens[top + (top in parser.partners)]) and _is_d(parser.tokens[bottom + 1])):
        return None
    if parser.tokens[bottom + 2].is_sign("}", "_", "+", "-", "*") or parser.peek(2).is_sign("_"):
        return None
    is_braced = parser.accept("{")
    with parser.inside():
        order = _opening_d(parser)
        body = parser.sum() if is_braced and not parser.token.is_sign("}") else None
        if is_braced:
            parser.close(top)
        parser.advance()
        variables = _differentials(parser, order)
    parser.close(bottom)
    return Derivative(body or _operand(parser), variables)


def _operand(parser: Parser) -> Node:
    """What a derivative in operator form acts on: the product that follows, or fairly the whole sum."""
    is_bracketed = parser.token.is_sign("(", "[", "\\{")
    start, body = parser.position, parser.signed(parser.product)
    if parser.token.is_sign("+", "-") and not is_bracketed and parser.choose(False):
        parser.position = start
        return parser.sum()
    return body


def _stroke_derivative(parser: Parser) -> Node | None:
    """`d/dx f`, `dy/dx` or `d^2 f/(dx dy)`."""
    stroke = parser.position + 1
    while not parser.tokens[stroke].is_sign("/"):
        token = parser.tokens[stroke]
        if token.kind == "stop" or token.kind == "sign" and token.text not in "^({_" or _is_d(token):
            return None
        stroke = parser.partners.get(stroke, stroke) + 1
    is_bracketed = parser.tokens[stroke + 1].is_sign("(")
    below = parser.tokens[stroke + 1 + is_bracketed :][:2]
    if (
        parser.peek().is_sign("_")
        or not _is_d(below[0])
        or not (below[1].kind in ("name", "command") or below[1].is_sign("("))
    ):
        return None
    order = _opening_d(parser)
    body = None if parser.position == stroke else parser.factor()
    if not parser.accept("/"):
        raise parser.unexpected()
    parser.position += is_bracketed
    variables = _differentials(parser, order)
    if is_bracketed:
        parser.close(stroke + 1)
    return Derivative(body or _operand(parser), variables)


def _subscript_derivative(parser: Parser) -> Node:
    token = parser.advance()
    variable, order = _limits(parser)
    if variable is None:
        raise InputError("The derivative's variable is missing.", "Write diff(f, x).", token.span)
    return Derivative(_operand(parser), (variable,) * (_order(order, token) if order else 1))


def has_two_limits(parser: Parser) -> bool:
    second = parser.partners.get(parser.position + 1, parser.position + 1) + 1
    return second < len(parser.tokens) and {parser.token.text, parser.tokens[second].text} == {"_", "^"}


def evaluated(parser: Parser, body: Node, start: int) -> Node:
    """`[F]_a^b`, `F |_{x=a}^{b}`, or `f |_{x=a}`."""
    lower, upper = _limits(parser)
    variable = None
    if isinstance(lower, Rel) and lower.signs == ("=",):
        variable, lower = lower.operands
    if isinstance(upper, Rel) and upper.signs == ("=",):
        variable, upper = upper.operands
    if lower is None:
        raise parser.unexpected()
    between = Between(body, variable, lower, upper) if upper else Between(body, variable, None, lower)
    return parser.spanned(between, start)


def environment(parser: Parser) -> Node:
    """`cases`, or a matrix."""
    start, name = parser.position, parser.advance().note
    is_cases = "cases" in name
    rows: list[list[Node]] = []
    with parser.inside():
        while not parser.token.is_sign("end"):
            rows.append([_case(parser)] if is_cases else _cells(parser))
            if not parser.accept("\\\\"):
                break
    parser.close(start)
    if not rows:
        raise InputError(f"This {name} is empty.", "Fill it in.", parser.span_from(start))
    if is_cases:
        return Call("cases", tuple(row[0] for row in rows))
    return Call("det", (parser.matrix(rows, start),)) if name == "vmatrix" else parser.matrix(rows, start)


def _cells(parser: Parser) -> list[Node]:
    cells = [parser.sum()]
    while parser.accept("&"):
        cells.append(parser.sum())
    return cells


def _case(parser: Parser) -> Node:
    value = parser.sum()
    while parser.accept("&", ",", ";", ":", "for") or parser.accept_word("if", "when"):
        pass
    conditions = [parser.implication()]
    while parser.accept(",", ".", ";"):
        if not parser.token.is_sign("\\\\", "end"):
            conditions.append(parser.implication())
    return Pair(value, calls.conjunction(conditions))
