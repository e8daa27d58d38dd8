"""Two normals fitted to a million points, derivation included, beside scikit-learn."""

import inspect
import time

import numpy as np
from measuring import Figure, peak_megabytes, seconds

import derive

PROBLEM = """
Y_i ~ Mixture(lambda: Normal(mu_1, sigma_1^2), 1 - lambda: Normal(mu_0, sigma_0^2))
start lambda = 0.5, mu_1 = -1, sigma_1 = 1, mu_0 = 4, sigma_0 = 1
find MLE[mu_1]
"""
PEER_TOLERANCE = 1e-10
"""On the mean log-likelihood. The peer stops sooner than derive does, which is in its favour."""


def million():
    generator = np.random.default_rng(0)
    return np.concatenate([generator.normal(0, 1, 300_000), generator.normal(3, 1.5, 700_000)])


def peer(values):
    from sklearn.mixture import GaussianMixture

    start = {"weights_init": [0.5, 0.5], "means_init": [[-1], [4]], "precisions_init": [1, 1]}
    options = {"covariance_type": "spherical", "init_params": "random_from_data", "reg_covar": 0}
    return GaussianMixture(2, tol=PEER_TOLERANCE, max_iter=5000, **start, **options).fit(values[:, None])


def measure():
    from scipy.stats import norm

    values = million()
    ours = seconds(lambda: derive.solve(PROBLEM, data={"Y": values}, timeout=600))
    began = time.perf_counter()
    fitted = peer(values)
    theirs = time.perf_counter() - began
    [every] = derive.solve(PROBLEM.replace("MLE[mu_1]", "MLE"), data={"Y": values}, timeout=600)
    share, first, spread, second, other = every.value
    densities = share * norm.pdf(values, first, spread**0.5) + (1 - share) * norm.pdf(
        values, second, other**0.5
    )
    gain = np.log(densities).sum() - fitted.score(values[:, None]) * len(values)
    call = f"derive.solve({PROBLEM!r}, data={{'Y': million()}}, timeout=600)"
    code = f"import derive, numpy as np\n{inspect.getsource(million)}\n{call}"
    return [
        Figure("Two normals, a million points", theirs / ours, "times as fast as scikit-learn", 10, False),
        Figure("Its log-likelihood", gain, "above scikit-learn's", 0, False),
        Figure("Its peak memory", peak_megabytes(code), "MB", 400),
    ]
