"""Steps of a sample played again in Python: to find the line of a fault, and to see that they end the same."""

import collections
import enum
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from evo.authoring.findings import Broken, Finding, Place, Referee, finding_from_error, last_line, place_of_role
from evo.authoring.sampling import Moment, Sample
from evo.engine.backends.base import Backend
from evo.rng import Rng
from sims.contract import in_float32
from sims.errors import UserError
from sims.float32 import records
from sims.game import PLAYING, RealTimeGame
from sims.python_match import PythonMatch
from sims.user_code import Hung, guard

_COMPARED_STEPS, _COMPARED_MATCHES = 100, 4
_ROUNDING, _FEWEST_DIFFERENCES = 1e-3, 3  # Now and then, rounding alone tips a comparison.


class CompiledReplayer:
    """Plays single steps, in float32 as the machine code does, and also as their author wrote them."""

    def __init__(self, backend: Backend):
        assert isinstance(backend.game, RealTimeGame)
        self.game, self._backend = backend.game, backend
        self._referee = Referee(self.game, records.narrowed(self.game.rules), in_float32)
        self._differences: dict[tuple[str, str], list[str]] = collections.defaultdict(list)

    def explain_start(self, seed: int) -> None:
        role, seed = self.game.contract.opening(seed)
        self._referee.when = f"at the start with seed {seed}"
        self._observed(self._ask(role, None, seed))

    def explain_step(self, moments: list[Moment]) -> None:
        self._step(moments[0])

    def compare(self, sample: Sample, rng: Rng) -> list[Finding]:
        """Play the first step with a number that is not finite, some last steps of matches, and some at random."""
        layout, leaves = self._backend.layout, records.flatten(self._state(sample.before[0, :, 0])).values()
        floats = layout.state + np.flatnonzero([isinstance(leaf, np.floating) for leaf in leaves])
        wrong, outcomes = ~np.isfinite(sample.after[:, floats]).all(axis=1), sample.after[:, layout.outcome].view("i4")
        anywhere = zip(*(rng.below(size, _COMPARED_STEPS) for size in outcomes.shape), strict=True)
        for lane in range(2 * _FEWEST_DIFFERENCES):
            self.explain_start(sample.moment(0, lane).seed)
        for at in [*np.argwhere(wrong)[:1], *np.argwhere(outcomes)[: _COMPARED_STEPS // 4], *anywhere]:
            moment = sample.moment(*at)
            if self._step(moment) != (self._state(moment.after), outcomes[*at]):
                message = (
                    f"`step` is not deterministic: compiled, it gives another result than in Python "
                    f"({self._referee.when}). Look for a name that is a large int on one path and a float on another."
                )
                raise Broken("determinism", place_of_role(self.game, "step"), message)
        firsts = {role: texts[0] for (role, _), texts in self._differences.items() if texts[_FEWEST_DIFFERENCES - 1 :]}
        advice = "Compiled, an int has 32 bits, and a field's annotation converts its value; see docs/fast-python.md."
        return [
            Finding("numbers", "warning", *place_of_role(self.game, role), f"`{role}` {text}. {advice}")
            for role, text in firsts.items()
        ]

    def _state(self, rows: np.ndarray) -> Any:
        return self._backend.state(rows[:, None], 0)

    def _step(self, moment: Moment) -> tuple[Any, int]:
        self._referee.when = f"in random play from seed {max(moment.seed, ~moment.seed)}"
        pressed = (own.build(side) for own, side in zip(self.game.controls, moment.played[-1], strict=True))
        arguments = self._state(moment.before), *(records.cast(type(each), each) for each in pressed)
        state = self._observed(self._ask("step", None, *arguments))
        outcome = self._ask("outcome", int, state)
        for role, seat in (("margin", ()), ("reward", (0,)), ("reward", (1,))):
            if outcome != PLAYING and getattr(self.game, role):
                self._ask(role, float, state, *seat)
        return state, getattr(outcome, "value", outcome)

    def _observed(self, state: Any) -> Any:
        state = records.cast(self.game.state, state)
        for seat in range(2):
            self._ask("observe", None, state, seat)
        return state

    def _ask(self, role: str, wanted: Any, *arguments: Any) -> Any:
        """Return the answer in float32, and note where the function as it is written gives another."""
        answer = self._referee.ask(role, wanted, *arguments)
        # By way of its text, a float32 becomes the double that its author meant.
        doubles = records.map_leaves(lambda n: float(str(n)) if isinstance(n, np.floating) else n, arguments)
        try:
            with np.errstate(all="ignore"):
                written = records.flatten(getattr(self.game, role)(self.game.rules, *doubles)).values()
            for (name, ours), theirs in zip(records.flatten(answer).items(), written, strict=False):
                if not _are_close(ours, theirs):
                    text = f"gives {f'{name} = ' * bool(name)}{ours!s} when compiled, and {theirs!s} in plain Python"
                    self._differences[role, name].append(f"{text} ({self._referee.when})")
        except Exception as error:
            self._differences[role, ""].append(f"raises {error!r} in plain Python only ({self._referee.when})")
        return answer


def _are_close(first: Any, second: Any) -> bool:
    if isinstance(first, enum.Enum) or isinstance(second, enum.Enum):
        return bool(first == second)
    return math.isclose(first, second, rel_tol=_ROUNDING, abs_tol=_ROUNDING)


class PythonReplayer:
    """Plays whole matches, one at a time. `again` is the game from a second load of its file."""

    def __init__(self, backend: Backend, again: RealTimeGame):
        self.game, self._backend, self._again = backend.game, backend, again

    def explain_start(self, seed: int) -> None:
        self._explain([(seed, np.zeros(0))])

    def explain_step(self, moments: list[Moment]) -> None:
        self._explain([(moment.seed, moment.played) for moment in moments])

    def _explain(self, matches: list[tuple[int, np.ndarray]]) -> None:
        """An exception has its line already. For a wrong value, the last step is traced."""
        error = self._backend.failure(np.zeros(0), 0)
        if not isinstance(error, UserError) or isinstance(error.__cause__, Hung):
            return
        found = finding_from_error(error, self.game)
        with guard():
            for seed, played in matches if found.kind != "raises" else ():
                if f"seed {max(seed, ~seed)}," in found.message:
                    value = "nan" if "nan" in found.message.rpartition(" ")[2] else "inf"
                    place = last_line(self._last_call(seed, played), value) if found.kind == "nan" else None
                    place = place or last_line(self._last_call(seed, played)) or Place(found.file, found.line)
                    raise Broken(found.kind, place, found.message)

    def _last_call(self, seed: int, played: np.ndarray) -> Callable[[], None]:
        match = PythonMatch(self.game)
        if not len(played):
            return functools.partial(match.begin, seed)
        match.begin(seed)
        for controls in played[:-1].tolist():
            match.step(*controls)

        def finish() -> None:
            match.step(*played[-1].tolist())
            for role, *seat in (("margin",), ("reward", 0), ("reward", 1)) if match.outcome else ():
                match.points(role, *seat)

        return finish

    def compare(self, sample: Sample, rng: Rng) -> list[Finding]:
        """Play some matches alone, which the sample played side by side. If none has ended, see that one does."""
        ends = np.argwhere(sample.after[:, self._backend.layout.outcome].view(np.int32))
        last = [(len(sample.before) - 1, lane) for lane in range(_COMPARED_MATCHES)]
        with guard():
            for step, lane in [*ends[-_COMPARED_MATCHES:], *last]:
                moment, match = sample.moment(step, lane), PythonMatch(self._again)
                match.begin(moment.seed)
                rows = [*sample.before[step + 1 - len(moment.played) : step + 1, :, lane], moment.after]
                for controls, recorded in zip([*moment.played.tolist(), None], rows, strict=True):
                    self._compare_step(match, recorded, sample.seen_rows)
                    if controls:
                        match.step(*controls)
            while not (len(ends) or match.outcome or self.game.has_mask):
                match.step(*moment.played[match.steps % len(moment.played)].tolist())
        return []

    def _compare_step(self, match: PythonMatch, recorded: np.ndarray, seen_rows: np.ndarray) -> None:
        differing = ["the outcome"] * (match.outcome != int(recorded.view(np.int32)[self._backend.layout.outcome]))
        for seen, numbers, rows in zip(self.game.observations, match.numbers, seen_rows, strict=True):
            unequal = np.array(numbers, np.float32) != recorded[rows[: len(numbers)]]
            differing += [f"'{seen.names[at]}'" for at in np.flatnonzero(unequal)]
        if differing:
            message = (
                f"The game is not deterministic: played again with the same seed and controls, {differing[0]} differs "
                f"after {match.steps} steps. Keep all that changes in the state, and draw from `random` or "
                "`numpy.random` inside the game's functions, with no clock and no generator that lacks a seed."
            )
            role = "step" if match.steps else self.game.contract.opening(match.seed)[0]
            raise Broken("determinism", place_of_role(self.game, role), message)
