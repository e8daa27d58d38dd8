"""Models in matrices, and iterations on a log-likelihood."""
