"""Every release must open the files in tests/data/format1, which the first one wrote. Never write them again.

What a resumed run goes on to learn is not pinned, so a method may still be improved. The replays there are played in
test_replays.py.
"""

import json
import shutil
from pathlib import Path

import pytest
from small_runs import contents

import evo

FIXTURES = Path(__file__).parents[2] / "data" / "format1"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())


def against_random(player):
    (result,) = evo.evaluate(player, "random", matches=20, workers=1)
    return [result.wins, result.draws, result.losses, result.steps]


@pytest.mark.parametrize("method", ["classic", "hillclimb", "league", "matchbox", "neat"])
def test_a_run_opens_plays_and_resumes_with_its_own_settings(here, caplog, method):
    run = evo.info(shutil.copytree(FIXTURES / method, "run"))
    assert EXPECTED[method]["info"].items() <= run.summary().items()
    assert against_random(run) == EXPECTED[method]["against random"]
    versions, rows = contents("run/versions"), run.metrics()
    resumed = evo.resume(run, generations=run.generation + 2, workers=1)
    assert resumed.generation == run.generation + 2 and resumed.steps > run.steps
    assert resumed.metrics()[:-2] == rows and len(rows) == run.generation
    assert versions.items() <= contents("run/versions").items()
    for section in (method, "network", "gauntlet", "rules"):
        stored, now = json.loads((FIXTURES / method / "config.json").read_text())[section], resumed.config[section]
        assert all(now[key] == stored[key] for key in stored.keys() & now.keys())
    assert not list(Path("run").glob("config-edited*"))
    assert not [message for message in caplog.messages if "cannot beat idle" not in message]


def test_a_saved_player_plays_as_it_did():
    assert against_random(FIXTURES / "player.safetensors") == EXPECTED["league"]["against random"]
