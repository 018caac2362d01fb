"""`check`: plays a game, and reports what would make training fail, mislead or crawl."""

import ast
import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evo.authoring import boardgames
from evo.authoring.balance import Balance, check_scales
from evo.authoring.findings import Broken, Checkup, Finding, Place, blamed, place_of, place_of_setting
from evo.authoring.mirrors import check_mirror
from evo.authoring.sampling import Sampler
from evo.authoring.simd import check_simd
from evo.engine.arena import Arena
from evo.engine.board.rules import rules_of
from evo.players.bots import built_in_bots
from evo.progress import Progress
from evo.viewer.pictures import picture_of
from sims.board import BoardGame
from sims.catalog import load_game
from sims.compiler import records
from sims.compiler.rewrite import NotCompilable, Rewriter
from sims.compiler.scope import UNKNOWN, Scope
from sims.errors import UserError
from sims.game import MAX_MATCH_STEPS, Game, RealTimeGame
from sims.match import PlainMatch

_COMPILED_ROLES = (
    "start", "practice", "observe", "step", "outcome", "margin", "reward",
    "legal", "play", "encode", "key", "order", "evaluate",
)  # fmt: skip


def check(game: str | Path | Game, *, rules: Mapping[str, Any] | None = None, seed: int = 0) -> Checkup:
    """Play a game for a few seconds. Only a file that does not load raises; all else is among the findings."""
    chosen: Any = load_game(game).with_rules(rules or {})
    checkup = Checkup(chosen.name)
    stages = _real_time_stages if isinstance(chosen, RealTimeGame) else _board_stages
    try:
        _compare_loads(chosen, load_game(game).with_rules(rules or {}))
        with Progress("Checking") as progress:
            for share, doing in stages(chosen, checkup, seed):
                progress.update(share, doing)
    except Broken as broken:
        checkup.findings.append(broken.finding)
    except UserError as error:
        checkup.findings.append(_finding_from(error, chosen))
    checkup.findings.sort(key=lambda finding: finding.severity)
    return checkup


def _real_time_stages(game: RealTimeGame, checkup: Checkup, seed: int) -> Iterator[tuple[float, str]]:
    sampler = Sampler(game, seed)
    sampler.rehearse()
    yield 0.1, "compiling and playing"
    sample = sampler.play()
    seen = sample.seen.swapaxes(2, 3).reshape(-1, game.inputs)
    place, fix = place_of_setting(game, "scale"), 'In `scale`, give it "{name}": {factor:.2g}.'
    checkup.findings += check_scales(
        game.observation._fields, seen, np.array([each.scale for each in game.encoding.inputs]), place, fix
    )
    checkup.findings += check_mirror(game, sample)
    yield 0.5, "reading the machine code"
    checkup.simd, findings = check_simd(game)
    checkup.findings += findings
    yield 0.7, "playing many matches"
    with Arena(game, workers=1) as arena:
        _play_many(arena, checkup, seed)
    match, nothing = PlainMatch(game, seed), records.blank(game.buttons)
    _draw(game, match.state, buttons=(nothing, nothing))


def _board_stages(game: BoardGame, checkup: Checkup, seed: int) -> Iterator[tuple[float, str]]:
    seen = boardgames.play_in_python(game, seed)
    names = [f"feature {number}" for number in range(game.features)]
    fix = "Multiply it by {factor:.2g}."
    checkup.findings += check_scales(names, seen, np.ones(game.features), place_of(game.encode), fix)
    yield 0.2, "compiling and playing"
    refusals = rules_of(game).refusals()
    checkup.engine = "python" if refusals else "compiled"
    checkup.findings += [replace(_finding_from(NotCompilable(why), game), severity="warning") for why in refusals]
    with Arena(game, workers=1) as arena:
        boardgames.compare_with_arena(game, arena, seed)
        yield 0.6, "playing many matches"
        _play_many(arena, checkup, seed)
    _draw(game, game.start(game.rules))
    if game.text:
        with blamed(game.text, "at the start"):
            game.text(game.rules, game.start(game.rules))


def _play_many(arena: Arena, checkup: Checkup, seed: int) -> None:
    balance = Balance(arena, built_in_bots(arena.game)["random"], seed, checkup.engine == "python")
    checkup.findings += [*balance.draws(), *balance.seats()]
    checkup.steps_per_second = balance.steps_per_second()


def _draw(game: Game, state: Any, **extras: Any) -> None:
    if game.picture:
        with blamed(game.picture, "in the picture of the start"):
            picture_of(game, state, before=state, **extras)


def _compare_loads(game: Game, again: Game) -> None:
    """The compiled functions are pure, so chance can only get in through a constant that is drawn on loading."""
    first, second = (_constants(loaded) for loaded in (game, again))
    if game.rules != again.rules:
        first, second = ({(place_of_setting(game, "rules"), "rules"): repr(g.rules)} for g in (game, again))
    for (place, name), value in first.items():
        if second.get((place, name), value) != value:
            message = (
                f"The game is not deterministic: '{name}' differs each time that the file is loaded. "
                "Draw random numbers from the match's seed, with sims.chance."
            )
            raise Broken("determinism", place, message)


def _constants(game: Game) -> dict[tuple[Place, str], str]:
    """Each use of a global in the compiled functions, with a hash of its value. Refuses what does not compile."""
    copies = Rewriter(narrow=isinstance(game, RealTimeGame))
    for function in filter(None, (getattr(game, role, None) for role in _COMPILED_ROLES)):
        with contextlib.suppress(*[NotCompilable] * isinstance(game, BoardGame)):
            copies.function(function)
    found = {}
    for scope in map(Scope, copies.originals):
        for node in (node for statement in scope.tree.body for node in ast.walk(statement)):
            if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
                value = scope.constant(node)
                if value is not UNKNOWN and isinstance(value, int | float | np.number | tuple | list):
                    found[Place(scope.filename, node.lineno), ast.unparse(node)] = repr(value)
    return found


def _finding_from(error: UserError, game: Any) -> Finding:
    text = str(error).removeprefix(f"The game {game.name} does not compile. ")
    if "did not end" in text:
        limit = getattr(game, "longest", MAX_MATCH_STEPS)
        message = f"A match never ends: it was still on after {limit:,} steps. Give `outcome` a time limit."
        return Finding("endless", "error", *place_of(game.outcome), message)
    kind = "determinism" if "deterministic" in text else "compile" if isinstance(error, NotCompilable) else "raises"
    if placed := re.fullmatch(r"(.+?), line (\d+): (.*)", text, re.DOTALL):
        return Finding(kind, "error", placed[1], int(placed[2]), placed[3].rstrip(".") + "." * (text[-1] != "?"))
    without_advice_to_check = text.partition(" `evoduel check`")[0].partition("\n")[0]
    return Finding(kind, "error", *place_of_setting(game, "name"), without_advice_to_check)
