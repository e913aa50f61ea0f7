"""A vote of CART trees on the reducts that the rough-set search finds."""

import math
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from ..core.dataset import Dataset, Floats
from ..core.explaining.errors import pessimistic_errors
from ..core.explaining.relevance import relevance
from ..core.parameters import DIVIDE_ONCE, TOLERANCE
from ..core.plan import Plan, make_plan
from ..core.predicting.voting import Voting, predict, winners
from ..core.progress import Progress, portion
from ..core.roughset.automatic import identifiers
from ..core.roughset.reducts import Reduct
from ..core.trees.forest import Forest
from ..core.trees.tree import SUM
from .cart import CARTOptions
from .checks import check_flag, check_integer, check_option, draw_seeds
from .ensemble import Ensemble, EnsembleRegressor
from .folds import stratified_folds
from .growing import MANY_VALUES, min_fraction_for_new_rows, random_shares
from .limits import MAX_MEMBERS
from .reduct import ReductSelector
from .schema import Schema, feature_indices
from .targets import Classifier
from .tuning import MIXED_SIZES

WEIGHTINGS = ("equal", "inverse_error", "accuracy")
EXTRA_SHARE = 0.75  #: the mean share of the other features that a tree gets
_WIDE = 100  #: with more features, every fifth tree gets only relevant extra ones
_ROWS_PER_POWER = 1000
_SEARCHED, _TUNED = 0.3, 0.45  # the progress after each stage


