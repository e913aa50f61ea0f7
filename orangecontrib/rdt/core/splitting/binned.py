"""The best test on a binned column: count classes by code, then scan the codes."""

import numpy as np

from ..dataset import Floats, Longs
from ..encoding.entries import row_of
from ..growing.statistics import add_row, amounts_of
from ..jit import Record, Records, helper, inlined
from ..lowlevel.intrinsics import trailing_zeros
from ..lowlevel.shell_sort import shell_sort
from ..parameters import ENTROPY, TOLERANCE
from ..trees.tree import EQUALS, MULTIWAY, SUBSET, THRESHOLD
from .criteria import add_terms, purity, split_purity, term
from .cuts import NO_CUT, score_cuts
from .scoring import Known, Node, known_rows, label_of, set_ratio, size_of


@inlined
def list_present(start: int, stop: int, n_present: int, cells: Records, node: Node) -> int:
    """Add the codes of a range that have rows to those present; return the number of all."""
    last = len(node.counts) - 1
    one, other = label_of(node, 0), label_of(node, last)
    for code in range(start, stop):
        cell = code * len(node.sizes)
        total = cells[np.uint64(cell + one)] + cells[np.uint64(cell + other)]
        for i in range(1, last):
            total += cells[np.uint64(cell + label_of(node, i))]
        node.histograms.present[np.uint64(n_present)] = code
        n_present += total != 0
    return n_present


@inlined
def count_codes(
    entries: Longs, codes: Records, n_codes: int, node: Node, weights: Floats | None
) -> int:
    """Count classes by code; list the codes present, and return their number."""
    cells, seen, shift, n_present = node.histograms.cells, 0, 0, 0
    while n_codes >> shift > 61:  # each bit of `seen` stands for 2 ** shift codes
        shift += 1
    for i in range(len(entries)):
        code = int(codes[row_of(entries[i])])
        add_row(cells, code * len(node.sizes), amounts_of(entries[i], 1, weights), weights)
        seen |= 1 << (code >> shift)
    while seen:
        first, seen = trailing_zeros(seen) << shift, seen & (seen - 1)
        if shift:
            stop = min(first + (1 << shift), n_codes + 1)
            n_present = list_present(first, stop, n_present, cells, node)
        else:
            node.histograms.present[np.uint64(n_present)], n_present = first, n_present + 1
    return n_present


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
def _scan_multiway(
    present: Longs, cells: Records, node: Node, known: Known, score: Record, weights: Floats | None
) -> None:
    terms, criterion = node.terms, node.criterion
    after, branch_terms, n_large = 0.0, 0.0, 0
    for p in range(len(present)):
        weight = size = known.weight - known.weight  # a 0 of the right type
        term_sum = 0.0
        for i in range(len(node.counts)):
            cell = np.uint64(present[p] * len(node.sizes) + label_of(node, i))
            weight += cells[cell]
            size += size_of(cells[cell], label_of(node, i), node, weights)
            term_sum += term(cells[cell], terms, criterion, weights)
            cells[cell] = 0
        own = purity(term_sum, weight, terms, criterion, weights)
        after, branch_terms = after + own, branch_terms + (term_sum - own)
        n_large += size >= node.params.min_leaf - TOLERANCE
    if n_large >= 2:
        gained = after - known.purity
        has_gain = gained * known.weight >= node.lead
        score.gain = score.ratio = gained / node.weight if has_gain else 0.0
        if criterion == ENTROPY:
            set_ratio(score, node, known.weight, branch_terms, weights)


@inlined
def _list_cuts(
    tried: Longs, cells: Records, kind: int, node: Node, known: Known, weights: Floats | None
) -> int:
    """List the cuts allowed: for `EQUALS` each code, otherwise the codes up to each; count them."""
    terms, criterion, histograms = node.terms, node.criterion, node.histograms
    min_side = known.min_side if kind == THRESHOLD else node.params.min_leaf - TOLERANCE
    first = second = nothing = known.weight - known.weight  # a 0 of the right type
    n_cuts, labels = 0, (label_of(node, 0), label_of(node, len(node.counts) - 1))
    for p in range(len(tried) if node.is_two else 0):
        cut, cell = histograms.cuts[np.uint64(n_cuts)], tried[p] * len(node.sizes)
        one, other = np.uint64(cell + labels[0]), np.uint64(cell + labels[1])
        first, second = (nothing, nothing) if kind == EQUALS else (first, second)
        first, second = first + cells[one], second + cells[other]
        cut.first, cut.left, cut.place, cells[one], cells[other] = first, first + second, p, 0, 0
        size = size_of(first, labels[0], node, weights) + size_of(second, labels[1], node, weights)
        n_cuts += min(size, known.size - size) >= min_side
    for p in range(0 if node.is_two else len(tried)):
        cut, cell = histograms.cuts[np.uint64(n_cuts)], tried[p] * len(node.sizes)
        left, size, sums = nothing, nothing, (0.0, 0.0)
        for i in range(len(node.counts)):
            label = label_of(node, i)
            count = (
                histograms.left[label] * (p > 0 and kind != EQUALS) + cells[np.uint64(cell + label)]
            )
            histograms.left[label], cells[np.uint64(cell + label)] = count, 0
            left, size = left + count, size + size_of(count, label, node, weights)
            rest = histograms.known[label] - count
            sums = add_terms(sums, count, rest, terms, criterion, weights)
        after = split_purity(sums, left, known.weight - left, terms, criterion, weights)
        cut.gained, cut.left, cut.place = after - known.purity, left, p
        n_cuts += min(size, known.size - size) >= min_side
    return n_cuts


@inlined
def _clear(code: int, cells: Records, node: Node, is_missing: bool) -> None:
    """Clear a code's cells. If it stands for a missing value, its rows are no longer known."""
    for i in range(len(node.counts)):
        cell = np.uint64(code * len(node.sizes) + label_of(node, i))
        if is_missing:
            node.histograms.known[label_of(node, i)] -= cells[cell]
        cells[cell] = 0


@inlined
def scan_binned(
    n_present: int,
    missing_code: int,
    cells: Records,
    kind: int,
    wanted: float,
    node: Node,
    known: Known,
    score: Record,
    weights: Floats | None,
) -> tuple[int, Known]:
    """Score the best test on the codes present; return the number of values, and the rows known."""
    histograms = node.histograms
    has_missing = histograms.present[n_present - 1] == missing_code
    if has_missing and not (kind == EQUALS and node.params.missing_with_rest):
        _clear(missing_code, cells, node, True)
        n_present, has_missing = n_present - 1, False
        known = known_rows(node, histograms.known, False, weights)
    present = histograms.present[:n_present]
    if n_present > 1 and kind == MULTIWAY:
        _scan_multiway(present, cells, node, known, score, weights)
        return n_present, known
    if n_present > 1:
        if kind == SUBSET:
            _order_by_share(present, cells, node.counts, len(node.sizes), histograms.keys)
        tries_last = (kind == EQUALS) & (n_present > 2) & (not has_missing)
        n_cuts = _list_cuts(
            present[: n_present - 1 + tries_last], cells, kind, node, known, weights
        )
        best = score_cuts(n_cuts, kind == THRESHOLD, wanted, node, known, score, weights)
        if best != NO_CUT and kind == SUBSET:
            score.low, score.high = best + 1, n_present
        elif best != NO_CUT:
            score.low, score.high = present[best], present[min(best + 1, n_present - 1)]
    if n_present:
        _clear(present[n_present - 1], cells, node, False)
    return n_present, known
