"""Hand-written push-off players. They measure champions and take no part in training."""

from sims.games.pushoff.rules import Observation

Press = tuple[bool, bool, bool, bool]


def center(obs: Observation) -> Press:
    return obs.x > 0, obs.x < 0, False, False


BOTS = {"center": center}
