"""Each method on a table so small that CI can also run it with `NUMBA_DISABLE_JIT=1`."""

import numpy as np
import pytest
from sklearn.base import is_regressor

from orangecontrib.rdt import estimators as e

SEARCH = e.ReductSelector(2)
METHODS = [
    e.C45Classifier(),
    e.C45Classifier(criterion="gain", class_weight="balanced"),
    e.CARTClassifier(criterion="entropy", ccp_alpha="cv", n_folds=2),
    e.CARTRegressor(group_values=True, ccp_alpha="cv", n_folds=2),
    e.RandomC45EnsembleClassifier(2),
    e.RandomC45EnsembleClassifier.published(n_estimators=3),
    e.RandomC45EnsembleRegressor(2),
    e.RandomDecisionTreeClassifier(2),
    e.RandomDecisionTreeClassifier.published(n_estimators=4),
    e.RandomDecisionTreeRegressor(2),
    e.CARTVotingClassifier(SEARCH, n_estimators=2, weighting="inverse_error"),
    e.CARTVotingClassifier.published(subsets=e.ReductSelector.published(n_reducts=2), n_folds=2),
    e.CARTVotingRegressor(SEARCH, n_estimators=2),
]


@pytest.mark.parametrize("method", METHODS, ids=lambda method: type(method).__name__)
@pytest.mark.parametrize("is_plain", [True, False], ids=["plain", "weights and gaps"])
def test_it_learns(method, is_plain):
    rng = np.random.default_rng(0)
    y = np.arange(48) % 3
    X = np.column_stack([y + 3 * rng.integers(2, size=48), y + rng.random(48), rng.random(48)])
    X[rng.random(X.shape) < 0.06 * (not is_plain)] = np.nan
    y = y + 0.1 * rng.random(48) if is_regressor(method) else y
    weights = None if is_plain else rng.uniform(2, 4, 48)  # enough for coarse cuts
    method.set_params(categorical_features=[0]).fit(X, y, weights)
    assert method.score(X, y) > 0.8
    assert method.feature_importances_[:2].sum() > 0.7 and "x" in str(method)
    if hasattr(method, "partial_fit"):
        assert method.merged(method.without_counts().partial_fit(X, y)).score(X, y) > 0.8
