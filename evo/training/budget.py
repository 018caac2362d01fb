"""When to stop. Only the loop reads this: a schedule that did would break exact resume."""

from typing import Annotated

from pydantic import Field

from evo.training.settings import Count, Section

DEFAULT_MINUTES = 2.0


class Budget(Section):
    """`generations` and `steps` are the run's totals, and `minutes` is this call's time. The first reached ends it."""

    generations: Annotated[Count, Field(ge=1, le=10**12)] | None = None
    steps: Annotated[Count, Field(ge=1, le=10**18)] | None = None
    minutes: Annotated[float, Field(gt=0, le=10**7)] | None = None

    @property
    def is_given(self) -> bool:
        return (self.generations, self.steps, self.minutes) != (None, None, None)

    def used(self, generation: int, steps: int, seconds: float) -> float:
        """The share that is spent; 1 or more means stop."""
        minutes = self.minutes if self.is_given else DEFAULT_MINUTES
        limits = ((generation, self.generations), (steps, self.steps), (seconds / 60, minutes))
        return max(spent / limit for spent, limit in limits if limit is not None)
