"""The engine for a program: each arena takes the batch's next match as soon as its last one has ended."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from evo.engine.local import Result, Task
from evo.engine.program.seating import Seating
from evo.engine.results import Results
from evo.players import Player
from sims.game import Game, score_of
from sims.outside.program_game import ProgramGame


class ProgramEngine:
    """The program picks its own starts. A seed decides only the players' draws, and the program's first --env_seed."""

    def __init__(self, game: ProgramGame):
        self.game = game

    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        """Every match that is begun is played out. Taking the first ones to end would favour short matches."""
        program, shape = self.game.program, (len(players), *seeds.shape, 2)
        program.reset(self, int(seeds.flat[0]) % 2**31)
        seating, planes, ended = Seating(self.game), np.zeros((4, *shape), np.float32), 0
        waiting, playing = itertools.product(*map(range, shape)), {}

        def begin(arena: int) -> None:
            if match := next(waiting, None):
                player, opponent, pair, seat = playing[arena] = match
                for agent, own in ((seat, players[player]), (1 - seat, opponents[opponent])):
                    seating.seat(2 * arena + agent, seating.side_of(own), seeds[opponent, pair])
            else:
                seating.seat(2 * arena, None)
                seating.seat(2 * arena + 1, None)

        for arena in range(program.agents // 2):
            begin(arena)
        while playing:
            for arena, outcome, steps, margin, rewards in program.step(seating.decide()):
                if match := playing.pop(arena, None):
                    (player, opponent, pair, seat), ended = match, ended + 1
                    score, lead = score_of(outcome, seat), -margin if seat else margin
                    reward = rewards[seat] if self.game.reward else score
                    planes[:, player, opponent, pair, seat] = score, steps, lead, reward
                    begin(arena)
                    done(ended)
        return Results(planes[0], planes[1].astype(np.int32), planes[2], planes[3])

    def map(self, function: Callable[[Game, Task], Result], tasks: Sequence[Task]) -> list[Result]:
        return [function(self.game, task) for task in tasks]

    def close(self) -> None:
        self.game.program.stop()
