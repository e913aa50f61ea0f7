"""How an ensemble fits itself to a table: the size below which nodes are leaves, and calibration.

A few trees are grown on each fold of the training rows. Each is packed once for every size, so
all sizes, and mixtures of them, are scored from one growth: by the Brier score, or for numbers by
squared error.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..core.dataset import Dataset, Floats, Ints
from ..core.plan import Plan
from ..core.predicting.voting import Voting, predict
from ..core.progress import Progress, portion
from ..core.trees.forest import Forest
from ..core.trees.tree import SUM
from .folds import ContentFolds
from .growing import grow_forest

#: A *choice* is the sizes that the trees take round-robin. The first names it; 0 is no limit.
Choice = tuple[float, ...]
SINGLE_SIZES: tuple[Choice, ...] = (0,), (6,), (15,), (40,), (100,)
MIXED_SIZES: tuple[Choice, ...] = (0,), (6, 0, 15), (15, 6, 40), (40, 15, 100), (100, 40, 250)
_STEPS = 3  #: of the exponents, to a doubling
_LOG_EXPONENTS = math.log(2) / _STEPS * np.arange(-7, 9)  #: 0.2 to 6.3
#: Before any trial, the logarithm of the exponent is taken as normal, of this mean and deviation.
_USUAL_LOG, _LOG_DEVIATION = 0.2, 0.5
#: The chance of an exponent falls by a factor of e as the rows' summed Brier score rises so much.
_TEMPERATURE = 0.5
#: The exponent acts on the ratio of a probability to the class's share to this power.
_SHARE_POWER = 0.75
SLOPES = (0.5, 3.0)  #: the range of those for numbers
_STANDARD_ERRORS = 0.5  #: by which a size must beat the smallest
MIN_ROWS = 12  #: distinct ones; on fewer, nothing is tuned
_N_FOLDS = 3
#: Trial trees a fold. Numbers need fewer, since their score is corrected for the noise of so few.
_TREES_FOR_CLASSES, _TREES_FOR_NUMBERS = 24, 12
#: Tuning grows trees on this share of the rows that the ensemble's own trees take, or on so many
#: rows if that is more. One fold of a sample then does.
_WORK_SHARE, _FREE_WORK = 0.1, 50_000
_MAX_HELD_OUT, _MAX_CELLS = 3000, 100_000  #: rows of a fold, and those times the classes
_N_RESIDUALS = 1000


class Calibration(NamedTuple):
    """What is done to the members' mean answer."""

    exponent: float = 1.0  #: on the probabilities
    slope: float = 1.0  #: on a prediction's distance from `centre`
    centre: Any = 0.0  #: the mean target; for classes, what their probabilities are relative to
    residuals: Floats = np.empty(0)  #: increasing sizes of the errors on held-out rows

    def tilted(self, class_weights: Floats) -> Floats:
        """Return class weights that turn m ** exponent into centre * (m / centre) ** exponent.

        A plain power would sharpen towards the common classes, and flatten towards equal shares.
        """
        if self.exponent == 1 or not isinstance(self.centre, np.ndarray):
            return class_weights
        tilt = self.centre ** (1 - self.exponent)
        return np.asarray(tilt * class_weights if len(class_weights) else tilt)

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


class _Trial(NamedTuple):
    """Held-out rows, and what a small ensemble answers with each choice."""

    answers: Floats  #: choices x rows x labels
    y: Any
    weights: Floats
    noise: Floats  #: by choice, the variance that chance adds to the mean of so few trees


