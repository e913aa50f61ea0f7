"""Making nodes, with the statistics of their rows."""

from ..dataset import Ints
from ..encoding.entries import CLASS_BITS, class_of
from ..jit import Record, Records, helper, inlined, unsigned
from ..trees.tree import SQUARES, SUM, WEIGHT, children_of, counts_of, make_leaf
from .partition import divides
from .statistics import add_to_node, have_one_target, is_numeric, sums_of
from .workspace import Rows, Workspace, node_of, push

# What a leaf takes of the histogram: all; all, leaving it filled; or what it leaves of the parent.
_ALL, _KEEP, _REST = range(3)
_N_SUMS = SQUARES + 1


@helper
def push_all_rows(space: Workspace, y: Ints, afresh: bool) -> None:
    """Push the root's frame. Unless `afresh`, the rows stay in the order that they have."""
    for row in range(len(y) * afresh):
        space.rows.entries[row] = (row << CLASS_BITS) | y[row]
    root, space.cursor[0].n_frames = space.frames[0], 1
    root.node, root.start, root.end, root.free, root.depth = 0, 0, len(y), 0, 0
    root.n_dead, root.n_used, root.listed_at, root.is_sorted = 0, 0, 0, False
    root.has_fractions, root.is_weighted = False, space.rows.has_weights
    root.is_unique = root.is_raised = root.is_descended = False


@inlined
def count_classes(rows: Rows, frame: Record) -> float:
    """Add a frame's rows to the class histogram, and clear those of its flags that do not hold.

    Return the number of rows, with fractions counted as such.
    """
    entries = rows.entries[unsigned(frame.start) : unsigned(frame.end)]
    if not frame.is_weighted:
        for i in range(len(entries)):
            rows.class_sizes[class_of(entries[i])] += 1
        return float(len(entries))
    fractions = rows.fractions[frame.start : frame.end if frame.has_fractions else 0]
    frame.is_pure = add_to_node(rows.sums, entries, fractions, rows.weights)
    n_rows, has_fractions = float(len(entries) - len(fractions)), False
    for i in range(len(fractions)):
        n_rows += fractions[i]
        has_fractions |= fractions[i] != 1
    frame.has_fractions, frame.is_weighted = has_fractions, has_fractions | rows.has_weights
    return n_rows


@inlined
def take_count(rows: Rows, label: int, keeps: bool) -> float:
    """Return a class's weight in the histogram, and clear it unless it `keeps` it."""
    amount = rows.sums[label] + rows.class_sizes[label]
    if not keeps:
        rows.sums[label] = rows.class_sizes[label] = 0
    return float(amount)


@inlined
def _fill_leaf(space: Workspace, frame: Record, possible: Records, take: int) -> Record:
    """Make the frame's node a leaf with the counts in the histogram, which are among `possible`."""
    at, rows, node = space.cursor[0], space.rows, node_of(space, frame)
    counts, numeric = space.tree.counts[unsigned(at.n_counts) :], is_numeric(rows.weights)
    n_counts, weight = 0, 0.0
    for i in range(len(possible)):
        label = unsigned(possible[i].label)
        amount = take_count(rows, label, take == _KEEP)
        amount = possible[i].amount - amount if take == _REST else amount
        counts[unsigned(n_counts)].label, counts[unsigned(n_counts)].amount = label, amount
        n_counts += (amount != 0) | numeric
        weight += 0.0 if numeric and label != WEIGHT else amount
    make_leaf(node)
    node.first_count, node.n_counts, node.weight = at.n_counts, n_counts, weight
    at.n_counts += n_counts
    if not numeric:  # such trees are never pruned by their errors
        space.notes[unsigned(frame.node)].n_rows = frame.end - frame.start
    frame.is_pure = frame.is_pure if numeric else n_counts < 2
    if len(rows.class_weights):
        weight = 0.0
        for i in range(n_counts):
            weight += counts[i].amount / rows.class_weights[counts[i].label]
    frame.raw_weight = weight
    return node


