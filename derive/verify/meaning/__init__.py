"""From a tree as written to a term that says exactly what it means."""
