"""Whole lines that state a hypothesis or a rule, or that are several statements.

Each of these is compiled for every problem, so a wording of anything else belongs in `models`.
"""

from __future__ import annotations

from derive.syntax.phrasebook.grammar import FACT, IS, NAME, OF_POPULATION, REPORTS, ROLE, SUPPOSE, VERB
from derive.syntax.phrasebook.terms import H0, H1, NULL, OVER

# fmt: off
_AGAINST = (
    "(, )?(against|versus|vs) ((the )?(\\S+ sided |simple |composite )?alternative( hypothesis)? (that |, "
    f")?)?({H1} )?"
)
_THE_NULL = r"((the )?null( hypothesis)?( h0| H _ [0{])?|h0|H _ [0{])"
_IN_FAVOUR = r"( in favou?r of (h1|ha|H _ \S+|the alternative( hypothesis)?))?"
_IF = "(if and only if|if|iff|when|whenever|for)"
_THE_RULE = (
    "((the|[aA]|our|this) (decision |rejection )?(test|rule|procedure)( procedure)? "
    "(that |which |is to |is : |is |: |will )?|(we )?(will |decide to )|we |(decision )?rule : )?"
)
_ONE = r"(?:(?:hat|bar) )?(?!the |an |it |which |each |both |all |that |errors |they |[0-9])\w+(?: _ \S+)?(?: \^ [2{])?"
_SEVERAL = rf"(?:{_ONE}(?: , {_ONE}| , \.\.\.)*(?:(?: ,)? and {_ONE})?|\()"
_CLAUSE = (
    rf"(?:(?:given|conditional(?:ly)? on|if|when) .+ , (?:then |let )?)?"
    rf"(?:(?:the |each |both |all )?(?:random variables? |events |parameters? |errors )?"
    rf"(?:(?:{_ONE}(?: >=? 0| = \S+)?|\()(?: itself)? (?:is|has|follows|takes|denotes)|(?<=let ){_ONE} ~"
    rf"|{_SEVERAL} (?:are|be|being|have|follow|form|denote))"
    rf"|the (?!errors |error terms )(?:\S+ )+?(?:is|are|was|were|be)) .+"
)
_STATED = (
    rf"(?!given |if |when |conditional|for |with |in )(?:(?:\S+ )+?(?:{VERB}|{REPORTS}|~|iid)"
    r"|(?:(?!\| |given )\S+ )+?[<>=]+) .+?"
)
TWO_CLAUSES = (
    rf"(?P<A>{_STATED}) (?:,|(?:, )?(?:and|where|but|while|whereas)(?: ,)?) (?:{SUPPOSE} )?(?P<B>{_CLAUSE})"
)
_TOGETHER = (
    r"(?!.* they are |.* and their |.*(for which|whose|in which) the |.* _ [1{] , .* independent.* _ [ijk{] "
    r"|.*(sample|observations) .* "
    r"the (mean|average|variance|standard deviation) (is|was) )"
)
"""The second clause of these depends on the first."""

_MOMENT = "(mean|expected value|expectation|variance|standard deviation)"

