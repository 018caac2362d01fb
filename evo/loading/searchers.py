"""The specs of search players, such as `alphabeta:depth=4,eval=runs/a` and `mcts:sims=1000,final=secure`."""

from dataclasses import replace

import numpy as np

from evo.loading.specs import PlayerSpec, typed_options
from evo.nets.network import Network
from evo.players.search import DEFAULT_SIMULATIONS, Mcts, Minimax, with_value
from evo.store.documents import Tree
from sims.errors import UserError, notice

_MINIMAX_OPTIONS: dict[str, type] = {"depth": int, "eval": str}
SEARCHERS: dict[str, dict[str, type]] = {
    "minimax": _MINIMAX_OPTIONS,
    "alphabeta": _MINIMAX_OPTIONS,
    "mcts": {"sims": int, "seconds": float, "c": float, "final": str, "cap": int, "prior": str},
}


def searcher(spec: PlayerSpec) -> tuple[Minimax | Mcts, str | None]:
    """Return the player without its network, and the spec of that network."""
    name = spec.source.lower()
    options: Tree = typed_options(spec, SEARCHERS[name])
    network = options.pop("prior" if name == "mcts" else "eval", None)
    try:
        if name != "mcts":
            return Minimax(options.get("depth"), prunes=name == "alphabeta"), network
        player = Mcts(options.pop("sims", None if "seconds" in options else DEFAULT_SIMULATIONS), **options)
    except UserError as error:
        raise UserError(f"In '{spec.text}': {error}") from None
    if player.seconds:
        notice(f"'{spec.text}' has a time budget, so its matches are not reproducible. With sims=N they are.")
    return player, network


def with_network(player: Minimax | Mcts, network: Network, learner: Tree | None = None) -> Minimax | Mcts:
    """Return the search with this network, and with the value that training kept beside it, if any."""
    if learner and "value" in learner and not network.topology.memory:
        network = with_value(network, np.asarray(learner["value"]), alone=isinstance(player, Minimax))
    return replace(player, prior=network) if isinstance(player, Mcts) else replace(player, evaluation=network)


def canonical(player: Minimax | Mcts) -> str:
    """Return the one spec of a search player, its network aside."""
    options: dict[str, object]
    if isinstance(player, Minimax):
        name, options = "alphabeta" if player.prunes else "minimax", {"depth": player.depth}
    else:
        name, options = "mcts", {"sims": player.simulations, "seconds": player.seconds, "c": player.c}
        options |= {"final": player.final, "cap": player.cap}
    listed = ",".join(f"{key}={value}" for key, value in options.items() if value is not None)
    return f"{name}:{listed}" if listed else name
