"""C4.5's pruning as J48 does it: collapsing, error estimates and subtree raising.

If the data is *complete*, no row is ever divided. Growth has then left the rows partitioned, and a
raised branch keeps its own where they are. Using that saves up to a third of a fit.
"""

from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ..dataset import Dataset, Floats, Longs
from ..growing import workspace as w
from ..growing.nodes import add_children, count_classes, push_all_rows, push_branches, take_count
from ..growing.partition import NO_ROOM, copy_items, gather, partition
from ..growing.workspace import Workspace, has_room, pop, push
from ..jit import Record, Records, helper, inlined, kernel, record_type
from ..parameters import TOLERANCE, TreeParameters
from ..trees.statistics import errors_of
from ..trees.tree import EQUALS, LEAF, Tree, child_on, children_of, counts_of, make_leaf

#: A subtree is kept only if it makes this many fewer training errors than a leaf.
COLLAPSE_SLACK = 1e-3
#: The smaller tree wins unless it is estimated to make this many more errors.
PRUNE_SLACK = 0.1 + TOLERANCE
#: Added to the errors before their bound is taken.
CONTINUITY_CORRECTION = 0.5


class Pruning(NamedTuple):
    confidence: float
    z: float  #: the normal quantile of 1 - confidence
    raises: bool
    min_fraction: float
    missing_with_rest: bool
    is_complete: bool

    @classmethod
    def of(cls, params: TreeParameters, data: Dataset) -> "Pruning":
        confidence = float(np.float32(params.confidence))  # J48 holds it in single precision
        z = -NormalDist().inv_cdf(confidence) if 0 < confidence < 1 else 0.0
        rules = params.subtree_raising, params.min_fraction, params.missing_with_rest
        return cls(confidence, z, *rules, not data.has_missing)


#: What became of a node. `MOVED` is no verdict: the node was made anew from `source`.
KEPT, PRUNED, RAISED, MOVED = range(4)
#: A line of the log, with the errors estimated for each choice. `source` is the largest child.
EVENT = record_type(
    action="i8",
    node="i8",
    source="i8",
    **dict.fromkeys(("weight", "as_subtree", "as_leaf", "as_raised"), "f8"),
)
_LOG_BATCH = 4096


class Log(NamedTuple):
    """The latest events. In an ordinary fit it has no room, and nothing is written."""

    events: Records
    size: Longs  #: a single number


_NO_LOG = Log(np.empty(0, EVENT), np.zeros(1, np.int64))


@inlined
def _note(log: Log, action: int, node: int, source: int) -> Record:
    event = log.events[log.size[0]]
    event.action, event.node, event.source = action, node, source
    log.size[0] += 1
    return event


@helper
def collapse(space: Workspace) -> None:
    """Turn subtrees that do not lower the training error into leaves."""
    for index in range(space.cursor[0].n_nodes - 1, -1, -1):
        node = space.tree.nodes[index]
        space.notes[index].errors = as_leaf = errors_of(counts_of(space.tree, node))
        if node.kind != LEAF:
            space.notes[index].errors = as_subtree = _sum_of_children(space, node)
            if as_subtree >= as_leaf - COLLAPSE_SLACK:
                make_leaf(node)


@inlined
def _sum_of_children(space: Workspace, node: Record) -> float:
    errors = 0.0
    for child in range(*children_of(node)):
        errors += space.notes[child].errors
    return errors


@helper
def _upper_bound(weight: float, errors: float, z: float) -> float:
    """Return the upper Wilson bound on the errors."""
    if errors + CONTINUITY_CORRECTION >= weight:
        return max(weight, errors)
    rate = (errors + CONTINUITY_CORRECTION) / weight
    spread = np.sqrt(rate / weight - rate * rate / weight + z * z / (4 * weight * weight))
    return float(weight * (rate + z * z / (2 * weight) + z * spread) / (1 + z * z / weight))


@helper
def estimated_errors(weight: float, errors: float, pruning: Pruning) -> float:
    """Return the pessimistic estimate of a leaf's errors."""
    if weight < TOLERANCE:
        return 0.0
    if pruning.confidence > 0.5:
        return errors
    if errors >= 1:
        return _upper_bound(weight, errors, pruning.z)
    without_errors = weight * (1 - pruning.confidence ** (1 / weight))
    extra_for_one = _upper_bound(weight, 1.0, pruning.z) - 1
    return float(errors + without_errors + errors * (extra_for_one - without_errors))


