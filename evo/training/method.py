"""What a method of training provides. Each module in `evo.training.methods` defines one, as `METHOD`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from evo.engine.arena import Arena
from evo.players import Player
from evo.rng import Rng
from evo.store.documents import Tree as Tree
from evo.training.baselines import BASELINES
from evo.training.gauntlet import Gauntlet, PromotionRule, SignificanceRule, Verdict
from evo.training.settings import GauntletSettings, NetworkSettings, Section
from sims.game import Game

Trained = TypeVar("Trained", bound=Player)  # the kind of player that a method makes
Own = TypeVar("Own", bound=Section)  # its own section of the config


@dataclass
class Context(Generic[Trained, Own]):
    """What the loop lends to a method."""

    arena: Arena
    seed: int
    settings: Own
    network: NetworkSettings
    gauntlet: GauntletSettings
    opponents: list[Player]  # those that the user asked for
    archive: list[Trained] = field(default_factory=list)  # every version; the last is the champion
    generation: int = 0  # how many are done
    start_learner: Tree | None = None  # what `learner_state` gave for the `--from` player


class Method(ABC, Generic[Trained, Own]):
    """Each generation the loop calls `propose`, `select` and `update`.

    All chance must come from the generators that it is given, and no schedule may read the clock or the budget.
    """

    Settings: ClassVar[type[Section]]
    network_defaults: ClassVar[Mapping[str, object]] = {}
    kernels: ClassVar[Sequence[Callable[[], object]]] = ()  # what a second core can compile while the game compiles
    spars: ClassVar[bool] = False  # whether it has a pool, and so can train against a baseline that it has forgotten

    def __init__(self, context: Context[Trained, Own]):
        self.context = context
        self.arena, self.archive, self.settings = context.arena, context.archive, context.settings
        self.gauntlet = Gauntlet(
            self.arena, self.archive, self.promotion_rule(), self.spars and context.gauntlet.baselines
        )

    @classmethod
    def defaults_for(cls, game: Game) -> Mapping[str, object]:
        """Return dotted settings whose defaults depend on the game. A run stores the values, like any others."""
        return {}

    def promotion_rule(self) -> PromotionRule:
        """Return what a candidate must show against each version."""
        return SignificanceRule(self.context.gauntlet)

    @abstractmethod
    def begin(self, start: Player | None, rng: Rng) -> Trained:
        """Set up a new run, from the user's `--from` player if there is one, and return version 0."""

    @abstractmethod
    def propose(self, rng: Rng) -> Sequence[Trained]:
        """Do a generation's learning, and return candidates for promotion, best first. There may be none."""

    def select(self, candidates: Sequence[Trained], rng: Rng) -> Verdict:
        """Return the gauntlet's verdict. A learner that needs no gauntlet overrides this."""
        return self.gauntlet.run(candidates, rng)

    def update(self, verdict: Verdict) -> Tree:
        """Take in the verdict, and return columns for the metrics log. A promoted candidate is already archived."""
        return {}

    def learner_state(self, player: Player) -> Tree | None:
        """Return what to save with a version that was just promoted, so that a run can go on from it with no loss."""
        return None

    def baselines_met(self) -> list[str]:
        """Return the names of the built-in players that take part in training, or in picking the champion."""
        return list(BASELINES) if self.gauntlet.record else []

    def state(self) -> Tree:
        """Return all that `restore` needs, besides the archive, to go on bit for bit."""
        return {}

    def restore(self, state: Tree) -> None:
        """Take the place of `begin` in a resumed run. The archive is already filled."""


AnyMethod = Method[Any, Any]