def tune(
    data: Dataset,
    design: Callable[[Dataset, int], tuple[Plan, Voting]],
    n_trees: int,
    choices: Sequence[Choice],
    calibrate: bool,
    class_weights: Floats,
    seed: int,
    n_jobs: int | None,
    progress: Progress,
) -> Tuned:
    """Return the best of `choices` for `n_trees` trees and, if asked, their calibration.

    `design(rows, n)` returns the plan and the voting of `n` such trees.
    """
    is_numeric = len(data.targets) > 0
    most = _TREES_FOR_NUMBERS if is_numeric else _TREES_FOR_CLASSES
    n_grown = 2 * math.ceil(min(n_trees, most) / 2)
    sizes = sorted({size for choice in choices for size in choice})
    mixing = np.array([[(size in choice) / len(choice) for size in sizes] for choice in choices])
    folds, n_folds = _folds(data, n_trees, n_grown, seed)
    trials = []
    for fold, (train, test) in enumerate(folds):
        plan, voting = design(train, n_grown)
        plan = plan._replace(seeds=plan.seeds + (fold + 1 << 40), sizes=np.array(sizes, float))
        forest = grow_forest(train, plan, n_jobs, portion(progress, fold, fold + 1, n_folds))
        trials.append(_try(forest, voting, mixing, test, in_halves=is_numeric and not fold))
    if not trials:
        return Tuned(choices[0][0])
    answers, y, weights, noise = zip(*trials, strict=True)
    trial = _Trial(np.hstack(answers), np.concatenate(y), np.concatenate(weights), noise[0])
    if is_numeric:
        best, calibration = _tune_numbers(trial, 1 - n_grown / max(n_trees, n_grown), calibrate)
    else:
        totals = np.bincount(data.y, data.weights, data.n_classes) + 1
        centre = np.maximum(totals / totals.max(), 1e-40) ** _SHARE_POWER  # or powers overflow
        best, calibration = _tune_classes(trial, centre, calibrate, class_weights)
    return Tuned(choices[best][0], calibration)


