"""The `train`, `resume` and `info` commands."""

from argparse import SUPPRESS, Namespace
from typing import TYPE_CHECKING

import evo
from evo.cli import parser as flags
from evo.cli.commands.measure import print_results
from evo.cli.output import print_json
from sims.errors import UserError, command

if TYPE_CHECKING:
    from evo.store.runs import Run

_SHARED = ("game", "opponents", "generations", "steps", "minutes", "workers", "cluster", "tensorboard")
_FIXED = ("set", "method", "seed")  # for the life of a run
_TABLE_MATCHES, _LEAST_MATCHES = 1000, 20
_TABLE_STEPS_IN_PYTHON = 200_000  # a few seconds


def register(commands: flags.Commands) -> None:
    train = commands.add(
        "train", _train, "train a champion by self-play",
        "train --out runs/first", "train --method ppo --minutes 10 --set 'network.hidden=[128,128]'",
    )  # fmt: skip
    train.add_argument("config", nargs="?", metavar="CONFIG.toml", help="flags override what it says")
    train.add_argument(
        "--method",
        help="ppo, hillclimb, league, classic, neat or matchbox (default: hillclimb if the game compiles, else ppo)",
    )
    flags.add_seed(train, None)
    train.add_argument("--out", metavar="DIR", help="a new folder for the run (default: a free name under runs/)")
    flags.add_set(train, "change a setting, as network.hidden=32 or rules.kick=3")
    train.add_argument("--from", dest="start", metavar="PLAYER", help="begin with this trained player")
    train.add_argument("--neat-config", metavar="FILE", help="a neat-python config file, for --method neat")

    resume = commands.add("resume", _resume, "go on from a run's last save", "resume runs/first --minutes 10")
    resume.add_argument("run", metavar="DIR")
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
    _conclude(evo.train(arguments.config, settings=settings, **chosen), arguments)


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
    _conclude(evo.resume(arguments.run, **flags.pick(arguments, *_SHARED)), arguments)


def _info(arguments: Namespace) -> None:
    summary = evo.info(arguments.run).summary()
    if arguments.json:
        return print_json(summary)
    for key, value in summary.items():
        print(f"{key:<11} {f'{value:,}' if isinstance(value, int) else value}")


def _conclude(run: "Run", arguments: Namespace) -> None:
    from evo.progress import short_count
    from evo.store.commands import as_player

    if arguments.json:
        return print_json(run.summary())
    print(
        f"Saved in {run.path}: generation {run.generation:,}, {run.versions:,} versions, "
        f"{short_count(run.steps)} steps in {run.seconds:.0f} s.\n"
    )
    game = run.game_flag[-1] if run.game_flag else None
    results = evo.evaluate(run, game=game, matches=_table_matches(run, game), workers=arguments.workers)
    print_results("The champion", results)
    folder = as_player(run.path)
    commands = {
        command("watch", folder, results[-1].opponent, *run.game_flag): "See it play",
        command("report", folder, *run.game_flag): "Read how the run went, and what to try",
        command("exploit", folder, *run.game_flag): "Look for a weakness",
        f"{run.resume_command} --minutes 10": "Train it further",
    }
    print()
    for line, purpose in commands.items():  # Not as comments after them, which an interactive zsh takes for words.
        print(f"{purpose}:\n  {line}")


def _table_matches(run: "Run", game: str | None) -> int:
    """Return fewer matches for a game that runs as Python, so that its table takes seconds."""
    from evo.engine.backends.choice import backend_of
    from sims import RealTimeGame, load_game

    if game is None or not isinstance(loaded := load_game(game), RealTimeGame) or not backend_of(loaded).in_python:
        return _TABLE_MATCHES
    steps_a_pair = sum(result.steps for result in evo.evaluate(run, game=loaded, matches=2, workers=1))
    return min(max(2 * (_TABLE_STEPS_IN_PYTHON // max(steps_a_pair, 1)), _LEAST_MATCHES), _TABLE_MATCHES)
