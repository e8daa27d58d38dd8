"""EM's answers are set against scipy's maximiser on likelihoods written out here."""

import numpy as np
import pytest
from scipy import optimize, stats

from derive import solve
from derive.errors import InputError
from derive.render.plots import draw

RANDOM = np.random.default_rng(3)
TWO_GROUPS = np.concatenate([RANDOM.normal(0, 1, 25), RANDOM.normal(4, 1.5, 35)]).round(2)
THREE_GROUPS = RANDOM.normal(np.repeat([-4, 0, 5], 20)).round(2)
COUNTS = np.concatenate([np.zeros(15), RANDOM.poisson(3, 30)])
WAITS = RANDOM.exponential(np.repeat([0.3, 6], 35)).round(3) + 0.001
NORMALS = "Y_i ~ Mixture(w: Normal(a, sigma_1^2), 1 - w: Normal(b, sigma_0^2))"
LABELLED = "Z_i ~ Bernoulli(w); Y_i | Z_i ~ Normal(Z_i*a + (1 - Z_i)*b, Z_i*sigma_1^2 + (1 - Z_i)*sigma_0^2)"
normal = stats.norm.pdf


def two_normals(y, w, a, u, b, v):
    return w * normal(y, a, abs(u) ** 0.5) + (1 - w) * normal(y, b, abs(v) ** 0.5)


def maximiser(density, values, point):
    options = {"xatol": 1e-9, "fatol": 1e-12, "maxfev": 5000}
    with np.errstate(invalid="ignore"):
        return optimize.minimize(
            lambda p: -np.log(density(values, *p)).sum(), point, method="Nelder-Mead", options=options
        ).x


@pytest.mark.parametrize(
    ("model", "values", "density", "near"),
    [
        (NORMALS, TWO_GROUPS, two_normals, [0.4, 0, 1, 4, 2]),
        (
            f"{NORMALS}; start w = 0.5, a = 5, sigma_1 = 1, b = 1, sigma_0 = 1",
            TWO_GROUPS,
            two_normals,
            [0.6, 4, 2, 0, 1],
        ),
        (
            "Y_i ~ Mixture(p: 0, 1 - p: Poisson(m))",
            COUNTS,
            lambda y, p, m: p * (y == 0) + (1 - p) * stats.poisson.pmf(y, m),
            [0.3, 3],
        ),
        (
            "Y_i ~ Mixture(p: Normal(a, 1), q: Normal(b, 1), 1 - p - q: Normal(c, 1))",
            THREE_GROUPS,
            lambda y, p, a, q, b, c: p * normal(y, a) + q * normal(y, b) + (1 - p - q) * normal(y, c),
            [0.3, -4, 0.3, 0.1, 5],
        ),
        (
            "Y_i ~ Mixture(p: Exponential(a), 1 - p: Gamma(k, 0.2)); start p = 0.5, a = 3, k = 1",
            WAITS,
            lambda y, p, a, k: p * a * np.exp(-a * y) + (1 - p) * stats.gamma.pdf(y, k, scale=5),
            [0.5, 3, 1],
        ),
    ],
)
def test_em_reaches_the_maximum(answer, model, values, density, near):
    found = answer(f"{model}; find EM", data={"Y": values})
    assert found.status == "numeric", found.reason
    assert found.value == pytest.approx(maximiser(density, values, near), rel=1e-5, abs=1e-6)


def test_hidden_labels_are_summed_out(answer):
    numbers = "at w = 0.4, a = 0, sigma_1 = 1, b = 4, sigma_0 = 2"
    height = answer(f"{LABELLED}; {numbers}; find LogLik", data={"Y": TWO_GROUPS}).value
    assert height == pytest.approx(np.log(two_normals(TWO_GROUPS, 0.4, 0, 1, 4, 4)).sum())
    best = maximiser(two_normals, TWO_GROUPS, [0.4, 0, 1, 4, 2])
    assert answer(f"{LABELLED}; find MLE[b - a]", data={"Y": TWO_GROUPS}).value == pytest.approx(
        best[3] - best[1], rel=1e-5
    )


def test_seen_labels_give_each_class_its_own_estimates(answer):
    found = answer(f"{LABELLED}; data Z = 1, 1, 0, 0, 1; data Y = 3, 5, 0, 1, 7; find MLE[sigma_1^2]")
    assert (found.status, found.value) == ("exact", pytest.approx(8 / 3))


def test_update_rule_needs_no_data(answer):
    found = answer("Y_i ~ Mixture(p: Poisson(a), 1 - p: Poisson(b)); find EM")
    assert found.text.startswith("(mean(w_i), sum(w_i*y_i)/sum(w_i), ")


def test_slow_iteration_is_run_to_its_end(answer):
    """Close components take hundreds of plain rounds, and an early stop is far off."""
    values = np.random.default_rng(0).normal(np.repeat([0, 2], [3000, 7000]))
    found = answer(
        f"{NORMALS}; start w = 0.5, a = -1, sigma_1 = 1, b = 3, sigma_0 = 1; find EM", data={"Y": values}
    )
    assert found.value == pytest.approx(maximiser(two_normals, values, [0.3, 0.1, 1, 2, 1]), abs=1e-4)


def test_share_may_reach_its_end(answer):
    problem = "Y_i ~ Mixture(w: Normal(0, 1), 1 - w: Normal(3, 1)); data Y = 0.1, -0.5, 0.3; find MLE[w]"
    assert answer(problem).value == 1


@pytest.mark.parametrize(
    ("problem", "status", "reason"),
    [
        (
            f"{NORMALS}; data Y = 0, 1, 2, 3, 50; start w = 0.5, a = 1, sigma_1 = 1, b = 40, sigma_0 = 5",
            "undefined",
            "collapses",
        ),
        (
            "Y_i ~ Mixture(w: Bernoulli(a), 1 - w: Bernoulli(b)); data Y = 1, 0, 1; start w = 0.5, a = 0.3, b = 0.8",
            "undefined",
            "not unique",
        ),
        (
            "Y_i ~ Mixture(w: Poisson(a), 1 - w: Poisson(b)); data Y = 0, 1, 9, 8; start w = 0.5, a = 3, b = 3",
            "unsolved",
            "not a maximum",
        ),
    ],
)
def test_a_failed_iteration_is_never_an_estimate(answer, problem, status, reason):
    found = answer(f"{problem}; find MLE[w]")
    assert (found.status, found.value) == (status, None)
    assert reason in found.reason


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        ("Y_i ~ Mixture(0.5: Poisson(a), 0.6: Poisson(b)); find EM", "add to"),
        ("Y_i ~ Poisson(a); find EM", "needs a sample from a mixture"),
        (
            "Y_i ~ Mixture(w: Poisson(1), 1 - w: Poisson(b)); data Y = 0, 4; start w = 0; find EM",
            "strictly inside",
        ),
    ],
)
def test_bad_input_is_named(problem, cause):
    with pytest.raises(InputError, match=cause):
        solve(problem)


def test_figure_is_the_fitted_density_over_the_data(answer):
    found = answer(f"{NORMALS}; find EM", data={"Y": TWO_GROUPS})
    _, curve, *_ = found.figure().panels[0].series
    assert curve.y == pytest.approx(two_normals(curve.x, *found.value))
    assert draw(found.figure(), "png").startswith(b"\x89PNG")
