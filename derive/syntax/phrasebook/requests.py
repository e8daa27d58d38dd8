"""Whole sentences that ask for something. Each is reworded until it is a question by name.

A meaning opens with `find` or `show`, and is read again. One that is empty says that the sentence asks nothing.
"""

from __future__ import annotations

from derive.syntax.phrasebook.terms import ARTICLE, CDF, DENSITY, H0, LAW, MLE, MOM, NULL, NUMBER

# fmt: off
_FIND = "(find|compute|calculate|determine|derive|give|obtain|evaluate|construct|identify|state|report|what (is|are))"
_SHOW = "(show|prove|verify|confirm|demonstrate|establish|argue)( that)?"
_WHETHER = "(whether( or not)?|if)"
_UNKNOWN = (
    r"(the |a )?(values? ((of|for) )?)?(the )?((normalizing |normalising )?constant |number )?(?P<X>\S+( _ \S+)?)"
)
_SUCH = "(such that|so that|for which)"
_VALID = f"(a|into a) (valid |legitimate |proper )?(joint )?{DENSITY}"
_ROUTE = (
    "(the |a |an |your |its )?("
    "(fisher )?(neyman )?factori[sz]ation( theorem| criterion)?|invariance( property| principle)?( of (the )?mles?)?"
    "|bayes( '( s)?)? (theorem|rule|formula)|law of (total|iterated) (probability|expectations?|variance)"
    "|method of (distribution functions|transformations?|moment generating functions|mgfs)"
    "|(cdf|distribution function|transformation|jacobian|mgf|moment generating function|pivotal) (method|technique)"
    "|change of variables?( formula| method| technique)?|convolution( formula)?|moment generating functions?|mgfs?"
    r"|(standard )?(normal )?tables?( [0-9]+)?"
    "|neyman pearson lemma|(rao blackwell|lehmann scheffe) theorem|definition|conditioning"
    r"|(this|that|these|it)( results?)?|((answers?|results?) (to|of|from|in) )?(part )?\()"
)
"""A way to an answer that does not change it. The steps show which way was taken."""
_LIMIT_THEOREM = (
    "(the |a )?(central limit theorem|clt|normal approximation( to the (binomial|poisson)( distribution)?)?)"
    "(( ,)? with(?!out) (the |a )?continuity correction( ,)?)?"
)
_METHOD = "(the )?(method of )??(?P<B>method of moments|maximum likelihood|least squares)( method| estimation)?"
_LOSS = "(?P<A>(the )?(squared?( error)?|quadratic|absolute( error)?) loss)( function)?"
_EVIDENCE = "((sufficient|significant|enough|convincing|statistically significant) )?evidence"
_CONCLUDE = "(to (conclude|indicate|suggest|claim|show|support the claim) )?that"
_SIZE_NEEDED = "( (is |are |would be )?(needed|required|necessary)| (do we|would we) need| (must|should) be taken)?"
_HOW_MANY = (
    "(how large (a sample( size)?|(must|should) (n|the sample( size)?( n)?) be)|how many observations"
    f"|what sample size){_SIZE_NEEDED}"
)
_FUNCTION = r"(\S+( _ \S+)?( \()?|this function)"
_PROPERTY = "(unbiased|biased|consistent|efficient|sufficient)"
_PROPERTIES = f"(?P<B>(both )?(an? )?{_PROPERTY}( .+)?)"
_BOUND = "the (cramer rao( lower)? bound|crlb)( for <g>)?"
_BOTH_MEANS = "(the )?(two )?((population|true) )?(means|proportions)"
_MEAN_RESPONSE = r"((the )?((mean|expected|average) (response|value of [yY])|mean of [yY])|E [(\[])"
_NEW_RESPONSE = "((the )?(value of )?[yY]|(a|the) (new|future) (observation|response|value)( of [yY])?|(the )?response)"
_ON_LINE = "(lineIntercept + lineSlope*(<X>))"
_FITTED = "OLS[lineIntercept] + OLS[lineSlope]*(<X>)"
_AT_POINT = r"(at|when|if|for) x( _ 0)? = (?P<X>(- )?[0-9.]+)"
_EXTREMES = {
    "minimizes": "((the )?(smallest|least)|minimi[sz]ed|minimal|(a )?minimum|as small as possible)",
    "maximizes": "((the )?(largest|greatest)|maximi[sz]ed|maximal|(a )?maximum|as large as possible)",
}
_PAIR = "(the (events|(random )?variables) )?<X> and <Y>"
_NO_CONTENT = (
    "(justify|explain|support|simplify) your (answers?|reasoning)|explain( why( or why not)?)?|compare"
    "|why( or why not)?"
    "|show (all )?(of )?your (work|steps)|be sure to (state|specify|include|give) (its|the) (support|range)"
)

