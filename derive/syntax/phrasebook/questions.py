"""What may follow `find`."""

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
    NULL,
    NUMBER,
)

# fmt: off
_CHANCE = "(probability|chance|prob)(?! of (making |committing )?(a )?type)"
_ERROR = "(probability|chance) of (making |committing )?(a )?type"
_OF = "(of|for) <T>"
_ABOUT = "((of|for|about) <T>)?"
_MAY_ESTIMATE = f"{_OF}( as an estimator (of|for) <unused>)?"
_FOR_TARGET = "of <T>( (as an (estimate|estimator) (of|for)|(for|in|when) estimating|for) <g>)?"
_PAIR = "(of|between) <X> (and|with|,) <Y>"
_AT = "((at|when|if|for|against) (the alternative )?(?P<X>((?!and ).)+))?"
_LOSS = f"({_OF} )?(under|with|for|using) (the )?"
_SUCH = "(such that|so that|for which)"

QUESTION_PHRASES = (
    (f"{MLE}( {ESTIMATOR}| hat \\S+)?", _ABOUT, "MLE[<T>]"),
    (f"{MOM}( {ESTIMATOR})?|moments? {ESTIMATOR}", _ABOUT, "MoM[<T>]"),
    (f"(posterior )?(map|maximum a posteriori)( {ESTIMATOR})?|posterior modes?", _ABOUT, "MAP[<T>]"),
    (BAYES, f"{_LOSS}(squared?( error)?|quadratic) loss", "E[<T> | <posterior>]"),
    (BAYES, f"{_LOSS}absolute( error)? loss", "Quantile[(<T>) | <posterior>, 1/2]"),
    ("log likelihood( function)?", r"(l|ell) (?P<letters>\()", "LogLik"),
    ("likelihood( function)?", r"L (?P<letters>\()", "Likelihood"),
    ("log likelihood( function)?|loglikelihood", r"((of|for) (?![A-Z])<unused>)?", "LogLik"),
    ("likelihood( function)?", r"((of|for) (?![A-Z])<unused>)?", "Likelihood"),
    ("score( function| vector)?", _ABOUT, "Score[<T>]"),
    ("hessian( matrix)?", "(of the log likelihood)?", "Hessian"),
    ("(expected )?(fisher( ' s)? )?information( matrix)?|fisher", _ABOUT, "Fisher[<T>]"),
    ("cramer rao( lower)? bound|crlb",
     "(of|for|on) (the variance of )?((an|any|all) )?(unbiased estimators? (of|for) )?<T>", "CRLB[<T>]"),
    ("(jointly )?sufficient statistics?", "(for <list>)?", "Sufficient[<list>]"),
    ("bias|biases", _FOR_TARGET, "Bias[<T>, <g>]"),
    ("mean squared? errors?|mses?", _FOR_TARGET, "MSE[<T>, <g>]"),
    ("(asymptotic|large sample) variances?|avar", _OF, "AVar[<T>]"),
    (f"(limiting|asymptotic) {LAW}", f"of the {MLE}( {ESTIMATOR})? (of|for) <X>",
     "Limit[Distribution[sqrt(n)*(MLE[<X>] - (<X>))], n -> oo]"),
    (f"(limiting|asymptotic) {LAW}", "of <T>( as n -> oo)?", "Limit[Distribution[<T>], n -> oo]"),
    ("limit in probability|probability limit|plim", "of <T>( as n -> oo)?", "Limit[<T>, n -> oo]"),
    ("limit", "of <T> as <X> (->|tends to|goes to|approaches) <Y>", "Limit[<T>, <X> -> <Y>]"),

    (_CHANCE, "(of|that) <event>", "P[<event> | <given>]"),
    ("expected values?|expectations?|means?|first moment", _MAY_ESTIMATE, "E[<T> | <given>]"),
    ("variances?|var|second central moment", _MAY_ESTIMATE, "Var[<T> | <given>]"),
    ("standard (deviations?|errors?)|sd", _MAY_ESTIMATE, "SD[<T> | <given>]"),
    ("covariance|cov", _PAIR, "Cov[<X>, <Y> | <given>]"),
    ("covariance( matrix)?|cov", "of <X>", "Cov[<X> | <given>]"),
    ("correlation( coefficient)?|coefficient of correlation|corr", _PAIR, "Corr[<X>, <Y> | <given>]"),
    *((f"{rank} moment", _OF, f"E[(<T>)^{k} | <given>]") for k, rank in enumerate(("second", "third", "fourth"), 2)),
    *((f"{rank} central moment", _OF, f"E[((<T>) - E[<T>])^{k}]") for k, rank in enumerate(("third", "fourth"), 3)),
    ("skewness", _OF, "E[((<T>) - E[<T>])^3]/SD[<T>]^3"),
    ("coefficient of variation", _OF, "SD[<T>]/E[<T>]"),
    *((name, f"(?P<X>({words}) [(\\[])", "<X>") for name, words in (
        (_CHANCE, "P|pr"), ("expected value|expectation|mean", "E"), ("variance", "var"),
        ("covariance", "cov"), ("correlation( coefficient)?", "corr|rho"),
    )),
    ("moment generating functions?|mgfs?", _OF, "MGF[<T> | <given>]"),
    (f"joint {DENSITY}", "(of|for) <list>", "Density[(<list>) | <given>]"),
    (f"joint {LAW}", "(of|for) <list>", "Distribution[(<list>) | <given>]"),
    (f"(joint )?({DENSITY}|{CDF}|moment generating function|mgf)", r"(?P<X>[fpFM] _ \S+ \()", "<X>"),
    (CDF, _OF, "CDF[(<T>) | <given>]"),
    (f"(posterior )?predictive {LAW}", _OF, "Distribution[<T> | <posterior>]"),
    (f"(posterior )?predictive {DENSITY}", _OF, "Density[<T> | <posterior>]"),
    (f"prior predictive {LAW}", _OF, "Distribution[<T>]"),
    (DENSITY, _OF, "Density[<T> | <given>]"),
    (LAW, _OF, "Distribution[<T> | <given>]"),
    ("medians?", _OF, "Quantile[(<T>) | <given>, 1/2]"),
    ("(lower|first) quartile", _OF, "Quantile[(<T>) | <given>, 1/4]"),
    ("(upper|third) quartile", _OF, "Quantile[(<T>) | <given>, 3/4]"),
    ("(?P<X>[0-9.]+) (st|nd|rd|th) percentile", _OF, "Quantile[(<T>) | <given>, <X>%]"),
    (r"(?P<X>0?\.[0-9]+|[0-9.]+ %)( -)? quantile", _OF, "Quantile[(<T>) | <given>, <X>]"),

    (f"confidence {BOUND}|cis?", "(of|for|on) <T>", "CI[<T>, <confidence>, <options>]"),
    ("prediction intervals?", r"for (?P<T>[A-Z] _ \{)", "CI[<T>, <confidence>, <options>]"),
    ("prediction intervals?", _OF, "CI[<T>, <confidence>, predict, <options>]"),
    ("margin of error", _OF, "Margin[<T>, <confidence>, <options>]"),
    ("(hpd|highest (posterior )?density)( credible)? (intervals?|regions?|sets?)", _OF,
     "Credible[<T>, <confidence>, hpd]"),
    (f"(equal tailed |equal tail |central )?(bayesian )?((posterior )?credible|posterior) {BOUND}", _OF,
     "Credible[<T>, <confidence>, <options>]"),
    ("(observed )?(value of the )?test statistic", "", "Statistic[<options>]"),
    ("[pP] value", "", "PValue[<options>]"),
    ("(rejection|critical) region|critical values?", "", "Region[<level>, <options>]"),
    (f"size|{_ERROR} ([iI]|1|one) error|type ([iI]|1) error (probability|rate)", "", "Size[<level>, <options>]"),
    (f"{_ERROR} (ii|2|two) error|type (ii|2) error (probability|rate)", _AT, "1 - Power[<X>, <level>, <options>]"),
    ("power( function)?", _AT, "Power[<X>, <level>, <options>]"),
    ("(generalized |generalised )?likelihood ratio test", "", "LRT[<level>]"),
    ("(hypothesis )?test", "", "Test[<level>, <options>]"),
    ("bonferroni (adjusted|corrected) [pP] values", "(of|for) <list>", "Bonferroni[<list>]"),
    ("(benjamini hochberg|bh) (adjusted|corrected) [pP] values", "(of|for) <list>", "BH[<list>]"),

    ("em (algorithm|updates?)", "", "EM"),
    ("newton( ' s| raphson)? (method|iteration|updates?)( rule)?", "", "Newton"),
    ("gradient ascent( updates?)?( rule)?", "", "GradientAscent"),
)
"""A question's name, what follows it, and its meaning. `<T>` may list several, each a question of its own."""

