"""Loading the players that spellings name, and settling which game and rules they play."""

import hashlib
import inspect
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from evo.loading.searchers import SEARCHERS, canonical, searcher, with_network
from evo.loading.specs import PlayerSpec, exists, parse, typed_options
from evo.nets.network import Network
from evo.players import Player
from evo.players.bots import BOARD_EXTRAS, Baseline, Bot, built_in_bots, load_bot
from evo.players.handicap import Handicapped, handicap_of, unhandicapped
from evo.players.matchbox import Matchbox
from evo.players.search import Mcts, Minimax
from evo.store.games import GameStamp
from evo.store.layout import is_run
from evo.store.players import Origin, SavedPlayer, player_hash, read_player
from evo.store.runs import Run, open_run
from sims.catalog import DEFAULT_GAME, built_in_games, load_game
from sims.errors import UserError, choose, missing_path, notice
from sims.game import Game, RealTimeGame

_PACKAGE = Path(__file__).parents[1]
# In the wheel the folder is inside the package; in a checkout it is beside it.
CHECKPOINTS = _PACKAGE / "checkpoints" if (_PACKAGE / "checkpoints").is_dir() else _PACKAGE.parent / "checkpoints"

GameLike = str | Path | Game | None


@dataclass(frozen=True)
class NamedPlayer:
    """A player with its name and its past."""

    name: str  # as typed
    player: Player
    identity: str  # the same for the same player, however it is spelt and whatever its handicap
    stamp: GameStamp | None = None  # of a stored player
    origin: Origin = field(default_factory=Origin)
    files: tuple[Path, ...] = ()  # those that it was read from, unless they are a run's

    def has_met(self, other: "NamedPlayer") -> bool:
        """Whether `other` took part in training this player, or the player that it started from."""
        last_met = self.origin.ancestors.get(other.origin.run, -1)
        return other.identity in self.origin.met or other.origin.version <= last_met


class LoadedPlayers(NamedTuple):
    game: Game
    players: list[NamedPlayer]

    @property
    def named_players(self) -> list[NamedPlayer]:
        return self.players

    @property
    def files(self) -> list[Path]:
        """The files that the game and the players were read from, which no output may replace."""
        return [*self.game.files, *(path for named in self.players for path in named.files)]


def load_players(
    players: Sequence[Any], game: GameLike = None, rules: Mapping[str, Any] | None = None, *, edits: bool = False
) -> LoadedPlayers:
    """Resolve spellings, paths, Runs, Entrants, functions and player objects. `run@all` becomes several named_players.

    The first stored player decides the game and its rule constants, and `rules` overrides those. With `edits`,
    a user's game may have changed since that player was saved.
    """
    given = None if game is None else load_game(game)
    chosen = given or load_game(DEFAULT_GAME)
    loaded = [entry for player in players for entry in _load_stored(player, chosen)]
    stored = [(entry.name, entry.stamp) for entry in loaded if isinstance(entry, NamedPlayer) and entry.stamp]
    if stored:
        chosen = stored[0][1].load(stored[0][0], given, edits=edits)
    chosen = chosen.with_rules(rules or {})
    _compare_games(stored, chosen, overridden={name.lower() for name in rules or {}})
    return LoadedPlayers(chosen, [_complete(entry, chosen) for entry in loaded])


def single(player: Any) -> Any:
    """`player`, where exactly one is wanted."""
    if isinstance(player, str) and parse(player).version == "all":
        raise UserError(f"One player is needed here, and '{player}' names several. Name a version, or leave @all out.")
    return player


