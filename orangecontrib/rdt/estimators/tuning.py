"""How an ensemble fits itself to a table: the size below which nodes are leaves, and calibration.

A few trees are grown on each fold of the training rows. Each is packed once for every size, so
all sizes are scored from one growth: by the Brier score, or for numbers by squared error.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.dataset import Dataset, Floats
from ..core.plan import Plan
from ..core.predicting.voting import Voting, predict
from ..core.progress import Progress, portion
from ..core.trees.tree import SUM
from .folds import ContentFolds
from .growing import grow_forest

SIZES = (0, 6, 15, 40, 100)
EXPONENTS = np.array(
    [0.2, 0.35, 0.5, 0.65, 0.8, 1, 1.2, 1.45, 1.75, 2.1, 2.6, 3.3, 4.2, 5.5], np.float32
)
SLOPES = (0.5, 3.0)  #: the range of those for numbers
_STANDARD_ERRORS = 0.5  #: by which a size must beat the smallest
MIN_ROWS = 12  #: distinct ones; on fewer, nothing is tuned
_N_TREES, _N_FOLDS = 24, 3
#: Tuning grows trees on this share of the rows that the ensemble's own trees take, or on so many
#: rows if that is more. One fold of a sample then does.
_WORK_SHARE, _FREE_WORK = 0.1, 50_000
_MAX_HELD_OUT, _MAX_CELLS = 3000, 100_000  #: rows of a fold, and those times the classes
_N_RESIDUALS = 1000


class Calibration(NamedTuple):
    """What is done to the members' mean answer."""

    exponent: float = 1.0  #: on the probabilities
    slope: float = 1.0  #: on a prediction's distance from `centre`
    centre: float = 0.0
    residuals: Floats = np.empty(0)  #: increasing sizes of the errors on held-out rows

    def for_first(self, n_first: int, n_trees: int) -> "Calibration":
        """Return the calibration for the mean of only the first trees; one tree gets none.

        The inverse of the best slope is linear in the variance of the mean, which goes with 1 / n.
        """
        if n_first == n_trees:
            return self
        share = (1 / n_first - 1 / n_trees) / (1 - 1 / n_trees)
        exponent, slope = (1 / (share + (1 - share) / full) for full in (self.exponent, self.slope))
        return self._replace(exponent=exponent, slope=slope)


class Tuned(NamedTuple):
    size: float = 0
    calibration: Calibration = Calibration()


def recalibrated(probabilities: Floats, exponent: float, class_weights: Floats) -> Floats:
    """Raise probabilities to a power and weigh the classes."""
    if exponent == 1 and not len(class_weights):
        return probabilities
    scores = probabilities**exponent * (class_weights if len(class_weights) else 1.0)
    return np.asarray(scores / scores.sum(axis=1, keepdims=True))


class _Trial(NamedTuple):
    """Held-out rows, and what two halves of a small ensemble answer at each size."""

    answers: Floats  #: sizes x 2 x rows x labels
    y: Any
    weights: Floats


def tune(
    data: Dataset,
    design: Callable[[Dataset, int], tuple[Plan, Voting]],
    n_trees: int,
    sizes: Sequence[float],
    calibrate: bool,
    class_weights: Floats,
    seed: int,
    n_jobs: int | None,
    progress: Progress,
) -> Tuned:
    """Return the best of `sizes` for `n_trees` trees and, if asked, their calibration.

    `design(rows, n)` returns the plan and the voting of `n` such trees.
    """
    n_grown = 2 * math.ceil(min(n_trees, _N_TREES) / 2)
    trials = _trials(data, design, n_trees, n_grown, sizes, seed, n_jobs, progress)
    if not trials:
        return Tuned(sizes[0])
    answers, y, weights = zip(*trials, strict=True)
    trial = _Trial(np.concatenate(answers, axis=2), np.concatenate(y), np.concatenate(weights))
    if not len(data.targets):
        return _tune_classes(trial, sizes, calibrate, class_weights)
    # The halves differ by what chance adds to so few trees. More trees will lose this share of it.
    return _tune_numbers(trial, 1 - n_grown / max(n_trees, n_grown), sizes, calibrate)


