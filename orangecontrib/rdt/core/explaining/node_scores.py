"""The scores of all tests at one node, as growth finds them.

The node's rows become the root of a tree of one level, which the ordinary growth loop grows. So
the figures are the engine's own, and the loop is not compiled again.
"""

from typing import NamedTuple

import numpy as np

from ..dataset import Dataset, Floats, Longs
from ..encoding.columns import J48_GAP, Columns
from ..encoding.entries import CLASS_BITS
from ..growing.grow import grow_planted
from ..growing.nodes import add_root
from ..growing.workspace import Workspace, make_workspace
from ..jit import Records, kernel
from ..parameters import BEST_GAIN, BEST_RATIO, PARAMETERS, TreeParameters
from ..plan import make_plan
from ..splitting.criteria import add_terms, impurity, purity, replace_terms, split_purity, term
from ..splitting.scoring import min_side_for
from ..splitting.search import make_search
from ..trees.tree import Tree, counts_of


class Curve(NamedTuple):
    """The gain of each cut of a numeric feature, before any charge."""

    thresholds: Floats  #: midpoints
    gains: Floats
    is_allowed: Records  #: whether the cut leaves enough rows on each side


class NodeScorer:
    """Scores the node that `rows` of the data reach, each with its fraction."""

    def __init__(self, data: Dataset, columns: Columns, rows: Longs, fractions: Floats) -> None:
        self.data, self.rows, self.fractions = data, rows, fractions
        self.weights = data.weights[rows] * fractions
        self._entries = (rows << CLASS_BITS) | data.y[rows]
        self._space, info = make_workspace(data, 1), columns.info.copy()
        info["averaged"] = False  # C4.5 then chooses nothing, and its scores stay to be read
        self._search = make_search(data, columns._replace(info=info), TreeParameters(), 1, 1)
        self._plan = make_plan([TreeParameters()], np.zeros(1, np.int64))
        # Numbers are searched as shares of two classes: see `growing.statistics`.
        self._unit = float(np.ptp(data.targets[rows])) ** 2 / 2 if len(data.targets) else 1.0

    def impurity(self, criterion: int) -> float:
        """Return the node's entropy, Gini index or variance."""
        self._plant()
        return _impurity_of_root(self._space.tree, criterion)

    def is_coarse(self, params: TreeParameters) -> bool:
        """Tell whether the node is so large that these parameters try only coarse cuts."""
        size = self.weights @ self._search.sizes[self.data.y[self.rows]]
        return bool(params.coarse_cuts and size >= self._search.columns.min_tallied)

    def scores(self, params: TreeParameters) -> tuple[Floats, Floats]:
        """Return the gain and the gain ratio of each feature's best test; NaN if it has none."""
        self._grow(params._replace(choice=BEST_RATIO), np.arange(self.data.X.shape[1]))
        scores = self._search.scores
        valid = np.where(np.isfinite(scores["gain"]), self._unit, np.nan)
        return scores["gain"] * valid, scores["ratio"] * valid

    def best_test(self, params: TreeParameters, feature: int) -> Tree:
        """Return a tree whose root has the feature's best test. It is valid until the next call."""
        self._grow(params._replace(choice=BEST_GAIN), np.array([feature]))
        return self._space.tree

    def _plant(self) -> None:
        space, size = self._space, len(self.rows)
        space.rows.entries[:size], space.rows.fractions[:size] = self._entries, self.fractions
        space.frames[:1].view(np.uint8)[:] = space.cursor.view(np.uint8)[:] = 0
        _plant(space, size)

    def _grow(self, params: TreeParameters, features: Longs) -> None:
        self._plant()
        self._plan.variants[0] = params._replace(
            max_depth=1,
            threshold_jitter=0.0,
            max_features=0,
            n_candidates=0,
            collapse=False,
            confidence=0.0,
        )
        order = features.astype(np.int32)
        self._space = grow_planted(self._space, order, self._search, self.data, self._plan)

    def curve(self, params: TreeParameters, feature: int) -> Curve:
        """Return the gains of all cuts of a numeric feature."""
        data, values = self.data, self.data.X[self.rows, feature]
        order = np.argsort(values, kind="stable")[: np.count_nonzero(values == values)]
        values, rows, weights = values[order], self.rows[order], self.weights[order]
        cuts = np.flatnonzero(values[:-1] + J48_GAP * params.skip_close_values < values[1:])
        if not len(cuts):
            return Curve(np.empty(0), np.empty(0), np.empty(0, bool))
        labels, amounts, n_parts = data.y[rows].astype(np.int64), weights, 1
        sizes = np.cumsum(weights * self._search.sizes[labels])
        if len(data.targets):
            targets = data.targets[rows] - data.targets[self.rows].min()
            first = weights * targets / (np.sqrt(2 * self._unit) or 1.0)
            amounts, n_parts = np.column_stack([first, weights - first]).ravel(), 2
            labels = np.arange(len(amounts)) % 2
        right = np.bincount(labels, amounts, len(self._search.sizes)).astype(float)
        rule, gained = np.array([params], PARAMETERS), np.empty(len(labels))
        kept = np.zeros((len(right), 2))
        min_side = _move_all(labels, amounts, 0 * right, right, kept, rule, sizes[-1], gained)
        return Curve(
            values[cuts] / 2 + values[cuts + 1] / 2,
            gained[(cuts + 1) * n_parts - 1] * (self._unit / self.weights.sum()),
            np.minimum(sizes[cuts], sizes[-1] - sizes[cuts]) >= min_side,
        )


@kernel
def _plant(space: Workspace, n_rows: int) -> None:
    root, space.cursor[0].n_frames = space.frames[0], 1
    root.end, root.has_fractions, root.is_weighted = n_rows, True, True
    add_root(space)  # it clears the flags that do not hold


@kernel
def _impurity_of_root(tree: Tree, criterion: int) -> float:
    return float(impurity(counts_of(tree, tree.nodes[0]), criterion) / tree.nodes[0].weight)


@kernel
def _move_all(
    labels: Longs,
    amounts: Floats,
    left: Floats,
    right: Floats,
    kept: Floats,
    rule: Records,
    size: float,
    gained: Floats,
) -> float:
    """Move the amounts to the left one by one, and write the purity gained after each.

    Return the size that each side must have. Weighted terms read no table, so any array will do.
    """
    criterion, known, moved, term_sum = rule[0].criterion, 0.0, 0.0, 0.0
    for label in range(len(right)):
        known += right[label]
        kept[label, 1] = term(right[label], left, criterion, amounts)
        term_sum += kept[label, 1]
    before, sums = purity(term_sum, known, left, criterion, amounts), (0.0, term_sum)
    for i in range(len(labels)):
        label, moved = labels[i], moved + amounts[i]
        left[label], right[label] = left[label] + amounts[i], max(right[label] - amounts[i], 0.0)
        own = add_terms((0.0, 0.0), left[label], right[label], left, criterion, amounts)
        sums = replace_terms(sums, kept, label, own)
        after = split_purity(sums, moved, max(known - moved, 0.0), left, criterion, amounts)
        gained[i] = after - before
    return min_side_for(rule[0], size, len(right))
