"""Players as plain data. The arena knows how to run each kind."""

from typing import Any

# A Network, a Bot, a Handicapped player, or one of the board games' players.
Player = Any
