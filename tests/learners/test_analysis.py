"""The figures behind Ensemble Explorer, against plain computations."""

import doctest

import numpy as np
import pytest
import shap
from Orange.data import DiscreteVariable, Domain, Table
from Orange.modelling import RandomForestLearner
from Orange.preprocess import Discretize
from sklearn.metrics import (
    balanced_accuracy_score,
    cohen_kappa_score,
    mean_absolute_error,
    r2_score,
    roc_auc_score,
    root_mean_squared_error,
)

from orangecontrib.rdt.learners import (
    CARTVotingLearner,
    RandomC45EnsembleLearner,
    RandomDecisionTreeLearner,
    analysis,
)
from orangecontrib.rdt.learners.analysis import path_of_row, poll, votes_on_row, with_votes
from orangecontrib.rdt.learners.exploring import diversity
from orangecontrib.rdt.learners.exploring.ensembles import ensemble_of

IRIS = Table("iris")


@pytest.mark.parametrize(
    "learner",
    [
        RandomC45EnsembleLearner.published(),
        RandomC45EnsembleLearner(n_estimators=7, laplace=True, preprocessors=[Discretize()]),
        RandomDecisionTreeLearner(n_estimators=7),
        CARTVotingLearner.published(),
    ],
)
def test_a_poll_agrees_with_the_members_asked_one_by_one(learner, monkeypatch):
    monkeypatch.setattr(diversity, "_ROWS_PER_BLOCK", 100)  # several blocks
    data, rng = Table("heart_disease").copy(), np.random.default_rng(0)
    with data.unlocked():
        data.X[rng.random(data.X.shape) < 0.1] = np.nan
        data.Y[::11] = np.nan
        data.set_weights(rng.integers(3, size=len(data)))
    model = learner(data[:150])
    result, known = poll(model, data), ~np.isnan(data.Y)
    weights, truth = data.W[known], data.Y[known]
    votes = np.array([tree(data) for tree in model.trees]).astype(int)
    np.testing.assert_array_equal(result.predictions, model(data))
    np.testing.assert_array_equal(votes_on_row(model, data[5:6]), votes[:, 5])
    shares = np.average(np.eye(2)[votes], axis=0, weights=model.weights)
    np.testing.assert_allclose(result.shares, shares)
    np.testing.assert_allclose(result.margins, abs(shares[:, 1] - shares[:, 0]), atol=1e-12)
    expected = (shares[:, 1] - shares[:, 0]) * (2 * data.Y - 1)
    np.testing.assert_allclose(result.true_margins, expected, atol=1e-12)

    scores, votes = result.scores, votes[:, known]
    accuracies = np.average(votes == truth, axis=1, weights=weights)
    np.testing.assert_allclose(scores.members, accuracies)
    answers = np.array([tree(data[known], tree.Probs) for tree in model.trees])
    answers = np.eye(2)[votes] if model.estimator.majority_ else answers
    for n, accuracy in enumerate(scores.curve, start=1):
        mean = np.average(answers[:n], axis=0, weights=model.weights[:n])
        exponent, _, centre, _ = model.estimator.calibration_.for_first(n, len(answers))
        if exponent != 1:
            mean = centre * (mean / centre) ** exponent
            mean /= mean.sum(axis=1, keepdims=True)
        assert accuracy == pytest.approx(
            np.average((mean[:, 1] > 0.5 + 1e-9) == truth, weights=weights)
        )
    assert len(scores.pairs) == len(votes) * (len(votes) - 1) // 2
    for (a, b), kappa, error in zip(scores.pairs, scores.kappas, scores.errors, strict=True):
        assert kappa == pytest.approx(cohen_kappa_score(votes[a], votes[b], sample_weight=weights))
        assert error == pytest.approx(1 - (accuracies[a] + accuracies[b]) / 2)


def test_classes_are_matched_by_name_and_a_new_one_is_a_mistake():
    model = RandomDecisionTreeLearner(n_estimators=5)(IRIS)
    setosa, versicolor, _ = IRIS.domain.class_var.values
    target = DiscreteVariable("iris", ("new", versicolor, setosa))
    other = Table.from_numpy(Domain(IRIS.domain.attributes, target), IRIS.X, 2 - IRIS.Y)
    result = poll(model, other)
    assert result.scores.curve[-1] == pytest.approx((model(IRIS) == IRIS.Y)[:100].sum() / 150)
    assert (result.true_margins[100:] < 0).all()


def plain_score(name, y, p, w):
    if name == "auc":
        areas = [roc_auc_score(y == c, p[:, c].round(12), sample_weight=w) for c in np.unique(y)]
        return np.average(areas, weights=[w[y == c].sum() for c in np.unique(y)])
    if name == "brier":
        return np.average(((p - np.eye(p.shape[1])[y]) ** 2).sum(axis=1), weights=w)
    chosen = p.round(12).argmax(axis=1)
    if name == "balanced_accuracy":
        return balanced_accuracy_score(y, chosen, sample_weight=w)
    return np.average(chosen == y, weights=w)


