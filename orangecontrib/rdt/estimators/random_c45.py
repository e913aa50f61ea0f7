"""The ensemble that randomises the upper levels of C4.5."""

import math
from typing import Any, Self

import numpy as np

from ..core.dataset import Dataset
from ..core.explaining.relevance import relevance
from ..core.parameters import (
    BEST_GAIN,
    BEST_RATIO,
    CANDIDATE,
    DIVIDE_ONCE,
    SQUARED_ERROR,
    TOLERANCE,
    UNLIMITED,
    TreeParameters,
)
from ..core.plan import Plan, make_two_part_plan
from ..core.predicting.voting import Voting
from ..core.progress import Progress
from .c45 import C45Classifier, C45Options
from .cart import GAIN_TOLERANCE
from .checks import check_flag, check_integer, check_number, check_option, draw_seeds
from .ensemble import Ensemble, EnsembleRegressor
from .growing import (
    MANY_VALUES,
    min_fraction_for_new_rows,
    min_rows_for,
    nominal_styles,
    random_shares,
)
from .limits import MAX_MEMBERS
from .schema import Schema
from .targets import Classifier

#: Dividing rows without limit takes time that grows almost with the square of their number.
MAX_ROWS_DIVIDED_IN_FULL = 2000
MIN_FRACTION = 1 / 8  #: of a row that a random tree divides, on larger tables
# What varied trees take round-robin. The lengths share no factor, so every pair comes up.
MIN_SHARES = (0.03, 0.15, 0.3)  #: of a random node's rows, on each side of its threshold
LEAF_FACTORS = (1, 3, 1, 10)  #: on `min_samples_leaf`, below the split depth
#: In a varied tree, a candidate's chance goes with its rank measure to the power of the first
#: number. Its threshold moves towards a random point, by the second as a share of the way.
FOR_CLASSES, FOR_NUMBERS = (1.0, 0.5), (2.0, 0.7)
#: A table with more features is *wide*. A varied tree then gets a random share of them, every
#: second one the relevant ones too. A node scores a sample: half the root of their number, or 30.
MAX_SCORED, MIN_SAMPLED = 100, 30


def automatic_candidates(n_features: int) -> int:
    """Return the number of candidates that ``n_candidates="auto"`` stands for."""
    return min(n_features, 10) if n_features <= MAX_SCORED else 3


class _RandomC45(Ensemble):
    n_estimators: int
    split_depth: int | None
    n_candidates: int | str
    vary_trees: bool

    def check_params(self) -> None:
        check_integer("n_estimators", self.n_estimators, 1, MAX_MEMBERS)
        check_integer("split_depth", self.split_depth, 0, also=(None,))
        check_integer("n_candidates", self.n_candidates, 1, also=("auto",))
        check_flag("vary_trees", self.vary_trees)
        super().check_params()

    def describe_member(self, index: int) -> str:
        return "standard tree" if index == 0 else ""

    def _standard(self, data: Dataset) -> tuple[TreeParameters, Voting]:
        """Return the parameters of the standard tree, and how it votes."""
        raise NotImplementedError

    def _design(
        self, data: Dataset, n_trees: int, size: float, is_trial: bool
    ) -> tuple[Plan, Voting]:
        (n_rows, n_features), wanted = data.X.shape, self.n_candidates
        n_candidates = automatic_candidates(n_features) if isinstance(wanted, str) else wanted
        standard, voting = self._standard(data)
        standard = standard._replace(n_candidates=min(n_candidates, n_features))
        seeds, sized = (
            draw_seeds(self.random_state, n_trees + is_trial),
            standard._replace(min_split=size - TOLERANCE),
        )
        min_fractions = np.zeros(len(seeds))
        if self.split_depth == 0:
            pairs = [(sized, sized)]
        elif self.vary_trees:
            pairs, min_fractions[1:] = _varied(sized, data), min_fraction_for_new_rows(data)
        else:
            is_large = n_rows > MAX_ROWS_DIVIDED_IN_FULL
            lower = sized._replace(min_fraction=MIN_FRACTION if is_large else 0.0)
            pairs = [(lower._replace(choice=CANDIDATE), lower)]
        plan = make_two_part_plan(standard, pairs, self.split_depth or UNLIMITED, seeds)
        if pairs[0][0].max_features:
            plan = plan._replace(allowed=random_shares(seeds, n_features, 0.5))
            plan.allowed[::2] |= relevance(data) > 0
            plan.allowed[0] = True
        own = slice(int(is_trial), None)  # the standard tree is never tuned
        return plan.part(own), voting._replace(
            weights=np.ones(n_trees), min_fractions=min_fractions[own]
        )


