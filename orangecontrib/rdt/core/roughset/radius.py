"""Radii taken from the data."""

from numpy.random import Generator

from .space import Space


def draw_radius(space: Space, rng: Generator) -> float:
    """Return a radius for one search."""
    return float(rng.uniform(0.02, 0.15))
