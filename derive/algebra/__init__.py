"""SymPy-level tools that know nothing of any model."""
