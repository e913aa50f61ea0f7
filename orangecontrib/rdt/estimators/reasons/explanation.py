"""Growing a fitted tree again, to see what its growth and pruning saw."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.dataset import Dataset, Floats, Longs
from ...core.explaining.node_scores import Curve, NodeScorer
from ...core.growing.grow import make_job
from ...core.jit import Records
from ...core.parameters import SQUARED_ERROR, TreeParameters
from ...core.plan import Plan, make_plan
from ...core.progress import Progress, in_turn, no_progress, portion
from ...core.pruning.cost_complexity import errors_by_alpha, pruned, pruning_path
from ...core.pruning.record import counterparts, regrow, subtree_sums
from ...core.trees.tree import EQUALS, SQUARES, SUM, WEIGHT, Tree
from ..cart import CARTOptions, ErrorCurve
from ..export import NumberWriter
from ..forest import TreeEstimator
from ..schema import feature_indices
from .outline import Outline, Routes
from .splits import Rules, Split, explain_split

#: The first three are by the action of `pruning.error_based`.
ACTIONS = KEPT, PRUNED, RAISED, COLLAPSED = "kept", "pruned", "raised", "collapsed"
RANDOM_TREE = "This tree's tests were drawn at random: none was scored, and nothing was pruned."
_OTHER_DATA = (
    "These rows do not give this tree: it was grown on other rows, or with other settings, "
    "or by another release."
)


class TreeExplanation:
    """The reasons for a fitted tree or ensemble member, given its training data.

    The tree is grown again. If that gives another tree, a ValueError says so.

    Attributes
    ----------
    grown : fitted tree
        The tree before pruning.
    origins : array of shape (n_nodes,)
        For each node of the explained tree, the node of `grown` that it comes from; -1 if none.
    alpha : float or None
        What a CART tree was pruned with.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from orangecontrib.rdt.estimators import C45Classifier
    >>> X, y = load_iris(return_X_y=True)
    >>> table = TreeExplanation.of(C45Classifier().fit(X, y), X, y).split_table(0)
    >>> table["verdict"].tolist()[:2]
    ['Chosen', 'Lower gain ratio']
    """

    def __init__(
        self,
        tree: TreeEstimator,
        data: Dataset,
        write: NumberWriter | None = None,
        progress: Progress = no_progress,
    ) -> None:
        if tree.is_random_:
            raise ValueError(RANDOM_TREE)
        self._maker, self._plan = _plan_of(tree, data)
        self._data = tree._weighed(data)
        self._job = make_job(self._data, self._plan, in_turn, portion(progress, 0, 0.1))
        self._regrown = regrown = regrow(self._job, self._plan, portion(progress, 0.1, 0.6))
        self.alpha: Any = None
        result = regrown.pruned
        if isinstance(self._maker, CARTOptions):
            # A fit prunes the packed tree, whose sums round in their own way.
            self._whole = tree.forest_.holding([regrown.grown], True)
            result = self._whole.tree(0)
            self._regrown = regrown = regrown._replace(grown=self._whole.tree(0))
            self._path = pruning_path(result, self._plan.variant().criterion)
            self.alpha = getattr(tree, "ccp_alpha_", self._maker.ccp_alpha)
            if isinstance(self.alpha, str):  # an ensemble does not keep what its members chose
                curve = self._error_curve(portion(progress, 0.6, 1))
                self.alpha = curve.best_alpha(self._maker.one_se)
            result = pruned(result, self._path, self.alpha)
        own, factors = tree.tree_, tree.class_weight_
        places = counterparts(own, result)
        if places is None or not _agrees(own, _unweighed(result, factors), places, tree):
            raise ValueError(_OTHER_DATA)

        self.grown = tree._snapshot()
        self.grown.forest_ = tree.forest_.holding([_unweighed(regrown.grown, factors)], True)
        self.grown.tree_title_ = tree.tree_title_.replace(" pruned", " unpruned")
        self.outline = Outline(self.grown, write)
        # Packing numbers the nodes anew. The last entry turns -1 into itself.
        self._numbers = np.append(np.argsort(self.outline.shape.place), -1)[
            np.append(regrown.grown.shape().place, -1)
        ]
        self.origins = self._numbers[regrown.origins[places]]

    @classmethod
    def of(cls, tree: TreeEstimator, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Explain a tree by the arguments that its `fit`, or its ensemble's, was given."""
        return cls(tree, tree._read_more_data(X, y, sample_weight))

    def split_table(self, node: int = 0) -> pd.DataFrame:
        """Return each feature's best test at a node of the explained tree, and why it lost."""
        return self.split(self._origin(node)).table

    def threshold_table(self, node: int, feature: int | str) -> pd.DataFrame:
        """Return the gain of each threshold of a numeric feature, before any charge."""
        (index,) = feature_indices("feature", [feature], self.grown.schema_.features)
        if self._data.n_values[index]:
            raise ValueError(f"The feature {feature!r} is nominal, so it has no thresholds.")
        origin = self._origin(node)
        curve = self.curve(origin, index, self.split(origin).params)
        return pd.DataFrame(dict(zip(("threshold", "gain", "allowed"), curve, strict=True)))

    def _origin(self, node: int) -> int:
        if not 0 <= node < len(self.origins) or self.origins[node] < 0:
            raise ValueError(f"The tree has no node {node} that rows reached while it was grown.")
        return int(self.origins[node])

    def split(self, node: int, progress: Progress = no_progress) -> Split:
        """Return the contest at a node of `grown`."""
        plan, columns = self._plan, self._job.columns
        assert columns is not None
        upper, lower = (TreeParameters._make(plan.variants.item(v)) for v in plan.variants_of[0])
        rules = Rules(
            upper if self.outline.depths[node] < plan.n_upper_levels else lower,
            lower,
            plan.allowed[0] if len(plan.allowed) else np.ones(len(columns.info), bool),
            columns.info["averaged"],
        )
        return explain_split(self.outline, node, self._scorer(node), rules, progress)

    def curve(self, node: int, feature: int, params: TreeParameters) -> Curve:
        """Return the gains of all cuts at a node of `grown`, by the `params` of its `split`."""
        return self._scorer(node).curve(params, feature)

    @cached_property
    def _routes(self) -> Routes:
        least = self._plan.variants["min_fraction"][self._plan.variants_of[0, 1]]
        return Routes(self.outline, self._data.X, least)

    def _scorer(self, node: int) -> NodeScorer:
        assert self._job.columns is not None
        rows, fractions = self._routes.rows_in(node)
        weight = fractions @ self._data.weights[rows]
        if not np.isclose(weight, self._regrown.grown.nodes["weight"][self._numbers[:-1] == node]):
            raise ValueError("The fractions of rows that this node was grown on cannot be traced.")
        return NodeScorer(self._data, self._job.columns, rows, fractions)

    def pruning_record(self) -> pd.DataFrame:
        """Return the decisions of pruning in their order. `node` is a node of `grown`.

        Errors are C4.5's estimates, but training errors for a collapse and for CART.
        """
        grown, verdicts = self._regrown.grown, self._regrown.verdicts
        if self.alpha is not None:
            alphas = self._path.node_alphas
            nodes = _topmost(grown, ~grown.is_leaf & (alphas <= self.alpha) & (self.alpha > 0))
            nodes = nodes[np.argsort(alphas[nodes], kind="stable")]
            return self._by_training_errors(nodes, PRUNED).assign(alpha=alphas[nodes])
        collapsed = self._by_training_errors(
            _topmost(grown, self._regrown.is_collapsed > 0), COLLAPSED
        )
        estimated = self._record(
            verdicts["node"],
            np.array(ACTIONS)[verdicts["action"]],
            *(verdicts[name] for name in ("weight", "as_subtree", "as_leaf")),
        )
        estimated["if raised"] = np.where(
            verdicts["as_raised"] < np.inf, verdicts["as_raised"], np.nan
        )
        return pd.concat([collapsed.assign(**{"if raised": np.nan}), estimated], ignore_index=True)

    def _record(self, nodes: Longs, action: Any, *figures: Floats) -> pd.DataFrame:
        names = np.array(self.grown.schema_.features, object)
        tests = names[self._regrown.grown.nodes["feature"][nodes]]
        columns = {"node": self._numbers[nodes], "tests": tests, "action": action}
        return pd.DataFrame(
            columns | dict(zip(("rows", "as subtree", "as leaf"), figures, strict=True))
        )

    def _by_training_errors(self, nodes: Longs, action: str) -> pd.DataFrame:
        grown = self._regrown.grown
        errors = _training_errors(grown, self._plan.variant().criterion)
        below = subtree_sums(grown, errors * grown.is_leaf)
        return self._record(
            nodes, action, grown.nodes["weight"][nodes], below[nodes], errors[nodes]
        )

    def cost_complexity_curve(self, progress: Progress = no_progress) -> pd.DataFrame:
        """Return CART's nested subtrees with their errors, as rates or mean squares."""
        if self.alpha is None:
            raise ValueError("Only CART trees have a cost-complexity curve.")
        grown, curve = self._regrown.grown, self._error_curve(progress)
        errors = _training_errors(grown, self._plan.variant().criterion) / grown.nodes["weight"][0]
        alphas = np.append(curve.alphas, np.inf)
        leaves, trained = (
            errors_by_alpha(grown, self._path, amounts, alphas)[:-1]
            for amounts in (np.ones(len(errors)), errors)
        )
        columns = {"alpha": curve.alphas, "leaves": np.rint(leaves).astype(int)}
        columns |= {"training error": trained, "cross-validated error": curve.errors}
        limit = curve.errors.min() + curve.standard_error
        return pd.DataFrame(columns | {"one standard error": limit})

    def _error_curve(self, progress: Progress) -> ErrorCurve:
        if "_errors" not in vars(self):
            (self._errors,) = self._maker.error_curves(
                self._data, self._whole, self._plan, 1, progress
            )
        curve: ErrorCurve = self._errors
        return curve


