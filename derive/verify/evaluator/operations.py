"""Arithmetic, functions, conditions and matrices."""

from __future__ import annotations

import math
import operator
from dataclasses import replace
from functools import reduce
from zlib import crc32

import numpy as np

from derive.verify.evaluator import blocks
from derive.verify.evaluator.arithmetic import DOUBLE, Value, doubles
from derive.verify.evaluator.blocks import Block, Identity, entries, is_matrix, mapped
from derive.verify.evaluator.scope import OPERATIONS, Scope, operation, wobble
from derive.verify.meaning.terms import COMPARISONS, Term, Undecided, name

LARGEST_MATRIX_POWER = 64
MAKE_MATRICES = ("matrix", "vector", "identity")


@operation("number")
def _number(term: Term, scope: Scope) -> Value:
    return scope.numbers.exact(term.label)


@operation("constant")
def _constant(term: Term, scope: Scope) -> Value:
    return scope.numbers.constants[term.label]


@operation("name")
def _name(term: Term, scope: Scope) -> Value:
    try:
        return scope.values[term.label]
    except KeyError:
        raise Undecided(f"{term.label.removesuffix('[]')} has no value") from None


@operation("unknown")
def _unknown(term: Term, scope: Scope) -> Value:
    raise Undecided(term.label[0])


@operation("either")
def _either(term: Term, scope: Scope) -> Value:
    """First principles, else the formula that was derived."""
    try:
        return scope(term.args[0])
    except Undecided:
        return scope(term.args[1])


@operation("let")
def _let(term: Term, scope: Scope) -> Value:
    return scope.having(dict(zip(term.bound, map(scope, term.args[1:]), strict=True)))(term.args[0])


def _plus(first: Value, second: Value) -> Value:
    if is_matrix(first) or is_matrix(second):
        return blocks.entrywise(operator.add, first, second, "add")
    return _array_first(operator.add, first, second)


def _times(first: Value, second: Value) -> Value:
    if is_matrix(first) or is_matrix(second):
        return blocks.multiply(first, second)
    return _array_first(operator.mul, first, second)


def _array_first(commuting: Value, first: Value, second: Value) -> Value:
    # mpmath takes long to find that it cannot convert an array on its right.
    return commuting(second, first) if isinstance(second, np.ndarray) else commuting(first, second)


@operation("add")
def _add(term: Term, scope: Scope) -> Value:
    terms = list(map(scope, term.args))
    if scope.trial.jitter:
        terms = [
            _times(value, 1 + scope.trial.jitter * wobble(place, 1)) for place, value in enumerate(terms)
        ]
    return reduce(_plus, terms)


@operation("neg")
def _negate(term: Term, scope: Scope) -> Value:
    return mapped(operator.neg, scope(term.args[0]))


@operation("mul")
def _multiply(term: Term, scope: Scope) -> Value:
    factors = [scope(factor) for factor in term.args]
    product = reduce(_times, factors)
    if ("log" in term.ops or "indicator" in term.ops) and not any(map(is_matrix, factors)):
        undefined = product != product
        if undefined.any() if isinstance(undefined, np.ndarray) else undefined:
            return np.where(undefined & _vanishes(term, factors), scope.numbers.exact(0), product)[()]
    return product


def _vanishes(term: Term, factors: list[Value]) -> Value:
    """Where a product is 0 by convention: 0*log(0), and anything times an indicator that is off."""
    pairs = list(zip(term.args, factors, strict=True))
    off = reduce(operator.or_, (value == 0 for part, value in pairs if part.op == "indicator"), False)
    log_zero = reduce(operator.or_, (value == -np.inf for part, value in pairs if part.op == "log"), False)
    return off | (log_zero & reduce(operator.or_, (value == 0 for value in factors)))


