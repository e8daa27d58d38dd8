"""Step-by-step, checked derivations for mathematical statistics."""
