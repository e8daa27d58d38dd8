"""Events and relations in words."""

from __future__ import annotations

# fmt: off
_IS = "(is|are|be|(will|to|must|should|would) be|(will )?(lies?|falls?))"
_WILL = "((will|to) )?"
_OCCURS = "(occurs?|will occur|(has|have) occurred|happens?)"
_EVENTS = "of ((the |these )?(two |three |four )?events|them|the (two|three|four)|(the events )?<list>)"
_VALUE = r"(?P<R>[^<>=]+?)"

COMPARISONS = {
    ">=": f"({_IS} )?(at least|greater than or equal to|(no|not) (less|smaller|fewer) than)",
    "<=": f"({_IS} )?(at most|less than or equal to|(no|not) (more|greater|larger) than)|(does|will) not exceed",
    ">": f"{_WILL}exceeds?|({_IS} )?(strictly )?((greater|more|larger) than|above)",
    "<": f"({_IS} )?(strictly )?((less|smaller|fewer) than|below)",
    "!=": f"{_IS} (not equal to|different from)|does not equal|differs? from",
    "=": f"{_WILL}equals?(?! to)|{_IS} (equal to|exactly)|takes (on )?the value|{_IS}(?= ([-0-9.]|zero))",
}
EVENT_PHRASES = (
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
    (f"at least one {_EVENTS} {_OCCURS}", "<any>"),
    (f"(none|neither) {_EVENTS} {_OCCURS}", "not (<any>)"),
    (f"(all|both) {_EVENTS} {_OCCURS}", "<all>"),
    (f"exactly one {_EVENTS} {_OCCURS}", "<one>"),
    (f"neither <A> nor <B>( {_OCCURS})?", "not (<A> or <B>)"),
)
"""Each is a whole event. `<L>`, `<R>` and `<A>` may be in words themselves."""
CLAUSE_PHRASES = (
    ("(event )?<A> (does|will) not( occur| happen)?", "not <A>"),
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
