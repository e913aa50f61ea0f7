"""The packed form in which a model keeps its trees, and prediction reads them.

A node takes 16 bytes, which only the accessors here take apart:

|                     | `operand`                   | `header`                                     |
|---------------------|-----------------------------|----------------------------------------------|
| test                | threshold, or set of values | first child, feature, kind, and so on        |
| leaf                | amount of its first count   | further counts, its label, how many more     |
| leaf of two classes | amount of the first class   | amount of the second                         |

Only leaves have counts. A multiway test with empty branches gets one more child for them, the
*default* leaf, with the counts of the test's own node. A set of values is a bit mask if they are
all under `MASK_BITS`; otherwise it is *listed* in `values`, after its length.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..dataset import Floats, Longs
from ..jit import Record, Records, bits_of, float_of, inlined, pasted, record_type
from ..lowlevel.intrinsics import count_bits, either
from .tree import EVERY_BRANCH, MULTIWAY

PACKED_NODE = record_type(operand="i8", header="i8")
MASK_BITS = 63

# The first bit of each part of a test's header, after the link. The sign marks a leaf.
_FEATURE, _KIND, _MISSING, _LISTED, _DEFAULT, _RARITY = 32, 52, 54, 56, 57, 58
# The same for a leaf.
_LABEL, _N_MORE, _LEAF = 32, 44, -1 << 63
#: A node's *rarity* is -log2 of its share of all rows, in steps of 1 / this. It is the highest
#: for the tests that bitmaps cannot answer: of subsets, and of values from `MASK_BITS` on.
RARITY_STEPS, MAX_RARITY = 3, 31


class Packed(NamedTuple):
    """Trees end to end. Indices count from the start of each, so a tree is a slice."""

    nodes: Records
    counts: Records  #: none for two classes; otherwise a tree's first is 0, for pure leaves
    values: NDArray[np.uint16]
    shares: Floats  #: beside `nodes`; empty if each is the node's share of its siblings' weight

    def arrays(self) -> list[Records]:
        return [self.nodes, self.counts, self.values, self.shares]


@pasted
def tree_at(trees: Packed, starts: Longs, index: int) -> Packed:
    first, end = starts[index], starts[index + 1]
    nodes, shares = trees.nodes[first[0] : end[0]], trees.shares[first[0] : end[0]]
    return Packed(nodes, trees.counts[first[1] : end[1]], trees.values[first[2] : end[2]], shares)


@inlined
def test_header(node: Record, link: int, listed: bool, default: bool, rarity: int) -> int:
    header = link | np.int64(node.feature) << _FEATURE | np.int64(node.kind) << _KIND
    header |= (np.int64(node.missing_branch) & 3) << _MISSING | rarity << _RARITY
    return int(header | listed << _LISTED | default << _DEFAULT)


@inlined
def leaf_operand(amount: float, empty: bool) -> int:
    """An `empty` leaf has seen no rows, and holds the counts of the nearest node that has."""
    return bits_of(amount) | _LEAF * empty


@inlined
def leaf_header(link: int, label: int, n_more: int) -> int:
    return _LEAF | link | label << _LABEL | n_more << _N_MORE


@inlined
def two_class_header(amount: float) -> int:
    return _LEAF | bits_of(amount)


@inlined
def link_of(node: Record) -> int:
    """Return a test's first child, or where a leaf's further counts start."""
    return int(node.header & ((1 << _FEATURE) - 1))


@inlined
def is_leaf(node: Record) -> bool:
    return bool(node.header < 0)


@inlined
def is_comparison(node: Record) -> bool:
    """Tell whether a node is a test of kind `THRESHOLD` or `EQUALS`."""
    return bool(node.header & (_LEAF | 2 << _KIND) == 0)


@inlined
def feature_of(node: Record) -> int:
    return int(node.header >> _FEATURE & ((1 << (_KIND - _FEATURE)) - 1))


@inlined
def kind_of(node: Record) -> int:
    return int(node.header >> _KIND & 3)


@inlined
def threshold_of(node: Record) -> float:
    return float_of(node.operand)


@inlined
def missing_branch_of(node: Record) -> int:
    branch = node.header >> _MISSING & 3
    return int(either(branch > 1, EVERY_BRANCH, branch))


@inlined
def is_listed(node: Record) -> bool:
    return bool(node.header >> _LISTED & 1)


@inlined
def has_default(node: Record) -> bool:
    return bool(node.header >> _DEFAULT & 1)


@inlined
def rarity_of(node: Record) -> int:
    """Return a test's rarity; for a leaf, more than `MAX_RARITY`."""
    return int(node.header >> _RARITY & 63)


@pasted
def listed_values(tree: Packed, node: Record) -> NDArray[np.uint16]:
    return tree.values[node.operand + 1 : node.operand + 1 + tree.values[node.operand]]


@inlined
def count_values(tree: Packed, node: Record) -> int:
    return int(tree.values[node.operand]) if is_listed(node) else int(count_bits(node.operand))


@inlined
def count_children(tree: Packed, node: Record) -> int:
    """Count a test's children, without the default leaf."""
    return count_values(tree, node) if kind_of(node) == MULTIWAY else 2


@inlined
def has_two_classes(tree: Packed) -> bool:
    return len(tree.counts) == 0


@inlined
def n_counts_of(tree: Packed, leaf: Record) -> int:
    """Count a leaf's counts. There are two at least, if only of 0."""
    return 2 if has_two_classes(tree) else int(1 + ((leaf.header ^ _LEAF) >> _N_MORE))


@inlined
def count_at(tree: Packed, leaf: Record, index: int) -> tuple[int, float]:
    """Return the label and the amount of one of a leaf's counts."""
    if has_two_classes(tree):
        return index, abs(float_of(leaf.header if index else leaf.operand))
    if index == 0:
        return leaf.header >> _LABEL & ((1 << (_N_MORE - _LABEL)) - 1), abs(float_of(leaf.operand))
    count = tree.counts[np.uint64(link_of(leaf) + index - 1)]
    return np.int64(count.label), count.amount  # type: ignore[return-value]


@inlined
def is_empty(leaf: Record) -> bool:
    return bool(leaf.operand < 0)


@inlined
def weight_of(tree: Packed, leaf: Record, n_classes: int) -> float:
    weight = count_at(tree, leaf, 0)[1]
    if n_classes > 1:  # a numeric target's further counts are sums
        weight, more = weight + count_at(tree, leaf, 1)[1], n_counts_of(tree, leaf) - 1
        while more > 1:
            weight, more = weight + count_at(tree, leaf, more)[1], more - 1
    return float(weight)
