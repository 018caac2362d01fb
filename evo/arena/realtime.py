"""The engine for real-time games: lays out a batch for the scheduler, and explains what went wrong."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from evo.arena import scheduler as words
from evo.arena.bots import PlainBot, bot_controller, global_chance_kept
from evo.arena.controllers import Controller, handicapped_controller, network_controller
from evo.arena.layout import layout_of
from evo.arena.physics import physics_of
from evo.arena.results import Results
from evo.arena.scheduler import GROUPS, scheduler
from evo.arena.threads import Threads
from evo.native.compiling import aligned_rows
from evo.native.lanes import LANES, ROW
from evo.nets.network import Network
from evo.players import Player
from evo.players.bots import Bot
from evo.players.handicap import Handicapped
from sims import records
from sims.errors import UserError
from sims.game import MAX_MATCH_STEPS, RealTimeGame


def controller_of(player: Player, game: RealTimeGame, *, plain: bool = False) -> Controller:
    """With `plain`, a bot runs as Python even if it compiles."""
    if isinstance(player, Network):
        if player.topology.inputs - game.inputs not in (0, 1) or len(player.topology.outputs) != game.outputs:
            raise UserError(
                f"A network with {player.topology.inputs} inputs and {len(player.topology.outputs)} outputs cannot "
                f"play {game.name}, which has {game.inputs} observations and {game.outputs} buttons."
            )
        return network_controller(player, game)
    if isinstance(player, Bot):
        return PlainBot(player, game).controller() if plain else bot_controller(player, game)
    if isinstance(player, Handicapped):
        return handicapped_controller(player, controller_of(player.player, game, plain=plain), game)
    raise UserError(f"{type(player).__name__} players need a board game, and {game.name} is a real-time game.")


class RealTimeEngine:
    def __init__(self, game: RealTimeGame, threads: Threads):
        self.game, self.threads = game, threads
        self._layout, self._physics = layout_of(game), physics_of(game)
        self._rules = records.to_words(records.narrowed(game.rules))

    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        """`seeds` is int32, (opponents, pairs). `done` hears now and then how many matches have ended."""
        mine, theirs = ([controller_of(player, self.game) for player in side] for side in (players, opponents))
        planes = np.zeros((words.PLANES, len(mine), len(theirs), seeds.shape[1], 2), np.float32)
        # A bot in plain Python plays one match at a time, so the compiled opponents get a batch of their own.
        finished = 0
        for plain in (False, True):
            if columns := [index for index, opponent in enumerate(theirs) if bool(opponent.plain) == plain]:
                part, failure = self._run(
                    mine, [theirs[c] for c in columns], seeds[columns], lambda n, before=finished: done(before + n)
                )
                if failure:
                    status, match, side = failure
                    player, column, pair, _ = np.unravel_index(match, part.shape[1:])
                    pairing = players[player], opponents[columns[column]]
                    self._explain(status, pairing, side, int(seeds[columns[column], pair]))
                planes[:, :, columns] = part
                finished += part[0].size
        rewards = planes[words.REWARD if self.game.reward else words.SCORE]
        return Results(planes[words.SCORE], planes[words.STEPS].astype(np.int32), planes[words.MARGIN], rewards)

    def _run(
        self, mine: list[Controller], theirs: list[Controller], seeds: np.ndarray, done: Callable[..., None]
    ) -> tuple[np.ndarray, Any]:
        plain = [controller.plain for controller in (*mine, *theirs) if controller.plain]
        planes = np.zeros((words.PLANES, len(mine), len(theirs), seeds.shape[1], 2), np.float32)
        scratch_rows = max(controller.scratch_rows for controller in (*mine, *theirs))
        threads, groups, job_size = (1, 1, 1) if plain else self._division(planes[0].size, 2 * seeds.shape[1])
        setup = self._setup(scratch_rows, groups, job_size, lanes=1 if plain else LANES)
        shared = np.zeros(words.SHARED_WORDS, np.int64)
        tables = [np.array([(c.routine, c.data) for c in side], np.int64) for side in (mine, theirs)]
        play = scheduler()

        def stop() -> None:
            shared[words.STOP] = 1

        def work(_: int) -> Any:
            memory = aligned_rows(groups * (self._layout.rows + 2 * scratch_rows))
            ending = play(setup, shared, *tables, seeds, planes.reshape(words.PLANES, -1), memory.ctypes.data)
            if ending[0] != words.FINISHED:
                stop()
            return ending

        with global_chance_kept() if plain else contextlib.nullcontext():
            endings = self.threads.run(work, threads, stop, lambda: done(int(shared[words.MATCHES_DONE])))
        for bot in plain:
            if bot.error:
                raise bot.error
        return planes, next((ending for ending in endings if ending[0] != words.FINISHED), None)

    def _division(self, matches: int, per_pairing: int) -> tuple[int, int, int]:
        """Threads, groups a thread, and matches a job. Long jobs waste fewer lanes; many jobs end together."""
        job_size = min(per_pairing, 2048, max(LANES, matches // (self.threads.count * GROUPS * 4) // LANES * LANES))
        jobs = matches // per_pairing * -(-per_pairing // job_size)
        threads = min(self.threads.count, jobs)
        return threads, min(GROUPS, -(-jobs // threads)), job_size

    def _setup(self, scratch_rows: int, groups: int, job_size: int, lanes: int) -> np.ndarray:
        layout = self._layout
        return np.array(
            [
                *(routine.address for routine in self._physics), self._rules.ctypes.data,
                layout.side * ROW, layout.outcome, layout.points, layout.rows * ROW, scratch_rows * ROW,
                job_size, lanes, groups,
            ],
            np.int64,
        )  # fmt: skip

    def _explain(self, status: int, pairing: tuple[Player, Player], side: int, seed: int) -> NoReturn:
        """Compiled code has no traceback, so the failed pair is played again with Python where the fault was."""
        if status == words.ENDLESS:
            raise UserError(
                f"A match of {self.game.name} did not end within {MAX_MATCH_STEPS:,} steps. "
                "Its `outcome` must return DRAW after some number of steps."
            )
        if status == words.GAME_RAISED:
            raise UserError(
                f"The game {self.game.name} raised an error in the match with seed {seed}. "
                "`evoduel check` on its file shows where."
            )
        mine, theirs = ([controller_of(pairing[i], self.game, plain=i == side)] for i in range(2))
        self._run(mine, theirs, np.array([[seed]], np.int32), lambda _: None)
        bot = (mine, theirs)[side][0].plain.bot
        raise UserError("{}, line {}: the bot raised an error when computing in float32.".format(*bot.place))
