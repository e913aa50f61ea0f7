"""The tests on a binned column: count classes by code, then scan the codes."""

import numpy as np

from ..dataset import Floats, Longs
from ..encoding.entries import row_of
from ..growing.statistics import add_row, amounts_of
from ..jit import Record, Records, helper, inlined
from ..lowlevel.intrinsics import trailing_zeros
from ..lowlevel.shell_sort import shell_sort
from ..parameters import ENTROPY, TOLERANCE
from ..trees.tree import EQUALS, SUBSET, THRESHOLD
from .criteria import add_terms, purity, split_purity, term
from .scoring import Histograms, Known, Node, label_of, set_ratio, size_of


@inlined
def count_codes(
    entries: Longs,
    codes: Records,
    slot: int,
    n_codes: int,
    cells: Records,
    node: Node,
    histograms: Histograms,
    weights: Floats | None,
) -> int:
    """Count classes by code, unless there are no `entries`; list the codes present and count them.

    A missing value has code `n_codes`.
    """
    n_classes, last, shift = len(histograms.left), len(node.counts) - 1, 0
    while n_codes >> shift > 61:  # each bit of `seen` stands for 2 ** shift codes
        shift += 1
    seen, shift = (0, shift) if len(entries) else (1, 16)
    for i in range(len(entries)):
        code = int(codes[np.uint64(slot), row_of(entries[i])])
        add_row(cells, code * n_classes, amounts_of(entries[i], 1, weights), weights)
        seen |= 1 << (code >> shift)
    n_present, labels = 0, (label_of(node, 0), label_of(node, last))
    while seen:
        first = trailing_zeros(seen) << shift
        seen &= seen - 1
        if not shift:
            histograms.present[np.uint64(n_present)], n_present = first, n_present + 1
            continue
        for code in range(first, min(first + (1 << shift), n_codes + 1)):
            cell = code * n_classes
            total = cells[np.uint64(cell + labels[0])] + cells[np.uint64(cell + labels[1])]
            for i in range(1, last):
                total += cells[np.uint64(cell + label_of(node, i))]
            histograms.present[np.uint64(n_present)] = code
            n_present += total != 0
    return n_present


@inlined
def clear_code(code: int, cells: Records, node: Node, known: Records, is_missing: bool) -> None:
    """Clear a code's cells. If it stands for a missing value, take its rows off the `known`."""
    for i in range(len(node.counts)):
        cell = np.uint64(code * len(known) + label_of(node, i))
        known[label_of(node, i)] -= cells[cell] * is_missing
        cells[cell] = 0


@helper
def _order_by_share(
    present: Longs, cells: Records, counts: Records, n_classes: int, keys: Floats
) -> None:
    """Order the codes by their share of the node's main class.

    For two classes, or a numeric target, the best subset then comes first (Breiman et al., 1984).
    """
    main = 0
    for i in range(len(counts)):
        main = i if counts[i].amount > counts[main].amount else main
    for p in range(len(present)):
        own, weight = cells[present[p] * n_classes :], 0.0
        for i in range(len(counts)):
            weight += own[counts[i].label]
        keys[p] = own[counts[main].label] / weight
    shell_sort(keys[: len(present)], present)


@inlined
def scan_multiway(
    present: Longs,
    cells: Records,
    node: Node,
    known: Known,
    params: Record,
    score: Record,
    weights: Floats | None,
) -> None:
    """Score the test with a branch for each code."""
    terms, criterion, n_classes = node.terms, node.criterion, len(node.sizes)
    after, branch_terms, n_large = 0.0, 0.0, 0
    for p in range(len(present)):
        weight = size = known.weight - known.weight  # a 0 of the right type
        term_sum = 0.0
        for i in range(len(node.counts)):
            cell = np.uint64(present[p] * n_classes + label_of(node, i))
            weight += cells[cell]
            size += size_of(cells[cell], label_of(node, i), node, weights)
            term_sum += term(cells[cell], terms, criterion, weights)
            cells[cell] = 0
        own = purity(term_sum, weight, terms, criterion, weights)
        after, branch_terms = after + own, branch_terms + (term_sum - own)
        n_large += size >= params.min_leaf - TOLERANCE
    if n_large >= 2:
        gained = after - known.purity
        has_gain = gained * known.weight >= node.lead
        score.gain = score.ratio = gained / node.weight if has_gain else 0.0
        if criterion == ENTROPY:
            set_ratio(score, node, known.weight, branch_terms, weights)


@inlined
def list_binned_cuts(
    present: Longs,
    cells: Records,
    kind: int,
    tries_last: bool,
    node: Node,
    known: Known,
    histograms: Histograms,
    params: Record,
    weights: Floats | None,
) -> int:
    """List the cuts allowed: for `EQUALS` each code, otherwise the codes up to each; count them."""
    terms, criterion, n_classes = node.terms, node.criterion, len(node.sizes)
    if kind == SUBSET:
        _order_by_share(present, cells, node.counts, n_classes, histograms.keys)
    min_side = known.min_side if kind == THRESHOLD else params.min_leaf - TOLERANCE
    first = second = nothing = known.weight - known.weight  # a 0 of the right type
    n_cuts, labels = 0, (label_of(node, 0), label_of(node, len(node.counts) - 1))
    for p in range((len(present) - 1 + tries_last) * node.is_two):
        cut, cell = histograms.cuts[np.uint64(n_cuts)], present[p] * n_classes
        one, other = np.uint64(cell + labels[0]), np.uint64(cell + labels[1])
        first, second = (nothing, nothing) if kind == EQUALS else (first, second)
        first, second = first + cells[one], second + cells[other]
        cut.first, cut.left, cut.place, cells[one], cells[other] = first, first + second, p, 0, 0
        size = size_of(first, labels[0], node, weights) + size_of(second, labels[1], node, weights)
        n_cuts += min(size, known.size - size) >= min_side
    for p in range(0 if node.is_two else len(present) - 1 + tries_last):
        cut, cell = histograms.cuts[np.uint64(n_cuts)], present[p] * n_classes
        left, size, sums = nothing, nothing, (0.0, 0.0)
        for i in range(len(node.counts)):
            label = label_of(node, i)
            count = histograms.left[label] + cells[np.uint64(cell + label)]
            cells[np.uint64(cell + label)] = 0
            histograms.left[label] = nothing if kind == EQUALS else count
            left, size = left + count, size + size_of(count, label, node, weights)
            sums = add_terms(
                sums, count, histograms.known[label] - count, terms, criterion, weights
            )
        after = split_purity(sums, left, known.weight - left, terms, criterion, weights)
        cut.gained, cut.left, cut.place = after - known.purity, left, p
        n_cuts += min(size, known.size - size) >= min_side
    return n_cuts