STATEMENT_PHRASES = (
    ("(to test|(for|in) testing) <A>( ,)? (we )?(use|consider|take) (?P<B>(the|a) (rejection|critical) region .+)",
     "H0 <A>; <B>"),
    ("(to test|(for|in) testing) (?P<A>.+ (against|versus|vs) .+?) ,( we)? (?P<B>reject .+)", "H0 <A>; <B>"),
    ("(the|[aA]) test (of|for) (?P<A>.+ (against|versus|vs) .+?) (?P<B>rejects .+)", "H0 <A>; <B>"),
    ("(?P<A>.+ [=~] .+?) ,( with)? data( :)? (?P<X>[A-Za-z]) = <B>", "<A>; the data for <X> are <B>"),
    ("(?P<A>n = [0-9]+) , (?P<B>(the )?sample (mean|variance|standard deviation|proportion) .+)", "<A>; <B>"),
    (r"(?!given |if |when |cond)(?P<A>.+ (~|is|are|be) .+?)( ,)? and (?P<B>(take|choose|assume|suppose|put|place"
     r"|assign|use) "
     r"(that )?(the |an? )?(\S+ )*?prior .+|(given|conditional(ly)? on) [A-Z] .+)", "<A>; <B>"),
    (f"{_THE_RULE}rejects? {H0} <A> (in favou?r of|against) ({H1} )?<B> {_IF} <C>", "H0 <A>; H1 <B>; reject <C>"),
    ("(?P<A>.+ (~|is|are|be) .+?)( ,)? (and|with) (?P<B>(the |an? )?((improper|noninformative) )?prior( density| "
     "pdf)? (pi|p|g|f) \\( (=|propto) .+)", "<A>; <B>"),
    ("(?P<A>.+ (~|is|are|be) .+?)( ,)? and consider <B>", "<A>; <B>"),
    (r"estimating \S+( \^ \S+)? (by|with|using) (?P<A>.+ = .+)", "<A>"),
    ("(?P<A>.*test(ed|ing)? .*(against|versus|vs) .+?)( ,)? (with|using|by|and) (?P<B>(the|a) (rejection|critical) "
     "region .+)",
     "<A>; <B>"),
    (f"(?P<A>.*test(ed|ing)? .+?)( ,)? and (?P<B>{_THE_NULL} (is|will be) rejected .+)", "<A>; <B>"),
    (f"the hypothesis (that |{H0} )?<A> is (to be )?tested (?P<B>against .+)", "H0 <A> <B>"),
    ("(?P<A>.+ (~|is|be) .+?)( ,)? and (that )?(?P<B>(we observed? )?[0-9]+ successes .+)", "<A>; <B>"),
    (f"(?!given |if |when |cond)(?P<A>.+ (is|has|are|have) .+?)( ,)? and that (?P<B>[A-Z] .*{VERB} .+)", "<A>; <B>"),
    ("(?P<A>the .+ = .+ [<>]=? .+?)( ,)? and (it )?is (zero|0) (otherwise|elsewhere)", "<A>"),
    ("(?P<A>.*test(ing)? .+?)( ,)?( by)? rejecting <B>", "<A>; reject <B>"),
    (f"the null hypothesis (that )?({H0} )?<A> is rejected (in favou?r of|against) (the alternative (that )?)?({H1} "
     f")?<B> {_IF} <C>",
     "H0 <A>; H1 <B>; reject <C>"),
    (r"(?P<A>.*(?P<f>[fpF]) \( = .+ [<>]=? .+?)( ,| and| , and) (?P<B>(?P=f) \( = .+ [<>]=? .+)", "<A>; <B>"),
    (f"(?P<A>.*{FACT} = .+?)( ,)? and (?P<B>the probability (that|of) .+ is .+)", "<A>; <B>"),
    (r"(?P<A>.+ sample .+?|.+ ~ .+?)( ,)? and( ,)? independently( ,)? (let )?(?P<B>[A-Z] .+)", "<A>; <B>"),
    ("(?P<A>.+ [=~] .+?)( ,)? and (?P<B>(we (will |decide to )?|the test )?rejects? .+)", "<A>; <B>"),
    ("(?P<A>.+ ~ .+?)( ,| and| , and) (we )?observed? (?P<B>.+ = .+)", "<A>; we observe <B>"),
    ("(?P<A>(the )?null .+?)( ,)? and (?P<B>the alternative .+)", "<A>; <B>"),
    (f"test {NULL}(?P<A>(?P<X>.+) = (?P<value>.+?))( ,)? (against|versus|vs) (the|a) two sided alternative",
     "H0 <A>; H1 <X> != <value>; find Test"),
    (f"test {NULL}(?P<A>.+ {_AGAINST}it .+)", "H0 <A>; find Test"),
    (f"test {NULL}<A> {_AGAINST}<B>", "H0 <A>; H1 <B>; find Test"),
    (f"test ((the )?(null )?hypothesis (that )?|{H0} )<A>", "H0 <A>; find Test"),
    ("((((we|you) )?(wish|want|would like|need|are going)|it is (desired|required)|(the )?(problem|goal) is) to test"
     "|we test|(((we )?are )?(interested in )?|the problem of )testing|(the |a )?test of"
     "|(the )?(null and alternative )?hypotheses( to be tested)?( are| :)*)"
     f"( the( following)? hypotheses)?( :)? {NULL}<A>", "H0 <A>"),
    (f"({H0}|under (h0|H _ 0|the null( hypothesis)?) ,) <A>", "H0 <A>"),
    (r"under (h1|ha|H _ [1aA]|the alternative( hypothesis)?) , <A>", "H1 <A>"),
    (f"({_THE_RULE}rejects?( {_THE_NULL})?|{_THE_NULL} (is|will be) rejected){_IN_FAVOUR} {_IF} <A>", "reject <A>"),
    (f"({_THE_RULE}(accepts?|retains?|(fails? to|do(es)? not) reject) {_THE_NULL}"
     f"|{_THE_NULL} is (accepted|not rejected)) {_IF} <A>", "reject not (<A>)"),
    (f"(the )?null( hypothesis)? (that |{H0} )<A> is (to be )?tested (?P<B>against .+)", "H0 <A> <B>"),
    (f"(the )?null( hypothesis)? ({IS}|states) (that )?({H0} )?<A>", "H0 <A>"),
    (f"(the )?(alternative|alternate|research)( hypothesis)? ({IS}|states) (that )?({H1} )?<A>", "H1 <A>"),
    (f"((the|[aA]) test (with|has) )?((the|[aA]) )?(rejection|critical) region ({IS} |of the form )?"
     "([CR] = |rr = )?<A>", "reject <A>"),
    (f"(?=.* {VERB} ){_TOGETHER}{TWO_CLAUSES}", "<A>; <B>"),
    (r"(?!given |if |when |cond|.*(with|that|which|where) )(?P<A>[^=~]+ (is|are|has|have) [^=]+?)( ,)? and "
     r"(?P<B>(P|pr|E|var) [(\[] = .+)", "<A>; <B>"),
    ("(?!given |if |when |cond)<A>( ,)? and (then )?(let|define|set|put|suppose(?= [A-Z] (is|has|~))) <B>", "<A>; <B>"),
    (r"(?!given |if |when |cond)(?P<A>.+ (is|are|be|has|have) ((?!given |\| ).)+?)( ,)? and "
     r"(?P<B>[T-Z] = (.* )?([U-Z]|[a-z][u-z])\b.*)", "<A>; <B>"),
    # Without its article, this is not taken for a moment such as "the mean of X is 3".
    (f"the (?P<A>{OF_POPULATION}({ROLE}|average|expected value|values? of [a-z]+(?= (is|are) (un)?known)) "
     "((of (the|these|a) (\\S+ )*?(sample|data|observations|measurements|values|errors) |(?!of |between |that "
     "|squared? )).*))", "<A>"),

    (f"(?P<verb>m[ai][xn]imi[sz]e) the function (?P<A>\\S+ \\() = <B> {OVER} <X>", "<verb> <B> over <X>"),
    (f"(?P<X>(?=[a-z])(?!hat |bar |tilde ){NAME}) (be|is|denotes?) (?P<A>the {_MOMENT} of [A-Z])", "<A> is <X>"),
    ("solve <A> for <X>", "find Solve[<A>, <X>]"),
    (f"(maximize|maximise) <A> {OVER} <X>", "find ArgMax[<A>, <X>]"),
    (f"(minimize|minimise) <A> {OVER} <X>", "find ArgMin[<A>, <X>]"),
)
"""A meaning is one statement or several, and may itself be in words."""

