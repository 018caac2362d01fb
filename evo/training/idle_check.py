"""The notice for a champion that cannot beat an opponent who does nothing."""

import logging

import numpy as np

from evo.engine.arena import Arena
from evo.players.bots import Baseline
from evo.rng import Rng
from evo.store.commands import game_flag
from evo.training.run_state import RunState
from sims.errors import UserError, command, logger, notice
from sims.game import RealTimeGame

_BATCHES, _PAIRS = 4, 8


def warn_if_passive(run_state: RunState) -> None:
    """Say so if the champion wins at most half of its matches against `idle`, or hardly any in one seat."""
    arena, run = run_state.context.arena, run_state.run
    if not isinstance(game := arena.game, RealTimeGame) or not logger.isEnabledFor(logging.WARNING):
        return
    try:
        wins = _wins(arena, run_state)
    except UserError as error:  # The run is saved, and the game may never have been meant to be left alone.
        return notice(f"The champion could not be tried against idle. {error}")
    weakest = int(wins.sum(axis=0).argmin())
    if wins.mean() <= 0.5:
        found = f": it won {wins.sum()} of {wins.size} matches"
    elif wins[:, weakest].mean() <= 0.25:
        found = f", in the {('first', 'second')[weakest]} seat: it won {wins[:, weakest].sum()} of {len(wins)} matches"
    else:
        return
    advice = f"Train it further:\n  {run.resume_command} --minutes 10"
    if run.method != "ppo":
        anew = command("train", "--method", "ppo", *game_flag(game) or ["--game", game.name])
        advice += f"\nor use ppo, which explores more and counts a draw as a cost:\n  {anew}"
    notice(
        f"The champion cannot beat idle, which does nothing{found}. {advice}\n"
        "If wins stay rare, give the game a `reward` for coming close, or `practice` starts (docs/own-game.md)."
    )


def _wins(arena: Arena, run_state: RunState) -> np.ndarray:
    """Return who won, with the shape (pairs, 2). A clear case ends after one batch, as the game may be slow."""
    wins = np.zeros((0, 2), bool)
    for seeds in Rng(0, "idle check").seeds(_BATCHES, _PAIRS):
        scores = arena.play([run_state.champion.player], [Baseline(random=False)], seeds).scores[0, 0]
        wins = np.concatenate([wins, scores == 1])
        if abs(wins.mean() - 0.5) >= 0.375:
            break
    return wins
