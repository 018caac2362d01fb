from pathlib import Path

import numpy as np
import pytest

from evo.engine.arena import Arena
from evo.players.bots import built_in_bots
from sims.catalog import load_game

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("name", ["brawler", "snakes", "bomber", "heist", "siege", "spacewar", "shooter"])
def test_its_own_bots_together_beat_random_play(name):
    game = load_game(EXAMPLES / f"{name}.py")
    bots = built_in_bots(game)
    with Arena(game, 1) as arena:
        results = arena.play([bots[bot] for bot in game.bots], [bots["random"]], np.arange(2))
    assert results.scores.mean() > 0.5
    assert game.picture(game.rules, game.start(game.rules, 0)).shapes
