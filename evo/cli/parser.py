"""The argument parser, and the flags that several commands share."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from sims.errors import UserError, suggestion

Handler = Callable[[argparse.Namespace], None]

PLAYER_HELP = (
    "a bot, a shipped player (master, champion, classic, cast/ada), a run, run@VERSION, a saved player or a .py file"
)


class Parser(argparse.ArgumentParser):
    """Turns a mistake into one message with the nearest right spelling."""

    def __init__(self, **options: Any):
        self.arguments: list[argparse.Action] = []  # those outside a group
        super().__init__(allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **options)

    def add_argument(self, *names: str, **options: Any) -> argparse.Action:
        self.arguments.append(super().add_argument(*names, **options))
        return self.arguments[-1]

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        return super().parse_known_args(_without_false_flags(sys.argv[1:] if args is None else args), namespace)

    def error(self, message: str) -> NoReturn:
        if wrong := re.match(r"argument (\S+): invalid choice: '?(.*?)'? \(choose from (.*)\)", message):
            choices = [choice.strip("' ") for choice in wrong[3].split(",")]
            raise UserError(f"Unknown {wrong[1].strip('-').lower()} '{wrong[2]}'. {suggestion(wrong[2], choices)}")
        raise UserError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")

    def refuse_extras(self, extras: list[str]) -> None:
        if extras and extras[0].startswith("-"):
            flag = extras[0].partition("=")[0]
            flags = re.findall(r"--[\w-]+", self.format_usage())
            raise UserError(f"`{self.prog}` has no flag {flag}. {suggestion(flag, flags)}")
        if extras:
            self.error(f"unexpected argument '{extras[0]}'")


def _without_false_flags(typed: Sequence[str]) -> list[str]:
    """Return the words so that -1e9, -inf and a file called -old are taken as values."""
    words: list[str] = []
    for word in typed:
        if re.match(r"-(\.?\d|inf)", word) and words and re.fullmatch(r"--[\w-]+", words[-1]):
            words[-1] += f"={word}"
        elif re.match(r"-(?!-|h$).", word) and os.path.lexists(re.split(r"[@:]", word)[0]):
            words.append(f".{os.sep}{word}")
        else:
            words.append(word)
    return words


class Commands:
    """The subcommands. Each module in `evo.cli.commands` adds its own, in its `register`."""

    def __init__(self, parser: Parser):
        self._subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", parser_class=Parser)
        self.root, self.parsers = parser, self._subparsers.choices

    def add(self, name: str, handler: Handler, summary: str, *examples: str) -> Parser:
        epilog = "examples:\n" + "\n".join(f"  evoduel {example}" for example in examples)
        parser = self._subparsers.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        parser.epilog = epilog
        parser.set_defaults(handler=handler, parser=parser)
        parser.add_argument("--quiet", action="store_true", help="show no progress and no notices")
        return parser


def count(text: str) -> int:
    """Return the value of a flag that takes a count, such as 1000, 1_000 or 1e3."""
    from evo.loading.specs import whole_number

    try:
        return whole_number(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number") from None


def add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def add_force(parser: Parser) -> None:
    parser.add_argument("--force", action="store_true", help="replace a file that is not as this command left it")


def add_game(parser: Parser) -> None:
    parser.add_argument("--game", help="a built-in game, or your .py file (default: the player's own, else pushoff)")


def add_engine(parser: Parser) -> None:
    parser.add_argument("--engine", choices=["python"], help="run the game in CPython, which changes only the speed")


def add_set(parser: Parser, summary: str = "change a rule constant, as rules.kick=3") -> None:
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=summary)


def add_seed(parser: Parser, default: int | None = 0, told: str = "0") -> None:
    summary = f"decides all chance (default: {told})"
    parser.add_argument("--seed", type=count, default=default, metavar="N", help=summary)


def add_workers(parser: Parser) -> None:
    parser.add_argument("--workers", type=count, metavar="N", help="cores to use (default: all)")
    parser.add_argument("--cluster", metavar="ADDRESS", help="play on a Dask scheduler, as tcp://HOST:PORT")


def add_budget(parser: Parser) -> None:
    group = parser.add_argument_group("budget", "The first limit reached ends it. With none, it is 2 minutes.")
    group.add_argument("--generations", type=count, metavar="N", help="in total")
    group.add_argument("--steps", type=count, metavar="N", help="in total, such as 8e9")
    group.add_argument("--minutes", type=float, metavar="X", help="of this call")


def pick(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Return the flags that an API function takes under the same names."""
    return {name: getattr(arguments, name) for name in names}


def settings_of(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return `--set` as a dict. A value is read as TOML where it can be, and is text otherwise."""
    import tomllib

    settings: dict[str, Any] = {}
    for item in arguments.set:
        key, equals, text = (part.strip() for part in item.partition("="))
        if not (key and equals):
            raise UserError(f"--set takes KEY=VALUE, such as rules.kick=3, not '{item}'.")
        try:
            settings[key] = text if "\\" in text else tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            settings[key] = text
    return settings


def rules_of(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return `--set` as a dict of rule constants, and refuse any other key."""
    settings = settings_of(arguments)
    for key in settings:
        if not key.lower().startswith("rules."):
            raise UserError(f"Only rule constants can be set here. Did you mean 'rules.{key.rpartition('.')[2]}'?")
    return {key.partition(".")[2]: value for key, value in settings.items()}
