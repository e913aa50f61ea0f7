"""The regressors: R² and the true coverage of their intervals, or their speed beside peers."""

import argparse
from functools import partial
from operator import methodcaller

import numpy as np
from Orange.data import Table
from sklearn import ensemble
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeRegressor

from orangecontrib.rdt import learners

from .contenders import MAX_ROWS_FOR_SLOW_PEERS, onedal, ydf_forest
from .scoring import load_sets, print_table
from .workloads import best_time, friedman

NAMES = "RandomC45EnsembleLearner", "CARTVotingLearner", "RandomDecisionTreeLearner", "CARTLearner"


def cross_validate(learner, table):
    """Return the pooled R², and the share of the targets within intervals meant to hold 90%."""
    predictions, is_covered = np.empty(len(table)), np.full(len(table), np.nan)
    for train, test in KFold(5, shuffle=True, random_state=0).split(table.X):
        model, y = learner(table[train]), table.Y[test]
        predictions[test] = model(table[test])
        if hasattr(model, "predict_interval"):
            low, high = model.predict_interval(table[test]).T
            is_covered[test] = (low <= y) & (y <= high)
    return r2_score(table.Y, predictions), is_covered.mean()


def accuracy(args):
    tables = load_sets(args.folder).values() if args.folder else [Table("housing")]
    rows = []
    for name in NAMES:
        kind = getattr(learners, name)
        seeded = [kind(random_state=seed) for seed in range(args.seeds)]
        r2, covered = np.transpose([[cross_validate(one, t) for one in seeded] for t in tables])
        by_seed, covered = r2.mean(axis=1), covered.mean(axis=0)
        spread = f"{covered.mean():.3f}, from {covered.min():.3f} to {covered.max():.3f}"
        rows.append(
            [name, f"{r2.mean():.4f}, from {by_seed.min():.3f} to {by_seed.max():.3f}", spread]
        )
    print_table([f"Mean of {len(tables)} sets", "R², by seed", "Coverage, by set"], rows)


class _YDF:
    """Its random forest with all features and no bootstrap, behind scikit-learn's methods."""

    def __init__(self, n_trees):
        self.learner = ydf_forest(n_trees, 1, "REGRESSION")

    def fit(self, X, y):
        self.model = self.learner.train({"x": X, "y": y})
        return self

    def predict(self, X):
        return self.model.predict({"x": X}, num_threads=1)


def _contests(n_rows, quick):
    n = 100 if n_rows < 10_000 else 10 if n_rows < 500_000 else 4
    forest = {"n_estimators": n, "bootstrap": False, "n_jobs": 1}
    yield learners.CARTLearner(), {"scikit-learn": DecisionTreeRegressor()}
    peers = {"oneDAL": onedal().RandomForestRegressor(**forest)}
    if not quick and n_rows <= MAX_ROWS_FOR_SLOW_PEERS:
        peers |= {"scikit-learn": ensemble.RandomForestRegressor(**forest), "YDF": _YDF(n)}
    yield learners.RandomC45EnsembleLearner(n_estimators=n), peers
    libraries = {"oneDAL": onedal(), "scikit-learn": ensemble}
    yield (
        learners.RandomDecisionTreeLearner(n_estimators=n),
        {
            name: own.ExtraTreesRegressor(max_features=1, **forest)
            for name, own in libraries.items()
        },
    )


def speed(args):
    print("Rows; learner; fit, ms; speed-up over the fastest peer of the fit, and of prediction")
    for n_rows in args.rows:
        table = friedman(n_rows)
        X = table.X.astype(np.float32)
        for ours, peers in _contests(n_rows, args.quick):
            ours(table[:300])(table[:300])
            own = _times(partial(ours, table), lambda model, table=table: model(table))
            theirs = np.array(
                [
                    _times(partial(p.fit, X, table.Y), methodcaller("predict", X))
                    for p in peers.values()
                ]
            )
            names = [list(peers)[index] for index in theirs.argmin(axis=0)]
            cells = (
                f"{x:.1f} ({name})" for x, name in zip(theirs.min(axis=0) / own, names, strict=True)
            )
            print(f"{n_rows:,}", ours.name, f"{1000 * own[0]:,.1f}", *cells, sep=" | ", flush=True)


def _times(fit, predict):
    seconds, model = best_time(fit)
    return seconds, best_time(lambda: predict(model), 0.2)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["accuracy", "speed"])
    parser.add_argument("folder", nargs="?", help="of tables with a numeric target")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rows", nargs="+", type=int, default=[500, 5000, 50_000, 1_000_000])
    parser.add_argument("--quick", action="store_true", help="of the forests, time only oneDAL")
    args = parser.parse_args()
    (accuracy if args.task == "accuracy" else speed)(args)


if __name__ == "__main__":
    main()
