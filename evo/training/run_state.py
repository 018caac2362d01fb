"""A run in memory: its method, its archive, and what is not saved yet."""

import copy
import time
from collections.abc import Sequence
from dataclasses import replace

from evo.loading.named import NamedPlayer
from evo.players import Player
from evo.store.commands import as_player
from evo.store.documents import Tree, tree_hash, well_formed
from evo.store.files import WriteError
from evo.store.players import Origin, SavedPlayer
from evo.store.runs import Run, chained
from evo.store.writer import RunWriter
from evo.training.method import AnyMethod

ROWS_BEFORE_THINNING = 50_000


class RunState:
    """A run that is being trained. Its attribute `run` is the run as it was last saved."""

    def __init__(self, run: Run, method: AnyMethod, writer: RunWriter):
        self.run, self.method, self.context, self._writer = run, method, method.context, writer
        self._chain = ""
        self._promoted_at = self._saved_generation = -1
        self._saved_at = time.monotonic()
        self._lineage = Origin()
        self._new_versions: list[SavedPlayer] = []
        self._new_rows: list[Tree] = []
        self._seconds_at_zero = run.seconds - time.monotonic()

    def begin(self, first_version: Player, lineage: Origin) -> None:
        """Make the first save. `lineage` is what the first version has met."""
        self._lineage = lineage
        self.promote(first_version)
        self._write(save=0)

    def restore(self, versions: Sequence[SavedPlayer]) -> None:
        self.context.archive.extend(saved.player for saved in versions)
        self._chain, self._lineage = self.run.chain, versions[0].origin
        self._set_champion(versions[-1])
        self.context.generation, self.context.arena.steps = self.run.generation, self.run.steps
        with well_formed(self.run.path):
            self.method.gauntlet.steps = int(self.run.state["gauntlet_steps"])
            self.method.restore(copy.deepcopy(self.run.state["method"]))
            tree_hash(self.method.state())  # This raises now if the state could not be saved later.
        logged, self.run = self.run.metrics_bytes, self._writer.repair(self.run)
        if self.run.metrics_bytes == logged and self._writer.has_config_of(self.run):  # Nothing waits to be written.
            self._saved_generation = self.run.generation

    @property
    def seconds(self) -> float:
        """The time spent training, over all calls."""
        return self._seconds_at_zero + time.monotonic()

    @property
    def unsaved_seconds(self) -> float:
        return time.monotonic() - self._saved_at

    def promote(self, player: Player) -> None:
        number, lineage = len(self.context.archive), self._lineage
        outsiders = [opponent["identity"] for opponent in self.run.opponents]
        baselines = [f"bot:{name}" for name in self.method.baselines_met()]
        met = sorted({*lineage.met, *outsiders, *baselines}) if number else lineage.met
        ancestors = lineage.ancestors | ({self.run.id: number - 1} if number else {})
        counts = number, self.context.generation, self.context.arena.steps
        origin = Origin(self.run.id, *counts, met, ancestors, self.run.method)
        self._new_versions.append(SavedPlayer(player, self.run.stamp, origin, self.method.learner_state(player)))
        self._chain = chained(self._chain, self._new_versions[-1])
        self.context.archive.append(player)
        self._set_champion(self._new_versions[-1])
        self._promoted_at = self.context.generation

    def _set_champion(self, saved: SavedPlayer) -> None:
        name = f"{as_player(self.run.path)}@{saved.origin.version}"
        self.champion = NamedPlayer.of(name, saved, self.context.arena.game)

    def log(self, columns: Tree) -> Tree:
        row = {
            "generation": self.context.generation,
            "steps": self.context.arena.steps,
            "versions": len(self.context.archive),
            "seconds": round(self.seconds, 3),
            "gauntlet_steps": self.method.gauntlet.steps,
        } | columns
        # Thinned out as the run grows, so that the log of a three-day run still fits in memory.
        generation = self.context.generation
        if self._promoted_at == generation or generation % (1 + generation // ROWS_BEFORE_THINNING) == 0:
            self._new_rows.append(row)
        return row

    def save(self) -> None:
        """Save at most once in a generation, so that the save before this one is always an earlier state."""
        if self._saved_generation == self.context.generation:
            return
        try:
            self._write(self.run.save + 1)
        except WriteError as error:
            safe = f"The run is safe up to generation {self.run.generation}."
            error.args = (f"{error} {safe} When it can be written again: {self.run.resume_command}",)
            raise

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
        self._saved_generation, self._saved_at = run.generation, time.monotonic()
