"""Matrices of symbolic size. SymPy's cannot solve, and its derivatives are silently 0 in places."""
