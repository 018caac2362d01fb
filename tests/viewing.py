"""For the viewer's tests: players to show, and a driver for the real event loop."""

import dataclasses

import pygame

import evo
from evo.nets.network import Network, layered
from evo.rng import Rng
from evo.store.replays import read_replay
from evo.viewer import window


def network(topology=None, seed=1):
    topology = topology or layered(13, [8], 4)
    return Network(topology, 0.7 * Rng(seed, "viewer").normal(topology.size))


def saved_network(path="net.safetensors", topology=None, seed=1, game=None):
    evo.save(network(topology, seed), path, game=game)
    return path


def changed_replay(path, **changes):
    return dataclasses.replace(read_replay(path), **changes)


def post(kind, **fields):
    pygame.event.post(pygame.event.Event(kind, **fields))


def hold(*keys):
    for key in keys:
        post(pygame.KEYDOWN, key=pygame.key.key_code(key))


def tap(*keys):
    for key in keys:
        hold(key)
        post(pygame.KEYUP, key=pygame.key.key_code(key))


def click(at):
    post(pygame.MOUSEBUTTONDOWN, button=1, pos=at)
    post(pygame.MOUSEBUTTONUP, button=1, pos=at)


def until(condition, frames=3000):
    for _ in range(frames):
        if condition():
            return
        yield
    raise AssertionError("it never happened")


def driving(monkeypatch, script, seconds_a_frame=0.1):
    """Make the next window run `script(window)`, a generator that posts events and yields to let a frame pass."""
    steps = []

    class Driven(window.Window):
        def __init__(self, playback):
            super().__init__(playback)
            steps.append(script(self))

    class Clock:
        def tick(self, _):
            if next(steps[0], "done") == "done":
                post(pygame.QUIT)
            return 1000 * seconds_a_frame

    monkeypatch.setattr(window, "Window", Driven)
    monkeypatch.setattr(window, "_SIZE", (640, 400))
    monkeypatch.setattr(pygame.time, "Clock", Clock)
