"""Small entry points that belong to no other module."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evo.engine.board.duel import BoardDuel
from evo.engine.realtime.duel import Duel
from evo.evaluation.scores import start_of
from evo.loading.players import GameLike, NamedPlayer, load_players, single
from evo.store.files import check_writable
from evo.store.games import GameStamp
from evo.store.players import SavedPlayer, write_player
from sims.game import RealTimeGame


def load(player: Any, *, game: GameLike = None) -> NamedPlayer:
    """Load a player once, to pass it wherever a spelling goes."""
    return load_players([single(player)], game).named_players[0]


def save(player: Any, path: str | Path, *, game: GameLike = None) -> None:
    """Write a trained player, such as "runs/a@12", as one .safetensors file."""
    chosen, (named,) = loaded = load_players([single(player)], game)
    check_writable(Path(path), loaded.files)
    write_player(Path(path), SavedPlayer(named.player, GameStamp.of(chosen), named.origin))


def duel(
    first: Any, second: Any, *, seed: int = 0, match: int = 0, game: GameLike = None,
    rules: Mapping[str, Any] | None = None,
) -> Duel | BoardDuel:  # fmt: skip
    """Match number `match` of `evaluate(first, second, seed=seed)`, to step or trace. Odd matches swap the seats."""
    chosen, named_players = load_players([single(first), single(second)], game, rules)
    seats = [named.player for named in named_players][:: -1 if match % 2 else 1]
    kind: Any = Duel if isinstance(chosen, RealTimeGame) else BoardDuel
    played: Duel | BoardDuel = kind(chosen, seats[0], seats[1], start_of(seed, match))
    return played
