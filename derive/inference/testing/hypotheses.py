"""Reading H0 and H1: what they restrict, on which side the alternative lies, and the model under each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy as sp

from derive.algebra.sums import depends, substitute
from derive.algebra.tidy import is_zero, tidy
from derive.errors import InputError, Unsolved
from derive.inference.testing.formulas import minus
from derive.inference.testing.names import as_typed
from derive.inference.testing.parameters import (
    Values,
    list_of_unknowns,
    solved_for_one,
    solved_in_turn,
    unknown_letters,
)
from derive.model.build import build_problem
from derive.model.problem import Problem
from derive.notation.ellipsis import listed
from derive.notation.joining import listing
from derive.steps import spoken
from derive.syntax import statements as s
from derive.syntax import tree as t
from derive.syntax.spelling import plain
from derive.work import Work, tree, words

H0, H1 = t.Sym("H0"), t.Sym("H1")
SIDES = {">": 1, ">=": 1, "<": -1, "<=": -1, "=": 0, "!=": 0}
OPPOSITES = {"=": "!=", ">": "<=", ">=": "<", "<": ">=", "<=": ">"}


class Claim(NamedTuple):
    """`target sign value`, with the unknown parameters on the left."""

    target: sp.Expr
    sign: str
    value: sp.Expr
    typed: t.Rel


@dataclass(frozen=True)
class Hypotheses:
    null: tuple[t.Node, ...]
    alternative: tuple[t.Node, ...]
    """Empty for `otherwise`."""
    claims: tuple[Claim, ...] = ()
    """Those of H0; none if it is a whole law."""
    restriction: Values | None = None
    """The parameters that H0, or its boundary, fixes."""
    rival: Values | None = None
    """Those that H1 fixes, if it is made of equations."""
    extra: tuple[sp.Symbol, ...] = ()
    """Free letters that H0 brings in, as in p_1 = theta^2."""
    side: int = 0
    apart: bool = False
    """Whether some values between the two belong to neither."""

    @property
    def single(self) -> Claim | None:
        return self.claims[0] if len(self.claims) == 1 else None

    @property
    def one_sided_null(self) -> bool:
        return any(claim.sign != "=" for claim in self.claims)

    def side_of(self, name: t.Sym) -> Values | tuple[t.Node, ...]:
        """The values that H0 or H1 gives the parameters, or else the laws that it states."""
        values, claims = (self.restriction, self.null) if name == H0 else (self.rival, self.alternative)
        return claims if values is None else values

    def are_simple(self, problem: Problem) -> bool:
        """Whether each hypothesis fixes the whole law."""
        if not self.claims:
            return bool(self.alternative)
        letters = set(unknown_letters(problem))
        fixed = [set(values or ()) for values in (self.restriction, self.rival)]
        return not (self.one_sided_null or self.extra) and fixed == [letters, letters]


def read_hypotheses(work: Work) -> Hypotheses:
    """Say them on the board, once."""
    if Hypotheses not in work.memory:
        found = _read(work)
        rival = _listed(found.alternative) if found.alternative else "anything else"
        work.say("Test {}: {} against {}: {}.", H0, _listed(found.null), H1, rival)
        work.memory[Hypotheses] = _within_range(found, work)
    return work.memory[Hypotheses]


def _within_range(hypotheses: Hypotheses, work: Work) -> Hypotheses:
    """Under mu >= 0, the alternative to mu = 0 has only one side."""
    claim = hypotheses.single
    if claim is None or hypotheses.side:
        return hypotheses
    sides = work.problem.signs.possible(claim.target - claim.value) - {0}
    if len(sides) != 1:
        return hypotheses
    [side] = sides
    work.say(
        "The parameter's range leaves {} one side: {}.", H1, t.Rel(claim.typed.operands, ("<>"[side > 0],))
    )
    return replace(hypotheses, side=side)


def _listed(claims: tuple[t.Node, ...]) -> t.Node:
    shown = (
        t.relation(listing(each.variables), "~", each.law) if isinstance(each, s.Distributed) else each
        for each in claims
    )
    return listing(tuple(shown))


def _read(work: Work) -> Hypotheses:
    null, alternative = (work.problem.hypotheses.get(name, ()) for name in ("H0", "H1"))
    if not null:
        raise no_null()
    laws = [isinstance(each, s.Distributed) for each in (*null, *alternative)]
    if all(laws):
        if null == alternative:
            raise overlap(alternative[0])
        return Hypotheses(null, alternative)
    if any(laws):
        raise InputError(
            "One hypothesis is a law and the other is not.",
            "State both as laws, or both by parameters.",
            null[0].span,
        )
    claims, rivals = _claims(null, work), _claims(alternative, work)
    if any(claim.sign == "!=" for claim in claims):
        raise InputError(
            "A null hypothesis cannot be that two things differ.", "Swap H0 and H1.", null[0].span
        )
    if claims[1:] and any(claim.sign != "=" for claim in claims):
        raise Unsolved("A null hypothesis with several parts must be made of equations.")
    restriction = _restriction(claims, work.problem)
    rival = (
        _restriction(rivals, work.problem) if rivals and all(each.sign == "=" for each in rivals) else None
    )
    if rival is not None and all(is_zero(substitute(c.target - c.value, rival)) for c in claims):
        raise overlap(rivals[0].typed)
    found = Hypotheses(null, alternative, claims, restriction, rival, _extra_letters(claims, work))
    if found.single is None:
        if any(SIDES[each.sign] for each in rivals):
            raise Unsolved("Against several restrictions at once, the alternative must be their opposite.")
        return found
    if not alternative:
        opposite = replace(claims[0].typed, signs=(OPPOSITES[claims[0].typed.signs[0]],))
        return replace(found, alternative=(opposite,), side=-SIDES[claims[0].sign])
    side, offset = _side(claims[0], rivals, work)
    return replace(found, side=side, apart=offset != 0)


def no_null() -> InputError:
    return InputError("There is no null hypothesis.", "Add a line such as: H0: mu = 0")


def overlap(claim: t.Node) -> InputError:
    return InputError("The hypotheses overlap.", "No value may satisfy both H0 and H1.", claim.span)


def _claims(nodes: Sequence[t.Node], work: Work) -> tuple[Claim, ...]:
    claims = [_claim(link, work) for node in nodes if not isinstance(node, t.Dots) for link in _links(node)]
    if claims and t.Dots() in nodes:
        if len({claim.value for claim in claims}) > 1:
            raise InputError(
                "It is not clear what the dots stand for.", "Write out every value.", nodes[0].span
            )
        stem = claims[0].target.name.split("_")[0] if claims[0].target.is_Symbol else ""
        named, value = {claim.target for claim in claims}, claims[0].typed.operands[1]
        rest = (
            each
            for each in unknown_letters(work.problem)
            if each not in named and each.name.split("_")[0] == stem
        )
        claims += [_claim(t.relation(tree(each), "=", value), work) for each in rest]
    return tuple(claims)


def _links(node: t.Node) -> Iterator[t.Rel]:
    match node:
        case t.Logic(operation="and", operands=parts):
            yield from (link for part in parts for link in _links(part))
        case t.Rel(operands=(t.Group(items=names), t.Group(items=values)), signs=("=",)) if len(names) == len(
            values
        ):
            yield from (t.Rel(pair, ("=",), span=node.span) for pair in zip(names, values, strict=True))
        case t.Rel(operands=operands, signs=signs) if set(signs) == {"="}:
            *others, last = listed(operands)
            yield from (t.Rel((other, last), ("=",), span=node.span) for other in others)
        case t.Rel(signs=(sign,)) if sign in SIDES:
            yield node
        case t.Rel() | t.Logic():
            raise Unsolved(spoken(words("A hypothesis of the form {} is beyond the methods here.", node)))
        case _:
            raise InputError(f"{plain(node)} is no hypothesis.", "Write one such as mu = 0.", node.span)


def _claim(typed: t.Rel, work: Work) -> Claim:
    unknowns = unknown_letters(work.problem)
    left, right = (work.reader.number(side) for side in typed.operands)
    if work.problem.is_random(left - right) or not depends(left - right, *unknowns):
        mend = list_of_unknowns(work.problem)
        raise InputError(f"{plain(typed)} is not about an unknown parameter.", mend, typed.span)
    [sign] = typed.signs
    if not depends(left, *unknowns):
        sign = sign.translate(str.maketrans("<>", "><"))
        left, right, typed = right, left, t.Rel(typed.operands[::-1], (sign,), span=typed.span)
    constant, moving = right.as_independent(*unknowns, as_Add=True)
    return Claim(left - moving, sign, constant, typed)


def shown_sides(claim: Claim, work: Work) -> tuple[t.Node, t.Node]:
    """The target and its null value, as the user typed them where that is possible."""
    left, right = claim.typed.operands
    if not depends(work.read(right), *unknown_letters(work.problem)):
        return as_typed(left, work), right
    if claim.value == 0:
        return minus(as_typed(left, work), as_typed(right, work)), tree(claim.value)
    return tree(claim.target), tree(claim.value)


def _restriction(claims: Sequence[Claim], problem: Problem) -> Values:
    gaps = (claim.target - claim.value for claim in claims)
    return solved_in_turn(gaps, unknown_letters(problem), claims[0].typed, problem)


def _extra_letters(claims: Sequence[Claim], work: Work) -> tuple[sp.Symbol, ...]:
    """A letter with no value that ties several parameters together is free under H0; mu_0 is a constant."""
    problem = work.problem
    letters = sp.Tuple(*(claim.value for claim in claims)).atoms(sp.Symbol) - {*problem.known, *problem.at}
    tying = (each for each in letters if sum(depends(claim.value, each) for claim in claims) > 1)
    return tuple(sorted((each for each in tying if not each.name.endswith("_0")), key=str))


def _side(null: Claim, rivals: Sequence[Claim], work: Work) -> tuple[int, int]:
    """On which side of its null value the alternative puts H0's target, and on which side its own boundary."""
    problem, rival = work.problem, rivals[0]
    unknowns = unknown_letters(problem)
    solved = solved_for_one(rival.target - rival.value, unknowns, problem)
    [(letter, _)] = solved.items()
    gap = tidy(substitute(null.target - null.value, solved), problem.signs)
    if rivals[1:] or depends(gap, *unknowns) or not depends(null.target, letter):
        raise InputError(
            "H0 and H1 are about different things.", "State both for the same quantity.", rival.typed.span
        )
    turn = problem.signs.sign(tidy(null.target.diff(letter) / rival.target.diff(letter), problem.signs))
    offset = problem.signs.sign(gap)
    if offset is None and (number := substitute(gap, problem.at)).is_number:
        offset = int(sp.sign(number))
        work.require(*[offset * gap > 0] * abs(offset))
    if turn is None or offset is None:
        raise Unsolved(spoken(words("The test depends on the sign of {}. State it, as in {}.", gap, gap > 0)))
    side = SIDES[rival.sign] * turn if rival.sign != "=" else offset
    touching = offset == 0 and null.sign in ("=", "<=", ">=") and rival.sign in ("=", "<=", ">=")
    reaching = offset != 0 and offset != side
    if touching or reaching or SIDES[null.sign] not in (0, -side):
        raise overlap(rival.typed)
    return side, offset


def under(hypothesis: Values | Sequence[t.Node], work: Work) -> Problem:
    """The model with these values for its parameters, or these laws for its variables, and no observations."""
    problem = work.problem
    if isinstance(hypothesis, Sequence):
        laws = [each for each in hypothesis if isinstance(each, s.Distributed)]
        added: list[s.Statement] = list(laws)
        names = {name for each in laws for name in each.names}
    else:
        added = [s.Fact(t.relation(tree(name), "=", tree(v))) for name, v in hypothesis.items()]
        names = set()
    dropped = (s.Data, s.DataFile, s.Values, s.Find)
    kept = [
        each
        for each in problem.statements
        if not isinstance(each, dropped)
        and not (isinstance(each, s.Distributed) and not names.isdisjoint(each.names))
    ]
    special = build_problem([*kept, *added], problem.heading)
    at = {
        special.symbols[name.name]: value
        for name, value in problem.at.items()
        if name.is_Symbol and name.name not in (*problem.responses, *special.definitions)
    }
    definitions = {
        **{k: v for k, v in problem.definitions.items() if v.name.name in "sS"},
        **special.definitions,
    }
    return replace(special, at=at, data=problem.covariate_data, definitions=definitions)
