"""The settings that make the one growth loop grow C4.5, CART or random trees."""

from typing import NamedTuple

import numpy as np

from .dataset import Dataset, Ints
from .tree import EQUALS, MULTIWAY, THRESHOLD

C45, CART, RANDOM = range(3)

UNLIMITED = 2**31 - 1
#: J48 takes weights, gains and ratios closer than this as equal.
TOLERANCE = 1e-6
#: The `min_fraction` of random decision trees: only a whole row is divided. That bounds the work,
#: and keeps rows that lack the same values together.
DIVIDE_ONCE = 1.0


class Rule(NamedTuple):
    """How a node's test is chosen, and when growth stops."""

    method: int = C45
    max_depth: int = UNLIMITED
    min_leaf: float = 0.0  #: the weight that at least two branches must hold
    #: A node that holds fewer rows, counting fractions, is a leaf. This bounds the number of
    #: nodes whatever the weights are.
    min_rows: float = 1 / 64
    #: A smaller fraction of a row is not divided again, but follows the heaviest branch. The
    #: standard C4.5 tree always divides.
    min_fraction: float = 0.0
    tolerance: float = TOLERANCE  #: on weights
    split_pure: bool = False
    # C4.5
    mdl_correction: bool = False
    n_candidates: int = 0  #: of a random node
    rank_by_ratio: bool = False
    confidence: float = 0.0  #: of error-based pruning; 0 for none
    subtree_raising: bool = False
    # Random trees
    max_features: int = UNLIMITED  #: distinct ones on a path
    reuse_numeric: bool = True

    def typed(self) -> "Rule":
        """Return the rule in the declared types: each other mix would be compiled anew."""
        kinds = Rule.__annotations__.values()
        return Rule._make(kind(value) for kind, value in zip(kinds, self, strict=True))

    def tests(self, data: Dataset) -> Ints:
        """Return each feature's kind of test."""
        nominal = EQUALS if self.method == CART else MULTIWAY
        return np.where(data.n_values > 0, np.int32(nominal), np.int32(THRESHOLD))
