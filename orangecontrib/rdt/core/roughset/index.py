"""A k-d tree that tells, for many candidate features at once, which rows they free of conflicts.

A row is searched for once under the chosen features. Each leaf within reach is tried against the
candidates that are still in doubt, and one conflict settles a candidate. A row that turns out to
have few conflicts keeps a list of them, and is never searched for again.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..dataset import Floats, Ints, Longs, Progress
from ..jit import helper, inlined, kernel
from .space import WORK_PER_CALL, Space, extend

Mask = NDArray[np.bool_]

_LEAF_ROWS = 64
_LANES = 32  # leaves are read in whole multiples of this, which suits vector instructions
_SAMPLE_ROWS = 16  # of a node, to choose its split
_START, _END, _CHILD, _LABEL = range(4)  # a leaf has child 0
_MIXED = -1
_UNLISTED = -1


class _Index(NamedTuple):
    rows: Longs  #: in tree order; a node is a slice of these
    features: Longs  #: the chosen ones, then the candidates
    nodes: Ints  #: nodes x 4; siblings are side by side
    boxes: Floats  #: nodes x features x (low, high); unbounded where a value is missing
    columns: Floats  #: features x rows, in tree order and padded
    labels: Ints  #: in tree order and padded


def empty_lists(n_rows: int, length: int) -> Ints:
    """Return room for each row's number of conflicts, followed by up to `length` of them."""
    return np.full((n_rows, 1 + length), _UNLISTED, np.int32)


def mark_freed(
    space: Space,
    rows: Longs,
    asked: Mask,
    chosen: Longs,
    candidates: Longs,
    freed: Mask,
    progress: Progress,
    lists: Ints | None = None,
) -> None:
    """Set `freed[row, c]` if the row has no conflict under `chosen` plus `candidates[c]`.

    Conflicts are sought among `rows`, for those of them that are `asked`. What is set already is
    taken as known, and so are `lists` from a call under some of `chosen`; they are updated.
    """
    index = _build(space, rows, np.concatenate((chosen, candidates)), len(chosen), progress)
    n_features = len(index.features)
    point, distances = np.empty(n_features), np.empty(_LEAF_ROWS)
    doubts, stack = np.empty(n_features, np.int64), np.empty(len(index.nodes) + 1, np.int64)
    lists = empty_lists(len(asked), 0) if lists is None else lists
    done = 0
    while done < len(rows):
        done = _search(space, index, asked, freed, lists, done, point, distances, doubts, stack)
        progress(done / len(rows))


def _build(space: Space, rows: Longs, features: Longs, n_chosen: int, progress: Progress) -> _Index:
    rows = rows.copy()
    nodes = np.empty((2 * len(rows), 4), np.int32)
    nodes[0] = 0, len(rows), 0, _MIXED
    done, n_nodes = 0, 1
    while done < n_nodes and len(rows) > _LEAF_ROWS:
        done, n_nodes = _split_nodes(space, rows, features, n_chosen, nodes, done, n_nodes)
        progress(0.0)
    index = _Index(
        rows,
        features,
        nodes[:n_nodes],
        np.empty((n_nodes, len(features), 2)),
        np.zeros((len(features), len(rows) + _LANES)),
        np.zeros(len(rows) + _LANES, np.int32),
    )
    while n_nodes := _fill_nodes(space, index, n_nodes):
        progress(0.0)
    return index


@kernel
def _split_nodes(
    space: Space, rows: Longs, features: Longs, n_chosen: int, nodes: Ints, node: int, n_nodes: int
) -> tuple[int, int]:
    """Split nodes from `node` on, for a while. Return the next node and the number of nodes."""
    work = 0
    while node < n_nodes and work < WORK_PER_CALL:
        start, end = nodes[node, _START], nodes[node, _END]
        if end - start > _LEAF_ROWS:
            middle = start + _split(space, rows[start:end], features, n_chosen)
            nodes[node, _CHILD] = n_nodes
            nodes[n_nodes, _START], nodes[n_nodes, _END] = start, middle
            nodes[n_nodes + 1, _START], nodes[n_nodes + 1, _END] = middle, end
            nodes[n_nodes, _CHILD] = nodes[n_nodes + 1, _CHILD] = 0
            n_nodes += 2
            work += 8 * (end - start) + _SAMPLE_ROWS * len(features)
        node += 1
    return node, n_nodes


