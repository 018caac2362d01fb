"""Functions that are written out for one game, because they run in every step."""

import hashlib
import linecache
from collections.abc import Callable
from typing import Any


def defined(source: str, namespace: dict[str, Any]) -> Callable[..., Any]:
    """Return the one function that `source` defines. `inspect` finds its source, so the compiler can take it."""
    name = f"<evoduel {hashlib.sha256(source.encode()).hexdigest()[:16]}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), namespace)
    function: Callable[..., Any] = namespace[source.removeprefix("def ").partition("(")[0]]
    return function
