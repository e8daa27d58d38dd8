"""Models fitted to the user's own table."""

from derive.fitting.recommender import recommend
from derive.fitting.regression import fit
from derive.fitting.results import Fit, Recommendation

__all__ = ["Fit", "Recommendation", "fit", "recommend"]
