"""The viewer's three entry points."""

import json
import os
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from evo.evaluation.recording import check_folder
from evo.loading.players import PlayerLike, PlayersLike, Rules, is_run_spelling, listed, load_players, single
from evo.progress import Progress
from evo.store.games import GameLike
from evo.store.outputs import Output
from evo.store.runs import open_run
from evo.viewer.board import BoardTimeline
from evo.viewer.playback import SPEEDS, Playback, first_brain
from evo.viewer.playlists import AnyTimeline, Playlist, Score, Series
from evo.viewer.realtime import RealTimeTimeline
from evo.viewer.recordings import Recordings
from evo.viewer.rivals import Rivals, members_of
from evo.viewer.table import csv_of
from evo.viewer.terminal import show_in_terminal
from evo.viewer.timeline import Occupant
from sims.catalog import load_game
from sims.errors import UserError, import_extra, notice
from sims.game import MAX_MATCH_STEPS, Game, score_of
from sims.outside.scripts.game import PygameGame

_LONG_MATCH = 5000  # steps
_FRESH_SEEDS = 1_000_000  # few enough to be typed again

Target = str | Path | None


def watch(
    first: PlayerLike, second: PlayerLike | None = None, *, seed: int = 0, match: int = 0, out: Target = None,
    brain: bool | None = None, speed: float = 1.0, record: Target = None, terminal: bool = False, game: GameLike = None,
    rules: Rules = None, step: int | None = None, engine: str | None = None, force: bool = False,
) -> Score:  # fmt: skip
    """Show the matches of `evaluate(first, second, seed=seed)` from number `match` on, or write that one to `out`.

    A run alone is followed as it trains, its newest version against the one before. Any other player alone meets
    itself. `out` is a .gif, a .csv, or a .png of one `step` (default: the last). `brain` is on by default in a window
    and off in a file. `record` is a folder for a replay of every match that is seen to its end. `terminal` prints a
    game of turns in place of opening a window. `force` replaces a file that this command did not leave as it is.
    """
    destination = _Destination(out, brain, speed, terminal, step)
    loaded = load_players(
        [single(first), single(first if second is None else second)], _viewable(game), rules, engine=engine
    )
    output = None if out is None else Output(out, "watch", force=force, inputs=loaded.files)
    chosen, sides = loaded.game, [Occupant.of(named) for named in loaded.players]
    followed = _run_folder(first, chosen) if second is None else None
    source = _newest_two(followed, chosen) if followed else lambda: sides
    series = Series(chosen, source, seed, match, record, caption=lambda: _strength(followed) if followed else "")
    destination.show(series, chosen, output)
    return series.score


def play(
    player: PlayerLike | None = None, *, second: bool = False, seed: int | None = None, brain: bool = False,
    speed: float = 1.0, record: Target = None, terminal: bool = False, learn: bool = False, game: GameLike = None,
    rules: Rules = None, adapt: float | None = None, engine: str | None = None,
) -> Score:  # fmt: skip
    """Let a person play against `player`, or two people against each other. `second` takes the second seat.

    The members of a roster's folder, or of the shipped "cast", take turns. With `adapt`, the opponent's level moves
    after each match, so that the person wins about that share.
    With `learn`, `player` is a matchbox run, which learns from each game and is saved. A board game starts from
    its initial position unless `rules` sets `opening`, and is played in the terminal if there can be no window.
    Without a `seed`, a new one is drawn and shown. The rest is as in `watch`.
    """
    destination = _Destination(None, brain, speed, terminal)
    chosen, players = load_players([] if player is None else members_of(player), _viewable(game), rules, engine=engine)
    if adapt is not None and (learn or not players):
        raise UserError("--adapt needs a player whose level it can move, and does not go with --learn.")
    rivals = Rivals(players, chosen, adapt) if players else None
    if getattr(chosen, "encode", None) and "opening" not in map(str.lower, rules or {}):
        chosen = chosen.with_rules({"opening": 0})
    sides = [Occupant.of_person(), rivals.side()] if rivals else [Occupant.of_person(f"player {n}") for n in (1, 2)]

    def next_rival(timeline: AnyTimeline) -> None:
        if rivals and timeline.people:
            rivals.hear(score_of(timeline.outcome, timeline.people[0]))
            sides[1] = rivals.side()

    finished = _learner(_run_folder(player, chosen), chosen, sides) if learn else next_rival
    used = secrets.randbelow(_FRESH_SEEDS) if seed is None else seed
    series = Series(chosen, lambda: sides, used, int(second), record, finished)
    destination.show(series, chosen, person=True)
    if seed is None:
        notice(f"To play these matches again, add --seed {used}.")
    return series.score