def _varied(standard: TreeParameters, data: Dataset) -> list[tuple[TreeParameters, TreeParameters]]:
    """Return the parameters above and below the split depth, for each varied tree of a round."""
    varied = standard._replace(
        chance_correction=True,
        # Only ties in the gain ratio are drawn in a way that lets trees share their searches.
        random_ties=standard.choice == BEST_RATIO,
        many_values=MANY_VALUES,
        tests_missing=True,
        observed_thresholds=False,
        skip_close_values=False,
        min_class_share=0.0,
        min_fraction=DIVIDE_ONCE,
    )
    rounds = list(zip(MIN_SHARES * len(LEAF_FACTORS), LEAF_FACTORS * len(MIN_SHARES), strict=True))
    power, jitter = FOR_NUMBERS if len(data.targets) else FOR_CLASSES
    # A moved threshold could leave too few rows on a side.
    upper: dict[str, Any] = {
        "candidate_power": power,
        "threshold_jitter": jitter * (standard.min_leaf <= 1),
    }
    if len(data.targets):
        rounds = [(share, 1) for share in MIN_SHARES]
    if data.X.shape[1] > MAX_SCORED:
        # Wide tables often have rare values. Limits on size would rule them out, and the gain ratio
        # would peel them off row by row.
        n_sampled = max(MIN_SAMPLED, math.isqrt(data.X.shape[1]) // 2, standard.n_candidates)
        varied = varied._replace(choice=BEST_GAIN, rank_by_ratio=False, random_ties=True)
        varied, rounds = varied._replace(max_features=n_sampled), [(0.0, 1)]
    else:
        varied = varied._replace(coarse_cuts=True)
    return [
        (
            style._replace(choice=CANDIDATE, **upper, min_side_share=share),
            style._replace(min_leaf=factor * style.min_leaf),
        )
        for share, factor in rounds
        for style in nominal_styles(varied, data)
    ]


class RandomC45EnsembleClassifier(C45Options, Classifier, _RandomC45):
    """The standard C4.5 tree and randomised ones, all grown on all rows (Chen and Hong).

    Above the split depth a node takes one of its best few tests at random; below, C4.5's choice.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees, the standard one included. It comes first.
    split_depth : int or None, default=6
        The number of randomised levels: 0 gives only standard trees, None randomises all.
    n_candidates : int or "auto", default="auto"
        How many of the best features a random node chooses among.
    ranking : {"gain", "gain_ratio"}, default="gain_ratio"
        What makes a feature one of the best.
    vary_trees : bool, default=True
        Let the random trees differ in more than their random choices. They have several sizes
        of leaves and of a threshold's sides, and every second one tests a nominal feature for one
        value against the rest. They also cut between close values, test for missing ones, try
        only quantiles in large nodes, and on wide tables score a sample of the features. False
        keeps J48's rules in all.
    voting : {"probability", "majority"}, default="probability"
        Average the trees' probabilities, or count their votes.
    smoothing : float, default=0.1
        The pseudo-count of each leaf, shared evenly among the classes seen. It makes
        small leaves count for less, and keeps probabilities above 0.
    min_samples_split : int or "auto", default="auto"
        A node with less weight is a leaf. "auto" chooses by cross-validation in the training rows.
    calibrate : bool, default=True
        Raise the probabilities to a power that is chosen in the same way.
    criterion, prune, confidence, min_samples_leaf, subtree_raising, mdl_correction, laplace
        As in `C45Classifier`, but by default the trees are not pruned.
    collapse, class_weight
        The same; by default nothing is collapsed.
    categorical_features : list of names or indices, or a mask, optional
        The nominal columns. Data frame columns of categories or text are always nominal.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
        The number of threads; -1 for all cores. It never changes the model.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> ensemble = RandomC45EnsembleClassifier.published().fit(*load_iris(return_X_y=True))
    >>> len(ensemble.estimators_)
    11
    """

    ranking: str
    voting: str
    smoothing: float

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        split_depth: int | None = 6,
        n_candidates: int | str = "auto",
        ranking: str = "gain_ratio",
        vary_trees: bool = True,
        voting: str = "probability",
        smoothing: float = 0.1,
        min_samples_split: int | str = "auto",
        calibrate: bool = True,
        criterion: str = "gain_ratio",
        prune: bool = False,
        confidence: float = 0.25,
        min_samples_leaf: int = 1,
        subtree_raising: bool = True,
        mdl_correction: bool = False,
        laplace: bool = False,
        collapse: bool = False,
        class_weight: Any = None,
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_params(locals())

    @classmethod
    def published(cls, **changes: Any) -> Self:
        """Return the paper's ensemble. It names no size or split depth; 11 and 3 are ours."""
        paper = {"n_estimators": 11, "split_depth": 3, "n_candidates": 3, "ranking": "gain"}
        paper |= {"vary_trees": False, "voting": "majority", "smoothing": 0.0}
        paper |= {"min_samples_split": 2, "calibrate": False}
        j48 = C45Classifier().get_params()
        return cls(**{**j48, **paper, **changes})

    def check_params(self) -> None:
        super().check_params()
        check_option("ranking", self.ranking, ("gain", "gain_ratio"))
        check_option("voting", self.voting, ("probability", "majority"))
        check_number("smoothing", self.smoothing, 0)
        self._check_options()

    def _standard(self, data: Dataset) -> tuple[TreeParameters, Voting]:
        is_seen = np.bincount(data.y, minlength=data.n_classes) > 0
        pseudo_counts = self.smoothing * is_seen / is_seen.sum() + self.laplace
        params = self._tree_parameters(data)._replace(rank_by_ratio=self.ranking == "gain_ratio")
        return params, Voting(np.ones(1), pseudo_counts, np.zeros(1), self.voting == "majority")

    def _fit_trees(self, data: Dataset, schema: Schema, progress: Progress) -> None:
        self._tune_and_grow(data, self.n_estimators, self._title(), progress)


class RandomC45EnsembleRegressor(EnsembleRegressor, _RandomC45):
    """The random C4.5 ensemble for a numeric target, which goes beyond the paper.

    Tests are ranked by the fall in squared error, and no tree is pruned. The parameters are those
    of `RandomC45EnsembleClassifier`; `calibrate` undoes the pull of averages towards the mean.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> RandomC45EnsembleRegressor().fit(X, y).predict_interval(X[:3]).shape
    (3, 2)
    """

    min_samples_leaf: int

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        split_depth: int | None = 6,
        n_candidates: int | str = "auto",
        vary_trees: bool = True,
        min_samples_split: int | str = "auto",
        calibrate: bool = True,
        min_samples_leaf: int = 1,
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_params(locals())

    def check_params(self) -> None:
        super().check_params()
        check_integer("min_samples_leaf", self.min_samples_leaf, 1)

    def _standard(self, data: Dataset) -> tuple[TreeParameters, Voting]:
        params = TreeParameters(
            criterion=SQUARED_ERROR,
            gain_tolerance=GAIN_TOLERANCE,
            choice=BEST_GAIN,
            min_leaf=self.min_samples_leaf,
            min_rows=min_rows_for(data),
        )
        return params, Voting.plain(1, 1)

    def _fit_trees(self, data: Dataset, schema: Schema, progress: Progress) -> None:
        self._tune_and_grow(data, self.n_estimators, "Regression tree", progress)
