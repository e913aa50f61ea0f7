"""How much each feature says of the target by itself. No test of a tree is scored for this.

A numeric feature is binned at its mean, then at the means of both sides, and once more. Missing
values get a bin too. The statistic is Pearson's chi-squared in the form that the Gini index gives.
Two, four and eight bins are all tried: few find a weak trend, and many a fine pattern.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..dataset import Dataset, Floats, Ints
from ..jit import inlined, kernel
from ..roughset.automatic import with_classes

_LEVELS = 3
_MISSING_BIN = 1 << _LEVELS
_MAX_ROWS = 4000
#: What noise scores: so many standard deviations, times log(2k) squared for k features.
NOISE_MARGIN = 0.06
#: Relevance is the statistic above that, to this power, so that weak features still get drawn.
POWER = 0.7
#: It is divided by the number of features that say the same, to this power.
REDUNDANCY_POWER = 0.7
_MAX_COMPARED = 128  #: a feature is compared with a sample of so many others
#: Less relevance may be chance. If no feature has more, pairs are tried, of up to so many.
WEAK_RELEVANCE, _MAX_PAIRED = 18.0, 100
_PAIR_MARGIN = 12.0  #: on twice the logarithm of the number of pairs, which noise reaches


def relevance(data: Dataset) -> Floats:
    """Return a weight for each feature: 0 unless it says more than noise would."""
    if len(data.y) > _MAX_ROWS:
        data = data.take(np.random.default_rng(0).choice(len(data.y), _MAX_ROWS, replace=False))
    data = with_classes(data)  # bands of a numeric target also show a change in its spread
    (n_rows, n_features), n_bins = data.X.shape, max(_MISSING_BIN, data.most_values) + 1
    bins, excess = np.empty((n_features, n_rows), np.int32), np.zeros(n_features)
    scratch = np.empty((_MISSING_BIN, 2)), np.zeros((n_bins, 1 + data.n_classes))
    totals = np.bincount(data.y, data.weights).astype(float)
    _score(data, totals, NOISE_MARGIN * math.log(2 * n_features) ** 2, *scratch, bins, excess)
    found = excess**POWER
    # The codes of three or more nominal values have no order to correlate.
    ordered = np.flatnonzero((found > 0) & (data.n_values <= 2))
    if len(ordered) > 1:
        found[ordered] /= _n_alike(bins[ordered], found[ordered], data.weights) ** REDUNDANCY_POWER
    if found.max() < WEAK_RELEVANCE and 1 < n_features <= _MAX_PAIRED:
        found += _in_pairs(bins, data.y == totals.argmax(), data.weights) ** POWER
    return found


def _in_pairs(bins: Ints, is_main: NDArray[np.bool_], weights: Floats) -> Floats:
    """Return each feature's excess in its best pair: the product of their halves, by class."""
    shares = weights / weights.sum()
    halves = bins > (bins @ shares)[:, None] + 1e-9
    halves, residuals = halves - (halves @ shares)[:, None], is_main - is_main @ shares
    sums = (halves * (weights * residuals)) @ halves.T
    statistics = sums**2 / ((halves**2 * (weights * residuals**2)) @ halves.T**2 + 1e-9)
    np.fill_diagonal(statistics, 0)
    return np.maximum(statistics.max(axis=1) - 4 * math.log(len(bins)) - _PAIR_MARGIN, 0.0)


def _n_alike(bins: Ints, relevances: Floats, weights: Floats) -> Floats:
    """Count the features like each one, itself included, by squared correlation and relevance."""
    centred = bins - (bins @ weights / weights.sum())[:, None]
    step = math.ceil(len(bins) / _MAX_COMPARED)
    variances = centred**2 @ weights
    squares = (centred @ (centred[::step] * weights).T) ** 2
    np.fill_diagonal(squares[::step], 0)
    return np.asarray(
        1 + step * squares @ (relevances / variances)[::step] / variances / relevances
    )


@inlined
def _bin(values: Floats, weights: Floats, n_values: int, means: Floats, bins: Ints) -> None:
    missing = max(n_values, _MISSING_BIN)
    for row in range(len(values)):
        known = int(values[row]) if n_values and values[row] == values[row] else 0
        bins[row] = known if values[row] == values[row] else missing
    for level in range(0 if n_values else _LEVELS):
        for b in range(1 << level):
            means[b, 0] = means[b, 1] = 0.0
        for row in range(len(values)):
            if bins[row] != missing:
                means[bins[row], 0] += weights[row]
                means[bins[row], 1] += weights[row] * values[row]
        for b in range(1 << level):
            mean = means[b, 1] / max(means[b, 0], 1e-300)
            means[b, 1] = mean + 1e-13 * abs(mean)  # rounding must not part equal values
        for row in range(len(values)):
            if bins[row] != missing:
                bins[row] = 2 * bins[row] + (values[row] > means[bins[row], 1])


@inlined
def _purity(cells: Floats) -> tuple[float, int]:
    """Return the weight less the Gini impurity of the bins, and the number of them in use."""
    purity, n_used = 0.0, 0
    for b in range(len(cells)):
        if cells[b, 0] > 0:
            n_used += 1
            for label in range(1, cells.shape[1]):
                purity += cells[b, label] * cells[b, label] / cells[b, 0]
    return purity, n_used


@inlined
def _merge_neighbours(cells: Floats) -> None:
    for b in range(1, _MISSING_BIN):
        for column in range(cells.shape[1]):
            cells[b >> 1, column] += cells[b, column]
            cells[b, column] = 0.0


@kernel
def _score(
    data: Dataset,
    totals: Floats,
    margin: float,
    means: Floats,
    cells: Floats,
    all_bins: NDArray[np.int32],
    excess: Floats,
) -> None:
    """Find how far each feature's statistic lies above its mean under noise and the `margin`."""
    total, squares, n_seen = 0.0, 0.0, 0
    for weight in totals:
        total, squares, n_seen = total + weight, squares + weight**2, n_seen + int(weight > 0)
    n_free, at_root = max(1, n_seen - 1), squares / total
    scale = n_free * (total - 1) / max(total - at_root, 1e-12 * total)
    for feature in range(len(excess)):
        bins, n_values = all_bins[feature], data.n_values[feature]
        own = cells[: max(n_values, _MISSING_BIN) + 1]
        _bin(data.X[:, feature], data.weights, n_values, means, bins)
        for row in range(len(bins)):
            own[bins[row], 0] += data.weights[row]
            own[bins[row], 1 + data.y[row]] += data.weights[row]
        for level in range(1 if n_values else _LEVELS):
            if level:
                _merge_neighbours(own)
            purity, n_used = _purity(own)
            degrees = n_free * (n_used - 1)
            noise = degrees + margin * math.sqrt(2 * degrees) + 1e-6
            if degrees:
                excess[feature] = max(excess[feature], scale * (purity - at_root) - noise)
        for b in range(len(own)):
            for column in range(own.shape[1] if own[b, 0] else 0):
                own[b, column] = 0.0
