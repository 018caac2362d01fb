"""The `report` command."""

import shutil
import textwrap
from argparse import Namespace

import evo
from evo.cli import parser as flags
from evo.cli.output import print_json


def register(commands: flags.Commands) -> None:
    parser = commands.add(
        "report", _report, "diagnose a run, or compare several, on one HTML page",
        "report runs/first --out first.html", "report runs/first runs/second --against bots.py",
    )  # fmt: skip
    parser.add_argument("runs", nargs="+", metavar="DIR", help="a run, which may still be training")
    parser.add_argument("--out", default="report.html", metavar="FILE.html", help="(default: report.html)")
    parser.add_argument(
        "--against", action="extend", nargs="+", metavar="PLAYER", help="opponents besides the built-in bots"
    )
    parser.add_argument(
        "--matches", type=flags.count, metavar="N", help="per pairing, half from each side (400; fewer in a slow game)"
    )
    for add in (
        flags.add_seed,
        flags.add_game,
        flags.add_set,
        flags.add_workers,
        flags.add_engine,
        flags.add_force,
        flags.add_json,
    ):
        add(parser)


def _report(arguments: Namespace) -> None:
    from evo.reporting.findings import without_repeated_advice

    chosen = flags.pick(
        arguments, "runs", "out", "against", "matches", "seed", "game", "workers", "cluster", "engine", "force"
    )
    written = evo.report(rules=flags.rules_of(arguments), **chosen)
    if arguments.json:
        return print_json(written)
    width = min(100, shutil.get_terminal_size().columns)
    indented = textwrap.TextWrapper(width, "    ", "    ", break_long_words=False, break_on_hyphens=False)
    for name, findings in written.findings.items():
        print(name)
        for finding in without_repeated_advice(findings):
            lines = (*indented.wrap(finding.evidence), *indented.wrap(finding.advice))
            print(f"  {finding.title}", *lines, *(f"      {command}" for command in finding.commands), sep="\n")
        print()
    print(f"Wrote {written.path}.")
