"""From Orange's tables to the arrays that estimators take."""

import numpy as np
from Orange.data import Domain, Table
from scipy import sparse

from ..core.dataset import Dataset, Floats
from ..estimators.schema import Schema, make_dataset


def target_problem(domain: Domain) -> str | None:
    """Say why the domain's target cannot be learnt, if it cannot."""
    if not domain.class_vars:
        return "The data has no target variable. Choose one with Select Columns."
    if len(domain.class_vars) > 1:
        return "The data has several target variables. Keep one with Select Columns."
    if not domain.class_var.is_discrete:
        return (
            f"The target variable '{domain.class_var.name}' is numeric; "
            "a categorical class is needed."
        )
    return None


def schema_of(domain: Domain) -> Schema:
    """Describe the features and classes of a domain with a categorical target."""
    features = domain.attributes
    return Schema(
        [variable.name for variable in features],
        [variable.values if variable.is_discrete else None for variable in features],
        domain.class_var.values,
    )


def labels_of(table: Table) -> Floats:
    """Return each row's class index, NaN if unknown."""
    return np.asarray(table.Y.toarray() if sparse.issparse(table.Y) else table.Y).ravel()


def read_table(table: Table) -> tuple[Dataset, Schema]:
    """Return the rows of known class and positive weight, or raise a ValueError with the cause."""
    if problem := target_problem(table.domain):
        raise ValueError(problem)
    schema = schema_of(table.domain)
    weights = np.ravel(table.W) if table.has_weights() else None
    return make_dataset(table.X, labels_of(table), weights, schema), schema