REQUEST_PHRASES = (
    (_NO_CONTENT, ""),
    (f"(?P<A>(test|is|are|does|do|{_SHOW}) .+?)( ,)? and (then |hence |also )?(?P<B>({_FIND}|test) .+)", "<A>; <B>"),
    (f"{_SHOW} <A>", "show <A>"),
    (f"(predict|estimate) ({_MEAN_RESPONSE}|{_NEW_RESPONSE}) {_AT_POINT}", f"find {_FITTED}"),
    ("if (so|not|it is( not)?) , <A>", "<A>"),
    ("test (?P<level>at .+?)( ,)? (?P<A>(whether|if|the) .+)", "test <A> <level>"),
    ("test the claim that <A>", "test whether <A>"),
    ("are they (?P<B>independent|uncorrelated)", "show firstVariable and secondVariable are <B>"),
    ("compare (the )?(?P<A>(variances|biases|mean squared? errors|mses) of .+)", "find the <A>"),
    (r"which (estimator |one |of the two )?has (the )?(smaller|lower|smallest|larger) "
     "(?P<A>variance|mean squared? error|mse|bias)( ,| :) <X>( ,)? or <Y>", "find the <A> of <X> and <Y>"),
    ("(to what( value| constant)? does <T> converge in probability)", "find the limit in probability of <T>"),
    (f"((use|using) )?(the (pivot|pivotal quantity) <X>|<Y> as a (pivot|pivotal quantity))( ,)? (to )?{_FIND} <A>",
     "find <A> with pivot <X> <Y>"),
    (f"(use|using|by|apply) (?P<B>(chebyshev|tchebysheff|markov))( '( s)?)? (inequality|theorem)( ,)? (to )?"
     f"(bound|estimate|{_FIND}( an?| the)?( upper| lower)? bound (for|on|to)) <A>", "find the <B> bound for <A>"),
    (f"(check|decide|investigate) ({_WHETHER}|that) <A>", "show <A>"),
    (f"(is there|do the data (provide|present|give|show)) {_EVIDENCE} (?P<level>at .+?) {_CONCLUDE} <A>",
     "test whether <A> <level>"),
    (f"((is there|do the data (provide|present|give|show)) {_EVIDENCE} {_CONCLUDE}|can (we|you) conclude that"
     "|do the data (indicate|suggest) that) <A>", "test whether <A>"),
    (f"(is|are) <T> {_PROPERTIES}", "show <T> is <B>"),
    (f"are {_PAIR} (?P<B>(independent|dependent|uncorrelated|mutually|disjoint).*)", "show <X> and <Y> are <B>"),
    ("is <X> independent of <Y>", "show <X> and <Y> are independent"),
    (f"does <T> (attain|achieve|reach|meet) {_BOUND}", "find the attainment of <T> for <g>"),
    ("(what distribution does <T> (have|follow))", "find the distribution of <T>"),
    ("how is <T> distributed", "find the distribution of <T>"),
    (f"(for what|for which|what) values? of (the constant )?<X> (is|makes?|will make) .+ {_VALID}", "find <X>"),
    ("(for what|for which|what) value of (the constant )?<X> (?P<B>m[ia][nx]imi[sz]es .+)", "find <X> that <B>"),
    (f"(for what|for which|what) value of (the constant )?<X> (is|makes) <T> {_PROPERTIES}",
     "find <X> such that <T> is <B>"),
    *((f"(for what|for which|what) (value|choice) of (the constant )?<X> (is|makes|gives) <A> {words}",
       f"find <X> that {verb} <A>") for verb, words in _EXTREMES.items()),
    ("(for what|for which) value of (the constant )?<X> (is|does) <A>", "find <X> such that <A>"),
    (f"choose (?P<A>.+ {_SUCH} .+)", "find <A>"),
    (f"{_HOW_MANY} (?P<A>(so that|such that|for|to|in order|if) .+)", "find the sample size <A>"),

    (f"((use|using|by|apply|applying) )?{_LIMIT_THEOREM}( ,)? (to )?({_FIND}|approximate|estimate)"
     "( approximately| an approximation (to|of|for))? <A>", "find the approximation of <A>"),
    ("approximate <A>", "find the approximation of <A>"),
    (f"((use|using|by|apply|applying) )?(the )?delta method( ,)? (to )?({_FIND}|approximate) (the )?"
     "((asymptotic|approximate|large sample|limiting) )?(?P<A>(variance|distribution) .+)", "find the asymptotic <A>"),
    (f"((use|using|by) )?{_METHOD}( ,)? (to )?(estimate|{_FIND} (the |an? )?(estimates?|estimators?) (of|for)) <T>",
     "find the <B> estimator of <T>"),
    (f"estimate <T> (by|using|with) {_METHOD}", "find the <B> estimator of <T>"),
    ("estimate <T> (by|using|with) (?P<A>(a|an) .*intervals?)", "find <A> for <T>"),
    (f"(under|using|with|assuming) {_LOSS}( ,)? {_FIND} <B>", "find <B> under <A>"),
    (f"((use|using|by|from|apply|applying) )?{_ROUTE}( ,)? (to )?(?P<A>({_FIND}|{_SHOW}) .+)", "<A>"),
    (f"{_FIND} <A>", "find <A>"),

    (f"test (the (null )?hypothesis that|{_WHETHER}) {_BOTH_MEANS} are (equal|the same)",
     "test whether populationGap = 0"),
    (f"test {_WHETHER} ({_BOTH_MEANS} (differ|are different)|there is a difference (in|between) {_BOTH_MEANS})",
     "test whether populationGap != 0"),
    (f"test {_WHETHER} (?P<unsure>.+)", "H0 <null>; H1 <alternative>; find Test"),
    ("(do|would|should|can) (you|we) reject (h0|H _ (0|\\{)|the null( hypothesis)?)( (?P<A>(at|with|using) .+))?",
     "test these hypotheses <A>"),
    ("(should|is|can) (h0|H _ (0|\\{)|the null( hypothesis)?) (be )?rejected( (?P<A>(at|with|using) .+))?",
     "test these hypotheses <A>"),
    ("(what (do|can|would) (you|we) conclude|(your|the) (conclusion|decision)|state your (conclusion|decision))"
     "( (?P<A>(at|with|using) .+))?", "test these hypotheses <A>"),
    ("test (these|the) hypotheses", "find Test"),
    (f"use (alpha =|(the |a )?(significance level|level of significance)( of)?( alpha =)?) (?P<A>{NUMBER})",
     "at level = <A>"),
)
"""Sentences with no keyword."""

