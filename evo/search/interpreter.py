"""The routines of a game that does not compile, as Python that the compiled searches call back.

The templates run as they are, with Python in place of their intrinsics, so the results are those of machine code.
"""

import ctypes
import functools
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, TypeVar

from evo.jit.compiling import ROUTINE_TYPE, Callback, rows_at
from evo.jit.lanes import ROW
from evo.search import game_kernels, intrinsics, layout, scheduler
from evo.search.layout import PolicyRecord, WorkspaceRecord
from evo.search.positions import positions_of
from sims.board import BoardGame
from sims.board_states import State, digest_of
from sims.boardmatch import opener
from sims.user_code import guard

Result = TypeVar("Result")
Template = Callable[[int, int, int], int]


def _pointers(kind: Any) -> Callable[[int], Any]:
    """Return a function from an address to the array that begins there, whose end nobody knows."""
    return (kind * 2**28).from_address


_longs, _ints = _pointers(ctypes.c_int64), _pointers(ctypes.c_int32)


def _call(routine: int, a: int, b: int, c: int) -> int:
    return ROUTINE_TYPE(routine)(a, b, c)


def _attempt(body: Callable[..., None], arguments: tuple[int, ...]) -> bool:
    """Run the body. An error goes on to the routine's own handler."""
    body(*arguments)
    return False


def _fetch_add(address: int, amount: int) -> int:
    """Add to a counter. Only one thread plays a game that is in Python."""
    _longs(address)[0] += amount
    return _longs(address)[0] - amount


_INTRINSICS = {
    "workspace_at": WorkspaceRecord.from_address,
    "policy_at": PolicyRecord.from_address,
    "turn_at": layout.Turn.from_address,
    "child_at": layout.Child.from_address,
    "batch_at": layout.Batch.from_address,
    "floats": _pointers(ctypes.c_float),
    "ints": _ints,
    "longs": _longs,
    "peek": lambda address: _longs(address)[0],
    "fetch_add": _fetch_add,
    "call": _call,
    "attempt": _attempt,
    "copy_state": ctypes.memmove,
    "draw_below": intrinsics.draw_below.py_func,
}


def interpreted(template: Any, game: BoardGame, constants: Mapping[str, object]) -> Callback:
    """Return a template as a routine that calls the game's functions as they are."""
    rules = _PythonRules(game)
    namespace = template.__globals__ | _INTRINSICS | dict(constants)
    for function in intrinsics.functions_of(template.__module__):
        namespace[function.__name__] = FunctionType(function.__code__, namespace)
    namespace |= rules.functions()
    # A loop over lanes would decode each state again for every move, and visit the lanes that are not in use.
    own = {game_kernels.encode_states: rules.encode_states, game_kernels.choose_highest: rules.choose_highest}
    routine = own.get(template, namespace[template.__name__])
    # The scheduler runs for a whole batch, so there it is each call of the game that must not take long.
    if template is scheduler.play_batch:
        namespace |= {role: _watched(namespace[role]) for role in ("play", "outcome", "to_move", "opening_move")}
    else:
        routine = _watched(routine)
    return Callback(functools.partial(_faulting, routine), lambda error: 0)


def _watched(function: Callable[..., Result]) -> Callable[..., Result]:
    """Return the function, made to raise if it hangs."""

    def call(*arguments: object) -> Result:
        with guard():
            return function(*arguments)

    return call


def _faulting(routine: Template, address: int, a: int, b: int) -> int:
    try:
        return routine(address, a, b)
    except BaseException:  # The workspace asks the game about the position again, to raise it with its cause.
        WorkspaceRecord.from_address(address).fault = layout.GAME_FAILED
        return 0


class _PythonRules:
    def __init__(self, game: BoardGame):
        self.game, self.positions = game, positions_of(game)

    def functions(self) -> dict[str, object]:
        """Return what the templates call, with every answer checked. What they take for a state is a position."""
        game, positions, state, opening_move = self.game, self.positions, self.positions.state, opener(self.game)
        return dict(  # noqa: C408
            RULES=None,
            load=lambda like, address: game.rules if like is None else positions.read(address),
            store=lambda like, address, position: positions.write(address, position),
            start=lambda rules: positions.start,
            legal=lambda rules, position, move: game.legal(rules, state(position), move),
            play=lambda rules, position, move: positions.after(position, move),
            outcome=lambda rules, position: game.outcome_of(state(position)),
            to_move=lambda rules, position: game.seat_of(state(position), 0),
            evaluate=lambda rules, position: game.evaluation_of(state(position)),
            order=lambda rules, position, move: int(game.order(rules, state(position), move)) if game.order else 0,
            HAS_KEY=True,
            key=lambda rules, position: digest_of(game.key(rules, state(position)) if game.key else state(position))[0],
            _hash=lambda address: 0,  # Only a finished position asks, and none is looked up.
            opening_move=lambda rules, position, seed, ply: opening_move(rules, state(position), seed, ply),
        )

    def encode_states(self, address: int, states: int, count: int) -> int:
        work = WorkspaceRecord.from_address(address)
        rows = rows_at(work.rows, self.game.features)
        for lane in range(count):
            rows[:, lane] = self.game.features_of(self._visit(work, states, lane))
        return 0

    def choose_highest(self, address: int, count: int, _: int) -> int:
        work = WorkspaceRecord.from_address(address)
        policy = PolicyRecord.from_address(work.policy)
        _call(policy.encode, address, work.states, count)
        _call(policy.forward, policy.program, policy.weights, work.rows)
        outputs = [offset // ROW for offset in _longs(policy.outputs)[: self.game.moves]]
        ratings = rows_at(work.rows, 1 + max(outputs))[outputs].T.tolist()
        for lane in range(0 if work.fault else count):
            legal = self.game.legal_moves(self._visit(work, work.states, lane))
            _ints(work.moves)[lane] = max(legal, key=ratings[lane].__getitem__)
        return 0

    def _visit(self, work: WorkspaceRecord, states: int, lane: int) -> State:
        """Return a lane's state, and note it in case the game fails on it."""
        work.position = states + lane * work.state_bytes
        if states == work.states:
            work.seed = layout.Turn.from_address(work.turns + lane * layout.TURN_BYTES).seed
        return self.positions.state(self.positions.read(work.position))
