"""A pygame script as a real-time game."""

import functools
import inspect
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sims.errors import UserError, check_names, import_extra, missing_path, raised_in
from sims.game import RealTimeGame
from sims.outside.game import OutsideGame, record
from sims.user_code import FAILURES, Caller, guard

if TYPE_CHECKING:
    from sims.outside.scripts.matches import Match, Script

_OF_THE_SCRIPT = {"margin": 1, "reward": 2, "picture": 1}  # optional functions, and their parameters without `rules`
_NOT_TAKEN = {
    "state",
    "buttons",
    "start",
    "step",
    "practice",
    "defeat",
    "float32",
    "engine",
    "files",
    "source_hash",
    "source",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class PygameGame(OutsideGame):
    """What `from_pygame` returns."""

    script: "Script"

    @property
    def stated_rate(self) -> float:
        return self.steps_per_second


def from_pygame(
    path: str | os.PathLike[str], *, name: str, observation: object, observe: Callable[[Any, int], object],
    outcome: Callable[[Any], int], keys: Sequence[Mapping[str, int]], begin: Sequence[int | tuple[int, int]] = (),
    ready: Callable[[Any], object] | None = None, **members: Any,
) -> PygameGame:  # fmt: skip
    """Return the game that the script at `path` is, which is taken from the calling file's folder. A frame is a step.

    `observe(script, seat)` and `outcome(script)` get its variables as attributes. `keys` has each seat's buttons, by
    name. `begin` lists the keys to tap, or the places to click, that get past a title screen. The match begins once
    it can be observed, and `ready(script)` is true. `members` are those of a `RealTimeGame`.
    """
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    import_extra("pygame", "viewer")
    from sims.outside.scripts import matches, modules, project

    caller = sys._getframe(1).f_globals
    main = Path(caller.get("__file__", "file")).resolve().parent / path
    if not main.is_file():
        raise missing_path("pygame script", main)
    check_names("member of from_pygame", members, {each.name for each in fields(RealTimeGame)} - _NOT_TAKEN)
    for role, function, parameters in (("observe", observe, "script, seat"), ("outcome", outcome, "script")):
        if not _takes(function, len(parameters.split())):
            raise UserError(f"from_pygame's `{role}` must be a function such as def {role}({parameters}).")
    first, second = _seats(keys)
    for names in (caller, *(getattr(function, "__globals__", {}) for function in (observe, outcome))):
        modules.share_clock(names)
    seats = tuple(first.values()), tuple(second.values())
    script = matches.Script(project.Project(main.resolve()), seats, _taps(begin), observe, outcome, ready)
    for role, count in _OF_THE_SCRIPT.items():
        if members.get(role):
            members[role] = _of_the_script(script, members[role], _takes(members[role], count))
    buttons = [record("Buttons", [(button, bool) for button in seat]) for seat in (first, second)]
    return PygameGame(
        name=name,
        script=script,
        state=matches.Match,
        observation=observation,
        buttons=buttons[0] if list(first) == list(second) else tuple(buttons),
        start=script.start,
        step=script.step,
        observe=script.observe,
        outcome=script.outcome,
        engine="python",
        rules_file=str(script.project.main),
        **{"picture": script.picture, "steps_per_second": _frame_rate(script), **members},
    )


def _takes(function: Any, count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except (TypeError, ValueError):
        return False
    return True


def _of_the_script(script: "Script", function: Callable[..., object], without_rules: bool) -> Callable[..., object]:
    def call(rules: object, match: "Match", *rest: object) -> object:
        return script.ask(match, function if without_rules else functools.partial(function, rules), *rest)

    return call


def _is_key(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value > 0


def _seats(keys: Any) -> tuple[Mapping[str, int], Mapping[str, int]]:
    is_pair = isinstance(keys, Sequence) and len(keys) == 2 and all(isinstance(seat, Mapping) for seat in keys)
    if not is_pair or not all(_is_key(key) for seat in keys for key in seat.values()):
        raise UserError(
            "from_pygame's `keys` must be a pair, with each seat's buttons and their keys, as "
            f'({{"left": pygame.K_a}}, {{"left": pygame.K_LEFT}}), not {keys!r:.80}.'
        )
    first, second = keys
    owners: dict[int, str] = {}
    for button, key in (*first.items(), *second.items()):
        if key in owners:
            raise UserError(f"In from_pygame's `keys`, '{owners[key]}' and '{button}' are one key. Each needs its own.")
        owners[key] = button
    # The same buttons in another order would make the seats differ.
    return first, {button: second[button] for button in first} if first.keys() == second.keys() else second


def _taps(begin: Any) -> tuple[int | tuple[int, int], ...]:
    given = [begin] if _is_key(begin) else begin
    try:
        return tuple(tap if _is_key(tap) else (round(tap[0]), round(tap[1])) for tap in given)
    except (TypeError, IndexError):
        raise UserError(
            f"from_pygame's `begin` lists keys or places to click, as [pygame.K_SPACE, (320, 200)], not {begin!r:.80}."
        ) from None


class _Trial(Caller):
    def __init__(self, main: Path):
        super().__init__()
        self._main = main

    def blame(self, error: BaseException) -> UserError:
        return failed(error, self._main)


def failed(error: BaseException, main: Path) -> UserError:
    return UserError(f"{error}." if isinstance(error, UserError) else f"The script failed. {raised_in(error, main)}")


def _frame_rate(script: "Script") -> float:
    """Play the first second of a match, which also shows whether it can be played at all."""
    with guard():
        (trial := _Trial(script.project.main)).enter_seeded(0, 0)
        try:
            script.project.code(str(script.project.main), draws=False)  # Read here, it counts among the game's files.
            return script.frame_rate()
        except FAILURES as error:
            raise trial.blame(error) from error