CLAIM_PHRASES = (
    (r"(?P<T>[A-Z]( _ \S+)?) = <A> (?P<B>(is|has|follows|~|converges) .+)", "<T> = <A>; show <T> <B>"),
    (r"(?P<A>(E|var|cov|P|sd) [(\[] = .+?)( ,)? and (that )?(?P<B>(E|var|cov|P|sd) [(\[] = .+)", "show <A>; show <B>"),
    ("<T> has (mean|expectation|expected value) <A> and variance <B>",
     "show the mean of <T> is <A>; show the variance of <T> is <B>"),
    ("<T> has (?P<A>mean|expectation|expected value|variance|mgf|moment generating function) <B>",
     "show the <A> of <T> is <B>"),
    ("<T> is (an? )?asymptotically unbiased( estimator)?( (of|for) <g>)?", "find the asymptotic bias of <T> for <g>"),
    ("<T> is a (pivot|pivotal quantity)( for <g>)?", "find the distribution of <T>"),
    ("<T> converges in distribution( to <A>)?", "find the limiting distribution of <T>"),
    (f"(?P<T>.+?) (is|are) (not )?{_PROPERTIES}", "find <properties>"),
    ("<T> converges (in probability to <g>)", "find the consistency of <T> for <g>"),
    ("<T> converges to <g> in probability", "find the consistency of <T> for <g>"),
    (f"<T> (attains|achieves|reaches|meets) {_BOUND}", "find the attainment of <T> for <g>"),
    (f"{_PAIR} are (not )?(independent|dependent)( events|( random)? variables)?", "find Independent[<X>, <Y>]"),
    ("<X> is (not )?independent of <Y>", "find Independent[<X>, <Y>]"),
    (f"{_PAIR} are (mutually exclusive|disjoint)( events)?", "find Show[P(<X> and <Y>) = 0]"),
    (f"{_PAIR} are uncorrelated", "find Show[Cov[<X>, <Y>] = 0]"),
    (f"(?P<A>the (posterior|(\\S+ )*{LAW})( .+?)?) is (also |again )?(an? )?[a-z]{{4,}}( {LAW})?", "find <A>"),
    (f"the {LAW} of <T> is <A>", "show <T> has <A>"),
    (f"(?P<T>the .*(posterior|{LAW}).*?) is <A>", "find Show[<asked> ~ <law>]"),
    (r"<T> (has|follows|~|is(?= (an? )?([a-z]{4,}|chi|[NtF] \())(?! (at|less|greater|more|equal)))"
     "( distributed as)? <A>", "find Show[<asked> ~ <law>]"),
    ("(?P<T>the .+?) is (given by )?(?P<A>(?!(at|less|greater|more|equal|no) ).+)", "find Show[<asked> = <A>]"),
    ("<event>", "find Show[<event>]"),
)
"""What may follow `show that`."""