@operation("div")
def _divide(term: Term, scope: Scope) -> Value:
    above, below = map(scope, term.args)
    if isinstance(below, Block) and not below.is_vector:
        raise Undecided("a matrix cannot be a denominator")
    if is_matrix(above) or is_matrix(below):
        return blocks.entrywise(scope.numbers.functions["div"], above, below, "divide")
    return scope.numbers.functions["div"](above, below)


@operation("pow")
def _power(term: Term, scope: Scope) -> Value:
    base, exponent = map(scope, term.args)
    if isinstance(base, Block) and not base.is_vector:
        return _matrix_power(base, scope.whole(term.args[1]), scope)
    if is_matrix(base) or is_matrix(exponent):
        return blocks.entrywise(scope.numbers.functions["pow"], base, exponent, "raise")
    if term.args[1].op == "number" and isinstance(term.args[1].label, int) and 0 < term.args[1].label < 9:
        return reduce(operator.mul, [base] * term.args[1].label)
    value = scope.numbers.functions["pow"](base, exponent)
    if scope.numbers is DOUBLE and np.isinf(value).any():
        return np.where((base == 0) & (exponent < 0), np.nan, value)[()]
    return value


def _matrix_power(base: Block, exponent: int | None, scope: Scope) -> Value:
    if exponent is None or abs(exponent) > LARGEST_MATRIX_POWER:
        raise Undecided("only small whole powers of a matrix can be checked")
    matrix = blocks.square(base, "invert" if exponent < 0 else "raise")
    factor = Block(blocks.eliminate(matrix, scope.numbers.tie)[0] if exponent < 0 else matrix)
    return reduce(blocks.multiply, [factor] * abs(exponent), Identity(scope.numbers.exact(1)))


@operation("polygamma")
def _polygamma(term: Term, scope: Scope) -> Value:
    return scope.numbers.functions["polygamma"](*map(scope.number, term.args))


def _function(term: Term, scope: Scope) -> Value:
    return mapped(scope.numbers.functions[term.op], scope(term.args[0]))


FUNCTIONS = frozenset(DOUBLE.functions) - {"div", "pow", "polygamma"}
OPERATIONS.update(dict.fromkeys(FUNCTIONS, _function))


@operation("log")
def _logarithm(term: Term, scope: Scope) -> Value:
    value = _function(term, scope)
    if scope.numbers is DOUBLE and not is_matrix(value) and not -700 < value.min() <= value.max() < 700:
        sign, size = signed_log(term.args[0], scope)
        return np.where(sign < 0, np.nan, size)[()]
    return value


