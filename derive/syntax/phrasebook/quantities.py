"""Noun phrases that may stand wherever a quantity does."""

from __future__ import annotations

from derive.syntax.phrasebook.grammar import MEASURE, NAME
from derive.syntax.phrasebook.terms import ESTIMATOR, MLE, MOM, NOUNS

# fmt: off
_SAMPLE = (
    r"(the |all |all the |these )?(([0-9]+|n|two|three|four|five|six|ten) )?"
    "(observations|sample( values)?|data|measurements)"
)
_MEMBERS = r"(the |all |all the )?(?P<member>[A-Z] _ [ij])( ' s| s)?"
_OVER = {"sum|total": "sum", "average": "mean", "product": "prod", "maximum|max|largest": "max",
         "minimum|min|smallest": "min"}
_RANKS = ("first", "second", "third", "fourth", "fifth")
_ONE_TERM = r"(?P<A>((?![-+] ).)+)"
"""In `the square of X + Y` it is not clear where the square ends."""

QUANTITIES = (
    ("it|(this|that|the resulting|your) (estimator|estimate|mle|statistic|(random )?variable|distribution|density|pdf)"
     "|this", "antecedent"),
    (r"(the|your) (estimator|estimate|statistic)( (found |obtained )?(of|from|in) (part )?\()?", "soleEstimator"),
    ("(both|each|the two|these( two)?|(each|both) of (the|these)( two| three)?|all three) (estimators?|estimates?"
     "|statistics?)",
     "eachEstimator"),
    ("they|them|each( of the two)?|each one|both|(each|both) of them", "eachOfThem"),
    ("(each|both|the two) (random )?variables?", "eachVariable"),
    *((f"(the )?({noun})", statistic) for noun, statistic in NOUNS.items()),
    *((f"the ({words})( of {_SAMPLE})?", f"{name}(data)") for words, name in _OVER.items()),
    *((f"the ({words}) of {_MEMBERS}", f"{name}(<member>)") for words, name in _OVER.items()),
    (f"the mean of {_SAMPLE}", "mean(data)"), (f"the median of {_SAMPLE}", "median(data)"),
    (f"the sum of (the )?squares of {_SAMPLE}", "theirSquares"),
    (f"the sum of (the )?squares of {_MEMBERS}", "sum(<member>^2)"),
    ("their (sum|total)", "theirSum"), ("their product", "theirProduct"), ("their (average|sample mean)", "theirMean"),
    ("the sum of their squares", "theirSquares"), ("the sample proportion( of successes)?", "sampleProportion"),
    ("the (probability of success|success probability)", "successChance"),
    ("the (population |true )?median", "Quantile[populationMember, 1/2]"),
    ("the number of successes", "successCount"),
    ("their median", "median(data)"),
    ("the difference (in|of|between) the (two )?sample means", "sampleGap"),
    ("the (distribution|population|mixture)", "populationMember"),
    ("their (maximum|max)|the (larger|largest|maximum) (one|of (them|the (two|three|four|five|six|ten|n|[0-9]+)))",
     "theirMax"),
    ("their (minimum|min)|the (smaller|smallest|minimum) (one|of (them|the (two|three|four|five|six|ten|n|[0-9]+)))",
     "theirMin"),
    (f"(the|the sample|sample) range( of {_SAMPLE})?", "(max(data) - min(data))"),
    *((f"the {rank} (smallest( observation| value)?|order statistic)", f"sampleLetter_({k})")
      for k, rank in enumerate(_RANKS, 1)),
    ("the (?P<rank>[a-z]|[0-9]+) (st|nd|rd|th) (smallest( observation| value)?|order statistic)",
     "sampleLetter_(<rank>)"),
    *((f"the {k}th (smallest( observation| value)?|order statistic)", f"sampleLetter_({k})") for k in "jkr"),
    ("the difference (in|of|between) (the )?(two )?((population|true) )?(means|proportions)", "populationGap"),
    ("the ratio of (the )?(two )?((population|true) )?variances", "varianceRatio"),
    ("(the )?(true )?slope( (parameter|coefficient))?( of the (true )?(regression )?line)?", "lineSlope"),
    ("(the )?(true )?intercept", "lineIntercept"),
    (f"(the )?{MLE}( {ESTIMATOR})?", "MLE[parameter]"),
    (f"(the )?{MOM}( {ESTIMATOR})?", "MoM[parameter]"),
    (f"the (least squares|ols) {ESTIMATOR}", "OLS[parameter]"),
    ("(a|the|one)( single)? (new|next|future) observation", "newObservation"),
    ("the ((population|true|unknown) )*(mean|proportion)( of the (distribution|population))?", "populationMean"),
    ("(the )?((population|true|unknown|common) )*variance", "populationVariance"),
    ("(the )?((population|true|unknown|common) )*standard deviation", "populationSD"),

    (f"the square root of {_ONE_TERM}", "sqrt(<A>)"),
    (f"the (absolute value|magnitude|modulus) of {_ONE_TERM}", "abs(<A>)"),
    (f"the (natural )?(log|logarithm) of {_ONE_TERM}", "log(<A>)"),
    (f"the (integer part|floor) of {_ONE_TERM}", "floor(<A>)"),
    ("the sum of squares (?P<A>sum .+)", "<A>"),
    ("the (\\S+ (st|nd|rd|th)|[a-z]+(th|st|nd|rd)) order statistic( ,)? (?P<A>[A-Z] _ [({])", "<A>"),
    (f"the cube root of {_ONE_TERM}", "((<A>)^(1/3))"),
    (r"the sum of (?P<term>\( \^ \S+)", "sum(<term>)"),
    (f"the reciprocal of {_ONE_TERM}", "(1/(<A>))"),
    (f"the square of {_ONE_TERM}", "((<A>)^2)"), (f"the cube of {_ONE_TERM}", "((<A>)^3)"),
    (f"(?P<A>{NAME}) squared", "<A>^2"), (f"(?P<A>{NAME}) cubed", "<A>^3"),
    (f"(twice|double) {_ONE_TERM}", "2*(<A>)"), (f"half (of )?{_ONE_TERM}", "(<A>)/2"),
    (f"(?P<factor>[0-9.]+|{NAME}) times {_ONE_TERM}", "<factor>*(<A>)"), (f"three times {_ONE_TERM}", "3*(<A>)"),
    ("the ratio of <A> to <B>", "((<A>)/(<B>))"),
)
"""`<A>` and `<B>` may be in words themselves. `model/placeholders.py` puts in what the rest of the problem explains."""
OF_TWO = {
    "sum|total": "(<X> + <Y>)", "product": "(<X>*<Y>)", "maximum|max|larger|greater": "max(<X>, <Y>)",
    "minimum|min|smaller|lesser": "min(<X>, <Y>)", "average": "((<X> + <Y>)/2)",
    "absolute difference|distance": "abs(<X> - <Y>)",
}
"""`the sum of X and Y`."""
DEFINITION = (
    r"(?P<X>(hat|tilde) (?!t )\S+( _ \S+)?|[A-Z][0-9]?( _ \S+)?) (be|is|denotes?|represents?|equals?|stands? for)"
    "( defined as| defined to be)? (?P<A>(the|their|twice|half|\\S+ times) .+)"
)
"""`T is the MLE of p`."""
NAMES_A_MOMENT = (
    r"\S+( _ \S+)? (be|is|denotes?) the (mean|average|expected value|variance|standard deviation) "
    "of [A-Z]( and [A-Z])?"
)
APPOSITION = (
    "(the |(?=(variance|standard deviation) sigma))((unknown|true|population|sample|shape|scale|rate|location|success"
    "|linear|random|new|transformed|unbiased"
    "|regression|slope|intercept|error|pivotal|sufficient|test|total|mean|average|waiting|largest|smallest|first) )*"
    "(parameter|mean|variance|standard deviation|proportion|rate|slope|intercept|coefficient|difference|ratio|sum"
    "|product|quotient|quantity|function|expression|order statistic|estimator|estimate|statistic|variable|combination"
    "|odds|range"
    "|maximum|minimum|average|total|median|transformation|residual|coefficient of variation|mixing (proportion"
    f"|weight)|(?<=success )probability|{MEASURE}"
    rf"|(mle|{MLE} estimator|{MOM} estimator|least squares estimator)(?= hat (?!t\b)))"
    "( ,)? (?!(of|for|in|between) |(an?|is)$)<name>"
)
"""`the mean mu` is mu."""
# fmt: on
