"""Expectations from the laws alone, with none of the rules that the engine derives them by."""