OPTIONS = {
    "exact": "exact|clopper pearson", "wald": "wald", "score": "wilson( score)?|score(?= (test|interval|confidence))",
    "approximate": "(large sample|asymptotic)(?! variance| distribution)|approximate", "paired": "paired",
    "lower": "(one sided )?lower", "upper": "(one sided )?upper",
    "pearson": "pearson( ' s)?( chi squared?)?(?= test)",
}
OPENINGS = (
    r"(?P<confidence>[0-9.]+ %)", r"(?P<percent>[0-9.]+) (percent|per cent)",
    r"100( \*)? (?P<confidence>\() %", r"(level )?(?P<confidence>\(|1 - \S+|0\.[0-9]+)(?= (confidence|credible))",
    r"(?P<posterior>posterior)", r"(?P<conditional>conditional)",
    "(?P<plain>prior|marginal|unconditional)(?! likelihood)",
    "(?P<both>two sided)", "(?P<value>(numerical )?value of the)",
)
"""Words that may stand before a question's name, as may the options."""
ENDINGS = (
    f"(at|with|using) ((the|a) )?(significance level|level of significance)( of)?( alpha =)? (?P<alpha>{NUMBER})",
    f"(at|with|using) ((the|a) )?(?P<alpha>{NUMBER}) (significance( level)?|level of significance)",
    f"(at|with|using|for)( level)? alpha = (?P<alpha>{NUMBER})",
    f"(at|with) ((the|a) )?(confidence level( of)? (?P<confidence>{NUMBER}))",
    f"(at|with) ((the|a) )?(?P<confidence>{NUMBER}) confidence( level)?",
    f"(at|with) level (?P<level>{NUMBER})", f"at (the|a) (?P<level>{NUMBER}) level",
    "(given|from|for|using|in) (the|these|this) (observed |whole )?(data|sample|observations)(?P<data>)",
    "(given|conditional on|conditioned on)( that)? <given>", "under (?P<given>h0|h1)",
)
"""Words that may close a question."""
APPOSITION = (
    "the (unknown |true |population |sample )?(parameter|mean|variance|standard deviation|proportion|rate|slope"
    "|intercept|coefficient|difference|ratio|estimator|statistic|(random )?variable) (?!(of|for|in|between) )<name>"
)
"""`the mean mu` is mu."""
COMPARISONS = {
    ">=": "is (at least|greater than or equal to|no less than)",
    "<=": "is (at most|less than or equal to|no more than)",
    ">": "exceeds|is (greater|more|larger) than|is above", "<": "is (less|smaller|fewer) than|is below",
    "=": "equals|is equal to|is exactly|is(?= [-0-9])",
}

