"""The `new` and `check` commands."""

from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

import evo
from evo.cli import parser as flags
from evo.cli.output import print_json
from sims.errors import UserError, command

if TYPE_CHECKING:
    from evo.authoring.findings import Checkup, Finding

_ENGINES = {"lanes": "as machine code in SIMD lanes", "compiled": "as machine code", "python": "in CPython"}


def register(commands: flags.Commands) -> None:
    new = commands.add(
        "new", _new, "write a small game to change into your own", "new mygame.py", "new mine.py --board",
        "new tricks.py --cards", "new duel.py --pygame main.py",
    )  # fmt: skip
    new.add_argument("file", metavar="FILE.py", help="the file to write")
    new.add_argument("--board", action="store_true", help="a board game, in place of a real-time one")
    new.add_argument("--cards", action="store_true", help="a card game, with chance and hidden hands")
    new.add_argument("--pygame", metavar="SCRIPT", help="a first game file for your pygame script, which is not edited")
    flags.add_force(new)

    check = commands.add(
        "check", _check, "play your game, and report what is wrong or slow",
        "check mygame.py", "check mygame.py --trace engine_log.csv",
    )  # fmt: skip
    check.add_argument("game", metavar="FILE.py", help="your game, or the name of a built-in one")
    check.add_argument("--trace", metavar="FILE.csv", help="compare the rules with the steps that your engine logged")
    check.add_argument("--tolerance", type=float, default=0.001, metavar="X", help="how far it may be off (0.001)")
    flags.add_set(check)
    flags.add_seed(check)
    flags.add_engine(check)
    flags.add_json(check)


def _new(arguments: Namespace) -> None:
    path = evo.new(arguments.file, **flags.pick(arguments, "board", "cards", "pygame", "force"))
    guess = " It is a first guess: read what a player sees and who wins, and correct it." if arguments.pygame else ""
    print(f"Wrote {path}.{guess} Next:\n  {command('check', path)}")
    minutes = 0.5 if arguments.board or arguments.cards else 2
    print(f"  {command('train', '--game', path, '--minutes', minutes, '--out', 'runs/mine')}")


def _check(arguments: Namespace) -> None:
    options = flags.pick(arguments, "seed", "trace", "tolerance", "engine")
    checkup = evo.check(arguments.game, rules=flags.rules_of(arguments), **options)
    if arguments.json:
        print_json(asdict(checkup) | {"ok": checkup.ok})
    elif checkup.traced_steps is None:
        _print_checkup(checkup)
    elif checkup.ok:
        print(f"The rules of {checkup.game} give all {checkup.traced_steps:,} steps of the log.")
    if not checkup.ok:
        raise UserError("\n".join(_placed(each) for each in checkup.findings if each.severity == "error"))


def _print_checkup(checkup: "Checkup") -> None:
    warnings = [each for each in checkup.findings if each.severity == "warning"]
    for warning in warnings:
        print(f"{'note' if warning.kind == 'compile' else 'warning'}: {_placed(warning)}")
    if speed := checkup.steps_per_second:
        shown = f"{speed / 1e6:,.1f} million" if speed >= 1e6 else f"{float(f'{speed:.2g}'):,.0f}"
        print(f"{checkup.game} plays {shown} steps/s on one core, {_ENGINES[str(checkup.engine)]}.")
    if checkup.ok and all(each.kind == "compile" for each in warnings):
        print("No problems found.")


def _placed(finding: "Finding") -> str:
    return f"{finding.file}, line {finding.line}: {finding.message}"
