"""Sweeps on a table so small that CI can also run them with `NUMBA_DISABLE_JIT=1`."""

import numpy as np
import pytest

from orangecontrib.rdt.core.predicting import sweep
from orangecontrib.rdt.estimators import C45Classifier, CARTClassifier, CARTRegressor


@pytest.mark.parametrize(
    ("method", "n_targets"),
    [(C45Classifier, 3), (CARTClassifier, 3), (CARTClassifier, 2), (CARTRegressor, 3)],
)
def test_a_sweep_changes_no_answer(method, n_targets, monkeypatch):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(5, size=600), rng.normal(size=600)])
    y = (X[:, 0] + (X[:, 1] > 0)) % n_targets
    X[rng.random(X.shape) < 0.05] = np.nan
    model = method(categorical_features=[0]).fit(X[:80], y[:80])
    answers = []
    for max_features in 0, 1000:
        monkeypatch.setattr(sweep, "_MAX_FEATURES", max_features)
        assert len(sweep.make_sweep(*X.shape, 1).bitmaps) == (2 if max_features else 0)
        answers.append(model.predict_coded(model._coded(X)))
    np.testing.assert_array_equal(*answers)
