"""Which rule, seed and features each tree of a fit gets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .dataset import Longs
from .rule import RULE, Rule
from .tree import Records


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

    def rule(self) -> Rule:
        """Return the first rule. All have the same method, number of candidates and pruning."""
        return Rule._make(self.rules.item(0))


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
