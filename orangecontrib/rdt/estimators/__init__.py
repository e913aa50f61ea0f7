"""scikit-learn estimators."""

from .c45 import C45Classifier, RandomC45EnsembleClassifier
from .cart import CARTClassifier
from .cart_voting import CARTVotingClassifier
from .random_trees import RandomDecisionTreeClassifier, coverage_probability, trees_for_confidence
from .reduct import ReductSelector
from .roughset import RoughSet

__all__ = [
    "C45Classifier",
    "CARTClassifier",
    "CARTVotingClassifier",
    "RandomC45EnsembleClassifier",
    "RandomDecisionTreeClassifier",
    "ReductSelector",
    "RoughSet",
    "coverage_probability",
    "trees_for_confidence",
]
