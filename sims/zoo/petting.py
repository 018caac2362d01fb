"""The PettingZoo environments."""

from typing import Any

from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import parallel_to_aec

from sims.contract import Action, Seen
from sims.errors import UserError
from sims.zoo.actions import Space
from sims.zoo.adapters import BoardAdapter, RealTimeAdapter

AGENTS = ("player_0", "player_1")

ByAgent = dict[str, Any]


class _TwoAgents:
    """What both of PettingZoo's APIs ask for."""

    def __init__(self, adapter: Any):
        self.adapter, self.metadata, self.render_mode = adapter, adapter.metadata, adapter.render_mode
        self.possible_agents = list(AGENTS)
        self.observation_spaces = {agent: adapter.observation_space(seat) for seat, agent in enumerate(AGENTS)}
        self.action_spaces = {agent: adapter.action_space(seat) for seat, agent in enumerate(AGENTS)}

    def observation_space(self, agent: str) -> Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        return self.action_spaces[agent]

    def render(self) -> str | None:
        return self.adapter.render()

    def close(self) -> None:
        """There is nothing to release."""

    def _rewards(self) -> dict[str, float]:
        return {agent: self.adapter.reward(seat) for seat, agent in enumerate(AGENTS)}


class SimultaneousEnv(_TwoAgents, ParallelEnv):
    def reset(self, seed: int | None = None, options: object = None) -> tuple[ByAgent, ByAgent]:
        self.adapter.begin(seed)
        self.agents = list(AGENTS)
        return self._observations(), _no_infos()

    def step(self, actions: dict[str, Action]) -> tuple[ByAgent, ...]:
        if not self.adapter.over and set(actions) != set(AGENTS):
            raise UserError(f"Give an action for each of {' and '.join(AGENTS)}.")
        self.adapter.step(*map(actions.get, AGENTS))
        over = self.adapter.over
        self.agents = [] if over else self.agents
        ends = dict.fromkeys(AGENTS, over), dict.fromkeys(AGENTS, False)
        return self._observations(), self._rewards(), *ends, _no_infos()

    def _observations(self) -> ByAgent:
        return {agent: self.adapter.observe(seat) for seat, agent in enumerate(AGENTS)}


class BoardEnv(_TwoAgents, AECEnv):
    def reset(self, seed: int | None = None, options: object = None) -> None:
        self.adapter.begin(seed)
        self.agents, self.infos, self.truncations = list(AGENTS), _no_infos(), dict.fromkeys(AGENTS, False)
        self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0)
        self._publish()

    def observe(self, agent: str) -> Seen:
        return self.adapter.observe(AGENTS.index(agent))

    def step(self, action: Action) -> None:
        if self.adapter.over and self.agents:
            self._was_dead_step(action)
        else:
            self.adapter.play(action)
            self._publish()
            self._accumulate_rewards()

    def _publish(self) -> None:
        self.rewards, self.terminations = self._rewards(), dict.fromkeys(AGENTS, self.adapter.over)
        self.agent_selection = AGENTS[self.adapter.match.seat]


def in_turns(adapter: RealTimeAdapter | BoardAdapter) -> AECEnv:
    return BoardEnv(adapter) if isinstance(adapter, BoardAdapter) else parallel_to_aec(SimultaneousEnv(adapter))


def _no_infos() -> ByAgent:
    return {agent: {} for agent in AGENTS}
