"""What each push-off method promises, on short runs."""

import json
import os
import platform
import subprocess
import sys

import pytest

import evo
from evo.engine.arena import Arena
from evo.training.methods.classic import fixed_start
from sims.catalog import load_game

# Pin it anew only when `hillclimb`, the gauntlet or push-off is changed on purpose.
GOLDEN_DIGEST = "0b02d2b016c1e1fa34083230a968ff2f009ea3c9c80596a3ccae04b687aff1e2"
GOLDEN_RUN = ["train", "--seed", "1", "--generations", "12", "--out", "golden", "--json"]


def test_the_golden_digest(cli):
    assert cli.json(*GOLDEN_RUN)["digest"] == GOLDEN_DIGEST


@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="these are x86 instruction sets")
@pytest.mark.parametrize(("cpu", "without"), [("haswell", ["X86_V4"]), ("x86-64", ["X86_V3", "X86_V4"])])
def test_the_golden_digest_without_avx512_and_without_avx2(here, cpu, without):
    narrow = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": "", "NPY_DISABLE_CPU_FEATURES": " ".join(without)}
    command = [sys.executable, "-m", "evo", *GOLDEN_RUN]
    run = subprocess.run(command, env=os.environ | narrow, capture_output=True, text=True, check=True)
    assert json.loads(run.stdout)["digest"] == GOLDEN_DIGEST


@pytest.mark.parametrize("method", ["hillclimb", "league"])
def test_self_play_learns_to_beat_its_start_and_a_bot_that_it_never_met(here, method):
    run = evo.train(method=method, seed=2, steps=8e7)
    first, bot = evo.evaluate(run, [f"{run.path}@0", "center"], matches=200)
    assert evo.evaluate(f"{run.path}@0", "center", matches=200)[0].score < 0.3
    assert first.score > 0.75 and first.seen
    assert bot.score > 0.5 and not bot.seen


def test_classic_starts_from_zeros_and_each_version_beats_all_before_it_on_one_start(here):
    run = evo.train(method="classic", seed=1, generations=60)
    versions = [run.version(number).player for number in range(run.versions)]
    assert len(versions) >= 4 and not versions[0].parameters.any()
    assert [len(node.sources) for node in versions[0].topology.nodes] == list(range(13, 25))
    with Arena(load_game()) as arena:
        scores = arena.play(versions, versions, fixed_start(1)).scores
    assert all((scores[new, old] == 1).all() for new in range(len(versions)) for old in range(new))


def test_exploiters_get_their_share_and_join_a_pool_that_stays_bounded(here):
    settings = {"pool": 5, "snapshot": 2, "population": 8, "pairs": 8, "exploiter_share": 0.5, "exploiter_patience": 2}
    run = evo.train({"method": "league", "league": settings}, generations=40)
    state = run.state["method"]
    assert state["exploiters"]["steps"] / run.steps == pytest.approx(0.5, abs=0.05)
    assert state["exploiters"]["turn"] > 5
    assert len(state["pool"]) == 5
    roomy = evo.train({"method": "league", "league": settings | {"pool": 64}}, generations=20).state["method"]
    assert sum(member["label"].startswith("exploiter") for member in roomy["pool"]) == roomy["exploiters"]["turn"] > 0
