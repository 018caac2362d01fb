"""The arena, on one thread. Unlike the peers, it is also timed for laying out the weights and drawing the starts."""

from work import GAME, Work

from evo.engine.arena import Arena

_ARENA = Arena(GAME, workers=1)


def prepare(work: Work):
    return lambda: _ARENA.play(work.players, work.opponents, work.seeds)[:2]
