"""Estimators, posteriors, intervals, tests and regression, in steps."""
