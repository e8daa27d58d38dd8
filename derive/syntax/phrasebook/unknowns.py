"""Requests that open with `find`, and are more than a question's name."""

from __future__ import annotations

from derive.syntax.phrasebook.grammar import NAME
from derive.syntax.phrasebook.request_terms import (
    AT_POINT,
    BOUNDED,
    EXTREMES,
    FIND,
    FITTED,
    FOR_ALL,
    LIMIT_THEOREM,
    MEAN_RESPONSE,
    METHOD,
    NEW_RESPONSE,
    QUANTITY,
    RISK,
    ROUTE,
    SHOW,
    SIZE_NEEDED,
    SUCH,
    UNKNOWN,
    VALID,
    WHETHER,
)
from derive.syntax.phrasebook.terms import ARTICLE, CDF, DENSITY, H0, LAW, MLE, MOM, NULL, NUMBER

# fmt: off
_FUNCTION = r"(\S+( _ \S+)?( \()?|this function)"
_ON_LINE = "(lineIntercept + lineSlope*(<X>))"
_WIDTH = "(width|length)"
_TO_GET = f"({SUCH}|(in order )?(for|to (ensure|guarantee)( that)?)|if)"
_SAMPLE_SIZE = f"(the )?((smallest|least|minimum|required|necessary) )*(sample size( n)?|(value of )?n){SIZE_NEEDED}"
_FOR_DATA = (
    "(if|when|given( that)?|for|from|using|on|with|based on) the (following )?(observed )?"
    "(data|values|observations|sample)( are| is| were)?( :)? (?P<B>(- )?[0-9.]+ , .*[0-9])"
)

