"""Programs that each use some of Python, and generated ones, give CPython's bits as machine code."""

import copy
import itertools
import random

import pytest
from compiling import Machine, in_cpython, match_of
from generated_games import SNIPPETS, generate

LEFT_TO_CPYTHON = {"an int past 64 bits": "more than 64 bits", "comparing ints with floats": "a float cannot hold"}
PARTS = 4  # Programs that are compiled together share the run-time library, which is most of the work.


def compare(sources, folder, *, optimised):
    matches = {name: match_of(source, folder / f"game_{at}.py") for at, (name, source) in enumerate(sources.items())}
    machine, faults = Machine(*matches.values(), explains=not optimised), {}
    for name, match in matches.items():
        for seed in range(3):
            if (found := machine.run(match, seed)) is None:
                if LEFT_TO_CPYTHON.get(name, "?") not in (obstacle := str(machine.compiled.obstacle())):
                    faults[name] = obstacle
            elif found != in_cpython(match, seed):
                faults[name] = f"differs with seed {seed}"
    assert not faults


@pytest.mark.parametrize("part", range(PARTS))
def test_snippets(part, tmp_path):
    compare(dict(list(SNIPPETS.items())[part::PARTS]), tmp_path, optimised=False)


def test_generated_programs(tmp_path):
    compare({seed: generate(seed, 5) for seed in range(3)}, tmp_path, optimised=True)


SHARED = random.Random(7)


def test_a_generator_made_outside_can_be_copied_and_is_never_changed():
    def copies(seed):
        own = copy.deepcopy(SHARED)
        return [own.random() for _ in range(400)]

    def draws(seed):
        return SHARED.random()

    machine = Machine(copies, draws, explains=True)
    assert machine.run(copies, 0) == in_cpython(copies, 0)
    assert machine.run(draws, 0) is None and "all matches share" in str(machine.compiled.obstacle())


def test_a_mistake_that_cpython_raises_for_is_left_to_it():
    mistakes = (
        lambda seed: list([seed].sort()),
        lambda seed: set(None),
        lambda seed: frozenset(None),
        lambda seed: dict(None),
        lambda seed: [*itertools.islice([1, 2, 3], 1, -1)],
    )
    machine = Machine(*mistakes, explains=True)
    for mistake in mistakes:
        with pytest.raises((TypeError, ValueError)):
            in_cpython(mistake, 0)
        assert machine.run(mistake, 0) is None


class Ring(list):
    def __getitem__(self, at):
        return super().__getitem__(at % len(self))


def test_a_copy_never_loses_its_class():
    def copies(seed):
        return isinstance(copy.copy(Ring([seed])), Ring)

    assert Machine(copies, explains=True).run(copies, 0) in (None, in_cpython(copies, 0))