def signed_log(term: Term, scope: Scope) -> tuple[Value, Value]:
    """The sign and the logarithm of the size, in doubles, without the overflow of the value itself."""
    match term.op:
        case "mul" if term.ops.isdisjoint(MAKE_MATRICES) and not any(
            is_matrix(scope.values.get(key)) for key in term.free
        ):
            signs, sizes = zip(*(signed_log(factor, scope) for factor in term.args), strict=True)
            total = sum(sizes)
            if np.isnan(total).any():
                total = np.where(reduce(operator.or_, (size == -np.inf for size in sizes)), -np.inf, total)
            return reduce(operator.mul, signs), total
        case "div":
            (sign, above), (other, below) = (signed_log(part, scope) for part in term.args)
            return sign * other, above - below
        case "neg":
            sign, size = signed_log(term.args[0], scope)
            return -sign, size
        case "pow":
            (sign, size), exponent = signed_log(term.args[0], scope), scope.number(term.args[1])
            sign = sign**exponent
            return sign, np.where(exponent == 0, 0.0, exponent * size) + 0 * sign
        case "number" if term.label:
            size = math.log(abs(term.label.numerator)) - math.log(term.label.denominator)
            return (1.0 if term.label > 0 else -1.0), np.float64(size)
        case "transpose" | "smooth":
            return signed_log(term.args[0], scope)
        case "exp":
            return 1.0, scope.number(term.args[0])
        case "Gamma":
            x = scope.number(term.args[0])
            return np.where((x < 0) & (np.floor(x) % 2 == 1), -1.0, 1.0), DOUBLE.functions["loggamma"](x)
        case "let":
            bound = dict(zip(term.bound, map(scope, term.args[1:]), strict=True))
            return signed_log(term.args[0], scope.having(bound))
        case "cases":
            sign, size = 1.0, np.float64(-np.inf)
            for value, condition in reversed(list(zip(term.args[::2], term.args[1::2], strict=True))):
                holds, (own_sign, own_size) = scope(condition), signed_log(value, scope)
                sign, size = np.where(holds, own_sign, sign), np.where(holds, own_size, size)
            return sign, size
        case "abs" | "sqrt":
            sign, size = signed_log(term.args[0], scope)
            return (1.0, size) if term.op == "abs" else (1.0, np.where(sign < 0, np.nan, size / 2))
        case "max" | "min" if "exp" in term.ops:
            chosen = scope.number(term)
            options = (part for each in term.args for part in (each, Term("=", each, name("@chosen"))))
            return signed_log(Term("cases", *options), scope.having({"@chosen": chosen}))
        case "prod":
            body, limits = term.args[0], term.args[1:]
            sign = scope(Term("prod", Term("sign_of", body), *limits, bound=term.bound))
            return sign, scope(Term("sum", Term("log_size", body), *limits, bound=term.bound))
        case "add" if not term.ops.isdisjoint(("exp", "Gamma")):
            parts = [signed_log(part, scope) for part in term.args]
            largest = np.nan_to_num(reduce(np.maximum, (size for _, size in parts)))
            total = sum(sign * np.exp(size - largest) for sign, size in parts)
            return np.where(total < 0, -1.0, 1.0), largest + np.log(np.abs(total))
    value = scope.number(term)
    return np.where(value < 0, -1.0, 1.0), np.log(np.abs(value))


@operation("sign_of", "log_size")
def _part_of_log(term: Term, scope: Scope) -> Value:
    return signed_log(term.args[0], scope)[term.op == "log_size"]


@operation("same_sign")
def _same_sign(term: Term, scope: Scope) -> Value:
    """A root, on the side of 0 where its symbol now is."""
    root, now = term.args
    return scope(root) * np.where(np.asarray(scope.values.get(now.label, 1)) < 0, -1, 1)[()]


@operation("max", "min")
def _extreme(term: Term, scope: Scope) -> Value:
    pick, values = np.maximum if term.op == "max" else np.minimum, list(map(scope, term.args))
    if any(map(is_matrix, values)):
        return reduce(lambda a, b: blocks.entrywise(pick, a, b, "compare"), values)
    return reduce(pick, values)


@operation("arbitrary")
def _arbitrary(term: Term, scope: Scope) -> Value:
    """A function that nothing defines: some smooth positive one, another for each name."""
    exact, functions = scope.numbers.exact, scope.numbers.functions
    total = exact(crc32(term.label.encode()) % 97) / 16
    for place, argument in enumerate(term.args):
        total = _plus(total, _times(scope(argument), exact(place + 5) / 7))
    return mapped(lambda angle: functions["sin"](angle) + 2, total)


@operation(*COMPARISONS)
def _compare(term: Term, scope: Scope) -> Value:
    # Jitter would break a tie, which is no matter of rounding.
    steady = replace(scope, trial=replace(scope.trial, jitter=0.0)) if scope.trial.jitter else scope
    left, right = map(steady, term.args)
    in_blocks = isinstance(left, Block) or isinstance(right, Block)
    if is_matrix(left) or is_matrix(right):
        left, right = blocks.aligned(left, right, "compare")
    left, right = (right, left) if term.op in (">", ">=") else (left, right)
    gap = np.subtract(right, left)
    slack = np.minimum(abs(left), abs(right)) * scope.numbers.tie
    if term.op in ("<", ">"):
        holds = gap > slack
    elif term.op in ("<=", ">="):
        holds = (gap >= -slack) | (left == right)
    elif term.op == "=":
        holds = (abs(gap) < slack) | (left == right)
    else:
        holds = abs(gap) > slack
    if in_blocks:
        return holds.any(axis=(-1, -2)) if term.op == "!=" else holds.all(axis=(-1, -2))
    return holds


