"""Wordings of a model. Each is reworded until it is a subject, a verb and a description, or is in signs."""

from __future__ import annotations

from derive.syntax.phrasebook.events import COMPARISONS
from derive.syntax.phrasebook.grammar import (
    BE,
    DRAWN,
    FACT,
    HAVE,
    INDICES,
    IS,
    LIST,
    MEASURE,
    MGF,
    NAME,
    OF_POPULATION,
    REPORTS,
    ROLE,
    SIZE,
    SUPPOSE,
    UNITS,
    VERB,
)
from derive.syntax.phrasebook.statements import TWO_CLAUSES
from derive.syntax.phrasebook.terms import ARTICLE, CDF, DENSITY, LAW, NOUNS, NUMBER

# fmt: off
_X, _Y, _XS = f"(?P<X>{NAME})", f"(?P<Y>{NAME})", f"(?P<X>{LIST})"
_OWN = f"({DENSITY}|{CDF}|{MGF}|frequency function)"
_KINDS = "continuous|discrete|jointly|real valued|random"
_TRAITS = "independent|uncorrelated|iid|disjoint|mutually|exclusive|positive|non ?negative|known|unknown"
_THINGS = (
    "(variables?|vector|pair|data|events?|parameters?|constants?|errors?|error terms?|observations?|responses"
    "|covariates|counts|measurements|lifetimes|times|weights|heights|lengths|scores)"
)
_ERRORS = "(the )?(random )?(errors|error terms|noise terms|disturbances)"
_NOISE = r"(?P<Y>(e|eps|epsilon|u) _ \S+)"
_SAMPLE = f"(({ARTICLE}|one) )?((simple |independent |iid )?random |iid )?sample"
_NAMED = f"(?P<X>(?=[A-Z]|[a-z] _ [1{{] ,){LIST})"
_FROM = f"(?P<B>(?:(?:is|are|was|were|has been|is to be) )?(?:randomly )?(?:{DRAWN} )?(?:at random )?(?:from|on) .+)"
_MEMBERS = r"(?P<X>(?P<letter>\S+) _ [1{] , ((?!\.\.\. )\S+ )*\.\.\. , (?P=letter) _ (?P<size>\S+))"
_NO_OTHER_SUBJECT = f"(?!.*(and|,) (let )?(?!(?P=first) |(?P=own) )(?=[A-Z]){NAME} ({VERB}|~) )"
"""It would not be clear whether the condition holds for that one too."""
_NAMING = "(be|is|are|denotes?|represents?)"
_STATISTIC = (
    r"(an? |the )?(two |following |point |test |corresponding )?(estimators?|estimates?|statistics?|transformations?"
    r"|(\S+ )?order statistic|sample \S+( deviation)?|(largest|smallest) observation|(new )?(random )?variables?)"
)
_MODEL = (
    "(the |a )?(following )?(((simple|multiple|linear|regression|normal|hierarchical|statistical|no intercept) )*model"
    "|(simple )?(linear )?regression(?= through| [,:]))( through the origin| with(out| no)( an)? intercept)?"
)
_LEVEL = "(significance level|level of significance)"
_PRIOR = f"prior( {LAW})?"
_ARE_INDEPENDENT = "(mutually )?independent(ly)?( random variables| of (each other|one another))?"
_OBSERVED = {
    **NOUNS,
    **{f"({words}) of (the|these) (\\S+ )?(sample|{UNITS})": f"{name}(data)" for words, name in (
        ("sum|total", "sum"), ("mean|average", "mean"), ("maximum|largest", "max"), ("minimum|smallest", "min"),
    )},
    "largest order statistic": "max(data)", "smallest order statistic": "min(data)",
}
_POPULATION = {"mean": "populationMean", "variance": "populationVariance", "standard deviation": "populationSD"}
_OF_SEVERAL = {
    "maximum|larger|largest": "max(<list>)", "minimum|smaller|smallest": "min(<list>)", "sum|total": "<sum>",
    "product": "<product>",
}

_WORD = f"(?!(?:{VERB}|given|if|when|and|or|of|not|that) )[a-z]{{2,}}"
_ASIDE = f"(of|in|for|to|between|until|at|on|per)( ({_WORD}|a|of))+"
"""What a variable that has its letter and its law measures, as in `the lifetime T of a bulb`."""

_RANKED = r"X _ [({]( (<=?|,) (X _ [({]|\.\.\.))+"