_WIDTH = "(width|length)"
_TO_GET = f"({_SUCH}|(in order )?(for|to (ensure|guarantee)( that)?)|if)"
_SAMPLE_SIZE = f"(the )?((smallest|least|minimum|required|necessary) )*(sample size( n)?|(value of )?n){_SIZE_NEEDED}"

UNKNOWN_PHRASES = (
    ("(each of )?(the following.*|these)|:", ""),
    (f"{_WHETHER} <A>", "show <A>"),
    (f"and ({_FIND}|name) <A>", "find <A>"),
    (r"<A>( ,)? (correct |rounded )?to \S+ (decimal places?|decimals|significant (figures|digits))", "find <A>"),
    ("(an|a general|a) (expression|formula) for <A>", "find <A>"),
    (r"<A>( ,)? (in terms|as a function) of \S+(( ,| and|, and) \S+)*", "find <A>"),
    (r"<A>( ,)? where (all |each )?(?P<B>\S+( _ \S+)? [<>]=? \S+)", "<B>; find <A>"),
    (f"<A>( ,)? (by|using|with|via|from) {_ROUTE}", "find <A>"),
    (f"the exact (value of )?(?P<A>(the )?(P|pr|probability|{LAW}) .+)", "find <A>"),
    ("<A>( ,)? (if|provided) it exists", "find <A>"),
    (f"(?P<A>the .*({DENSITY}|{CDF}|mgf|generating function))( ,)? [fFpMmg]( _ \\S+)? \\(( ,)? (?P<B>(of|for) [A-Z].*)",
     "find <A> <B>"),
    (f"(?P<A>the .*({DENSITY}|{CDF}))( ,)? (?P<X>[fFp] _ \\S+ \\() and (?P<Y>[fFp] _ \\S+ \\()", "find <X>, <Y>"),
    (r"the (?P<X>[0-9.]+( (st|nd|rd|th))?) and (?P<Y>[0-9.]+( (st|nd|rd|th))?) (?P<A>(percentile|quantile)s? of .+)",
     "find the <X> <A>; find the <Y> <A>"),
    ("(the probabilit(y|ies) of )?(the |a )?type [iI] and (a )?type ii error(s| probabilities)( <A>)?",
     "find Size; find the probability of a type ii error <A>"),
    (r"a (constant )?multiple of <T> (that|which) is (an )?unbiased( estimator)? (for|of) <g>",
     "find Solve[E[c*(<asked>)] = <g>, c]"),
    (f"<A>( ,)? (by|using|with|via) {_LIMIT_THEOREM}", "find the approximation of <A>"),
    ("the approximation of (the approximation of |the approximate |an approximate )<A>",
     "find the approximation of <A>"),
    (f"(the |an? )?(estimates?|estimators?) (of|for) <T> (by|using|with) {_METHOD}", "find the <B> estimator of <T>"),
    (f"<A> (,|and|, and) (then |hence )?(?P<B>({_FIND}|{_SHOW}|(check|decide) {_WHETHER}|use (it|this|them) to) .+)",
     "find <A>; <B>"),
    (f"<A> (for testing|(for|of) the test of|(of|for)(?= {H0})) {NULL}<B>", "H0 <B>; find <A>"),
    (f"(?P<A>.+ confidence intervals? for) {_MEAN_RESPONSE} {_AT_POINT}", f"find <A> {_ON_LINE}"),
    (f"(?P<A>.+ prediction intervals? for) {_NEW_RESPONSE} {_AT_POINT}", f"find <A> {_ON_LINE}"),
    (f"the (fitted|predicted) (value|response)( of [yY])? {_AT_POINT}", f"find {_FITTED}"),
    (r"(?P<A>the .*(power|error).*?) (at|when|if|for) (?P<X>n = \S+) and (?P<Y>\S+ = .+)", "find <A> at <Y> when <X>"),
    (r"(?P<A>the .*(estimates?|estimators?|mle))( ,)? (?P<X>(hat|tilde) \S+( _ \S+)?)( ,)? (of|for) "
     r"(?P<T>\S+( _ \S+)?)", "<X> = <named>; find <A> of <T>"),
    ("your (conclusion|decision)", "find Test"),
    (r"(?P<X>[0-9.]+ %) and (?P<Y>[0-9.]+ %) <A>", "find a <X> <A>; find a <Y> <A>"),
    (r"(?P<A>the .*(power|error).*?) (at|when|if|for) (?P<X>(?P<name>\S+) = \S+)( ,| and| , and)"
     r"( at| when| if| for)? (?P<Y>(?P=name) = .+)", "find <A> at <X>; find <A> at <Y>"),
    (f"the (?P<A>covariance|correlation) (of|between) the (?P<B>({MLE}|{MOM}|least squares|ols).*?) of <X> and <Y>",
     "find the <A> between the <B> of <X> with the <B> of <Y>"),

    (f"{_UNKNOWN} ({_SUCH} {_FUNCTION} is|(that|which) makes {_FUNCTION}) {_VALID}", "find <X>"),
    (f"{_SAMPLE_SIZE} to estimate <T> (to )?within <A> with (?P<B>[0-9.]+ %) confidence",
     "find n such that the margin of error for <T> with <B> confidence is at most <A>"),
    (f"{_SAMPLE_SIZE} ({_TO_GET} (the test )?(has|to have)|to (have|achieve|obtain|get)) (a )?power (of )?(at least )?"
     "<A> (?P<B>(at|when|if|against) .+)", "find n such that the power <B> is at least <A>"),
    (f"{_SAMPLE_SIZE} {_TO_GET} (?P<A>{ARTICLE} .+?) (has|to have|will have) (a |total )*"
     f"(?P<B>{_WIDTH}|margin of error) (of )?(?P<C>(at most|no|less) .+)", "find n such that the <B> of <A> is <C>"),
    (f"{_SAMPLE_SIZE} {_TO_GET} <event>", "find Solve[<event>, n]"),
    (f"{_UNKNOWN} ({_SUCH} <T> is|(that|which) makes <U>) (an )?unbiased( estimator)? (for|of) <g>",
     "find Solve[E[<T> <U>] = <g>, <X>]"),
    (f"{_UNKNOWN} ({_SUCH}|(that|which) (gives|makes)) (the|this|a) test (has|have|of) (size|(significance )?level) "
     "(alpha = )?<A>", "find Solve[Size = <A>, <X>]"),
    *((f"{_UNKNOWN} ({_SUCH} <A> is|(that|which) makes <B>) {words}", f"find <X> that {verb} <A> <B>")
      for verb, words in _EXTREMES.items()),
    (f"{_UNKNOWN} ({_SUCH}|with(?= P)|satisfying|(that|which) (satisfies|makes)) <event>", "find Solve[<event>, <X>]"),
    (f"{_UNKNOWN} (that|which) (minimizes|minimises) <T>", "find ArgMin[<asked>, <X>]"),
    (f"{_UNKNOWN} (that|which) (maximizes|maximises) <T>", "find ArgMax[<asked>, <X>]"),
    (r"the (value of (the constant )?|(normalizing |normalising )?constant )(?P<X>\S+( \[| \()?)", "find <X>"),
)
"""What may follow `find`, besides questions by name."""

PROPERTIES = {
    "unbiased|biased": "unbiasedness", "consistent": "consistency", "efficient": "optimality",
    "sufficient": "sufficiency",
}
# fmt: on
