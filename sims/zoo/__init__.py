"""Every game as a PettingZoo environment, and against a fixed opponent as a Gymnasium one. See docs/pettingzoo.md."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sims.board import BoardGame
from sims.catalog import DEFAULT_GAME, load_game
from sims.contract import Action, Seen
from sims.errors import UserError, choose, import_extra
from sims.game import Game, RealTimeGame

__all__ = ["env", "gym_env", "parallel_env"]


def parallel_env(
    game: str | Path | Game = DEFAULT_GAME, *, rules: Mapping[str, object] | None = None, render_mode: str | None = None
) -> Any:
    """A real-time game through PettingZoo's Parallel API."""
    adapter = _adapter(game, rules, render_mode)
    if not isinstance(adapter.game, RealTimeGame):
        raise UserError(f"The players of {adapter.game.name} take turns, so use sims.zoo.env.")
    return import_extra("sims.zoo.petting", "zoo").SimultaneousEnv(adapter)


def env(
    game: str | Path | Game = DEFAULT_GAME, *, rules: Mapping[str, object] | None = None, render_mode: str | None = None
) -> Any:
    """Any game through PettingZoo's AEC API."""
    return import_extra("sims.zoo.petting", "zoo").in_turns(_adapter(game, rules, render_mode))


def gym_env(
    game: str | Path | Game | None = None,
    opponent: Callable[[Seen], Action] | None = None,
    *,
    seat: int | None = None,
    rules: Mapping[str, object] | None = None,
    render_mode: str | None = None,
) -> Any:
    """A Gymnasium environment in which `opponent` has the other seat. With no `seat`, each match draws one.

    `opponent` takes an observation, or on a board the `BoardMatch`, and returns an action. If it has a method
    `reset(seed, seat)`, that is called before each match. `evo.policy(PLAYER)` makes one, and knows its game.
    """
    if not callable(opponent):
        raise UserError(
            'The opponent must be callable. Any player becomes so with evo.policy, as evo.policy("random").'
        )
    if seat not in (None, 0, 1):
        raise UserError(f"seat must be 0, 1 or None, not {seat!r}.")
    its_game = getattr(opponent, "game", None)
    adapter = _adapter(game or its_game or DEFAULT_GAME, rules, render_mode)
    if isinstance(its_game, Game) and its_game.name != adapter.game.name:
        raise UserError(
            f"The opponent plays {its_game.name}, not {adapter.game.name}. Give evo.policy the same `game`."
        )
    return import_extra("sims.zoo.solo", "zoo").SoloEnv(adapter, opponent, seat)


def _adapter(game: str | Path | Game, rules: Mapping[str, object] | None, render_mode: str | None) -> Any:
    adapters, chosen = import_extra("sims.zoo.adapters", "zoo"), load_game(game)
    mode = render_mode and choose("render mode", render_mode, adapters.RENDER_MODES)
    if isinstance(chosen, BoardGame):
        return adapters.BoardAdapter(
            chosen.with_rules({"opening": 0} if chosen.encode else {}).with_rules(rules or {}), mode
        )
    return adapters.RealTimeAdapter(chosen.with_rules(rules or {}), mode)
