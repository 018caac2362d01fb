"""The time and size of a 15 s GIF, from the command's start to its end, and the time of one frame of the window.

python experiments/viewer_speed.py [PLAYER OPPONENT]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pygame
from quick import parsed

import evo
from evo.engine.arena import Arena
from evo.evaluation.scores import starts
from evo.viewer.drawing.frame import Frames, Overlay
from evo.viewer.playlists import timeline_of
from evo.viewer.timeline import Occupant


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("player", nargs="?", default="champion")
    parser.add_argument("opponent", nargs="?", default="champion")
    options = parsed(parser)
    player, opponent, steps = options.player, options.opponent, 3 if options.quick else 450
    named_players = [evo.load(name) for name in (player, opponent)]
    with Arena(evo.duel(*named_players).game, workers=1) as arena:
        lengths = arena.play([named_players[0].player], [named_players[1].player], starts(0, 2000)).steps[0, 0, :, 0]
    if lengths.max() < steps:
        sys.exit("None of their matches lasts 15 s. Name two players who are more evenly matched.")
    match = 2 * int((lengths >= steps).argmax())
    command = [sys.executable, "-m", "evo", "watch", player, opponent, "--match", str(match), "--quiet"]
    with tempfile.TemporaryDirectory() as folder:
        gif = Path(folder, "match.gif")
        for flag in ("--brain", "--no-brain")[: 1 if options.quick else 2]:
            began = time.perf_counter()
            arguments = [*command, flag, "--set", f"rules.max_steps={steps}", "--out", str(gif)]
            subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
            print(f"GIF {flag}: {time.perf_counter() - began:.1f} s, {gif.stat().st_size / 1e6:.2f} MB")

    duel = evo.duel(*named_players, match=match)
    timeline = timeline_of(duel.game, [Occupant.of(named) for named in named_players], duel.seed)
    timeline.reach(steps)
    frames, surface = Frames(timeline), pygame.Surface((1120, 660), depth=32)
    began = time.perf_counter()
    for frame in range(2 * steps):
        frames.draw(surface, frame / 2, Overlay(brain=0, score="0 : 0", keys=[[("Space", "pause")]]))
    print(f"a frame of the window: {1000 * (time.perf_counter() - began) / (2 * steps):.1f} ms")


if __name__ == "__main__":
    main()
