"""A tree as plain arrays: what growth builds, and what text, rules, viewers and importance read.

Node 0 is the root. Siblings lie side by side, after their parent, and exist only where training
rows arrived. A node's *statistics* are its *counts*: the weight of each class present in it. With a
numeric target there is one class, and two more counts hold the targets' sum and sum of squares.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..dataset import Floats, Longs
from ..jit import Record, Records, helper, inlined, kernel, pasted, record_type, unsigned

# Kinds of node.
THRESHOLD = 0  #: value <= threshold, or above it
EQUALS = 1  #: the nominal value whose index is the threshold, or any other
SUBSET = 2  #: one of the listed nominal values, or any other
MULTIWAY = 3  #: a branch per nominal value
LEAF = 4

#: The labels of the counts of a numeric target.
WEIGHT, SUM, SQUARES = range(3)

#: Stands for a branch where a row is divided among all of them.
EVERY_BRANCH = 2**16 - 1

NODE = record_type(
    threshold="f8",
    weight="f8",  # of the training rows
    share="f8",  # that it gets of a row divided at its parent
    feature="i4",
    first_child="i4",
    n_children="i4",
    branch="i4",  # of its parent's test
    first_count="i4",
    first_value="i4",  # of a subset
    n_counts="i2",
    n_values="u2",
    missing_branch="u2",  # where a row goes that lacks the value
    kind="i1",
)
COUNT = record_type(amount="f8", label="u2", align=False)


class Tree(NamedTuple):
    """The nodes of one tree, and the lists that they have slices of."""

    nodes: Records
    counts: Records  #: by increasing label within a node
    values: NDArray[np.uint16]  #: increasing within a subset

    @property
    def is_leaf(self) -> NDArray[np.bool_]:
        return np.asarray(self.nodes["kind"] == LEAF)

    def children(self, index: int) -> range:
        first = self.nodes["first_child"].item(index)
        return range(first, first + self.nodes["n_children"].item(index))

    def node_counts(self, index: int) -> Records:
        first = self.nodes["first_count"].item(index)
        return self.counts[first : first + self.nodes["n_counts"].item(index)]

    def subset(self, index: int) -> list[int]:
        first = self.nodes["first_value"].item(index)
        return list(self.values[first : first + self.nodes["n_values"].item(index)].tolist())

    def parents(self) -> Longs:
        """Return each node's parent; -1 for the root."""
        inner = np.flatnonzero(~self.is_leaf)
        inner = inner[np.argsort(self.nodes["first_child"][inner])]
        return np.append(-1, np.repeat(inner, self.nodes["n_children"][inner]))

    def count_owners(self) -> Longs:
        """Return the node that each count belongs to."""
        order = np.argsort(self.nodes["first_count"], kind="stable")
        return np.repeat(order, self.nodes["n_counts"][order])

    def statistics(self, n_labels: int) -> Floats:
        """Return all counts as a table, nodes x labels."""
        table = np.zeros((len(self.nodes), n_labels))
        table[self.count_owners(), self.counts["label"]] = self.counts["amount"]
        return table

    def has_tests_of(self, other: "Tree") -> bool:
        """Tell whether two trees route every row alike."""
        names = "kind", "feature", "threshold", "missing_branch", "branch", "n_values", "share"
        same = (np.array_equal(self.nodes[name], other.nodes[name]) for name in names)
        return all(same) and np.array_equal(self.values, other.values)

    def shape(self) -> "Shape":
        """Measure each node."""
        shape = Shape(*np.zeros((3, len(self.nodes)), np.int64))
        _measure(self, shape)
        return shape


class Shape(NamedTuple):
    """By node. In depth-first order, a node's subtree takes `size` places from `place` on."""

    depth: Longs
    place: Longs
    size: Longs


@inlined
def children_of(node: Record) -> tuple[int, int]:
    """Return the range of a node's children, which is empty for a leaf."""
    return node.first_child, node.first_child + node.n_children


@pasted
def counts_of(tree: Tree, node: Record) -> Records:
    return tree.counts[unsigned(node.first_count) : unsigned(node.first_count + node.n_counts)]


@inlined
def make_leaf(node: Record) -> None:
    node.kind, node.feature, node.n_children, node.n_values = LEAF, -1, 0, 0


@helper
def child_on(tree: Tree, low: int, high: int, branch: int) -> int:
    """Return which of the siblings `low` to `high` is on `branch`; -1 if none is."""
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if tree.nodes[middle].branch <= branch else (low, middle)
    return low if tree.nodes[low].branch == branch else -1


@kernel
def _measure(tree: Tree, shape: Shape) -> None:
    for index in range(len(tree.nodes) - 1, -1, -1):
        shape.size[index] = 1
        for child in range(*children_of(tree.nodes[index])):
            shape.size[index] += shape.size[child]
    for index in range(len(tree.nodes)):
        place = shape.place[index] + 1
        for child in range(*children_of(tree.nodes[index])):
            shape.depth[child], shape.place[child] = shape.depth[index] + 1, place
            place += shape.size[child]