class _CARTVoting(CARTOptions, Ensemble):
    subsets: Any
    n_estimators: int | None
    max_features: int | str | None
    extra_features: bool
    weighting: str
    missing_tests: bool

    @classmethod
    def published(cls, **changes: Any) -> Self:
        """Return the paper's ensemble, search included. It names no weights; accuracy is ours."""
        search = ReductSelector.published(random_state=changes.get("random_state", 0))
        paper: dict[str, Any] = {
            "n_estimators": None,
            "max_features": None,
            "extra_features": False,
        }
        paper |= {"min_samples_split": 2, "calibrate": False, "group_values": False}
        paper |= {"missing_tests": False, "weighting": "accuracy", "subsets": search}
        return cls(
            **paper | ({"voting": "majority"} if issubclass(cls, Classifier) else {}) | changes
        )

    def check_params(self) -> None:
        check_integer("n_estimators", self.n_estimators, 1, MAX_MEMBERS, also=(None,))
        check_integer("max_features", self.max_features, 1, also=("auto", "sqrt", None))
        check_flag("extra_features", self.extra_features)
        check_option("weighting", self.weighting, WEIGHTINGS)
        check_option("voting", getattr(self, "voting", "probability"), ("probability", "majority"))
        check_flag("missing_tests", self.missing_tests)
        super().check_params()
        self._check_options()

    def describe_member(self, index: int) -> str:
        subset = self.subsets_[index % len(self.subsets_)]
        names = ", ".join(self.schema_.features[feature] for feature in subset)
        n_extra = self.n_extra_features_[index]
        return f"{names} and {n_extra:,} more at random" if n_extra else names

    def _nominal_lists(self) -> list[Any]:
        return [self.categorical_features, getattr(self.subsets, "categorical_features", None)]

    def _is_searched(self) -> bool:
        return self.subsets is None or isinstance(self.subsets, ReductSelector)

    def _fit_trees(self, data: Dataset, schema: Schema, progress: Progress) -> None:
        found = self._find_subsets(data, schema, portion(progress, 0, _SEARCHED))
        distinct: dict[frozenset[int], tuple[int, ...]] = {}
        for subset in found:
            distinct.setdefault(frozenset(subset), subset)
        self.subsets_, self.n_subsets_found_ = list(distinct.values()), len(found)
        n_trees = (self._is_searched() and self.n_estimators) or len(distinct)
        size = self._tuned_size(data, n_trees, portion(progress, _SEARCHED, _TUNED))
        plan, voting = self._design(data, n_trees, size, False)

        grown = _TUNED + (1 - _TUNED) / (1 + self.n_folds * (self.weighting == "accuracy"))
        forest = self._grow(data, plan, self.n_jobs, portion(progress, _TUNED, grown))[0]
        if self.weighting == "accuracy":
            voting = voting._replace(
                weights=self._accuracies(data, plan, voting, portion(progress, grown, 1))
            )
        elif self.weighting == "inverse_error":
            voting = voting._replace(weights=_inverse_errors(forest, data, voting))
        own_sizes = np.resize([len(subset) for subset in self.subsets_], n_trees)
        self.n_extra_features_ = plan.allowed.sum(axis=1) - own_sizes
        self._set_forest(forest, self._title(), voting)

    def _design(
        self, data: Dataset, n_trees: int, size: float, is_trial: bool
    ) -> tuple[Plan, Voting]:
        n_features, is_searched = data.X.shape[1], self._is_searched()
        seeds, allowed = (
            draw_seeds(self.random_state, n_trees),
            np.zeros((n_trees, n_features), bool),
        )
        if self.extra_features and is_searched:
            allowed = random_shares(seeds, n_features, EXTRA_SHARE)
            allowed[:, identifiers(data)] = False
            if n_features > _WIDE:  # a node's few random features would seldom hold a useful one
                allowed[::5] &= relevance(data) > 0
        for index, subset in enumerate(self.subsets_):
            allowed[index :: len(self.subsets_), list(subset)] = True

        # Small nodes are full of tied tests. Trees that broke them alike would err alike.
        params = self._tree_parameters(data, size)._replace(random_ties=True)
        voting = Voting.plain(n_trees, data.n_classes)
        if self.group_values:
            params = params._replace(many_values=MANY_VALUES, chance_correction=True)
        if self.missing_tests:
            params = params._replace(
                tests_missing=True, missing_with_rest=True, min_fraction=DIVIDE_ONCE
            )
            voting.min_fractions[:] = min_fraction_for_new_rows(data)
        variants = [
            params._replace(min_split=own - TOLERANCE, max_features=n_tried)
            for own in self._sizes_for(size)
            for n_tried in (self._counts_tried(data) if is_searched else [0])
        ]
        voting = voting._replace(majority=getattr(self, "voting", None) == "majority")
        return make_plan(variants, seeds)._replace(allowed=allowed), voting

    def _counts_tried(self, data: Dataset) -> list[int]:
        """Return the numbers of features a node that the trees take round-robin; 0 for all."""
        n_features, wanted = data.X.shape[1], self.max_features
        root = math.isqrt(n_features)
        if wanted != "auto":
            return [root if isinstance(wanted, str) else wanted or 0]
        return [max(root, n_features // 3)] if len(data.targets) else [root, math.ceil(root / 3)]

    def _find_subsets(
        self, data: Dataset, schema: Schema, progress: Progress
    ) -> list[tuple[int, ...]]:
        if self.subsets is None:
            search = ReductSelector(random_state=self.random_state)
        elif isinstance(self.subsets, ReductSelector):
            search = clone(self.subsets)
        else:
            return _given_subsets(self.subsets, schema)
        search.n_jobs = self.n_jobs or search.n_jobs
        return [reduct.features for reduct in search.search(data, progress, explain=False)]

    def _accuracies(self, data: Dataset, plan: Plan, voting: Voting, progress: Progress) -> Floats:
        """Return each tree's cross-validated accuracy; for numbers, the inverse of its error."""
        n_folds, scores = min(self.n_folds, len(data.y)), np.zeros(len(plan.seeds))
        folds = stratified_folds(data.y, n_folds, self.random_state)
        for fold in range(n_folds if n_folds > 1 else 0):
            stage = portion(progress, fold / n_folds, (fold + 1) / n_folds)
            forest = self._grow(data.take(folds != fold), plan, self.n_jobs, stage)[0]
            test = data.take(folds == fold)
            for i in range(len(scores)):
                scores[i] += _score(forest, i, test, voting)
                stage(1.0)
        if len(data.targets):
            return _inverses(scores)
        return scores / data.weights.sum() if scores.any() else voting.weights


class CARTVotingClassifier(Classifier, _CARTVoting):
    """CART trees on reducts, combined by a weighted vote (Ma, 2016).

    The search is part of `fit`, so under cross-validation it never sees the test rows. A subset
    that comes up several times counts once. Fixed subsets are used as they are: each gets one tree
    on just its features, whatever `n_estimators`, `max_features` and `extra_features` say.

    Parameters
    ----------
    subsets : ReductSelector or lists of feature names or indices, optional
        The search to run, with its own seed, or fixed subsets, such as a selector's `reducts_`.
        None searches for 20 reducts, with three candidates a step.
    n_estimators : int or None, default=150
        The number of trees, which take the reducts round-robin. None is one for each.
    max_features : int, "auto", "sqrt" or None, default="auto"
        A node tries so many of its tree's features, drawn at random. "sqrt" is the square root of
        the number of all features, and None is all. "auto" is the root, and in every second tree
        a third of the root.
    extra_features : bool, default=True
        Give each tree a random share of the features outside its reduct.
    weighting : {"equal", "inverse_error", "accuracy"}, default="equal"
        The weight of a tree's vote. "inverse_error" divides by its training errors plus its
        leaves, or on thousands of rows by the square of that; "accuracy" is cross-validated within
        the training data.
    voting : {"probability", "majority"}, default="probability"
        Average the trees' probabilities, or count their votes.
    min_samples_split : int or "auto", default="auto"
        A node with less weight is a leaf. "auto" chooses by cross-validation in the training rows.
    calibrate : bool, default=True
        Raise the probabilities to a power that is chosen in the same way.
    criterion, min_samples_leaf, min_impurity, max_depth, ccp_alpha, one_se, class_weight
        As in `CARTClassifier`.
    n_folds : int, default=10
        The number of folds for ``weighting="accuracy"`` and ``ccp_alpha="cv"``.
    group_values : bool, default=True
        Test a nominal feature of 16 or more values for a subset of them. Such a test is credited
        only with what it gains above chance.
    missing_tests : bool, default=True
        Let a test ask whether a value is missing, and divide a row at its first missing value only.
    categorical_features : list of names or indices, or a mask, optional
        The nominal columns. Data frame columns of categories or text are always nominal.
    random_state : int, RandomState or None, default=0
        Seeds the default search, breaks ties between tests and draws the folds.
    n_jobs : int, optional
        The number of threads; -1 for all cores. It never changes the model.

    Attributes
    ----------
    subsets_ : list of tuples of int
        The different subsets; tree i has subset i modulo their number.
    n_subsets_found_ : int
        The number of subsets before repeats were dropped.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> vote = CARTVotingClassifier([[0, 2], [3], [2, 0]]).fit(*load_iris(return_X_y=True))
    >>> vote.subsets_
    [(0, 2), (3,)]
    """

    _SIZES = MIXED_SIZES

    def __init__(
        self,
        subsets: Any = None,
        *,
        n_estimators: int | None = 150,
        max_features: int | str | None = "auto",
        extra_features: bool = True,
        weighting: str = "equal",
        voting: str = "probability",
        criterion: str = "gini",
        min_samples_split: int | str = "auto",
        calibrate: bool = True,
        min_samples_leaf: int = 1,
        min_impurity: float = 0.0,
        max_depth: int | None = None,
        ccp_alpha: float | str = 0.0,
        one_se: bool = False,
        n_folds: int = 10,
        group_values: bool = True,
        missing_tests: bool = True,
        class_weight: Any = None,
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_params(locals())


class CARTVotingRegressor(EnsembleRegressor, _CARTVoting):
    """The mean of CART regression trees on reducts, which goes beyond the paper.

    The parameters are those of `CARTVotingClassifier`. The weighting "accuracy" divides by the
    cross-validated squared error, and "inverse_error" by the squared training error plus the
    target's variance for each leaf. `max_features="auto"` is a third of the features, or their
    square root if that is more.
    """

    def __init__(
        self,
        subsets: Any = None,
        *,
        n_estimators: int | None = 150,
        max_features: int | str | None = "auto",
        extra_features: bool = True,
        weighting: str = "equal",
        min_samples_split: int | str = "auto",
        calibrate: bool = True,
        min_samples_leaf: int = 1,
        min_impurity: float = 0.0,
        max_depth: int | None = None,
        ccp_alpha: float | str = 0.0,
        one_se: bool = False,
        n_folds: int = 10,
        group_values: bool = True,
        missing_tests: bool = True,
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_params(locals())


def _score(forest: Forest, index: int, rows: Dataset, voting: Voting) -> float:
    """Return the weight of the rows that a tree gets right; for numbers, its squared error."""
    alone = Voting(np.ones(1), voting.pseudo_counts, voting.min_fractions[index : index + 1])
    out = predict(forest.member(index), rows.X, alone)
    own = (out[:, SUM] - rows.targets) ** 2 if len(rows.targets) else winners(out) == rows.y
    return float(rows.weights @ own)


def _inverses(errors: Floats) -> Floats:
    return errors.min() / errors if errors.all() else 1.0 * (errors == 0)


def _inverse_errors(forest: Forest, data: Dataset, voting: Voting) -> Floats:
    """Return weights up to 1. With more rows the estimates are surer, and count for more."""
    if len(data.targets):
        deviations = data.targets - np.average(data.targets, weights=data.weights)
        n_leaves = (forest.sizes + 1) // 2
        errors = n_leaves * np.mean(data.weights * deviations**2)
        errors += [_score(forest, i, data, voting) for i in range(forest.n_trees)]
    else:
        errors = pessimistic_errors(forest, float(data.weights.mean()))
    return np.asarray(_inverses(errors) ** np.clip(len(data.y) / _ROWS_PER_POWER, 1, 2))


def _given_subsets(subsets: Any, schema: Schema) -> list[tuple[int, ...]]:
    if isinstance(subsets, str) or not hasattr(subsets, "__len__"):
        raise ValueError(f"subsets must be a search, lists of features or None, not {subsets!r}.")
    if not 1 <= len(subsets) <= MAX_MEMBERS:
        raise ValueError(f"subsets must hold 1 to {MAX_MEMBERS:,} subsets, not {len(subsets):,}.")
    subsets = [subset.features if isinstance(subset, Reduct) else subset for subset in subsets]
    for subset in subsets:
        if isinstance(subset, str) or not np.iterable(subset):
            raise ValueError(f"subsets must hold a list of features per tree, not {subset!r}.")
    found = [feature_indices("subsets", subset, schema.features) for subset in subsets]
    if not all(found):
        raise ValueError("subsets holds a subset with no features.")
    return [tuple(dict.fromkeys(subset)) for subset in found]
