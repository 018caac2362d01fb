"""The `completion` command."""

from argparse import Namespace

from evo.cli import parser as flags
from sims.errors import UserError

_BASH = '_evoduel_players() {{ compgen -W "{}" -- "$1"; compgen -f -- "$1"; }}'
_ZSH = "_evoduel_players() {{ _alternative 'players:player:({})' 'files:file:_files' }}"


def register(commands: flags.Commands) -> None:
    parser = commands.add(
        "completion", _completion, "print a script that completes commands and flags in your shell",
        "completion bash > ~/.local/share/bash-completion/completions/evoduel", "completion zsh > ~/.zfunc/_evoduel",
    )  # fmt: skip
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "tcsh", "powershell"))
    parser.set_defaults(commands=commands)


def _completion(arguments: Namespace) -> None:
    import shtab

    from evo.loading.players import shipped_players
    from evo.training.methods import method_names

    if (shell := arguments.shell) not in shtab.SUPPORTED_SHELLS:
        raise UserError(f"Completion for {shell} needs a newer shtab. Run: pip install --upgrade shtab")
    players = {"bash": _BASH, "zsh": _ZSH}.get(shell, "").format(" ".join([*shipped_players(), "idle", "random"]))
    methods = {"train": method_names(), "exploit": ["ppo", "league"], "bench": ["ppo"]}
    for name, parser in arguments.commands.parsers.items():
        for action in parser.arguments:
            if action.dest == "method":
                action.choices = methods.get(name)
            elif action.metavar == "DIR":
                action.complete = shtab.DIRECTORY
            elif action.metavar == "PLAYER" and players:
                action.complete = {shell: "_evoduel_players"}
            elif str(action.metavar).startswith(("PLAYER", "FILE", "CONFIG")) or action.dest == "game":
                action.complete = shtab.FILE
    print(shtab.complete(arguments.commands.root, shell, preamble=players))
