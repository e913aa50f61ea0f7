"""Time our learners beside their fastest peers, in one run and on the same number of threads."""

import argparse
import warnings
from collections import defaultdict

import numpy as np
from Orange.classification import RandomForestLearner, TreeLearner
from Orange.evaluation import CA, CrossValidation
from sklearn import ensemble
from sklearn.tree import DecisionTreeClassifier

from orangecontrib.rdt import learners

from .contenders import (
    MAX_ROWS_FOR_SLOW_PEERS,
    WEKA,
    Fit,
    fit_orange,
    fit_sklearn,
    fit_weka,
    fit_ydf,
    onedal,
)
from .reduct_speed import time_reduct
from .scoring import add_data_arguments, load_sets, print_table, tables_from
from .workloads import Workload, best_time, generated

MAX_ROWS_FOR_SINGLE_TREES = 500_000


def c45(work, threads, quick):
    if threads > 1 or len(work.table) > MAX_ROWS_FOR_SINGLE_TREES:
        return
    ours = fit_orange(learners.C45Learner(), work)
    if WEKA.exists() and not quick:
        yield "C4.5 fit, against J48", ours, {"J48": fit_weka(work)}
    yield "C4.5 fit, against Orange", ours, {"Orange": fit_orange(TreeLearner(), work)}


def cart(work, threads, quick):
    if threads == 1 and len(work.table) <= MAX_ROWS_FOR_SINGLE_TREES:
        peer = fit_sklearn(DecisionTreeClassifier(random_state=0), work)
        yield "CART fit", fit_orange(learners.CARTLearner(), work), {"scikit-learn": peer}


def _forests(kind, work, threads, quick, max_features):
    settings = {"max_features": max_features, "bootstrap": False, "random_state": 0}
    libraries = {"oneDAL": onedal()}
    if not quick and (max_features == 1 or len(work.table) <= MAX_ROWS_FOR_SLOW_PEERS):
        libraries["scikit-learn"] = ensemble
    return {
        name: fit_sklearn(getattr(library, kind)(work.n_trees, n_jobs=threads, **settings), work)
        for name, library in libraries.items()
    }


def _with_predictions(method, ours, peers):
    yield f"{method} fit", ours, peers
    for what, rows in (("1 row", slice(0, 1)), ("all rows", slice(None))):
        timed = {
            name: fit._replace(seconds=best_time(fit.predictor(rows), 0.2)[0])
            for name, fit in {"ours": ours, **peers}.items()
        }
        yield f"{method}, predict {what}", timed.pop("ours"), timed


def random_c45(work, threads, quick):
    ours = learners.RandomC45EnsembleLearner(n_estimators=work.n_trees, n_jobs=threads)
    peers = _forests("RandomForestClassifier", work, threads, quick, None)
    if not quick and len(work.table) <= MAX_ROWS_FOR_SLOW_PEERS:
        peers["YDF"] = fit_ydf(work, threads)
    yield from _with_predictions("Random C4.5", fit_orange(ours, work), peers)


def rdt(work, threads, quick):
    ours = learners.RandomDecisionTreeLearner(n_estimators=work.n_trees, n_jobs=threads)
    peers = _forests("ExtraTreesClassifier", work, threads, quick, 1)
    yield from _with_predictions("RDT", fit_orange(ours, work), peers)


def cross_validation(work, threads, quick):
    if len(work.table) > 1000:
        return

    def validate(learner):
        seconds, results = best_time(lambda: CrossValidation(k=10)(work.table, [learner]))
        return Fit(seconds, 100 * CA(results)[0], 0)

    peer = validate(RandomForestLearner(n_estimators=100, n_jobs=threads, random_state=0))
    for name in ("RandomC45EnsembleLearner", "RandomDecisionTreeLearner", "CARTVotingLearner"):
        ours = getattr(learners, name)(n_jobs=threads)
        yield f"Cross-validation, {ours.name}", validate(ours), {"Random Forest": peer}


def reduct(work, threads, quick):
    if len(work.table) > MAX_ROWS_FOR_SLOW_PEERS:
        return
    # Dependency and size stand in the columns for accuracy and nodes.
    run = time_reduct(work.table, threads, time_limit=10)
    peer = run.peer if run.peer_finished else f"{run.peer}, stopped early"
    theirs = Fit(run.peer_seconds, 100 * run.peer_dependency, run.peer_size)
    yield "One greedy reduct", Fit(run.seconds, 100 * run.dependency, run.size), {peer: theirs}


TASKS = {task.__name__: task for task in (c45, cart, random_c45, rdt, reduct, cross_validation)}


def _cells(fit):
    return f"{1000 * fit.seconds:,.2f}", f"{fit.accuracy:.1f}", f"{fit.n_nodes or ''}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_arguments(parser)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--generated", nargs="*", type=int, default=[200_000, 1_000_000])
    parser.add_argument("--quick", action="store_true", help="of the forests, time only oneDAL")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "The least populated class")
    works = {name: Workload(table) for name, table in tables_from(args).items()}
    for n_rows in args.generated:
        works[f"{n_rows:,} x 30"] = Workload(generated(n_rows), 10 if n_rows < 500_000 else 4)
    warm_up = load_sets(names=["heart_disease"])["heart_disease"]
    for learner in ("C45Learner", "CARTVotingLearner", "RandomDecisionTreeLearner"):
        getattr(learners, learner)()(warm_up)(warm_up)

    ratios = defaultdict(dict)
    print("Task; threads; table; our ms, accuracy, nodes; fastest peer's; speed-up")
    for name, work in works.items():
        for task, threads in ((task, threads) for task in args.tasks for threads in args.threads):
            for title, ours, peers in TASKS[task](work, threads, args.quick):
                peer = min(peers, key=lambda peer: peers[peer].seconds)
                ratio = ratios[title, threads][name] = peers[peer].seconds / ours.seconds
                cells = [title, threads, name, *_cells(ours), peer, *_cells(peers[peer])]
                print(*cells, f"{ratio:.2f}", sep=" | ", flush=True)
    print()
    rows = []
    for (title, threads), by_table in sorted(ratios.items()):
        mean, worst = (
            np.exp(np.log(list(by_table.values())).mean()),
            min(by_table, key=by_table.get),
        )
        rows.append([title, threads, f"{mean:.1f}", f"{by_table[worst]:.1f} ({worst})"])
    print_table(["Task", "Threads", "Speed-up, geometric mean", "Lowest"], rows)


if __name__ == "__main__":
    main()
