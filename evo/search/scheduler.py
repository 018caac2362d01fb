"""The template of the loop that plays a batch of board matches.

A job is some matches of one pairing. Each waits in the queue of the side whose turn it is, so that a network can be
asked about a whole row of positions at once.
"""

from typing import Any

from evo.jit.addresses import call, fetch_add, floats, ints, longs, peek
from evo.jit.lanes import LANES, attempt
from evo.search import layout
from evo.search.intrinsics import batch_at, copy_state, load, policy_at, store, turn_at, workspace_at
from evo.search.layout import MAX_JOB_SIZE, TURN_BYTES, Batch, Turn, WorkspaceRecord
from sims.board import RESIGN
from sims.board_states import State
from sims.boardmatch import OPENING_OVER
from sims.game import FIRST_WINS, PLAYING, SECOND_WINS

# A workspace has three queues, each its states and then its turns: the player's, the opponent's, and the openings.
QUEUES, OPENINGS = 3, 2
QUEUE_LENGTH = MAX_JOB_SIZE + LANES

# Injected:
start: Any = None
play: Any = None
outcome: Any = None
to_move: Any = None
opening_move: Any = None
RULES: State = ()
STATE: State = ()
STATE_BYTES = 0
HAS_TO_MOVE = False


def play_batch(address: int, batch: int, _: int) -> int:
    """Take jobs until none is left or the workspace has a fault."""
    if attempt(_play_jobs, (address, batch)):
        workspace_at(address).fault = layout.GAME_FAILED
    return 0


def _widened(move: int) -> int:
    """Return an int32 as the 64-bit int that a game's functions take. In Python it stays an int."""
    return move + 0


def _state(work: WorkspaceRecord, queue: int, place: int) -> int:
    return int(work.queues + queue * QUEUE_LENGTH * (STATE_BYTES + TURN_BYTES) + place * STATE_BYTES)


def _turn(work: WorkspaceRecord, queue: int, place: int) -> int:
    return _state(work, queue, QUEUE_LENGTH) + place * TURN_BYTES


def _play_jobs(address: int, batch_address: int) -> None:
    work, batch = workspace_at(address), batch_at(batch_address)
    per_pairing = 2 * batch.pairs
    parts = (per_pairing + batch.job_size - 1) // batch.job_size
    opened = -1
    while not work.fault:
        # Neighbouring jobs differ in the player alone, so they share their openings.
        job = fetch_add(batch.next_job, 1)
        block, player = job // batch.player_count, job % batch.player_count
        opponent, first = block // parts, block % parts * batch.job_size
        if opponent >= batch.opponent_count:
            break
        count = min(batch.job_size, per_pairing - first)
        if block != opened:
            for pair in range((count + 1) // 2):
                _open(work, pair, ints(batch.seeds)[opponent * batch.pairs + first // 2 + pair])
            opened = block
        sides = longs(batch.players)[player], longs(batch.opponents)[opponent]
        _play_job(address, batch, sides, (player * batch.opponent_count + opponent) * per_pairing + first, count)
        fetch_add(batch.done, count)


def _open(work: WorkspaceRecord, place: int, seed: int) -> None:
    rules, at, ply = load(RULES, work.rules), _state(work, OPENINGS, place), 0
    work.position, work.seed = at, seed
    store(STATE, at, start(rules))
    while True:
        move = opening_move(rules, load(STATE, at), seed, ply)
        if move == OPENING_OVER:
            break
        store(STATE, at, play(rules, load(STATE, at), move))
        ply += 1
    turn = turn_at(_turn(work, OPENINGS, place))
    turn.seed, turn.ply, turn.opening = seed, ply, ply
    turn.seat = to_move(rules, load(STATE, at)) if HAS_TO_MOVE else ply & 1


def _enter(work: WorkspaceRecord, queue: int, place: int, state: int, like: int) -> Turn:
    """Put a state in a queue, and return its turn, which is a copy of the one at `like`."""
    copy_state(_state(work, queue, place), state, STATE_BYTES)
    copy_state(_turn(work, queue, place), like, TURN_BYTES)
    return turn_at(_turn(work, queue, place))


def _play_job(address: int, batch: Batch, sides: tuple[int, int], first: int, count: int) -> None:
    work = workspace_at(address)
    rules, scratch = load(RULES, work.rules), work.frames
    side, waiting, others = 0, 0, 0
    for index in range(count):
        state, opened = _state(work, OPENINGS, index // 2), _turn(work, OPENINGS, index // 2)
        queue = (first + index ^ turn_at(opened).seat) & 1
        turn = _enter(work, queue, others if queue else waiting, state, opened)
        turn.match, turn.moved = first + index, 0
        waiting, others = waiting + 1 - queue, others + queue
    while waiting + others:
        if waiting == 0:
            side, waiting, others = 1 - side, others, 0
        lanes = min(LANES, waiting)
        waiting -= lanes
        work.policy, work.states, work.turns = sides[side], _state(work, side, waiting), _turn(work, side, waiting)
        call(policy_at(work.policy).choose, address, lanes, 0)
        if peek(work.stop) and not work.fault:
            work.fault = layout.STOPPED
        if work.fault:
            return
        for lane in range(lanes):
            state, turn_address = work.states + lane * STATE_BYTES, work.turns + lane * TURN_BYTES
            turn, move = turn_at(turn_address), _widened(ints(work.moves)[lane])
            work.position, work.seed, seat = state, turn.seed, turn.seat
            ending = FIRST_WINS if seat else SECOND_WINS
            if move != RESIGN:
                if turn.ply >= work.longest:
                    work.fault = layout.ENDLESS
                    return
                store(STATE, scratch, play(rules, load(STATE, state), move))
                ending = outcome(rules, load(STATE, scratch))
            if ending == PLAYING:
                # Its own queue has room from `waiting` on, up to and including the lane that has just been read.
                if HAS_TO_MOVE and to_move(rules, load(STATE, scratch)) == seat:
                    turn, waiting = _enter(work, side, waiting, scratch, turn_address), waiting + 1
                else:
                    turn, others = _enter(work, 1 - side, others, scratch, turn_address), others + 1
                    turn.seat = 1 - seat
                turn.ply, turn.moved = turn.ply + 1, turn.moved | 1 << seat
            else:
                score = 1.0 if ending == FIRST_WINS else 0.0 if ending == SECOND_WINS else 0.5
                floats(batch.scores)[turn.match] = 1 - score if turn.match & 1 else score
                ints(batch.steps)[turn.match] = turn.ply + 1 - turn.opening
