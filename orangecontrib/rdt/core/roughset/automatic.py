"""The settings that are taken from the data, or drawn for each subset so that subsets differ."""

import math

import numpy as np
from numpy.random import Generator

from ..dataset import Longs
from .space import Space

#: A radius is drawn evenly from this range, in standard deviations of a typical numeric feature.
DEVIATIONS = (0.1, 0.9)
#: A limit on a subset's size is drawn from this share of the features up to all of them, evenly
#: on a log scale: noisy data wants many small subsets, and exact data a few whole reducts.
SMALLEST_SHARE = 0.15
#: Wider data counts as this wide, since on sparse tables a reduct has thousands of features.
MAX_DRAWN_FEATURES = 200
#: Such a subset need not end every conflict, so each row is compared with only this many others.
PARTNERS = 200
#: The number of candidates, in square roots of the number of features.
CANDIDATE_ROOTS = 3
_SAMPLE_ROWS = 2000


def automatic_candidates(n_features: int) -> int:
    """Return how many of the best features a step chooses among."""
    return min(n_features, int(CANDIDATE_ROOTS * math.sqrt(n_features)))


def typical_deviation(space: Space, numeric: Longs) -> float:
    """Return the mean standard deviation of the scaled `numeric` features; 0 if there are none."""
    if not len(numeric):
        return 0.0
    n_rows = len(space.labels)
    values = space.points[:: 1 + n_rows // _SAMPLE_ROWS, numeric]
    known = ~np.isnan(values)
    counts = np.maximum(known.sum(axis=0), 1)
    values = values - values.sum(axis=0, where=known) / counts
    deviation = float(np.sqrt((values**2).sum(axis=0, where=known) / counts).mean())
    return max(deviation, 1 / n_rows)  # the sample may have missed every row that differs


def draw_radius(deviation: float, rng: Generator) -> float:
    """Return a radius for one search, short enough to be shown in full."""
    return float(f"{deviation * rng.uniform(*DEVIATIONS):.3g}")


def draw_max_features(n_features: int, rng: Generator) -> int:
    """Return the most features that one search may choose."""
    return math.ceil(min(n_features, MAX_DRAWN_FEATURES) * SMALLEST_SHARE ** rng.random())
