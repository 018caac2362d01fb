"""The compiled loop that plays a batch of board matches.

A job is some matches of one pairing. Each waits in the queue of the side whose turn it is, so that a network can be
asked about a whole row of positions at once.
"""

from typing import Any

import numpy as np

from evo.engine.board.layout import ENDLESS, GAME_RAISED, MAX_JOB_SIZE, STOPPED, TICKET_BYTES
from evo.engine.board.native import batch_at, copy_state, desk_at, load, player_at, store, ticket_at
from evo.engine.board.rules import game_templates, once_per_game
from evo.jit.addresses import call, fetch_add, floats, ints, longs, peek
from evo.jit.lanes import LANES, attempt
from sims.board import RESIGN, BoardGame
from sims.boardmatch import OPENING_OVER, opener
from sims.game import FIRST_WINS, PLAYING, SECOND_WINS

# The desk has three queues, each its states and then its tickets: the player's, the opponent's, and the openings.
QUEUES, OPENINGS = 3, 2
QUEUE_LENGTH = MAX_JOB_SIZE + LANES

# Injected:
start: Any = None
play: Any = None
outcome: Any = None
opening_move: Any = None
RULES: Any = ()
STATE: Any = ()
STATE_BYTES = 0


@once_per_game
def scheduler(game: BoardGame) -> int:
    """The routine `(desk, batch)`, which takes jobs until none is left or the desk has a fault."""
    functions = {"start": game.start, "play": game.play, "outcome": game.outcome, "opening_move": opener(game)}
    templates = game_templates(__name__, game, **functions)
    templates.helpers(_state, _ticket, _open, _enter, _play_job, _play_jobs)
    return templates.routine(_guarded).address


def _guarded(desk: int, batch: int, _: int) -> int:
    if attempt(_play_jobs, (desk, batch)):
        desk_at(desk).fault = GAME_RAISED
    return 0


def _state(desk: Any, queue: int, place: int) -> int:
    return int(desk.queues + queue * QUEUE_LENGTH * (STATE_BYTES + TICKET_BYTES) + place * STATE_BYTES)


def _ticket(desk: Any, queue: int, place: int) -> int:
    return _state(desk, queue, QUEUE_LENGTH) + place * TICKET_BYTES


def _play_jobs(address: int, batch_address: int) -> None:
    desk, batch = desk_at(address), batch_at(batch_address)
    per_pairing = 2 * batch.pairs
    parts = (per_pairing + batch.job_size - 1) // batch.job_size
    opened = -1
    while not desk.fault:
        # Neighbouring jobs differ in the player alone, so they share their openings.
        job = fetch_add(batch.next_job, 1)
        block, player = job // batch.player_count, job % batch.player_count
        opponent, first = block // parts, block % parts * batch.job_size
        if opponent >= batch.opponent_count:
            break
        count = min(batch.job_size, per_pairing - first)
        if block != opened:
            for pair in range((count + 1) // 2):
                _open(desk, pair, ints(batch.seeds)[opponent * batch.pairs + first // 2 + pair])
            opened = block
        sides = longs(batch.players)[player], longs(batch.opponents)[opponent]
        _play_job(address, batch, sides, (player * batch.opponent_count + opponent) * per_pairing + first, count)
        fetch_add(batch.done, count)


def _open(desk: Any, place: int, seed: int) -> None:
    rules, at, ply = load(RULES, desk.rules), _state(desk, OPENINGS, place), 0
    store(STATE, at, start(rules))
    while True:
        move = opening_move(rules, load(STATE, at), seed, ply)
        if move == OPENING_OVER:
            break
        store(STATE, at, play(rules, load(STATE, at), move))
        ply += 1
    ticket = ticket_at(_ticket(desk, OPENINGS, place))
    ticket.seed, ticket.ply, ticket.opening = seed, ply, ply


def _enter(desk: Any, queue: int, place: int, state: int, like: Any, ply: int, match: int) -> None:
    copy_state(_state(desk, queue, place), state, STATE_BYTES)
    ticket = ticket_at(_ticket(desk, queue, place))
    ticket.seed, ticket.opening, ticket.ply, ticket.match = like.seed, like.opening, ply, match


def _play_job(address: int, batch: Any, sides: tuple[int, int], first: int, count: int) -> None:
    desk = desk_at(address)
    rules, scratch = load(RULES, desk.rules), desk.frames
    side, waiting, others = 0, 0, 0
    for index in range(count):
        ticket = ticket_at(_ticket(desk, OPENINGS, index // 2))
        queue = (first + index ^ ticket.ply) & 1
        state = _state(desk, OPENINGS, index // 2)
        _enter(desk, queue, others if queue else waiting, state, ticket, ticket.ply, first + index)
        waiting, others = waiting + 1 - queue, others + queue
    while waiting + others:
        if waiting == 0:
            side, waiting, others = 1 - side, others, 0
        lanes = min(LANES, waiting)
        waiting -= lanes
        desk.player, desk.states, desk.tickets = sides[side], _state(desk, side, waiting), _ticket(desk, side, waiting)
        call(player_at(desk.player).choose, address, lanes, 0)
        if peek(desk.stop) and not desk.fault:
            desk.fault = STOPPED
        if desk.fault:
            return
        for lane in range(lanes):
            ticket, move = ticket_at(desk.tickets + lane * TICKET_BYTES), np.int64(ints(desk.moves)[lane])
            ending = FIRST_WINS if ticket.ply & 1 else SECOND_WINS
            if move != RESIGN:
                if ticket.ply >= desk.longest:
                    desk.fault = ENDLESS
                    return
                store(STATE, scratch, play(rules, load(STATE, desk.states + lane * STATE_BYTES), move))
                ending = outcome(rules, load(STATE, scratch))
            if ending == PLAYING:
                _enter(desk, 1 - side, others, scratch, ticket, ticket.ply + 1, ticket.match)
                others += 1
            else:
                score = 1.0 if ending == FIRST_WINS else 0.0 if ending == SECOND_WINS else 0.5
                floats(batch.scores)[ticket.match] = 1 - score if ticket.match & 1 else score
                ints(batch.steps)[ticket.match] = ticket.ply + 1 - ticket.opening
