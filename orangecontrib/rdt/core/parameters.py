"""The choices that make the one growth loop grow C4.5, CART or random trees."""

from typing import NamedTuple

from .jit import record_type

# Criteria.
ENTROPY, GINI, SQUARED_ERROR = range(3)
# Ways of choosing a test.
BEST_RATIO = 0  #: the highest gain ratio, among tests of at least average gain
BEST_GAIN = 1
CANDIDATE = 2  #: any of the best few
RANDOM = 3  #: any feature and threshold; nothing is scored

UNLIMITED = 2**31 - 1
#: J48 takes weights, gains and ratios closer than this as equal.
TOLERANCE = 1e-6
#: As a `min_fraction`: only a whole row is divided. That bounds the work, and keeps rows that
#: lack the same values together.
DIVIDE_ONCE = 1.0


class TreeParameters(NamedTuple):
    """How a node's test is chosen, when growth stops, and how the tree is pruned."""

    # Scoring
    criterion: int = ENTROPY
    gain_tolerance: float = TOLERANCE  #: closer gains are tied
    allow_zero_gain: bool = False  #: a later split may bring what this one does not
    mdl_correction: bool = False
    #: A test on a feature with `many_values` is credited only with what it gains above chance.
    chance_correction: bool = False
    # Choosing
    max_features: int = 0  #: if not 0, features are drawn until so many have a test
    choice: int = BEST_RATIO
    random_ties: bool = False  #: otherwise the first of tied features wins
    n_candidates: int = 0  #: if any, the trees of a fit share their searches
    rank_by_ratio: bool = False  #: candidates; otherwise by gain
    candidate_power: float = 0.0  #: a candidate's chance goes with its rank measure to this power
    max_path_features: int = UNLIMITED  #: distinct ones, where the choice is random
    reuse_numeric: bool = True  #: the same
    relevance_share: float = 0.0  #: of the random features, drawn by relevance and not evenly
    # Tests
    binary: bool = False  #: a nominal feature is tested for one value against the rest
    many_values: int = UNLIMITED  #: or, if it has so many, for a subset of them
    tests_missing: bool = False  #: a numeric feature may be tested for being missing
    missing_with_rest: bool = (
        False  #: a test for one value does not divide rows that lack the value
    )
    observed_thresholds: bool = False  #: training values, and not midpoints
    threshold_jitter: float = 0.0  #: a threshold moves this share of the way to a random point
    coarse_cuts: bool = False  #: a large node tries only quantiles as thresholds
    skip_close_values: bool = False  #: no cut lies between values within J48's gap
    min_leaf: float = 0.0  #: the weight that at least two branches must hold
    min_side_share: float = 0.0  #: of a node's weight, on each side of a threshold
    min_class_share: float = 0.0  #: the same, of its weight per class
    #: A smaller fraction of a row is not divided again, but follows the heaviest branch.
    min_fraction: float = 0.0
    # Stopping
    max_depth: int = UNLIMITED
    min_split: float = 0.0  #: the weight that a node needs to be split
    min_rows: float = 0.0  #: the same in rows, counting fractions but not weights
    min_impurity: float = 0.0
    min_errors: float = 0.0  #: a node with less weight outside its main class counts as pure
    split_pure: bool = False
    # Pruning
    collapse: bool = False
    confidence: float = 0.0  #: of error-based pruning; 0 for none
    subtree_raising: bool = False


#: `TreeParameters` as compiled code reads them.
PARAMETERS = record_type(**TreeParameters.__annotations__)
