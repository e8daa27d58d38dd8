"""Posteriors, derived from the likelihood and the prior."""
