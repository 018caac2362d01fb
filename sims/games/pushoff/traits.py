"""The ways in which push-off's players differ to the eye, for `evoduel roster`."""

from collections.abc import Callable

from sims.games.pushoff.rules import Buttons, Observation

TRAITS: dict[str, Callable[[Observation, Buttons], float]] = {
    "height": lambda obs, _: obs.y,
    "distance from the middle": lambda obs, _: abs(obs.x),
    "energy in reserve": lambda obs, _: obs.energy,
    "sideways speed": lambda obs, _: abs(obs.vx),
    "distance from its foe": lambda obs, _: abs(obs.dx),
    "height above its foe": lambda obs, _: -obs.dy,
    "steering": lambda _, buttons: buttons.left != buttons.right,
}
