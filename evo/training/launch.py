"""Starting and resuming runs. Everything that the user gave is checked before any work or any write."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from evo.engine.arena import Arena
from evo.loading.checked import check_once
from evo.loading.named import NamedPlayer
from evo.loading.players import PlayerLike, PlayersLike, listed, load_players, single, with_engine
from evo.loading.specs import parse, without_options
from evo.nets.features import count_features
from evo.nets.network import Network, Topology
from evo.players import Player
from evo.rng import Rng
from evo.store.commands import game_flag
from evo.store.documents import MALFORMED, DamagedFile, tree_hash, well_formed
from evo.store.fresh import check_unused, new_run_folder
from evo.store.games import GameLike, GameStamp
from evo.store.layout import is_run
from evo.store.players import Origin
from evo.store.runs import Run, check_is_run
from evo.store.writer import RunWriter
from evo.training.budget import Budget
from evo.training.config import Config, checked, for_game, resolve_config, stored_config
from evo.training.imitation.launch import imitating, recorded_game
from evo.training.loop import Callback, run_generations
from evo.training.method import AnyMethod, Context
from evo.training.methods import method_type
from evo.training.opponents import opponent_to_tree, restore_opponents
from evo.training.run_state import RunState
from evo.training.settings import NetworkSettings
from evo.training.signals import interruptible
from evo.training.tensorboard import check_installed
from sims.board import BoardGame
from sims.board_symmetries import symmetry_fault
from sims.errors import UserError, notice
from sims.game import Game


@interruptible()
def train(
    config: str | Path | Mapping[str, object] | None = None,
    *,
    game: GameLike = None,
    method: str | None = None,
    seed: int | None = None,
    out: str | Path | None = None,
    settings: Mapping[str, object] | None = None,
    start: PlayerLike | None = None,
    imitate: str | Path | None = None,
    opponents: PlayersLike = None,
    generations: int | None = None,
    steps: float | None = None,
    minutes: float | None = None,
    workers: int | None = None,
    cluster: object = None,
    callback: Callback | None = None,
    tensorboard: bool = False,
    engine: str | None = None,
) -> Run:
    """Train a new run in the folder `out`, for two minutes unless a budget is given.

    `config` is a TOML file or a dict. `settings` overrides it with dotted keys, such as `{"rules.kick": 3}`, and the
    other arguments override both. `start` is a player to begin from, and `opponents` are players to train against
    besides the run's own. `imitate` is a folder of replays or a CSV file, whose play the run clones and then stays
    near. `tensorboard` writes event files into the run's folder. Ctrl-C and SIGTERM save the run and raise
    KeyboardInterrupt.
    """
    if tensorboard:
        check_installed()
    flags = {"method": method, "seed": seed, "generations": generations, "steps": steps, "minutes": minutes}
    flags["imitate"] = None if imitate is None else os.fspath(imitate)
    opponents = listed(opponents)
    replaced = [key for key, value in {"game": game, "start": start, "opponents": opponents}.items() if value]
    resolved = resolve_config(config, settings or {}, flags | {"workers": workers}, replaced=replaced)
    basics = resolved.basics
    start, game, out = basics.start if start is None else start, game or basics.game, out or basics.out
    if basics.imitate and start is not None:
        raise UserError("A run begins from a player or from a recording. Give --from or --imitate, not both.")
    game = game or (recorded_game(Path(basics.imitate)) if basics.imitate else None)
    starts = [] if start is None else [single(start)]
    specs = [*starts, *(opponents or basics.opponents)]
    chosen, players = load_players(specs, game, resolved.rules, edits=True, workers=basics.workers, engine=engine)
    first, outsiders = players[0] if starts else None, players[len(starts) :]
    folder = Path(os.path.expanduser(out)) if out else None  # noqa: PTH111  (Path's raises for an unknown user)
    if folder:
        check_unused(folder)
    typed = set(resolved.given)
    if basics.imitate:
        resolved, first = imitating(Path(basics.imitate), resolved, chosen)
    else:
        resolved = for_game(resolved, chosen, {"network.memory": 0} if first else None)  # A player keeps its own.
    if first and first.origin.method not in ("", resolved.method) and resolved.method != "roster":
        notice(
            f"'{first.name}' was trained with {first.origin.method}, and this run uses {resolved.method}. "
            f"To keep the method, give --method {first.origin.method}."
        )
    with Arena(chosen, basics.workers, cluster) as arena:
        trainer = _method(resolved, arena, [outsider.player for outsider in outsiders])
        trainer.context.start_learner = first.learner if first else None
        begun = trainer.begin(first.player if first else None, Rng(resolved.seed, "begin"))
        if first and isinstance(begun, Network):
            _tell_of_unused_settings(arena.game, resolved.network, typed, first.name, begun.topology)
        _rehearse(arena, begun, outsiders)
        with new_run_folder(folder, f"{chosen.name}-{resolved.method}") as writer:
            stored = _with_names(
                replace(resolved, rules=chosen.rule_values), game=_game_name(game, chosen),
                start=_pinned(players[0]) if starts else None, opponents=list(map(_pinned, outsiders)),
            )  # fmt: skip
            inherited = first.stamp.set_rules if first and first.stamp else None
            stamp = GameStamp.of(chosen, [*resolved.rules, *(inherited or ())])
            run = _new_run(writer.as_typed, stored, stamp, first, outsiders)
            run_state = RunState(run, trainer, writer)
            run_state.begin(begun, _lineage(first))
            return run_generations(run_state, resolved.budget, callback, tensorboard)


@interruptible()
def resume(
    run: str | Path | Run,
    *,
    game: GameLike = None,
    opponents: PlayersLike = None,
    generations: int | None = None,
    steps: float | None = None,
    minutes: float | None = None,
    workers: int | None = None,
    cluster: object = None,
    callback: Callback | None = None,
    tensorboard: bool = False,
    engine: str | None = None,
    force: bool = False,
) -> Run:
    """Go on from a run's last save, exactly as if it had not stopped. A budget replaces all the stored limits.

    A run never imports your files by itself: give `game` and `opponents` again if they are Python files. If one of
    its versions is damaged or missing, `force` goes back to a save from before that one.
    """
    budget = checked(Budget, {"generations": generations, "steps": steps, "minutes": minutes})
    if tensorboard:
        check_installed()
    folder = Path(run)
    check_is_run(folder)
    with RunWriter(folder) as writer:
        saved, versions = writer.reopen(force=force)
        with well_formed(folder):
            config = stored_config(saved.config)
        config = replace(config, budget=budget) if budget.is_given else config
        chosen = with_engine(saved.stamp.load(str(folder), game), engine)
        check_once(chosen)
        players, specs = restore_opponents(saved, listed(opponents), chosen)
        config = _with_names(config, game=_game_name(game, chosen), opponents=specs)  # The files may have moved.
        with Arena(chosen, workers, cluster) as arena:
            trainer = _method(config, arena, players)
            stamp = GameStamp.of(chosen, saved.stamp.set_rules or ())
            stamp = replace(stamp, data_files=(saved.stamp.data_files or {}) | (stamp.data_files or {}))
            run_state = RunState(replace(saved, config=config.to_tree(), stamp=stamp), trainer, writer)
            run_state.restore(versions)
            if config.budget.used(saved.generation, saved.steps, 0) >= 1:
                notice(f"'{folder}' has already reached its budget. To go further, give a larger one, or --minutes.")
            try:
                return run_generations(run_state, config.budget, callback, tensorboard)
            except MALFORMED as error:  # Some of a method's state is first looked at when it is used.
                if trainer.context.generation > saved.generation:
                    raise
                raise DamagedFile(folder, f"its state does not fit its method ({error!r:.200})") from error


def _method(config: Config, arena: Arena, opponents: list[Player]) -> AnyMethod:
    context = Context(arena, config.seed, config.settings, config.network, config.gauntlet, opponents, list[Player]())
    return method_type(config.method)(context)


def _tell_of_unused_settings(
    game: Game, asked: NetworkSettings, typed: set[str], start: str, topology: Topology
) -> None:
    hidden = len(topology.nodes) - len(topology.outputs) - count_features(topology, game.inputs)
    differs = {name: getattr(asked, name) != getattr(topology, name) for name in ("memory", "delay", "hold")}
    for name, unused in (differs | {"hidden": sum(asked.hidden) != hidden}).items():
        if unused and f"network.{name}" in typed:
            notice(f"The run keeps the network of '{start}' as it is, so network.{name} has no effect.")


def _rehearse(arena: Arena, player: Player, outsiders: Sequence[NamedPlayer]) -> None:
    """Play two matches against each player, so that a broken one is found before the folder is made."""
    steps = arena.steps
    arena.play([player], [player, *(outsider.player for outsider in outsiders)], np.zeros(1))
    arena.steps = steps
    if isinstance(arena.game, BoardGame) and arena.game.files and (fault := symmetry_fault(arena.game)):
        notice(f"{fault} Networks will learn badly until it is corrected or left out.")


def _game_name(given: GameLike, game: Game) -> str:
    """Return what `--game` takes: the path as it was typed, or the name of a built-in game."""
    if not game.files:
        return game.name
    return str(given if isinstance(given, str | os.PathLike) else game_flag(game)[-1])


def _pinned(named: NamedPlayer) -> str:
    """Return a spec that still names this player once its run has trained on, so that config.json repeats the run."""
    spec = parse(named.name)
    if spec.built_in or not (named.stamp and is_run(Path(spec.source))):
        return named.name
    options = named.name[len(without_options(named.name)) :]
    return f"{spec.source}@{named.origin.version}{options}"


def _with_names(config: Config, **names: object) -> Config:
    return replace(config, basics=config.basics.model_copy(update=names))


def _new_run(
    folder: Path, config: Config, stamp: GameStamp, first: NamedPlayer | None, outsiders: list[NamedPlayer]
) -> Run:
    opponents = [opponent_to_tree(outsider) for outsider in outsiders]
    outside = [first and first.identity, opponents]
    game = [stamp.name, stamp.version, stamp.rules, stamp.source_hash]
    run_id = tree_hash([game, config.learning(), outside])
    return Run(
        folder, run_id, stamp, config.to_tree(), opponents, save=0, generation=0, steps=0,
        versions=1, seconds=0.0, chain="", metrics_bytes=0, metrics_crc=0, state={},
    )  # fmt: skip


def _lineage(first: NamedPlayer | None) -> Origin:
    if first is None:
        return Origin()
    origin = first.origin
    own_run = {origin.run: origin.version} if origin.run else {}
    return Origin(met=[*origin.met, first.identity], ancestors=origin.ancestors | own_run)
