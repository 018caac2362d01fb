"""Writing a run folder, by one process at a time."""

import contextlib
import errno
import functools
import itertools
import json
import os
import zlib
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Self

import filelock

from evo.store import runs
from evo.store.commands import as_player, train_from
from evo.store.documents import MALFORMED, DamagedFile, Tree, encode_document, run_digest
from evo.store.files import is_read_only, patiently, replace_file, sync_folder, write_at, writing
from evo.store.layout import CONFIG_FILE, LOCK_FILE, METRICS_FILE, state_path, state_paths, version_path
from evo.store.migration import migrated_config
from evo.store.players import SavedPlayer
from evo.store.runs import Run
from sims.errors import UserError, notice
from sims.userfiles import read_text

_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP)


class RunWriter:
    """Holds the folder's lock. The system releases it when the process dies, however it dies."""

    def __init__(self, folder: Path):
        self.folder = folder.absolute()  # A callback or a bot may change the working directory.
        self.as_typed = folder
        self.untrained = False  # whether only a new run's first save has been written
        # A soft lock holds for as long as its file exists, so a crash or a copy would lock the run for good.
        self._lock = filelock.FileLock(self.folder / LOCK_FILE, timeout=0, fallback_to_soft=False)
        self._config: Tree | None = None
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

    def save(self, run: Run, versions: Sequence[SavedPlayer], rows: Sequence[Tree]) -> Run:
        """Write the new versions and metrics first and the state last, so that a crash leaves the last save whole."""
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
        run = replace(run, digest=run_digest(vars(run)))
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

    def reopen(self, *, force: bool = False) -> tuple[Run, list[SavedPlayer]]:
        """Return the newest save that can be read, and its versions. Writes nothing.

        If that save lacks a version, `force` goes back to the newest one that does not.
        """
        runs.check_is_run(self.as_typed)
        saves, problems = runs.read_saves(self.as_typed)
        if not saves:
            raise runs.no_whole_save(self.as_typed, problems[0])
        run, versions = saves[0], []
        if problems:
            notice(f"{problems[0]} Using the save of generation {run.generation}.")
        for path in (*state_paths(run.path), run.path / METRICS_FILE, run.path / CONFIG_FILE):
            if path.is_file() and is_read_only(path):
                raise UserError(f"'{path}' is read-only, so the run cannot go on. Make its files writable.")
        self._config_was_edited = _is_edited(run.path / CONFIG_FILE, run)
        if _holds(run.path / CONFIG_FILE, _config_text(run)):
            self._config = run.config
        try:
            for number in range(run.versions):
                versions.append(run.version(number))
        except DamagedFile as problem:
            earlier = next((save for save in saves if save.versions <= len(versions)), None)
            if earlier is None or not force:
                raise UserError(f"{problem} {_ways_on(run, earlier)}") from problem
            notice(f"{problem} Going back to the save of generation {earlier.generation}, to make it again.")
            run, versions = replace(earlier, config=run.config), versions[: earlier.versions]
        if functools.reduce(runs.chained, versions, "") != run.chain:
            raise DamagedFile(run.path, "its versions are not the ones that it saved")
        return run, versions

    def has_config_of(self, run: Run) -> bool:
        return run.config == self._config

    def repair(self, run: Run) -> Run:
        """Make `run` the last save. An edited config, a damaged log and any later versions are set aside, not lost."""
        log, metrics = run.metrics_log(), self.folder / METRICS_FILE
        kept = {state_path(self.folder, save.save) for save in runs.read_saves(self.folder)[0] if save.save <= run.save}
        with writing(self.as_typed):
            if self._config_was_edited:
                aside = _free_name(self.folder, "config-edited", ".json")
                replace_file(aside, (self.folder / CONFIG_FILE).read_bytes())
                notice(
                    f"'{run.path / CONFIG_FILE}' is not what the run saved. Settings cannot change within a run, "
                    f"so it is written again. Yours is kept as '{aside.name}'."
                )
            if dropped := set(state_paths(self.folder)) - kept:
                self._set_aside_versions(run)
            for state in dropped:
                patiently(state.unlink)
            if len(log) < run.metrics_bytes and metrics.is_file():
                replace_file(metrics.with_name(f"metrics-until-{run.generation}.jsonl"), metrics.read_bytes())
        return replace(run, metrics_bytes=len(log), metrics_crc=zlib.crc32(log))

    def _set_aside_versions(self, run: Run) -> None:
        found = sorted(version_path(self.folder, 0).parent.glob("*.safetensors"))
        if later := [path for path in found if path.stem.isdecimal() and int(path.stem) >= run.versions]:
            (aside := _free_name(self.folder, "versions-set-aside", "")).mkdir()
            for path in later:
                path.rename(aside / path.name)
            notice(f"The versions from {run.versions} on are kept in '{run.path / aside.name}'.")


def _ways_on(run: Run, earlier: Run | None) -> str:
    """Return what the user can do about a run that lacks a version."""
    ways = ["The run needs it to go on. Restore the file from a copy."]
    if (newest := next((n for n in reversed(range(run.versions)) if _is_whole(run, n)), None)) is not None:
        start = as_player(run.path) + f"@{newest}" * (newest < run.versions - 1)
        ways.append(f"Or begin a new run from its newest player: {train_from(start, run.game_flag)}")
    if earlier:
        ways.append(
            f"Or go back from generation {run.generation} to {earlier.generation}: {run.resume_command} --force"
        )
    return "\n".join(ways)


def _is_whole(run: Run, number: int) -> bool:
    with contextlib.suppress(DamagedFile):
        return bool(run.version(number))
    return False


def _free_name(folder: Path, stem: str, suffix: str) -> Path:
    return next(
        path for number in itertools.count(1) if not os.path.lexists(path := folder / f"{stem}-{number}{suffix}")
    )


def _write(path: Path, kind: str, tree: Tree) -> None:
    replace_file(path, encode_document(path, kind, tree))


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


def _is_edited(path: Path, run: Run) -> bool:
    if not path.is_file() or path.is_symlink():
        return False
    try:
        found = json.loads(read_text(path, "config file"))
        return run.config not in (found, migrated_config(found))
    except (UserError, *MALFORMED):
        return True


def _config_text(run: Run) -> bytes:
    return json.dumps(run.config, indent=2).encode() + b"\n"
