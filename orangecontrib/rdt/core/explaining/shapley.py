"""Path-dependent Shapley values (Lundberg et al., 2020), in one walk of each tree.

A test on a feature *in* the coalition routes the row as prediction does. Any other test divides it
in the shares of the training rows. So for each feature on its path a leaf has a factor: `known` if
the feature is in, and `unknown` if it is out. With factor(t) = unknown + t (known - unknown), the
leaf gives a feature

    value * integral from 0 to 1 of  product of all factors(t) * (known - unknown) / its factor(t)

The last quotient is the feature's *slope*. The integrand is a polynomial, so a few Gauss-Legendre
points give the integral exactly. As in Linear TreeShap (Yu et al., 2022), the products are summed
up the tree, and each edge credits its feature with that sum times the change in its slope.

All rows visit all nodes, so they go together. A *lane* is one row at one of the points.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..dataset import Floats, Ints, Longs
from ..jit import Records, helper, inlined, kernel, record_type
from ..lowlevel.intrinsics import either
from ..predicting.traversal import next_node
from ..predicting.voting import TIE, Voting
from ..trees import packed as p
from ..trees.forest import Forest
from ..trees.packed import Packed, tree_at
from ..trees.tree import SUM

_MOST_LANES, _MOST_CELLS = 256, 1 << 23

#: A node on the current path, and the edge that leads to it.
_LEVEL = record_type(
    unknown="f8",
    cover="f8",  # the product over all features
    feature="i4",
    earlier="i4",  # the level of the previous edge on this feature; 0 if there is none
    n_features="i4",  # distinct ones on the path
    node="i4",
    next_child="i4",
    end="i4",
    heaviest="i4",  # child
    n_labels="i4",  # in the leaves below, so far
)


class _Walk(NamedTuple):
    """Scratch. The first axis is the level, except in the first two and the last."""

    points: Floats  #: by lane
    latest: Ints  #: by feature, the level of its last edge
    levels: Records
    children: Ints  #: by row, where it goes next; -1 if it is divided
    fractions: Floats  #: by row, what missing values have left of it
    known: Floats  #: by row
    inverses: Floats  #: of the factors; by lane, as the next three
    slopes: Floats
    products: Floats
    sums: Floats  #: label x lane: the leaves' values times their products
    labels: Ints  #: those whose sums are in use
    is_used: Ints  #: by label
    n_points: int


class Explainer:
    """Explains the members' mean answer: the probability of each class, or the mean target.

    With majority voting it explains the leaves' votes, which a divided row mixes.
    """

    def __init__(self, forest: Forest, voting: Voting) -> None:
        self.forest, self.voting = forest, voting
        self.is_numeric = forest.n_labels > forest.n_classes
        # A walk without rows measures the trees.
        self._depth, self._n_points = forest.most_nodes, 1
        _, expected, (self._depth, n_features) = self._walk(np.empty((0, len(forest.n_values))))
        self._n_points = max(1, (n_features + 1) // 2)
        self.expected = self._completed(expected, 1.0)  #: the answer when no feature is known

    @property
    def block_size(self) -> int:
        """The number of rows that `values` takes best at a time."""
        n_cells = (len(self.forest.n_values) + self._depth) * self.forest.n_classes
        return max(1, min(_MOST_LANES, _MOST_CELLS // n_cells) // self._n_points)

    def values(self, X: Floats) -> Floats:
        """Return rows x features x classes, for a block of rows."""
        if X.shape[1] != len(self.forest.n_values):  # kernels check no bounds
            raise ValueError(f"Expected {len(self.forest.n_values)} features, not {X.shape[1]}.")
        return self._completed(self._walk(X)[0], 0.0)

    def _walk(self, X: Floats) -> tuple[Floats, Floats, tuple[int, int]]:
        forest, (points, weights) = self.forest, _gauss_legendre(self._n_points)
        (n_rows, n_features), n_levels = X.shape, self._depth + 1
        n_lanes, n_classes = n_rows * len(points), forest.n_classes
        n_labels = n_classes * bool(n_rows)
        inverses, slopes, products = np.empty((3, n_levels, n_lanes))
        fractions, known = np.empty((2, n_levels, n_rows))
        labels, is_used = np.zeros((2, n_levels, n_labels), np.int32)
        walk = _Walk(
            np.tile(points, n_rows), np.zeros(n_features, np.int32), np.empty(n_levels, _LEVEL),
            np.empty((n_levels, n_rows), np.int32), fractions, known, inverses, slopes, products,
            np.empty((n_levels, n_labels, n_lanes)), labels, is_used, len(points),
        )  # fmt: skip
        out, expected = np.zeros((n_features, n_classes, n_lanes)), np.zeros(n_classes)
        trees, rows = (forest.with_shares, forest.starts), np.array(X, order="C")
        sizes = _explain(*trees, rows, self.voting, self.is_numeric, walk, expected, out)
        by_point = out.reshape(n_features, n_classes, n_rows, len(points))
        return np.einsum("fcrp,p->rfc", by_point, weights), expected, sizes

    def _completed(self, sums: Floats, total: float) -> Floats:
        """Average over the trees, and give the pseudo-counts what the classes lack of `total`."""
        means, pseudo_counts = sums / self.voting.weights.sum(), self.voting.pseudo_counts
        if self.is_numeric:
            return np.asarray(means)
        shares = pseudo_counts if pseudo_counts.any() else np.ones(len(pseudo_counts))
        left = total - means.sum(axis=-1, keepdims=True)
        return np.asarray(means + left * (shares / shares.sum()))


@cache
def _gauss_legendre(n_points: int) -> tuple[Floats, Floats]:
    """Return the points and weights for an integral from 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return (points + 1) / 2, weights / 2


