"""The one growth loop."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..dataset import Dataset, Floats, Ints
from ..encoding.columns import Columns
from ..encoding.ranking import rank_columns, transposed
from ..encoding.tally import with_tally
from ..jit import Record, helper, inlined, kernel, unsigned
from ..parameters import RANDOM, TOLERANCE
from ..plan import Plan
from ..progress import Progress, Runner
from ..pruning.error_based import Pruning, collapse, prune_by_errors
from ..splitting.choosing import choose_scored
from ..splitting.criteria import impurity
from ..splitting.random_tests import Features, choose_at_random, make_features
from ..splitting.search import Search, distribute_lists, keeps_lists, make_search
from ..trees.forest import Forest
from ..trees.statistics import errors_of
from ..trees.tree import LEAF, Tree, counts_of
from . import workspace as w
from .nodes import add_children, add_root, push_all_rows, sum_targets
from .partition import NO_ROOM, partition
from .statistics import is_numeric
from .workspace import Store, Workspace, node_of, pop, store_tree

#: Pruning keeps the rows of every node on a path. Room that is never touched costs nothing.
_PRUNING_COPIES = 6


class Job(NamedTuple):
    """What all the trees of one fit share."""

    data: Dataset
    by_feature: Floats | None  #: features x rows; None if tests are scored
    columns: Columns | None  #: None if they are not
    keeps_shares: bool


def make_job(data: Dataset, plan: Plan, run: Runner, progress: Progress) -> Job:
    """Do the work that is needed once however many trees are grown."""
    # Fractions that follow the heaviest branch make its weight differ from its share.
    keeps_shares = data.has_missing and bool(plan.variants["min_fraction"].any())
    data, first = data.for_exact_sums(), plan.variant()
    if first.choice == RANDOM:
        return Job(data, transposed(data.X, run, progress), None, keeps_shares)
    columns = with_tally(data, rank_columns(data, first, run, progress), plan, progress)
    return Job(data, None, columns, keeps_shares)


def grow_trees(
    job: Job,
    plan: Plan,
    n_workers: int,
    progress: Progress,
    foresee: Callable[[float], object],
    prune: Callable[..., Workspace] = prune_by_errors,
) -> Forest:
    """Grow and prune the planned trees, as one of `n_workers`.

    `foresee` is told how many bytes they will take, as soon as the first trees show it.
    """
    (data, by_feature, columns), first, n_trees = job[:3], plan.variant(), len(plan.seeds)
    space = w.make_workspace(data, _PRUNING_COPIES if first.confidence else 1, columns is None)
    store, at = w.make_store(data, n_trees * len(plan.sizes), job.keeps_shares), space.cursor[0]
    search = None if columns is None else make_search(data, columns, first, n_trees, n_workers)
    features = make_features(data.X.shape[1], plan.relevance)
    variants = range(len(plan.variants) * (first.confidence > 0))
    prunings = [Pruning.of(plan.variant(index), data) for index in variants]
    while status := _grow(space, features, search, data, by_feature, plan, store):
        tree, n_frames = int(at["tree"]), int(at["n_frames"])
        if status == w.GROWN:
            pruning = prunings[plan.variants_of[tree, 1]]
            space = prune(space, data, pruning, partial(progress, tree / n_trees))
        elif status == w.OUT_OF_ROOM:
            space = w.make_room(space)
        elif status == w.STORE_FULL:
            sizes = w.expected_sizes(store, int(at["n_stored"]))
            foresee(float(sizes @ [array.itemsize for array in store.packed]))
            store = w.enlarged_store(store, sizes)
        # Rows leave the stack as they reach their leaves.
        waiting = space.frames["end"][n_frames - 1] / len(data.y) if n_frames else 0
        progress((tree + max(0, 1 - waiting) * bool(at["n_nodes"])) / n_trees)
    return w.stored_forest(store, data)


def grow_planted(
    space: Workspace, order: Ints, search: Search, data: Dataset, plan: Plan
) -> Workspace:
    """Grow one tree by scored tests from a root that waits in `space`, and leave it there."""
    features = make_features(0, plan.relevance)._replace(order=order)
    no_room = w.make_store(data, 0, False)
    no_room = no_room._replace(starts=np.zeros((2, 3), np.int64))
    while space.cursor[0].n_frames:
        if _grow(space, features, search, data, None, plan, no_room) == w.OUT_OF_ROOM:
            space = w.make_room(space)
    return space


@helper
def _plant(space: Workspace, order: Ints, y: Ints, plan: Plan) -> None:
    """Start the next tree with a root that holds every row."""
    at, root, size = space.cursor[0], space.frames[0], len(order)
    push_all_rows(space, y, True)
    add_root(space)
    at.seed, root.variant = plan.seeds[at.tree], plan.variants_of[at.tree, 0]
    # A search of all features ends soonest if it starts with the first, which wins ties.
    params = plan.variants[root.variant]
    takes_all = params.choice != RANDOM and not params.max_features
    for i in range(size):
        order[i] = i if takes_all else size - 1 - i
    if len(plan.allowed):
        root.n_dead = size
        for i in range(size - 1, -1, -1):
            if plan.allowed[at.tree, order[i]]:
                root.n_dead -= 1
                order[root.n_dead] = order[i]


@inlined
def _may_split(tree: Tree, frame: Record, params: Record) -> bool:
    node = tree.nodes[unsigned(frame.node)]
    may = (
        ((not frame.is_pure) | params.split_pure)
        & (frame.raw_weight >= max(params.min_split, 2 * params.min_leaf - TOLERANCE))
        & (frame.n_rows >= params.min_rows)
        & (frame.end - frame.start > 1)
        & (frame.depth < params.max_depth)
    )
    if params.min_errors and may:
        may = errors_of(counts_of(tree, node)) >= params.min_errors
    if params.min_impurity and may:
        may = impurity(counts_of(tree, node), params.criterion) >= params.min_impurity * node.weight
    return bool(may)


@inlined
def _keep_splittable(space: Workspace, first: int, params: Record) -> None:
    """Take the frames of the nodes that stay leaves off the stack, from `first` on."""
    at, frames = space.cursor[0], space.frames
    n_frames, at.n_frames = at.n_frames, first
    for index in range(first, n_frames):
        may = _may_split(space.tree, frames[unsigned(index)], params)
        if index > first:
            frames[unsigned(at.n_frames)] = frames[unsigned(index)]
        at.n_frames += may


@kernel
def _grow(
    space: Workspace,
    features: Features,
    search: Search | None,
    data: Dataset,
    by_feature: Floats | None,
    plan: Plan,
    store: Store,
) -> int:
    """Grow trees into `store` until something needs Python; return what."""
    at, work = space.cursor[0], 0
    while work < w.WORK_BUDGET:
        if at.n_frames == 0:
            if at.n_nodes and not store_tree(space, store, plan.sizes):
                return w.STORE_FULL
            if at.tree == len(plan.seeds):
                return w.FINISHED
            _plant(space, features.order, data.y, plan)
            _keep_splittable(space, 0, plan.variants[plan.variants_of[at.tree, 0]])
            work += len(data.y) + len(features.order)
            continue

        frame, (upper, lower) = pop(space), plan.variants_of[unsigned(at.tree)]
        node, size, n_dead = node_of(space, frame), frame.end - frame.start, frame.n_dead
        # A node has its test already if there was no room to split it. An upper node that finds
        # none tries again as a lower one.
        variant = upper if frame.depth < plan.n_upper_levels else lower
        while node.kind == LEAF and variant >= 0:
            frame.variant, params = variant, plan.variants[unsigned(variant)]
            if by_feature is not None:  # numba drops only a branch for something that is None
                choose_at_random(space, frame, features, data, by_feature, plan.relevance, params)
                work += (size + 8) * (2 + frame.n_dead - n_dead)
            if search is not None:
                choose_scored(search, space, frame, features.order, data, params)
                work += (size + 9) * (params.max_features or len(features.order) - n_dead)
            variant = lower if variant != lower else -1

        params = plan.variants[unsigned(frame.variant)]
        if node.kind != LEAF:
            frame.free, n_waiting = frame.start, at.n_frames  # the node at work is the topmost
            keeps_order = (search is not None) | data.has_missing
            n_branches = partition(space, frame, params.min_fraction, keeps_order)
            if n_branches == NO_ROOM:
                w.push(space, frame, frame.node, frame.start, frame.end)
                return w.OUT_OF_ROOM
            if search is not None:
                frame.is_sorted &= keeps_lists(search, space.rows, frame, n_branches, params)
            add_children(space, frame, n_branches)
            _keep_splittable(space, n_waiting, params)
            if search is not None:  # noqa: SIM102 (numba drops this branch only if it stands alone)
                if frame.is_sorted and at.n_frames > n_waiting:
                    distribute_lists(search, space.rows, frame, features.order, n_branches)

        if at.n_frames == 0:
            if is_numeric(space.rows.weights) and space.rows.sums_later:
                sum_targets(space)
            if params.collapse:
                collapse(space)
            if params.confidence:
                return w.GROWN
    return w.PAUSED
