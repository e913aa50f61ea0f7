"""Entropy and the Gini index from class counts.

The *purity* of a set of rows is minus its weight times its impurity, up to a constant per row. A
split gains the purity of its branches less the purity of their union, over the node's weight.
Purity is a function of a sum of one *term* per class, so moving a row changes one term.

Unweighted nodes count in integers and look their terms up. Code is written once and compiled
twice: `weights` is None for them.
"""

import numpy as np

from .dataset import Floats
from .jit import inlined
from .rule import TOLERANCE


@inlined
def term(count: float, terms: Floats, gini: bool, weights: Floats | None) -> float:
    if weights is None:
        return float(terms[np.uint64(count)])
    if gini:
        return count * count
    whole = np.uint64(min(max(count, 0.0), len(terms) - 1))
    if whole == count:  # even among fractions most counts are whole, and a logarithm is slow
        return float(terms[whole])
    return 0.0 if count < TOLERANCE else float(count * np.log2(count))


@inlined
def purity(
    term_sum: float, weight: float, terms: Floats, gini: bool, weights: Floats | None
) -> float:
    return term_sum / max(weight, 1e-300) if gini else term_sum - term(weight, terms, gini, weights)


@inlined
def change(old: float, new: float, terms: Floats, gini: bool, weights: Floats | None) -> float:
    """Return what a sum of terms gains when one count changes."""
    return term(new, terms, gini, weights) - term(old, terms, gini, weights)


@inlined
def of_two(first: float, both: float, terms: Floats, gini: bool, weights: Floats | None) -> float:
    """Return the sum of terms of two classes."""
    return term(first, terms, gini, weights) + term(both - first, terms, gini, weights)
