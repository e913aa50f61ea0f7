"""Stream generated rows through random decision trees, beside a fit in memory."""

import argparse
import resource
import sys
import time

import numpy as np

from orangecontrib.rdt.estimators import RandomDecisionTreeClassifier

FIRST_ROWS, BATCH_ROWS = 20_000, 500_000


def rows(seed, n_rows):
    """Return ten features, four of which decide the class up to some noise."""
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 10))
    return X, X[:, 0] + X[:, 1] + 2 * X[:, 2] * X[:, 3] + rng.normal(0, 0.2, n_rows) > 1.5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--trees", type=int, default=30)
    args = parser.parse_args()
    test = rows(0, 100_000)

    model = RandomDecisionTreeClassifier(args.trees, n_jobs=-1).partial_fit(*rows(1, FIRST_ROWS))
    seconds, n_batches = 0.0, args.rows // BATCH_ROWS
    for seed in range(2, 2 + n_batches):
        batch, start = rows(seed, BATCH_ROWS), time.perf_counter()
        model.partial_fit(*batch)
        seconds += time.perf_counter() - start
    n_rows, unit = n_batches * BATCH_ROWS, 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    print(f"Streamed {n_rows:,} rows: {n_rows / seconds:,.0f} a second, {peak / 1e6:,.0f} MB peak,")
    print(f"accuracy {model.score(*test):.2%}, model {model.forest_.n_bytes / 1e6:,.0f} MB")

    million = (
        np.concatenate(parts)
        for parts in zip(rows(2, BATCH_ROWS), rows(3, BATCH_ROWS), strict=True)
    )
    model.fit(*million)
    print(f"In memory, {2 * BATCH_ROWS:,} of them:")
    print(f"accuracy {model.score(*test):.2%}, model {model.forest_.n_bytes / 1e6:,.0f} MB")


if __name__ == "__main__":
    main()
