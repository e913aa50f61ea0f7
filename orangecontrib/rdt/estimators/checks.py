"""Checks of parameters. An error names the parameter, the value received and what would work."""

import math
from functools import lru_cache
from numbers import Real
from typing import Any, NoReturn

import numpy as np
from sklearn.utils import check_random_state

from ..core.dataset import Longs

_INTEGERS = int, np.integer


def _refuse(name: str, value: object, wanted: list[str]) -> NoReturn:
    raise ValueError(f"{name} must be {' or '.join(wanted)}, not {value!r}.")


def _is_one_of(value: object, options: tuple[str | None, ...]) -> bool:
    return (value is None or isinstance(value, str)) and value in options


def check_option(name: str, value: object, options: tuple[str | None, ...]) -> None:
    """Refuse anything but one of `options`."""
    if not _is_one_of(value, options):
        _refuse(name, value, [repr(option) for option in options])


def check_flag(name: str, value: object) -> None:
    """Refuse anything but True or False."""
    if not isinstance(value, bool | np.bool_):
        _refuse(name, value, ["True", "False"])


def check_integer(
    name: str, value: Any, low: int, high: int = 2**31 - 1, also: tuple[str | None, ...] = ()
) -> None:
    """Refuse anything but an integer from `low` to `high`, or one of `also`."""
    is_integer = isinstance(value, _INTEGERS) and not isinstance(value, bool)
    if not (is_integer and low <= value <= high or _is_one_of(value, also)):
        _refuse(name, value, [f"an integer from {low:,} to {high:,}", *map(repr, also)])


def check_number(
    name: str,
    value: Any,
    low: float,
    high: float = np.inf,
    also: tuple[str | None, ...] = (),
    above_low: bool = False,
) -> None:
    """Refuse anything but a finite number from `low` to `high`, or one of `also`."""
    if isinstance(value, float | int | Real) and not isinstance(value, bool):
        number = float(value)
        if math.isfinite(number) and low <= number <= high and not (above_low and number == low):
            return
    if not _is_one_of(value, also):
        wanted = f"a number above {low:g}" if above_low else f"a number of at least {low:g}"
        limit = f" and at most {high:g}" if np.isfinite(high) else ""
        _refuse(name, value, [wanted + limit, *map(repr, also)])


def check_n_jobs(value: Any) -> None:
    """Refuse anything that joblib does not take as a number of workers."""
    if value is not None and (not isinstance(value, _INTEGERS) or value == 0):
        _refuse("n_jobs", value, ["a positive integer", "-1 for all cores", "None"])


def check_seed(value: Any) -> None:
    """Refuse anything that scikit-learn does not take as a `random_state`."""
    if not isinstance(value, np.random.RandomState):
        check_integer("random_state", value, 0, 2**32 - 1, also=(None,))


def draw_seeds(random_state: Any, count: int) -> Longs:
    """Return a seed for each member. Drawing them first keeps results independent of `n_jobs`."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        random_state = int(check_random_state(random_state).randint(2**31))
    check_seed(random_state)
    return _seeds(int(random_state), count).copy()


@lru_cache(16)
def _seeds(seed: int, count: int) -> Longs:
    """Making a generator takes a tenth of a small fit, and each fold asks again."""
    return np.random.default_rng(seed).integers(2**62, size=count)
