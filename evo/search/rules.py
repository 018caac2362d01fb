"""A board game's functions as routines that the searches call by address."""

import functools
from collections.abc import Callable

import numpy as np

from evo.jit.compiling import Callback, Routine, Templates, rewriter
from evo.search import game_kernels
from evo.search.diagnosis import smoke_test
from evo.search.interpreter import Template, interpreted
from evo.search.intrinsics import templates_of
from evo.search.positions import positions_of
from sims.board import BoardGame
from sims.board_states import State
from sims.errors import notice
from sims.float32.rewrite import NotCompilable
from sims.game import DRAW, PLAYING
from sims.openings import opener

# Each template, and the functions of the game that it calls.
_ROLES: dict[Template, tuple[str, ...]] = {
    game_kernels.expand: ("legal", "play", "outcome", "to_move", "order", "key"),
    game_kernels.rate: ("evaluate",),
    game_kernels.playout: ("legal", "play", "outcome"),
    game_kernels.encode_states: ("encode",),
}

_notice_once = functools.cache(notice)  # A command may load one game several times.


class GameRoutines:
    """One game's routines. Each is made when it is first used: machine code if it compiles, and Python if not."""

    def __init__(self, game: BoardGame):
        if game.encode:
            smoke_test(game)
        self.game = game
        self._routines: dict[Template, Routine | Callback] = {}
        self._refusals: list[str] = []
        self._quiet = False

    @property
    def holds_gil(self) -> bool:
        """Whether any routine made so far runs in Python."""
        return bool(self._refusals)

    def address(self, template: Template) -> int:
        """Return the address of this game's copy of a template."""
        routine = self._routine(template)
        if self._refusals and not self._quiet and self.game.engine != "python":
            _notice_once(f"This search plays {self.game.name} in Python, which is far slower. {self._refusals[0]}")
        return routine.address

    def refusals(self) -> list[str]:
        """Make every routine, and return why some do not compile."""
        self._quiet = True
        for template in _ROLES:
            self._routine(template)
        return list(dict.fromkeys(self._refusals))

    def _routine(self, template: Template) -> Routine | Callback:
        if template not in self._routines:
            routine: Routine | Callback
            try:
                if self.game.engine == "python":
                    raise NotCompilable("--engine python was given.")
                routine = templates_for(self.game, template.__module__, _ROLES[template]).routine(template)
            except NotCompilable as error:
                self._refusals.append(str(error))
                routine = interpreted(template, self.game, _constants(self.game, positions_of(self.game).size))
            self._routines.setdefault(template, routine)  # Another thread's may be in use by now.
        return self._routines[template]


@functools.lru_cache(maxsize=64)
def rules_of(game: BoardGame) -> GameRoutines:
    """Return a game's routines. Keep the answer for as long as you use their addresses."""
    return GameRoutines(game)


def rule_words(game: BoardGame) -> np.ndarray:
    """Return the rule constants as the 64-bit words that the routines read at run time."""
    typed = zip(game.rule_types().values(), game.rule_values.values(), strict=True)
    return np.array([np.float64(value).view(np.int64) if kind is float else value for kind, value in typed], np.int64)


def _constants(game: BoardGame, state_words: int) -> dict[str, int]:
    sizes = {"MOVES": game.moves, "FEATURES": game.features, "STATE_BYTES": 8 * state_words}
    return sizes | {"HAS_KEY": game.key is not None, "HAS_TO_MOVE": game.to_move is not None}


def templates_for(game: BoardGame, module: str, roles: tuple[str, ...], **constants: object) -> Templates:
    """Return a module's templates, with these functions of the game. Raises NotCompilable if it cannot have them."""
    if not game.state_compiles:
        raise NotCompilable("Only a state that is tuples of fixed length, of signed 64-bit ints, compiles for it.")
    if not isinstance(game.rules, tuple) or len(game.rule_values) < len(game.rules):
        raise NotCompilable("Only rules that are a NamedTuple of numbers compile.")
    copies, functions = rewriter(narrow=False, checked=True), _checked_functions(game)
    injected = {role: copies.function(functions.get(role) or _zero) for role in roles}
    # Rule constants are read at run time, so the machine code holds for all their values.
    blank_rules = type(game.rules)(*(kind() for kind in game.rule_types().values()))
    given = _constants(game, game.state_size) | constants | {"RULES": blank_rules, "STATE": _blank(game.initial_state)}
    return templates_of(module, f"{copies.fingerprint}{roles}{given}", **injected, **given)


def _checked_functions(game: BoardGame) -> dict[str, Callable[..., object] | None]:
    """Return the game's functions, made to raise at an answer that the contract does not allow."""
    outcome, to_move, evaluate = game.outcome, game.to_move or _zero, game.evaluate or _zero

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

    as_written = {role: getattr(game, role) for role in ("start", "legal", "play", "encode", "order", "key")}
    checked = {"outcome": known_outcome, "to_move": known_seat, "evaluate": known_value}
    return as_written | checked | {"opening_move": opener(game.moves, game.legal, game.play, outcome)}


def _blank(state: State) -> State:
    """Return a state of plain zeros, from which the compiler takes its types."""
    if not isinstance(state, tuple):
        return 0
    return type(state)(*map(_blank, state)) if hasattr(state, "_fields") else tuple(map(_blank, state))


def _zero(rules: object, state: State, move: int = 0) -> int:
    """Stand in for a function that the game leaves out."""
    return 0
