"""The `tournament` command."""

from argparse import Namespace
from typing import TYPE_CHECKING

import evo
from evo.cli import parser as flags
from evo.cli.output import print_json, print_table

if TYPE_CHECKING:
    from evo.evaluation.tournaments import Tournament

_WIDEST_CROSS_TABLE = 12  # players
_CYCLES_SHOWN = 5


def register(commands: flags.Commands) -> None:
    parser = commands.add(
        "tournament", _tournament, "rate players by a round robin",
        "tournament master champion classic tactician", "tournament runs/first@all --matches 100 --json",
    )  # fmt: skip
    parser.add_argument("players", nargs="+", metavar="PLAYER", help="two or more; RUN@all enters every version")
    parser.add_argument(
        "--matches", type=flags.count, default=200, metavar="N", help="per pairing, half from each side (200)"
    )
    for add in (flags.add_seed, flags.add_game, flags.add_set, flags.add_workers, flags.add_engine, flags.add_json):
        add(parser)


def _tournament(arguments: Namespace) -> None:
    chosen = flags.pick(arguments, "players", "matches", "seed", "game", "workers", "cluster", "engine")
    result = evo.tournament(rules=flags.rules_of(arguments), **chosen)
    if arguments.json:
        return print_json(result)
    _print_standings(result)
    print("\nCycles, which the ratings hide:" if result.cycles else "\nNo cycle of clear wins.")
    for cycle in result.cycles[:_CYCLES_SHOWN]:
        print(f"  {cycle}")
    if len(result.cycles) > _CYCLES_SHOWN:
        print("  --json lists more.")


def _print_standings(result: "Tournament") -> None:
    order = sorted(range(len(result.players)), key=lambda index: -result.players[index].elo)
    columns = order if len(order) <= _WIDEST_CROSS_TABLE else []
    rows = []
    for rank, index in enumerate(order, 1):
        player = result.players[index]
        name, (low, high) = f"{rank:>{len(str(len(order)))}} {player.name}", map(round, player.interval)
        scores = ("-" if column == index else f"{result.scores[index, column]:.2f}" for column in columns)
        rows.append((name, f"{round(player.elo):+}", f"{low:+} to {high:+}", f"{player.score:.3f}", *scores))
    print_table(("player", "Elo", "95 % interval", "score", *(f"v {n + 1}" for n in range(len(columns)))), rows)
    if not columns:
        print("The cross-table is too wide to show; --json has it.")
