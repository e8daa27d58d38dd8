"""Questions by name, and the words round them."""

from __future__ import annotations

from derive.syntax.phrasebook.terms import (
    BAYES,
    BOUND,
    CDF,
    DENSITY,
    ESTIMATOR,
    LAW,
    MLE,
    MOM,
    NULL_NAME,
    NUMBER,
)

# fmt: off
_CHANCE = "(probability|chance|prob)(?! of ((making |committing )?(a )?type|rejecting|accepting|failing|not rejecting))"
_ERROR = "(probability|chance) of (making |committing )?(a )?type"
_OF = "(of|for) <T>"
_ABOUT = "((of|for|about) <T>)?"
_MAY_ESTIMATE = f"{_OF}( as an estimator (of|for) <unused>)?"
_FOR_TARGET = "of <T>( (as an (estimate|estimator) (of|for)|(for|in|when) estimating|for) <g>)?"
_PAIR = "(of|between) <X> (and|with|,) <Y>"
_AT = "((at|when|if|for|against|given) (the alternative |that |in fact )?(?P<event>((?!and ).)+))?"
_LOSS = f"({_OF} )?(under|with|for|using) (the )?"
_TARGET = "of <T> for( <g>)?"
_INFORMATION = "(expected )?(fisher( ' s)? )?information( matrix| number)?|fisher"
_ONE = r"((contained )?(in|from|for) (a single|one|an) observation|per observation)"
_HELD = r"(contained )?in (?P<X>[A-Z]( _ [1i])?)"
_BEST = "((uniformly )?most powerful|ump|best)"
_INTERVAL = "(?P<interval>(a|an|the) .*intervals? .+)"
_INEQUALITIES = (("chebyshev|tchebysheff", "Chebyshev"), ("markov", "Markov"))
_NEW = "(of|for) (a|the|one)( single)? (new|next|future) (observation|value)"

