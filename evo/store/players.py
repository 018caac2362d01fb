"""Saved players."""

import functools
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from evo.nets.network import Network, Node, Topology, check_size
from evo.players import Player
from evo.players.bots import Baseline, Bot
from evo.players.handicap import Handicapped, unhandicapped
from evo.players.matchbox import Matchbox
from evo.players.search import Mcts, Minimax
from evo.store.documents import Tree, encode_document, tree_hash, well_formed
from evo.store.games import GameStamp
from evo.store.migration import read_migrated
from evo.store.outputs import Output
from sims.errors import UserError

# Left out at their defaults. Stored runs and replays know a network by the hash of its tree, which must not change.
_OPTIONAL = {"memory": 0, "delay": 0, "hold": 1, "temperatures": ()}
_HOLDERS: dict[str, Callable[..., Player]] = {"minimax": Minimax, "mcts": Mcts, "handicapped": Handicapped}


@dataclass(frozen=True)
class Origin:
    """Where a player came from, and whom it met on the way."""

    run: str = ""  # the id of the run that it is a version of
    version: int = 0
    generation: int = 0
    steps: int = 0
    met: list[str] = field(default_factory=list)  # the identities of opponents from outside the run
    ancestors: dict[str, int] = field(default_factory=dict)  # run id -> the last of its versions that it met
    method: str = ""  # of that run, where it is known

    def __post_init__(self) -> None:
        counts = (self.version, self.generation, self.steps, *self.ancestors.values())
        if not all(isinstance(n, int) for n in counts) or not all(
            isinstance(s, str) for s in (self.run, self.method, *self.met)
        ):
            raise TypeError("an origin holds counts and names")


@dataclass(frozen=True)
class SavedPlayer:
    player: Player
    game: GameStamp
    origin: Origin = field(default_factory=Origin)
    learner: Tree | None = None  # what training needs to go on from it, such as a value head. It plays without that

    def to_tree(self) -> Tree:
        parts = {"game": self.game.to_tree(), "origin": asdict(self.origin), "player": player_to_tree(self.player)}
        return parts | {"learner": self.learner}


def save_player(output: Output, saved: SavedPlayer) -> None:
    output.write(encode_document(output.path, "saved player", saved.to_tree()))


def read_player(path: Path) -> SavedPlayer:
    tree = read_migrated(path, "saved player")
    with well_formed(path):
        player, stamp = player_from_tree(tree["player"]), GameStamp.from_tree(tree["game"])
        return SavedPlayer(player, stamp, Origin(**tree["origin"]), tree["learner"] and dict(tree["learner"]))


def player_hash(player: Player) -> str:
    """Return what identifies a trained player, whatever its handicaps."""
    return tree_hash(player_to_tree(unhandicapped(player)))


def player_to_tree(player: Player) -> Tree:
    match player:
        case Network():
            return {"type": "network", **_topology_to_tree(player.topology), "parameters": player.parameters}
        case Matchbox():
            states, tokens = sorted(player.boxes), [box for _, box in sorted(player.boxes.items())]
            return {"type": "matchbox", "states": np.array(states, np.int64), "tokens": np.array(tokens, np.int32)}
        case Handicapped() if not isinstance(player.player, Network):
            raise UserError("Only a network can be saved with handicaps. Give them each time that you name the player.")
        case Minimax() | Mcts() | Handicapped():
            fields = {name: player_to_tree(v) if isinstance(v, Player) else v for name, v in vars(player).items()}
            return {"type": type(player).__name__.lower(), **fields}
        case Bot() | Baseline():
            raise UserError(f"A {type(player).__name__} player cannot be saved; only trained players can.")


def player_from_tree(tree: Tree) -> Player:
    if tree["type"] == "network":
        return _network_from_tree(tree)
    if tree["type"] == "matchbox":
        return _matchbox_from_tree(tree["states"], tree["tokens"])
    if tree["type"] not in _HOLDERS:
        raise UserError(f"This evoduel does not know players of type '{tree['type']}'. Upgrade evoduel.")
    fields = {name: _network_from_tree(v) if isinstance(v, dict) else v for name, v in tree.items() if name != "type"}
    if tree["type"] == "handicapped" and not isinstance(fields["player"], Network):
        raise TypeError("only a network is saved with handicaps")
    return _HOLDERS[tree["type"]](**fields)


def _matchbox_from_tree(states: np.ndarray, tokens: np.ndarray) -> Matchbox:
    if (states.dtype, tokens.dtype) != (np.int64, np.int32) or (tokens < 0).any() or (states.size and tokens.ndim != 2):
        raise ValueError("the boxes do not hold counts of tokens")
    return Matchbox(dict(zip(map(tuple, states.tolist()), map(tuple, tokens.tolist()), strict=True)))


@functools.lru_cache(maxsize=16)
def _topology_to_tree(topology: Topology) -> Tree:
    nodes = topology.nodes
    return {
        "inputs": topology.inputs,
        "outputs": list(topology.outputs),
        "activations": [node.activation for node in nodes],
        "aggregations": [node.aggregation for node in nodes],
        "gains": np.array([node.gain for node in nodes], np.float32),
        "counts": np.array([len(node.sources) for node in nodes], np.int32),
        "sources": np.array([source for node in nodes for source in node.sources], np.int32),
    } | {name: getattr(topology, name) for name, default in _OPTIONAL.items() if getattr(topology, name) != default}


def _network_from_tree(tree: Tree) -> Network:
    counts, sources, parameters = tree["counts"], tree["sources"], tree["parameters"]
    check_size(tree["inputs"], counts.size, sources.size)
    positions = (tree["inputs"], *tree["outputs"])
    whole = counts.dtype == sources.dtype == np.int32 and all(type(position) is int for position in positions)
    if not whole or counts.ndim != 1 or sources.ndim != 1 or (counts < 0).any() or counts.sum() != len(sources):
        raise ValueError("the network's connections do not add up")
    if not np.isfinite(parameters).all():
        raise UserError(f"The network has {'a NaN' if np.isnan(parameters).any() else 'an infinite'} weight.")
    reads = (tuple(part.tolist()) for part in np.split(sources, np.cumsum(counts))[:-1])
    fields = zip(reads, tree["activations"], tree["aggregations"], tree["gains"].tolist(), strict=True)
    memory, delay, hold, temperatures = (tree.get(name, default) for name, default in _OPTIONAL.items())
    nodes, outputs = tuple(map(Node._make, fields)), tuple(tree["outputs"])
    topology = _shared_topology(tree["inputs"], nodes, outputs, memory, delay, hold, tuple(temperatures))
    return Network(topology, parameters)


# A run's versions mostly have the same topology. Sharing the object lets them share its compiled program.
_shared_topology = functools.lru_cache(maxsize=16, typed=True)(Topology)
