"""One game file, two cores: the time until a player scores 0.70 against the game's bot, and its score at the end.

    pip install stable-baselines3 neat-python
    python experiments/comparison [--games tanks shooter] [--minutes 10] [--seeds 1 2 3] [--out runs/comparison]

Each learner runs alone in a new process, and its clock starts with that process: imports count, and so does evoduel's
compiling, from an empty cache. None meets the bot while it learns. Each with_*.py file says how it was set up; the
peers' settings have not been searched. Players are kept at the same moments for all, and are scored afterwards on the
same starts from both seats. A result that is in --out already is used again. The plot is written there too.

PufferLib is missing: its build downloads files, and the machine at hand had no internet.
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from plain import game_of

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
NAMES = {"evoduel": "evoduel", "stable_baselines3": "Stable-Baselines3", "neat": "neat-python"}
BOT, TARGET, CORES = "hunter", 0.70, 2
FIRST_MOMENT, GROWTH = 4, 1.3  # A player is kept after so many seconds, and whenever the time has grown so much.


class Clock:
    """Keeps a learner's players. One that took too long to make is not kept, so that nobody gains by a long update."""

    def __init__(self, began, limit):
        self.began, self.limit, self.players, self._latest = began, limit, [], None

    def is_over(self, make_player):
        """Call this whenever there is a new player."""
        if (seconds := time.time() - self.began) > self.limit and self._latest:
            self.players += [self._latest] * (self._latest not in self.players)
            return True
        self._latest = seconds, make_player()
        if seconds >= (GROWTH * self.players[-1][0] if self.players else FIRST_MOMENT):
            self.players.append(self._latest)
        return False


def score(file, player, matches, is_last):
    """A peer's player is slow to score, so one that is far from the target gets a fifth of the matches."""
    import evo  # only now, to keep it off the peers' clocks

    def over(count):
        return evo.evaluate(player, BOT, game=game_of(file), matches=count, seed=10_000)[0].score

    if not is_last and (rough := over(matches // 5)) < TARGET - 0.25:
        return rough
    return over(matches)


def learn(options):
    """Train one learner in this process, and write each kept player's seconds and score."""
    name, path, began = options.child
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    file, clock = EXAMPLES / f"{options.games[0]}.py", Clock(float(began), 60 * options.minutes)
    importlib.import_module(f"with_{name}").train(file, options.seeds[0], CORES, clock)
    last = clock.players[-1][1]
    curve = [(seconds, score(file, player, options.matches, player is last)) for seconds, player in clock.players]
    Path(path).write_text(json.dumps(curve))


def curve_of(options, game, name, seed):
    if not (path := options.out / f"{game}-{name}-{options.minutes:g}-{options.matches}-{seed}.json").exists():
        print(f"{NAMES[name]} learns {game} with seed {seed}", file=sys.stderr, flush=True)
        flags = "--games", game, "--seeds", seed, "--minutes", options.minutes, "--matches", options.matches
        with tempfile.TemporaryDirectory() as cache:
            words = sys.executable, __file__, *flags, "--child", name, path, time.time()
            environment = os.environ | ({} if options.warm or name != "evoduel" else {"NUMBA_CACHE_DIR": cache})
            subprocess.run(list(map(str, words)), env=environment, check=True)
    return json.loads(path.read_text())


def print_table(curves, options):
    print(f"| game | learner | seconds to {TARGET:.2f}, by seed | median score after {options.minutes:g} minutes |")
    print("|---|---|--:|--:|")
    for (game, name), own in curves.items():
        times = (next((f"{seconds:.0f}" for seconds, points in curve if points >= TARGET), "never") for curve in own)
        print(f"| {game} | {NAMES[name]} | {', '.join(times)} | {statistics.median(c[-1][1] for c in own):.2f} |")


def plot(curves, options):
    from matplotlib.figure import Figure

    figure, lines = Figure(figsize=(4.5 * len(options.games) + 1.5, 3.4), layout="constrained"), {}
    for game, axis in zip(options.games, figure.subplots(1, len(options.games), squeeze=False)[0], strict=True):
        for name in options.learners:
            for curve in curves[game, name]:
                colour = f"C{list(NAMES).index(name)}"
                (lines[NAMES[name]],) = axis.step(*zip(*curve, strict=True), ".-", where="post", color=colour)
        axis.axhline(TARGET, color="grey", linestyle=":")
        axis.set(title=game, xscale="log", xlabel="seconds on two cores", ylabel=f"score against {BOT}", ylim=(0, 1))
        axis.set_xticks(ticks := [5, 15, 60, 200, 600], map(str, ticks))
        axis.minorticks_off()
    figure.legend(lines.values(), lines, loc="outside right center", frameon=False, title="a line for each seed")
    figure.savefig(options.out / "comparison.png", dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--games", nargs="+", choices=["tanks", "shooter"], default=["tanks", "shooter"])
    parser.add_argument("--learners", nargs="+", choices=list(NAMES), default=list(NAMES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--matches", type=int, default=200, help="for each score")
    parser.add_argument("--warm", action="store_true", help="let evoduel use what it has compiled before")
    parser.add_argument("--out", type=Path, default=Path("runs", "comparison"))
    parser.add_argument("--quick", action="store_true", help="only see that it runs")
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    if (options := parser.parse_args()).quick:
        parser.set_defaults(games=["tanks"], learners=["neat"], seeds=[1], minutes=0, matches=2, warm=True)
        options = parser.parse_args()
    if options.child:
        learn(options)
        return
    options.out.mkdir(parents=True, exist_ok=True)
    pairs = [(game, name) for game in options.games for name in options.learners]
    curves = {pair: [curve_of(options, *pair, seed) for seed in options.seeds] for pair in pairs}
    print_table(curves, options)
    plot(curves, options)


if __name__ == "__main__":
    main()