def prune_by_errors(
    space: Workspace,
    data: Dataset,
    pruning: Pruning,
    report: Callable,
    events: list[Records] | None = None,
) -> Workspace:
    """Prune the tree; return the workspace, which may have been enlarged.

    `events`, if given, gets the log in batches.
    """
    log = _NO_LOG
    if events is not None:
        log = Log(np.zeros(_LOG_BATCH + len(space.rows.bins), EVENT), np.zeros(1, np.int64))
    while True:
        status = _prune(space, data, pruning, log)
        if events is not None:
            events.append(log.events[: log.size[0]].copy())
            log.size[0] = 0
        if status == w.FINISHED:
            return space
        if status == w.OUT_OF_ROOM:
            space = w.make_room(space)
        report()


@kernel
def _prune(space: Workspace, data: Dataset, pruning: Pruning, log: Log) -> int:
    """Prune the children of each node, and then the node; start at the root if no frame waits."""
    at, tree, work = space.cursor[0], space.tree, 0
    if at.n_frames == 0:
        push_all_rows(space, data.y, not pruning.is_complete)
        space.frames[0].free = len(data.y)
    while at.n_frames:
        if work > w.WORK_BUDGET or log.size[0] >= _LOG_BATCH:
            return w.PAUSED
        frame = space.frames[at.n_frames - 1]
        node, note = tree.nodes[frame.node], space.notes[frame.node]
        work += 16 * (frame.end - frame.start) + 32
        if node.kind != LEAF and not frame.is_descended:
            if not _descend(space, frame, data.X, pruning, log):
                return w.OUT_OF_ROOM
            continue

        as_leaf = estimated_errors(node.weight, errors_of(counts_of(tree, node)), pruning)
        as_subtree, as_raised, largest = np.inf, np.inf, -1
        if node.kind != LEAF:
            as_subtree, largest = _sum_of_children(space, node), _largest_child(tree, node)
            if pruning.raises and tree.nodes[largest].kind != LEAF:
                as_raised = _errors_if_raised(space, frame, largest, data.X, pruning)
                if as_raised == NO_ROOM:
                    return w.OUT_OF_ROOM
        action = KEPT
        if as_leaf <= min(as_subtree, as_raised) + PRUNE_SLACK:
            action = PRUNED
        elif as_raised <= as_subtree + PRUNE_SLACK:
            action = RAISED
        if len(log.events) and node.kind != LEAF:
            event = _note(log, action, frame.node, largest)
            event.weight, event.as_subtree = node.weight, as_subtree
            event.as_leaf, event.as_raised = as_leaf, as_raised

        if action == PRUNED:
            make_leaf(node)
            note.errors = as_leaf
        elif action == RAISED:
            _copy_test(tree.nodes[largest], node)
            frame.is_raised, frame.is_descended = True, False  # it is pruned again
            continue
        else:
            note.errors = as_subtree
        at.n_frames -= 1
    return w.FINISHED


@helper
def _largest_child(tree: Tree, node: Record) -> int:
    largest, largest_weight = node.first_child, 0.0
    for child in range(*children_of(node)):
        if tree.nodes[child].weight >= largest_weight - TOLERANCE:
            largest, largest_weight = child, tree.nodes[child].weight
    return int(largest)


@helper
def _copy_test(source: Record, target: Record) -> None:
    """Give a node the test and the children of another."""
    target.kind, target.feature, target.threshold = source.kind, source.feature, source.threshold
    target.first_child, target.n_children = source.first_child, source.n_children
    target.first_value, target.n_values = source.first_value, source.n_values
    target.missing_branch = source.missing_branch


@helper
def _partition(space: Workspace, frame: Record, X: Floats, pruning: Pruning) -> int:
    node = space.tree.nodes[frame.node]
    gather(space.rows, frame, X[:, node.feature])
    if pruning.missing_with_rest and frame.has_missing and node.kind == EQUALS:
        node.missing_branch = 1  # raised rows may be the first to lack the value
    n_branches = partition(space, frame, pruning.min_fraction, True)
    if n_branches > 0:
        frame.free = max(frame.free, space.rows.branches[n_branches - 1].end)
    return n_branches


