"""Functions, families and questions. An abbreviation that does not apply returns None."""

from __future__ import annotations

from collections.abc import Callable

from derive.syntax.questions import QUESTIONS
from derive.syntax.spelling.dialects import Dialect
from derive.syntax.spelling.printer import Level, Piece, bracketed, listed, spell, subscript, tight
from derive.syntax.tree import Apply, Call, Div, Group, Mul, Neg, Node, Num, Pair, Pow, Reduce, Sym, walk

SHORT_EXPONENT = 10
"""The most nodes that are set as a power of e."""
_SQUARE_BRACKETS = (QUESTIONS.keys() | {"Quantile", "CDF"}) - {"P"}
_SYMBOLS = {
    "Gamma": Sym("Gamma"),
    "Phi": Sym("Phi"),
    "digamma": Sym("psi"),
    "trigamma": Sym("psi", Num("1")),
}
_INVERSE = Neg(Num("1"))


def _head(node: Call, dialect: Dialect) -> tuple[str, str]:
    """The name of a call in its ordinary form, and its pair of brackets."""
    if node.name == "indicator":
        return dialect["indicator"], "()"
    if dialect.abbreviates and node.name in _SYMBOLS and len(node.args) == 1:
        return spell(_SYMBOLS[node.name], dialect).text, "()"
    return dialect.function(node.name), "[]" if node.name in _SQUARE_BRACKETS else "()"


def _arguments(node: Call | Apply, dialect: Dialect, pair: str = "()") -> str:
    given = "" if node.given is None else dialect["|"] + spell(node.given, dialect).text
    if given and isinstance(node, Call) and node.name in ("Quantile", "CDF") and node.args[1:]:
        # The condition belongs to the variable, not to the level.
        inside = listed(node.args[:1], dialect) + given + dialect[","] + listed(node.args[1:], dialect)
        return dialect.fence(pair[0], inside, pair[1])
    return dialect.fence(pair[0], listed(node.args, dialect) + given, pair[1])


@spell.register
def _call(node: Call, dialect: Dialect) -> Piece:
    if not node.args:
        return Piece(dialect.function(node.name))
    if node.name == "transpose":
        return Piece(dialect["transpose"] % tight(node.args[0], Level.ATOM, dialect).text, Level.POWER)
    if dialect.abbreviates and node.given is None:
        abbreviate = _ABBREVIATIONS.get((node.name, len(node.args))) or _ABBREVIATIONS.get((node.name, None))
        if abbreviate and (piece := abbreviate(node, dialect)):
            return piece
    name, pair = _head(node, dialect)
    # `log(x)²` could be the logarithm of a square, so a power brackets it.
    ambiguous = dialect.abbreviates and node.name in ("log", "sin", "cos", "exp")
    return Piece(name + _arguments(node, dialect, pair), Level.POWER if ambiguous else Level.ATOM)


@spell.register
def _application(node: Apply, dialect: Dialect) -> Piece:
    primes = dialect["primes"] % (dialect["prime"] * node.primes) if node.primes else ""
    name = spell(node.function, dialect).text + primes
    return Piece(name + _arguments(node, dialect))


def _root(node: Call, dialect: Dialect) -> Piece:
    radicand = spell(node.args[0], dialect)
    if not dialect.typeset and not (radicand.level == Level.ATOM and isinstance(node.args[0], Sym | Num)):
        radicand = bracketed(radicand, dialect)
    return Piece(dialect["sqrt"] % radicand.text, Level.POWER)


def _crowds_a_script(node: Node) -> bool:
    if isinstance(node, Mul):
        return any(isinstance(factor, Div) for factor in node.factors)
    return isinstance(node, Reduce) or (isinstance(node, Call) and node.name == "exp")


def _exponential(node: Call, dialect: Dialect) -> Piece | None:
    parts = list(walk(node.args[0]))
    slashes = sum(isinstance(part, Div) for part in parts)
    if not dialect.typeset or len(parts) > SHORT_EXPONENT or slashes > 1 or any(map(_crowds_a_script, parts)):
        return None
    return spell(Pow(Sym("e"), node.args[0]), dialect)


def _logarithm(node: Call, dialect: Dialect) -> Piece | None:
    argument = node.args[0]
    named = isinstance(argument, Apply) or (isinstance(argument, Call) and argument.name == "Gamma")
    if not (dialect.typeset and (named or isinstance(argument, Sym | Num))):
        return None
    text = tight(argument, Level.POWER, dialect).text
    return Piece(f"{dialect.function('log')} {text}", Level.OPERATOR, reaching=True)


def _fenced(pair: str) -> Callable[[Call, Dialect], Piece]:
    return lambda node, dialect: bracketed(spell(node.args[0], dialect), dialect, pair)


def _factorial(node: Call, dialect: Dialect) -> Piece:
    return Piece(tight(node.args[0], Level.ATOM, dialect).text + dialect["factorial"], Level.POWER)


def _binomial(node: Call, dialect: Dialect) -> Piece:
    return Piece(dialect["binomial"] % tuple(spell(argument, dialect).text for argument in node.args))


def _cases(node: Call, dialect: Dialect) -> Piece:
    rows = []
    for case in node.args:
        if isinstance(case, Pair) and case.value not in (Sym("otherwise"), Call("otherwise")):
            rows.append(dialect["case"] % (spell(case.key, dialect).text, spell(case.value, dialect).text))
        else:
            rows.append(
                dialect["otherwise"] % spell(case.key if isinstance(case, Pair) else case, dialect).text
            )
    return Piece(dialect["cases"] % dialect["next case"].join(rows), Level.OPERATOR)


def _with_freedom(letter: Node) -> Callable[[Call, Dialect], Piece]:
    def abbreviate(node: Call, dialect: Dialect) -> Piece:
        freedom = subscript(Group(node.args, ""), dialect) if dialect.typeset else _arguments(node, dialect)
        return Piece(spell(letter, dialect).text + freedom, Level.POWER)

    return abbreviate


def _distribution_function(node: Call, dialect: Dialect) -> Piece | None:
    """`Quantile` and `CDF`. Books disagree on which tail `z_q` means; they agree on an inverse."""
    law, point = node.args
    if isinstance(law, Call) and law.name in ("Normal", "N") and law.args == (Num("0"), Num("1")):
        name = dialect.letter("Phi")
    elif dialect.typeset:
        name = "F" + subscript(law, dialect)
    else:
        return None
    if node.name == "Quantile":
        name += dialect.sup(spell(_INVERSE, dialect).text)
    return Piece(name + bracketed(spell(point, dialect), dialect).text)


_ABBREVIATIONS: dict[tuple[str, int | None], Callable[[Call, Dialect], Piece | None]] = {
    ("sqrt", 1): _root,
    ("exp", 1): _exponential,
    ("log", 1): _logarithm,
    ("abs", 1): _fenced("||"),
    ("norm", 1): _fenced("‖‖"),
    ("floor", 1): _fenced("⌊⌋"),
    ("ceil", 1): _fenced("⌈⌉"),
    ("factorial", 1): _factorial,
    ("inv", 1): lambda node, dialect: spell(Pow(node.args[0], _INVERSE), dialect),
    ("binomial", 2): _binomial,
    ("cases", None): _cases,
    ("ChiSquared", 1): _with_freedom(Pow(Sym("chi"), Num("2"))),
    ("StudentT", 1): _with_freedom(Sym("t")),
    ("Quantile", 2): _distribution_function,
    ("CDF", 2): _distribution_function,
}
