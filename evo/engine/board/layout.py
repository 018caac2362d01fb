"""The records that Python and the compiled routines share. Every pointer is a plain int64 address.

Only the routines in `evo.engine.board.rules` and the scheduler know a game. The searches reach it by address, and
treat a state as so many bytes, so each is compiled once for all games.
"""

import numpy as np


def _record(whole: str, **others: type) -> np.dtype:
    return np.dtype([*((name, np.int64) for name in whole.split()), *others.items()], align=True)


# Why a desk stopped working.
STOPPED, SPENT, GAME_RAISED, NO_MOVE, ENDLESS, BOT_RAISED = range(1, 7)

# What one thread works with.
DESK = _record(
    "rules state_bytes longest frame_bytes"  # about the game
    " stop fault"  # the address of a word that another thread sets, and one of the reasons above
    " player states tickets moves"  # a player is asked for a move in each of up to LANES states
    " rows leaves frames entries tree tree_end queues"  # scratch memory
    " ordered parent answer"  # further arguments of `expand` and `rate`, and what a routine of the game found
    " only"  # if not 0, minimax tries no first move but this one, counted from 1
    " chance stamp"  # the random state and the number of the current search
    " visited allowance depth sure",  # nodes or simulations so far, and their limit; what the last search reached
    value=np.float64,
)

# A position that waits for a move: where it is in its match.
TICKET = _record("seed ply opening match")

PLAYER = _record(
    "choose"  # routine: (desk, count) fills in the desk's moves
    " expand encode playout rate"  # routines of the game; `rate` may be a network's, or 0
    " forward program weights"  # a network
    " random"
    " search depth prunes last_entry"  # minimax and alpha-beta
    " simulations cap nanoseconds clock final tree_bytes",  # MCTS
    exploration=np.float64,
)

# Each of these two is followed by its state.
CHILD = _record("move outcome key priority rank", value=np.float64)  # `value` is for the side to move there
NODE = _record(
    "parent children",
    visits=np.int32,
    points=np.int32,  # 2 for a win and 1 for a draw, for the side that moved here
    mean=np.float32,
    spread=np.float32,  # what the bonus for exploring is multiplied by
    prior=np.float32,
    move=np.int32,
    count=np.int32,
    proof=np.int32,  # the points that best play gives, or UNPROVEN
)
UNPROVEN = -1

# A level of a depth-first search, followed by its children.
FRAME = _record("key ply height depth move sure", alpha=np.float64, beta=np.float64, value=np.float64)
ENTRY = _record("check", value=np.float32, depth=np.int16, move=np.int16, bound=np.int8, sure=np.int8)

# The matches of one call of the arena. Match `m` of a pairing has start `m // 2`, with the player in seat `m % 2`.
# `next_job` and `done` are the addresses of counters that the threads share.
BATCH = _record("players player_count opponents opponent_count seeds pairs scores steps job_size next_job done")
MAX_JOB_SIZE = 256

CHILD_BYTES, NODE_BYTES, FRAME_BYTES = CHILD.itemsize, NODE.itemsize, FRAME.itemsize
ENTRY_BYTES, TICKET_BYTES = ENTRY.itemsize, TICKET.itemsize

# A win in n moves is worth WIN - n, and no evaluation reaches that. All are exact in float32.
WIN = 4_000_000.0
MAX_EVALUATION = 1_000_000.0
