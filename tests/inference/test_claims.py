import json

import pytest
from scipy import stats

from derive import solve
from derive.engine import solve_text
from derive.errors import InputError
from derive.render.records import as_json, solutions_record
from derive.steps import spoken

POISSON = "X_i ~ Poisson(lambda)"
UNIFORM = "X_i ~ Uniform(0, theta)"
NORMAL = "X_i ~ Normal(mu, sigma^2)"
WAITS = "X_i ~ Exponential(mean=theta)"
MOMENTS = "E[X_i] = mu; Var[X_i] = sigma^2"
LINE = "data x = 1, 2, 3; data Y = 2, 4, 7"
VECTORS = "X matrix(n, p); beta vector(p); Y = X*beta + eps; E[eps] = 0; Var[eps] = sigma^2*I"


@pytest.mark.parametrize(
    ("model", "question", "verdict"),
    [
        (POISSON, "Unbiased[hat(lambda)]", True),
        (UNIFORM, "Unbiased[max(X_i), theta]", False),
        (f"{MOMENTS}; a + b = 1", "Unbiased[a*X_1 + b*X_2, mu]", True),
        (f"{MOMENTS}; at mu = 0", "Unbiased[X_1/2, mu]", False),
        (VECTORS, "Unbiased[hat(beta)]", True),
        (POISSON, "Unbiased[Xbar, theta]", None),
        (UNIFORM, "Consistent[max(X_i), theta]", True),
        (UNIFORM, "Consistent[Xbar, theta]", False),
        (POISSON, "Consistent[(X_1 + X_n)/2, lambda]", False),
        ("X_i ~ Exponential(lambda); tilde(lambda) = 1/Xbar", "Consistent[tilde(lambda)]", True),
        (POISSON, "Efficient[Xbar, lambda]", True),
        (POISSON, "Efficient[X_1, lambda]", False),
        (POISSON, "IsSufficient[Xbar]", True),
        (NORMAL, "IsSufficient[Xbar^2, mu]", False),
        (UNIFORM, "IsSufficient[Xbar]", False),
        ("X_i ~ Bernoulli(p), i = 1..3", "IsSufficient[X_1 + 2*X_2 + X_3]", False),
        ("X_i ~ Bernoulli(p), i = 1..3", "IsSufficient[X_1 + X_2 + X_3]", True),
        ("P(A) = 0.55; P(B) = 0.35; P(A and B) = 0.2", "Independent[A, B]", False),
        ("P(A) = 0.5; P(B) = 0.4; P(A or B) = 0.7", "Independent[A, not B]", True),
        ("(X, Y) ~ pdf(8*x*y, 0 < x < y < 1)", "Independent[X, Y]", False),
        ("(X, Y) ~ pdf(4*x*y, 0 < x < 1, 0 < y < 1)", "Independent[X, Y]", True),
        ("(X, Y) ~ pmf((0, 0): 0.1, (0, 1): 0.2, (1, 0): 0.3, (1, 1): 0.4)", "Independent[X, Y]", False),
        ("X ~ Normal(0, 1)", "Independent[X, X^2]", False),
        (NORMAL, "Independent[Xbar, S^2]", True),
        ("Cov[X, Y] = 0; Var[X] = 1; Var[Y] = 1", "Independent[X, Y]", None),
        (WAITS, "Show[E[X] = theta]", True),
        (WAITS, "Show[E[X] = 1/theta]", False),
        (WAITS, "Show[2*sum(X_i)/theta ~ ChiSquared(2*n)]", True),
        (WAITS, "Show[2*sum(X_i)/theta ~ ChiSquared(n)]", False),
        (WAITS, "Show[Var[Xbar] < Var[X_1]]", True),
        (WAITS, "Show[Var[Xbar] > Var[X_1]]", False),
        (WAITS, "Show[P(X > theta) = 0.368]", True),
        (WAITS, "Show[P(X > theta) = 0.4]", False),
        (POISSON, "Show[Fisher[lambda] = 1/lambda]", True),
        ("X ~ Bernoulli(p)", "Show[Var[X] = p*q]", None),
        ("X_i ~ Normal(mu, 1)", "Show[CI[mu] = Xbar +- 1.96/sqrt(n)]", None),
        (POISSON, "1 + Unbiased[Xbar, lambda]", None),
    ],
)
def test_verdict_is_given_only_where_it_is_established(model, question, verdict):
    [answer] = solve(f"{model}; find {question}")
    assert answer.verdict is verdict
    if verdict is None:
        assert answer.status == "unsolved" and "algebra stopped" not in answer.reason
    else:
        assert spoken(answer.remarks[-1]).startswith("Yes: " if verdict else "No: ")


