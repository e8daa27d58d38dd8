"""Laws, families, data and the problem that a user states."""
