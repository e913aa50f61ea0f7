"""What the ensembles share: tuning, members, and their summary."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..core.dataset import Dataset, Floats
from ..core.plan import Plan
from ..core.predicting.voting import Voting, predict
from ..core.progress import Progress, portion
from .checks import check_flag, check_integer, check_n_jobs, check_number, check_seed, draw_seeds
from .explaining import ExplainsEnsemble
from .forest import ForestEstimator, TreeClassifier, TreeEstimator, TreeRegressor
from .growing import grow_forest
from .targets import Regressor
from .tuning import MIN_ROWS, SINGLE_SIZES, Calibration, Choice, Tuned, tune

_SHARED_WITH_MEMBERS = (
    "schema_", "classes_", "n_features_in_", "feature_names_in_", "offset_", "weight_scale_",
    "categorical_features",
)  # fmt: skip
_DESIGN = "min_samples_split_", "subsets_"  #: what `_design` needs beside the parameters
_TUNED = 0.2  #: tuning's share of the progress


class Ensemble(ExplainsEnsemble, ForestEstimator):
    """Several trees that vote. Subclasses implement `_design`.

    Attributes
    ----------
    min_samples_split_ : float or None
        The size that tuning chose, or the middle one of three; 0 for no limit; None
        if none was chosen.
    calibration_ : Calibration
        The `exponent` on the probabilities, or for numbers the `slope`.
    """

    min_samples_split: int | str
    calibrate: bool
    random_state: Any
    n_jobs: int | None
    _SIZES = SINGLE_SIZES  #: what tuning chooses among

    def check_params(self) -> None:
        super().check_params()
        check_integer("min_samples_split", self.min_samples_split, 2, also=("auto",))
        check_flag("calibrate", self.calibrate)
        check_seed(self.random_state)
        check_n_jobs(self.n_jobs)

    def _design(
        self, data: Dataset, n_trees: int, size: float, is_trial: bool
    ) -> tuple[Plan, Voting]:
        """Plan trees that split no node of less weight than `size`; trials serve only to tune."""
        raise NotImplementedError

    def _tuned_size(self, data: Dataset, n_trees: int, progress: Progress) -> float:
        """Set `calibration_` and `min_samples_split_`; return the size to grow with."""
        given = self.min_samples_split
        # A table of a few rows should still get trees.
        most = data.weights.sum() / 4
        offered = [choice for choice in self._SIZES if choice[0] <= most]
        choices = offered if isinstance(given, str) else [(given,)]
        tuned = Tuned(choices[0][0])
        if len(choices) > 1 or self.calibrate:
            tuned = tune(
                data,
                lambda rows, n: self._design(rows, n, choices[0][0], True),
                n_trees,
                choices,
                self.calibrate,
                self.class_weight_,
                int(draw_seeds(self.random_state, 1)[0]),
                self.n_jobs,
                progress,
            )
        self.calibration_ = tuned.calibration
        self.min_samples_split_ = tuned.size if isinstance(given, str) else None
        return tuned.size

    def _sizes_for(self, size: float | None) -> Choice:
        """Return the sizes that the trees take round-robin. A size that was given is exact."""
        tuned = self._SIZES if isinstance(self.min_samples_split, str) else ()
        return next((choice for choice in tuned if choice[0] == size), (size or 0,))

    def _tune_and_grow(
        self, data: Dataset, n_trees: int, title: str, progress: Progress, is_random: bool = False
    ) -> None:
        size = self._tuned_size(data, n_trees, portion(progress, 0, _TUNED))
        plan, voting = self._design(data, n_trees, size, False)
        forest = grow_forest(data, plan, self.n_jobs, portion(progress, _TUNED, 1))
        self._set_forest(forest, title, voting, is_random)

    @property
    def estimators_(self) -> Sequence[TreeEstimator]:
        """The members, each a fitted tree that shares the ensemble's arrays."""
        check_is_fitted(self, "forest_")
        fitted = self._snapshot()
        return [fitted.member(index) for index in range(fitted.forest_.n_trees)]

    def member(self, index: int) -> TreeEstimator:
        """Return one of `estimators_`. It answers by its own counts, without calibration."""
        index = range(self.forest_.n_trees)[index]
        tree: TreeEstimator = TreeRegressor() if isinstance(self, Regressor) else TreeClassifier()
        tree.__dict__.update((k, vars(self)[k]) for k in _SHARED_WITH_MEMBERS if k in vars(self))
        tree.calibration_, tree.class_weight_ = Calibration(), np.empty(0)
        voting = Voting(np.ones(1), self.smoothing_, self.min_fractions_[index : index + 1])
        tree._set_forest(self.forest_.member(index), self.tree_title_, voting, self.is_random_)
        # Enough to grow the tree again, which explaining it takes; the other trees stay behind.
        design = object.__new__(type(self))
        design.__dict__ = {k: v for k, v in vars(self).items() if k[-1] != "_" or k in _DESIGN}
        tree.member_of_ = design, index, self.forest_.n_trees
        return tree

    def staged_predict_coded(self, X: Floats) -> Iterator[Floats]:
        """Yield the answers of the first 1, 2, ... members, calibrated for so many."""
        fitted, sums, total = self._snapshot(), np.zeros(1), 0.0
        calibration = fitted.calibration_
        for index, weight in enumerate(fitted.tree_weights_):
            fitted.calibration_ = calibration.for_first(index + 1, fitted.forest_.n_trees)
            member = fitted.member(index)
            voting = member._voting()._replace(majority=fitted.majority_)
            own = member._by_blocks(X, partial(predict, member.forest_, voting=voting))
            sums, total = sums + weight * own, total + weight
            yield fitted._finish(sums / total if total else own)

    def describe_member(self, index: int) -> str:
        """Say what sets a member apart from the others, if anything but chance does."""
        return ""

    def describe_tuning(self) -> str:
        """Say what tuning chose, if anything."""
        size, calibration, parts = self.min_samples_split_, self.calibration_, []
        if size is not None:
            sizes = [max(2, own) for own in self._sizes_for(size)]
            limit = f"nodes under {size:g} rows are leaves"
            limit += f" ({min(sizes):g} to {max(sizes):g}, by tree)" * (len(sizes) > 1)
            parts.append(limit if size else "trees are grown in full")
        if calibration.exponent != 1:
            parts.append(f"probabilities are raised to the power {calibration.exponent:g}")
        if calibration.slope != 1:
            parts.append(f"distances from the mean are multiplied by {calibration.slope:.2f}")
        return "; ".join(parts)

    def __str__(self) -> str:
        if not hasattr(self, "forest_"):
            return repr(self)
        sizes, importances = self.forest_.sizes, self.feature_importances_
        leading = [i for i in np.argsort(-importances, kind="stable")[:5] if importances[i] > 0]
        features = ", ".join(f"{self.schema_.features[i]} ({importances[i]:.0%})" for i in leading)
        mean = "mean" if isinstance(self, Regressor) else "mean probability"
        lines = [
            f"Ensemble of {len(sizes)} x {self.tree_title_}",
            f"Combined by: {'majority vote' if self.majority_ else mean}",
            *([f"Tuned: {chosen}"] if (chosen := self.describe_tuning()) else []),
            f"Nodes per tree: {sizes.min()} to {sizes.max()}, mean {sizes.mean():.1f}",
            f"Most important features: {features or 'none'}",
        ]
        return "\n".join(lines)


class EnsembleRegressor(Regressor, Ensemble):
    """An ensemble for numbers, which also knows how far off it tends to be."""

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """Return a lower and an upper bound for each row, rows x 2.

        They lie as far from the prediction as that share of the held-out rows of tuning did.
        """
        fitted = self._snapshot()
        return fitted.interval_around(fitted.predict(X), coverage)

    def interval_around(self, predictions: Floats, coverage: float) -> Floats:
        """Return `predict_interval` for predictions that are already made."""
        check_number("coverage", coverage, 0, 1, above_low=True)
        residuals = self.calibration_.residuals
        if not len(residuals):
            raise ValueError(
                "Intervals come from tuning. Fit with calibrate=True, on at least "
                f"{MIN_ROWS} different rows and not as a stream."
            )
        rank = math.ceil(coverage * (len(residuals) + 1))
        radius = residuals[min(rank, len(residuals)) - 1]
        return np.add.outer(predictions, np.array([-radius, radius]))
