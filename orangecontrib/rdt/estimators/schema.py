"""What a table's columns mean, and the one place where arrays and data frames become numbers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from ..core.dataset import Dataset, Floats, Ints, read_only
from .limits import MAX_WEIGHT, check_memory, check_size, check_values


class Schema(NamedTuple):
    """Names for the numbers in a `Dataset`."""

    features: Sequence[str]
    values: Sequence[Sequence[Any] | None]  #: per feature, its nominal values; None if numeric
    classes: Sequence[Any]

    def n_values(self) -> Ints:
        """Return each feature's number of nominal values: 0 if numeric, otherwise at least 1."""
        return np.array([0 if v is None else len(v) or 1 for v in self.values], np.int32)


def make_dataset(X: Any, y: Any, weights: Any, schema: Schema) -> Dataset:
    """Check coded data and leave out the rows of unknown (NaN) class or zero weight."""
    n_rows, n_features = X.shape
    if not n_rows:
        raise ValueError("The data has no rows.")
    if not n_features:
        raise ValueError("The data has no features to learn from.")
    check_size(n_rows, n_features, len(schema.classes))
    n_values = schema.n_values()
    widest = int(n_values.argmax())
    check_values(schema.features[widest], int(n_values[widest]))
    weights = check_weights(weights, n_rows)
    X = finite_matrix(X, schema.features)
    usable = ~np.isnan(y)
    if not usable.any():
        raise ValueError("No row has a known class.")
    usable &= weights > 0
    if not usable.any():
        raise ValueError("All sample weights are zero in the rows of known class.")
    if not usable.all():
        X, y, weights = read_only(X[usable]), y[usable], weights[usable]
    return Dataset(X, y.astype(np.int32), weights, n_values, len(schema.classes))


def check_weights(weights: Any, n_rows: int) -> Floats:
    """Return row weights as a new array; None means 1 for every row."""
    if weights is None:
        return np.ones(n_rows)
    checked = np.array(weights, dtype=np.float64)
    if checked.ndim == 0:
        checked = np.full(n_rows, checked)
    if checked.shape != (n_rows,):
        raise ValueError(f"sample_weight must have shape ({n_rows},), not {checked.shape}.")
    invalid = np.flatnonzero(~((checked >= 0) & (checked <= MAX_WEIGHT)))
    if len(invalid):
        raise ValueError(
            f"Row weights (sample_weight) must not be negative, missing or above {MAX_WEIGHT:g}, "
            f"but row {invalid[0] + 1} has weight {checked[invalid[0]]}."
        )
    return checked


def finite_matrix(X: Any, features: Sequence[str]) -> Floats:
    """Return coded rows as kernels take them; refuse infinities."""
    if sparse.issparse(X):
        n_rows, n_features = X.shape
        check_memory(
            8 * n_rows * n_features,
            f"Converting the sparse table of {n_rows:,} x {n_features:,} to a dense one",
            "Select fewer features or rows",
        )
        X = X.toarray(order="C")
    matrix = read_only(X)
    infinite = np.isinf(matrix)
    if infinite.any():
        name = features[int(infinite.any(axis=0).argmax())]
        raise ValueError(
            f"Feature '{name}' contains infinity. Replace it with a number or a missing value."
        )
    return matrix


def as_table(X: Any, has_nominal: bool) -> Any:
    """Return `X` as a data frame, a sparse matrix or a 2-d array, keeping nominal values."""
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "mMU":
        X = X if X.dtype.kind == "U" and has_nominal else _numbers_in(pd.DataFrame(X))
    if has_nominal and isinstance(X, list | tuple):
        X = np.array(X, dtype=object)  # or NumPy would turn the numbers into text as well
    dtype = None if has_nominal else np.float64
    return check_array(X, accept_sparse=["csr", "csc"], dtype=dtype, ensure_all_finite=False)


