"""`check`: plays a game, and reports what would make training fail, mislead or crawl."""

import ast
import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from evo.authoring import boardgames
from evo.authoring.balance import Balance, check_scales
from evo.authoring.findings import (
    Broken,
    Checkup,
    Finding,
    Place,
    blamed,
    finding_from_error,
    finding_from_obstacle,
    place_of,
    place_of_setting,
)
from evo.authoring.mirrors import check_mirror
from evo.authoring.replayers import CompiledReplayer, PythonReplayer
from evo.authoring.sampling import Sample, Sampler
from evo.authoring.simd import lane_obstacles, runs_in_lanes
from evo.authoring.tracing import TOLERANCE, check_trace
from evo.engine.arena import Arena
from evo.engine.backends.choice import backend_of
from evo.engine.backends.lanes import LanesBackend
from evo.engine.batch import Batch
from evo.players.bots import built_in_bots
from evo.progress import Progress
from evo.rng import Rng
from evo.search.rules import rules_of
from evo.viewer.pictures import picture_of
from sims.board import BoardGame
from sims.catalog import load_game
from sims.errors import UserError
from sims.float32.refusals import NotCompilable, Obstacle
from sims.float32.rewrite import Rewriter
from sims.float32.scope import UNKNOWN, Scope
from sims.float32.subset import ROLES, obstacles
from sims.game import Game, RealTimeGame
from sims.outside.game import OutsideGame
from sims.outside.program_game import ProgramGame

_BOARD_ROLES = ("legal", "play", "encode", "key", "order", "evaluate")
Stages = Iterator[tuple[float, str]]  # the share of the work that is done, and what comes next


def check(
    game: str | Path | Game,
    *,
    rules: Mapping[str, Any] | None = None,
    seed: int = 0,
    trace: str | os.PathLike[str] | None = None,
    tolerance: float = TOLERANCE,
) -> Checkup:
    """Play a game for a few seconds, or play the controls in `trace`, a CSV file that another engine logged.

    Only a file that does not load raises; all else is among the findings.
    """
    chosen: Any = load_game(game).with_rules(rules or {})
    checkup, rng = Checkup(chosen.name), Rng(seed, "check")
    if trace is not None:
        check_trace(chosen, Path(trace), checkup, seed, tolerance)
        return checkup
    again: Any = load_game(game).with_rules(rules or {})
    if isinstance(chosen, RealTimeGame):
        stages = _real_time_stages(chosen, again, checkup, seed, rng)
    else:
        stages = _board_stages(chosen, again, checkup, seed)
    try:
        with Progress("Checking") as progress:
            for share, doing in stages:
                progress.update(share, doing)
    except Broken as broken:
        checkup.findings.append(broken.finding)
    except UserError as error:
        checkup.findings.append(finding_from_error(error, chosen))
    if checkup.engine == "python" and isinstance(chosen, RealTimeGame) and not isinstance(chosen, OutsideGame):
        _add_obstacles(chosen, checkup)
    checkup.findings.sort(key=lambda finding: finding.severity)
    return checkup


def _real_time_stages(game: RealTimeGame, again: RealTimeGame, checkup: Checkup, seed: int, rng: Rng) -> Stages:
    checkup.engine, checkup.simd = "python", False
    if not isinstance(game, ProgramGame):
        backend = backend_of(game)
        replayer = PythonReplayer(backend, again) if backend.holds_gil else CompiledReplayer(backend)
        if isinstance(backend, LanesBackend):
            checkup.simd = runs_in_lanes(backend)
            checkup.engine = "lanes" if checkup.simd else "compiled"
            checkup.findings += [] if checkup.simd else lane_obstacles(game)
            _compare_loads(game, again)
        yield 0.1, "playing at random"
        sample = Sampler(backend, replayer, rng).play()
        yield 0.4, "playing it again"
        checkup.findings += replayer.compare(sample, rng)
        checkup.findings += _scales(game, sample, backend.holds_gil) + check_mirror(game, sample)
    yield 0.6, "playing many matches"
    with Arena(game, workers=1) as arena:
        _play_many(arena, checkup, seed)
    if game.picture:
        batch = Batch(game, 1)
        batch.reset(0)
        _draw(game, batch.state(0), buttons=tuple(own.build(own.idle) for own in game.controls))


