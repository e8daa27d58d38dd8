"""Expected formulas are the textbooks'; expected numbers come from scipy.stats or from arithmetic here."""

import numpy as np
import pytest
from scipy import optimize, special, stats

from derive import InputError, solve

X = np.array([0.62, 0.17, 0.84, 0.45, 0.93, 0.31, 0.58])
COUNTS = np.array([2, 0, 3, 1, 5, 2, 4])
LOGS = np.log(X)


@pytest.mark.parametrize(
    ("model", "data", "expected"),
    [
        ("Poisson(lambda)", COUNTS, COUNTS.mean()),
        ("Geometric(p)", COUNTS + 1, 1 / (COUNTS.mean() + 1)),
        ("NegativeBinomial(3, p)", COUNTS, 3 / (3 + COUNTS.mean())),
        ("Binomial(8, p)", COUNTS, COUNTS.mean() / 8),
        ("DiscreteUniform(0, N)", COUNTS, 5),
        ("Exponential(mean=theta)", X, X.mean()),
        ("Gamma(3, scale=theta)", X, X.mean() / 3),
        ("Beta(theta, 1)", X, -1 / LOGS.mean()),
        ("Rayleigh(sigma)", X, np.sqrt((X**2).mean() / 2)),
        ("Weibull(3, lambda)", X, (X**3).mean() ** (1 / 3)),
        ("Normal(mu, sd=sigma)", X, [X.mean(), X.std()]),
        ("Normal(theta, theta)", X, (np.sqrt(1 + 4 * (X**2).mean()) - 1) / 2),
        ("Normal(t, t^2); t > 0", X, (np.sqrt(X.mean() ** 2 + 4 * (X**2).mean()) - X.mean()) / 2),
        ("LogNormal(mu, sigma^2)", X, [LOGS.mean(), LOGS.var()]),
        ("Laplace(mu, b)", X, [0.58, np.abs(X - 0.58).mean()]),
        ("Uniform(a, b)", X, [0.17, 0.93]),
        ("Uniform(-theta, theta)", X - 0.7, 0.53),
        ("Uniform(theta, 2*theta)", X + 1, 0.965),
        ("Uniform(-t, 2*t); t > 0", [-1.4, 0.3, 2.2], 1.4),
        ("Normal(mu, s^2); s^2 > 0", X, [X.mean(), X.var()]),
        ("Uniform(t, t^2); t > 1", [3, 4, 5], np.sqrt(5)),
        ("Uniform(0, 1/t)", [3, 4, 5], 0.2),
        ("Uniform(0, exp(t))", [3, 4, 5], np.log(5)),
        ("Uniform(1/t, t); t > 1", [0.2, 1, 3], 5),
        ("Uniform(t, t + 1)", [0.2, 1.2, 0.7], 0.2),
        ("Normal(m, 1); m^2 <= 1", [3, 4], 1),
        ("Normal(a, 1); Y_i ~ Normal(b, 1); a <= b; data Y = 1, 2", [3, 4], [2.5, 2.5]),
        ("Uniform(mu - d, mu + d)", X, [0.55, 0.38]),
        ("Pareto(c, alpha)", X, [0.17, 1 / np.log(X / 0.17).mean()]),
        ("pdf(exp(-(x - a)/b)/b, x > a)", X, [0.17, X.mean() - 0.17]),
        ("pdf(theta/(1 + x)^(theta + 1), x > 0)", X, 1 / np.log1p(X).mean()),
        ("pdf(exp(-(x - mu))*exp(-exp(-(x - mu))))", X, -np.log(np.exp(-X).mean())),
        ("pdf(cases(2*theta: 0 < x < 1/2, 2*(1 - theta): 1/2 <= x < 1)); 0 < theta < 1", X, 3 / 7),
        ("cdf(1 - exp(-x^2/theta), x > 0)", X, (X**2).mean()),
        ("pmf((1 - theta)*theta^x, x = 0, 1, ...)", COUNTS, 17 / 24),
        ("pmf(0: t^2, 1: 2*t*(1 - t), 2: (1 - t)^2)", [0, 0, 1, 2, 1, 0], 8 / 12),
        ("pmf(1: a, 2: b, 3: 1 - a - b)", [1, 2, 2, 3, 3, 3], [1 / 6, 2 / 6]),
        ("Categorical(p_1, ..., p_4)", [1, 2, 2, 4, 4], [0.2, 0.4, 0, 0.4]),
        ("Bernoulli(p)", [0, 0, 0], 0),
        ("Bernoulli(p); p <= 0.4", [1, 1, 0], 0.4),
        ("Bernoulli(p); p in {0.2, 0.7}", [1, 0, 0], 0.2),
        ("Normal(mu, sigma^2); mu >= 0", [-3, -4], [0, 12.5]),
        ("Normal(mu, sigma^2); sigma >= 2", [-3, -4], [-3.5, 4]),
        ("Normal(mu, sigma^2)", 1e9 + np.array([1, 2, 3]), [1e9 + 2, 2 / 3]),
    ],
)
def test_closed_form(answer, model, data, expected):
    found = answer(f"X_i ~ {model}; find MLE", data={"X": data})
    assert found.status == "exact", found.reason
    np.testing.assert_allclose(found.value, expected, rtol=1e-12)


