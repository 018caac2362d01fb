"""A board game's functions as routines. Each is compiled when it is first used."""

import functools
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from evo.engine.board import native
from evo.engine.board.layout import CHILD_BYTES, ENDLESS, GAME_RAISED, NO_MOVE
from evo.engine.board.native import child_at, desk_at, draw_below, load, load_from, player_at, scramble, store, unrolled
from evo.jit.addresses import call, floats, ints, longs
from evo.jit.compiling import Templates, rewriter
from evo.jit.lanes import LANES, ROW, attempt, each_lane
from sims.board import BoardGame
from sims.compiler import records
from sims.compiler.rewrite import NotCompilable
from sims.game import PLAYING

# Injected:
legal: Any = None
play: Any = None
outcome: Any = None
encode: Any = None
position_key: Any = None
order: Any = None
evaluate: Any = None
_body: Any = None
RULES: Any = ()
STATE: Any = ()
MOVES = FEATURES = STATE_BYTES = 0
HAS_KEY = False

_compiled: weakref.WeakKeyDictionary[Any, dict[Any, int]] = weakref.WeakKeyDictionary()


def game_templates(module: str, game: BoardGame, **functions: Callable[..., Any]) -> Templates:
    """A module's templates, with these functions and the game's sizes as their globals."""
    copies = rewriter(narrow=False, checked=True)
    injected = {name: copies.function(function) for name, function in functions.items()}
    kinds = records.field_types(type(game.rules))
    constants = {
        "RULES": type(game.rules)(*(kind() for kind in kinds.values())),
        "STATE": records.blank(game.state),
        "MOVES": game.moves,
        "FEATURES": game.features,
        "STATE_BYTES": 8 * records.size(game.state),
        "HAS_KEY": game.key is not None,
    }
    return native.templates(module, f"{copies.fingerprint}{list(functions)}{constants}", **injected, **constants)


def once_per_game(compile_routine: Callable[..., int]) -> Callable[..., int]:
    """Rule constants are read at run time, so a routine's address holds for all their values."""

    @functools.wraps(compile_routine)
    def address(game: BoardGame, *arguments: Any) -> int:
        known = _compiled.setdefault(game, {})
        if (name := (compile_routine, *arguments)) not in known:
            try:
                known[name] = compile_routine(game, *arguments)
            except NotCompilable as error:
                raise NotCompilable(f"The game {game.name} does not compile. {error}") from error
        return known[name]

    return address


@once_per_game
def routine(game: BoardGame, name: str) -> int:
    """The address of one of the routines below."""
    body, needs, helpers = _ROUTINES[name]
    functions = {need: getattr(game, need.removeprefix("position_")) or _nothing for need in needs.split()}
    templates = game_templates(__name__, game, **functions)
    templates.helpers(*helpers)
    if body in (_encode, _policy):  # `each_lane` guards these.
        return templates.routine(body).address
    templates.namespace["_body"] = templates.helper(body)
    return templates.routine(_guarded).address


def _nothing(rules: Any, state: Any, move: int = 0) -> int:
    return 0


def _guarded(address: int, a: int, b: int) -> int:
    """A body leaves its answer in the desk, as an exception would lose what it returned."""
    desk = desk_at(address)
    if attempt(_body, (address, a, b)):
        desk.fault = GAME_RAISED
    return 0 if desk.fault else desk.answer


def _expand(address: int, state_address: int, children: int) -> None:
    """Write a child for each legal move, and answer how many there are."""
    desk = desk_at(address)
    rules, state, count = load(RULES, desk.rules), load(STATE, state_address), 0
    for move in range(MOVES):
        if legal(rules, state, move):
            at = children + count * (CHILD_BYTES + STATE_BYTES)
            store(STATE, at + CHILD_BYTES, play(rules, state, move))
            child, after = child_at(at), load(STATE, at + CHILD_BYTES)
            child.move, child.outcome, child.value, child.priority = move, outcome(rules, after), 0.0, 0
            if desk.ordered:
                child.priority = order(rules, state, move)
                child.key = (
                    position_key(rules, after) if HAS_KEY and child.outcome == PLAYING else _hash(at + CHILD_BYTES)
                )
            count += 1
    desk.answer = count
    if count == 0:
        desk.fault = NO_MOVE


