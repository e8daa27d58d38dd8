"""Homework states one model in many ways. These rewrite each to the way that the builder reads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import cast

from derive.errors import InputError
from derive.notation.ellipsis import MAX_LISTED, listed
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.catalogue import family_name
from derive.syntax.spelling import plain

SPARE_INDICES = ("j", "k", "l")
ERRORS = t.Sym("epsilon", t.Sym("error"))
NOISE_LETTERS = ("e", "eps", "epsilon", "u")
Statements = list[s.Statement]

_COUNTS = [t.Sym("successes"), t.Sym("trials")]


def standard_form(statements: Iterable[s.Statement], lengths: Mapping[str, int]) -> Statements:
    """`lengths` has the number of observations under each lower-case name."""
    written = _with_successes(_with_errors_named(_pi_as_parameter(list(statements))))
    written = [_with_classes(statement, written) for statement in written]
    written = [new for statement in written for new in _members_apart(statement, written)]
    return _own_indices(_sample_for_data(written, lengths), lengths)


def names_in(nodes: Iterable[t.Node]) -> list[t.Sym]:
    return list(dict.fromkeys(part for node in nodes for part in t.walk(node) if isinstance(part, t.Sym)))


def index_of(name: t.Node, size: t.Node | None = None) -> str | None:
    """The index of a declared `X_i`; `X_1` and `mu_X` have none."""
    if isinstance(name, t.Sym) and isinstance(name.sub, t.Sym):
        return name.sub.name if size or name.sub.name in ("i", "t", *SPARE_INDICES) else None
    return None


def laws_in(statements: Statements) -> list[s.Distributed]:
    return [statement for statement in statements if isinstance(statement, s.Distributed)]


def _pi_as_parameter(statements: Statements) -> Statements:
    """Where pi is a law's whole parameter, or a mixture's weight, it is not the constant, so it is written varpi."""
    pi = t.Sym("pi")
    chances = ("Bernoulli", "Binomial", "Geometric", "NegativeBinomial")
    is_parameter = any(
        pi in law.variables
        or (family_name(law.law.name) in chances and pi in law.law.args)
        or any(
            isinstance(argument, t.Pair) and argument.key == pi
            for argument in law.law.args
            if law.law.name.lower() == "mixture"
        )
        for law in laws_in(statements)
    )
    return (
        [cast(s.Statement, t.swap(each, {pi: t.Sym("varpi")})) for each in statements]
        if is_parameter
        else statements
    )


def _with_errors_named(statements: Statements) -> Statements:
    """A sentence's "the errors" are the noise term of the one equation that has one."""
    if ERRORS not in names_in(statements):
        return statements
    sums = (each.relation.operands[-1] for each in statements if isinstance(each, s.Fact))
    noises = [
        name
        for name in names_in(each for each in sums if isinstance(each, t.Add))
        if name.name in NOISE_LETTERS and index_of(name)
    ]
    if len(noises) != 1:
        place = next(each for each in statements if ERRORS in names_in([each]))
        mend = "Name them, as in Y_i = a + b*x_i + eps_i; eps_i ~ Normal(0, sigma^2)."
        raise InputError("It is not clear which variables are the errors.", mend, place.span)
    renaming: dict[t.Node, t.Node] = {
        ERRORS: noises[0],
        replace(ERRORS, sub=t.Sym("j")): replace(noises[0], sub=t.Sym("j")),
    }
    return [cast(s.Statement, t.swap(each, renaming)) for each in statements]


def _with_successes(statements: Statements) -> Statements:
    """`7 successes in 20 trials` is a binomial count, or the sum of a Bernoulli sample."""
    written: Statements = []
    for each in statements:
        names = [setting.operands[0] for setting in each.settings] if isinstance(each, s.Values) else []
        if isinstance(each, s.Values) and names in (_COUNTS, _COUNTS[:1]):
            each = replace(each, settings=_counted(each, laws_in(statements)))
        written.append(each)
    return written


def _counted(said: s.Values, laws: list[s.Distributed]) -> tuple[t.Rel, ...]:
    counts = [law for law in laws if family_name(law.law.name) in ("Bernoulli", "Binomial")]
    names: tuple[t.Node, ...] = ()
    if len(counts) == 1 and counts[0].law.args:
        law, name = counts[0], counts[0].names[0]
        is_sample = index_of(name, law.size)
        if family_name(law.law.name) == "Bernoulli" and is_sample:
            names = (t.Reduce("sum", name), law.size or t.Sym("n"))
        elif family_name(law.law.name) == "Binomial" and not is_sample:
            keyed = {plain(e.operands[0]): e.operands[-1] for e in law.law.args if isinstance(e, t.Rel)}
            names = (
                name,
                next((keyed[key] for key in ("n", "size", "trials") if key in keyed), law.law.args[0]),
            )
    if not names:
        mend = "State one count, as in X ~ Binomial(n, p), or give each its own value, as in data X = 7."
        raise InputError("It is not clear which variable counts these successes.", mend, said.span)
    if isinstance(names[1], t.Num) and any(names[1] != each.operands[-1] for each in said.settings[1:]):
        raise InputError(f"The model has {names[1].text} trials.", "Keep one number of trials.", said.span)
    pairs = zip(said.settings, names, strict=False)
    return tuple(replace(setting, operands=(name, setting.operands[-1])) for setting, name in pairs)


def questions_in(statements: Statements) -> list[t.Node]:
    return [statement.question for statement in statements if isinstance(statement, s.Find)]


