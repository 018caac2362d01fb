"""Loading the players that specs name, and settling which game and rules they play."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from evo.loading.checked import check_once
from evo.loading.difficulty import Handicaps, find_handicaps
from evo.loading.edits import fitted
from evo.loading.levels import LEVELS, levels_of
from evo.loading.named import NamedPlayer
from evo.loading.searchers import SEARCHERS, canonical, searcher, with_network
from evo.loading.specs import BUILT_IN, PlayerSpec, exists, parse, typed_options
from evo.nets.network import Network
from evo.players import Player
from evo.players.bots import BOARD_EXTRAS, Bot, built_in_bots, load_bot
from evo.players.handicap import unhandicapped
from evo.players.search import Mcts, Minimax
from evo.store.commands import as_player
from evo.store.games import GameLike, GameStamp
from evo.store.layout import is_run
from evo.store.players import player_hash, read_player
from evo.store.runs import Run, open_run
from sims.board import BoardGame
from sims.catalog import DEFAULT_GAME, built_in_games, load_game
from sims.errors import UserError, choose, missing_path, notice
from sims.game import Game

_PACKAGE = Path(__file__).parents[1]
# In the wheel the folder is inside the package; in a checkout it is beside it.
CHECKPOINTS = _PACKAGE / "checkpoints" if (_PACKAGE / "checkpoints").is_dir() else _PACKAGE.parent / "checkpoints"
CAST_FOLDER = "cast"  # of a roster's members, among the shipped players too
_HANDICAPS = Handicaps.__annotations__ | {"difficulty": float, "level": int}

PlayerLike = str | os.PathLike[str] | NamedPlayer | Player | Callable[..., object]  # a run is a path too
PlayersLike = PlayerLike | Iterable[PlayerLike] | None
Rules = Mapping[str, object] | None


class LoadedPlayers(NamedTuple):
    game: Game
    players: list[NamedPlayer]

    @property
    def files(self) -> list[Path]:
        """The files that the game and the players were read from, which no output may replace."""
        data = [self.game.files[0].parent / name for name in self.game.source.data_files] if self.game.source else []
        return [*self.game.files, *data, *(path for named in self.players for path in named.files)]


class _Entry(NamedTuple):
    source: NamedPlayer | PlayerSpec  # stays a spec until the game is known, if loading needs the game
    handicaps: PlayerSpec | None = None  # whose options are still to be applied


def load_players(
    players: Sequence[PlayerLike], game: GameLike = None, rules: Rules = None, *, edits: bool = False,
    workers: int | None = None, engine: str | None = None, plays: bool = True,
) -> LoadedPlayers:  # fmt: skip
    """Return the game and the players for specs, paths, runs, functions and players. `run@all` becomes several.

    The first trained player decides the game, and brings the rules that its training was given. `rules` overrides
    those. `edits` is for a new run, whose game may have lost observations or controls. Unless `plays` is false, a
    user's game is checked first.
    """
    given = None if game is None else load_game(game)
    remembered = next((player.game for player in players if isinstance(player, NamedPlayer) and player.game), None)
    chosen = given or remembered or load_game(DEFAULT_GAME)
    entries = [entry for player in players for entry in _entries(player, chosen)]
    for named, _ in entries:
        if isinstance(named, NamedPlayer) and named.stamp:
            own = remembered if remembered and remembered.name == named.stamp.name else None
            chosen = named.stamp.find(named.name, given or named.game or own)
            chosen = chosen.with_rules(_trained_rules(named.name, named.stamp, chosen, rules or {}, edits))
            break
    chosen = with_engine(chosen.with_rules(rules or {}), engine)
    for spec in (parse(player) for player in players if isinstance(player, str)):
        _refuse_ambiguous(spec, chosen)  # again, as only now are the game's own bots known
    if plays:
        check_once(chosen)
    loaded: dict[str | int, NamedPlayer] = {}
    keys, told = [], set()
    for index, (source, handicaps) in enumerate(entries):
        named = source if isinstance(source, NamedPlayer) else _bot(source, chosen)
        keys.append(key := named.name if handicaps else index)  # A spec that is given twice is loaded once.
        if key not in loaded:
            named, news = _in_game(named, chosen, {name.lower() for name in rules or {}}, edits)
            if news and news not in told:
                told.add(news)
                notice(f"'{named.name}' {news}")
            loaded[key] = _handicapped(named, handicaps, chosen, workers) if handicaps else named
            _check_kind(loaded[key], chosen)
    return LoadedPlayers(chosen, [loaded[key] for key in keys])


def with_engine(game: Game, engine: str | None) -> Game:
    """Return the game as `--engine` asks for it. That changes the speed only, so it is never stored."""
    if engine is None:
        return game
    choose("engine", engine, ["python"])
    return replace(game, engine="python")


def single(player: PlayerLike) -> PlayerLike:
    """Return `player`, where exactly one is wanted."""
    if isinstance(player, str) and parse(player).version == "all":
        raise UserError(f"One player is needed here, and '{player}' names several. Name a version, or leave @all out.")
    return player


def listed(given: PlayersLike) -> list[PlayerLike]:
    """Return None, one player or run, or any iterable of them, as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def shipped_players() -> dict[str, Path]:
    found = {name: next(CHECKPOINTS.rglob(f"{name}.safetensors"), None) for name in ("master", "champion", "classic")}
    found |= {f"{CAST_FOLDER}/{path.stem}": path for path in sorted((CHECKPOINTS / CAST_FOLDER).glob("*.safetensors"))}
    return {name: path for name, path in found.items() if path}


