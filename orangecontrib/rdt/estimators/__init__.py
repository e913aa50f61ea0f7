"""scikit-learn estimators."""

from .reduct import ReductSelector
from .roughset import RoughSet

__all__ = ["ReductSelector", "RoughSet"]
