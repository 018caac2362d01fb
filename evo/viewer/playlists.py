"""Where matches come from: a series between two sides, or replay files."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

from evo.evaluation.recording import check_folder, title
from evo.evaluation.scores import MAX_MATCHES, start_of
from evo.store.replays import write_replay
from evo.viewer.board import BoardTimeline
from evo.viewer.realtime import RealTimeTimeline
from evo.viewer.timeline import Occupant
from sims.board import BoardGame
from sims.errors import notice
from sims.game import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, Game, RealTimeGame

DEFAULT_FOLDER = Path("replays")

AnyTimeline = RealTimeTimeline | BoardTimeline
Move: TypeAlias = Any  # an action of either kind of timeline


class Score(NamedTuple):
    """The results of the matches that were seen to their end, for the first-named player or the person."""

    wins: int
    draws: int
    losses: int


class Playlist(Protocol):
    number: int  # of the match that is on
    endless: bool  # whether one match follows another by itself, and the sides can be swapped

    def match(self) -> AnyTimeline: ...

    def go_on(self) -> None: ...

    def swap_sides(self) -> None: ...

    def finish(self, timeline: AnyTimeline) -> None:
        """Count a match that has been seen to its end."""

    def score_line(self) -> str: ...

    def save(self, timeline: AnyTimeline) -> Path: ...


def timeline_of(game: Game, sides: Sequence[Occupant], seed: int, script: Sequence[Move] = ()) -> AnyTimeline:
    if isinstance(game, RealTimeGame):
        return RealTimeTimeline(game, sides, seed, script)
    assert isinstance(game, BoardGame)
    return BoardTimeline(game, sides, seed, script)


class Series:
    """The matches of an evaluation, by their numbers. `sides` is asked before each, as a run may have moved on."""

    endless = True

    def __init__(
        self, game: Game, sides: Callable[[], Sequence[Occupant]], seed: int, number: int, record: str | Path | None,
        finished: Callable[[AnyTimeline], None] = lambda timeline: None, caption: Callable[[], str] = str,
    ):  # fmt: skip
        start_of(seed, number)  # A wrong one is refused before a window opens.
        self.game, self.sides, self.seed, self.number, self._finished = game, sides, seed, number, finished
        self._record = None if record is None else Path(record)
        self._caption = caption
        self._names: list[str] = []
        self._outcomes: dict[int, int] = {}
        self._keeps_seats = False
        if self._record:
            check_folder(self._record)

    def match(self) -> AnyTimeline:
        sides = self.sides()
        self._keeps_seats = any(side.person for side in sides)
        if (names := [side.name for side in sides]) != self._names and not self._keeps_seats:
            self._names, self._outcomes = names, {}
        timeline = timeline_of(self.game, sides[:: -1 if self.number % 2 else 1], start_of(self.seed, self.number))
        timeline.title = "  ·  ".join(filter(None, (self._caption(), f"seed {self.seed}, match {self.number}")))
        return timeline

    def go_on(self) -> None:
        self.number = (self.number + (2 if self._keeps_seats else 1)) % MAX_MATCHES

    def swap_sides(self) -> None:
        """A person gets a new start, as they would know the other hand and the dice of the old one."""
        if self._keeps_seats:
            self.go_on()
        self.number ^= 1

    def finish(self, timeline: AnyTimeline) -> None:
        self._outcomes[self.number] = timeline.outcome
        if self._record:
            self.save(timeline)
        self._finished(timeline)

    @property
    def score(self) -> Score:
        wins = sum(outcome == (FIRST_WINS, SECOND_WINS)[number % 2] for number, outcome in self._outcomes.items())
        draws = list(self._outcomes.values()).count(DRAW)
        return Score(wins, draws, len(self._outcomes) - wins - draws)

    def score_line(self) -> str:
        """Return the running score, in the order of the seats."""
        wins, draws, losses = self.score
        first, second = (losses, wins) if self.number % 2 else (wins, losses)
        return f"{first} : {second}" + f"  ({draws} drawn)" * bool(draws)

    def save(self, timeline: AnyTimeline) -> Path:
        names = [side.name for side in timeline.sides][:: -1 if self.number % 2 else 1]
        return save(self._record, title(names[0], names[1], self.seed, self.number), timeline)


def save(folder: Path | None, name: str, timeline: AnyTimeline) -> Path:
    path = write_replay(folder or DEFAULT_FOLDER, name + "-part" * (timeline.outcome == PLAYING), timeline.to_replay())
    notice(f"Saved {path}")
    return path
