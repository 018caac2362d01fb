"""The opponents that a user asked to train against, and how a resumed run gets the same ones back."""

from evo.loading.named import NamedPlayer
from evo.loading.players import PlayerLike, load_players
from evo.loading.searchers import SEARCHERS, searcher
from evo.loading.specs import parse
from evo.nets.network import Network
from evo.players import Player
from evo.players.bots import built_in_bots
from evo.players.handicap import Handicapped, unhandicapped
from evo.store.commands import game_flag, train_from
from evo.store.documents import Tree, well_formed
from evo.store.players import player_from_tree, player_to_tree
from evo.store.runs import Run
from sims.errors import UserError, quoted
from sims.game import Game


def opponent_to_tree(rival: NamedPlayer) -> Tree:
    """A trained player is copied into the run, so that the run never reads outside its folder."""
    player, handicap = rival.player, None
    if isinstance(player, Handicapped):
        handicap = [player.delay, player.mistakes, player.hold, player.temperature, player.lapses]
        player = player.player
    copy = player_to_tree(player) if rival.stamp or isinstance(player, Network) else None
    return {"identity": rival.identity, "handicap": handicap, "player": copy}


def restore_opponents(run: Run, given: list[PlayerLike], game: Game) -> tuple[list[Player], list[str]]:
    """Return the run's opponents, and their specs, with the paths at which their files are now."""
    offered = {named.identity: named for named in load_players(given, game, edits=True).players}
    players, specs = [], []
    with well_formed(run.path):
        for name, stored in zip(run.config["opponents"], run.opponents, strict=True):
            player = _recall(run, name, stored, offered, game)
            players.append(Handicapped(unhandicapped(player), *stored["handicap"]) if stored["handicap"] else player)
            if stored["identity"].startswith("file:"):
                name = parse(offered[stored["identity"]].name).source + name[len(parse(name).source) :]
            specs.append(name)
    for identity in offered.keys() - {stored["identity"] for stored in run.opponents}:
        raise UserError(
            f"'{run.path}' does not train against '{offered[identity].name}', and a run cannot change its opponents. "
            f"Start a new one: {_train_against(offered[identity].name, run, game)}"
        )
    return players, specs


def _train_against(opponent: str, run: Run, game: Game) -> str:
    return train_from(run.path, [*game_flag(game), "--method", run.method, "--opponent", opponent])


def _recall(run: Run, name: str, stored: Tree, offered: dict[str, NamedPlayer], game: Game) -> Player:
    identity = stored["identity"]
    if stored["player"]:
        return player_from_tree(stored["player"])
    if identity.startswith("bot:"):  # Looked up by name only: a spelling could lead to a file.
        word, bots = identity.removeprefix("bot:"), built_in_bots(game)
        if word in bots:
            return bots[word]
        if word.partition(":")[0] in SEARCHERS:
            return searcher(parse(word))[0]
    if identity in offered:
        player = offered[identity].player
        return unhandicapped(player)
    if offered:
        raise UserError(
            f"'{run.path}' trains against '{name}', and no --opponent matches it; its file may have changed. "
            f"Undo the change, or go on in a new run: {_train_against(name, run, game)}"
        )
    raise UserError(f"'{run.path}' trains against your own '{name}'. Give it again: --opponent {quoted(name)}")
