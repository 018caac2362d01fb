"""How often each export does what the arena did, in 10,000 steps of real matches against `random`.

python experiments/export_agreement.py [PLAYER [GAME [RUNNER ...]]]

A runner is a format, or clang, c++ or luajit. It needs each language's tools, which .ci/run installs.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import evo
from evo.loading.players import load_players
from sims.controls import Kind

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from exported import RUNNERS, controls_of, record

STEPS = 10_000


def main(player: str = "master", game_name: str | None = None, *runners: str) -> None:
    loaded = load_players([player], game_name)
    game, named = loaded.game, loaded.players[0]
    steps = record(game, named.player, STEPS)
    is_axis = np.zeros(steps.controls.shape, bool)
    for seat, controls in enumerate(game.controls):
        is_axis[steps.seat == seat, : len(controls)] = [control.kind is Kind.AXIS for control in controls.fields]
    print(f"{player}: {len(steps.step):,} steps of {np.sum(steps.step == 0)} matches of {game.name}")
    with tempfile.TemporaryDirectory() as folder:
        for runner in runners or RUNNERS:
            path = evo.export(named, Path(folder, runner, f"player{RUNNERS[runner]}"), game=game)
            _, given = controls_of(runner, path, game, steps)
            same = ((given == steps.controls) | is_axis).all(axis=1).mean()
            error = np.abs(given - steps.controls)[is_axis].max(initial=0)
            print(f"{runner:9} the same choices in {same:.2%}" + f", axes within {error:.1e}" * bool(is_axis.any()))


if __name__ == "__main__":
    main(*sys.argv[1:])
