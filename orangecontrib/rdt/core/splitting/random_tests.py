"""Completely random tests (Fan, Wang, Yu and Ma, 2003)."""

from typing import NamedTuple

import numpy as np

from ..dataset import Dataset, Floats, Ints, Longs
from ..growing.partition import gather
from ..growing.workspace import Workspace, node_of
from ..jit import Record, bits_of, float_of, inlined, unsigned
from ..lowlevel.hashing import uniform
from ..lowlevel.intrinsics import either
from ..trees.tree import EQUALS, MULTIWAY
from .scanning import retire
from .tests import RANDOM_DIGITS, kind_for, point_between, set_test, tidy

#: After so many relevant features that do not vary in the node, the draws are even.
_RELEVANT_TRIES = 4
#: In a table of more cells than the processor's cache holds, a node with under 1 / 8 of the rows
#: reads them whole: they stay cached for its subtree, as scattered cells of columns would not.
_CACHED_CELLS, _SPARSE = 1 << 19, 8


class Features(NamedTuple):
    """The features as the node at work sees them."""

    order: Ints  #: the dead ones first
    used: Ints  #: the distinct ones on the path
    place: Ints  #: by feature, where it stands in `used`, if it does
    guide: Longs  #: where to start looking for a point in the cumulative relevance


def make_features(n_features: int, relevance: Floats) -> Features:
    """Return scratch, with a guide table (Chen and Asau, 1974) if features have any relevance."""
    size, scratch = 8 << len(relevance).bit_length(), np.zeros((3, n_features), np.int32)
    guide = np.zeros(1, np.int64)
    if len(relevance) > 1:
        guide = relevance.searchsorted(np.arange(size) / size, "right")
    return Features(scratch[0], scratch[1], scratch[2], guide)


@inlined
def _first_from(values: Floats, low: float, high: float, share: float) -> float:
    """Return the first of the nominal `values` from a point on the way from `low` to `high`."""
    point, found = low + int(share * (high - low + 1)), bits_of(high)
    for i in range(len(values) if low < point < high else 0):  # the bits of codes are in order
        found = either(
            (values[i] >= point) & (bits_of(values[i]) < found), bits_of(values[i]), found
        )
    return float_of(found) if point > low else low


@inlined
def _drawn_by(cumulative: Floats, guide: Longs, point: float) -> int:
    found = guide[unsigned(int(point * len(guide)))]
    while cumulative[unsigned(found)] <= point:
        found += 1
    return unsigned(found)


@inlined
def choose_at_random(
    space: Workspace,
    frame: Record,
    features: Features,
    data: Dataset,
    by_feature: Floats,
    relevance: Floats,
    params: Record,
) -> None:
    """Give the node a test on a random feature that varies in it, if any does; gather that."""
    order, size, cursor, X = features.order, frame.end - frame.start, space.cursor[0], data.X
    by_row = (X.size > _CACHED_CELLS) & (size * _SPARSE < len(X))
    by_relevance = params.relevance_share > 0 and uniform(cursor) < params.relevance_share
    n_tries = _RELEVANT_TRIES * by_relevance
    while frame.n_dead < len(order):
        if n_tries:
            index, n_tries = -1, n_tries - 1
            feature = _drawn_by(relevance, features.guide, uniform(cursor))
        else:
            index = frame.n_dead + int(uniform(cursor) * (len(order) - frame.n_dead))
            feature = unsigned(order[unsigned(index)])
        place = unsigned(features.place[feature])
        is_new = not ((place < frame.n_used) & (features.used[place] == feature))
        kind, low, high = kind_for(data.n_values[feature], params), np.inf, -np.inf
        if frame.n_used < params.max_path_features if is_new else params.reuse_numeric:
            if by_row:
                low, high = gather(space.rows, frame, X[:, feature])
            else:
                low, high = gather(space.rows, frame, by_feature[feature])
        varies = low < high or (
            low == high and frame.has_missing and params.missing_with_rest and kind == EQUALS
        )
        if index >= 0 and not (varies and kind != MULTIWAY and params.reuse_numeric):
            retire(order, frame, index)
        if varies:
            if is_new:
                features.used[unsigned(frame.n_used)] = feature
                features.place[feature] = frame.n_used
                frame.n_used += 1
            share = uniform(cursor)
            if kind == EQUALS:
                threshold = _first_from(space.rows.values[:size], low, high, share)
            else:
                threshold = tidy(point_between(low, high, share), low, high, RANDOM_DIGITS)
            set_test(node_of(space, frame), frame, kind, feature, threshold, params)
            return
