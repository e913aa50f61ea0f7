"""The best threshold on a presorted column: move the rows across it one by one."""

import numpy as np

from ..dataset import Floats, Longs
from ..encoding.columns import Gaps, far_apart
from ..encoding.entries import MISSING_RANK, class_of, rank_of
from ..growing.statistics import add_row, amounts_of, weight_in, weight_of
from ..jit import Record, inlined
from .criteria import add_terms, replace_terms, split_purity, term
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
def _list_two_class_cuts(
    entries: Longs, start: int, gaps: Gaps, values: Floats, node: Node, weights: Floats | None
) -> int:
    """List the cuts allowed after `entries[start]` and the later ones; return their number."""
    cuts, label, n_cuts = node.histograms.cuts, label_of(node, 0), 0
    first = left = 0 * weight_of(entries[0], weights)  # a 0 of the right type
    for i in range(len(entries) - 1):
        entry, cut = entries[i], cuts[np.uint64(n_cuts)]
        n_cuts += far_apart(entry, entries[i + 1], gaps, values) & (i >= start)
        first += weight_in(label, entry, weights)
        left += weight_of(entry, weights)
        cut.first, cut.left, cut.place = first, left, i
    return n_cuts


@inlined
def _list_cuts(
    entries: Longs,
    start: int,
    gaps: Gaps,
    values: Floats,
    node: Node,
    known: Known,
    weights: Floats | None,
) -> int:
    """Do the same for more classes, with the purity that each cut gains."""
    histograms, terms, criterion = node.histograms, node.terms, node.criterion
    n_cuts, sums, left = 0, (0.0, known.term_sum), known.weight - known.weight
    for i in range(len(node.counts)):
        label = label_of(node, i)
        histograms.left[label], histograms.terms[label, 0] = 0, 0.0
        histograms.terms[label, 1] = term(histograms.known[label], terms, criterion, weights)
    for i in range(len(entries) - 1):
        entry, cut = entries[i], histograms.cuts[np.uint64(n_cuts)]
        is_cut = far_apart(entry, entries[i + 1], gaps, values) & (i >= start)
        label, weight = class_of(entry), weight_of(entry, weights)
        histograms.left[label] += weight
        left, on_left = left + weight, histograms.left[label]
        own = add_terms(
            (0.0, 0.0), on_left, histograms.known[label] - on_left, terms, criterion, weights
        )
        sums = replace_terms(sums, histograms.terms, label, own)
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
    start, end = _cuttable(entries[:size], known.min_side, node, weights)
    if start >= end:
        return 2, known
    tried = entries[: end + 1]
    if node.is_two:
        n_cuts = _list_two_class_cuts(tried, start, gaps, values, node, weights)
    else:
        n_cuts = _list_cuts(tried, start, gaps, values, node, known, weights)
    best = score_cuts(n_cuts, True, wanted, node, known, score, weights)
    if best != NO_CUT:
        score.low, score.high = rank_of(entries[best]), rank_of(entries[best + 1])
    return 2, known
