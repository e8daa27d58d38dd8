"""The value of a term at given numbers, in doubles or to any precision."""
