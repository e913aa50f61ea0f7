"""A tree's error on new rows, estimated from its own leaves."""

import numpy as np

from .dataset import Floats
from .jit import kernel
from .tree import LEAF, Forest, counts_at, tree_at, weigh


def pessimistic_errors(forest: Forest, row_weight: float) -> Floats:
    """Return each tree's share of training errors, counting one more row as wrong in each leaf."""
    errors = np.empty(forest.n_trees)
    _pessimistic_errors(forest, row_weight, errors)
    return errors


@kernel
def _pessimistic_errors(forest: Forest, row_weight: float, errors: Floats) -> None:
    for member in range(len(errors)):
        tree, wrong = tree_at(forest, member), 0.0
        for node in range(len(tree.nodes)):
            if tree.nodes[node].feature == LEAF:
                weight, misclassified = weigh(counts_at(tree, node))
                wrong += min(weight, misclassified + row_weight)
        errors[member] = wrong / weigh(counts_at(tree, 0))[0]
