"""Sums and products in twice the working precision, each as a rounded part and its error."""

from __future__ import annotations

import numpy as np

_SPLITTER = 2.0**27 + 1


def two_sum(a: np.ndarray, b: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Knuth's error-free sum."""
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)


def two_product(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Dekker's error-free product."""
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    product = a * b
    return product, a_low * b_low - (((product - a_high * b_high) - a_low * b_high) - a_high * b_low)


def _halves(a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    stretched = _SPLITTER * a
    high = stretched - (stretched - a)
    return high, a - high


def dot(a: np.ndarray, b: np.ndarray) -> float:
    terms, errors = two_product(a, b)
    lost = errors.sum()
    while len(terms) > 1:
        half = len(terms) // 2
        sums, errors = two_sum(terms[:half], terms[half : 2 * half])
        terms, lost = np.append(sums, terms[2 * half :]), lost + errors.sum()
    return float(terms[0] + lost)


def residuals(X: np.ndarray, y: np.ndarray, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """y - X*beta"""
    total, lost = y, np.zeros(len(y))
    for column, coefficient in zip(X.T, beta, strict=True):
        product, product_error = two_product(column, -coefficient)
        total, sum_error = two_sum(total, product)
        lost += product_error + sum_error
    return two_sum(total, lost)
