"""Prints derivations and verdicts."""
