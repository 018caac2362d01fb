"""Which key works which control: the game's own `keys`, or defaults that follow the controls' names."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sims.controls import Control, Kind
from sims.errors import UserError
from sims.game import RealTimeGame

ARROWS = {"a": "left", "d": "right", "w": "up", "s": "down"}
_TWINS = ARROWS | {arrow: letter for letter, arrow in ARROWS.items()}
_SPARE_KEYS = ("fghqertzcvy34567", "jkluiom;/890[]'\\")
_COMPASS = {"west": "left", "east": "right", "north": "up", "south": "down"} | {way: way for way in ARROWS.values()}
_AHEAD, _BEHIND = {"forward", "forwards", "ahead", "advance"}, {"back", "backward", "backwards", "reverse", "retreat"}
_VERTICAL = {"y", "dy", "vy", "vertical", "throttle", "thrust", "speed", "gas", "forward", "pitch"}
_AIMING = {"aim", "look", "turret", "camera"}  # Moving has the first call on the direction keys.
_AT_REST = {"none", "nothing", "noop", "idle", "wait", "stay", "stand", "still", "stop", "neutral", "rest", "pass"}


class Binding(NamedTuple):
    """While one of `keys` is down, the control at this position has this value."""

    control: int
    value: float
    label: str
    keys: tuple[str, ...] = ()


def bindings_of(game: RealTimeGame, seat: int, alone: bool) -> list[Binding]:
    """Return a binding for each button, each way of an axis and each member of a choice, but none for one at rest.

    Someone who plays alone may use the arrows and W A S D alike.
    """
    controls = game.controls[seat].fields
    bindings = [binding for at, control in enumerate(controls) for binding in _unbound(at, control)]
    if len(game.keys) > seat:
        names = _own_keys(game, seat, bindings)
    else:
        names = _default_keys(controls, bindings, seat, _SPARE_KEYS[seat] + _SPARE_KEYS[1 - seat] * alone)
    return [
        binding._replace(keys=(name, _TWINS[name]) if alone and _TWINS.get(name, name) not in names else (name,))
        for binding, name in zip(bindings, names, strict=True)
        if name
    ]


def _unbound(at: int, control: Control) -> list[Binding]:
    if control.kind is Kind.AXIS:
        return [Binding(at, -1, f"{control.name} -"), Binding(at, 1, f"{control.name} +")]
    return [Binding(at, n, member.name) for n, member in enumerate(control.members)] or [Binding(at, 1, control.name)]


def _own_keys(game: RealTimeGame, seat: int, bindings: Sequence[Binding]) -> list[str]:
    names = list(_flattened(game.keys[seat]))
    first_members = [at for at, binding in enumerate(bindings) if binding.value == 0]
    if len(names) == len(bindings) - len(first_members):
        for at in first_members:
            names.insert(at, "")
    if len(names) != len(bindings):
        wanted = ", ".join(binding.label for binding in bindings)
        raise UserError(f"The `keys` of {game.name} must name a key for each of: {wanted}.")
    return names


def _flattened(keys: object) -> Iterator[str]:
    if isinstance(keys, tuple | list):
        for item in keys:
            yield from _flattened(item)
    else:
        yield "" if keys is None else str(keys).lower()


def _default_keys(controls: Sequence[Control], bindings: Sequence[Binding], seat: int, spare: str) -> list[str]:
    keys = {at: way if seat else _TWINS[way] for way, at in _directions(controls, bindings, seat).items()}
    resting = {
        b.control: at for at, b in enumerate(bindings) if controls[b.control].members and b.label.lower() in _AT_REST
    }
    keys |= dict.fromkeys(resting.values(), "")
    others = [at for at in range(len(bindings)) if at not in keys]
    if len(others) > len(spare):
        raise UserError(f"These controls need {len(bindings)} keys, more than the defaults. Give the game its `keys`.")
    keys |= dict(zip(others, spare, strict=False))
    return [keys[at] for at in range(len(bindings))]


def _directions(controls: Sequence[Control], bindings: Sequence[Binding], seat: int) -> dict[str, int]:
    """Return the position of the binding that each of left, right, up and down goes to."""
    found: dict[str, int] = {}
    words = {at: _words(b.label) for at, b in enumerate(bindings) if controls[b.control].kind is not Kind.AXIS}
    for at, own in words.items():
        if len(ways := own & _COMPASS.keys()) == 1:
            found.setdefault(_COMPASS[ways.pop()], at)
    axes = {at: _words(binding.label) for at, binding in enumerate(bindings) if binding.value == -1}
    for at in sorted(axes, key=lambda at: (bool(axes[at] & _AIMING), not axes[at] & _VERTICAL)):
        pairs = [("down", "up")] if axes[at] & _VERTICAL else [("left", "right"), ("down", "up")]
        if free := next((pair for pair in pairs if not found.keys() & pair), None):
            found |= {free[0]: at, free[1]: at + 1}
    # With nothing that steers, the game is taken to be seen from the side, with the first seat on the left.
    ahead, behind = ("up", "down") if found.keys() & {"left", "right"} else ("right", "left")[:: -1 if seat else 1]
    for at, own in words.items():
        if at not in found.values() and own & (_AHEAD | _BEHIND):
            found.setdefault(ahead if own & _AHEAD else behind, at)
    return found


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)}
