"""C4.5's pruning as J48 does it: collapsing, error estimates and subtree raising.

Rows that are all *whole*, with no weights and no missing values, allow two shortcuts. Growth left
them dealt to their leaves. And a raised branch keeps its own rows where they are, so only the other
branches' rows need to be sent down it.
"""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from .arena import (
    FINISHED,
    FUEL,
    OUT_OF_FUEL,
    OUT_OF_ROOM,
    Arena,
    add_leaf,
    adopt,
    has_room,
    make_room,
    push,
)
from .dataset import Dataset, Floats, Ints
from .jit import helper, kernel
from .partition import (
    Rows,
    copy_items,
    deal_rows,
    gather,
    give_missing_to_rest,
    halve,
    is_halved,
    join_rest,
    load_all,
    route,
    tally,
)
from .rule import TOLERANCE
from .tree import LEAF, Records, Tree, child_on, children_of, counts_at, kind_of, weigh

#: A subtree is kept only if it makes this many fewer training errors than a leaf.
COLLAPSE_SLACK = 1e-3
#: The smaller tree wins unless it is estimated to make this many more errors.
PRUNE_SLACK = 0.1 + TOLERANCE

# What a frame asks for.
_START = 0
_VISIT = 1  # deal the node's rows to its children afresh, and prune those
_COMPARE = 2  # the children are pruned: send all the node's rows down its largest branch
_TRY = 3  # add what a subtree would get wrong on these rows to `raised_errors`
_DECIDE = 4
_ENTER = 5  # prune the children, to which whole rows are already dealt


@helper
def collapse(tree: Tree, errors: Floats) -> None:
    """Turn subtrees that do not lower the training error into leaves."""
    for index in range(len(errors) - 1, -1, -1):
        node = tree.nodes[index]
        errors[index] = as_leaf = weigh(counts_at(tree, index))[1]
        if node.feature != LEAF:
            errors[index] = 0.0
            for child in range(*children_of(tree, index)):
                errors[index] += errors[child]
            if errors[index] >= as_leaf - COLLAPSE_SLACK:
                node.feature = LEAF


@helper
def _upper_bound(weight: float, errors: float, z: float) -> float:
    """Return the upper Wilson bound on the errors, with a correction for continuity."""
    if errors + 0.5 >= weight:
        return max(weight, errors)
    rate = (errors + 0.5) / weight
    spread = np.sqrt(rate / weight - rate * rate / weight + z * z / (4 * weight * weight))
    return float(weight * (rate + z * z / (2 * weight) + z * spread) / (1 + z * z / weight))


@helper
def _estimate(counts: Records, confidence: float, z: float) -> float:
    """Return the pessimistic estimate of a leaf's errors."""
    weight, errors = weigh(counts)
    if weight < TOLERANCE:
        return 0.0
    if confidence > 0.5:
        return errors
    if errors >= 1:
        return _upper_bound(weight, errors, z)
    without_errors = weight * (1 - confidence ** (1 / weight))
    extra_for_one = _upper_bound(weight, 1.0, z) - 1
    return float(errors + without_errors + errors * (extra_for_one - without_errors))


@helper
def _largest_child(tree: Tree, first: int, last: int) -> int:
    largest, largest_weight = first, 0.0
    for child in range(first, last):
        weight = weigh(counts_at(tree, child))[0]
        if weight >= largest_weight - TOLERANCE:
            largest, largest_weight = child, weight
    return largest


@helper
def _copy_test(tree: Tree, source: int, target: int) -> None:
    """Give a node the test and the children of another."""
    tree.nodes[target] = tree.nodes[source]
    tree.details[target].n_children = tree.details[source].n_children


@helper
def _copy_rows(rows: Rows, start: int, end: int, weighted: bool, target: int) -> int:
    """Repeat some rows higher on the stack, where they can be dealt; return where they end."""
    copy_items(rows.entries[start:end], rows.entries[target : target + end - start])
    if weighted:
        copy_items(rows.fractions[start:end], rows.fractions[target : target + end - start])
    return target + end - start


@helper
def _size_of(tree: Tree, first: int, last: int) -> int:
    """Return the number of whole rows in some siblings."""
    size = 0.0
    for child in range(first, last):
        size += weigh(counts_at(tree, child))[0]
    return int(size)


def prune_by_errors(
    arena: Arena,
    rows: Rows,
    whole: bool,
    data: Dataset,
    tests: Ints,
    rules: Records,
    report: Callable[[], object],
) -> tuple[Arena, Rows]:
    """Prune by the first rule; return the arena and the rows, which may have been enlarged."""
    confidence = float(np.float32(rules[0]["confidence"]))  # J48 holds it in single precision
    z = -NormalDist().inv_cdf(confidence)
    arena.frames["step"][0], arena.cursor["n_frames"] = _START, 1
    while status := _prune(arena, rows, whole, data, tests, rules, confidence, z):
        if status == OUT_OF_ROOM:
            arena, rows = make_room(arena, rows)
        report()
    return arena, rows


