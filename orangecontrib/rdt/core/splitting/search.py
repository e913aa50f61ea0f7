"""Scoring every column of a node, and remembering the outcome for other trees.

Members of an ensemble see the same rows, so they often arrive at the same node. The *memo* finds
a node's short list of tests by a 64-bit hash of its rows, whichever path led there.
"""

from typing import NamedTuple

import numpy as np

from ..dataset import Dataset, Floats, Ints, Longs
from ..encoding.binning import MAX_BINNED_VALUES
from ..encoding.columns import Columns
from ..encoding.entries import row_of
from ..encoding.tally import COARSE_BINS
from ..growing.partition import distribute
from ..growing.statistics import as_two_classes
from ..growing.workspace import Rows, Workspace, node_of
from ..jit import Record, Records, bits_of, inlined, record_type, unsigned
from ..lowlevel.hashing import scramble
from ..parameters import TreeParameters
from ..trees.tree import COUNT, counts_of
from .cuts import CUT
from .scanning import UNLISTED_ROWS, scan_features, wants_only_best
from .scoring import INVALID, SCORE, Histograms
from .tallying import Tallies, make_tallies

#: A test, as in `SCORE`, and the chance of taking it or an earlier one, up to a factor.
CHOICE = record_type(feature="i4", low="i4", high="i4", chance="f4")
MEMO = record_type(key="i8", n_rows="i4", n_candidates="i4")
_MAX_MEMO_CHOICES = 1 << 17
#: The lists of all threads together hold this share of the rows, unless the table is small. A node
#: that does not fit picks its rows out of each column anew, which is quick while it is large.
_LISTED_SHARE, _MIN_LISTED_SHARE, _SMALL_CELLS = 1.2, 1 / 32, 1 << 18


class Search(NamedTuple):
    """One thread's scratch for split searches."""

    columns: Columns
    lists: Longs  #: sorted columns x places; a *sorted* node has its entries there, by value
    marks: Longs  #: a bit for each position in a sorted column; 0 between uses
    weights: Floats  #: by row, in the node at work
    two_counts: Records  #: of that node, if the target is numeric
    sizes: Floats  #: as in `Node`
    unweighted: Histograms
    weighted: Histograms
    scores: Records  #: by feature
    memo: Records
    choices: Records  #: memo slots x (the candidates, or only the best test)
    merits: Floats  #: of the candidates
    draws: Ints  #: the features, for drawing without replacement


