"""How a network sees a real-time game: scaled, and mirrored so that it learns one side only."""

from typing import NamedTuple

import numpy as np

from sims.game import RealTimeGame


class Encoding(NamedTuple):
    """The world is mirrored when observation `mirror_on` is negative. Without a mirror both cases are the same."""

    mirror_on: int
    scale: np.ndarray  # (observations,) float32
    mirrored_scale: np.ndarray  # the same, negated where the mirror says so
    mirrored_outputs: tuple[int, ...]  # for each button, the output that presses it in the mirrored world

    def mirrored(self, observations: np.ndarray) -> np.ndarray:
        """Shapes: (cases, observations) -> (cases,)."""
        return observations[:, self.mirror_on] < 0

    def inputs(self, observations: np.ndarray) -> np.ndarray:
        """What the network is fed, noise aside. Shape (cases, observations)."""
        scales = np.where(self.mirrored(observations)[:, None], self.mirrored_scale, self.scale)
        inputs: np.ndarray = observations.astype(np.float32) * scales
        return inputs


def encoding_of(game: RealTimeGame) -> Encoding:
    names, buttons = game.observation._fields, game.buttons._fields
    scale = np.array([game.scale.get(name, 1.0) for name in names], np.float32)
    if game.mirror is None:
        return Encoding(0, scale, scale, tuple(range(len(buttons))))
    partner = {a: b for pair in game.mirror.swap for a, b in (pair, pair[::-1])}
    return Encoding(
        names.index(game.mirror.when_negative),
        scale,
        np.where([name in game.mirror.negate for name in names], -scale, scale),
        tuple(buttons.index(partner.get(button, button)) for button in buttons),
    )
