"""Wordings that are refused."""

from __future__ import annotations

from derive.syntax.phrasebook.terms import (
    BAYES,
    BOUND,
)

# fmt: off
ADVICE = (
    ("prior and posterior|power .* and", "This asks for two things at once.", "Write one question for each."),
    ("^(show|prove|verify|is|are|does) ", "This claim is not understood.",
     "Write it in symbols, as in find Show[E[T] = theta], Unbiased[T, theta] or Independent[X, Y]."),
    ("^(sketch|plot|graph|draw|interpret|comment|discuss|describe|explain) ", "Only quantities are derived.",
     "Remove this sentence, or open it with // to keep it as a comment."),
    ("^estimate |point estimate", "It is not said by which method.",
     "Ask for the maximum likelihood, method of moments or least squares estimate."),
    ("^test ", "A test needs its two hypotheses.", "Write: Test H0: mu = 5 against H1: mu > 5."),
    (BAYES, "A Bayes estimate depends on the loss.",
     'Add "under squared error loss" or "under absolute error loss", or write ArgMin[E[LOSS | data], a].'),
    ("uniform prior", "A uniform prior needs its range.", "Write p ~ Uniform(0, 1), or mu ~ Flat for the whole line."),
    ("^(the )?prior (is|:)", "It is not said which letter has this prior.", "Write it as in theta ~ Gamma(2, 1)."),
    ("[tz] (test|interval|confidence)", "The model decides between t and z.",
     "Leave the letter out. For z, state the variance, as in sigma = 2."),
    ("(not in)?dependent", "Dependence says too little.", "State Cov[X, Y] = c, a joint density or a law Y | X."),
    ("predictive", "Name the new observation.", "Write Distribution[X_{n+1} | X]."),
    ("marginal likelihood|evidence", "The evidence is asked for as a density.", "Write find Density[X]."),
    ("likelihood( function)? (of|for) [A-Z]", "A likelihood is that of the whole sample.",
     "Write find Likelihood, or Density[X_1, x] for one member."),
    ("observed( fisher)? information", "The observed information has no name here.",
     "Write find -Hessian[theta, theta]."),
    ("(minimal|complete)( and)? sufficient", 'No question shows that a statistic is "minimal" or complete.',
     "Write find Sufficient[theta] for the factorisation's statistic."),
    ("an unbiased", "There are many unbiased estimators.",
     "Ask for UMVUE[theta], or find a statistic's factor with Solve[E[c*T] = theta, c]."),
    ("one sided|(confidence|credible) (bound|limit)", "It is not said which side is bounded.",
     "Write a lower confidence bound, or an upper one. A test takes its side from H1."),
    ("(confidence|credible) intervals?( (for|of) the .*)?$", "An interval is for a parameter.",
     "Name it by its letter, as in: a 95% confidence interval for mu."),
    (f"% {BOUND}", "It is not said which kind of interval this is.",
     "Write confidence interval or credible interval."),
    ("(mean|variance|deviation|median|bound|distribution|density)( is .*)?$", "It is not said of what.",
     "Name it, as in: the variance of X, or the Cramér-Rao bound for theta."),
)
"""Requests that are refused, each with its cause and its mend."""

STATEMENT_ADVICE = (
    ("^(they|these|it) (are|is|have|has)", "It is not said of which variables.", "Name them, as in X, Y independent."),
    ("pairwise independent", "Independence is read as mutual, which is more than this says.",
     "State each pair on a line of its own, as in A, B independent."),
    ("conditionally independent", "Conditional independence is stated by the laws.",
     "Write P(A and B | C) = ..., or give each variable its law, as in X | Z ~ Normal(Z, 1)."),
    ("(is|are|be) approximately", "A law that is only approximate gives no exact answer.",
     'Leave "approximately" out to take it as exact.'),
    ("without replacement", "The members of a sample are independent here.",
     "For a count drawn without replacement write X ~ Hypergeometric(N, K, n)."),
    ("discrete .*uniform(ly)? .*[(\\[]", "It is not clear which values these are.", "Write X ~ Uniform{1, ..., 6}."),
    ("(equal|the same) (variances?|means?|distribution)$|identically distributed$", "What they share has no letter.",
     "Give both the same letter, as in X and Y have variance sigma^2."),
    ("(mean|variance|deviation|rate) .*[0-9] (inch(es)?|feet|pounds|grams|(milli|centi)?met(er|re)s|seconds|minutes"
     "|hours"
     "|days|years|dollars|ounces|degrees(?! of)|cm|mm|kg)", "Units are not read.",
     "Give every number in one unit, and leave its name out."),
)
"""The same for statements of a model."""
# fmt: on
