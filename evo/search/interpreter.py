"""The routines of a game that does not compile, as Python that the compiled searches call back.

The templates run as they are, with Python in place of their intrinsics, so the results are those of machine code.
"""

import functools
from collections.abc import Callable, Mapping
from types import FunctionType

import numpy as np

from evo.jit.compiling import Callback, rows_at
from evo.search import game_kernels, intrinsics, layout
from evo.search.layout import WorkspaceRecord
from evo.search.positions import positions_of
from sims.board import BoardGame
from sims.board_states import digest_of
from sims.user_code import guard

Template = Callable[[int, int, int], int]


def _attempt(body: Callable[..., None], arguments: tuple[int, ...]) -> bool:
    """Run the body. An error goes on to the routine's own handler."""
    body(*arguments)
    return False


_INTRINSICS = {
    "workspace_at": WorkspaceRecord.from_address,
    "child_at": layout.Child.from_address,
    "attempt": _attempt,
    "draw_below": intrinsics.draw_below.py_func,
}


def interpreted(template: Template, game: BoardGame, constants: Mapping[str, object]) -> Callback:
    """Return a template as a routine that calls the game's functions as they are."""
    rules = _PythonRules(game)
    namespace = template.__globals__ | dict(_INTRINSICS) | dict(constants)
    for function in intrinsics.functions_of(template.__module__):
        namespace[function.__name__] = FunctionType(function.__code__, namespace)
    namespace |= rules.functions()
    # A loop over all the lanes would also visit those that are not in use.
    routine = (
        rules.encode_states if template is game_kernels.encode_states else FunctionType(template.__code__, namespace)
    )
    return Callback(functools.partial(_faulting, routine), lambda error: 0)


def _faulting(routine: Template, address: int, a: int, b: int) -> int:
    try:
        with guard():
            return routine(address, a, b)
    except BaseException:  # The workspace asks the game about the position again, to raise it with its cause.
        WorkspaceRecord.from_address(address).fault = layout.GAME_FAILED
        return 0


class _PythonRules:
    def __init__(self, game: BoardGame):
        self.game, self.positions = game, positions_of(game)

    def functions(self) -> dict[str, object]:
        """Return what the templates call, with every answer checked. What they take for a state is a position."""
        game, positions, state = self.game, self.positions, self.positions.state
        return dict(  # noqa: C408
            RULES=None,
            load=lambda like, address: game.rules if like is None else positions.read(address),
            store=lambda like, address, position: positions.write(address, position),
            legal=lambda rules, position, move: game.is_legal(state(position), move),
            play=lambda rules, position, move: positions.after(position, move),
            outcome=lambda rules, position: game.outcome_of(state(position)),
            to_move=lambda rules, position: game.seat_of(state(position), 0),
            evaluate=lambda rules, position: game.evaluation_of(state(position)),
            order=lambda rules, position, move: game.order_of(state(position), move),
            HAS_KEY=True,
            key=lambda rules, position: digest_of(game.key(rules, state(position)) if game.key else state(position))[0],
            _hash=lambda address: 0,  # Only a finished position asks, and none is looked up.
        )

    def encode_states(self, address: int, states: int, count: int) -> int:
        work = WorkspaceRecord.from_address(address)
        game, seen = self.game, np.zeros((count, len(self.game.seen)))
        for lane in range(count):
            work.position = states + lane * work.state_bytes
            if (ply := self.positions.ply(position := self.positions.read(work.position))) is not None:
                state = self.positions.state(position)
                seen[lane] = game.numbers_of(state, game.seat_of(state, ply))
        rows_at(work.rows, game.inputs)[:, :count] = (game.encoding.encode(seen) if game.observe else seen).T
        return 0
