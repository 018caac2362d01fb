"""The viewer's three entry points."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evo.evaluation.recording import check_folder
from evo.loading.players import GameLike, is_run_spelling, listed, load_players, single
from evo.progress import Progress
from evo.store.files import check_writable
from evo.store.runs import open_run
from evo.viewer.board import BoardTimeline
from evo.viewer.playback import SPEEDS, Playback, first_brain
from evo.viewer.playlists import Playlist, Score, Series
from evo.viewer.recordings import Recordings
from evo.viewer.table import write_table
from evo.viewer.terminal import show_in_terminal
from evo.viewer.timeline import Side, Timeline
from sims.errors import UserError, import_extra, notice
from sims.game import MAX_MATCH_STEPS, Game, RealTimeGame

Place = str | Path | None


def watch(
    first: Any, second: Any = None, *, seed: int = 0, match: int = 0, out: Place = None, brain: bool | None = None,
    speed: float = 1.0, record: Place = None, terminal: bool = False, game: GameLike = None,
    rules: Mapping[str, Any] | None = None,
) -> Score:  # fmt: skip
    """Show the matches of `evaluate(first, second, seed=seed)` from number `match` on, or write that one to `out`.

    A run alone is followed as it trains, its newest version against the one before. Any other player alone meets
    itself. `out` is a .gif or a .csv file. `brain` is on by default in a window and off in a GIF. `record` is a folder
    for a replay of every match that is seen to its end. `terminal` prints a board game in place of opening a window.
    """
    destination = _Destination(out, brain, speed, terminal)
    chosen, players = load_players([single(first), single(first if second is None else second)], game, rules)
    sides = [Side.of(named) for named in players]
    follows = second is None and is_run_spelling(first, chosen)
    source = _newest_two(Path(first), chosen) if follows else lambda: sides
    series = Series(chosen, source, seed, match, record)
    destination.show(series, chosen)
    return series.score


def play(
    player: Any = None, *, second: bool = False, seed: int = 0, brain: bool = False, speed: float = 1.0,
    record: Place = None, terminal: bool = False, learn: bool = False, game: GameLike = None,
    rules: Mapping[str, Any] | None = None,
) -> Score:  # fmt: skip
    """Let a person play against `player`, or two people against each other. `second` takes the second seat.

    With `learn`, `player` is a matchbox run, which learns from each game and is saved. A board game starts from
    its initial position unless `rules` sets `opening`, and is played in the terminal if there can be no window.
    The rest is as in `watch`.
    """
    destination = _Destination(None, brain, speed, terminal)
    chosen, players = load_players([] if player is None else [single(player)], game, rules)
    if not isinstance(chosen, RealTimeGame) and "opening" not in map(str.lower, rules or {}):
        chosen = chosen.with_rules({"opening": 0})
    sides = [Side.of_person(), Side.of(players[0])] if players else [Side.of_person(f"player {n}") for n in (1, 2)]
    finished = _learner(player, chosen, sides) if learn else lambda timeline: None
    series = Series(chosen, lambda: sides, seed, int(second), record, finished)
    destination.show(series, chosen, person=True)
    return series.score


def replay(
    path: str | Path, *, player: Any = None, out: Place = None, brain: bool | None = None, speed: float = 1.0,
    record: Place = None, terminal: bool = False, game: GameLike = None,
) -> bool:  # fmt: skip
    """Show a replay file, or a folder of them. Returns whether all that was shown still ends as recorded.

    `player`, one or a list, is who played: a network's brain can then be shown, and it plays on after a takeover.
    `record` is where the window saves to. The rest is as in `watch`.
    """
    destination = _Destination(out, brain, speed, terminal)
    players = listed(player)
    if record is not None:
        check_folder(Path(record))
    recordings = Recordings(Path(path), players, game, None if record is None else Path(record))
    if out is not None and len(recordings.paths) > 1:
        raise UserError(f"--out takes one replay, and '{path}' holds many. Name one, such as '{recordings.paths[0]}'.")
    destination.show(recordings, recordings.game())
    return recordings.as_recorded


def _newest_two(folder: Path, game: Game) -> Callable[[], Sequence[Side]]:
    """Return a function that loads a run's two newest versions. It takes no lock, so the run never waits for it."""

    def sides() -> list[Side]:
        newest = open_run(folder).versions - 1
        specs = [f"{folder}@{version}" for version in (newest, max(newest - 1, 0))]
        return [Side.of(named) for named in load_players(specs, game, game.rule_values).players]

    return sides


