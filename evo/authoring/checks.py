"""`check`: plays a game, and reports what would make training fail, mislead or crawl."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from evo.authoring.balance import Balance, check_scales
from evo.authoring.boardgames import check_board
from evo.authoring.findings import Broken, Checkup, Finding, as_finding, finding_from_error, place_of_setting
from evo.authoring.mirrors import check_mirror
from evo.authoring.ports import TOLERANCE, check_trace
from evo.authoring.sampling import Sampler
from evo.authoring.simd import lane_obstacles, runs_in_lanes
from evo.engine.arena import Arena
from evo.engine.backends.choice import backend_of, obstacle_of
from evo.engine.backends.lanes import LanesBackend
from evo.loading.players import with_engine
from evo.loading.repeatability import NotRepeatable, check_repeatable
from evo.progress import Progress
from evo.rng import Rng
from evo.store.replays import RecordedSeat
from evo.viewer.pictures import Pictures
from evo.viewer.playlists import timeline_of
from evo.viewer.timeline import Occupant
from sims.board import BoardGame
from sims.catalog import load_game
from sims.errors import UserError
from sims.float32.refusals import NotCompilable
from sims.float32.subset import obstacles
from sims.game import Game, RealTimeGame

Stages = Iterator[tuple[float, str]]  # the share of the work that is done, and what comes next


def check(
    game: str | Path | Game,
    *,
    rules: Mapping[str, object] | None = None,
    seed: int = 0,
    trace: str | os.PathLike[str] | None = None,
    tolerance: float = TOLERANCE,
    engine: str | None = None,
) -> Checkup:
    """Play a game for a few seconds, or play the controls in `trace`, a CSV file that another engine logged.

    Only a file that does not load raises; all else is among the findings.
    """
    chosen = with_engine(load_game(game).with_rules(rules or {}), engine)
    checkup = Checkup(chosen.name)
    if trace is not None:
        check_trace(chosen, Path(trace), checkup, seed, tolerance)
        return checkup
    try:
        with Progress("Checking") as progress:
            for share, doing in _stages(chosen, checkup, seed):
                progress.update(share, doing)
    except Broken as broken:
        checkup.findings.append(broken.finding)
    except NotRepeatable as error:
        checkup.findings.append(Finding("determinism", "error", error.file, error.line, error.cause))
    except UserError as error:
        checkup.findings.append(finding_from_error(error, chosen))
    checkup.findings.sort(key=lambda finding: finding.severity)
    return checkup


def _stages(game: Game, checkup: Checkup, seed: int) -> Stages:
    checkup.engine = "python"
    if isinstance(game, RealTimeGame) and game.float32 and (refusals := _float32_refusals(game)):
        checkup.findings += refusals
        return
    for reading in check_repeatable(game):
        message = f"The game reads the clock, with {reading.function}(). That must never change how a match goes."
        checkup.findings.append(Finding("clock", "warning", reading.file, reading.line, message))
    if isinstance(game, BoardGame):
        check_board(game, seed)
    if game.seeded:
        yield 0.1, "compiling"
        backend = backend_of(game)
        checkup.engine = backend.name
        if isinstance(backend, LanesBackend):
            checkup.simd = runs_in_lanes(backend)
            checkup.findings += [] if checkup.simd else lane_obstacles(backend.game)
        yield 0.3, "playing at random"
        sample = Sampler(game, Rng(seed, "check")).play()
        checkup.findings += check_scales(game, sample) + check_mirror(game, sample)
    yield 0.6, "playing many matches"
    _play_many(game, checkup, seed)
    _draw(game)
    if checkup.engine == "python" and game.engine is None and (obstacle := obstacle_of(game)):
        place = (obstacle.place.file, obstacle.place.line) if obstacle.place else place_of_setting(game, "name")
        what = "This line" if obstacle.place else "It"
        message = f"{what} {obstacle.reason}, so the game runs in CPython. That is slower, and gives the same results."
        checkup.findings.append(Finding("compile", "warning", *place, message))


def _float32_refusals(game: RealTimeGame) -> list[Finding]:
    """Return all that keeps a game which asks for lanes out of them."""
    found = sorted(set(obstacles(game)))
    try:
        _ = found or LanesBackend(game)
    except NotCompilable as error:
        found = error.obstacles
    fix = "Change that, or leave out float32=True."
    return [
        Finding(
            "compile",
            "error",
            *((each.file, each.line) if each.file else place_of_setting(game, "float32")),
            each.message if each.is_mistake else f"{each.message.removesuffix('.')}. {fix}",
        )
        for each in found
    ]


def _play_many(game: Game, checkup: Checkup, seed: int) -> None:
    with Arena(game, workers=1) as arena:
        balance = Balance(arena, seed, str(checkup.engine))
        checkup.findings += [*balance.draws(), *balance.seats()]
        checkup.steps_per_second = balance.steps_per_second()


def _draw(game: Game) -> None:
    """Ask for the first picture as the viewer does."""
    if game.picture:
        nobody = Occupant(RecordedSeat("nobody", "nobody"))
        with as_finding(game.picture, "in the picture of the start"):
            Pictures(timeline_of(game, [nobody, nobody], 0)).of_game(0, 0)