@inlined
def _add(walk: _Walk, depth: int, label: int, scale: float, lanes: Floats) -> None:
    """Add to a level's sums."""
    level, sums = walk.levels[depth], walk.sums[depth, label]
    if walk.is_used[depth, label]:
        for lane in range(len(lanes)):
            sums[lane] += scale * lanes[lane]
        return
    walk.is_used[depth, label], walk.labels[depth, level.n_labels] = 1, label
    level.n_labels += 1
    for lane in range(len(lanes)):
        sums[lane] = scale * lanes[lane]


@inlined
def _read_leaf(
    tree: Packed, voting: Voting, is_numeric: bool, walk: _Walk, depth: int, expected: Floats
) -> None:
    level, n_classes = walk.levels[depth], len(expected)
    leaf, weight, heaviest = tree.nodes[level.node], 1e-300, 0.0
    weight += p.weight_of(tree, leaf, n_classes)
    for label in range(n_classes):
        weight += voting.pseudo_counts[label]
    for i in range(p.n_counts_of(tree, leaf) * voting.majority):
        heaviest = max(heaviest, p.count_at(tree, leaf, i)[1])
    for i in range(p.n_counts_of(tree, leaf)):
        label, amount = p.count_at(tree, leaf, i)
        value, counts = amount / weight, label == SUM if is_numeric else amount != 0
        if voting.majority:
            value, counts = 1.0, amount >= heaviest - TIE * weight
        if counts:
            label = 0 if is_numeric else label
            expected[label] += level.cover * value
            if len(walk.points):
                _add(walk, depth, label, value, walk.products[depth])
            if voting.majority:
                return


@inlined
def _read_test(tree: Packed, X: Floats, walk: _Walk, depth: int) -> None:
    level = walk.levels[depth]
    node = tree.nodes[level.node]
    end = p.link_of(node) + p.count_children(tree, node)
    level.next_child, level.end, level.heaviest = (
        p.link_of(node),
        end + p.has_default(node),
        p.link_of(node),
    )
    for child in range(p.link_of(node) + 1, end):
        if tree.shares[child] > tree.shares[level.heaviest]:
            level.heaviest = child
    for row in range(len(X)):
        walk.children[depth, row] = next_node(tree, node, X[row, p.feature_of(node)])