def _hash(state: int) -> int:
    bits = 1
    for word in range(STATE_BYTES // 8):
        bits = scramble(bits) ^ longs(state)[word]
    return bits


def _evaluate(address: int, children: int, count: int) -> None:
    rules = load(RULES, desk_at(address).rules)
    for index in range(count):
        at = children + index * (CHILD_BYTES + STATE_BYTES)
        if child_at(at).outcome == PLAYING:
            child_at(at).value = evaluate(rules, load(STATE, at + CHILD_BYTES))


def _playout(address: int, state_address: int, ply: int) -> None:
    """Play at random to the end, and answer with the outcome."""
    desk = desk_at(address)
    rules, scratch = load(RULES, desk.rules), desk.frames
    state = load(STATE, state_address)
    for _ in range(ply, desk.longest):
        move = _random_move(desk, rules, state)
        if move < 0:
            desk.fault = NO_MOVE
            return
        store(STATE, scratch, play(rules, state, move))
        state = load(STATE, scratch)
        ending = outcome(rules, state)
        if ending != PLAYING:
            desk.answer = ending
            return
    desk.fault = ENDLESS


def _random_move(desk: Any, rules: Any, state: Any) -> int:
    """Guessing is as uniform as counting the legal moves, and much quicker while most are legal."""
    for _ in range(8):
        move = draw_below(desk, MOVES)
        if legal(rules, state, move):
            return int(move)
    chosen, count = -1, 0
    for move in range(MOVES):
        if legal(rules, state, move):
            count += 1
            chosen = move if draw_below(desk, count) == 0 else chosen
    return chosen


def _encode(address: int, states: int, _: int) -> int:
    """Fill the first rows with the inputs for a whole row of states, all of which must be unfinished."""
    desk = desk_at(address)
    if each_lane(_encode_lane, (load(RULES, desk.rules), states, desk.rows)):
        desk.fault = GAME_RAISED
    return 0


def _encode_lane(lane: int, rules: Any, states: int, rows: int) -> None:
    unrolled(_encode_feature, FEATURES, (rules, load_from(STATE, states, lane * (STATE_BYTES // 8)), rows, lane))


def _encode_feature(feature: int, rules: Any, state: Any, rows: int, lane: int) -> None:
    floats(rows)[feature * LANES + lane] = encode(rules, state, feature)


def _policy(address: int, count: int, _: int) -> int:
    """A player's `choose`: the legal move with the network's highest output."""
    desk = desk_at(address)
    player, rules = player_at(desk.player), load(RULES, desk.rules)
    call(player.encode, address, desk.states, 0)
    call(player.forward, player.program, player.weights, desk.rows)
    best = desk.rows - ROW
    for lane in range(LANES):
        ints(desk.moves)[lane] = -1
    for move in range(MOVES):
        output = desk.rows + longs(player.program)[2 + move]
        if each_lane(_prefer_lane, (rules, desk.states, move, output, best, desk.moves)):
            desk.fault = GAME_RAISED
    for lane in range(count):
        if ints(desk.moves)[lane] < 0 and not desk.fault:
            desk.fault = NO_MOVE
    return 0


def _prefer_lane(lane: int, rules: Any, states: int, move: int, output: int, best: int, moves: int) -> None:
    rating, so_far, chosen = floats(output)[lane], floats(best)[lane], ints(moves)[lane]
    allowed = bool(legal(rules, load_from(STATE, states, lane * (STATE_BYTES // 8)), move))
    better = allowed & ((chosen < 0) | (rating > so_far))
    floats(best)[lane] = rating if better else so_far
    ints(moves)[lane] = np.int32(move) if better else chosen


# The body, the game's functions that it calls, and its helpers.
_ROUTINES: dict[str, tuple[Any, str, tuple[Any, ...]]] = {
    "expand": (_expand, "legal play outcome order position_key", (_hash,)),
    "evaluate": (_evaluate, "evaluate", ()),
    "playout": (_playout, "legal play outcome", (_random_move,)),
    "encode": (_encode, "encode", (_encode_feature, _encode_lane)),
    "policy": (_policy, "legal", (_prefer_lane,)),
}
