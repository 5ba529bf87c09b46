"""Arrays and masses in, picks and predictions out."""

from app.engine.learner import Learner, Pick
from app.engine.predictor import Predictions, Predictor
from app.engine.setup import AGGREGATES, CLASSIFIERS, DISTANCES, STRATEGIES, Setup

__all__ = [
    "AGGREGATES",
    "CLASSIFIERS",
    "DISTANCES",
    "STRATEGIES",
    "Learner",
    "Pick",
    "Predictions",
    "Predictor",
    "Setup",
]
