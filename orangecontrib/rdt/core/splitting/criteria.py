"""Entropy and the Gini index from class counts.

The *purity* of a set of rows is minus its weight times its impurity, up to a constant per row. A
split gains the purity of its branches less the purity of their union, over the node's weight.
Purity is a function of a sum of one *term* per class, so moving a row changes one term.

Unweighted nodes count in integers and look their terms up. Code is written once and compiled
for each form of `weights`, which `growing.statistics` lists. Weighted entropy takes several
logarithms at once.
"""

import numpy as np

from ..dataset import Floats
from ..jit import Records, helper, inlined
from ..lowlevel.logarithm import sum_of_logs
from ..parameters import ENTROPY, GINI, SQUARED_ERROR
from ..trees.tree import SQUARES

_LN_2 = float(np.log(2))


def whole_terms(criterion: int, n_rows: int) -> Floats:
    """Return the terms of the counts from 0 to `n_rows`."""
    counts = np.arange(n_rows + 1.0)
    return counts * (np.log2(np.maximum(counts, 1)) if criterion == ENTROPY else counts)


@inlined
def _term(count: float, criterion: int) -> float:
    if criterion != ENTROPY:
        return count * count
    return float(sum_of_logs((np.float64(count),), (np.float64(count),)))


@inlined
def term(count: float, terms: Floats, criterion: int, weights: Floats | None) -> float:
    if weights is None:
        return float(terms[np.uint64(count)])
    return _term(count, criterion)


@inlined
def purity(
    term_sum: float, weight: float, terms: Floats, criterion: int, weights: Floats | None
) -> float:
    if criterion != ENTROPY:
        return term_sum / max(weight, 1e-300)
    return term_sum - term(weight, terms, criterion, weights)


@inlined
def two_class_gain(
    left: tuple[float, float],
    both: tuple[float, float],
    before: float,
    floor: float,
    terms: Floats,
    criterion: int,
    weights: Floats | None,
) -> float:
    """Return the purity that a cut adds to `before`, or any number up to `floor` if it is so low.

    A pair holds the weight of the first class, and of both.
    """
    (a, on_left), (first, weight) = left, both
    b, c, on_right = on_left - a, first - a, weight - on_left
    excess = a - on_left * (first / weight)
    sides = max(1.0 * on_right, 1e-15 * weight) * max(1.0 * on_left, 1e-15 * weight)
    if criterion != ENTROPY:
        return excess * excess / sides * (2 * weight)  # in this order, huge weights do not overflow
    if weights is None:
        sums = add_terms((0.0, 0.0), a, c, terms, criterion, weights)
        sums = add_terms(sums, b, on_right - c, terms, criterion, weights)
        return split_purity(sums, on_left, on_right, terms, criterion, weights) - before
    # Pearson's chi-squared bounds the gain, and needs no logarithm.
    if excess * excess / sides * weight * weight * weight < _LN_2 * floor * first * (
        weight - first
    ):
        return floor
    by_left, by_right = 1 / max(on_left, 1e-300), 1 / max(on_right, 1e-15 * weight)
    shares = a * by_left, b * by_left, c * by_right, (on_right - c) * by_right
    return float(sum_of_logs((a, b, c, on_right - c), shares)) - before


@inlined
def add_terms(
    sums: tuple[float, float],
    left: float,
    right: float,
    terms: Floats,
    criterion: int,
    weights: Floats | None,
) -> tuple[float, float]:
    """Return the two sides' sums of terms, with one more count on each."""
    if weights is not None:  # noqa: SIM102
        if criterion == ENTROPY:  # only the total of the two sums matters
            return sums[0] + sum_of_logs((left, right), (left, right)), sums[1]
    on_left, on_right = (
        term(left, terms, criterion, weights),
        term(right, terms, criterion, weights),
    )
    return sums[0] + on_left, sums[1] + on_right


@inlined
def replace_terms(
    sums: tuple[float, float], kept: Floats, label: int, own: tuple[float, float]
) -> tuple[float, float]:
    """Return the two sides' sums with new terms for one class; `kept` is classes x sides."""
    sums = sums[0] + (own[0] - kept[label, 0]), sums[1] + (own[1] - kept[label, 1])
    kept[label, 0], kept[label, 1] = own
    return sums


@inlined
def split_purity(
    sums: tuple[float, float],
    left: float,
    right: float,
    terms: Floats,
    criterion: int,
    weights: Floats | None,
) -> float:
    """Return the purity of two sides that have these sums of terms, and these weights."""
    if weights is not None:  # noqa: SIM102
        if criterion == ENTROPY:
            return sums[0] + sums[1] - float(sum_of_logs((left, right), (left, right)))
    on_left = purity(sums[0], left, terms, criterion, weights)
    return on_left + purity(sums[1], right, terms, criterion, weights)


@helper
def impurity(counts: Records, criterion: int) -> float:
    """Return a node's weight times its impurity."""
    weight = term_sum = 0.0
    if criterion == SQUARED_ERROR:
        for i in range(1, len(counts)):
            amount = counts[i].amount
            term_sum += (
                amount if counts[i].label == SQUARES else -amount * (amount / counts[0].amount)
            )
        return max(term_sum, 0.0)
    for i in range(len(counts)):
        weight += counts[i].amount
        term_sum += _term(counts[i].amount, criterion)
    if len(counts) < 2:
        return 0.0
    return weight - term_sum / weight if criterion == GINI else _term(weight, criterion) - term_sum
