"""The settings that make the one growth loop grow C4.5, CART or random trees."""

from typing import NamedTuple

import numpy as np

from .dataset import Dataset

C45, CART, RANDOM = range(3)

UNLIMITED = 2**31 - 1
#: J48 takes weights, gains and ratios closer than this as equal.
TOLERANCE = 1e-6
#: The `min_fraction` of random trees: only a whole row is divided. That bounds the work,
#: and keeps rows that lack the same values together.
DIVIDE_ONCE = 1.0
_SMALLEST_DIVIDED = 1 / 256


class Rule(NamedTuple):
    """How a node's test is chosen, and when growth stops."""

    method: int = C45
    max_depth: int = UNLIMITED
    min_leaf: float = 0.0  #: the weight that at least two branches must hold
    #: A node that holds fewer rows, counting fractions, is a leaf. This bounds the number of
    #: nodes whatever the weights are.
    min_rows: float = 1 / 64
    #: A smaller fraction of a row is not divided again, but follows the heaviest branch.
    min_fraction: float = 0.0
    tolerance: float = TOLERANCE  #: on weights
    split_pure: bool = False
    at_random: bool = False  #: C4.5 takes any candidate, and CART any of tied features
    binary: bool = False  #: a nominal feature is tested for one value against the rest
    missing_with_rest: bool = False  #: such a test does not divide rows that lack the value
    # C4.5
    as_j48: bool = False  #: thresholds are training values, and the first of tied features wins
    min_share: float = 0.0  #: of a node's weight, on each side of a threshold
    mdl_correction: bool = False
    n_candidates: int = 0  #: of a random node
    rank_by_ratio: bool = False
    confidence: float = 0.0  #: of error-based pruning; 0 for none
    subtree_raising: bool = False
    # Random trees
    max_features: int = UNLIMITED  #: distinct ones on a path
    reuse_numeric: bool = True


#: A `Rule` as compiled code reads it.
RULE = np.dtype(list(Rule.__annotations__.items()), align=True)


def min_fraction_for_new_rows(data: Dataset) -> float:
    """Return the `min_fraction` in prediction, for trees that divided the rows of `data` once."""
    # A new row should meet the training rows that lacked the same values, if there were any.
    return DIVIDE_ONCE if data.has_missing() else _SMALLEST_DIVIDED


def nominal_styles(rule: Rule, data: Dataset) -> list[Rule]:
    """Return `rule` and, if that can give other trees on `data`, the same with binary tests."""
    most = data.n_values.max()
    if most >= 3 or (most and data.has_missing()):
        return [rule, rule._replace(binary=True, missing_with_rest=True)]
    return [rule]
