"""From the members' leaves to class probabilities."""

from typing import NamedTuple

import numpy as np

from ..dataset import Floats, Ints, Longs, read_only
from ..jit import Record, Records, helper, inlined, kernel, unsigned
from ..lowlevel.intrinsics import either, stay_apart, trailing_zeros
from ..lowlevel.vectors import add_pair
from ..trees import packed as p
from ..trees.forest import Forest
from ..trees.packed import Packed, tree_at
from .bitmaps import BLOCK, fill_index
from .sweep import Sweep, list_start, make_sweep, plan_passes, sweep_block
from .traversal import NO_SHARES, WORD, Traversal, make_traversal, traverse

#: Probabilities closer than this are tied, and the first class wins.
TIE = 1e-9


class Voting(NamedTuple):
    """How trees answer, and how their answers are combined."""

    weights: Floats  #: of the trees
    pseudo_counts: Floats  #: by class, what every leaf gets beside its own counts
    min_fractions: Floats  #: by tree; a smaller fraction of a row follows the heaviest branch
    majority: bool = False

    @classmethod
    def plain(cls, n_trees: int, n_classes: int, pseudo_count: float = 0.0) -> "Voting":
        """Return the mean of the leaves' frequencies."""
        return cls(np.ones(n_trees), np.full(n_classes, float(pseudo_count)), np.zeros(n_trees))


def predict(forest: Forest, X: Floats, voting: Voting) -> Floats:
    """Return the weighted mean of the trees' probabilities or votes. Numbers are in `SUM`."""
    if X.shape[1] != len(forest.n_values):  # kernels check no bounds
        raise ValueError(f"Expected rows of {len(forest.n_values)} features, not {X.shape[1]}.")
    width = max(forest.n_labels, 2)  # slots add to two labels at once
    out, own = np.zeros((len(X), width)), np.zeros((len(X) * voting.majority, width))
    scratch = make_sweep(len(X), X.shape[1], forest.n_trees), make_traversal(forest.most_nodes), own
    rest = forest.starts, forest.n_values, forest.has_only_numbers, X, voting, *scratch, out
    if not _predict(forest.as_known, *rest):
        out[:] = own[:] = 0
        _predict(forest.with_shares, *rest)
    return out if width == forest.n_labels else out[:, :1].copy()


def winners(probabilities: Floats) -> Longs:
    """Return the most probable class of each row, or of the only one."""
    found = np.empty(probabilities.shape[:-1], np.int64)
    _find_winners(read_only(probabilities.reshape(-1, probabilities.shape[-1])), found.reshape(-1))
    return found


@inlined
def _winner(shares: Floats, tie: float) -> int:
    highest, best = -np.inf, 0
    for label in range(len(shares)):
        highest = max(highest, shares[label])
    for label in range(len(shares) - 1, -1, -1):
        best = either(shares[label] >= highest - tie, label, best)
    return best


@kernel
def _find_winners(probabilities: Floats, found: Longs) -> None:
    for row in range(len(found)):
        found[row] = _winner(probabilities[row], TIE)


@helper
def _add_leaves(
    tree: Packed, parts: Records, n: int, weight: float, padding: float, n_classes: int, out: Floats
) -> None:
    """Add to each of `n` rows the frequencies in the leaves of its parts, times `weight`."""
    stay_apart()
    for first in range(np.uint64(n)):
        part, sums = parts[first], out[parts[first].row]
        while True:
            leaf, index = tree.nodes[part.node], part.next
            (label, amount), (other, more) = p.count_at(tree, leaf, 0), p.count_at(tree, leaf, 1)
            scale = weight * part.fraction / (p.weight_of(tree, leaf, n_classes) + padding)
            i = p.n_counts_of(tree, leaf) - 1 if n_classes > 1 else 1  # no sum of squares
            while i > 1:
                (further, count), i = p.count_at(tree, leaf, i), i - 1
                sums[unsigned(further)] += scale * count
            sums[unsigned(label)] += scale * amount
            sums[unsigned(other)] += scale * more
            if index == 0:
                break
            part = parts[index]


