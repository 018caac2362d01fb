"""Trains a game that lives elsewhere until it meets its target against `random`, and says how much CPU time that took.

    python experiments/outside.py godot|lua|luajit|love|tictactoe|connect4|push [--seed N] [--steps N] [--set KEY=VALUE]

The scores that stop a run come from other starts than the one that is reported. For a program it also measures
evoduel's share of the CPU time, and plays the exported champion inside the engine. Needs psutil, and mpe2 for `push`.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from quick import parsed

import evo
from sims.catalog import load_game
from sims.outside import from_pettingzoo

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
# The example's folder, the export's file, and the command that plays it.
PROGRAMS = {
    "godot": ("godot", "opponent.gd", ["godot3-server", "--fixed-fps", "60", "--opponent={}", "--matches=400"]),
    "lua": ("lua", "opponent.lua", ["lua5.4", "main.lua", "{}", "400"]),
    "luajit": ("lua", "opponent.lua", ["luajit", "main.lua", "{}", "400"]),
    "love": ("love", "opponent.lua", ["xvfb-run", "-a", "love", ".", "{}", "400"]),
}
STOP_SCORE, STOP_GAIN = 0.95, 0.15


def game_of(name):
    if name in PROGRAMS:
        os.environ["LUA"] = PROGRAMS[name][2][0]
        return load_game(EXAMPLES / PROGRAMS[name][0] / "game.py")
    if name == "push":
        from mpe2 import simple_push_v3

        return from_pettingzoo(simple_push_v3.parallel_env, name=name)
    import pettingzoo

    title = {"tictactoe": "classic/tictactoe_v3", "connect4": "classic/connect_four_v3"}[name]
    return from_pettingzoo(lambda: pettingzoo.make("aec", title), name=name)


def cpu_seconds():
    """Ours, and those of our children, whether they have ended or not."""
    own = psutil.Process()
    live = sum(sum(child.cpu_times()[:2]) for child in own.children(recursive=True))
    return time.process_time(), live + sum(own.cpu_times()[2:4])


def since(before):
    return [now - then for now, then in zip(cpu_seconds(), before, strict=True)]


class Watch:
    """A callback that scores each new champion, and keeps its own time out of the count."""

    def __init__(self, game, limit, by_seat):
        self.game, self.limit, self.ours, self.theirs, self.scored_at = game, limit, 0.0, 0.0, 0.0
        self.before = None
        self.baseline = evo.evaluate("random", "random", game=game, seed=2, workers=1)[0] if by_seat else None

    def __call__(self, generation):
        if self.before:  # The first generation may have to compile.
            ours, theirs = since(self.before)
            self.ours, self.theirs = self.ours + ours, self.theirs + theirs
        used, met = self.ours + self.theirs, False
        if generation.promoted and used > max(5, 1.25 * self.scored_at):
            result = evo.evaluate(generation.champion, "random", game=self.game, matches=200, seed=1, workers=1)[0]
            self.scored_at, met = used, result.score >= STOP_SCORE
            if self.baseline:
                gains = (own - base for own, base in zip(result.seat_scores, self.baseline.seat_scores, strict=True))
                met = min(gains) >= STOP_GAIN
            seats = " and ".join(f"{score:.2f}" for score in result.seat_scores)
            print(f"  {used:.0f} CPU-s, {generation.steps:,} steps: {result.score:.3f} ({seats})", flush=True)
        self.before = cpu_seconds()
        return met or used >= self.limit


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="lua", choices=[*PROGRAMS, "tictactoe", "connect4", "push"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--steps", type=float, default=1e9)
    parser.add_argument("--matches", type=int, default=1000, help="for the final score")
    parser.add_argument("--out", type=Path)
    given = parsed(parser, steps=1, matches=2)
    game, settings = game_of(given.game), dict(setting.split("=") for setting in given.set)
    watch = Watch(game_of(given.game), 120 if given.game in PROGRAMS else 300, by_seat=given.game == "push")
    with tempfile.TemporaryDirectory() as folder:
        out = given.out or Path(folder, "run")
        run = evo.train(
            game=game, seed=given.seed, out=out, settings=settings, steps=given.steps, workers=1, callback=watch
        )
        seconds = watch.ours + watch.theirs
        print(f"{given.game}, seed {given.seed}: {run.steps:,} steps, {seconds:.0f} CPU-s after the first generation")
        before = cpu_seconds()
        result = evo.evaluate(run, "random", game=game, matches=given.matches, seed=2, workers=1)[0]
        ours, theirs = since(before)
        print(f"  against random: {result.score:.3f}, by seat {result.seat_scores}")
        if watch.baseline:
            print(f"  random against random, by seat: {watch.baseline.seat_scores}")
        if given.game in PROGRAMS:
            print(f"  our share: {ours / (ours + theirs):.0%} in play, {watch.ours / (seconds or 1):.0%} in training")
            example, file, command = PROGRAMS[given.game]
            exported = evo.export(run, Path(folder, file), game=game)
            words = [word.format(exported) for word in command]
            output = subprocess.run(words, cwd=EXAMPLES / example, capture_output=True, text=True, check=True).stdout
            print(f"  the export, inside the engine: {output.splitlines()[-1]}")


if __name__ == "__main__":
    main()
