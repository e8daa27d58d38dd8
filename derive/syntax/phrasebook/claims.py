"""Claims in words, each reworded until it is a question by name."""

from __future__ import annotations

from derive.syntax.phrasebook.grammar import GREEK, NAME
from derive.syntax.phrasebook.request_terms import (
    AN_ESTIMATOR,
    EXTREMES,
    FOR_ALL,
    HAS_PROPERTY,
    LOWER_BOUND,
    PAIR,
    PROPERTY,
    SAME,
)
from derive.syntax.phrasebook.terms import LAW

# fmt: off
_TRAIT = f"({PROPERTY}|asymptotically unbiased|uncorrelated|independent|dependent)"
_FAMILY = (
    "beta|gamma|normal|exponential|poisson|binomial|geometric|uniform|pareto|weibull|chi squared?|inverse gamma"
    "|negative binomial"
)
_NAMES = f"{NAME}(( ,| and) {NAME})*"

CLAIM_PHRASES = (
    ("<A>( ,)? and that <B>", "show <A>; show <B>"),
    ("(both |the )+(least squares|ols) estimators are <A>",
     "show OLS[lineIntercept] is <A>; show OLS[lineSlope] is <A>"),
    ("(?P<T>((?!and ).)+?) (?P<A>(is|has|attains|achieves) .+?)( ,)? and (so )?(?P<B>(is|attains|achieves|converges) "
     ".+)",
     "show <T> <A>; show <T> <B>"),
    ("the (two )?events are (?P<B>(not )?(independent|dependent|disjoint|mutually exclusive))",
     "show firstVariable and secondVariable are <B>"),
    ("the likelihood( function)? depends on the (data|sample|observations) only through <T>", "show <T> is sufficient"),
    (f"<A>{FOR_ALL} (?P<B>(?=[a-z]){_NAMES} [<>]=? \\S+)", "<B>; show <A>"),
    (f"<A>{FOR_ALL} (values? of )?{_NAMES}", "show <A>"),
    (f"<T> (?P<verb>is|are) (?P<A>(not )?(an? )?{_TRAIT}( estimator)?( (of|for) ((?!and ).)+?)?)( ,)? (but|yet|and is"
     f"|and(?= asymptotically| not| uncorrelated| independent))( is| are)? (?P<B>(not )?(an? )?{_TRAIT}.*)",
     "show <T> <verb> <A>; show <T> <verb> <B>"),
    (f"(?P<T>((?!and ).)+?) is (?P<A>(an? )?{PROPERTY}.*?)( ,)? and (?P<B>(has|attains|achieves) .+)",
     "show <T> is <A>; show <T> <B>"),
    (f"(?P<T>(?!the .*(posterior|{LAW})).+?) (is|are) (normal|gaussian|poisson|bernoulli|(normally|exponentially"
     "|uniformly) distributed"
     f"|({_FAMILY}|poisson) distributed|exponential|geometric|binomial)", "find the distribution of <T>"),
    ("(marginally|unconditionally)( ,)? <A>", "show <A>"),
    *((f"<A> is {words} (at|when|for|by|if) (?P<X>{NAME}) = <B>",
       f"find Show[Arg{verb[:3].title()}[<defined>, <X>] = <B>]")
      for verb, words in EXTREMES.items()),
    ("<X> and <Y> are jointly sufficient( statistics)?( for <list>)?", "find IsSufficient[(<pair>), <list>]"),
    ("(?P<A>the ((uniformly )?most powerful|ump|best|likelihood ratio) (test|(critical|rejection) region)( .+?)?) "
     "((has|is of) the form|rejects|is based on|depends only on|is given by) .+", "find <A>"),
    ("<T> is asymptotically (normal|normally distributed)", "find the asymptotic distribution of <T>"),
    ("they are (the same|equal|identical)", "find Show[firstVariable = secondVariable]"),
    ("(?P<T>(the|its) (bias|variance|mse|mean squared? error)( of .+?)?) (goes|tends|converges) to (?P<A>0|zero)"
     "( as n -> oo)?", "find Limit[<asked>, n -> oo]"),
    ("(it|the mle) is a function of (a|the) sufficient statistic", "find the sufficient statistic"),
    ("<T> (vanishes|is zero)", "show <T> equals 0"),
    (f"the ({_FAMILY}) (family|prior|distribution) is (an? )?conjugate( prior| family)?", "find the posterior"),
    (f"(?P<T>(?!the .*(posterior|{LAW})).+?) (has|follows|is) (also |again )?an? ({_FAMILY}) (distribution|random "
     "variable)",
     "find the distribution of <T>"),
    ("<X> perp( perp)? <Y>", "find Independent[<X>, <Y>]"),
    ("they are (?P<B>(not )?(independent|dependent|uncorrelated))", "show firstVariable and secondVariable are <B>"),
    ("<X> has the same distribution as <Y>", "find the distribution of <X>; find the distribution of <Y>"),
    (f"(?P<A>(the|its) {LAW}( of .+)?) (does not depend on|is free of) {NAME}", "find <A>"),
    (f"it (does not depend on|is free of) {NAME}", "find its distribution"),
    (f"<T> (is {SAME}|coincides with |agrees with )(?P<A>{AN_ESTIMATOR})",
     "show <A> equals <T>"),
    (r"(?P<T>[A-Z]( _ \S+)?) = <A> (?P<B>(is|has|follows|~|converges) .+)", "<T> = <A>; show <T> <B>"),
    (r"(?P<A>(E|var|cov|P|sd) [(\[] = .+?)( ,)? and (that )?(?P<B>(E|var|cov|P|sd) [(\[] = .+)", "show <A>; show <B>"),
    ("<T> has (mean|expectation|expected value) <A> and variance <B>",
     "show the mean of <T> is <A>; show the variance of <T> is <B>"),
    ("<T> has (?P<A>mean|expectation|expected value|variance|mgf|moment generating function) <B>",
     "show the <A> of <T> is <B>"),
    ("<T> is (an? )?asymptotically unbiased( estimator)?( (of|for) <g>)?", "find the asymptotic bias of <T> for <g>"),
    ("<T> is a (pivot|pivotal quantity)( for <g>)?", "find the distribution of <T>"),
    ("<T> converges in distribution( to <A>)?", "find the limiting distribution of <T>"),
    (f"(?P<T>.+?) (is|are) (not )?{HAS_PROPERTY}", "find <properties>"),
    ("<T> converges (in probability to <g>)", "find the consistency of <T> for <g>"),
    ("<T> converges to <g> in probability", "find the consistency of <T> for <g>"),
    (f"<T> (attains|achieves|reaches|meets) {LOWER_BOUND}", "find the attainment of <T> for <g>"),
    (f"{PAIR} are (not )?(independent|dependent)( events|( random)? variables)?", "find Independent[<X>, <Y>]"),
    ("<X> is (not )?independent of <Y>", "find Independent[<X>, <Y>]"),
    (f"{PAIR} are (mutually exclusive|disjoint)( events)?", "find Show[P(<X> and <Y>) = 0]"),
    (f"{PAIR} are uncorrelated", "find Show[Cov[<X>, <Y>] = 0]"),
    (f"(?P<A>the (posterior|(\\S+ )*{LAW})( .+?)?) is (also |again )?(an? )?({_FAMILY}|[a-z]{{4,}})( {LAW})?",
     "find <A>"),
    (f"the {LAW} of <T> is <A>", "show <T> has <A>"),
    (f"its {LAW} is <A>", "show it has <A>"),
    (f"(?P<T>the .*(posterior|{LAW}).*?) is <A>", "find Show[<asked> ~ <law>]"),
    (r"<T> (has|follows|~|is(?= (an? )?([a-z]{4,}|chi|[NtF] \())(?! (at|less|greater|more|equal)))"
     f"(?! (?!(beta|gamma) (\\(|with|distribution))({GREEK}|sqrt|zero)\\b)( distributed as)? <A>",
     "find Show[<asked> ~ <law>]"),
    ("(?P<T>(the|its) .+?) is (given by )?(?P<A>(?!(at|less|greater|more|equal|no) ).+)", "find Show[<asked> = <A>]"),
    ("<event>", "find Show[<event>]"),
)
"""What may follow `show that`."""

PROPERTIES = {
    "unbiased|biased": "unbiasedness", "consistent": "consistency", "efficient": "optimality",
    "sufficient": "sufficiency",
}
# fmt: on
