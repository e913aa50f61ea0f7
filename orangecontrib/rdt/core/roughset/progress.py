"""Progress of work that goes in steps."""

from ..dataset import Progress


def steps(progress: Progress, start: float, end: float, total: float = 1) -> Progress:
    """Return the progress of the work from step `start` to step `end`, out of `total` steps."""
    return lambda share: progress((start + share * (end - start)) / total)
