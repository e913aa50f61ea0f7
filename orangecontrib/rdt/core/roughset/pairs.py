"""Scoring features by the conflicts that they end, on a sample of the pairs still in conflict.

Shuffled rows are paired with the next row, then with the one after it, and so on. The conflicts
met on the way fill a pool of fixed size. A chosen feature empties part of the pool, and the walk
goes on from where it stopped, so a whole search looks at each pair once. Pairs that are in
conflict under all features are passed over: nothing can end them.
"""

import numpy as np

from ..dataset import Floats, Ints, Longs, Progress
from ..jit import helper, inlined, kernel
from .space import WORK_PER_CALL, Space, extend

_CHUNK = 256  # pairs tested side by side
_OFFSET, _POSITION, _N_POOLED, _N_APPLIED = range(4)
#: Bringing a pair nearer to the radius counts this little, and so only breaks ties.
_PARTIAL_CREDIT = 1e-9


class Conflicts:
    """The conflicts among shuffled `rows` that involve one of the first `n_asked`."""

    def __init__(self, space: Space, rows: Longs, n_asked: int, pool_size: int) -> None:
        self._space, self._rows, self._n_asked, self._pool_size = space, rows, n_asked, pool_size
        n_features = space.points.shape[1]
        self._chosen, self._n_chosen = np.empty(n_features, np.int64), 0
        self._columns = np.empty((n_features, len(rows)))  # filled as features are chosen
        self._labels = space.labels[rows]
        self._state = np.array([1, 0, 0, 0])
        self._pairs = np.empty((pool_size + _CHUNK, 2), np.int64)
        self._distances = np.empty(pool_size + 2 * _CHUNK)

    def add(self, feature: int) -> None:
        """Choose a feature."""
        self._chosen[self._n_chosen] = feature
        self._n_chosen += 1

    def scores(self, progress: Progress) -> Floats:
        """Return the share of conflicts that each feature would end; all 0 if none is left."""
        scores = np.zeros(len(self._chosen))
        while not _advance(
            *self._space,
            self._rows,
            self._n_asked,
            self._labels,
            self._columns,
            self._chosen[: self._n_chosen],
            self._state,
            self._pairs,
            self._distances,
            scores,
        ):
            self._report(progress)
        self._report(progress)
        return scores

    def _report(self, progress: Progress) -> None:
        offset = int(self._state[_OFFSET]) / len(self._rows)
        progress(2 * min(offset, 1 - offset) if offset < 1 else 1.0)


@kernel
def _advance(
    points: Floats,
    _: Ints,
    weights: Floats,
    metric: int,
    reach: float,
    rows: Longs,
    n_asked: int,
    labels: Ints,
    columns: Floats,
    chosen: Longs,
    state: Longs,
    pairs: Longs,
    distances: Floats,
    scores: Floats,
) -> bool:
    """Bring the pool up to date and score the features on it; False if it needs another call."""
    n_rows, n_pooled = len(rows), state[_N_POOLED]
    for f in range(state[_N_APPLIED], len(chosen)):
        feature, n_before, n_pooled = chosen[f], n_pooled, 0
        for i in range(n_rows):
            columns[f, i] = points[rows[i], feature]
        for p in range(n_before):
            a, b = pairs[p, 0], pairs[p, 1]
            distance = extend(distances[p], points[a, feature] - points[b, feature], metric)
            pairs[n_pooled, 0], pairs[n_pooled, 1], distances[n_pooled] = a, b, distance
            n_pooled += distance <= reach
    state[_N_APPLIED] = len(chosen)

    offset, start, work = state[_OFFSET], state[_POSITION], 0
    while offset < n_rows and n_pooled < len(pairs) - _CHUNK and work < WORK_PER_CALL:
        # Two offsets that add up to n_rows make one round, in which every row takes part.
        end = min(n_asked, n_rows - offset)
        size = min(_CHUNK, end - start)
        lanes = distances[len(pairs) : len(pairs) + size]
        work += (size + 32) * (len(chosen) + 1)
        if _measure(columns, len(chosen), labels, start, start + offset, lanes, metric, reach):
            for i in range(size):
                if lanes[i] <= reach:
                    a, b = rows[start + i], rows[start + i + offset]
                    pairs[n_pooled, 0], pairs[n_pooled, 1], distances[n_pooled] = a, b, lanes[i]
                    n_pooled += _can_end(points[a], points[b], metric, reach)
                    work += len(scores)
        start += size
        if start == end:
            start = 0
            if 2 * offset < n_rows:
                offset = n_rows - offset
            else:
                offset = n_rows - offset + 1 if 2 * offset > n_rows + 1 else n_rows
    state[_OFFSET], state[_POSITION], state[_N_POOLED] = offset, start, n_pooled
    if work >= WORK_PER_CALL:
        return False

    total = 0.0
    for p in range(n_pooled):
        first, second = points[pairs[p, 0]], points[pairs[p, 1]]
        weight, before = weights[pairs[p, 0]] * weights[pairs[p, 1]] + 1e-200, distances[p]
        partial = weight * _PARTIAL_CREDIT
        total += weight
        for f in range(len(scores)):
            after = extend(before, first[f] - second[f], metric)
            scores[f] += weight if after > reach else partial * ((after - before) / reach)
    for f in range(len(scores) if n_pooled else 0):
        scores[f] /= total
    for f in range(len(chosen)):
        scores[chosen[f]] = 0.0
    return True


@helper
def _measure(
    columns: Floats,
    n_chosen: int,
    labels: Ints,
    first: int,
    second: int,
    distances: Floats,
    metric: int,
    reach: float,
) -> bool:
    """Fill in the distances between two runs of rows, and tell whether any pair is in conflict."""
    first_labels, second_labels = labels[first:], labels[second:]
    for i in range(len(distances)):
        distances[i] = 0.0 if first_labels[i] != second_labels[i] else np.inf
    for f in range(n_chosen):
        left, right, n_near = columns[f, first:], columns[f, second:], 0
        for i in range(len(distances)):
            distance = extend(distances[i], left[i] - right[i], metric)
            distances[i] = distance
            n_near += distance <= reach
        if not n_near:
            return False
    return True


@inlined
def _can_end(first: Floats, second: Floats, metric: int, reach: float) -> bool:
    distance = 0.0
    for f in range(len(first)):
        distance = extend(distance, first[f] - second[f], metric)
        if distance > reach:
            return True
    return False