def make_search(
    data: Dataset, columns: Columns, params: TreeParameters, n_trees: int, n_searches: int
) -> Search:
    """Return scratch for growing `n_trees` trees in turn, beside so many searches in all."""
    n_rows, n_features = data.X.shape
    n_codes = max(COARSE_BINS, MAX_BINNED_VALUES, data.most_values) + 1
    is_numeric = len(data.targets) > 0
    sizes = 1 / data.class_weights if len(data.class_weights) else np.ones(data.n_searched)
    # Zero bits are zero in both types. A node uses only one, and so does a fit that keeps tallies.
    cells, cuts = np.zeros((n_codes + 2, len(sizes)), np.int64), np.empty(n_rows, CUT[np.int64])
    tallies = make_tallies(data, columns)
    rest = np.empty(n_codes, np.int64), np.empty(n_codes), np.empty((len(sizes), 2))
    unweighted = Histograms(cells[0], cells[1], cells[2:].ravel(), tallies, *rest, cuts)
    floats, cuts = cells.view(float), cuts.view(CUT[np.float64])
    tallies = Tallies(tallies.now.view(float), tallies.kept.view(float), tallies.slices)
    weighted = Histograms(floats[0], floats[1], floats[2:].ravel(), tallies, *rest, cuts)
    width = max(1, params.n_candidates)
    wanted = min(n_rows * n_trees // 4, _MAX_MEMO_CHOICES // width) if params.n_candidates else 0
    n_slots = 1 << max(1, wanted).bit_length() - 1
    n_sorted = len(columns.ordered)
    # Trees for numbers need more memory themselves. With coarse cuts, few of them use long lists.
    share = _LISTED_SHARE / (1 if not is_numeric else 8 if len(columns.edges) else 2)
    is_small = n_sorted * n_rows <= _SMALL_CELLS
    share = _LISTED_SHARE if is_small else max(share / n_searches, _MIN_LISTED_SHARE)
    return Search(
        columns,
        np.empty((n_sorted, int(share * n_rows)), np.int64),
        np.zeros(2 * (n_rows >> 6) + (n_rows >> 12) + 3, np.int64),
        np.empty((n_rows, 2) if is_numeric else n_rows),
        np.empty(2, COUNT),
        sizes,
        unweighted,
        weighted,
        np.empty(n_features, SCORE),
        np.zeros(n_slots, MEMO),
        np.empty((n_slots, width), CHOICE),
        np.empty(width),
        np.empty(n_features, np.int32),
    )


@inlined
def hash_rows(rows: Rows, frame: Record) -> int:
    entries, fractions = (
        rows.entries[frame.start : frame.end],
        rows.fractions[frame.start : frame.end],
    )
    key = 0
    for i in range(len(entries)):
        key += scramble(entries[i])
    if frame.has_fractions:
        for i in range(len(entries)):
            key += scramble(scramble(entries[i]) ^ bits_of(fractions[i]))
    return key


@inlined
def score_features(
    search: Search,
    space: Workspace,
    frame: Record,
    features: Ints,
    n_wanted: int,
    data: Dataset,
    params: Record,
    given: Floats,
) -> None:
    """Fill `search.scores` for the live `features` or, if any are wanted, for so many drawn ones.

    `given` is `space.rows.weights`; numba picks the kind of target only by an argument.
    """
    for feature in range(len(search.scores)):
        search.scores[feature].gain = INVALID
    rows, counts = space.rows, counts_of(space.tree, node_of(space, frame))
    entries, cursor = rows.entries[frame.start : frame.end], space.cursor[0]
    fractions = rows.fractions[frame.start : frame.end if frame.has_fractions else 0]
    scratch = search.columns, search.lists, search.marks, rows.spare, search.sizes, search.scores
    task = scratch, rows.entries, frame, features, n_wanted, cursor, data.X, data.n_values, params
    if given.ndim == 2:
        as_two_classes(entries, fractions, given, search.weights, search.two_counts)
        scan_features(task, search.two_counts, search.weighted, search.weights)
    elif frame.is_weighted:
        for i in range(len(fractions)):
            search.weights[row_of(entries[i])] = fractions[i] * given[row_of(entries[i])]
        scan_features(task, counts, search.weighted, search.weights if len(fractions) else given)
    else:
        scan_features(task, counts, search.unweighted, None)


@inlined
def distribute_lists(
    search: Search, rows: Rows, frame: Record, features: Ints, n_branches: int
) -> None:
    """Pass the node's part of each live presorted column on to its children."""
    start, end = unsigned(frame.listed_at), unsigned(frame.end - frame.start)
    for index in range(frame.n_dead, len(features)):
        column = search.columns.info[unsigned(features[unsigned(index)])]
        if not column.binned:
            listed = search.lists[unsigned(column.slot)][start:]
            distribute(listed[:end], listed, rows, rows.branches[:n_branches])


@inlined
def keeps_lists(search: Search, rows: Rows, frame: Record, n_branches: int, params: Record) -> bool:
    """Tell whether the children of a node that was just partitioned should get sorted lists."""
    largest = 0
    for b in range(n_branches):
        largest = max(largest, rows.branches[b].end - rows.branches[b].start)
    n_places = rows.branches[n_branches - 1].end - frame.start
    fits = frame.listed_at + n_places <= search.lists.shape[1]
    return bool(fits & ((largest > UNLISTED_ROWS) | (not wants_only_best(params))))
