"""Fast self-play neuroevolution for two-player games. The names here are the public API; see docs/api.md."""

import importlib
from typing import Any

from evo.version import VERSION as __version__

# Imported on first use, so that `evoduel --help` does not wait for Numba.
_HOMES = {
    "train": "evo.training.launch:train",
    "resume": "evo.training.launch:resume",
    "info": "evo.store.runs:open_run",
    "evaluate": "evo.judge.evaluation:evaluate",
    "tournament": "evo.judge.tournaments:tournament",
    "exploit": "evo.judge.exploits:exploit",
    "bench": "evo.judge.bench:bench",
    "report": "evo.reporting.page:report",
    "figures": "evo.reporting.figures:figures",
    "analyze": "evo.judge.analysis:analyze",
    "watch": "evo.viewer.launch:watch",
    "play": "evo.viewer.launch:play",
    "replay": "evo.viewer.launch:replay",
    "export": "evo.exporting.launch:export",
    "new": "evo.authoring.templates:new",
    "check": "evo.authoring.checks:check",
    "from_genome": "evo.neat.genomes:from_genome",
    "to_genome": "evo.neat.genomes:to_genome",
    "policy": "evo.authoring.policies:policy",
    "load": "evo.api:load",
    "save": "evo.api:save",
    "duel": "evo.api:duel",
    "UserError": "sims.errors:UserError",
}
__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evo' has no attribute '{name}'")
    module, _, attribute = _HOMES[name].partition(":")
    return getattr(importlib.import_module(module), attribute)


def __dir__() -> list[str]:
    return __all__