def test_json_holds_the_verdict_and_the_quantity_that_decides():
    solutions = solve_text(f"{UNIFORM}; at n = 3, theta = 2; find Unbiased[MLE[theta]]")
    [answer] = json.loads(as_json(solutions_record(solutions)))["answers"]
    assert (answer["status"], answer["verdict"], answer["value"]) == ("exact", False, -0.5)
    assert "it is asymptotically unbiased" in answer["remarks"][-1]


@pytest.mark.parametrize(
    ("model", "question", "expected"),
    [
        (f"Y_i = a + b*x_i + eps_i; {LINE}", "OLS", [-2 / 3, 2.5]),
        (f"E[Y_i] = b*x_i; Var[Y_i] = 7; {LINE}", "Var[hat(b)]", 0.5),
        (f"Y_i ~ Normal(b*x_i, x_i^2); {LINE}", "OLS[b]", 31 / 14),
        (f"Y_i ~ Normal(b*x_i, x_i^2); {LINE}", "hat(b)", 19 / 9),
        (f"{UNIFORM}; data X = 1, 2, 3", "UMVUE[theta^2]", 15),
        (f"{POISSON}; data X = 1, 2, 0", "UMVUE[exp(-lambda)]", 8 / 27),
        ("X_i ~ Exponential(lambda); data X = 1, 2, 5", "UMVUE", 0.25),
        (f"{NORMAL}; data X = 1, 2, 6", "UMVUE[mu^2]", 9 - 7 / 3),
        (f"{UNIFORM}; at n = 4", "Efficiency[(n + 1)*max(X_i)/n, 2*Xbar]", 2),
        (f"{POISSON}; at n = 4, lambda = 2", "CRLB", 0.5),
        ("X ~ Gamma(3, 2)", "Mode[X]", 1),
        ("X ~ Binomial(10, 0.3)", "Mode[X]", 3),
        ("f(y) = 3*y^2*(2 - y)/4, 0 <= y <= 2", "F(1)", 5 / 16),
        ("X_i ~ Normal(mu, 1); at n = 4", "Var[X_new - Xbar]", 1.25),
    ],
)
def test_value(model, question, expected):
    [answer] = solve(f"{model}; find {question}")
    assert answer.value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "asked", "cut", "power"),
    [
        ("X_i ~ Normal(0, v); H0: v = 1; H1: v = 3", "Power", 23.2092512, stats.chi2.sf(23.2092512 / 3, 10)),
        (f"{POISSON}; H0: lambda <= 1; H1: lambda > 1", "Power[lambda = 2]", 19, stats.poisson.sf(18, 20)),
        (f"{UNIFORM}; H0: theta = 1; H1: theta < 1", "Power[0.9]", 0.01**0.1, 0.01 / 0.9**10),
    ],
)
def test_power_is_that_of_the_most_powerful_test_at_its_level(model, asked, cut, power):
    answers = solve(f"{model}; at n = 10; find MostPowerful[0.01]; find {asked}")
    assert [each.value for each in answers] == pytest.approx([cut, power])


@pytest.mark.parametrize(
    "text",
    [
        f"{UNIFORM}; theta >= 1; find UMVUE[theta]",
        "X_i ~ Normal(theta, theta^2); find UMVUE[theta]",
        f"{POISSON}; H0: lambda = 1; H1: lambda != 1; find MostPowerful",
    ],
)
def test_theorem_is_not_used_outside_its_conditions(text):
    assert solve(text)[0].status == "unsolved"


@pytest.mark.parametrize(
    "text",
    [
        f"{POISSON}; find Unbiased[Xbar]",
        f"{NORMAL}; find CRLB",
        f"{POISSON}; find MLE[lambda]; find MoM[lambda]; find Var[hat(lambda)]",
        f"{VECTORS}; find Var[tilde(beta)]",
        f"{MOMENTS}; find Var[X_new]",
    ],
)
def test_what_is_left_out_is_not_guessed(text):
    with pytest.raises(InputError):
        solve(text)
