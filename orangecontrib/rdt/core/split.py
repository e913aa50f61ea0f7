"""The best test on one column of one node."""

from typing import NamedTuple

import numpy as np

from .columns import Columns, far_apart
from .criteria import purity, term
from .dataset import Floats, Longs
from .entries import MAX_CLASSES, MISSING_RANK, class_of, rank_of, row_of
from .jit import inlined, trailing_zeros
from .rule import CART, TOLERANCE, Rule
from .tree import EQUALS, MULTIWAY, Record, Records

#: C4.5 wants this share of the mean class size on each side of a threshold, but at most 25 rows.
MIN_SIDE_SHARE, MAX_MIN_SIDE = 0.1, 25.0
#: Gini gains closer than this differ only by rounding.
GINI_TOLERANCE = 1e-13

#: A column's best test. It cuts between ranks `low` and `high`, or tests for the code `low`.
SCORE = np.dtype([("gain", "f8"), ("ratio", "f8"), ("low", "i4"), ("high", "i4")])
INVALID = -np.inf  #: the gain of a column that has no valid test


class Tallies(NamedTuple):
    """Class counts: integers in unweighted nodes, floats in weighted ones."""

    left: Records  #: by class
    right: Records
    cells: Records  #: codes x classes, flattened; 0 between uses
    present: Longs  #: the codes found in the node


class Node(NamedTuple):
    """What a scan needs to know of its node."""

    counts: Records
    weight: float
    terms: Floats
    gini: bool


@inlined
def _label(node: Node, index: int) -> int:
    # The mask shows the compiler that the index cannot be negative.
    return int(node.counts[index].label & (MAX_CLASSES - 1))


@inlined
def _start(node: Node, tallies: Tallies) -> None:
    for i in range(len(node.counts)):
        tallies.left[_label(node, i)] = 0
        tallies.right[_label(node, i)] = node.counts[i].weight


@inlined
def _known(node: Node, tallies: Tallies, weights: Floats | None) -> tuple[float, float]:
    """Return the weight and the sum of terms of the rows on the right."""
    weight, term_sum = tallies.left[_label(node, 0)], 0.0
    for i in range(len(node.counts)):
        count = tallies.right[_label(node, i)]
        weight += count
        term_sum += term(count, node.terms, node.gini, weights)
    return weight, term_sum


@inlined
def _min_side(rule: Rule, known: float, n_classes: int) -> float:
    wanted = MIN_SIDE_SHARE * known / n_classes
    if rule.method == CART or wanted <= rule.min_leaf + rule.tolerance:
        return rule.min_leaf - rule.tolerance
    return min(wanted, MAX_MIN_SIDE) - rule.tolerance


@inlined
def _to_beat(node: Node, before: float) -> tuple[float, float]:
    """Return the purity that the first cut must exceed, and the lead that a later one needs."""
    if node.gini:  # CART also splits without gain, which a later split may bring
        return -np.inf, GINI_TOLERANCE * node.weight
    return before + TOLERANCE * node.weight, TOLERANCE * node.weight


@inlined
def _set_ratio(
    score: Record, node: Node, known: float, branch_terms: float, weights: Floats | None
) -> None:
    information = term(node.weight, node.terms, False, weights) - branch_terms
    information -= term(node.weight - known, node.terms, False, weights)
    score.ratio = score.gain * node.weight / information if information >= TOLERANCE else 0.0


@inlined
def _set_cut(
    score: Record,
    node: Node,
    gained: float,
    known: float,
    left: float,
    n_cuts: int,
    weights: Floats | None,
) -> None:
    """Score the best cut; `n_cuts` is the number that MDL charges for."""
    gain = (gained - (np.log2(n_cuts) if n_cuts > 1 else 0.0)) / node.weight
    if node.gini:
        score.gain = gain
    elif gain >= TOLERANCE:
        score.gain = gain
        sides = term(left, node.terms, False, weights)
        sides += term(known - left, node.terms, False, weights)
        _set_ratio(score, node, known, sides, weights)


@inlined
def scan_sorted(
    entries: Longs,
    close_ranks: int,
    values: Floats,
    node: Node,
    tallies: Tallies,
    rule: Rule,
    score: Record,
    weights: Floats | None,
) -> bool:
    """Score the best threshold on entries in order of value; tell whether the values vary."""
    left, right, terms, gini = tallies.left, tallies.right, node.terms, node.gini
    _start(node, tallies)
    size = len(entries)
    while size and rank_of(entries[size - 1]) == MISSING_RANK:
        size -= 1
        right[class_of(entries[size])] -= 1 if weights is None else weights[row_of(entries[size])]
    if size < 2 or rank_of(entries[0]) == rank_of(entries[size - 1]):
        return False

    known, right_terms = _known(node, tallies, weights)
    before = purity(right_terms, known, terms, gini, weights)
    to_beat, lead = _to_beat(node, before)
    min_side = _min_side(rule, known, len(left))
    # Without MDL the cuts need no counting, so only a winner's gap is looked up.
    checked_ranks = close_ranks if rule.mdl_correction else 0
    moved = best_left = left[_label(node, 0)]
    left_terms, best, n_cuts = 0.0, -1, 0
    for i in range(size - 1):
        entry, following = entries[i], entries[i + 1]
        label = class_of(entry)
        weight = 1 if weights is None else weights[row_of(entry)]
        on_left, on_right = left[label], right[label]
        left[label], right[label] = on_left + weight, on_right - weight
        left_terms += term(on_left + weight, terms, gini, weights) - term(
            on_left, terms, gini, weights
        )
        right_terms += term(on_right - weight, terms, gini, weights) - term(
            on_right, terms, gini, weights
        )
        moved += weight
        if rank_of(entry) == rank_of(following) or min(moved, known - moved) < min_side:
            continue
        if checked_ranks and not far_apart(entry, following, checked_ranks, values):
            continue
        n_cuts += 1
        after = purity(left_terms, moved, terms, gini, weights)
        after += purity(right_terms, known - moved, terms, gini, weights)
        if after > to_beat and far_apart(entry, following, close_ranks, values):
            to_beat, best, best_left = after + lead, i, moved
    if best >= 0:
        score.low, score.high = rank_of(entries[best]), rank_of(entries[best + 1])
        n_charged = n_cuts if rule.mdl_correction else 0
        _set_cut(score, node, to_beat - lead - before, known, best_left, n_charged, weights)
    return True


