"""The `train`, `resume` and `info` commands."""

import textwrap
import time
from argparse import SUPPRESS, Namespace
from typing import TYPE_CHECKING

import evo
from evo.cli import parser as flags
from evo.cli.commands.measure import print_results
from evo.cli.output import print_json
from sims.errors import UserError, notice

if TYPE_CHECKING:
    from evo.store.runs import Run

_SHARED = ("game", "opponents", "generations", "steps", "minutes", "workers", "cluster", "tensorboard", "engine")
_FIXED = ("set", "method", "seed")  # for the life of a run


def register(commands: flags.Commands) -> None:
    train = commands.add(
        "train", _train, "train a champion by self-play",
        "train --out runs/first", "train --method ppo --minutes 10 --set 'network.hidden=[128,128]'",
    )  # fmt: skip
    train.add_argument("config", nargs="?", metavar="CONFIG.toml", help="flags override what it says")
    train.add_argument(
        "--method",
        help="ppo, hillclimb, league, classic, neat, matchbox or roster (default: ppo, unless the game names another)",
    )
    flags.add_seed(train, None)
    train.add_argument("--out", metavar="DIR", help="a new folder for the run (default: a free name under runs/)")
    flags.add_set(train, "change a setting, as network.hidden=32 or rules.kick=3")
    train.add_argument("--from", dest="start", metavar="PLAYER", help="begin with this trained player")
    train.add_argument("--imitate", metavar="PATH", help="play like this folder of replays, or this CSV log")
    train.add_argument("--neat-config", metavar="FILE", help="a neat-python config file, for --method neat")

    resume = commands.add("resume", _resume, "go on from a run's last save", "resume runs/first --minutes 10")
    resume.add_argument("run", metavar="DIR")
    resume.add_argument("--force", action="store_true", help="if a version is lost, go back to a save from before it")
    for name in _FIXED:
        resume.add_argument(f"--{name}", action="append", default=[], help=SUPPRESS)
    for parser in (train, resume):
        parser.add_argument(
            "--opponent", dest="opponents", action="extend", nargs="+", metavar="PLAYER",
            help="train against this player too" if parser is train else "the bot files that the run trains against",
        )  # fmt: skip
        parser.add_argument("--tensorboard", action="store_true", help="write event files into the run's folder")
        flags.add_game(parser)
        flags.add_budget(parser)
        flags.add_workers(parser)
        flags.add_engine(parser)
        flags.add_json(parser)

    info = commands.add("info", _info, "show where a run stands", "info runs/first --json")
    info.add_argument("run", metavar="DIR")
    flags.add_json(info)


def _train(arguments: Namespace) -> None:
    settings = flags.settings_of(arguments)
    if arguments.neat_config:
        settings["neat.config_file"] = arguments.neat_config
    chosen = flags.pick(arguments, "method", "seed", "out", "start", "imitate", *_SHARED)
    if arguments.neat_config:
        if (arguments.method or "neat").lower() != "neat":
            raise UserError(f"--neat-config is for --method neat, not {arguments.method}.")
        chosen["method"] = "neat"
    began = time.monotonic()
    _conclude(evo.train(arguments.config, settings=settings, **chosen), arguments, began)


def _resume(arguments: Namespace) -> None:
    if changes := [word for name in _FIXED for value in getattr(arguments, name) for word in (f"--{name}", value)]:
        from evo.store.commands import train_from

        run = evo.info(arguments.run)
        game = ["--game", arguments.game] if arguments.game else run.game_flag
        anew = train_from(run.path, [*game, *["--method", run.method] * (not arguments.method), *changes])
        raise UserError(
            f"`evoduel resume` has no flag {changes[0]}, as a run's settings are fixed. "
            f"Begin a new run from its champion: {anew}"
        )
    began = time.monotonic()
    _conclude(evo.resume(arguments.run, **flags.pick(arguments, "force", *_SHARED)), arguments, began)


def _info(arguments: Namespace) -> None:
    summary = evo.info(arguments.run).summary()
    if arguments.json:
        return print_json(summary)
    for key, value in summary.items():
        print(f"{key:<11} {f'{value:,}' if isinstance(value, int) else value}")


def _conclude(run: "Run", arguments: Namespace, began: float) -> None:
    from evo.progress import short_count
    from evo.reporting.closing import close

    if arguments.json:
        print_json(run.summary())
        if arguments.quiet:
            return
    else:
        print(
            f"Saved in {run.path}: generation {run.generation:,}, {run.versions:,} versions, "
            f"{short_count(run.steps)} steps in {run.seconds:.0f} s.\n"
        )
    closing = close(run, time.monotonic() - began, arguments.workers, arguments.engine)
    if arguments.json:
        return notice(" ".join(closing.remarks))
    if closing.results:
        print_results("The champion", closing.results)
        print()
    print(*(textwrap.fill(remark, 100) for remark in closing.remarks), "", sep="\n")
    for purpose, line in closing.commands.items():  # An interactive zsh would take a comment after one for words.
        print(f"{purpose}:\n  {line}")
