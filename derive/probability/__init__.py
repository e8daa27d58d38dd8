"""Probabilities, laws and expectations, in steps."""