@pytest.mark.parametrize("score", ["accuracy", "balanced_accuracy", "auc", "brier"])
@pytest.mark.parametrize("name", ["heart_disease", "iris"])
@pytest.mark.parametrize("kind", [RandomDecisionTreeLearner, RandomForestLearner])
def test_scores_and_baselines_agree_with_scikit_learn(kind, name, score):
    data = Table(name)
    model, test = kind(n_estimators=4, random_state=0)(data[::5]), data[11:].copy()
    with test.unlocked():
        test.set_weights(np.random.default_rng(0).lognormal(size=len(test)))
    scores, y, w = poll(model, test, score=score).scores, test.Y.astype(int), test.W
    members = [ensemble_of(model).tree(i) for i in range(4)]
    expected = [plain_score(score, y, tree(test, tree.Probs), w) for tree in members]
    np.testing.assert_allclose(scores.members, expected)
    assert scores.curve[-1] == pytest.approx(plain_score(score, y, model(test, model.Probs), w))
    priors = np.bincount(y, w) / w.sum()
    baselines = [priors.max(), 1 / len(priors), 0.5, 1 - (priors**2).sum()]
    assert scores.baseline == pytest.approx(
        dict(zip(analysis.SCORES, baselines, strict=True))[score]
    )


def test_a_random_forest_that_never_saw_the_first_class():
    model = RandomForestLearner(random_state=0)(IRIS[50:])
    result = poll(model, IRIS.to_sparse())
    np.testing.assert_array_equal(result.predictions, model(IRIS))
    assert not result.shares[:, 0].any()
    tree = ensemble_of(model).tree(0)
    assert tree.root.value.sum() == pytest.approx(100) and len(tree.root.subset) == 100
    assert len(str(tree).splitlines()) == tree.node_count() - 1


def test_votes_are_added_without_touching_the_input():
    model = RandomDecisionTreeLearner(n_estimators=5)(IRIS)
    once = with_votes(model, IRIS, poll(model, IRIS))
    twice = with_votes(model, once, poll(model, once))
    assert not IRIS.domain.metas
    assert len(twice.domain.metas) == 2 * len(once.domain.metas) == 12
    np.testing.assert_array_equal(twice.ids, IRIS.ids)
    np.testing.assert_allclose(once.metas[:, -3:].astype(float).sum(axis=1), 1)


def test_the_ends_of_a_divided_path_make_up_the_prediction():
    tree, row = RandomC45EnsembleLearner.published()(IRIS).trees[0], IRIS[70:71].copy()
    with row.unlocked():
        row.X[0, 3] = np.nan
    ends = [step for step in path_of_row(tree, row) if not step.node.branches]
    assert len(ends) > 1
    mixed = sum(step.fraction * step.node.value / step.node.value.sum() for step in ends)
    np.testing.assert_allclose(mixed, tree(row, tree.Probs)[0])


@pytest.mark.parametrize(
    "score, plain",
    [("r2", r2_score), ("rmse", root_mean_squared_error), ("mae", mean_absolute_error)],
)
@pytest.mark.parametrize("kind", [RandomDecisionTreeLearner, RandomForestLearner])
def test_a_poll_of_numbers(kind, score, plain):
    housing = Table("housing")
    model, test = kind(n_estimators=4, random_state=0)(housing[::5]), housing[1::3].copy()
    with test.unlocked():
        test.set_weights(np.random.default_rng(0).lognormal(size=len(test)))
        test.Y[0] = np.nan
    result, y, w = poll(model, test, score=score), test.Y[1:], test.W[1:]
    answers = np.array([ensemble_of(model).tree(i)(test) for i in range(4)])
    np.testing.assert_allclose(result.spreads, answers.std(axis=0), atol=1e-7)
    mean = np.full(len(y), np.average(y, weights=w))
    expected = [plain(y, own, sample_weight=w) for own in (*answers[:, 1:], model(test)[1:], mean)]
    scores, (a, b) = result.scores, answers[:2, 1:] - y
    np.testing.assert_allclose(
        [*scores.members, scores.curve[-1], scores.baseline], expected, atol=1e-9
    )
    assert scores.kappas[0] == pytest.approx(w @ (a * b) / np.sqrt((w @ a**2) * (w @ b**2)))
    with pytest.raises(ValueError, match="r2, rmse, mae"):
        poll(model, test, score="auc")


@pytest.mark.parametrize("name", ["iris", "heart_disease", "housing"])
def test_shapley_values_are_those_of_the_shap_package(name):
    data = Table(name)
    model = RandomForestLearner(n_estimators=5, random_state=0)(data[::2])
    ensemble, theirs = ensemble_of(model), shap.TreeExplainer(model.skl_model)
    values = theirs.shap_values(ensemble.coded_rows(data[::7]))
    np.testing.assert_allclose(ensemble.shap_values(data[::7]), values, atol=1e-9)
    np.testing.assert_allclose(ensemble.expected_value, theirs.expected_value)
    table = ensemble.shapley_table(data[::7])
    total = table.X[:, -values.shape[1] :].sum(axis=1) + table.metas[:, -1].astype(float)
    answers = model(data[::7]) if name == "housing" else model(data[::7], model.Probs)[:, -1]
    np.testing.assert_allclose(total, answers, atol=1e-9)


def test_the_example():
    assert doctest.testmod(analysis) == (0, 4)
