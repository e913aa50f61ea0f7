"""Training data as every method receives it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]

_LEAST_SHARE = 1e-10


class Dataset(NamedTuple):
    """Rows of known class and positive weight."""

    X: Floats  #: rows x features, C order, read-only; NaN if missing; nominal values as 0, 1, ...
    y: Ints  #: class indices
    weights: Floats
    n_values: Ints  #: per feature, the number of declared nominal values; 0 if numeric
    n_classes: int  #: declared classes, unused ones included
    class_weights: Floats  #: if any, `weights` include them, but limits on size do not
    targets: Floats  #: empty unless the target is numeric; all rows then have the one class
    has_missing: bool
    offset: float = 0.0  #: what was taken off the targets
    weight_scale: float = 1.0  #: what the weights as given were multiplied by
    sums_exactly: bool = False  #: whether counts of whole rows add and subtract without rounding

    @property
    def n_labels(self) -> int:
        """The number of counts that a node may have."""
        return 3 if len(self.targets) else self.n_classes

    @property
    def most_values(self) -> int:
        """The largest number of values of a nominal feature."""
        return int(self.n_values[self.n_values.argmax()])  # quicker than `max` on a few

    @property
    def has_weights(self) -> bool:
        return bool(np.count_nonzero(self.weights != 1))

    @property
    def n_searched(self) -> int:
        """The number of classes in a search, which takes a numeric target as two."""
        return 2 if len(self.targets) else self.n_classes

    def for_exact_sums(self) -> "Dataset":
        """Round the weights to the last digit of their total, unless the least would suffer."""
        if len(self.targets) or not self.has_weights:
            return self._replace(sums_exactly=not len(self.targets))
        total = float(self.weights.sum())
        if self.weights.min() < _LEAST_SHARE * total:
            return self
        large = 2.0 ** math.frexp(total)[1]
        return self._replace(weights=self.weights + large - large, sums_exactly=True)

    def take(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> "Dataset":
        """Return the given rows."""
        targets = self.targets[rows] if len(self.targets) else self.targets
        X, y, weights = read_only(self.X[rows]), self.y[rows], self.weights[rows]
        return self._replace(
            X=X,
            y=y,
            weights=weights,
            targets=targets,
            has_missing=self.has_missing and bool(np.isnan(X.min())),
        )


def read_only(X: NDArray[np.generic]) -> Floats:
    """Return `X` in the one array type that kernels are compiled for, copying only if needed."""
    matrix = np.ascontiguousarray(X, np.float64)
    view = matrix.view() if matrix.flags.aligned else matrix.copy()
    view.flags.writeable = False
    return view
