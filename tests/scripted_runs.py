"""Runs whose every version is known, in a game whose every result is known."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

import evo
from evo.nets.network import Network, layered
from evo.store.players import Origin, SavedPlayer
from evo.store.writer import RunWriter
from sims.game import DRAW, FIRST_WINS, SECOND_WINS, RealTimeGame

ROCK, PAPER, SCISSORS = range(3)
STEPS_A_GENERATION = 1000


class State(NamedTuple):
    result: int


class Observation(NamedTuple):
    nothing: float


class Buttons(NamedTuple):
    paper: bool
    scissors: bool
    one: bool
    two: bool
    four: bool
    eight: bool


def start(rules, seed):
    return State(0)


def observe(rules, state, seat):
    return Observation(0.0)


def weight_of(buttons):
    return int(buttons.one) + 2 * int(buttons.two) + 4 * int(buttons.four) + 8 * int(buttons.eight)


def hand_of(buttons):
    return SCISSORS if buttons.scissors else int(buttons.paper)


def step(rules, state, first, second):
    """The heavier hand wins. Between equal weights it is rock, paper, scissors."""
    if weight_of(first) != weight_of(second):
        return State(FIRST_WINS if weight_of(first) > weight_of(second) else SECOND_WINS)
    lead = (hand_of(first) - hand_of(second) + 3) % 3
    return State(DRAW if lead == 0 else FIRST_WINS if lead == 1 else SECOND_WINS)


def outcome(rules, state):
    return state.result


def eight(obs):
    return False, False, False, False, False, True


GAME = RealTimeGame(
    float32=True,
    name="hands", state=State, observation=Observation, buttons=Buttons,
    start=start, observe=observe, step=step, outcome=outcome, bots={"eight": eight},
)  # fmt: skip


def player(weight, hand=ROCK):
    pressed = [hand == PAPER, hand == SCISSORS, *(weight >> bit & 1 for bit in range(4))]
    return Network(layered(1, [], 6), np.array([*pressed, *[0] * 6]))


def scripted_run(folder, players, generations=None, rows=(), game=GAME):
    """Version n is promoted in generation n."""
    run = evo.train(game=game, method="classic", generations=1, out=folder, workers=1)
    generations = generations or len(players) - 1
    versions = [
        SavedPlayer(one, run.stamp, Origin(run.id, number, number, number * STEPS_A_GENERATION))
        for number, one in enumerate(players)
    ]
    run = replace(
        run, save=run.save + 1, generation=generations, steps=generations * STEPS_A_GENERATION, versions=len(players),
        config=run.config | {"method": "hillclimb"},
    )  # fmt: skip
    with RunWriter(run.path) as writer:
        return writer.save(run, versions, rows)
