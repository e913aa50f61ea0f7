"""What pruning did to a tree. Fits keep no record, so the tree is grown and pruned again."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..dataset import Dataset, Floats, Longs
from ..growing.grow import Job, grow_trees
from ..growing.workspace import Workspace
from ..jit import Records, kernel
from ..plan import Plan
from ..progress import Progress
from ..trees.tree import LEAF, Tree
from .error_based import EVENT, MOVED, RAISED, Pruning, collapse, prune_by_errors


class Regrown(NamedTuple):
    """A tree before and after C4.5's pruning."""

    grown: Tree
    is_collapsed: Longs  #: by grown node, 1 if collapsing took its test
    verdicts: Records  #: of `EVENT`, in order, on grown nodes; -1 for none
    pruned: Tree  #: it also holds nodes that can no longer be reached
    origins: Longs  #: by node of `pruned`, the grown node whose test it has or had; -1 for none


def regrow(job: Job, plan: Plan, progress: Progress) -> Regrown:
    """Grow and prune the only tree of a plan, and note each step."""
    own, found = plan.variant(plan.variants_of[0, 1]), []

    def prune(space: Workspace, data: Dataset, _: Pruning, report: Callable) -> Workspace:
        grown, events = _copy_of_tree(space), [np.empty(0, EVENT)]
        if own.collapse:
            _collapse(space)
        is_collapsed = 1 * (_copy_of_tree(space).is_leaf & ~grown.is_leaf)
        if own.confidence:
            space = prune_by_errors(space, data, Pruning.of(own, data), report, events)
        pruned = _copy_of_tree(space)
        verdicts, origins = _replay(np.concatenate(events), len(grown.nodes), len(pruned.nodes))
        found.append(Regrown(grown, is_collapsed, verdicts, pruned, origins))
        return space

    variants = plan.variants.copy()
    variants["collapse"], variants["confidence"] = False, 1.0  # so that growth ends in `prune`
    forest = grow_trees(job, plan._replace(variants=variants), 1, progress, float, prune)
    if found:
        return found[0]
    leaf, zero = forest.tree(0), np.zeros(1, np.int64)  # the root could not be split
    return Regrown(leaf, zero, np.empty(0, EVENT), leaf, zero)


@kernel
def _collapse(space: Workspace) -> None:
    collapse(space)


def _copy_of_tree(space: Workspace) -> Tree:
    at = space.cursor[0]
    sizes = at.n_nodes, at.n_counts, at.n_values
    return Tree._make(array[:size].copy() for array, size in zip(space.tree, sizes, strict=True))


def _replay(events: Records, n_grown: int, n_nodes: int) -> tuple[Records, Longs]:
    """Follow the tests as pruning moves them; return the verdicts and the origins."""
    origins, judged = [*range(n_grown), *[-1] * (n_nodes - n_grown)], []
    for action, node, source in events[["action", "node", "source"]].tolist():
        if action != MOVED:
            judged.append((origins[node], origins[source]))
        if action in (MOVED, RAISED):
            origins[node] = origins[source]
    verdicts = events[events["action"] != MOVED]
    verdicts["node"], verdicts["source"] = np.reshape(judged, (-1, 2)).T
    return verdicts, np.array(origins)


def counterparts(tree: Tree, other: Tree) -> Longs | None:
    """Return the node of `other` at the place of each node of `tree`; None if they branch apart."""
    found, level = np.zeros(len(tree.nodes), np.int64), np.zeros(1, np.int64)
    while len(level):
        ours, theirs = tree.nodes[level], other.nodes[found[level]]
        is_inner = ours["kind"] != LEAF
        if (ours["kind"] != theirs["kind"]).any() or (ours["branch"] != theirs["branch"]).any():
            return None
        ours, theirs = ours[is_inner], theirs[is_inner]
        if any((ours[name] != theirs[name]).any() for name in ("feature", "n_children")):
            return None
        sizes = ours["n_children"]
        ranks = np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)
        level = np.repeat(ours["first_child"], sizes) + ranks
        found[level] = np.repeat(theirs["first_child"], sizes) + ranks
    return found


def subtree_sums(tree: Tree, amounts: Floats) -> Floats:
    """Return for each node the sum of `amounts` over it and the nodes below."""
    _, place, size = tree.shape()
    totals = np.append(0.0, np.cumsum(amounts[np.argsort(place)]))
    return np.asarray(totals[place + size] - totals[place])
