"""The Gymnasium environment: one seat for the learner, and a fixed opponent in the other."""

from collections.abc import Callable
from typing import Any

import gymnasium

from sims.contract import Action, Seen
from sims.errors import UserError
from sims.zoo.adapters import BoardAdapter


class SoloEnv(gymnasium.Env[Seen, Action]):
    def __init__(self, adapter: Any, opponent: Callable[[Seen], Action], seat: int | None):
        self.adapter, self.metadata, self.render_mode = adapter, adapter.metadata, adapter.render_mode
        self.opponent = opponent.unshared() if hasattr(opponent, "unshared") else opponent
        first, second = ((adapter.observation_space(own), adapter.action_space(own)) for own in (0, 1))
        if seat is None and first != second:
            raise UserError(f"The seats of {adapter.game.name} have different spaces, so give seat=0 or seat=1.")
        self.observation_space, self.action_space = second if seat else first
        self._fixed_seat, self.seat = seat, seat or 0
        self._ended_unseen = False

    def reset(self, *, seed: int | None = None, options: object = None) -> tuple[Seen, dict[str, int]]:
        match_seed = self.adapter.begin(seed)
        super().reset(seed=None if seed is None else int(seed))
        self.seat = int(self.np_random.integers(2)) if self._fixed_seat is None else self._fixed_seat
        if hasattr(self.opponent, "reset"):
            self.opponent.reset(match_seed, 1 - self.seat)
        if isinstance(self.adapter, BoardAdapter):
            self._let_opponent_move()
            self._ended_unseen = self.adapter.over  # With turns in a row, the opponent may need no reply.
        return self.adapter.observe(self.seat), {"seat": self.seat}

    def step(self, action: Action) -> tuple[Seen, float, bool, bool, dict[str, int]]:
        adapter = self.adapter
        if isinstance(adapter, BoardAdapter):
            if not self._ended_unseen:
                adapter.play(action)
            self._ended_unseen = False
            self._let_opponent_move()
        else:
            reply = self.opponent(adapter.match.observe(1 - self.seat))
            adapter.step(*((reply, action) if self.seat else (action, reply)))
        return adapter.observe(self.seat), adapter.reward(self.seat), adapter.over, False, {"seat": self.seat}

    def render(self) -> str | None:
        return self.adapter.render()

    def _let_opponent_move(self) -> None:
        while not self.adapter.over and self.adapter.match.seat != self.seat:
            self.adapter.play(self.opponent(self.adapter.match))
