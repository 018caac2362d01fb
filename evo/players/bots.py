"""Hand-written players: the built-in ones, and functions in a user's file."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evo.players import Player
from sims.draws import random_button
from sims.errors import UserError, choose, suggestion
from sims.game import Game, RealTimeGame
from sims.userfiles import load_module

MEMORY_SIZE = 8
BOARD_EXTRAS = ("legal", "state")
EXTRAS = ("noise", "memory", *BOARD_EXTRAS)


@dataclass(frozen=True, eq=False)
class Bot:
    """A function from an observation to buttons, or to a move. It may also name any of the parameters in EXTRAS."""

    function: Callable[..., Any]
    files: tuple[Path, ...] = ()  # a user's file, then its helpers
    source_hash: str | None = None
    name: str = "act"  # in that file

    def __post_init__(self) -> None:
        _ = self.extras

    @property
    def place(self) -> tuple[str, int]:
        """The file and line of its definition."""
        function = inspect.unwrap(getattr(self.function, "func", self.function))
        code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
        return (code.co_filename, code.co_firstlineno) if code else (str(self.files[0] if self.files else "bot"), 1)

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
class Blind:
    """The bots of every board game: a legal move at random, or else the first one."""

    random: bool


def load_bot(path: Path, name: str = "act") -> Bot:
    module, files, source_hash = load_module(path, "bot file")
    functions = [key for key, value in vars(module).items() if callable(value) and not key.startswith("__")]
    if name.lower() not in map(str.lower, functions):
        raise UserError(f"'{path}' has no function '{name}'. {suggestion(name, functions)} Name one as {path}:NAME.")
    chosen = choose("function", name, functions)
    return Bot(getattr(module, chosen), files, source_hash, chosen)


def built_in_bots(game: Game) -> dict[str, Player]:
    """The bots of every game, then the game's own."""
    common: dict[str, Player] = {"idle": Blind(random=False), "random": Blind(random=True)}
    if isinstance(game, RealTimeGame):
        common = {name: _bot_for(function) for name, function in _common_bots(game.outputs).items()}
    return common | {name: _bot_for(function) for name, function in game.bots.items()}


@functools.lru_cache(maxsize=256)
def _bot_for(function: Callable[..., Any]) -> Bot:
    return Bot(function)


@functools.cache
def _common_bots(buttons: int) -> dict[str, Callable[..., Any]]:
    nothing = (False,) * buttons

    def idle(obs: Any) -> tuple[bool, ...]:
        return nothing

    def random(obs: Any, noise: float) -> tuple[bool, ...]:
        # Compiled code can cut a tuple to a constant length, but cannot grow one.
        return (
            random_button(noise, 0), random_button(noise, 1), random_button(noise, 2), random_button(noise, 3),
            random_button(noise, 4), random_button(noise, 5), random_button(noise, 6), random_button(noise, 7),
            random_button(noise, 8), random_button(noise, 9), random_button(noise, 10), random_button(noise, 11),
            random_button(noise, 12), random_button(noise, 13), random_button(noise, 14), random_button(noise, 15),
        )[:buttons]  # fmt: skip

    return {"idle": idle, "random": random}
