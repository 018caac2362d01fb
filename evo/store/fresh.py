"""The folder of a new run. Nothing that is already there is ever written over."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from evo.engine.remote import ClusterError
from evo.store.documents import MALFORMED
from evo.store.files import WriteError, check_writable, temporary_path, writing
from evo.store.layout import CONFIG_FILE, LOCK_FILE, is_run, state_path, version_path
from evo.store.runs import open_run
from evo.store.writer import RunWriter
from sims.errors import UserError, command

DEFAULT_PARENT = Path("runs")


def check_unused(folder: Path) -> None:
    """Refuse a folder that holds anything, except what a run leaves when it is killed before its first save."""
    if is_run(folder):
        again = command("resume", folder)
        with contextlib.suppress(UserError, *MALFORMED):
            again = open_run(folder).resume_command
        raise UserError(f"'{folder}' already holds a run. Go on with `{again}`, or pick another --out.")
    first = version_path(folder, 0)
    ours = {folder / LOCK_FILE, temporary_path(state_path(folder, 0)), first.parent, first, temporary_path(first)}
    with writing(folder):
        if folder.exists() and not (folder.is_dir() and all(entry in ours for entry in folder.rglob("*"))):
            raise UserError(f"'{folder}' exists and is not an empty folder. Pick another --out.")
    check_writable(folder / CONFIG_FILE)


@contextlib.contextmanager
def new_run_folder(folder: Path | None, name: str) -> Iterator[RunWriter]:
    """Yield a writer for `folder`, or for a free one that is called after `name`.

    If bad input, such as a bot that raises, shows before any training is saved, the run is removed again, so that
    the same command can be given once it is put right.
    """
    top = (folder or DEFAULT_PARENT).absolute()
    made = [path for path in (top, *top.parents) if not path.exists()]
    if folder is None:
        folder = _claim(name)
        made.insert(0, folder.absolute())
    writer = RunWriter(folder)
    try:
        with writer:
            check_unused(folder)
            yield writer
    except UserError as error:
        if writer.untrained and not isinstance(error, WriteError | ClusterError):
            _remove(writer.folder, made)
        raise


def _claim(name: str) -> Path:
    """Make and return a folder with a free name. Runs that start together get one each."""
    stem, number = "".join(letter if letter.isalnum() else "-" for letter in name), 1
    with writing(DEFAULT_PARENT):
        DEFAULT_PARENT.mkdir(exist_ok=True)
        while True:
            with contextlib.suppress(FileExistsError):
                (folder := DEFAULT_PARENT / f"{stem}-{number}").mkdir()
                return folder
            number += 1


def _remove(folder: Path, made: list[Path]) -> None:
    first = version_path(folder, 0)
    with contextlib.suppress(OSError):
        for path in (state_path(folder, 0), folder / CONFIG_FILE, first, folder / LOCK_FILE):
            path.unlink(missing_ok=True)
        for empty in (first.parent, *made):
            empty.rmdir()
