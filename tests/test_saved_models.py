"""What was saved in earlier formats must open whole. The fixtures are never made again.

Learners, models and subsets were made from the even rows of heart_disease, and estimators from
`fixture_data.survey`.
"""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
from Orange.data import Table
from sklearn.base import clone

from orangecontrib.rdt.learners import CARTVotingLearner, ReductSearch

from .estimators.support import answers
from .fixture_data import survey

FIXTURES = Path(__file__).parent / "fixtures"


def each_saved(folder):
    paths = sorted(FIXTURES.glob(f"format*/{folder}*.pickle.gz"))
    ids = [path.relative_to(FIXTURES).as_posix() for path in paths]
    return pytest.mark.parametrize("saved", paths, ids=ids, indirect=True)


@pytest.fixture
def saved(request):
    return pickle.loads(gzip.decompress(request.param.read_bytes()))


@pytest.fixture(scope="module")
def heart():
    return Table("heart_disease")


def test_format_1_has_all_that_pickles():
    folders = [path.parent.name for path in FIXTURES.glob("format1/**/*.pickle.gz")]
    counts = {folder: folders.count(folder) for folder in folders}
    assert counts == {
        "format1": 7, "members": 3, "learners": 10, "subsets": 3, "selectors": 2, "estimators": 9
    }  # fmt: skip


def check_model(saved, heart):
    _, probabilities, text = saved
    for model in saved[0], pickle.loads(pickle.dumps(saved[0])):
        np.testing.assert_allclose(model(heart, model.Probs), probabilities, atol=1e-12)
        assert model.estimator.forest_.n_bytes <= 24 * model.estimator.forest_.n_nodes
        tree = getattr(model, "trees", [model])[0]
        assert str(tree) == text and len(tree.rules()) == tree.leaf_count()
        assert len(tree.root.subset) == 152 and tree.root.children
    if hasattr(model, "updated"):
        assert model.updated(heart).trees[0].root.value.sum() == pytest.approx(152 + 303)


@each_saved("")
def test_a_model_predicts_and_prints_as_it_did(saved, heart):
    check_model(saved, heart)


@each_saved("members/")
def test_a_member_predicts_and_prints_as_it_did(saved, heart):
    check_model(saved, heart)


@each_saved("learners/")
def test_a_learner_keeps_its_settings_and_learns_the_same(saved, heart):
    learner, params, probabilities = saved
    assert params.items() <= learner.params.items()
    for each in learner, type(learner)(**learner.params):
        found = each(heart[::2])(heart, 1)
        if "calibrate" not in params and _has_improved(learner):
            assert np.mean(found.argmax(axis=1) == probabilities.argmax(axis=1)) > 0.85
            assert not learner.calibrate and learner.min_samples_split == 2
        else:
            np.testing.assert_allclose(found, probabilities, atol=1e-9)


def _has_improved(learner):
    """Since format 1 the default search gives true reducts, and varied trees have more tests."""
    is_searching = isinstance(learner, CARTVotingLearner) and learner.subsets is None
    return is_searching or getattr(learner, "vary_trees", False)


@each_saved("subsets/")
def test_feature_subsets_keep_their_steps_and_search(saved, heart):
    subsets, contents, params = saved

    def names(features):
        return [feature.name for feature in features]

    for subset, (features, dependency, radius, steps) in zip(subsets, contents, strict=True):
        assert (names(subset.features), subset.dependency) == (features, dependency)
        assert subset.radius == radius
        assert steps == [
            (step.feature.name, step.dependency, names(step.candidates), step.scores)
            for step in subset.steps
        ]
    if params is None:
        assert subsets.search is None
    elif (
        "kind" not in params and params["radius"] == "auto"
    ):  # format 1 drew radii and sizes; this finds true reducts
        assert subsets.search == ReductSearch(params["n_reducts"])
    else:
        assert (params | {"max_features": None}).items() <= subsets.search.params.items()
        assert list(subsets.search(heart[::2])) == list(subsets)
    assert len(CARTVotingLearner(subsets, repeat_search=False)(heart).trees) == subsets.n_distinct


@each_saved("selectors/")
def test_a_selector_keeps_its_columns(saved):
    (selector, columns, reducts), (X, y, _) = saved, survey()
    assert list(selector.transform(X).columns) == columns
    assert [(r.features, r.dependency, r.radius) for r in selector.reducts_] == reducts
    assert len(clone(selector).fit(X, y).reducts_) == len(reducts)


@each_saved("estimators/")
def test_an_estimator_reads_its_data_frame_as_it_did(saved, request):
    (estimator, expected, text, importances), (X, _, _) = saved, survey()
    # For a divided row, format 1 let an empty leaf answer as the dividing node, not as its parent.
    has_empty_leaves = "format1/estimators/random-trees-recounted" in request.node.name
    rows = X.notna().all(axis=1) | (not has_empty_leaves)
    np.testing.assert_allclose(answers(estimator, X)[rows], expected[rows], atol=1e-12)
    assert getattr(estimator, "estimators_", [estimator])[-1].export_text() == text
    if estimator.is_random_ or "format1" not in request.node.name:
        np.testing.assert_allclose(estimator.feature_importances_, importances, atol=1e-12)
    else:  # format 1 did not discount what chance gives a chosen test
        assert not estimator.feature_importances_[importances == 0].any()
    assert list(estimator.feature_names_in_) == list(X) and repr(estimator)
