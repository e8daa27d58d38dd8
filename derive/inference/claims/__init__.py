"""Questions whose answer is yes or no."""
