"""A page on the user's own machine."""
