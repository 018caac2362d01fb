"""Ctrl-C, SIGTERM and kill -9."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from small_runs import reference, small

import evo
from evo.store.layout import is_run
from evo.training import launch, signals
from evo.training.methods import method_type

# Saves after every generation, so that a kill is likely to land inside a save.
COMMAND = "from evo.training import loop; loop.SECONDS_BETWEEN_SAVES = 0; import evo.__main__"
needs_posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no signals between processes")


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A background job starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_generation_and_restores_the_handlers(here, number):
    arguments, promotion, digests = reference()
    handler = signal.getsignal(number)
    with pytest.raises(KeyboardInterrupt, match=f"saved at generation {promotion}. Go on with: evoduel resume a"):
        evo.train(out="a", callback=lambda now: now.promoted and signal.raise_signal(number), **arguments)
    assert evo.info("a").digest == digests[promotion]
    assert signal.getsignal(number) == handler


def test_a_long_generation_is_broken_off_and_the_last_save_stands(here, monkeypatch):
    arguments, promotion, digests = reference()

    def endless(self, rng):
        signal.raise_signal(signal.SIGINT)
        self.arena.play([self.archive[0]] * 50, [self.archive[0]] * 50, rng.seeds(2000))
        raise AssertionError("ten million matches were played to their end")

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match="saved at generation 0"):
        patch.setattr(signals, "GRACE_SECONDS", 0.05)
        patch.setattr(method_type("hillclimb"), "propose", endless)
        evo.train(out="a", **arguments)
    assert evo.resume("a", generations=promotion).digest == digests[promotion]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_arrives_in_a_callback_from_the_compiler_is_not_lost(cli, monkeypatch, number):
    def compile_slowly(*_):
        ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(number))()
        for _ in range(1000):
            time.sleep(0.01)

    monkeypatch.setattr(launch, "_rehearse", compile_slowly)
    assert cli("train", "--generations", 1) == (130, "", "Stopped.\n")


def test_a_signal_that_an_import_turns_into_another_error_is_still_a_signal(cli, monkeypatch):
    def import_slowly(*_):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise ImportError("numpy._core.multiarray failed to import") from None

    monkeypatch.setattr(launch, "_rehearse", import_slowly)
    assert cli("train", "--generations", 1) == (130, "", "Stopped.\n")


EARLY = """
import signal, sys
slow = ("typing", "argparse")
sys.addaudithook(lambda event, names: event == "import" and names[0] in slow and signal.raise_signal(signal.SIGINT))
import evo.__main__
"""


def test_ctrl_c_during_the_first_imports_gives_no_traceback():
    done = subprocess.run([sys.executable, "-c", EARLY, "--help"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "Stopped.\n")


@needs_posix
def test_nohup_is_respected(here):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        run = evo.train(generations=2, callback=lambda _: signal.raise_signal(signal.SIGHUP), **small())
    finally:
        signal.signal(signal.SIGHUP, before)
    assert run.generation == 2


def test_training_works_outside_the_main_thread(here):
    thread = threading.Thread(target=lambda: evo.train(out="a", generations=1, **small()))
    thread.start()
    thread.join()
    assert evo.info("a").generation == 1


def test_a_process_can_be_killed_or_stopped_and_goes_on_to_the_same_digest(cli):
    evo.train(out="a", generations=1, **small())
    endings = [("kill", 0.003), ("kill", 0.011), *([] if os.name == "nt" else [("terminate", 0)])]
    for ending, pause in endings:
        generation = evo.info("a").generation
        arguments = [sys.executable, "-c", COMMAND, "resume", "a", "--minutes", "2", "--workers", "1", "--json"]
        with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
            try:
                while evo.info("a").generation <= generation:
                    assert process.poll() is None, process.stderr.read()
                    time.sleep(0.05)
                assert "Another process is training" in cli("resume", "a").err
                time.sleep(pause)
            finally:
                getattr(process, ending)()
            if ending == "terminate":
                assert process.wait() == 130
                assert f"saved at generation {evo.info('a').generation}." in process.stderr.read()
    goal = evo.info("a").generation + 1
    assert evo.resume("a", generations=goal).digest == evo.train(generations=goal, **small()).digest


# Permissions do not bind root, so this makes everything but the folder "w" read-only from within.
READ_ONLY = """
import errno, os, sys
def guard(event, arguments):
    writes = event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if writes and isinstance(arguments[0], str) and not os.path.abspath(arguments[0]).startswith(os.path.abspath("w")):
        raise OSError(errno.EROFS, "Read-only file system", arguments[0])
sys.addaudithook(guard)
from evo.cli.main import main
print([main(command.split()) for command in sys.argv[1:]])
"""


def test_a_read_only_install_and_home_work_and_a_read_only_run_says_so(here):
    evo.train(out="frozen", generations=1, **small())
    commands = [
        "train --out w --generations 1 --json --quiet",
        "eval frozen --against w --matches 2",
        "resume frozen",
        "train",
    ]
    done = subprocess.run([sys.executable, "-B", "-c", READ_ONLY, *commands], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "[0, 0, 2, 2]", done.stderr
    assert done.stderr.count("Read-only file system") == 2 and "Traceback" not in done.stderr
    assert is_run(Path("w")) and evo.info("frozen").generation == 1
