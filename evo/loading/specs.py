"""The syntax of a PLAYER: `SOURCE[@VERSION][:FUNCTION][:key=value,...]`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from sims.errors import UserError, choose

BUILT_IN = "builtin:"  # in front of a name that a run has too


@dataclass(frozen=True)
class PlayerSpec:
    text: str  # as typed
    source: str  # a name or a path
    version: str | None = None  # digits, or "all"
    function: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    built_in: bool = False  # whether it says so

    @property
    def suffix(self) -> str:
        return Path(self.source).suffix.lower()


def parse(text: str) -> PlayerSpec:
    """Split a spec. A path that exists wins over any other reading, so paths may hold `@`, `:` and `=`."""
    if not text.strip():
        raise UserError("A player's name is empty.")
    if text.lower().startswith(BUILT_IN) and not exists(text):
        return replace(parse(text[len(BUILT_IN) :]), text=text, built_in=True)
    splits = [(text[: found.start()], text[found.end() :]) for found in re.finditer(r":(?=\s*\w+\s*=)", text)]
    for head, options in [(text, ""), *splits]:
        source, version, function = _split_source(head)
        if exists(source):
            return PlayerSpec(text, source, version, function, _options(text, options))
    head, options = splits[0] if splits else (text, "")
    return PlayerSpec(text, *_split_source(head.strip()), _options(text, options))


def without_options(text: str) -> str:
    """Return the spec of the same trained player at full strength."""
    spec = parse(text)
    return spec.source + f"@{spec.version}" * (spec.version is not None)


def exists(path: str) -> bool:
    try:
        return Path(path).exists()
    except (OSError, ValueError):  # too long, or with a character that no path may hold
        return False


def _split_source(text: str) -> tuple[str, str | None, str | None]:
    if not exists(text):
        if found := re.fullmatch(r"(.+\.py):(\w+)", text, re.IGNORECASE | re.DOTALL):
            return found[1], None, found[2]
        if found := re.fullmatch(r"(.+)@(-?\w+)", text, re.DOTALL):
            return found[1], found[2].lower(), None
    return text, None, None


def _options(text: str, listed: str) -> dict[str, str]:
    options: dict[str, str] = {}
    for item in re.split(r"[,:](?=\s*\w+\s*=)", listed) if listed else ():
        key, _, value = (part.strip() for part in item.partition("="))
        if key.lower() in options:
            raise UserError(f"'{text}' gives '{key}' twice.")
        options[key.lower()] = value
    return options


def typed_options(spec: PlayerSpec, kinds: Mapping[str, type]) -> dict[str, object]:
    """Return the spec's options as ints, floats or text. Any that is not in `kinds` is refused."""
    values: dict[str, object] = {}
    for typed, text in spec.options.items():
        key = choose(f"option of '{spec.source}':", typed, kinds)
        try:
            values[key] = whole_number(text) if kinds[key] is int else kinds[key](text)
        except ValueError:
            wanted = "a whole number" if kinds[key] is int else "a number"
            raise UserError(f"In '{spec.text}', {key} must be {wanted}, not '{text}'.") from None
    return values


def whole_number(text: str) -> int:
    """Return a count as people write it: 1000, 1_000 or 1e3. Raises ValueError."""
    try:
        return int(text)
    except ValueError:
        if not float(text).is_integer():
            raise
        return int(float(text))