def named_bots(game: Game) -> list[NamedPlayer]:
    """Return the bots that a player is measured against by default."""
    return [NamedPlayer(name, bot, f"bot:{name}") for name, bot in built_in_bots(game).items()]


def is_built_in(name: str, game: Game) -> bool:
    """Whether it is the name of a bot, a search or a shipped player."""
    return name.lower() in map(str.lower, _names(game))


def _refuse_ambiguous(spec: PlayerSpec, game: Game) -> None:
    name = spec.source
    if spec.version is None and not spec.built_in and is_built_in(name, game) and is_run(Path(name)):
        raise UserError(
            f"'{name}' is both your run and a built-in player. Write ./{name} for the run, or {BUILT_IN}{name}"
        )


def is_run_spelling(player: PlayerLike | None, game: Game) -> bool:
    """Whether `player` is a run as a whole, with no version and no options."""
    if isinstance(player, str) and is_built_in(player, game):
        return False
    return isinstance(player, str | os.PathLike) and is_run(Path(player))


def _names(game: Game) -> list[str]:
    return [*built_in_bots(game), *SEARCHERS, *shipped_players()]


def _entries(player: PlayerLike, game: Game) -> list[_Entry]:
    match player:
        case Run():
            return [_Entry(NamedPlayer.of(as_player(player.path), player.version()))]
        case NamedPlayer():
            return [_Entry(player)]
        case str() | os.PathLike():
            spec = parse(os.fspath(player))
            if not isinstance(player, str):
                return _stored(spec)
            _refuse_ambiguous(spec, game)
            if is_built_in(spec.source, game) and spec.version is None:
                return [_built_in(spec, game)]
            return [_Entry(spec, spec)] if spec.built_in else _stored(spec)
        case _:
            return [_Entry(NamedPlayer.of_object(player))]


def _built_in(spec: PlayerSpec, game: Game) -> _Entry:
    if (word := spec.source.lower()) in map(str.lower, built_in_bots(game)):
        return _Entry(spec, spec)
    if word in SEARCHERS:
        return _Entry(_search_player(spec, game))
    return _Entry(_from_file(spec.text, shipped_players()[word]), spec)


def _stored(spec: PlayerSpec) -> list[_Entry]:
    path = Path(spec.source)
    if exists(spec.source) and path.is_dir():
        return [_Entry(named, spec) for named in _versions(open_run(path), spec)]
    if spec.version is not None and exists(spec.source):
        raise UserError(f"Only a run folder has versions, and '{spec.source}' is a file.")
    if spec.suffix != ".py" and (spec.suffix == ".safetensors" or exists(spec.source)):
        return [_Entry(_from_file(spec.text, path), spec)]
    return [_Entry(spec, spec)]


def _from_file(name: str, path: Path) -> NamedPlayer:
    return replace(NamedPlayer.of(name, read_player(path)), files=(path.absolute(),))


def _versions(run: Run, spec: PlayerSpec) -> list[NamedPlayer]:
    if spec.version == "all":
        options = spec.text[len(spec.source) + len("@all") :]
        return [NamedPlayer.of(f"{spec.source}@{n}{options}", run.version(n)) for n in range(run.versions)]
    try:
        number = int(spec.version or -1)
    except ValueError:
        raise UserError(f"In '{spec.text}', put a version from 0 to {run.versions - 1} or 'all' after @.") from None
    return [NamedPlayer.of(spec.text, run.version(number))]


def _search_player(spec: PlayerSpec, game: Game) -> NamedPlayer:
    """Return a search. If it has a network, that decides its game and whom it has met."""
    player, network = searcher(spec)
    if network is None:
        return NamedPlayer(spec.text, player, f"bot:{canonical(player)}")
    ((inner, options),) = _entries(single(network), game)
    if isinstance(inner, PlayerSpec) and not is_built_in(inner.source, game):
        raise missing_path("run or saved player", Path(inner.source))
    if isinstance(inner, PlayerSpec) or not isinstance(inner.player, Network) or (options and options.options):
        raise UserError(f"In '{spec.text}', the search needs a trained network: a run or a saved player.")
    player = with_network(player, inner.player, inner.learner)
    return replace(inner, name=spec.text, player=player, identity=player_hash(player))