def _plan_of(tree: Any, data: Dataset) -> tuple[Any, Plan]:
    """Return the estimator that grew a tree, and its plan for that tree alone."""
    if isinstance(tree, CARTOptions):
        return tree, tree._plan(data)  # type: ignore[attr-defined]
    if hasattr(tree, "_tree_parameters"):
        return tree, make_plan([tree._tree_parameters(data)], np.zeros(1, np.int64))
    if not hasattr(tree, "member_of_"):
        raise ValueError("This tree was saved without its settings. Fit its ensemble again.")
    ensemble, index, n_trees = tree.member_of_
    if not isinstance(ensemble.random_state, int | np.integer):
        raise ValueError("This tree's random draws cannot be repeated. Fit it with a fixed seed.")
    size = ensemble.min_samples_split_
    size = ensemble.min_samples_split if size is None else size
    plan = ensemble._design(data, n_trees, size, False)[0]
    return ensemble, plan.part(slice(index, index + 1))


def _unweighed(tree: Tree, class_weights: Floats) -> Tree:
    counts = tree.counts.copy()
    counts["amount"] /= class_weights[counts["label"]] if len(class_weights) else 1.0
    return tree._replace(counts=counts)


def _agrees(tree: Tree, other: Tree, places: Longs, estimator: TreeEstimator) -> bool:
    """Tell whether the nodes at `places` of `other` have the counts and thresholds of `tree`."""

    def digest(tree: Tree) -> Floats:
        terms = abs(tree.counts["amount"]) * np.sqrt(tree.counts["label"] + 1.0)
        return np.bincount(tree.count_owners(), terms, len(tree.nodes)).astype(float)

    # The thresholds of dates were rounded after the fit.
    is_exact = ~np.isin(tree.nodes["feature"], list(estimator.schema_.scales or {}))
    is_exact &= tree.nodes["kind"] <= EQUALS
    thresholds = tree.nodes["threshold"][is_exact], other.nodes["threshold"][places[is_exact]]
    return np.array_equal(*thresholds) and np.allclose(digest(tree), digest(other)[places], 1e-6)


def _topmost(tree: Tree, is_cut: Records) -> Longs:
    """Return the cut nodes that lie below no other."""
    (_, place, size), nodes = tree.shape(), np.flatnonzero(is_cut)
    nodes = nodes[np.argsort(place[nodes])]
    covered = np.maximum.accumulate(np.append(0, place[nodes] + size[nodes]))[:-1]
    return np.asarray(nodes[place[nodes] >= covered])


def _training_errors(tree: Tree, criterion: int) -> Floats:
    """Return what each node would get wrong as a leaf; for numbers, its squared error."""
    if criterion == SQUARED_ERROR:
        sums = tree.statistics(3)
        return np.asarray(np.maximum(sums[:, SQUARES] - sums[:, SUM] ** 2 / sums[:, WEIGHT], 0))
    heaviest = np.zeros(len(tree.nodes))
    np.maximum.at(heaviest, tree.count_owners(), tree.counts["amount"])
    return np.asarray(tree.nodes["weight"] - heaviest)
