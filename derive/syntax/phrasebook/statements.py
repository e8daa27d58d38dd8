"""Whole lines that state a model, a fact or a hypothesis."""

from __future__ import annotations

from derive.syntax.phrasebook.terms import (
    ARTICLE,
    CDF,
    DENSITY,
    H0,
    H1,
    LAW,
    MLE,
    MOM,
    NOUNS,
    NULL,
    NUMBER,
    OVER,
)

# fmt: off
_AGAINST = f"(, )?(against|versus|vs) ((the )?alternative( hypothesis)? (that )?)?({H1} )?"
_IS = "(is|are|:|=)( given by| equal to)?"
_OWN = f"{DENSITY}|{CDF}"
_VARIABLES = "(the )?((continuous|discrete) )?random variables?"

STATEMENT_PHRASES = (
    ("(?P<A>the <unused> (is|are) <other>)( ,)? and (?P<B>the .+ (is|are) .+)", "<A>; <B>"),
    (f"test {NULL}<A> {_AGAINST}<B>", "H0 <A>; H1 <B>; find Test"),
    (f"test ((the )?(null )?hypothesis (that )?|{H0} )<A>", "H0 <A>; find Test"),
    ("(it is|we) (known|know|given|are given) that <B>", "<B>"),
    ("<A> with (both|all) parameters unknown", "<A>"),
    ("<X> (are|be) independent( random variables)?( ,)? (with|where) (?P<A>.+ ~ .+)", "<X> independent; <A>"),
    (f"(the )?null( hypothesis)? {_IS} (that )?({H0} )?<A>", "H0 <A>"),
    (f"(the )?alternative( hypothesis)? {_IS} (that )?({H1} )?<A>", "H1 <A>"),
    ("(the )?(rejection|critical) region (is|:) <A>", "reject <A>"),
    (f"({ARTICLE} )?(significance level|level of significance) ({_IS} |of )?(alpha = )?<A>", "at level = <A>"),
    (f"({ARTICLE} )?(?P<A>{NUMBER}) (significance level|level of significance)", "at level = <A>"),
    (f"(the )?sample size {_IS} (n = )?<A>", "n = <A>"),
    *((f"(the )?({noun}) {_IS} (?P<A>(- )?[0-9.]+)", f"at {name.replace('S', 's')} = <A>")
      for noun, name in NOUNS.items()),

    (f"(the )?prior( distribution)? (for|on|of) <X> {_IS} <A>", "<X> has <A>"),
    ("(the )?prior( distribution)? (is|:) (?P<A>.+ ~ .+)", "<A>"),
    (f"<X> has ({ARTICLE} )?<A> prior( distribution)?", "<X> has <A>"),
    (f"<X> has ({ARTICLE} )?<A> prior( distribution)? (?P<B>(with|on) .+)", "<X> has <A> <B>"),
    (f"<X> has ({ARTICLE} )?prior (distribution )?<A>", "<X> has <A>"),
    (f"({ARTICLE} )?<A> prior( distribution)? (for|on) <X>", "<X> has <A>"),
    (f"(the )?conditional {LAW} of <X> is <A>", "<X> has <A>"),
    (f"(the )?{LAW} of <X> is <A>", "<X> has <A>"),
    (r"(?P<A>[fF]( _ \S+)? (?P<point>\() = .+?)( ,)? (on|over) (the interval )?(?P<B>[(\[])", "<A>, <letter> in <B>"),
    (f"(?P<A>(?P<point>[A-Z]) .*({_OWN}) .+?)( ,)? (on|over) (the interval )?(?P<B>[(\\[])", "<A>, <letter> in <B>"),
    (f"(the )?joint (?P<kind>{_OWN}) of <list> {_IS} <A>", "(<list>) has <kind> <A>"),
    (f"(the )?(?P<kind>{_OWN}) of (?P<X>[A-Z]( _ \\S+)?) {_IS} <A>", "<X> has <kind> <A>"),
    (f"{_VARIABLES} <A>", "<A>"),
    (f"<list> (have|has) ({ARTICLE} )?joint (?P<kind>{_OWN}) <A>", "(<list>) has <kind> <A>"),
    (f"{ARTICLE} (random )?sample (?P<X>[A-Z].*?) (?P<A>(of size|from) .+)", "<X> is a sample <A>"),
    ("conditional(ly)? on <A>", "given <A>"),
    ("<X> (?P<verb>is|are) uniform(ly)?( distributed)? between <A> and <B>", "<X> <verb> Uniform(<A>, <B>)"),
    ("<X> takes (on )?(the )?values <keys> with (respective )?probabilities <values>(( ,)? respectively)?",
     "<X> ~ pmf(<table>)"),
    ("<X> and <Y> have (a )?correlation( coefficient)? (of )?<A>", "Corr[<X>, <Y>] = <A>"),
    ("<X> and <Y> have (a )?covariance (of )?<A>", "Cov[<X>, <Y>] = <A>"),
    ("(the )?(events )?<list> are (mutually exclusive|disjoint)( events)?", "<list> disjoint"),
    ("(the )?(events )?(?P<list>[^~]+) are (mutually )?independent( events|( random)? variables)?",
     "<list> independent"),
    (r"(?P<X>\S+( _ \S+)?) is independent of (?P<Y>\S+( _ \S+)?)", "<X>, <Y> independent"),
    (r"(?P<A>(?P<X>\S+( \^ 2)?) [>]=? 0) is (an )?(?P<B>known|unknown)( parameter| constant)?", "<A>; <X> <B>"),
    ("(both )?(?P<X>[^~]+) (is|are) (both |an? )?(?P<B>known|unknown)( parameters?| constants?)?", "<X> <B>"),

    (f"estimate <X> (by|using|with) (the )?(method of )?{MLE}( estimation)?", "find the MLE of <X>"),
    (f"estimate <X> (by|using|with) (the )?{MOM}", "find the MoM of <X>"),
    ("is <X> (an )?(unbiased|biased)( estimator)? (for|of) <A>", "find the bias of <X> for <A>"),
    ("solve <A> for <X>", "find Solve[<A>, <X>]"),
    (f"(maximize|maximise) <A> {OVER} <X>", "find ArgMax[<A>, <X>]"),
    (f"(minimize|minimise) <A> {OVER} <X>", "find ArgMin[<A>, <X>]"),
)
"""Whole lines. A meaning is one statement or several, and may itself be in words."""

HYPOTHESIS_PHRASES = (
    (f"<A> ({_AGAINST}|(,|and) (h1|ha|H _ [1aA{{]) : )<B>", "H0 <A>; H1 <B>"),
)
# fmt: on
