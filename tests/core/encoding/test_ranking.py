"""Columns of awkward numbers are ranked exactly."""

import numpy as np
import pytest

from orangecontrib.rdt.core.dataset import Dataset, read_only
from orangecontrib.rdt.core.encoding.columns import FAR_REACH, J48_GAP, position_of
from orangecontrib.rdt.core.encoding.entries import MISSING_RANK, rank_of, row_of
from orangecontrib.rdt.core.encoding.ranking import rank_columns
from orangecontrib.rdt.core.parameters import TreeParameters
from orangecontrib.rdt.core.progress import in_turn, no_progress

N_ROWS = 3000
COLUMNS = {
    "normal": lambda x: x,
    "ties and signed zeros": lambda x: np.round(x, 2),
    "only the last bits differ": lambda x: 1 + np.round(300 * x) * 2.0**-52,
    "negative clusters": lambda x: -np.round(5 + x) - np.round(x * 1e5) % 900 * 2.0**-49,
    "extremes": lambda x: np.sinh(190 * x) * 1e-310 ** (x < 0),
    "missing": lambda x: np.where(x > 1, np.nan, x),
    "some close values": lambda x: np.round(x / 50, 6),
    "close to a long tie": lambda x: np.where(x < 0, 0, np.where(x < 0.4, 4e-6, x)),
}


def plain(accessor):
    return getattr(accessor, "py_func", accessor)


def ranked(name):
    x = COLUMNS[name](np.random.default_rng(0).normal(size=N_ROWS).clip(-3.5, 3.5))
    y = np.arange(N_ROWS, dtype=np.int32) % 3
    data = Dataset(
        read_only(x[:, None]),
        y,
        np.ones(N_ROWS),
        np.zeros(1, np.int32),
        3,
        np.empty(0),
        np.empty(0),
        True,
    )
    return x, rank_columns(data, TreeParameters(skip_close_values=True), in_turn, no_progress)


@pytest.mark.parametrize("name", COLUMNS)
def test_packed_values_sort_exactly(name):
    x, columns = ranked(name)
    [entries], [positions] = columns.ordered, columns.positions
    rows, in_order = plain(row_of)(entries), np.sort(x)
    np.testing.assert_array_equal(x[rows], in_order)
    assert [plain(position_of)(positions, row) for row in rows] == list(range(N_ROWS))
    ranks = np.where(np.isnan(in_order), MISSING_RANK, np.searchsorted(in_order, in_order))
    np.testing.assert_array_equal(plain(rank_of)(entries), ranks)


@pytest.mark.parametrize("name", ["normal", "some close values", "close to a long tie"])
def test_reaches_end_at_the_last_close_value(name):
    x, columns = ranked(name)
    values, ranks = np.unique(np.sort(x), return_index=True)
    reaches = ranks[np.searchsorted(values, values + J48_GAP, side="right") - 1] - ranks
    np.testing.assert_array_equal(columns.reaches[0, ranks], reaches.clip(max=FAR_REACH))
    assert columns.info["longest_reach"][0] >= reaches.max() > 0
