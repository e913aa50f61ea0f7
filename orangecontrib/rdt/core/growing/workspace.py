"""The buffers in which trees are grown and pruned.

Kernels neither allocate nor recurse. They keep their place in a stack of *frames*, and return to
Python when they lack room or have used up their work budget, so that any fit can be cancelled.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..dataset import Dataset, Floats, Ints, Longs
from ..jit import Record, Records, helper, inlined, record_type, unsigned
from ..trees.forest import Forest, empty_packed
from ..trees.packed import Packed
from ..trees.packing import PLACE, pack
from ..trees.tree import COUNT, NODE, Tree

#: Why a kernel returned.
FINISHED, PAUSED, OUT_OF_ROOM, STORE_FULL, GROWN = range(5)
#: Cells that a kernel may read in one call: some tens of milliseconds.
WORK_BUDGET = 10_000_000
_SMALL_MODEL, _FIRST_NODES = 1 << 21, 1 << 16  #: in nodes

#: A node that waits for work, and its slice of the stack of rows.
FRAME = record_type(
    n_rows="f8",  # counting fractions
    raw_weight="f8",  # without class weights
    **dict.fromkeys(("start", "end"), "i8"),
    free="i8",  # from where on the stack its rows may be written, if any is divided
    **dict.fromkeys(("node", "depth"), "i4"),
    n_dead="i4",  # features that cannot split it
    n_used="i4",  # distinct features on its path
    variant="i4",  # of the parameters that chose its test
    listed_at="i4",  # where its part of the sorted lists starts, or may start
    is_sorted="?",  # whether that part is filled
    is_pure="?",
    is_unique="?",  # whether no other tree is likely to have its rows in a node
    has_fractions="?",
    is_weighted="?",  # whether any row counts for other than 1
    has_missing="?",  # in the feature gathered last
    is_raised="?",  # whether pruning has moved it
    is_descended="?",  # whether pruning has been through its children
)
#: How far the work is. `wanted` is the room for nodes, counts, values, frames and rows.
CURSOR = record_type(
    **dict.fromkeys(
        ("tree", "n_stored", "n_frames", "n_nodes", "n_counts", "n_values", "seed"), "i8"
    ),
    wanted=("i8", 5),
)
#: A branch that rows take, and its slice of the stack.
BRANCH = record_type(number="i8", start="i8", end="i8", share="f8")
BIN = record_type(n_rows="i8", weight="f8", next="i8")
#: What pruning and `sum_targets` need of each node.
NOTE = record_type(errors="f8", start="u4", n_rows="i4")


class Rows(NamedTuple):
    """The stack of rows, and scratch for partitioning them."""

    entries: Longs
    fractions: Floats  #: beside `entries`, in the nodes that have any
    weights: Floats  #: by row, in a form of `statistics`
    sides: NDArray[np.uint16]  #: by row, the branch that it takes
    values: Floats  #: the tested feature, in the order of the node's rows
    spare: Longs
    branches: Records
    bins: Records  #: by branch number; 0 between uses
    class_sizes: Longs  #: the class histogram of unweighted rows; 0 between uses
    sums: Floats  #: the statistics of others; the same
    class_weights: Floats
    has_weights: bool  #: whether a whole row may count for other than 1
    sums_exactly: bool
    sums_later: bool  #: whether nodes are left without statistics until `sum_targets`


class Workspace(NamedTuple):
    """A tree in the making."""

    tree: Tree
    notes: Records  #: by node
    places: Records  #: scratch for packing
    frames: Records
    rows: Rows
    cursor: Records  #: a single record


class Store(NamedTuple):
    """The finished trees, as in `Forest`."""

    packed: Packed
    starts: Longs
    n_values: Ints


def make_workspace(data: Dataset, n_copies: int, is_random: bool = False) -> Workspace:
    """Return an empty workspace with room for so many copies of all rows."""
    n_rows, n_branches = len(data.y), max(2, data.most_values)
    n_copies += 2 * data.has_missing
    n_nodes = 2 * min(n_rows, 1 << 21)  # enlarging holds two copies; untouched room costs nothing
    is_numeric, has_weights = len(data.targets) > 0, data.has_weights
    rows = Rows(
        np.empty(n_copies * n_rows, np.int64),
        np.empty(n_copies * n_rows),
        np.column_stack([data.weights, data.targets]) if is_numeric else data.weights,
        np.empty(n_rows, np.uint16),
        np.empty(n_rows),
        np.empty(n_rows + 1, np.int64),
        np.empty(n_branches, BRANCH),
        np.zeros(n_branches, BIN),
        np.zeros(data.n_labels, np.int64),
        np.zeros(data.n_labels),
        data.class_weights,
        is_numeric or has_weights,
        data.sums_exactly,
        is_random and is_numeric and not (has_weights or data.has_missing),
    )
    counts, values = np.empty(4 * n_nodes + data.n_labels, COUNT), np.empty(n_branches, np.uint16)
    tree, notes = Tree(np.empty(n_nodes, NODE), counts, values), np.empty(n_nodes, NOTE)
    frames, cursor = np.empty(256, FRAME), np.zeros(1, CURSOR)
    return Workspace(tree, notes, np.empty(n_nodes, PLACE), frames, rows, cursor)


def _enlarged(array: Records, wanted: float, factor: float = 2.0) -> Records:
    if wanted <= len(array):
        return array
    larger = np.empty(int(wanted * factor), array.dtype)
    larger.view(np.uint8)[: array.nbytes] = array.view(np.uint8)
    return larger


def make_room(space: Workspace) -> Workspace:
    """Return the workspace with the room that a kernel asked for."""
    n_nodes, n_counts, n_values, n_frames, n_rows = space.cursor["wanted"][0].tolist()
    entries, fractions = (_enlarged(array, n_rows, 1.25) for array in space.rows[:2])
    return Workspace(
        Tree._make(map(_enlarged, space.tree, (n_nodes, n_counts, n_values))),
        _enlarged(space.notes, n_nodes),
        _enlarged(space.places, n_nodes),
        _enlarged(space.frames, n_frames),
        space.rows._replace(entries=entries, fractions=fractions),
        space.cursor,
    )


@inlined
def has_room(space: Workspace, n_children: int, n_rows: int) -> bool:
    """Tell whether a node can get its children, with `n_rows` on the stack; if not, ask."""
    at, tree = space.cursor[0], space.tree
    wanted = (
        at.n_nodes + n_children,
        at.n_counts + n_children * len(space.rows.class_sizes),
        at.n_values + len(space.rows.bins),  # for the next subset
        at.n_frames + n_children + 1,
        n_rows,
    )
    room = (
        len(tree.nodes),
        len(tree.counts),
        len(tree.values),
        len(space.frames),
        len(space.rows.entries),
    )
    for i in range(len(wanted)):
        if wanted[i] > room[i]:
            at.wanted[i] = wanted[i]
            return False
    return True


@inlined
def node_of(space: Workspace, frame: Record) -> Record:
    return space.tree.nodes[unsigned(frame.node)]


@inlined
def pop(space: Workspace) -> Record:
    """Take the top frame off the stack. It stays valid until the next `pop`."""
    at = space.cursor[0]
    at.n_frames -= 1
    space.frames[-1] = space.frames[unsigned(at.n_frames)]
    return space.frames[-1]


@inlined
def push(space: Workspace, like: Record, node: int, start: int, end: int) -> Record:
    """Put a frame on the stack that has the other fields of `like`, and return it."""
    at = space.cursor[0]
    space.frames[unsigned(at.n_frames)] = like
    frame = space.frames[unsigned(at.n_frames)]
    frame.node, frame.start, frame.end = node, start, end
    at.n_frames += 1
    return frame


def make_store(data: Dataset, n_trees: int, keeps_shares: bool) -> Store:
    """Return a store with room for a small model, or for enough trees to foresee a large one."""
    n_nodes = 2 * len(data.y) * n_trees
    n_nodes = n_nodes if n_nodes <= _SMALL_MODEL else _FIRST_NODES
    packed = empty_packed(n_nodes, n_nodes, n_nodes, keeps_shares)
    return Store(packed, np.zeros((n_trees + 1, 3), np.int64), data.n_values)


def expected_sizes(store: Store, n_grown: int) -> Floats:
    """Return the length of each packed array, if the other trees are like the first."""
    sizes = store.starts[n_grown] * ((len(store.starts) - 1) / n_grown)
    return np.append(sizes, sizes[0] * (len(store.packed.shares) > 0))


def enlarged_store(store: Store, sizes: Floats) -> Store:
    """Return the store with ample room for `sizes`. What is never touched costs no memory."""
    arrays = zip(store.packed.arrays(), sizes + (sizes > 0), strict=True)
    return store._replace(packed=Packed._make(_enlarged(*pair, 1.3) for pair in arrays))


def stored_forest(store: Store, data: Dataset) -> Forest:
    """Return the trees of a full store, giving back the room that they did not need."""
    sizes = store.starts[-1].tolist()
    for array, size in zip(store.packed.arrays(), sizes + sizes[:1], strict=True):
        array.resize(min(size, len(array)), refcheck=False)
    return Forest(store.packed, store.starts, store.n_values, data.n_classes, data.n_labels)


@helper
def store_tree(space: Workspace, store: Store, sizes: Floats) -> bool:
    """Move the finished tree to `store`, once for each of the plan's `sizes`, if it fits."""
    at, full = space.cursor[0], store.packed
    for i in range(len(sizes)):
        at.n_stored = at.tree * len(sizes) + i + 1
        first, end = store.starts[at.n_stored - 1], store.starts[at.n_stored]
        nodes, shares = full.nodes[first[0] :], full.shares[first[0] :]
        room = Packed(nodes, full.counts[first[1] :], full.values[first[2] :], shares)
        used = pack(space.tree, space.places, store.n_values, len(space.rows.sums), sizes[i], room)
        end[0], end[1], end[2] = first[0] + used[0], first[1] + used[1], first[2] + used[2]
        if used[0] > len(nodes) or used[1] > len(room.counts) or used[2] > len(room.values):
            return False
    at.tree, at.n_nodes = at.tree + 1, 0
    return True
