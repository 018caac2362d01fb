"""All copies of a program as one row of arenas, which step together and each start their next match by themselves."""

import contextlib
import itertools
import weakref
from typing import NamedTuple

import numpy as np

from sims.errors import UserError
from sims.outside import protocol
from sims.outside.connection import Connection, Launch
from sims.outside.game import Ending
from sims.outside.protocol import AgentSpaces, BadMessage, MessageCodec
from sims.outside.referee import Referee

MAX_STEPS = 100_000
_FIRST_MATCH_STEPS, _FIRST_MATCH_SECONDS = 5_000, 600  # If no match has ended by then, none will.
_MAX_REPEATS = 64  # of `done`, after one match


class Finished(NamedTuple):
    """A match that has just ended."""

    arena: int
    outcome: int
    steps: int
    margin: float  # the first seat's lead in total reward
    rewards: tuple[float, float]  # the totals, with any bonus for the winner


class Program:
    """Agents 2a and 2a + 1 play in arena a. The arrays have a row for each agent, and change with every step."""

    observations: np.ndarray
    rewards: np.ndarray  # of the latest step
    totals: np.ndarray  # of the match so far
    steps: np.ndarray  # likewise

    def __init__(self, launch: Launch, referee: Referee, longest: int | None = None, rate: float | None = None):
        self.launch, self.referee, self.longest, self.given_rate = launch, referee, longest, rate
        self.user: object = None  # whoever began the matches in flight
        self._connections: list[Connection] = []
        self._copies: list[tuple[Connection, MessageCodec, slice]] = []
        self._seats: tuple[AgentSpaces, AgentSpaces] | None = None
        self._just_reset = self._has_ended = False
        self._is_fresh = False  # whether nobody has used the matches that began when it started
        weakref.finalize(self, _close, self._connections)

    @property
    def seats(self) -> tuple[AgentSpaces, AgentSpaces]:
        """Only the program knows them, so the first use runs one copy for a moment."""
        if self._seats is None:
            self._start(0, 1)
            self.stop()
        assert self._seats
        return self._seats

    @property
    def rate(self) -> float | None:
        """Its steps in a second, if they are known."""
        return self.given_rate or self.seats[0].rate

    @property
    def agents(self) -> int:
        return len(self.steps)

    @property
    def is_connected(self) -> bool:
        return bool(self._copies)

    def reset(self, user: object, seed: int) -> None:
        """Begin a match in every arena. If the program is not running, it starts with this seed."""
        if not self._copies:
            self._start(seed, self.launch.copies)
        elif not self._is_fresh:
            self._exchange("reset", [protocol.RESET] * len(self._copies))
        self._is_fresh = False
        self.referee.begin(self.observations)
        self.user, self._just_reset = user, True
        self.totals[:] = self.steps[:] = 0
        self._repeats, self._ended_it[:] = [1] * (self.agents // 2), True

    def step(self, controls: np.ndarray) -> list[Finished]:
        """Play a step in every arena. A match is over when either of its agents is done."""
        controls = self._allowed(controls)
        infos = self._exchange("step", [codec.action(controls[agents]) for _, codec, agents in self._copies])
        self.totals += self.rewards
        self.steps += 1
        over, finished = np.flatnonzero(self._done[::2] | self._done[1::2]).tolist(), []
        # Many Godot games answer a reset as they do a defeat, with a reward and `done`.
        answers_reset, self._just_reset = self._just_reset and 2 * len(over) == self.agents, False
        if not answers_reset:
            self.referee.see(self.observations, self.rewards, self._done, self.steps)
        for arena in over:
            agents = slice(2 * arena, 2 * arena + 2)
            if answers_reset or self._is_repeat(arena, agents):
                self._repeats[arena] -= 1
                self.rewards[agents] = 0
            else:
                finished.append(self._finish(arena, agents, infos))
            self.totals[agents] = self.steps[agents] = 0
            self.referee.dismiss(arena)
        self._check_length()
        return finished

    def _allowed(self, controls: np.ndarray) -> np.ndarray:
        """Return the controls with the first legal member for a forbidden one, as an idle agent may have."""
        for number, first, choices in self._masks:
            controls = controls[: self.agents].copy()
            for control, size in choices:
                legal, chosen = self.observations[number::2, first : first + size] != 0, controls[number::2, control]
                is_legal = legal[np.arange(len(legal)), chosen.astype(np.intp)]
                chosen[:], first = np.where(is_legal, chosen, legal.argmax(axis=1)), first + size
        return controls

    def _is_repeat(self, arena: int, agents: slice) -> bool:
        """Whether a `done` right after a match's end belongs to it: the other agent's, or one set again meanwhile."""
        if self.steps[2 * arena] > 1 or self._repeats[arena] <= 0:
            return False
        return not (self.rewards[agents].any() and (self._done[agents] & self._ended_it[agents]).any())

    def _finish(self, arena: int, agents: slice, infos: list[object]) -> Finished:
        (first, second), steps = self.totals[agents].tolist(), int(self.steps[2 * arena])
        last = self.rewards[agents].tolist()
        ending = Ending((first, second), (infos[2 * arena], infos[2 * arena + 1]), False, (last[0], last[1]))
        outcome, bonus = self.referee.judge(arena, ending)
        self._repeats[arena], self._ended_it[agents] = _MAX_REPEATS * (steps > 1), self._done[agents]
        self._has_ended = True
        self.rewards[agents] += bonus
        return Finished(arena, outcome, steps, first - second, (first + bonus[0], second + bonus[1]))

    def _check_length(self) -> None:
        limit = self.longest or MAX_STEPS
        if not (self.longest or self._has_ended):
            limit = min(limit, round(_FIRST_MATCH_SECONDS * self.rate) if self.rate else _FIRST_MATCH_STEPS)
        if self.steps.max() > limit:
            raise UserError(
                f"A match of {self.launch.name} did not end within {limit:,} steps. The program must set both agents' "
                "`done` when a point or a match is decided, and after some time. If its matches really are so long, "
                "give from_program their `longest`, in steps."
            )

    def stop(self) -> None:
        """End the copies that were started here. A game that the user started stays connected, for the next use."""
        self.user = None
        if self.launch.command:
            self._copies = []
            _close(self._connections)

    def _start(self, seed: int, copies: int) -> None:
        """Start the copies, and reset them. Only that answer shows whether a program sends masks."""
        connection, codecs, seen = None, [], []
        try:
            for copy in range(copies):
                self._connections.append(Connection(self.launch, (seed + copy) % 2**31))
            for connection in self._connections:
                connection.accept()
                connection.send(protocol.HANDSHAKE)
                connection.send(protocol.ENV_INFO)
                agents, seats = protocol.read_env_info(connection.receive("env_info"))
                connection.send(protocol.RESET)
                answer = connection.receive("reset")
                seats = seats[0].sending(answer), seats[1].sending(answer)
                self._seats = self._seats or seats
                if seats != self._seats:
                    raise BadMessage("has other spaces than it had when it was first started")
                codecs.append(codec := MessageCodec(agents, seats))
                seen.append(np.zeros((agents, max(seat.observations for seat in seats)), np.float32))
                codec.read_observations(answer, seen[-1])
        except BaseException as error:
            raise self._broken_off(connection, error) from None
        ends = list(itertools.accumulate((codec.agents for codec in codecs), initial=0))
        self._copies = list(zip(self._connections, codecs, map(slice, ends, ends[1:]), strict=True))
        self.observations, self._is_fresh = np.concatenate(seen), True
        self._masks = [(n, seat.mask_at, seat.choices) for n, seat in enumerate(self.seats) if seat.mask_at is not None]
        self.rewards, self.totals = np.zeros((2, ends[-1]))
        self.steps, (self._done, self._ended_it) = np.zeros(ends[-1], np.int32), np.zeros((2, ends[-1]), bool)

    def _exchange(self, kind: str, messages: list[bytes]) -> list[object]:
        """Return each agent's info. All messages go out first, so that the copies work side by side."""
        connection, infos = None, []
        try:
            for (connection, _, _), message in zip(self._copies, messages, strict=True):
                connection.send(message)
            for connection, codec, agents in self._copies:
                codec.read_observations(answer := connection.receive(kind), self.observations[agents])
                if kind == "step":
                    infos += codec.read_step(answer, self.rewards[agents], self._done[agents])
        except BaseException as error:
            raise self._broken_off(connection, error) from None
        return infos

    def _broken_off(self, connection: Connection | None, error: BaseException) -> BaseException:
        """Return what to raise. After half an exchange, no copy is of any more use."""
        self.user, self._copies = None, []
        if connection and isinstance(error, BadMessage):
            error = connection.failure(error)
        _close(self._connections, patient=False)
        return error


def _close(connections: list[Connection], patient: bool = True) -> None:
    with contextlib.ExitStack() as stack:  # It closes them all, even if Ctrl-C comes meanwhile.
        while connections:
            connections[-1].ask_to_end()
            stack.callback(connections.pop().close, patient)
