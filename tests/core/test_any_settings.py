"""Options drawn at random, on tables drawn at random: what must hold for every model."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_regressor

from tests.estimators.support import CLASSIFIERS, REGRESSORS, answers, each, members
from tests.tables import random_table

OPTIONS = {
    "n_estimators": [1, 2, 5],
    "min_samples_leaf": [1, 1, 4],
    "min_samples_split": [2, 9],
    "max_depth": [None, 3],
    "class_weight": [None, "balanced"],
    "ccp_alpha": [0.0, 0.01, "cv"],
    "n_folds": [2],
    "split_depth": [0, 2, None],
    "n_candidates": [1, 3, "auto"],
    "max_features": [1, "auto", "sqrt", None],
    "weighting": ["equal", "inverse_error", "accuracy"],
    "voting": ["probability", "majority"],
    "relevance": [0.0, 1.0],
}


def drawn(estimator, rng):
    """Change each flag and each of `OPTIONS`, or leave it."""
    params = {}
    for name, value in estimator.get_params(deep=False).items():
        options = [not value] if isinstance(value, bool) else OPTIONS.get(name, [])
        if options and (name in ("n_estimators", "n_folds") or rng.random() < 0.6):
            params[name] = options[rng.integers(len(options))]
    return clone(estimator).set_params(**params)


@each(CLASSIFIERS + REGRESSORS)
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:The number of unique classes")
def test_a_model_is_sound(estimator, seed):
    table, rng = random_table(seed), np.random.default_rng(seed)
    X, y = table.X, table.Y + is_regressor(estimator) * rng.random(len(table))
    weights = [np.ones(len(y)), 1 + rng.lognormal(0, 2, len(y))][rng.integers(2)]
    nominal = [variable.is_discrete for variable in table.domain.attributes]
    fitted = drawn(estimator, rng).set_params(categorical_features=nominal).fit(X, y, weights)

    found = answers(fitted, X)
    if is_regressor(fitted):
        assert np.isfinite(found).all()
    else:
        np.testing.assert_allclose(found.sum(axis=1), 1)
    np.testing.assert_array_equal(answers(pickle.loads(pickle.dumps(fitted)), X[-3:]), found[-3:])
    assert fitted.feature_importances_.min() >= 0
    for member in members(fitted):
        rules = member.export_rules()
        assert sum(rule.coverage for rule in rules) == pytest.approx(weights.sum())
        if is_regressor(fitted):
            mean = np.average([r.label for r in rules], weights=[r.coverage for r in rules])
            assert mean == pytest.approx(np.average(y, weights=weights))
