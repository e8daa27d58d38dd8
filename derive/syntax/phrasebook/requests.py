"""Whole sentences that ask for something. Each is reworded until it is a question by name.

A meaning opens with `find` or `show`, and is read again. One that is empty says that the sentence asks nothing.
"""

from __future__ import annotations

from derive.syntax.phrasebook.grammar import NAME
from derive.syntax.phrasebook.request_terms import (
    AN_ESTIMATOR,
    AT_POINT,
    BOUNDED,
    EXTREMES,
    FIND,
    FITTED,
    HAS_PROPERTY,
    LIMIT_THEOREM,
    LOWER_BOUND,
    MEAN_RESPONSE,
    METHOD,
    NEW_RESPONSE,
    PAIR,
    QUANTITY,
    RISK,
    ROUTE,
    SAME,
    SHOW,
    SIZE_NEEDED,
    SUCH,
    UNKNOWN,
    VALID,
    WHETHER,
)
from derive.syntax.phrasebook.terms import H0, NULL_NAME, NUMBER

# fmt: off
_LOSS = "(?P<A>(the )?(squared?( error)?|quadratic|absolute( error)?) loss)( function)?"
_EVIDENCE = "((sufficient|significant|enough|convincing|statistically significant) )?evidence"
_CONCLUDE = "(to (conclude|indicate|suggest|claim|show|support the claim) )?that"
_HOW_MANY = (
    "(how (large|big) (a sample( size)?|(must|should) (n|the sample( size)?( n)?) be"
    "|does (n|the sample( size)?( n)?) (need|have) to be)|how many (observations|measurements|trials)"
    f"|what sample size){SIZE_NEEDED}"
)
_BOTH_MEANS = "(the )?(two )?((population|true) )?(means|proportions)"
_NO_CONTENT = (
    "(justify|explain|support|simplify) your (answers?|reasoning)|explain( why( or why not)?)?|compare"
    "|why( or why not)?"
    f"|({SHOW}|check( that)?) (it|this|your answer|the (critical|stationary) point) (is|gives) a (global )?maximum"
    "|(state|specify|give|identify|name) its (parameters?|support|name)|(name|identify) (it|the family|this "
    "distribution)"
    "|(interpret|comment on|discuss|sketch|graph|plot) (it|them|this|(the|this|your) (results?|interval|answers?"
    "|findings))"
    f"|({SHOW}|check( that)?) the second (derivative is negative|order conditions?( holds?)?)"
    "|comment|interpret|(give|provide) (a reason|reasons|an interpretation)( for your answer)?|justify"
    "|show (all )?(of )?your (work|steps)|be sure to (state|specify|include|give) (its|the) (support|range)"
)
_WHICH = "which( one| estimator| of (them|(the|these)( two| three)?( estimators)?))?"
_BETTER = (
    "(is (the )?(better|best|preferable|to be preferred)( estimator)?|(do|would|should) (you|we) (prefer|choose"
    "|use|recommend))"
)
_WHICH_NULLS = "(which|how many)( of (the|these|them))?( null)?( hypotheses| tests| ones)?"
_CORRECTED = (
    "(the |a )?(?P<A>bonferroni|benjamini hochberg|bh)( ' s)?( (correction|procedure|method|adjustment))?"
    "( (?P<B>(at|with) .+?))?"
)

