"""The `eval` and `bench` commands."""

from argparse import Namespace
from typing import TYPE_CHECKING

import evo
from evo.cli import parser as flags
from evo.cli.output import print_json, print_table

if TYPE_CHECKING:
    from evo.evaluation.scores import Result


def register(commands: flags.Commands) -> None:
    evaluate = commands.add(
        "eval", _evaluate, "measure a player against others",
        "eval master", "eval runs/first --against center bots.py runs/first@0 --matches 2000",
        "eval champion --against center --record lost --only-losses",
    )  # fmt: skip
    evaluate.add_argument("player", metavar="PLAYER", help=flags.PLAYER_HELP)
    evaluate.add_argument(
        "--against", action="extend", nargs="+", metavar="PLAYER", help="(default: the game's built-in bots)"
    )
    evaluate.add_argument(
        "--matches", type=flags.count, default=1000, metavar="N", help="per opponent, half from each side (1000)"
    )
    flags.add_seed(evaluate)
    evaluate.add_argument("--record", metavar="DIR", help="write a replay of each match into this folder")
    evaluate.add_argument("--only-losses", action="store_true", help="record only the matches that PLAYER lost")

    bench = commands.add("bench", _bench, "measure this machine's speed", "bench --workers 1", "bench --method ppo")
    bench.add_argument("--method", help="ppo, to time its learning (default: the playing of matches)")
    bench.add_argument("--seconds", type=float, default=2.0, metavar="X", help="how long to play (default: 2)")
    for parser in (evaluate, bench):
        flags.add_game(parser)
        flags.add_set(parser)
        flags.add_workers(parser)
        flags.add_engine(parser)
        flags.add_json(parser)


def _evaluate(arguments: Namespace) -> None:
    chosen = flags.pick(arguments, "player", "against", "matches", "seed", "game", "workers", "cluster", "engine")
    results = evo.evaluate(rules=flags.rules_of(arguments), **chosen, **flags.pick(arguments, "record", "only_losses"))
    if arguments.json:
        return print_json({"results": results})
    print_results(arguments.player, results)


def print_results(name: str, results: list["Result"]) -> None:
    rows = []
    for result in results:
        row = {f"{name} against": result.opponent, "wins": result.wins, "draws": result.draws, "losses": result.losses}
        row |= {"score": f"{result.score:.3f}", "95 % interval": "{:.3f} to {:.3f}".format(*result.interval)}
        if not result.symmetric:
            row |= {"first seat": f"{result.seat_scores[0]:.3f}", "second seat": f"{result.seat_scores[1]:.3f}"}
        if any(other.margin for other in results):
            row["margin"] = f"{result.margin:+.2f}"
        rows.append(row | {"met in training": "yes" if result.seen else "no"})
    print_table(list(rows[0]), (row.values() for row in rows))


def _bench(arguments: Namespace) -> None:
    chosen = flags.pick(arguments, "seconds", "method", "game", "workers", "cluster", "engine")
    speed = evo.bench(rules=flags.rules_of(arguments), **chosen)
    if arguments.json:
        return print_json(speed)
    rates = {"samples": speed.samples_per_second, "steps": speed.steps_per_second, "matches": speed.matches_per_second}
    told = (f"{_rate(rate)} {name}/s" for name, rate in rates.items() if rate is not None)
    print(f"{', '.join(told)}, on {speed.workers} worker{'s' * (speed.workers != 1)}")


def _rate(count: float) -> str:
    return f"{count / 1e6:,.1f} million" if count >= 1e6 else f"{count:,.0f}"