@operation("and")
def _and(term: Term, scope: Scope) -> Value:
    return reduce(np.logical_and, map(scope, term.args), np.True_)


@operation("or")
def _or(term: Term, scope: Scope) -> Value:
    return reduce(np.logical_or, map(scope, term.args), np.False_)


@operation("not")
def _not(term: Term, scope: Scope) -> Value:
    return np.logical_not(scope(term.args[0]))


@operation("indicator")
def _indicator(term: Term, scope: Scope) -> Value:
    return scope.numbers.of(doubles(np.asarray(scope(term.args[0])))[()])


@operation("cases")
def _cases(term: Term, scope: Scope) -> Value:
    """Values and conditions in turn. The first that holds counts; with none, the value is 0."""
    result = scope.numbers.exact(0)
    for value, condition in reversed(list(zip(term.args[::2], term.args[1::2], strict=True))):
        holds = scope(condition)
        if np.ndim(holds) and is_matrix(result):
            raise Undecided("a matrix cannot be chosen case by case")
        if np.ndim(holds):
            result = np.where(holds, scope.number(value), result)
        elif holds:
            result = scope(value)
    return result


@operation("matrix")
def _matrix(term: Term, scope: Scope) -> Value:
    """Entries row by row; the label is the number of columns."""
    values = [scope(entry) for entry in term.args]
    return blocks.assemble(
        [values[start : start + term.label] for start in range(0, len(values), term.label)]
    )


@operation("identity")
def _identity(term: Term, scope: Scope) -> Value:
    identity = Identity(scope.numbers.exact(1))
    size = scope.whole(term.args[0]) if term.args else None
    return identity.beside((size, size)) if size else identity


@operation("transpose")
def _transpose(term: Term, scope: Scope) -> Value:
    return blocks.transpose(scope(term.args[0]))


@operation("norm")
def _norm(term: Term, scope: Scope) -> Value:
    value = scope(term.args[0])
    if not isinstance(value, Block):
        return abs(entries(value))
    if not term.args[1:]:
        return scope.numbers.functions["sqrt"]((value.entries * value.entries).sum(axis=(-1, -2)))
    order, power = scope(term.args[1]), scope.numbers.functions["pow"]
    if order == np.inf:
        return abs(value.entries).max(axis=(-1, -2))
    return power(power(abs(value.entries), order).sum(axis=(-1, -2)), 1 / order)


@operation("total")
def _total(term: Term, scope: Scope) -> Value:
    value = scope(term.args[0])
    return value.entries.sum(axis=(-1, -2)) if isinstance(value, Block) else entries(value)


@operation("cholesky")
def _cholesky(term: Term, scope: Scope) -> Value:
    try:
        return mapped(lambda entry: scope.numbers.of(np.linalg.cholesky(doubles(entry))), scope(term.args[0]))
    except np.linalg.LinAlgError:
        return scope.numbers.nan


@operation("tr", "det", "diag")
def _of_matrix(term: Term, scope: Scope) -> Value:
    value = scope(term.args[0])
    if isinstance(value, Identity) and term.op != "diag":
        raise Undecided("the size of the identity matrix is not stated")
    if not isinstance(value, Block):
        return value
    if term.op == "diag":
        return blocks.diagonal(value)
    if term.op == "tr":
        return np.trace(blocks.square(value, "take the trace of"), axis1=-2, axis2=-1)
    return blocks.eliminate(blocks.square(value, "take the determinant of"), scope.numbers.tie)[1]
