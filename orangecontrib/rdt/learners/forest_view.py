"""A member of an ensemble as Pythagorean Forest reads it: the arrays of a scikit-learn tree.

They serve only its thumbnail. A picked member goes on to the other viewers in its true form.
"""

import heapq
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.dataset import Floats
from ..core.tree import count_owners
from ..core.vote import winners
from .view import MAX_DRAWN_DEPTH, TreeView

if TYPE_CHECKING:
    from .models import TreeModel

#: A thumbnail has no room for more squares, and drawing them would hold up the canvas.
MAX_THUMBNAIL_NODES = 501
_NO_CHILD = -1


class SklStandIn:
    """Stands for a member's `skl_model`. Explain predicts through any that it finds."""

    def __init__(self, model: "TreeModel") -> None:
        self.model = model

    @cached_property
    def tree_(self) -> "Thumbnail":
        return Thumbnail(self.model.view)

    def predict_proba(self, X: Any) -> Floats:
        return self.model.predict(X)

    def predict(self, X: Any) -> Floats:
        return winners(self.predict_proba(X)).astype(float)


class Thumbnail:
    """The heaviest part of a tree, with each multiway split unfolded into binary ones.

    A node here stands for a group of siblings of the true tree, which is halved until one is left.
    """

    def __init__(self, view: TreeView) -> None:
        self._view, tree = view, view.tree
        self._weights = np.bincount(count_owners(tree), tree.counts["weight"], len(tree.nodes))
        self._groups, sizes = [[0]], [self._weights[0]]
        left = np.full(MAX_THUMBNAIL_NODES, _NO_CHILD)
        waiting, depth = [(0.0, 0, 0)], 0
        while waiting and len(sizes) < MAX_THUMBNAIL_NODES:
            _, node, level = heapq.heappop(waiting)
            group = self._opened(self._groups[node])
            if len(group) > 1 and level < MAX_DRAWN_DEPTH:
                left[node] = len(sizes)
                for half in group[: len(group) // 2], group[len(group) // 2 :]:
                    self._groups.append(half)
                    sizes.append(sum(map(self._weights.item, half)))
                    heapq.heappush(waiting, (-sizes[-1], len(sizes) - 1, level + 1))
                depth = max(depth, level + 1)
        self.node_count = len(sizes)
        self.n_node_samples = np.array(sizes)
        self.children_left = left[: self.node_count]
        self.children_right = self.children_left + (self.children_left != _NO_CHILD)
        # Pythagorean Tree draws a picked member down to this depth.
        self.max_depth = max(depth, int(view.shape.depth.max()))

    def _opened(self, group: list[int]) -> list[int]:
        """Return several siblings as they are, and a single node as its children that hold rows."""
        while len(group) == 1:
            group = self._view.children_of(group[0])
        return group

    @cached_property
    def value(self) -> Floats:
        """The class weights, nodes x 1 x classes."""
        weights = np.array([sum(map(self._view.class_weights, group)) for group in self._groups])
        # Orange takes a single column for regression.
        return np.pad(weights, [(0, 0), (0, int(weights.shape[1] == 1))])[:, None, :]
