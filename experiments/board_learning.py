"""Train on a game of turns, seed by seed, and measure each champion against an answer that it never met.

python experiments/board_learning.py tictactoe hexapawn --seeds 1 2 3 --minutes 0.33
python experiments/board_learning.py connect4 liars_dice tavern --steps 1e7 --workers 1 [--set KEY=VALUE ...]
python experiments/board_learning.py --quick
"""

import argparse
import tempfile
import time
from pathlib import Path

from quick import parsed

import evo
from evo.evaluation.solved import best_move_share, worst_score
from evo.players.search import Minimax
from sims import load_game

EXAMPLES = Path(__file__).parents[1] / "examples"
QUICK = {"seeds": [1], "steps": 1, "workers": 1}


def parser_for(description, games):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("games", nargs="*", default=list(games), help=f"of {', '.join(games)} (default: all)")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--minutes", type=float, default=1.0)
    parser.add_argument("--steps", type=float, help="in place of the minutes")
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a folder for the runs")
    return parser


def trained(game, options, rules=None):
    """Yield a run for each seed, and words that say what it cost."""
    settings = {f"rules.{key}": value for key, value in (rules or {}).items()}
    settings |= dict(each.split("=", 1) for each in options.set)
    budget = {"steps": options.steps} if options.steps else {"minutes": options.minutes}
    for seed in options.seeds:
        with tempfile.TemporaryDirectory() as folder:
            out, began = Path(options.keep or folder, f"{Path(game).stem}{seed}"), time.process_time()
            run = evo.train(game=game, seed=seed, settings=settings, out=out, workers=options.workers, **budget)
            yield run, f"seed {seed}, {run.summary()['steps']:,} steps, {time.process_time() - began:.0f} CPU s"


def against_every_line(run, name, workers):
    player, game = run.version().player, load_game(name)
    kept = [worst_score(player, game, seat) >= worst_score(Minimax(prunes=True), game, seat) for seat in (0, 1)]
    first, second = ("keeps the value" if each else "LOSES VALUE" for each in kept)
    return f"{first} as first, {second} as second; best moves {best_move_share(player, game).share:.3f}"


def against(matches, *pairs):
    """In each pair of players, {} stands for the run."""

    def measure(run, game, workers):
        lines = []
        for player, opponent in pairs:
            (result,) = evo.evaluate(player.format(run.path), opponent, game=game, matches=matches, workers=workers)
            interval = "({:.3f} to {:.3f})".format(*result.interval)
            lines.append(f"{player.format('RUN')} against {opponent}: {result.score:.3f} {interval}")
        return "; ".join(lines)

    return measure


_GUIDED = "mcts:sims=200,prior={}"
TASKS = {
    "hexapawn": ("hexapawn", against_every_line),
    "tictactoe": ("tictactoe", against_every_line),
    "connect4": (
        "connect4",
        against(200, ("{}", "mcts:sims=1000"), (_GUIDED, "mcts:sims=20000"), (_GUIDED, "alphabeta:depth=8")),
    ),
    "liars_dice": (EXAMPLES / "liars_dice.py", against(4000, ("{}", "honest"))),
    "tavern": (EXAMPLES / "tavern.py", against(4000, ("{}", "regular"))),
}


def main():
    options = parsed(parser_for(__doc__, TASKS), games=["hexapawn"], **QUICK)
    for name in options.games:
        game, measure = TASKS[name]
        for run, label in trained(game, options):
            print(f"{name}, {label}: {measure(run, game, options.workers)}", flush=True)


if __name__ == "__main__":
    main()
