"""The `watch`, `play` and `replay` commands."""

import argparse
import contextlib
import os
import sys
from argparse import Namespace

import evo
import evo.cli
from evo.cli import parser as flags

_SHARED = ("speed", "record", "terminal", "game", "engine")


def register(commands: flags.Commands) -> None:
    watch = commands.add(
        "watch", _watch, "see two players meet, or follow a run as it trains",
        "watch champion center", "watch runs/first", "watch champion center --seed 3 --brain --out match.gif",
    )  # fmt: skip
    watch.add_argument("first", metavar="PLAYER", help="alone, a run's newest version meets the one before")
    watch.add_argument("second", metavar="PLAYER", nargs="?")
    watch.add_argument("--match", type=flags.count, default=0, metavar="N", help="start at this match of `eval` (0)")

    play = commands.add(
        "play", _play, "play against a player, or against a friend",
        "play champion", "play master --adapt", "play cast:level=4", "play mcts:sims=1000 --game connect4",
    )  # fmt: skip
    play.add_argument("player", metavar="PLAYER", nargs="?", help="leave it out for two people")
    play.add_argument("--second", action="store_true", help="take the second seat")
    play.add_argument(
        "--adapt", type=float, nargs="?", const=0.5, metavar="SHARE", help="move its level until you win this (0.5)"
    )
    play.add_argument("--learn", action="store_true", help="let a matchbox run learn from each game, and save it")
    play.add_argument("--brain", action="store_true", help="start with the brain view on")
    flags.add_seed(watch)
    flags.add_seed(play, None, "a new one, which is shown")
    for parser in (watch, play):
        parser.add_argument("--record", metavar="DIR", help="write a replay of each finished match into this folder")
        flags.add_set(parser)

    replay = commands.add(
        "replay", _replay, "see a recorded match again, or take over in it",
        "replay lost", "replay lost/match.replay --player runs/first --out steps.csv",
    )  # fmt: skip
    replay.add_argument("path", metavar="FILE", help="a replay, or a folder of them")
    replay.add_argument(
        "--player", action="extend", nargs="+", metavar="PLAYER", help="who played, for the brain view and takeovers"
    )
    replay.add_argument("--record", metavar="DIR", help="where the R key saves to (default: replays)")
    for parser in (watch, replay):
        parser.add_argument("--out", metavar="FILE", help="write the match as a .gif, .png or .csv, with no window")
        flags.add_force(parser)
        parser.add_argument("--step", type=flags.count, metavar="N", help="the step that a .png shows (the last)")
        parser.add_argument(
            "--brain", action=argparse.BooleanOptionalAction, help="the brain view (default: on, but off in a file)"
        )
    for parser in (watch, play, replay):
        parser.add_argument("--speed", type=float, default=1.0, metavar="X", help="from 0.1 to 100 (default: 1)")
        parser.add_argument("--terminal", action="store_true", help="show a game of turns as text, with no window")
        flags.add_game(parser)
        flags.add_engine(parser)


def _watch(arguments: Namespace) -> None:
    if arguments.second is None and not (arguments.out or arguments.terminal):
        _lower_priority()
    chosen = flags.pick(arguments, "first", "second", "seed", "match", "out", "force", "step", "brain", *_SHARED)
    score = evo.watch(rules=flags.rules_of(arguments), **chosen)
    _report(arguments.out, arguments.first, score)


def _play(arguments: Namespace) -> None:
    if evo.cli.SILENCED:  # A person who plays a pygame script should hear it.
        os.environ.pop("SDL_AUDIODRIVER", None)
    chosen = flags.pick(arguments, "player", "second", "seed", "brain", "learn", "adapt", *_SHARED)
    _report(None, "You" if arguments.player else "Player 1", evo.play(rules=flags.rules_of(arguments), **chosen))


def _replay(arguments: Namespace) -> None:
    evo.replay(**flags.pick(arguments, "path", "player", "out", "force", "step", "brain", *_SHARED))
    _report(arguments.out, "", (0, 0, 0))


def _report(out: str | None, name: str, score: tuple[int, int, int]) -> None:
    if any(score):
        print("{}: {} won, {} drawn, {} lost".format(name, *score))
    if out:
        print(f"Wrote {out}")


def _lower_priority() -> None:
    """Take only the processor time that a run in training leaves over."""
    if sys.platform == "win32":
        import ctypes

        idle_priority_class, this_process = 0x40, ctypes.c_void_p(-1)
        ctypes.windll.kernel32.SetPriorityClass(this_process, idle_priority_class)
    else:
        with contextlib.suppress(OSError):
            os.nice(19)
