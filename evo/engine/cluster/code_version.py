"""Only the very same evoduel is sure to give the same bits, so a worker with any other is refused."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from evo.version import VERSION


@functools.cache
def source_hash() -> str:
    """Tells apart two checkouts with one version number."""
    root = Path(__file__).parents[3]
    names = sorted(file.relative_to(root).as_posix() for top in ("evo", "sims") for file in (root / top).rglob("*.py"))
    return hashlib.sha256("\0".join((root / name).read_text("utf-8") for name in names).encode()).hexdigest()[:8]


def checked_task() -> Callable[..., Any]:
    """The function that workers run: it serves a request, if given one, or returns why the worker is refused.

    Being a closure, it travels as code, and so it runs on a worker with any evoduel or none.
    """
    version, source = VERSION, source_hash()

    def fault() -> str | None:
        try:
            import evo

            if evo.__version__ != version:
                return f"has evoduel {evo.__version__}, and this is {version}"
            from evo.engine.cluster.code_version import source_hash as own_source
        except (ImportError, AttributeError):
            return f"cannot import evoduel {version}"
        return None if own_source() == source else f"has evoduel {version} with other source code than here"

    def evoduel(*request: bytes, dask_worker: Any = None) -> bytes | str | None:
        if found := fault():
            from distributed import get_worker

            worker = dask_worker or get_worker()
            name = "" if worker.name == worker.address else f"'{worker.name}' at "
            return f"The worker {name}{worker.address} {found}. Install the same evoduel there, or stop that worker."
        if not request:
            return None
        from evo.engine.cluster.worker import serve

        return serve(b"".join(request))

    return evoduel
