"""A textbook's wordings, each with its meaning in the notation. `patterns` says how they are written."""

from __future__ import annotations

# fmt: off
ARTICLE = "(the|[aA]|an)"
DENSITY = "(pdfs?|pmfs?|(probability )?(density|densities|mass)( functions?)?|probability functions?)"
_LAW = "(probability |sampling )?(distributions?|laws?)"
_CDF = "(cdfs?|(cumulative )?distribution functions?|cumulative distributions?)"
_ESTIMATOR = r"(estimates?|estimators?)( hat (?!t\b)\S+)?"
_BAYES = f"(bayes|bayesian)( ')? {_ESTIMATOR}"
_MLE = "(maximum likelihood|ml|mles?)"
_MOM = "(method of moments?|mom|mme)"
_CHANCE = "(probability|chance|prob)(?! of (making |committing )?(a )?type)"
_ERROR = "(probability|chance) of (making |committing )?(a )?type"
_BOUND = "(intervals?|bounds?|limits?)"
_OF = "(of|for) <T>"
_ABOUT = "((of|for|about) <T>)?"
_MAY_ESTIMATE = f"{_OF}( as an estimator (of|for) <unused>)?"
_FOR_TARGET = "of <T>( (as an (estimate|estimator) (of|for)|(for|in|when) estimating|for) <g>)?"
_PAIR = "(of|between) <X> (and|with|,) <Y>"
_AT = "((at|when|if|for|against) (the alternative )?(?P<X>((?!and ).)+))?"
_LOSS = f"({_OF} )?(under|with|for|using) (the )?"
_SUCH = "(such that|so that|for which)"
_IN = "(with respect to|over|in)"

