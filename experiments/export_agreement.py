"""How often each export does what the arena did, in 10,000 steps of real matches against `random`.

python experiments/export_agreement.py [PLAYER [GAME [RUNNER ...]]]

A runner is a format, or clang, c++ or luajit. It needs each language's tools, which .ci/run installs.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from quick import parsed

import evo
from evo.loading.players import load_players
from sims.controls import Kind

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from exported import RUNNERS, controls_of, record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("player", nargs="?", default="master")
    parser.add_argument("game", nargs="?")
    parser.add_argument("runners", nargs="*", default=list(RUNNERS))
    parser.add_argument("--steps", type=int, default=10_000)
    options = parsed(parser, player="classic", runners=["python"], steps=50)
    loaded = load_players([options.player], options.game)
    game, named = loaded.game, loaded.players[0]
    steps = record(game, named.player, options.steps)
    is_axis = np.zeros(steps.controls.shape, bool)
    for seat, controls in enumerate(game.controls):
        is_axis[steps.seat == seat, : len(controls)] = [control.kind is Kind.AXIS for control in controls.fields]
    print(f"{options.player}: {len(steps.step):,} steps of {np.sum(steps.step == 0)} matches of {game.name}")
    with tempfile.TemporaryDirectory() as folder:
        for runner in options.runners:
            path = evo.export(named, Path(folder, runner, f"player{RUNNERS[runner]}"), game=game)
            _, given = controls_of(runner, path, game, steps)
            same = ((given == steps.controls) | is_axis).all(axis=1).mean()
            error = np.abs(given - steps.controls)[is_axis].max(initial=0)
            print(f"{runner:9} the same choices in {same:.2%}" + f", axes within {error:.1e}" * bool(is_axis.any()))


if __name__ == "__main__":
    main()
