"""When to stop. Only the loop reads the budget: if a method did, a resumed run would differ from a straight one."""

import time
from typing import Annotated, Self

from numba.core import event
from pydantic import Field

from evo.training.settings import Count, Section

DEFAULT_MINUTES = 2.0
OVERTIME_SECONDS = 5.0  # or a tenth of the budget, if that is more
_COMPILING = "numba:compiler_lock"  # held while Numba compiles, or loads from its cache


class Budget(Section):
    """`generations` and `steps` are the run's totals, and `minutes` is this call's time. The first reached ends it."""

    generations: Annotated[Count, Field(ge=1, le=10**12)] | None = None
    steps: Annotated[Count, Field(ge=1, le=10**18)] | None = None
    minutes: Annotated[float, Field(gt=0, le=10**7)] | None = None

    @property
    def is_given(self) -> bool:
        return (self.generations, self.steps, self.minutes) != (None, None, None)

    def used(self, generation: int, steps: int, seconds: float) -> float:
        """Return the share that is spent. At 1 or more, training stops."""
        minutes = self.minutes if self.is_given else DEFAULT_MINUTES
        limits = ((generation, self.generations), (steps, self.steps), (seconds / 60, minutes))
        return max(spent / limit for spent, limit in limits if limit is not None)

    def is_overdue(self, seconds: float, *, has_trained: bool) -> bool:
        """Whether `minutes` is so far past that a running generation is given up. A call's first gets longer."""
        minutes = self.minutes if self.is_given else DEFAULT_MINUTES
        overtime = OVERTIME_SECONDS * (1 if has_trained else 6)
        return minutes is not None and seconds > 60 * minutes + max(overtime, 6 * minutes)


class Stopwatch(event.Listener):
    """Counts the seconds since it was entered, less those spent compiling, so that `minutes` is all training."""

    def __enter__(self) -> Self:
        self._began, self._compiling_since, self._depth = time.monotonic(), 0.0, 0
        event.register(_COMPILING, self)
        return self

    def __exit__(self, *_: object) -> None:
        event.unregister(_COMPILING, self)

    @property
    def seconds(self) -> float:
        return (self._compiling_since if self._depth else time.monotonic()) - self._began

    def on_start(self, _: object) -> None:
        if not self._depth:
            self._compiling_since = time.monotonic()
        self._depth += 1

    def on_end(self, _: object) -> None:
        if self._depth == 1:
            self._began += time.monotonic() - self._compiling_since
        self._depth -= 1
