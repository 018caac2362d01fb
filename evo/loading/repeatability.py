"""The quick check that a match depends on its seed and its controls alone. Every score rests on that.

A few random matches are played twice. The second time they come from a new load of the file, take turns with other
matches, and see a clock that runs fast. Only if they then differ is each cause tried by itself.
"""

import ast
import contextlib
import dataclasses
import io
import itertools
import linecache
import time
from types import FunctionType, ModuleType

from evo.jit.failures import is_users
from evo.loading.clocks import Reading, WarpedClock, readings_noted
from sims import states
from sims.catalog import load_game
from sims.errors import UserError
from sims.float32.parsing import parse
from sims.game import Game
from sims.outside.game import OutsideGame
from sims.outside.petting import Episode
from sims.random_matches import StepSummary, random_steps
from sims.user_code import guard

_SECONDS, _WALL_SECONDS = 0.15, 1.0  # for the first play; the second takes twice as long
_FEWEST_STEPS, _MOST_STEPS, _WATCHED_STEPS = 4, 4000, 40
_OTHER_SEED = 20_000
_OTHER_MATCH_STEPS = 100  # after these the other match starts anew, as `start` may reset what matches share
_WARP_SECONDS = 7.3  # in each step

Namespace = dict[str, object]


class NotRepeatable(UserError):
    """Something other than the seed and the controls decides a match."""

    def __init__(self, file: str, line: int, cause: str):
        super().__init__(file, line, cause)
        self.file, self.line, self.cause = file, line, cause

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.cause}"


