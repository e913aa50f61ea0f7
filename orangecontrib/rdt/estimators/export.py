"""A tree as text in J48's layout, or as rules."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..core.dataset import Ints
from ..core.rule import TOLERANCE
from ..core.tree import EQUALS, LEAF, THRESHOLD, Tree
from ..core.vote import TIE
from .schema import Schema

#: Writes a threshold of the feature with the given index.
NumberWriter = Callable[[int, float], str]


def write_number(feature: int, number: float) -> str:
    """Return the shortest text that reads back as exactly `number`."""
    return repr(float(number)).removesuffix(".0")


class Condition(NamedTuple):
    """What the value of one feature must be."""

    feature: int
    above: float = -np.inf
    up_to: float = np.inf  #: inclusive
    equal: int | None = None  #: the index of a nominal value
    excluded: tuple[int, ...] = ()

    def merged(self, deeper: "Condition") -> "Condition":
        """Return the condition that holds where both do."""
        if deeper.equal is not None:
            return deeper
        return self._replace(
            above=max(self.above, deeper.above),
            up_to=min(self.up_to, deeper.up_to),
            excluded=tuple(sorted(self.excluded + deeper.excluded)),
        )

    def comparison(self, schema: Schema, write: NumberWriter = write_number) -> str:
        """Return the text that follows the feature's name. A range gives only its upper end."""
        values = schema.values[self.feature]
        if values is None:
            sign, end = (">", self.above) if self.up_to == np.inf else ("<=", self.up_to)
            return f"{sign} {write(self.feature, end)}"
        if self.equal is not None:
            return f"= {values[self.equal]}"
        listed = ", ".join(str(values[value]) for value in self.excluded)
        return f"!= {listed}" if len(self.excluded) == 1 else f"not in {{{listed}}}"

    def text(self, schema: Schema, write: NumberWriter = write_number) -> str:
        """Return the condition in words, such as ``70 < humidity <= 80``."""
        text = f"{schema.features[self.feature]} {self.comparison(schema, write)}"
        is_range = self.above > -np.inf and self.up_to < np.inf
        return f"{write(self.feature, self.above)} < {text}" if is_range else text


class LeafRule(NamedTuple):
    """The way to one leaf, and what the leaf says."""

    text: str
    conditions: tuple[Condition, ...]  #: one for each feature tested
    label: Any  #: the class
    coverage: float  #: the weight of the training rows that reach the leaf
    confidence: float  #: the share of them in that class; for an empty branch, its parent's


class Branch(NamedTuple):
    """An edge of a tree."""

    condition: Condition
    child: int | None  #: None if no training row took it


def branches_of(
    tree: Tree, tests: Ints, schema: Schema, parent: int, empty_too: bool = True
) -> list[Branch]:
    """Return the branches of a node in declared order."""
    threshold, feature, first = tree.nodes[parent].item()
    if feature == LEAF:
        return []
    kind = int(tests[feature])
    taken = tree.details["branch"][first : first + tree.details["n_children"][parent]]
    children = {number: first + i for i, number in enumerate(taken.tolist())}
    if kind == THRESHOLD:
        conditions = {0: Condition(feature, up_to=threshold), 1: Condition(feature, threshold)}
    elif kind == EQUALS:
        value = int(threshold)
        conditions = {0: Condition(feature, equal=value), 1: Condition(feature, excluded=(value,))}
    else:
        numbers = range(len(schema.values[feature] or ())) if empty_too else children
        conditions = {number: Condition(feature, equal=number) for number in numbers}
    return [Branch(test, children.get(number)) for number, test in conditions.items()]


def merge_path(path: list[Condition]) -> tuple[Condition, ...]:
    """Return one condition for each feature on a path from the root."""
    merged: dict[int, Condition] = {}
    for condition in path:
        earlier = merged.get(condition.feature)
        merged[condition.feature] = earlier.merged(condition) if earlier else condition
    return tuple(merged.values())


def tree_text(tree: Tree, tests: Ints, schema: Schema, title: str, write: NumberWriter) -> str:
    """Return an indented tree with (rows/errors) at its leaves, then its leaf count and size."""
    lines, n_leaves = [], 0
    for depth, branch, leaf in _walk(tree, tests, schema):
        line = "|   " * depth + (branch.condition.text(schema, write) if branch else "")
        if leaf:
            n_leaves += 1
            errors = leaf.weight * (1 - leaf.confidence)
            counts = _rounded(leaf.weight) + (f"/{_rounded(errors)}" if errors > TOLERANCE else "")
            line += f": {schema.classes[leaf.label]} ({counts})"
        lines.append(line.replace("\r", r"\r").replace("\n", r"\n"))
    size = len(lines) + (len(tree.nodes) > 1)
    summary = [f"Number of Leaves  : \t{n_leaves}", "", f"Size of the tree : \t{size}"]
    return "\n".join([title, "-" * 18, "", *lines, "", *summary, ""])


def tree_rules(tree: Tree, tests: Ints, schema: Schema, write: NumberWriter) -> list[LeafRule]:
    """Return a rule for each leaf, in the order of the text."""
    rules, merged = [], [merge_path([])]
    for depth, branch, leaf in _walk(tree, tests, schema):
        conditions = merge_path([*merged[depth], branch.condition]) if branch else ()
        merged[depth + 1 :] = [conditions]
        if leaf:
            text = " AND ".join(test.text(schema, write) for test in conditions) or "TRUE"
            label = schema.classes[leaf.label]
            rules.append(LeafRule(text, conditions, label, leaf.weight, leaf.confidence))
    return rules


class _Leaf(NamedTuple):
    label: int
    weight: float
    confidence: float


def _walk(
    tree: Tree, tests: Ints, schema: Schema
) -> Iterator[tuple[int, Branch | None, _Leaf | None]]:
    """Yield the branches depth first, each with the leaf that it ends in, if any."""
    root = _leaf(tree, 0)
    waiting = [(0, branch, root) for branch in branches_of(tree, tests, schema, 0)[::-1]]
    if not waiting:
        yield 0, None, root
    while waiting:
        depth, branch, inherited = waiting.pop()
        leaf, below = inherited._replace(weight=0.0), []
        if branch.child is not None:
            own = _leaf(tree, branch.child)
            leaf = own if own.weight else leaf
            below = branches_of(tree, tests, schema, branch.child)
        yield depth, branch, None if below else leaf
        waiting += [(depth + 1, deeper, leaf) for deeper in below[::-1]]


def _leaf(tree: Tree, node: int) -> _Leaf:
    *_, first, n_counts = tree.details[node].item()
    counts = tree.counts[first : first + n_counts].tolist()
    if not counts:
        return _Leaf(0, 0.0, 0.0)
    total, heaviest = sum(weight for weight, _ in counts), max(counts)[0]
    weight, label = next(count for count in counts if count[0] >= heaviest - TIE * total)
    return _Leaf(label, total, weight / total)


def _rounded(weight: float) -> str:
    return repr(math.floor(weight * 100 + 0.5 + TOLERANCE) / 100)
