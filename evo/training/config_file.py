"""Reading a config file into dotted keys, and finding the line that a key stands on."""

import contextlib
import json
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from evo.loading.specs import exists, parse
from evo.store.documents import MALFORMED, Tree
from evo.store.layout import CONFIG_FILE, is_run
from evo.store.migration import migrated_config
from sims.errors import UserError
from sims.userfiles import UNDECODED, read_text

SYNONYMS = {"from": "start", "opponent": "opponents"}
_WINDOWS_PATH = "Put a Windows path in single quotes."


class BadSetting(UserError):
    def __init__(self, key: str, message: str):
        super().__init__(message)
        self.key = key


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    text: str

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "ConfigFile":
        return cls(Path(path), read_text(Path(path), "config file"))

    @property
    def is_of_a_run(self) -> bool:
        """Whether it is a run's JSON, wherever that is now, or lies in a run folder."""
        return self.path.suffix.lower() == ".json" or any(map(is_run, self.path.absolute().parents))

    def settings(self) -> Tree:
        """Return the dotted keys of TOML, or of a run's JSON. Paths are taken from its folder, if they exist there."""
        try:
            flat = flatten(self._tree())
            for key, value in flat.items():
                items = value if isinstance(value, list) else [value]
                if any(isinstance(item, str) and re.search(r"[\x00-\x1f]", item) for item in items):
                    raise BadSetting(key, f"{key} is {value!r:.80}, as a backslash starts an escape. {_WINDOWS_PATH}")
                if any(UNDECODED in str(item) for item in items):
                    raise BadSetting(key, f"{key} has a character that is not UTF-8. Save the file as UTF-8.")
                if key in ("game", "start", "imitate", "opponents") or key.endswith("file"):
                    flat[key] = list(map(self._beside, value)) if isinstance(value, list) else self._beside(value)
        except BadSetting as error:
            raise self.located(error) from None
        except RecursionError:
            raise UserError(f"'{self.path}' is not a valid config: it is nested too deeply.") from None
        return flat

    def located(self, error: BadSetting) -> UserError:
        """Return the same error, with the last line that sets its key."""
        section, where = "", ""
        for number, line in enumerate(self.text.split("\n"), 1):
            if header := re.match(r"\s*\[([^\[\],]+)\]", line):
                section = header[1] + "."
            elif "=" in line and _spelt(re.sub(r"[\s'\"]", "", section + line.partition("=")[0])) == error.key:
                where = f", line {number}"
        return UserError(f"{self.path}{where}: {error}")

    def _tree(self) -> Tree:
        try:
            tree = json.loads(self.text) if self.path.suffix.lower() == ".json" else tomllib.loads(self.text + "\n")
        except ValueError as error:
            found = re.search(r"line (\d+)", str(error)[-60:])
            line = "".join(self.text.split("\n")[int(found[1]) - 1 :][:1]).strip()[:120] if found else ""
            shown = f" The line is: {line}{_hint(line)}" if line else ""
            raise UserError(f"'{self.path}' is not a valid config: {error}.{shown}") from None
        if not isinstance(tree, dict):
            raise UserError(f"'{self.path}' is not a valid config: it must hold keys and their values.")
        with contextlib.suppress(*MALFORMED):  # The checks that follow say what is wrong.
            return migrated_config(tree) if is_run(self.path.parent) and self.path.name == CONFIG_FILE else tree
        return tree

    def _beside(self, spelling: object) -> object:
        if not (isinstance(spelling, str) and spelling.strip()):
            return spelling
        source = parse(spelling).source
        # A bare word is a built-in name, unless only a file could be meant.
        if any(mark in source for mark in "./\\") and exists(str(self.path.parent / source)):
            return str(self.path.parent / spelling)
        return spelling


def flatten(tree: Mapping[str, object], prefix: str = "") -> Tree:
    """Return nested or dotted keys, in any letter case, as dotted keys in one spelling. None is left out."""
    flat: Tree = {}
    for typed, value in tree.items():
        key = _spelt(prefix + str(typed).strip())
        entries = flatten(value, f"{key}.") if isinstance(value, Mapping) else {key: value}
        for twice in sorted(entries.keys() & flat.keys()):
            raise BadSetting(twice, f"'{twice}' is given twice, in different spellings.")
        flat |= {name: item for name, item in entries.items() if item is not None}
    return flat


def _spelt(key: str) -> str:
    """Return the key's one spelling. A rule keeps its letter case, as a user's game may have both `g` and `G`."""
    key = key.replace("-", "_")
    return "rules." + key[6:] if key.lower().startswith("rules.") else SYNONYMS.get(key.lower(), key.lower())


def _hint(line: str) -> str:
    for sign, hint in (
        (r"^```", "Take out the lines of the code fence."),
        (r"\\", _WINDOWS_PATH),
        (r"[\u2018\u2019\u201c\u201d]", "Use straight quotes."),
        (r"^[^#\"']*[^\x00-\x7f]", "It has a character that is not ASCII, perhaps a no-break space."),
        (r"=\s*(True|False|TRUE|FALSE)\b", "Write true or false in lower case."),
        (r"=\s*\d+,\d", "Write numbers as 1_000 or 0.5."),
        (r"=\s*[A-Za-z]", "Put text in quotes."),
    ):
        if re.search(sign, line):
            return f"\n{hint}"
    return ""
