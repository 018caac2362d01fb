"""Finding the files that a user's game reads, such as a level. A change in one of them is a change of the game."""

import contextlib
import functools
import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType

_watchers: list[tuple[Path, set[Path], set[Path]]] = []  # a game's folder, the files read, and those written


def file_hash(path: Path) -> str | None:
    """Return the SHA-256 of a plain file, or None if there is none to read."""
    with contextlib.suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


@contextlib.contextmanager
def files_read_from(folder: Path) -> Iterator[set[Path]]:
    """Yield a set that gains each file that code in `folder` reads meanwhile, by itself or through a library.

    A file that it writes too, such as a high score, is left out.
    """
    _install_hook()
    found, written = set[Path](), set[Path]()
    _watchers.append((folder, found, written))
    _watch_images()
    try:
        yield found
    finally:
        _watchers.pop()
        found -= written
        if not _watchers and (images := sys.modules.get("pygame.image")):
            load = vars(images)["load"]
            vars(images)["load"] = load.load if isinstance(load, _NotedLoad) else load


class _NotedLoad:
    """Stands in for `pygame.image.load`, which opens files in C, where Python's audit hook does not see them."""

    def __init__(self, load: Callable[..., object]):
        self.load = load

    def __call__(self, file: object, *arguments: object, **options: object) -> object:
        _note(file)
        return self.load(file, *arguments, **options)


def _watch_images() -> None:
    names = vars(sys.modules["pygame.image"]) if "pygame.image" in sys.modules else {}
    if "load" in names and not isinstance(names["load"], _NotedLoad):
        names["load"] = _NotedLoad(names["load"])


@functools.cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[object, ...]) -> None:
        if not _watchers:
            return
        if event == "open" and isinstance(flags := arguments[2], int):
            _note(arguments[0], writes=bool(flags & (os.O_WRONLY | os.O_RDWR)))
        elif event == "import":  # The game may be importing pygame, which loads more modules after `pygame.image`.
            _watch_images()

    sys.addaudithook(hook)


def _note(file: object, writes: bool = False) -> None:
    if _watchers and isinstance(file, str | bytes | os.PathLike):
        folder, found, written = _watchers[-1]
        path = Path(os.path.realpath(os.fsdecode(file)))
        if not _is_installed(path, folder) and _asked_for_by(folder, sys._getframe()):
            (written if writes else found).add(path)


def _asked_for_by(folder: Path, frame: FrameType | None) -> bool:
    """Whether the call comes from code in `folder`, and not from an import, a traceback or evoduel's own work."""
    while frame is not None:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package in ("importlib", "_frozen_importlib", "_frozen_importlib_external", "linecache", "numba", "evo"):
            return False
        code = Path(frame.f_code.co_filename)
        if package != "sims" and code.is_relative_to(folder) and not _is_installed(code, folder):
            return True
        frame = frame.f_back
    return False


def _is_installed(path: Path, folder: Path) -> bool:
    """Whether it belongs to Python, the system or a cache, and so differs between machines that play the same game."""
    roots = (sys.prefix, sys.base_prefix, "/proc", "/sys", "/etc", "/usr", os.path.expanduser("~/.cache"))  # noqa: PTH111
    return any(path.is_relative_to(root) and not folder.is_relative_to(root) for root in roots)
