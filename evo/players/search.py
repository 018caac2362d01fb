"""Players that search a board game's tree."""

import math
from dataclasses import dataclass

import numpy as np

from evo.nets.network import Network, Node, Topology
from sims.board import MAX_PLIES, BoardGame
from sims.errors import UserError, choose

FINAL_MOVES = ("max", "robust", "max-robust", "secure")
DEFAULT_SIMULATIONS = 1000
MAX_SIMULATIONS = 500_000_000
MAX_SECONDS = 3600
MAX_TREE_BYTES = 256 * 2**20  # for each thread; a full tree stops growing, and the search goes on

_WITHOUT_SECRETS = (
    "Give the game `redeal(rules, state, seat)`, which draws again what that seat cannot see, and use mcts. "
    "If it has no secrets, give it hidden=False."
)


@dataclass(frozen=True, eq=False)
class Minimax:
    """A search `depth` moves deep, or to the end. With `prunes` it is alpha-beta: the same moves from fewer nodes."""

    depth: int | None = None
    evaluation: Network | None = None  # in place of the game's own
    prunes: bool = False

    def __post_init__(self) -> None:
        if self.depth is not None and not 1 <= self.depth <= MAX_PLIES:
            raise UserError(
                f"depth must be from 1 to {MAX_PLIES}, not {self.depth}. Leave it out to search to the end."
            )
        if self.evaluation is not None and self.depth is None:
            raise UserError("eval needs a depth, as a search to the end evaluates nothing.")

    def check(self, game: BoardGame) -> None:
        if game.hidden:
            instead = "Use mcts, which guesses with `redeal`." if game.redeal else _WITHOUT_SECRETS
            raise UserError(f"Minimax would see both seats' secrets in {game.name}. {instead}")
        if self.evaluation is not None and len(self.evaluation.topology.outputs) != 1:
            raise UserError(
                "eval needs a network that rates positions, and this one rates only moves. Train one with "
                "--method ppo, or by evolution with --set rules.lookahead=2"
            )


@dataclass(frozen=True, eq=False)
class Mcts:
    """Monte Carlo tree search, for `simulations` or `seconds`, whichever ends first. One of them must be given."""

    simulations: int | None = DEFAULT_SIMULATIONS
    seconds: float | None = None
    c: float = math.sqrt(2)
    final: str = "robust"
    cap: int | None = None  # the most simulations that max-robust may take (default: twice its budget)
    prior: Network | None = None  # with an output for each move, and perhaps one more: see `with_value`

    def __post_init__(self) -> None:
        object.__setattr__(self, "final", choose("final move", self.final.replace("_", "-"), FINAL_MOVES))
        only_timed = self.simulations is None and self.seconds is not None
        if not only_timed and not 1 <= (self.simulations or 0) <= MAX_SIMULATIONS:
            raise UserError(f"sims must be from 1 to {MAX_SIMULATIONS:,}, not {self.simulations}.")
        if self.seconds is not None and not 0 < self.seconds <= MAX_SECONDS:
            raise UserError(f"seconds must be above 0 and at most {MAX_SECONDS}, not {self.seconds}.")
        if not 0 <= self.c <= 1000:
            raise UserError(f"c must be from 0 to 1000, not {self.c}.")
        if self.cap is not None and self.final != "max-robust":
            raise UserError("cap is for final=max-robust.")
        if self.cap is not None and not (self.simulations or 1) <= self.cap <= 2 * MAX_SIMULATIONS:
            raise UserError(f"cap must be from sims to {2 * MAX_SIMULATIONS:,}, not {self.cap}.")

    def check(self, game: BoardGame) -> None:
        if game.hidden and not game.redeal:
            raise UserError(f"A search would see both seats' secrets in {game.name}. {_WITHOUT_SECRETS}")


def with_value(network: Network, value: np.ndarray, *, alone: bool = False) -> Network:
    """Return the network with a last output, or that `alone`, for the worth of a position to the seat that sees it.

    `value` has a weight for each of the network's values, and then a bias. The worth runs from -1 to 1.
    """
    old = network.topology
    if value.shape != (old.values + 1,):
        raise UserError("The value that was saved with this network does not fit it.")
    sources, count = np.flatnonzero(value[:-1]), len(old.nodes)
    nodes = (*old.nodes, Node(tuple(sources.tolist()), "identity"))
    topology = Topology(old.inputs, nodes, (*(() if alone else old.outputs), old.values))
    biases, weights = network.parameters[:count], network.parameters[count:]
    return Network(topology, np.concatenate([biases, value[-1:], weights, value[sources]]))


def has_value(network: Network, game: BoardGame) -> bool:
    return len(network.topology.outputs) == game.moves + 1


def check_network(network: Network, game: BoardGame) -> None:
    """Refuse a network that cannot guide a search of the game."""
    topology = network.topology
    inputs, outputs = topology.inputs, len(topology.outputs)
    if topology.memory:
        raise UserError("A network with memory cannot guide a search, which jumps from one position to another.")
    if inputs != game.inputs or outputs not in (1, game.moves, game.moves + 1):
        raise UserError(
            f"A network with {inputs} inputs and {outputs} outputs cannot play {game.name}, which needs "
            f"{game.inputs} inputs, and {game.moves} outputs to rate moves or 1 to rate positions."
        )
