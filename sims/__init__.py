"""Two-player games, and the contracts that a game of your own fills in."""

from sims import zoo
from sims.board import BoardGame, BoardRules
from sims.draws import chance, uniform
from sims.game import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, Mirror, RealTimeGame

__all__ = [
    "DRAW", "FIRST_WINS", "PLAYING", "SECOND_WINS", "BoardGame", "BoardRules", "Mirror", "RealTimeGame", "chance",
    "uniform", "zoo",
]  # fmt: skip