def _trials(
    data: Dataset,
    design: Callable[[Dataset, int], tuple[Plan, Voting]],
    n_trees: int,
    n_grown: int,
    sizes: Sequence[float],
    seed: int,
    n_jobs: int | None,
    progress: Progress,
) -> list[_Trial]:
    n_rows = len(data.y)
    affordable = int(max(_FREE_WORK, _WORK_SHARE * n_trees * n_rows) / n_grown)
    n_folds = n_used = _N_FOLDS
    if n_rows * (_N_FOLDS - 1) > affordable:
        n_sampled = affordable + min(_MAX_HELD_OUT, affordable // 2)
        n_folds, n_used = max(_N_FOLDS, min(n_rows, n_sampled) // _MAX_HELD_OUT), 1
        if n_sampled < n_rows:
            data = data.take(np.random.default_rng(seed).choice(n_rows, n_sampled, replace=False))
    folds, trials = ContentFolds(data, seed), list[_Trial]()
    if folds.n_distinct < MIN_ROWS:
        return trials
    for fold, (train, test) in zip(range(n_used), folds.split(n_folds), strict=False):
        test = test.take(np.arange(0, len(test.y), 1 + len(test.y) * data.n_labels // _MAX_CELLS))
        plan, voting = design(train, n_grown)
        plan = plan._replace(seeds=plan.seeds + (fold + 1 << 40), sizes=np.array(sizes, float))
        forest = grow_forest(train, plan, n_jobs, portion(progress, fold, fold + 1, n_used))
        answers = np.empty((len(sizes), 2, len(test.y), data.n_labels))
        for size, half in np.ndindex(len(sizes), 2):
            weights = np.zeros((2, n_grown // 2, len(sizes)))
            weights[half, :, size] = 1
            own = voting._replace(
                weights=weights.ravel(), min_fractions=voting.min_fractions.repeat(len(sizes))
            )
            answers[size, half] = predict(forest, test.X, own)
        trials.append(_Trial(answers, test.targets if len(data.targets) else test.y, test.weights))
    return trials


def _tune_classes(
    trial: _Trial, sizes: Sequence[float], calibrate: bool, class_weights: Floats
) -> Tuned:
    answers, y, weights = trial
    exponents = EXPONENTS if calibrate else np.ones(1, np.float32)
    factors = class_weights if len(class_weights) else np.ones(answers.shape[-1])
    weights = weights * factors[y] / (weights @ factors[y])
    logs = (
        np.log(np.maximum(answers.mean(axis=1), 1e-30)).transpose(0, 2, 1).astype(np.float32, "C")
    )
    truth = np.arange(len(factors))[:, None] == y
    errors = np.empty((len(sizes), len(exponents), len(y)))
    for index, exponent in enumerate(exponents):
        scores = np.exp(exponent * logs) * factors.astype(np.float32)[:, None]
        errors[:, index] = ((scores / scores.sum(axis=1, keepdims=True) - truth) ** 2).sum(axis=1)
    indices = [_first_best(losses) for losses in np.einsum("ser,r->se", errors, weights)]
    best = _best_size(errors[np.arange(len(sizes)), indices], weights, trial.weights.sum())
    return Tuned(sizes[best], Calibration(round(float(exponents[indices[best]]), 2)))


def _best_size(errors: Floats, weights: Floats, n_rows: float) -> int:
    """Return the index of the lowest errors (sizes x rows), if those clearly beat the first."""
    changes = errors - errors[0]
    means = np.einsum("sr,r", changes, weights)
    variances = np.einsum("sr,r", (changes - means[:, None]) ** 2, weights)
    return _first_best(errors[0] @ weights + means + _STANDARD_ERRORS * np.sqrt(variances / n_rows))


def _first_best(losses: Floats) -> int:
    """Rounding must not decide between equal losses."""
    return int((losses <= losses.min() + 1e-6 * abs(losses.max())).argmax())


def _tune_numbers(trial: _Trial, surplus: float, sizes: Sequence[float], calibrate: bool) -> Tuned:
    answers, y, weights = trial.answers[..., SUM], trial.y, trial.weights / trial.weights.sum()
    centre = float(weights @ y)
    means, y = answers.mean(axis=1) - centre, y - centre
    noise = surplus / 4 * ((answers[:, 0] - answers[:, 1]) ** 2 @ weights)
    spread, shared = np.maximum(means**2 @ weights - noise, 1e-300), (means * y) @ weights
    slopes = np.clip(shared / spread, *SLOPES) if calibrate else np.ones(len(sizes))
    squares = (y - slopes[:, None] * means) ** 2 - (slopes**2 * noise)[:, None]
    best = _best_size(squares, weights, trial.weights.sum())
    errors = abs(y - slopes[best] * means[best])
    levels = np.arange(1, min(len(y), _N_RESIDUALS) + 1) / min(len(y), _N_RESIDUALS)
    order = np.argsort(errors)
    residuals = errors[order][np.searchsorted(weights[order].cumsum(), levels - 1e-9)]
    return Tuned(sizes[best], Calibration(1.0, float(slopes[best]), centre, residuals))
