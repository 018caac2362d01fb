"""A PettingZoo environment as a real-time game in ordinary Python, whose state holds a live environment."""

import math
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from sims.contract import Seen
from sims.errors import UserError
from sims.game import PLAYING
from sims.outside.game import (
    MASK,
    Ending,
    OutsideGame,
    Winner,
    check_winner,
    follows_totals,
    numbers,
    outcome_of,
    record,
    win_bonus,
)
from sims.outside.spaces import ActionSpace, ObservationSpace

Environment: TypeAlias = Any  # a ParallelEnv or an AECEnv, which may not be installed
ByAgent: TypeAlias = Mapping[object, object]

# A step takes many times as long as learning from it does, so updates are very small.
_DEFAULTS = {
    "ppo.dense": True, "ppo.repeat": 1, "ppo.discount": 0.99, "ppo.matches": 64, "ppo.decisions": 16,
    "ppo.minibatch": 512, "ppo.epochs": 4, "ppo.updates": 8, "ppo.random_share": 0.2, "ppo.pool_share": 0.1,
}  # fmt: skip


@dataclass
class Episode:
    """A match's state."""

    env: Environment  # None once the match is over
    seen: list[Seen] = field(default_factory=lambda: [None, None])
    totals: list[float] = field(default_factory=lambda: [0.0, 0.0])
    last_rewards: tuple[float, float] = (0.0, 0.0)
    infos: list[object] = field(default_factory=lambda: [{}, {}])
    mover: int = 0  # the seat to move, where agents take turns
    truncated: bool = False  # whether a limit ended it, and not the game
    outcome: int = PLAYING
    closing: "weakref.finalize[..., Episode] | None" = None  # closes the environment of a match that is dropped early

    def __deepcopy__(self, _: object) -> "Episode":
        """A copy is only looked at. Most environments would copy themselves by starting anew, and slowly."""
        return replace(self, env=None, closing=None, seen=[*self.seen], totals=[*self.totals], infos=[*self.infos])


class _Seat:
    """One agent's records. After the environment's own fields come the mask, whose turn it is, and the seat."""

    def __init__(
        self, env: Environment, agent: object, first_mask: object, *, masked: bool, in_turns: bool, with_seat: bool
    ):
        self._observation, self.action = (
            ObservationSpace(env.observation_space(agent)),
            ActionSpace(env.action_space(agent), first_mask),
        )
        flags = len(self.action.all_legal)
        self.masked, self._in_turns, self._with_seat = bool(flags) and (masked or in_turns), in_turns, with_seat
        added = [(MASK, numbers(flags))] * self.masked + [("to_move", bool)] * in_turns + [("seat", int)] * with_seat
        self.observation = record("Observation", self._observation.fields + added)
        self.shapes = dict(zip(self.observation._fields, self._observation.shapes, strict=False))
        self.buttons = record("Action", self.action.fields)
        self.remark = ", and ".join(self._observation.remarks + self.action.remarks)

    def see(self, observation: object, info: object, seat: int, to_move: bool) -> Seen:
        """A seat that waits has one legal member in each choice, so it learns nothing from choosing it."""
        values = self._observation.blank() if observation is None else self._observation.read(observation)
        if self.masked:
            values.append(self.action.legal(_mask(observation, info)) if to_move else self.action.first_legal)
        return self.observation._make(values + [to_move] * self._in_turns + [seat] * self._with_seat)

    def act(self, controls: Sequence[object], seen: Seen) -> object:
        return self.action.build(controls, getattr(seen, MASK) if self.masked else ())


def _close(envs: list[Environment]) -> None:
    while envs:
        getattr(envs.pop(), "close", lambda: None)()


def _mask(observation: object, info: object) -> object:
    for holder in (observation, info):
        if isinstance(holder, Mapping) and holder.get(MASK) is not None:
            return holder[MASK]
    return None


