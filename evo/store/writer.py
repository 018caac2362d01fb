"""Writing a run folder, by one process at a time."""

import contextlib
import errno
import functools
import json
import zlib
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Self

import filelock

from evo.store import runs
from evo.store.commands import train_from
from evo.store.documents import DamagedFile, encode_document
from evo.store.files import is_read_only, patiently, replace_file, sync_folder, write_at, writing
from evo.store.layout import CONFIG_FILE, LOCK_FILE, METRICS_FILE, state_path, state_paths, version_path
from evo.store.players import SavedPlayer
from evo.store.runs import Run
from sims.errors import UserError, notice

_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP)


class RunWriter:
    """Holds the folder's lock. The system releases it when the process dies, however it dies."""

    def __init__(self, folder: Path):
        self.folder = folder.absolute()  # A callback or a bot may change the working directory.
        self.as_typed = folder
        self.untrained = False  # whether it has made a run's first save, and begun no other
        # A soft lock is the file's mere presence, which a crash or a copy would leave in force for good.
        self._lock = filelock.FileLock(self.folder / LOCK_FILE, timeout=0, fallback_to_soft=False)
        self._config: dict[str, Any] | None = None
        self._config_was_edited = False

    def __enter__(self) -> Self:
        with writing(self.as_typed):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except filelock.Timeout:
                raise self._taken() from None
            except OSError as error:
                if error.errno not in _NO_LOCKS:
                    raise
                notice(f"The file system of '{self.as_typed}' has no locks. Train that run in one process at a time.")
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def _taken(self) -> UserError:
        return UserError(f"Another process is training '{self.as_typed}'. Stop it, or wait for it.")

    def save(self, run: Run, versions: Sequence[SavedPlayer], rows: Sequence[dict[str, Any]]) -> Run:
        """Add new versions and metrics, then the state that counts them in. Until then the last save stands."""
        self.untrained = run.save == 0
        if run.save:
            self._check_not_moved(run)
        if not self._lock.is_locked and any(save.save >= run.save for save in runs.read_saves(self.folder)[0]):
            raise self._taken()
        for saved in versions:
            _write(version_path(self.folder, saved.origin.version), "saved player", saved.to_tree())
        if versions:
            sync_folder(version_path(self.folder, 0).parent)
        log = "".join(json.dumps(row) + "\n" for row in rows).encode()
        if run.save:
            write_at(self.folder / METRICS_FILE, run.metrics_bytes, log)
        run = replace(run, metrics_bytes=run.metrics_bytes + len(log), metrics_crc=zlib.crc32(log, run.metrics_crc))
        tree = {field.name: getattr(run, field.name) for field in fields(run) if field.name != "path"}
        tree["stamp"] = run.stamp.to_tree()
        _write(state_path(self.folder, run.save), "run state", {"run": tree})
        if not self.has_config_of(run):
            replace_file(self.folder / CONFIG_FILE, _config_text(run))
            self._config = run.config
        sync_folder(self.folder)
        return run

    def _check_not_moved(self, run: Run) -> None:
        """Refuse to write if the folder no longer holds this run's last save."""
        last = state_path(self.folder, run.save - 1)
        with contextlib.suppress(DamagedFile):
            if not last.exists() or runs.read_save(last).id != run.id:
                raise UserError(
                    f"'{self.as_typed}' was moved or deleted while it trained. Resume it where it is now; "
                    "it holds everything up to its last save."
                )

    def reopen(self) -> tuple[Run, list[SavedPlayer]]:
        """Return the newest save that has all its versions, and those versions. Writes nothing."""
        run, versions = runs.open_run(self.as_typed), []
        for path in (*state_paths(run.path), run.path / METRICS_FILE, run.path / CONFIG_FILE):
            if path.is_file() and is_read_only(path):
                raise UserError(f"'{path}' is read-only, so the run cannot go on. Make its files writable.")
        self._config_was_edited = _differs(run.path / CONFIG_FILE, _config_text(run))
        if (run.path / CONFIG_FILE).is_file() and not self._config_was_edited:
            self._config = run.config
        try:
            for number in range(run.versions):
                versions.append(run.version(number))
        except DamagedFile as problem:
            earlier = next((save for save in runs.read_saves(run.path)[0] if save.versions <= len(versions)), None)
            if earlier is None:
                raise UserError(
                    f"{problem} The run cannot go on without it. Restore the file from a copy, or begin a new run "
                    f"from the champion: {train_from(run.path, run.game_flag)}"
                ) from problem
            notice(f"{problem} Going back to the save of generation {earlier.generation}, to make it again.")
            run, versions = replace(earlier, config=run.config), versions[: earlier.versions]
        if functools.reduce(runs.chained, versions, "") != run.chain:
            raise DamagedFile(run.path, "its versions are not the ones that it saved")
        return run, versions

    def has_config_of(self, run: Run) -> bool:
        return run.config == self._config

    def repair(self, run: Run) -> Run:
        """Make `run` the last save: drop the later and the damaged ones, and set a damaged log aside."""
        if self._config_was_edited:
            notice(
                f"'{run.path / CONFIG_FILE}' is not what the run saved, and is written again. "
                "Settings cannot change within a run."
            )
        log, path = run.metrics_log(), self.folder / METRICS_FILE
        kept = {state_path(self.folder, save.save) for save in runs.read_saves(self.folder)[0] if save.save <= run.save}
        with writing(self.as_typed):
            for state in set(state_paths(self.folder)) - kept:
                patiently(state.unlink)
            if len(log) < run.metrics_bytes and path.is_file():
                replace_file(path.with_name(f"metrics-until-{run.generation}.jsonl"), path.read_bytes())
        return replace(run, metrics_bytes=len(log), metrics_crc=zlib.crc32(log))


def _write(path: Path, kind: str, tree: dict[str, Any]) -> None:
    replace_file(path, encode_document(path, kind, tree))


def _differs(path: Path, data: bytes) -> bool:
    return path.is_file() and not path.is_symlink() and (path.stat().st_size != len(data) or path.read_bytes() != data)


def _config_text(run: Run) -> bytes:
    return json.dumps(run.config, indent=2).encode() + b"\n"
