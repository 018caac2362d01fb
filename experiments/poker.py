"""How far from an equilibrium is `ppo` in Kuhn and Leduc poker? OpenSpiel works it out exactly, from the C export.

    pip install open_spiel
    python experiments/poker.py [--seeds 1 2 3] [--steps 3e7] [--kuhn]

Exploitability is what a best response wins in a hand, in chips, averaged over the seats. The export gives draws and
no chances, so these are counted over an even grid of `noise`.
"""

import argparse
import ctypes
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pyspiel
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.policy import TabularPolicy

import evo
from sims.catalog import load_game

POKER = Path(__file__).parents[1] / "examples" / "poker.py"
GRID = 4096
COUNTER = f"""
#include "player.c"
void chances(const float *obs, double *shares) {{
    for (int at = 0; at < {GRID}; at++) {{
        float action[1];
        act(obs, (at + 0.5f) / {GRID}, action);
        shares[(int)action[0]] += 1.0 / {GRID};
    }}
}}
"""


def observation(game, theirs):
    """Play OpenSpiel's hand again in our game, and return what the player to move sees, and our state."""
    kuhn, turns = game.rules.kuhn, theirs.full_history()
    cards = [turn.action // (1 if kuhn else 2) for turn in turns if turn.player < 0]
    state = game.start(game.rules, 0)._replace(cards=(*cards, 0)[:3])
    for turn in (turn for turn in turns if turn.player >= 0):
        action = game.buttons(our_actions(game, state)[turn.action])
        state = game.step(game.rules, state, action, action)
    return np.hstack(game.observe(game.rules, state, theirs.current_player())).astype(np.float32), state


def our_actions(game, state) -> list[int]:
    """In Kuhn poker, OpenSpiel's two actions are a fold and a call after a bet, and otherwise a check and a bet."""
    return [0, 1, 2] if not game.rules.kuhn else [0, 1] if state.bets[0] % 3 else [1, 2]


def exploitability_of(player, game) -> float:
    theirs = pyspiel.load_game("kuhn_poker" if game.rules.kuhn else "leduc_poker")
    with tempfile.TemporaryDirectory() as folder:
        evo.export(player, Path(folder, "player.c"), game=POKER)
        Path(folder, "counter.c").write_text(COUNTER)
        subprocess.run(["gcc", "-O3", "-shared", "-fPIC", "counter.c", "-o", "counter.so"], cwd=folder, check=True)
        chances, policy = ctypes.CDLL(f"{folder}/counter.so").chances, TabularPolicy(theirs)
    for row, position in zip(policy.action_probability_array, policy.states, strict=True):
        (seen, state), shares = observation(game, position), np.zeros(3)
        chances(seen.ctypes, shares.ctypes)
        row[:] = shares[our_actions(game, state)]
        assert abs(row[position.legal_actions()].sum() - 1) < 1e-9
    return exploitability(theirs, policy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--steps", type=float, default=3e7)
    parser.add_argument("--kuhn", action="store_true")
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    settings = {"rules.kuhn": options.kuhn} | dict(item.split("=", 1) for item in options.set)
    game = load_game(POKER).with_rules({"kuhn": options.kuhn})
    for seed in options.seeds:
        with tempfile.TemporaryDirectory() as folder:
            run = evo.train(
                game=POKER, method="ppo", seed=seed, steps=options.steps, settings=settings, out=folder,
                workers=options.workers,
            )  # fmt: skip
            print(f"seed {seed}: {exploitability_of(run, game):.3f} chips", flush=True)


if __name__ == "__main__":
    main()