OPENS_REQUEST = (
    f"{FIND}|{SHOW}|test|estimate|check|decide|is|are|do|does|should|can|use|using|how|what|which|compare|by|under"
    "|approximate(ly)?|apply|(if|given) .+ ,( then)? (find|what|compute|calculate|determine)|among|for (what|which)"
)
REQUEST_PHRASES = (
    (_NO_CONTENT, ""),
    ("(?P<A>(which|is|are|do|does) .+?)( ,)? and why", "<A>"),
    ("test (for )?(the )?significance of (?P<T>the (slope|intercept))( (?P<A>(at|with|using) .+))?",
     "test whether <T> differs from 0 <A>"),
    (f"(choose|pick|select) (?P<X>{UNKNOWN.replace('?P<X>', '')}) (so as |in order )?to minimi[sz]e <A>",
     "find <X> that minimizes <A>"),
    (f"(?P<A>(test|estimate|is|are|does|do|{SHOW}) .+?)( ,)? and (then |hence |also )?(?P<B>({FIND}|test) .+)",
     "<A>; <B>"),
    (f"{SHOW} <A>", "show <A>"),
    (f"(predict|estimate) ({MEAN_RESPONSE}|{NEW_RESPONSE}) {AT_POINT}", f"find {FITTED}"),
    ("if (so|not|it is( not)?) , <A>", "<A>"),
    ("test (?P<level>at .+?)( ,)? (?P<A>(whether|if|the) .+)", "test <A> <level>"),
    (f"{_WHICH_NULLS} (are|is|would be|will be|remain) (rejected|significant) (by|under|using|with|after) {_CORRECTED}",
     "find the <A> procedure <B>"),
    (f"{_WHICH_NULLS} (does|would|will) {_CORRECTED} reject( (?P<C>(at|with) .+))?", "find the <A> procedure <B> <C>"),
    (f"(apply|use|using) {_CORRECTED}(( ,)? (to (decide|determine) )?{_WHICH_NULLS} (are rejected|to reject))?",
     "find the <A> procedure <B>"),
    ("test the claim that <A>", "test whether <A>"),
    (f"(can|do|would|should) (we|you) reject (the (null )?(hypothesis|claim) that|{H0}) <A>",
     "test the hypothesis that <A>"),
    (f"{_WHICH} has (the )?(smaller|lower|smallest|lowest|larger|least) {RISK}", "find the <A> of each estimator"),
    (f"{_WHICH} is (the )?(more|most) (efficient|precise)", "find the variance of each estimator"),
    (f"{_WHICH} {_BETTER}(( ,)? (in terms of|based on|on the basis of|by) (the )?(mean squared? error|mse))?",
     "find the mse of each estimator"),
    (f"{_WHICH} (is|are) {HAS_PROPERTY}", "show each estimator is <B>"),
    ("compare (?P<A>their .+)", "find <A>"),
    (f"compare <T> (in terms of|by|using|on the basis of|with respect to) (their )?{RISK}s?", "find the <A> of <T>"),
    ("compare( it| this| (the|this|your) (answer|result|approximation|bound))? (with|to) <A>", "find <A>"),
    ("how does (it|this|(the|this|your) (answer|result|approximation|bound)) compare (with|to) <A>", "find <A>"),
    (f"what (must|should) (the value of |the constant )?(?P<X>{NAME}) (be|equal)", "find <X>"),
    ("(solve for|(maximi[sz]e (it|this|the (log )?likelihood)|differentiate( it)?|integrate( it)?|update the prior) "
     f"to {FIND}) "
     "(?P<A>(?!.* = ).+)", "find <A>"),
    ("(check|verify|confirm) (your answer|this|it|the result) by (finding|computing|calculating|deriving) <A>",
     "find <A>"),
    ("what (kind|type|sort) of (random variable|distribution) (is|does) <T>( have| follow)?",
     "find the distribution of <T>"),
    ("(what|which) (named|familiar|standard) distribution (is|does) <T>( have| follow)?",
     "find the distribution of <T>"),
    ("(?P<A>(given|if) .+) , how is <T> distributed", "<A>, find the distribution of <T>"),
    ("what does <T> converge to in probability", "find the limit in probability of <T>"),
    ("estimate (?P<A>(the probability |P [(\\[]).*)(?<!likelihood)(?<!moments)(?<!interval)",
     "find the approximation of <A>"),
    ("is <X> (more|less) efficient than <Y>", "find the efficiency of <X> relative to <Y>"),
    ("how much (fisher )?information (does|do) the (sample|data) (contain|carry|provide) (about|on) <T>",
     "find the fisher information for <T>"),
    ("(at|for) (what|which) value of <X> (does|is) <A> (attain its maximum|maximi[sz]ed|largest)",
     "find <X> that maximizes <A>"),
    (f"do {_BOTH_MEANS} differ( significantly)?( (?P<A>at .+))?", "test whether populationGap != 0 <A>"),
    ("(is|does) <X> (differ significantly from|significantly different from) <Y>", "test whether <X> differs from <Y>"),
    ("is <X> significantly (?P<A>(greater|larger|higher|less|smaller|lower) than .+)", "test whether <X> is <A>"),
    ("(do|can) you (recogni[sz]e|name|identify) (this|the|its) (distribution|density)", "find its distribution"),
    ("where is (?P<A>the (mode|median) .+)", "find <A>"),
    ("(what happens to|what is the limit of) <T> as n -> oo", "find Limit[<asked>, n -> oo]"),
    ("among (them|these|(the|these)( unbiased)? estimators) , (?P<A>which .+)", "<A>"),
    ("compare (?P<X>the .+) (with|to|and) (?P<Y>the .+)", "find <X>; find <Y>"),
    (f"for (what|which) (constant |number )?(?P<X>[a-z]|{NAME}) (?P<A>(is|are|does) .+)", "for what value of <X> <A>"),
    ("for (what|which) value of <X> are <A> and <B> uncorrelated", "find Solve[Cov[<A>, <B>] = 0, <X>]"),
    ("(which|what) distribution is <T>", "find the distribution of <T>"),
    ("differentiate <A> with respect to <X>", "find diff(<A>, <X>)"),
    ("describe (?P<A>the (em algorithm|(\\S+ )?distribution|rejection region|critical region).*)", "find <A>"),
    ("compare (?P<A>(its|the) .+ and the .+)", "find <A>"),
    (f"what (can be said|can (you|we) say) about <A>( ,)? (using|by|from) {BOUNDED}", "find the <B> bound for <A>"),
    ("what sample size (would|will) (give|yield|achieve) <A>", "find the sample size to have <A>"),
    ("are they (?P<A>the same|equal|identical)", "show they are <A>"),
    (f"if (?P<A>{NAME}( (,|and) .+?)? (has|have|follows?|~|is an?|are (independent|iid)|(is|are) [a-z]+ly) .+) ,( "
     "then)? "
     f"(?P<B>({SHOW}) .+)", "<A>; <B>"),
    ("how (likely|probable) is it that <A>", "find the probability that <A>"),
    (f"what (proportion|fraction|percentage) of {QUANTITY} (?P<A>(is|are|lies?|falls?|exceeds?) .+)",
     "find the probability that soleVariable <A>"),
    ("what value is exceeded with probability <A>", "find the upper <A> point of soleVariable"),
    (f"approximately( ,)? (what is|{FIND}) <A>", "find the approximation of <A>"),
    (f"what (does|bound does) {BOUNDED} (say|tell (us|you)|give) (about|for|on) <A>", "find the <B> bound for <A>"),
    ("does (?P<A>the (mean|variance|expectation|expected value|mgf|moment generating function)( of .+)?|E [(\\[]) "
     "exist",
     "find <A>"),
    (f"(is|are) (?!there )<T> (?P<B>(an? )?asymptotically unbiased.*|a pivot.*|{SAME}{AN_ESTIMATOR})",
     "show <T> is <B>"),
    ("how (should|must) (the constant )?<X> be chosen (in order |so as )?to minimi[sz]e <A>",
     "find <X> that minimizes <A>"),
    (f"among (all )?(the )?estimators of the form <T> , {FIND} <A> the {RISK.replace('<A>', '<B>')}( (?P<C>for .+))?",
     "find <A> the <B> of <T> <C>"),
    (f"(use|using) (this|that|the) (pivot|pivotal quantity)( ,)? (to )?{FIND} <A>", "find <A> with pivot antecedent"),
    ("are they (?P<B>independent|uncorrelated)", "show firstVariable and secondVariable are <B>"),
    ("compare (the )?(?P<A>(variances|biases|mean squared? errors|mses) of .+)", "find the <A>"),
    (r"which (estimator |one |of the two )?has (the )?(smaller|lower|smallest|larger) "
     "(?P<A>variance|mean squared? error|mse|bias)( ,| :) <X>( ,)? or <Y>", "find the <A> of <X> and <Y>"),
    ("(to what( value| constant)? does <T> converge in probability)", "find the limit in probability of <T>"),
    (f"((use|using) )?(the (pivot|pivotal quantity) <X>|<Y> as a (pivot|pivotal quantity))( ,)? (to )?{FIND} <A>",
     "find <A> with pivot <X> <Y>"),
    (f"(use|using|by|apply) {BOUNDED}( ,)? (to )?"
     f"(bound|estimate|{FIND}( an?| the)?( upper| lower)? bound (for|on|to)) <A>", "find the <B> bound for <A>"),
    (f"(check|decide|investigate) ({WHETHER}|that) <A>", "show <A>"),
    (f"(is there|do the data (provide|present|give|show)) {_EVIDENCE} (?P<level>at .+?) {_CONCLUDE} <A>",
     "test whether <A> <level>"),
    (f"((is there|do the data (provide|present|give|show)) {_EVIDENCE} {_CONCLUDE}|can (we|you) conclude that"
     "|do (the|these) (data|results|observations) (indicate|suggest|show|support the claim) that) <A>",
     "test whether <A>"),
    (f"(is|are) (?P<T>.+?)(?<! an)(?<! a) {HAS_PROPERTY}", "show <T> is <B>"),
    (f"are {PAIR} (?P<B>(independent|dependent|uncorrelated|mutually|disjoint).*)", "show <X> and <Y> are <B>"),
    ("is <X> independent of <Y>", "show <X> and <Y> are independent"),
    (f"does <T> (attain|achieve|reach|meet) {LOWER_BOUND}", "find the attainment of <T> for <g>"),
    ("(what distribution does <T> (have|follow))", "find the distribution of <T>"),
    ("how is <T> distributed", "find the distribution of <T>"),
    (f"(for what|for which|what|which) values? of (the constant )?<X> (is|makes?|will make) .+ {VALID}", "find <X>"),
    ("(for what|for which|what|which) value of (the constant )?<X> (?P<B>m[ia][nx]imi[sz]es .+)", "find <X> that <B>"),
    (f"(for what|for which|what|which) value of (the constant )?<X> (is|makes) <T> {HAS_PROPERTY}",
     "find <X> such that <T> is <B>"),
    *((f"(for what|for which|what|which) (value|choice) of (the constant )?<X> (is|makes|gives) <A> {words}",
       f"find <X> that {verb} <A>") for verb, words in EXTREMES.items()),
    *((f"(what|which) (value|choice) of <X> (gives|yields) the ({words}) <A>", f"find <X> that {verb} the <A>")
      for verb, words in (("minimizes", "smallest|least|minimum"), ("maximizes", "largest|greatest|maximum"))),
    ("(for what|for which) values? of (the constant )?<X> (is|does) <A>", "find <X> such that <A>"),
    (f"choose (?P<A>.+ {SUCH} .+)", "find <A>"),
    (f"{_HOW_MANY} (?P<A>(so that|such that|for|to|in order|if) .+)", "find the sample size <A>"),

    (f"(use|using|by|apply|applying) {LIMIT_THEOREM}( ,)? (to )?{FIND} (?P<A>the (asymptotic|limiting) .+)",
     "find <A>"),
    (f"((use|using|by|apply|applying) )?{LIMIT_THEOREM}( ,)? (to )?({FIND}|approximate|estimate)"
     "( approximately| an approximation (to|of|for))? <A>", "find the approximation of <A>"),
    ("approximate <A>", "find the approximation of <A>"),
    (f"((use|using|by|apply|applying) )?(the )?delta method( ,)? (to )?({FIND}|approximate) (the )?"
     "((asymptotic|approximate|large sample|limiting) )?(?P<A>(variance|distribution) .+)", "find the asymptotic <A>"),
    (f"((use|using|by) )?{METHOD}( ,)? (to )?(estimate|{FIND} (the |an? )?(estimates?|estimators?) (of|for)) <T>",
     "find the <B> estimator of <T>"),
    (f"estimate <T> (by|using|with) {METHOD}", "find the <B> estimator of <T>"),
    ("estimate <T> (by|using|with) (?P<A>(a|an) .*intervals?)", "find <A> for <T>"),
    (f"(under|using|with|assuming) {_LOSS}( ,)? {FIND} <B>", "find <B> under <A>"),
    (f"((use|using|by|from|apply|applying) )?{ROUTE}( ,)? (to )?(?P<A>({FIND}|{SHOW}) .+|estimate .+ (by|using) .+)",
     "<A>"),
    (f"{FIND} <A>", "find <A>"),

    (f"test (the (null )?hypothesis that|{WHETHER}) {_BOTH_MEANS} are (equal|the same)",
     "test whether populationGap = 0"),
    (f"test {WHETHER} ({_BOTH_MEANS} (differ|are different)|there is a difference (in|between) {_BOTH_MEANS})",
     "test whether populationGap != 0"),
    (f"test {WHETHER} (?P<unsure>.+)", "H0 <null>; H1 <alternative>; find Test"),
    (f"(do|would|should|can) (you|we) reject {NULL_NAME}( (?P<A>(at|with|using) .+))?",
     "test these hypotheses <A>"),
    (f"(should|is|can) {NULL_NAME} (be )?rejected( (?P<A>(at|with|using) .+))?",
     "test these hypotheses <A>"),
    ("(what (do|can|would) (you|we) conclude|(your|the) (conclusion|decision)|state your (conclusion|decision))"
     "( (?P<A>(at|with|using) .+))?", "test these hypotheses <A>"),
    ("test (these|the) hypotheses", "find Test"),
    (f"use (alpha =|(the |a )?(significance level|level of significance)( of)?( alpha =)?) (?P<A>{NUMBER})",
     "at level = <A>"),
)
"""Sentences with no keyword."""
# fmt: on
