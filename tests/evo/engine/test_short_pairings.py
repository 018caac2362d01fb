"""Small layered networks get machine code of their own, and in short pairings each lane carries its own weights."""

import numpy as np
import pytest
from pushoff_reference import SHORT, play, policy_of, random_network

from evo.engine.arena import Arena
from evo.engine.backends.choice import backend_of
from evo.engine.lineup import lineup_of
from evo.nets.network import Offspring, cascade, layered
from evo.players.bots import built_in_bots

SHAPES = [layered(13, [], 4), layered(13, [16], 4), layered(14, [5, 19], 4)]


def brood_of(topology, count):
    return Offspring(topology, np.array([random_network(topology, seed).parameters for seed in range(count)]))


@pytest.mark.parametrize("topology", SHAPES)
def test_lanes_with_their_own_weights_play_as_plain_python_does(topology):
    brood, opponent = brood_of(topology, 19), random_network(cascade(13, 3, 4), 99)
    assert lineup_of(brood, backend_of(SHORT), room=1000).carried_rows == topology.size
    with Arena(SHORT, 1) as arena:
        results = arena.play(brood, [opponent], np.array([5]))
    for member in (0, 8, 18):
        for seat in (0, 1):
            trace, score = play(SHORT, [policy_of(brood[member]), policy_of(opponent)][:: 1 - 2 * seat], 5)
            assert (results.scores[member, 0, 0, seat], results.steps[member, 0, 0, seat]) == (
                abs(seat - score), len(trace),
            )  # fmt: skip


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("activation", ["clamp", "relu", "tanh"])
def test_short_pairings_are_the_first_matches_of_long_ones(workers, activation):
    brood = brood_of(layered(13, [8], 4, activation), 9)
    mixed = [*brood[:3], random_network(SHAPES[0], 1), built_in_bots(SHORT)["random"], random_network(SHAPES[2], 2)]
    seeds = np.arange(160)
    with Arena(SHORT, workers) as arena:
        for players, opponents in ((brood, mixed), (mixed, brood), (mixed, mixed[:2])):
            long = arena.play(players, opponents, seeds)
            for pairs in (1, 3, 8, 21):
                short = arena.play(players, opponents, seeds[:pairs])
                assert all(np.array_equal(part, whole[:, :, :pairs]) for part, whole in zip(short, long, strict=True))


def test_a_batch_is_the_same_however_often_it_pauses(monkeypatch):
    brood, seeds, heard = brood_of(SHAPES[1], 5), np.arange(12), []
    with Arena(SHORT, 1) as arena:
        whole = arena.play(brood, brood[:2], seeds)
        monkeypatch.setattr("evo.threads._FIRST_STEPS", 1)
        monkeypatch.setattr("evo.threads._SECONDS_A_STRETCH", 0.0)
        assert all(map(np.array_equal, arena.play(brood, brood[:2], seeds, heard.append), whole))
    assert len(heard) > 100 and heard == sorted(heard) and heard[0] < heard[-1] <= whole.scores.size
