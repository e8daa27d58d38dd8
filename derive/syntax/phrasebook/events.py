"""Events and relations in words."""

from __future__ import annotations

# fmt: off
_IS = "(is|are|be|(will|to|must|should|would) be|(will )?(lies?|falls?|(takes?|assumes?)( on)? a value(?= [a-z]{2})))"
_WILL = "((will|to) )?"
_OCCURS = "(occurs?|will occur|(has |have )?occurred|happens?|will happen|takes place)"
_EVENTS = (
    "(of ((the |these )?(two |three |four )?events|them|these|the (two|three|four)|(the (two |three )?events "
    ")?<list>)|events?)"
)
_VALUE = r"(?P<R>[^<>=]+?)"

COMPARISONS = {
    ">=": f"({_IS} )?(at least|greater than or equal to|(no|not) (less|smaller|fewer|shorter|lower) than)",
    "<=": f"({_IS} )?(at most|less than or equal to|(no|not) (more|greater|larger|longer|higher|bigger) than)|(does"
    "|will) not exceed",
    ">": f"{_WILL}exceeds?|({_IS} )?(strictly )?((greater|more|larger|longer|higher|bigger) than|above|(?<=is )over"
    "|in excess of)",
    "<": f"({_IS} )?(strictly )?((less|smaller|fewer|shorter|lower) than|below)",
    "!=": f"{_IS} (not equal to|different from)|does not equal|differs? from",
    "=": f"{_WILL}equals?(?! to)|{_IS} (equal to|exactly)|takes (on )?the value|{_IS}(?= ([-0-9.]|zero))",
}
_MEMBERS = "( (of )?(them|(the )?((two|three|four|five|n|[0-9]+) )?(observations?|variables?))| three| four| five)?"
_SINGLE = r"(or equal to )?((?!and |or |but |, ).)+"
"""Of two bounds on each variable, the least or the greatest settles only one."""
_ABOVE = f"(?P<comparison>(exceeds?|{_IS} ((greater|more|larger) than|above|at least)) {_SINGLE}|(is|are) positive)"
_BELOW = f"(?P<comparison>{_IS} ((less|smaller) than|below|at most) {_SINGLE}|(is|are) negative)"
EVENT_PHRASES = (
    *((f"({who}){_MEMBERS} {side}", meaning) for who, side, meaning in (
        ("all|both|each|every", _ABOVE, "<least> <comparison>"), ("all|both|each|every", _BELOW, "<most> <comparison>"),
        ("at least one", _ABOVE, "<most> <comparison>"), ("at least one", _BELOW, "<least> <comparison>"),
        ("none|neither", _ABOVE, "not (<most> <comparison>)"), ("none|neither", _BELOW, "not (<least> <comparison>)"),
    )),
    *((f"(there (is|are) )?{words} (?P<R>\\S+) success(es)?", f"successCount {sign} <count>") for words, sign in (
        ("exactly", "="), ("at least", ">="), ("at most", "<="), ("more than", ">"), ("(fewer|less) than", "<"),
    )),
    ("no successes", "successCount = 0"),
    ("they are equal", "firstVariable = secondVariable"),
    ("they differ by <comparison>", "<gap> <comparison>"),
    (f"<L> ({_IS} not|does not (lie|fall)) between <A> and {_VALUE}", "not (<A> < <L> < <R> and continuous)"),
    (f"<L> {_IS} outside (of )?(the interval )?(?P<B>[(\\[])", "not (<L> in <B>)"),
    (f"<L> {_IS} (?P<comparison>(more|less|at) .+?) (away )?from {_VALUE}", "abs(<L> - <R>) <comparison>"),
    (f"<L> {_IS} (?P<comparison>(more|at least) .+?) above {_VALUE}", "<L> - <R> <comparison>"),
    (f"<L> {_IS} (?P<comparison>(more|at least) .+?) below {_VALUE}", "<R> - (<L>) <comparison>"),
    (f"<L> {_WILL}exceeds? <R> by (?P<comparison>(more|at least) .+)", "<L> - <R> <comparison>"),
    (f"<L> {_IS} strictly between <A> and <R>", "<A> < <L> < <R>"),
    (f"<L> {_IS} between <A> and <R>( ,)? inclusive", "<A> <= <L> <= <R>"),
    (f"<L> {_IS} between <A> and <R>( ,)? exclusive", "<A> < <L> < <R>"),
    (f"<L> {_IS} between <A> and {_VALUE}", "(<A> < <L> < <R> and continuous)"),
    (f"<L> {_IS} within <A> of {_VALUE}", "abs(<L> - <R>) <= <A>"),
    (f"<L> {_WILL}(differs?|deviates?) from <R> by (?P<comparison>.+)", "abs(<L> - <R>) <comparison>"),
    (f"<L> {_IS} in (the interval )?(?P<B>[(\\[])", "<L> in <B>"),
    (f"<L> {_IS} {_VALUE} or (more|greater|larger|higher)", "<L> >= <R>"),
    (f"<L> {_IS} {_VALUE} or (less|fewer|smaller|lower)", "<L> <= <R>"),
    *((f"<L> {_IS} {word}", f"<L> {sign} 0") for word, sign in (
        ("positive", ">"), ("negative", "<"), ("non ?negative", ">="), ("non ?zero", "!="),
    )),
    (f"<L> {_WILL}(?P<comparison>(exceeds?|{_IS}) .+) in (absolute value|magnitude)", "abs(<L>) <comparison>"),
    (f"(at least one|one or more|either|any)( {_EVENTS})? {_OCCURS}", "<any>"),
    (f"(none|neither)( {_EVENTS})? {_OCCURS}", "not (<any>)"),
    (f"(all( three| four)?|both)( {_EVENTS})? {_OCCURS}", "<all>"),
    (f"(exactly|only|just) one( {_EVENTS})? {_OCCURS}", "<one>"),
    (f"exactly two( {_EVENTS})? {_OCCURS}", "<two>"),
    (f"(at most|no more than) one( {_EVENTS})? {_OCCURS}", "(not (<any>) or (<one>))"),
    (f"(at least two|more than one|two or more)( {_EVENTS})? {_OCCURS}", "((<any>) and not (<one>))"),
    (f"only (event )?(?P<A>[A-Z]( _ \\S+)?) {_OCCURS}", "(<A> and oneOfEvents)"),
    (f"(either )?(?P<A>[A-Z]) or (?P<B>[A-Z])( {_OCCURS})?( ,)? but not both( {_OCCURS})?",
     "((<A> and not <B>) or (<B> and not <A>))"),
    (f"neither <A> nor <B>( {_OCCURS})?", "not (<A> or <B>)"),
)
"""Each is a whole event. `<L>`, `<R>` and `<A>` may be in words themselves."""
CLAUSE_PHRASES = (
    ("(event )?<A> ((does|will|did) not( occur| happen)?|(has|have) not occurred|fails to occur)", "not <A>"),
    (f"(event )?<A> {_OCCURS}", "<A>"),
)
"""Each is one part of an event, between `and` and `or`."""
NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
OPERAND_PHRASES = (
    ("its (mean|expected value|expectation)", "E[<L>]"),
    ("twice its mean", "2*E[<L>]"),
    ("its median", "Quantile[(<L>), 1/2]"),
    ("<A> standard deviations?", "<A>*SD[<L>]"),
    ("<A> standard errors?", "<A>*SD[<L>]"),
)
"""What the left side of a comparison explains."""
# fmt: on
