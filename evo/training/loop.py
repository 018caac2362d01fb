"""The training loop."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evo.players import Player
from evo.progress import Progress, short_count
from evo.store.runs import Run
from evo.stream import Stream
from evo.training.budget import Budget
from evo.training.rivals import resume_command
from evo.training.signals import StopSignals
from evo.training.trainee import Trainee

SECONDS_BETWEEN_SAVES = 3.0


@dataclass(frozen=True)
class Generation:
    """What a callback hears after each generation. It may return True to stop the run."""

    generation: int
    steps: int
    versions: int
    promoted: bool
    champion: Player
    metrics: dict[str, Any]  # the row in the metrics log


Callback = Callable[[Generation], Any]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped training. `run` is its last save."""

    def __init__(self, run: Run):
        super().__init__(f"Stopped, and saved at generation {run.generation}. Go on with: {resume_command(run)}")
        self.run = run


def run_generations(trainee: Trainee, budget: Budget, callback: Callback | None) -> Run:
    context, began, first_steps = trainee.context, time.monotonic(), trainee.context.arena.steps
    with StopSignals() as stop, Progress("Training") as progress:
        try:
            while not stop.requested:
                elapsed = time.monotonic() - began
                if (used := budget.used(context.generation, context.arena.steps, elapsed)) >= 1:
                    break
                progress.update(used, _status(trainee, (context.arena.steps - first_steps) / max(elapsed, 1e-9)))
                report = _generation(trainee)
                if trainee.unsaved_seconds >= SECONDS_BETWEEN_SAVES:
                    with stop.shielded():
                        trainee.save()
                if callback and _asks_to_stop(callback, report, trainee):
                    break
            with stop.shielded():
                trainee.save()
        except KeyboardInterrupt:  # Half a generation cannot be saved, so the last save stands.
            stop.requested = True
    if stop.requested:
        raise Interrupted(trainee.run)
    return trainee.run


def _generation(trainee: Trainee) -> Generation:
    method, context = trainee.method, trainee.context
    stream = Stream(context.seed, "generation", context.generation)
    candidates = method.ask(stream)
    verdict = method.judge(candidates, stream)
    context.generation += 1
    if promoted := verdict.promoted is not None:
        trainee.promote(verdict.promoted)
    row = trainee.log(method.tell(verdict))
    return Generation(context.generation, row["steps"], row["versions"], promoted, context.archive[-1], row)


def _asks_to_stop(callback: Callback, report: Generation, trainee: Trainee) -> bool:
    try:
        answer = callback(report)
        return isinstance(answer, bool | np.bool_) and bool(answer)
    except BaseException:
        trainee.save()
        raise


def _status(trainee: Trainee, speed: float) -> str:
    context = trainee.context
    counts = f"generation {context.generation}, {len(context.archive)} versions"
    return f"{counts}, {short_count(context.arena.steps)} steps, {short_count(speed)}/s"
