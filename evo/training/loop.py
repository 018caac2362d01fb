"""The training loop."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evo.loading.named import NamedPlayer
from evo.progress import Progress, short_count
from evo.rng import Rng
from evo.store.documents import Tree
from evo.store.runs import Run
from evo.training.budget import Budget, Stopwatch
from evo.training.run_state import RunState
from evo.training.signals import StopSignals
from evo.training.tensorboard import event_log
from sims.errors import notice

SECONDS_BETWEEN_SAVES = 3.0


@dataclass(frozen=True)
class Generation:
    """What a callback hears after each generation. It may return True to stop the run."""

    generation: int
    steps: int
    versions: int
    promoted: bool
    champion: NamedPlayer  # with its game and rules
    metrics: Tree  # the row in the metrics log


Callback = Callable[[Generation], object]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped training. `run` is its last save."""

    def __init__(self, run: Run):
        super().__init__(f"Stopped, and saved at generation {run.generation}. Go on with: {run.resume_command}")
        self.run = run


def run_generations(run_state: RunState, budget: Budget, callback: Callback | None, tensorboard: bool) -> Run:
    context, first_steps = run_state.context, run_state.context.arena.steps
    events = event_log(run_state.run.path, first_steps) if tensorboard else contextlib.nullcontext(None)
    with StopSignals() as stop, Progress("Training") as progress, events as log, Stopwatch() as clock:
        first = context.generation
        stop.request_when(lambda: budget.is_overdue(clock.seconds, has_trained=context.generation > first))
        try:
            while not stop.requested:
                elapsed = clock.seconds
                if (used := budget.used(context.generation, context.arena.steps, elapsed)) >= 1:
                    break
                progress.update(used, _status(run_state, (context.arena.steps - first_steps) / max(elapsed, 1e-9)))
                report = _generation(run_state)
                if log:
                    log(report.metrics)
                if run_state.unsaved_seconds >= SECONDS_BETWEEN_SAVES:
                    with stop.shielded():
                        run_state.save()
                if callback and _asks_to_stop(callback, report, run_state):
                    break
            with stop.shielded():
                run_state.save()
        except KeyboardInterrupt:  # Half a generation cannot be saved, so the last save stands.
            stop.requested = True
    if stop.overdue:
        notice(f"Time ran out in the middle of a generation, so the run ends at generation {run_state.run.generation}.")
    elif stop.requested:
        raise Interrupted(run_state.run)
    return run_state.run


def _generation(run_state: RunState) -> Generation:
    method, context = run_state.method, run_state.context
    rng = Rng(context.seed, "generation", context.generation)
    candidates = method.propose(rng)
    verdict = method.select(candidates, rng)
    context.generation += 1
    if promoted := verdict.promoted is not None:
        run_state.promote(verdict.promoted)
    row = run_state.log(method.update(verdict) | method.gauntlet.columns())
    return Generation(context.generation, row["steps"], row["versions"], promoted, run_state.champion, row)


def _asks_to_stop(callback: Callback, report: Generation, run_state: RunState) -> bool:
    try:
        answer = callback(report)
        return isinstance(answer, bool | np.bool_) and bool(answer)
    except BaseException:
        run_state.save()
        raise


def _status(run_state: RunState, speed: float) -> str:
    context = run_state.context
    counts = f"version {len(context.archive) - 1}, {short_count(context.arena.steps)} steps, {short_count(speed)}/s"
    if not (record := run_state.method.gauntlet.record) or not record.scores:
        return f"generation {context.generation}, {counts}"
    return ", ".join([*(f"{score:.2f} against {name}" for name, score in record.scores.items()), counts])
