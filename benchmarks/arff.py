"""Time and peak memory of reading ARFF files, beside SciPy's reader and liac-arff if installed.

    python benchmarks/arff.py [--rows 100000 1000000] [--kinds mixed sparse] [--readers rdt scipy]

Each read runs in a fresh process. Memory is the rise of its resident size, sampled from outside.
"""

import argparse
import multiprocessing
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

# This script has the same name as liac-arff's module.
sys.path = [folder for folder in sys.path if Path(folder) != Path(__file__).resolve().parent]

KINDS = ["numeric", "mixed", "quoted", "text", "sparse"]
READERS = ["rdt", "scipy", "liac"]
CHUNK = 10_000


def make_columns(kind, rng):
    """Return the type and the cells of each of ten columns."""

    def numeric(missing=0.0):
        cells = np.char.mod("%.4f", rng.normal(0, 100, CHUNK))
        return "numeric", np.where(rng.random(CHUNK) < missing, "?", cells)

    def nominal(*values):
        return "{" + ",".join(values) + "}", rng.choice(values, CHUNK)

    if kind == "numeric":
        return [numeric() for _ in range(10)]
    if kind == "quoted":
        return [nominal("'no checking'", "'0<=X<200'", "'a lot'") for _ in range(10)]
    columns = [numeric(0.05) for _ in range(5)] + [nominal("low", "mid", "high") for _ in range(5)]
    if kind == "text":
        columns[0] = "string", np.char.mod("'Well, it\\'s number %d'", rng.integers(0, 1e9, CHUNK))
    return columns


def write_file(path, kind, n_rows):
    rng = np.random.default_rng(0)
    with open(path, "w", encoding="utf-8") as file:
        for start in range(0, n_rows, CHUNK):
            if kind == "sparse":  # 10 of 1,000 cells in each row
                types = ["numeric"] * 1000
                indices = rng.integers(0, 100, (CHUNK, 10)) + np.arange(0, 1000, 100)
                cells = np.char.mod("%d ", indices), np.char.mod("%.4f", rng.random(indices.shape))
                rows = ["{" + ",".join(row) + "}" for row in np.char.add(*cells).tolist()]
            else:
                types, cells = zip(*make_columns(kind, rng), strict=True)
                rows = [",".join(row) for row in np.transpose(cells).tolist()]
            if start == 0:
                header = [f"@attribute a{i} {name}" for i, name in enumerate(types)]
                print("@relation benchmark", *header, "@data", sep="\n", file=file)
            print("\n".join(rows[: n_rows - start]), file=file)


def load_reader(name, kind):
    if name == "rdt":
        from orangecontrib.rdt.learners.arff import ArffReader

        return lambda path: ArffReader(path).read()
    if name == "scipy":
        from scipy.io.arff import loadarff

        return loadarff
    import arff

    def read(path):
        with open(path, encoding="utf-8") as file:
            form = arff.COO if kind == "sparse" else arff.DENSE
            return arff.load(file, encode_nominal=True, return_type=form)

    return read


def read_once(name, kind, path, pipe):
    try:
        read = load_reader(name, kind)
        pipe.send(psutil.Process().memory_info().rss)
        start = time.perf_counter()
        result = read(path)
        pipe.send(time.perf_counter() - start)
        pipe.recv()
        del result
    except Exception as error:
        pipe.send(type(error).__name__)


def measure(name, kind, path):
    context = multiprocessing.get_context("spawn")
    pipe, other_end = context.Pipe()
    child = context.Process(target=read_once, args=(name, kind, path, other_end), daemon=True)
    child.start()
    other_end.close()
    peak = outcome = before = pipe.recv()
    if not isinstance(before, str):
        process = psutil.Process(child.pid)
        while not pipe.poll(0.005):
            peak = max(peak, process.memory_info().rss)
        outcome = pipe.recv()
    child.terminate()
    child.join()
    if isinstance(outcome, str):
        return f"fails with {outcome}"
    return f"{outcome:6.2f} s {(peak - before) / 1e6:6.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--readers", nargs="+", choices=READERS, default=READERS)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        path = Path(folder, "data.arff")
        for kind in options.kinds:
            for n_rows in options.rows:
                write_file(path, kind, n_rows)
                print(f"{kind}, {n_rows:,} rows, {path.stat().st_size / 1e6:.0f} MB")
                for name in options.readers:
                    print(f"  {name:6}{measure(name, kind, str(path))}", flush=True)


if __name__ == "__main__":
    main()