class _Rules:
    """The game's functions. An environment is used again once its match is over, as making one can be slow."""

    def __init__(self, make: Callable[[], Environment], winner: Winner | None):
        self._make, self._winner, env = make, winner, make()
        self._begin_spares()
        if not hasattr(env, "possible_agents"):
            raise UserError(
                f"from_pettingzoo needs a Parallel or an AEC environment, and the function gave {env!r:.60}."
            )
        self.agents, self.in_turns = list(env.possible_agents), hasattr(env, "agent_iter")
        self._spare += [env, other := make()]
        rules = getattr(env, "unwrapped", env)
        self.rules_file = getattr(getattr(getattr(rules, "step", None), "__code__", None), "co_filename", None)
        if rules is getattr(other, "unwrapped", other):
            raise UserError("from_pettingzoo's function must make a new environment each time, as many play at once.")
        if len(self.agents) != 2:
            listed = ", ".join(map(str, self.agents[:6]))
            raise UserError(
                f"evoduel plays games of two agents, and this environment has {len(self.agents)}: {listed}."
            )
        first, second = ((env.observation_space(agent), env.action_space(agent)) for agent in self.agents)
        self.seats_differ, started = first != second, env.reset(seed=0)
        if self.in_turns:
            started = {agent: env.observe(agent) for agent in env.agents}, env.infos
        elif not (
            isinstance(started, tuple | list) and [isinstance(each, Mapping) for each in started] == [True, True]
        ):
            raise UserError(
                f"The environment's `reset` must return two dicts by agent, (observations, infos), not {started!r:.80}."
            )
        masks = [_mask(*(each.get(agent) for each in started)) for agent in self.agents]
        masked = self.in_turns or any(mask is not None for mask in masks)
        if not self.seats_differ and masks[0] is None:
            masks.reverse()
        seats = [
            _Seat(env, agent, mask, masked=masked, in_turns=self.in_turns, with_seat=not self.seats_differ)
            for agent, mask in zip(self.agents[: 1 + self.seats_differ], masks, strict=False)
        ]
        self.seats = seats[0], seats[-1]

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_spare": []}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._begin_spares()

    def _begin_spares(self) -> None:
        self._spare: list[Environment] = []
        weakref.finalize(self, _close, self._spare)

    def start(self, _: object, seed: int) -> Episode:
        episode = Episode(self._spare.pop() if self._spare else self._make())
        episode.closing = weakref.finalize(episode, _close, [episode.env])
        started = episode.env.reset(seed=seed)
        if self.in_turns:
            self._look_in_turns(episode, episode.env.agents)
        else:
            self._look(episode, *started)
        return episode

    def step(self, _: object, episode: Episode, *controls: Sequence[object]) -> Episode:
        if episode.outcome:  # A resumed match is played again, and may end sooner if the environment ignores its seed.
            return episode
        if episode.env is None:
            raise UserError("A copy of a match cannot be played on, as it has no environment of its own")
        if (self._take_turn if self.in_turns else self._act_together)(episode, controls):
            (first, second), infos = episode.totals, episode.infos
            ending = Ending((first, second), (infos[0], infos[1]), episode.truncated, episode.last_rewards)
            episode.outcome = outcome_of(ending, self._winner)
            self._spare.append(episode.env)
            episode.env = None
            assert episode.closing
            episode.closing.detach()
        return episode

    def reward(self, _: object, episode: Episode, seat: int) -> float:
        has_bonus = episode.outcome and not follows_totals(self._winner)
        return episode.totals[seat] + (win_bonus(episode.outcome)[seat] if has_bonus else 0)

    def _act_together(self, episode: Episode, controls: tuple[Sequence[object], ...]) -> bool:
        """Play a step of a Parallel environment, and return whether the match is over."""
        env, live = episode.env, episode.env.agents
        seats = zip(self.agents, self.seats, controls, episode.seen, strict=True)
        actions = {agent: own.act(given, seen) for agent, own, given, seen in seats if agent in live}
        observations, rewards, terminations, truncations, infos = env.step(actions)
        over = all(terminations.get(agent) or truncations.get(agent) for agent in env.agents)
        self._count(episode, rewards, terminations, truncations if over else {})
        self._look(episode, observations, infos)
        return over

    def _take_turn(self, episode: Episode, controls: tuple[Sequence[object], ...]) -> bool:
        """Play a move of an AEC environment, and return whether the match is over."""
        env, seat = episode.env, episode.mover
        env.step(self.seats[seat].act(controls[seat], episode.seen[seat]))
        # Each is read once, as the way through an environment's wrappers is slow.
        live, terminations, truncations = env.agents, env.terminations, env.truncations
        finished = [agent for agent in live if terminations[agent] or truncations[agent]]
        over = len(finished) == len(live)
        self._count(episode, env.rewards, terminations, truncations if over else {})
        if not over and finished and env.agent_selection in finished:
            episode.infos[self.agents.index(finished[0])] = env.infos[finished[0]]
            env.step(None)  # An agent that has finished leaves with this, and the other one plays on.
            live = env.agents
        self._look_in_turns(episode, live, over)
        return over

    def _count(
        self, episode: Episode, rewards: Mapping[object, float], terminations: ByAgent, truncations: ByAgent
    ) -> None:
        episode.last_rewards = float(rewards.get(self.agents[0], 0)), float(rewards.get(self.agents[1], 0))
        for seat, agent in enumerate(self.agents):
            if not math.isfinite(reward := episode.last_rewards[seat]):
                raise UserError(f"The environment's reward for {agent!r} is {reward}, and it must be a finite number")
            episode.totals[seat] += reward
            episode.truncated |= bool(truncations.get(agent) and not terminations.get(agent))

    def _look(self, episode: Episode, observations: ByAgent, infos: ByAgent, mover: object = None) -> None:
        """An agent that is absent keeps what it saw last."""
        for seat, (agent, own) in enumerate(zip(self.agents, self.seats, strict=True)):
            episode.infos[seat] = info = infos.get(agent, episode.infos[seat])
            if agent in observations or episode.seen[seat] is None:
                episode.seen[seat] = own.see(observations.get(agent), info, seat, agent == mover or not self.in_turns)

    def _look_in_turns(self, episode: Episode, live: list[object], over: bool = False) -> None:
        env = episode.env
        mover = None if over else env.agent_selection
        episode.mover = 0 if over else self.agents.index(mover)
        self._look(episode, {agent: env.observe(agent) for agent in live}, env.infos, mover)


