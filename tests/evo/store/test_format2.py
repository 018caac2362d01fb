"""Every release must open the files in tests/data/format2, which the second one wrote. Never write them again.

There are two `ppo` runs: of a compiled game, and of one in Python with an axis, whose player has memory.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from small_runs import contents

import evo
from evo.store.replays import read_replay

FIXTURES = Path(__file__).parents[2] / "data" / "format2"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())
CHASE = FIXTURES / "chase.py"


def against_random(player, game):
    (result,) = evo.evaluate(player, "random", game=game, matches=100, workers=1)
    return [result.wins, result.draws, result.losses, result.steps]


@pytest.mark.parametrize(("name", "game"), [("pushoff", None), ("chase", CHASE)], ids=["compiled", "python"])
def test_a_ppo_run_opens_plays_and_resumes_with_its_own_settings(here, caplog, name, game):
    run = evo.info(shutil.copytree(FIXTURES / name, "run"))
    assert EXPECTED[name]["info"].items() <= run.summary().items()
    assert against_random(run, game) == EXPECTED[name]["against random"]
    assert len({run.version(number).player.parameters.tobytes() for number in range(run.versions)}) == run.versions
    versions, rows = contents("run/versions"), run.metrics()
    resumed = evo.resume(run, game=game, generations=run.generation + 2, workers=1)
    assert resumed.generation == run.generation + 2 and resumed.steps > run.steps
    assert resumed.metrics()[:-2] == rows and len(rows) == run.generation
    assert versions.items() <= contents("run/versions").items()
    for section in ("ppo", "network", "gauntlet", "rules"):
        stored, now = json.loads((FIXTURES / name / "config.json").read_text())[section], resumed.config[section]
        assert all(now[key] == stored[key] for key in stored.keys() & now.keys())
    assert not list(Path("run").glob("config-edited*"))
    assert not [message for message in caplog.messages if "damaged" in message]


def test_a_saved_player_remembers_and_plays_as_it_did():
    path = FIXTURES / "memory.safetensors"
    assert against_random(path, CHASE) == EXPECTED["chase"]["against random"]
    policy, rudders = evo.policy(f"{path}:temperature=0", game=CHASE), {}
    for buoy in ("-2", "2"):
        policy.reset(0, 0)
        rudders[buoy] = [policy([seen])[0] for seen in (float(buoy), 0, 0)]
    assert rudders == EXPECTED["memory"]
    assert rudders["-2"][-1] != rudders["2"][-1]  # on the same observation


def test_a_replay_with_axes_still_ends_as_recorded(here):
    path = FIXTURES / "axes.replay"
    actions = read_replay(path).actions
    assert actions.shape == (7, 2, 2) and len(np.unique(actions[..., 0])) > 7
    assert evo.replay(path, game=CHASE, out="steps.csv")


def test_a_game_that_was_compiled_unasked_resumes_and_replays_in_32_bits(here):
    """Ten tenths make 1 in float32 and less in Python, where a match has one more step. One of its ints overflows."""
    game = FIXTURES / "tenths.py"
    assert evo.replay(FIXTURES / "tenths.replay", game=game, out="steps.csv")
    shutil.copytree(FIXTURES / "tenths", "run")
    for generations in (3, 4):  # The second time, the run is in today's format.
        run = evo.resume("run", game=game, generations=generations, workers=1)
    assert run.steps % (2 * 10) == 0 and run.stamp.float32 and run.stamp.wraps
    (result,) = evo.evaluate(run, "idle", game=game, matches=2, workers=1)
    assert result.steps == 2 * 11


def test_a_run_with_a_delay_and_an_optional_field_resumes(here):
    shutil.copytree(FIXTURES / "late", "run")
    game, before = FIXTURES / "late.py", evo.info("run").version().player.topology
    for generations in (2, 3):  # The second time, the run is in today's format.
        run = evo.resume("run", game=game, generations=generations, workers=1)
    after = run.version().player.topology
    assert (run.generation, after.delay, after.inputs) == (3, 2, before.inputs)
