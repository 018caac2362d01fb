"""A run in memory: its method, its archive, and what is not saved yet."""

import copy
import time
from dataclasses import replace
from typing import Any

from evo.players import Player
from evo.store.documents import DamagedFile, well_formed
from evo.store.players import Origin, SavedPlayer
from evo.store.runs import Run, chained
from evo.store.writer import RunWriter
from evo.training.method import Method


class Trainee:
    """`run` is always the last save."""

    def __init__(self, run: Run, method: Method, writer: RunWriter):
        self.run, self.method, self.context, self._writer = run, method, method.context, writer
        self._chain = ""
        self._lineage = Origin()
        self._new_versions: list[SavedPlayer] = []
        self._new_rows: list[dict[str, Any]] = []
        self._seconds_at_zero = run.seconds - time.monotonic()

    def begin(self, first_version: Player, lineage: Origin) -> None:
        """Make the first save. `lineage` is what the first version has met."""
        self._lineage = lineage
        self.promote(first_version)
        self._write(save=0)

    def restore(self) -> None:
        for number in range(self.run.versions):
            try:
                saved = self.run.version(number)
            except DamagedFile as error:
                raise DamagedFile(self.run.path, f"it cannot go on without version {number}") from error
            self.context.archive.append(saved.player)
            self._chain = chained(self._chain, saved)
            self._lineage = self._lineage if number else saved.origin
        if self._chain != self.run.chain:
            raise DamagedFile(self.run.path, "its versions are not the ones that it saved")
        self.context.generation, self.context.arena.steps = self.run.generation, self.run.steps
        with well_formed(self.run.path):
            self.method.gauntlet.steps = int(self.run.state["gauntlet_steps"])
            self.method.restore(copy.deepcopy(self.run.state["method"]))
        self.run = self._writer.set_damaged_metrics_aside(self.run)

    @property
    def seconds(self) -> float:
        """Of training, over all calls."""
        return self._seconds_at_zero + time.monotonic()

    def promote(self, player: Player) -> None:
        number, lineage = len(self.context.archive), self._lineage
        met = (
            sorted({*lineage.met, *(opponent["identity"] for opponent in self.run.opponents)})
            if number
            else lineage.met
        )
        ancestors = lineage.ancestors | ({self.run.id: number - 1} if number else {})
        origin = Origin(self.run.id, number, self.context.generation, self.context.arena.steps, met, ancestors)
        self._new_versions.append(SavedPlayer(player, self.run.stamp, origin))
        self._chain = chained(self._chain, self._new_versions[-1])
        self.context.archive.append(player)

    def log(self, columns: dict[str, Any]) -> dict[str, Any]:
        row = {
            "generation": self.context.generation,
            "steps": self.context.arena.steps,
            "versions": len(self.context.archive),
            "seconds": round(self.seconds, 3),
            "gauntlet_steps": self.method.gauntlet.steps,
        } | columns
        self._new_rows.append(row)
        return row

    def save(self) -> None:
        self._write(self.run.save + 1)

    def _write(self, save: int) -> None:
        run = replace(
            self.run,
            save=save,
            generation=self.context.generation,
            steps=self.context.arena.steps,
            versions=len(self.context.archive),
            seconds=round(self.seconds, 3),
            chain=self._chain,
            state={"gauntlet_steps": self.method.gauntlet.steps, "method": copy.deepcopy(self.method.state())},
        )
        self.run = self._writer.save(run, self._new_versions, self._new_rows)
        self._new_versions, self._new_rows = [], []
