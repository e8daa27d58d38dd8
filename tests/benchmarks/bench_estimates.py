"""Maximum likelihood on a million points, derivation included, beside scipy.stats; and how the work scales."""

import tracemalloc
from itertools import count

import numpy as np
from measuring import Figure, seconds
from scipy import stats

from derive import solve

SIZE = 1_000_000


class Lomax(stats.rv_continuous):
    """A user's own density, as SciPy has one typed."""

    def _pdf(self, x, a):
        return a / (1 + x) ** (a + 1)

    def _fitstart(self, data):
        return 1.0, 0.0, 1.0


def beside(name, model, data, peer, fixed, order, target):
    ours = solve(f"X_i ~ {model}; find MLE", data={"X": data})[0].value
    theirs = peer.fit(data, **fixed)
    shortfall = peer.nnlf(order(*np.atleast_1d(ours)), data) - peer.nnlf(theirs, data)
    assert shortfall < 1e-6, f"{name}: the likelihood is lower by {shortfall}"
    own = seconds(lambda: solve(f"X_i ~ {model}; find MLE", data={"X": data}))
    return Figure(
        f"{name} fit, a million points",
        own / seconds(lambda: peer.fit(data, **fixed), 1),
        "of scipy.stats' time",
        target,
    )


def growth(name, work, small):
    def peak(size):
        tracemalloc.start()
        work(size)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    ratio = seconds(lambda: work(10 * small)) / seconds(lambda: work(small))
    return [
        Figure(f"ten times the {name}: time", ratio, "times", 12),
        Figure(f"ten times the {name}: memory", peak(10 * small) / peak(small), "times", 12),
    ]


def measure():
    random = np.random.default_rng(0)
    weibull, lomax = 3 * random.weibull(1.7, SIZE), random.pareto(2.5, SIZE)
    gamma, beta = random.gamma(2.5, 2, SIZE), random.beta(2, 5, SIZE)
    # A new constant in each question, so that no answer comes from a cache.
    offsets = count(1)
    standard = {"floc": 0, "fscale": 1}
    return [
        beside(
            "Weibull", "Weibull(k, s)", weibull, stats.weibull_min, {"floc": 0}, lambda k, s: (k, 0, s), 0.2
        ),
        beside(
            "own density",
            "pdf(a/(1 + x)^(a + 1), x > 0)",
            lomax,
            Lomax(a=0),
            standard,
            lambda a: (a, 0, 1),
            0.2,
        ),
        beside("gamma", "Gamma(a, scale=s)", gamma, stats.gamma, {"floc": 0}, lambda a, s: (a, 0, s), 2),
        beside("beta", "Beta(a, b)", beta, stats.beta, standard, lambda a, b: (a, b, 0, 1), 2),
        *growth(
            "data",
            lambda size: solve("X_i ~ Weibull(k, s); find MLE", data={"X": weibull[:size]}),
            SIZE // 10,
        ),
        *growth(
            "questions",
            lambda size: solve(
                "X_i ~ Poisson(m)\n"
                + "".join(f"find Var[{k}*mean(X_i) + {next(offsets)}]\n" for k in range(2, size + 2))
            ),
            10,
        ),
    ]
