"""The one container: a safetensors file whose metadata holds a JSON tree, a format version and a checksum.

A *tree* is JSON values and NumPy arrays. Loading one runs no code and reads no other file.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import safetensors.numpy

from evo.store.files import check_writable, patiently, replace_file
from sims.errors import UserError, missing_path

Tree = dict[str, Any]  # JSON values and NumPy arrays, by name

FORMAT = 3
MAX_FILE_BYTES = 1 << 30
MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit
MAX_NESTING = 32
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
_ARRAY = "$array"


class DamagedFile(UserError):
    def __init__(self, path: Path, reason: str):
        super().__init__(f"'{path}' is damaged: {reason}.")


def tree_hash(tree: object) -> str:
    """Return the SHA-256 of a tree's contents."""
    arrays: dict[str, np.ndarray] = {}
    return _checksum(_to_text(tree, arrays), arrays)


def run_digest(run: Tree) -> str:
    """Return the hash of everything that decides how a run goes on."""
    return tree_hash([run[key] for key in ("id", "generation", "steps", "chain", "state")])


def write_document(path: Path, kind: str, tree: Tree) -> None:
    """Write a file that is not there yet. One that may replace another goes through `Output`."""
    check_writable(path)
    replace_file(path, encode_document(path, kind, tree))


def encode_document(path: Path, kind: str, tree: Tree) -> bytes:
    """Return the contents for the file at `path`."""
    arrays: dict[str, np.ndarray] = {}
    text = _to_text({"format": FORMAT, "kind": kind, **tree}, arrays)
    # Quoting can double the text. A file that is too large to be read back must not replace a good one.
    if 2 * len(text) > MAX_HEADER_BYTES or 2 * len(text) + sum(a.nbytes for a in arrays.values()) > MAX_FILE_BYTES:
        raise UserError(f"The {kind} is too large to be saved in '{path}'. Use a smaller network or population.")
    # All goes under one key, because safetensors writes several keys in no fixed order.
    return safetensors.numpy.save(arrays, {"evoduel": f"{_checksum(text, arrays)} {text}"})


def read_document(path: Path, kind: str) -> Tree:
    try:
        if not path.exists():
            raise missing_path(kind, path)
        if not path.is_file():
            raise UserError(f"'{path}' is not a file; a {kind} was expected.")
        with patiently(lambda: path.open("rb")) as file:
            checksum, text, arrays = _read_parts(file, path, kind)
    except OSError as error:
        raise UserError(f"Cannot read '{path}': {error.strerror}.") from error
    if checksum != _checksum(text, arrays):
        raise DamagedFile(path, "its checksum does not match")
    with well_formed(path):
        plain = json.loads(text)
        if type(version := plain["format"]) is not int or version < 1:
            raise ValueError(f"there is no format {version!r:.20}")
        if version > FORMAT:
            raise UserError(f"'{path}' has format {version}, and this evoduel reads up to {FORMAT}. Upgrade evoduel.")
        if plain["kind"] != kind:
            raise UserError(f"'{path}' is a {plain['kind']!s:.40}, not a {kind}.")
        tree: Tree = _join(plain, arrays, MAX_NESTING)
    return tree


def _read_parts(file: BinaryIO, path: Path, kind: str) -> tuple[str, str, dict[str, np.ndarray]]:
    """Return the checksum, JSON text and arrays. Another program's file is refused by its header alone."""
    if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
        raise UserError(f"'{path}' is larger than the limit of {MAX_FILE_BYTES >> 20} MiB for a {kind}.")
    try:
        length = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(length if length <= MAX_HEADER_BYTES else 0))
        checksum, text = header["__metadata__"]["evoduel"].split(" ", 1)
        file.seek(0)
        return checksum, text, safetensors.numpy.load(file.read())
    except Exception as error:  # a failing disk, or one of safetensors' own error types
        raise DamagedFile(path, f"it is cut short or garbled, or is not a {kind} of evoduel's at all") from error


@contextlib.contextmanager
def well_formed(path: Path) -> Iterator[None]:
    """Turn an error from reading a tree of the wrong shape into a message that the file is damaged."""
    try:
        yield
    except MALFORMED as error:
        raise DamagedFile(path, f"its contents are not as expected ({type(error).__name__}: {error})") from error
    except UserError as error:
        raise error if f"'{path}" in str(error) else UserError(f"'{path}': {error}") from None


def _to_text(tree: object, arrays: dict[str, np.ndarray]) -> str:
    def stand_in(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"a {type(value).__name__} cannot be saved")
        arrays[name := str(len(arrays))] = np.array(value, order="C")
        return {_ARRAY: name}

    return json.dumps(tree, default=stand_in, separators=(",", ":"))


def _join(tree: Any, arrays: dict[str, np.ndarray], depth: int) -> Any:
    if depth < 0:
        raise ValueError(f"nested more than {MAX_NESTING} deep")
    if isinstance(tree, dict):
        if _ARRAY in tree:
            return arrays[tree[_ARRAY]]
        return {key: _join(value, arrays, depth - 1) for key, value in tree.items()}
    return [_join(item, arrays, depth - 1) for item in tree] if isinstance(tree, list) else tree


def _checksum(text: str, arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(text.encode(errors="replace"))
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype.name}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