def truncated_poisson_root():
    return optimize.brentq(lambda rate: rate / -np.expm1(-rate) - (COUNTS.mean() + 1), 0.1, 9, xtol=1e-14)


@pytest.mark.parametrize(
    ("model", "data", "expected"),
    [
        ("Gamma(a, scale=b)", X, lambda: stats.gamma.fit(X, floc=0)[::2]),
        ("Beta(a, b)", X, lambda: stats.beta.fit(X, floc=0, fscale=1)[:2]),
        ("Weibull(k, lambda)", X, lambda: stats.weibull_min.fit(X, floc=0)[::2]),
        ("Logistic(mu, s)", X, lambda: stats.logistic.fit(X)),
        ("Cauchy(mu, s)", X, lambda: stats.cauchy.fit(X)),
        ("pdf(exp(-(x - mu)/b - exp(-(x - mu)/b))/b); b > 0", X, lambda: stats.gumbel_r.fit(X)),
        ("pdf((1 + a*x)/2, -1 < x < 1)", X, lambda: 1),
        ("pmf(l^x*exp(-l)/(x!*(1 - exp(-l))), x = 1, 2, ...); l > 0", COUNTS + 1, truncated_poisson_root),
    ],
)
def test_no_closed_form_is_solved_on_the_data(answer, model, data, expected):
    found = answer(f"X_i ~ {model}; find MLE", data={"X": data})
    assert found.status == "numeric", found.reason
    np.testing.assert_allclose(found.value, expected(), rtol=1e-3)


def test_gamma_shape_solves_its_equation_to_full_precision(answer):
    shape = answer("X_i ~ Gamma(a, b); find MLE[a]", data={"X": X}).value
    assert np.log(shape) - special.digamma(shape) == pytest.approx(np.log(X.mean()) - LOGS.mean(), rel=1e-11)


def test_highest_of_several_peaks_is_taken(answer):
    data = np.array([-20, -19.5, 3, 30, 30.2, 30.9])
    grid = np.linspace(-25, 35, 600_001)
    best = grid[np.argmax(stats.cauchy.logpdf(data[:, None], grid).sum(axis=0))]
    assert answer("X_i ~ Cauchy(t, 1); find MLE[t]", data={"X": data}).value == pytest.approx(best, abs=1e-3)


def test_whole_number_parameter(answer):
    best = max(range(10, 99), key=lambda trials: stats.binom.pmf(10, trials, 0.3))
    assert answer("X ~ Binomial(N, 0.3); data X = 10; find MLE[N]").value == best


