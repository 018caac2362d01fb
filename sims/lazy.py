"""A package's public names, imported on first use, so that `evoduel --help` waits for neither NumPy nor Numba."""

import importlib
from collections.abc import Mapping
from typing import Any


def look_up(package: str, homes: Mapping[str, str], name: str) -> Any:
    """For a package's `__getattr__`. A home is "module:attribute", or a module alone."""
    if name not in homes:
        raise AttributeError(f"module '{package}' has no attribute '{name}'")
    module, _, attribute = homes[name].partition(":")
    home = importlib.import_module(module)
    return getattr(home, attribute) if attribute else home
