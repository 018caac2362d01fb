"""What a player makes of one position: its move, and its reasons."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, TypedDict

import numpy as np

from evo.engine.movers import Mover
from evo.nets.evaluator import activations
from evo.nets.network import Network
from evo.players.handicap import unhandicapped
from evo.players.matchbox import Matchbox
from evo.players.search import Minimax
from evo.search import layout, tree
from evo.search.searcher import Searcher
from evo.search.symmetry import as_played
from evo.search.tree import WON
from evo.search.workspace import NO_LIMIT, Workspace
from sims.board import BoardGame
from sims.board_states import State
from sims.boardmatch import BoardMatch
from sims.game import PLAYING

Result = Literal["loss", "draw", "win"]
_RESULTS: dict[int, Result] = {0: "loss", 1: "draw", 2: "win"}  # by a node's points


@dataclass(frozen=True)
class MoveAnalysis:
    """One move, as the side that makes it sees it. What a player cannot tell is None."""

    move: str
    result: Result | None = None  # where proven
    plies: int | None = None  # moves to the end of a won or lost game, this one included
    value: float | None = None  # an evaluation, or a network's output
    prior: float | None = None  # the chance that a network gives it; in a search, its share of the exploration
    visits: int | None = None
    win_rate: float | None = None
    tokens: int | None = None
    replies: list["MoveAnalysis"] = field(default_factory=list)  # the next level of a Monte Carlo tree


@dataclass(frozen=True)
class Analysis:
    """One position. `result`, `plies` and `value` are for the side to move, as in each of its `options`."""

    moves: str | None  # that lead to the position; None for a matchbox, which is reached in many ways
    board: str
    best: str
    options: list[MoveAnalysis]
    result: Result | None = None
    plies: int | None = None
    value: float | None = None
    depth: int | None = None
    nodes: int | None = None
    simulations: int | None = None


class _Found(TypedDict, total=False):
    result: Result
    plies: int
    value: float


def analyze_position(
    mover: Mover, match: BoardMatch, waiting: Callable[[], None], levels: int, spare_nodes: int
) -> Analysis:
    """Return the player's analysis, with this many `levels` of a Monte Carlo tree.

    A search to the end can settle the best move long before the others. Each of those may take as many nodes as the
    best one did, or `spare_nodes` if that is more.
    """
    game, legal, best = match.game, match.legal_moves(), mover.choose(match, waiting)
    options = [MoveAnalysis(game.name_of(move)) for move in legal]
    bare = Analysis(game.spell(match.moves), match.text(), game.name_of(best), options)
    if searcher := mover.searcher:
        if isinstance(searcher.player, Minimax):
            return _with_values(bare, searcher, match, waiting, spare_nodes)
        return _with_tree(bare, searcher.workspace, match, levels)
    if mover.tree is not None:
        return _with_words(bare, mover.tree, match, levels)
    match unhandicapped(mover.player):
        case Matchbox() as player:
            return replace(bare, options=analyze_box(player, game, match.state).options)
        case Network() as player if player.topology.inputs == game.inputs:
            network, seen = as_played(player, game), game.encoding.encode(np.array([match.view(match.seat)]))
            values = activations(network, seen)[0, list(network.topology.outputs)]
            chances = _chances(values, network.topology.temperatures, legal)
            rated = [MoveAnalysis(game.name_of(m), value=float(values[m]), prior=chances.get(m)) for m in legal]
            return replace(bare, options=rated)
    return bare


def _chances(outputs: np.ndarray, temperatures: tuple[float, ...], legal: list[int]) -> dict[int, float]:
    """Return how often a network plays each legal move, if it draws them."""
    if len(set(temperatures)) != 1 or not temperatures[0]:
        return {}
    weights = np.exp((outputs[legal] - outputs[legal].max()).astype(float) / temperatures[0])
    return dict(zip(legal, (weights / weights.sum()).tolist(), strict=True))


def analyze_box(player: Matchbox, game: BoardGame, state: State) -> Analysis:
    """Return the tokens in one box. The best move is the one with the most."""
    legal = game.legal_moves(state)
    tokens = player.tokens(game.words(state), legal)
    options = [MoveAnalysis(game.name_of(move), tokens=count) for move, count in zip(legal, tokens, strict=True)]
    fullest = max(options, key=lambda option: option.tokens or 0)
    return Analysis(
        None, game.text_of(state, game.seat_of(state, 0)), fullest.move if fullest.tokens else "resign", options
    )


def _found(work: Workspace) -> _Found:
    """Return what the last minimax search found."""
    if work.fault == layout.OUT_OF_NODES:
        return {}
    if abs(work.value) > layout.MAX_EVALUATION:
        return {"result": "win" if work.value > 0 else "loss", "plies": round(layout.WIN - abs(work.value))}
    return {"result": "draw"} if work.proven else {"value": work.value + 0.0}


def _with_values(
    bare: Analysis, searcher: Searcher, match: BoardMatch, waiting: Callable[[], None], spare_nodes: int
) -> Analysis:
    work = searcher.workspace
    best, nodes, depth = _found(work), work.nodes, work.depth
    node_limit = max(nodes, spare_nodes) if searcher.policy.to_the_end else NO_LIMIT
    options = []
    for move, option in zip(match.legal_moves(), bare.options, strict=True):
        if option.move != bare.best:
            searcher.choose(match, waiting, node_limit, only=move)
        options.append(replace(option, **(best if option.move == bare.best else _found(searcher.workspace))))
    return replace(bare, options=options, nodes=nodes, depth=depth, **best)


def _with_tree(bare: Analysis, work: Workspace, match: BoardMatch, levels: int) -> Analysis:
    def below(node: layout.TreeNode, levels: int) -> list[MoveAnalysis]:
        stride, count = layout.NODE_BYTES + work.state_bytes, node.count if levels else 0
        children = [layout.TreeNode.from_address(node.children + index * stride) for index in range(count)]
        return [
            MoveAnalysis(
                match.game.name_of(child.move),
                result=_RESULTS.get(child.proof),
                visits=child.visits,
                win_rate=child.points / (WON * child.visits) if child.visits else None,
                replies=below(child, levels - 1),
            )
            for child in sorted(children, key=lambda child: child.move)
        ]

    root = layout.TreeNode.from_address(work.tree)
    return _proven(replace(bare, options=below(root, levels), simulations=work.nodes), match, WON - root.proof)


def _with_words(bare: Analysis, words: np.ndarray, match: BoardMatch, levels: int) -> Analysis:
    """Read a tree of `evo.search.tree`. Where chance or secrets decide what follows a move, it has no one reply."""
    ints, floats, is_puct = words.data, words.view(np.float64).data, words[tree.GUIDE] == tree.BY_POLICY

    def below(node: int, levels: int) -> list[MoveAnalysis]:
        edges = [node + tree.NODE_WORDS + at * tree.EDGE_WORDS for at in range(ints[node + tree.EDGES])]
        options = []
        for edge in sorted(edges, key=lambda edge: ints[edge + tree.MOVE]):
            visits, child = ints[edge + tree.VISITS], ints[edge + tree.CHILD] if match.game.encode else 0
            option = MoveAnalysis(
                match.game.name_of(ints[edge + tree.MOVE]),
                result=_RESULTS.get(ints[edge + tree.PROOF]),
                prior=floats[edge + tree.PRIOR] if is_puct else None,
                visits=visits,
                win_rate=floats[edge + tree.TOTAL] / visits if visits else None,
                replies=below(child, levels - 1) if child and levels > 1 else [],
            )
            options.append(option)
        return options

    root = ints[tree.ROOT]
    value = 2 * floats[root + tree.ESTIMATE] - 1 if is_puct and ints[root + tree.PROOF] == tree.UNPROVEN else None
    found = replace(bare, options=below(root, levels), value=value, simulations=ints[tree.SIMULATIONS])
    return _proven(found, match, ints[root + tree.PROOF])


def _proven(analysis: Analysis, match: BoardMatch, proof: int) -> Analysis:
    """Add what MCTS has proven. Its proofs need not be the shortest, so it knows no distance but a win at once."""
    if proof != WON:
        return replace(analysis, result=_RESULTS.get(proof))
    after = BoardMatch.after(match.game, [*match.moves, match.move_named(analysis.best)])
    return replace(analysis, result="win", plies=None if after.outcome == PLAYING else 1)