_FRAMES = (
    (f"({SUPPOSE}|(it is|we|you) (known|know|given|are given|are told|assumed|assume|found|find|observed)( "
     f"from (past )?experience)? that) <A>", "<A>"),
    ("(furthermore|further|moreover|in addition|here|[aA] priori|marginally|unconditionally)( ,)? <A>", "<A>"),
    (f"for (?P<A>([0-9] )?(({_TRAITS}|{_KINDS}) )*{_THINGS} {LIST}) , (?P<B>{FACT}.+)", "<A> with <B>"),
    (r"for (each|every|any|all) (?P<x>[a-z])( [<>in=]+ \S+)? , (?P<A>.*(given|\|) \S+ = (?P=x) .+)", "<A>"),
    (f"(for|for each|for all) {INDICES}( ,)? (let )?<A>", "<A>, <indices>"),
    (f"{_X} (,|for|, for) {INDICES}( ,)? (?P<A>({VERB}|~|iid) .+)", "<X> <A>, <indices>"),
    (f"(?P<A>{NAME} ~ .+ {INDICES}|\\S+ _ [ijk] ~ \\S+ \\()( ,)? {BE} independent( random variables)?"
     "(( ,)? (where|with|and) <B>)?", "<A>; <B>"),
    (f"{_MEMBERS} , (?P<B>(?P=size) >=? [0-9]+) , (?P<A>{VERB} .+)", "<X> <A>; <B>"),
    (f"{_MODEL}( {IS}| ,| in which| where)? <A>", "<A>"),
    (f"(the )?(?P<X>data|observations|responses|{LIST}) (follows?|satisf(y|ies)) {_MODEL}( :)? <A>", "<A>"),
    (f"(given|conditional(ly)? on|if|when)( that)? (?=(?P<first>\\S+))(?P<B>((?!{VERB} |~ |{FACT}).)+?) , "
     f"(then |let |suppose )?((the )?(random variables? |observations ))?(?=(?P<own>\\S+)){_XS} "
     f"(?P<A>({VERB}|~|iid) {_NO_OTHER_SUBJECT}.+)", "<X> | <B> <A>"),
    (f"(?P<B>(given|conditional(ly)? on)( that)? {NAME}( = {NAME})?) let <A>", "<B>, <A>"),
    (f"(given|conditional(ly)? on)( that)? (?P<B>((?!{VERB} |~ ).)+?) , (the )?(conditional )?"
     f"({LAW}|(?P<kind>{_OWN})) of {_XS} {IS} <A>", "<X> | <B> has <kind> <A>"),
    (f"given( that)? (?P<A>({FACT}|{LIST} ({VERB}|~)) .*)", "<A>"),
    (f"if (?P<A>{LIST} {VERB} (\\S+ ){{0,4}}(events|random|distribution|distributed|independent)(?!.* (then|, {LIST} "
     f"({VERB}|~|=)) ).*)", "<A>"),
    (f"{_XS}( ,)? (given|conditional(ly)? on)( that)? (?P<B>((?!{VERB} ).)+?)( ,)? (?P<A>({VERB}|~) .+)",
     "<X> | <B> <A>"),
    (f"{_XS} (?P<A>({VERB}|~) .+?)( ,)? (given(?! by| as)|conditional(ly)? on|when(?= [A-Z] = ))( that)? "
     f"(?P<B>{NAME}( = \\S+)?)", "<X> | <B> <A>"),
    ("<A>( ,)? (for some|for an unknown|for unknown)( (unknown )?(constants?|parameters?))? <B>", "<A>, where <B>"),
    ("<A>( ,)? (such that|so that|satisfying|(that|which) satisf(y|ies)|satisf(y|ies)) <B>", "<A> where <B>"),
    (f"<A>( ,)? (for which|in which) (?P<B>({FACT}|{NAME} [<>=]).*)", "<A> where <B>"),
)
"""Words round a statement, and its conditions."""