QUESTION_PHRASES = (
    (f"{MLE}( {ESTIMATOR}| hat \\S+)?", _ABOUT, "MLE[<T>]"),
    (f"{MOM}( {ESTIMATOR})?|moments? {ESTIMATOR}", _ABOUT, "MoM[<T>]"),
    (f"((ordinary )?least squares|ols)( {ESTIMATOR}|( regression)? line)", _ABOUT, "OLS[<T>]"),
    (f"umvues?|mvues?|((uniformly )?minimum variance|best) unbiased {ESTIMATOR}", _ABOUT, "UMVUE[<T>]"),
    (f"(posterior )?(map|maximum a posteriori)( {ESTIMATOR})?|posterior modes?", _ABOUT, "MAP[<T>]"),
    (BAYES, f"{_LOSS}(squared?( error)?|quadratic) loss", "E[<T> | <posterior>]"),
    (BAYES, f"{_LOSS}absolute( error)? loss", "Quantile[(<T>) | <posterior>, 1/2]"),
    (BAYES, _ABOUT, "E[<T> | <posterior>]*usualLoss"),
    ("log likelihood( function)?", r"(l|ell) (?P<letters>\()", "LogLik"),
    ("likelihood( function)?", r"L (?P<letters>\()", "Likelihood"),
    ("log likelihood( function)?|loglikelihood", r"((of|for) (?![A-Z])<unused>)?", "LogLik"),
    ("likelihood( function)?", r"((of|for) (?![A-Z])<unused>)?", "Likelihood"),
    ("score( function| vector)?", _ABOUT, "Score[<T>]"),
    ("score( function)?", r"[USus] (?P<bracketed>\()", "Score[<bracketed>]"),
    ("hessian( matrix)?", "(of the log likelihood)?", "Hessian"),
    (_INFORMATION, r"I( _ n)? (?P<bracketed>\()", "Fisher[<bracketed>]"),
    (_INFORMATION, r"I _ 1 (?P<bracketed>\()", "Fisher[<bracketed>]/sampleSize"),
    (_INFORMATION, f"{_ONE}( (of|for|about) <g>)?", "Fisher[<target>]/sampleSize"),
    (_INFORMATION, f"(of|for|about) <T> {_ONE}", "Fisher[<T>]/sampleSize"),
    (_INFORMATION, f"(of|for|about) <T> {_HELD}", "Fisher[<T>]*heldBy*(<X>)"),
    (_INFORMATION, f"{_HELD}( (of|for|about|on) <g>)?", "Fisher[<target>]*heldBy*(<X>)"),
    (_INFORMATION, f"{_ABOUT}( contained)?", "Fisher[<T>]"),
    ("cramer rao( lower)? bound|crlb",
     "(of|for|on) (the variance of )?((an|any|all) )?(unbiased estimators? (of|for) )?<T>", "CRLB[<T>]"),
    ("cramer rao( lower)? bound|crlb", "", "CRLB[parameter]"),
    ("asymptotic bias", _TARGET, "Limit[Bias[<T>, <g>], n -> oo]"),
    *((f"({names}) bound", *wording) for names, question in _INEQUALITIES for wording in (
        (f"for (the )?{_CHANCE} (of|that) <event>", f"{question}[<event>]"),
        (r"for (the probability )?(P|pr) (?P<bracketed>[(\[])", f"{question}[<bracketed>]"),
    )),
    ("attainment", _TARGET, "CRLB[<target>, <T>]"),
    *((name, _TARGET, f"{question}[<T>, <g>]") for name, question in (
        ("unbiasedness", "Unbiased"), ("consistency", "Consistent"), ("optimality", "Efficient"),
        ("sufficiency", "IsSufficient"),
    )),
    ("(relative )?efficiency", "of <X> (relative to|with respect to|compared (to|with)|to) <Y>",
     "Efficiency[<X>, <Y>]"),
    ("asymptotic relative efficiency", "of <X> (relative to|with respect to|compared (to|with)|to) <Y>",
     "AVar[<Y>]/AVar[<X>]"),
    ("(jointly )?sufficient statistics?", "(for <list>)?", "Sufficient[<list>]"),
    ("bias|biases", _FOR_TARGET, "Bias[<T>, <g>]"),
    ("mean squared? errors?|mses?", _FOR_TARGET, "MSE[<T>, <g>]"),
    ("(asymptotic|large sample) variances?|avar", _OF, "AVar[<T>]"),
    ("asymptotic standard (error|deviation)", _OF, "sqrt(AVar[<T>])"),
    (f"limit(ing)? {LAW}", "of <T>(( ,)? as n -> oo)?", "Limit[Distribution[centred*(<T>)], n -> oo]"),
    (f"asymptotic {LAW}", "of <T>(( ,)? as n -> oo)?", "Limit[Distribution[scaled*(<T>)], n -> oo]"),
    ("(partial |first )?derivative", "of <T> with respect to <X>", "diff(<T>, <X>)"),
    ("integral", "of <T> from <X> to <Y> with respect to <g>", "integral(<T>, <g> = <X>..<Y>)"),
    ("second (partial )?derivative", "of <T> with respect to <X>", "diff(<T>, <X>, 2)"),
    ("limit in probability|probability limit|plim", "of <T>( as n -> oo)?", "Limit[<T>, n -> oo]"),
    ("limit", "of <T> as <X> (->|tends to|goes to|approaches) <Y>", "Limit[<T>, <X> -> <Y>]"),

    ("approximation", f"of (the )?{_CHANCE} (of|that) <event>", "P[<event>, clt]"),
    ("approximation", r"of (the probability )?(P|pr) (?P<bracketed>[(\[])", "P[<bracketed>, clt]"),
    (f"approximate {_CHANCE}", "(of|that) <event>", "P[<event>, clt]"),
    (f"(posterior )?predictive {_CHANCE}", "(of|that) <event>", "P[<event> | <posterior>]"),
    (_CHANCE, "(of|that) <event>", "P[<event> | <given>]"),
    ("(expected|mean|average) values?|(mathematical )?expectations?|means?|first moment", _MAY_ESTIMATE, "E[<T> | "
     "<given>]"),
    ("variances?|var|second central moment", _MAY_ESTIMATE, "Var[<T> | <given>]"),
    ("precision", _OF, "1/Var[<T> | <given>]"),
    ("standard (deviations?|errors?)|sd", _MAY_ESTIMATE, "SD[<T> | <given>]"),
    ("covariance|cov", _PAIR, "Cov[<X>, <Y> | <given>]"),
    ("covariance", "", "Cov[firstVariable, secondVariable]"),
    ("correlation( coefficient)?|coefficient of correlation", "", "Corr[firstVariable, secondVariable]"),
    ("regression( function)?", "of <X> on <Y>", "E[<X> | <Y>]"),
    ("covariance matrix", "of (?P<X>((?!and |, ).)+) and (?P<Y>((?!and |, ).)+)", "Var[<X>], Cov[<X>, <Y>], Var[<Y>]"),
    ("covariance( matrix)?|cov", "of <X>", "Cov[<X> | <given>]"),
    ("correlation( coefficient)?|coefficient of correlation|corr", _PAIR, "Corr[<X>, <Y> | <given>]"),
    *((f"{rank} moment", _OF, f"E[(<T>)^{k} | <given>]") for k, rank in enumerate(("second", "third", "fourth"), 2)),
    *((f"{rank} central moment", _OF, f"E[((<T>) - E[<T>])^{k}]") for k, rank in enumerate(("third", "fourth"), 3)),
    ("(?P<X>[a-z]) th moment", _OF, "E[(<T>)^<X>]"),
    ("(?P<X>[0-9]+) (st|nd|rd|th) moment", _OF, "E[(<T>)^<X>]"),
    *((f"{letter}th moment", _OF, f"E[(<T>)^{letter}]") for letter in "kmnr"),
    *((f"first {count} (raw )?moments", _OF, ", ".join(["E[<T>]", *(f"E[(<T>)^{k}]" for k in range(2, last + 1))]))
      for last, count in enumerate(("two", "three", "four"), 2)),
    ("kurtosis", _OF, "E[((<T>) - E[<T>])^4]/Var[<T>]^2"),
    ("excess kurtosis", _OF, "E[((<T>) - E[<T>])^4]/Var[<T>]^2 - 3"),
    ("probability generating function|pgf", _OF, "E[s^(<T>)]"),
    ("(survival|reliability) function", _OF, "P[<T> > t]"),
    ("modes?|most (likely|probable) value", _OF, "Mode[<T> | <given>]"),
    ("hazard (rate|(rate )?function)|failure rate( function)?", _OF, "Density[<T>, t]/P[<T> > t]"),
    ("(coefficient of )?skewness( coefficient)?", _OF, "E[((<T>) - E[<T>])^3]/SD[<T>]^3"),
    ("second factorial moment", _OF, "E[(<T>)*((<T>) - 1)]"),
    ("mean absolute deviation", _OF, "E[abs((<T>) - E[<T>])]"),
    ("coefficient of variation", _OF, "SD[<T>]/E[<T>]"),
    *((name, f"(?P<X>({words}) [(\\[])", "<X>") for name, words in (
        (_CHANCE, "P|pr"), ("expected value|expectation|mean", "E"), ("variance", "var"),
        ("covariance", "cov"), ("correlation( coefficient)?", "corr|rho"),
    )),
    ("moment generating functions?|mgfs?", _OF, "MGF[<T> | <given>]"),
    (f"joint {DENSITY}", "", "Density[(firstVariable, secondVariable)]"),
    (f"joint {DENSITY}", "(of|for) <list>", "Density[(<list>) | <given>]"),
    (f"joint {LAW}", "(of|for) <list>", "Distribution[(<list>) | <given>]"),
    (f"(joint )?({DENSITY}|{CDF}|moment generating function|mgf)", r"(?P<X>[fpFM]( _ \S+)? \()", "<X>"),
    (f"joint {CDF}", "(of|for) (?P<X>[A-Z]) and (?P<Y>[A-Z])", "P[<X> <= s and <Y> <= t]"),
    (CDF, _OF, "CDF[(<T>) | <given>]"),
    (f"(posterior )?predictive {LAW}", f"({_NEW})?", "Distribution[newObservation | <posterior>]"),
    (f"(posterior )?predictive {DENSITY}", f"({_NEW})?", "Density[newObservation | <posterior>]"),
    (f"(posterior )?predictive {LAW}", _OF, "Distribution[<T> | <posterior>]"),
    (f"(posterior )?predictive {DENSITY}", _OF, "Density[<T> | <posterior>]"),
    (f"prior predictive {LAW}", _OF, "Distribution[<T>]"),
    (DENSITY, _OF, "Density[<T> | <given>]"),
    (LAW, _OF, "Distribution[<T> | <given>]"),
    ("medians?", _OF, "Quantile[(<T>) | <given>, 1/2]"),
    ("quartiles", _OF, "Quantile[(<T>), 1/4], Quantile[(<T>), 1/2], Quantile[(<T>), 3/4]"),
    ("interquartile range|iqr", _OF, "Quantile[(<T>), 3/4] - Quantile[(<T>), 1/4]"),
    ("(lower|first) quartile", _OF, "Quantile[(<T>) | <given>, 1/4]"),
    ("(upper|third) quartile", _OF, "Quantile[(<T>) | <given>, 3/4]"),
    ("(?P<X>[0-9.]+) (st|nd|rd|th) percentiles?", _OF, "Quantile[(<T>) | <given>, <X>%]"),
    ("(?P<X>[pq]) (th|-) quantile", _OF, "Quantile[(<T>) | <given>, <X>]"),
    *((f"{letter}th quantile", _OF, f"Quantile[(<T>) | <given>, {letter}]") for letter in "pq"),
    ("quantile function", _OF, "Quantile[(<T>) | <given>, u]"),
    (r"upper (?P<X>0?\.[0-9]+|[0-9.]+ %) (point|critical value)", _OF, "Quantile[(<T>), 1 - <X>]"),
    (r"(?P<X>0?\.[0-9]+|[0-9.]+ %)( -)? quantiles?", _OF, "Quantile[(<T>) | <given>, <X>]"),

    (f"confidence {BOUND}|cis?", "", "CI[parameter, <confidence>, <options>]"),
    (f"confidence {BOUND}|cis?", "(of|for|on) <T>", "CI[<T>, <confidence>, <options>]"),
    ("prediction intervals?", _NEW, "CI[newObservation, <confidence>, <options>]"),
    ("prediction intervals?", r"for (?P<T>[A-Z] _ \{)", "CI[<T>, <confidence>, <options>]"),
    ("prediction intervals?", _OF, "CI[<T>, <confidence>, predict, <options>]"),
    ("width|length", f"of {_INTERVAL}", "2*Margin <interval>"),
    ("margin of error|half width", f"(of|for|in) {_INTERVAL}", "Margin <interval>"),
    ("margin of error", "", "Margin[parameter, <confidence>, <options>]"),
    ("margin of error", _OF, "Margin[<T>, <confidence>, <options>]"),
    ("(hpd|highest (posterior )?density)( credible)? (intervals?|regions?|sets?)", _ABOUT,
     "Credible[<T>, <confidence>, hpd]"),
    (f"(equal tailed |equal tail |central )?(bayesian )?((posterior )?credible|posterior) {BOUND}", _ABOUT,
     "Credible[<T>, <confidence>, <options>]"),
    ("(observed )?(value of the )?test statistic", "", "Statistic[<options>]"),
    ("[pP] value|(attained|observed) significance level", "", "PValue[<options>]"),
    (f"{_BEST} (test|(rejection|critical) region)", "", "MostPowerful[<level>]"),
    (f"{_BEST} (level|size)( alpha =)? (?P<stated>{NUMBER}) test", "", "MostPowerful[level = <stated>]"),
    ("(rejection|critical) region", f"(of|for) (the|a) {_BEST} test", "MostPowerful[<level>]"),
    ("(rejection|critical) region", f"(of|for) (the|a) {_BEST} (level|size)( alpha =)? (?P<stated>{NUMBER}) test",
     "MostPowerful[level = <stated>]"),
    ("(rejection|critical) region|critical values?", "", "Region[<level>, <options>]"),
    (f"size|(significance )?level|level of significance|{_ERROR} ([iI]|1|one) error"
     "|type ([iI]|1) error (probability|rate)", "", "Size[<level>, <options>]"),
    (f"{_ERROR} (ii|2|two) error|type (ii|2) error (probability|rate)", _AT, "1 - Power[<event>, <level>, <options>]"),
    (f"(probability|chance) of rejecting {NULL_NAME}", _AT.removesuffix("?"), "Power[<event>, <level>, <options>]"),
    (f"(probability|chance) of (accepting|failing to reject|not rejecting) {NULL_NAME}", _AT.removesuffix("?"),
     "1 - Power[<event>, <level>, <options>]"),
    ("exact (value|answer|probability|result)", "", "exactChance"),
    ("power( function)?", _AT, "Power[<event>, <level>, <options>]"),
    ("(generalized |generalised )?likelihood ratio( test)?( statistic)?", "", "LRT[<level>]"),
    ("(hypothesis )?test", "", "Test[<level>, <options>]"),
    ("bonferroni (adjusted|corrected) [pP] values", "(of|for) <list>", "Bonferroni[<list>]"),
    ("(benjamini hochberg|bh) (adjusted|corrected) [pP] values", "(of|for) <list>", "BH[<list>]"),
    *((f"({names})( ' s)? (correction|procedure|method|adjustment|(adjusted|corrected) [pP] values)", "",
       f"{question}[p, <level>]")
      for names, question in (("bonferroni", "Bonferroni"), ("benjamini hochberg|bh", "BH"))),

    ("em (algorithm|updates?)", "", "EM"),
    ("newton( ' s| raphson)? (method|iteration|updates?)( rule)?", "", "Newton"),
    ("gradient ascent( updates?)?( rule)?", "", "GradientAscent"),
)
"""A question's name, what follows it, and its meaning. `<T>` may list several, each a question of its own."""

