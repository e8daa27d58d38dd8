import numpy as np
import pytest
from scipy import special, stats

from numeric.line import Line
from numeric.plane import Plane
from numeric.posterior import Atoms, Imprecise

LAWS = [
    stats.norm(1e6, 1e-3),
    stats.norm(-3, 40),
    stats.beta(0.1, 0.3),
    stats.beta(30_000, 70_000),
    stats.gamma(0.2, scale=1e-5),
    stats.invgamma(1.2),
    stats.pareto(100_000, scale=5.7),
    stats.laplace(0.37, 2),
    stats.t(1.5, 12),
]


def line(law):
    return Line(lambda x: law.logpdf(x) - 5000, *law.support())


@pytest.mark.parametrize("law", LAWS, ids=lambda law: law.dist.name)
def test_line_recovers_a_known_law(law):
    density = line(law)
    assert density.log_mass == pytest.approx(-5000, abs=1e-5)
    assert density.mean(lambda x: x) == pytest.approx(law.mean(), rel=1e-5)
    assert density.quantile(lambda x: x, 0.3) == pytest.approx(law.ppf(0.3), rel=1e-4)
    assert density.chance(lambda x: x > law.ppf(0.8)) == pytest.approx(0.2, rel=1e-4)


def test_far_tail_keeps_its_digits():
    assert line(stats.norm()).chance(lambda x: x > 30) == pytest.approx(stats.norm.sf(30), rel=1e-8, abs=0)


def test_what_does_not_exist_is_not_finite():
    assert np.isnan(line(stats.cauchy()).mean(lambda x: x))
    assert line(stats.gamma(1)).mean(lambda x: 1 / x) == np.inf
    assert line(stats.t(30)).mean(np.exp) == np.inf
    assert Line(lambda x: -np.log(x) - x, 0, np.inf).log_mass == np.inf


def test_two_far_peaks_are_both_found():
    density = Line(
        lambda x: np.logaddexp(-1e4 * (x + 50) ** 2, -1e4 * (x - 7) ** 2), -np.inf, np.inf, [7, 50]
    )
    assert density.mean(lambda x: x) == pytest.approx(-21.5)


def test_series_with_a_heavy_tail():
    density = Atoms.between(lambda k: -3 * np.log(k), 60, np.inf)
    assert density.mean(lambda k: k) == pytest.approx(special.zeta(2, 60) / special.zeta(3, 60), rel=1e-8)
    assert density.mean(lambda k: k**2) == np.inf


@pytest.mark.parametrize("size", [6, 100_000])
def test_plane_recovers_the_normal_posterior(size):
    def log_density(mu, v):
        return -(size / 2 + 1) * np.log(v) - (4 * (size - 1) + size * (mu - 170) ** 2) / (2 * v)

    density = Plane(log_density, np.array([-np.inf, 0]), np.array([np.inf, np.inf]), [150, 3])
    mean, variance = (
        stats.t(size - 1, 170, 2 / size**0.5),
        stats.invgamma((size - 1) / 2, scale=2 * (size - 1)),
    )
    assert density.mean(lambda mu, v: v) == pytest.approx(variance.mean(), rel=1e-7)
    assert density.quantile(lambda mu, v: mu, 0.025) == pytest.approx(mean.ppf(0.025), rel=1e-8)
    assert density.quantile(lambda mu, v: v, 0.9) == pytest.approx(variance.ppf(0.9), rel=1e-6)


def test_plane_refuses_an_improper_density():
    with pytest.raises(Imprecise):
        Plane(lambda mu, v: -1.5 * np.log(v) - mu**2 / (2 * v), np.array([-np.inf, 0]), np.full(2, np.inf))
