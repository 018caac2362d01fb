"""Keys as pygame reports them. An exported launcher holds a copy of this file."""

import functools
from collections.abc import Iterable, Iterator

import pygame

_MODIFIERS = {
    getattr(pygame, f"K_{name}"): getattr(pygame, f"KMOD_{name}")
    for name in ("LSHIFT", "RSHIFT", "LCTRL", "RCTRL", "LALT", "RALT")
}
_SCANCODES = {
    getattr(pygame, key): getattr(pygame, scancode)
    for key in dir(pygame)
    if key.startswith("K_") and hasattr(pygame, scancode := f"KSCAN_{key[2:].upper()}")
}


class Pressed(dict[int, bool]):
    """Stands in for what `key.get_pressed` returns."""

    def __missing__(self, key: int) -> bool:
        self[key] = False
        return False

    def __iter__(self) -> Iterator[bool]:
        return iter(self.values())


def modifiers(keys: Iterable[int]) -> int:
    return sum(_MODIFIERS.get(key, 0) for key in keys)


@functools.lru_cache(maxsize=4096)
def key_events(before: tuple[int, ...], after: tuple[int, ...]) -> tuple[pygame.event.Event, ...]:
    """Return the events between two sets of keys that are down. Releases come first, as they often stop all motion."""
    changes = [(pygame.KEYUP, key) for key in before if key not in after]
    changes += [(pygame.KEYDOWN, key) for key in after if key not in before]
    return tuple(
        pygame.event.Event(
            kind, key=key, mod=modifiers(after), unicode=chr(key) if key < 128 else "", scancode=_SCANCODES.get(key, 0),
            window=None,
        )
        for kind, key in changes
    )  # fmt: skip
