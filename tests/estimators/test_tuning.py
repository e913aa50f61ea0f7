"""The ensembles fit themselves to a table."""

import numpy as np
import pytest
from sklearn.base import clone, is_regressor
from sklearn.metrics import brier_score_loss

from orangecontrib.rdt.core.explaining.relevance import relevance
from orangecontrib.rdt.estimators import (
    CARTVotingClassifier,
    RandomDecisionTreeClassifier,
    RandomDecisionTreeRegressor,
)
from tests.estimators.support import (
    ENSEMBLE_CLASSIFIERS,
    ENSEMBLE_REGRESSORS,
    ENSEMBLES,
    answers,
    each,
    noisy,
)

UNTUNED = {"min_samples_split": 2, "calibrate": False}


@each(ENSEMBLES)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_tiny_tables_are_safe(estimator):
    for n_rows in 1, 2, 3, 11, 12, 13, 20:
        X, y = noisy(n_rows, estimator, missing=0.1)
        for rows, target in (X, y), (X, y * 0), (X * 0, y), (X.repeat(9, axis=0), y.repeat(9)):
            found = answers(clone(estimator).fit(rows, target), X)
            assert np.isfinite(found).all()
            if found.ndim == 2:
                np.testing.assert_allclose(found.sum(axis=1), 1)


@each(ENSEMBLE_CLASSIFIERS)
@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:The number of unique classes")
def test_classes_of_one_row(estimator, class_weight):
    estimator = clone(estimator).set_params(class_weight=class_weight)
    X = np.arange(40.0)[:, None]
    y = np.append(np.arange(39) // 20, 2)
    assert estimator.fit(X, y).score(X[:39], y[:39]) > 0.9
    np.testing.assert_allclose(estimator.fit(X, np.arange(40)).predict_proba(X).sum(axis=1), 1)


@each(ENSEMBLES)
def test_noisy_data_gets_smaller_trees_and_better_answers(estimator):
    train, (X, y) = noisy(800, estimator, noise=2), noisy(2000, estimator, seed=1, noise=2)
    tuned, full = clone(estimator).fit(*train), clone(estimator).set_params(**UNTUNED).fit(*train)
    assert tuned.min_samples_split_ >= 15 and tuned.forest_.n_nodes < full.forest_.n_nodes / 2
    assert f"nodes under {tuned.min_samples_split_:g} rows" in str(tuned)
    assert "Tuned" not in str(full)
    if is_regressor(estimator):
        assert tuned.score(X, y) > full.score(X, y)
    else:
        losses = [brier_score_loss(y, model.predict_proba(X)[:, 1]) for model in (tuned, full)]
        assert losses[0] < losses[1]


@each(ENSEMBLE_CLASSIFIERS)
def test_the_exponent_is_all_that_lies_between_the_members_and_the_answer(estimator):
    X, y = noisy(300, noise=0.2)
    for calibrate in True, False:
        fitted = clone(estimator).set_params(calibrate=calibrate).fit(X[::2], y[::2])
        assert calibrate or fitted.calibration_.exponent == 1
        mean = np.mean([tree.predict_proba(X) for tree in fitted.estimators_], axis=0)
        centre = (np.bincount(y[::2]) + 1) ** 0.75
        raised = centre * (mean / centre) ** fitted.calibration_.exponent
        np.testing.assert_allclose(fitted.predict_proba(X), raised / raised.sum(axis=1)[:, None])


@each(ENSEMBLE_CLASSIFIERS)
def test_members_keep_honest_counts(estimator):
    X, y = noisy(300, noise=2)
    for member in clone(estimator).fit(X, y).estimators_[:4]:
        for rule in member.export_rules():
            meets = np.ones(len(y), bool)
            for c in rule.conditions:
                meets &= (c.above < X[:, c.feature]) & (X[:, c.feature] <= c.up_to)
            assert rule.coverage == meets.sum()
            assert rule.confidence == pytest.approx(np.mean(y[meets] == rule.label))


@each([RandomDecisionTreeClassifier(10), RandomDecisionTreeRegressor(10)])
def test_streams_are_not_tuned(estimator):
    X, y = noisy(400, estimator, noise=2)
    stream = clone(estimator).partial_fit(X, y)
    assert stream.min_samples_split_ is None and not stream.describe_tuning()
    mean = np.mean([answers(tree, X) for tree in stream.estimators_], axis=0)
    np.testing.assert_allclose(answers(stream, X), mean, atol=1e-12)


@each(ENSEMBLE_CLASSIFIERS)
def test_the_published_methods_are_not_tuned(estimator):
    assert not type(estimator).published().fit(*noisy(100, noise=2)).describe_tuning()


@each(ENSEMBLE_CLASSIFIERS)
def test_repeated_rows_do_not_make_noise_look_learnable(estimator):
    tables, new = [noisy(200, noise=100, seed=seed) for seed in range(4)], noisy(500, seed=9)[0]
    fitted = [clone(estimator).fit(X.repeat(3, axis=0), y.repeat(3)) for X, y in tables]
    assert np.mean([abs(each.predict_proba(new) - 0.5) for each in fitted]) < 0.1


@each([RandomDecisionTreeClassifier(12), CARTVotingClassifier(n_estimators=12)])
def test_a_tuned_size_is_mixed_with_its_neighbours_and_a_given_one_is_exact(estimator):
    def least_split(fitted):
        trees = [member.tree_ for member in fitted.estimators_]
        return np.array([tree.nodes["weight"][~tree.is_leaf].min() for tree in trees])

    train = noisy(3000, noise=2)
    tuned = clone(estimator).fit(*train)
    size, least = tuned.min_samples_split_, least_split(tuned)
    assert least.min() < size < 2 * size < least.max() and "by tree" in str(tuned)
    given = least_split(clone(estimator).set_params(min_samples_split=size).fit(*train))
    assert size <= given.min() <= given.max() < 2 * size


def test_pure_noise_gives_the_shares_of_the_classes():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2000, 5)), rng.random(2000) < 0.1
    fitted = RandomDecisionTreeClassifier(min_samples_split=2).fit(X[:1000], y[:1000])
    assert fitted.calibration_.exponent < 0.7
    assert fitted.predict_proba(X[1000:])[:, 1].mean() == pytest.approx(0.1, abs=0.035)


