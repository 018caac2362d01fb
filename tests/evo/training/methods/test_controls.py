"""The evolutionary methods on a game in ordinary Python with an axis, a choice and two different seats."""

import enum
import random
from dataclasses import dataclass, replace

import numpy as np
import pytest

import evo
from evo.rng import Rng
from evo.training.settings import NetworkSettings
from evo.training.variation import random_parameters
from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame

Door = enum.Enum("Door", "LEFT MIDDLE RIGHT")
SMALL = {
    "hillclimb": {"mutants": 16, "opponents": 1, "pairs": 4, "snapshot": 5, "sizes": [0.3], "exploiter_share": 0},
    "league": {"population": 24, "opponents": 1, "pairs": 2, "snapshot": 5, "exploiter_share": 0}
    | {"sigma": 0.5, "learning_rate": 0.3},
    "classic": {"mutants": 16},
    "neat": {"pop_size": 24, "opponents": 1, "peers": 0, "pairs": 4},
}


@dataclass
class Sees:
    cue: float


@dataclass
class Aims:
    fire: bool
    aim: float


def step(rules, state, first, second):
    """The first seat has to fire to the side of the cue, and the second to open the door on that side."""
    cue, left, _ = state
    hit, opened = first.fire and first.aim * cue > 0.2, second is (Door.RIGHT if cue > 0 else Door.LEFT)
    return cue, left - 1, PLAYING if left else DRAW if hit == opened else FIRST_WINS if hit else SECOND_WINS


GAME = RealTimeGame(
    name="cue", state=tuple, observation=(Sees, Sees), buttons=(Aims, Door), step=step, symmetric=False,
    start=lambda rules, seed: (random.choice((-1, 1)), 0, PLAYING), observe=lambda rules, state, seat: Sees(state[0]),
    outcome=lambda rules, state: state[2],
)  # fmt: skip
# The cue shows in the first of three steps alone.
HIDDEN = replace(
    GAME,
    start=lambda rules, seed: (random.choice((-1, 1)), 2, PLAYING),
    observe=lambda rules, state, seat: Sees(state[0] * (state[1] == 2)),
)


@pytest.fixture(params=SMALL)
def train(request, here):
    method = request.param
    if method == "neat":
        pytest.importorskip("neat")

    def train(game, generations, network=(), **options):
        config = {
            "method": method,
            method: SMALL[method],
            "network": dict(network),
            "gauntlet": {"share": 0.5, "max_pairs": 32},
        }
        return evo.train(config, game=game, generations=generations, workers=1, **options)

    train.method = method
    return train


def rightness(run, game):
    """For each seat, the share of cues that it gets right. `idle` never does in the first seat."""
    policy, right = evo.policy(run, game=game), np.zeros(2)
    for seat, cue in ((0, -1), (0, 1), (1, -1), (1, 1)):
        policy.reset(0, seat)
        answer = [policy([seen]) for seen in ([cue] if game is GAME else [cue, 0, 0])][-1]
        right[seat] += (
            (answer[0] is (Door.RIGHT if cue > 0 else Door.LEFT)) if seat else answer[0] and answer[1] * cue > 0.2
        )
    return (right / 2).tolist()


def test_it_learns_both_seats(train):
    run = train(GAME, 41, {"hidden": [4]}) if train.method == "league" else train(GAME, 21)
    # `classic` meets one start, and so one cue.
    assert min(rightness(run, GAME)) >= (0.5 if train.method == "classic" else 1)


@pytest.mark.parametrize("train", ["neat"], indirect=True)
def test_it_learns_to_remember(train):
    """With no memory, a seat gets half of the cues at most."""
    assert max(rightness(train(HIDDEN, 31, {"memory": 2}), HIDDEN)) == 1


def test_memory_delay_and_hold_are_kept_through_a_resume_and_a_new_run(train):
    network = {"memory": 1, "delay": 1, "hold": 2}
    straight, halves = (train(HIDDEN, generations, network) for generations in (2, 1))
    assert evo.resume(halves, game=HIDDEN, generations=2, workers=1).digest == straight.digest
    for run, delay in ((straight, 1), (train(HIDDEN, 1, {"delay": 2}, start=straight), 2)):
        topologies = [run.version(number).player.topology for number in range(run.versions)]
        assert {(each.memory, each.delay, each.hold) for each in topologies} == {(1, delay, 2)}
    with pytest.raises(evo.UserError, match=r"network\.memory"):
        train(HIDDEN, 1, {"memory": 3}, start=straight)


@pytest.mark.parametrize("name", ["memory", "delay", "hold"])
def test_a_board_takes_memory_delay_and_hold_too(train, name):
    assert getattr(train("tictactoe", 1, {name: 2}).version(0).player.topology, name) == 2


def test_only_a_button_starts_at_its_threshold():
    topology = NetworkSettings(hidden=[], memory=1).topology(GAME)
    assert random_parameters(topology, Rng(0), GAME)[:7].tolist() == [0.5, 0, 0, 0, 0, 0, 0]


def test_a_genome_keeps_its_networks_memory_delay_and_hold(here):
    pytest.importorskip("neat")
    config = {"method": "neat", "neat": SMALL["neat"], "network": {"memory": 1, "delay": 1, "hold": 2}}
    run = evo.train(config, game=HIDDEN, generations=1, workers=1)
    topology = evo.from_genome(*evo.to_genome(run, game=HIDDEN)).topology
    assert (topology.memory, topology.delay, topology.hold) == (1, 1, 2)
