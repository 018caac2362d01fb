"""Reading a run folder. Readers take no lock, so they work while the run trains."""

import json
import os
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

from evo.store.documents import MAX_FILE_BYTES, DamagedFile, Tree, tree_hash, well_formed
from evo.store.games import GameStamp
from evo.store.layout import METRICS_FILE, is_run, state_paths, version_path
from evo.store.migration import read_migrated
from evo.store.players import SavedPlayer, player_hash, read_player
from sims.errors import UserError, command, missing_path, notice


def chained(chain: str, saved: SavedPlayer) -> str:
    """Return the hash of all versions so far, from that of the ones before."""
    return tree_hash([chain, player_hash(saved.player)])


@dataclass(frozen=True)
class Run:
    """A run as it stood at one save."""

    path: Path
    id: str  # the hash of everything that was fixed at the start: game, settings, seed and outside players
    stamp: GameStamp
    config: Tree
    opponents: list[Tree]  # who `config["opponents"]` were
    save: int  # counts up from 0
    generation: int
    steps: int
    versions: int
    seconds: float
    chain: str
    metrics_bytes: int
    metrics_crc: int
    state: Tree  # the method's and the gauntlet's
    digest: str = ""  # the SHA-256 of everything that decides how the run goes on, and of nothing else

    def __post_init__(self) -> None:
        counts = (self.save, self.generation, self.steps, self.versions - 1, self.metrics_bytes, self.metrics_crc)
        if not all(isinstance(count, int) and count >= 0 for count in counts) or not 0 <= self.seconds < 1e12:
            raise ValueError("a count is negative or not whole")
        if not all(isinstance(name, str) for name in (self.id, self.chain, self.digest, self.method)):
            raise TypeError("a name is not text")
        if len(self.config["opponents"]) != len(self.opponents):
            raise ValueError("the opponents are not those of the config")
        json.dumps(self.config)  # It is written as plain JSON.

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

    @property
    def game_flag(self) -> list[str]:
        """The `--game` that a command needs for this run, with the path that training was last given."""
        return ["--game", str(self.config.get("game"))] if self.stamp.file_name else []

    @property
    def opponent_flags(self) -> list[str]:
        """The `--opponent` that `resume` needs for each bot file, as a run never imports one by itself."""
        opponents = zip(self.config["opponents"], self.opponents, strict=True)
        bots = (name for name, stored in opponents if stored["identity"].startswith("file:"))
        return [word for name in bots for word in ("--opponent", name)]

    @property
    def resume_command(self) -> str:
        return command("resume", self.path, *self.game_flag, *self.opponent_flags)

    def summary(self) -> Tree:
        names = ("game", "method", "generation", "versions", "steps", "digest", "seconds")
        return {name: getattr(self, name) for name in names} | {"path": str(self.path)}

    def version(self, number: int = -1) -> SavedPlayer:
        """Return a version. The run began with 0, and -1 is the champion."""
        if not -self.versions <= number < self.versions:
            raise UserError(f"'{self.path}' has versions 0 to {self.versions - 1}; there is no version {number}.")
        path = _inside(self.path, version_path(self.path, number % self.versions))
        if not path.is_file():
            raise DamagedFile(self.path, f"'{path}' is missing")
        saved = read_player(path)
        if (saved.origin.run, saved.origin.version) != (self.id, number % self.versions):
            raise DamagedFile(path, "it belongs to another run or version")
        # A version of format 1 has no signature, and the run has one once it has gone on.
        game = replace(saved.game, signature=saved.game.signature or self.stamp.signature)
        return replace(saved, game=game, origin=replace(saved.origin, method=self.method))

    def metrics(self) -> list[Tree]:
        """Return the log's rows up to this save. Of a damaged log, those that an earlier checksum covers."""
        with well_formed(self.path / METRICS_FILE):
            return [dict(json.loads(line)) for line in self.metrics_log().splitlines()]

    def metrics_log(self) -> bytes:
        path, log = _inside(self.path, self.path / METRICS_FILE), b""
        if path.is_file():
            with path.open("rb") as file:
                log = file.read(min(self.metrics_bytes, MAX_FILE_BYTES))
        if self._matches_log(log):
            return log
        earlier = next((run for run in read_saves(self.path)[0] if run._matches_log(log)), None)
        notice(
            f"'{path}' is damaged or was edited, so its rows after generation {earlier.generation if earlier else 0} "
            "are not used. The players are not affected."
        )
        return log[: earlier.metrics_bytes] if earlier else b""

    def _matches_log(self, log: bytes) -> bool:
        return len(log) >= self.metrics_bytes and zlib.crc32(log[: self.metrics_bytes]) == self.metrics_crc


def open_run(run: str | os.PathLike[str]) -> Run:
    """Return a run at its newest save that is whole, with a notice if anything is damaged."""
    folder = Path(run)
    check_is_run(folder)
    saves, problems = read_saves(folder)
    for save in saves:
        try:
            save.version()
        except DamagedFile as problem:
            problems.append(problem)
            continue
        if problems:
            notice(f"{problems[0]} Using the save of generation {save.generation}.")
        return save
    raise no_whole_save(folder, problems[0])


def no_whole_save(folder: Path, problem: DamagedFile) -> UserError:
    return UserError(
        f"{problem} No earlier save is whole. Restore the file from a copy, or begin a new run from one of the "
        f"players in '{folder / 'versions'}' with --from."
    )


def check_is_run(folder: Path) -> None:
    if not os.path.lexists(folder):
        raise missing_path("run", folder)
    if not is_run(folder):
        inner = next((entry for entry in sorted(folder.glob("*")) if is_run(entry)), None)
        raise UserError(f"'{folder}' is not a run folder." + (f" Did you mean '{inner}'?" if inner else ""))


def read_saves(folder: Path) -> tuple[list[Run], list[DamagedFile]]:
    """Return the saves that can be read, newest first, and what is wrong with the others."""
    saves, problems = [], []
    for path in state_paths(folder):
        try:
            saves.append(read_save(path))
        except DamagedFile as problem:
            problems.append(problem)
    return sorted(saves, key=lambda run: -run.save), problems


def read_save(path: Path) -> Run:
    tree = read_migrated(_inside(path.parent, path), "run state")
    with well_formed(path):
        return Run(path=path.parent, **(tree["run"] | {"stamp": GameStamp.from_tree(tree["run"]["stamp"])}))


def _inside(folder: Path, path: Path) -> Path:
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):  # `resolve` raises on a loop
        raise UserError(f"'{path}' is a link to somewhere outside the run folder, and is not followed.")
    return path
