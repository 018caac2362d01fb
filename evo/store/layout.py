"""The names of the files in a run folder."""

import os
import re
from pathlib import Path

CONFIG_FILE = "config.json"
METRICS_FILE = "metrics.jsonl"
LOCK_FILE = ".lock"
KEPT_SAVES = 10

# In any letter case, as a file system may not tell them apart.
_OWN_NAME = re.compile(
    r"versions|tensorboard|config\.json|metrics(-until-\d+)?\.jsonl|state-\d+\.safetensors|\.lock", re.I
)


def state_path(folder: Path, save: int) -> Path:
    """Return the file for a save. Slot 0 takes every second save, slot 1 every fourth, and so on.

    The last two saves are always kept, and some older ones. A folder that is copied slowly while it trains then
    still has a save whose versions were all copied.
    """
    slot = ((save + 1) & -(save + 1)).bit_length() - 1
    return folder / f"state-{min(slot, KEPT_SAVES - 1)}.safetensors"


def state_paths(folder: Path) -> list[Path]:
    return [path for slot in range(KEPT_SAVES) if os.path.lexists(path := state_path(folder, 2**slot - 1))]


def version_path(folder: Path, version: int) -> Path:
    return folder / "versions" / f"{version:06d}.safetensors"


def is_run(folder: Path) -> bool:
    return bool(state_paths(folder))


def owning_run(path: Path) -> Path | None:
    """Return the run folder whose own file this absolute path is, whether or not that exists yet."""
    return next((p.parent for p in (path, *path.parents) if _OWN_NAME.fullmatch(p.name) and is_run(p.parent)), None)
