"""Which player decides for each of a program's agents. Agent n has lane n, in rows that each player has to itself."""

import numpy as np

from evo.engine.controllers.choice import Controller, controller_of
from evo.engine.layout import CONTROLS, MEMORY, SEAT, SEED, SKIPPED, STEP, layout_of
from evo.jit.compiling import aligned_rows
from evo.jit.lanes import LANES
from evo.players import Player
from sims.errors import UserError
from sims.outside.program_game import ProgramGame


class Side:
    """A controller, with a side's rows for every group of agents."""

    def __init__(self, controller: Controller, game: ProgramGame):
        self.controller, self._layout, groups = controller, layout_of(game), -(-game.program.agents // LANES)
        self._rows = aligned_rows(groups * self._layout.side).reshape(groups, -1, LANES)
        self.scratch = aligned_rows(groups * controller.scratch_rows).reshape(groups, controller.scratch_rows, LANES)
        self._addresses = [
            (rows.ctypes.data, own.ctypes.data) for rows, own in zip(self._rows, self.scratch, strict=True)
        ]
        self._words = self._rows.view(np.int32)
        self._words[:, SEAT], self._words[:, SKIPPED] = np.arange(LANES) % 2, 1
        self.plays = np.zeros((groups, 1, LANES), bool)
        self._counts = [0] * groups

    @property
    def is_seated(self) -> bool:
        return any(self._counts)

    def sit(self, agent: int, seed: int) -> None:
        group, lane = divmod(agent, LANES)
        self._words[group, SEED, lane], self._words[group, SKIPPED, lane], self.plays[group, 0, lane] = seed, 0, True
        self._rows[group, MEMORY:CONTROLS].reshape(LANES, -1)[lane] = 0
        self._counts[group] += 1

    def leave(self, agent: int) -> None:
        group, lane = divmod(agent, LANES)
        self._words[group, SKIPPED, lane], self.plays[group, 0, lane] = 1, False
        self._counts[group] -= 1

    def decide(self, observations: np.ndarray, steps: np.ndarray, controls: np.ndarray) -> None:
        """Write the controls of its agents. Shapes: (groups, rows, LANES), and (groups, LANES) for the steps."""
        self._rows[:, self._layout.observations :], self._words[:, STEP] = observations, steps
        for group, count in enumerate(self._counts):
            if count:
                self.run(group)
        np.copyto(controls, self._rows[:, CONTROLS : self._layout.observations], where=self.plays)

    def run(self, group: int) -> None:
        if self.controller(*self._addresses[group]):
            raise (self.controller.plain and self.controller.plain.error) or UserError("A bot raised an error.")


class Seating:
    """An agent that nobody plays is idle."""

    def __init__(self, game: ProgramGame):
        self._game, self._program, layout = game, game.program, layout_of(game)
        groups = -(-self._program.agents // LANES)
        self._by_player: dict[int, tuple[Player, Side]] = {}
        self._sides: dict[Side, None] = {}  # those that are seated, in a fixed order
        self._by_agent: dict[int, Side] = {}
        self._observations = np.zeros((groups * LANES, layout.side - layout.observations), np.float32)
        self._controls = np.zeros((groups * LANES, layout.observations - CONTROLS), np.float32)
        self._began = np.zeros(groups * LANES, np.int32)
        self.steps = np.zeros(groups * LANES, np.int32)  # since each agent's player sat down, as of its last decision
        self._by_group = [own.reshape(groups, LANES, -1).swapaxes(1, 2) for own in (self._observations, self._controls)]

    def side_of(self, player: Player) -> Side:
        if id(player) not in self._by_player:
            self._by_player = {key: kept for key, kept in self._by_player.items() if kept[1].is_seated}
            self._by_player[id(player)] = player, Side(controller_of(player, self._game), self._game)
        return self._by_player[id(player)][1]

    def seat(self, agent: int, side: Side | None, seed: int = 0) -> None:
        """The player starts afresh, even if the agent's match is under way."""
        if before := self._by_agent.pop(agent, None):
            before.leave(agent)
            if not before.is_seated:
                del self._sides[before]
        if side:
            side.sit(agent, seed)
            self._by_agent[agent], self._sides[side], self._began[agent] = side, None, self._program.steps[agent]

    def decide(self) -> np.ndarray:
        """Return every agent's controls for the program's next step."""
        program, (observations, controls) = self._program, self._by_group
        self._observations[: program.agents], self.steps[: program.agents] = program.observations, program.steps
        self.steps -= self._began
        self._controls.fill(0)
        for side in self._sides:
            side.decide(observations, self.steps.reshape(-1, LANES), controls)
        return self._controls
