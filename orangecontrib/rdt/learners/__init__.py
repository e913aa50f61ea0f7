"""Orange learners."""

from . import arff as arff  # importing it registers the reader with Orange
from .reduct import FeatureSubset, FeatureSubsets, ReductSearch
from .roughset import TableRoughSet

__all__ = ["FeatureSubset", "FeatureSubsets", "ReductSearch", "TableRoughSet"]