def test_natural_repeats_are_learnt():
    rng = np.random.default_rng(0)
    patterns, rows = rng.normal(size=(200, 4)), rng.integers(200, size=1600)
    X, y = patterns[rows], (rows % 2 == 1) ^ (rng.random(1600) < 0.03)
    fitted = RandomDecisionTreeClassifier().fit(X[:800], y[:800])
    assert brier_score_loss(y[800:], fitted.predict_proba(X[800:])[:, 1]) < 0.07


def test_copies_of_a_feature_share_its_relevance():
    X = np.random.default_rng(0).normal(size=(2000, 3))
    table = X[:, [0, 1, 1, 1, 1, 2]], X[:, 0] + X[:, 1] > 0
    found = relevance(RandomDecisionTreeClassifier()._read_training_data(*table, None)[0])
    assert found[1:5] / found[0] == pytest.approx(4**-0.7, rel=0.2)
    assert found[5] < found[0] / 20


def test_two_features_that_matter_only_together_are_found():
    for seed in range(4):
        X = np.random.default_rng(seed).normal(size=(2000, 30))
        y = X[:, 0] * X[:, 1] > 0
        assert (
            RandomDecisionTreeClassifier().fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]) > 0.9
        )


def test_a_few_trees_are_not_stretched_as_far_as_all():
    train, (X, y) = (noisy(500, RandomDecisionTreeRegressor(), seed=seed) for seed in (0, 1))
    fitted = RandomDecisionTreeRegressor(min_samples_split=2).fit(*train)
    stages, first = list(fitted.staged_predict(X)), fitted.estimators_[0].predict(X)
    assert fitted.calibration_.slope > 1
    np.testing.assert_allclose(stages[0], first)
    np.testing.assert_allclose(stages[-1], fitted.predict(X))


@each(ENSEMBLE_REGRESSORS)
def test_intervals_cover_what_they_promise(estimator):
    fitted, (X, y) = clone(estimator).fit(*noisy(900, estimator)), noisy(3000, estimator, seed=1)
    for coverage in 0.5, 0.9:
        low, high = fitted.predict_interval(X, coverage).T
        assert np.mean((low <= y) & (y <= high)) == pytest.approx(coverage, abs=0.05)
        np.testing.assert_allclose((low + high) / 2, fitted.predict(X), atol=1e-9)
    for coverage in 0, 90:
        with pytest.raises(ValueError, match="coverage"):
            fitted.predict_interval(X, coverage)
    with pytest.raises(ValueError, match="calibrate=True"):
        clone(estimator).fit(X[:5], y[:5]).predict_interval(X)
