"""The version of the format in which models are pickled."""

from typing import Any

#: Raise this when a pickled attribute changes, and migrate older states in `__setstate__`.
FORMAT_VERSION = 1


def restore(cls: type, version: int) -> Any:
    """Make the object that a pickle fills in. This runs before its contents are read."""
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This model was saved by a newer Orange3-RDT, in format {version}; this version reads "
            f"up to format {FORMAT_VERSION}. Upgrade the add-on to open it."
        )
    return object.__new__(cls)


class Versioned:
    """Pickles with the format version."""

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (type(self), FORMAT_VERSION), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
