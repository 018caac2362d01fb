"""new and check."""

from argparse import Namespace
from dataclasses import asdict
from typing import Any

import evo
from evo.cli import parser as flags
from evo.cli.output import print_json
from sims.errors import UserError, quoted


def register(commands: flags.Commands) -> None:
    new = commands.add(
        "new", _new, "write a small game to change into your own", "new mygame.py", "new mine.py --board"
    )
    new.add_argument("file", metavar="FILE.py", help="a file that does not exist yet")
    new.add_argument("--board", action="store_true", help="a board game, in place of a real-time one")

    check = commands.add("check", _check, "play your game, and report what is wrong or slow", "check mygame.py")
    check.add_argument("game", metavar="FILE.py", help="your game, or the name of a built-in one")
    flags.add_set(check)
    flags.add_seed(check)
    flags.add_json(check)


def _new(arguments: Namespace) -> None:
    path = evo.new(arguments.file, board=arguments.board)
    print(f"Wrote {path}. Next:\n  evoduel check {quoted(path)}")
    print(f"  evoduel train --game {quoted(path)} --minutes 0.5 --out runs/mine")


def _check(arguments: Namespace) -> None:
    checkup = evo.check(arguments.game, rules=flags.rules_of(arguments), seed=arguments.seed)
    if arguments.json:
        print_json(asdict(checkup) | {"ok": checkup.ok})
    else:
        _print_checkup(checkup)
    if not checkup.ok:
        raise UserError("\n".join(_findings(checkup, "error")))


def _print_checkup(checkup: Any) -> None:
    for warning in _findings(checkup, "warning"):
        print(f"warning: {warning}")
    if checkup.steps_per_second:
        lanes = {True: ", in SIMD lanes", False: ", one match at a time", None: ""}[checkup.simd]
        print(f"{checkup.game} plays {checkup.steps_per_second / 1e6:,.1f} million steps/s on one core{lanes}.")
    if not checkup.findings:
        print("No problems found.")


def _findings(checkup: Any, severity: str) -> list[str]:
    return [f"{f.file}, line {f.line}: {f.message}" for f in checkup.findings if f.severity == severity]
