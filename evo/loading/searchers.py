"""The spellings of search players, such as `alphabeta:depth=4,eval=runs/a` and `mcts:sims=1000,final=secure`."""

from dataclasses import replace
from typing import Any

from evo.loading.specs import PlayerSpec, typed_options
from evo.nets.network import Network
from evo.players import Player
from evo.players.search import DEFAULT_SIMULATIONS, Mcts, Minimax
from sims.errors import UserError, notice

_MINIMAX_OPTIONS: dict[str, type] = {"depth": int, "eval": str}
SEARCHERS: dict[str, dict[str, type]] = {
    "minimax": _MINIMAX_OPTIONS,
    "alphabeta": _MINIMAX_OPTIONS,
    "mcts": {"sims": int, "seconds": float, "c": float, "final": str, "cap": int, "prior": str},
}


def searcher(spelling: PlayerSpec) -> tuple[Player, str | None]:
    """The player without its network, and the spelling of that network."""
    name = spelling.source.lower()
    options: Any = typed_options(spelling, SEARCHERS[name])
    network = options.pop("prior" if name == "mcts" else "eval", None)
    try:
        if name != "mcts":
            return Minimax(options.get("depth"), prunes=name == "alphabeta"), network
        player = Mcts(options.pop("sims", None if "seconds" in options else DEFAULT_SIMULATIONS), **options)
    except UserError as error:
        raise UserError(f"In '{spelling.text}': {error}") from None
    if player.seconds:
        notice(f"'{spelling.text}' has a time budget, so its matches are not reproducible. With sims=N they are.")
    return player, network


def with_network(player: Player, network: Any, spelling: PlayerSpec) -> Player:
    if not isinstance(network, Network):
        raise UserError(f"In '{spelling.text}', the search needs a trained network: a run or a saved player.")
    return replace(player, prior=network) if isinstance(player, Mcts) else replace(player, evaluation=network)


def canonical(player: Minimax | Mcts) -> str:
    """The one spelling of a search player, its network aside."""
    options: dict[str, Any]
    if isinstance(player, Minimax):
        name, options = "alphabeta" if player.prunes else "minimax", {"depth": player.depth}
    else:
        name, options = "mcts", {"sims": player.simulations, "seconds": player.seconds, "c": player.c}
        options |= {"final": player.final, "cap": player.cap}
    listed = ",".join(f"{key}={value}" for key, value in options.items() if value is not None)
    return f"{name}:{listed}" if listed else name
