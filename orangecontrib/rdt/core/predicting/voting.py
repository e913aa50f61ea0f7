"""From the members' leaves to class probabilities."""

from typing import NamedTuple

import numpy as np

from ..dataset import Floats, Ints, Longs, read_only
from ..jit import Record, Records, helper, inlined, kernel, unsigned
from ..lowlevel.intrinsics import either, stay_apart
from ..trees import packed as p
from ..trees.forest import Forest
from ..trees.packed import Packed, tree_at
from .bitmaps import BLOCK
from .sweep import Sweep, make_sweep, plan_passes, prepare, sweep_block
from .traversal import NO_SHARES, Traversal, make_traversal, traverse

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
    """Return the weighted mean of the trees' probabilities, or of their votes."""
    if X.shape[1] != len(forest.n_values):  # kernels check no bounds
        raise ValueError(f"Expected rows of {len(forest.n_values)} features, not {X.shape[1]}.")
    own = np.zeros((min(len(X), BLOCK) * voting.majority, forest.n_labels))
    scratch = make_sweep(len(X), X.shape[1], forest.n_trees), make_traversal(forest.most_nodes), own
    out, rest = np.zeros((len(X), forest.n_labels)), (forest.starts, forest.n_values, X, voting)
    if not _predict(forest.as_known, *rest, *scratch, out):
        out[:] = own[:] = 0
        _predict(forest.with_shares, *rest, *scratch, out)
    return out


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
        index, sums = unsigned(first), out[parts[first].row]
        while True:
            leaf = tree.nodes[parts[index].node]
            scale = weight * parts[index].fraction / (p.weight_of(tree, leaf, n_classes) + padding)
            (label, amount), second = p.first_count(leaf), tree.counts[unsigned(leaf.link)]
            sums[unsigned(label)] += scale * amount
            sums[second.label] += scale * second.amount
            more = p.count_more(leaf) - 1
            while more:
                count, more = tree.counts[unsigned(leaf.link + more)], more - 1
                sums[count.label] += scale * count.amount
            index = parts[index].next
            if index == 0:
                break


@helper
def _close_slots(
    tree: Packed, slots: Records, weight: float, padding: float, n_classes: int
) -> None:
    """Work out once what swept leaves of one or two counts add; that can halve the time."""
    stay_apart()
    for i in range(len(slots)):
        slot, leaf = slots[i], tree.nodes[slots[i].node]
        slot.labels[0], slot.labels[1], slot.amounts[0], slot.amounts[1] = 0, n_classes - 1, 0, 0
        if p.is_leaf(leaf) and p.count_more(leaf) == 1:
            scale = weight / (p.weight_of(tree, leaf, n_classes) + padding)
            (label, amount), second = p.first_count(leaf), tree.counts[unsigned(leaf.link)]
            slot.open, slot.labels[0], slot.amounts[0] = False, label, scale * amount
            # Adding to one cell twice would make the processor wait.
            slot.labels[1] = either(second.label == label, n_classes - 1, second.label)
            slot.amounts[1] = scale * second.amount


@helper
def _add_slots(swept: Record, out: Floats) -> None:
    stay_apart()
    for row in range(np.uint64(len(out))):
        slot, sums = swept.slots[swept.slot_of[row]], out[row]
        sums[slot.labels[0]] += slot.amounts[0]
        sums[slot.labels[1]] += slot.amounts[1]


@inlined
def _cast_votes(own: Floats, weight: float, out: Floats) -> None:
    """Give each row's vote to the class that leads in `own`, and clear that."""
    for row in range(len(out)):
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
        sums[label] += left * (
            pseudo_counts[label] / smoothing if smoothing else 1 / len(pseudo_counts)
        )
    for label in range(len(sums) if found + left != 1 else 0):
        sums[label] /= found + left


@kernel
def _predict(
    trees: Packed,
    starts: Longs,
    n_values: Ints,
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
    numeric = prepare(n_values, X, sweep)
    for label in range(n_classes):
        smoothing += pseudo_counts[label]
    padding = max(smoothing, 1e-300)  # a leaf may have no weight
    for member in range(len(weights)):
        tree, weight = tree_at(trees, starts, member), weights[member]
        if weight == 0:
            continue
        n_passes, swept = plan_passes(tree, sweep), sweep.scratch[0]
        _close_slots(tree, swept.slots[: 2 * n_passes + 1], weight, padding, n_classes)
        total += weight
        for start in range(0, len(X), BLOCK):
            block = X[start : start + BLOCK]
            sums = own[: len(block)] if majority else out[start : start + BLOCK]
            rows = swept.starts[: sweep_block(sweep, n_passes, start, len(block))]
            if len(rows) < len(block):
                _add_slots(swept, sums)
            while len(rows):
                n_rows, n_parts = traverse(
                    tree, block, numeric, rows, min_fractions[member], scratch
                )
                if n_parts == NO_SHARES:
                    return False
                _add_leaves(tree, scratch.parts, n_rows, weight, padding, n_classes, sums)
                rows = rows[n_rows:]
            if majority:
                _cast_votes(own, weight, out[start : start + BLOCK])
    for row in range(len(out)):
        _normalise(out[row], total, pseudo_counts, smoothing)
    return True
