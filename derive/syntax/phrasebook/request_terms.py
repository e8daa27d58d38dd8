"""Words that the several kinds of request share."""

from __future__ import annotations

from derive.syntax.phrasebook.terms import DENSITY

# fmt: off
FIND = (
    "(find|compute|calculate|determine|derive|give|obtain|evaluate|construct|identify|state|report|name|deduce|specify"
    "|get|provide|fit|develop|express|write (down|out)|write(?= the| an? | its)|work out|set up|carry out|perform"
    "|conduct"
    "|what (is|are|would be|will be))"
)
SHOW = "(show|prove|verify|confirm|demonstrate|establish|argue|deduce(?= that)|conclude(?= that))( that)?"
WHETHER = "(whether( or not)?|if)"
UNKNOWN = (
    r"(the |a )?(values? ((of|for) )?)?(the )?((normalizing |normalising )?constant |number |cutoff |cut off "
    r"|threshold |point |weight |critical value )?(?P<X>\S+( _ \S+)?)"
)
SUCH = "(such that|so that|for which|at which|in such a way that|with the property that)"
VALID = f"(a|into a) (valid |legitimate |proper )?(joint )?{DENSITY}"
ROUTE = (
    "(the |a |an |your |its )?("
    "(fisher )?(neyman )?factori[sz]ation( theorem| criterion)?|invariance( property| principle)?( of (the )?mles?)?"
    "|bayes( '( s)?)? (theorem|rule|formula)|law of (total|iterated) (probability|expectations?|variance)"
    "|method of (distribution functions|transformations?|moment generating functions|mgfs)"
    "|(cdf|distribution function|transformation|jacobian|mgf|moment generating function|pivotal) (method|technique)"
    "|change of variables?( formula| method| technique)?|convolution( formula)?|moment generating functions?|mgfs?"
    r"|(standard )?(normal )?tables?( [0-9]+)?"
    "|(law of )?(iterated|double|total) expectations?( formula| rule| theorem)?|tower (property|rule|law)"
    "|(conditional|total) variance (formula|identity)|variance decomposition( formula)?|(shortcut|computational) "
    "formula"
    "|differentiating( the (mgf|moment generating function|cdf|distribution function))?|differentiation|calculus"
    "|(direct )?integration( by parts)?|integrating( the (joint )?(density|pdf))?|symmetry|linearity( of expectation)?"
    "|inclusion exclusion( formula| principle)?|(addition|multiplication|complement) (rule|law)|first principles"
    "|(memoryless|lack of memory) property|de morgan( ' s)? laws?|jacobians?|cdf|(joint )?(pdf|density)"
    "|(weak )?law of large numbers|slutsky( ' s)? theorem|continuous mapping theorem|conditioning on [A-Z]"
    "|(integrating )?(the )?survival function|tail( sum| integral)? formula|result|[fFMm]( _ [A-Z])? \\(( (in|from) "
    "(part )?\\()?"
    "|(previous|preceding|above) (results?|parts?)|(results?|answers?) above|them"
    "|neyman pearson lemma|(rao blackwell|lehmann scheffe) theorem|definition|conditioning"
    "|(first|second) moments?|(marginal|conditional) (pdfs?|densit(y|ies)|distributions?)|pmf|(distribution|density) "
    "function"
    r"|(this|that|these|it)( results?)?|((answers?|results?) (to|of|from|in) )?(part )?\()"
    r"( (of|for) [A-Z])?( (found |obtained |derived )?((from|in|of) (part )?\(|above))?"
)
"""A way to an answer that does not change it. The steps show which way was taken."""
LIMIT_THEOREM = (
    "(the |a )?(central limit theorem|clt|normal approximation( to the (binomial|poisson)( distribution)?)?)"
    "(( ,)? with(?!out) (the |a )?continuity correction( ,)?)?"
)
METHOD = "(the )?(method of )??(?P<B>method of moments|maximum likelihood|least squares)( method| estimation)?"
SIZE_NEEDED = "( (is |are |would be )?(needed|required|necessary)| (do we|would we) need| (must|should) be taken)?"
PROPERTY = "(unbiased|biased|consistent|efficient|sufficient)"
HAS_PROPERTY = f"(?P<B>(both )?(an? )?{PROPERTY}( .+)?)"
LOWER_BOUND = "the (cramer rao( lower)? bound|crlb)( for <g>)?"
MEAN_RESPONSE = r"((the )?((mean|expected|average) (response|value of [yY])|mean of [yY])|E [(\[])"
NEW_RESPONSE = "((the )?(value of )?[yY]|(a|the) (new|future) (observation|response|value)( of [yY])?|(the )?response)"
FITTED = "OLS[lineIntercept] + OLS[lineSlope]*(<X>)"
AT_POINT = r"(at|when|if|for) x( _ 0)? = (?P<X>(- )?[0-9.]+)"
EXTREMES = {
    "minimizes": "((the )?(smallest|least)|minimi[sz]ed|minimal|(a )?minimum|as small as possible)",
    "maximizes": "((the )?(largest|greatest)|maximi[sz]ed|maximal|(a )?maximum|as large as possible)",
}
PAIR = "(the (events|(random )?variables) )?<X> (and|,) <Y>"
BOUNDED = "(?P<B>(chebyshev|tchebysheff|markov))( '( s)?)? (inequality|theorem)"
RISK = "(?P<A>variance|mean squared? error|mse|bias|standard error)"
QUANTITY = "(the (distribution|population|values|observations|time))"
SAME = "(also |the same as |equal to |identical to )?"
AN_ESTIMATOR = (
    "(the|a(?= u?mvue| (uniformly )?minimum| best)) "
    "((uniformly|minimum|variance|best|unbiased|maximum|likelihood|least|squares|method of|moments?) )*"
    "(umvue|mvue|mle|estimator|crlb)( (of|for) .+)?"
)
FOR_ALL = "( ,)? for (all|any|every|each)"
# fmt: on
