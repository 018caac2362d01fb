"""The shipped champions."""

import itertools
import tomllib

import pytest

import evo
from evo.loading.players import CHECKPOINTS


def test_the_champion_beats_every_built_in_bot_without_having_met_it():
    results = evo.evaluate("champion", matches=400)
    assert {result.opponent for result in results} == {"idle", "random", "center", "tactician"}
    assert all(result.score >= 0.95 and not result.seen for result in results)


def test_master_beats_the_champion_and_every_bot_without_having_met_them():
    results = evo.evaluate("master", ["champion", "idle", "random", "center", "tactician"], matches=200)
    assert results[0].score >= 0.9 and all(result.score >= 0.98 for result in results[1:])
    assert not any(result.seen for result in results)
    assert (CHECKPOINTS / "master.safetensors").stat().st_size < 1e6


def test_handicaps_make_it_easier_step_by_step():
    levels = ["champion", "champion:delay=3", "champion:delay=5", "champion:delay=8,mistakes=0.2"]
    scores = [evo.evaluate(level, "tactician", matches=400)[0].score for level in levels]
    assert all(harder > easier for harder, easier in itertools.pairwise(scores))


@pytest.mark.parametrize("name", ["champion", "classic", "master"])
def test_its_config_trains_a_network_of_the_same_wiring(here, name):
    config, shipped = CHECKPOINTS / f"{name}.toml", evo.load(name)
    assert evo.load(evo.train(config, generations=1)).player.topology.nodes == shipped.player.topology.nodes
    assert tomllib.loads(config.read_text())["generations"] >= shipped.origin.generation


def test_master_is_not_lured_off_the_platform_as_its_fourth_stage_was():
    lure, before = (CHECKPOINTS / "sparring" / f"{name}.safetensors" for name in ("lure", "master-4"))
    then, now = evo.evaluate(lure, [before, "master"], matches=200)
    assert then.score > 0.9 and now.score < 0.2
