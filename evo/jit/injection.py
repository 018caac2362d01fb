"""A placeholder for the functions that a template calls, which differ from one kernel to the next."""

from typing import Any


def injected(*_: object) -> Any:
    """Stands for a function that `Templates` puts in a template's globals before it is compiled."""
    raise NotImplementedError
