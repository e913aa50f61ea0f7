"""How time and memory grow with the table, and how large the models are."""

import argparse
import pickle
import re
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from Orange.data import ContinuousVariable, Domain, Table
from sklearn.ensemble import ExtraTreesClassifier

from orangecontrib.rdt import learners

from .scoring import print_table
from .workloads import best_time, friedman, generated

N_ROWS, N_FEATURES = 20_000, 30
METHODS = {
    "C4.5": learners.C45Learner(),
    "CART": learners.CARTLearner(),
    "Random C4.5, 10 trees": learners.RandomC45EnsembleLearner(n_estimators=10, n_jobs=2),
    "RDT, 10 trees": learners.RandomDecisionTreeLearner(n_estimators=10, n_jobs=2),
    "CART Voting": learners.CARTVotingLearner(n_jobs=2),
}


def three_sizes(n_rows, make=generated):
    """Return a table, one with ten times its rows, and one with ten times its features."""
    tall = make(10 * n_rows, N_FEATURES)
    noise = np.random.default_rng(0).normal(size=(n_rows, 9 * N_FEATURES))
    features = [ContinuousVariable(f"x{i}") for i in range(10 * N_FEATURES)]
    domain, X = Domain(features, tall.domain.class_var), np.hstack([tall.X[:n_rows], noise])
    return tall[:n_rows], tall, Table.from_numpy(domain, X, tall.Y[:n_rows])


def timings(method, tables):
    base, tall, wide = (time_of(method, table) for table in tables)
    return [f"{1000 * base:,.0f}", f"{tall / base:.1f}", f"{wide / base:.1f}"]


def time_of(method, table):
    method(table[:500])
    return best_time(lambda: method(table))[0]


def _resident(field):
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", status)[1])


def peak_memory(name, make):
    """Return a fit's peak resident memory beyond its model, over the table's size. Linux only."""
    table = make(10 * N_ROWS, N_FEATURES)
    METHODS[name](table[:500])
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _resident("VmRSS")
    forest = METHODS[name](table).estimator.forest_
    extra = _resident("VmHWM") - before - forest.n_bytes
    return f"{extra / table.X.nbytes:.1f}", f"{forest.n_bytes / forest.n_nodes:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--numeric", action="store_true", help="take a numeric target")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    args = parser.parse_args()
    make, rows = friedman if args.numeric else generated, []
    tables, tallest = three_sizes(N_ROWS, make), make(50 * N_ROWS, N_FEATURES)
    for name in args.methods:
        if args.numeric and name == "C4.5":
            continue
        learner = METHODS[name]
        times = timings(learner, tables)
        times.append(f"{time_of(learner, tallest) / time_of(learner, tallest[: 5 * N_ROWS]):.1f}")
        with get_context("spawn").Pool(1) as fresh_process:
            rows.append([name, *times, *fresh_process.apply(peak_memory, [name, make])])
    growth = ["ms", "10x rows", "10x features"]
    others = [f"10x rows, from {5 * N_ROWS:,}", "Peak / table", "Bytes a node"]
    print_table([f"{N_ROWS:,} x {N_FEATURES}", *growth, *others], rows)
    if args.numeric:
        return
    peer = ExtraTreesClassifier(2).fit(tables[1].X, tables[1].Y)
    n_nodes = sum(tree.tree_.node_count for tree in peer.estimators_)
    print(f"scikit-learn: {len(pickle.dumps(peer)) / n_nodes:.0f} bytes a node\n")

    greedy = learners.ReductSearch.published(n_reducts=1, n_candidates=1)
    sizes = (2000, N_ROWS // 2)
    print_table(["Greedy reduct", *growth], [[n, *timings(greedy, three_sizes(n))] for n in sizes])


if __name__ == "__main__":
    main()
