"""A tree as the nodes that Orange's viewers walk. They are made only when asked for."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from Orange.data import Table
from Orange.tree import Node

from ..core.dataset import Longs
from ..core.measures import Shape, shape_of
from ..core.recount import stops_of_rows
from ..core.tree import LEAF, parents_of
from ..estimators.export import Condition, branches_of, merge_path
from ..estimators.random_trees import MIN_FRACTION

if TYPE_CHECKING:
    from .models import TreeModel


class TreeView:
    """The nodes of a model's tree, with the rows of `table` that reach each."""

    def __init__(self, model: "TreeModel", table: Table | None) -> None:
        self.model, self.table = model, table
        estimator = model.estimator
        self.tree, self.tests = estimator.tree_, estimator.forest_.tests
        self.schema = estimator.schema_
        self.root = ViewNode(self, 0, None, None)

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.tree, self.tests)

    @cached_property
    def _stops(self) -> tuple[Longs, Longs]:
        """The rows in the depth-first order of the nodes where they stop, and those places."""
        min_fraction = MIN_FRACTION if self.model.estimator.blind_ else 0.0
        X = self.model.coded_rows(self.table)
        rows, nodes = stops_of_rows(self.tree, self.tests, X, min_fraction)
        order = np.argsort(self.shape.place[nodes])
        return rows[order], self.shape.place[nodes][order]

    @cached_property
    def _parents(self) -> Longs:
        return parents_of(self.tree)

    def rows_in(self, index: int) -> Longs:
        """Return the rows that reach a node, whole or in part."""
        (rows, places), first = self._stops, self.shape.place[index]
        start, end = np.searchsorted(places, [first, first + self.shape.size[index]])
        return np.unique(rows[start:end])

    def node(self, index: int) -> "ViewNode":
        """Return the node at an index of the tree's arrays."""
        path, node = [], self.root
        while index > 0:
            path.append(index)
            index = int(self._parents[index])
        for step in reversed(path):
            node = next(child for child in node.children if child and child.index == step)
        return node

    def rule(self, node: "ViewNode") -> list[str]:
        """Return the conditions on the way to a node, one for each feature."""
        path = []
        while node.parent is not None and node.condition is not None:
            path.append(node.condition)
            node = node.parent
        return [
            test.text(self.schema, self.model.write_threshold) for test in merge_path(path[::-1])
        ]


class ViewNode(Node):
    """One node. Viewers may reorder `children`; nothing is predicted from these."""

    def __init__(
        self, view: TreeView, index: int, parent: "ViewNode | None", condition: Condition | None
    ) -> None:
        # Node's own initialiser would overwrite the attributes that are computed on demand.
        self.view, self.index, self.parent, self.condition = view, index, parent, condition
        threshold, feature, _ = view.tree.nodes[index].item()
        self.attr_idx = None if feature == LEAF else feature
        self.attr = None if feature == LEAF else view.model.domain.attributes[feature]
        self.threshold = threshold if self.attr and self.attr.is_continuous else None

    @cached_property
    def value(self) -> Any:
        """The weight of each class."""
        _, _, first, n_counts = self.view.tree.details[self.index].item()
        counts = self.view.tree.counts[first : first + n_counts]
        return np.bincount(counts["label"], counts["weight"], len(self.view.schema.classes))

    @cached_property
    def children(self) -> list["ViewNode | None"]:
        """A node for each branch; None for one that holds no rows."""
        view, n_counts = self.view, self.view.tree.details["n_counts"]
        return [
            ViewNode(view, child, self, condition) if child and n_counts[child] else None
            for condition, _, child in branches_of(view.tree, view.tests, view.schema, self.index)
        ]

    @cached_property
    def subset(self) -> Any:
        """The rows that reach the node or, without rows, a range of its weight."""
        if self.view.table is None:
            return range(max(1, round(self.value.sum())))
        return self.view.rows_in(self.index)

    @cached_property
    def description(self) -> str:
        """The label of the edge from the parent."""
        if self.condition is None:
            return ""
        text = self.condition.comparison(self.view.schema, self.view.model.write_threshold)
        sign, _, operand = text.partition(" ")
        return {"=": "", "!=": "≠ ", "<=": "≤ ", ">": "> "}[sign] + operand
