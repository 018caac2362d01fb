"""Hand-written push-off players. They measure champions and take no part in training."""

from sims.games.pushoff.rules import Observation

Press = tuple[bool, bool, bool, bool]


def center(obs: Observation) -> Press:
    return obs.x > 0, obs.x < 0, False, False


def tactician(obs: Observation) -> Press:
    """Rams whenever it can still brake in time, keeps the inside otherwise, and saves its energy for getting back."""
    # Where it would come to rest if it braked now, and how low it would sink if it boosted now.
    rest_x = obs.x + obs.vx * abs(obs.vx) / 20
    lowest_y = obs.y + min(obs.vy, 0) * abs(obs.vy) / 24
    beyond_edge = abs(obs.x) > obs.half_width
    under_rim = beyond_edge and obs.y < 0.1 and abs(obs.x) < obs.half_width + 1.2

    if under_rim:
        # The platform is in the way, so it climbs beside it.
        target = obs.half_width + 1.1 if obs.x > 0 else -obs.half_width - 1.1
        push = target - rest_x
    elif abs(rest_x) > obs.half_width + 0.6:
        push = -rest_x
    elif abs(obs.dy) < 1.5:
        push = obs.dx
    else:
        # The foe is out of reach: it waits between the middle and the foe.
        push = 0.3 * obs.foe_x - rest_x

    in_danger = beyond_edge or obs.y < 0.2
    boost = in_danger and lowest_y < 1 and obs.vy < 5
    dive = not beyond_edge and obs.dy < -3
    return push < 0, push > 0, boost, dive


BOTS = {"center": center, "tactician": tactician}
