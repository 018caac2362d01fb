"""Two-player games, and the contracts that a game of your own fills in. The names here are public; see docs/api.md."""

from typing import TYPE_CHECKING, Any

from sims.lazy import look_up

if TYPE_CHECKING:  # the same names, for editors and type checkers
    from sims import math as math
    from sims import outside as outside
    from sims import shapes as shapes
    from sims import zoo as zoo
    from sims.board import BoardGame as BoardGame
    from sims.board import BoardRules as BoardRules
    from sims.board import Symmetry as Symmetry
    from sims.boardmatch import BoardMatch as BoardMatch
    from sims.catalog import load_game as load_game
    from sims.draws import chance as chance
    from sims.draws import uniform as uniform
    from sims.encoding import Mirror as Mirror
    from sims.game import DRAW as DRAW
    from sims.game import FIRST_WINS as FIRST_WINS
    from sims.game import PLAYING as PLAYING
    from sims.game import SECOND_WINS as SECOND_WINS
    from sims.game import RealTimeGame as RealTimeGame
    from sims.match import PlainMatch as PlainMatch
    from sims.observations import AtMost as AtMost

_HOMES = {
    "RealTimeGame": "sims.game:RealTimeGame",
    "Mirror": "sims.encoding:Mirror",
    "AtMost": "sims.observations:AtMost",
    "PLAYING": "sims.game:PLAYING",
    "FIRST_WINS": "sims.game:FIRST_WINS",
    "SECOND_WINS": "sims.game:SECOND_WINS",
    "DRAW": "sims.game:DRAW",
    "BoardGame": "sims.board:BoardGame",
    "BoardRules": "sims.board:BoardRules",
    "Symmetry": "sims.board:Symmetry",
    "chance": "sims.draws:chance",
    "uniform": "sims.draws:uniform",
    "load_game": "sims.catalog:load_game",
    "PlainMatch": "sims.match:PlainMatch",
    "BoardMatch": "sims.boardmatch:BoardMatch",
    "math": "sims.math",
    "outside": "sims.outside",
    "shapes": "sims.shapes",
    "zoo": "sims.zoo",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    return look_up(__name__, _HOMES, name)


def __dir__() -> list[str]:
    return __all__
