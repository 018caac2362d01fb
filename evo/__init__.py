"""Fast self-play training of opponents for two-player games. The names here are the public API; see docs/api.md."""

from evo.version import VERSION as __version__

# Not from `typing`: until this module is imported, the command cannot catch Ctrl-C.
TYPE_CHECKING = False
if TYPE_CHECKING:  # the same names, for editors and type checkers
    from typing import Any

    from evo.api import duel as duel
    from evo.api import load as load
    from evo.api import save as save
    from evo.authoring.checks import check as check
    from evo.authoring.policies import policy as policy
    from evo.authoring.templates import new as new
    from evo.evaluation.analysis import analyze as analyze
    from evo.evaluation.bench import bench as bench
    from evo.evaluation.exploits import exploit as exploit
    from evo.evaluation.scores import evaluate as evaluate
    from evo.evaluation.tournaments import tournament as tournament
    from evo.exporting.launch import export as export
    from evo.reporting.cast.launch import roster as roster
    from evo.reporting.figures import figures as figures
    from evo.reporting.page import report as report
    from evo.store.runs import open_run
    from evo.training.launch import resume as resume
    from evo.training.launch import train as train
    from evo.training.methods.neat.genomes import from_genome as from_genome
    from evo.training.methods.neat.genomes import to_genome as to_genome
    from evo.viewer.launch import play as play
    from evo.viewer.launch import replay as replay
    from evo.viewer.launch import watch as watch
    from sims.errors import UserError as UserError

    info = open_run

_HOMES = {
    "train": "evo.training.launch:train",
    "resume": "evo.training.launch:resume",
    "roster": "evo.reporting.cast.launch:roster",
    "info": "evo.store.runs:open_run",
    "evaluate": "evo.evaluation.scores:evaluate",
    "tournament": "evo.evaluation.tournaments:tournament",
    "exploit": "evo.evaluation.exploits:exploit",
    "bench": "evo.evaluation.bench:bench",
    "report": "evo.reporting.page:report",
    "figures": "evo.reporting.figures:figures",
    "analyze": "evo.evaluation.analysis:analyze",
    "watch": "evo.viewer.launch:watch",
    "play": "evo.viewer.launch:play",
    "replay": "evo.viewer.launch:replay",
    "export": "evo.exporting.launch:export",
    "new": "evo.authoring.templates:new",
    "check": "evo.authoring.checks:check",
    "from_genome": "evo.training.methods.neat.genomes:from_genome",
    "to_genome": "evo.training.methods.neat.genomes:to_genome",
    "policy": "evo.authoring.policies:policy",
    "load": "evo.api:load",
    "save": "evo.api:save",
    "duel": "evo.api:duel",
    "UserError": "sims.errors:UserError",
}
__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> "Any":
    from sims.lazy import look_up

    return look_up(__name__, _HOMES, name)


def __dir__() -> list[str]:
    return __all__
