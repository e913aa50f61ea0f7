"""A large node counts its classes in all binned columns at once, into one *tally*.

That reads each row once. A tree with `coarse_cuts` also bins the other numeric columns for this.
"""

import numpy as np
from numpy.typing import NDArray

from ..dataset import Dataset, Longs
from ..jit import Record
from ..progress import Progress
from .columns import Columns
from .entries import RANK_SHIFT

COARSE_BINS = 64  #: each holds as many of a column's distinct values
MIN_TALLIED = 128  #: the size of a node that may be large
_MAX_BINS, _MAX_CELLS = 255, 2**16 - 1


def with_tally(data: Dataset, columns: Columns, is_coarse: bool, progress: Progress) -> Columns:
    """Give as many columns as fit their cells in the tally."""
    info, n_classes = columns.info, data.n_classes + (len(data.targets) > 0)
    if (data.weights.sum() if is_coarse else len(data.y)) < MIN_TALLIED:
        return columns
    n_bins = info["n_codes"] * info["binned"]
    if is_coarse:
        n_bins = np.where(data.n_values, n_bins, np.minimum(info["n_codes"], COARSE_BINS))
    n_cells = (n_bins + 1) * n_classes * ((n_bins > 1) & (n_bins <= _MAX_BINS))
    ends = n_cells.cumsum()
    features = np.flatnonzero((n_cells > 0) & (ends <= _MAX_CELLS))
    if not len(features):
        return columns
    n_bins, starts, total = n_bins[features], (ends - n_cells)[features], int(ends[features[-1]])
    info["n_bins"][features], info["first_cell"][features] = n_bins, starts
    is_exact = info["binned"][features] & (n_bins == info["n_codes"][features])
    bins = np.empty((len(features), len(data.y)), np.uint16)
    bins[is_exact] = columns.codes[info["slot"][features[is_exact]]]
    edges = np.empty((len(info) * is_coarse, COARSE_BINS + 1), np.int64)
    for index in np.flatnonzero(~is_exact):
        bins[index], edges[features[index]] = _coarse_bins(columns, info[features[index]])
        progress(1.0)
    bins *= n_classes
    bins += starts.astype(np.uint16)[:, None]
    # A tally pays once a column has at most two cells for each row of the node.
    min_size = max(MIN_TALLIED, total // len(features) // 2)
    return columns._replace(cells=bins.T.copy(), edges=edges, n_cells=total, min_tallied=min_size)


def _coarse_bins(columns: Columns, column: Record) -> tuple[NDArray[np.uint16], Longs]:
    """Return the bin of each row, and the first rank in each bin. Missing values come last."""
    column.is_coarse = True
    if column.binned:
        ranks, codes = columns.codes[column.slot], np.arange(column.n_codes + 1)
    else:
        ranks, in_order = columns.positions[column.slot], columns.ordered[column.slot] >> RANK_SHIFT
        codes = np.append(0, in_order[1:] > in_order[:-1]).cumsum()
    bins = (codes * column.n_bins // column.n_codes).astype(np.uint16)
    return bins.take(ranks), bins.searchsorted(np.arange(COARSE_BINS + 1, dtype=np.uint16))
