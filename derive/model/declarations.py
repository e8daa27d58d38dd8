"""Reading each statement of a model into its place."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp

from derive.algebra.sums import Obs, depends, substitute
from derive.errors import InputError
from derive.model.definitions import as_definition
from derive.model.families import read_named_law
from derive.model.generating import is_generating, read_generating, two_moments, unknown_law
from derive.model.implied import constraints, implied_bounds, whole_numbers
from derive.model.law import Bound, Law
from derive.model.own_laws import FORMULA_LAWS, by_cases, is_assumption, read_law, shifted
from derive.model.problem import Variable, base_of
from derive.model.ranges import INEQUALITIES, as_interval, links_of, read_bounds, read_supports
from derive.model.spellings import index_of, names_in, regression_noise
from derive.notation.read import Reader
from derive.notation.symbols import Definition, Symbols
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.questions import QUESTIONS
from derive.syntax.spelling import plain

MOMENTS = {"E", "Var", "SD", "Cov", "Corr"}
SIZE_LETTERS = ("n", "m", "r", "s")


@dataclass
class Declarations:
    """The model as it is read, before its numbers are put in and checked."""

    statements: Sequence[s.Statement]
    symbols: Symbols
    variables: list[Variable] = field(default_factory=list)
    definitions: dict[str, Definition] = field(default_factory=dict)
    bounds: list[Bound] = field(default_factory=list)
    """The user's own."""
    law_bounds: list[Bound] = field(default_factory=list)
    relations: list[sp.Basic] = field(default_factory=list)
    """Assumptions that are no bounds: constraints and `!=`."""
    whole: list[sp.Expr] = field(default_factory=list)
    moments: list[t.Rel] = field(default_factory=list)
    probabilities: list[t.Rel] = field(default_factory=list)
    matrix_laws: list[s.Distributed] = field(default_factory=list)
    spare: dict[str, str] = field(default_factory=dict)
    """Observed letters for the variables whose own lower case is taken."""
    derived: dict[t.Sym, t.Node] = field(default_factory=dict)
    """Variables with a law and a formula too, as paired differences have. The formula gives their data."""

    @property
    def reader(self) -> Reader:
        return Reader(self.symbols, self.definitions, self._named_law)

    def _named_law(self, call: t.Call) -> sp.Basic:
        if call.name in QUESTIONS:
            raise InputError(
                f"{call.name} is a question, and cannot stand here.", "Put it after find.", call.span
            )
        return read_named_law(call, self.reader)

    def of_kind(self, kind: type) -> list:
        return [statement for statement in self.statements if isinstance(statement, kind)]

    def declared(self, word: str) -> list[tuple[t.Node, ...]]:
        return [statement.names for statement in self.of_kind(s.Declared) if statement.word == word]

    def read(self) -> Declarations:
        assumptions = [fact.relation for fact in self.of_kind(s.Fact) if not self._file(fact.relation)]
        for stated in self.of_kind(s.FunctionStated):
            self._define(Definition(stated.function.function, stated.body, stated.function.args))
        for shaped in self.of_kind(s.Shaped):
            sizes = (
                self.symbols.index(n.name) if isinstance(n, t.Sym) else self.reader.number(n)
                for n in shaped.shape
            )
            self.symbols.shapes[t.key(shaped.name)] = tuple(sizes)
        laws: list[s.Distributed] = []
        for law in self.of_kind(s.Distributed):
            shaped = any(t.key(name) in self.symbols.shapes for name in names_in([law]))
            (self.matrix_laws if shaped else laws).append(law)
        for name in (name for law in laws for name in law.variables if isinstance(name, t.Sym)):
            if definition := self.definitions.pop(t.key(name), None):
                self.derived[name] = definition.body
        self._read_indices(laws)
        for variables in dict.fromkeys(law.variables for law in laws):
            self._declare([law for law in laws if law.variables == variables])
        self._declare_by_moments()
        self._declare_by_hypotheses()
        self._responses()
        for assumption in assumptions:
            self._assume(assumption)
        self.whole += [self.reader.number(name) for names in self.declared("integer") for name in names]
        return self

    def _file(self, fact: t.Rel) -> bool:
        """Put a moment, a probability or a definition in its place."""
        first = fact.operands[0]
        if not set(fact.signs) <= {"=", ":="}:
            return False
        if isinstance(first, t.Call) and first.name in (*MOMENTS, "P"):
            pairs = [t.Rel((left, fact.operands[-1]), ("=",), span=fact.span) for left in fact.operands[:-1]]
            (self.probabilities if first.name == "P" else self.moments).extend(pairs)
            return True
        if any(isinstance(part, t.Call) and part.name == "P" for part in t.walk(first)):
            self.probabilities.append(fact)
            return True
        definitions = [as_definition(left, fact.operands[-1]) for left in fact.operands[:-1]]
        for definition in definitions if all(definitions) else ():
            self._define(definition)
        return all(definitions)

    def _define(self, definition: Definition | None) -> None:
        assert definition is not None
        name = t.key(definition.name)
        if self.definitions.setdefault(name, definition) != definition:
            raise InputError(f"{name} is defined twice.", "Keep one definition.", definition.name.span)

    def _read_indices(self, laws: list[s.Distributed]) -> None:
        indexed = [(name, law.size) for law in (*laws, *self._hypothesised()) for name in law.names]
        indexed += [(name, None) for name in names_in(self.moments) if index_of(name) in ("i", "j")]
        samples = {
            name.name: (index_of(name, size), size)
            for name, size in reversed(indexed)
            if index_of(name, size)
        }
        for index, size in samples.values():
            if index and size:
                self.symbols.sizes[index] = self._size(size)
        for letter, (index, _) in sorted(samples.items(), key=lambda item: (item[1][0], item[0])):
            assert index is not None
            if index not in self.symbols.sizes:
                taken = {size.name for size in self.symbols.sizes.values() if size.is_Symbol}
                taken |= {name.name for name in names_in(self.statements) if index_of(name)}
                free = t.Sym(next(n for n in SIZE_LETTERS if n not in taken))
                # X_i runs to n even if another sample does, unless the problem speaks of an m.
                is_first = index == "i" and free not in names_in(self.statements) and free.name == "m"
                is_first = is_first and t.Sym("n") in [size for _, size in samples.values()]
                self.symbols.sizes[index] = self._size(t.Sym("n") if is_first else free)
            self.symbols.indexed[letter] = self.symbols.indexed[self._observed_letter(letter)] = index
        self.symbols.sizes = dict(sorted(self.symbols.sizes.items()))
        for name in names_in(self.statements):
            if (
                isinstance(name.sub, t.Sym)
                and name.sub.name in ("i", *self.symbols.sizes)
                and not name.accent
            ):
                self.symbols.indexed.setdefault(name.name, name.sub.name)

    def _size(self, size: t.Node) -> sp.Expr:
        for name in names_in([size]):
            if t.key(name) not in self.definitions:
                self.symbols.index(t.key(name))
        value = self.reader.number(size)
        if value.is_number and not (value.is_Integer and value > 0):
            raise InputError("A sample's size is a whole number, 1 or more.", span=size.span)
        return value

    def _observed_letter(self, letter: str) -> str:
        """Lower case, unless some law has a parameter of that name."""
        lower = letter.lower()
        for law in self.of_kind(s.Distributed):
            own = law.law.name.lower() in FORMULA_LAWS or letter in [
                name.name for name in names_in([law.given or t.Dots()])
            ]
            used = lower in [name.name for name in names_in([law.law, *law.variables]) if not name.sub]
            if used and not own and lower != letter:
                return self._spare_letter(letter)
        return self._spare_letter(letter) if letter == "N" and self.symbols.sizes else lower

    def _spare_letter(self, letter: str) -> str:
        taken = {name.name.lower() for name in names_in(self.statements)} | set(self.spare.values())
        return self.spare.setdefault(
            letter, next((each for each in "uwvzyxt" if each not in taken), f"{letter}obs")
        )

    def _letters(self, name: t.Node, index: str | None) -> tuple[sp.Expr, sp.Expr]:
        """A declared name as a random variable and as an observed value."""
        if isinstance(name, t.Pow) and isinstance(name.base, t.Sym):
            square = self.symbols.declare(plain(name), positive=True)
            self.symbols.table[t.key(name.base)] = square ** (1 / self.reader.number(name.exponent))
            return square, square
        if not isinstance(name, t.Sym) or name.name in ("pi", "oo") and not name.sub:
            raise InputError("Only a name can have a law.", "Define it first, as in T = log(X).", name.span)
        if index is None:
            observed = name.name.lower() if name.sub else self._observed_letter(name.name)
            return self.symbols[t.key(name)], self.symbols[t.key(replace(name, name=observed))]
        position = self.symbols.index(index)
        return Obs(self.symbols[name.name], position), Obs(
            self.symbols[self._observed_letter(name.name)], position
        )

    def _variable(self, names: Sequence[t.Node], size: t.Node | None, statement: t.Node) -> Variable:
        index = index_of(names[0], size)
        symbols, observed = zip(*(self._letters(name, index) for name in names), strict=True)
        if any(set(each.bases) & set(map(base_of, symbols)) for each in self.variables):
            raise InputError(f"{plain(names[0])} has a law already.", "Keep one of them.", statement.span)
        if index is None:
            return Variable(symbols, observed, statement=statement)
        return Variable(
            symbols, observed, None, self.symbols.index(index), self.symbols.size_of(index), statement
        )

    def _declare(self, statements: list[s.Distributed]) -> None:
        first = statements[0]
        for law in self.of_kind(s.Distributed):
            for name in law.variables:
                if isinstance(name, t.Pow):
                    self._letters(name, None)
        variable = self._variable(first.variables, first.size, first)
        points = tuple(map(base_of, variable.observed))
        if len(statements) == 1 and is_generating(first.law) and first.given is None:
            found = read_generating(first.law, points, self.reader)
            variable = replace(variable, stated_generating=found)
            if found.law is None:
                self._declare_by_generating(variable, first)
                return
        cases = [self._case(statement, points) for statement in statements]
        if len(cases) > 1 and any(condition is sp.true for condition, _ in cases):
            raise InputError(f"{plain(first.variables[0])} has two laws.", "Keep one.", statements[1].span)
        law = cases[0][1] if cases[0][0] is sp.true else by_cases(cases, first)
        order = [points.index(point) for point in law.points]
        symbols, observed = (
            tuple(letters[k] for k in order) for letters in (variable.symbols, variable.observed)
        )
        self.variables.append(replace(variable, symbols=symbols, observed=observed, law=law))

    def _declare_by_generating(self, variable: Variable, statement: s.Distributed) -> None:
        """Where the law cannot be told, the rest of the model knows the variable by two moments."""
        found = variable.stated_generating
        assert found is not None
        if not set(names_in([statement.law])).isdisjoint(
            n for e in self.of_kind(s.Distributed) for n in e.names
        ):
            raise unknown_law(statement.law)
        self.variables.append(variable)
        self.moments += two_moments(found, variable.symbol, statement)
        for assumption in found.assumptions:
            self._assume(assumption)

    def _case(self, statement: s.Distributed, points: tuple[sp.Symbol, ...]) -> tuple[sp.Basic, Law]:
        """The law with its condition. In `Y | X = x ~ Normal(x, 1)`, x only names X's value."""
        call, conditions = statement.law, []
        given = statement.given
        for part in given.items if isinstance(given, t.Group) else (given,) if given else ():
            match part:
                case t.Rel(operands=(t.Sym() as name, t.Sym() as value), signs=("=",)):
                    call = replace(call, args=tuple(t.swap(arg, {value: name}) for arg in call.args))
                case t.Sym(name=letter) if letter.isupper():
                    call = replace(
                        call,
                        args=tuple(t.swap(a, {replace(part, name=letter.lower()): part}) for a in call.args),
                    )
                case t.Rel():
                    conditions.append(self.reader.condition(part))
        if is_generating(call):
            found = read_generating(call, points, self.reader)
            if (law := found.law) is None:
                raise unknown_law(call)
            for assumption in found.assumptions:
                self._assume(assumption)
        else:
            law = read_law(call, points, self.reader)
        self._confirm_support(law, statement.ranges)
        self.law_bounds += implied_bounds(law, call, self.reader)
        self.whole += whole_numbers(law)
        self.relations += constraints(law, call)
        if call.name.lower() in FORMULA_LAWS:
            letters = [*points, *(sp.Symbol(letter) for letter in "xytuzk")]
            for node in links_of(call.args[1:]):
                if is_assumption(node, letters):
                    self._assume(node)
        return sp.And(*conditions), law

    def _confirm_support(self, law: Law, typed: Sequence[t.Node]) -> None:
        """`X ~ Geometric(p), x = 0, 1, ...` means another law than the family's."""
        links = list(links_of(typed))
        ranges = [link for link in links if not is_assumption(link, law.points)]
        for assumption in (link for link in links if link not in ranges):
            self._assume(assumption)
        for meant in read_supports(law.points, ranges, self.reader, law.discrete)[1][:1] if ranges else ():
            if (meant.lower, meant.upper) != (law.support.lower, law.support.upper):
                mend = "Write the law that is meant with pdf(...) or pmf(...), or leave the range out."
                raise InputError(f"This family's support is {plain(law.ranges[0])}.", mend, typed[0].span)

    def _declare_by_moments(self) -> None:
        for fact in self.moments:
            question = fact.operands[0]
            assert isinstance(question, t.Call)
            names = [name for name in names_in(question.args) if t.key(name) not in self.definitions]
            values = {name for other in self.moments for name in _constants_in(other.operands[1])}
            random = [name for name in names if name.name[0].isupper() and name not in values]
            for name in random or [name for name in names if index_of(name)] or names[:1]:
                if name.name in self.symbols.indexed:
                    name = t.Sym(name.name, t.Sym(self.symbols.indexed[name.name]))
                letter = name.name if index_of(name) else t.key(name)
                if not any(letter in map(str, each.bases) for each in self.variables):
                    self.variables.append(self._variable([name], None, fact))
            if question.name in ("Var", "SD"):
                self.law_bounds.append(Bound(self.reader.number(fact.operands[1]), True, fact))
            elif question.name == "Corr":
                value = self.reader.number(fact.operands[1])
                self.law_bounds += [Bound(1 - value, True, fact), Bound(1 + value, True, fact)]

    def _declare_by_hypotheses(self) -> None:
        """A variable whose only laws are those of H0 and H1."""
        for claim in self._hypothesised():
            name = claim.names[0]
            if not any(
                (name.name if index_of(name) else t.key(name)) in map(str, each.bases)
                for each in self.variables
            ):
                self.variables.append(self._variable(claim.variables, claim.size, claim))

    def _hypothesised(self) -> list[s.Distributed]:
        claims = (claim for each in self.of_kind(s.Hypothesis) for claim in each.claims)
        return [claim for claim in claims if isinstance(claim, s.Distributed)]

    def _responses(self) -> None:
        """In `Y_i = signal + eps_i` the response is what is observed, so it takes the noise's place."""
        for name, definition in list(self.definitions.items()):
            noisy = {
                t.Sym(each.bases[0].name, t.Sym(each.index.name)): each
                for each in self.variables
                if each.index
            }
            parts = regression_noise(definition.name, definition.body, list(noisy))
            if parts is None:
                continue
            signal, factor, noise = parts
            scale = self.reader.number(factor)
            error, facts = noisy[noise], [fact for fact in self.moments if noise in names_in([fact])]
            plain_facts = all(
                fact.operands[0] in (t.Call("E", (noise,)), t.Call("Var", (noise,))) for fact in facts
            )
            if error.law is None and not (plain_facts and scale == 1):
                continue
            del self.definitions[name]
            self.variables.remove(error)
            self.symbols.indexed[definition.name.name.lower()] = self.symbols.indexed[noise.name]
            response = self._variable([definition.name], None, error.statement or noise)
            law = error.law and shifted(
                error.law, self.reader.number(signal), scale, base_of(response.observed[0])
            )
            typed = s.Distributed(
                (definition.name,), t.Call("", (t.Add((signal, factor)), error.statement or noise))
            )
            self.variables.append(replace(response, law=law, statement=typed))
            if not (scale.is_number or scale.has(Obs)):
                self.law_bounds.append(Bound(-scale if scale.could_extract_minus_sign() else scale, False))
            gap = t.Add((definition.name, t.Neg(signal)))
            self._define(Definition(noise, gap if scale == 1 else t.Div(gap, factor)))
            for fact in facts:
                question, value = fact.operands
                if question == t.Call("E", (noise,)):
                    value = signal if value == t.Num("0") else t.Add((signal, value))
                restated = t.relation(t.swap(question, {noise: definition.name}), "=", value)
                self.moments[self.moments.index(fact)] = restated

    def _assume(self, fact: t.Node) -> None:
        match fact:
            case t.Rel(
                operands=(name, t.Sym(name="N" | "Z" | "Naturals" | "Integers" as numbers)), signs=("in",)
            ):
                self.whole.append(self.reader.number(name))
                self.bounds += [Bound(self.whole[-1], True, fact)] * (numbers[0] == "N")
            case t.Rel(signs=signs) if INEQUALITIES.issuperset(signs) or _is_interval(fact):
                self.bounds += (
                    each for bound in read_bounds(fact, self.reader) for each in as_interval(bound)
                )
            case _:
                relation = self.reader.condition(fact)
                if relation is sp.false:
                    raise InputError("This cannot hold.", "Mend or remove it.", fact.span)
                self.relations += [part for part in sp.And.make_args(relation) if part is not sp.true]

    def declare_sample(self, letter: str) -> str:
        """A sample with data and no law. Returns its observed letter."""
        index = self.symbols.indexed[letter]
        self.variables.append(self._variable([t.Sym(letter, t.Sym(index))], None, t.Sym(letter)))
        observed = base_of(self.variables[-1].observed[0]).name
        self.symbols.indexed[observed] = index
        return observed

    def assumptions(self) -> tuple[sp.Basic, ...]:
        """The algebra is done inside a family's range, so its ends are left open where they can be."""
        random = [base for variable in self.variables for base in variable.bases]
        inner = [
            replace(b, closed=b.closed and (depends(b.quantity, *random) and not self._prior_only(b)))
            for b in self.law_bounds
        ]
        stated = [bound.relation for bound in (*self.bounds, *inner) if bound.quantity.free_symbols]
        return tuple(dict.fromkeys((*stated, *self.relations)))

    def _prior_only(self, bound: Bound) -> bool:
        """Whether every random letter in the bound is continuous, and so never on an end."""
        mentioned = [each for each in self.variables if depends(bound.quantity, *each.bases)]
        return all(each.law and not each.law.discrete for each in mentioned)

    def put(self, values: dict[sp.Basic, sp.Basic]) -> None:
        """Replace symbols in the bounds, once their values are known."""
        for bounds in (self.bounds, self.law_bounds):
            bounds[:] = [replace(bound, quantity=substitute(bound.quantity, values)) for bound in bounds]


def _is_interval(fact: t.Rel) -> bool:
    return fact.signs == ("in",) and getattr(fact.operands[1], "brackets", "") != "{}"


def _constants_in(value: t.Node) -> Iterator[t.Sym]:
    """The X of `sigma_X` or of `E[X]` is none."""
    if isinstance(value, t.Sym):
        yield value
    elif not (isinstance(value, t.Call) and value.name in QUESTIONS):
        for child in t.children(value):
            yield from _constants_in(child)
