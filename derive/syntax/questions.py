"""The one table of questions, from which come the parser's words, the subcommands and the help."""

from __future__ import annotations

from typing import NamedTuple


class Question(NamedTuple):
    """A question's methods are named, not imported, so that help starts fast.

    They are tried in order. Each takes `(Call, Work)` and returns a Result, or None to decline.
    """

    name: str
    arguments: str
    """As in help; those after `?` may be left out, and `...` repeats."""
    help: str
    methods: tuple[str, ...]

    @property
    def stands_alone(self) -> bool:
        """Whether the bare name is a question, as `LogLik` is and `E` is not."""
        return not self.arguments or self.arguments.startswith("?")


def _question(name: str, arguments: str, help: str, *methods: str) -> tuple[str, Question]:
    return name, Question(name, arguments, help, methods)


_POSTERIOR = "inference.bayes.questions:"
_MATRIX = "inference.regression.questions:"
_TEST = "inference.testing.questions:"
_MOMENTS = "probability.moments:"
_LIKELIHOOD = "inference.likelihood.questions:"
_MIXTURE = "inference.mixtures.questions:"
_CLAIM = "inference.claims."
_UNDER_HYPOTHESIS = _TEST + "hypothesis_chance"
_CONDITIONED = (_UNDER_HYPOTHESIS, _MATRIX + "moment", _POSTERIOR + "summary")

