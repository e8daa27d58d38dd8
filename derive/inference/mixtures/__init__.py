"""Mixtures, and the EM algorithm that fits them."""
