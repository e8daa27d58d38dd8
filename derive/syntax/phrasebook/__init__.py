"""A textbook's wordings, each with its meaning in the notation. `patterns` says how they are written."""
