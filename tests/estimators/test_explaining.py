"""Shapley values, importance, paths and drawings."""

import itertools
import math
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from Orange.data import DiscreteVariable, Domain, Table
from sklearn.tree import DecisionTreeClassifier

from orangecontrib.rdt import estimators as e
from orangecontrib.rdt.core.predicting.voting import predict
from orangecontrib.rdt.core.trees import tree as t
from orangecontrib.rdt.learners import C45Learner
from tests.tables import random_table, satisfies

FEW = {"n_estimators": 4, "random_state": 0}
MODELS = [
    e.C45Classifier(prune=False),
    e.C45Classifier(laplace=True, class_weight="balanced"),
    e.CARTClassifier(),
    e.CARTRegressor(),
    e.RandomC45EnsembleClassifier(laplace=True, **FEW),
    e.RandomC45EnsembleClassifier(voting="majority", **FEW),
    e.RandomC45EnsembleRegressor(**FEW),
    e.RandomDecisionTreeClassifier(**FEW),
    e.RandomDecisionTreeRegressor(**FEW),
    e.CARTVotingClassifier(**FEW),
    e.CARTVotingRegressor(**FEW),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def fitted(model, seed, missing):
    """Fit on mixed columns; return other rows, some with values that training never saw."""
    table = random_table(seed, missing, 130)
    X = pd.DataFrame(table.X, columns=[v.name for v in table.domain.attributes])
    for v in table.domain.attributes:
        if v.is_discrete:
            X[v.name] = pd.Categorical(X[v.name], np.arange(len(v.values), dtype=float))
    model.fit(X[:90], table.Y[:90])
    return X[90:], model._read_rows(X[90:])


def branch_taken(tree, index, value):
    node = tree.nodes[index]
    if np.isnan(value):
        return None if node["missing_branch"] == t.EVERY_BRANCH else node["missing_branch"]
    return {
        t.THRESHOLD: value > node["threshold"],
        t.EQUALS: value != node["threshold"],
        t.SUBSET: value not in tree.subset(index),
        t.MULTIWAY: value,
    }[node["kind"]]


def worth(model, member, tree, x, known):
    """A tree's answer when only the `known` features are looked at."""
    counts, shares = tree.statistics(model.forest_.n_labels), tree.nodes["share"]

    def answer(index):
        if not hasattr(model, "classes_"):
            return counts[index, t.SUM : t.SUM + 1] / counts[index, t.WEIGHT]
        if model.majority_:
            return np.eye(counts.shape[1])[counts[index].round(9).argmax()]
        return (counts[index] + model.smoothing_) / (counts[index] + model.smoothing_).sum()

    def below(index, reached, fraction):
        reached = index if counts[index].any() else reached
        children, feature = tree.children(index), tree.nodes["feature"][index]
        if not children:
            return answer(reached)
        branch = branch_taken(tree, index, x[feature])
        is_divided = branch is None and fraction >= model.min_fractions_[member]
        if feature not in known or is_divided:
            left = {c: fraction * (shares[c] if is_divided else 1) for c in children}
            return sum(shares[c] * below(c, reached, left[c]) for c in children)
        if branch is None:
            return below(max(children, key=shares.__getitem__), reached, fraction)
        taken = [c for c in children if tree.nodes["branch"][c] == branch]
        return below(taken[0], reached, fraction) if taken else answer(reached)

    return below(0, 0, 1.0)


def brute_force(model, x):
    n, weights = len(x), model.tree_weights_ / model.tree_weights_.sum()
    trees = [model.forest_.tree(i) for i in range(len(weights))]
    worths = {
        frozenset(known): weights @ [worth(model, *pair, x, known) for pair in enumerate(trees)]
        for size in range(n + 1)
        for known in itertools.combinations(range(n), size)
    }
    return worths[frozenset()], [
        sum(
            (worths[known | {j}] - value) / (n * math.comb(n - 1, len(known)))
            for known, value in worths.items()
            if j not in known
        )
        for j in range(n)
    ]


@each_model
@pytest.mark.parametrize("seed, missing", [(1, 0), (2, 0.3), (3, 0.1), (8, 0.3)])
def test_shapley_values_are_exact_and_add_up(model, seed, missing):
    X, coded = fitted(model, seed, missing)
    values, expected = model.shap_values(X), model.expected_value_
    plain, offset = predict(model.forest_, coded, model._voting()), model.offset_
    plain = plain if hasattr(model, "classes_") else offset + plain[:, t.SUM]
    np.testing.assert_allclose(expected + values.sum(axis=1), plain, atol=1e-9)
    rows = ~(np.isnan(coded).any(axis=1) & model.majority_)
    for x, own in zip(coded[rows][:2], values[rows], strict=False):
        start, exact = brute_force(model, x)
        np.testing.assert_allclose(own, np.reshape(exact, own.shape), atol=1e-9)
        np.testing.assert_allclose(expected, start + offset, atol=1e-9)


def test_a_feature_that_is_never_tested_gets_nothing():
    X = np.random.default_rng(0).normal(size=(200, 3))
    values = e.CARTClassifier().fit(X, X[:, 1] > 0).shap_values(X)
    assert values.shape == (200, 3, 2) and not values[:, [0, 2]].any()


@each_model
def test_paths_end_where_rows_are_applied(model):
    X, coded = fitted(model, 3, 0.1)
    leaves, passed = model.apply(X), model.decision_path(X)
    if leaves.ndim > 1:
        *_, last = model.staged_predict(X)
        np.testing.assert_allclose(last, model.predict(X), atol=1e-12)
        assert hasattr(model, "staged_predict_proba") == hasattr(model, "classes_")
        (passed, starts), model = passed, model.estimators_[-1]
        leaves, passed = leaves[:, -1], passed[:, starts[-2] :]
        np.testing.assert_array_equal(leaves, model.apply(X))
    tree, passed = model.tree_, passed.toarray()
    ends = passed - np.array([passed[:, tree.children(i)].sum(1) for i in range(len(tree.nodes))]).T
    np.testing.assert_allclose(passed[:, 0], 1)
    np.testing.assert_allclose(ends[np.arange(len(X)), leaves], ends.max(axis=1))
    rules = model.export_rules()
    for x, found in zip(coded, model.apply_rules(X), strict=True):
        met = [
            i for i, r in enumerate(rules) if all(satisfies(c, x[c.feature]) for c in r.conditions)
        ]
        assert met == ([found] if found >= 0 else [])


def test_paths_are_scikit_learns():
    X = np.random.default_rng(0).normal(size=(300, 4)).astype(np.float32)
    y = X[:, 0] * X[:, 1] + X[:, 2] > 0
    ours, theirs = (
        kind(max_depth=3).fit(X, y) for kind in (e.CARTClassifier, DecisionTreeClassifier)
    )
    own, other = (sorted(map(tuple, m.decision_path(X).T.toarray())) for m in (ours, theirs))
    assert own == other


def test_probabilities_by_number_of_trees():
    model = e.RandomDecisionTreeClassifier(**FEW)
    X, _ = fitted(model, 1, 0.1)
    first, *_, last = model.staged_predict_proba(X)
    np.testing.assert_allclose(first, model.estimators_[0].predict_proba(X), atol=1e-12)
    np.testing.assert_allclose(last, model.predict_proba(X), atol=1e-12)


NOISE = {
    "identifier": lambda rng, n: pd.Categorical(rng.permutation(n)),
    "row number": lambda rng, n: rng.permutation(n),
    "20 values": lambda rng, n: pd.Categorical(rng.integers(20, size=n)),
    "150 values": lambda rng, n: pd.Categorical(rng.integers(150, size=n)),
}


@each_model
@pytest.mark.parametrize("noise", NOISE)
def test_many_valued_noise_is_not_important(model, noise):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noise": NOISE[noise](rng, 600), "signal": rng.random(600)})
    y = ((X["signal"] > 0.5) ^ (rng.random(600) < 0.2)) * 1.0
    assert model.fit(X, y).feature_importances_[0] < 0.05


def test_drawings_hold_every_branch_and_keep_names_as_text():
    name = '<b>"a\\" &amp;'
    assert not e.C45Classifier()._repr_mimebundle_()["text/html"].startswith("<svg")
    data = Table.from_numpy(
        Domain(
            [DiscreteVariable(name, ["x", "<y>", "unseen"])], DiscreteVariable("y", ["no", "<yes>"])
        ),
        np.arange(10.0)[:, None] % 2,
        np.arange(10.0) % 2,
    )
    model = C45Learner()(data).estimator
    drawn = ElementTree.fromstring(model._repr_mimebundle_()["text/html"])
    texts = {element.text for element in drawn.findall(".//{*}text")}
    assert {name, "= <y>", "<yes> (5.0)", "= unseen"} <= texts
    dot = model.export_graphviz()
    assert dot.count("->") == 3 and r"<b>\"a\\\" &amp;amp;" in dot
    assert "->" not in model.export_graphviz(max_depth=0)
    assert np.isnan(model.export_rules()[2].confidence)


def test_a_large_tree_is_drawn_in_part():
    rng = np.random.default_rng(0)
    svg = e.CARTRegressor().fit(rng.random((500, 2)), rng.random(500)).export_svg()
    assert 50 < svg.count("<rect") < 100 and "…" in svg
