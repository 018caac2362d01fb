"""Hand-written players: the built-in ones, and functions in a user's file."""

import enum
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from evo.players.purity import is_stateless
from evo.players.variables import Variable, variables_of
from sims.errors import UserError, choose, code_of, suggestion
from sims.fields import is_enum
from sims.game import Game
from sims.sources import Source

MEMORY_SIZE = 8
BOARD_EXTRAS = ("legal", "state")
EXTRAS = ("noise", "memory", "seat", *BOARD_EXTRAS)
_BOT_FILE = "bot file"


@dataclass(frozen=True, eq=False)
class Bot:
    """A function from an observation to buttons, or to a move. It may also name any of the parameters in EXTRAS."""

    function: Callable[..., Any]
    source: Source | None = None  # the user's file that it is from
    name: str = "act"  # in that file, or among the bots of its GAME

    def __post_init__(self) -> None:
        _ = self.extras

    def __deepcopy__(self, _: object) -> "Bot":
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return (_bot_in, (self.source, self.name)) if self.source else (Bot, (self.function,))

    @property
    def files(self) -> tuple[Path, ...]:
        """The user's file, then its helpers."""
        return self.source.files if self.source else ()

    @property
    def source_hash(self) -> str | None:
        return self.source.hash if self.source else None

    @property
    def is_built_in(self) -> bool:
        return str(getattr(self.function, "__module__", "")).startswith(("evo.", "sims."))

    @property
    def place(self) -> tuple[str, int]:
        """The file and line of its definition."""
        code = code_of(self.function)
        return (code.co_filename, code.co_firstlineno) if code else (str(self.files[0] if self.files else "bot"), 1)

    @property
    def timing(self) -> tuple[int, int]:
        """Its own delay and hold. An exported player has them, as its `act` keeps no state."""
        return getattr(self.function, "evoduel_timing", (0, 1))

    @functools.cached_property
    def enums(self) -> list[type[enum.Enum]]:
        """The Enums that it can name. A file that imports the game's file gets other classes than the game has."""
        names = list(getattr(self.function, "__globals__", vars(self.source.module) if self.source else {}).values())
        for value in list(names):
            if isinstance(value, ModuleType | FunctionType):
                names += (vars(value) if isinstance(value, ModuleType) else value.__globals__).values()
        return [value for value in names if is_enum(value)]

    @functools.cached_property
    def is_stateless(self) -> bool:
        """Whether its code shows that it keeps nothing. The arena gives any other bot one match at a time."""
        return is_stateless(self.function)

    @functools.cached_property
    def variables(self) -> list[Variable]:
        """Where it may keep state."""
        return [] if self.is_stateless else variables_of(self.function, self.place[0])

    @functools.cached_property
    def extras(self) -> tuple[str, ...]:
        """Which of EXTRAS it takes."""
        where = "{}, line {}".format(*self.place)
        parameters = list(inspect.signature(self.function).parameters.values())
        if not parameters:
            raise UserError(f"{where}: a bot takes the observation as its first parameter: def act(obs).")
        for parameter in parameters[1:]:
            optional = parameter.default is not parameter.empty or parameter.kind.name.startswith("VAR")
            if parameter.name not in EXTRAS and not optional:
                hint = suggestion(parameter.name, EXTRAS)
                raise UserError(f"{where}: a bot cannot take a parameter '{parameter.name}'. {hint}")
        return tuple(parameter.name for parameter in parameters[1:] if parameter.name in EXTRAS)


@dataclass(frozen=True)
class Baseline:
    """The bots of every game: `random`, and `idle`, which presses nothing or makes the first legal move."""

    random: bool


def load_bot(path: Path, name: str = "act") -> Bot:
    source = Source(path, _BOT_FILE)
    functions = [key for key, value in vars(source.module).items() if callable(value) and not key.startswith("__")]
    if name.lower() not in map(str.lower, functions):
        raise UserError(f"'{path}' has no function '{name}'. {suggestion(name, functions)} Name one as {path}:NAME.")
    return _bot_in(source, choose("function", name, functions))


def built_in_bots(game: Game) -> dict[str, Bot | Baseline]:
    """Return the bots of every game, then the game's own."""
    common: dict[str, Bot | Baseline] = {"idle": Baseline(random=False), "random": Baseline(random=True)}
    source, defined = game.source, game.source.module.GAME.bots if game.source else {}
    return common | {
        name: _bot_for(function, source if defined.get(name) is function else None, name)
        for name, function in game.bots.items()
    }


_bot_for = functools.lru_cache(maxsize=256)(Bot)


def _bot_in(source: Source, name: str) -> Bot:
    if source.kind == _BOT_FILE:
        return Bot(getattr(source.module, name), source, name)
    return _bot_for(source.module.GAME.bots[name], source, name)
