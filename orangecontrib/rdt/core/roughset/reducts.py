"""From the settings of a search to its subsets: the rows and radius of each, and its account."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..dataset import Longs, Progress
from .progress import steps
from .radius import draw_radius
from .regions import dependencies, remove_redundant
from .search import Choice, search_by_dependency, search_by_pairs
from .space import Space


class Plan(NamedTuple):
    """The settings of a search, with nothing left automatic but the radius."""

    radius: float | None  #: None to draw one for each subset
    n_candidates: int
    measure: str
    minimal: bool
    max_rows: int
    explain: bool  #: whether the steps and dependencies are wanted


class Reduct(NamedTuple):
    """A feature subset, and how it was found."""

    features: tuple[int, ...]  #: in the order chosen
    dependency: float
    radius: float
    steps: tuple[Choice, ...]  #: features that were removed afterwards still have their step
    n_rows: int  #: how many rows it was searched and measured on


def find_reducts(space: Space, plan: Plan, seeds: Longs, progress: Progress) -> list[Reduct]:
    """Return a subset for each seed."""
    generators = [np.random.default_rng(seed) for seed in seeds]
    if plan.radius is not None and len(space.labels) <= plan.max_rows:
        return _find_on(space, plan.radius, plan, generators, progress)
    found = []
    for i, rng in enumerate(generators):
        sample, radius = _sample(space, plan.max_rows, rng), plan.radius
        if radius is None:
            radius = draw_radius(sample, rng)
            sample = sample.with_radius(radius)
        found += _find_on(sample, radius, plan, [rng], steps(progress, i, i + 1, len(seeds)))
    return found


def _sample(space: Space, size: int, rng: Generator) -> Space:
    if len(space.labels) <= size:
        return space
    return space.take(np.sort(rng.choice(len(space.labels), size, replace=False)))


def _find_on(
    space: Space, radius: float, plan: Plan, generators: list[Generator], progress: Progress
) -> list[Reduct]:
    n = len(generators)
    if plan.measure == "dependency":
        searches = search_by_dependency(
            space, plan.n_candidates, generators, steps(progress, 0, 1, 2)
        )
    else:
        searches = [
            search_by_pairs(space, plan.n_candidates, rng, steps(progress, i, i + 1, 2 * n))
            for i, rng in enumerate(generators)
        ]
    return [
        _finish(space, radius, plan, choices, steps(progress, n + i, n + i + 1, 2 * n))
        for i, choices in enumerate(searches)
    ]


def _finish(
    space: Space, radius: float, plan: Plan, choices: list[Choice], progress: Progress
) -> Reduct:
    features = [choice.feature for choice in choices]
    dependency = float((space.labels == space.labels[0]).all())  # of the empty subset
    if not plan.explain:
        choices, dependency = [], np.nan
    elif choices:
        if np.isnan(choices[-1].dependency):
            shares = dependencies(space, features, steps(progress, 0, 1, 2))
            choices = [c._replace(dependency=d) for c, d in zip(choices, shares, strict=True)]
        dependency = choices[-1].dependency
    if plan.minimal:
        features = remove_redundant(space, features, steps(progress, 1, 2, 2))
    return Reduct(tuple(features), dependency, radius, tuple(choices), len(space.labels))
