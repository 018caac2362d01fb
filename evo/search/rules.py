"""A board game's functions as routines that the searches and the engine call by address."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

from evo.jit.compiling import Callback, Routine, rewriter
from evo.search import game_kernels, scheduler
from evo.search.diagnosis import smoke_test
from evo.search.interpreter import Template, interpreted
from evo.search.intrinsics import templates_of
from evo.search.positions import positions_of
from sims.board import BoardGame
from sims.board_states import State
from sims.boardmatch import opener
from sims.errors import notice
from sims.float32.rewrite import NotCompilable
from sims.game import DRAW, PLAYING

# Each template, and the functions of the game that it calls.
_ROLES: dict[Template, tuple[str, ...]] = {
    scheduler.play_batch: ("start", "play", "outcome", "to_move", "opening_move"),
    game_kernels.expand: ("legal", "play", "outcome", "to_move", "order", "key"),
    game_kernels.rate: ("evaluate",),
    game_kernels.playout: ("legal", "play", "outcome"),
    game_kernels.encode_states: ("encode",),
    game_kernels.choose_highest: ("legal",),
}

_notice_once = functools.cache(notice)  # A command may load one game several times.


class Rules:
    """One game's routines. Each is made when it is first used: machine code if it compiles, and Python if not."""

    def __init__(self, game: BoardGame):
        smoke_test(game)
        self.game = game
        self._routines: dict[Template, Routine | Callback] = {}
        self._refusals: list[str] = []
        self._quiet = False

    @property
    def in_python(self) -> bool:
        """Whether any routine made so far holds the GIL."""
        return bool(self._refusals)

    def address(self, template: Template) -> int:
        """Return the address of this game's copy of a template."""
        routine = self._routine(template)
        if self._refusals and not self._quiet:
            _notice_once(f"{self.game.name} runs as Python, which is far slower than compiled. {self._refusals[0]}")
        return routine.address

    def refusals(self) -> list[str]:
        """Make every routine, and return why some do not compile."""
        self._quiet = True
        for template in _ROLES:
            self._routine(template)
        return list(dict.fromkeys(self._refusals))

    def _routine(self, template: Template) -> Routine | Callback:
        if template not in self._routines:
            game = self.game
            constants = {"MOVES": game.moves, "FEATURES": game.features, "STATE_BYTES": 8 * positions_of(game).size}
            constants |= {"HAS_KEY": game.key is not None, "HAS_TO_MOVE": game.to_move is not None}
            routine: Routine | Callback
            try:
                routine = _compiled(template, game, constants)
            except NotCompilable as error:
                self._refusals.append(str(error))
                routine = interpreted(template, game, constants)
            self._routines.setdefault(template, routine)  # Another thread's may be in use by now.
        return self._routines[template]


@functools.lru_cache(maxsize=64)
def rules_of(game: BoardGame) -> Rules:
    """Return a game's routines. Keep the answer for as long as you use their addresses."""
    return Rules(game)


def _compiled(template: Template, game: BoardGame, constants: dict[str, int]) -> Routine:
    if not game.state_compiles:
        raise NotCompilable("Only a state that is tuples of fixed length, of ints of 64 bits with the sign, compiles.")
    if not isinstance(game.rules, tuple) or len(game.rule_values) < len(game.rules):
        raise NotCompilable("Only rules that are a NamedTuple of numbers compile.")
    copies, functions = rewriter(narrow=False, checked=True), _checked_functions(game)
    injected = {role: copies.function(functions.get(role) or _zero) for role in _ROLES[template]}
    # Rule constants are read at run time, so the machine code holds for all their values.
    blank_rules = type(game.rules)(*(kind() for kind in game.rule_types().values()))
    given = constants | {"RULES": blank_rules, "STATE": _blank(game.initial_state)}
    key = f"{copies.fingerprint}{_ROLES[template]}{given}"
    return templates_of(template.__module__, key, **injected, **given).routine(template)


def _checked_functions(game: BoardGame) -> dict[str, Callable[..., object] | None]:
    """Return the game's functions, made to raise at an answer that the contract does not allow."""
    functions: dict[str, Any] = {role: getattr(game, role, None) for role in itertools.chain(*_ROLES.values())}
    outcome, to_move, evaluate = functions["outcome"], functions["to_move"] or _zero, functions["evaluate"] or _zero

    def known_outcome(rules: object, state: State) -> int:
        answer = outcome(rules, state)
        if answer != int(answer) or not PLAYING <= answer <= DRAW:
            raise ValueError
        return int(answer)

    def known_seat(rules: object, state: State) -> int:
        answer = to_move(rules, state)
        if answer != 0 and answer != 1:
            raise ValueError
        return 1 if answer else 0

    def known_value(rules: object, state: State) -> float:
        answer = evaluate(rules, state) * 1.0
        if answer != answer:
            raise ValueError
        return answer

    checked = {"outcome": known_outcome, "to_move": known_seat, "evaluate": known_value, "opening_move": opener(game)}
    return functions | checked


def _blank(state: State) -> State:
    """Return a state of plain zeros, from which the compiler takes its types."""
    if not isinstance(state, tuple):
        return 0
    return type(state)(*map(_blank, state)) if hasattr(state, "_fields") else tuple(map(_blank, state))


def _zero(rules: object, state: State, move: int = 0) -> int:
    """Stand in for a function that the game leaves out."""
    return 0