def infer_schema(table: Any, categorical_features: Any, classes: Sequence[Any]) -> Schema:
    """Describe `table`. Data frame columns of categories or text are always nominal."""
    n_features = table.shape[1]
    if isinstance(table, pd.DataFrame):
        features = [str(name) for name in table.columns]
        nominal = {i for i, dtype in enumerate(table.dtypes) if _is_nominal(table, i, dtype)}
    else:
        features, nominal = [f"x{i}" for i in range(n_features)], set()
    if categorical_features is not None:
        nominal.update(feature_indices("categorical_features", categorical_features, features))
    values = [
        tuple(pd.Categorical(_column(table, i)).categories) if i in nominal else None
        for i in range(n_features)
    ]
    return Schema(features, values, classes)


def feature_indices(parameter: str, chosen: Any, features: Sequence[str]) -> list[int]:
    """Return the indices of features given as names, indices or a mask."""
    if isinstance(chosen, str) or not np.iterable(chosen):
        raise ValueError(f"{parameter} must list feature names or indices, not {chosen!r}.")
    items = list(chosen)
    if len(items) == len(features) and all(isinstance(item, bool | np.bool_) for item in items):
        return [i for i, item in enumerate(items) if item]
    index_of: dict[Any, int] = {key: i for i, name in enumerate(features) for key in (i, name)}
    for item in items:
        is_key = isinstance(item, str | int | np.integer) and not isinstance(item, bool)
        if not is_key or item not in index_of:
            raise ValueError(f"{parameter} names the feature {item!r}, which is not in the data.")
    return [index_of[item] for item in items]


def encode(table: Any, schema: Schema) -> Any:
    """Return `table` with nominal values as their indices; unseen ones count as missing."""
    if not isinstance(table, pd.DataFrame) and all(values is None for values in schema.values):
        return table
    if sparse.issparse(table):
        table = finite_matrix(table, schema.features)
    # pandas takes longer to hand out one column than to convert a thousand plain ones together.
    is_plain = np.array([values is None for values in schema.values])
    dtypes = table.dtypes if isinstance(table, pd.DataFrame) else [table.dtype]
    is_plain &= [isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes]
    if is_plain.all():
        return table.to_numpy(np.float64)
    X = np.empty(table.shape)
    if is_plain.any():
        X[:, is_plain] = getattr(table, "iloc", table)[:, is_plain]
    for i in np.flatnonzero(~is_plain).tolist():
        column, values = _column(table, i), schema.values[i]
        if values is None:
            X[:, i] = _as_numbers(column, schema.features[i])
        else:
            X[:, i] = _as_codes(column, values, schema.features[i])
    return X


def _is_nominal(frame: pd.DataFrame, index: int, dtype: Any) -> bool:
    if isinstance(dtype, pd.CategoricalDtype):
        return True
    return bool(dtype.kind == "O" and pd.api.types.infer_dtype(frame.iloc[:, index]) == "string")


def _column(table: Any, index: int) -> pd.Series:
    if isinstance(table, pd.DataFrame):
        return table.iloc[:, index]
    if sparse.issparse(table):
        return pd.Series(table[:, [index]].toarray().ravel())
    return pd.Series(table[:, index])


def _numbers_in(frame: pd.DataFrame) -> Floats:
    return np.column_stack([_as_numbers(column, f"x{i}") for i, column in frame.items()])


def _as_codes(column: pd.Series, values: Sequence[Any], name: str) -> Floats:
    places, distinct = column.array.factorize()
    code_of = {value: code for code, value in enumerate(values)}
    codes = []
    # pandas reads "1" as a number in a file, or a chunk, that happens to hold no other text.
    kinds = {isinstance(value, str) for value in values}
    for value in distinct.tolist():
        codes.append(code_of.get(value, np.nan))
        if kinds and isinstance(value, str) not in kinds:
            raise ValueError(
                f"Feature '{name}' holds {value!r}, but values like {values[0]!r} in training. "
                "Read it with the same dtype each time."
            )
    return np.array([*codes, np.nan])[places]  # a missing value has the place -1


def _as_numbers(column: pd.Series, name: str) -> Any:
    if column.dtype.kind == "M":
        column = column - pd.Timestamp(0, tz=column.dt.tz)
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    try:
        return pd.to_numeric(column).to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Feature '{name}' is not numeric ({error}). "
            "If it is nominal, list it in categorical_features."
        ) from error