_FIND = "(find|compute|calculate|determine|derive|give|obtain)"
_UNKNOWN = r"(the )?(values? of )?(the )?((normalizing |normalising )?constant )?(?P<X>\S+( _ \S+)?)"
UNKNOWN_PHRASES = (
    (r"<A>( ,)? (correct |rounded )?to \S+ (decimal places?|decimals|significant (figures|digits))", "find <A>"),
    (f"<A> (,|and|, and|\\.) (then |hence )?{_FIND} <B>", "find <A>, <B>"),
    (f"<A> (for testing|for the test of|of the test of) {NULL}<B>", "H0 <B>; find <A>"),
    (f"{_UNKNOWN} ({_SUCH} \\S+( \\()? is|(that|which) makes (\\S+|\\S+ \\()) a "
     f"(valid |legitimate )?(joint )?{DENSITY}",
     "find <X>"),
    (f"(the )?(smallest|least|minimum) (sample size |value of )?(?P<X>n) {_SUCH} <A>", "find Solve[<A>, <X>]"),
    (f"{_UNKNOWN} {_SUCH} <A>", "find Solve[<A>, <X>]"),
    (f"{_UNKNOWN} (that|which) (minimizes|minimises) <A>", "find ArgMin[<A>, <X>]"),
    (f"{_UNKNOWN} (that|which) (maximizes|maximises) <A>", "find ArgMax[<A>, <X>]"),
    (r"the (value of (the constant )?|(normalizing |normalising )?constant )(?P<X>\S+( \[| \()?)", "find <X>"),
)
"""What may follow `find`, besides questions by name."""
# fmt: on
