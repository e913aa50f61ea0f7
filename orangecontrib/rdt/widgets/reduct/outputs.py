"""The tables that Rough-Set Reduct makes of its input."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names

from ...core.dataset import Progress
from ...learners import FeatureSubset
from ...learners.tables import labels_of


def usable_rows(data: Table) -> NDArray[np.bool_]:
    """Return which rows the search takes: those of known class and positive weight."""
    is_known = ~np.isnan(labels_of(data))
    return np.asarray(is_known & (np.ravel(data.W) > 0) if data.has_weights() else is_known)


def reduced(data: Table, features: Sequence[Variable], progress: Progress) -> Table:
    """Return all rows with only these features, and the class and metas."""
    return data.transform(Domain(features, data.domain.class_vars, data.domain.metas))


def with_regions(data: Table, subset: FeatureSubset, progress: Progress) -> Table:
    """Return `data` with a meta that puts each row in the positive region or the boundary."""
    is_positive = subset.rough_set(data).positive_region(subset.features, progress)
    name = get_unique_names(data.domain, "Region")
    region = DiscreteVariable(name, ("Positive region", "Boundary"))
    return data.add_column(region, np.where(usable_rows(data), ~is_positive, np.nan), to_metas=True)
