"""new and check."""

from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

import evo
from evo.cli import parser as flags
from evo.cli.output import print_json
from sims.errors import UserError, command

if TYPE_CHECKING:
    from evo.authoring.findings import Checkup, Finding

_ENGINES = {
    "lanes": "compiled, in SIMD lanes",
    "compiled": "compiled, one match at a time",
    "python": "in plain Python",
}


def register(commands: flags.Commands) -> None:
    new = commands.add(
        "new", _new, "write a small game to change into your own", "new mygame.py", "new mine.py --board",
        "new duel.py --pygame main.py",
    )  # fmt: skip
    new.add_argument("file", metavar="FILE.py", help="a file that does not exist yet")
    new.add_argument("--board", action="store_true", help="a board game, in place of a real-time one")
    new.add_argument("--pygame", metavar="SCRIPT", help="a first game file for your pygame script, which is not edited")

    check = commands.add(
        "check", _check, "play your game, and report what is wrong or slow",
        "check mygame.py", "check mygame.py --trace engine_log.csv",
    )  # fmt: skip
    check.add_argument("game", metavar="FILE.py", help="your game, or the name of a built-in one")
    check.add_argument("--trace", metavar="FILE.csv", help="compare the rules with the steps that your engine logged")
    check.add_argument("--tolerance", type=float, default=0.001, metavar="X", help="how far it may be off (0.001)")
    flags.add_set(check)
    flags.add_seed(check)
    flags.add_json(check)


def _new(arguments: Namespace) -> None:
    path = evo.new(arguments.file, board=arguments.board, pygame=arguments.pygame)
    print(f"Wrote {path}. Next:\n  {command('check', path)}")
    print(f"  {command('train', '--game', path, '--minutes', 0.5 if arguments.board else 2, '--out', 'runs/mine')}")


def _check(arguments: Namespace) -> None:
    options = flags.pick(arguments, "seed", "trace", "tolerance")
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
    obstacles = [each for each in warnings if each.kind == "compile"]
    if obstacles and checkup.ok:
        print("The game runs as it is. To have it compiled, which is optional and much faster (docs/fast-python.md):")
        print(*(f"  {_placed(each)}" for each in obstacles), sep="\n")
    for warning in (each for each in warnings if each not in obstacles):
        print(f"warning: {_placed(warning)}")
    if speed := checkup.steps_per_second:
        shown = f"{speed / 1e6:,.1f} million" if speed >= 1e6 else f"{float(f'{speed:.2g}'):,.0f}"
        print(f"{checkup.game} plays {shown} steps/s on one core, {_ENGINES[str(checkup.engine)]}.")
    if checkup.findings == obstacles:
        print("No problems found.")


def _placed(finding: "Finding") -> str:
    return f"{finding.file}, line {finding.line}: {finding.message}"
