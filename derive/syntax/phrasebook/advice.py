"""Wordings that are refused."""

from __future__ import annotations

from derive.syntax.phrasebook.terms import (
    BAYES,
    BOUND,
)

# fmt: off
ADVICE = (
    ("prior and posterior|power .* and", "This asks for two things at once.", "Write one question for each."),
    ("^(show|prove|verify|is|are|does) ", "A claim is not a question.",
     "Ask for the quantity, as in find Bias[T, theta], Cov[X, Y] or Limit[T, n -> oo], or run derive check."),
    ("^test ", "A test needs its two hypotheses.", "Write: Test H0: mu = 5 against H1: mu > 5."),
    (BAYES, "A Bayes estimate depends on the loss.",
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
    (f"% {BOUND}", "It is not said which kind of interval this is.",
     "Write confidence interval or credible interval."),
    ("is between", '"Between" does not say whether the ends count.', "Write P(a < X < b) or P(a <= X <= b)."),
    ("(mean|variance|deviation|median|bound|distribution|density)( is .*)?$", "It is not said of what.",
     "Name it, as in: the variance of X, or the Cramér-Rao bound for theta."),
)
"""Wordings that are refused, each with its cause and its mend."""
# fmt: on