def replay(
    path: str | Path, *, player: PlayersLike = None, out: Target = None, brain: bool | None = None, speed: float = 1.0,
    record: Target = None, terminal: bool = False, game: GameLike = None, step: int | None = None,
    engine: str | None = None, force: bool = False,
) -> bool:  # fmt: skip
    """Show a replay file, or a folder of them. Returns whether all that was shown still ends as recorded.

    `player`, one or a list, is who played: a network's brain can then be shown, and it plays on after a takeover.
    `record` is where the window saves to. The rest is as in `watch`.
    """
    destination = _Destination(out, brain, speed, terminal, step)
    players = listed(player)
    if record is not None:
        check_folder(Path(record))
    recordings = Recordings(Path(path), players, _viewable(game), None if record is None else Path(record), engine)
    if out is not None and len(recordings.paths) > 1:
        raise UserError(f"--out takes one replay, and '{path}' holds many. Name one, such as '{recordings.paths[0]}'.")
    output = None if out is None else Output(out, "replay", force=force, inputs=recordings.files())
    destination.show(recordings, recordings.game(), output)
    return recordings.as_recorded


def _viewable(game: GameLike) -> Game | None:
    """Return the game, loaded. A program is refused here, as fitting a player to it would start it."""
    loaded = None if game is None else load_game(game)
    if loaded and not loaded.seeded:
        raise UserError(
            f"{loaded.name} runs in a program of its own, which evoduel's viewer cannot show. To see or play a "
            "player, put it into your game with `evoduel export`. `evoduel report` shows how it does."
        )
    return loaded


def _run_folder(player: PlayerLike | None, game: Game) -> Path | None:
    return Path(player) if isinstance(player, str | os.PathLike) and is_run_spelling(player, game) else None


def _newest_two(folder: Path, game: Game) -> Callable[[], Sequence[Occupant]]:
    """Return a function that loads a run's two newest versions. It takes no lock, so the run never waits for it."""

    def sides() -> list[Occupant]:
        newest = open_run(folder).versions - 1
        specs = [f"{folder}@{version}" for version in (newest, max(newest - 1, 0))]
        return [Occupant.of(named) for named in load_players(specs, game, game.rule_values).players]

    return sides


def _strength(folder: Path) -> str:
    """Return the newest version's scores against the baselines, if the run has measured them."""
    last = json.loads(b"".join(open_run(folder).metrics_log().splitlines()[-1:]) or "{}")
    scores = {name: last.get(f"against_{name}") for name in ("idle", "random")}
    return ", ".join(f"{score:.2f} against {name}" for name, score in scores.items() if isinstance(score, int | float))


def _learner(folder: Path | None, game: Game, sides: list[Occupant]) -> Callable[[AnyTimeline], None]:
    if folder is None or open_run(folder).method != "matchbox":
        raise UserError("--learn needs the folder of a matchbox run: evoduel train --method matchbox --game hexapawn")

    from evo.training.human_games import teach

    def after_game(timeline: AnyTimeline) -> None:
        assert isinstance(timeline, BoardTimeline)
        teach(folder, timeline.duel, 1 - timeline.people[0])
        sides[1] = Occupant.of(load_players([folder], game, game.rule_values).players[0])

    return after_game