_JOINTS = (
    (f"(?P<A>{NAME} ({VERB}|~) .+?)( ,)? (and|where) they are {_ARE_INDEPENDENT}", "<A>; <subjects> are independent"),
    (f"{_MEMBERS} {BE} independent( random variables| observations)?( ,)?( and| with| where)?( each)? "
     r"(?P<A>(?P=letter) _ (?P<index>[ijk]) (~|is|has|having|follows) ((?! [ijk] = 1 ).)+)",
     "<A>, <index> = 1..<size>"),
    (f"(?P<A>{_X} ~ .+?)( ,)? and (?P<B>{_Y} ~ .+?)( ,)? {BE} {_ARE_INDEPENDENT}", "<A>; <B>; <X>, <Y> independent"),
    (f"(?P<A>{LIST} ~ .+?)( ,)? and (?P<B>{LIST} ~ .+?)( ,)? {BE} (2 )?independent( random)? samples", "<A>; <B>"),
    (f"(?P<A>{_X} ({VERB}|~) .+?)( ,)?( and)?( {BE}| that is| which is)? independent(ly)? of {_Y}",
     "<A>; <X>, <Y> independent"),
    (f"{_X} {BE} independent of {_Y}(( ,)? and (?P<A>{VERB} .+))?", "<X>, <Y> independent; <X> is <A>"),
    (f"(?P<A>.+ {_NOISE}.*?)( ,)? (where|and|with) {_ERRORS} (?P<B>({VERB}|iid|independent) .+)", "<A>; <Y> <B>"),
    (f"{_ERRORS} (?P<B>({VERB}|~) .+)", "epsilon_error <B>"),
    (f"<A>( ,)? (where|and|with) (?P<B>{_ERRORS} ({VERB}|{NAME}) .+)", "<A>; <B>"),
    (f"(?P<A>{_X} {VERB} .+? (,|and) {_Y} {VERB} .+?)( ,)? and their (?P<B>correlation|covariance)( coefficient)? is "
     "<C>",
     "<A>; <X> and <Y> have <B> <C>"),
    (f"(?P<A>(?P<X>{LIST}) .+?)( ,)? and their (?P<B>correlation|covariance)( coefficient)? is <C>",
     "<A>; <X> have <B> <C>"),
    (f"(?P<A>{_X} {BE} .+?)( ,)? and {_Y}( {BE})? an independent <B>", "<A>; <Y> is <B>"),
    (f"(?P<A>{_ERRORS} .+?|epsilon _ error .+?)( ,)? and are (?P<B>uncorrelated|independent)",
     "<A>; the errors are <B>"),
    (f"(?P<A>.+ ~ .+?)( ,)? (for|with|where) (known|fixed) (constants|numbers) (?P<X>{NAME}) (?P<B>>=? 0)",
     "<A>; <X> <B>"),
    (f"(?P<A>.+ sample .+?)( ,)? and {_NAMED} (?P<B>an? (independent )?(random )?sample .+)", "<A>; <X> is <B>"),
    (f"(?P<A>{LIST} {BE} .+?)( ,)? with {_X} (?P<B>(standard )?[a-z]{{6,}} .+?)( ,)? and {_Y} (?P<C>[a-z]{{6,}} .+)",
     "<A>; <X> is <B>; <Y> is <C>"),
    (f"(?P<A>{LIST} {BE} independent( random variables)?) ,( with)? {_X} {BE} <B>( ,)? and {_Y}( {BE})? <C>",
     "<A>; <X> is <B>; <Y> is <C>"),
    (f"(?P<A>{_XS} {VERB} .+?)( ,)? and {BE} {_ARE_INDEPENDENT}", "<A>; <X> are independent"),
    (f"(?P<A>{_XS} {VERB} .*{FACT} = .+?)( ,)? and (?P<B>(correlation|covariance) .+)", "<A>; <X> have <B>"),
    (f"(?P<A>.+ \\(.*?)( ,)? (with|where) {_XS}( are)? both (?P<B>known|unknown)", "<A>; <X> <B>"),
    (f"(?P<A>.+ \\(.*?)( ,)? with both {_XS} (?P<B>known|unknown)", "<A>; <X> <B>"),
    (f"(in|for|under) {_MODEL} (?P<A>.+ = .+?) ,( {SUPPOSE})? (?P<B>(the|{NAME}) .+)", "<A>; <B>"),
    (f"(?P<A>{FACT}.* = .+?)( ,)? and that <B>", "<A>; <B>"),
    (f"(?!.*(for which|whose|in which) the ){TWO_CLAUSES}", "<A>; <B>"),
    (f"(?P<A>.+ = .+ {_NOISE})( ,)? with (independent |iid )?(normal|gaussian|normally distributed) errors",
     "<A>; <Y> ~ Normal(0, sigma^2)"),
    (f"(?P<A>.+ [=~] .+?)( ,)? with (?P<Y>(iid|independent)( \\S+( \\()?)*?) (errors|noise) (?P<X>{NAME})",
     "<A>; <X> are <Y>"),
    (f"(?P<A>.+ [=~] .+?)( ,)? (with|where) (?P<B>(the )?{LIST} (iid|independent|known|fixed) .+)", "<A>; <B>"),
    ("(?P<A>.+ ~ .+?)( ,)? (with|where) (?P<B>(known|unknown|fixed) .+)", "<A>; <B>"),
    (f"(?P<A>{_X} {VERB} .+?)( ,)? (and|with) (?P<B>{_Y} ~ .+)", "<A>; <B>"),
    (f"(?P<A>{LIST}( \\| {NAME})? {VERB} .+?) , and (?P<B>(?=[a-z]){NAME} ~ .+)", "<A>; <B>"),
    ("(<A>( ,)? (with|where|and) )?(both|all)( of the| the)? parameters( are)? unknown", "<A>"),
    ("(the )?((2|both) )?samples are( assumed to be| drawn| taken)? independent(ly)?( of (each other|one another))?",
     ""),
)
"""Several statements in one sentence."""

