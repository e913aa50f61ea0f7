import pickle

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.datasets import load_breast_cancer, load_wine, make_classification

from orangecontrib.rdt.estimators import ReductSelector, RoughSet
from tests.roughset_reference import Reference, random_case

WINE = load_wine(return_X_y=True)


def search(case, **params):
    params = {"n_reducts": 3, **case.settings, **params}
    selector = ReductSelector(categorical_features=case.nominal, **params)
    return selector.fit(case.X, case.y, case.weights).reducts_


def features_of(selector):
    return [reduct.features for reduct in selector.reducts_]


def varies(case):
    return any(len(set(column[~np.isnan(column)])) > 1 for column in case.X.T)


@pytest.mark.parametrize("seed", range(100, 172))
def test_each_step_takes_one_of_the_most_significant_features(seed):
    case = random_case(seed)
    n_candidates = 1 + seed % 5 // 2
    for reduct in search(case, n_candidates=n_candidates):
        chosen = []
        for step in reduct.steps:
            before = case.dependency(chosen)
            gains = np.array([case.dependency({*chosen, f}) - before for f in case.everything])
            assert (step.measure == "dependency") == gains.any()
            if gains.any():
                assert step.scores == pytest.approx(np.sort(gains[gains > 0])[::-1][:n_candidates])
                assert step.scores == pytest.approx(gains[step.candidates])
            assert step.feature in step.candidates and step.feature not in chosen
            assert not chosen or before < case.dependency(case.everything)
            chosen.append(step.feature)
            assert step.dependency == pytest.approx(case.dependency(chosen))
        assert reduct.features == tuple(chosen) and bool(chosen) == varies(case)
        assert reduct.dependency == pytest.approx(case.dependency(case.everything))


@pytest.mark.parametrize(
    ("metric", "radius"), [("euclidean", 0.15), ("manhattan", 0.3), ("chebyshev", 0.1)]
)
def test_every_candidate_is_scored_exactly_while_rows_move_from_the_tree_to_lists(metric, radius):
    X, y = make_classification(700, 9, n_informative=4, n_classes=3, random_state=0)
    X[np.random.default_rng(0).random(X.shape) < 0.01] = np.nan
    case = Reference(X, y, np.zeros(9, bool), np.ones(700), radius=radius, metric=metric)
    [reduct] = search(case, n_reducts=1, n_candidates=9)
    assert len(reduct.steps) > 5
    for i, step in enumerate(reduct.steps):
        chosen = reduct.features[:i]
        if step.measure == "dependency":
            after = [case.dependency({*chosen, f}) for f in step.candidates]
            assert step.scores + case.dependency(chosen) == pytest.approx(after)


@pytest.mark.parametrize("seed", range(200, 254))
@pytest.mark.parametrize("measure", ["dependency", "pairs"])
def test_minimal_subsets_meet_both_conditions(seed, measure):
    case = random_case(seed)
    full = case.dependency(case.everything)
    for reduct in search(case, measure=measure, minimal=True):
        features = set(reduct.features)
        assert bool(features) == varies(case)
        assert case.dependency(features) == full == pytest.approx(reduct.dependency)
        if case.dependency([]) < full:
            assert all(case.dependency(features - {feature}) < full for feature in features)


@pytest.mark.parametrize("seed", range(300, 354))
def test_the_pair_measure_ends_every_conflict_that_can_be_ended(seed):
    case = random_case(seed)
    automatic = {"radius": "auto", "max_features": None} if seed % 2 else {"measure": "pairs"}
    for reduct in search(case, **automatic):
        case.settings["radius"] = reduct.radius
        assert (case.conflicts(reduct.features) == case.conflicts(case.everything)).all()
        for i, step in enumerate(reduct.steps):
            assert step.dependency == pytest.approx(case.dependency(reduct.features[: i + 1]))


def test_pair_scores_are_the_mean_of_conflicts_ended_and_neighbours_kept():
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(20, 5)).astype(float), rng.integers(2, size=20)
    case = Reference(X, y, np.ones(5, bool), rng.integers(1, 4, 20).astype(float), radius=0.1)
    [reduct] = search(case, n_reducts=1, measure="pairs", n_candidates=5)
    pairs = np.triu(np.outer(case.weights, case.weights), 1)
    conflicts, alike = (
        pairs * (y[:, None] != y) * ~case.conflicts(range(5)),
        pairs * (y[:, None] == y),
    )
    for i, step in enumerate(reduct.steps):
        before = case.neighbours(reduct.features[:i])
        for feature, score in zip(step.candidates, step.scores, strict=True):
            after = before & case.neighbours([feature])
            ended = 1 - conflicts[after].sum() / conflicts[before].sum()
            assert score == pytest.approx((ended + alike[after].sum() / alike[before].sum()) / 2)


def test_an_identifier_does_not_outrank_a_useful_feature():
    y = np.arange(100) % 2
    X = np.column_stack([np.arange(100), y ^ (np.arange(100) < 10)])
    selector = ReductSelector(1, n_candidates=1, categorical_features=[0, 1]).fit(X, y)
    assert selector.reducts_[0].features[0] == 1


@pytest.mark.parametrize("measure", ["dependency", "pairs"])
def test_a_limit_on_the_size_cuts_the_search_short(measure):
    whole, cut = (
        features_of(ReductSelector.published(measure=measure, max_features=size).fit(*WINE))
        for size in (None, 3)
    )
    assert cut == [features[:3] for features in whole]


