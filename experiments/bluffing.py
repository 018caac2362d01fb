"""How far from an equilibrium does training end in games of bluffing? OpenSpiel works it out from the C export.

    pip install open_spiel
    python experiments/bluffing.py kuhn leduc dice [--seeds 1 2 3] [--steps 3e7] [--method ppo]

Exploitability is what a best response wins in a hand, averaged over the seats: in chips, or for the dice in wins less
losses. The export gives draws and no chances, so these are counted over an even grid of `noise`.
"""

import argparse
import ctypes
import itertools
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pyspiel
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.policy import TabularPolicy

import evo
from sims.catalog import load_game

EXAMPLES = Path(__file__).parents[1] / "examples"
GAMES = {  # our file, its rules, and OpenSpiel's game
    "kuhn": ("poker.py", {"kuhn": True}, "kuhn_poker"),
    "leduc": ("poker.py", {}, "leduc_poker"),
    "dice": ("liars_dice.py", {}, "liars_dice(dice_sides=4)"),
}
GRID = 16384  # The export hashes its noise, so a chance is counted to within about 0.004.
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


def our_state(name, game, theirs):
    """Play OpenSpiel's hand again in our game."""
    state, turns = game.start(game.rules, 0), theirs.full_history()
    dealt = [turn.action // (2 if name == "leduc" else 1) for turn in turns if turn.player < 0]
    state = state._replace(dice=tuple(dealt)) if name == "dice" else state._replace(cards=(*dealt, 0)[:3])
    for turn in (turn for turn in turns if turn.player >= 0):
        action = game.buttons(our_actions(name, game, state)[turn.action])
        state = game.step(game.rules, state, action, action)
    return state


def our_actions(name, game, state) -> list[int]:
    """In Kuhn poker, OpenSpiel's two actions are a fold and a call after a bet, and otherwise a check and a bet."""
    return list(game.buttons) if name != "kuhn" else [0, 1] if state.bets[0] % 3 else [1, 2]


def exploitability_of(player, name: str) -> float:
    file, rules, theirs = EXAMPLES / GAMES[name][0], GAMES[name][1], pyspiel.load_game(GAMES[name][2])
    game, policy = load_game(file).with_rules(rules), TabularPolicy(theirs)
    with tempfile.TemporaryDirectory() as folder:
        evo.export(player, Path(folder, "player.c"), game=file)
        Path(folder, "counter.c").write_text(COUNTER)
        build = ["gcc", "-O2", "-march=native", "-shared", "-fPIC", "counter.c", "-o", "counter.so"]
        subprocess.run(build, cwd=folder, check=True)
        chances = ctypes.CDLL(f"{folder}/counter.so").chances
    for row, position in zip(policy.action_probability_array, policy.states, strict=True):
        state, shares = our_state(name, game, position), np.zeros(len(game.buttons))
        chances(
            np.hstack(game.observe(game.rules, state, position.current_player())).astype("f4").ctypes, shares.ctypes
        )
        row[:] = shares[our_actions(name, game, state)]
        assert abs(row[position.legal_actions()].sum() - 1) < 1e-9
    return exploitability(theirs, policy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("games", nargs="+", choices=GAMES)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--steps", type=float, default=3e7)
    parser.add_argument("--method", default="ppo")
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for name, seed in itertools.product(options.games, options.seeds):
        file, rules, _ = GAMES[name]
        settings = {f"rules.{key}": value for key, value in rules.items()} | dict(s.split("=", 1) for s in options.set)
        with tempfile.TemporaryDirectory() as folder:
            run = evo.train(
                game=EXAMPLES / file, method=options.method, seed=seed, steps=options.steps, settings=settings,
                out=folder, workers=options.workers,
            )  # fmt: skip
            print(f"{name}, {options.method}, seed {seed}: {exploitability_of(run, name):.3f}", flush=True)


if __name__ == "__main__":
    main()
