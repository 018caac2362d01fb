"""The records that Python and the compiled routines share.

Only the routines of `Rules` know a game. The searches reach it by address, and treat a state as so many bytes, so each
is compiled once for all games.
"""

import ctypes
import typing
from typing import Annotated, TypeVar

import numpy as np

Address = int
Int32 = Annotated[int, ctypes.c_int32]
Int16 = Annotated[int, ctypes.c_int16]
Int8 = Annotated[int, ctypes.c_int8]
Float32 = Annotated[float | np.float32, ctypes.c_float]
Record = TypeVar("Record", bound=ctypes.Structure)

# Why a thread stopped working.
STOPPED, OUT_OF_NODES, GAME_FAILED, NO_MOVE, ENDLESS = range(1, 6)

# A win in n moves is worth WIN - n, and no evaluation reaches that. All are exact in float32.
WIN = 4_000_000.0
MAX_EVALUATION = 1_000_000.0


def _record(kind: type[Record]) -> type[Record]:
    """Lay out the annotated fields as C would. A plain int or float has 64 bits."""
    plain: dict[type, type] = {int: ctypes.c_int64, float: ctypes.c_double}
    hints = typing.get_type_hints(kind, include_extras=True)
    kind._fields_ = [(name, plain.get(hint) or hint.__metadata__[0]) for name, hint in hints.items()]
    return kind


@_record
class WorkspaceRecord(ctypes.Structure):
    """What one thread works with."""

    rules: Address
    state_bytes: int
    frame_bytes: int
    longest: int
    stop: Address  # of a word that another thread sets
    fault: int  # 0, or why it stopped
    position: Address  # of the state that the game was last asked about
    seed: int  # of that state's match

    # `policy` is asked to fill in `moves`, for up to LANES states and their turns.
    policy: Address
    states: Address
    turns: Address
    moves: Address

    # Scratch memory.
    rows: Address
    leaves: Address
    frames: Address
    entries: Address
    tree: Address
    tree_end: Address

    ordered: int  # whether `expand` works out keys and priorities
    parent: Address  # the state whose children `rate` is given
    answer: int  # what a routine of the game found

    random_state: int
    search_number: int
    only_move: int  # unless it is -1, minimax tries no other first move
    node_limit: int
    nodes: int  # so far in this search; for MCTS, simulations
    depth: int  # that the last search reached, and what it found there
    proven: int
    value: float


@_record
class PolicyRecord(ctypes.Structure):
    """A player, as the routines that choose its moves."""

    choose: Address  # (workspace, count) fills in the workspace's moves
    expand: Address
    encode: Address
    playout: Address
    rate: Address  # the game's evaluation, a network's, or 0

    # A network.
    forward: Address
    program: Address
    weights: Address
    outputs: Address  # of each output's offset in the rows

    # Minimax and alpha-beta.
    search: Address
    depth: int
    prunes: int
    table_mask: int

    # MCTS.
    simulations: int
    cap: int
    nanoseconds: int
    clock: Address
    final: int
    tree_bytes: int
    exploration: float


@_record
class Turn(ctypes.Structure):
    """Where in its match a position waits for a move."""

    seed: int
    ply: int
    seat: int  # to move


@_record
class Child(ctypes.Structure):
    """A legal move. The state that it leads to follows in memory."""

    move: int
    outcome: Int32
    again: Int32  # whether the same seat moves next
    key: int
    priority: int
    rank: int
    value: float  # for the side that makes the move


@_record
class TreeNode(ctypes.Structure):
    """A position in a Monte Carlo tree. Its state follows in memory."""

    parent: Address
    children: Address
    visits: Int32
    points: Int32  # 2 for a win and 1 for a draw, for the side that moved here
    mean: Float32
    spread: Float32  # what the bonus for exploring is multiplied by
    prior: Float32
    move: Int32
    count: Int32
    proof: Int16  # the points that best play gives, or UNPROVEN
    again: Int16  # whether the side that moved here is to move


@_record
class SearchFrame(ctypes.Structure):
    """A level of a depth-first search. Its children follow in memory."""

    key: int
    seat: int  # to move
    height: int  # moves from the root
    depth: int  # moves left to search
    move: int
    proven: int  # whether a deeper search would find the same value
    alpha: float
    beta: float
    value: float


@_record
class TableEntry(ctypes.Structure):
    """A slot of the transposition table."""

    check: int
    value: Float32
    depth: Int16
    move: Int16
    bound: Int8
    proven: Int8


TURN_BYTES, CHILD_BYTES, NODE_BYTES, FRAME_BYTES, ENTRY_BYTES = map(
    ctypes.sizeof, (Turn, Child, TreeNode, SearchFrame, TableEntry)
)