def test_summaries_stand_in_for_data(answer):
    summaries = f"at n = 7, mean(X_i) = {X.mean():.17g}, sum(log(X_i)) = {LOGS.sum():.17g}"
    found = answer(f"X_i ~ Gamma(a, b); {summaries}; find MLE[a]")
    assert found.value == pytest.approx(stats.gamma.fit(X, floc=0)[0], rel=1e-7)


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        ("X_i ~ Uniform(t, t + 1); find MLE[t]", "not unique"),
        ("X_i ~ Normal(a + b, 1); find MLE[a]", "not unique"),
        ("X_i ~ Laplace(m, 1); data X = 1, 2, 4, 8; find MLE[m]", "not unique"),
        ("X_i ~ Cauchy(t, 1); data X = -5, 5; find MLE[t]", "not unique"),
        ("X_i ~ Normal(m, s^2); data X = 3, 3; find MLE[s]", "no maximum"),
        ("X_i ~ Normal(m, 1); m > 0; data X = -3, -4; find MLE[m]", "no maximum"),
        ("X_i ~ Gamma(a, b); data X = 2, 2, 2; find MLE[a]", "no maximum"),
        ("X_i ~ Uniform(0, t); t > 5; data X = 1, 3; find MLE[t]", "no maximum"),
        ("X_i ~ Uniform(a, b); data X = 2, 2; find MLE[a]", "no maximum"),
        ("X_i ~ Pareto(m, a); data X = 2, 2, 2; find MLE[m]", "no maximum"),
        ("X_i ~ Exponential(r); data X = 0, 0; find MLE[r]", "no maximum"),
        ("Y_i ~ Normal(a + b*x_i, 1); data x = 2, 2, 2; data Y = 1, 2, 3; find MLE[b]", "not"),
        ("find ArgMax[x^2, x]", "no maximum"),
        ("find ArgMin[x^3 - 3*x, x]", "no minimum"),
    ],
)
def test_no_maximum_or_many(answer, problem, cause):
    found = answer(problem)
    assert found.status == "undefined"
    assert cause in found.reason


def test_a_run_towards_the_poisson_limit_is_no_estimate():
    [found] = solve("X_i ~ NegativeBinomial(r, p); data X = 1, 2, 2, 1; find MLE[r]")
    assert found.status in ("undefined", "unsolved")


@pytest.mark.parametrize(
    "problem",
    [
        "X_i ~ Gamma(a, b); data X = 1000000, 1000001, 1000002; find MLE[a]",
        "X_i ~ Normal(m, 1); m != 2; data X = 1, 2, 3; find MLE[m]",
        "find Solve[1/x < 2, x]",
    ],
)
def test_doubt_is_not_passed_off_as_an_answer(problem):
    assert solve(problem)[0].status == "unsolved"


def test_what_singular_data_still_determine(answer):
    model = "Y_i ~ Normal(a + b*x_i, 1); data x = 2, 2, 2; data Y = 1, 2, 3"
    assert answer(f"{model}; find MLE[a + 2*b]").value == pytest.approx(2)


def test_maximum_on_an_end_where_the_slope_is_zero(answer):
    assert answer("X_i ~ Normal(t^2, 1); t >= 0; data X = -1, -2; find MLE[t]").value == 0


def test_without_data_the_equations_are_kept():
    [found] = solve("X_i ~ Gamma(a, b); find MLE[a]")
    assert found.status == "unsolved"
    assert any(r"\psi" in part.latex for step in found.steps for part in step.walk())


@pytest.mark.parametrize(
    ("model", "question", "text"),
    [
        ("X_i ~ Poisson(lambda)", "MLE[lambda]", "mean(x_i)"),
        ("X_i ~ pdf(theta*x^(theta - 1), 0 < x < 1)", "MLE[theta]", "-n/sum(log(x_i))"),
        ("X_i ~ Normal(mu, sigma^2)", "MLE[sigma^2]", "(1/n)*sum((x_i - mean(x_i))^2)"),
        ("X_i ~ Normal(a + b, 1)", "MLE[a + b]", "mean(x_i)"),
        ("X_i ~ Normal(mu, s_i^2)", "MLE[mu]", "sum(x_i/s_i^2)/sum(1/s_i^2)"),
        ("Y_i ~ Poisson(lambda*x_i)", "MLE[lambda]", "sum(y_i)/sum(x_i)"),
        ("X_i ~ Uniform(a, b)", "Sufficient", "(min(X_i), max(X_i))"),
        ("X_i ~ Normal(mu, sigma^2)", "Sufficient", "(sum(X_i), sum(X_i^2))"),
        ("X_i ~ Normal(mu, 1)", "Sufficient[mu]", "sum(X_i)"),
        ("X_i ~ Cauchy(mu, 1)", "Sufficient[mu]", "(X_(1), ..., X_(n))"),
    ],
)
def test_textbook_form(answer, model, question, text):
    assert answer(f"{model}; find {question}").text == text


