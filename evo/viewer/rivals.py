"""Whom a person meets in the next match: the next member of a cast, at a level that follows the person's results."""

import os
from dataclasses import replace
from pathlib import Path

from evo.loading.levels import levels_of, next_level
from evo.loading.named import NamedPlayer
from evo.loading.players import CAST_FOLDER, PlayerLike, shipped_players, single
from evo.loading.specs import exists, parse, without_options
from evo.players.handicap import unhandicapped
from evo.store.layout import is_run
from evo.viewer.timeline import Occupant
from sims.errors import UserError, notice
from sims.game import Game

FIRST_LEVEL = 3


def members_of(player: PlayerLike) -> list[PlayerLike]:
    """Return the cast that a folder holds, or that ships as `cast`, each with the same options. Or else `player`."""
    if not isinstance(player, str | os.PathLike):
        return [player]
    spec = parse(os.fspath(player))
    folder, options = Path(spec.source), spec.text[len(without_options(spec.text)) :]
    if spec.source.lower() == CAST_FOLDER and not exists(spec.source):
        return [name + options for name in shipped_players() if name.startswith(f"{CAST_FOLDER}/")] or [player]
    folder = folder / CAST_FOLDER if is_run(folder) else folder
    paths = sorted(folder.glob("*.safetensors")) if spec.version is None and exists(spec.source) else []
    return [f"{path}{options}" for path in paths] or [single(player)]


class Rivals:
    """The players take turns. With a `share`, their level moves so that the person's mean score is about that."""

    def __init__(self, players: list[NamedPlayer], game: Game, share: float | None):
        if share is not None and not 0 < share < 1:
            raise UserError(f"--adapt takes the share of matches that you want to win, between 0 and 1, not {share}.")
        self._players, self._game, self._share, self._played = players, game, share, 0
        self._level = float(players[0].level or FIRST_LEVEL)
        for named in players if share else ():  # now, so that the window never waits for it
            levels_of(unhandicapped(named.player), game, None)

    def hear(self, score: float) -> None:
        """Take in the person's score in a match."""
        self._played += 1
        if self._share:
            self._level = next_level(self._level, score, self._share)

    def side(self) -> Occupant:
        named = self._players[self._played % len(self._players)]
        if self._share:
            level, player = int(self._level + 0.5), unhandicapped(named.player)
            eased = levels_of(player, self._game, None)[level - 1].applied(player, self._game)
            named = replace(named, name=f"{without_options(named.name)}:level={level}", player=eased)
        if self._share or self._players[1:]:
            notice(f"Your opponent is {named.name}.")
        return Occupant.of(named)