@helper
def _split(space: Space, rows: Longs, features: Longs, n_chosen: int) -> int:
    """Reorder `rows` into two parts, and return the size of the first."""
    points, labels = space.points, space.labels
    stride = len(rows) // _SAMPLE_ROWS
    # A large class gets a subtree of its own, which its rows then skip as a whole.
    label, n_alike = labels[rows[0]], 0
    for i in range(_SAMPLE_ROWS):
        n_alike += labels[rows[i * stride]] == label
    by_class = _SAMPLE_ROWS // 3 <= n_alike < _SAMPLE_ROWS

    feature, threshold, widest = features[0], 0.0, -1.0
    for position in range(0 if by_class else len(features)):
        column, spread, total = features[position], 0.0, 0.0
        previous = points[rows[-1], column]
        for i in range(_SAMPLE_ROWS):
            value = points[rows[i * stride], column]
            term = extend(0.0, value - previous, space.metric)
            spread += term if term < 4 * space.reach else 4 * space.reach
            total += value
            previous = value
        if position >= n_chosen:  # a candidate prunes only for the rows that it is in doubt for
            spread /= len(features) - n_chosen
        if spread > widest:
            feature, threshold, widest = column, total / _SAMPLE_ROWS, spread
    if threshold != threshold:  # set the missing values apart first
        threshold = np.inf

    n_first = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[i] = rows[n_first]
        rows[n_first] = row
        n_first += labels[row] == label if by_class else points[row, feature] <= threshold
    return n_first if 0 < n_first < len(rows) else len(rows) // 2


@kernel
def _fill_nodes(space: Space, index: _Index, node: int) -> int:
    """Fill in the nodes before `node`, last first, for a while. Return how many are left."""
    nodes, boxes = index.nodes, index.boxes
    work = 0
    while node > 0 and work < WORK_PER_CALL:
        node -= 1
        start, end, child = nodes[node, _START], nodes[node, _END], nodes[node, _CHILD]
        if child:
            label = nodes[child, _LABEL]
            nodes[node, _LABEL] = label if label == nodes[child + 1, _LABEL] else _MIXED
            for f in range(len(index.features)):
                first, second = boxes[child, f, 0], boxes[child + 1, f, 0]
                boxes[node, f, 0] = first if first < second else second
                first, second = boxes[child, f, 1], boxes[child + 1, f, 1]
                boxes[node, f, 1] = first if first > second else second
            continue
        nodes[node, _LABEL] = space.labels[index.rows[start]]
        for i in range(start, end):
            index.labels[i] = space.labels[index.rows[i]]
            if index.labels[i] != nodes[node, _LABEL]:
                nodes[node, _LABEL] = _MIXED
        for f in range(len(index.features)):
            low, high = np.inf, -np.inf
            for i in range(start, end):
                value = space.points[index.rows[i], index.features[f]]
                index.columns[f, i] = value
                if value != value:
                    low, high = -np.inf, np.inf
                low = value if value < low else low
                high = value if value > high else high
            boxes[node, f, 0], boxes[node, f, 1] = low, high
        work += 16 * (end - start) * len(index.features)
    return node


