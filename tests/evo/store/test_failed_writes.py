"""Every write, rename and sync fails in turn, and nothing that was saved is lost."""

import errno
import itertools
import os
import shutil
import sys
from pathlib import Path

import pytest
from small_runs import METHODS, contents, reference

import evo
from evo.store import files
from evo.store.layout import is_run
from evo.store.outputs import Output
from sims.errors import UserError


class Killed(BaseException):
    """The process is gone, so nothing is cleaned up."""


class FaultyDisk:
    """Fails the operation of that number. A failed write leaves half of its data."""

    def __init__(self, patch, fail_at, error):
        self.done, self._fail_at, self._error = [], fail_at, error
        real_open, real_unlink, real_replace = Path.open, os.unlink, os.replace

        def opened(path, mode="r", *rest, **options):
            if "r" in mode:
                return real_open(path, mode, *rest, **options)
            self.step("open")
            return _FaultyFile(real_open(path, mode, *rest, **options), self)

        patch.setattr(Path, "open", opened)
        patch.setattr(os, "fsync", lambda _: self.step("sync"))
        patch.setattr(os, "replace", lambda *paths: self.step("rename") or real_replace(*paths))
        patch.setattr(os, "unlink", lambda *a, **k: None if self.is_dead else real_unlink(*a, **k))

    @property
    def is_dead(self):
        return isinstance(self._error, Killed) and len(self.done) > self._fail_at

    def step(self, operation):
        self.done.append(operation)
        if len(self.done) - 1 == self._fail_at:
            raise self._error


class _FaultyFile:
    def __init__(self, file, disk):
        self._file, self._disk = file, disk

    def write(self, data):
        self._file.write(data[: len(data) // 2])
        self._disk.step("write")
        self._file.write(data[len(data) // 2 :])

    def __getattr__(self, name):
        return getattr(self._file, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()


def full():
    return OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(("method", "error"), [*((method, full) for method in METHODS), ("ppo", Killed)])
def test_a_run_survives_the_failure_of_each_operation(here, monkeypatch, method, error):
    arguments, promotion, digests = reference(method)
    monkeypatch.setattr(os, "fsync", lambda _: None)  # only slow
    # Every method saves by the same operations, so most try only some of them.
    for fail_at in itertools.count(0, 1 if method == "hillclimb" or error is Killed else 7):
        folder = Path(str(fail_at))
        with monkeypatch.context() as patch:
            disk = FaultyDisk(patch, fail_at, error())
            try:
                evo.train(out=folder, generations=promotion, **arguments)
                break
            except (files.WriteError, Killed):
                pass
        if is_run(folder):
            assert evo.info(folder).generation in (0, promotion)
            run = evo.resume(folder, generations=promotion, workers=1)
        else:
            run = evo.train(out=folder, generations=promotion, **arguments)
        assert run.digest == digests[promotion], disk.done
        assert [row["generation"] for row in run.metrics()] == list(range(1, promotion + 1))
        assert not [path for path in contents(folder) if path.suffix == ".tmp"]
    assert len(disk.done) <= fail_at, "a failure was swallowed"
    assert disk.done.count("rename") == 5 and disk.done.count("write") == 6  # two saves, each with a version


def test_a_full_disk_says_how_to_go_on(cli, monkeypatch):
    arguments, promotion, digests = reference()
    evo.train(out="my run", generations=promotion, **arguments)
    with monkeypatch.context() as patch:
        FaultyDisk(patch, 1, full())
        status, _, message = cli("resume", "my run", "--generations", promotion + 2)
    assert status == 1 and message.count("\n") == 1
    assert "No space left" in message and f"safe up to generation {promotion}" in message
    assert message.replace('"', "'").endswith("evoduel resume 'my run'\n")
    assert cli.json("resume", "my run", "--generations", promotion + 2)["digest"] == digests[promotion + 2]


def test_a_rename_waits_for_a_reader_as_it_must_on_windows(here, monkeypatch):
    refusals, real_replace = [PermissionError(errno.EACCES, "in use")] * 3, os.replace

    def replace(*paths):
        if refusals:
            raise refusals.pop()
        real_replace(*paths)

    monkeypatch.setattr(os, "replace", replace)
    monkeypatch.setattr(files, "PATIENCE_SECONDS", 0.0)
    with pytest.raises(UserError, match="in use"):
        Output("a", "test").write(b"new")
    monkeypatch.setattr(files, "PATIENCE_SECONDS", 5.0)
    Output("a", "test").write(b"new")
    assert contents(".") == {Path("a"): b"new"}


@pytest.mark.skipif(os.name == "nt", reason="needs a named pipe")
def test_a_device_is_not_replaced(here):
    os.mkfifo("pipe")
    with pytest.raises(UserError, match="device or pipe"):
        Output("pipe", "test").write(b"")


def test_a_save_on_macos_flushes_the_drives_own_cache(here, monkeypatch):
    fcntl, synced = pytest.importorskip("fcntl"), []
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        patch.setattr(fcntl, "fcntl", lambda descriptor, request: synced.append((os.fstat(descriptor).st_ino, request)))
        files.replace_file(Path("a"), b"new")
        files.sync_folder(here)
    assert synced == [(Path("a").stat().st_ino, 51), (here.stat().st_ino, 51)]


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_without_flock_a_left_over_lock_blocks_nothing_and_a_second_writer_stops_the_first(here, monkeypatch, code):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    def overtake(now):
        if now.generation == promotion + 1:
            evo.resume("a", generations=promotion + 2, workers=1)

    arguments, promotion, digests = reference()
    evo.train(out="a", generations=promotion, **arguments)
    Path("a/.lock").write_text("1\nanother-host\n")
    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    with pytest.raises(UserError, match="Another process is training"):
        evo.resume("a", generations=promotion + 1, callback=overtake, workers=1)
    assert evo.info("a").digest == digests[promotion + 2]


def test_a_moved_run_stops_and_goes_on_at_its_new_place(here):
    arguments, promotion, digests = reference()

    def move(now):
        if now.generation == 1:
            shutil.copytree("a", "b", ignore=shutil.ignore_patterns(".lock"))
            shutil.rmtree("a", ignore_errors=True)

    with pytest.raises(UserError, match="moved or deleted"):
        evo.train(out="a", generations=promotion, callback=move, **arguments)
    assert not contents("a")
    assert evo.resume("b").digest == digests[promotion]