UNKNOWN_PHRASES = (
    ("(each of )?(the following.*|these)|:", ""),
    (f"{WHETHER} <A>", "show <A>"),
    (f"and {FIND} <A>", "find <A>"),
    (f"<A>( ,)? and (call it|denote it by) (?P<X>{NAME})", "<X> = <defined>; find <A>"),
    (f"<A>{FOR_ALL} (positive integer|integer(?= . >)) (?P<X>[a-z])( > 0| >= 1)?", "<X> integer; <X> > 0; find <A>"),
    (f"<A>{FOR_ALL} (real )?(values? of )?(?P<X>[a-z])", "find <A>"),
    # The question before this one takes the numbers.
    (f"(it|them|these|its( numerical)? value|their( numerical)? values)( numerically)? {_FOR_DATA}",
     "the data are <B>"),
    (f"<A>( ,)? {_FOR_DATA}", "the data are <B>; find <A>"),
    (r"(?P<A>mse|bias) (?P<bracketed>[(\[]) (?P<B>(as an estimat(e|or) (of|for)|for) .+)",
     "find the <A> of <inside> <B>"),
    (f"(?P<A>.+ {SUCH} .+) (approx|is (approximately|about|roughly)( equal to)?) (?P<B>{NUMBER})", "find <A> = <B>"),
    (rf"the approximation of (?P<A>.+ ({SUCH})) (P|pr) (?P<bracketed>[(\[]) (?P<B>[<>=]=? {NUMBER})",
     "find <A> P[<inside>, clt] <B>"),
    (f"(?P<B>{UNKNOWN} (that|which) minimi[sz]es) (the|this|its) {RISK}", "find <B> the <A> of it"),
    (f"((an?|the) (upper |lower )?bound (for|on) )?<A>( ,)? (using|by|with|from) {BOUNDED}",
     "find the <B> bound for <A>"),
    ("(, )?approximately( ,)? <A>", "find the approximation of <A>"),
    ("<A>( ,)? approximately", "find the approximation of <A>"),
    (f"the value below which (?P<A>[0-9.]+ %) of {QUANTITY} (falls?|lies?)", "find the <A> quantile"),
    (f"the value above which (?P<A>[0-9.]+ %) of {QUANTITY} (falls?|lies?)", "find the upper <A> point"),
    (f"(?P<A>.+ {SUCH}) (?!.*(power|error) )<event>( ,)? with (a )?probability (of )?at least (?P<B>{NUMBER})",
     "find <A> P[<event>] >= <B>"),
    (f"(?P<A>.+ {SUCH}) (?!.*(power|error) )<event>( ,)? with (a )?probability (of )?(?P<B>{NUMBER})",
     "find <A> P[<event>] = <B>"),
    (f"(the )?(values of |constants |numbers )?(?P<X>{NAME}) and (?P<Y>{NAME}) {SUCH} (?P<A>.+ = .+?) and (?P<B>.+ "
     "= .+)",
     "find Solve[(<A>, <B>), (<X>, <Y>)]"),
    (r"<A>( ,)? (correct |rounded )?to \S+ (decimal places?|decimals|significant (figures|digits))", "find <A>"),
    ("(an|a general|a) (expression|formula) for <A>", "find <A>"),
    (r"<A>( ,)? (in terms|as a function) of \S+(( ,| and|, and) \S+)*", "find <A>"),
    (f"<A>( ,)? (in terms|as a function) of ({NAME}|the sample mean)(( ,| and| , and) {NAME})*", "find <A>"),
    (r"<A>( ,)? where (all |each )?(?P<B>\S+( _ \S+)? [<>]=? \S+)", "<B>; find <A>"),
    (f"<A>( ,)? (by|using|with|via|from) {ROUTE}", "find <A>"),
    (f"the exact (value of )?(?P<A>(the )?(P|pr|probability|{LAW}) .+)", "find <A>"),
    ("<A>( ,)? (if|provided) it exists", "find <A>"),
    (f"(?P<A>the .*({DENSITY}|{CDF}|mgf|generating function))( ,)? [fFpMmg]( _ \\S+)? \\(( ,)? (?P<B>(of|for) [A-Z].*)",
     "find <A> <B>"),
    (f"(?P<A>the .*({DENSITY}|{CDF}))( ,)? (?P<X>[fFp] _ \\S+ \\() and (?P<Y>[fFp] _ \\S+ \\()", "find <X>, <Y>"),
    (r"the (?P<X>[0-9.]+( (st|nd|rd|th))?) and (?P<Y>[0-9.]+( (st|nd|rd|th))?) (?P<A>(percentile|quantile)s?( of .+)?)",
     "find the <X> <A>; find the <Y> <A>"),
    ("(the probabilit(y|ies) of )?(the |a )?type [iI] and (a )?type ii error(s| probabilities)( <A>)?",
     "find Size; find the probability of a type ii error <A>"),
    (r"a (constant )?multiple of <T> (that|which) is (an )?unbiased( estimator)? (for|of) <g>",
     "find Solve[E[c*(<asked>)] = <g>, c]"),
    (f"(the )?approximation of <A>( ,)? (by|using|with|via) {LIMIT_THEOREM}", "find the approximation of <A>"),
    (f"the same probability( ,)? (by|using|with|via) {LIMIT_THEOREM}", "find roughChance"),
    (r"an unbiased estimator (of|for) <g> (that|which) is a (constant )?multiple of <T>",
     "find Solve[E[c*(<asked>)] = <g>, c]"),
    (f"<A>( ,)? (by|using|with|via) {LIMIT_THEOREM}", "find the approximation of <A>"),
    ("the approximation of (the approximation of |the approximate |an approximate )<A>",
     "find the approximation of <A>"),
    (f"(the |an? )?(estimates?|estimators?) (of|for) <T> (by|using|with) {METHOD}", "find the <B> estimator of <T>"),
    (f"<A> (,|and|, and) (then |hence )?(?P<B>({FIND}|{SHOW}|check|decide|use|compare|explain|justify|test)( .+)?)",
     "find <A>; <B>"),
    (f"<A> (for testing|(for|of) the test of|(of|for)(?= {H0})) {NULL}<B>", "H0 <B>; find <A>"),
    (f"(?P<A>.+ confidence intervals? for) {MEAN_RESPONSE} {AT_POINT}", f"find <A> {_ON_LINE}"),
    (f"(?P<A>.+ prediction intervals? for) {NEW_RESPONSE} {AT_POINT}", f"find <A> {_ON_LINE}"),
    (f"the (fitted|predicted) (value|response)( of [yY])? {AT_POINT}", f"find {FITTED}"),
    (r"(?P<A>the .*(power|error).*?) (at|when|if|for) (?P<X>n = \S+) and (?P<Y>\S+ = .+)", "find <A> at <Y> when <X>"),
    (r"(?P<A>the .*(estimates?|estimators?|mle))( ,)? (?P<X>(hat|tilde) \S+( _ \S+)?)( ,)? (of|for) "
     r"(?P<T>\S+( _ \S+)?)", "<X> = <named>; find <A> of <T>"),
    (r"(?P<A>the .*(estimates?|estimators?|mle)) ,( denoted( by)?)? (?P<X>(hat|tilde) \S+)",
     "<X> = <named>; find <A> of <under>"),
    ("(?P<A>the .*(estimates?|estimators?|mle)) (?P<X>tilde \\S+)", "<X> = <named>; find <A> of <under>"),
    ("<A>( ,)? for the (sample|data) (?P<B>[(\\[{])", "the data are <B>; find <A>"),
    ("the posterior odds (that|of|in favou?r of) <event>", "find P[<event> | data]/P[not (<event>) | data]"),
    (f"(the|a) (point|value|number) (that has|with) (?P<A>[0-9.]+ %) of {QUANTITY} (to its right|above it)",
     "find the upper <A> point"),
    (f"(the|a) (point|value|number) (that has|with) (?P<A>[0-9.]+ %) of {QUANTITY} (to its left|below it)",
     "find the <A> quantile"),
    (f"<A>{FOR_ALL} (?P<B>[a-z] [<>]=? \\S+)", "<B>; find <A>"),
    (f"<A>( ,)? (if|when|assuming( that)?) (?P<B>{NAME} and {NAME} are (independent|disjoint|mutually exclusive))",
     "<B>; find <A>"),
    (r"the (?P<A>conditional \S+( \S+)?) (?P<X>of [A-Z] given ((?!and ).)+) and (of )?(?P<Y>[A-Z] given .+)",
     "find the <A> <X>; find the <A> of <Y>"),
    ("<A> , then (?P<B>(the|its) .+)", "find <A> and <B>"),
    ("the (score( function)?|(first |second )?(partial )?derivative|hessian|gradient)( ,)? (?P<A>(frac|partial|d) .+)",
     "find <A>"),
    ("it|this", "find sameQuestion"),
    ("all (of )?the moments (?P<A>of .+)", "k integer; k > 0; find the kth moment <A>"),
    (f"the (smallest|least) (positive )?(integer|whole number) (?P<X>(?!n )[a-z]) {SUCH} <event>",
     "<X> integer; find Solve[<event>, <X>]"),
    (f"{UNKNOWN} {SUCH} <T> has (the )?(smallest|least|minimum|minimal) {RISK}( <B>)?",
     "find <X> that minimizes the <A> of <T> <B>"),
    (f"(the |an? )?(?P<A>estimat(or|e)s?)( (?P<T>(of|for) {NAME}))? (given|obtained|produced|found|derived) (by|from"
     f"|using) {METHOD}",
     "find the <B> <A> <T>"),
    (f"an? (?P<A>interval|region) (that|which) contains <T> with posterior probability (?P<B>{NUMBER})",
     "find Credible[<asked>, <B>]"),
    ("(both|the( two)?) estimates", "find eachEstimator"),
    ("the (probabilit(y|ies) of (each|both) (types?|kinds?) of errors?|(two )?error probabilities)",
     "find Size, 1 - Power"),
    (f"{_SAMPLE_SIZE} to (reduce|bring|make|keep) (?P<A>the (margin of error|{_WIDTH} .+?)) (down )?(to|at most"
     f"|below) (?P<B>{NUMBER})",
     "find n such that <A> is at most <B>"),
    (f"(?P<A>.+ {SUCH}) the probability that <event> (is|equals|is equal to|will be) (?P<B>0?\\.[0-9]+)",
     "find <A> P[<event>] = <B>"),
    (f"(?P<A>.+ {SUCH}) the probability that <event> is at least (?P<B>0?\\.[0-9]+)", "find <A> P[<event>] >= <B>"),
    ("(?P<A>the .+?)( ,)? and (your|the) (conclusion|decision)", "find <A>; find Test"),
    (r"(?P<A>the conditional ((?!given ).)+?) (when|if|at) (?P<B>[A-Z]( _ \S+)? [=<>].+)", "find <A> given <B>"),
    (f"(?P<A>the .*(test|region)) (of|for) (?P<B>(?=[a-z]){NAME} [<>]?= .+ (against|versus|vs) .+)",
     "H0 <B>; find <A>"),
    ("the ratio of their variances", "find Var[firstVariable]/Var[secondVariable]"),
    (f"(?P<A>the .+?)( ,)? and (?P<B>{UNKNOWN} {SUCH} .+)", "find <A>; find <B>"),
    ("your (conclusion|decision)", "find Test"),
    (r"(?P<X>[0-9.]+ %) and (?P<Y>[0-9.]+ %) <A>", "find a <X> <A>; find a <Y> <A>"),
    (r"(?P<A>the .*(power|error).*?) (at|when|if|for) (?P<X>(?P<name>\S+) = \S+)( ,| and| , and)"
     r"( at| when| if| for)? (?P<Y>(?P=name) = .+)", "find <A> at <X>; find <A> at <Y>"),
    (f"the (?P<A>covariance|correlation) (of|between) the (?P<B>({MLE}|{MOM}|least squares|ols).*?) of <X> and <Y>",
     "find the <A> between the <B> of <X> with the <B> of <Y>"),

    (f"{UNKNOWN} ({SUCH} {_FUNCTION} (is|will be|becomes)|(that|which) makes {_FUNCTION}) {VALID}", "find <X>"),
    (f"{_SAMPLE_SIZE} to estimate <T> (to )?within <A> with (?P<B>[0-9.]+ %) confidence",
     "find n such that the margin of error for <T> with <B> confidence is at most <A>"),
    (f"{_SAMPLE_SIZE} ({_TO_GET} (the test )?(has|to have)|to (have|achieve|obtain|get)) (a )?power (of )?(at least )?"
     "<A> (?P<B>(at|when|if|against) .+)", "find n such that the power <B> is at least <A>"),
    (f"{_SAMPLE_SIZE} to (have|achieve|obtain|get) (a )?power (of )?(at least )?(?P<A>{NUMBER})",
     "find Solve[Power >= <A>, n]"),
    (f"{_SAMPLE_SIZE} {_TO_GET} (?P<A>{ARTICLE} .+?) (has|to have|will have) (a |total )*"
     f"(?P<B>{_WIDTH}|margin of error) (of )?(?P<C>(at most|no|less) .+)", "find n such that the <B> of <A> is <C>"),
    (f"{_SAMPLE_SIZE} {_TO_GET} (?P<A>the (margin of error|{_WIDTH} .+?)) (?P<B>(is|to be|will be) .+?) "
     "(?P<C>(at|with) [0-9.]+ % confidence)", "find n such that <A> <C> <B>"),
    (f"{_SAMPLE_SIZE} {_TO_GET} <event>", "find Solve[<event>, n]"),
    (f"{UNKNOWN} ({SUCH} <T> is|(that|which) makes <U>) (an )?unbiased( estimator)? (for|of) <g>",
     "find Solve[E[<T> <U>] = <g>, <X>]"),
    (f"{UNKNOWN} ({SUCH}|(that|which) (gives|makes)) (the|this|a) test (has|have|of) (size|(significance )?level) "
     "(alpha = )?<A>", "find Solve[Size = <A>, <X>]"),
    *((f"{UNKNOWN} ({SUCH} <A> is|(that|which) makes <B>) {words}", f"find <X> that {verb} <A> <B>")
      for verb, words in EXTREMES.items()),
    (f"{UNKNOWN} ({SUCH}|with(?= P)|satisfying|(that|which) (satisfies|makes)) <event>", "find Solve[<event>, <X>]"),
    (f"{UNKNOWN} (that|which) (minimizes|minimises) <T>", "find ArgMin[<asked>, <X>]"),
    (f"{UNKNOWN} (that|which) (maximizes|maximises) <T>", "find ArgMax[<asked>, <X>]"),
    ("the (value of the )?(normali[sz]ing |unknown )?constant", "find soleUnknown"),
    (r"the (value of (the constant )?|(normalizing |normalising )?constant )(?P<X>\S+( \[| \()?)", "find <X>"),
)
"""What may follow `find`, besides questions by name."""
# fmt: on