def check_repeatable(game: Game) -> list[Reading]:
    """Raise NotRepeatable with the cause and its line. Return the readings of a clock that made no difference.

    An error in the game's own code ends the trial early, and is left for whatever plays the game next.
    """
    if not game.seeded or _is_built_in(game):
        return []
    with guard(), contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        recorded, again = _recorded(game), _loaded_again(game)
        readings = _readings(game, min(_WATCHED_STEPS, len(recorded) // 4 + 2))
        for reading in readings:
            if reading.is_clock and not reading.can_be_warped:
                raise _blame_reading(reading)
        if _difference(again, recorded, shared=True, warped=True):
            if getattr(game, "state", None) is Episode and _difference(game, recorded):
                return []  # A PettingZoo environment may ignore its seed. Its starts are then not paired.
            raise _cause(game, again, recorded)
    return [reading for reading in readings if reading.is_clock]


def _functions(game: Game) -> list[FunctionType]:
    members = (getattr(game, each.name) for each in dataclasses.fields(game) if each.init)
    return [member for member in members if isinstance(member, FunctionType)]


def _is_built_in(game: Game) -> bool:
    functions = _functions(game)
    return bool(functions) and all(function.__module__.startswith("sims.games.") for function in functions)


def _recorded(game: Game) -> list[StepSummary]:
    recorded, ends = [], (time.process_time() + _SECONDS, time.monotonic() + _WALL_SECONDS)
    for summary in itertools.islice(random_steps(game), _MOST_STEPS):
        recorded.append(summary)
        if len(recorded) >= _FEWEST_STEPS and (time.process_time() > ends[0] or time.monotonic() > ends[1]):
            break
    return recorded


def _readings(game: Game, steps: int) -> list[Reading]:
    with readings_noted() as readings:
        list(itertools.islice(random_steps(game), steps))
    return readings


def _loaded_again(game: Game) -> Game:
    """Return the game as a worker process would have it, or itself if its file no longer gives this game."""
    defined = getattr(game.source.module, "GAME", None) if game.source else None
    if not isinstance(defined, Game) or isinstance(game, OutsideGame) or _functions(defined) != _functions(game):
        return game
    try:
        again = load_game(game.files[0])
    except UserError:
        return game
    changed = {name: value for name, value in game.rule_values.items() if value != defined.rule_values.get(name)}
    is_same = again.source_hash == game.source_hash and type(game.rules) is type(defined.rules)
    as_stored = {name: getattr(game, name) for name in ("float32", "wraps", "never_none") if hasattr(game, name)}
    return dataclasses.replace(again.with_rules(changed), **as_stored) if is_same else game


def _difference(game: Game, recorded: list[StepSummary], *, shared: bool = False, warped: bool = False) -> str:
    """Play the recorded matches again, and return what differs first, in words. It is empty if nothing does."""
    replayed, others = random_steps(game), random_steps(game, _OTHER_SEED, _OTHER_MATCH_STEPS)
    with WarpedClock(_namespaces(game)) as clock:
        for first in recorded:
            if (second := next(replayed, None)) != first:
                pairs = zip(game.observations, first.numbers, second.numbers if second else (), strict=False)
                names = (name for seen, *both in pairs for name, a, b in zip(seen.names, *both, strict=True) if a != b)
                return f"{next(map(repr, names), 'the result')} differs after {first.step} steps"
            if shared:
                next(others, None)
            clock.seconds += _WARP_SECONDS * warped
    return ""


def _cause(game: Game, again: Game, recorded: list[StepSummary]) -> NotRepeatable:
    before = _variables(game)
    readings, alone = _readings(game, len(recorded)), _difference(game, recorded)
    for reading in readings:
        if alone or (reading.is_clock and _difference(game, recorded, warped=True)):
            return _blame_reading(reading)
    if difference := alone or _difference(game, recorded, shared=True):
        changed: dict[tuple[str, str], None] = {}
        for _ in itertools.islice(random_steps(game, _OTHER_SEED), 0, len(recorded), len(recorded) // 8 + 1):
            changed |= dict.fromkeys(key for key, value in _variables(game).items() if value != before.get(key))
        for file, name in changed:
            names = ", ".join(f"'{each}'" for _, each in list(changed)[:4])
            cause = (
                f"The game is not deterministic, as its matches share {names}: with the same seed and controls, "
                f"{difference}. Many matches are played at once, so keep all that changes in the state."
            )
            return NotRepeatable(file, _line_of(file, name), cause)
        cause = (
            f"The game is not deterministic: with the same seed and controls, {difference}. Keep all that changes in "
            "the state, draw from `random` or `numpy.random`, and do not loop over a set of objects."
        )
        return NotRepeatable(*_first_line(game), cause)
    ours, theirs = _variables(game), _variables(again)
    file, name = next((key for key, value in ours.items() if theirs.get(key, value) != value), ("", ""))
    what = f"'{name}'" if name else "something"
    cause = (
        f"The game is not deterministic: {what} differs each time that the file is loaded. "
        "Draw random numbers in `start`, and keep them in the state."
    )
    return NotRepeatable(*((file, _line_of(file, name)) if name else _first_line(game)), cause)


def _blame_reading(reading: Reading) -> NotRepeatable:
    cause = (
        f"it reads the clock, with {reading.function}(). Matches are played at any speed, so count steps in the state"
        if reading.is_clock
        else "it draws from the system's entropy, which no seed decides. Draw from `random` or `numpy.random`"
    )
    return NotRepeatable(reading.file, reading.line, f"The game is not deterministic: {cause}.")


def _namespaces(game: Game) -> list[Namespace]:
    """Return the globals of the game's files, and of the user's files that those import from."""
    files = set(map(str, game.files))
    pending = [vars(game.source.module)] if game.source else []
    pending += [each.__globals__ for each in _functions(game) if is_users(each.__code__.co_filename)]
    found: dict[int, Namespace] = {}
    for names in pending:
        if id(names) not in found:
            found[id(names)] = names
            members = [each for value in names.values() if isinstance(value, type) for each in vars(value).values()]
            values = [*names.values(), *members]
            homes = [vars(value) for value in values if isinstance(value, ModuleType)]
            homes += [value.__globals__ for value in values if isinstance(value, FunctionType)]
            pending += [home for home in homes if home.get("__file__") in files]
    return list(found.values())


def _variables(game: Game) -> dict[tuple[str, str], bytes]:
    """Return the content of each global, class attribute and default argument, and the rules, by file and name."""
    found: dict[tuple[str, str], object] = {(_first_line(game)[0], "rules"): game.rules}
    for names in _namespaces(game):
        file = str(names.get("__file__"))
        for name, value in names.items():
            if isinstance(value, type) and value.__module__ == names.get("__name__"):
                found |= {(file, f"{name}.{key}"): each for key, each in vars(value).items() if key[0:2] != "__"}
            elif name[:2] != "__" and not isinstance(value, Game):
                found[file, name] = value
    values = {key: value.__defaults__ if isinstance(value, FunctionType) else value for key, value in found.items()}
    return {key: states.words(value, value).tobytes() for key, value in values.items()}


def _line_of(file: str, name: str) -> int:
    """Return the line that defines a global, or an attribute such as 'Ball.count'."""
    nodes, line = parse("".join(linecache.getlines(file))).body, 1
    for part in name.split("."):
        for node in nodes:
            stored = [each.id for each in ast.walk(node) if isinstance(each, ast.Name) and type(each.ctx) is ast.Store]
            if part in ([node.name] if isinstance(node, ast.FunctionDef | ast.ClassDef) else stored):
                nodes, line = getattr(node, "body", []), node.lineno
                break
    return line


def _first_line(game: Game) -> tuple[str, int]:
    """Return where the function that advances the game begins."""
    code = getattr(getattr(game, "step", None) or getattr(game, "play", None), "__code__", None)
    if code and is_users(code.co_filename):
        return code.co_filename, code.co_firstlineno
    return str(game.files[0]) if game.files else game.name, 1
