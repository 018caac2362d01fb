"""What a method of training provides. Each module in `evo.training.methods` defines one, as `METHOD`."""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import evo.training.methods
from evo.engine.arena import Arena
from evo.players import Player
from evo.rng import Rng
from evo.training.gauntlet import Gauntlet, PromotionRule, SignificanceRule, Verdict
from evo.training.settings import GauntletSettings, NetworkSettings, Section


@dataclass
class Context:
    """What the loop lends to a method."""

    arena: Arena
    seed: int
    settings: Any  # an instance of the method's `Settings`
    network: NetworkSettings
    gauntlet: GauntletSettings
    opponents: list[Player]  # those that the user asked for
    archive: list[Player] = field(default_factory=list)  # every version; the last is the champion
    generation: int = 0  # how many are done


class Method(ABC):
    """Each generation the loop calls `propose`, runs the gauntlet on the candidates, and calls `update`.

    All chance must come from the streams that it is given, and no schedule may read the clock or the budget.
    """

    Settings: ClassVar[type[Section]]
    network_defaults: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, context: Context):
        self.context = context
        self.arena, self.archive, self.settings = context.arena, context.archive, context.settings
        self.gauntlet = Gauntlet(self.arena, self.archive, self.trial())

    def trial(self) -> PromotionRule:
        """What a candidate must show against each version."""
        return SignificanceRule(self.context.gauntlet)

    @abstractmethod
    def begin(self, start: Player | None, rng: Rng) -> Player:
        """Set up a new run, from the user's `--from` player if there is one, and return version 0."""

    @abstractmethod
    def propose(self, rng: Rng) -> list[Player]:
        """Do a generation's learning, and return candidates for promotion, best first. There may be none."""

    def select(self, candidates: list[Player], rng: Rng) -> Verdict:
        """A learner that needs no gauntlet overrides this."""
        return self.gauntlet.run(candidates, rng)

    def update(self, verdict: Verdict) -> dict[str, Any]:
        """Hear the verdict (a promoted candidate is already in the archive). Returns columns for the metrics log."""
        return {}

    def state(self) -> dict[str, Any]:
        """JSON values and NumPy arrays: with the archive, all that `restore` needs to go on bit for bit."""
        return {}

    def restore(self, state: dict[str, Any]) -> None:  # noqa: B027  (a method may have no state)
        """Take the place of `begin` in a resumed run. The archive is already filled."""


def method_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(evo.training.methods.__path__)]


def method_type(name: str) -> type[Method]:
    method: type[Method] = importlib.import_module(f"evo.training.methods.{name}").METHOD
    return method
