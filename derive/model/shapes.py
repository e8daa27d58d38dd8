"""What a model in matrices leaves unsaid: the response's shape, the design's, and the law behind an error term."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import sympy as sp

from derive.algebra.matrices.values import Matrix, diagonal, entries_in, entrywise, identity
from derive.errors import InputError
from derive.model.spellings import index_of, names_in, questions_in
from derive.notation.arrange import arrange
from derive.notation.matrices import MatrixReader, by_entries
from derive.notation.matrix_layout import show
from derive.notation.read import Reader
from derive.notation.symbols import Definition, Symbols
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import family_name
from derive.syntax.spelling import plain

Statements = list[s.Statement]


def with_shapes(statements: Sequence[s.Statement]) -> Statements:
    written = _named_parameters(list(statements))
    if not _shapes(written):
        _refuse_unshaped(written)
        return written
    written = _with_covariances(_with_designs(_response_for_noise(_laws_for_moments(written))))
    for fact in (each for each in written if isinstance(each, s.Fact)):
        _refuse_matrix_fact(fact, _shapes(written))
    _refuse_unshaped(written)
    laws = [each for each in written if isinstance(each, s.Distributed)]
    # A prior's variable is declared already, so one pass finds every response.
    for law in laws:
        completed = _completed(law, _reader(written))
        written = [new for each in written for new in (completed if each is law else [each])]
    return written


def _shapes(statements: Statements) -> dict[str, tuple[t.Node, ...]]:
    return {t.key(each.name): each.shape for each in statements if isinstance(each, s.Shaped)}


def _named_parameters(statements: Statements) -> Statements:
    """`X ~ Normal((1, 2), [[2, 1], [1, 3]])` gives its mean and covariance names, and their numbers by `at`."""
    for law in statements:
        match law:
            case s.Distributed(
                variables=(t.Sym() as name,), law=t.Call(args=(t.Group() as mean, t.Matrix() as covariance))
            ) if family_name(law.law.name) == "Normal":
                names = (t.Sym("mu", t.Sym(name.name)), t.Sym("Sigma", t.Sym(name.name)))
                size = t.Num(str(len(mean.items)))
                settings = (t.relation(names[0], "=", mean), t.relation(names[1], "=", covariance))
                added = [
                    s.Shaped(names[0], (size,)),
                    s.Shaped(names[1], (size, size)),
                    s.Values("at", settings, span=law.span),
                    replace(law, law=replace(law.law, args=names)),
                ]
                statements = [new for each in statements for new in (added if each is law else [each])]
    return statements


def _definitions(statements: Statements) -> list[tuple[s.Fact, t.Sym, t.Node]]:
    facts = (
        each for each in statements if isinstance(each, s.Fact) and each.relation.signs in (("=",), (":=",))
    )
    return [
        (fact, name, fact.relation.operands[1])
        for fact in facts
        if isinstance(name := fact.relation.operands[0], t.Sym)
    ]


def _reader(statements: Statements) -> MatrixReader:
    symbols = Symbols()
    scalars = Reader(
        symbols, {t.key(name): Definition(name, body) for _, name, body in _definitions(statements)}
    )
    for size in names_in(size for shape in _shapes(statements).values() for size in shape):
        symbols.index(t.key(size))
    symbols.shapes.update(
        {name: tuple(map(scalars.number, shape)) for name, shape in _shapes(statements).items()}
    )
    return MatrixReader(scalars)


def _laws_for_moments(statements: Statements) -> Statements:
    """A normal law stands in for `E[Y] = m, Var[Y] = V`. It keeps the second's place, by which it is known."""
    facts: dict[tuple[str, t.Node], s.Fact] = {}
    for each in statements:
        match each:
            case s.Fact(
                relation=t.Rel(
                    operands=(t.Call(name=name, args=(t.Sym() as vector,), given=None), _), signs=("=",)
                )
            ):
                facts[name.replace("Cov", "Var"), vector] = each
    for (name, variable), spread in facts.items():
        centre, used = facts.get(("E", variable)), names_in([spread])
        if (
            name == "Var"
            and centre
            and any(
                each in (t.Sym("I"), *_squares(statements)) or t.key(each) in _shapes(statements)
                for each in used
            )
        ):
            assert isinstance(variable, t.Sym)
            law = t.Call(
                "Normal", (centre.relation.operands[1], spread.relation.operands[1]), span=spread.span
            )
            stand_in = s.Distributed((variable,), law, span=spread.span)
            statements = [stand_in if each is spread else each for each in statements if each is not centre]
    return statements


