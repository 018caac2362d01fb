"""An observation as text, for a person who plays a game of turns that has no `text` of its own."""

import enum
import textwrap
from collections.abc import Iterable, Mapping

import numpy as np

from sims import fields
from sims.contract import Seen

_WIDTH = 64


def fields_text(seen: Seen) -> str:
    """Return a line for each field, such as "hand: JAB ALE"."""
    lines = (f"{name}: {_words(getattr(seen, name))}" for name in fields.annotations(type(seen)))
    return "\n".join(textwrap.fill(line, _WIDTH, subsequent_indent="  ") for line in lines)


def _words(value: object, nested: bool = False) -> str:
    if isinstance(value, enum.Enum):
        return str(value.name)
    if isinstance(value, int | float | np.number | np.bool_):
        return f"{float(value):g}"
    if fields.is_record(type(value)):
        value = {name: getattr(value, name) for name in fields.annotations(type(value))}
    if isinstance(value, Mapping):
        parts = [f"{_words(key)}={_words(item, True)}" for key, item in value.items()]
    elif isinstance(value, Iterable) and not isinstance(value, str):
        parts = [_words(item, True) for item in value]
    else:
        return "none" if value is None else str(value)
    return f"({' '.join(parts)})" if nested else " ".join(parts) or "none"