def _learner(player: Any, game: Game, sides: list[Side]) -> Callable[[Timeline], None]:
    if not is_run_spelling(player, game) or open_run(player).method != "matchbox":
        raise UserError("--learn needs the folder of a matchbox run: evoduel train --method matchbox --game hexapawn")

    from evo.training.human_games import teach

    def after_game(timeline: Timeline) -> None:
        assert isinstance(timeline, BoardTimeline)
        teach(player, timeline.duel, 1 - timeline.people[0])
        sides[1] = Side.of(load_players([player], game, game.rule_values).players[0])

    return after_game


@dataclass(frozen=True)
class _Destination:
    """Where a playlist is shown: a file, the terminal or a window."""

    out: Place
    brain: bool | None
    speed: float
    terminal: bool

    def __post_init__(self) -> None:
        if not SPEEDS[0] <= self.speed <= SPEEDS[-1]:
            raise UserError(f"speed must be from {SPEEDS[0]:g} to {SPEEDS[-1]:g}, not {self.speed}.")
        if self.out is not None:
            if self.terminal:
                raise UserError("Give either --out or --terminal.")
            if Path(self.out).suffix.lower() not in (".gif", ".csv"):
                raise UserError(f"--out takes a .gif or a .csv file, not '{self.out}'. For replays, use --record DIR.")
            check_writable(Path(self.out))

    def show(self, playlist: Playlist, game: Game, person: bool = False) -> None:
        if self.out is not None:
            return self._write(Path(self.out), playlist)
        on_board = not isinstance(game, RealTimeGame)
        if self.terminal and not on_board:
            raise UserError(f"--terminal is for board games, and {game.name} is a real-time game.")
        if not self.terminal:
            try:
                _check_display(person, on_board)
            except UserError:
                if not (person and on_board):
                    raise
                notice("A window needs a display and evoduel[viewer], so the game is played here.")
            else:
                from evo.viewer import window

                return window.show(Playback(playlist, self.speed, self.brain is not False))
        show_in_terminal(playlist)

    def _write(self, path: Path, playlist: Playlist) -> None:
        if gif := path.suffix.lower() == ".gif":
            _import_pygame()
        timeline = playlist.match()
        brain = first_brain(timeline, playlist.number % 2) if self.brain else None
        if gif and self.brain and brain is None:
            hint = "Leave it out." if playlist.endless else "Give the one that played with --player."
            raise UserError(f"--brain needs a network, and none is at hand. {hint}")
        with Progress("Playing") as progress:
            while not timeline.over:
                timeline.advance()
                progress.update(timeline.steps / getattr(timeline.game, "longest", MAX_MATCH_STEPS))
        if gif:
            from evo.viewer.drawing.gif import write_gif

            write_gif(path, timeline, brain, self.speed)
        else:
            write_table(path, timeline)
        playlist.finish(timeline)


def _import_pygame() -> None:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    import_extra("pygame", "viewer")


def _check_display(person: bool, on_board: bool) -> None:
    _import_pygame()
    from evo.viewer.window import has_display

    if has_display():
        return
    if person:
        raise UserError("There is no display to play on. Run this on a desktop, or over `ssh -X`.")
    other = ", or --terminal to print it" * on_board
    raise UserError(f"There is no display to open a window on. Add --out match.gif to write the match as a GIF{other}.")
