"""Random decision trees, in memory or from a stream of batches."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..core.dataset import Dataset, Floats
from ..core.explaining.relevance import WEAK_RELEVANCE, relevance
from ..core.parameters import DIVIDE_ONCE, RANDOM, UNLIMITED, TreeParameters
from ..core.plan import Plan, make_plan
from ..core.predicting.counting import added, count_rows
from ..core.predicting.voting import Voting
from ..core.progress import Progress, no_progress, portion
from ..core.trees.forest import Forest, join
from ..core.trees.statistics import NO_ENTRIES, with_counts
from ..core.trees.tree import Tree
from .checks import check_flag, check_integer, check_number, draw_seeds
from .ensemble import Ensemble, EnsembleRegressor
from .growing import grow_forest, min_fraction_for_new_rows, min_rows_for, nominal_styles
from .limits import MAX_MEMBERS, TooLargeError
from .parallel import count_threads, run_tasks
from .schema import Schema, check_weights
from .targets import Classifier
from .tuning import MIXED_SIZES

_TITLE = "Random decision tree"
_AUTOMATIC_SPLITS = (2, 6)
#: The range of the first batch is taken from so many rows; a later one is judged from so many on.
_RANGE_ROWS, _MIN_JUDGED_ROWS = 1000, 10


def coverage_probability(n_features: int, n_trees: int) -> float:
    """Return p(k, N), a lower bound on the chance that some tree tests a given feature.

    >>> round(coverage_probability(4, 10), 3)
    0.944
    """
    return 1 - (1 - 1 / n_features) ** n_trees


def trees_for_confidence(n_features: int, confidence: float) -> int:
    """Return the smallest N for which p(k, N) reaches `confidence`.

    >>> trees_for_confidence(4, 0.95)
    11
    """
    if n_features == 1:
        return 1
    return max(1, math.ceil(math.log1p(-confidence) / math.log1p(-1 / n_features) - 1e-9))


def automatic_depth(n_features: int) -> int:
    """Return k/2, the number of features on a path that allows the most different paths."""
    return max(1, n_features // 2)


class RandomDecisionTrees(Ensemble):
    """What the classifier and the regressor share."""

    n_estimators: int
    confidence: float | None
    max_depth: int | str | None
    reuse_numeric: bool
    relevance: float
    binary_tests: bool

    @classmethod
    def published(cls, **changes: Any) -> Self:
        """Return the paper's ensemble: 10 trees of k/2 levels, each feature once on a path."""
        paper = {"n_estimators": 10, "max_depth": "auto", "reuse_numeric": False}
        paper |= {
            "min_samples_split": 2,
            "calibrate": False,
            "relevance": 0.0,
            "binary_tests": False,
        }
        return cls(**{**paper, **changes})

    def check_params(self) -> None:
        check_integer("n_estimators", self.n_estimators, 1, MAX_MEMBERS)
        check_number("confidence", self.confidence, 0, 0.999999, also=(None,), above_low=True)
        check_integer("max_depth", self.max_depth, 1, also=("auto", None))
        check_flag("reuse_numeric", self.reuse_numeric)
        check_number("relevance", self.relevance, 0, 1)
        check_flag("binary_tests", self.binary_tests)
        super().check_params()

    def count_trees(self, n_features: int) -> int:
        """Return the number of trees that data with so many features gets."""
        if self.confidence is None:
            return self.n_estimators
        n_trees = trees_for_confidence(n_features, self.confidence)
        if n_trees > MAX_MEMBERS:
            raise TooLargeError(
                f"A confidence of {self.confidence:g} with {n_features:,} features needs "
                f"{n_trees:,} trees; the limit is {MAX_MEMBERS:,}. Lower the confidence."
            )
        return n_trees

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch. The first fixes the trees' tests; later ones add counts.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.
        classes : array of shape (n_classes,), optional
            All classes that will ever come, if the first batch lacks some.
        """
        with self._changing() as model:
            if not hasattr(model, "forest_"):
                model.start_stream(*model._read_training_data(X, y, sample_weight, classes))
                return self
            known = np.asarray(model.schema_.classes)
            if classes is not None and not np.array_equal(np.unique(list(classes)), known):
                raise ValueError(f"classes must stay as in the first batch, {known.tolist()}.")
            has_targets = len(known) or not np.all(pd.isna(y))  # a class must not be missing
            if has_targets and check_weights(sample_weight, len(y)).any():
                model.add_counts(model._read_more_data(X, y, sample_weight))
        return self

    def start_stream(self, data: Dataset, schema: Schema, progress: Progress = no_progress) -> Self:
        """Do what the first `partial_fit` does, on data that is already coded and checked."""
        self.check_params()
        with self._changing() as model:
            model._note_target(data, schema)
            given, model.min_samples_split_ = self.min_samples_split, None
            size = 0 if isinstance(given, str) else given
            plan, voting = model._design(data, self.count_trees(data.X.shape[1]), size, False)
            plan.variants["split_pure"] = True  # later rows may make a pure node impure
            forest = grow_forest(data, plan, self.n_jobs, portion(progress, 0, 0.7))
            model._set_forest(forest, _TITLE, voting, is_random=True)
            model._note_range(data)
            model._describe(schema)
            # Counting afresh rounds the fractions of this batch like those of the later ones.
            model.forest_ = model.without_counts().forest_
            model.add_counts(data, portion(progress, 0.7, 1))
        return self

    def add_counts(self, data: Dataset, progress: Progress = no_progress) -> Self:
        """Do what a later `partial_fit` does, on data that is already coded and checked."""
        with self._changing() as model:
            model._warn_if_outside(data)
            # All batches are scaled as the first was, so that they keep their proportions.
            data = data._replace(weights=data.weights * (model.weight_scale_ / data.weight_scale))
            data = data._replace(targets=data.targets + (data.offset - model.offset_))
            n_trees = model.forest_.n_trees
            n_workers = count_threads(self.n_jobs, 20 * n_trees * len(data.y))
            count = partial(_with_rows, model.forest_, data)
            model.forest_ = join(run_tasks(count, range(n_trees), n_workers, progress))
        return self

    def _warn_if_outside(self, data: Dataset) -> None:
        """The tests lie within the first batch, so they cannot tell apart the rows beyond it."""
        if self.first_range_ is None:
            return
        (low, high), X = self.first_range_, _spread_rows(data)
        n_outside, n_known = ((low > X) | (high < X)).sum(axis=0), (~np.isnan(X)).sum(axis=0)
        shares = n_outside / np.maximum(n_known, 1) * (n_known >= _MIN_JUDGED_ROWS)
        if shares.max() > 0.5:
            warnings.warn(
                f"Most values of '{self.schema_.features[int(shares.argmax())]}' lie outside those "
                "of the first batch, which fixed the trees' tests. If the stream is sorted by it, "
                "shuffle the stream, or start with a random sample of all of it.",
                stacklevel=2,
            )

    def without_counts(self) -> Self:
        """Return a model with the same tests that has seen no rows, to count a part of the data."""
        check_is_fitted(self, "forest_")
        return self._recounted(lambda i, tree: with_counts(tree, NO_ENTRIES, 1, 1, False))

    def merged(self, other: "RandomDecisionTrees") -> Self:
        """Return a model with the counts of both, whose trees must have the same tests."""
        check_is_fitted(self, "forest_")
        if not (isinstance(other, RandomDecisionTrees) and self._has_tests_of(other)):
            raise ValueError(
                "Only models with the same tree structures, features and classes can be merged. "
                "Start each from without_counts() of one model."
            )
        theirs = other.forest_
        return self._recounted(lambda i, tree: added(tree, theirs.tree(i), theirs))

    def _recounted(self, recount: Callable[[int, Tree], Tree]) -> Self:
        model = self._snapshot()
        model.forest_ = model.forest_.changed(recount, keeps_shares=True)
        return model

    def _has_tests_of(self, other: "RandomDecisionTrees") -> bool:
        check_is_fitted(other, "forest_")
        ours, theirs = self.forest_, other.forest_
        return (
            tuple(self.schema_.features) == tuple(other.schema_.features)
            and tuple(self.schema_.values) == tuple(other.schema_.values)
            and np.array_equal(self.schema_.classes, other.schema_.classes)
            and (self.offset_, self.weight_scale_) == (other.offset_, other.weight_scale_)
            and ours.n_trees == theirs.n_trees
            and all(ours.tree(i).has_tests_of(theirs.tree(i)) for i in range(ours.n_trees))
        )

    def _fit_trees(self, data: Dataset, schema: Schema, progress: Progress) -> None:
        self._tune_and_grow(data, self.count_trees(data.X.shape[1]), _TITLE, progress, True)
        self._note_range(data)

    def _note_range(self, data: Dataset) -> None:
        X = _spread_rows(data)
        self.first_range_: tuple[Floats, Floats] | None = np.fmin.reduce(X), np.fmax.reduce(X)

    def _design(
        self, data: Dataset, n_trees: int, size: float, is_trial: bool
    ) -> tuple[Plan, Voting]:
        n_features, depth = data.X.shape[1], self.max_depth
        cumulative = _damped(relevance(data)).cumsum() if self.relevance else np.zeros(1)
        params = TreeParameters(
            choice=RANDOM,
            max_path_features=automatic_depth(n_features) if depth == "auto" else UNLIMITED,
            reuse_numeric=self.reuse_numeric,
            relevance_share=self.relevance * _trust(cumulative[-1]),
            min_fraction=DIVIDE_ONCE,
            max_depth=UNLIMITED if isinstance(depth, str | None) else depth,
            min_rows=min_rows_for(data),
        )
        # A binary test must be free to return to its feature.
        has_binary = self.binary_tests and depth is None and self.reuse_numeric
        variants = [
            style._replace(min_split=max(own, 2) - 0.5)  # fractions are rounded
            for own in (self._sizes_for(size) if size else _AUTOMATIC_SPLITS)
            for style in (nominal_styles(params, data) if has_binary else [params])
        ]
        plan = make_plan(variants, draw_seeds(self.random_state, n_trees))
        min_fractions = np.full(n_trees, min_fraction_for_new_rows(data))
        voting = Voting.plain(n_trees, data.n_classes)._replace(min_fractions=min_fractions)
        return plan._replace(relevance=cumulative / (cumulative[-1] or 1.0)), voting


def _damped(relevances: Floats) -> Floats:
    """A strong feature is soon used up along a path, and must leave draws to the others."""
    return np.asarray(np.minimum(relevances, np.sqrt(WEAK_RELEVANCE * relevances)))


def _trust(total: float) -> float:
    """Return 0 to 1. A little relevance may be chance, and must not crowd out the even draws."""
    return float(total**4 / (total**4 + WEAK_RELEVANCE**4))


def _spread_rows(data: Dataset) -> Floats:
    return data.X[:: len(data.y) // _RANGE_ROWS + 1]


def _with_rows(forest: Forest, data: Dataset, index: int, progress: Progress) -> Forest:
    tree = added(*count_rows(forest.member(index), data, DIVIDE_ONCE, progress), forest)
    return forest.holding([tree], keeps_shares=True)


class RandomDecisionTreeClassifier(Classifier, RandomDecisionTrees):
    """Trees whose tests are drawn at random; the data only fills in the counts (Fan et al., 2003).

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    confidence : float, optional
        If given, it sets the number of trees instead: the fewest for which p(k, N) reaches it.
    max_depth : int, "auto" or None, default=None
        The most tests on a path. "auto" limits instead the distinct features on a path, to half
        of all features. None sets no limit.
    reuse_numeric : bool, default=True
        Let a path cut a numeric feature more than once.
    min_samples_split : int or "auto", default="auto"
        A node with less weight is a leaf. "auto" chooses by cross-validation in the training rows;
        where it wants no limit, and in streams, the trees take 2 and 6 round-robin.
    calibrate : bool, default=True
        Raise the probabilities to a power that is chosen in the same way.
    relevance : float, default=0.8
        The share of the nodes that draw their feature in proportion to what it says of the target
        by itself; fewer if that is little. The others draw evenly, as all do in the paper.
    binary_tests : bool, default=True
        Let every second tree test a nominal feature for one value against the rest. It applies
        only with no `max_depth`, and with `reuse_numeric`.
    class_weight : "balanced" or mapping, optional
        How much each class counts. Limits on size and the counts shown stay in rows.
    categorical_features : list of names or indices, or a mask, optional
        The nominal columns. Data frame columns of categories or text are always nominal.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
        The number of threads; -1 for all cores. It never changes the model.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> trees = RandomDecisionTreeClassifier.published().fit(*load_iris(return_X_y=True))
    >>> max(tree.get_depth() for tree in trees.estimators_)
    2
    """

    _SIZES = MIXED_SIZES

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        confidence: float | None = None,
        max_depth: int | str | None = None,
        reuse_numeric: bool = True,
        min_samples_split: int | str = "auto",
        calibrate: bool = True,
        relevance: float = 0.8,
        binary_tests: bool = True,
        class_weight: Any = None,
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_params(locals())


class RandomDecisionTreeRegressor(EnsembleRegressor, RandomDecisionTrees):
    """Random decision trees whose leaves hold means, which goes beyond the paper.

    The parameters are those of `RandomDecisionTreeClassifier`; `calibrate` undoes the pull of
    averages towards the mean.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> RandomDecisionTreeRegressor().fit(*load_diabetes(return_X_y=True)).calibration_.slope > 1
    True
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        confidence: float | None = None,
        max_depth: int | str | None = None,
        reuse_numeric: bool = True,
        min_samples_split: int | str = "auto",
        calibrate: bool = True,
        relevance: float = 0.8,
        binary_tests: bool = True,
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_params(locals())