def listed(given: Any) -> list[Any]:
    """None, one player or run, or any iterable of them, as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def shipped_players() -> dict[str, Path]:
    return {path.stem: path for path in sorted(CHECKPOINTS.glob("*.safetensors"))}


def named_bots(game: Game) -> list[NamedPlayer]:
    """The bots that a player is measured against by default."""
    return [NamedPlayer(name, bot, f"bot:{name}") for name, bot in built_in_bots(game).items()]


def is_built_in(name: str, game: Game) -> bool:
    """Such a name wins over a file or a folder that has it too."""
    return name.lower() in map(str.lower, _names(game))


def is_run_spelling(player: Any, game: Game) -> bool:
    """Whether `player` is a run as a whole, with no version and no options."""
    if isinstance(player, str) and is_built_in(player, game):
        return False
    return isinstance(player, str | os.PathLike) and is_run(Path(player))


def _names(game: Game) -> list[str]:
    return [*built_in_bots(game), *SEARCHERS, *shipped_players()]


def _load_stored(player: Any, game: Game) -> list[Any]:
    """Entrants for what is on disk. The rest, a PlayerSpec or an object, must wait until the game is known."""
    if isinstance(player, Run):
        return [_entrant(str(player.path), player.version())]
    if not isinstance(player, str | os.PathLike):
        return [player]
    spelling = parse(os.fspath(player))
    path, word = Path(spelling.source), spelling.source.lower()
    if isinstance(player, str) and is_built_in(word, game) and spelling.version is None:
        if is_run(path):
            notice(f"'{spelling.source}' is the built-in player. For the run of that name, write ./{spelling.source}")
        if word in map(str.lower, built_in_bots(game)):
            return [spelling]
        if word in SEARCHERS:
            return [_searcher(spelling, game)]
        return [_with_options(_from_file(spelling.text, shipped_players()[word]), spelling)]
    if exists(spelling.source) and path.is_dir():
        return [_with_options(named, spelling) for named in _versions(open_run(path), spelling)]
    if spelling.version is not None and exists(spelling.source):
        raise UserError(f"Only a run folder has versions, and '{spelling.source}' is a file.")
    if spelling.suffix != ".py" and (spelling.suffix == ".safetensors" or exists(spelling.source)):
        return [_with_options(_from_file(spelling.text, path), spelling)]
    return [spelling]


def _entrant(name: str, saved: SavedPlayer) -> NamedPlayer:
    return NamedPlayer(name, saved.player, player_hash(saved.player), saved.game, saved.origin)


def _from_file(name: str, path: Path) -> NamedPlayer:
    return replace(_entrant(name, read_player(path)), files=(path.absolute(),))


def _searcher(spelling: PlayerSpec, game: Game) -> NamedPlayer:
    """One with a network takes its game and its past from that network."""
    player, network = searcher(spelling)
    if network is None:
        return NamedPlayer(spelling.text, player, f"bot:{canonical(player)}")
    (inner,) = _load_stored(single(network), game)
    if isinstance(inner, PlayerSpec) and not is_built_in(inner.source, game):
        raise missing_path("run or saved player", Path(inner.source))
    player = with_network(player, getattr(inner, "player", None), spelling)
    return replace(inner, name=spelling.text, player=player, identity=player_hash(player))


def _versions(run: Run, spelling: PlayerSpec) -> list[NamedPlayer]:
    if spelling.version == "all":
        options = spelling.text[len(spelling.source) + len("@all") :]
        return [_entrant(f"{spelling.source}@{n}{options}", run.version(n)) for n in range(run.versions)]
    try:
        number = int(spelling.version or -1)
    except ValueError:
        raise UserError(f"In '{spelling.text}', put a version from 0 to {run.versions - 1} or 'all' after @.") from None
    return [_entrant(spelling.text, run.version(number))]


def _with_options(named: NamedPlayer, spelling: PlayerSpec) -> NamedPlayer:
    options: Any = typed_options(spelling, {"delay": int, "mistakes": float, "hold": int, "temperature": float})
    return replace(named, player=replace(handicap_of(named.player), **options)) if options else named


def _complete(entry: Any, game: Game) -> NamedPlayer:
    if isinstance(entry, PlayerSpec):
        entry = _unstored(entry, game)
    elif isinstance(entry, Network):
        entry = NamedPlayer("network", entry, player_hash(entry))
    elif not isinstance(entry, NamedPlayer):
        if not (callable(entry) or isinstance(entry, Baseline | Bot | Handicapped | Matchbox | Mcts | Minimax)):
            raise UserError(f"{entry!r:.60} is not a player. Give one spelling, path, run or function.")
        name = getattr(entry, "__name__", type(entry).__name__)
        entry = NamedPlayer(name, Bot(entry) if callable(entry) else entry, f"object:{name}:{_source_hash(entry)}")
    if isinstance(entry.player, Handicapped) and not isinstance(game, RealTimeGame):
        raise UserError(f"'{entry.name}': delay and mistakes are for real-time games, and {game.name} is not one.")
    if isinstance(game, RealTimeGame):
        _refuse_board_player(entry, game)
    elif isinstance(entry.player, Minimax):
        entry.player.check(game)
    return entry


def _source_hash(function: Any) -> str:
    """Tells apart two functions of the same name, where their source can be read."""
    try:
        return hashlib.sha256(inspect.getsource(function).encode()).hexdigest()
    except (OSError, TypeError):
        return ""


def _refuse_board_player(entry: NamedPlayer, game: Game) -> None:
    player = unhandicapped(entry.player)
    if isinstance(player, Minimax | Mcts):
        raise UserError(
            f"'{entry.name}' searches the moves of a board game, and {game.name} is a real-time game. "
            "Name a board game, as in --game connect4."
        )
    if isinstance(player, Bot) and (extras := [name for name in player.extras if name in BOARD_EXTRAS]):
        raise UserError(
            "{}, line {}: ".format(*player.place)
            + f"only a bot for a board game can take '{extras[0]}', and {game.name} is a real-time game."
        )


def _unstored(spelling: PlayerSpec, game: Game) -> NamedPlayer:
    if spelling.suffix == ".py":
        own = load_bot(Path(spelling.source), spelling.function or "act")
        identity = f"file:{own.source_hash}:{own.name.lower()}"
        return _with_options(NamedPlayer(spelling.text, own, identity, files=own.files), spelling)
    if spelling.version is not None or any(mark in spelling.source for mark in "/\\"):
        raise missing_path("run or saved player", Path(spelling.source))
    bots = {bot.name.lower(): bot for bot in named_bots(game)}
    if bot := bots.get(spelling.source.lower()):
        return _with_options(replace(bot, name=spelling.text), spelling)
    if spelling.source.lower() in built_in_games():
        raise UserError(f"'{spelling.source}' is a game, not a player. Give it with --game.")
    nearby = [entry.name for entry in Path().glob("*") if entry.suffix == ".py" or is_run(entry)]
    choose("player", spelling.source, [*_names(game), *nearby])  # It passes only a file in another letter case.
    raise missing_path("player", Path(spelling.source))


def _compare_games(stored: list[tuple[str, GameStamp]], game: Game, overridden: set[str]) -> None:
    told = set()
    for name, stamp in stored:
        stamp.check_name(name, game)
        changed = [
            f"{rule}={stamp.rules[rule]} (here {value})"
            for rule, value in game.rule_values.items()
            if stamp.rules.get(rule, value) != value and rule.lower() not in overridden
        ]
        difference = f"on another edition of {game.name}" if stamp.edited(game) else ""
        difference = difference or (f"with other rules: {', '.join(changed)}" if changed else "")
        if difference and difference not in told:
            told.add(difference)
            notice(f"'{name}' was trained {difference}.")
