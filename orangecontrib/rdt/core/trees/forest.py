"""The trees of a model."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..dataset import Ints, Longs
from ..jit import Records
from .packed import PACKED_NODE, Packed
from .packing import PLACE, count_subset_values, find_shares, pack_tree, unpack
from .statistics import with_counts
from .tree import COUNT, NODE, Tree

_MOVED_ITEMS = 1 << 19


def empty_packed(n_nodes: int, n_counts: int, n_values: int, keeps_shares: bool) -> Packed:
    """Return room for packed trees."""
    return Packed(
        np.empty(n_nodes, PACKED_NODE),
        np.empty(n_counts, COUNT),
        np.empty(n_values, np.uint16),
        np.empty(n_nodes * keeps_shares),
    )


class Forest:
    """Packed trees over the same features and classes. It never changes, so threads may share it.

    `starts` has a row for each tree and one for the end: where nodes, counts and values start.
    `n_values`, `n_classes` and `n_labels` are as in `Dataset`.
    """

    def __init__(
        self, packed: Packed, starts: Longs, n_values: Ints, n_classes: int, n_labels: int
    ) -> None:
        self.packed, self.starts = packed, starts
        self.n_values, self.n_classes, self.n_labels = n_values, n_classes, n_labels

    def __reduce__(self) -> tuple[Any, ...]:
        return Forest, (self.packed, self.starts, self.n_values, self.n_classes, self.n_labels)

    @classmethod
    def of(
        cls,
        trees: Iterable[Tree],
        n_values: Ints,
        n_classes: int,
        n_labels: int,
        keeps_shares: bool,
    ) -> "Forest":
        """Pack plain trees, without what lies below their leaves.

        Unless it `keeps_shares`, a divided row goes by the weights of the branches.
        """
        parts = []
        for tree in trees:
            places = np.empty(len(tree.nodes), PLACE)
            sizes = pack_tree(tree, places, n_values, n_labels, empty_packed(0, 0, 0, False))
            room = empty_packed(sizes[0], sizes[1], sizes[2], keeps_shares)
            pack_tree(tree, places, n_values, n_labels, room)
            parts.append(cls(room, np.array([(0, 0, 0), sizes]), n_values, n_classes, n_labels))
        return join(parts)

    @property
    def n_trees(self) -> int:
        return len(self.starts) - 1

    @property
    def n_nodes(self) -> int:
        """The number of nodes; the empty branches of a test count as one."""
        return len(self.packed.nodes)

    @property
    def n_bytes(self) -> int:
        return sum(array.nbytes for array in self.packed)

    @property
    def sizes(self) -> Longs:
        """Each tree's `n_nodes`."""
        return self.starts[1:, 0] - self.starts[:-1, 0]

    @cached_property
    def most_nodes(self) -> int:
        return int(self.sizes.max())

    @cached_property
    def has_only_numbers(self) -> bool:
        return not self.n_values.any()

    @property
    def keeps_shares(self) -> bool:
        return len(self.packed.shares) > 0

    @property
    def as_known(self) -> Packed:
        """The trees, with their shares if those have been needed before."""
        packed: Packed = vars(self).get("with_shares", self.packed)
        return packed

    @cached_property
    def with_shares(self) -> Packed:
        """The trees with their shares. Those not kept are found when a row is first divided."""
        if self.keeps_shares:
            return self.packed
        packed = self.packed._replace(shares=np.empty(self.n_nodes))
        find_shares(packed, self.starts, self.n_classes)
        return packed

    def member(self, index: int) -> "Forest":
        """Return a view of one tree as a forest."""
        nodes, counts, values = map(slice, *self.starts[index : index + 2].tolist())
        parts = zip(self.packed.arrays(), (nodes, counts, values, nodes), strict=True)
        packed = Packed._make(array[part] for array, part in parts)
        starts = self.starts[index : index + 2] - self.starts[index]
        return Forest(packed, starts, self.n_values, self.n_classes, self.n_labels)

    def tree(self, index: int) -> Tree:
        """Return a tree as plain arrays, which are made anew."""
        return self.unpacked(index)[0]

    def unpacked(self, index: int) -> tuple[Tree, Longs]:
        """Return `tree(index)`, and the plain node of each packed one."""
        packed = self.member(index).with_shares
        size, most = len(packed.nodes), 2 * len(packed.nodes) + len(packed.counts)
        values = np.empty(count_subset_values(packed), np.uint16)
        tree, node_at = Tree(np.zeros(size, NODE), packed.counts, values), np.zeros(size, np.int64)
        owners, labels, amounts = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most)
        n_nodes, _, n = unpack(packed, tree, node_at, owners, labels, amounts)
        has_no_default = np.bincount(node_at) == 1
        tree, entries = (
            tree._replace(nodes=tree.nodes[:n_nodes]),
            (owners[:n], labels[:n], amounts[:n]),
        )
        return with_counts(tree, entries, self.n_classes, self.n_labels, has_no_default), node_at

    def changed(self, change: Callable[[int, Tree], Tree], keeps_shares: bool = False) -> "Forest":
        """Return a forest of `change(index, tree)` for each tree."""
        trees = (change(index, self.tree(index)) for index in range(self.n_trees))
        return self.holding(trees, keeps_shares)

    def holding(self, trees: Iterable[Tree], keeps_shares: bool = False) -> "Forest":
        """Return a forest like this one, of other trees."""
        labels = self.n_classes, self.n_labels
        return Forest.of(trees, self.n_values, *labels, keeps_shares or self.keeps_shares)


def join(parts: list[Forest], empties: bool = False) -> Forest:
    """Return the trees of `parts` as one forest.

    If it `empties` them, no tree is held twice. There must then be no view of their arrays.
    """
    if len(parts) == 1:
        return parts[0]
    sizes = np.vstack([[(0, 0, 0)], *(part.starts[1:] - part.starts[:-1] for part in parts)])
    packed = Packed._make(map(partial(_joined, empties), *(part.packed for part in parts)))
    return Forest(
        packed, sizes.cumsum(axis=0), parts[0].n_values, parts[0].n_classes, parts[0].n_labels
    )


def _joined(empties: bool, *arrays: Records) -> Records:
    whole = np.empty(end := sum(map(len, arrays)), arrays[0].dtype)
    for array in reversed(arrays):
        end -= len(array)
        for start in reversed(range(0, len(array), _MOVED_ITEMS)):
            # Copying bytes is many times faster than NumPy's field-by-field copy of records.
            target = whole[end : end + len(array)][start : start + _MOVED_ITEMS].view(np.uint8)
            target[:] = array[start : start + _MOVED_ITEMS].view(np.uint8)
            if empties and array.flags.owndata:
                array.resize(start, refcheck=False)
    return whole
