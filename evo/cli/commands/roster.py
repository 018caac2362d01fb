"""The `roster` command."""

import textwrap
from argparse import Namespace
from dataclasses import asdict

import evo
from evo.cli import parser as flags
from evo.cli.output import print_json
from sims.errors import command


def register(commands: flags.Commands) -> None:
    parser = commands.add(
        "roster", _roster, "evolve a cast of opponents with different styles",
        "roster --from runs/first --size 6 --out runs/cast --minutes 5", "roster --out runs/cast --minutes 5",
    )  # fmt: skip
    parser.add_argument("--from", dest="start", metavar="PLAYER", help="a trained player (default: train one first)")
    parser.add_argument("--size", type=flags.count, metavar="N", help="how many members, from 2 to 16 (default: 6)")
    parser.add_argument("--out", metavar="DIR", help="a new folder, or a roster to go on with (default: under runs/)")
    flags.add_seed(parser, None)
    flags.add_set(parser, "change a setting, as roster.score=0.45 or rules.kick=3")
    for add in (flags.add_game, flags.add_budget, flags.add_workers, flags.add_engine, flags.add_force, flags.add_json):
        add(parser)


def _roster(arguments: Namespace) -> None:
    names = "start", "size", "out", "game", "seed", "generations", "steps", "minutes", "workers", "cluster", "engine"
    cast = evo.roster(settings=flags.settings_of(arguments), **flags.pick(arguments, *names, "force"))
    if arguments.json:
        players = [asdict(member) | {"path": str(member.path)} for member in cast.players]
        facts = {"recognised": cast.recognised, "page": str(cast.page), "steps": cast.run.steps}
        return print_json({"players": players, **facts, "digest": cast.run.digest})
    for member in cast.players:
        print(f"{member.path}: scores {member.score:.2f} against the champion")
        print(textwrap.fill(member.description, 100, initial_indent="  ", subsequent_indent="  "))
    game = ["--game", arguments.game] if arguments.game else []
    more = f"Make them differ more:\n  {command('roster', '--out', cast.run.path, '--minutes', '5', *game)}"
    if cast.is_held_back:
        again = command("roster", "--from", f"{cast.run.path}@0", "--set", "roster.score=0", *game)
        more = f"The champion beats all who play otherwise than it does. For more style at less strength:\n  {again}"
    print(
        f"\nOne match tells them apart {cast.recognised:.0%} of the time. See them in {cast.page}\n"
        f"\nMeet them in turn:\n  {command('play', cast.run.path, '--adapt', *game)}\n{more}"
    )
