"""Writing a run folder, by one process at a time."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Self

import filelock

from evo.store.documents import write_document
from evo.store.files import WriteError, sync_folder, write_at, write_atomically
from evo.store.players import SavedPlayer, write_player
from evo.store.runs import CONFIG_FILE, LOCK_FILE, METRICS_FILE, STATE_FILES, Run, is_run, version_path
from sims.errors import UserError


def check_unused(folder: Path) -> None:
    """Refuse a folder that holds anything, except what a run leaves when it is killed before its first save."""
    if is_run(folder):
        raise UserError(f"'{folder}' already holds a run. Go on with `evoduel resume {folder}`, or pick another --out.")
    if folder.exists() and not (folder.is_dir() and _holds_nothing(folder)):
        raise UserError(f"'{folder}' exists and is not an empty folder. Pick another --out.")


def _holds_nothing(folder: Path) -> bool:
    names = {entry.name for entry in folder.iterdir()}
    ours = {LOCK_FILE, METRICS_FILE, "versions", f".{STATE_FILES[0]}.tmp"}
    return not names or (LOCK_FILE in names and names <= ours and not version_path(folder, 1).exists())


class RunWriter:
    """Holds the folder's lock. The system releases it when the process dies, however it dies."""

    def __init__(self, folder: Path):
        self.folder = folder
        self._lock = filelock.FileLock(folder / LOCK_FILE, timeout=0)
        self._config: dict[str, Any] | None = None

    def __enter__(self) -> Self:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            raise UserError(f"Another process is training '{self.folder}'. Stop it first, or wait for it.") from None
        except OSError as error:
            raise WriteError(self.folder, error) from error
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def save(self, run: Run, versions: Sequence[SavedPlayer], rows: Sequence[dict[str, Any]]) -> Run:
        """Add new versions and metrics, then the state that counts them in. Until then the last save stands."""
        for saved in versions:
            write_player(version_path(self.folder, saved.origin.version), saved)
        if versions:
            sync_folder(version_path(self.folder, 0).parent)
        log = "".join(json.dumps(row) + "\n" for row in rows).encode()
        write_at(self.folder / METRICS_FILE, run.metrics_bytes, log)
        run = replace(run, metrics_bytes=run.metrics_bytes + len(log), metrics_crc=zlib.crc32(log, run.metrics_crc))
        tree = {field.name: getattr(run, field.name) for field in fields(run) if field.name != "path"}
        tree["stamp"] = run.stamp.to_tree()
        write_document(self.folder / STATE_FILES[run.save % 2], "run state", {"run": tree})
        if run.config != self._config:
            write_atomically(self.folder / CONFIG_FILE, json.dumps(run.config, indent=2).encode() + b"\n")
            self._config = run.config
        sync_folder(self.folder)
        return run

    def set_damaged_metrics_aside(self, run: Run) -> Run:
        """Begin a new log if the old one fails its checksum, and keep the old one for its owner."""
        if run.metrics_log() is not None:
            return run
        path = self.folder / METRICS_FILE
        if path.is_file():
            write_atomically(path.with_name(f"metrics-until-{run.generation}.jsonl"), path.read_bytes())
        return replace(run, metrics_bytes=0, metrics_crc=0)
