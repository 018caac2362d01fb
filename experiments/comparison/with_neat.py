"""neat-python with its own networks and ParallelEvaluator. neat.ini has its settings.

It has no self-play of its own, so each genome meets the latest champion and an earlier one, from both seats, and all
get the same starts. Inputs are standardised by what random play shows.
"""

import random
import tempfile
from pathlib import Path

import neat
import numpy as np
from plain import Duel, as_bot

_duel = None


def begin(file):
    global _duel
    _duel = Duel(file)


def network_of(genome, config):
    network = neat.nn.FeedForwardNetwork.create(genome, config)
    return lambda inputs: [x > 0 for x in network.activate(((inputs - config.mean) / config.spread).tolist())]


def match(first, second, moments=None):
    state, rewards = _duel.start(), None
    while not rewards:
        seen = _duel.observe([state])
        if moments is not None:
            moments += list(seen)
        state, rewards = _duel.step(state, first(seen[0]), second(seen[1]))
    return rewards


def fitness(genome, config):
    own, total = network_of(genome, config), 0.0
    for opponent, seed in config.opponents:
        other = network_of(opponent, config)
        for seat, players in enumerate(((own, other), (other, own))):
            random.seed(seed + seat)
            total += match(*players)[seat]
    return total


def config_of(population):
    text = Path(__file__).with_name("neat.ini").read_text()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "neat.ini")
        path.write_text(text.format(inputs=_duel.inputs, outputs=_duel.buttons, population=population))
        parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        config, moments = neat.Config(*parts, str(path)), []
    for _ in range(8):
        match(*[lambda _: [random.random() < 0.5 for _ in range(_duel.buttons)]] * 2, moments)
    config.mean, config.spread = np.mean(moments, axis=0), np.std(moments, axis=0) + 0.1
    return config


def train(file, seed, cores, clock):
    random.seed(seed)
    begin(file)
    config = config_of(150 if clock.limit else 4)
    population = neat.Population(config, seed=seed)
    champions = [next(iter(population.population.values()))]

    def evaluate(genomes, config):
        config.opponents = [(each, random.getrandbits(30)) for each in (champions[-1], random.choice(champions))]
        evaluator.evaluate(genomes, config)
        champions.append(max((genome for _, genome in genomes), key=lambda genome: genome.fitness))

    with neat.ParallelEvaluator(cores, fitness, initializer=begin, initargs=(file,)) as evaluator:
        while not clock.is_over(lambda: as_bot(_duel, network_of(champions[-1], config))):
            population.run(evaluate, 1)
