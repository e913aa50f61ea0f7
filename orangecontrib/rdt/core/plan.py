"""Which parameters, seed and features each tree of a fit gets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .dataset import Floats, Longs
from .jit import Records
from .parameters import PARAMETERS, TreeParameters


class Plan(NamedTuple):
    """What sets the trees of one fit apart."""

    variants: Records  #: parameters with the same criterion, number of candidates and pruning
    variants_of: Longs  #: by tree, that for its upper levels and that for the others
    n_upper_levels: int
    seeds: Longs
    allowed: NDArray[np.bool_]  #: trees x features; with no rows, every feature is allowed
    relevance: Floats = np.empty(0)  #: cumulative over the features, up to 1
    #: Each tree is stored once for each of these, with the nodes of less weight as leaves.
    sizes: Floats = np.zeros(1)

    def part(self, trees: slice) -> "Plan":
        own = {name: getattr(self, name)[trees] for name in ("variants_of", "seeds", "allowed")}
        return self._replace(**own)

    def variant(self, index: int = 0) -> TreeParameters:
        """Return a variant; by default the first, for what all have in common."""
        return TreeParameters._make(self.variants.item(index))


def make_plan(variants: Sequence[TreeParameters], seeds: Longs) -> Plan:
    """Plan a tree on all features for each seed. The variants go round-robin, a whole tree each."""
    variants_of = (np.arange(len(seeds)) % len(variants)).repeat(2).reshape(-1, 2)
    return Plan(np.array(variants, PARAMETERS), variants_of, 0, seeds, np.empty((0, 0), np.bool_))


def make_two_part_plan(
    first: TreeParameters,
    pairs: Sequence[tuple[TreeParameters, TreeParameters]],
    n_upper_levels: int,
    seeds: Longs,
) -> Plan:
    """Plan one tree by `first`, then trees whose upper and lower variants go round-robin."""
    index_of = {first: 0}  # equal variants get one index, so that their trees share searches
    indices = np.array([[index_of.setdefault(v, len(index_of)) for v in pair] for pair in pairs])
    plan = make_plan(list(index_of), seeds)
    plan.variants_of[1:] = indices[np.arange(len(seeds) - 1) % len(pairs)]
    return plan._replace(n_upper_levels=int(n_upper_levels))
