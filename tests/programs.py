"""`guessing_program.py` as a game, and a check that its processes have ended."""

import json
import sys
import time
from pathlib import Path

import psutil

from sims.outside import from_program

TINY = {"ppo.updates": 2, "ppo.decisions": 8, "ppo.matches": 32, "ppo.minibatch": 256, "ppo.pairs": 4}


def command(folder, **order):
    script = Path(__file__).with_name("guessing_program.py")
    return [sys.executable, "-I", "-S", str(script), json.dumps(order | {"state": str(folder)})]


def guessing(folder, *, copies=1, timeout=None, winner=None, **order):
    return from_program(command(folder, **order), name="guess", copies=copies, timeout=timeout, winner=winner)


def game_file(folder, **order):
    path = Path(folder, "guess.py")
    path.write_text(
        f"from sims.outside import from_program\n\nGAME = from_program({command(folder, **order)}, name='guess')\n"
    )
    return path


def order_fault(folder, fault):
    """The copies that are running misbehave at their next step. A link is made in one go."""
    Path(folder, "fault").symlink_to(fault)


def started(folder):
    return [int(path.stem) for path in Path(folder).glob("*.pid")]


def _runs(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def assert_all_ended(folder):
    pids, deadline = started(folder), time.monotonic() + 10
    assert pids
    while alive := list(filter(_runs, pids)):
        assert time.monotonic() < deadline, alive
        time.sleep(0.01)
