"""From keys, gamepads and clicks to a person's buttons and moves."""

from collections.abc import Sequence

import pygame

from sims.errors import UserError
from sims.game import RealTimeGame

_ARROWS = {"a": "left", "d": "right", "w": "up", "s": "down"}
_TWINS = _ARROWS | {arrow: letter for letter, arrow in _ARROWS.items()}
_SPARE_KEYS = ("fghqertzcvy34567", "jkluiom;/890[]'\\")
_DIRECTIONS = {"left": (0, -1), "right": (0, 1), "up": (1, -1), "down": (1, 1)}  # a stick's axis, and its sign
_DEAD_ZONE = 0.5

_Source = tuple[str | int, ...]


def keys_of(game: RealTimeGame, seat: int, alone: bool) -> list[list[str]]:
    """For each button, the names of its keys. Someone who plays alone may use the arrows and W A S D alike."""
    if len(game.keys) > seat:
        names = [name.lower() for name in game.keys[seat]]
    else:
        spare = iter(_SPARE_KEYS[seat])
        names = [(b if seat else _TWINS[b]) if b in _DIRECTIONS else next(spare) for b in game.buttons._fields]
    if len(names) != game.outputs:
        raise UserError(f"The `keys` of {game.name} must name a key for each of: {', '.join(game.buttons._fields)}.")
    return [[name, _TWINS[name]] if alone and _TWINS.get(name, name) not in names else [name] for name in names]


class Devices:
    """The keyboard and the gamepads. A tap that begins and ends between two steps still counts for one."""

    def __init__(self) -> None:
        self._held: set[_Source] = set()
        self._tapped: set[_Source] = set()
        self._pads: list[int] = []  # in the order in which they were first touched
        self._open: list[pygame.joystick.JoystickType] = []  # a gamepad reports only while its object lives

    def handle(self, event: pygame.event.Event) -> None:
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            self._set(("key", event.key), event.type == pygame.KEYDOWN)
        elif event.type in (pygame.JOYBUTTONDOWN, pygame.JOYBUTTONUP):
            self._set(("pad", event.instance_id, "button", event.button), event.type == pygame.JOYBUTTONDOWN)
        elif event.type == pygame.JOYAXISMOTION:
            for name, (axis, sign) in _DIRECTIONS.items():
                if axis == event.axis:
                    self._set(("pad", event.instance_id, "stick", name), event.value * sign > _DEAD_ZONE)
        elif event.type == pygame.JOYHATMOTION:
            for name, (axis, sign) in _DIRECTIONS.items():  # A hat's y points up, and a stick's down.
                self._set(("pad", event.instance_id, "hat", name), event.value[axis] * (1 - 2 * axis) == sign)
        elif event.type == pygame.JOYDEVICEADDED:
            self._open.append(pygame.joystick.Joystick(event.device_index))
        elif event.type == pygame.JOYDEVICEREMOVED:
            self._held = {control for control in self._held if control[:2] != ("pad", event.instance_id)}
            self._pads = [pad for pad in self._pads if pad != event.instance_id]

    def uses(self, key: int, game: RealTimeGame, seats: Sequence[int]) -> bool:
        names = (name for seat in seats for names in keys_of(game, seat, len(seats) == 1) for name in names)
        return key in map(_code, names)

    def buttons(self, game: RealTimeGame, seats: Sequence[int]) -> dict[int, list[bool]]:
        """For one step. With two people, the first gamepad to be touched is the first seat's."""
        down, self._tapped, alone = self._held | self._tapped, set(), len(seats) == 1
        pressed: dict[int, list[bool]] = {}
        for seat in seats:
            pads, face_button = self._pads if alone else self._pads[seat : seat + 1], 0
            pressed[seat] = []
            for names in keys_of(game, seat, alone):
                direction = _ARROWS.get(names[0], names[0])
                controls: list[_Source] = [("stick", direction), ("hat", direction)]
                if direction not in ("left", "right"):
                    controls.append(("button", face_button))
                    face_button += 1
                by_pad = any(("pad", pad, *control) in down for pad in pads for control in controls)
                pressed[seat].append(by_pad or any(("key", _code(name)) in down for name in names))
        return pressed

    def _set(self, control: _Source, down: bool) -> None:
        if not down:
            self._held.discard(control)
            return
        self._held.add(control)
        self._tapped.add(control)
        if control[0] == "pad" and control[1] not in self._pads:
            self._pads.append(int(control[1]))


def _code(name: str) -> int:
    try:
        return int(pygame.key.key_code(name))
    except ValueError:
        raise UserError(
            f"The game's `keys` name '{name}', which is no key. Use names such as a, left or space."
        ) from None


def after_click(clicks: Sequence[str], click: str, legal: Sequence[str]) -> list[str]:
    """Return the clicks so far with one more. A click that leads to no legal move starts afresh."""
    for attempt in ([*clicks, click], [click]):
        if any(name.startswith("".join(attempt)) for name in legal):
            return attempt
    return []
