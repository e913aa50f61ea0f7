"""A tree as the nodes that Orange's viewers walk. They are made only when asked for."""

import sys
from collections.abc import Iterator
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from Orange.data import ContinuousVariable, Domain, Variable
from Orange.tree import Node

from ..core.dataset import Floats, Longs
from ..core.measures import Shape, shape_of
from ..core.recount import stops_of_rows, visits_of_row
from ..core.tree import LEAF
from ..estimators.export import Condition, branches_of, merge_path

if TYPE_CHECKING:
    from .models import TreeModel

#: The viewers recurse, and fail on some 300 levels. Deeper subtrees are drawn as one node.
MAX_DRAWN_DEPTH = 200


class TreeView:
    """The nodes of a model's tree, with the rows of its `instances` that reach each."""

    def __init__(self, model: "TreeModel") -> None:
        self.model, estimator = model, model.estimator
        self.tree, self.tests = estimator.tree_, estimator.forest_.tests
        self.schema = estimator.schema_
        self.root = ViewNode(self, 0, None, None)

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.tree)

    @cached_property
    def _stops(self) -> tuple[Longs, Longs]:
        """The rows in the depth-first order of the nodes where they stop, and those places."""
        min_fraction = self.model.estimator.min_fraction_
        X = self.model.coded_rows(self.model.instances)
        rows, nodes = stops_of_rows(self.tree, self.tests, X, min_fraction)
        order = np.argsort(self.shape.place[nodes])
        return rows[order], self.shape.place[nodes][order]

    def rows_in(self, index: int) -> Longs:
        """Return the rows that reach a node, whole or in part."""
        if not self.model.has_rows:
            return np.empty(0, np.int64)
        (rows, places), first = self._stops, self.shape.place[index]
        start, end = np.searchsorted(places, [first, first + self.shape.size[index]])
        return np.unique(rows[start:end])

    def class_weights(self, index: int) -> Floats:
        """Return the weight of each class in a node; equal ones in a tree that has seen no rows."""
        *_, first, n_counts = self.tree.details[index].item()
        counts, n_classes = self.tree.counts[first : first + n_counts], len(self.schema.classes)
        if not n_counts:
            return np.full(n_classes, 1 / n_classes)
        return np.asarray(np.bincount(counts["label"], counts["weight"], n_classes), float)

    def path(self, X: Floats) -> list["ViewNode"]:
        """Return the nodes that the single coded row of `X` passes, depth first."""
        visited = set(visits_of_row(self.tree, self.tests, X, self.model.estimator.min_fraction_))
        nodes, waiting = [], [self.root]
        while waiting:
            nodes.append(waiting.pop())
            waiting += [child for child in nodes[-1].branches[::-1] if child.index in visited]
        return nodes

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
        self.depth: int = 0 if parent is None else parent.depth + 1
        threshold, feature, _ = view.tree.nodes[index].item()
        self.attr_idx = None if feature == LEAF else feature
        is_cut = feature != LEAF and view.schema.values[feature] is None
        self.threshold = threshold if is_cut else None

    @property
    def attr(self) -> Variable | None:
        """The feature tested. The viewers take its name as HTML, so that is escaped."""
        if not self.branches:
            return None
        if not self.children:
            return ContinuousVariable(f"… {self.view.shape.size[self.index] - 1:,} more nodes")
        variable = self.view.model.domain.attributes[self.attr_idx]
        name = variable.name.replace("&", "&amp;").replace("<", "&lt;")
        return variable if name == variable.name else variable.renamed(name)

    @cached_property
    def value(self) -> Floats:
        """The weight of each class."""
        return self.view.class_weights(self.index)

    @cached_property
    def branches(self) -> list["ViewNode"]:
        """A node for each branch that holds rows, in declared order."""
        view, n_counts = self.view, self.view.tree.details["n_counts"]
        edges = branches_of(view.tree, view.tests, view.schema, self.index, empty_too=False)
        return [
            ViewNode(view, child, self, condition)
            for condition, child in edges
            if child and n_counts[child]
        ]

    @cached_property
    def children(self) -> list["ViewNode"]:
        """The branches that are drawn."""
        return list(self.branches) if self.depth < MAX_DRAWN_DEPTH else []

    @cached_property
    def subset(self) -> "NodeRows":
        return NodeRows(self)

    @cached_property
    def description(self) -> str:
        """The label of the edge from the parent."""
        if self.condition is None:
            return ""
        text = self.condition.comparison(self.view.schema, self.view.model.write_threshold)
        sign, _, operand = " ".join(text.splitlines()).partition(" ")
        return {"=": "", "!=": "≠ ", "<=": "≤ ", ">": "> "}[sign] + operand


class NodeRows:
    """The indices of the rows that reach a node, found on first use.

    The viewers print its length as the node's count, so that is the training weight, as in the
    tree's text. A row divided among branches must not count as a whole one in each, nor may rows
    of unknown class count at all.
    """

    def __init__(self, node: ViewNode) -> None:
        self._node = node
        self._count = min(max(1, round(node.value.sum())), sys.maxsize)

    def __len__(self) -> int:
        return self._count

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self._node.view.rows_in(self._node.index), dtype)

    def __iter__(self) -> Iterator[int]:
        return iter(np.asarray(self).tolist())


class _ClassName(str):
    """Pythagorean Tree starts a tooltip with ``name + "<br>"``, where "<15.75" would vanish."""

    def __add__(self, other: str) -> str:
        return (escape(self) if other == "<br>" else str(self)) + other

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def viewable(domain: Domain) -> Domain:
    """Return the domain, or an equal one if the names of its classes would pass for HTML."""
    target = domain.class_var
    if all(isinstance(name, _ClassName) or not {*name} & {*"<&"} for name in target.values):
        return domain
    target = target.copy(values=tuple(map(_ClassName, target.values)))
    return Domain(domain.attributes, target, domain.metas)
