"""Which back end runs a game. All give the same results, so the choice is of the fastest that can."""

from collections.abc import Iterable

from evo.compiler.build import Obstacle
from evo.engine.backends.base import Backend
from evo.engine.backends.board import BoardBackend
from evo.engine.backends.compiled.backend import CompiledBackend
from evo.engine.backends.compiled.trial import compiled_game
from evo.engine.backends.lanes import LanesBackend
from evo.engine.backends.python import PythonBackend
from evo.nets.network import Network
from evo.players import Player
from evo.players.bots import Baseline, Bot
from evo.players.handicap import handicap_of
from evo.search.policies import search_of
from evo.search.rules import rules_of
from sims.board import BoardGame
from sims.errors import UserError
from sims.float32.refusals import NotCompilable
from sims.game import Game, RealTimeGame
from sims.outside.game import OutsideGame


def backend_of(game: Game, players: Iterable[Player | None] = (), *, compiled: bool = True) -> Backend:
    """Return a back end on which all of `players` can play. Each call gives one with matches of its own."""
    lanes, players = _lanes_of(game), list(players)
    if game.engine == "python":
        return PythonBackend(game, lanes)
    fastest = lanes or (_compiled(game, players) if compiled else None)
    return fastest if fastest and all(serves(fastest, player) for player in players) else PythonBackend(game)


def serves(backend: Backend, player: Player | None) -> bool:
    """Return whether a player can play on this back end. One that runs in Python needs the game's own objects."""
    if player is None or backend.serves_python:
        return True
    handicap = handicap_of(player)
    if isinstance(handicap.player, Bot):
        return not handicap.delay and backend.bot_routine(handicap.player) is not None
    return isinstance(handicap.player, Network | Baseline) and not search_of(handicap.player, backend.game)


def fits_lanes(game: Game) -> bool:
    """Return whether a real-time game would run in SIMD lanes if it asked for `float32`."""
    if not isinstance(game, RealTimeGame) or isinstance(game, OutsideGame):
        return False
    try:
        LanesBackend(game)
    except NotCompilable:
        return False
    return True


def _lanes_of(game: Game) -> LanesBackend | BoardBackend | None:
    if isinstance(game, RealTimeGame) and game.float32:
        try:
            return LanesBackend(game)
        except NotCompilable as error:
            raise UserError(
                f"{game.name} asks for float32=True, and cannot run in SIMD lanes. {error} "
                "Change that, or leave out float32=True."
            ) from None
    if isinstance(game, BoardGame) and game.encode:
        rules_of(game)  # It refuses a game that leaves anything to chance.
        if game.state_compiles and not (game.margin or game.reward):
            try:
                return BoardBackend(game)
            except NotCompilable:
                return None
    return None


def obstacle_of(game: Game) -> Obstacle | None:
    """Return the first thing that keeps a game's own rules in CPython. Finding its line takes a second or two."""
    return None if isinstance(game, OutsideGame) or _lanes_of(game) else compiled_game(game).obstacle


def _compiled(game: Game, players: Iterable[Player | None]) -> Backend | None:
    if isinstance(game, OutsideGame):
        return None
    bots = [bot for player in players if player and isinstance(bot := handicap_of(player).player, Bot)]
    return CompiledBackend(found) if (found := compiled_game(game, bots)).code else None