def _refuse_matrix_fact(fact: s.Fact, shapes: Mapping[str, object]) -> None:
    defines = isinstance(fact.relation.operands[0], t.Sym | t.Apply) and fact.relation.signs[0] in ("=", ":=")
    if not defines and any(t.key(name) in shapes for name in names_in([fact])):
        mend = (
            "Declare a matrix `symmetric` or `positive definite`, or bound a vector's entries, as in w_i > 0."
        )
        raise InputError("This cannot be assumed of a vector or a matrix.", mend, fact.span)


def _squares(statements: Statements) -> list[t.Sym]:
    """The letters with no shape that are declared `symmetric` or `positive definite`."""
    squares = (
        e for e in statements if isinstance(e, s.Declared) and e.word in ("symmetric", "positive definite")
    )
    settled = {*_shapes(statements), *(t.key(name) for _, name, _ in _definitions(statements))}
    return [name for name in names_in(squares) if t.key(name) not in settled]


def _given_rows(statements: Statements) -> list[t.Node]:
    """The letters whose numbers are a matrix."""
    settings = (each.operands for line in statements if isinstance(line, s.Values) for each in line.settings)
    data = (each for each in statements if isinstance(each, s.Data))
    return [
        *(sides[0] for sides in settings if isinstance(sides[-1], t.Matrix)),
        *(each.name for each in data if any(isinstance(item, t.Matrix) for item in each.items)),
    ]


def _with_covariances(statements: Statements) -> Statements:
    """A matrix with no shape in a normal law's covariance is as wide as the vector is long."""
    matrices = (*_squares(statements), *_given_rows(statements))
    for law in (each for each in statements if isinstance(each, s.Distributed)):
        if family_name(law.law.name) != "Normal" or len(law.law.args) != 2:
            continue
        (mean, covariance), shapes = law.law.args, _shapes(statements)
        names = names_in([covariance])
        unshaped = [each for each in names if each in matrices and t.key(each) not in shapes]
        if not unshaped or isinstance(mean, t.Rel):
            continue
        rows = shapes.get(t.key(law.names[0]))
        if (
            rows is None
            and (centre := _reader(statements).read(mean)).is_vector
            and centre.shape[0] is not None
        ):
            rows = (arrange(centre.shape[0]),)
        # In A*V*A', V need not have the vector's length.
        if rows and all(shapes.get(t.key(each), rows * 2) == rows * 2 for each in names):
            statements = [*(s.Shaped(each, rows * 2) for each in unshaped), *statements]
    return statements


def _refuse_unshaped(statements: Statements) -> None:
    """A `positive definite` letter with no shape would be a number in every question."""
    for name in _squares(statements) if questions_in(statements) else ():
        mend = f"Add: {plain(name)} matrix(n, n). Of a number, write {plain(name)} > 0."
        raise InputError(f"{plain(name)} has no shape.", mend, name.span)


def _response_for_noise(statements: Statements) -> Statements:
    """`Y = X*beta + eps` with a centred normal `eps` gives Y the law, and makes `eps` the difference."""
    for fact, name, body in _definitions(statements):
        for law in (each for each in statements if isinstance(each, s.Distributed)):
            noise, arguments = law.names[0], law.law.args
            centred = family_name(law.law.name) == "Normal" and arguments[:1] == (t.Num("0"),)
            if not (centred and isinstance(body, t.Add) and noise in body.terms and name.name in ("Y", "y")):
                continue
            rest = tuple(term for term in body.terms if term != noise)
            signal = rest[0] if len(rest) == 1 else t.Add(rest)
            if noise in names_in([signal]) or not any(
                t.key(each) in _shapes(statements) for each in names_in([signal])
            ):
                continue
            response = replace(law, variables=(name,), law=replace(law.law, args=(signal, *arguments[1:])))
            difference = s.Fact(t.relation(noise, "=", t.Add((name, t.Neg(signal)))), span=fact.span)
            kept = (each for each in statements if not (isinstance(each, s.Shaped) and each.name == noise))
            return [response if each is fact else difference if each is law else each for each in kept]
    return statements


def _with_designs(statements: Statements) -> Statements:
    """`x_i'*beta` makes x_i a row of an n-row matrix X, and the other indexed letters vectors of that length."""
    shapes, added = _shapes(statements), list[s.Statement]()
    rows: t.Node = t.Sym("n")
    for node in (part for each in statements for part in t.walk(each) if isinstance(part, t.Mul)):
        for left, right in zip(node.factors, node.factors[1:], strict=False):
            if not (isinstance(left, t.Call) and left.name == "transpose"):
                continue
            for row, vector in ((left.args[0], right), (right, left.args[0])):
                if (
                    isinstance(row, t.Sym)
                    and index_of(row)
                    and isinstance(vector, t.Sym)
                    and t.key(vector) in shapes
                ):
                    shape = shapes.setdefault(row.name.upper(), (rows, shapes[t.key(vector)][0]))
                    rows = shape[0]
                    added.append(s.Shaped(t.Sym(row.name.upper()), shape))
    defined = {name.name for _, name, _ in _definitions(statements)}
    for name in names_in(statements) if added else ():
        if (
            name.sub == t.Sym("i")
            and name.name not in (*shapes, *defined)
            and len(shapes.get(name.name.upper(), ())) < 2
        ):
            added.append(s.Shaped(t.Sym(name.name), (rows,)))
    return statements + [each for each in dict.fromkeys(added) if each not in statements]


