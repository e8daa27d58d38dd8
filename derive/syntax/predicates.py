"""A subject, a verb and a description: `X and Y are independent Poisson variables with means 2 and 3`."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import pairwise

from derive.syntax.laws import read_law
from derive.syntax.patterns import Tokens, filled, fits, joined, match, outer, parted, written
from derive.syntax.phrasebook.grammar import DRAWN, FACT, INDICES, LIST, NAME, SIZE, UNITS, VERB
from derive.syntax.tokens import Token
from derive.syntax.vocabulary import RELATIONS
from derive.syntax.wording import after, bracketed, first_of, listed, spelled, without

_LINK = re.compile(f"{VERB}|iid|independent|uncorrelated|fixed")
_TRAITS = {
    "independent": "(mutually |statistically )?independent(ly)?( of (each other|(1|one) another))?",
    "iid": "iid",
    "identical": "identically|same|common|copies of",
    "conditional": "conditionally",
    "discrete": "discrete(?! uniform)",
    "uncorrelated": "(pairwise |mutually )?uncorrelated",
    "disjoint": "mutually exclusive|(pairwise |mutually )?disjoint",
    "sample": "samples?",
    "events": "events?",
    "positive definite": "positive definite",
    "positive": "(strictly )?positive",
    "nonnegative": "non ?negative",
    "integer": "integers?",
    **{
        word: f"{word}(?! (mean|variance|standard|rate|scale|shape|parameters? [a-z]))"
        for word in ("known", "unknown", "symmetric")
    },
}
_FILLER = (
    f"{VERB}|{DRAWN}|{UNITS}|an?(?= [a-z0-9])(?! (and|x|by) )|the|simple|random|randomly|at random|from|distributed"
    f"|as|and|,"
    "|according to|(probability )?distributions?(?! function)|variables?|populations?|with|whose|following"
    "|each|both|all|continuous|single|sequence( of)?|given by|as follows|:|jointly distributed|in (a|the) sample "
    "space( s| omega)?|on(?= an? )|which|hat t|assumed|to be"
    "|fixed|constants?(?! variance)|parameters?(?! [a-z0-9])|errors|real|valued|numbers?|some|non ?random"
    "|(infinite|large) (?=population)\\S+"
)
_NOT_OF_VARIABLES = ("known", "unknown", "integer", "symmetric", "positive definite")
_SIZE = rf"(of size|of(?= \S+( = \S+)? {UNITS})) (?P<size>{SIZE})( <rest>)?"
_COUNT = rf"(?P<size>[0-9]+|[nm]) (?P<rest>(independent|iid|random|events|disjoint|mutually|{UNITS})( .+)?)"
_CHANCE = r"((takes|assumes) (on )?)?(is |equals |= )?(the value )?<value>( ,)? (with probability <chance>|otherwise)"
PREDICATE_PATTERNS = (_LINK.pattern, *_TRAITS.values(), _FILLER, _SIZE, _CHANCE)


@dataclass
class _Description:
    subjects: list[Tokens]
    given: Tokens
    place: Token
    traits: set[str] = field(default_factory=set)
    size: Tokens = field(default_factory=list)
    clauses: list[Tokens] = field(default_factory=list)

    @property
    def is_sample(self) -> bool:
        return any(map(_is_sample, self.subjects))

    def line(self, template: str, **slots: Tokens) -> Tokens:
        return filled(template, slots, self.place)


def described(tokens: Tokens) -> list[Tokens] | None:
    """The statements that such a sentence makes."""
    links = outer(tokens, lambda token: token.is_sign("~") or _LINK.fullmatch(token.text))
    if any(token.is_name("probability") for token in tokens) and (by_chance := _by_chance(tokens)):
        return [by_chance]
    if not links or links[0] == 0:
        return None
    link, subject = tokens[links[0]], tokens[: links[0]]
    bar = next(iter(outer(subject, lambda token: token.is_sign("|") or token.is_name("given"))), len(subject))
    if outer(subject[:bar], lambda token: token.is_sign(*RELATIONS)) or not bar:
        return _after_signs(subject, tokens[links[0] :])
    said = _Description(_subjects(subject[:bar]), subject[bar + 1 :], link)
    rest = _read_traits(tokens[links[0] + link.is_sign("~") :], said)
    if not _settle_size(said):
        return None
    rest, indices = _without_indices(rest)
    if not rest or rest[0].is_name("where") or _is_fact(rest):
        is_cut_short = link is tokens[-1] and link.style != "worded" and re.fullmatch(VERB, link.text)
        is_empty = link.is_sign("~") or is_cut_short or (link.is_name("has", "have") and not rest)
        is_said = not is_empty and fits(rf"{LIST}( ,)?( (\||given) .+)?", subject)
        return _declarations(without("where", rest), said) if is_said else None
    if said.traits & {"events", "disjoint"} or (
        not said.is_sample and fits("probabilit(y|ies) (?!density|mass|function|of success).+", rest)
    ):
        return _probabilities(rest, said)
    return _distributed(rest, indices, said)


def _after_signs(before: Tokens, rest: Tokens) -> list[Tokens] | None:
    """`a > 0, X ~ chi-square(a)`."""
    joints = outer(before, lambda token: token.is_sign(",", "and") or token.is_name("where", "with"))
    if not joints or not fits(NAME, subject := before[joints[-1] + 1 :]) or not rest[0].is_sign("~"):
        return None
    if len(joints) > 1 and not outer(
        before[joints[-2] : joints[-1]], lambda token: token.is_sign(*RELATIONS)
    ):
        return None
    found = described([*subject, *rest])
    return found and [[*before[: joints[-1] + 1], *found[0]], *found[1:]]


def _subjects(tokens: Tokens) -> list[Tokens]:
    """`X_1, ..., X_n` is one subject, and so is `X_1, X_2, ...`."""
    if fits(r"\\?\{", tokens):
        tokens = tokens[1:-1]
    if not any(token.is_sign("...") for token in tokens):
        return listed(tokens)
    samples = parted(tokens, "and")
    if not all(any(token.is_sign("...") for token in each) for each in samples):
        return [joined(listed(tokens), tokens[0])]
    endless = r"(?P<letter>\S+) _ \S+ , .*\.\.\.( ,)?"
    return [
        filled("<letter>_i", found, each[0])
        if (found := match(endless, each))
        else joined(listed(each), each[0])
        for each in samples
    ]


def _is_sample(subject: Tokens) -> bool:
    return any(token.is_sign("...") for token in subject) or bool(
        re.search("_([ijkt]|error)$", spelled(subject))
    )


def _read_traits(rest: Tokens, said: _Description) -> Tokens:
    while rest:
        if rest[0].text[0].isupper() or (len(rest) > 1 and rest[1].is_sign("(") and not rest[1].gap):
            break
        trait, left = first_of(_TRAITS, rest)
        if trait:
            said.traits.add(trait)
        elif not said.size and (found := match(_SIZE, rest) or match(_COUNT, rest)):
            said.size, left = found["size"], found.get("rest", [])
        elif (filler := after(_FILLER, rest)) is not None:
            left = filler
        else:
            break
        rest = left
    said.traits |= {"independent", "identical"} if "iid" in said.traits else set()
    return rest


def _settle_size(said: _Description) -> bool:
    """Whether the size that is said agrees with the subject."""
    if "sample" in said.traits:
        said.subjects = [
            said.line("<X>_i", X=each) if len(each) == len(said.subjects) == 1 else each
            for each in said.subjects
        ]
    if not said.size:
        return True
    *names, size = parted(said.size, "=")
    said.clauses += [said.size] * len(names)
    if not said.is_sample:
        return spelled(size) == str(len(said.subjects))
    for rank, subject in enumerate(said.subjects):
        letter = names[0] if names else size if size[0].kind == "name" else written("n", size[0])
        end = _last_index(subject) or letter
        if not _last_index(subject) and spelled(end) != "n":
            said.subjects[rank] = said.line("<X>_1, ..., <X>_{<n>}", X=subject[:1], n=end)
        if spelled(end) in map(spelled, (*names, size)):
            continue
        name, number = (size, end) if spelled(end).isdigit() else (end, size)
        if spelled(name).isdigit():
            return False
        said.clauses.append(said.line("<name> = <number>", name=name, number=number))
    return True


def _last_index(subject: Tokens) -> Tokens:
    return (match(r".* \.\.\. , \S+ _ <end>", subject) or {}).get("end", [])


def _without_indices(rest: Tokens) -> tuple[Tokens, Tokens]:
    """A closing `i = 1, ..., n`, unless it is the range of a mass function."""
    has_dots = any(token.is_sign("..", "...") for token in rest[-8:])
    found = match(f"<rest> (,|for|, for) {INDICES}", rest) if has_dots else None
    if not found:
        return rest, []
    is_index = any(a.is_sign("_") and b.text == found["indices"][0].text for a, b in pairwise(rest))
    has_formula = fits(r"(\S+ )*(\( =|pmf|function) .*", found["rest"])
    return (found["rest"], found["indices"]) if is_index or not has_formula else (rest, [])


def _is_fact(tokens: Tokens) -> bool:
    if not outer(tokens, lambda token: token.is_sign(*RELATIONS)):
        return False
    return not tokens[0].is_sign("(") and fits(
        rf"({FACT}.* [=<>]+|(?!mean|[fFpg] _ \S+ \(){NAME} (~|[=<>]+)) .+|(pmf|probability( mass)? function)( given "
        rf"by)? P \( = .+",
        tokens,
    )


def _declarations(facts: Tokens, said: _Description) -> list[Tokens] | None:
    """What is said with no law."""
    names = joined(said.subjects, said.place)
    facts = without("pmf|probability|mass|function|given|by", facts)
    is_shared = "identical" in said.traits and not said.is_sample
    if (
        said.given
        or is_shared
        or "conditional" in said.traits
        or (said.is_sample and fits(r"P \( = .+", facts))
    ):
        law = _mass_function(facts, said) if facts else None
        return _distributed(law, [], said) if law else None
    found = _about_values(said)
    if "disjoint" in said.traits:
        found.append(said.line("<X> disjoint", X=names))
    if "independent" in said.traits and (len(said.subjects) > 1 or not said.is_sample):
        found.append(said.line("<X> independent", X=joined(map(_member, said.subjects), said.place)))
    for end in map(_last_index, said.subjects) if facts or "sample" in said.traits else ():
        if spelled(end).isdigit() and facts:
            found.append(said.line("n = <end>", end=end))
        elif spelled(end) not in ("", "n"):
            return None
    return [*found, *said.clauses, *([facts] if facts else [])]


def _member(subject: Tokens) -> Tokens:
    is_listed = any(token.is_sign("...") for token in subject)
    return filled("<X>_i", {"X": subject[:1]}, subject[0]) if is_listed else subject


def _about_values(said: _Description) -> list[Tokens]:
    members = list(map(_member, said.subjects))
    templates = {"positive": "<X> > 0", "nonnegative": "<X> >= 0"}
    templates |= {
        word: f"<X> {word}" for word in ("known", "unknown", "integer", "symmetric", "positive definite")
    }
    found = [
        said.line(text, X=each)
        for trait, text in templates.items()
        if trait in said.traits
        for each in members
    ]
    if "uncorrelated" in said.traits:
        pairs = [(each, other) for rank, each in enumerate(members) for other in members[rank + 1 :]]
        pairs += [(each, said.line("<X>_j", X=each[:1])) for each in members if _is_sample(each)]
        found += [said.line("Cov[<X>, <Y>] = 0", X=each, Y=other) for each, other in pairs]
    return found


def _mass_function(facts: Tokens, said: _Description) -> Tokens | None:
    """`P(X = x) = ..., x = 0, 1, ...` or `P(X_i = 0) = ... and P(X_i = 1) = ...`, said of a sample."""
    rows, letter = list[Tokens](), re.escape(said.subjects[0][0].text)
    for piece in listed(facts):
        *events, mass = parted(piece, "=")
        for event in events or [[]]:
            point = (
                match(rf"({letter}( _ \S+)?|{letter.lower()}i) = <value>", event[2:-1])
                if fits(r"P \(", event)
                else None
            )
            if not point:
                return None
            if not rows and len(point["value"]) == 1 and point["value"][0].kind == "name":
                return bracketed("pmf", [facts[len(event) + 1 :]], said.place)
            rows.append(said.line("<value>: <mass>", value=point["value"], mass=mass))
    return bracketed("pmf", rows, said.place)


def _probabilities(rest: Tokens, said: _Description) -> list[Tokens] | None:
    found = match("(respective )?probabilit(y|ies)( of)? <values>(( ,)? respectively)?", rest)
    values = listed(found["values"]) if found else []
    declared = _declarations([], said)
    if (
        len(values) not in (1, len(said.subjects))
        or declared is None
        or said.is_sample
        or _about_values(said)
    ):
        return None
    pairs = zip(said.subjects, values * len(said.subjects), strict=False)
    return [*declared, *(said.line("P(<A>) = <p>", A=event, p=value) for event, value in pairs)]


def _distributed(rest: Tokens, indices: Tokens, said: _Description) -> list[Tokens] | None:
    end = next(iter(outer(rest, lambda token: token.is_name("where"))), len(rest))
    end = len(rest) if end < len(rest) and _has_formula(rest[:end]) else end
    found = read_law(rest[:end], said.subjects, said.is_sample)
    if not found or not said.traits.isdisjoint(_NOT_OF_VARIABLES):
        return None
    if "discrete" in said.traits and any(map(_is_interval, found.laws)):
        return None
    subjects, are_independent = said.subjects, "independent" in said.traits
    if found.is_joint and (are_independent or "uncorrelated" in said.traits):
        return None
    if found.is_joint and len(subjects) > 1:
        subjects = [bracketed("", subjects, said.place)]
    elif len(found.laws) == 1 and not said.is_sample:
        subjects = [joined(subjects, said.place)]
    template = "<X>" + " | <given>" * bool(said.given) + " ~" + " iid" * are_independent + " <law>"
    lines = [
        said.line(
            template + ", <indices>" * bool(indices), X=subject, given=said.given, law=law, indices=indices
        )
        for subject, law in zip(subjects, found.laws * len(subjects), strict=False)
        if law
    ]
    # Variables with laws of their own are independent anyway, and a density says where they lie.
    has_law = any(law and not law[0].is_sign("(") for law in found.laws)
    if are_independent and not (has_law or said.is_sample) and len(subjects) > 1:
        lines.append(said.line("<X> independent", X=joined(subjects, said.place)))
    if _has_formula(rest):
        said.traits -= {"positive", "nonnegative"}
    return [*lines, *found.clauses, *_about_values(said), *said.clauses, *filter(None, [rest[end + 1 :]])]


def _has_formula(law: Tokens) -> bool:
    """Its "where" may give the range."""
    return (
        len(law) > 2
        and after(r"(probability |cumulative )?(p[dm]f|cdf|density|mass|\S+ function)|[fgp] [(_]", law)
        is not None
    )


def _is_interval(law: Tokens) -> bool:
    return fits(r"uniform \(", law) and not law[2].is_sign("{", "\\{")


def _by_chance(tokens: Tokens) -> Tokens | None:
    """`X is 1 with probability p and 0 otherwise`. With laws for values it is a mixture."""
    said = match(f"(?P<X>{NAME}) (?P<rest>(is|equals|takes|assumes|=|~) .+ with probability .+)", tokens)
    if not said:
        return None
    subject, place = said["X"], tokens[0]
    rows: list[tuple[Tokens, Tokens]] = []
    for piece in listed(without("~", said["rest"])):
        is_repeated = spelled(piece[: len(subject)]) == spelled(subject)
        row = match(_CHANCE, piece[len(subject) :] if is_repeated else piece)
        if not row or any(not chance for _, chance in rows):
            return None
        rows.append((row["value"], row.get("chance", [])))
    if not rows[-1][1]:
        taken = [
            token
            for _, chance in rows[:-1]
            for token in filled(" - (<p>)" if len(chance) > 1 else " - <p>", {"p": chance}, place)
        ]
        rows[-1] = rows[-1][0], [*written("1", place), *taken]
    are_laws = {fits(r"(?!(sqrt|log|exp) )([a-z]{3,}|[NU]) \(", value) for value, _ in rows}
    if len(rows) < 2 or len(are_laws) > 1:
        return None
    pairs = [
        [*a, *written(":", place), *b] for a, b in (row[::-1] if True in are_laws else row for row in rows)
    ]
    return [
        *subject,
        *written(" ~", place),
        *bracketed("Mixture" if True in are_laws else "pmf", pairs, place),
    ]
