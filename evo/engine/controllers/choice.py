"""From a player to its controller."""

from evo.engine.backends.base import MatchView
from evo.engine.controllers.board_players import BoardBot, MatchboxController, search_controller
from evo.engine.controllers.bots import PythonBot
from evo.engine.controllers.controller import Controller as Controller
from evo.engine.controllers.float32_bots import compiled_bot
from evo.engine.controllers.handicaps import with_handicaps as with_handicaps
from evo.engine.controllers.in_python import PythonController
from evo.engine.controllers.networks import baseline_controller, network_controller, random_move_controller
from evo.jit.compiling import Routine
from evo.nets.network import Network
from evo.players import Player
from evo.players.bots import Baseline, Bot
from evo.players.handicap import Handicapped, handicap_of
from evo.players.matchbox import Matchbox
from evo.search.policies import search_of
from evo.search.symmetry import as_played
from sims.board import BoardGame
from sims.errors import UserError
from sims.game import Game


def controller_of(player: Player, game: Game, view: MatchView | None = None, *, plain: bool = False) -> Controller:
    """Return the routine that plays for `player`. With `plain`, a bot runs as Python even if it compiles.

    `view` is the back end that runs the matches. Without one, a player has only the rows of its side.
    """
    handicap = handicap_of(player)
    inner = _unhandicapped(handicap, game, view or MatchView(), plain)
    return with_handicaps(inner, game, handicap.delay, handicap.hold, handicap.mistakes, handicap.lapses)


def _unhandicapped(handicap: Handicapped, game: Game, view: MatchView, plain: bool) -> Controller:
    match player := search_of(handicap.player, game) or handicap.player:
        case Network():
            return network_controller(as_played(player, game), game, handicap.temperature)
        case Baseline(random=True) if isinstance(game, BoardGame):
            return random_move_controller(game)
        case Baseline():
            return baseline_controller(game, player.random)
        case Bot() if not (plain or handicap.delay) and (address := view.bot_routine(player)):
            return Controller(address, owns=view)
        case Bot() if not isinstance(game, BoardGame):
            compiled = compiled_bot(player, game) if game.float32 and not plain else []
            if isinstance(compiled, Routine):
                return Controller(compiled.address)
            return _called_back(PythonBot(player, game, view, handicap.delay, compiled))
    if not isinstance(game, BoardGame):
        raise UserError(f"{type(player).__name__} players need a board game, and {game.name} is a real-time game.")
    if handicap.delay:
        raise UserError(f"In {game.name} only a network that rates moves can have a delay. Others read the position.")
    if isinstance(player, Bot):
        return _called_back(BoardBot(player, game, view))
    if isinstance(player, Matchbox):
        return _called_back(MatchboxController(player, game, view))
    return _called_back(search_controller(player, game, view))


def _called_back(controller: PythonController) -> Controller:
    return Controller(controller.callback.address, plain=controller)
