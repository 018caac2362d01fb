"""Reading a run folder. Readers take no lock, so they work while the run trains."""

import functools
import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evo.store.documents import DamagedFile, read_document, tree_hash, well_formed
from evo.store.games import GameStamp
from evo.store.players import SavedPlayer, player_hash, read_player
from sims.errors import UserError, missing_path, notice

CONFIG_FILE = "config.json"
METRICS_FILE = "metrics.jsonl"
LOCK_FILE = ".lock"
STATE_FILES = ("state-a.safetensors", "state-b.safetensors")  # written in turn, so the save before is kept


def version_path(folder: Path, version: int) -> Path:
    return folder / "versions" / f"{version:06d}.safetensors"


def chained(chain: str, saved: SavedPlayer) -> str:
    """The hash of all versions so far, from that of the ones before."""
    return tree_hash([chain, player_hash(saved.player)])


def is_run(folder: Path) -> bool:
    return any((folder / name).exists() for name in STATE_FILES)


@dataclass(frozen=True)
class Run:
    """A run as it stood at one save."""

    path: Path
    id: str  # the hash of everything that was fixed at the start: game, settings, seed and outside players
    stamp: GameStamp
    config: dict[str, Any]
    opponents: list[dict[str, Any]]  # who `config["opponents"]` were
    save: int  # counts up from 0
    generation: int
    steps: int
    versions: int
    seconds: float
    chain: str
    metrics_bytes: int
    metrics_crc: int
    state: dict[str, Any]  # the method's and the gauntlet's

    def __post_init__(self) -> None:
        counts = (self.save, self.generation, self.steps, self.versions - 1, self.metrics_bytes, self.metrics_crc)
        if not all(isinstance(count, int) and count >= 0 for count in counts) or not isinstance(self.method, str):
            raise ValueError("a count is negative or not whole")

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r}, generation={self.generation}, versions={self.versions}, steps={self.steps})"

    @property
    def game(self) -> str:
        return self.stamp.name

    @property
    def method(self) -> str:
        return self.config["method"]

    @functools.cached_property
    def digest(self) -> str:
        """The SHA-256 of everything that decides how the run goes on, and of nothing else."""
        return tree_hash([self.id, self.generation, self.steps, self.chain, self.state])

    def summary(self) -> dict[str, Any]:
        names = ("game", "method", "generation", "versions", "steps", "digest", "seconds")
        return {name: getattr(self, name) for name in names} | {"path": str(self.path)}

    def version(self, number: int = -1) -> SavedPlayer:
        """Version 0 is the one that the run began with, and -1 is the champion."""
        if not -self.versions <= number < self.versions:
            raise UserError(f"'{self.path}' has versions 0 to {self.versions - 1}; there is no version {number}.")
        path = _inside(self.path, version_path(self.path, number % self.versions))
        if not path.is_file():
            raise DamagedFile(self.path, f"version {number % self.versions} is missing")
        saved = read_player(path)
        if (saved.origin.run, saved.origin.version) != (self.id, number % self.versions):
            raise DamagedFile(path, "it belongs to another run or version")
        return saved

    def metrics(self) -> list[dict[str, Any]]:
        """A row for each generation up to this save; none if the log is damaged."""
        log = self.metrics_log()
        return [json.loads(line) for line in log.splitlines()] if log else []

    def metrics_log(self) -> bytes | None:
        path = _inside(self.path, self.path / METRICS_FILE)
        log = path.read_bytes()[: self.metrics_bytes] if path.is_file() else b""
        if len(log) == self.metrics_bytes and zlib.crc32(log) == self.metrics_crc:
            return log
        notice(f"'{path}' is damaged or was edited, so its rows are not used. The players are not affected.")
        return None


def open_run(folder: str | Path) -> Run:
    """The newest save that is whole, with a notice if that is not the last one."""
    folder = Path(folder)
    if not folder.exists():
        raise missing_path("run", folder)
    if not is_run(folder):
        inner = next((entry for entry in sorted(folder.glob("*")) if is_run(entry)), None)
        raise UserError(f"'{folder}' is not a run folder." + (f" Did you mean '{inner}'?" if inner else ""))
    saves, problems = [], []
    for name in STATE_FILES:
        try:
            if (folder / name).exists():
                saves.append(_read_state(folder, name))
        except DamagedFile as problem:
            problems.append(problem)
    for run in sorted(saves, key=lambda run: -run.save):
        try:
            run.version()
        except DamagedFile as problem:
            problems.append(problem)
            continue
        if problems:
            notice(f"{problems[0]} Using the save of generation {run.generation}.")
        return run
    raise problems[0]


def _read_state(folder: Path, name: str) -> Run:
    tree = read_document(_inside(folder, folder / name), "run state")
    with well_formed(folder / name):
        return Run(path=folder, **(tree["run"] | {"stamp": GameStamp(**tree["run"]["stamp"])}))


def _inside(folder: Path, path: Path) -> Path:
    if not path.resolve().is_relative_to(folder.resolve()):
        raise UserError(f"'{path}' is a link to somewhere outside the run folder, and is not followed.")
    return path