def test_closed_form_is_confirmed_on_a_simulated_sample(answer):
    [remark] = answer("X_i ~ Normal(mu, sigma^2); find MLE").remarks
    assert "simulated" in remark[0]


def test_two_covariates_agree_with_least_squares(answer):
    x, z, y = np.random.default_rng(0).normal(size=(3, 9))
    model = "Y_i = a + b*x_i + c*z_i + eps_i; eps_i ~ Normal(0, sigma^2); find MLE"
    coefficients, [squares], *_ = np.linalg.lstsq(np.column_stack([np.ones(9), x, z]), y)
    np.testing.assert_allclose(
        answer(model, data={"x": x, "z": z, "Y": y}).value, [*coefficients, squares / 9]
    )


@pytest.mark.parametrize(("penalty", "expected"), [(1, 1.75), (8, 0), (20, 0)])
def test_lasso_by_cases(answer, penalty, expected):
    question = "find ArgMin[sum((y_i - b*x_i)^2) + lambda*abs(b), b]"
    found = answer(f"data x = -1, 1; data y = -2, 2; lambda > 0; at lambda = {penalty}; {question}")
    assert found.value == pytest.approx(expected)


def test_likelihood_is_zero_outside_the_support():
    likelihood, logarithm = solve(
        "X_i ~ Uniform(0, t); data X = 1, 5; at t = 2; find Likelihood; find LogLik"
    )
    assert likelihood.value == 0
    assert logarithm.status == "undefined"


def test_data_that_no_parameter_allows_are_refused():
    with pytest.raises(InputError, match="allows these data"):
        solve("X_i ~ Uniform(t, t + 1); data X = 1, 3; find MLE")


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("find Solve[exp(-0.4137*u) = 0.5, u]", np.log(2) / 0.4137),
        ("u > 0; find Solve[u*log(2*u) = 0, u]", 0.5),
        ("a > 0; at a = 2; find Solve[10^10/a - 1/(10^9*a*u^2) = 0, u]", [-(10**-9.5), 10**-9.5]),
        ("find Solve[sqrt(x) = x - 2, x]", 4),
        ("find Solve[p*(1 - p) = 0, p]", [0, 1]),
        ("u > 0; find Solve[u*exp(u) = 1, u]", special.lambertw(1).real),
        ("find Solve[x^2 - 3*x + 2 < 0, x]", [1, 2]),
        ("find Solve[abs(x - 1) < 2, x]", [-1, 3]),
        ("X ~ Bernoulli(p); find Solve[Var[X] = 0, p]", [0, 1]),
        ("X ~ Poisson(m); find Solve[P(X = 1) = P(X = 2), m]", 2),
        ("X_i ~ Normal(mu, 4); find Solve[1.96*2/sqrt(n) <= 0.5, n]", 62),
    ],
)
def test_solve(answer, problem, expected):
    np.testing.assert_allclose(answer(problem).value, expected, rtol=1e-10)


def test_a_root_needs_its_divisor(answer):
    assert list(answer("find Solve[a*x = 1, x]").conditions) == ["a != 0"]


@pytest.mark.parametrize(
    ("problem", "status", "expected"),
    [
        ("find ArgMax[x*exp(-x^2), x]", "exact", np.sqrt(0.5)),
        ("-2 <= x <= 3; find ArgMax[x^3 - 3*x, x]", "exact", 3),
        ("-2 <= x <= 1.5; find ArgMax[x^3 - 3*x, x]", "exact", -1),
        ("find ArgMax[-x^2*(1 - x/1000), x]", "undefined", None),
        ("find ArgMin[(x^2 - 1)^2, x]", "undefined", None),
        ("find ArgMax[exp(-x^2) + 2*exp(-(x - 50)^2), x]", "numeric", 50),
    ],
)
def test_every_peak_and_end_is_compared(answer, problem, status, expected):
    found = answer(problem)
    assert (found.status, found.value) == (status, pytest.approx(expected))


