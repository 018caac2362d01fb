"""The timeline of a real-time match."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from evo.engine.realtime.duel import Duel
from evo.engine.realtime.tracing import packed
from evo.viewer.timeline import SEAT_NAMES, Decision, Side, Timeline
from sims import draws
from sims.compiler import records
from sims.game import RealTimeGame
from sims.match import in_float32


class RealTimeTimeline(Timeline):
    """An action is the pair of both players' buttons."""

    game: RealTimeGame
    real_time = True

    def __init__(self, game: RealTimeGame, sides: Sequence[Side], seed: int, script: Sequence[Any] = ()):
        super().__init__(game, sides, seed, script)
        self.seconds_per_step = 1 / game.steps_per_second
        self._duel = Duel(game, sides[0].player, sides[1].player, seed)
        self._encoding = game.encoding
        self._seen: list[Any] = []
        self._original: Sequence[Any] = ()  # after a takeover, what an absent player goes on pressing
        self.states.append(self._duel.state)

    @property
    def needs_person(self) -> bool:
        return bool(self.people) and self.steps >= len(self.script)

    def advance(self, given: Mapping[int, Sequence[bool]] | None = None) -> None:
        """`given` has the buttons of each seat with a person in it."""
        moment = self._duel.step(*(self._forced(seat, given or {}) for seat in (0, 1)))
        self.actions.append(moment.buttons)
        self._seen.append(moment.seen)
        self.states.append(self._duel.state)
        self.outcome = self._duel.outcome

    def _forced(self, seat: int, given: Mapping[int, Sequence[bool]]) -> Any:
        if self.steps < len(self.script):
            return self.script[self.steps][seat]
        if seat not in given and self.sides[seat].player is None and self.steps < len(self._original):
            return self._original[self.steps][seat]
        return given.get(seat)

    def taken_over(self, step: int, seat: int) -> Self:
        fork = super().taken_over(step, seat)
        fork._original = self._original or self.actions
        other = self.sides[1 - seat]
        if other.player is None and not other.person:
            fork.warning = f"{other.name} is not at hand, and only repeats its recorded buttons"
        return fork

    def decision(self, step: int, seat: int) -> Decision:
        side, encoding = self.sides[seat], self._encoding
        assert side.network is not None
        seen = np.array([self._seen[step][seat]], np.float32)
        noise = in_float32(draws.noise)(self.seed, step, seat)
        inputs = np.append(encoding.encode(seen)[0], np.float32(noise))[: side.network.topology.inputs]
        mirrored = self.game.mirror is not None and bool(encoding.mirrored(seen)[0])
        outputs = encoding.mirrored_outputs if mirrored else range(self.game.outputs)
        names = [name for _, name in sorted(zip(outputs, self.game.buttons._fields, strict=True))]
        slipped = noise < np.float32(side.seat.mistakes)
        held = zip(outputs, self.actions[step][seat], strict=True)
        notes = ["mirrored"] * mirrored + [f"{side.seat.delay} steps late"] * bool(side.seat.delay)
        note = "a random mistake" if slipped else f"sees the world {', '.join(notes)}" if notes else ""
        return Decision(side.network, inputs, names, [] if slipped else [output for output, down in held if down], note)

    def input_names(self) -> list[str]:
        return [*self.game.observation._fields, "noise"]

    def output_names(self, seat: int) -> list[str]:
        return list(self.game.buttons._fields)

    def action_cells(self, step: int) -> dict[str, object]:
        return {
            f"buttons.{seat}.{name}": int(held)
            for seat, buttons in zip(SEAT_NAMES, self.actions[step], strict=True)
            for name, held in buttons._asdict().items()
        }

    def packed_actions(self) -> np.ndarray:
        return packed(np.array(self.actions), self.game)

    def final_words(self) -> np.ndarray:
        return records.to_words(self.states[-1])
