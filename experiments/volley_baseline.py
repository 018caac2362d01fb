"""Play volley players in the real slimevolleygym, against its built-in baseline. docs/volley.md says how to install it.

python experiments/volley_baseline.py runs/volley-1 runs/volley-2 [--episodes 1000]
"""

import argparse

import numpy as np
import slimevolleygym
from quick import parsed

import evo
from evo.progress import Progress


def margins(player, episodes, seed):
    """The player's lead in points at the end of each episode, under the environment's own rules."""
    policy, env, leads = evo.policy(player, game="volley"), slimevolleygym.SlimeVolleyEnv(), []
    env.seed(seed)
    with Progress(player) as progress:
        for episode in range(episodes):
            progress.update(episode / episodes)
            observation, lead, done = env.reset(), 0, False
            env.policy.reset()
            policy.reset(episode, seat=1)
            while not done:
                observation, point, done, _ = env.step(policy(observation))
                lead += point
            leads.append(lead)
    return np.array(leads)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("players", nargs="*", default=["returner"], metavar="PLAYER")
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parsed(parser, episodes=2)
    for player in arguments.players:
        leads = margins(player, arguments.episodes, arguments.seed)
        error = 1.96 * leads.std(ddof=1) / np.sqrt(len(leads))
        print(
            f"{player}: margin {leads.mean():+.3f} ± {error:.3f} (95 %) over {len(leads)} episodes; "
            f"{(leads > 0).sum()} won, {(leads == 0).sum()} drawn, {(leads < 0).sum()} lost",
            flush=True,
        )


if __name__ == "__main__":
    main()
