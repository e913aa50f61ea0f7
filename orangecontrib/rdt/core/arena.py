"""The room in which one tree is grown and pruned.

Kernels neither allocate nor recurse. They keep their place in a stack of *frames*, and return to
Python when they lack room or have used up their *fuel*, so that any fit can be cancelled.
"""

from typing import NamedTuple

import numpy as np

from .dataset import Dataset, Floats, Ints
from .jit import inlined, unsigned
from .partition import Rows
from .tree import LEAF, MASKED_BRANCHES, MIXED, MULTIWAY, Record, Records, Tree, counts_at

#: Why a kernel returned.
FINISHED, OUT_OF_FUEL, OUT_OF_ROOM, STORE_FULL, GROWN = range(5)
#: Cells that a kernel may read in one call: some tens of milliseconds.
FUEL = 10_000_000

#: A node that waits for work, and its slice of the stack of rows.
FRAME = np.dtype(
    [
        *((name, "i8") for name in ("node", "start", "end", "depth", "step", "n_dead", "n_used")),
        ("listed_at", "i8"),  # where its part of the sorted lists starts, or may start
        ("feature", "i8"),  # LEAF until a test is chosen
        ("threshold", "f8"),
        *((name, "?") for name in ("weighted", "missing", "sorted")),
    ],
    align=True,
)
_USED = ("n_nodes", "n_counts", "n_frames")
_WANTED = (*_USED, "n_rows")
CURSOR = np.dtype(
    [
        *((name, "i8") for name in _USED),
        *((f"wanted_{name}", "i8") for name in _WANTED),
        *((name, "i8") for name in ("n_stored", "tree", "seed")),
        ("raised_errors", "f8"),
    ]
)


class Arena(NamedTuple):
    """A tree in the making."""

    tree: Tree
    errors: Floats  #: by node
    places: Ints  #: by node
    frames: Records
    cursor: Records  #: a single record


def make_arena(data: Dataset) -> Arena:
    """Return an empty arena."""
    n_nodes = 2 * min(len(data.y), 1 << 17)
    return Arena(
        Tree.empty(n_nodes, 2 * n_nodes + data.n_classes),
        np.empty(n_nodes),
        np.empty(n_nodes, np.int32),
        np.empty(256, FRAME),
        np.zeros(1, CURSOR),
    )


def enlarged(array: Records, wanted: int, factor: float = 2.0) -> Records:
    """Return `array`, or a copy whose last axis has ample room for `wanted` items."""
    if wanted <= array.shape[-1]:
        return array
    larger = np.empty((*array.shape[:-1], int(wanted * factor)), array.dtype)
    old = array.view(np.uint8)
    larger.view(np.uint8)[..., : old.shape[-1]] = old
    return larger


def make_room(arena: Arena, rows: Rows) -> tuple[Arena, Rows]:
    """Return the arena and the rows with the room that a kernel asked for."""
    n_nodes, n_counts, n_frames, n_rows = (arena.cursor[f"wanted_{name}"][0] for name in _WANTED)
    nodes, details, counts = arena.tree
    tree = Tree(enlarged(nodes, n_nodes), enlarged(details, n_nodes), enlarged(counts, n_counts))
    errors, places = enlarged(arena.errors, n_nodes), enlarged(arena.places, n_nodes)
    return (
        Arena(tree, errors, places, enlarged(arena.frames, n_frames), arena.cursor),
        rows._replace(
            entries=enlarged(rows.entries, n_rows, 1.25),
            fractions=enlarged(rows.fractions, n_rows, 1.25),
        ),
    )


@inlined
def has_room(arena: Arena, rows: Rows, n_children: int, n_rows: int) -> bool:
    """Tell whether a node can get its children, with `n_rows` on the stack; if not, ask."""
    at = arena.cursor[0]
    at.wanted_n_nodes = at.n_nodes + n_children
    at.wanted_n_counts = at.n_counts + n_children * len(rows.class_sizes)
    at.wanted_n_frames = at.n_frames + n_children
    at.wanted_n_rows = n_rows
    return bool(
        (at.wanted_n_nodes <= len(arena.tree.nodes))
        & (at.wanted_n_counts <= len(arena.tree.counts))
        & (at.wanted_n_frames <= len(arena.frames))
        & (n_rows <= len(rows.entries))
    )


@inlined
def add_leaf(
    arena: Arena, rows: Rows, parent: int, branch: Record, rest: bool, clear: bool
) -> None:
    """Append a leaf that takes the tallied counts or, if `rest`, what they leave of its parent.

    If `clear`, the tally is then set back to 0.
    """
    at, tree = arena.cursor[0], arena.tree
    possible, counts = counts_at(tree, parent), tree.counts[at.n_counts :]
    n_counts, total = 0, 0.0
    for i in range(len(possible)):
        label = unsigned(possible[i].label)
        weight = rows.class_weights[label] + rows.class_sizes[label]
        if rest:
            weight = possible[i].weight - weight
        if clear:
            rows.class_weights[label] = rows.class_sizes[label] = 0
        counts[unsigned(n_counts)].label, counts[unsigned(n_counts)].weight = label, weight
        n_counts += weight > 0
        total += weight
    node, detail = tree.nodes[unsigned(at.n_nodes)], tree.details[unsigned(at.n_nodes)]
    node.feature, node.threshold = LEAF, total
    node.child = counts[0].label if n_counts == 1 else MIXED
    detail.share, detail.branch, detail.n_children = branch.share, branch.number, 0
    detail.first_count, detail.n_counts = at.n_counts, n_counts
    at.n_nodes += 1
    at.n_counts += n_counts


@inlined
def adopt(
    arena: Arena, parent: int, feature: int, threshold: float, kind: int, branches: Records
) -> None:
    """Give a node its test, and as children the leaves that are appended next."""
    node = arena.tree.nodes[parent]
    node.feature, node.threshold, node.child = feature, threshold, arena.cursor[0].n_nodes
    arena.tree.details[parent].n_children = len(branches)
    if kind == MULTIWAY:
        mask = 1 << MASKED_BRANCHES
        for b in range(len(branches)):
            mask |= 1 << min(branches[b].number, MASKED_BRANCHES)
        node.threshold = mask


@inlined
def push(arena: Arena, node: int, start: int, end: int, weighted: bool, step: int) -> None:
    at = arena.cursor[0]
    frame = arena.frames[at.n_frames]
    frame.node, frame.step = node, step
    frame.start, frame.end, frame.weighted = start, end, weighted
    frame.feature = LEAF
    at.n_frames += 1