def _completed(law: s.Distributed, reader: MatrixReader) -> Statements:
    """The law with its variable's shape, and for a normal one with its covariance as a matrix."""
    name, call = law.variables[0], reader.written_out(law.law)
    assert isinstance(call, t.Call)
    if not any(t.key(each) in reader.shapes for each in names_in([name, call])):
        return [law]
    if (
        len(law.variables) > 1
        or not call.args
        or not isinstance(name, t.Sym)
        or family_name(call.name) is None
    ):
        raise InputError(
            "A vector takes one named law, such as Y ~ Normal(X*beta, sigma^2*I).", span=law.span
        )
    whole = replace(name, sub=None) if index_of(name) else name
    values = [reader.read(each.operands[1] if isinstance(each, t.Rel) else each) for each in call.args]
    length = _length(whole, call, values, reader)
    added: Statements = [
        s.Shaped(each, (arrange(length),)) for each in dict.fromkeys([whole, *_observed(whole, reader)])
    ]
    if isinstance(mean := call.args[0], t.Sym) and values[0].is_number and not values[-1].is_number:
        added.append(s.Shaped(mean, (arrange(length),)))
    if index_of(name) and not all(each.shape[1] == 1 for each in values):
        raise InputError(
            "A sample of vectors cannot be stated.",
            f"State one vector, as in {name.name} ~ Normal(mu, Sigma).",
            law.span,
        )
    if index_of(name):
        values = [_for_all_rows(each, length) for each in values]
        call = replace(call, args=tuple(map(_with_value, call.args, map(show, values))))
    if family_name(call.name) == "Normal" and len(values) == 2:
        spread = values[1]
        if spread.shape[1] == 1 and length != 1 and not isinstance(call.args[1], t.Rel):
            spread = diagonal(spread) if spread.is_vector else identity().scaled(spread.number)
            call = replace(call, args=(call.args[0], show(spread)))
        scale = spread.terms[0].scale if len(spread.terms) == 1 else sp.S.One
        letters = sorted((each for each in scale.free_symbols if type(each) is sp.Symbol), key=str)
        added += [
            s.Fact(t.relation(arrange(each), ">", t.Num("0"))) for each in letters if not scale.has(sp.Add)
        ]
    return [replace(law, variables=(whole,), law=call, size=None), *added]


def _for_all_rows(parameter: Matrix, length: sp.Expr) -> Matrix:
    general = by_entries(parameter.entry)
    return entrywise(general, length) if entries_in(general) else parameter


def _with_value(argument: t.Node, value: t.Node) -> t.Node:
    return t.relation(argument.operands[0], "=", value) if isinstance(argument, t.Rel) else value


def _observed(name: t.Sym, reader: MatrixReader) -> list[t.Sym]:
    lower = replace(name, name=name.name.lower())
    return [] if t.key(lower) in reader.scalars.definitions else [lower]


def _length(name: t.Sym, call: t.Call, values: list[Matrix], reader: MatrixReader) -> sp.Expr:
    """The one length on which the variable and all its parameters agree."""
    found = {plain(name): reader.shapes[t.key(name)]} if t.key(name) in reader.shapes else {}
    for place, (node, value) in enumerate(zip(call.args, values, strict=True)):
        if value.is_number:
            entries = [held.matrix for held in entries_in(by_entries(value.number))]
            found |= {plain(node): entries[0].shape[:1]} if entries else {}
        elif value.shape[0] is not None:
            is_covariance = (
                place == 1 and family_name(call.name) == "Normal" and value.shape[0] == value.shape[1]
            )
            found[plain(node)] = value.shape[:1] if value.is_vector or is_covariance else value.shape
    if not found and not values[0].terms:
        raise InputError(
            f"The length of {plain(name)} is not known.", f"Add: {plain(name)} vector(n)", call.span
        )
    if not found:
        return sp.S.One
    if len(set(found.values())) > 1 or any(len(shape) > 1 for shape in found.values()):
        sizes = "; ".join(f"{text} has size {' by '.join(map(str, shape))}" for text, shape in found.items())
        raise InputError(
            f"The sizes do not fit a law for a vector: {sizes}.", "Give them one length.", call.span
        )
    return next(iter(found.values()))[0]