@helper
def add_root(space: Workspace) -> None:
    """Start a tree with a leaf for the only frame."""
    at, frame = space.cursor[0], space.frames[0]
    every_label = space.tree.counts[: len(space.rows.sums)]
    for label in range(len(every_label)):
        every_label[label].label = label
    at.n_nodes, at.n_counts, at.n_values = 1, 0, 0
    frame.n_rows = count_classes(space.rows, frame)
    root = _fill_leaf(space, frame, every_label, _ALL)
    root.branch, root.share = 0, 1.0
    space.notes[0].start, space.notes[0].n_rows = 0, frame.end


@inlined
def push_branches(space: Workspace, parent: Record, n_branches: int, first_node: int) -> None:
    """Push a frame for each branch that `parent` was just partitioned into."""
    branches, is_divided = space.rows.branches, divides(parent, node_of(space, parent))
    for b in range(n_branches):
        frame = push(space, parent, first_node + b, branches[b].start, branches[b].end)
        frame.depth += 1
        frame.listed_at += frame.is_sorted * (frame.start - branches[0].start)
        frame.has_fractions |= is_divided
        frame.is_weighted |= is_divided


@inlined
def _leave_unsummed(space: Workspace, frame: Record, branch: int) -> None:
    """Make a leaf of whole rows. A random test needs no sums; this saves a fifth of a fit."""
    at, node, note = space.cursor[0], node_of(space, frame), space.notes[unsigned(frame.node)]
    make_leaf(node)
    note.start, note.n_rows, node.branch = frame.start, frame.end - frame.start, branch
    node.first_count, node.n_counts = at.n_counts, _N_SUMS
    at.n_counts += _N_SUMS
    node.weight = frame.raw_weight = frame.n_rows = note.n_rows
    frame.is_pure = have_one_target(space.rows.entries, frame, space.rows.weights)


@helper
def sum_targets(space: Workspace) -> None:
    """Give each node of a finished tree its statistics: those of its rows, or of its children."""
    rows, (nodes, counts, _) = space.rows, space.tree
    for index in range(space.cursor[0].n_nodes - 1, -1, -1):
        node, note = nodes[unsigned(index)], space.notes[unsigned(index)]
        total = squares = 0.0
        if node.n_children == 0:
            entries = rows.entries[note.start : note.start + note.n_rows]
            total, squares = sums_of(entries, rows.fractions[:0], rows.weights)[1:3]
        for i in range(*children_of(node)):
            child = nodes[unsigned(i)]
            total += counts[unsigned(child.first_count + SUM)].amount
            squares += counts[unsigned(child.first_count + SQUARES)].amount
            child.share = child.weight / node.weight
        for label, amount in (WEIGHT, node.weight), (SUM, total), (SQUARES, squares):
            count = counts[unsigned(node.first_count + label)]
            count.label, count.amount = label, amount


@inlined
def add_children(space: Workspace, parent: Record, n_branches: int) -> None:
    """Give a node that was just partitioned a leaf for each branch, and push their frames."""
    at, rows, node = space.cursor[0], space.rows, node_of(space, parent)
    node.first_child, node.n_children = at.n_nodes, n_branches
    possible, is_divided = counts_of(space.tree, node), divides(parent, node)
    frames = space.frames[unsigned(at.n_frames) :]
    push_branches(space, parent, n_branches, at.n_nodes)
    at.n_nodes += n_branches
    if is_numeric(rows.weights) and rows.sums_later:
        for b in range(n_branches):
            _leave_unsummed(space, frames[b], rows.branches[b].number)
        return
    # Where counts subtract exactly, the larger of two children need not be counted.
    is_halved = (n_branches == 2) & rows.sums_exactly & (not (parent.has_fractions | is_divided))
    smaller = int(is_halved & (frames[0].end - frames[0].start > parent.end - frames[0].end))
    for i in range(n_branches):
        frame, branch = frames[unsigned(i ^ smaller)], rows.branches[unsigned(i ^ smaller)]
        take = _ALL if not is_halved else _REST if i else _KEEP
        frame.n_rows = frame.end - frame.start if take == _REST else count_classes(rows, frame)
        child = _fill_leaf(space, frame, possible, take)
        child.branch = branch.number
        child.share = branch.share if branch.share else child.weight / max(node.weight, 1e-300)