QUESTION_PHRASES = (
    (f"{_MLE}( {_ESTIMATOR}| hat \\S+)?", _ABOUT, "MLE[<T>]"),
    (f"{_MOM}( {_ESTIMATOR})?|moments? {_ESTIMATOR}", _ABOUT, "MoM[<T>]"),
    (f"(posterior )?(map|maximum a posteriori)( {_ESTIMATOR})?|posterior modes?", _ABOUT, "MAP[<T>]"),
    (_BAYES, f"{_LOSS}(squared?( error)?|quadratic) loss", "E[<T> | <posterior>]"),
    (_BAYES, f"{_LOSS}absolute( error)? loss", "Quantile[(<T>) | <posterior>, 1/2]"),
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
    (f"(limiting|asymptotic) {_LAW}", f"of the {_MLE}( {_ESTIMATOR})? (of|for) <X>",
     "Limit[Distribution[sqrt(n)*(MLE[<X>] - (<X>))], n -> oo]"),
    (f"(limiting|asymptotic) {_LAW}", "of <T>( as n -> oo)?", "Limit[Distribution[<T>], n -> oo]"),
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
    (f"joint {_LAW}", "(of|for) <list>", "Distribution[(<list>) | <given>]"),
    (f"(joint )?({DENSITY}|{_CDF}|moment generating function|mgf)", r"(?P<X>[fpFM] _ \S+ \()", "<X>"),
    (_CDF, _OF, "CDF[(<T>) | <given>]"),
    (f"(posterior )?predictive {_LAW}", _OF, "Distribution[<T> | <posterior>]"),
    (f"(posterior )?predictive {DENSITY}", _OF, "Density[<T> | <posterior>]"),
    (f"prior predictive {_LAW}", _OF, "Distribution[<T>]"),
    (DENSITY, _OF, "Density[<T> | <given>]"),
    (_LAW, _OF, "Distribution[<T> | <given>]"),
    ("medians?", _OF, "Quantile[(<T>) | <given>, 1/2]"),
    ("(lower|first) quartile", _OF, "Quantile[(<T>) | <given>, 1/4]"),
    ("(upper|third) quartile", _OF, "Quantile[(<T>) | <given>, 3/4]"),
    ("(?P<X>[0-9.]+) (st|nd|rd|th) percentile", _OF, "Quantile[(<T>) | <given>, <X>%]"),
    (r"(?P<X>0?\.[0-9]+|[0-9.]+ %)( -)? quantile", _OF, "Quantile[(<T>) | <given>, <X>]"),

    (f"confidence {_BOUND}|cis?", "(of|for|on) <T>", "CI[<T>, <confidence>, <options>]"),
    ("prediction intervals?", r"for (?P<T>[A-Z] _ \{)", "CI[<T>, <confidence>, <options>]"),
    ("prediction intervals?", _OF, "CI[<T>, <confidence>, predict, <options>]"),
    ("margin of error", _OF, "Margin[<T>, <confidence>, <options>]"),
    ("(hpd|highest (posterior )?density)( credible)? (intervals?|regions?|sets?)", _OF,
     "Credible[<T>, <confidence>, hpd]"),
    (f"(equal tailed |equal tail |central )?(bayesian )?((posterior )?credible|posterior) {_BOUND}", _OF,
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
_NUMBER = r"\S+( %)?"
ENDINGS = (
    f"(at|with|using) ((the|a) )?(significance level|level of significance)( of)?( alpha =)? (?P<alpha>{_NUMBER})",
    f"(at|with|using) ((the|a) )?(?P<alpha>{_NUMBER}) (significance( level)?|level of significance)",
    f"(at|with|using|for)( level)? alpha = (?P<alpha>{_NUMBER})",
    f"(at|with) ((the|a) )?(confidence level( of)? (?P<confidence>{_NUMBER}))",
    f"(at|with) ((the|a) )?(?P<confidence>{_NUMBER}) confidence( level)?",
    f"(at|with) level (?P<level>{_NUMBER})", f"at (the|a) (?P<level>{_NUMBER}) level",
    "(given|from|for|using|in) (the|these|this) (observed |whole )?(data|sample|observations)(?P<data>)",
    "(given|conditional on|conditioned on)( that)? <given>", "under (?P<given>h0|h1)",
)
"""Words that may close a question."""
NOUNS = {
    "sample mean": "mean(data)", "sample (total|sum)": "sum(data)", "sample median": "median(data)",
    "sample maximum|largest observation": "max(data)", "sample minimum|smallest observation": "min(data)",
    "sample variance": "S^2", "sample standard deviation": "S",
}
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

_H0 = r"(h0|H _ (0|\{)) :"
_H1 = r"(h1|ha|H _ ([1aA]|\{)) :"
_NULL = f"((the )?(null )?hypothesis (that )?)?({_H0} )?"
_AGAINST = f"(, )?(against|versus|vs) ((the )?alternative( hypothesis)? (that )?)?({_H1} )?"
_IS = "(is|are|:|=)( given by| equal to)?"
_OWN = f"{DENSITY}|{_CDF}"
_VARIABLES = "(the )?((continuous|discrete) )?random variables?"

STATEMENT_PHRASES = (
    ("(?P<A>the <unused> (is|are) <other>)( ,)? and (?P<B>the .+ (is|are) .+)", "<A>; <B>"),
    (f"test {_NULL}<A> {_AGAINST}<B>", "H0 <A>; H1 <B>; find Test"),
    (f"test ((the )?(null )?hypothesis (that )?|{_H0} )<A>", "H0 <A>; find Test"),
    ("(it is|we) (known|know|given|are given) that <B>", "<B>"),
    ("<A> with (both|all) parameters unknown", "<A>"),
    ("<X> (are|be) independent( random variables)?( ,)? (with|where) (?P<A>.+ ~ .+)", "<X> independent; <A>"),
    (f"(the )?null( hypothesis)? {_IS} (that )?({_H0} )?<A>", "H0 <A>"),
    (f"(the )?alternative( hypothesis)? {_IS} (that )?({_H1} )?<A>", "H1 <A>"),
    ("(the )?(rejection|critical) region (is|:) <A>", "reject <A>"),
    (f"({ARTICLE} )?(significance level|level of significance) ({_IS} |of )?(alpha = )?<A>", "at level = <A>"),
    (f"({ARTICLE} )?(?P<A>{_NUMBER}) (significance level|level of significance)", "at level = <A>"),
    (f"(the )?sample size {_IS} (n = )?<A>", "n = <A>"),
    *((f"(the )?({noun}) {_IS} (?P<A>(- )?[0-9.]+)", f"at {name.replace('S', 's')} = <A>")
      for noun, name in NOUNS.items()),

    (f"(the )?prior( distribution)? (for|on|of) <X> {_IS} <A>", "<X> has <A>"),
    ("(the )?prior( distribution)? (is|:) (?P<A>.+ ~ .+)", "<A>"),
    (f"<X> has ({ARTICLE} )?<A> prior( distribution)?", "<X> has <A>"),
    (f"<X> has ({ARTICLE} )?<A> prior( distribution)? (?P<B>(with|on) .+)", "<X> has <A> <B>"),
    (f"<X> has ({ARTICLE} )?prior (distribution )?<A>", "<X> has <A>"),
    (f"({ARTICLE} )?<A> prior( distribution)? (for|on) <X>", "<X> has <A>"),
    (f"(the )?conditional {_LAW} of <X> is <A>", "<X> has <A>"),
    (f"(the )?{_LAW} of <X> is <A>", "<X> has <A>"),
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

    (f"estimate <X> (by|using|with) (the )?(method of )?{_MLE}( estimation)?", "find the MLE of <X>"),
    (f"estimate <X> (by|using|with) (the )?{_MOM}", "find the MoM of <X>"),
    ("is <X> (an )?(unbiased|biased)( estimator)? (for|of) <A>", "find the bias of <X> for <A>"),
    ("solve <A> for <X>", "find Solve[<A>, <X>]"),
    (f"(maximize|maximise) <A> {_IN} <X>", "find ArgMax[<A>, <X>]"),
    (f"(minimize|minimise) <A> {_IN} <X>", "find ArgMin[<A>, <X>]"),
)
"""Whole lines. A meaning is one statement or several, and may itself be in words."""

HYPOTHESIS_PHRASES = (
    (f"<A> ({_AGAINST}|(,|and) (h1|ha|H _ [1aA{{]) : )<B>", "H0 <A>; H1 <B>"),
)

_FIND = "(find|compute|calculate|determine|derive|give|obtain)"
_UNKNOWN = r"(the )?(values? of )?(the )?((normalizing |normalising )?constant )?(?P<X>\S+( _ \S+)?)"
UNKNOWN_PHRASES = (
    (r"<A>( ,)? (correct |rounded )?to \S+ (decimal places?|decimals|significant (figures|digits))", "find <A>"),
    (f"<A> (,|and|, and|\\.) (then |hence )?{_FIND} <B>", "find <A>, <B>"),
    (f"<A> (for testing|for the test of|of the test of) {_NULL}<B>", "H0 <B>; find <A>"),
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

ADVICE = (
    ("prior and posterior|power .* and", "This asks for two things at once.", "Write one question for each."),
    ("^(show|prove|verify|is|are|does) ", "A claim is not a question.",
     "Ask for the quantity, as in find Bias[T, theta], Cov[X, Y] or Limit[T, n -> oo], or run derive check."),
    ("^test ", "A test needs its two hypotheses.", "Write: Test H0: mu = 5 against H1: mu > 5."),
    (_BAYES, "A Bayes estimate depends on the loss.",
     'Add "under squared error loss" or "under absolute error loss", or write ArgMin[E[LOSS | data], a].'),
    ("uniform prior", "A uniform prior needs its range.", "Write p ~ Uniform(0, 1), or mu ~ Flat for the whole line."),
    ("^(the )?prior (is|:)", "It is not said which letter has this prior.", "Write it as in theta ~ Gamma(2, 1)."),
    (r"information.* (I \(|(single|one|per) observation)",
     "Books differ on whether this is of one observation or of all.",
     "Write Fisher[theta] for the whole sample, or Fisher[theta]/n for one of its members."),
    ("[tz] (test|interval|confidence)", "The model decides between t and z.",
     "Leave the letter out. For z, state the variance, as in sigma = 2."),
    ("(not in)?dependent", "Dependence says too little.", "State Cov[X, Y] = c, a joint density or a law Y | X."),
    ("predictive", "Name the new observation.", "Write Distribution[X_{n+1} | X]."),
    ("marginal likelihood|evidence", "The evidence is asked for as a density.", "Write find Density[X]."),
    ("likelihood( function)? (of|for) [A-Z]", "A likelihood is that of the whole sample.",
     "Write find Likelihood, or Density[X_1, x] for one member."),
    ("observed( fisher)? information", "The observed information has no name here.",
     "Write find -Hessian[theta, theta]."),
    ("umvue|mvue|(minimum variance|best) unbiased", "No question finds a best unbiased estimator.",
     "Find S with Sufficient[theta], then ask for E[T | S] with an unbiased T, or for CRLB[theta, T]."),
    ("an unbiased", "No question finds an unbiased estimator.",
     "Try one with Bias[T, theta], or find its factor with Solve[E[c*T] = theta, c]."),
    ("most powerful|ump|neyman pearson", "No question finds a best test.",
     "Write find LRT for the likelihood ratio test."),
    ("least squares|ols", "Least squares is asked for by its sum.",
     "Write ArgMin[sum((y_i - a - b*x_i)^2), (a, b)], or MLE[b] if the errors are normal."),
    ("modes? of", "Only a posterior's mode has a name.", "Write ArgMax[f(x), x] for the density f, or MAP[theta]."),
    ("one sided|(confidence|credible) (bound|limit)", "It is not said which side is bounded.",
     "Write a lower confidence bound, or an upper one. A test takes its side from H1."),
    ("(confidence|credible) intervals?( (for|of) the .*)?$", "An interval is for a parameter.",
     "Name it by its letter, as in: a 95% confidence interval for mu."),
    (f"% {_BOUND}", "It is not said which kind of interval this is.",
     "Write confidence interval or credible interval."),
    ("is between", '"Between" does not say whether the ends count.', "Write P(a < X < b) or P(a <= X <= b)."),
    ("(mean|variance|deviation|median|bound|distribution|density)( is .*)?$", "It is not said of what.",
     "Name it, as in: the variance of X, or the Cramér-Rao bound for theta."),
)
"""Wordings that are refused, each with its cause and its mend."""
# fmt: on