# fmt: off
QUESTIONS = dict([
    _question("Likelihood", "?", "The likelihood of the whole sample",
              _MATRIX + "likelihood", _MIXTURE + "summed_out", _LIKELIHOOD + "likelihood"),
    _question("LogLik", "?", "The log-likelihood, constants kept",
              _MATRIX + "log_likelihood", _MIXTURE + "summed_out", _LIKELIHOOD + "log_likelihood"),
    _question("Score", "? theta", "The log-likelihood's derivative, or all of them",
              _MATRIX + "score", _MIXTURE + "summed_out", _LIKELIHOOD + "score"),
    _question("Hessian", "? a, b", "Its second derivative, or the matrix of them",
              _MATRIX + "hessian", _MIXTURE + "summed_out", _LIKELIHOOD + "hessian"),
    _question("MLE", "? g", "The maximum likelihood estimate",
              _MATRIX + "mle", _MIXTURE + "mle", _LIKELIHOOD + "mle"),
    _question("OLS", "? g, ...", "The least squares estimate",
              _MATRIX + "least_squares", "inference.estimators.least_squares:estimate"),
    _question("Sufficient", "? theta, ...", "A sufficient statistic, by factorisation", _LIKELIHOOD + "sufficient"),
    _question("ArgMin", "EXPR, beta", "Where an expression is least",
              _MATRIX + "optimiser", "inference.optimise.questions:optimiser"),
    _question("ArgMax", "EXPR, beta", "Where an expression is greatest",
              _MATRIX + "optimiser", "inference.optimise.questions:optimiser"),
    _question("P", "EVENT ? clt", "A probability",
              _UNDER_HYPOTHESIS,
              "probability.events:probability", _POSTERIOR + "summary", "probability.chance:probability"),
    _question("E", "T", "An expectation", *_CONDITIONED, _MOMENTS + "mean"),
    _question("Var", "T", "A variance", *_CONDITIONED, _MOMENTS + "variance"),
    _question("SD", "T", "A standard deviation",
              *_CONDITIONED, _MOMENTS + "standard_deviation"),
    _question("Cov", "T ? U", "A covariance",
              *_CONDITIONED, _MOMENTS + "covariance"),
    _question("Corr", "T, U", "A correlation", _UNDER_HYPOTHESIS, _POSTERIOR + "summary", _MOMENTS + "correlation"),
    _question("MGF", "X ? t", "A moment generating function",
              _UNDER_HYPOTHESIS, _POSTERIOR + "summary", _MOMENTS + "generating_function"),
    _question("Distribution", "T", "The law of a variable, a statistic or a posterior",
              _UNDER_HYPOTHESIS, _MATRIX + "distribution",
              _POSTERIOR + "distribution", "probability.laws:distribution"),
    _question("Density", "Y ? y", "A density or mass function",
              _UNDER_HYPOTHESIS, _POSTERIOR + "distribution", "probability.laws:density"),
    _question("Percentile", "T, q", "The quantile of a variable or a statistic, also typed Quantile[T, q]",
              _UNDER_HYPOTHESIS, _POSTERIOR + "summary", "probability.quantiles:quantile"),
    _question("Chebyshev", "EVENT", "Chebyshev's bound on a probability", "probability.inequalities:chebyshev"),
    _question("Markov", "EVENT", "Markov's bound on a probability", "probability.inequalities:markov"),
    _question("Mode", "X", "Where a density or a mass function is greatest", "inference.optimise.modes:mode"),
    _question("Independent", "A, B, ...", "Whether events, or two variables, are independent",
              _CLAIM + "independence:independent"),
    _question("MoM", "? g", "The method of moments estimate",
              _MIXTURE + "summed_out", "inference.estimators.moments:estimate"),
    _question("Fisher", "? a, b", "The whole sample's expected information",
              _MATRIX + "fisher", _MIXTURE + "summed_out", "inference.estimators.information:fisher"),
    _question("CRLB", "? g, T", "The Cramér-Rao bound, and whether T attains it",
              _MATRIX + "lower_bound", _MIXTURE + "summed_out", "inference.estimators.information:lower_bound"),
    _question("Bias", "T ? g", "The bias of T as an estimator of g",
              _MATRIX + "moment", "inference.estimators.risk:bias"),
    _question("MSE", "T ? g", "The mean squared error of T for g",
              _MATRIX + "moment", "inference.estimators.risk:squared_error"),
    _question("Efficiency", "T, U ? g", "The efficiency of T relative to U", "inference.estimators.risk:efficiency"),
    _question("UMVUE", "? g", "The unbiased estimator of least variance",
              "inference.estimators.best_unbiased:estimate"),
    _question("Unbiased", "T ? g", "Whether T is unbiased for g", _CLAIM + "estimators:unbiased"),
    _question("Consistent", "T ? g", "Whether T is consistent for g", _CLAIM + "estimators:consistent"),
    _question("Efficient", "T ? g", "Whether T is unbiased and attains the Cramér-Rao bound",
              _CLAIM + "estimators:efficient"),
    _question("IsSufficient", "T ? theta, ...", "Whether T is sufficient", _CLAIM + "sufficiency:is_sufficient"),
    _question("Show", "CLAIM", "Derive a stated result, or refute it", "expressions:show"),
    _question("AVar", "T", "The large-sample variance, its 1/n included",
              "inference.estimators.asymptotics:variance"),
    _question("Limit", "EXPR, n -> oo", "A limit; of a statistic, in probability",
              "inference.estimators.limits:limit"),
    _question("Solve", "RELATION, c", "Solve an equation or an inequality", "inference.optimise.questions:solve"),
    _question("MAP", "? g", "The posterior mode", _MATRIX + "mode", _POSTERIOR + "mode"),
    _question("Credible", "g ? level, ...", "An equal-tailed posterior interval", _POSTERIOR + "credible"),
    _question("EM", "?", "The EM algorithm for a mixture", _MIXTURE + "em"),
    _question("CI", "g ? level, ...", "A confidence interval", _MATRIX + "interval", _TEST + "interval"),
    _question("Margin", "g ? level, ...", "The half-width of a confidence interval",
              _MATRIX + "margin", _TEST + "margin"),
    _question("Test", "? ...", "The test of H0 against H1", _MATRIX + "test", _TEST + "test"),
    _question("Statistic", "? ...", "The test statistic", _MATRIX + "test", _TEST + "statistic"),
    _question("Region", "? ...", "The rejection region", _MATRIX + "test", _TEST + "region"),
    _question("PValue", "? ...", "The p-value", _MATRIX + "test", _TEST + "p_value"),
    _question("Size", "? ...", "The chance of rejecting a true H0", _TEST + "size"),
    _question("Power", "? p = 0.7, ...", "The chance of rejecting H0 at a value", _TEST + "power"),
    _question("LRT", "? ...", "Twice the log of the likelihood ratio, H1 over H0", _TEST + "likelihood_ratio"),
    _question("MostPowerful", "? level", "The most powerful test of H0 against H1",
              _TEST + "most_powerful"),
    _question("Decision", "? loss_I, loss_II", "The Bayes test", _TEST + "decision"),
    _question("Bonferroni", "? p_1, ...", "Bonferroni-adjusted p-values", _TEST + "bonferroni"),
    _question("BH", "? p_1, ...", "Benjamini-Hochberg-adjusted p-values", _TEST + "benjamini_hochberg"),
    _question("Newton", "?", "Newton's method on the log-likelihood", _MATRIX + "newton"),
    _question("GradientAscent", "? rate", "Gradient ascent on the log-likelihood", _MATRIX + "gradient_ascent"),
])
# fmt: on

VERDICTS = frozenset({"Unbiased", "Consistent", "Efficient", "IsSufficient", "Independent", "Show"})
"""The questions whose answer is yes or no."""
TARGETED = frozenset({"Bias", "MSE", "Unbiased", "Consistent", "Efficient"})
"""Those about an estimator of a target, which may be left out only where the estimator names it."""
