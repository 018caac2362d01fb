"""Notices when a global, a class or a table has been changed since it was compiled in, as in a notebook."""

import operator
from collections.abc import Callable, Hashable, Mapping, Sequence, Set

Look = Callable[[], Sequence[object]]


def attributes(thing: object) -> dict[str, object]:
    """Return what an object has in its `__slots__` and its `__dict__`."""
    slots = (name for base in type(thing).__mro__ for name in vars(base).get("__slots__", ()) if name[:2] != "__")
    return {**{name: getattr(thing, name) for name in slots if hasattr(thing, name)}, **getattr(thing, "__dict__", {})}


def contents(thing: object) -> list[object]:
    """Return what an object or a class holds, one level deep."""
    held = list(attributes(thing).values())
    if isinstance(thing, Mapping):
        return [*held, *thing, *thing.values()]
    is_geometry = type(thing).__module__.startswith("pygame.") and hasattr(thing, "__getitem__")
    return [*held, *thing] if isinstance(thing, Sequence | Set) or is_geometry else held  # type: ignore[misc]


class Watch:
    def __init__(self) -> None:
        self._seen: dict[Hashable, tuple[Look, Sequence[object]]] = {}

    def add(self, key: Hashable, look: Look) -> None:
        if key not in self._seen:
            self._seen[key] = look, look()

    def is_unchanged(self) -> bool:
        return all(_same(look(), before) for look, before in self._seen.values())


def _same(now: Sequence[object], before: Sequence[object]) -> bool:
    if len(now) != len(before):
        return False
    pairs = [] if all(map(operator.is_, now, before)) else zip(now, before, strict=True)
    return all(a is b or (type(a) is type(b) in (int, float, str) and a == b) for a, b in pairs)
