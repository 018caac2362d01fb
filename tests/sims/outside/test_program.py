"""Starting a program, reading its matches, and all that can go wrong with it."""

import signal
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest
from guessing_program import serve
from programs import assert_all_ended, command, guessing, started

from sims import DRAW, FIRST_WINS, SECOND_WINS
from sims.errors import UserError
from sims.outside import from_program
from sims.outside import program as program_module

GOES_ON, BOTH, FIRST, SECOND = [False, False], [True, True], [True, False], [False, True]
QUIET = [0, 0], GOES_ON


def play(game, steps):
    """The matches that end while every agent idles."""
    program = game.program
    try:
        program.reset("test", 0)
        return [match for _ in range(steps) for match in program.step(np.zeros((program.agents, 2), np.float32))]
    finally:
        program.stop()


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        pytest.param(
            [([0, 2], GOES_ON), ([1, 0], BOTH), QUIET, ([0, 0], BOTH)],
            [(SECOND_WINS, 2), (DRAW, 2)],
            id="plain",
        ),
        pytest.param(
            [QUIET, ([1, 0], FIRST), QUIET, ([0, 1], SECOND)], [(FIRST_WINS, 2), (SECOND_WINS, 2)], id="one done"
        ),
        pytest.param(
            [QUIET, ([1, 0], FIRST), ([0, -1], SECOND), QUIET, ([0, 0], BOTH)],
            [(FIRST_WINS, 2), (DRAW, 2)],
            id="the other a step later",
        ),
        pytest.param(
            [QUIET, ([1, 0], BOTH), *[([0, 0], BOTH)] * 5, QUIET, ([0, 1], BOTH)],
            [(FIRST_WINS, 2), (SECOND_WINS, 2)],
            id="done while it resets",
        ),
        pytest.param([([-1, 0], BOTH), QUIET, ([0, 0], BOTH)], [(DRAW, 2)], id="done in answer to the reset"),
        pytest.param([QUIET, ([1, 0], BOTH), ([0, 1], BOTH)], [(FIRST_WINS, 2), (SECOND_WINS, 1)], id="a quick win"),
        pytest.param([([0, 0], BOTH)] * 3, [(DRAW, 1)] * 2, id="matches of one step"),
    ],
)
def test_each_match_is_counted_once(tmp_path, script, expected):
    matches = play(guessing(tmp_path, agents=2, script=script), len(script))
    assert [(match.outcome, match.steps) for match in matches] == expected


def test_copies_are_one_row_of_arenas_and_each_has_its_own_seed(tmp_path):
    program = guessing(tmp_path, copies=2, agents=16).program
    program.reset("test", 5)
    bits = program.observations[:, 0].copy()
    controls = np.column_stack([bits, np.zeros(32)]).astype(np.float32)
    controls[19, 0] = 1 - bits[19]
    program.step(controls)
    program.stop()
    assert np.flatnonzero(program.rewards != 1).tolist() == [19]
    assert bits[:16].tolist() != bits[16:].tolist()
    assert len(started(tmp_path)) == 2
    assert_all_ended(tmp_path)


def test_a_winner_function_decides_and_training_is_told(tmp_path):
    endings = []
    script = [([3, 0], GOES_ON), ([0, 1], BOTH)]
    game = guessing(tmp_path, agents=2, script=script, winner=lambda ending: endings.append(ending) or SECOND_WINS)
    (match,) = play(game, 2)
    assert endings == [((3, 1), ({"agent": 0}, {"agent": 1}), False, (0, 1))]
    assert (match.outcome, match.margin, match.rewards) == (SECOND_WINS, 2, (2, 2))


