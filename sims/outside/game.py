"""What all outside games share: rewards decide who wins, and the records are made from a description."""

import enum
import functools
import keyword
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

from sims.contract import Contract
from sims.controls import MAX_CONTROLS, MAX_MEMBERS
from sims.encoding import Encoding
from sims.errors import UserError, code_of, raised_in
from sims.game import DRAW, FIRST_WINS, SECOND_WINS, RealTimeGame
from sims.observations import MAX_OBSERVATIONS

MASK = "action_mask"
NO_PIXELS = "evoduel's networks are small and do not learn from pixels: give numbers, such as positions and speeds"


class Ending(NamedTuple):
    """How a match ended. Each pair is (first seat's, second seat's)."""

    rewards: tuple[float, float]  # the totals
    infos: tuple[Any, Any]  # of the last step
    truncated: bool = False  # whether a limit cut it short; a program does not say
    last_rewards: tuple[float, float] = (0.0, 0.0)  # of the last step


Winner = Callable[[Ending], int]


@dataclass(frozen=True, kw_only=True, eq=False)
class OutsideGame(RealTimeGame):
    """Its records are made from the spaces that it describes, and its `reward` is the total so far."""

    rules_file: str | None = None  # where to look for an error's line
    to_move: Callable[..., int] | None = None  # as in the contract
    truncated: Callable[..., bool] | None = None  # likewise
    unseen: tuple[str, ...] = ()  # observations that are no inputs of a network
    remark: str = ""  # for an export's header: how its numbers differ from the game's own
    shapes: tuple[Mapping[str, tuple[int, ...]], ...] = ({}, {})  # of each seat's observed arrays, for the viewer

    @property
    def stated_rate(self) -> float | None:
        """Its steps in a second, if they are known."""
        return None

    @functools.cached_property
    def encoding(self) -> Encoding:
        return self._encoding(self.legal, self.unseen)

    @functools.cached_property
    def contract(self) -> Contract:
        return replace(super().contract, to_move=self.to_move, truncated=self.truncated)


def by_total_reward(ending: Ending) -> int:
    """A `winner`: the higher total reward wins."""
    first, second = ending.rewards
    return FIRST_WINS if first > second else SECOND_WINS if second > first else DRAW


def by_last_reward(ending: Ending) -> int:
    """A `winner`: the higher reward in the last step wins. Two that differ by half or less are a draw."""
    first, second = ending.last_rewards
    if abs(first - second) <= max(abs(first), abs(second)) / 2:
        return DRAW
    return FIRST_WINS if first > second else SECOND_WINS


def check_winner(winner: object) -> None:
    if not (winner is None or callable(winner)):
        raise UserError(f"`winner` must be a function such as def winner(ending), not {winner!r:.60}.")


def outcome_of(ending: Ending, winner: Winner | None) -> int:
    """Return what the user's function says, and without one give the match to the higher total reward."""
    if winner is None:
        return by_total_reward(ending)
    try:
        outcome = winner(ending)
    except Exception as error:
        file = code.co_filename if (code := code_of(winner)) else "winner"
        raise UserError(f"`winner` raised an error. {raised_in(error, file)}") from error
    if isinstance(outcome, bool) or not isinstance(outcome, Integral) or outcome not in (FIRST_WINS, SECOND_WINS, DRAW):
        raise UserError(f"`winner` returned {outcome!r:.60}. It must return sims.FIRST_WINS, SECOND_WINS or DRAW.")
    return int(outcome)


def follows_totals(winner: Winner | None) -> bool:
    return winner is None or winner is by_total_reward


def win_bonus(outcome: int) -> tuple[float, float]:
    """Return what training adds to each seat's last reward, where the rewards may not show who won."""
    first = 0.0 if outcome == DRAW else 1.0 if outcome == FIRST_WINS else -1.0
    return first, -first


def record(title: str, fields: Iterable[tuple[object, object]]) -> type[NamedTuple]:
    """Return a NamedTuple class. Each name becomes the nearest identifier that is still free."""
    named: dict[str, object] = {}
    for given, annotation in fields:
        name = re.sub(r"\W+", "_", str(given), flags=re.ASCII).strip("_")
        name = name if name[:1].isalpha() else f"n{name}"
        while name in named or keyword.iskeyword(name):
            name += "_"
        named[name] = annotation
    return NamedTuple(title, named.items())  # type: ignore


def numbers(count: int) -> object:
    """Return the annotation for so many floats."""
    return tuple.__class_getitem__((float,) * count)


def choice(name: str, size: int, start: int = 0) -> type[enum.IntEnum]:
    """Return an IntEnum whose values are those of a discrete space."""
    if size > MAX_MEMBERS:
        raise UserError(f"The discrete space '{name}' has {size:,} values, and the limit is {MAX_MEMBERS:,}.")
    return enum.IntEnum("Choice", [(f"N{at}", start + at) for at in range(size)])  # type: ignore[return-value]


def refuse_pixels(name: str, shape: Iterable[int]) -> UserError:
    return UserError(f"The observation '{name}' is an image of {' x '.join(map(str, shape))}. {NO_PIXELS}.")


def check_observations(count: int) -> None:
    if not 1 <= count <= MAX_OBSERVATIONS:
        advice = f" If they are an image's: {NO_PIXELS}." * bool(count)
        raise UserError(f"An agent observes {count:,} numbers, and it must be 1 to {MAX_OBSERVATIONS:,}.{advice}")


def check_controls(count: int) -> None:
    if not 1 <= count <= MAX_CONTROLS:
        raise UserError(f"An agent's action has {count:,} parts, and it must have 1 to {MAX_CONTROLS}.")
