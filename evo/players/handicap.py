"""Making a player easier."""

from dataclasses import dataclass

from evo.nets.network import Network, check_steps
from evo.players.bots import Baseline, Bot
from evo.players.matchbox import Matchbox
from evo.players.search import Mcts, Minimax
from sims.errors import UserError
from sims.game import Game, RealTimeGame

MAX_TEMPERATURE = 1000

Unhandicapped = Network | Bot | Baseline | Matchbox | Minimax | Mcts


@dataclass(frozen=True, eq=False)
class Handicapped:
    """`player`, seeing the world `delay` steps late and deciding in every step whose number `hold` divides.

    These two take the place of those that a network was trained with. Until `delay` steps have passed it sees the
    start. A decision is a mistake when `noise < mistakes`, and is then what `random` would do. `temperature`
    multiplies the noise of a network that draws its actions. A decision begins a lapse when `1 - noise < lapses`:
    it and the others of the next `lapse_steps` steps are what `idle` would do.
    """

    player: Unhandicapped
    delay: int = 0
    mistakes: float = 0.0
    hold: int = 1
    temperature: float = 1.0
    lapses: float = 0.0

    def __post_init__(self) -> None:
        check_steps(self.delay, self.hold)
        for name, share in (("mistakes", self.mistakes), ("lapses", self.lapses)):
            if not 0 <= share <= 1:
                raise UserError(f"{name} must be a share from 0 to 1, not {share}.")
        if not 0 <= self.temperature <= MAX_TEMPERATURE:
            raise UserError(f"temperature must be from 0 to {MAX_TEMPERATURE}, not {self.temperature}.")


def lapse_steps(game: Game) -> int:
    """Return how long a lapse lasts: a second, or one turn."""
    return max(1, round(game.steps_per_second)) if isinstance(game, RealTimeGame) else 1


def handicap_of(player: Unhandicapped | Handicapped) -> Handicapped:
    """Return the same player with its handicaps spelt out, those that it was trained with included."""
    if isinstance(player, Network):
        return Handicapped(player, delay=player.topology.delay, hold=player.topology.hold)
    if isinstance(player, Bot):
        return Handicapped(player, delay=player.timing[0], hold=player.timing[1])
    return player if isinstance(player, Handicapped) else Handicapped(player)


def unhandicapped(player: Unhandicapped | Handicapped) -> Unhandicapped:
    """Return the player at full strength, which may be the one given."""
    return player.player if isinstance(player, Handicapped) else player