@pytest.mark.parametrize(("winner", "reason"), [(lambda _: 0, "returned 0"), (lambda _: 1 / 0, "ZeroDivisionError")])
def test_a_faulty_winner_function_is_named(tmp_path, winner, reason):
    with pytest.raises(UserError, match=f"`winner`.*{reason}"):
        play(guessing(tmp_path, winner=winner), 3)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("fails at once", "exited with status 1 before it connected"),
        ("crash", r"crashed \(Killed"),
        ("exit", "exited with status 3"),
        ("disconnect", "closed the connection"),
        ("hang", "hangs: it sent no 'step' message within 0.3 seconds"),
        ("short", r"a short message, 16 of \d+ bytes, and no more"),
        ("short and gone", "a short message, of 2 bytes, and exited"),
        ("huge", "2,147,483,648 bytes, and the limit is 32 MiB"),
        ("no length", "must begin with its length"),
        ("empty", "malformed message, which is not JSON"),
        ("not json", "malformed message, which is not JSON"),
        ("wrong type", "'step' was due"),
        ("missing agent", "each of 8 agents, and has 7"),
        ("nan", "NaN in the observation 'obs' of agent 0"),
        ("infinite reward", "inf in 'reward'"),
    ],
)
def test_a_fault_gets_one_message_with_the_last_output_and_leaves_no_process(tmp_path, fault, reason):
    program = guessing(tmp_path, fault=fault, stubborn=True).program
    with pytest.raises(UserError, match=f"The program of guess .*{reason}") as raised:
        program.reset("test", 0)
        if fault in ("hang", "short"):  # Only now, as a busy machine may be slow to start it.
            program._connections[0]._launch = program.launch._replace(timeout=0.3)
        program.step(np.zeros((8, 2), np.float32))
    assert str(raised.value).endswith("The end of its output:\n    last words")
    assert_all_ended(tmp_path)


def test_a_program_that_never_connects_is_ended(tmp_path):
    with pytest.raises(UserError, match=r"did not connect within 1 seconds.*--port=\d+"):
        play(guessing(tmp_path, fault="never connects", timeout=1), 1)
    assert not any(map(psutil.pid_exists, started(tmp_path)))


def test_much_output_neither_blocks_the_program_nor_fills_the_message(tmp_path):
    with pytest.raises(UserError) as raised:
        play(guessing(tmp_path, chatter=300, fault="exit"), 1)
    message = str(raised.value)
    assert "chatter chatter" in message and "\x1b" not in message and len(message) < 3000


def test_a_match_that_never_ends_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(program_module, "MAX_STEPS", 5)
    with pytest.raises(UserError, match=r"did not end within 5 steps.*`done`"):
        play(guessing(tmp_path, agents=2, script=[QUIET] * 6), 6)


@pytest.mark.parametrize(("name", "reason"), [("absent", "No such file"), ("text", "Permission denied")])
def test_a_program_that_cannot_start_is_named(here, name, reason):
    (here / "text").touch()
    before = psutil.Process().children()
    with pytest.raises(UserError, match=f"Cannot start the program './{name}' in .*{reason}"):
        play(from_program([f"./{name}"], name="guess"), 1)
    assert set(psutil.Process().children()) <= set(before)


def test_nothing_outlives_an_evoduel_that_is_killed(tmp_path):
    source = (
        "import time; from sims.outside import from_program\n"
        f"game = from_program({command(tmp_path, stubborn=True)}, name='guess')\n"
        "game.program.reset(0, 0); print(flush=True); time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", source], stdout=subprocess.PIPE) as owner:
        owner.stdout.readline()
        owner.send_signal(signal.SIGKILL)
    assert len(started(tmp_path)) == 2
    assert_all_ended(tmp_path)


def test_a_game_that_the_user_starts_is_awaited_on_loopback_and_connects_once():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, log, addresses = probe.getsockname()[1], [], []
        with pytest.raises(UserError, match=f"Cannot listen on port {port}"):
            play(from_program(name="guess", port=port), 1)

    def press_play():
        while not addresses:
            time.sleep(0.01)
            addresses.extend(
                c.laddr.ip for c in psutil.Process().net_connections() if c.laddr.port == port and c.status == "LISTEN"
            )
        serve(port, 0, agents=2, log=log)

    threading.Thread(target=press_play, daemon=True).start()
    for _ in range(2):
        assert len(play(from_program(name="guess", port=port, timeout=10), 3)) == 1
    assert addresses == ["127.0.0.1"]
    assert log[:2] == [{"type": "handshake", "major_version": "0", "minor_version": "7"}, {"type": "env_info"}]
    assert [message["type"] for message in log[2:]] == ["reset", "action", "action", "action"] * 2


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"command": "./game --headless"}, "a list of words"),
        ({"command": []}, "a list of words"),
        ({"copies": 0}, "`copies` must be a whole number from 1 to 256"),
        ({"copies": 2, "port": 11008}, "a port of its own"),
        ({"timeout": float("nan")}, "`timeout`"),
        ({"folder": "nowhere"}, "no folder at 'nowhere'"),
        ({"winner": 1}, "`winner` must be a function"),
    ],
)
def test_a_wrong_argument_is_refused_by_name(arguments, reason):
    with pytest.raises(UserError, match=reason):
        from_program(**{"command": ["./game"], "name": "guess"} | arguments)
