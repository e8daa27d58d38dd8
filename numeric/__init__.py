"""Numerical methods on plain functions and arrays. Nothing here imports SymPy or derive."""
