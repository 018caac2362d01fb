"""The `export` command."""

from argparse import Namespace

import evo
from evo.cli import parser as flags


def register(commands: flags.Commands) -> None:
    parser = commands.add(
        "export", _export, "write a player as one file for your own game",
        "export runs/first --out player.py", "export champion:delay=6,mistakes=0.1 --format csharp --out Easy.cs",
    )  # fmt: skip
    parser.add_argument("player", metavar="PLAYER", help="a run, run@VERSION, a saved player or a shipped champion")
    parser.add_argument(
        "--format",
        help="python, c, js, csharp, gdscript, lua, gml or onnx (default: by the file's suffix, else python)",
    )
    parser.add_argument("--plain", action="store_true", help="ONNX for game engines: the network alone, as Gemm layers")
    parser.add_argument("--out", metavar="FILE", help="(default: player.py, player.c and so on)")
    flags.add_game(parser)
    flags.add_set(parser)
    flags.add_engine(parser)
    flags.add_force(parser)


def _export(arguments: Namespace) -> None:
    chosen = flags.pick(arguments, "player", "out", "format", "game", "plain", "engine", "force")
    print(f"Wrote {evo.export(rules=flags.rules_of(arguments), **chosen)}")