OPTIONS = {
    "exact": "exact|clopper pearson", "wald": "wald", "score": "wilson( score)?|score(?= (test|interval|confidence))",
    "approximate": "(large sample|asymptotic)(?! variance| distribution| standard| relative)|approximate",
    "paired": "paired",
    "lower": "(one sided )?lower", "upper": "(one sided )?upper",
    "studentT": "(one sample )?t(?= (test|interval|confidence|statistic))",
    "normalZ": "(one sample )?z(?= (test|interval|confidence|statistic))",
    "pearson": "pearson( ' s)?( chi squared?)?(?= test)",
}
OPENINGS = (
    r"(?P<confidence>[0-9.]+ %)", r"(?P<percent>[0-9.]+) (percent|per cent)",
    r"100( \*)? (?P<confidence>\() %", r"(level )?(?P<confidence>\(|1 - \S+|0\.[0-9]+)(?= (confidence|credible))",
    r"(?P<posterior>posterior)", r"(?P<conditional>conditional)",
    "(?P<plain>prior|marginal|unconditional)(?! likelihood)",
    f"(level|size)( alpha =)? (?P<level>{NUMBER})(?= .*(test|region))",
    "(?P<both>two sided)",
    "(?P<value>(numerical )?value of the|corresponding|associated|resulting"
    "|appropriate|(one|two) dimensional(?= sufficient))",
)
"""Words that may stand before a question's name, as may the options."""
ENDINGS = (
    f"(at|with|using) ((the|a) )?(significance level|level of significance)( of)?( alpha =)? (?P<alpha>{NUMBER})",
    f"(at|with|using) ((the|a) )?(?P<alpha>{NUMBER}) (significance( level)?|level of significance)",
    f"(at|with|using|for)( level)? alpha = (?P<alpha>{NUMBER})",
    f"(at|with) ((the|a) )?(confidence level( of)? (?P<confidence>{NUMBER}))",
    f"(at|with) ((the|a) )?(?P<confidence>{NUMBER}) confidence( level)?",
    f"(for|of) (a|the) test (of|with|at) (level|size)( alpha =)? (?P<level>{NUMBER})",
    "(of|with|at|having) (size|level|significance level)( alpha =)? (?P<level>(0?\\.[0-9]+|alpha|[0-9.]+ %))",
    f"(for|of) an? (level|size)( alpha =)? (?P<level>{NUMBER}) test",
    f"(at|with) level (?P<level>{NUMBER})", f"at (the|a) (?P<level>{NUMBER}) level",
    "(given|from|for|using|in|based on) (the|these|this) (observed |whole )?(data|sample|observations)(?P<data>)",
    "with pivot <pivot>",
    "(given|conditional on|conditioned on)( that)? <given>", "under (?P<given>h0|h1)",
)
"""Words that may close a question."""
# fmt: on
