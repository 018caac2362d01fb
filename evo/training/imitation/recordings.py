"""From a folder of replays, or from another engine's CSV file, to the decisions that were made."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from evo.engine.tracing import unpacked
from evo.progress import Progress
from evo.store.documents import well_formed
from evo.store.logs import read_log
from evo.store.replays import SUFFIX, Replay, read_replay
from evo.training.demonstrations import Decisions
from sims.board import RESIGN, BoardGame
from sims.boardmatch import BoardMatch
from sims.errors import UserError, missing_path, notice
from sims.game import PLAYING, Game, RealTimeGame
from sims.python_match import PythonMatch
from sims.user_code import guard

MAX_DECISIONS = 300_000
_LEAST_SECONDS, _LEAST_TURNS = 30, 100

Decision = tuple[int, int, list[float], list[float]]  # the match, the seat, what it saw and what it did


def replay_paths(path: Path) -> list[Path]:
    """Return the replays at `path`, or none if it is some other file."""
    if not path.exists():
        raise missing_path("recording", path)
    if not path.is_dir():
        return [path] if path.suffix.lower() == SUFFIX else []
    if paths := sorted(each for each in path.iterdir() if each.suffix.lower() == SUFFIX and each.name[0] != "."):
        return paths
    raise UserError(f"'{path}' holds no {SUFFIX} file. `evoduel play PLAYER --record DIR` writes some.")


def read_recording(path: Path, game: Game) -> Decisions:
    """Return the decisions of the seats that a person played, or else of both."""
    paths, rows = replay_paths(path), list[Decision]()
    for decision in _replayed(paths, game) if paths else _logged(path, game):
        if len(rows) == MAX_DECISIONS:
            notice(f"Only the first {MAX_DECISIONS:,} decisions of '{path}' are used.")
            break
        rows.append(decision)
    rate = game.steps_per_second if isinstance(game, RealTimeGame) else 0
    if len(rows) < max(_LEAST_TURNS, _LEAST_SECONDS * rate):
        has = f"{len(rows) / rate:.0f} seconds of play" if rate else f"{len(rows)} turns"
        needs = f"{max(_LEAST_SECONDS, _LEAST_TURNS / rate):.0f}" if rate else _LEAST_TURNS
        raise UserError(
            f"'{path}' is too short to learn from: it has {has}, and the least is {needs}. Ten minutes work well."
        )
    match, seats, *lists = zip(*rows, strict=True)
    widths = max(map(len, game.observations)), max(map(len, game.controls))
    seen, done = (
        np.array([[*row, *[0] * (width - len(row))] for row in own], np.float32)
        for own, width in zip(lists, widths, strict=True)
    )
    return Decisions.of(game, match[-1] + 1, np.array(match), np.array(seats), seen, done)


def _replayed(paths: list[Path], game: Game) -> Iterator[Decision]:
    if not game.seeded:
        raise UserError(f"{game.name} runs in a program of its own, so it has no replays. Have it log a CSV file.")
    replays = {path: read_replay(path) for path in paths}
    for path, replay in replays.items():
        replay.game.check_name(str(path), game)
    people = {path: [seat.identity == "person" for seat in replay.seats] for path, replay in replays.items()}
    if not any(map(any, people.values())):
        people = {path: [True, True] for path in paths}
    with Progress("Replaying") as progress:
        for number, (path, replay) in enumerate(replays.items()):
            progress.update(number / len(paths))
            rules = {name: value for name, value in replay.game.rules.items() if name in game.rule_values}
            own = game if rules == game.rule_values else game.with_rules(rules)
            with well_formed(path):
                decisions = _played_again(replay, own) if any(people[path]) else []
            if decisions is None:
                raise UserError(
                    f"'{path}' no longer plays out as it was recorded, as {game.name} has changed since. "
                    "Take it out of the folder, or record again."
                )
            yield from ((number, seat, seen, done) for seat, seen, done in decisions if people[path][seat])


def _played_again(replay: Replay, game: Game) -> list[tuple[int, list[float], list[float]]] | None:
    """Return each decision's seat, observation and controls, or None if the match takes another course."""
    if (replay.actions.ndim > 1) != isinstance(game, RealTimeGame):
        return None
    if isinstance(game, RealTimeGame):
        script = unpacked(replay.actions, game).tolist()
    else:
        assert isinstance(game, BoardGame)
        moves = replay.actions[BoardMatch(game, replay.seed).opening :].tolist()
        script = [[[float(move)]] * 2 for move in moves]
    match, to_move = PythonMatch(game), game.in_cpython.to_move
    decisions: list[tuple[int, list[float], list[float]]] = []
    with guard():
        match.begin(replay.seed)
        for controls in script:
            if to_move and controls[0] == [RESIGN]:
                return decisions
            for seat in [to_move(game.in_cpython.rules, match.state)] if to_move else (0, 1):
                seen, done = list(match.numbers[seat]), controls[seat][: len(game.controls[seat])]
                if match.outcome != PLAYING or len(done) < len(game.controls[seat]):
                    return None
                if to_move and game.allowed(done, seen, seat) != done:
                    return None
                decisions.append((seat, seen, done))
            match.step(*controls)
    return decisions if match.outcome == replay.outcome else None


def _logged(path: Path, game: Game) -> Iterator[Decision]:
    if not isinstance(game, RealTimeGame):
        raise UserError(f"For a game of turns, --imitate takes a folder of replays, and '{path}' is not one.")
    matches = read_log(path, game)
    if not any(row.pressed for rows in matches for row in rows):
        raise UserError(f"'{path}' has no column for a control, such as first.{game.controls[0].names[0]}.")
    # A seat whose controls are logged without its observations is there only to be played against.
    seats = sorted({seat for rows in matches for row in rows for seat, _ in row.seen})
    for number, rows in enumerate(matches):
        for row, seat in ((row, seat) for row in rows for seat in seats):
            parts = (row.seen, game.observations[seat].names), (row.pressed, game.controls[seat].names)
            if not any(own == seat for own, _ in row.pressed):
                continue
            if missing := [name for cells, names in parts for at, name in enumerate(names) if (seat, at) not in cells]:
                raise UserError(
                    f"{path}, line {row.line} has no value for the {('first', 'second')[seat]} seat's "
                    f"{', '.join(missing[:8])}. To imitate a seat, log all its observations and controls."
                )
            seen, done = ([cells[seat, at].value for at in range(len(names))] for cells, names in parts)
            yield number, seat, seen, done