def _bot(spec: PlayerSpec, game: Game) -> NamedPlayer:
    if spec.suffix == ".py":
        own = load_bot(Path(spec.source), spec.function or "act")
        return NamedPlayer(spec.text, own, f"file:{own.source_hash}:{own.name.lower()}", files=own.files)
    if spec.version is not None or any(mark in spec.source for mark in "/\\"):
        raise missing_path("run or saved player", Path(spec.source))
    bots = {bot.name.lower(): bot for bot in named_bots(game)}
    if bot := bots.get(spec.source.lower()):
        return replace(bot, name=spec.text)
    if spec.source.lower() in built_in_games():
        raise UserError(f"'{spec.source}' is a game, not a player. Give it with --game.")
    nearby = [entry.name for entry in Path().glob("*") if entry.suffix == ".py" or is_run(entry)]
    choose("player", spec.source, [*_names(game), *nearby])  # This raises, unless only the letter case differs.
    raise missing_path("player", Path(spec.source))


def _trained_rules(
    name: str, stamp: GameStamp, game: Game, overrides: Mapping[str, object], for_training: bool
) -> dict[str, float]:
    """Return the rules that a player's training was given. For all others, the game's file decides."""
    overridden = {rule.lower() for rule in overrides}
    stored = {rule: v for rule, v in stamp.rules.items() if rule in game.rule_values and rule.lower() not in overridden}
    if stamp.set_rules is not None:
        return {rule: value for rule, value in stored.items() if rule in stamp.set_rules}
    if not stamp.edited(game):  # An older format does not say, but whatever differs from the same file was given.
        return stored
    if not for_training and (other := _other_rules(stored, game, "the file has")):
        raise UserError(
            f"'{name}' was trained with {other}, and was saved before files recorded whether --set did that. "
            "Say which value you want, with --set rules.NAME=VALUE."
        )
    return {}


def _other_rules(rules: Mapping[str, object], game: Game, where: str) -> str:
    values = game.rule_values.items()
    return ", ".join(
        f"{name}={rules[name]} ({where} {value})" for name, value in values if rules.get(name, value) != value
    )


def _in_game(named: NamedPlayer, game: Game, overridden: set[str], edits: bool) -> tuple[NamedPlayer, str]:
    """Return the player as it plays this game, and how the game differs from that of its training."""
    if named.stamp is None:
        return named, ""
    named.stamp.check_name(named.name, game)
    stored = {name: value for name, value in named.stamp.rules.items() if name.lower() not in overridden}
    named, news = fitted(named, game, for_training=edits)
    if other := _other_rules(stored, game, "here"):
        news += f"{' It ' * bool(news)}was trained with other rules: {other}."
    return named, news


def _handicapped(named: NamedPlayer, spec: PlayerSpec, game: Game, workers: int | None) -> NamedPlayer:
    options: dict[str, Any] = typed_options(spec, _HANDICAPS)
    if not options:
        return named
    if "level" in options:
        return _at_level(named, spec, options, game, workers)
    target, inner = options.pop("difficulty", None), unhandicapped(named.player)
    if "temperature" in options and not (isinstance(inner, Network) and inner.topology.temperatures):
        notice(f"'{named.name}' does not draw its actions, so temperature changes nothing.")
    _check_kind(named, game)
    # A difficulty is measured from full strength, whatever handicaps the player was saved with.
    handicaps = Handicaps.of(named.player if target is None else inner)._replace(**options)
    try:
        player = handicaps.applied(inner, game)
    except UserError as error:
        raise UserError(f"In '{spec.text}': {error}") from None
    if target is not None:
        player = find_handicaps(named.name, inner, handicaps, target, game, workers).applied(inner, game)
    # Reluctance changes the weights, so a replay must not take the one network for the other.
    return replace(named, player=player, identity=named.identity if player.player is inner else player_hash(player))


def _at_level(
    named: NamedPlayer, spec: PlayerSpec, options: dict[str, int], game: Game, workers: int | None
) -> NamedPlayer:
    if len(options) > 1:
        raise UserError(f"In '{spec.text}', the level decides every handicap, so give no other option beside it.")
    if not 1 <= (level := options["level"]) <= LEVELS:
        raise UserError(f"In '{spec.text}', level must be from 1 to {LEVELS}, not {level}.")
    _check_kind(named, game)
    inner = unhandicapped(named.player)
    return replace(named, player=levels_of(inner, game, workers)[level - 1].applied(inner, game), level=level)


def _check_kind(named: NamedPlayer, game: Game) -> None:
    """Refuse a board game's player in a real-time game."""
    match unhandicapped(named.player):
        case Minimax() | Mcts() as search if isinstance(game, BoardGame):
            search.check(game)
        case _ if isinstance(game, BoardGame):
            pass
        case Minimax() | Mcts():
            raise UserError(
                f"'{named.name}' searches the moves of a board game, and {game.name} is a real-time game. "
                "Name a board game, as in --game connect4."
            )
        case Bot() as bot if extras := [name for name in bot.extras if name in BOARD_EXTRAS]:
            raise UserError(
                "{}, line {}: ".format(*bot.place)
                + f"only a bot for a board game can take '{extras[0]}', and {game.name} is a real-time game."
            )