HYPOTHESIS_PHRASES = (
    (f"(?P<A>(?P<X>.+?) (is|equals|=) .+?) {_AGAINST}it (?P<B>(is|exceeds|differs) .+)", "H0 <A>; H1 <X> <B>"),
    ("<A>( ,)? (on the basis of|based on|using|from) (one|a single|this|the|these) (single |random )?(observations?"
     "|sample|data)", "H0 <A>"),
    ("the (simple|composite) (null )?(hypothesis )?<A>", "H0 <A>"),
    ("the (null )?hypothesis (that )?<A>", "H0 <A>"),
    (f"{H0} <A>", "H0 <A>"),
    ("(?P<A>(?P<X>.+) = (?P<value>.+?))( ,)? (against|versus|vs) (the|a) two sided alternative",
     "H0 <A>; H1 <X> != <value>"),
    (f"<A> (is (to be )?tested )?({_AGAINST}|(,|and|, and) (h1|ha|H _ [1aA{{]) : )<B>", "H0 <A>; H1 <B>"),
)
REJECTION_PHRASES = (
    (f"{H0} <A> (in favou?r of|against) ({H1} )?<B> {_IF} <C>", "H0 <A>; H1 <B>; reject <C>"),
    (f"({_THE_NULL}{_IN_FAVOUR} )?{_IF} <A>", "reject <A>"),
)
"""What may follow `reject`."""
# fmt: on
