"""From a plain tree to the packed form, and back."""

import numpy as np

from ..dataset import Floats, Ints, Longs
from ..jit import Record, Records, bits_of, helper, inlined, kernel, record_type, unsigned
from ..lowlevel.intrinsics import trailing_zeros
from . import packed as p
from .packed import MASK_BITS, MAX_RARITY, RARITY_STEPS, Packed, listed_values, tree_at
from .tree import EQUALS, EVERY_BRANCH, LEAF, MULTIWAY, SUBSET, Tree, counts_of, make_leaf

#: A node that waits to be packed: its two indices, and the nearest node above it that holds rows.
PLACE = record_type(plain="i4", packed="i4", source="i4")


@inlined
def _pack_leaf(counts: Records, empty: bool, out: Packed, index: int, n_counts: int) -> int:
    """Write a leaf; return the new number of further counts, which stays 0 for two classes."""
    n_more = max(0, len(counts) - 1) * (n_counts > 0)
    if index < len(out.nodes) and n_counts + n_more <= len(out.counts):
        leaf, label, amount = out.nodes[index], 0, 0.0
        if len(counts):
            label, amount = int(counts[0].label), counts[0].amount
        if n_counts:
            leaf.header = p.leaf_header(n_counts * (n_more > 0), label, max(1, n_more))
        else:
            second = counts[len(counts) - 1].amount if label or len(counts) > 1 else 0.0
            leaf.header, amount = p.two_class_header(second), 0.0 if label else amount
        leaf.operand = p.leaf_operand(amount, empty)
        for i in range(n_more):
            out.counts[n_counts + i] = counts[i + 1]
    return n_counts + n_more


@inlined
def _value_at(tree: Tree, node: Record, index: int) -> int:
    if node.kind == SUBSET:
        return int(tree.values[node.first_value + index])
    return int(tree.nodes[node.first_child + index].branch)


@helper
def _pack_set(tree: Tree, node: Record, out: Packed, n_values: int) -> tuple[int, int]:
    """Return the operand of a test on a set of values, and the new number of listed values."""
    size, mask = node.n_values if node.kind == SUBSET else node.n_children, 0
    if _value_at(tree, node, size - 1) < MASK_BITS:
        for i in range(size):
            mask |= 1 << _value_at(tree, node, i)
        return mask, n_values
    if n_values + size < len(out.values):
        out.values[n_values] = size
        for i in range(size):
            out.values[n_values + 1 + i] = _value_at(tree, node, i)
    return n_values, n_values + 1 + size


@inlined
def _rarity(node: Record, listed: bool, root_weight: float) -> int:
    if listed | (node.kind == SUBSET) | (node.kind == EQUALS) & (node.threshold >= MASK_BITS):
        return MAX_RARITY
    # A float's bits are close to its logarithm.
    rarity = ((bits_of(root_weight) - bits_of(node.weight)) >> 32) * RARITY_STEPS >> 20
    return min(max(rarity, 0), MAX_RARITY)


@helper
def pack(
    tree: Tree, places: Records, n_declared: Ints, n_labels: int, min_split: float, out: Packed
) -> tuple[int, int, int]:
    """Pack what pruning left of a tree, down to the nodes of `min_split`; `places` is scratch.

    The order of the nodes depends only on the tests, so trees with the same tests can be merged.
    Return the numbers of nodes, counts and values. Unless `out` has as many, it is not valid.
    """
    places[0].plain, places[0].packed, places[0].source, n_waiting = 0, 0, 0, 1
    n_nodes, n_counts, n_values = 1, int(n_labels != 2), 0
    if n_counts and len(out.counts):
        out.counts[0].label, out.counts[0].amount = 0, 0.0
    while n_waiting:
        n_waiting -= 1
        place = places[unsigned(n_waiting)]
        old, new = unsigned(place.plain), unsigned(place.packed)
        node = tree.nodes[old]
        if new < len(out.shares):
            out.shares[new] = node.share
        source = old if node.n_counts else unsigned(place.source)
        counts, leaf = counts_of(tree, tree.nodes[source]), int(new)
        if (node.kind != LEAF) & (node.weight >= min_split):
            operand, former = bits_of(node.threshold), n_values
            if node.kind > EQUALS:
                operand, n_values = _pack_set(tree, node, out, n_values)
            default = (node.kind == MULTIWAY) and node.n_children < n_declared[node.feature]
            if new < len(out.nodes):
                test, listed = out.nodes[new], n_values > former
                rarity = _rarity(node, listed, tree.nodes[0].weight)
                test.header = p.test_header(node, n_nodes, listed, default, rarity)
                test.operand = operand
            for child in range(node.first_child, node.first_child + node.n_children):
                place = places[unsigned(n_waiting)]
                place.plain, place.packed, place.source = child, n_nodes, source
                n_nodes, n_waiting = n_nodes + 1, n_waiting + 1
            if not default:
                continue
            leaf, n_nodes = n_nodes, n_nodes + 1
            if leaf < len(out.shares):
                out.shares[leaf] = 0.0
        n_counts = _pack_leaf(counts, source != old, out, leaf, n_counts)
    return n_nodes, n_counts, n_values