@inlined
def _count_codes(
    entries: Longs,
    codes: Records,
    n_codes: int,
    node: Node,
    tallies: Tallies,
    weights: Floats | None,
) -> int:
    """Count classes by code, take missing values off the right, and list the codes present."""
    cells, n_classes = tallies.cells, len(tallies.left)
    shift = 0  # each bit of `seen` stands for 2 ** shift codes
    while n_codes >> shift > 62:
        shift += 1
    seen = 0
    for i in range(len(entries)):
        row = row_of(entries[i])
        code = int(codes[row])
        cell = np.uint64(code * n_classes + class_of(entries[i]))
        cells[cell] += 1 if weights is None else weights[row]
        seen |= 1 << (code >> shift)

    _start(node, tallies)
    if seen >> (n_codes >> shift):
        for i in range(len(node.counts)):
            cell = np.uint64(n_codes * n_classes + _label(node, i))
            tallies.right[_label(node, i)] -= cells[cell]
            cells[cell] = 0
    n_present = 0
    while seen:
        first = trailing_zeros(seen) << shift
        seen &= seen - 1
        for code in range(first, min(first + (1 << shift), n_codes)):
            found = shift == 0
            for i in range(0 if found else len(node.counts)):
                found |= cells[np.uint64(code * n_classes + _label(node, i))] > 0
            tallies.present[n_present] = code
            n_present += found
    return n_present


@inlined
def _scan_multiway(
    present: Longs, node: Node, tallies: Tallies, rule: Rule, score: Record, weights: Floats | None
) -> None:
    terms, n_classes = node.terms, len(tallies.left)
    known, known_terms = _known(node, tallies, weights)
    class_terms, branch_terms, n_large = 0.0, 0.0, 0
    for p in range(len(present)):
        size = tallies.left[_label(node, 0)]
        for i in range(len(node.counts)):
            cell = np.uint64(present[p] * n_classes + _label(node, i))
            size += tallies.cells[cell]
            class_terms += term(tallies.cells[cell], terms, False, weights)
            tallies.cells[cell] = 0
        branch_terms += term(size, terms, False, weights)
        n_large += size >= rule.min_leaf - rule.tolerance
    if n_large >= 2:
        gained = class_terms - branch_terms - purity(known_terms, known, terms, False, weights)
        score.gain = gained / node.weight if gained * known >= TOLERANCE * node.weight else 0.0
        _set_ratio(score, node, known, branch_terms, weights)


@inlined
def _scan_binary(
    present: Longs,
    cumulative: bool,
    node: Node,
    tallies: Tallies,
    rule: Rule,
    score: Record,
    weights: Floats | None,
) -> None:
    """Try each code against the others or, if `cumulative`, the codes up to each."""
    left, right, terms, gini = tallies.left, tallies.right, node.terms, node.gini
    known, known_terms = _known(node, tallies, weights)
    before = purity(known_terms, known, terms, gini, weights)
    to_beat, lead = _to_beat(node, before)
    min_side = _min_side(rule, known, len(left))
    nothing = best_left = left[_label(node, 0)]
    best, n_cuts = -1, 0
    n_tries = len(present) - 1 if cumulative or len(present) == 2 else len(present)
    for p in range(n_tries):
        moved, left_terms, right_terms = nothing, 0.0, 0.0
        for i in range(len(node.counts)):
            label = _label(node, i)
            cell = np.uint64(present[p] * len(left) + label)
            count = left[label] + tallies.cells[cell]
            tallies.cells[cell] = 0
            left[label] = count if cumulative else nothing
            moved += count
            left_terms += term(count, terms, gini, weights)
            right_terms += term(right[label] - count, terms, gini, weights)
        if min(moved, known - moved) >= min_side:
            n_cuts += 1
            after = purity(left_terms, moved, terms, gini, weights)
            after += purity(right_terms, known - moved, terms, gini, weights)
            if after > to_beat:
                to_beat, best, best_left = after + lead, p, moved
    if best >= 0:
        score.low, score.high = present[best], present[min(best + 1, len(present) - 1)]
        n_charged = n_cuts if rule.mdl_correction else 0
        _set_cut(score, node, to_beat - lead - before, known, best_left, n_charged, weights)


@inlined
def scan_counted(
    entries: Longs,
    columns: Columns,
    column: Record,
    kind: int,
    node: Node,
    tallies: Tallies,
    rule: Rule,
    score: Record,
    weights: Floats | None,
) -> bool:
    """Score the best test on a counted column; tell whether its values vary."""
    codes = columns.codes[column.slot]
    n_present = _count_codes(entries, codes, column.n_codes, node, tallies, weights)
    present = tallies.present[:n_present]
    if n_present > 1 and kind == MULTIWAY:
        _scan_multiway(present, node, tallies, rule, score, weights)
    elif n_present > 1:
        _scan_binary(present, kind != EQUALS, node, tallies, rule, score, weights)
    if n_present:
        for i in range(len(node.counts)):
            tallies.cells[present[n_present - 1] * len(tallies.left) + _label(node, i)] = 0
    return n_present > 1
