"""Our learners and their peers, behind one way of timing them."""

import logging
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .workloads import best_time

WEKA = Path("/usr/share/java/weka.jar")  # Debian's package
#: Above so many rows, the peers that would need minutes are left out.
MAX_ROWS_FOR_SLOW_PEERS = 100_000


class Fit(NamedTuple):
    seconds: float
    accuracy: float
    n_nodes: int
    predictor: Callable | None = None  # from a slice of the rows to a call that predicts them


def fit_orange(learner, work):
    seconds, model = best_time(lambda: learner(work.train))
    is_ours = hasattr(model, "estimator")
    n_nodes = model.estimator.forest_.n_nodes if is_ours else model.node_count()

    def predictor(rows):
        table = work.table[rows]
        return lambda: model(table, model.Probs)

    return Fit(seconds, work.accuracy(model(work.test)), n_nodes, predictor)


def fit_sklearn(estimator, work):
    X, y = work.X[~work.held_out], work.train.Y.astype(int)
    seconds, _ = best_time(lambda: estimator.fit(X, y))
    accuracy = work.accuracy(estimator.predict(work.X[work.held_out]))
    n_nodes = sum(tree.tree_.node_count for tree in getattr(estimator, "estimators_", [estimator]))
    return Fit(
        seconds, accuracy, n_nodes, lambda rows: lambda: estimator.predict_proba(work.X[rows])
    )


def onedal():
    import sklearnex.ensemble

    logging.getLogger("sklearnex").setLevel(logging.ERROR)
    return sklearnex.ensemble


def ydf_forest(n_trees, n_threads, task):
    import ydf

    ydf.verbose(0)
    return ydf.RandomForestLearner(
        label="y",
        task=ydf.Task[task],
        num_trees=n_trees,
        bootstrap_training_dataset=False,
        num_candidate_attributes=-1,
        max_depth=-1,
        min_examples=1,
        compute_oob_performances=False,
        num_threads=n_threads,
    )


def fit_ydf(work, n_threads):
    def columns(table):
        return {
            f"x{i}": np.where(np.isnan(x), "", x.astype(str)).astype("S")
            if variable.is_discrete
            else x.astype(np.float32)
            for i, (variable, x) in enumerate(zip(table.domain.attributes, table.X.T, strict=True))
        }

    learner = ydf_forest(work.n_trees, n_threads, "CLASSIFICATION")
    train = {**columns(work.train), "y": work.train.Y.astype(int)}
    seconds, model = best_time(lambda: learner.train(train))
    accuracy = work.accuracy(model.predict_class(columns(work.test)).astype(float))
    n_nodes = model.num_nodes()

    def predictor(rows):
        given = columns(work.table[rows])
        return lambda: model.predict(given, num_threads=n_threads)

    return Fit(seconds, accuracy, n_nodes, predictor)


def fit_weka(work):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("train.arff", "test.arff")]
        _write_arff(paths[0], work.train)
        _write_arff(paths[1], work.test)
        command = ["java", "-Xmx8g", "-cp", WEKA, Path(__file__).with_name("TimeJ48.java"), *paths]
        printed = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    seconds, accuracy, n_nodes = map(float, printed.split())
    return Fit(seconds, accuracy, int(n_nodes))


def _write_arff(path, table):
    lines = ["@relation data"]
    for i, variable in enumerate(table.domain.variables):
        codes = ",".join(map(str, range(len(variable.values)))) if variable.is_discrete else ""
        lines.append(f"@attribute x{i} " + (f"{{{codes}}}" if codes else "numeric"))
    lines.append("@data")
    for row in np.column_stack([table.X, table.Y]).tolist():
        lines.append(",".join(f"{value:.17g}" for value in row).replace("nan", "?"))
    path.write_text("\n".join(lines))
