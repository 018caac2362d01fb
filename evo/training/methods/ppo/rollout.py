"""Rollouts as tasks for `Arena.map`. A task carries its matches with it, so any worker can take it."""

import threading
from typing import NamedTuple

import numpy as np

from evo.engine.backends.choice import backend_of, serves
from evo.engine.controllers import codec
from evo.engine.controllers.choice import Controller, controller_of, with_handicaps
from evo.engine.controllers.in_python import Snapshot
from evo.engine.layout import ALL_LANES, SEED, STEP
from evo.jit.compiling import aligned_rows
from evo.jit.lanes import LANES, ROW
from evo.nets.evaluator import forward_routine, program_of
from evo.nets.features import Features
from evo.nets.mlp import aligned_zeros, forward_pass, padded, work_memory
from evo.players import Player
from evo.players.bots import Baseline, Bot
from evo.players.handicap import handicap_of, unhandicapped
from evo.training.methods.ppo import rollout_kernel as kernel
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.samples import slice_rows
from evo.training.normalizer import Normalization
from sims.errors import UserError
from sims.game import MAX_MATCH_STEPS, Game
from sims.python_match import endless
from sims.user_code import watched

_KEPT_PLAYERS = 8  # for each position among the tasks


class Plan(NamedTuple):
    """What stays the same from one rollout to the next."""

    hidden: tuple[int, ...]
    activation: str
    memory: int
    delay: int
    features: Features
    hold: int
    persistence: int
    decisions: int
    dense: bool


class Rewards(NamedTuple):
    win: float
    draw: float
    scale: float  # of the game's own reward


class Matches(NamedTuple):
    """A group's matches between two rollouts. Without `rows`, they have yet to begin."""

    rows: np.ndarray | None = None
    opponent_rows: np.ndarray | None = None  # None after the opponent has changed
    snapshot: dict[str, np.ndarray] | None = None
    bot: Snapshot | None = None  # of an opponent in plain Python


class Task(NamedTuple):
    owner: str  # tells learners apart
    first: int  # the number of its first group
    serial: int  # counts the owner's rollouts
    may_move: bool  # whether its matches may be saved, or go on in another process
    plan: Plan
    persistent: float  # the share of the matches in which noise lasts
    rushing: int  # how many of the first groups learn to rush
    rewards: Rewards
    parameters: np.ndarray
    normalization: Normalization
    matches: list[Matches]
    opponents: list[Player | None]  # None is self-play
    seeds: np.ndarray  # (groups, decisions + 1, LANES), for the matches that begin


class Rollout(NamedTuple):
    tracks: np.ndarray  # (tracks, decisions + 1, rows, LANES), until the next rollout
    groups: np.ndarray  # the kernel's GROUP records, with their counts
    matches: list[Matches]


# This has no lock, as a finalizer could wait on one for ever. Threads use different keys, and only atomic calls.
_players: dict[tuple[str, int], "_GroupPlayer"] = {}
_python = threading.Lock()  # Threads that take turns at the GIL are slower than one alone.


def roll_out(game: Game, task: Task) -> Rollout:
    key = task.owner, task.first
    player = _players.pop(key, None)
    if player is None or not player.goes_on_with(task):
        player = _GroupPlayer(game, task)
    rollout = player.play(task)
    _players[key] = player
    for stale in [other for other in _players.copy() if other[1] == task.first][:-_KEPT_PLAYERS]:
        _players.pop(stale, None)
    return rollout


def forget(owner: str) -> None:
    """Free what this process has kept for a learner."""
    for key in [key for key in _players.copy() if key[0] == owner]:
        _players.pop(key, None)


