"""Passing rows down a tree that already has its tests."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..dataset import Dataset, Floats, Ints, Longs
from ..jit import kernel
from ..progress import Progress, no_progress
from ..trees.forest import Forest
from ..trees.packed import Packed
from ..trees.statistics import entries_of, with_counts
from ..trees.tree import SQUARES, SUM, WEIGHT, Tree
from .bitmaps import BLOCK, fill_index
from .sweep import Sweep, list_start, make_sweep, plan_passes, sweep_block
from .traversal import Traversal, make_traversal, traverse

#: Fractions are rounded to multiples of 1 / this, whose sums are exact in any order.
_GRAIN = 2.0**26
_ROWS_PER_CALL = 1 << 15


class Arrivals(NamedTuple):
    """Rows, and the terminal nodes of a plain tree that they reach."""

    rows: Longs
    nodes: Longs  #: a leaf, or a test that has no child for the row
    fractions: Floats


def _arrivals(member: Forest, X: Floats, min_fraction: float) -> Iterator[tuple[slice, Arrivals]]:
    """Yield blocks of rows, and where in the packed tree those end up."""
    traversal, size = make_traversal(member.n_nodes), min(len(X), _ROWS_PER_CALL)
    tree = member.with_shares, member.n_values, member.has_only_numbers
    for start in range(0, max(1, len(X)), _ROWS_PER_CALL):
        block, room = X[start : start + _ROWS_PER_CALL], -1
        scratch = make_sweep(len(block), X.shape[1], 1), traversal
        while size > room:
            room = size + size // 4
            out = Arrivals(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room))
            size = _list(*tree, block, min_fraction, *scratch, out)
        yield slice(start, start + len(block)), Arrivals._make(part[:size] for part in out)


def route_rows(
    member: Forest, X: Floats, min_fraction: float, progress: Progress = no_progress
) -> tuple[Tree, Arrivals]:
    """Return the only tree of a forest, and where the rows of `X` end up in it."""
    (tree, node_at), parts = member.unpacked(0), []
    for block, (rows, nodes, fractions) in _arrivals(member, X, min_fraction):
        parts.append((block.start + rows, node_at[nodes], fractions))
        progress(block.start / max(1, len(X)))
    return tree, Arrivals._make(map(np.concatenate, zip(*parts, strict=True)))


def count_rows(
    member: Forest, data: Dataset, min_fraction: float, progress: Progress
) -> tuple[Tree, Tree]:
    """Return the only tree of a forest, and the same tests with the counts of `data`."""
    (tree, node_at), n_labels, parts = member.unpacked(0), data.n_labels, []
    # A table of nodes by labels is much faster, where it is no larger than the list of rows.
    table = np.zeros(member.n_nodes * n_labels * (member.n_nodes * n_labels <= len(data.y)))
    for block, (rows, nodes, fractions) in _arrivals(member, data.X, min_fraction):
        taken: slice | Longs = block
        amounts = data.weights[block]
        if len(rows) > len(amounts):  # otherwise they are whole and in order
            taken = block.start + rows
            amounts = data.weights[taken] * (np.rint(fractions * _GRAIN) / _GRAIN)
        cells = nodes * n_labels + data.y[taken]
        if len(data.targets):
            targets = data.targets[taken]
            cells = np.concatenate([cells + WEIGHT, cells + SUM, cells + SQUARES])
            amounts = np.concatenate([amounts, amounts * targets, amounts * targets**2])
        if len(table):
            np.add.at(table, cells, amounts)
        else:
            parts.append((cells, amounts))
        progress(block.start / len(data.y))
    parts.append((np.flatnonzero(table), table[table != 0]))
    cells, amounts = map(np.concatenate, zip(*parts, strict=True))
    entries = node_at[cells // n_labels], cells % n_labels, amounts
    return tree, with_counts(tree, entries, data.n_classes, n_labels, True)


def added(first: Tree, second: Tree, like: Forest) -> Tree:
    """Return the tests that two trees share, with the counts of both."""
    ours, theirs = entries_of(first), entries_of(second)
    owners, labels = np.append(ours[0], theirs[0]), np.append(ours[1], theirs[1])
    entries = owners, labels, np.append(ours[2], theirs[2])
    return with_counts(first, entries, like.n_classes, like.n_labels, False)


@kernel
def _list(
    tree: Packed,
    n_values: Ints,
    numeric: bool,
    X: Floats,
    min_fraction: float,
    sweep: Sweep,
    scratch: Traversal,
    out: Arrivals,
) -> int:
    """Write as many arrivals as fit; return how many there are."""
    swept = sweep.scratch[0]
    fill_index(X, n_values, sweep.centres, swept.values, swept.slot_of, sweep.bitmaps)
    n_passes, n = plan_passes(tree, sweep)[0], 0
    for start in range(0, len(X), BLOCK):
        rows = swept.starts[: min(BLOCK, len(X) - start)]
        sweep_block(sweep, n_passes, start, len(rows))
        for row in range(len(rows)):
            list_start(swept, row, start, row)
        while len(rows):
            n_rows, n_parts = traverse(tree, X, numeric, rows, min_fraction, scratch)
            for i in range(min(n_parts, len(out.rows) - n)):
                part = scratch.parts[i]
                out.rows[n + i], out.nodes[n + i] = part.row, part.node
                out.fractions[n + i] = part.fraction
            rows, n = rows[n_rows:], n + n_parts
    return n
