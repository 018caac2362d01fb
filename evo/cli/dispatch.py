"""Parsing the command line, running its command, and turning the end into an exit status."""

import contextlib
import importlib
import logging
import os
import pkgutil
import sys
from collections.abc import Iterator, Sequence

import evo.cli.commands
from evo.cli import output
from evo.cli.parser import Commands, Parser
from evo.training.signals import interruptible
from evo.version import VERSION
from sims.errors import UserError, logger

DONE, FAILED, BAD_INPUT = 0, 1, 2


def build_parser() -> Parser:
    parser = Parser(
        prog="evoduel",
        description="Train an opponent for a two-player game by self-play, and see how strong it really is.",
        epilog="examples:\n  evoduel train --out runs/first\n  evoduel eval runs/first --against center tactician",
    )
    parser.add_argument("--version", action="version", version=f"evoduel {VERSION}")
    commands = Commands(parser)
    names = [module.name for module in pkgutil.iter_modules(evo.cli.commands.__path__)]
    for name in sorted(names, key=lambda name: (name != "runs", name != "measure", name)):
        importlib.import_module(f"evo.cli.commands.{name}").register(commands)
    return parser


@interruptible()
def run_command(argv: Sequence[str] | None) -> int:
    try:
        parser = build_parser()
        arguments, extras = parser.parse_known_args(argv)
        getattr(arguments, "parser", parser).refuse_extras(extras)
        if not hasattr(arguments, "handler"):
            parser.print_help()
            return DONE
        with _channels(arguments.quiet, getattr(arguments, "json", False)), interruptible():
            arguments.handler(arguments)
        sys.stdout.flush()
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.status
    except BrokenPipeError:  # The reader, such as `head`, has left.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except OSError as error:
        print(f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.", file=sys.stderr)
        return BAD_INPUT if error.filename else FAILED
    except MemoryError:
        print("error: Out of memory. Use a smaller network or population, or fewer matches.", file=sys.stderr)
        return FAILED
    return DONE


@contextlib.contextmanager
def _channels(quiet: bool, json_only: bool) -> Iterator[None]:
    level, notices = logger.level, logging.StreamHandler(sys.stderr)
    notices.setFormatter(logging.Formatter("note: %(message)s"))
    logger.addHandler(notices)
    logger.setLevel(logging.ERROR if quiet else level)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    output.results_stream.append(sys.stdout)
    try:
        with contextlib.redirect_stdout(sys.stderr if json_only else sys.stdout):
            yield
    finally:
        output.results_stream.pop()
        logger.removeHandler(notices)
        logger.setLevel(level)