class Actor:
    """The policy as a controller, which records each decision at the address in `words["slice"]`."""

    def __init__(self, game: Game, plan: Plan, hold: int = 1):
        self.policy = policy = ActorCritic(
            game, plan.hidden, plan.activation, plan.memory, plan.delay, features=plan.features
        )
        self.rows, tables, mlp = slice_rows(policy), codec.codec_of(game), policy.mlp
        self.parameters, self.normalization = aligned_zeros(policy.size), np.zeros((2, policy.inputs), np.float32)
        self.temperatures, work = np.ones(game.outputs, np.float32), work_memory(mlp, LANES)
        scales, products = (
            np.array([(tables.table, self.temperatures.ctypes.data)], codec.NOISE_SCALES),
            forward_pass(mlp),
        )
        features = plan.features.network
        program = program_of(features.topology)
        fixed = program.weights(features.parameters)
        values = aligned_rows(max(game.inputs, program.rows, padded(mlp.widths[-1])))
        words = (
            0, self.parameters.ctypes.data, *(row.ctypes.data for row in self.normalization), tables.table,
            tables.encode, forward_routine().address, program.address, fixed.ctypes.data, values.ctypes.data,
            codec.routine(codec.perturb).address, scales.ctypes.data, tables.decode,
            products.ctypes.data, len(products), work.ctypes.data, mlp.line, mlp.values[-2], plan.hold,
            plan.persistence, 0, values[features.topology.values - 1].ctypes.data, 0, *self.rows,
        )  # fmt: skip
        self.words = np.array([words], kernel.ACTOR)
        self._owns = tables, scales, products, work, program, fixed, values
        acting = Controller(kernel.kernels()[0].address, self.words.ctypes.data, plan.memory)
        self.controller = with_handicaps(acting, game, plan.delay, hold)  # The memory is its last scratch rows.

    def load(self, task: Task) -> None:
        self.parameters[:], self.normalization[:] = task.parameters, task.normalization
        self.temperatures[:] = self.policy.temperatures(task.parameters)
        self.words["persistent"] = int(task.persistent * kernel.SHARE_STEPS)


def is_bot(opponent: Player | None) -> bool:
    return opponent is not None and isinstance(unhandicapped(opponent), Bot)


def _watches(opponent: Player | None, hold: int) -> bool:
    """Return whether it needs observations between the learner's decisions."""
    if opponent is None or isinstance(opponent, Baseline):
        return False
    return handicap_of(opponent).delay > 0 or handicap_of(opponent).hold % hold > 0