def _folds(
    data: Dataset, n_trees: int, n_grown: int, seed: int
) -> tuple[Iterable[tuple[Dataset, Dataset]], int]:
    """Return the training and the held-out rows of the folds that we can afford, and how many."""
    n_rows = len(data.y)
    affordable = int(max(_FREE_WORK, _WORK_SHARE * n_trees * n_rows) / n_grown)
    n_folds = n_used = _N_FOLDS
    if n_rows * (_N_FOLDS - 1) > affordable:
        n_sampled = affordable + min(_MAX_HELD_OUT, affordable // 2)
        n_folds, n_used = max(_N_FOLDS, min(n_rows, n_sampled) // _MAX_HELD_OUT), 1
        if n_sampled < n_rows:
            data = data.take(np.random.default_rng(seed).choice(n_rows, n_sampled, replace=False))
    folds = ContentFolds(data, seed)
    return islice(folds.split(n_folds), n_used * (folds.n_distinct >= MIN_ROWS)), n_used


def _try(forest: Forest, voting: Voting, mixing: Floats, test: Dataset, in_halves: bool) -> _Trial:
    """Predict with trees that are stored once for each size. `mixing` is choices x sizes.

    Two halves of the trees differ by chance alone, which shows the noise.
    """
    if step := len(test.y) * test.n_labels // _MAX_CELLS:
        test = test.take(np.arange(0, len(test.y), step + 1))
    n_sizes, n_parts = mixing.shape[1], 1 + in_halves
    voting = voting._replace(min_fractions=voting.min_fractions.repeat(n_sizes))
    voters = np.eye(n_parts * n_sizes).reshape(-1, n_parts, 1, n_sizes)
    voters = voters.repeat(forest.n_trees // n_sizes // n_parts, axis=2)
    found = np.array([predict(forest, test.X, voting._replace(weights=w.ravel())) for w in voters])
    parts = (mixing @ found.reshape(n_parts, n_sizes, -1)).reshape(n_parts, -1, *found.shape[1:])
    y = test.targets if len(test.targets) else test.y
    if not in_halves:
        return _Trial(parts[0], y, test.weights, np.empty(0))
    noise = (parts[0, ..., SUM] - parts[1, ..., SUM]) ** 2 @ test.weights / test.weights.sum() / 4
    return _Trial(parts.mean(axis=0), y, test.weights, noise)


def _tune_classes(
    trial: _Trial, centre: Floats, calibrate: bool, class_weights: Floats
) -> tuple[int, Calibration]:
    factors = class_weights if len(class_weights) else np.ones(len(centre))
    weights, n_rows = trial.weights * factors[trial.y], trial.weights.sum()
    weights /= weights.sum()
    errors = _brier_scores(np.maximum(trial.answers, 1e-20) / centre, factors * centre, trial.y)
    if not calibrate:
        return _best_size(errors[_LOG_EXPONENTS == 0][0], weights, n_rows), Calibration()
    # A few rows leave the exponent unsure, so it is the mean of its posterior and not the mode.
    losses = errors @ weights * (n_rows / _TEMPERATURE)
    losses += ((_LOG_EXPONENTS[:, None] - _USUAL_LOG) / _LOG_DEVIATION) ** 2 / 2
    best = _best_size(errors[losses.argmin(axis=0), np.arange(losses.shape[1])], weights, n_rows)
    chances = np.exp(losses[:, best].min() - losses[:, best])
    exponent = math.exp(_LOG_EXPONENTS @ chances / chances.sum())
    return best, Calibration(round(exponent, 2), centre=centre)


def _brier_scores(ratios: Floats, factors: Floats, y: Ints) -> Floats:
    """Score `factors * ratios ** exponent`, scaled to sum to 1; exponents x choices x rows.

    The square of a power is a later power, so only the first few need be raised.
    """
    errors = np.empty((len(_LOG_EXPONENTS), *ratios.shape[:2]))
    logs, truth = np.log(ratios).reshape(len(ratios), -1), np.arange(len(y)) * len(factors) + y
    for first in range(_STEPS):
        powers = np.exp(math.exp(_LOG_EXPONENTS[first]) * logs)
        for index in range(first, len(errors), _STEPS):
            right, by_class = powers.take(truth, axis=1), powers.reshape(-1, len(factors))
            sums = (by_class @ factors).reshape(right.shape)
            powers *= powers
            squares = (by_class @ factors**2).reshape(right.shape)
            errors[index] = (squares / sums - 2 * factors[y] * right) / sums + 1
    return errors


def _best_size(errors: Floats, weights: Floats, n_rows: float) -> int:
    """Return the index of the lowest errors (sizes x rows), if those clearly beat the first."""
    changes = errors - errors[0]
    means = np.einsum("sr,r", changes, weights)
    variances = np.einsum("sr,r", (changes - means[:, None]) ** 2, weights)
    return _first_best(errors[0] @ weights + means + _STANDARD_ERRORS * np.sqrt(variances / n_rows))


def _first_best(losses: Floats) -> int:
    """Rounding must not decide between equal losses."""
    return int((losses <= losses.min() + 1e-6 * abs(losses.max())).argmax())


def _tune_numbers(trial: _Trial, surplus: float, calibrate: bool) -> tuple[int, Calibration]:
    """`surplus` is the share of the trials' noise that the ensemble's more trees will lose."""
    weights = trial.weights / trial.weights.sum()
    centre, noise = float(weights @ trial.y), surplus * trial.noise
    means, y = trial.answers[..., SUM] - centre, trial.y - centre
    spread, shared = np.maximum(means**2 @ weights - noise, 1e-300), (means * y) @ weights
    slopes = np.clip(shared / spread, *SLOPES) if calibrate else np.ones(len(means))
    squares = (y - slopes[:, None] * means) ** 2 - (slopes**2 * noise)[:, None]
    best = _best_size(squares, weights, trial.weights.sum())
    errors = abs(y - slopes[best] * means[best])
    levels = np.arange(1, min(len(y), _N_RESIDUALS) + 1) / min(len(y), _N_RESIDUALS)
    order = np.argsort(errors)
    residuals = errors[order][np.searchsorted(weights[order].cumsum(), levels - 1e-9)]
    return best, Calibration(1.0, float(slopes[best]), centre, residuals)
