"""Words of a request that say the same as others, or nothing. They are replaced wherever they stand."""

from __future__ import annotations

from derive.syntax.phrasebook.grammar import NAME
from derive.syntax.phrasebook.terms import LAW, MLE, NULL_NAME, SIGNED

# fmt: off
_ENDS = "(?=$| ,| and )"
_LOSS = "(?P<A>(squared?( error)?|quadratic|absolute( error| value)?) loss)( function)?"
_IF = "((?<=if )|(?<=when )|(?<=if that )|(?<=given that )|(?<=assuming )|(?<=assuming that ))"
_REALLY = "(in fact|actually|really|in reality|truly)"
_LARGE = "(for large (n|samples)|(when|if) n is large|in large samples)"
_ATTAINS = "(?= (attains?|achieves?|reach(es)?|meets?) )"

SYNONYMS = (
    ("(?<=and )(, )?(hence|thus|also|then|therefore|finally|from (it|this|these|them))( or otherwise)?( ,)?", ""),
    ("(, )?(by name|in (two|2|both)( different)? ways|in closed form|if (any|possible|one exists|it exists|they "
     f"exist)){_ENDS}", ""),
    ("directly|explicitly|carefully|briefly|analytically|algebraically|indeed|please|usual|statistically(?= "
     "independent)"
     "|well known|overall(?= probability)|(?<=the )(general )?form of the(?= .*(test|region|posterior))", ""),
    ("(one|a) half", "1/2"), ("(one|a) third(?! (central )?moment)", "1/3"), ("two thirds", "2/3"),
    ("(one|a) (quarter|fourth)(?! (central )?moment)", "1/4"), ("three (quarters|fourths)", "3/4"),
    ("(?<=moment )(?P<A>of .+) about (the origin|zero)", "<A>"),
    ("(?P<A>(second|third|fourth)) moment (?P<B>of .+) about (the|its) mean", "<A> central moment <B>"),
    (r"(?P<A>[0-9]) (\*|x|by) (?P=A)(?= (fisher|information|covariance|variance|hessian))", ""),
    ("variance covariance(?= matrix)|dispersion(?= matrix)", "covariance"),
    ("both(?= marginal)|the two(?= marginal)|each of the(?= marginal)", "the"),
    (f"(, )?(giving|stating|including|specifying|with|and) (the|its) (degrees of freedom|parameters?|support){_ENDS}",
     ""),
    ("(, )?(together|along) with|as well as", "and"),
    ("(, )?and (state|say|specify|indicate) (where|for (which|what) (values of )?t) it (is (finite|defined|valid)"
     "|exists)", ""),
    (f"(, )?and (sketch|graph|plot|interpret) (it|them|its graph|the (result|interval)){_ENDS}", ""),
    ("(?P<A>[0-9.]+) units?", "<A>"),
    ("doesn ' t", "does not"),
    (f"(as well|too|also){_ENDS}", ""),
    ("name of the(?= distribution)|family of the(?= distribution)", ""),
    ("(?P<A>central|equal tailed|equal tail) (?P<B>[0-9.]+ %)", "<B> <A>"),
    ("one sided (?P<A>[0-9.]+ % confidence) interval (that|which) (gives|provides) an? (?P<B>lower|upper) bound",
     "<A> <B> bound"),
    ("(?P<A>[0-9.]+ %) confidence (?P<B>lower|upper) (bound|limit)", "<A> <B> confidence bound"),
    ("(the |both )?(two )?marginals(?= of |$| ,| and )", "the marginal distributions"),
    ("(for|at) (a|each|any) (given|fixed) value (?P<A>[a-z]) of (?P<B>[A-Z])", "given <B> = <A>"),
    ("(?P<A>information( I \\()?) (in|for|from|based on) (a|the)( random| whole| entire)? sample( of size n)?", "<A>"),
    ("(?P<A>mse|mean squared? error|bias) when (?P<B>.+?) is used (to estimate|as an estimator (of|for))",
     "<A> of <B> for"),
    ("(is|are|lies|falls) either", "is"),
    ("(?P<A>[A-Z]) and (?P<B>[A-Z]) are equal", "<A> = <B>"),
    ("(?<=is )to be(?= (at|no|less))", ""),
    ("(?<=between )(them|the two( random)? variables)", "firstVariable and secondVariable"),
    ("the two( random)? variables(?= (are )?(independent|uncorrelated))", "they"),
    ("(?P<A>(bias|variance|mse|mean squared? error|mean|expected value|distribution|standard (error|deviation))) "
     "(with|to) that of", "<A> and the <A> of"),
    (r"(?P<A>mean|variance|standard deviation|covariance|correlation)( ,)? (mu|sigma( \^ \S+)?|rho)( ,)?"
     r"(?=( and( the)? (variance|standard deviation)( sigma( \^ \S+)?)?)? of [A-Z])", "<A>"),
    ("(?P<A>density( function)?|pdf|pmf|cdf|distribution function) [fF](?=$| of | and )", "<A>"),
    ("solve for(?= the )", "find"),
    ("shortest (?P<A>[0-9.]+ %) (credible|posterior)", "<A> hpd"),
    ("with (a )?confidence (coefficient|level)( of)?", "with confidence level"),
    ("(by|with|using) (a|the) normal (distribution|curve)", "using the normal approximation"),
    ("its(?= (power|size|significance level|rejection region|[pP] value))", "the"),
    ("power curve", "power function"),
    ("(?P<A>em algorithm|likelihood( function)?) for (this|the) (model|problem|mixture)", "<A>"),
    (r"(?P<A>posterior (density|distribution|pdf)) (pi|p|f|g) \(", "<A>"),
    ("(?P<A>estimators?|estimates?) ((?P<T>(of|for) \\S+) )?under (the )?squared?( error)?( loss)? and( under)? "
     "absolute( error)? loss(es)?",
     "<A> <T> under squared error loss and the bayes <A> <T> under absolute error loss"),
    ("(if|when|given)( that)? (it is known|we know|you know|we are told|you are told) that", "given"),
    (r"(?<=\S )if(?= [A-Z] (has |does not |did not )?(occurs?|occurred)$)", "given"),
    ("(?P<whose>the|its) (?P<A>first|second|third) and (the )?(?P<B>second|third|fourth) moments",
     "<whose> <A> moment and <whose> <B> moment"),
    ("the support and(?= the (pdf|pmf|density|probability|distribution))", ""),
    ("observed(?= statistic)", "test"),
    ("(estimated|fitted) (?P<A>slope|intercept)|(?P<B>slope|intercept) estimator",
     "least squares estimator of the <A> <B>"),
    ("an(?= em algorithm)", "the"),
    (f"(each|both) of(?= {NAME} and {NAME})", ""),
    (f"its ((asymptotic|approximate) )?(sampling )?(?P<A>variance|{LAW}) {_LARGE}", "its asymptotic <A>"),
    ("as functions of", "in terms of"),
    ("also (?P<A>has|follows|is)", "<A>"),
    (f"approximate(?= {LAW} of (bar |the sample (mean|proportion)|hat (?!t )))", "asymptotic"),
    ("(?<=its )(approximate|large sample)(?= (variance|standard error|distribution))", "asymptotic"),
    ("large sample(?= standard (error|deviation))", "asymptotic"),
    ("(?P<A>asymptotic .+?)( ,)? (by|using|via|with) the delta method", "<A>"),
    ("(an|the) approximat(e value|ion) (of|for|to)(?= (the probability|P|pr) )", "the approximation of"),
    ("the (?P<A>mean|variance|median|mode|standard deviation)(?=( (,|and|, and)( the)? (mean|variance|median|mode"
     "|standard"
     " deviation))* of the posterior)", "the posterior <A>"),
    ("(?P<A>posterior (mean|variance|median|mode|standard deviation)( (,|and|, and)( the)?( posterior)? [a-z]+( "
     "deviation)?)*)"
     " of the posterior( distribution| density)?", "<A>"),
    ("bayes(ian)?(?= interval)|posterior probability(?= interval)|credibility(?= interval)", "credible"),
    ("the (first and third|lower and upper) quartiles (?P<A>of .+)",
     "the lower quartile <A> and the upper quartile <A>"),
    ("the union of (?P<X>[A-Z]) and (?P<Y>[A-Z])", "(<X> or <Y>)"),
    ("the intersection of (?P<X>[A-Z]) and (?P<Y>[A-Z])", "(<X> and <Y>)"),
    ("(?<=probability of )their union", "anyOfEvents"), ("(?<=probability of )their intersection", "allOfEvents"),
    ("the complement of (?P<A>[A-Z])", "not <A>"),
    ("(?P<A>[A-Z]) also(?= occurs)", "<A>"),
    ("in the (interval|range) (from|between) (?P<A>(- )?[0-9.]+) (to|and) (?P<B>(- )?[0-9.]+)", "between <A> and <B>"),
    ("(?<=the )(expected|average)(?= (absolute difference|distance|sum|product|maximum|minimum|range|square"
     "|absolute value) )", "expected value of the"),
    ("best (mean square )?predictor(?= of .+ given )", "conditional mean"),
    ("the regression line (of|for) [yY] on [xX]", "the least squares line"),
    ("(?P<A>attains?|achieves?|reach(es)?|meets?) (this|that|the)( lower)? bound", "<A> the crlb"),
    ("as n (tends to|goes to|approaches|increases to|->) oo|as n (grows|increases|(becomes|gets|grows) large)",
     "as n -> oo"),
    (f"((approximate|asymptotic|large sample) )?(?P<A>(variance|{LAW}) of .+?)( ,)? {_LARGE}", "asymptotic <A>"),
    (f"(large sample|approximate)(?= {LAW} of (the )?{MLE})|large sample(?= {LAW})", "asymptotic"),
    (f"approximate(?= variance of (the )?{MLE})", "asymptotic"),
    ("asymptotic (normal|sampling)(?= distribution)", "asymptotic"),
    (f"(with respect to|relative to|assuming|based on|in the case of|corresponding to|under|using|with|for)"
     f"( the| an?)? {_LOSS}", "under <A>"),
    ("absolute value(?= loss)", "absolute"),
    ("bayes( ')? (rule|action|decision( rule)?)(?= .*loss)", "bayes estimator"),
    ("(after|upon|on|having) (observing|seeing|observed|having observed)|conditionally on|knowing", "given"),
    (f"{_IF}(, )?{_REALLY}( ,)?|(?<=is ){_REALLY}", ""),
    (f"{_IF}(the ((true|actual) )?(value of|mean|proportion|parameter|rate) )?(?P<A>(?=[a-z]){NAME}) "
     f"(is|equals|=)( equal to)? (?P<B>{SIGNED}){_ENDS}", "<A> = <B>"),
    (f"{_IF}the (true|actual|population)( population)? (mean|proportion) (is|equals)( equal to)? "
     f"(?P<B>{SIGNED}){_ENDS}",
     "populationMean = <B>"),
    ("an? (pair|set) of(?= (jointly )?sufficient)", "the"),
    (f"(of|for) (both|the two|the|all|each)( of the| the)?( unknown| model)? parameters?{_ENDS}", ""),
    (f"(the|both)( two)?( unknown)? (parameters|coefficients|estimators|statistics|(random )?variables)"
     f"(?= {NAME} (,|and) {NAME})", ""),
    ("(observed|incomplete) data(?= (log )?likelihood)", ""),
    ("(the )?(E (- )?|expectation )(steps? )?and (the )?(M (- )?|maximi[sz]ation )steps?( (of|for|in) (the|an) em "
     "algorithm)?"
     "|(the )?(update|updating) (equations|formulas|rules) (of|for|in) (the|an) em algorithm"
     "|(the )?em (update equations|iterations?|steps?)", "the em algorithm"),
    ("((?<=em algorithm )|(?<=em updates )|(?<=em update ))(for|to)( (estimating|estimate|finding|find|fitting"
     f"|fit)( the {MLE} of)?)? "
     f"(the parameters|this model|{NAME}(( ,| and| , and) {NAME})*)", ""),
    ("(one|a|the) (?P<A>newton( raphson)?) (step|algorithm)", "the <A> update"),
    ("(score|(log )?likelihood) equations?|(first )?derivative of the log likelihood( function)?(?! with)", "score"),
    ("(equation (of|for) the )?((fitted|estimated) (least squares )?(regression )?(line|equation)"
     "|least squares (regression )?(line|equation|fit))|line of best fit|normal equations", "least squares line"),
    ("(an?|the) lower bound (for|on|of) the variances? of (an|any|all|every) unbiased estimat(or|e)s? (of|for)",
     "the crlb for"),
    ("(rao cramer|cramer rao|information)( lower)? (bound|inequality)|cr lower bound", "crlb"),
    (f"the variance of (?P<A>((?!and ).)+?){_ATTAINS}", "<A>"),
    (f"its variance{_ATTAINS}", "it"),
    ("(contained )?in (the|a|this) (whole |entire |random )?sample( of size n)?(?= (about|for|on) )", ""),
    (f"(?P<A>(approximate|asymptotic|large sample|wald) .*intervals? .+?)( ,)? (based on|using) (the|its) "
     f"(asymptotic (normality|distribution) of the )?{MLE}( estimator)?{_ENDS}", "<A>"),
    (f"the (smallest|lowest) (significance level|level( of significance)?|(value of )?alpha) (at|for) which "
     f"({NULL_NAME} (would|can|could|will) be rejected|(we|you) (would|can|could) reject {NULL_NAME})", "the p-value"),
    ("(?P<A>(variance|standard deviation|density|pdf|distribution|mean|expected value) of) their difference",
     "<A> (firstVariable - secondVariable)"),
    (f"their (?P<A>covariance|correlation)( coefficient)?{_ENDS}", "the <A> of firstVariable with secondVariable"),
    (f"their joint (?P<A>density|pdf|pmf|distribution)( function)?{_ENDS}",
     "the joint <A> of firstVariable, secondVariable"),
    ("(the )?correlation coefficient( ,)? rho( ,)?(?= (of|between) |$)", "the correlation"),
    ("chances(?= that| of)|likelihood(?= that)", "probability"),
    ("(an? |the )?point (?P<A>estimat(e|or)s?)(?= (of|for) .+ (by|using) )", "the <A>"),
    ("in favou?r of(?= (the alternative|h1|ha|H _ |\\S+ (<|>|!=)))", "against"),
)
"""A pattern and what stands for it, tried in this order."""
# fmt: on