_SAMPLES = (
    (f"(we |you )?(take|draw|have|observe|select|collect|obtain|are given) (?P<A>({_SAMPLE}|\\S+ (independent |iid "
     f")?({UNITS}|samples)) .+)",
     "<A>"),
    (f"(the )?(following )?(data|{UNITS}) (are|form|constitute|represent|come from) (?P<A>{_SAMPLE} .+) : <B>",
     "<A>; the data are <B>"),
    (f"(the )?(following )?(data|{UNITS}) (come|came|(are|were)( {DRAWN})?) (?P<A>from .+) : (?P<B>[-0-9].* , .+)",
     "X is a sample <A>; the data are <B>"),
    (f"(?P<A>{_SAMPLE} .*from ((?!that |which ).)+?)( ,| and| , and)? (?P<B>{REPORTS} .+)", "<A>; the sample <B>"),
    (f"{_SAMPLE}( ,)? {_NAMED}( ,)? (comes? )?(?P<A>(of|from|{BE}|{DRAWN}) .+)", "<X> is a sample <A>"),
    (f"{_SAMPLE} of (size )?(?P<size>{SIZE})( independent)?( {UNITS})?( ,)? {_NAMED}( ,)? {_FROM}",
     "<X> is a sample of size <size> <B>"),
    (f"{_SAMPLE} of (size )?(?P<size>{SIZE})( independent)?( {UNITS})? {_FROM}", "X is a sample of size <size> <B>"),
    (f"([aA] single|1|an) observation( ,)?( {_X})( ,)? {_FROM}", "<X> is <B>"),
    (f"([aA] single|1) observation {_FROM}", "X is <B>"),
    (f"(?P<size>{SIZE}) (independent |iid |random )?{UNITS}( ,)? {_NAMED}( ,)? {_FROM}",
     "<X> is a sample of size <size> <B>"),
    (f"(?P<size>[0-9]+) (independent |iid |random )?{UNITS} (?P<B>from .+) {BE}( :)? (?P<A>[-0-9].* , .+)",
     "X is a sample of size <size> <B>; the <size> observations are <A>"),
    (f"(?P<size>{SIZE}) (independent |iid |random )?{UNITS} {_FROM}", "X is a sample of size <size> <B>"),
    (f"(?!2 )(?P<size>{SIZE}) (independent|iid) samples {_FROM}", "X is a sample of size <size> <B>"),
    (f"(the )?(observations|measurements) (?P<A>{BE} (independent|iid|normal(ly)?|{DRAWN}|an? random sample) .+)",
     "X_i <A>"),
    ("(the )?population (?P<A>(is|has|follows) .+)", "X_i <A>"),
    ("(?P<A>(?P<letter>[A-Z]) _ .+ (observations|copies|sample)) (on|of|from) (an?|the) random variable (?P=letter)"
     "( (that|which) has| with| having) <B>", "<A> with <B>"),
    (f"(2 )?independent( random)? samples( ,)? {_NAMED}( ,)? {_FROM}", "<X> are <B>"),
    (f"(2 )?independent( random)? samples( ,)? {_NAMED}( ,)? come (?P<B>from .+)", "<X> are <B>"),
    (f"{_SAMPLE} {_FROM}", "X is a sample <B>"),
    (f"(2 )?independent( random)? samples of sizes? (?P<size>{SIZE}) and (?P<other>{SIZE})( ,)?( respectively( ,)?)? "
     f"{_FROM}",
     "X_1, ..., X_{<last>} and Y_1, ..., Y_{<second>} are <B>; <sizes>"),
    (f"bar {_X} {_NAMING} the (sample )?(mean|average) of (?P<A>{_SAMPLE} .+)", "<variable> is <A>"),
    (f"bar {_X} and S \\^ \\S+ {_NAMING} the (sample )?mean and (the )?(sample )?variance( , respectively ,)? of "
     f"(?P<A>{_SAMPLE} .+)", "<variable> is <A>"),
    (f"bar {_X} {_NAMING} the (sample )?(mean|average) of (?P<size>{SIZE}) (?P<A>(independent|iid) .+)",
     "<variable> is a sample of size <size> <A>"),
    (f"the (observed )?(values|{UNITS}) (of|in|from) (?P<A>{_SAMPLE} .*from .+) {BE}( :)? (?P<B>[-0-9].* , .+)",
     "<A>; the data are <B>"),
    (f"(?P<Y>[A-WYZ]) {_NAMING} the sum of (?P<size>[0-9]+|n) (?P<A>(independent|iid) .+)",
     "X is a sample of size <size> <A>; <Y> = sum(X_i)"),
    (f"(the )?(following )?(data|{UNITS}) (?P<B>[-0-9].* , .*[0-9]) (are|form|constitute|represent) (?P<A>{_SAMPLE} "
     ".+)",
     "<A>; the data are <B>"),
    (f"S \\^ \\S+ {_NAMING} the (sample )?variance of (?P<A>{_SAMPLE} .+)", "X is <A>"),
    (f"(?P<ranked>(?P<Y>[A-WYZ]) _ [1{{]( (<=?|,) ((?P=Y) _ \\S+|\\.\\.\\.))+) {_NAMING} the order statistics (of"
     f"|from) "
     f"(?P<A>{_SAMPLE} .+)", "X is <A>; <ranks>"),
    (f"{_RANKED} {_NAMING} the (corresponding )?order statistics", ""),
    (f"{_RANKED} {_NAMING} the order statistics (of|from) (?P<A>{_SAMPLE} .+)", "X is <A>"),
    *((f"(?P<Y>[A-WYZ]( _ n)?) {_NAMING} the ({words}) (of|in) (the (items|observations) (of|in) )?(?P<A>{_SAMPLE} .+)",
       f"X is <A>; <Y> = {name}(X_i)") for words, name in (
        ("sum|total", "sum"), ("mean|average", "mean"), ("maximum|largest (observation|order statistic)", "max"),
        ("minimum|smallest (observation|order statistic)", "min"),
    )),
)
"""A sample that is not the subject of its sentence. One with no letter is called X."""

