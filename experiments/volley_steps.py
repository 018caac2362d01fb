"""Check single steps of volley against the real slimevolleygym. docs/volley.md says how to install it.

    python experiments/volley_steps.py [--out tests/data/volley_steps.csv]

Each step starts from the real environment's state. `--out` keeps some of each kind for the tests.
"""

import argparse
import collections
import csv
import random
from pathlib import Path

import numpy as np
import slimevolleygym
from quick import parsed

from sims.float32 import records
from sims.games.volley import GAME
from sims.games.volley.rules import Body, State
from sims.match import PlainMatch

KEPT_OF_EACH_KIND, TOLERANCE = 16, 1e-4


def state_of(env):
    game = env.game
    bodies = (Body(body.x, body.y, body.vx, body.vy) for body in (game.agent_left, game.agent_right, game.ball))
    return State(*bodies, 5 - game.agent_right.life, 5 - game.agent_left.life, game.delayScreen.life, env.t, 0)


def numbers_of(state):
    """Without the last, `misses`, which only serves training."""
    return list(records.flatten(state).values())[:-1]


def kind_of(before, after, point):
    ball = after.ball
    touches = {
        # In float64 a slime can stop 1e-15 short of an end, and so keep its speed for a step. float32 cannot tell.
        "tie": any(slime.vx and min(abs(abs(slime.x) - end) for end in (2, 22.5)) < 1e-9 for slime in after[:2]),
        "point": point,
        "serve": before.wait > 0,
        "slime": any(np.hypot(ball.x - slime.x, ball.y - slime.y) < 2.1 for slime in after[:2]),
        "net top": np.hypot(ball.x, ball.y - 3.5) < 1.1 and ball.y > 3.5,
        "net side": abs(ball.x) < 1.01 and ball.y <= 3.5,
        "wall": abs(ball.x) > 23.49,
        "ceiling": ball.y > 47.49,
        "speed limit": abs(np.hypot(ball.vx, ball.vy) - 22.5) < 1e-6,
        "slime at an end": any(abs(slime.x) in (2, 22.5) for slime in after[:2]),
    }
    return next((kind for kind, touched in touches.items() if touched), "flight")


def real_steps(count):
    """Two baselines that often slip. Now and then the ball is moved to where play seldom takes it."""
    chance, env = random.Random(0), slimevolleygym.SlimeVolleyEnv()
    env.seed(0)
    policies, done = [slimevolleygym.BaselinePolicy() for _ in range(2)], True
    for _ in range(count):
        if done:
            env.reset()
        if chance.random() < 0.02 and env.game.delayScreen.life == 0:
            ball = env.game.ball
            ball.x, ball.y = chance.uniform(-2, 2), chance.choice([2.5, 3.2, 5, 47.3])
            ball.vx, ball.vy = chance.uniform(-20, 20), chance.uniform(-10, 20)
        agents = env.game.agent_left, env.game.agent_right
        buttons = [
            policy.predict(agent.getObservation()) if chance.random() < 0.8 else chance.choices((0, 1), k=3)
            for policy, agent in zip(policies, agents, strict=True)
        ]
        before = state_of(env)
        seen, point, done, info = env.step(buttons[1], buttons[0])
        yield before, buttons, state_of(env), (info["otherObs"], seen), point, done


def difference(before, buttons, after, seen, point, done):
    match = PlainMatch(GAME, 0)
    match.state = records.narrowed(before)
    match.step(*buttons)
    if point:  # The next serve comes from another random generator, and the real observations are a step old.
        match.state, seen = match.state._replace(ball=after.ball), ()
    ours = [*numbers_of(match.state), match.outcome != 0]
    errors = [np.subtract(ours, [*numbers_of(after), done], dtype=float)]
    errors += [np.subtract(match.observe(seat), real) for seat, real in enumerate(seen)]
    return np.abs(np.concatenate(errors)).max()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--steps", type=int, default=20_000)
    options = parsed(parser, steps=100)
    errors, rows = collections.defaultdict(list), collections.defaultdict(list)
    for before, buttons, after, seen, point, done in real_steps(options.steps):
        kind = kind_of(before, after, point)
        errors[kind].append(difference(before, buttons, after, seen, point, done))
        numbers = [*numbers_of(before), *buttons[0], *buttons[1], *numbers_of(after)]
        rows[kind].append([kind, *(f"{number:.8g}" for number in (*numbers, *seen[0], *seen[1]))])
    for kind, found in sorted(errors.items()):
        beyond = sum(error > TOLERANCE for error in found)
        print(f"{kind:16} {len(found):6} steps, {beyond} differ by over {TOLERANCE}, the largest by {max(found):.1e}")
    if out := options.out:
        state, seats = list(records.flatten(records.blank(State)))[:-1], ("first", "second")
        header = ["kind", *state, *(f"{seat}.{name}" for seat in seats for name in GAME.buttons._fields)]
        header += [f"next.{name}" for name in state]
        header += [f"{seat}.sees.{name}" for seat in seats for name in GAME.observation._fields]
        del rows["tie"]
        kept = [row for kind in sorted(rows) for row in random.Random(0).sample(rows[kind], KEPT_OF_EACH_KIND)]
        with out.open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([header, *kept])


if __name__ == "__main__":
    main()