def _remark(by_seat: list[str]) -> str:
    places = ["For the environment"] if len(by_seat) == 1 else ["For the environment in seat 0", "In seat 1"]
    return " ".join(f"{place}, {text}." for place, text in zip(places, by_seat, strict=True) if text)


def from_pettingzoo(
    make: Callable[[], Environment], *, name: str, winner: Winner | None = None, version: int = 1
) -> OutsideGame:
    """Return the game for a two-agent PettingZoo environment, Parallel or AEC. Each call of `make` gives a new one.

    The first of its `possible_agents` has the first seat. The higher total reward wins, unless `winner` is given:
    a function from an `Ending` to FIRST_WINS, SECOND_WINS or DRAW.
    """
    if not callable(make):
        raise UserError("from_pettingzoo needs a function that makes the environment, such as lambda: MyEnv().")
    check_winner(winner)
    own = _Rules(make, winner)
    first, second = own.seats
    return OutsideGame(
        name=name,
        version=version,
        state=Episode,
        observation=(first.observation, second.observation) if own.seats_differ else first.observation,
        buttons=(first.buttons, second.buttons) if own.seats_differ else first.buttons,
        start=own.start,
        step=own.step,
        observe=lambda rules, episode, seat: episode.seen[seat],
        outcome=lambda rules, episode: episode.outcome,
        reward=own.reward,
        margin=lambda rules, episode: episode.totals[0] - episode.totals[1],
        legal=MASK if first.masked or second.masked else None,
        # Networks that were stored before masks covered buttons have no inputs for them.
        unseen=(MASK,) * all(seat.action.masks_buttons and not any(seat.action.first_legal) for seat in own.seats),
        remark=_remark([seat.remark for seat in own.seats[: 1 + own.seats_differ]]),
        shapes=(first.shapes, second.shapes),
        symmetric=False,
        training_defaults=_DEFAULTS,
        rules_file=own.rules_file,
        to_move=(lambda rules, episode: episode.mover) if own.in_turns else None,
        truncated=lambda rules, episode: episode.truncated,
    )
