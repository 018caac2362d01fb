"""A board game's functions as routines that the searches and the engine call by address."""

import functools
from collections.abc import Callable

from evo.engine.board import game_kernels, scheduler
from evo.engine.board.intrinsics import templates_of
from evo.jit.compiling import rewriter
from sims.board import BoardGame, State
from sims.boardmatch import opener
from sims.compiler import records
from sims.compiler.rewrite import NotCompilable


class Rules:
    """The address of each routine, which is compiled when it is first used."""

    def __init__(self, game: BoardGame):
        self.game = game

    @functools.cached_property
    def expand(self) -> int:
        return self._routine(game_kernels.expand, "legal", "play", "outcome", "order", "key")

    @functools.cached_property
    def rate(self) -> int:
        return self._routine(game_kernels.rate, "evaluate")

    @functools.cached_property
    def playout(self) -> int:
        return self._routine(game_kernels.playout, "legal", "play", "outcome")

    @functools.cached_property
    def encode(self) -> int:
        return self._routine(game_kernels.encode_states, "encode")

    @functools.cached_property
    def choose_highest(self) -> int:
        return self._routine(game_kernels.choose_highest, "legal")

    @functools.cached_property
    def play_batch(self) -> int:
        return self._routine(scheduler.play_batch, "start", "play", "outcome", "opening_move")

    def _routine(self, template: Callable[[int, int, int], int], *roles: str) -> int:
        """Return the address of a template, with the game's sizes and these of its functions as its globals."""
        game, copies = self.game, rewriter(narrow=False, checked=True)
        functions = {role: opener(game) if role == "opening_move" else getattr(game, role) or _zero for role in roles}
        # Rule constants are read at run time, so the machine code holds for all their values.
        constants = {
            "RULES": type(game.rules)(*(kind() for kind in records.field_types(type(game.rules)).values())),
            "STATE": records.blank(game.state),
            "MOVES": game.moves,
            "FEATURES": game.features,
            "STATE_BYTES": 8 * records.size(game.state),
            "HAS_KEY": game.key is not None,
        }
        try:
            injected = {role: copies.function(function) for role, function in functions.items()}
            key = f"{copies.fingerprint}{roles}{constants}"
            return templates_of(template.__module__, key, **injected, **constants).routine(template).address
        except NotCompilable as error:
            raise NotCompilable(f"The game {game.name} does not compile. {error}") from error


@functools.lru_cache(maxsize=64)
def rules_of(game: BoardGame) -> Rules:
    return Rules(game)


def routine(game: BoardGame, name: str) -> int:
    return rules_of(game).rate


def _zero(rules: object, state: State, move: int = 0) -> int:
    """Stand in for a function that the game leaves out."""
    return 0