class _GroupPlayer:
    """Plays a task's groups, and keeps their matches alive for the task that follows."""

    def __init__(self, game: Game, task: Task):
        plan = task.plan
        self.game, self.serial, self.backend = game, task.serial, backend_of(game, task.opponents)
        # In real time all lanes hold together, in the kernel's loop. In a game of turns each counts its own.
        in_loop, by_lane = (1, plan.hold) if game.takes_turns else (plan.hold, 1)
        self.actor, layout = Actor(game, plan, by_lane), self.backend.layout
        acting = self.actor.controller
        size = layout.rows + 2 + 2 * acting.scratch_rows
        self.memory, spare = aligned_zeros(len(task.matches), size, LANES), aligned_rows(size)
        offsets = layout.side, layout.outcome, layout.points, layout.rows, layout.rows + 2, acting.scratch_rows, size
        self.job = (
            self.backend.begin.address, self.backend.advance.address, self.backend.settle.address, self.backend.rules,
            *(offset * ROW for offset in offsets), spare.ctypes.data, self.actor.words.ctypes.data, acting.routine,
            acting.data, plan.decisions, in_loop, bool(game.reward), plan.dense and bool(game.reward),
        )  # fmt: skip
        self.tracks = aligned_zeros(2 * len(task.matches), plan.decisions + 1, self.actor.rows.size, LANES)
        self._owns = spare
        self.opponents: dict[int, tuple[Controller, np.ndarray]] = {}  # by group, with the scratch rows
        for rows, matches in zip(self.memory, task.matches, strict=True):
            if matches.rows is not None:
                rows[:] = matches.rows
                self.backend.restore(rows, matches.snapshot or {})

    def goes_on_with(self, task: Task) -> bool:
        is_next = self.serial == task.serial - 1 and len(self.memory) == len(task.matches)
        return is_next and all(serves(self.backend, opponent) for opponent in task.opponents)

    def play(self, task: Task) -> Rollout:
        self.serial = task.serial
        self.actor.load(task)
        counts = [2 if opponent is None else 1 for opponent in task.opponents]
        tracks = self.tracks[: sum(counts)]
        seeds, groups = np.ascontiguousarray(task.seeds), np.zeros(len(counts), kernel.GROUP)
        groups["memory"] = self.memory.ctypes.data + np.arange(len(counts)) * self.memory.strides[0]
        groups["seeds"] = seeds.ctypes.data + np.arange(len(counts)) * seeds.strides[0]
        groups["tracks"] = tracks.ctypes.data + (np.cumsum(counts) - counts) * tracks.strides[0]
        groups["restart"] = [matches.rows is None for matches in task.matches]
        groups["watched"] = [task.plan.delay > 0 or _watches(opponent, task.plan.hold) for opponent in task.opponents]
        groups["rushing"][: max(0, task.rushing - task.first)] = ALL_LANES
        self._seat_opponents(task, groups)
        self._run(np.array([(*self.job, *task.rewards)], kernel.ROLLOUT), groups, task)
        words = self.memory.view(np.int32)
        if words[:, STEP].max() > MAX_MATCH_STEPS:
            raise endless(self.game, int(words[:, SEED].flat[words[:, STEP].argmax()]), MAX_MATCH_STEPS)
        scratch = {number: rows.copy() for number, (_, rows) in self.opponents.items()}
        bots = {n: own.plain.snapshot(self._far_side(n)) for n, (own, _) in self.opponents.items() if own.plain}
        # Worker processes take over only matches that run in Python. A snapshot may write into the rows.
        may_move = task.may_move or self.backend.holds_gil or bool(bots)
        snapshots = [self.backend.snapshot(rows) if may_move else None for rows in self.memory]
        going_on = [
            Matches(rows.copy(), scratch.get(n), snapshots[n], bots.get(n)) for n, rows in enumerate(self.memory)
        ]
        return Rollout(tracks, groups, going_on)

    def _far_side(self, number: int) -> int:
        """Return the address of the opponent's side in a group."""
        return int(self.memory[number, self.backend.layout.side :].ctypes.data)

    def _seat_opponents(self, task: Task, groups: np.ndarray) -> None:
        made: dict[int, Controller] = {}
        for number, (opponent, matches) in enumerate(zip(task.opponents, task.matches, strict=True)):
            if opponent is None:
                continue
            if matches.opponent_rows is None or number not in self.opponents:
                # A compiled bot's memory is in no snapshot, so where matches may move, the bot runs in Python.
                has_own_state = is_bot(opponent) and not self.game.float32
                if id(opponent) not in made:
                    plain = has_own_state and task.may_move
                    made[id(opponent)] = controller_of(opponent, self.game, self.backend, plain=plain)
                controller = made[id(opponent)]
                self.opponents[number] = controller, aligned_rows(controller.scratch_rows)
                self.opponents[number][1][:] = 0 if matches.opponent_rows is None else matches.opponent_rows
                # What a bot keeps outside the rows is not saved, so it must not outlast a generation.
                keeps = bool(controller.plain) or has_own_state
                groups["restart"][number] |= keeps and matches.opponent_rows is None
                if controller.plain and matches.bot:
                    controller.plain.restore(self._far_side(number), matches.bot)
            controller, scratch = self.opponents[number]
            groups[["opponent", "argument", "scratch"]][number] = (
                controller.routine,
                controller.data,
                scratch.ctypes.data,
            )

    def _run(self, job: np.ndarray, groups: np.ndarray, task: Task) -> None:
        bots = [controller.plain for controller, _ in self.opponents.values() if controller.plain]
        play = kernel.kernels()[1]
        if bots or self.backend.holds_gil:
            with _python:
                (status, number, lane), *_ = watched(lambda: (play(job, groups), self, task))
        else:
            status, number, lane = play(job, groups)
        if status == kernel.GAME_RAISED:
            raise self.backend.failure(self.memory[number], lane)
        if status == kernel.OPPONENT_RAISED:
            (controller, scratch), opponent = self.opponents[number], task.opponents[number]
            if controller.plain is None and opponent is not None:  # Compiled code has no traceback.
                controller = controller_of(opponent, self.game, self.backend, plain=True)
                controller(self._far_side(number), scratch.ctypes.data)
            raise (controller.plain and controller.plain.error) or UserError("A bot raised an error in float32.")
