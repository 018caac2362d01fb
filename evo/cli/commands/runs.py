"""train, resume and info."""

from argparse import Namespace
from typing import Any

import evo
from evo.cli import parser as flags
from evo.cli.commands.measure import print_results
from evo.cli.output import print_json
from sims.errors import UserError, quoted

_SHARED = ("game", "opponents", "generations", "steps", "minutes", "workers", "cluster")


def register(commands: flags.Commands) -> None:
    train = commands.add(
        "train", _train, "evolve a champion by self-play",
        "train --out runs/first", "train --method league --steps 8e9 --set network.hidden=[32]",
    )  # fmt: skip
    train.add_argument("config", nargs="?", metavar="CONFIG.toml", help="flags override what it says")
    train.add_argument("--method", help="hillclimb (the default), league, classic, neat or matchbox")
    flags.add_seed(train, None)
    train.add_argument("--out", metavar="DIR", help="a new folder for the run (default: a free name under runs/)")
    flags.add_set(train, "change a setting, as network.hidden=[32] or rules.kick=3")
    train.add_argument("--from", dest="start", metavar="PLAYER", help="begin with this trained player")
    train.add_argument("--neat-config", metavar="FILE", help="a neat-python config file, for --method neat")

    resume = commands.add("resume", _resume, "go on from a run's last save", "resume runs/first --minutes 10")
    resume.add_argument("run", metavar="DIR")
    for parser in (train, resume):
        parser.add_argument(
            "--opponent", dest="opponents", action="extend", nargs="+", metavar="PLAYER",
            help="train against this player too" if parser is train else "the bot files that the run trains against",
        )  # fmt: skip
        flags.add_game(parser)
        flags.add_budget(parser)
        flags.add_workers(parser)
        flags.add_json(parser)

    info = commands.add("info", _info, "show where a run stands", "info runs/first --json")
    info.add_argument("run", metavar="DIR")
    flags.add_json(info)


def _train(arguments: Namespace) -> None:
    settings = flags.settings_of(arguments)
    if arguments.neat_config:
        settings["neat.config_file"] = arguments.neat_config
    chosen = flags.pick(arguments, "method", "seed", "out", "start", *_SHARED)
    if arguments.neat_config:
        if (arguments.method or "neat").lower() != "neat":
            raise UserError(f"--neat-config is for --method neat, not {arguments.method}.")
        chosen["method"] = "neat"
    run = evo.train(arguments.config, settings=settings, **chosen)
    _conclude(run, arguments, run.config["game"] if run.stamp.source_hash else None)


def _resume(arguments: Namespace) -> None:
    _conclude(evo.resume(arguments.run, **flags.pick(arguments, *_SHARED)), arguments, arguments.game)


def _info(arguments: Namespace) -> None:
    summary = evo.info(arguments.run).summary()
    if arguments.json:
        return print_json(summary)
    for key, value in summary.items():
        print(f"{key:<11} {f'{value:,}' if isinstance(value, int) else value}")


def _conclude(run: Any, arguments: Namespace, game: str | None) -> None:
    from evo.progress import short_count
    from evo.training.opponents import resume_command

    if arguments.json:
        return print_json(run.summary())
    print(
        f"Saved in {run.path}: generation {run.generation:,}, {run.versions:,} versions, "
        f"{short_count(run.steps)} steps in {run.seconds:.0f} s.\n"
    )
    results = evo.evaluate(run, game=game, workers=arguments.workers)
    print_results("The champion", results)
    # A bare word, as after --out champion, could be taken for a built-in player.
    folder = quoted(run.path if len(run.path.parts) > 1 else f"./{run.path}")
    flag = f" --game {quoted(game)}" if game else ""
    commands = {
        f"evoduel watch {folder} {quoted(results[-1].opponent)}{flag}": "see it play",
        f"evoduel report {folder}{flag}": "how the run went, and what to try",
        f"evoduel exploit {folder}{flag}": "how it does against an attacker evolved to beat it",
        f"{resume_command(run)} --minutes 10": "train it further",
    }
    print("\nNext:")
    for command, purpose in commands.items():
        print(f"  {command:<{max(map(len, commands))}}  # {purpose}")
