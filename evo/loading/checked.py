"""The quick check of a user's game, which runs once for each version of its files."""

import json
import weakref

from evo.loading.repeatability import check_repeatable
from evo.store import cache
from evo.store.documents import MALFORMED, tree_hash
from evo.version import VERSION
from sims.datafiles import files_read_from
from sims.game import Game

_checked_objects = weakref.WeakSet[Game]()


def check_once(game: Game) -> None:
    """Raise UserError if the game breaks its contract. This also finds the data files that its matches read."""
    if (source := game.source) is None:  # An object from a script has no files to know it by.
        if game not in _checked_objects:
            check_repeatable(game)
            _checked_objects.add(game)
        return
    key = tree_hash([VERSION, str(source.files[0]), source.hash, game.rule_values, game.float32])
    try:
        known = json.loads(cache.recall("checked", key) or "")
        if not source.changed_data_files(known):
            source.data_files |= known
            return
    except MALFORMED:  # There is no note, or it is cut short.
        pass
    with files_read_from(source.files[0].parent) as read:
        check_repeatable(game)
    source.add_data_files(read)
    cache.remember("checked", key, json.dumps(source.data_files))
