"""The one judge: evaluates displayed trees at sample points."""
