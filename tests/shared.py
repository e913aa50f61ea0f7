"""Reference data kept beside the checkout. Tests that need it skip where it is absent."""

from functools import cache
from pathlib import Path

import pytest
from Orange.data import Table

SHARED = Path(__file__).parents[2] / "shared"
DATA_SETS = sorted(path.name.split(".")[0] for path in SHARED.glob("data/*.tab*"))

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="no reference data in ../shared")


@cache
def load(name):
    return Table(str(next(SHARED.glob(f"data/{name}.tab*"))))