def test_a_local_peak_of_an_unbounded_likelihood_is_no_estimate(answer):
    law = "pdf(k/s*((x - m)/s)^(k - 1)*exp(-((x - m)/s)^k), x > m); k > 0; s > 0"
    found = answer(f"X_i ~ {law}; find MLE", data={"X": [2.1, 3.5, 2.9, 4.4, 3.1, 5.8, 3.3, 3.9, 2.6, 4.9]})
    assert found.status == "undefined"
    assert "without bound" in found.reason


def test_a_profile_that_overflows_is_left_for_the_likelihood_itself(answer):
    data = np.array([1001, 1002, 1003, 1005])
    shape, _, scale = stats.weibull_min.fit(data / 1000, 600, floc=0)
    found = answer("X_i ~ Weibull(k, s); find MLE", data={"X": data})
    np.testing.assert_allclose(found.value, [shape, 1000 * scale], rtol=1e-3)


@pytest.mark.parametrize(
    ("model", "statistic"),
    [
        ("X_i ~ pdf(exp(i*theta - x), x > i*theta)", "min(X_i/i)"),
        ("Y_i ~ Uniform(0, b*x_i); x_i > 0", "max(Y_i/x_i)"),
        ("Y_i ~ Uniform(a + b*x_i - 1, a + b*x_i + 1)", None),
    ],
)
def test_a_sufficient_statistic_holds_no_parameter(answer, model, statistic):
    assert answer(f"{model}; find Sufficient").text == statistic


Z_SIZE, Z_POWER = stats.norm.ppf([0.95, 0.9])
SIZE = (5 * (Z_SIZE + Z_POWER) / 2) ** 2


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("find Solve[(a + b = 1, a = 2*b), (a, b)]", [2 / 3, 1 / 3]),
        ("X ~ Gamma(a, b); find Solve[(E[X] = 6, Var[X] = 12), (a, b)]", [3, 0.5]),
        (
            "X_i ~ Normal(mu, 25); H0: mu = 20; H1: mu > 20; reject mean(X_i) > c;"
            "find Solve[(Size = 0.05, Power[mu = 22] = 0.9), (c, n)]",
            [20 + 5 * Z_SIZE / np.sqrt(SIZE), SIZE],
        ),
        ("X_i ~ Uniform(0, 1); find Solve[P(X_1 + X_2 > c) = 0.05, c]", 2 - np.sqrt(0.1)),
        ("X_i ~ Normal(m, s^2); H0: m = 0; H1: m > 0; find Solve[Power[m = 0.5, s = 1] >= 0.8, n]", 27),
    ],
)
def test_systems_and_pieces(answer, problem, expected):
    np.testing.assert_allclose(answer(problem).value, expected, rtol=1e-10)


def test_a_likelihood_with_corners_is_differentiated_between_them():
    model = "X_i ~ Laplace(mu, b); data X = 1, 2, 3; find Hessian[mu, mu]; find Score[mu]; at b = 2"
    assert [each.value for each in solve(f"{model}, mu = 1.5")] == [0, 0.5]
    assert [each.status for each in solve(f"{model}, mu = 2")] == ["undefined"] * 2


def test_a_constraint_on_variables_that_have_laws_is_refused():
    with pytest.raises(InputError, match="do not make this hold"):
        solve("X ~ Uniform(0, 1); Y ~ Uniform(0, 1); X + Y = 1; find Var[X + Y]")


def test_a_parabola_must_open_the_right_way(answer):
    model = "Var[X] = a; Var[Y] = b; Cov[X, Y] = c; at a = 1, b = 1.25, c = 0.5"
    found = answer(f"{model}; find ArgMin[Var[w*X + (1 - w)*Y], w]")
    assert found.value == pytest.approx(0.6)
    assert len(found.conditions) == 1
    assert answer("find ArgMin[a*x^2 + x, x]; at a = -1").status == "undefined"
