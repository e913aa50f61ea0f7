"""What scans of a column share: the node, its histograms, and the rules for scoring a test."""

from typing import NamedTuple

import numpy as np

from ..dataset import Floats, Longs
from ..encoding.entries import MAX_CLASSES
from ..jit import Record, Records, inlined, pasted, record_type
from ..parameters import ENTROPY, TOLERANCE
from .criteria import purity, term
from .tallying import Tallies

#: `min_class_share` asks for no more rows than this on each side of a threshold.
MAX_MIN_SIDE = 25.0

#: A column's best test. It cuts between ranks `low` and `high`, or tests for the code `low`,
#: or for the first `low` of the `high` codes that the scan has ordered.
SCORE = record_type(gain="f8", ratio="f8", low="i4", high="i4")
IS_MISSING = -1  #: the `low` of a test for the value being missing
INVALID = -np.inf  #: the gain of a column that has no valid test


class Histograms(NamedTuple):
    """Class counts: integers in unweighted nodes, floats in weighted ones."""

    left: Records  #: by class
    known: Records  #: by class, the node's rows less those that lack the column's value
    cells: Records  #: of one column, codes x classes, flattened; 0 between uses
    tallies: Tallies  #: the same of many columns
    present: Longs  #: the codes found in the node
    keys: Floats  #: to order them by
    terms: Floats  #: classes x sides of a cut
    cuts: Records


class Node(NamedTuple):
    """What a scan needs to know of its node."""

    counts: Records
    is_two: bool  #: whether it has two classes
    weight: float
    weight_term: float
    lead: float  #: the purity by which a cut must beat an earlier one
    terms: Floats
    criterion: int
    sizes: Floats  #: by class, the rows that a unit of weight stands for
    params: Record
    histograms: Histograms


class Known(NamedTuple):
    """The rows of a node whose value is known in a column. Only they count in a test's gain."""

    weight: float
    first: float  #: the weight of the first class
    size: float
    min_side: float  #: the size that each side of a threshold must have
    term_sum: float  #: over the classes
    purity: float
    is_all: bool


@inlined
def label_of(node: Node, index: int) -> int:
    # The mask shows the compiler that the index cannot be negative.
    return int(node.counts[index].label & (MAX_CLASSES - 1))


@inlined
def know_all(node: Node) -> None:
    for i in range(len(node.counts)):
        node.histograms.known[label_of(node, i)] = node.counts[i].amount


@pasted
def describe(
    counts: Records,
    terms: Floats,
    sizes: Floats,
    params: Record,
    histograms: Histograms,
    weights: Floats | None,
) -> Node:
    """Work out once what all of a node's scans need."""
    weight = 0.0
    for i in range(len(counts)):
        weight += counts[i].amount
    own, lead = term(weight, terms, params.criterion, weights), params.gain_tolerance * weight
    criterion, is_two = params.criterion, len(counts) == 2
    node = Node(counts, is_two, weight, own, lead, terms, criterion, sizes, params, histograms)
    know_all(node)
    return node


@inlined
def size_of(weight: float, label: int, node: Node, weights: Floats | None) -> float:
    """Return what some weight of a class counts for in limits on size."""
    if weights is None:
        return weight
    return float(weight * node.sizes[label])


@inlined
def known_rows(node: Node, counts: Records, is_all: bool, weights: Floats | None) -> Known:
    """Describe the rows that have these counts by class."""
    first, term_sum = counts[label_of(node, 0)], 0.0
    weight = size = first - first  # a 0 of the right type
    for i in range(len(node.counts)):
        count = counts[label_of(node, i)]
        weight += count
        size += size_of(count, label_of(node, i), node, weights)
        term_sum += term(count, node.terms, node.criterion, weights)
    own = purity(term_sum, weight, node.terms, node.criterion, weights)
    min_side = min_side_for(node.params, size, len(counts))
    return Known(weight, first, size, min_side, term_sum, own, is_all)


@inlined
def min_side_for(params: Record, known: float, n_classes: int) -> float:
    """Return the weight that each side of a threshold must hold."""
    if params.min_side_share:
        return max(params.min_leaf, params.min_side_share * known) - TOLERANCE
    wanted = params.min_class_share * known / n_classes
    if wanted <= params.min_leaf + TOLERANCE:
        return params.min_leaf - TOLERANCE
    return min(wanted, MAX_MIN_SIDE) - TOLERANCE


@inlined
def set_ratio(
    score: Record, node: Node, known: float, branch_terms: float, weights: Floats | None
) -> None:
    information = node.weight_term - branch_terms
    information -= term(node.weight - known, node.terms, ENTROPY, weights)
    score.ratio = score.gain * node.weight / information if information >= TOLERANCE else 0.0


@inlined
def set_cut(
    score: Record, node: Node, gained: float, known: float, left: float, weights: Floats | None
) -> None:
    """Score a two-way test."""
    gain = gained / node.weight
    if not (node.params.allow_zero_gain or gain >= node.params.gain_tolerance):
        return
    score.gain = score.ratio = gain
    if node.criterion == ENTROPY:
        sides = term(left, node.terms, ENTROPY, weights)
        sides += term(known - left, node.terms, ENTROPY, weights)
        set_ratio(score, node, known, sides, weights)


@inlined
def try_is_missing(
    node: Node, whole: Known, known: Known, score: Record, weights: Floats | None
) -> None:
    """After a scan, take the test for the value being missing if it gains more."""
    histograms, params = node.histograms, node.params
    for i in range(len(node.counts)):
        label = label_of(node, i)
        histograms.left[label] = node.counts[i].amount - histograms.known[label]
    missing = known_rows(node, histograms.left, False, weights)
    gained = known.purity + missing.purity - whole.purity
    is_large = min(known.size, missing.size) >= params.min_leaf - TOLERANCE
    if is_large and gained > max(score.gain, params.gain_tolerance) * node.weight:
        score.low = IS_MISSING
        set_cut(score, node, gained, node.weight, known.weight, weights)


@inlined
def charge_for_chance(score: Record, node: Node, term_sum: float, n_values: int) -> None:
    """Lower a gain by what parting the node at random into so many groups would gain."""
    impurity = (node.weight_term - term_sum) / node.weight
    impurity /= 1.0 if node.criterion == ENTROPY else node.weight
    gain = score.gain - impurity * (n_values - 1) / max(node.weight - 1, 1.0)
    score.ratio *= gain / score.gain
    score.gain = gain if gain > TOLERANCE * impurity else INVALID