@kernel
def _search(
    space: Space,
    index: _Index,
    asked: Mask,
    freed: Mask,
    lists: Ints,
    position: int,
    point: Floats,
    distances: Floats,
    doubts: Longs,
    stack: Longs,
) -> int:
    """Answer for the rows from `position` on, for a while. Return the next position."""
    nodes, boxes, metric, reach = index.nodes, index.boxes, space.metric, space.reach
    n_chosen = len(point) - freed.shape[1]
    work, last_leaf = 0, 0
    while position < len(index.rows) and work < 4 * WORK_PER_CALL:
        row, label = index.rows[position], index.labels[position]
        position += 1
        if not asked[row]:
            continue
        n_doubts = 0
        for f in range(len(point)):
            point[f] = index.columns[f, position - 1]
            doubts[n_doubts] = f
            n_doubts += f >= n_chosen and not freed[row, f - n_chosen]

        conflicts, n_listed, n_stacked = lists[row, 1:], 0, 0
        if lists[row, 0] != _UNLISTED:
            listed, left = conflicts[: lists[row, 0]], doubts[:n_doubts]
            n_listed, n_doubts = _try_list(space, index.features, listed, point, n_chosen, left)
            work += len(listed) * len(point)
        else:  # the previous row is close by, so the leaf that settled it is tried first
            stack[0], stack[1], n_stacked = 0, last_leaf, 2 if last_leaf else 1
            n_listed = 0 if len(conflicts) else _UNLISTED
        tried_first = last_leaf
        while n_stacked and n_doubts:
            n_stacked -= 1
            node = stack[n_stacked]
            child = nodes[node, _CHILD]
            if child:
                # While every conflict is being listed, the candidates must not prune.
                pruning = doubts[: n_doubts if n_listed == _UNLISTED else 0]
                near = far = np.inf
                if nodes[child, _LABEL] != label and child != tried_first:
                    near = _to_box(boxes[child], point, n_chosen, pruning, metric)
                if nodes[child + 1, _LABEL] != label and child + 1 != tried_first:
                    far = _to_box(boxes[child + 1], point, n_chosen, pruning, metric)
                swap = far < near
                stack[n_stacked] = child + 1 - swap
                n_stacked += (near if swap else far) <= reach
                stack[n_stacked] = child + swap
                n_stacked += (far if swap else near) <= reach
                work += 8 * (n_chosen + n_doubts)
            else:
                start, size = nodes[node, _START], nodes[node, _END] - nodes[node, _START]
                lanes = distances[: (size + _LANES - 1) // _LANES * _LANES]
                labels = index.labels[start:]
                for i in range(len(lanes)):
                    lanes[i] = 0.0 if (labels[i] != label) & (i < size) else np.inf
                work += _LEAF_ROWS * (n_chosen + n_doubts)
                n_near = _measure(index.columns, start, lanes, point[:n_chosen], metric, reach)
                if not n_near:
                    continue
                if n_listed == _UNLISTED or n_listed + n_near > len(conflicts):
                    n_listed = _UNLISTED
                else:
                    for i in range(size):
                        if lanes[i] <= reach:
                            conflicts[n_listed] = index.rows[start + i]
                            n_listed += 1
                n_before, left = n_doubts, doubts[:n_doubts]
                n_doubts = _try_leaf(index.columns, start, lanes, point, left, metric, reach)
                if n_doubts < n_before:
                    last_leaf = node
        lists[row, 0] = _UNLISTED if n_stacked else n_listed
        for i in range(n_doubts):
            freed[row, doubts[i] - n_chosen] = True
    return position


@inlined
def _to_box(box: Floats, point: Floats, n_chosen: int, doubts: Longs, metric: int) -> float:
    """Return the least distance to the box under the chosen features and any one in doubt."""
    distance, least = 0.0, np.inf if len(doubts) else 0.0
    for f in range(n_chosen):
        distance = extend(distance, _outside(box[f, 0], box[f, 1], point[f]), metric)
    for i in range(len(doubts)):
        f = doubts[i]
        gap = _outside(box[f, 0], box[f, 1], point[f])
        least = gap if gap < least else least
    return extend(distance, least, metric)


@inlined
def _outside(low: float, high: float, value: float) -> float:
    below, above = low - value, value - high
    gap = below if below > above else above
    return gap if gap > 0.0 else 0.0


@inlined
def _measure(
    columns: Floats, start: int, distances: Floats, point: Floats, metric: int, reach: float
) -> int:
    """Add the chosen features to the distances of a leaf's rows, and count those within reach."""
    n_near = len(distances)
    for f in range(len(point)):
        column, value, n_near = columns[f, start:], point[f], 0
        for i in range(len(distances)):
            distance = extend(distances[i], column[i] - value, metric)
            distances[i] = distance
            n_near += distance <= reach
        if not n_near:
            break
    return n_near


@inlined
def _try_list(
    space: Space, features: Longs, listed: Ints, point: Floats, n_chosen: int, doubts: Longs
) -> tuple[int, int]:
    """Drop the rows now out of reach and the doubts that the others settle; count what is left."""
    n_listed, n_doubts = 0, len(doubts)
    for i in range(len(listed)):
        other, distance = space.points[listed[i]], 0.0
        for f in range(n_chosen):
            distance = extend(distance, other[features[f]] - point[f], space.metric)
        if distance <= space.reach:
            listed[n_listed] = listed[i]
            n_listed += 1
            n_before, n_doubts = n_doubts, 0
            for d in range(n_before):
                f = doubts[n_doubts] = doubts[d]
                n_doubts += (
                    extend(distance, other[features[f]] - point[f], space.metric) > space.reach
                )
    return n_listed, n_doubts


@inlined
def _try_leaf(
    columns: Floats,
    start: int,
    distances: Floats,
    point: Floats,
    doubts: Longs,
    metric: int,
    reach: float,
) -> int:
    """Drop the doubts that a row of the leaf settles, and return how many are left."""
    n_left = 0
    for d in range(len(doubts)):
        f = doubts[d]
        column, value, n_near = columns[f, start:], point[f], 0
        for i in range(len(distances)):
            n_near += extend(distances[i], column[i] - value, metric) <= reach
        doubts[n_left] = f
        n_left += n_near == 0
    return n_left