@helper
def _close_slots(
    tree: Packed, swept: Record, n_ends: int, weight: float, padding: float, n_classes: int
) -> None:
    """Work out once what swept leaves add, if only to two adjacent labels, as most do."""
    stay_apart()
    for i in range(np.uint64(n_ends)):
        slot = swept.slots[swept.ends[i]]
        leaf = tree.nodes[slot.node]
        if p.is_leaf(leaf) and (p.n_counts_of(tree, leaf) == 2) | (n_classes == 1):
            (label, amount), (other, more) = p.count_at(tree, leaf, 0), p.count_at(tree, leaf, 1)
            scale = weight / (p.weight_of(tree, leaf, n_classes) + padding)
            if 0 < label == n_classes - 1:  # it has no next label
                label, other, amount, more = label - 1, label, 0.0, amount
            if (other == label + 1) | (more == 0):
                slot.open, slot.label = False, label
                slot.first, slot.second = scale * amount, scale * more


@helper
def _add_slots(swept: Record, first_row: int, out: Floats, n: int) -> int:
    """Add to a block's rows what their slots give; list those in open slots after `n` others."""
    stay_apart()
    # Slots are read ahead of the writes, for which some processors would wait at every row.
    slot, coming = swept.slots[swept.slot_of[0]], swept.slots[swept.slot_of[1]]
    label = slot.label
    for start in range(0, len(out), WORD):
        end, are_open = min(start + WORD, len(out)), 0  # a bit for each row
        for row in range(np.uint64(start), np.uint64(end)):
            later, next_label = swept.slots[swept.slot_of[row + np.uint64(2)]], coming.label
            are_open = 2 * are_open + slot.open
            add_pair(out[row], label, (slot.first, slot.second))
            slot, coming, label = coming, later, next_label
        while are_open:
            list_start(swept, n, first_row, end - 1 - trailing_zeros(are_open))
            n += 1
            are_open &= are_open - 1
    return n


@inlined
def _cast_votes(own: Floats, weight: float, out: Floats) -> None:
    """Give each row's vote to the class that leads in `own`, and clear that."""
    for row in range(len(own)):
        out[row, _winner(own[row], TIE * weight)] += weight
        for label in range(own.shape[1]):
            own[row, label] = 0.0


@inlined
def _normalise(sums: Floats, total: float, pseudo_counts: Floats, smoothing: float) -> None:
    found = 0.0
    for label in range(len(pseudo_counts)):
        found += sums[label]
    # What is left belongs to the pseudo-counts, or to trees that have seen no rows.
    left = total - found if total - found > TIE * total else 0.0
    for label in range(len(pseudo_counts) if left else 0):
        share = pseudo_counts[label] / smoothing if smoothing else 1 / len(pseudo_counts)
        sums[label] += left * share
    for label in range(len(sums)):
        sums[label] /= found + left


@kernel
def _predict(
    trees: Packed,
    starts: Longs,
    n_values: Ints,
    numeric: bool,
    X: Floats,
    voting: Voting,
    sweep: Sweep,
    scratch: Traversal,
    own: Floats,
    out: Floats,
) -> bool:
    """Fill `out`, all 0, unless that needs shares that `trees` lack; tell which."""
    weights, pseudo_counts, min_fractions, majority = voting
    n_classes, smoothing, total = len(pseudo_counts), 0.0, 0.0
    swept = sweep.scratch[0]
    fill_index(X, n_values, sweep.centres, swept.values, swept.slot_of, sweep.bitmaps)
    for label in range(n_classes):
        smoothing += pseudo_counts[label]
    padding = max(smoothing, 1e-300)  # a leaf may have no weight
    for member in range(len(weights)):
        tree, weight = tree_at(trees, starts, member), weights[member]
        if weight == 0:
            continue
        n_passes, n_ends = plan_passes(tree, sweep)
        _close_slots(tree, swept, n_ends, weight, padding, n_classes)
        sums, total, n_open = own if majority else out, total + weight, 0
        for start in range(0, len(X), BLOCK):
            end = min(start + BLOCK, len(X))
            sweep_block(sweep, n_passes, start, end - start)
            n_open = _add_slots(swept, start, sums[start:end], n_open)
            if n_open < BLOCK // 2 and end < len(X):  # a few rows would keep the processor idle
                continue
            rows, n_open = swept.starts[:n_open], 0
            while len(rows):
                n_rows, n_parts = traverse(tree, X, numeric, rows, min_fractions[member], scratch)
                if n_parts == NO_SHARES:
                    return False
                _add_leaves(tree, scratch.parts, n_rows, weight, padding, n_classes, sums)
                rows = rows[n_rows:]
        _cast_votes(own, weight, out)
    for row in range(len(out)):
        _normalise(out[row], total, pseudo_counts, smoothing)
    return True
