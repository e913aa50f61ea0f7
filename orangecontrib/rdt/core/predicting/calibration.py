"""Sharpening or flattening the ensemble's probabilities."""

import numpy as np

from ..dataset import Floats, read_only
from ..jit import kernel


def recalibrated(probabilities: Floats, exponent: float, class_weights: Floats) -> Floats:
    """Raise probabilities to a power and weigh the classes."""
    if exponent == 1 and not len(class_weights):
        return probabilities
    out = np.empty(probabilities.shape)
    _recalibrate(read_only(probabilities), float(exponent), class_weights, out)
    return out


@kernel
def _recalibrate(
    probabilities: Floats, exponent: float, class_weights: Floats, out: Floats
) -> None:
    for row in range(len(out)):
        shares, scores, lowest, total = probabilities[row], out[row], 1.0, 0.0
        for label in range(len(shares)):
            lowest = min(lowest, shares[label])
        least = lowest**exponent  # of many classes, most have no vote, and powers are slow
        for label in range(len(shares)):
            scores[label] = least
            if shares[label] != lowest:
                scores[label] = shares[label] ** exponent
        for label in range(len(shares)):
            scores[label] *= class_weights[label] if len(class_weights) else 1.0
            total += scores[label]
        for label in range(len(shares)):
            scores[label] /= total
