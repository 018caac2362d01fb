"""A game, a player or a part of one, as bytes for a worker. Pickle is for the trip alone: nothing here is saved.

A user's file travels as its text, with its helpers, and the worker loads it just as the client did.
"""

import functools
import io
import linecache
import pickle
import tempfile
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

import cloudpickle

from evo.players.bots import Bot, built_in_bots, load_bot
from sims.catalog import load_game
from sims.errors import UserError
from sims.game import Game
from sims.userfiles import read_text

_HINT = "Put it in a .py file, and give that file's path."
unpacked_folders: dict[str, str] = {}  # on a worker: a folder of shipped files -> where the user has them


class _Files(NamedTuple):
    folder: str
    texts: tuple[tuple[str, str], ...]  # relative path and text; the main file first
    source_hash: str | None


def pack(item: Any, game: Game) -> bytes:
    buffer = io.BytesIO()
    packer = _Packer(buffer, game)
    try:
        packer.dump(item)
    except (pickle.PicklingError, TypeError) as error:
        raise UserError(f"A game or a bot cannot be sent to the cluster: {error}. {_HINT}") from error
    return pickle.dumps((packer.sources, buffer.getvalue()))


def unpack(parcel: bytes, game: Game | None) -> Any:
    """`game` is None while the game itself is unpacked."""
    sources, data = pickle.loads(parcel)
    for name, lines in sources.items():
        linecache.cache[name] = (0, None, lines, name)
    try:
        return _Unpacker(io.BytesIO(data), game).load()
    except (ImportError, AttributeError) as error:
        raise UserError(f"A worker cannot import a game or a bot: {error}. {_HINT}") from error


class _Packer(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, game: Game):
        super().__init__(file)
        self.game = game
        self.sources: dict[str, list[str]] = {}  # of functions from a script or a notebook, for the compiler

    def persistent_id(self, item: Any) -> Any:
        if isinstance(item, CodeType):
            self.sources[item.co_filename] = linecache.getlines(item.co_filename)
        elif isinstance(item, Game) and item.files:
            return "game file", _files_of(item), item.rule_values
        elif isinstance(item, Bot) and item.files:
            return "bot file", _files_of(item), item.name
        elif isinstance(item, Bot):
            own = built_in_bots(self.game).items()
            return next((("bot", name) for name, bot in own if getattr(bot, "function", None) is item.function), None)
        return None


class _Unpacker(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, game: Any):
        super().__init__(file)
        self.game = game

    def persistent_load(self, identity: Any) -> Any:
        if identity[0] == "bot":
            return built_in_bots(self.game)[identity[1]]
        kind, files, detail = identity
        path = _folder_with(files) / files.texts[0][0]
        loaded = load_game(path).with_rules(detail) if kind == "game file" else load_bot(path, detail)
        if loaded.source_hash != files.source_hash:
            raise UserError(f"'{path}' imports other helpers on a worker than here, or has changed. Start again.")
        return loaded


def _files_of(owner: Game | Bot) -> _Files:
    folder = owner.files[0].parent
    return _Files(
        str(folder),
        tuple((file.relative_to(folder).as_posix(), _as_run(file)) for file in owner.files),
        owner.source_hash,
    )


def _as_run(file: Path) -> str:
    """The text that was loaded, whatever has happened to the file since."""
    remembered = linecache.cache.get(str(file), ())
    return "".join(remembered[2])[:-1] if remembered[1:2] == (None,) else read_text(file, "file")  # type: ignore[misc]


def _folder_with(files: _Files) -> Path:
    """The user's own folder if this machine shares it, as it may hold data too. Otherwise a copy."""
    try:
        if all(read_text(Path(files.folder, name), "file") == text for name, text in files.texts):
            return Path(files.folder)
    except UserError:
        pass
    folder = Path(tempfile.mkdtemp(dir=_scratch().name)).resolve()
    for name, text in files.texts:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    unpacked_folders[str(folder)] = files.folder
    return folder


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """Removed when the worker ends."""
    return tempfile.TemporaryDirectory(prefix="evoduel-")
