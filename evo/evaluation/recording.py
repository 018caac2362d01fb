"""Writing the matches of an evaluation as replays."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from evo.engine.tracing import Trace, traces
from evo.loading.named import NamedPlayer
from evo.store.files import check_writable
from evo.store.games import GameStamp
from evo.store.replays import RecordedSeat, Replay, state_hash, write_replay
from sims.board import BoardGame
from sims.board_states import words_of
from sims.errors import UserError
from sims.game import Game, RealTimeGame

MAX_RECORDED = 100_000
_ENDINGS = {0.0: "loss", 0.5: "draw", 1.0: "win"}


def check_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UserError(f"'{folder}' is a file. Replays go in a folder, one file for each match.")
    check_writable(folder / "match")


def recorded_seat(named: NamedPlayer) -> RecordedSeat:
    return RecordedSeat.of(named.name, named.identity, named.player)


def title(player: str, opponent: str, seed: int, match: int) -> str:
    """Return a file's stem that is short enough for any file system, and sorts in the order of the matches."""
    short = (name.encode(errors="replace")[-60:].decode(errors="ignore").lstrip("./\\") for name in (player, opponent))
    return f"{'-vs-'.join(short)}-seed{seed}-match{match:05d}"


def record_matches(
    folder: Path,
    game: Game,
    pairing: tuple[NamedPlayer, NamedPlayer],
    seed: int,
    starts: np.ndarray,
    scores: dict[int, float],
) -> Iterator[Path]:
    """Write the matches whose numbers are the keys of `scores`, and yield each file."""
    player, opponent = pairing
    seeds, seats = [int(starts[match // 2]) for match in scores], [match % 2 for match in scores]
    played = _traces(game, player, opponent, seeds, seats)
    for (match, score), start, trace in zip(scores.items(), seeds, played, strict=True):
        first, second = map(recorded_seat, pairing[:: -1 if match % 2 else 1])
        replay = Replay(
            GameStamp.of(game), start, (first, second), trace.actions, trace.outcome, state_hash(trace.final_words)
        )
        yield write_replay(folder, f"{title(player.name, opponent.name, seed, match)}-{_ENDINGS[score]}", replay)


def _traces(
    game: Game, player: NamedPlayer, opponent: NamedPlayer, seeds: list[int], seats: list[int]
) -> Iterator[Trace]:
    if isinstance(game, RealTimeGame):
        yield from traces(game, player.player, opponent.player, seeds, seats)
        return
    from evo.engine.board_duel import BoardDuel

    assert isinstance(game, BoardGame)
    for seed, seat in zip(seeds, seats, strict=True):
        first, second = (opponent, player) if seat else (player, opponent)
        duel = BoardDuel(game, first.player, second.player, seed)
        yield Trace(np.array(duel.trace(), np.int32), duel.outcome, np.array(words_of(duel.state), np.int64))
