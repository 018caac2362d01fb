"""A whole NEAT run against neat-python's own evaluator and `ParallelEvaluator`, on the same cores.

    python experiments/neat_speed.py [--workers N] [--generations N]

neat-python would take many minutes for one generation, so it plays all the matches of a few genomes of the last one,
with the game's functions as plain Python. Its breeding is not timed, which favours it.
"""

import argparse
import functools
import math
import tempfile
import time
from pathlib import Path

import neat
from quick import parsed

import evo
from evo.engine.arena import Arena
from evo.threads import worker_count
from sims.game import DRAW, PLAYING
from sims.games.pushoff import GAME, rules

ENCODING = GAME.encoding
SCALES = [each.scale for each in ENCODING.inputs], [each.mirrored_scale for each in ENCODING.inputs]
BUTTON_ORDERS = range(GAME.outputs), ENCODING.mirrored_outputs


def use_python_floats():
    """The game's own helpers return NumPy's float32, which would slow plain Python down unfairly."""
    draw = rules.uniform
    rules.uniform = lambda *arguments: float(draw(*arguments))
    rules.hypot = math.hypot
    rules.clamp = lambda x, low, high: low if x < low else high if x > high else x
    rules.sign = lambda x: (x > 0) - (x < 0)


def press(network, observation):
    mirrored = observation[ENCODING.mirror_on] < 0
    outputs = network.activate([value * scale for value, scale in zip(observation, SCALES[mirrored], strict=True)])
    return GAME.buttons(*[outputs[index] > 0.5 for index in BUTTON_ORDERS[mirrored]])


def play_all(opponents, seeds, genome, config):
    """The genome's points and steps."""
    network, constants, points, steps = neat.nn.FeedForwardNetwork.create(genome, config), GAME.rules, 0.0, 0
    for opponent, starts in zip(opponents, seeds, strict=True):
        foe = neat.nn.FeedForwardNetwork.create(opponent, config)
        for seed in starts:
            for seat, (first, second) in enumerate(((network, foe), (foe, network))):
                state = GAME.start(constants, seed)
                while (outcome := GAME.outcome(constants, state)) == PLAYING:
                    held = (
                        press(first, GAME.observe(constants, state, 0)),
                        press(second, GAME.observe(constants, state, 1)),
                    )
                    state, steps = GAME.step(constants, state, *held), steps + 1
                points += 0.5 if outcome == DRAW else outcome == 1 + seat
    return points, steps


def timed_run(workers, generations):
    """Steps a second, the share of time outside the arena, and the last batch of the whole population."""
    play, inside, batches = Arena.play, [0.0], []

    def timed_play(arena, players, opponents, seeds, *rest):
        began = time.perf_counter()
        results = play(arena, players, opponents, seeds, *rest)
        inside[0] += time.perf_counter() - began
        if len(players) == 150:
            batches[:] = players, opponents, seeds, results
        return results

    Arena.play = timed_play
    with tempfile.TemporaryDirectory() as folder:
        # neat-python can play only against networks, so `idle` and `random` stay out of the pool.
        train = functools.partial(evo.train, method="neat", settings={"gauntlet.baselines": False}, workers=workers)
        train(out=Path(folder, "warm-up"), generations=1)  # compiles the kernels
        began, inside[0] = time.perf_counter(), 0.0
        run = train(out=Path(folder, "run"), generations=generations)
        seconds = time.perf_counter() - began
    Arena.play = play
    return run.steps / seconds, 1 - inside[0] / seconds, batches


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--generations", type=int, default=60)
    arguments = parsed(parser, workers=1, generations=1)
    workers = worker_count(arguments.workers)
    speed, outside, (players, opponents, seeds, results) = timed_run(workers, arguments.generations)
    print(f"evoduel, {workers} workers: {speed / 1e6:.1f} million steps/s, {outside:.1%} of the time outside the arena")

    sample = slice(1) if arguments.quick else slice(0, len(players), max(1, len(players) // (3 * workers)))
    genomes, config = [evo.to_genome(player).genome for player in players[sample]], evo.to_genome(players[0]).config
    task = functools.partial(play_all, [evo.to_genome(opponent).genome for opponent in opponents], seeds.tolist())
    with neat.ParallelEvaluator(workers, task, initializer=use_python_floats) as evaluator:
        began = time.perf_counter()
        evaluator.evaluate(list(enumerate(genomes)), config)
        seconds = time.perf_counter() - began
    points, steps = map(sum, zip(*(genome.fitness for genome in genomes), strict=True))
    matches = results.scores[sample].size
    print(f"neat-python: {steps / seconds:,.0f} steps/s; evoduel is {speed * seconds / steps:,.0f} times as fast")
    print(
        f"The same {matches} matches, in float64 and in float32: {steps:,} and {results.steps[sample].sum():,} steps, "
        f"scores {points / matches:.3f} and {results.scores[sample].mean():.3f}"
    )


if __name__ == "__main__":
    main()
