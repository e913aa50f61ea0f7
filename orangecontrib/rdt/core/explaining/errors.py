"""A tree's error on new rows, estimated from its own leaves."""

import numpy as np

from ..dataset import Floats, Longs
from ..jit import kernel
from ..trees import packed as p
from ..trees.forest import Forest
from ..trees.packed import Packed, tree_at


def pessimistic_errors(forest: Forest, row_weight: float) -> Floats:
    """Return each binary tree's share of training errors, with one more wrong row in each leaf."""
    errors = np.empty(forest.n_trees)
    _pessimistic_errors(forest.packed, forest.starts, forest.n_classes, row_weight, errors)
    return errors


@kernel
def _pessimistic_errors(
    trees: Packed, starts: Longs, n_classes: int, row_weight: float, errors: Floats
) -> None:
    for member in range(len(errors)):
        tree, wrong, total = tree_at(trees, starts, member), 0.0, 0.0
        for index in range(len(tree.nodes)):
            leaf = tree.nodes[index]
            if p.is_leaf(leaf):
                weight, heaviest = p.weight_of(tree, leaf, n_classes), 0.0
                for i in range(p.n_counts_of(tree, leaf)):
                    heaviest = max(heaviest, p.count_at(tree, leaf, i)[1])
                wrong, total = wrong + min(weight, weight - heaviest + row_weight), total + weight
        errors[member] = wrong / total
