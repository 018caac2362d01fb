"""From the keyboard and gamepads to a person's controls."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pygame
from pygame._sdl2 import controller

from evo.viewer.keys import ARROWS, Binding, bindings_of
from sims.controls import THRESHOLD, Control, Kind
from sims.errors import UserError
from sims.game import RealTimeGame

_DIRECTIONS = {"left": (0, -1), "right": (0, 1), "up": (1, -1), "down": (1, 1)}  # a stick's axis, and its sign
# Some D-pads are buttons, and no hat. These are SDL's numbers, which PlayStation and Switch pads report as they are.
_D_PAD = {
    pygame.CONTROLLER_BUTTON_DPAD_UP: "up", pygame.CONTROLLER_BUTTON_DPAD_DOWN: "down",
    pygame.CONTROLLER_BUTTON_DPAD_LEFT: "left", pygame.CONTROLLER_BUTTON_DPAD_RIGHT: "right",
}  # fmt: skip
_DEAD_ZONE = 0.15
_FULL_TILT = 32767  # in a controller's events


class _Source(NamedTuple):
    """A key, or a button or one direction of a gamepad."""

    part: str  # "key", "button", "hat", "stick" or "right stick"
    which: int | str
    pad: int | None = None


class _Press(NamedTuple):
    strength: float  # from 0 to 1
    order: int  # later presses have higher ones


class Devices:
    """The keyboard and the gamepads. A tap that begins and ends between two steps still counts for one."""

    def __init__(self) -> None:
        self._held: dict[_Source, _Press] = {}
        self._tapped: dict[_Source, _Press] = {}
        self._order = itertools.count(1)
        self._pads: list[int] = []  # in the order in which they were first touched
        self._open: list[object] = []  # a gamepad reports only while its object lives
        self._d_pads: dict[int, dict[int, str]] = {}  # for each gamepad, the buttons that are directions
        self._chosen: dict[tuple[int, int], float] = {}  # by seat and control

    def handle(self, event: pygame.event.Event) -> None:
        match event.type:
            case pygame.KEYDOWN | pygame.KEYUP:
                self._switch(_Source("key", event.key), event.type == pygame.KEYDOWN)
            case pygame.JOYBUTTONDOWN | pygame.JOYBUTTONUP:
                way = self._d_pads.get(event.instance_id, _D_PAD).get(event.button)
                source = _Source("hat" if way else "button", way or event.button, event.instance_id)
                self._switch(source, event.type == pygame.JOYBUTTONDOWN)
            case pygame.CONTROLLERBUTTONDOWN | pygame.CONTROLLERBUTTONUP if event.button in _D_PAD:
                source = _Source("hat", _D_PAD[event.button], event.instance_id)
                self._switch(source, event.type == pygame.CONTROLLERBUTTONDOWN)
            case pygame.JOYHATMOTION:
                for way, (axis, sign) in _DIRECTIONS.items():  # A hat's y points up, and a stick's down.
                    self._switch(_Source("hat", way, event.instance_id), event.value[axis] * (1 - 2 * axis) == sign)
            case pygame.JOYAXISMOTION:
                self._tilt("stick", event.instance_id, event.axis, event.value)
            case pygame.CONTROLLERAXISMOTION:  # Only SDL's table of controllers tells a right stick from a trigger.
                axis = event.axis - pygame.CONTROLLER_AXIS_RIGHTX
                self._tilt("right stick", event.instance_id, axis, event.value / _FULL_TILT)
            case pygame.JOYDEVICEADDED:
                self._plug_in(event.device_index)
            case pygame.JOYDEVICEREMOVED:
                self._held = {source: press for source, press in self._held.items() if source.pad != event.instance_id}
                self._pads = [pad for pad in self._pads if pad != event.instance_id]

    def uses(self, key: int, game: RealTimeGame, seats: Sequence[int]) -> bool:
        bindings = (binding for seat in seats for binding in bindings_of(game, seat, len(seats) == 1))
        return any(key == _code(name) for binding in bindings for name in binding.keys)

    def controls(self, game: RealTimeGame, seats: Sequence[int]) -> dict[int, list[float]]:
        """Return each seat's controls for one step. Of two gamepads, the first to be touched is the first seat's."""
        down, self._tapped, alone = self._tapped | self._held, {}, len(seats) == 1
        numbers: dict[int, list[float]] = {}
        for seat in seats:
            fields, pads = game.controls[seat].fields, self._pads if alone else self._pads[seat : seat + 1]
            presses: list[dict[float, _Press]] = [{} for _ in fields]
            for binding, sources in _sources(fields, bindings_of(game, seat, alone), pads):
                presses[binding.control][binding.value] = max(down.get(source, _Press(0, 0)) for source in sources)
            numbers[seat] = [self._number(seat, at, control, presses[at]) for at, control in enumerate(fields)]
        return numbers

    def _plug_in(self, index: int) -> None:
        self._open.append(pad := pygame.joystick.Joystick(index))
        controller.init()
        if controller.is_controller(index):
            self._open.append(known := controller.Controller(index))
            bound = {way: known.get_mapping().get(f"dp{way}", "") for way in _DIRECTIONS}  # such as "b11" or "h0.1"
            self._d_pads[pad.get_instance_id()] = {int(to[1:]): way for way, to in bound.items() if to[:1] == "b"}
        elif pad.get_numhats():
            self._d_pads[pad.get_instance_id()] = {}

    def _number(self, seat: int, at: int, control: Control, presses: dict[float, _Press]) -> float:
        """A choice takes the member pressed last. With none down: the member that has no key, or else no change."""
        if control.kind is Kind.AXIS:
            return sum(value * press.strength for value, press in presses.items())
        down = {press.order: value for value, press in presses.items() if press.strength > THRESHOLD}
        if control.kind is Kind.BUTTON:
            return float(bool(down))
        at_rest = next((n for n in range(len(control.members)) if n not in presses), self._chosen.get((seat, at), 0))
        self._chosen[seat, at] = down[max(down)] if down else at_rest
        return self._chosen[seat, at]

    def _switch(self, source: _Source, down: bool) -> None:
        self._set(source, float(down))
        if down:
            self._tapped[source] = self._held[source]

    def _tilt(self, stick: str, pad: int, axis: int, value: float) -> None:
        for way, (own, sign) in _DIRECTIONS.items():
            if own == axis:
                self._set(_Source(stick, way, pad), min((value * sign - _DEAD_ZONE) / (1 - _DEAD_ZONE), 1))

    def _set(self, source: _Source, strength: float) -> None:
        before = self._held.pop(source, None)  # A key that repeats, or a stick that trembles, is no new press.
        if strength > 0:
            self._held[source] = _Press(strength, before.order if before else next(self._order))
            if source.pad is not None and source.pad not in self._pads and strength > THRESHOLD:
                self._pads.append(source.pad)


def _sources(
    controls: Sequence[Control], bindings: Sequence[Binding], pads: Sequence[int]
) -> Iterator[tuple[Binding, list[_Source]]]:
    """Yield what works each binding. The stick and the hat follow the direction keys; the rest goes in order."""
    buttons, right_stick = itertools.count(), iter(("left", "right", "down", "up"))
    for binding in bindings:
        way, kind = ARROWS.get(binding.keys[0], binding.keys[0]), controls[binding.control].kind
        parts: list[tuple[str, int | str]] = [("stick", way), ("hat", way)] if way in _DIRECTIONS else []
        if not parts and kind is Kind.AXIS and (other := next(right_stick, None)):
            parts.append(("right stick", other))
        elif not parts or (kind is Kind.BUTTON and way in ("up", "down")):
            parts.append(("button", next(buttons)))
        keys = [_Source("key", _code(name)) for name in binding.keys]
        yield binding, keys + [_Source(part, which, pad) for pad in pads for part, which in parts]


def _code(name: str) -> int:
    try:
        return int(pygame.key.key_code(name))
    except ValueError:
        raise UserError(
            f"The game's `keys` name '{name}', which is no key. Use names such as a, left or space."
        ) from None