@dataclass(frozen=True)
class _Destination:
    """Where a playlist is shown: a file, the terminal or a window."""

    out: Target
    brain: bool | None
    speed: float
    terminal: bool
    step: int | None = None

    def __post_init__(self) -> None:
        if not SPEEDS[0] <= self.speed <= SPEEDS[-1]:
            raise UserError(f"speed must be from {SPEEDS[0]:g} to {SPEEDS[-1]:g}, not {self.speed}.")
        if self.out is not None:
            if self.terminal:
                raise UserError("Give either --out or --terminal.")
            if self.suffix not in (".gif", ".png", ".csv"):
                raise UserError(
                    f"--out takes a .png, a .gif or a .csv file, not '{self.out}'. For replays, use --record DIR."
                )
        if self.step is not None and (self.suffix != ".png" or self.step < 0):
            raise UserError("--step, from 0 up, says which step to draw. Give it with --out FILE.png.")

    @property
    def suffix(self) -> str:
        return Path(self.out or "").suffix.lower()

    def show(self, playlist: Playlist, game: Game, output: Output | None = None, person: bool = False) -> None:
        if output:
            return self._write(output, playlist)
        has_moves = game.takes_turns and all(len(own) == 1 and own.fields[0].members for own in game.controls)
        if self.terminal and not has_moves:
            raise UserError(f"--terminal is for games in which a turn is one move, and {game.name} is not one.")
        if not self.terminal:
            try:
                _check_display(person, has_moves)
            except UserError:
                if not (person and has_moves):
                    raise
                notice("A window needs a display and evoduel[viewer], so the game is played here.")
            else:
                from evo.viewer import real_game, window

                if person and isinstance(game, PygameGame) and not self.brain:
                    return real_game.play(playlist, game, self.speed)
                return window.show(Playback(playlist, self.speed, self.brain is not False))
        show_in_terminal(playlist)

    def _write(self, output: Output, playlist: Playlist) -> None:
        if self.suffix != ".csv":
            _import_pygame()
        timeline = playlist.match()
        if self.suffix == ".csv":
            _play_on(timeline)
            output.write(csv_of(timeline))
        else:
            output.write(self._draw(timeline, playlist))
        if timeline.over:
            playlist.finish(timeline)

    def _draw(self, timeline: AnyTimeline, playlist: Playlist) -> bytes:
        from evo.viewer.drawing import images

        brain = first_brain(timeline, playlist.number % 2) if self.brain else None
        if self.brain and brain is None:
            hint = "Leave it out." if playlist.endless else "Give the one that played with --player."
            raise UserError(f"--brain needs a network, and none is at hand. {hint}")
        if self.suffix == ".gif":
            _play_on(timeline, images.most_gif_steps(timeline, self.speed) + 1)
            return images.gif_of(timeline, brain, self.speed)
        _play_on(timeline, self.step)
        if self.step is not None and self.step > timeline.steps:
            raise UserError(f"This match has {timeline.steps:,} steps, so there is no step {self.step:,}.")
        return images.png_of(timeline, brain, timeline.steps if self.step is None else self.step)


def _play_on(timeline: AnyTimeline, last_step: int | None = None) -> None:
    """Play to the end of the match, or to `last_step`."""
    most = getattr(timeline.game, "longest", MAX_MATCH_STEPS) + 1 if last_step is None else last_step
    with Progress("Playing") as progress:
        while not timeline.over and timeline.steps < most:
            timeline.advance()
            progress.update(timeline.steps / most)
            is_long = timeline.steps == _LONG_MATCH
            # In Python the arena is slow too, and `last_step` comes sooner than its limit.
            if is_long and isinstance(timeline, RealTimeTimeline) and (last_step is None or not timeline.holds_gil):
                timeline.check_ends(lambda _: progress.update(_LONG_MATCH / most, "a long match: looking for its end"))


def _import_pygame() -> None:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    import_extra("pygame", "viewer")


def _check_display(person: bool, has_moves: bool) -> None:
    _import_pygame()
    from evo.viewer.window import has_display

    if has_display():
        return
    if person:
        raise UserError("There is no display to play on. Run this on a desktop, or over `ssh -X`.")
    other = ", or --terminal to print it" * has_moves
    raise UserError(f"There is no display to open a window on. Add --out match.gif to write the match as a GIF{other}.")