_SUBJECTS = (
    (f"(({ARTICLE}|each|both) )?([0-9] )?(({_KINDS}) )*(?P<traits>({_TRAITS})( ({_TRAITS}))*)( ({_KINDS}))* {_THINGS} "
     f"{_XS}( each)?( (?P<A>({VERB}|with|where) .+))?", "<X> are <traits>; <X> are <A>"),
    (f"(({ARTICLE}|each|both) )?([0-9] )?(({_KINDS}) )*{_THINGS} {_XS} (?P<A>(with|where) .+)", "<X> are <A>"),
    (f"(({ARTICLE}|each|both) )?([0-9] )?(({_KINDS}) )*{_THINGS}( ,)? (?P<A>{NAME} .+)", "<A>"),
    (f"(the|each|both|every|all|(each|all|both) of( the)?|all the) {_XS}( ' s| s)? "
     f"(?P<A>(([<>]=? \\S+ )?{VERB}|~|iid|independent) .+)",
     "<X> <A>"),
    (f"{_XS} (' s|each|both|all) (?P<A>{VERB} .+)", "<X> <A>"),
    (f"{_X} {BE} an? (({_KINDS}) )*variable (taking|assuming|(that|which) (takes|assumes|can take)) <A>",
     "<X> takes <A>"),
    (f"(the )?(true )?values? of (the parameters? )?(?P<A>{LIST} {BE} .+)", "<A>"),
    (f"({ARTICLE} )?(?!log|sq|nat)({_WORD} ){{0,2}}{MEASURE}( {_ASIDE})?( ,)? (?P<X>[A-Z])( ,)?( {_ASIDE})?( ,)? "
     f"(?P<A>({VERB}|~) .+)", "<X> <A>"),
    (f"(?P<X>[S-Z]) {_NAMING} the (?!log|sq|nat)({_WORD} ){{0,2}}{MEASURE}( ,)?( {_ASIDE})?", ""),
    (f"neither {_X} nor {_Y} (is|are) known", "<X>, <Y> unknown"),
    (f"(the )?{OF_POPULATION}{ROLE} (?P<A>(?=[a-z]){NAME} ({BE}|=) .+)", "<A>"),
    (f"(the )?{OF_POPULATION}{ROLE} {BE}( (known|assumed) to be| known( ,| :| and equal to)?)? (?P<A>(?=[a-z]){NAME} "
     f"= .+)", "<A>"),
    *((f"(the )?((population|true|process) ({noun})|({noun})( of the population|(?= is (known|unknown|assumed))))"
       f"( of the population)? (?P<A>(is|equals|exceeds|differs) .+)",
       f"{name} <A>") for noun, name in _POPULATION.items()),
    (f"(?P<trait>known|unknown) (({ROLE}|constants?|parameters) )?{_XS}", "<X> <trait>"),
    (f"(the )?(?P<A>mean|variance|standard deviation) of the errors {BE} <B>", "epsilon_error has <A> <B>"),
)
"""What a subject is called besides its letter."""

