import numpy as np
import pandas as pd
import pytest

from orangecontrib.rdt.estimators import RoughSet
from tests.roughset_reference import random_case


def rough_set(case):
    return RoughSet(
        case.X,
        case.y,
        categorical_features=case.nominal,
        sample_weight=case.weights,
        **case.settings,
    )


@pytest.mark.parametrize("seed", range(90))
def test_every_notion_meets_its_definition(seed):
    case = random_case(seed)
    rough, rng = rough_set(case), np.random.default_rng(seed)
    for size in (0, 1, 3, 8):
        features = rng.permutation(case.everything)[:size].tolist()
        near, positive = case.neighbours(features), case.positive(features)
        assert (rough.positive_region(features) == positive).all()
        assert (rough.boundary(features) == ~positive).all()
        assert rough.dependency(features) == pytest.approx(case.dependency(features))
        label = rng.choice(case.y)
        lower, upper = ~near[:, case.y != label].any(axis=1), near[:, case.y == label].any(axis=1)
        assert (rough.lower_approximation(label, features) == lower).all()
        assert (rough.upper_approximation(label, features) == upper).all()
        gain = case.dependency({*features, 0}) - case.dependency(set(features) - {0})
        assert rough.significance(0, features) == pytest.approx(gain)
    full = case.dependency(case.everything)
    core = [f for f in case.everything if case.dependency(set(case.everything) - {f}) < full]
    assert rough.core() == core


@pytest.mark.parametrize("scaling", ["range", "std"])
@pytest.mark.parametrize(
    ("factor", "shift"), [(1e-9, 0), (5e-324, 0), (1.7e307, 0), (1, 1.7e9), (-1e-300, 0)]
)
def test_units_change_nothing(factor, shift, scaling):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-10, 11, (80, 3)).astype(float), rng.integers(2, size=80)
    radius = 0.15 if scaling == "range" else 0.5
    expected = RoughSet(X, y, radius, scaling=scaling).positive_region()
    assert 0 < expected.sum() < 80
    moved = RoughSet(X * factor + shift, y, radius, scaling=scaling)
    assert (moved.positive_region() == expected).all()


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("radius", [1e-3, 1e-8])
def test_pairs_too_near_the_radius_for_single_floats_are_judged_exactly(metric, radius):
    starts, apart = np.linspace(0.1, 0.9, 200), np.arange(200) % 2 == 0
    ends = starts + radius * np.where(apart, 1 + 1e-6, 1 - 1e-6)
    X, y = np.r_[starts, ends, 0, 1][:, None], np.r_[np.zeros(200), np.ones(202)]
    region = RoughSet(X, y, radius, metric=metric).positive_region()
    assert region.tolist() == [*apart, *apart, True, True]


def test_rows_many_deviations_out_keep_their_distances():
    X, weights = [[0], [1], [1000], [1000.1], [2000]], [1, 1, 1e-9, 1e-9, 1e-9]
    rough = RoughSet(X, [0, 0, 0, 1, 0], 0.5, scaling="std", sample_weight=weights)
    assert rough.boundary().tolist() == [False, False, True, True, False]


def test_radius_zero_tells_apart_any_two_values():
    X = [[-1e300], [1e-9], [2e-9], [1.0], [np.nextafter(1, 2)], [1e300], [1e300]]
    positive = RoughSet(X, [0, 1, 0, 1, 0, 1, 0], radius=0).positive_region()
    assert positive.tolist() == [True] * 5 + [False] * 2


def test_no_radius_makes_different_nominal_values_neighbours():
    X = pd.DataFrame({"colour": ["red", "blue"], "size": [1.0, 2.0]})
    rough = RoughSet(X, ["a", "b"], radius=1e308)
    assert (rough.dependency(["colour"]), rough.dependency(["size"])) == (1, 0)


def test_a_row_of_weight_zero_is_absent_and_in_no_region():
    rough = RoughSet([[0], [0], [100], [1], [1]], [0, 1, 0, 0, 1], sample_weight=[2, 0, 0, 1, 1])
    assert rough.positive_region().tolist() == [True, False, False, False, False]
    assert rough.boundary().tolist() == [False, False, False, True, True]
    assert rough.dependency() == 0.5


def test_errors_name_their_cause():
    rough = RoughSet([[0], [1]], ["a", "b"])
    with pytest.raises(ValueError, match="'height'"):
        rough.dependency(["height"])
    with pytest.raises(ValueError, match="label .* not 'c'"):
        rough.lower_approximation("c")
    with pytest.raises(ValueError, match="radius"):
        RoughSet([[0], [1]], ["a", "b"], radius="auto")