@inlined
def _descend(space: Workspace, frame: Record, X: Floats, pruning: Pruning, log: Log) -> bool:
    """Push the frames of a node's children; tell whether there was room."""
    tree, node = space.tree, space.tree.nodes[frame.node]
    if pruning.is_complete and not frame.is_raised:
        if not has_room(space, node.n_children, 0):
            return False
        start = frame.start
        for child in range(*children_of(node)):
            start = push(space, frame, child, start, start + space.notes[child].n_rows).end
    else:
        n_branches, former = _partition(space, frame, X, pruning), children_of(node)
        if n_branches == NO_ROOM:
            return False
        branches = space.rows.branches
        if (
            n_branches < 2
            or branches[0].end == branches[0].start
            or branches[1].end == branches[1].start
        ):
            make_leaf(node)  # the fractions that it was grown on now go elsewhere
            return True
        # Raised rows may take branches that were empty, so the children are made anew.
        add_children(space, frame, n_branches)
        for child in range(*children_of(node)):
            old = child_on(tree, former[0], former[1], tree.nodes[child].branch)
            if old >= 0:
                _copy_test(tree.nodes[old], tree.nodes[child])
                if len(log.events):
                    _note(log, MOVED, child, old)
    frame.is_descended = True
    return True


@inlined
def _errors_if_raised(
    space: Workspace, parent: Record, largest: int, X: Floats, pruning: Pruning
) -> float:
    """Return the errors estimated for a child's subtree if it got all its parent's rows."""
    at, rows, tree, notes = space.cursor[0], space.rows, space.tree, space.notes
    if not has_room(space, 1, parent.free + parent.end - parent.start):
        return NO_ROOM
    errors, kept_start, n_kept, n_waiting = 0.0, parent.start, 0, at.n_frames
    if pruning.is_complete:
        errors, n_kept = notes[largest].errors, notes[largest].n_rows
        for child in range(tree.nodes[parent.node].first_child, largest):
            kept_start += notes[child].n_rows
    end = _copy_rows(rows, parent, parent.start, kept_start, parent.free)
    end = _copy_rows(rows, parent, kept_start + n_kept, parent.end, end)
    push(space, parent, largest, parent.free, end)

    while at.n_frames > n_waiting:
        frame = pop(space)
        if frame.start == frame.end:
            continue
        if frame.node >= 0 and tree.nodes[frame.node].kind != LEAF:
            frame.free = frame.start  # these rows are a copy, and the topmost
            n_branches, (first, last) = (
                _partition(space, frame, X, pruning),
                children_of(tree.nodes[frame.node]),
            )
            if n_branches == NO_ROOM:
                at.n_frames = n_waiting
                return NO_ROOM
            push_branches(space, frame, n_branches, 0)
            for b in range(n_branches):
                child = child_on(tree, first, last, rows.branches[b].number)
                space.frames[at.n_frames - n_branches + b].node = child
            if n_branches:
                continue
        count_classes(rows, frame)
        if pruning.is_complete and frame.node >= 0:
            errors -= notes[frame.node].errors
            kept = counts_of(tree, tree.nodes[frame.node])
            for i in range(len(kept)):
                rows.sums[kept[i].label] += kept[i].amount
        weight, heaviest, possible = 0.0, 0.0, counts_of(tree, tree.nodes[parent.node])
        for i in range(len(possible)):
            amount = take_count(rows, possible[i].label, False)
            weight, heaviest = weight + amount, max(heaviest, amount)
        errors += estimated_errors(weight, weight - heaviest, pruning)
    return errors


@inlined
def _copy_rows(rows: w.Rows, frame: Record, start: int, end: int, target: int) -> int:
    """Repeat some of a frame's rows higher on the stack; return where they end."""
    copy_items(rows.entries[start:end], rows.entries[target : target + end - start])
    if frame.has_fractions:
        copy_items(rows.fractions[start:end], rows.fractions[target : target + end - start])
    return target + end - start