def _scales(game: RealTimeGame, sample: Sample, in_python: bool) -> list[Finding]:
    """A game in Python trains with ppo, which normalises whatever has no factor."""
    findings, place = [], place_of_setting(game, "scale")
    for seats in [(0,), (1,)] if game.seats_differ else [(0, 1)]:
        observation, seen = game.observations[seats[0]], np.concatenate([sample.seen(game, seat) for seat in seats])
        declared = {at for name in game.scale for at in observation.positions(name)}
        factors = {
            each.source: each.scale
            for each in game.encoding.inputs
            if each.seat in (None, seats[0]) and each.source is not None and each.member is None
            if each.source in declared or not in_python
        }
        names, fix = [observation.names[at] for at in factors], 'In `scale`, give it "{name}": {factor:.2g}.'
        findings += check_scales(names, seen[:, list(factors)], np.array(list(factors.values())), place, fix)
    return findings


def _add_obstacles(game: RealTimeGame, checkup: Checkup) -> None:
    """It comes after the play, which may define further globals."""
    found = sorted(set(obstacles(game)))
    try:
        _ = found or LanesBackend(game)
    except NotCompilable as error:
        found = error.obstacles
    mistakes = {(each.file, each.line) for each in found if each.is_mistake}
    checkup.findings = [each for each in checkup.findings if (each.file, each.line) not in mistakes]
    checkup.findings += [finding_from_obstacle(each, game) for each in found]


def _board_stages(game: BoardGame, again: BoardGame, checkup: Checkup, seed: int) -> Stages:
    _compare_loads(game, again)
    seen = boardgames.play_in_python(game, seed)
    names = [f"feature {number}" for number in range(game.features)]
    fix = "Multiply it by {factor:.2g}."
    checkup.findings += check_scales(names, seen, np.ones(game.features), place_of(game.encode), fix)
    yield 0.2, "compiling and playing"
    refusals = rules_of(game).refusals()
    checkup.engine = "python" if refusals else "compiled"
    for why in refusals:
        placed = re.fullmatch(r"(.+?), line (\d+): (.*)", str(why), re.DOTALL)
        obstacle = Obstacle(placed[1], int(placed[2]), placed[3]) if placed else Obstacle("", 0, str(why))
        checkup.findings.append(finding_from_obstacle(obstacle, game))
    with Arena(game, workers=1) as arena:
        boardgames.compare_with_arena(game, arena, seed)
        yield 0.6, "playing many matches"
        _play_many(arena, checkup, seed)
    _draw(game, game.start(game.rules))
    if game.text:
        with blamed(game.text, "at the start"):
            game.text(game.rules, game.start(game.rules))


def _play_many(arena: Arena, checkup: Checkup, seed: int) -> None:
    balance = Balance(arena, built_in_bots(arena.game)["random"], seed, in_python=checkup.engine == "python")
    checkup.findings += [*balance.draws(), *balance.seats()]
    checkup.steps_per_second = balance.steps_per_second()


def _draw(game: Game, state: object, **extras: object) -> None:
    if game.picture:
        with blamed(game.picture, "in the picture of the start"):
            picture_of(game, state, before=state, **extras)


def _compare_loads(game: Game, again: Game) -> None:
    """The compiled functions are pure, so chance can only get in through a constant that is drawn on loading."""
    first, second = (_constants(loaded) for loaded in (game, again))
    if repr(game.rules) != repr(again.rules):
        first, second = ({(place_of_setting(game, "rules"), "rules"): repr(g.rules)} for g in (game, again))
    for (place, name), value in first.items():
        if second.get((place, name), value) != value:
            message = (
                f"The game is not deterministic: '{name}' differs each time that the file is loaded. "
                "Draw random numbers from the match's seed, with sims.chance."
            )
            raise Broken("determinism", place, message)


def _constants(game: Game) -> dict[tuple[Place, str], str]:
    """Return each use of a global in the functions that compile, with its value."""
    copies, found = Rewriter(narrow=isinstance(game, RealTimeGame)), {}
    with contextlib.suppress(NotCompilable):
        for function in filter(None, (getattr(game, role, None) for role in (*ROLES, *_BOARD_ROLES))):
            copies.function(function)
        for scope in map(Scope, copies.originals):
            for node in (node for statement in scope.tree.body for node in ast.walk(statement)):
                value = scope.constant(node) if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) else UNKNOWN
                if isinstance(value, int | float | np.number | tuple | list | dict | np.ndarray):
                    found[Place(scope.filename, getattr(node, "lineno", 0)), ast.unparse(node)] = repr(value)
    return found
