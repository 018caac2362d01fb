"""The one container: a safetensors file whose metadata holds a JSON tree, a format version and a checksum.

A *tree* is JSON values and NumPy arrays. Loading one runs no code and reads no other file.
"""

import contextlib
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from evo.store.files import write_atomically
from sims.errors import UserError, missing_path

FORMAT = 1
MAX_FILE_BYTES = 1 << 30
MAX_NESTING = 32
_ARRAY = "$array"


class DamagedFile(UserError):
    def __init__(self, path: Path, reason: str):
        super().__init__(f"'{path}' is damaged, or is not evoduel's: {reason}.")


def tree_hash(tree: Any) -> str:
    """The SHA-256 of a tree's contents."""
    arrays: dict[str, np.ndarray] = {}
    return _checksum(_to_text(tree, arrays), arrays)


def write_document(path: Path, kind: str, tree: dict[str, Any]) -> None:
    arrays: dict[str, np.ndarray] = {}
    text = _to_text({"format": FORMAT, "kind": kind, **tree}, arrays)
    # One key, as safetensors writes several in no fixed order.
    write_atomically(path, safetensors.numpy.save(arrays, {"evoduel": f"{_checksum(text, arrays)} {text}"}))


def read_document(path: Path, kind: str) -> dict[str, Any]:
    if not path.is_file():
        raise missing_path(kind, path)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"'{path}' is larger than the limit of {MAX_FILE_BYTES >> 20} MiB for a {kind}.")
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read '{path}': {error.strerror}.") from error
    try:
        arrays = safetensors.numpy.load(data)
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        checksum, text = header["__metadata__"]["evoduel"].split(" ", 1)
    except Exception as error:  # safetensors has error types of its own
        raise DamagedFile(path, f"it cannot be read as a {kind}") from error
    if checksum != _checksum(text, arrays):
        raise DamagedFile(path, "its checksum does not match")
    with well_formed(path):
        tree: dict[str, Any] = _join(json.loads(text), arrays, MAX_NESTING)
        version, found = tree["format"] + 0, tree["kind"]
    if version > FORMAT:
        raise UserError(f"'{path}' has format {version}, and this evoduel reads up to {FORMAT}. Upgrade evoduel.")
    if found != kind:
        raise UserError(f"'{path}' is a {found}, not a {kind}.")
    return tree


@contextlib.contextmanager
def well_formed(path: Path) -> Iterator[None]:
    """Blame the file for a tree that lacks the shape which the code inside expects."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise DamagedFile(path, f"its contents are not as expected ({type(error).__name__}: {error})") from error
    except UserError as error:
        raise error if str(path) in str(error) else UserError(f"'{path}': {error}") from None


def _to_text(tree: Any, arrays: dict[str, np.ndarray]) -> str:
    def stand_in(value: Any) -> Any:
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