def test_default_subsets_differ_in_features_size_and_radius():
    reducts = ReductSelector().fit(*WINE).reducts_
    assert len({frozenset(reduct.features) for reduct in reducts}) > 80
    assert len({len(reduct.features) for reduct in reducts}) > 3
    assert len({reduct.radius for reduct in reducts}) > 50


@pytest.mark.parametrize("params", [{"n_reducts": 1}, {"n_reducts": 9, "minimal": True}])
def test_a_single_or_minimal_subset_is_never_cut_short(params):
    for seed in range(4):
        for reduct in ReductSelector(random_state=seed, **params).fit(*WINE).reducts_:
            assert reduct.dependency == RoughSet(*WINE, reduct.radius).dependency()


@pytest.mark.parametrize(("load", "size"), [(load_wine, 6), (load_breast_cancer, 12)])
def test_greedy_search_gives_the_known_sizes(load, size):
    X, y = load(return_X_y=True)
    selector = ReductSelector(1, radius=0.15, n_candidates=1).fit(X, y)
    assert selector.reducts_[0].dependency == 1
    assert selector.transform(X).shape == (len(X), size)


def test_a_plateau_that_no_single_feature_shortens_is_crossed():
    X = np.array([[0, 0, 0, 5], [1, 1, 1, 5]])
    [reduct] = ReductSelector(1, radius=1.5).fit(X, [0, 1]).reducts_
    assert (sorted(reduct.features), reduct.dependency) == ([0, 1, 2], 1)


def test_every_candidate_is_taken_about_equally_often():
    reducts = ReductSelector.published(n_reducts=300).fit(WINE[0][::3], WINE[1][::3]).reducts_
    counts = np.unique([reduct.features[0] for reduct in reducts], return_counts=True)[1]
    assert len(counts) == 3 and counts.min() > 75


@pytest.mark.parametrize("make", [ReductSelector, ReductSelector.published])
def test_the_seed_alone_decides_the_result(make):
    expected = features_of(make().fit(*WINE))
    assert features_of(make(n_jobs=3).fit(*WINE)) == expected
    assert features_of(make(random_state=1).fit(*WINE)) != expected
    assert features_of(pickle.loads(pickle.dumps(make().fit(*WINE)))) == expected


def test_other_processes_give_the_same_result():
    with parallel_config(backend="loky"):
        remote = ReductSelector(4, n_jobs=2).fit(*WINE)
    assert features_of(remote) == features_of(ReductSelector(4).fit(*WINE))


@pytest.mark.parametrize("make", [ReductSelector, ReductSelector.published])
def test_rows_of_weight_zero_are_absent(make):
    X, y = WINE
    kept = np.arange(len(y)) % 3 > 0
    assert features_of(make().fit(X, y, kept)) == features_of(make().fit(X[kept], y[kept]))


def test_only_an_automatic_radius_samples_a_large_table():
    X, y = make_classification(3000, 6, random_state=0)
    assert ReductSelector(1).fit(X, y).reducts_[0].n_rows == 2500
    [reduct] = ReductSelector(1, radius=0.1).fit(X, y).reducts_
    assert (reduct.n_rows, reduct.dependency) == (3000, RoughSet(X, y, 0.1).dependency())


def test_samples_hold_the_rare_classes():
    X, y = np.random.default_rng(0).random((5000, 2)), np.arange(5000) < 3
    X[y, 1] += 9
    reducts = ReductSelector(10, n_candidates=1, max_rows=50).fit(X, y).reducts_
    assert {(reduct.features, reduct.n_rows) for reduct in reducts} == {((1,), 50)}


@pytest.mark.parametrize("n_contradictions", [0, 5, 600])
def test_a_large_table_ends_at_the_dependency_of_all_features(n_contradictions):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(3000, 9)).astype(float)
    y = X[:, [1, 4, 7]].sum(axis=1) % 2  # no one or two features help
    X[:, 8], X[1 : 1 + 2 * n_contradictions] = 0, 1
    y[1 : 1 + 2 * n_contradictions] = np.arange(2 * n_contradictions) % 2
    full = RoughSet(X, y).dependency()
    for reduct in ReductSelector.published(n_reducts=3).fit(X, y).reducts_:
        assert {1, 4, 7} <= set(reduct.features)
        assert reduct.steps[-2].dependency < reduct.dependency == full


def test_subsets_grow_and_the_dependency_falls_with_the_radius():
    curve = ReductSelector(n_candidates=1, measure="dependency").radius_curve(*WINE, [0, 0.15, 0.6])
    assert [point.size for point in curve] == [2, 6, 13]
    assert curve[1].dependency == 1 > curve[2].dependency == RoughSet(*WINE, 0.6).dependency()


@pytest.mark.parametrize(
    "params",
    [
        {"n_reducts": 0},
        {"radius": -1},
        {"radius": np.nan},
        {"n_candidates": 0},
        {"metric": "cosine"},
        {"scaling": None},
        {"measure": "entropy"},
        {"minimal": "yes"},
        {"max_features": 0},
        {"max_rows": 1},
        {"n_jobs": 0},
        {"random_state": -1},
    ],
)
def test_invalid_parameters_are_refused_by_name(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        ReductSelector(**params).fit(*WINE)