@kernel
def pack_tree(
    tree: Tree, places: Records, n_declared: Ints, n_labels: int, out: Packed
) -> tuple[int, int, int]:
    """Call `pack` from Python."""
    return pack(tree, places, n_declared, n_labels, 0.0, out)


@kernel
def find_shares(trees: Packed, starts: Longs, n_classes: int) -> None:
    """Fill `trees.shares` with each node's share of the weight of its siblings."""
    for member in range(len(starts) - 1):
        tree = tree_at(trees, starts, member)
        for index in range(len(tree.nodes) - 1, -1, -1):
            node, weight = tree.nodes[index], 0.0  # a node keeps this until its parent's turn
            if p.is_leaf(node):
                weight = 0.0 if p.is_empty(node) else p.weight_of(tree, node, n_classes)
            else:
                children = tree.shares[p.link_of(node) :][: p.count_children(tree, node)]
                for i in range(len(children)):
                    weight += children[i]
                for i in range(len(children)):
                    children[i] = children[i] / weight if weight else 1 / len(children)
                if p.has_default(node):
                    tree.shares[p.link_of(node) + len(children)] = 0.0
            tree.shares[index] = weight
        tree.shares[0] = 1.0


@kernel
def unpack(
    tree: Packed, out: Tree, node_at: Longs, owners: Longs, labels: Longs, amounts: Floats
) -> tuple[int, int, int]:
    """Write the plain nodes, and list the leaves' counts; return how many nodes, values and counts.

    `node_at`, all 0, gets the plain node of each packed one; for a default leaf, that of its test.
    """
    n_nodes, n_values, n_counts = 0, 0, 0
    for index in range(len(tree.nodes)):
        source = tree.nodes[index]
        if node_at[index] < 0:
            node_at[index] = ~node_at[index]
        else:
            node_at[index], n_nodes = n_nodes, n_nodes + 1
        if not p.is_leaf(source) and p.has_default(source):
            node_at[p.link_of(source) + p.count_children(tree, source)] = ~node_at[index]
    for index in range(len(tree.nodes)):
        source, node = tree.nodes[index], out.nodes[node_at[index]]
        if not node.n_children:  # otherwise this is its default leaf
            make_leaf(node)
            node.share, node.missing_branch = tree.shares[index], EVERY_BRANCH
        if p.is_leaf(source):
            for i in range(0 if p.is_empty(source) else p.n_counts_of(tree, source)):
                label, amount = p.count_at(tree, source, i)
                owners[n_counts], labels[n_counts] = node_at[index], label
                amounts[n_counts] = amount
                n_counts += amount != 0
            continue
        node.kind, node.feature = p.kind_of(source), p.feature_of(source)
        node.missing_branch = p.missing_branch_of(source)
        node.first_child, node.n_children = (
            node_at[p.link_of(source)],
            p.count_children(tree, source),
        )
        for i in range(node.n_children):
            out.nodes[node.first_child + i].branch = i
        if node.kind <= EQUALS:
            node.threshold = p.threshold_of(source)
            continue
        node.first_value, mask = n_values, source.operand
        for i in range(p.count_values(tree, source)):
            value = int(listed_values(tree, source)[i]) if p.is_listed(source) else -1
            if value < 0:
                value, mask = trailing_zeros(mask), mask & (mask - 1)
            if node.kind == MULTIWAY:
                out.nodes[node.first_child + i].branch = value
            else:
                out.values[n_values] = value
                n_values += 1
        node.n_values = n_values - node.first_value
    return n_nodes, n_values, n_counts


@kernel
def count_subset_values(tree: Packed) -> int:
    """Count the values that `unpack` will write."""
    total = np.int64(0)
    for index in range(len(tree.nodes)):
        node = tree.nodes[index]
        if not p.is_leaf(node) and p.kind_of(node) == SUBSET:
            total += p.count_values(tree, node)
    return int(total)
