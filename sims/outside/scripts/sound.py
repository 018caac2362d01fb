"""A mixer that is silent, and needs no sound card."""

import functools
from collections.abc import Callable
from pathlib import Path

import pygame

from sims.outside.scripts.surfaces import with_dummy_driver

_ANSWERS: dict[str, object] = {
    "get_busy": False, "get_volume": 1.0, "get_num_channels": 8, "get_pos": 0, "get_init": (44_100, -16, 2),
}  # fmt: skip


def silenced(name: str) -> Callable[..., object]:
    """Return the stand-in for one of the mixer's functions."""
    if name.startswith("_"):
        raise AttributeError(name)
    answer = _CHANNEL if name in ("play", "find_channel") else _ANSWERS.get(name)
    return lambda *args, **kwargs: answer


class Channel:
    def __init__(self, id: int = 0):
        pass

    def __getattr__(self, name: str) -> Callable[..., object]:
        return silenced(name)


_CHANNEL = Channel()


class Sound(Channel):
    def __init__(self, file: object = None, **_: object):
        if isinstance(file, str) and not Path(file).is_file():
            raise FileNotFoundError(f"No such file or directory: '{file}'.")
        self._file = file

    def play(self, *args: object, **kwargs: object) -> Channel:
        return _CHANNEL

    def get_num_channels(self) -> int:
        return 0

    def get_length(self) -> float:
        """A game may time itself by a sound."""
        return _length(self._file) if isinstance(self._file, str) else 0.0


@functools.cache
def _length(file: str) -> float:
    if pygame.mixer.get_init():
        return pygame.mixer.Sound(file).get_length()
    with_dummy_driver("SDL_AUDIODRIVER", pygame.mixer.init)
    try:
        return pygame.mixer.Sound(file).get_length()
    finally:
        pygame.mixer.quit()
