"""Growing the trees of one fit on several workers, within the memory that is free."""

from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..core.dataset import Dataset, Longs
from ..core.growing.grow import Job, grow_trees, make_job
from ..core.parameters import DIVIDE_ONCE, RANDOM, TreeParameters
from ..core.plan import Plan
from ..core.progress import Progress, portion
from ..core.trees.forest import Forest, join
from .limits import TooLargeError, check_memory
from .parallel import count_workers, is_local, run_tasks, thread_runner

#: The recommended ensembles group the values of a nominal feature that has so many.
MANY_VALUES = 16
_SMALLER_MODEL = "Use fewer trees (n_estimators), smaller trees or fewer rows"
_PREPARED = 0.05
_SMALLEST_DIVIDED = 1 / 256
_MIN_ROWS_A_WEIGHT, _MAX_MIN_ROWS = 1 / 64, 2.0


def min_rows_for(data: Dataset) -> float:
    """Return `min_rows`: large weights must not let fractions split for ever."""
    return min(_MAX_MIN_ROWS, _MIN_ROWS_A_WEIGHT * float(data.weights.sum()) / len(data.y))


def min_fraction_for_new_rows(data: Dataset) -> float:
    """Return the `min_fraction` in prediction, for trees that divided the rows of `data` once."""
    # A new row should meet the training rows that lacked the same values, if there were any.
    return DIVIDE_ONCE if data.has_missing else _SMALLEST_DIVIDED


def nominal_styles(params: TreeParameters, data: Dataset) -> list[TreeParameters]:
    """Return `params` and, if that can give other trees on `data`, the same with binary tests."""
    most = data.most_values
    if most >= 3 or (most and data.has_missing):
        return [params, params._replace(binary=True, missing_with_rest=True)]
    return [params]


def random_shares(seeds: Longs, n_features: int, mean: float) -> NDArray[np.bool_]:
    """Return trees x features: each tree has a random share of the features, of this mean."""
    rng = np.random.default_rng(seeds[0])
    shares = rng.random(len(seeds)) ** (1 / mean - 1)
    return np.array([rng.random(n_features) < share for share in shares])


def grow_forest(data: Dataset, plan: Plan, n_jobs: int | None, progress: Progress) -> Forest:
    """Return the planned trees, the same ones whatever `n_jobs` is."""
    n_trees, (n_rows, n_features) = len(plan.seeds), data.X.shape
    is_scored = plan.variant().choice != RANDOM
    steps = n_trees * n_rows * (10 * n_features if is_scored else 25)
    n_workers = min(n_trees, count_workers(n_jobs, steps))
    check_memory(
        _scratch_bytes(data, is_scored, n_workers),
        f"Growing trees on {n_rows:,} rows of {n_features:,} features",
        "Use fewer rows or features" + (", or fewer threads (n_jobs)" if n_workers > 1 else ""),
    )
    # One batch a worker: the trees of a batch share their split searches.
    ends = [n_trees * i // n_workers for i in range(n_workers + 1)]
    plans = [plan.part(slice(*pair)) for pair in pairwise(ends)] if n_workers > 1 else [plan]
    try:
        run = thread_runner(n_workers, data.X.size)
        grow = partial(_grow, make_job(data, plan, run, portion(progress, 0, _PREPARED)), n_workers)
        parts = run_tasks(grow, plans, n_workers, portion(progress, _PREPARED, 1))
        del grow
        return join(parts, empties=n_workers > 1 and is_local())
    except TooLargeError:
        raise
    except MemoryError as error:
        raise TooLargeError(f"The trees do not fit in memory. {_SMALLER_MODEL}.") from error


def _scratch_bytes(data: Dataset, is_scored: bool, n_workers: int) -> int:
    for_rows = 280 * len(data.y)  # and for the nodes of the tree at work
    if not is_scored:
        return data.X.nbytes + n_workers * for_rows
    sorted_cells = len(data.y) * (len(data.n_values) - int(np.count_nonzero(data.n_values)))
    for_counting = 8 * data.most_values * data.n_classes
    for_sorting = (13 + 10) * sorted_cells  # ranks, and the lists of all workers
    return 4 * data.X.size + for_sorting + n_workers * (for_rows + for_counting)


def _grow(job: Job, n_workers: int, plan: Plan, progress: Progress) -> Forest:
    def foresee(n_bytes: float) -> None:
        n_copies = 1 + (n_workers > 1)  # joining the workers' trees reserves room for them twice
        model = f"A model of {n_workers * len(plan.seeds):,} such trees"
        check_memory(n_copies * n_workers * n_bytes, model, _SMALLER_MODEL)

    return grow_trees(job, plan, n_workers, progress, foresee)