def _with_classes(statement: s.Statement, statements: Statements) -> s.Statement:
    """`X ~ Multinomial(n, p_1, p_2, p_3)` declares X_1, X_2 and X_3."""
    if not isinstance(statement, s.Distributed):
        return statement
    variables = listed(statement.variables)
    family = family_name(statement.law.name)
    if family in ("Multinomial", "Dirichlet") and len(variables) == 1 and isinstance(variables[0], t.Sym):
        items = [i for arg in statement.law.args for i in (arg.items if isinstance(arg, t.Group) else (arg,))]
        if index_of(variables[0]):
            mend = "Write X_i ~ Categorical(p_1, p_2, p_3) for the trials, or X ~ Multinomial(n, ...) for the counts."
            raise InputError(f"A {family} variable is a whole list already.", mend, statement.span)
        count = len(listed(tuple(items))) - (family == "Multinomial")
        variables = tuple(replace(variables[0], sub=t.Num(str(k))) for k in range(1, count + 1))
    return replace(statement, variables=cast("tuple[t.Sym | t.Pow, ...]", variables))


def _members_apart(statement: s.Statement, statements: Statements) -> Statements:
    """`X_1, X_2 ~ LAW` is no sample if X_3 has another law."""
    if not (isinstance(statement, s.Distributed) and isinstance(statement.size, t.Num)):
        return [statement]
    name, count = statement.names[0], int(statement.size.value)
    others = (other for law in laws_in(statements) for other in law.names if isinstance(other.sub, t.Num))
    if statement.variables != (name,) or count > MAX_LISTED or all(each.name != name.name for each in others):
        return [statement]
    members = (replace(name, sub=t.Num(str(place))) for place in range(1, count + 1))
    return [replace(statement, variables=(member,), size=None) for member in members]


def _sample_for_data(statements: Statements, lengths: Mapping[str, int]) -> Statements:
    """`X ~ LAW` with several observations, or with `X_i` in a question, is a sample from that law."""
    declared = [name for law in laws_in(statements) for name in law.names]
    members = {
        name.name
        for name in names_in(questions_in(statements))
        if name not in declared and (name.sub in (t.Sym("i"), t.Num("1"), t.Num("2")) or name.accent == "bar")
    }
    members &= {name.name for law in laws_in(statements) for name in names_in(law.variables) if not name.sub}
    members -= {each.name.name for each in statements if isinstance(each, s.Shaped)}
    several = {
        name.name
        for law in laws_in(statements)
        for name in law.variables
        if isinstance(name, t.Sym) and name.sub is None and lengths.get(name.name.lower(), 0) > 1
    }
    renaming: dict[t.Node, t.Node] = {t.Sym(name): t.Sym(name, t.Sym("i")) for name in members | several}

    def sampled(law: s.Distributed) -> s.Distributed:
        return cast(s.Distributed, t.swap(law, renaming))

    return [sampled(each) if isinstance(each, s.Distributed) else each for each in statements]


def _own_indices(statements: Statements, lengths: Mapping[str, int]) -> Statements:
    """Two samples that share an index but not a size: the later one gets the next free index."""
    sizes: dict[str, tuple[t.Node | None, int | None]] = {}
    for law in laws_in(statements):
        first = law.names[0]
        if (index := index_of(first, law.size)) is None:
            continue
        size, length = law.size, lengths.get(first.name.lower())
        known_size, known_length = sizes.setdefault(index, (size, length))
        other_size = size is not None and size != (known_size or t.Sym("n"))
        other_length = length and known_length and length != known_length
        linked = any(index_of(name) for name in names_in([law.law]))
        if (other_size or other_length) and not linked:
            spare = next(
                (letter for letter in SPARE_INDICES if t.Sym(letter) not in names_in(statements)), None
            )
            if spare is None:
                raise InputError("Samples of different sizes need different indices.", span=law.span)
            rename = _reindexer({name.name.lower() for name in law.names}, t.Sym(index), t.Sym(spare))
            return _own_indices([cast(s.Statement, rename(each)) for each in statements], lengths)
    return statements


def _reindexer(letters: set[str], old: t.Sym, new: t.Sym) -> Callable[[t.Node], t.Node]:
    def rename(node: t.Node) -> t.Node:
        if isinstance(node, t.Sym):
            return replace(node, sub=new) if node.name.lower() in letters and node.sub == old else node
        changed = t.map_children(node, rename)
        if isinstance(changed, t.Reduce) and changed.index == old and old not in names_in([changed.body]):
            return replace(changed, index=new) if new in names_in([changed.body]) else changed
        return changed

    return rename


def regression_noise(
    name: t.Sym, body: t.Node, noisy: Sequence[t.Sym]
) -> tuple[t.Node, t.Node, t.Sym] | None:
    """The signal, the scale and the noise of `Y_i = alpha + beta*x_i + sigma*eps_i`, given the random names."""
    noises = [each for each in names_in([body]) if each in noisy]
    if not (name.name.isupper() and index_of(name) and isinstance(body, t.Add) and len(noises) == 1):
        return None
    [noise] = noises
    signal = tuple(term for term in body.terms if noise not in names_in([term]))
    [term, *more] = (term for term in body.terms if term not in signal)
    core = term.operand if isinstance(term, t.Neg) else term
    is_linear = core == noise or (
        isinstance(core, t.Mul) and [f for f in core.factors if noise in names_in([f])] == [noise]
    )
    if more or not (signal and is_linear and noise.name.islower()):
        return None
    return (signal[0] if len(signal) == 1 else t.Add(signal)), t.swap(term, {noise: t.Num("1")}), noise
