"""What scans of a column share: the node, its tallies, and the rules for scoring a test."""

from typing import NamedTuple

import numpy as np

from .criteria import purity, term
from .dataset import Floats, Longs
from .entries import MAX_CLASSES
from .jit import inlined
from .rule import CART, TOLERANCE
from .tree import Record, Records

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
    blocks: Records  #: of a sorted column
    tables: Records  #: the `cells` of each column in a group
    slots: Longs  #: of those columns


class Node(NamedTuple):
    """What a scan needs to know of its node."""

    counts: Records
    weight: float
    weight_term: float
    term_sum: float  #: over its classes
    terms: Floats
    gini: bool


@inlined
def label_of(node: Node, index: int) -> int:
    # The mask shows the compiler that the index cannot be negative.
    return int(node.counts[index].label & (MAX_CLASSES - 1))


@inlined
def start_scan(node: Node, tallies: Tallies) -> None:
    for i in range(len(node.counts)):
        tallies.left[label_of(node, i)] = 0
        tallies.right[label_of(node, i)] = node.counts[i].weight


@inlined
def describe(counts: Records, terms: Floats, gini: bool, weights: Floats | None) -> Node:
    """Work out once what all of a node's scans need."""
    weight = term_sum = 0.0
    for i in range(len(counts)):
        weight += counts[i].weight
        term_sum += term(counts[i].weight, terms, gini, weights)
    return Node(counts, weight, term(weight, terms, gini, weights), term_sum, terms, gini)


@inlined
def known_rows(
    node: Node, tallies: Tallies, complete: bool, weights: Floats | None
) -> tuple[float, float, float]:
    """Return the weight, the sum of terms and the purity of the rows on the right."""
    weight, term_sum = tallies.left[label_of(node, 0)], node.term_sum if complete else 0.0
    for i in range(len(node.counts)):
        count = tallies.right[label_of(node, i)]
        weight += count
        if not complete:
            term_sum += term(count, node.terms, node.gini, weights)
    if complete and not node.gini:
        return weight, term_sum, term_sum - node.weight_term
    return weight, term_sum, purity(term_sum, weight, node.terms, node.gini, weights)


@inlined
def min_side_for(rule: Record, known: float, n_classes: int) -> float:
    if rule.min_share:
        return max(rule.min_leaf, rule.min_share * known) - rule.tolerance
    wanted = MIN_SIDE_SHARE * known / n_classes
    if rule.method == CART or wanted <= rule.min_leaf + rule.tolerance:
        return rule.min_leaf - rule.tolerance
    return min(wanted, MAX_MIN_SIDE) - rule.tolerance


@inlined
def first_to_beat(node: Node, before: float) -> tuple[float, float]:
    """Return the purity that the first cut must exceed, and the lead that a later one needs."""
    if node.gini:  # CART also splits without gain, which a later split may bring
        return -np.inf, GINI_TOLERANCE * node.weight
    return before + TOLERANCE * node.weight, TOLERANCE * node.weight


@inlined
def set_ratio(
    score: Record, node: Node, known: float, branch_terms: float, weights: Floats | None
) -> None:
    information = node.weight_term - branch_terms
    information -= term(node.weight - known, node.terms, False, weights)
    score.ratio = score.gain * node.weight / information if information >= TOLERANCE else 0.0


@inlined
def set_cut(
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
        set_ratio(score, node, known, sides, weights)
