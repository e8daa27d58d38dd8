"""Words that questions and statements share."""

from __future__ import annotations

# fmt: off
ARTICLE = "(the|[aA]|an)"
DENSITY = "((pdfs?|pmfs?)( ' s)?|(probability )?(density|densities|mass)( functions?)?|probability functions?)"
LAW = "(probability |sampling )?(distributions?|laws?)"
CDF = "(cdfs?|(cumulative )?distribution functions?|cumulative distributions?)"
ESTIMATOR = r"(estimates?|estimators?)( hat (?!t\b)\S+)?"
BAYES = f"(bayes|bayesian)( ')? {ESTIMATOR}"
MLE = "(maximum likelihood|ml|mles?)"
MOM = "(method of moments?|mom|mme)"
BOUND = "(intervals?|bounds?|limits?)"
OVER = "(with respect to|over|in)"
NUMBER = r"\S+( %)?"
SIGNED = r"(- )?[0-9.]+( %| / [0-9.]+)?"
NULL_NAME = r"(h0|H _ (0|\{)|the null( hypothesis)?)"
H0 = r"(h0|H _ (0|\{)) :"
H1 = r"(h1|ha|H _ ([1aA]|\{)) :"
NULL = f"((the )?(null )?hypothesis (that )?)?({H0} )?"
NOUNS = {
    "sample mean": "mean(data)", "sample (total|sum)": "sum(data)", "sample median": "median(data)",
    "sample maximum|largest (observation|order statistic|value in the sample)": "max(data)",
    "sample minimum|smallest (observation|order statistic|value in the sample)": "min(data)",
    "sample variance": "S^2", "sample standard deviation": "S",
}
# fmt: on
