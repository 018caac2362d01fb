"""The `roster` function: train, pick the cast, and write its files."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from evo.engine.arena import Arena
from evo.loading.named import NamedPlayer
from evo.loading.players import CAST_FOLDER, PlayerLike, with_engine
from evo.progress import Progress
from evo.reporting.cast.members import Measures, description, recognised
from evo.reporting.cast.page import page
from evo.store.fresh import check_unused
from evo.store.games import GameLike
from evo.store.layout import is_run
from evo.store.outputs import Output
from evo.store.players import save_player
from evo.store.runs import Run, open_run
from evo.training.budget import DEFAULT_MINUTES
from evo.training.config import checked
from evo.training.launch import resume, train
from evo.training.methods.roster.archive import Elite, cast_of
from evo.training.methods.roster.method import RosterSettings, traits_of
from evo.training.variation import starting_network
from sims.errors import UserError, notice

NAMES = "ada bruno cleo dex edda finn gus hana ivo juno kit lars mina nico olga piet".split()  # noqa: SIM905
_CHAMPIONS_SHARE = 0.4  # of the budget, when there is none yet


@dataclass(frozen=True)
class CastMember:
    name: str
    path: Path
    description: str
    score: float  # against the champion
    against_random: float


@dataclass(frozen=True)
class Cast:
    players: list[CastMember]
    recognised: float  # the share of matches whose averages tell which member played
    page: Path
    run: Run
    is_held_back: bool  # whether they are alike because any more style would cost them `roster.score`


def roster(
    start: PlayerLike | None = None, *, size: int | None = None, out: str | Path | None = None, game: GameLike = None,
    seed: int | None = None, settings: Mapping[str, object] | None = None, generations: int | None = None,
    steps: float | None = None, minutes: float | None = None, workers: int | None = None, cluster: object = None,
    engine: str | None = None, force: bool = False,
) -> Cast:  # fmt: skip
    """Evolve `size` (6) good players with different styles from `start`, and write them and a page to `out`/cast.

    Without `start`, two fifths of the budget go to training one. If `out` is a roster already, it goes on.
    """
    own = {"roster.size": size} if size is not None else {}
    checked(RosterSettings, {"size": size} if own else {}, "roster")
    if out is not None and is_run(Path(out)):
        if (method := open_run(out).method) != "roster":
            raise UserError(f"'{out}' is a {method} run. Give it with --from, and a new folder with --out.")
        if start is not None or size is not None or seed is not None or settings:
            raise UserError(f"'{out}' is a roster already. To go on with it, give only --out, --game and a budget.")
        _outputs(open_run(out), force)
        run = resume(
            out, game=game, generations=generations, steps=steps, minutes=minutes, workers=workers, cluster=cluster,
            engine=engine,
        )  # fmt: skip
    else:
        if start is None:
            if out is not None:
                check_unused(Path(out))
            minutes = DEFAULT_MINUTES if (generations, steps, minutes) == (None, None, None) else minutes
            shared = {key: value for key, value in (settings or {}).items() if not key.lower().startswith("roster")}
            start = train(
                game=game, method="ppo", seed=seed, out=out and f"{Path(out)}-champion", settings=shared,
                generations=generations, steps=steps and max(1, round(steps * _CHAMPIONS_SHARE)),
                minutes=minutes and minutes * _CHAMPIONS_SHARE, workers=workers, cluster=cluster, engine=engine,
            )  # fmt: skip
            notice(f"The champion that the cast begins from is '{start.path}'.")
            steps, minutes = steps and max(1, steps - start.steps), minutes and minutes * (1 - _CHAMPIONS_SHARE)
            settings = {key: value for key, value in (settings or {}).items() if not key.lower().startswith("ppo")}
        run = train(
            game=game, method="roster", seed=seed, out=out, settings={**(settings or {}), **own}, start=start,
            generations=generations, steps=steps, minutes=minutes, workers=workers, cluster=cluster, engine=engine,
        )  # fmt: skip
    with Arena(with_engine(run.stamp.load(str(run.path), game), engine), workers, cluster) as arena:
        return _written(run, arena, force)


def _outputs(run: Run, force: bool) -> list[Output]:
    """Return the page, and then a file for each member."""
    files = ["index.html", *(f"{name}.safetensors" for name in NAMES[: run.config["roster"]["size"]])]
    return [Output(run.path / CAST_FOLDER / file, "roster", force=force) for file in files]


def _written(run: Run, arena: Arena, force: bool) -> Cast:
    settings, seed, game = RosterSettings(**run.config["roster"]), run.config["seed"], arena.game
    first, (index, *files) = run.version(0), _outputs(run, force)
    champion, elites = starting_network(first.player), list(map(Elite.from_tree, run.state["method"]["elites"]))
    cast = cast_of(elites, settings.size, settings.score)
    origin = replace(run.version().origin, run="", generation=run.generation, steps=run.steps)
    saved = [replace(first, player=elite.network, origin=origin, learner=None) for elite in cast]
    for output, player in zip(files, saved, strict=True):
        save_player(output, player)
    with Progress("Measuring the cast") as progress:
        traits = traits_of(arena, champion, settings, seed)
        measures = Measures.of(arena, traits, [elite.network for elite in cast], champion, seed, progress.update)
    scores = zip(files, measures.scores.tolist(), measures.against_random.tolist(), strict=False)
    members = [
        CastMember(NAMES[at], output.path, description(traits, measures.by_match, at), *own)
        for at, (output, *own) in enumerate(scores)
    ]
    named = [
        NamedPlayer.of(name, each, game) for name, each in zip(["champion", *NAMES], [first, *saved], strict=False)
    ]
    told_apart = recognised(np.array(list(map(traits.places, measures.by_match))))
    document = page(named, [member.description for member in members], measures, traits, elites, told_apart, seed)
    index.write(document.encode(errors="replace"))
    freedom = np.median([emitter["freedom"] for emitter in run.state["method"]["emitters"]])
    return Cast(members, told_apart, index.path, run, bool(told_apart < 0.5 and freedom < 0.5 and settings.score))