_LAWS = (
    (f"((take|use|choose|assume) )?(?P<A>the (prior|{_LEVEL}).*) to be <B>", "<A> is <B>"),
    (f"(?P<list>{LIST}) {HAVE} an? (({_KINDS}) )*joint distribution (for which the|with|whose)( joint)? "
     f"(?P<kind>{_OWN})( is)? <A>",
     "(<list>) has <kind> <A>"),
    (f"<A> (for|in) which the (?P<B>{_OWN} is .+)", "<A> with <B>"),
    (f"<X> (?P<verb>{BE}) (an? )?0 mean <A> with <B>", "<X> <verb> <A> with mean 0 and <B>"),
    (f"{_X} {_NAMING} the number of successes in (?P<n>{SIZE}) (independent (bernoulli )?|bernoulli )trials( ,)? "
     "(each )?(with|having) <A>", "<X> is binomial with <n> trials and <A>"),
    (f"<X> has {DENSITY} (?P<A>(uniform|normal|exponential) (on|over|with) .+)", "<X> is <A>"),
    (r"(?P<A>.+ = .+?)( ,)? (on|over|in) the (region|triangle|set|square|range|interval)( where| :)? (?P<B>.+ [<>]=? "
     r".+)", "<A>, <B>"),
    (f"(?P<A>.+ variance|.+ {FACT} =) (?P<B>\\S+( \\^ \\S+)?) < oo", "<A> <B>"),
    (f"{_X} {HAVE} (the )?(pmf|(probability )?mass function|probability (function|distribution))( given by)?( :)? "
     r"(?P<A>[pf] \( = [^<>]+ (,|and) [pf] \( = [^<>]+)", "<X> ~ pmf(<listing>)"),
    (r"(?P<A>.*f( _ \S+)? (?P<point>\() = .+?)( ,)? (for (all|every)( real)? [xy]|on the (whole )?real line)",
     "<A>, -oo < <letter> < oo"),
    (r"<A> (the|an?) ((shifted|translated|two parameter|2 parameter|truncated) [a-z]+|mixture) (density|pdf"
     r"|distribution with (density|pdf)) "
     r"(?P<B>f \( = .+)", "<A> the density <B>"),
    (r"(?P<A>.*[fp]( _ \S+)? (?P<point>\() = .+?)( ,)? (on|over|in) the unit square", "<A>, <square>"),
    (f"(?P<A>{_X} {BE} (an? )?poisson( random variable)?) (with|and) (?P<B>P \\( = .+)", "<A>; <B>"),
    (f"{_XS} {BE} (an? |2 )?((?P<traits>independent|uncorrelated)( ,)? )?unbiased estimators? (of|for) (the "
     "parameter )?"
     f"(?P<Y>{NAME})(( ,)? with <A>)?", "<X> have mean <Y>; <X> are <traits> <A>"),
    (r"<A> uniform(ly)?( \S+){0,2} (on|over)( the intervals)? (?P<B>[(\[]) and (?P<C>[(\[])(( ,)? respectively)?",
     "<A> uniform on <B> and uniform on <C>"),
    ("(?P<A>.+ multinomial .+) cell (?P<B>probabilities .+)", "<A> <B>"),
    (f"(?P<A>{_X} (is|be|has|have) (an? )?binomial( random variable| distribution)? with (n = [0-9]+( trials)?"
     "|[0-9]+ trials))",
     "<A> and success probability p"),
    (r"(?P<A>.*f( _ \S+)? \( = .+?)( ,)? (for|when|if) (?P<x>[a-z]) (is )?between (?P<B>(- )?\S+) and (?P<C>(- )?\S+)",
     "<A>, <B> < <x> < <C>"),
    ("(place|put|use|take|choose|assign) (?P<A>(an?|the) .+ prior .+)", "<A>"),
    (f"{_X} is (an? subset of|contained in) {_Y}", "P(<X> and not <Y>) = 0"),
    (f"({ARTICLE} )?((improper|flat|noninformative|conjugate) )*prior( density| distribution)? (?P<A>{NAME}( \\()? "
     f"(propto|~|=) .+)", "<A>"),
    (f"(?P<A>[fFpgM]( _ \\S+)? \\( = .+?)( ,)? {_NAMING} the (?P<kind>(joint )?{_OWN}) of ({ARTICLE} )?"
     f"(({_KINDS}) )*(variables? )?{_XS}", "<X> has <kind> <A>"),
    (f"(the )?(possible )?values of {_X} are (?P<A>.+ with .+)", "<X> takes the values <A>"),
    (f"(([aA]|the) (random )?point )?(?P<X>\\() is {DRAWN} (uniformly( at random)?|at random) (from|in|on) <A>",
     "<X> is uniform on <A>"),
    (f"{_X} and {_Y} (cannot|can not) (both occur|occur together)", "<X>, <Y> disjoint"),
    (f"{_XS} partition (?P<A>the sample space.*)", "<X> form a partition of <A>"),
    ("<A> (?P<B>beta .*with) shape (?P<C>parameters .+)", "<A> <B> <C>"),
    ("their (?P<A>(sum|total|mean|average) (is|was) [-0-9].*)", "the sample <A>"),
    (f"(?P<A>([aA] single|1|an) observation {_X} from .+) (equals|is|gives|yields) ([a-z] = )?(?P<B>(- )?[0-9.]+)",
     "<A>; the observed value of <X> is <B>"),
    (f"{_X} has (the )?(density|pdf|distribution) (?P<A>[^=]+ N \\( \\+ [^=]+ N \\()", "<X> ~ <A>"),
    (f"the {OF_POPULATION}{ROLE} (?P<A>(?=[a-z]){NAME} {HAVE} .+)", "<A>"),
    ("(our|my|your) (?P<A>prior .+)", "<A>"),
    (f"as (an?|the) {_PRIOR} (for|on) {_X}( ,)? (we )?(take|use|choose|assume) <A>", "<X> has <A>"),
    (f"(the )?prior (?P<kind>{_OWN}) (for|on|of) {_X} {IS} <A>", "<X> has <kind> <A>"),
    (f"(the )?{_PRIOR} (for|on|of) (the parameter )?<X> {IS} <A>", "<X> has <A>"),
    (f"(the )?prior( distribution| probabilities| density)? {IS} (?P<A>.+ [~=] .+)", "<A>"),
    (f"<X> ({HAVE}|is (assigned|given)|follows) ({ARTICLE} )?<A> {_PRIOR}( (?P<B>(with|on|over) .+))?",
     "<X> has <A> <B>"),
    (f"<X> ({HAVE}|is (assigned|given)) ({ARTICLE} )?prior (distribution )?<A>", "<X> has <A>"),
    (f"({ARTICLE} )?<A> {_PRIOR} (is (used|placed|assumed|chosen) )?(for|on) {_X}(( ,)? (?P<B>with .+))?",
     "<X> has <A> <B>"),
    (f"({ARTICLE} )?<A> {_PRIOR} (?P<B>(with|on) .+) (for|on) {_X}", "<X> has <A> <B>"),
    (f"(the )?(conditional |marginal |common )?{LAW} of (the random variable |each )?<X> {BE} <A>", "<X> has <A>"),
    (r"(?P<A>[fF]( _ \S+)? (?P<point>\() = .+?)( ,)? (on|over) (the interval )?(?P<B>[(\[])", "<A>, <letter> in <B>"),
    (f"(?P<A>(?P<point>{NAME}) .*{_OWN} .+?)( ,)? (on|over) (the interval )?(?P<B>[(\\[])", "<A>, <letter> in <B>"),
    (f"(the )?joint (?P<kind>{_OWN}|(probability )?distribution) (of|for) (the )?((2 )?(({_KINDS}) )*variables "
     f")?<list> {IS} <A>",
     "(<list>) has <kind> <A>"),
    (f"(the )?(conditional |marginal |common )?(?P<kind>{_OWN}) (of|for) ({ARTICLE} |each )?((({_KINDS}) )*variable )?"
     f"(?P<X>{NAME}(( ,)? (given|\\|) .+?)?)( ,)? ({BE}|:)( given by| given as| defined by)?( :)? <A>",
     "<X> has <kind> <A>"),
    (f"(?P<list>{LIST}) {VERB} ((({_KINDS}|2|variables|distributed) )*(with|having|whose) )?({ARTICLE} )?(following "
     f")?joint "
     f"(?P<kind>{_OWN}) <A>", "(<list>) has <kind> <A>"),
    (f"(?P<list>{LIST}) {BE} jointly (continuous|discrete|distributed)( random variables)? with (?P<A>{_OWN} .+)",
     "(<list>) has <A>"),
    ("<A> (?P<X>uniform(ly)?( \\S+){0,2}?) (between|(on|over) the (interval|range) (from|between)|from) <B> (and|to) "
     "<C>",
     "<A> Uniform(<B>, <C>)"),
    ("<A> (on|over|in) the unit interval", "<A> on (0, 1)"),
    (f"{_X} {BE} (a (number|point) )?{DRAWN} (uniformly( at random)?|at random) (from|in|on) (?P<A>the (interval|set"
     f"|integers|unit) .+|[(\\[{{]|\\\\{{)", "<X> is uniform on <A>"),
    (r"<A> (on|over) the (set of )?(integers|set|values) (?P<B>(\S+ )+, .+)", "<A> on {<B>}"),
    (r"(?P<A>.+ discrete uniform( distribution| random variable)?) (on|over) (?P<B>[0-9] , .+)", "<A> on {<B>}"),
    (r"<A> (on|over) the (set|integers) (?P<B>\\?\{)", "<A> on <B>"),
    ("<X> (takes?|assumes?|can take|can assume) (on )?(only )?(the )?values <keys>( ,)? with (respective "
     "|corresponding )?probabilities "
     "<values>"
     "(( ,)? respectively)?", "<X> ~ pmf(<table>)"),
    ("<X> (takes?|assumes?) (on )?(each of )?(the )?values <keys>( ,)? with equal probabilit(y|ies)",
     "<X> ~ pmf(<even>)"),
    (f"{_X} (is|equals) (?P<keys>.+ or .+?)( ,)? with equal probabilit(y|ies)", "<X> ~ pmf(<even>)"),
    ("<X> is equally likely to (be|take)( any( 1)? of)?( the values)? <keys>", "<X> ~ pmf(<even>)"),
    ("<X> (takes?|assumes?) (on )?(each of )?(the )?values <keys>( ,)? each with probability <value>",
     "<X> ~ pmf(<table>)"),
    (f"{_XS} {VERB}( iid| an? random sample| {DRAWN})?( from)? an? (\\S+ component )?mixture of <values> with "
     "(mixing )?(weights|proportions|probabilities) <keys>"
     "(( ,)? respectively)?", "<X> ~ Mixture(<table>)"),
    (f"{_X} {VERB} (an? )?bernoulli( random variable| distribution)? (with|where) P (?P<event>\\() = <A>", "<success>"),
    (f"(?P<list>{LIST}) (forms?|are|be|constitutes?) an? partition( of( the)?( sample)? (space( \\S+)?|S|omega))?"
     "(( ,)? (with|where|and) (?P<A>(?!(respective )?probabilities ).+))?", "<list> disjoint; P(<union>) = 1; <A>"),
    (f"(?P<A>(?P<X>{LIST}) (forms?|are|be|constitutes?) an? partition.*?)( ,)? with (?P<B>(respective "
     ")?probabilities .+)",
     "<A>; <X> are events with <B>"),
    ("(the )?(event )?(?P<X>[A-Z]( _ \\S+)?) (occurs|happens) with probability <A>", "P(<X>) = <A>"),
    (f"{_X} {BE} an? ((?P<traits>symmetric|(symmetric )?positive definite) )?(?P<A>\\S+) (\\*|x|by) (?P<B>\\S+) "
     "(design |known |fixed |full rank )*matrix( of (known )?constants)?(( of| with)( full( column)? rank| rank "
     "(?P=B)))?", "<X> matrix(<A>, <B>) <traits>"),
    (f"{_X} {BE} an? (?P<A>\\S+) ((\\*|x|by) 1 |dimensional )?vector( of (unknown )?(parameters|coefficients))?",
     "<X> vector(<A>)"),
)