@kernel
def _prune(
    arena: Arena,
    rows: Rows,
    whole: bool,
    data: Dataset,
    tests: Ints,
    rules: Records,
    confidence: float,
    z: float,
) -> int:
    at, tree, errors, fuel = arena.cursor[0], arena.tree, arena.errors, FUEL
    rule = rules[0]
    raising, min_fraction = rule.subtree_raising, rule.min_fraction
    while at.n_frames:
        if fuel < 0:
            return OUT_OF_FUEL
        frame = arena.frames[at.n_frames - 1]
        if frame.step == _START:
            at.n_frames = 0
            weighted = not whole and load_all(rows, data.y)
            push(arena, 0, 0, len(data.y), weighted, _ENTER if whole else _VISIT)
        index, start, end, step = frame.node, frame.start, frame.end, frame.step
        node, size = tree.nodes[index], end - start
        fuel -= 4 * size + 32
        if node.feature == LEAF:  # only the root: other leaves are estimated as they are dealt
            break
        kind, (first, last) = kind_of(tests[node.feature], node.threshold), children_of(tree, index)

        if step == _ENTER:
            if not has_room(arena, rows, last - first, 0):
                return OUT_OF_ROOM
            frame.step = _COMPARE
            for child in range(first, last):
                end = start + _size_of(tree, child, child + 1)
                if tree.nodes[child].feature == LEAF:
                    errors[child] = _estimate(counts_at(tree, child), confidence, z)
                else:
                    push(arena, child, start, end, False, _ENTER)
                start = end
            continue

        if step == _COMPARE or step == _DECIDE:  # noqa: SIM109
            largest = _largest_child(tree, first, last)
            if step == _COMPARE and raising and tree.nodes[largest].feature != LEAF:
                top = len(data.y) if whole else end
                if not has_room(arena, rows, 1, top + size):
                    return OUT_OF_ROOM
                frame.step, at.raised_errors = _DECIDE, errors[largest] if whole else 0.0
                kept_start = kept_end = end
                if whole:
                    kept_start = start + _size_of(tree, first, largest)
                    kept_end = end - _size_of(tree, largest + 1, last)
                sent_end = _copy_rows(rows, start, kept_start, frame.weighted, top)
                sent_end = _copy_rows(rows, kept_end, end, frame.weighted, sent_end)
                push(arena, largest, top, sent_end, frame.weighted, _TRY)
                continue
            as_raised = at.raised_errors if step == _DECIDE else np.inf
            as_leaf = _estimate(counts_at(tree, index), confidence, z)
            errors[index] = 0.0
            for child in range(first, last):
                errors[index] += errors[child]
            if as_leaf <= min(errors[index], as_raised) + PRUNE_SLACK:
                node.feature, errors[index] = LEAF, as_leaf
            elif as_raised <= errors[index] + PRUNE_SLACK:
                _copy_test(tree, largest, index)
                frame.step = _VISIT
                continue
            at.n_frames -= 1
            continue

        frame.missing = gather(rows.entries[start:end], data.X[:, node.feature], rows.values)[2]
        joined = join_rest(rows, frame, kind, rule)
        halved, weighted = is_halved(frame, kind), False
        branches = rows.branches[
            : 2 if halved else route(rows, frame, kind, node.threshold, min_fraction)
        ]
        base = end if step == _VISIT and not whole else start
        n_dealt = size if halved else branches[len(branches) - 1].end
        if not has_room(arena, rows, len(branches), base + n_dealt):
            return OUT_OF_ROOM
        if base == end:
            _copy_rows(rows, start, end, frame.weighted, end)
        frame.start, frame.end, frame.sorted = base, base + size, False
        if halved:
            halve(rows, frame, kind, node.threshold)
        else:
            weighted = deal_rows(rows, frame, branches)
        if joined:
            give_missing_to_rest(branches)
        if step == _VISIT:
            # Raised rows may take branches that were empty, so the children are made anew.
            frame.start, frame.end, frame.step = start, end, _COMPARE
            adopt(arena, index, node.feature, node.threshold, kind, branches)
        else:
            at.n_frames -= 1
        for b in range(len(branches)):
            branch = branches[b]
            if step == _TRY and branch.start == branch.end:
                continue
            old = child_on(tree.details, first, last, branch.number)
            is_leaf, child = old < 0 or tree.nodes[old].feature == LEAF, old
            is_weighted = weighted
            if step == _VISIT or is_leaf:
                child = at.n_nodes
                is_weighted = tally(rows, base + branch.start, base + branch.end, weighted)[1]
                if whole and step == _TRY and old >= 0:
                    at.raised_errors -= errors[old]
                    kept = counts_at(tree, old)
                    for i in range(len(kept)):
                        rows.class_weights[kept[i].label] += kept[i].weight
                add_leaf(arena, rows, index if step == _VISIT else 0, branch, False, True)
            if not is_leaf:
                _copy_test(tree, old, child)
                push(arena, child, base + branch.start, base + branch.end, is_weighted, step)
                continue
            errors[child] = _estimate(counts_at(tree, child), confidence, z)
            if step == _TRY:
                at.raised_errors += errors[child]
                at.n_nodes, at.n_counts = child, tree.details[child].first_count
    at.n_frames = 0
    return FINISHED
