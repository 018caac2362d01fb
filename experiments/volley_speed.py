"""Steps/s on one core: volley with two networks, and slimevolleygym with two of its baseline policies."""

import time

import slimevolleygym

import evo

SECONDS = 3


def real_speed():
    env, policy, steps = slimevolleygym.SlimeVolleyEnv(), slimevolleygym.BaselinePolicy(), 0
    env.seed(0)
    observation, began = env.reset(), time.perf_counter()
    while (elapsed := time.perf_counter() - began) < SECONDS:
        observation, _, done, _ = env.step(policy.predict(observation))  # The environment runs the other policy.
        observation = env.reset() if done else observation
        steps += 1
    return steps / elapsed


ours, theirs = evo.bench(game="volley", workers=1, seconds=SECONDS).steps_per_second, real_speed()
print(f"volley, two 12-16-3 networks: {ours / 1e6:.1f} million steps/s")
print(f"slimevolleygym, two baselines: {theirs / 1e3:.1f} thousand steps/s")
print(f"ratio: {ours / theirs:,.0f}x")
