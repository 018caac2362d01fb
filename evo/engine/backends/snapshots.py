"""Matches under way, as the controls that were played in them. A state may be any object, so it is never stored."""

import numpy as np

from sims.controls import Kind
from sims.game import Game


def packed(game: Game, changed: np.ndarray, changes: np.ndarray) -> dict[str, np.ndarray]:
    """`changed` has a flag for each step, lane after lane, and `changes` both seats' controls where it is set.

    A button must be 0 or 1. A row may repeat the one before, which makes no difference to the result.
    """
    differs = np.ones(len(changes), bool)
    differs[1:] = (changes[1:].view(np.int32) != changes[:-1].view(np.int32)).any(axis=1)
    changed, changes, buttons = changed.copy(), changes[differs], is_button(game)
    changed[changed] = differs
    has_axis = any(each.kind is Kind.AXIS for seat in game.controls for each in seat.fields)
    return {
        "changed": np.packbits(changed),
        "buttons": np.packbits(changes[:, buttons] != 0),
        "others": changes[:, ~buttons].astype(np.float32 if has_axis else np.uint16).ravel(),
    }


def unpacked(game: Game, snapshot: dict[str, np.ndarray], steps: int) -> np.ndarray:
    """Return both seats' controls in each of the steps, as float32."""
    changed, buttons = np.unpackbits(snapshot["changed"], count=steps), is_button(game)
    count, pressed = int(changed.sum()), int(buttons.sum())
    changes = np.empty((count, len(buttons)), np.float32)
    changes[:, buttons] = np.unpackbits(snapshot["buttons"], count=count * pressed).reshape(count, pressed)
    changes[:, ~buttons] = snapshot["others"].reshape(count, len(buttons) - pressed)
    return changes[np.cumsum(changed, dtype=int) - 1]


def is_button(game: Game) -> np.ndarray:
    """Return a flag for each of the first seat's controls, and then of the second's."""
    return np.array([each.kind is Kind.BUTTON for seat in game.controls for each in seat.fields])
