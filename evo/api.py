"""Small entry points that belong to no other module."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from evo.engine.board_duel import BoardDuel
from evo.engine.duel import Duel
from evo.evaluation.scores import start_of
from evo.loading.named import NamedPlayer
from evo.loading.players import PlayerLike, Rules, load_players, single
from evo.store.files import check_writable
from evo.store.games import GameLike
from evo.store.outputs import Output
from evo.store.players import save_player
from sims.board import BoardGame
from sims.game import RealTimeGame


def load(player: PlayerLike, *, game: GameLike = None, rules: Rules = None) -> NamedPlayer:
    """Load a player once, to pass it wherever a player goes. It remembers its game."""
    chosen, (named,) = load_players([single(player)], game, rules, plays=False)
    return named if game is None and rules is None and named.stamp is None else replace(named, game=chosen)


def save(
    player: PlayerLike, path: str | Path, *, game: GameLike = None, rules: Rules = None, force: bool = False
) -> None:
    """Write a trained player, such as "runs/a@12" or "runs/a:difficulty=0.2", as one .safetensors file."""
    check_writable(Path(path))
    chosen, (named,) = loaded = load_players([single(player)], game, rules, plays=False)
    save_player(Output(path, "save", force=force, inputs=loaded.files), named.saved(chosen))


def duel(
    first: PlayerLike,
    second: PlayerLike,
    *,
    seed: int = 0,
    match: int = 0,
    game: GameLike = None,
    rules: Rules = None,
    engine: str | None = None,
) -> Duel | BoardDuel:
    """Return match number `match` of `evaluate(first, second, seed=seed)`, to step or trace. Odd ones swap seats."""
    chosen, players = load_players([single(first), single(second)], game, rules, engine=engine)
    one, other = (named.player for named in players[:: -1 if match % 2 else 1])
    if isinstance(chosen, RealTimeGame):
        return Duel(chosen, one, other, start_of(seed, match))
    return BoardDuel(cast(BoardGame, chosen), one, other, start_of(seed, match))
