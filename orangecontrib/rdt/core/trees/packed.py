"""The packed form in which a model keeps its trees, and prediction reads them.

A node takes 16 bytes, which only the accessors here take apart:

|       | `operand`                    | `header`                            | `link`          |
|-------|------------------------------|-------------------------------------|-----------------|
| test  | threshold, or set of values  | feature, kind, missing branch, ...  | first child     |
| leaf  | amount of its first count    | that count's label, how many more   | further counts  |

Only leaves have counts. A multiway test with empty branches gets one more child for them, the
*default* leaf, with the counts of the test's own node. A set of values is a bit mask if they are
all under `MASK_BITS`; otherwise it is *listed* in `values`, after its length.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..dataset import Floats, Longs
from ..jit import Record, Records, float_of, inlined, pasted, record_type, unsigned
from ..lowlevel.intrinsics import count_bits, either
from .tree import EVERY_BRANCH, MULTIWAY

PACKED_NODE = record_type(operand="i8", header="i4", link="i4")
MASK_BITS = 63

# The first bit of each part of a test's header; the feature takes those below.
_KIND, _MISSING, _LISTED, _DEFAULT, _RARITY = 20, 22, 24, 25, 26
# The same for the complement of a leaf's header; the label takes those below.
_N_MORE, _EMPTY = 12, 24
#: A node's *rarity* is -log2 of its share of all rows, in steps of 1 / this.
RARITY_STEPS, MAX_RARITY = 3, 31


class Packed(NamedTuple):
    """Trees end to end. Indices count from the start of each, so a tree is a slice."""

    nodes: Records
    counts: Records  #: a tree's first is 0, for the leaves that have no further count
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
def test_header(node: Record, listed: bool, default: bool, rarity: int) -> int:
    header = np.int64(node.feature) | np.int64(node.kind) << _KIND | rarity << _RARITY
    missing = np.int64(node.missing_branch) & 3
    return int(header | missing << _MISSING | listed << _LISTED | default << _DEFAULT)


@inlined
def leaf_header(label: int, n_more: int, empty: bool) -> int:
    """An `empty` leaf has seen no rows, and holds the counts of the nearest node that has."""
    return ~(label | n_more << _N_MORE | empty << _EMPTY)


@inlined
def is_leaf(node: Record) -> bool:
    return bool(node.header < 0)


@inlined
def is_comparison(node: Record) -> bool:
    """Tell whether a node is a test of kind `THRESHOLD` or `EQUALS`."""
    return bool(node.header & (-1 << 31 | 2 << _KIND) == 0)


@inlined
def feature_of(node: Record) -> int:
    return int(node.header & ((1 << _KIND) - 1))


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
    return int(node.header >> _RARITY)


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
def first_count(leaf: Record) -> tuple[int, float]:
    return ~leaf.header & ((1 << _N_MORE) - 1), float_of(leaf.operand)


@inlined
def count_more(leaf: Record) -> int:
    """Count a leaf's further counts, from `link` on. There is one at least, if only of 0."""
    return int(~leaf.header >> _N_MORE & ((1 << (_EMPTY - _N_MORE)) - 1))


@inlined
def is_empty(leaf: Record) -> bool:
    return bool(~leaf.header >> _EMPTY)


@inlined
def weight_of(tree: Packed, leaf: Record, n_classes: int) -> float:
    second = tree.counts[unsigned(leaf.link)]
    weight = first_count(leaf)[1] + (second.amount if second.label < n_classes else 0.0)
    for i in range(1, count_more(leaf) if n_classes > 2 else 0):
        weight += tree.counts[unsigned(leaf.link + i)].amount
    return float(weight)
