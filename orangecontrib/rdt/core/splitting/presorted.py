"""The best threshold on a presorted column: move the rows across it one by one."""

import numpy as np

from ..dataset import Floats, Longs
from ..encoding.columns import Gaps, far_apart
from ..encoding.entries import MISSING_RANK, class_of, rank_of
from ..growing.statistics import add_row, amounts_of, weight_in, weight_of
from ..jit import Record, inlined
from .criteria import split_purity, with_terms
from .cuts import NO_CUT, score_cuts
from .scoring import Known, Node, known_rows, label_of, size_of


@inlined
def _size(entry: int, node: Node, weights: Floats | None) -> float:
    return size_of(weight_of(entry, weights), class_of(entry), node, weights)


@inlined
def _cuttable(
    entries: Longs, min_side: float, node: Node, weights: Floats | None
) -> tuple[int, int]:
    """Return the range of the entries after which a cut leaves enough on each side."""
    if weights is None:
        margin = max(0, int(np.ceil(min_side)) - 1)
        return margin, len(entries) - margin - 1
    start, end, left, right = 0, len(entries) - 1, 0.0, 0.0
    while start < end and (left := left + _size(entries[start], node, weights)) < min_side:
        start += 1
    while start < end and (right := right + _size(entries[end], node, weights)) < min_side:
        end -= 1
    return start, end


@inlined
def _list_cuts(
    entries: Longs, gaps: Gaps, values: Floats, node: Node, known: Known, weights: Floats | None
) -> int:
    """List the cuts allowed between entries of known value; return their number."""
    histograms = node.histograms
    terms, criterion, first_label = node.terms, node.criterion, label_of(node, 0)
    start, end = _cuttable(entries, known.min_side, node, weights)
    first = left = known.weight - known.weight  # a 0 of the right type
    n_cuts, sums = 0, (0.0, known.term_sum)
    for i in range(end if node.is_two else 0):
        entry, cut = entries[i], histograms.cuts[np.uint64(n_cuts)]
        n_cuts += far_apart(entry, entries[i + 1], gaps, values) & (i >= start)
        first += weight_in(first_label, entry, weights)
        left += weight_of(entry, weights)
        cut.first, cut.left, cut.place = first, left, i
    for i in range(0 if node.is_two else len(node.counts)):
        histograms.left[label_of(node, i)] = 0
    for i in range(0 if node.is_two else end):
        entry, cut = entries[i], histograms.cuts[np.uint64(n_cuts)]
        is_cut = far_apart(entry, entries[i + 1], gaps, values) & (i >= start)
        label, weight = class_of(entry), weight_of(entry, weights)
        was_left, left = histograms.left[label], left + weight
        was_right, histograms.left[label] = histograms.known[label] - was_left, was_left + weight
        changes = (was_left, was_left + weight), (was_right, was_right - weight)
        sums = with_terms(sums, changes[0], changes[1], terms, criterion, weights)
        if is_cut:
            after = split_purity(sums, left, known.weight - left, terms, criterion, weights)
            cut.gained, cut.left, cut.place = after - known.purity, left, i
            n_cuts += 1
    return n_cuts


@inlined
def scan_sorted(
    entries: Longs,
    gaps: Gaps,
    values: Floats,
    wanted: float,
    node: Node,
    known: Known,
    score: Record,
    weights: Floats | None,
) -> tuple[int, Known]:
    """Score the best threshold on entries in order of value.

    Return the number of values, up to 2, and the rows known.
    """
    size = len(entries)
    while size and rank_of(entries[size - 1]) == MISSING_RANK:
        size -= 1
        add_row(node.histograms.known, 0, amounts_of(entries[size], -1, weights), weights)
    if size < len(entries):
        known = known_rows(node, node.histograms.known, False, weights)
    if not size or rank_of(entries[0]) == rank_of(entries[size - 1]):
        return min(size, 1), known
    n_cuts = _list_cuts(entries[:size], gaps, values, node, known, weights)
    best = score_cuts(n_cuts, True, wanted, node, known, score, weights)
    if best != NO_CUT:
        score.low, score.high = rank_of(entries[best]), rank_of(entries[best + 1])
    return 2, known
