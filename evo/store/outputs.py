"""The one rule for the files that commands write: replace only what the same command wrote and nobody has changed."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from evo.store import cache
from evo.store.files import check_writable, real_path, replace_file, writing
from sims.errors import UserError


class Output:
    """A file that `command` is going to write. Make it before the work, so that a refusal comes at once.

    `force` allows any other file to be replaced too, except a run's own, a read-only one and the command's `inputs`.
    """

    def __init__(self, path: str | Path, command: str, *, force: bool = False, inputs: Iterable[Path] = ()):
        self.path, self._command, self._force, self._inputs = Path(path), command, force, tuple(inputs)
        self._written: str | None = None  # for a second write, where the cache cannot be used
        self._check()

    def write(self, data: bytes) -> None:
        """Write the whole file or nothing, through a symbolic link if there is one. It may be called again."""
        self._check()  # The file may have been made or edited during the work.
        with writing(self.path):
            replace_file(real_path(self.path) if self.path.is_symlink() else self.path, data)
        self._written = f"{self._command} {hashlib.sha256(data).hexdigest()}"
        cache.remember("outputs", os.path.realpath(self.path), self._written)

    def _check(self) -> None:
        check_writable(self.path, self._inputs)
        with writing(self.path):
            if self._force or not self.path.exists() or not self.path.stat().st_size:
                return
            with self.path.open("rb") as file:
                found = f"{self._command} {hashlib.file_digest(file, 'sha256').hexdigest()}"
        if found not in (self._written, cache.recall("outputs", os.path.realpath(self.path))):
            raise UserError(
                f"'{self.path}' exists, and is not as `{self._command}` left it, so it is kept. "
                "Pick another name, or replace it with --force (in Python, force=True)."
            )