@inlined
def _descend(tree: Packed, min_fraction: float, walk: _Walk, depth: int) -> None:
    """Fill level `depth` with the next child of the level above."""
    above, level = walk.levels[depth - 1], walk.levels[depth]
    child, test = above.next_child, tree.nodes[above.node]
    feature, is_default = p.feature_of(test), p.has_default(test) and child == above.end - 1
    share, earlier = 0.0 if is_default else tree.shares[child], walk.latest[feature]
    above.next_child += 1
    walk.latest[feature], level.feature, level.earlier, level.node = depth, feature, earlier, child
    level.unknown, level.cover = walk.levels[earlier].unknown * share, above.cover * share
    level.n_features = above.n_features + (earlier == 0)

    n_rows, unknown, points = walk.children.shape[1], level.unknown, walk.points
    inverses, slopes, products = walk.inverses[depth], walk.slopes[depth], walk.products[depth]
    former_inverses, former_products = walk.inverses[earlier], walk.products[depth - 1]
    n_points, lane = walk.n_points, np.uint64(0)
    for row in range(n_rows):
        taken, fraction = walk.children[depth - 1, row], walk.fractions[depth - 1, row]
        known = 1.0 * (either(taken >= 0, taken, above.heaviest) == child)
        if taken < 0 and fraction >= min_fraction:
            known, fraction = share, fraction * share
        known *= walk.known[earlier, row]
        walk.fractions[depth, row], walk.known[depth, row] = fraction, known
        for _ in range(n_points):
            # Where no row can arrive the factor would be 0, which has no inverse.
            factor = unknown + points[lane] * (known - unknown) + 1e-150
            products[lane] = former_products[lane] * former_inverses[lane] * factor
            inverses[lane] = 1 / factor
            slopes[lane] = (known - unknown) * inverses[lane]
            lane += np.uint64(1)


@inlined
def _ascend(walk: _Walk, depth: int, out: Floats) -> None:
    """Credit the feature of the edge that leads to `depth`, and pass the sums up."""
    level = walk.levels[depth]
    slopes, former = walk.slopes[depth], walk.slopes[level.earlier]
    for i in range(level.n_labels):
        label = walk.labels[depth, i]
        sums, credit = walk.sums[depth, label], out[level.feature, label]
        for lane in range(len(sums)):
            credit[lane] += sums[lane] * (slopes[lane] - former[lane])
        _add(walk, depth - 1, label, 1.0, sums)
        walk.is_used[depth, label] = 0
    walk.latest[level.feature] = level.earlier


@helper
def _start(weight: float, walk: _Walk) -> None:
    root = walk.levels[0]
    root.node, root.unknown, root.cover, root.n_features = 0, 1.0, weight, 0
    for row in range(walk.fractions.shape[1]):
        walk.fractions[0, row] = walk.known[0, row] = 1.0
    for label in range(walk.is_used.shape[1]):
        walk.is_used[0, label] = 0
    for lane in range(len(walk.points)):
        walk.inverses[0, lane] = 1.0
        walk.slopes[0, lane], walk.products[0, lane] = 0.0, weight


@kernel
def _explain(
    trees: Packed,
    starts: Longs,
    X: Floats,
    voting: Voting,
    is_numeric: bool,
    walk: _Walk,
    expected: Floats,
    out: Floats,
) -> tuple[int, int]:
    """Add to `expected` and `out`; return the most tests, and the most features, on a path."""
    most_tests = most_features = 0
    for member in range(len(voting.weights)):
        tree, depth = tree_at(trees, starts, member), 0
        _start(voting.weights[member], walk)
        while True:
            level = walk.levels[depth]
            level.n_labels = level.next_child = level.end = 0
            most_tests, most_features = max(most_tests, depth), max(most_features, level.n_features)
            if p.is_leaf(tree.nodes[level.node]):
                _read_leaf(tree, voting, is_numeric, walk, depth, expected)
            else:
                _read_test(tree, X, walk, depth)
            while depth and walk.levels[depth].next_child == walk.levels[depth].end:
                _ascend(walk, depth, out)
                depth -= 1
            if walk.levels[depth].next_child == walk.levels[depth].end:
                break
            depth += 1
            _descend(tree, voting.min_fractions[member], walk, depth)
    return most_tests, most_features
