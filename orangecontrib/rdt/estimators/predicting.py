"""Answering a table in blocks of rows, which bounds the memory and lets threads share the work."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ..core.predicting.bitmaps import BLOCK
from ..core.progress import Progress
from ..core.trees.forest import Forest
from .parallel import count_threads, run_tasks

#: A block goes through one tree after another. Many rows repay bringing a tree into the
#: processor's cache, but a block has scratch for each cell and cannot be cancelled.
_MOST_CELLS, _MOST_TRAVERSALS = 1 << 21, 1 << 22
_CACHED_CELLS = 1 << 17  #: so many stay in the cache from one tree to the next
_PLANNED_ROWS = 12 * BLOCK  #: so many repay planning the sweep of each tree
_SAMPLED_ROWS = 256  #: for the share of missing values
#: Not worth splitting: so many rows, or so many rows times nodes.
_FEW_ROWS, _FEW_VISITS = 32, 1 << 22


def by_blocks(
    forest: Forest, X: Any, answer: Callable[[Any], Any], n_jobs: int | None, progress: Progress
) -> Any:
    """Return `answer(X)`, an array with an item for each row of a dense or sparse table."""
    n_rows, width = X.shape[0], max(X.shape[1], forest.n_labels)
    is_light = n_rows * width <= _MOST_CELLS and n_rows * forest.n_nodes <= _FEW_VISITS
    if n_rows <= _FEW_ROWS or is_light:
        return answer(X)
    n_nodes, X = forest.n_nodes / forest.n_trees, X.tocsr() if sparse.issparse(X) else X
    n_steps = n_rows * forest.n_trees * math.log2(2 * n_nodes)
    n_workers = 1 if n_jobs == 1 else count_threads(n_jobs, n_steps)
    sample = X[:: n_rows // _SAMPLED_ROWS + 1]
    missing_share = np.isnan(sample.data if sparse.issparse(X) else sample).sum() / math.prod(
        sample.shape
    )
    n_terminals = n_nodes**missing_share  # of a divided row, roughly
    wanted = max(_CACHED_CELLS / width, _PLANNED_ROWS)
    most = max(
        1.0, min(wanted, _MOST_CELLS / width, _MOST_TRAVERSALS / forest.n_trees / n_terminals)
    )
    size = math.ceil(n_rows / n_workers / math.ceil(n_rows / n_workers / most))
    if size > 6 * BLOCK:  # fill whole bitmaps, unless that would load the threads unevenly
        size += -size % BLOCK
    if size >= n_rows:
        return answer(X)
    like = answer(X[:1])
    out = np.empty((n_rows, *like.shape[1:]), like.dtype)

    def answer_block(start: int, report: Progress) -> None:
        out[start : start + size] = answer(X[start : start + size])
        report(1.0)

    run_tasks(answer_block, range(0, n_rows, size), n_workers, progress)
    return out
