"""Trees to SymPy expressions and back."""
