"""The settings that make the one growth loop grow C4.5, CART or random trees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .dataset import Dataset, Longs
from .tree import Records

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
    #: A nominal feature with at least so many values is tested for one value against the rest.
    binary_from: int = UNLIMITED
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


class Plan(NamedTuple):
    """What sets the trees of one fit apart."""

    rules: Records  #: of one method
    rules_of: Longs  #: by tree, its rule for the upper levels and that for the others
    n_upper_levels: int
    seeds: Longs
    allowed: NDArray[np.bool_]  #: trees x features; with no rows, every feature is allowed

    def part(self, trees: slice) -> "Plan":
        return self._replace(
            rules_of=self.rules_of[trees], seeds=self.seeds[trees], allowed=self.allowed[trees]
        )

    def rule(self, index: int = 0) -> Rule:
        """Return a rule. All have the same method, number of candidates and pruning."""
        return Rule._make(self.rules.item(index))


def min_fraction_for_new_rows(data: Dataset) -> float:
    """Return the `min_fraction` in prediction, for trees that divided the rows of `data` once."""
    # A new row should meet the training rows that lacked the same values, if there were any.
    return DIVIDE_ONCE if np.isnan(data.X.min()) else _SMALLEST_DIVIDED


def nominal_styles(data: Dataset) -> tuple[int, ...]:
    """Return the values of `binary_from` that give different trees on `data`."""
    return (UNLIMITED, 3) if data.n_values.max() >= 3 else (UNLIMITED,)


def make_plan(rules: Sequence[Rule], seeds: Longs) -> Plan:
    """Plan a tree on all features for each seed. The rules take turns, a whole tree each."""
    turns = np.arange(len(seeds)) % len(rules)
    rules_of = turns.repeat(2).reshape(-1, 2)
    return Plan(np.array(rules, RULE), rules_of, 0, seeds, np.empty((0, 0), np.bool_))


def make_two_part_plan(
    first: Rule, parts: Sequence[tuple[Rule, Rule]], n_upper_levels: int, seeds: Longs
) -> Plan:
    """Plan one tree by `first`, then trees whose upper and lower rules take turns."""
    index_of = {first: 0}  # equal rules get one index, so that their trees share searches
    turns = np.array(
        [[index_of.setdefault(rule, len(index_of)) for rule in pair] for pair in parts]
    )
    plan = make_plan(list(index_of), seeds)
    plan.rules_of[1:] = turns[np.arange(len(seeds) - 1) % len(turns)]
    return plan._replace(n_upper_levels=int(n_upper_levels))
