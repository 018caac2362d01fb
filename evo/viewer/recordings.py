"""From replay files to timelines."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from evo.engine.tracing import unpacked
from evo.loading.named import NamedPlayer
from evo.loading.players import PlayerLike, load_players, shipped_players, with_engine
from evo.players.bots import built_in_bots
from evo.progress import Progress
from evo.store.documents import DamagedFile, well_formed
from evo.store.games import GameLike
from evo.store.players import player_hash, read_player
from evo.store.replays import SUFFIX, RecordedSeat, Replay, read_replay, state_hash
from evo.viewer.playlists import AnyTimeline, Move, save, timeline_of
from evo.viewer.timeline import Occupant
from sims.controls import Control, Kind
from sims.errors import UserError, notice
from sims.game import PLAYING, Game, RealTimeGame


class Recordings:
    """One replay file, or a folder of them."""

    endless = False

    def __init__(
        self, path: Path, players: Sequence[PlayerLike], game: GameLike, record: Path | None, engine: str | None = None
    ):
        self.paths = sorted(path.glob(f"*{SUFFIX}")) if path.is_dir() else [path]
        if not self.paths:
            raise UserError(f"'{path}' holds no {SUFFIX} file. `evoduel eval PLAYER --record DIR` writes some.")
        self.number, self.as_recorded = 0, True
        self._players, self._game, self._record, self._engine = players, game, record, engine
        self._checked_players = False

    def game(self) -> Game:
        path = self.paths[self.number]
        return _game_of(path, read_replay(path), self._game)

    def files(self) -> list[Path]:
        """Return the files that it reads, which no output may replace."""
        game = self.game()
        return [*self.paths, *load_players(self._players, game, game.rule_values).files]

    def match(self) -> AnyTimeline:
        path = self.paths[self.number]
        replay = read_replay(path)
        game = with_engine(_game_of(path, replay, self._game), self._engine)
        if replay.game.edited(game):
            notice(f"The game {game.name} has changed since '{path}' was saved.")
        given = load_players(self._players, game, game.rule_values).players
        if given and not self._checked_players and not {e.identity for e in given} & {s.identity for s in replay.seats}:
            raise UserError(
                f"'{given[0].name}' did not play in '{path}', which is {replay.seats[0].name} against "
                f"{replay.seats[1].name}. If a run has trained on since, give RUN@all."
            )
        self._checked_players = True
        with well_formed(path):
            sides = [_side(seat, game, given) for seat in replay.seats]
        timeline = timeline_of(game, sides, replay.seed, _script(path, replay, game))
        timeline.title = path.name
        if not _plays_as_recorded(timeline, replay):
            self.as_recorded = False
            timeline.warning = "This match no longer ends as recorded"
            notice(f"'{path}' no longer ends as recorded: {_difference(timeline, replay)}. The game has changed since.")
        return timeline

    def go_on(self) -> None:
        self.number = (self.number + 1) % len(self.paths)

    def swap_sides(self) -> None:
        pass

    def finish(self, timeline: AnyTimeline) -> None:
        pass

    def score_line(self) -> str:
        return ""

    def save(self, timeline: AnyTimeline) -> Path:
        return save(self._record, self.paths[self.number].stem[:160] + "-taken-over" * bool(timeline.people), timeline)


def _game_of(path: Path, replay: Replay, given: GameLike) -> Game:
    game = replay.game.load(str(path), given, edits=True)
    with well_formed(path):
        return game.with_rules({name: value for name, value in replay.game.rules.items() if name in game.rule_values})


def _side(seat: RecordedSeat, game: Game, given: Sequence[NamedPlayer]) -> Occupant:
    """Return who sat there, among the players given and those that come with evoduel. A replay opens no file."""
    player = next((named.player for named in given if named.identity == seat.identity), None)
    if player is None and seat.identity.startswith("bot:"):
        player = built_in_bots(game).get(seat.identity.removeprefix("bot:"))
    if player is None:
        shipped = (saved for saved in map(read_player, shipped_players().values()) if saved.game.name == game.name)
        player = next((saved.player for saved in shipped if player_hash(saved.player) == seat.identity), None)
    if player is None:
        return Occupant(replace(seat, name="a person") if seat.name == "you" else seat)
    return Occupant(seat, seat.handicapped(player))


def _script(path: Path, replay: Replay, game: Game) -> list[Move]:
    if (replay.actions.ndim > 1) != isinstance(game, RealTimeGame):
        raise DamagedFile(path, f"its actions are not those of {game.name}")
    if not isinstance(game, RealTimeGame):
        return list(replay.actions.tolist())
    numbers = unpacked(replay.actions, game)
    if numbers.shape[2] != max(map(len, game.controls)) or not all(
        _are_values(control, numbers[:, seat, at])
        for seat, controls in enumerate(game.controls)
        for at, control in enumerate(controls.fields)
    ):
        raise UserError(f"'{path}' holds controls that {game.name} does not have. The game has changed, or the file.")
    return list(numbers)


def _are_values(control: Control, numbers: np.ndarray) -> bool:
    if control.kind is Kind.AXIS:
        return bool((np.abs(numbers) <= 1).all())
    return bool(np.isin(numbers, range(len(control.members) or 2)).all())


def _plays_as_recorded(timeline: AnyTimeline, replay: Replay) -> bool:
    steps = len(replay.actions)
    illegal_move = () if timeline.real_time else (UserError,)
    with Progress("Replaying") as progress, contextlib.suppress(*illegal_move):
        while timeline.steps < steps and not timeline.over:
            timeline.advance()
            progress.update(timeline.steps / steps)
    timeline.cut_short = timeline.outcome == PLAYING
    ending = timeline.steps, timeline.outcome, state_hash(timeline.final_words())
    return ending == (steps, replay.outcome, replay.final_hash)


def _difference(timeline: AnyTimeline, replay: Replay) -> str:
    def told(outcome: int, steps: int) -> str:
        first, second = (seat.name for seat in replay.seats)
        return f"{('no result', f'a win for {first}', f'a win for {second}', 'a draw')[outcome]} after {steps} steps"

    was, now = told(replay.outcome, len(replay.actions)), told(timeline.outcome, timeline.steps)
    return f"it was {was}, and " + ("still is, but in another final state" if was == now else f"now it is {now}")
