"""Simple push-off strategies. `tactician` must beat each one, and methods are tuned on them, not on the built-in bots.

evoduel eval tactician --against experiments/simple_bots.py:chaser
"""


def chaser(obs):
    return obs.dx < 0, obs.dx > 0, False, False


def rammer(obs):
    """Chases at the foe's height, and comes back from beyond the edge."""
    outside = abs(obs.x) > obs.half_width
    push = -obs.x if outside else obs.dx
    return push < 0, push > 0, obs.y < 0.5 if outside else obs.dy > 0.5, not outside and obs.dy < -0.5


def high_ground(obs):
    """Hovers over the middle, and dives at a foe below."""
    push = -obs.x - 0.4 * obs.vx
    return push < 0, push > 0, obs.y < 2 and obs.vy < 1, obs.dy < -1 and abs(obs.dx) < 0.8


def anchor(obs):
    """Sits in the middle without overshooting."""
    push = -obs.x - 0.4 * obs.vx
    return push < 0, push > 0, obs.y < 0.3, False


def survivor(obs):
    """Moves to the center, and boosts when it falls."""
    return obs.x > 0, obs.x < 0, obs.y < 0.4, False


def dodger(obs):
    """Holds the middle, and jumps over a foe that comes fast."""
    push = -obs.x - 0.4 * obs.vx
    threat = abs(obs.dx) < 2.5 and obs.dx * (obs.foe_vx - obs.vx) < -3 and obs.y < 1.6
    return push < 0, push > 0, threat or obs.y < 0.3, False


def bully(obs):
    """Rams while it has room to brake, and returns to the middle otherwise."""
    safe = abs(obs.x + obs.vx * abs(obs.vx) / 20) < obs.half_width - 0.5
    push = obs.dx if safe else -obs.x - 0.3 * obs.vx
    return push < 0, push > 0, obs.y < 0.3, safe and obs.y > 0.8


SIMPLE_BOTS = (chaser, rammer, high_ground, anchor, survivor, dodger, bully)
