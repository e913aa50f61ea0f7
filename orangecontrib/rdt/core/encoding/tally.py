"""A large node counts its classes in all binned columns at once, into one *tally*.

That reads each row once. A tree with `coarse_cuts` also bins the other numeric columns for this.
"""

import numpy as np

from ..dataset import Dataset, Ints, Longs
from ..jit import Record, helper, kernel, unsigned
from ..lowlevel.intrinsics import either
from ..plan import Plan
from ..progress import Progress
from .columns import Columns, position_of
from .entries import rank_of

COARSE_BINS = 64  #: each holds as many of a column's distinct values
MIN_TALLIED = 128  #: the size from which a node may be large
_MAX_BINS, _MAX_CELLS = 255, 2**16 - 1
_BLOCK_CELLS = 1 << 17
_FEW_CELLS = 5000  #: binned ones in all trees, which do not repay a tally


def with_tally(data: Dataset, columns: Columns, plan: Plan, progress: Progress) -> Columns:
    """Give as many columns as fit their cells in the tally, if the planned trees would gain."""
    is_coarse = any(plan.variants["coarse_cuts"].tolist())
    n_binned = len(plan.seeds) * columns.codes.size
    is_repaid = n_binned > _FEW_CELLS and not plan.variant().max_features
    n_rows, n_classes = len(data.y), data.n_searched
    if (data.weights.sum() if is_coarse else n_rows * is_repaid) < MIN_TALLIED:
        return columns
    edges = np.empty((len(columns.info) * is_coarse, COARSE_BINS + 1), np.int64)
    n_columns, n_cells = _lay_out(columns._replace(edges=edges), data.n_values, n_classes)
    if not n_columns:
        return columns
    # A tally pays once a column has at most two cells for each row of the node.
    min_size = max(MIN_TALLIED, n_cells // n_columns // 2)
    cells, height = np.empty((n_rows, n_columns), np.uint16), max(1, _BLOCK_CELLS // n_columns)
    columns = columns._replace(cells=cells, edges=edges, n_cells=n_cells, min_tallied=min_size)
    for start in range(0, n_rows, height):
        _find_cells(columns, start, min(n_rows, start + height), n_classes)
        progress(1.0)
    return columns


@kernel
def _lay_out(columns: Columns, n_values: Ints, n_classes: int) -> tuple[int, int]:
    """Return the numbers of columns and of cells."""
    n_columns = n_cells = 0
    for feature in range(len(n_values)):
        column, is_cut = columns.info[feature], (len(columns.edges) > 0) & (n_values[feature] == 0)
        n_bins = min(column.n_codes, COARSE_BINS) if is_cut else column.n_codes * column.binned
        if 1 < n_bins <= _MAX_BINS and n_cells + (n_bins + 1) * n_classes <= _MAX_CELLS:
            column.n_bins, column.first_cell = n_bins, n_cells
            column.is_coarse = (n_bins < column.n_codes) | (not column.binned)
            n_columns, n_cells = n_columns + 1, n_cells + (n_bins + 1) * n_classes
            if column.is_coarse:
                _find_edges(columns, column, columns.edges[feature])
    return n_columns, n_cells


@helper
def _find_edges(columns: Columns, column: Record, edges: Longs) -> None:
    """Write the first rank in each bin. The bin after the last is for missing values."""
    for i in range(len(edges)):
        edges[i] = 2**62
    n_bins = code = 0
    for rank in range(column.n_codes + 1 if column.binned else columns.ordered.shape[1]):
        if rank and not column.binned:
            entries = columns.ordered[column.slot]
            code += rank_of(entries[rank]) > rank_of(entries[rank - 1])
        code = rank if column.binned else code
        if code * column.n_bins >= n_bins * column.n_codes:
            edges[n_bins], n_bins = rank, n_bins + 1


@kernel
def _find_cells(columns: Columns, start: int, stop: int, n_classes: int) -> None:
    place = 0
    for feature in range(len(columns.info)):
        column = columns.info[feature]
        slot, first, is_coarse = unsigned(column.slot), column.first_cell, column.is_coarse
        for row in range(start, stop if column.n_bins else start):
            own = unsigned(row)
            rank = found = int(
                columns.codes[slot, own]
                if column.binned
                else position_of(columns.positions[slot], own)
            )
            if is_coarse:
                edges, found, step = columns.edges[feature], 0, COARSE_BINS
                while step := step >> 1:
                    found += either(edges[np.uint64(found + step)] <= rank, step, 0)
                found += edges[COARSE_BINS] <= rank
            columns.cells[own, np.uint64(place)] = first + found * n_classes
        place += column.n_bins > 0
