"""Making a real-time player easier."""

from dataclasses import dataclass

from evo.players import Player
from sims.errors import UserError

MAX_DELAY = 600


@dataclass(frozen=True, eq=False)
class Handicapped:
    """`player`, seeing the world `delay` steps late and pressing at random on a share `mistakes` of the steps.

    Until `delay` steps have passed it sees the start. A step is a mistake when `noise < mistakes`, and the buttons
    are then `sims.draws.random_button(noise, button)`.
    """

    player: Player
    delay: int = 0
    mistakes: float = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.delay, int) or not 0 <= self.delay <= MAX_DELAY:
            raise UserError(f"delay must be a whole number of steps from 0 to {MAX_DELAY}, not {self.delay}.")
        if not 0 <= self.mistakes <= 1:
            raise UserError(f"mistakes must be a share from 0 to 1, not {self.mistakes}.")


def unhandicapped(player: Player) -> Player:
    """The player at full strength, which may be the one given."""
    return player.player if isinstance(player, Handicapped) else player
