"""Ranking every column once, before any tree is grown."""

import numpy as np

from ..dataset import Dataset, Floats, Longs
from ..parameters import TOLERANCE, TreeParameters
from ..progress import Progress, Runner, portion
from ..splitting.criteria import whole_terms
from .binning import MAX_BINNED_VALUES, code_columns, make_table
from .columns import COLUMN, Columns
from .sorting import LOOKAHEAD, pack, rank_packed

#: C4.5 leaves nominal features with this many values per row out of the average gain.
MANY_VALUES = 0.3
_BLOCK_CELLS = 1 << 17


def rank_columns(data: Dataset, params: TreeParameters, run: Runner, progress: Progress) -> Columns:
    """Bin or presort each column."""
    n_rows, n_features = data.X.shape
    info = np.zeros(n_features, COLUMN)
    few = data.n_values <= max(0.0, MANY_VALUES * data.weights.sum() - TOLERANCE)
    info["averaged"] = few if np.count_nonzero(few) else True
    # Binning pays while a column's table of codes by classes is much smaller than the data.
    max_codes = min(MAX_BINNED_VALUES, max(2, n_rows // (8 * data.n_classes)))
    codes = np.empty((n_features, n_rows), np.uint16)
    levels = np.empty(n_features * max_codes)
    table, width, n_binned = make_table(max_codes), max(1, _BLOCK_CELLS // n_rows), 0
    for start in range(0, n_features, width):
        stop = min(n_features, start + width)
        n_binned = code_columns(data, start, stop, n_binned, info, codes, levels, table)
        progress(0.0)

    features = (~info["binned"]).nonzero()[0]
    info["slot"][features] = np.arange(len(features))
    columns = Columns(
        info,
        codes[:n_binned] if 2 * n_binned > n_features else codes[:n_binned].copy(),
        levels,
        np.empty((len(features), n_rows), np.int64),
        np.empty((len(features), n_rows), np.int32),
        np.empty((len(features), n_rows * params.skip_close_values), np.uint8),
        whole_terms(params.criterion, 0 if len(data.targets) else n_rows),
    )
    del codes
    if len(features):
        _sort_columns(data, features, columns, run, progress)
    return columns


def _sort_columns(
    data: Dataset, features: Longs, columns: Columns, run: Runner, progress: Progress
) -> None:
    n_rows = len(data.y)
    mask = (1 << n_rows.bit_length()) - 1
    height, width = max(1, 4 * _BLOCK_CELLS // len(features)), max(1, _BLOCK_CELLS // n_rows)

    def pack_rows(start: int, report: Progress) -> None:
        pack(data.X, start, min(n_rows, start + height), features, columns, mask)
        report(1.0)

    def rank_block(start: int, report: Progress) -> None:
        columns.ordered[start : start + width].sort()
        scratch = np.empty(n_rows + LOOKAHEAD), np.empty(n_rows, np.int32)
        rank_packed(features[start : start + width], data.y, columns, mask, *scratch)
        report(1.0)

    run(pack_rows, range(0, n_rows, height), portion(progress, 0, 0.1))
    run(rank_block, range(0, len(features), width), portion(progress, 0.1, 1))


def transposed(X: Floats, run: Runner, progress: Progress) -> Floats:
    """Return features x rows, which is all that random tests need."""
    by_feature = np.empty(X.shape[::-1])
    step = max(1, _BLOCK_CELLS // 2 // X.shape[1])  # blocks that stay in the cache

    def copy_block(start: int, report: Progress) -> None:
        by_feature.T[start : start + step] = X[start : start + step]
        report(1.0)

    run(copy_block, range(0, len(X), step), progress)
    return by_feature
