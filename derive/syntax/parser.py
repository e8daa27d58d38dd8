"""One precedence parser for the plain, Unicode and LaTeX spellings.

From loosest to tightest: arrows, `or`, `and`, `not`, relations, `..`, `+-`, sums, products, powers.
An operand that starts with a word is read in `calls`, and one that starts with an operator in `operators`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from derive.errors import InputError
from derive.syntax import calls, operators
from derive.syntax.arguments import law
from derive.syntax.calculus import evaluated, has_two_limits
from derive.syntax.cursor import Context, Cursor
from derive.syntax.indices import product_of
from derive.syntax.limits import check_depth
from derive.syntax.names import subscripted, symbol
from derive.syntax.tokens import Token, is_latex, tokenize
from derive.syntax.tree import (
    Add,
    Between,
    Call,
    Div,
    Dots,
    Group,
    Integral,
    Logic,
    Matrix,
    Mul,
    Neg,
    Node,
    Num,
    Pair,
    PlusMinus,
    Pow,
    Range,
    Rel,
    Sym,
)  # fmt: skip
from derive.syntax.vocabulary import ARROWS, CONNECTIVES, DECLARATIONS, RELATIONS, SHAPES

MAX_READINGS = 8
_OPENS_OPERAND = ("(", "[", "{", "\\{", "floor(", "ceil(", "⟨", "begin", "...")
_ENDS_FORMULA = CONNECTIVES | DECLARATIONS | SHAPES

Factor = tuple[str, Node]
"""A factor with what joins it to the product: `*`, `/` or nothing."""


def parse(
    text: str, *, latex: bool = False, functions: frozenset[str] = frozenset(), offset: int = 0
) -> Node:
    """Read one formula. In LaTeX, which a backslash implies, a run of letters is a product.

    >>> parse(r"\\frac{np}{2}") == parse("n*p/2")
    True
    """
    latex = latex or is_latex(text)
    return Parser(tokenize(text, latex=latex, offset=offset), Context(latex, functions), offset).formula()


def readings(tokens: Sequence[Token], context: Context) -> Iterator[Node]:
    """The usual reading, then the other fair ones of a form such as `1/2n` or `E(X - mu)^2`."""
    usual = Parser(tokens, context)
    yield usual.formula()
    choices = [frozenset({fork}) for fork in usual.forks[:MAX_READINGS]]
    for flipped in choices + [frozenset(usual.forks)] * (len(choices) > 1):
        with suppress(InputError):
            yield Parser(tokens, context, flipped=flipped).formula()


class Parser(Cursor):
    def formula(self) -> Node:
        items = self.items()
        self.finish()
        return items[0] if len(items) == 1 else self.spanned(Group(tuple(items), ""), 0)

    def items(self, read: Callable[[], Node] | None = None) -> list[Node]:
        """A list parted by commas, which may be left out beside its dots."""
        items: list[Node] = []
        while True:
            item = (read or self.item)()
            if isinstance(item, Mul) and len(item.factors) == 2 and Dots() in item.factors:
                items += item.factors
            else:
                items.append(item)
            if not self.accept(",") and not self.token.is_sign("..."):
                return items

    def item(self, read_value: Callable[[], Node] | None = None) -> Node:
        start = self.position
        key = self.implication()
        return self.spanned(Pair(key, (read_value or self.implication)()), start) if self.accept(":") else key

    def implication(self) -> Node:
        start, operands, signs = self.position, [self.logic("or")], []
        while self.token.is_sign(*ARROWS):
            signs.append(self.advance().text)
            operands.append(self.logic("or"))
        return self.spanned(Rel(tuple(operands), tuple(signs)), start) if signs else operands[0]

    def logic(self, operation: str) -> Node:
        start = self.position
        operands: list[Node] = []
        while not operands or self.accept(operation):
            operands.append(self.logic("and") if operation == "or" else self.negation())
        return self.spanned(Logic(operation, tuple(operands)), start) if len(operands) > 1 else operands[0]

    def negation(self) -> Node:
        start = self.position
        if not self.accept("not", "!", "~"):
            return self.relation()
        with self.nested():
            return self.spanned(Logic("not", (self.negation(),)), start)

    def relation(self) -> Node:
        start, operands, signs = self.position, [self.side()], []
        while self.token.is_sign(*RELATIONS):
            signs.append(self.advance().text)
            operands.append(law(self) if signs[-1] == "~" else self.side())
        return self.spanned(Rel(tuple(operands), tuple(signs)), start) if signs else operands[0]

    def side(self) -> Node:
        start, left = self.position, self.sum()
        if self.accept(".."):
            return self.spanned(Range(left, self.sum()), start)
        if self.accept("+-"):
            return self.spanned(PlusMinus(left, self.sum()), start)
        if isinstance(left, Mul) and len(left.factors) == 3 and left.factors[:2] == (Num("1"), Dots()):
            return self.spanned(Range(left.factors[0], left.factors[2]), start)
        return left

    def sum(self) -> Node:
        start, first = self.position, 0
        terms: list[Node] = []
        while not terms or self.token.is_sign("+", "-"):
            terms.append(self.term())
            is_bracketed = self.previous.is_sign("}") and self.previous.span.start == self.previous.span.end
            if self.accept("evaluated"):
                if first < len(terms) - 1 and self.choose(is_bracketed):
                    first = len(terms) - 1
                body = Add(tuple(terms[first:])) if first < len(terms) - 1 else terms[first]
                terms[first:] = [evaluated(self, body, start)]
            if isinstance(terms[-1], Between | Integral):
                first = len(terms)
        return self.spanned(Add(tuple(terms)), start) if len(terms) > 1 else terms[0]

    def term(self) -> Node:
        start = self.position
        if self.token.is_sign("+", "-"):
            is_negative = self.advance().text == "-"
            with self.nested():
                return self.spanned(Neg(self.term()), start) if is_negative else self.term()
        if self.accept("+-"):
            return self.spanned(PlusMinus(Num("0"), self.product()), start)
        return self.product()

    def product(self) -> Node:
        start, factors = self.position, [("", self.factor())]
        while following := self.next_factor():
            factors.append(following)
        if len(factors) == 1:
            return factors[0][1]
        check_depth(sum(joint == "/" for joint, _ in factors), self.token.span)
        return self.spanned(product_of(factors), start)

    def next_factor(self) -> Factor | None:
        if self.accept("*"):
            return "*", self.signed(self.factor)
        if self.accept("/"):
            return "/", self.signed(self.denominator)
        if not self.starts_operand():
            return None
        if self.token.kind == self.previous.kind == "number" and not self.tokens[self.position - 2].is_sign(
            "^", "_"
        ):
            raise self.error(
                "Two numbers stand side by side.", "Put a comma or a sign such as * between them."
            )
        return "", self.factor()

    def signed(self, read: Callable[[], Node]) -> Node:
        start = self.position
        if not self.token.is_sign("+", "-"):
            return read()
        return self.spanned(Neg(read()), start) if self.advance().text == "-" else read()

    def denominator(self) -> Node:
        """What is written close up stays under the stroke: `1/2n` is 1/(2n), but `1/2 n` and `1/2(a + b)` are not."""
        start, is_bracketed = self.position, self.token.is_sign("(", "[")
        factors = [self.factor()]
        while self.starts_operand() and self.token.kind != "number":
            is_bracket = self.token.is_sign("(")
            may_join = calls.starts_plain_factor(self) or (is_bracket and not isinstance(factors[-1], Num))
            if not self.choose(may_join and not self.token.gap and not is_bracketed):
                break
            factors.append(self.factor())
        return self.spanned(Mul(tuple(factors)), start) if len(factors) > 1 else factors[0]

    def starts_operand(self) -> bool:
        token = self.token
        if token.kind == "name":
            return token.text not in _ENDS_FORMULA and not (self.in_integral and self.at_differential())
        if token.is_sign("|", "||"):
            return self.open_bar != token.text
        return token.kind in ("number", "command") or token.is_sign(*_OPENS_OPERAND)

    def at_differential(self) -> bool:
        return self.token.is_name("d") and (
            self.peek().kind in ("name", "command") or self.peek().is_sign("(", "{")
        )

    def factor(self) -> Node:
        """Remembered by position, since the reach of a sum is found by reading ahead."""
        start = self.position
        if start not in self.factors:
            with self.nested():
                self.factors[start] = self.postfixed(self.spanned(self.atom(), start), start), self.position
        node, self.position = self.factors[start]
        return node

    def postfixed(self, node: Node, start: int) -> Node:
        count = 0
        while self.token.is_sign("^", "_", "!", "'", "%"):
            check_depth(count := count + 1, self.token.span)
            sign = self.advance().text
            if sign == "^":
                node = self.raised(node)
            elif sign == "_":
                node = subscripted(self, node)
            elif sign == "!" and self.token.is_sign("!"):
                raise self.error(
                    "A double factorial is not known.", "Write it with ordinary ones, or write (k!)!."
                )
            elif sign == "%" and not isinstance(node, Num) and self.starts_operand():
                raise InputError(
                    "% means per cent, not a remainder.", "Write a - b*floor(a/b).", self.previous.span
                )
            elif sign == "%":
                node = Div(node, Num("100"))
            else:
                node = Call("factorial" if sign == "!" else "transpose", (node,))
            node = self.spanned(node, start)
        return node

    def raised(self, base: Node) -> Node:
        if self.accept_script("top", "'"):
            return Call("transpose", (base,))
        if isinstance(base, Sym) and self.accept_script("*", "star"):
            return replace(base, accent="star")
        if base == Sym("Reals") and self.accept_script("+"):
            return Group((Num("0"), Sym("oo")))
        if self.peek(self.token.is_sign("{") + 1).kind in ("stop", "sign") and self.accept_script("+"):
            return Call("max", (base, Num("0")))
        exponent = self.exponent()
        if (
            exponent == Sym("T")
            and not isinstance(base, Num)
            and base != Sym("e")
            and not self.is_number("T")
        ):
            return Call("transpose", (base,))
        return Pow(base, exponent)

    def exponent(self) -> Node:
        """`a^b^c` is a^(b^c), and `theta^x_i` has the exponent x_i, but `sigma^2_a` is sigma_a squared."""
        start = self.position
        if self.token.is_sign("+", "-"):
            with self.nested():
                return self.signed(self.exponent)
        if self.token.is_sign("{"):
            power = self.bracket()
        elif self.token.kind == "number":
            power = self.number()
        elif self.context.latex and self.token.kind == "name" and not calls.starts_call(self):
            power = self.letter() if self.token.text == "T" else symbol(self)
        else:
            with self.nested():
                power = self.atom()
        if self.accept("^"):
            with self.nested():
                power = self.raised(power)
        return self.spanned(power, start)

    def number(self) -> Node:
        return self.spanned(Num(self.advance().text), self.position - 1)

    def letter(self) -> Sym:
        token = self.advance()
        return Sym(token.text, bold=token.style == "bold", span=token.span)

    def argument(self) -> Node:
        """What a LaTeX command takes: a group, or one digit or letter."""
        if self.token.kind == "number":
            return Num(self.take_digit())
        with self.nested():
            return self.letter() if self.token.kind == "name" else self.atom()

    def atom(self) -> Node:
        token = self.token
        if token.kind == "number":
            return calls.indicator(self) or self.numeral()
        if token.kind == "name" and token.text not in _ENDS_FORMULA:
            return operators.named_operator(self) or calls.named(self)
        if token.kind == "command":
            return operators.command(self)
        if token.is_name("otherwise", "else", "elsewhere"):
            return replace(self.letter(), name="otherwise")
        if self.accept("..."):
            return Dots()
        if token.is_sign("|", "||"):
            return self.bars()
        if token.is_sign("begin"):
            return operators.environment(self)
        if token.is_sign(*_OPENS_OPERAND):
            start, inside = self.position, self.bracket()
            is_antiderivative = self.token.is_sign("_") and not isinstance(inside, Sym | Pow | Group)
            is_antiderivative |= token.text in "[(" and has_two_limits(self)
            return evaluated(self, inside, start) if is_antiderivative else inside
        raise self.unexpected()

    def numeral(self) -> Node:
        is_decimal, number = "." in self.token.text, self.number()
        if is_decimal and self.token.is_sign("...") and not self.token.gap:
            self.advance()
        return number

    def bars(self) -> Node:
        bar = self.advance()
        with self.inside(bar.text):
            body = self.sum()
        if not self.accept(bar.text):
            raise InputError(
                f'This "{bar.text}" is never closed.', "Add its partner, or write abs(...).", bar.span
            )
        if bar.text == "|":
            return Call("abs", (body,))
        order = self.argument() if self.accept("_") else Num("2")
        return Call("norm", (body,) if order == Num("2") else (body, order))

    def bracket(self) -> Node:
        start, opener = self.position, self.advance().text
        holds_row = self.token.is_sign("[")
        with self.inside():
            items = self.items()
            if self.token.is_sign("choose", "over"):
                is_binomial, top, bottom = self.advance().text == "choose", items[0], self.sum()
                items = [Call("binomial", (top, bottom)) if is_binomial else Div(top, bottom), *items[1:]]
            rows = [items]
            while opener == "[" and self.accept(";"):
                rows.append(self.items())
        closer = self.close(start)
        if opener == "⟨":
            if len(items) != 2:
                raise InputError("An inner product takes two vectors.", "Write a'*b.", self.span_from(start))
            return Mul((Call("transpose", (items[0],)), items[1]))
        if opener in ("floor(", "ceil("):
            return Call(opener[:-1], tuple(items))
        if (
            len(rows) == 1
            and holds_row
            and all(isinstance(row, Group) and row.brackets == "[]" for row in items)
        ):
            rows = [list(row.items) for row in items if isinstance(row, Group)]
        elif len(rows) == 1 and holds_row and len(items) > 1 and self.tokens[self.position - 2].is_sign("]"):
            rows = [[item] for item in items]
        elif len(rows) == 1:
            return (
                items[0]
                if len(items) == 1
                else self.spanned(Group(tuple(items), opener[-1] + closer[-1]), start)
            )
        return self.matrix(rows, start)

    def matrix(self, rows: Sequence[Sequence[Node]], start: int) -> Node:
        if len({len(row) for row in rows}) > 1:
            raise InputError(
                "The rows of this matrix differ in length.", "Fill them out.", self.span_from(start)
            )
        return Matrix(tuple(Group(tuple(row), "[]") for row in rows))
