"""What a player makes of one position: its move, and its reasons."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evo.engine.board import layout
from evo.engine.board.searcher import Searcher
from evo.engine.board.symmetry import as_played
from evo.engine.board.workspace import NO_LIMIT
from evo.nets.evaluator import activations
from evo.nets.network import Network
from evo.players.matchbox import Matchbox
from evo.players.search import Mcts, Minimax
from sims.boardmatch import BoardMatch
from sims.game import PLAYING

RESULTS = ("loss", "draw", "win")  # by points


@dataclass(frozen=True)
class Option:
    """One move, as the side that makes it sees it. What a player cannot tell is None."""

    move: str
    result: str | None = None  # "win", "draw" or "loss", where proven
    plies: int | None = None  # moves to the end of a won or lost game, this one included
    value: float | None = None  # an evaluation, or a network's output
    visits: int | None = None
    win_rate: float | None = None
    tokens: int | None = None
    replies: list["Option"] = field(default_factory=list)  # the next level of a Monte Carlo tree


@dataclass(frozen=True)
class Opinion:
    """`result`, `plies` and `value` are for the side to move, as in an Option."""

    moves: str | None  # that lead to the position; None for a matchbox, which is reached in many ways
    board: str
    best: str
    options: list[Option]
    result: str | None = None
    plies: int | None = None
    value: float | None = None
    depth: int | None = None
    nodes: int | None = None
    simulations: int | None = None


def opinion(thinker: Searcher, match: BoardMatch, waiting: Callable[[], None], levels: int, spare: int) -> Opinion:
    """`levels` is how much of a Monte Carlo tree to keep.

    A search to the end can settle the best move long before the others. Each of those may take as many nodes as the
    best one did, or `spare` if that is more.
    """
    game, player, legal = match.game, thinker.chooser.player, match.legal_moves()
    best = thinker.choose(match, waiting)
    plain = Opinion(game.spell(match.moves), match.text(), game.name_of(best), [Option(game.name_of(m)) for m in legal])
    if isinstance(player, Minimax):
        return _searched(plain, thinker, match, waiting, spare)
    if isinstance(player, Mcts):
        return _sampled(plain, thinker, match, levels)
    if isinstance(player, Matchbox):
        return box_opinion(player, match.game, match.state, plain.moves, plain.best)
    if isinstance(player, Network):
        network = as_played(player, game)
        values = activations(network, np.array([match.observe()], np.float32))[0, list(network.topology.outputs)]
        return replace(plain, options=[Option(game.name_of(move), value=float(values[move])) for move in legal])
    return plain


def box_opinion(player: Matchbox, game: Any, state: Any, moves: str | None = None, best: str = "") -> Opinion:
    """Unless it is given, the best move is the one with the most tokens."""
    legal = game.legal_moves(state)
    options = [Option(game.name_of(m), tokens=n) for m, n in zip(legal, player.tokens(state, legal), strict=True)]
    fullest = max(options, key=lambda option: option.tokens or 0)
    return Opinion(moves, game.text_of(state), best or (fullest.move if fullest.tokens else "resign"), options)


def _verdict(thinker: Searcher) -> dict[str, Any]:
    """What the last minimax search found."""
    fields = thinker.desk.fields
    value = float(fields["value"]) + 0.0
    if thinker.spent:
        return {}
    if abs(value) > layout.MAX_EVALUATION:
        return {"result": "win" if value > 0 else "loss", "plies": round(layout.WIN - abs(value))}
    return {"result": "draw"} if fields["sure"] else {"value": value}


def _searched(plain: Opinion, thinker: Searcher, match: BoardMatch, waiting: Callable[[], None], spare: int) -> Opinion:
    verdict, nodes, depth = _verdict(thinker), int(thinker.desk.fields["visited"]), int(thinker.desk.fields["depth"])
    allowance = max(nodes, spare) if thinker.chooser.to_the_end else NO_LIMIT
    options = []
    for move, option in zip(match.legal_moves(), plain.options, strict=True):
        if option.move != plain.best:
            thinker.choose(match, waiting, allowance, only=move)
        options.append(replace(option, **(verdict if option.move == plain.best else _verdict(thinker))))
    return replace(plain, options=options, nodes=nodes, depth=depth, **verdict)


def _sampled(plain: Opinion, thinker: Searcher, match: BoardMatch, levels: int) -> Opinion:
    tree, stride = thinker.desk.memory["tree"], layout.NODE_BYTES + int(thinker.desk.fields["state_bytes"])

    def node_at(address: int) -> Any:
        return np.frombuffer(tree, layout.NODE, 1, address - tree.ctypes.data)[0]

    def options_below(node: Any, levels: int) -> list[Option]:
        children = [node_at(int(node["children"]) + index * stride) for index in range(node["count"] if levels else 0)]
        return [
            Option(
                match.game.name_of(int(child["move"])),
                result=None if child["proof"] == layout.UNPROVEN else RESULTS[child["proof"]],
                visits=int(child["visits"]),
                win_rate=int(child["points"]) / (2 * int(child["visits"])) if child["visits"] else None,
                replies=options_below(child, levels - 1),
            )
            for child in sorted(children, key=lambda child: child["move"])
        ]

    root = node_at(tree.ctypes.data)
    result = None if root["proof"] == layout.UNPROVEN else RESULTS[2 - root["proof"]]
    # Its proofs need not be the shortest, so the only distance that it knows is a win at once.
    after = BoardMatch.after(match.game, [*match.moves, match.move_named(plain.best)])
    plies = 1 if result == "win" and after.outcome != PLAYING else None
    simulations = int(thinker.desk.fields["visited"])
    return replace(plain, options=options_below(root, levels), result=result, plies=plies, simulations=simulations)
