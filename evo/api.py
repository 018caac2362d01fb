"""Small entry points that belong to no other module."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evo.arena.duel import Duel
from evo.boards.duel import BoardDuel
from evo.judge.evaluation import start_of
from evo.lineup.entrants import Entrant, GameLike, lineup, single
from evo.store.games import GameStamp
from evo.store.players import SavedPlayer, write_player
from sims.game import RealTimeGame


def load(player: Any, *, game: GameLike = None) -> Entrant:
    """Load a player once, to pass it wherever a spelling goes."""
    return lineup([single(player)], game).entrants[0]


def save(player: Any, path: str | Path, *, game: GameLike = None) -> None:
    """Write a trained player, such as "runs/a@12", as one .safetensors file."""
    chosen, (entrant,) = lineup([single(player)], game)
    write_player(Path(path), SavedPlayer(entrant.player, GameStamp.of(chosen), entrant.origin))


def duel(
    first: Any, second: Any, *, seed: int = 0, match: int = 0, game: GameLike = None,
    rules: Mapping[str, Any] | None = None,
) -> Duel | BoardDuel:  # fmt: skip
    """Match number `match` of `evaluate(first, second, seed=seed)`, to step or trace. Odd matches swap the seats."""
    chosen, entrants = lineup([single(first), single(second)], game, rules)
    seats = [entrant.player for entrant in entrants][:: -1 if match % 2 else 1]
    kind: Any = Duel if isinstance(chosen, RealTimeGame) else BoardDuel
    played: Duel | BoardDuel = kind(chosen, seats[0], seats[1], start_of(seed, match))
    return played
