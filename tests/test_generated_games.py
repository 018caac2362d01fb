"""The test programs are sound in CPython. One that raised, or showed nothing, would test nothing of the compiler."""

import random
import runpy

import pytest
from generated_games import SNIPPETS, STEPS, generate

SOURCES = SNIPPETS | {f"random program {seed}": generate(seed) for seed in range(10)}


@pytest.mark.parametrize("name", SOURCES)
def test_it_plays_to_the_end_and_shows_numbers_that_change(name, tmp_path):
    (tmp_path / "game.py").write_text(SOURCES[name], encoding="utf-8")
    game, seen = runpy.run_path(str(tmp_path / "game.py"))["GAME"], set()
    random.seed(0)
    state = game.start(None, 0)
    for _ in range(STEPS):
        state = game.step(None, state, game.buttons(1.0), game.buttons(-0.5))
        seen.add(repr(game.observe(None, state, 0)))
    assert len(seen) > 1
