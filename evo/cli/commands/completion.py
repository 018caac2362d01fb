"""completion."""

from argparse import Namespace

from evo.cli import parser as flags
from sims.errors import UserError

_FILE_LIKE = ("PLAYER", "FILE", "CONFIG")


def register(commands: flags.Commands) -> None:
    parser = commands.add(
        "completion", _completion, "print a script that completes commands and flags in your shell",
        "completion bash > ~/.local/share/bash-completion/completions/evoduel", "completion zsh > ~/.zfunc/_evoduel",
    )  # fmt: skip
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "tcsh", "powershell"))
    parser.set_defaults(commands=commands)


def _completion(arguments: Namespace) -> None:
    import shtab

    if arguments.shell not in shtab.SUPPORTED_SHELLS:
        raise UserError(f"Completion for {arguments.shell} needs a newer shtab. Run: pip install --upgrade shtab")
    for parser in arguments.commands.parsers.values():
        for action in parser._actions:
            if action.metavar == "DIR":
                action.complete = shtab.DIRECTORY
            elif str(action.metavar).startswith(_FILE_LIKE) or action.dest == "game":
                action.complete = shtab.FILE
    print(shtab.complete(arguments.commands.root, arguments.shell))
