"""What a classifier and a regressor each do with their target."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from ..core.dataset import Dataset, Floats
from ..core.jit import Records
from ..core.predicting.calibration import recalibrated
from ..core.predicting.voting import TIE, winners
from ..core.trees.tree import SQUARES, SUM, WEIGHT
from .checks import check_number
from .schema import Schema
from .tuning import Calibration


class Answer(NamedTuple):
    """What a node says."""

    label: Any  #: a class, or the mean of a numeric target
    weight: float  #: of its training rows
    confidence: float  #: the share of them in that class; for a mean, their standard deviation


class Classifier(ClassifierMixin):
    """Answers with the probabilities of classes."""

    schema_: Schema
    calibration_: Calibration
    class_weight_: Floats
    _snapshot: Any
    _answer: Any

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each class of `classes_`, rows x classes."""
        return np.asarray(self._snapshot()._answer(X, np.asarray))

    def predict(self, X: Any) -> Any:
        """Return the most probable class of each row; the first one on a tie."""
        fitted = self._snapshot()
        found = fitted._answer(X, winners)
        return fitted.classes_[found]

    def _finish(self, means: Floats) -> Floats:
        calibration = self.calibration_
        return recalibrated(means, calibration.exponent, calibration.tilted(self.class_weight_))

    def node_answer(self, counts: Records) -> Answer:
        """Return what a node with these counts says."""
        pairs, factors = counts.tolist(), self.class_weight_
        scores = [amount * (factors[label] if len(factors) else 1) for amount, label in pairs]
        if not pairs:
            return Answer(self.schema_.classes[0], 0.0, 0.0)
        least, total = max(scores) - TIE * sum(scores), sum(amount for amount, _ in pairs)
        amount, label = next(p for p, score in zip(pairs, scores, strict=True) if score >= least)
        return Answer(self.schema_.classes[label], total, amount / total)


class Regressor(RegressorMixin):
    """Answers with numbers. The trees hold the targets less `offset_`, to lose no digits."""

    calibration_: Calibration
    offset_: float
    _snapshot: Any
    _answer: Any

    def predict(self, X: Any) -> Floats:
        """Return the prediction for each row."""
        return np.asarray(self._snapshot()._answer(X, np.asarray))

    def _finish(self, means: Floats) -> Floats:
        _, slope, centre, _ = self.calibration_
        mean = means[:, SUM]
        return self.offset_ + (mean if slope == 1 else centre + slope * (mean - centre))

    def node_answer(self, counts: Records) -> Answer:
        """Return what a node with these counts says."""
        sums = np.bincount(counts["label"], counts["amount"], 3).tolist()
        mean, square = (sums[label] / (sums[WEIGHT] or 1) for label in (SUM, SQUARES))
        return Answer(self.offset_ + mean, sums[WEIGHT], max(square - mean * mean, 0.0) ** 0.5)


def check_class_weight(value: Any) -> None:
    """Refuse anything but None, "balanced" or a mapping to positive numbers."""
    if isinstance(value, Mapping):
        for label, weight in value.items():
            check_number(f"class_weight[{label!r}]", weight, 1e-12, 1e12)
    elif not (value is None or (isinstance(value, str) and value == "balanced")):
        raise ValueError(
            f"class_weight must be 'balanced', a weight for each class or None, not {value!r}."
        )


def class_weights(value: Any, data: Dataset, schema: Schema) -> Floats:
    """Return a factor for each class that keeps the total weight; none if `value` is None."""
    if value is None:
        return np.empty(0)
    totals, classes = np.bincount(data.y, data.weights, data.n_classes), list(schema.classes)
    if isinstance(value, str):
        factors = 1 / np.where(totals > 0, totals, totals.max())
    elif unknown := [label for label in value if label not in classes]:
        raise ValueError(f"class_weight names the class {unknown[0]!r}, which is not in the data.")
    else:
        factors = np.array([value.get(label, 1.0) for label in classes], float)
    return np.asarray(factors * (totals.sum() / (totals @ factors)))