_DEFINITIONS = (
    (f"(another|an alternative|a second|a competing|a natural|a proposed|one|1|an|the) (possible )?estimator {IS} "
     f"(?P<A>{NAME} :?= .+)", "<A>"),
    (f"(\\S+ ){{1,2}}estimator (of|for) (?P<B>{NAME}) {IS} (?P<A>{NAME} :?= [^=]+)", "<A>; statedEstimand = <B>"),
    (f"(the )?(following )?[23] (following |competing )?estimators( (of|for) {NAME})?( :| ,)? (?P<A>{NAME} :?= .+?)( "
     f"(of|for) (?=[a-z]){NAME})?", "<A>"),
    (f"(?P<A>{NAME} :?= [^=]+?)( ,)? ({_NAMING}|as) (an?|the) (point )?estimat(or|e) (of|for) (?P<B>(?=[a-z]){NAME})",
     "<A>; statedEstimand = <B>"),
    (f"(an?|the) (point )?estimat(or|e) (?P<A>{NAME} :?= [^=]+?) (of|for) (?P<B>(?=[a-z]){NAME})",
     "<A>; statedEstimand = <B>"),
    (f"{_STATISTIC}( :)? (?P<A>{NAME} :?= .+?)( (of|for) (?=[a-z]){NAME})?", "<A>"),
    (f"(?P<A>{NAME} :?= .+?)( ,)? ({_NAMING}|as) {_STATISTIC}( (of|for) {NAME})?", "<A>"),
    (f"(bar \\S+( _ n)?( and S( \\^ \\S+)?)? {_NAMING} the sample mean( and (the )?(sample )?(variance|standard "
     f"deviation))?"
     f"|S \\^ \\S+ {_NAMING} the sample variance|S {_NAMING} the sample standard deviation)(( ,)? respectively)?", ""),
    *((f"{_X} {_NAMING} the ({noun})", f"<X> = {meaning}") for noun, meaning in _OBSERVED.items()),
    *((f"{_X} {_NAMING} the ({words}) of (?P<list>{LIST})", f"<X> = {meaning}")
      for words, meaning in _OF_SEVERAL.items()),
    (f"((use|take|set|choose|with|at) )?({ARTICLE} )?{_LEVEL} ({IS} |of )?(alpha ({IS} )?)?(?P<A>{NUMBER})",
     "at level = <A>"),
    (f"((use|take|with|at) )?({ARTICLE} )?(?P<A>{NUMBER}) {_LEVEL}", "at level = <A>"),
    (f"{_X} {_NAMING} the square of {_Y}", "<X> = <Y>^2"),
    (f"{_X} {_NAMING} the (difference|sum|ratio|product|quotient) (?P<A>{NAME} [-+*/] .+)", "<X> = <A>"),
    (f"({_STATISTIC} )?(?P<X>[A-Z]) (is |be )?(defined|given) (by|as) (?P<A>(?P=X) = .+)", "<A>"),
    *((f"(an? )?known (population )?({noun}) (of )?(?P<A>[0-9.].*)",
       f"{name} = <A>")
      for noun, name in _POPULATION.items()),
    (f"{_X} (is|lies) in (the interval )?(?P<A>[(\\[])", "<X> in <A>"),
    ("<A>( ,)? a priori", "<A>"),
    (f"alpha = <A> {BE} the {_LEVEL}", "at level = <A>"),
    ("(the )?test is (carried out|performed|conducted) at <A>", "<A>"),
    (f"(there are (?P<A>{SIZE}) observations|(the )?number of observations is (?P<B>{SIZE}))",
     "the sample size is <A> <B>"),
    (f"(take|set|use|put) (?P<A>{NAME} = .+)", "<A>"),
    (f"(?P<A>{_X} [<>]=? \\S+) {BE} (?P<B>(an? )?(known|unknown|fixed|constant|parameter|integer).*)",
     "<A>; <X> is <B>"),
    (f"(?P<A>{NAME} = .+?)( ,)? (is )?(assumed )?(known|given)", "<A>"),
    (f"{_X} {BE} ((known|assumed) to (be|equal)( equal to)?|known( ,)? and (is )?(equals|equal to)) (?P<A>[-0-9.].*)",
     "<X> = <A>"),
    *((f"{_X} (?=is |equals |exceeds )({words}) (?P<A>((?![a-z]{{3}})\\S+|{NAME})( ((?![a-z]{{3}})\\S+|{NAME}))*)",
       f"<X> {sign} <A>")
      for sign, words in COMPARISONS.items()),
)

MODEL_PHRASES = (*_FRAMES, *_JOINTS, *_SAMPLES, *_SUBJECTS, *_LAWS, *_DEFINITIONS)
"""A meaning is no statement, one or several, and is read again."""
# fmt: on
