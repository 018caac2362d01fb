"""The `analyze` command."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

import evo
from evo.cli import parser as flags
from evo.cli.output import print_json, print_table
from sims.errors import UserError

if TYPE_CHECKING:  # The engine is slow to import, and --help does not need it.
    from evo.evaluation.positions import Analysis, MoveAnalysis

_REPLIES_DRAWN = 3


def register(commands: flags.Commands) -> None:
    analyze = commands.add(
        "analyze", _analyze, "show what a player thinks of each move on a board",
        "analyze alphabeta 52 --game tictactoe", "analyze mcts:sims=5000 4453 --game connect4 --tree 2",
        "analyze alphabeta --game connect4 --positions endings.txt --json", "analyze runs/matchbox --boxes",
    )  # fmt: skip
    analyze.add_argument("player", metavar="PLAYER", help="a search, a run, a saved player or a .py file")
    analyze.add_argument("moves", nargs="*", metavar="MOVES", help="a position, as the moves from the start")
    analyze.add_argument("--positions", metavar="FILE", help="one position a line, up to the first space")
    analyze.add_argument(
        "--tree", type=flags.count, nargs="?", const=2, metavar="LEVELS", help="draw the top of mcts's tree (2 levels)"
    )
    analyze.add_argument("--boxes", action="store_true", help="show every box that a matchbox player has changed")
    flags.add_game(analyze)
    flags.add_engine(analyze)
    flags.add_set(analyze)
    flags.add_seed(analyze)
    flags.add_json(analyze)


def _analyze(arguments: Namespace) -> None:
    if arguments.moves and arguments.positions:
        raise UserError("Give the positions either as moves or with --positions, not both.")
    positions = Path(arguments.positions) if arguments.positions else arguments.moves or None
    chosen = flags.pick(arguments, "player", "game", "seed", "tree", "boxes", "engine")
    analyses = evo.analyze(positions=positions, rules=flags.rules_of(arguments), **chosen)
    if arguments.json:
        return print_json({"positions": analyses})
    if arguments.boxes:
        return _print_boxes(analyses)
    for number, analysis in enumerate(analyses):
        print("\n" * bool(number) + f"Position: {analysis.moves or 'start'}\n\n{analysis.board}\n")
        if arguments.tree:
            print("\n".join(_branches(analysis.options, "", len(analysis.options))))
        else:
            rows = [_cells(option) for option in analysis.options]
            columns = [name for name in rows[0] if any(row[name] for row in rows)]
            print_table(
                columns, ([row[name] or ("unknown" if analysis.nodes else "") for name in columns] for row in rows)
            )
        print(f"\n{_conclusion(analysis)}")


def _worth(found: Analysis | MoveAnalysis) -> str:
    if found.result:
        return found.result + (f" in {found.plies}" if found.plies else "")
    return "" if found.value is None else f"{found.value:+.4g}"


def _cells(option: MoveAnalysis) -> dict[str, str]:
    return {
        "move": option.move,
        "prior": "" if option.prior is None else f"{option.prior:.3f}",
        "visits": "" if option.visits is None else f"{option.visits:,}",
        "win rate": "" if option.win_rate is None else f"{option.win_rate:.3f}",
        "tokens": "" if option.tokens is None else f"{option.tokens:,}",
        "value": _worth(option),
    }


def _conclusion(analysis: Analysis) -> str:
    effort = f" Depth {analysis.depth}, {analysis.nodes:,} nodes." if analysis.nodes else ""
    effort += f" Simulations: {analysis.simulations:,}." if analysis.simulations else ""
    if analysis.simulations and analysis.value is not None:
        return f"It plays {analysis.best}. The network values the position at {analysis.value:+.3f}.{effort}"
    return f"It plays {analysis.best}{f' ({worth})' if (worth := _worth(analysis)) else ''}.{effort}"


def _branches(options: list[MoveAnalysis], indent: str, most: int) -> Iterator[str]:
    shown = sorted(options, key=lambda option: (option.result != "win", -(option.visits or 0)))[:most]
    for option in shown:
        last, cells = option is shown[-1], _cells(option)
        facts = [f"{name} {cells[name]}" for name in ("prior", "visits", "win rate") if cells[name]] + [cells["value"]]
        yield f"{indent}{'`' if last else '|'}-- {option.move}  {', '.join(filter(None, facts))}"
        yield from _branches(option.replies, indent + ("    " if last else "|   "), _REPLIES_DRAWN)


def _print_boxes(analyses: list[Analysis]) -> None:
    for analysis in analyses:
        board = analysis.board.splitlines()
        tokens = [f"{option.move}: {option.tokens:,}" for option in analysis.options]
        lines = ["   ".join(tokens[at : at + 4]) for at in range(0, len(tokens), 4)]
        lines += ["empty, so it resigns"] * (analysis.best == "resign")
        for left, right in zip_longest(board, lines, fillvalue=""):
            print(f"{left:<{max(map(len, board))}}    {right}".rstrip())
        print()
    print(f"Boxes that have changed: {len(analyses):,}. Every other box has one token for each move.")
