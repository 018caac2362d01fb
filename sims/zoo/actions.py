"""A seat's controls as a Gymnasium space, and that space's actions as controls."""

import dataclasses
import enum
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from sims.contract import Action
from sims.controls import THRESHOLD, Control, Controls, Kind
from sims.errors import UserError

Space = spaces.Space[Any]


def action_space(controls: Controls) -> Space:
    """Return the plainest space that holds the controls, as learners often take only those."""
    kinds = {control.kind for control in controls.fields}
    if controls.only_buttons:
        return spaces.MultiBinary(len(controls))
    if kinds == {Kind.AXIS}:
        return spaces.Box(-1, 1, (len(controls),), np.float32)
    if len(controls) == 1:
        return _space(controls.fields[0])
    if Kind.AXIS not in kinds:
        return spaces.MultiDiscrete([len(control.members) or 2 for control in controls.fields])
    return spaces.Dict([(control.name, _space(control)) for control in controls.fields])


def _space(control: Control) -> Space:
    if control.kind is Kind.AXIS:
        return spaces.Box(-1, 1, (1,), np.float32)
    return spaces.Discrete(len(control.members) or 2)


def control_numbers(controls: Controls, action: Action) -> tuple[float, ...]:
    """Return the numbers for an action of that space, the game's own type, or a value for each control."""
    try:
        if isinstance(action, Mapping):
            values = [action[name] for name in controls.names]
        elif dataclasses.is_dataclass(action):
            values = [getattr(action, name) for name in controls.names]
        else:
            values = list(action) if isinstance(action, tuple | list) or np.ndim(action) else [action]
        values = [value if isinstance(value, enum.Enum) else np.asarray(value).item() for value in values]
        return tuple(
            float(value > THRESHOLD) if control.kind is Kind.BUTTON else control.number(value)
            for control, value in zip(controls.fields, values, strict=True)
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        raise UserError(f"An action must be {controls.wanted}, not {action!r:.80}.") from None
