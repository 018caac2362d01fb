import json
import os
import random
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas
import pytest
from small_runs import METHODS, contents, logged, reference, small

import evo
from evo.loading.players import load_players
from evo.training import run_state
from evo.training.opponents import opponent_to_tree, restore_opponents

CHASER = "def act(obs):\n    return obs.dx < 0, obs.dx > 0, False, False\n"


@pytest.mark.parametrize("method", METHODS)
def test_neither_stops_nor_workers_nor_global_chance_change_a_run(here, method):
    straight = evo.train(out="straight", generations=45, **small(method, seed=3))
    random.seed(1), np.random.seed(1)
    evo.train(out="broken", generations=1, **small(method, seed=3, workers=2))
    for generations in (15, 21, 22, 40, 45):
        resumed = evo.resume("broken", generations=generations, workers=2)
    assert (resumed.generation, resumed.digest) == (45, straight.digest)
    assert logged(resumed) == logged(straight)
    assert evo.info("broken").digest == resumed.digest
    assert list(contents("straight/versions").values()) and all(
        Path("broken", *path.parts[1:]).read_bytes() == data for path, data in contents("straight/versions").items()
    )
    assert pandas.read_json("broken/metrics.jsonl", lines=True)["generation"].tolist() == list(range(1, 46))


@pytest.mark.parametrize("method", ["hillclimb", "league"])
def test_a_run_resumes_exactly_while_exploiters_come_and_go(here, method):
    arguments = small(method, config={method: {"exploiter_share": 0.5, "exploiter_patience": 2, "pool": 4}})
    straight = evo.train(generations=30, **arguments)
    resumed = evo.train(generations=2, **arguments)
    for generations in range(4, 31, 2):
        resumed = evo.resume(resumed, generations=generations, workers=1)
    assert any(row["exploiters"] for row in straight.metrics())
    assert (resumed.digest, logged(resumed)) == (straight.digest, logged(straight))


def test_the_digest_follows_the_seed_and_settings_and_not_the_budget(here):
    first = evo.train(generations=2, **small())
    assert evo.train(steps=first.steps, minutes=9, **small()).digest == first.digest
    others = [small(seed=1), small(opponents="center"), small(config={"gauntlet": {"share": 0.5}})]
    assert len({first.digest, *(evo.train(generations=2, **other).digest for other in others)}) == 4


def test_the_first_limit_stops_a_run_after_a_whole_generation(here):
    run = evo.train(steps=100_000, generations=500, **small())
    steps = [0] + [row["steps"] for row in run.metrics()]
    assert steps[-2] < 100_000 <= steps[-1] == run.steps
    assert evo.train(minutes=1e-4, generations=10**6, **small()).generation < 10**3


def test_a_budget_on_resume_replaces_every_stored_limit(cli):
    run = evo.train(generations=2, out="a", **small())
    assert "already reached its budget" in cli.ok("resume", "a", "--json").err
    assert cli.json("resume", "a", "--steps", run.steps + 1)["generation"] == 3
    assert {"generations", "steps"} & json.loads(Path("a/config.json").read_text()).keys() == {"steps"}


def test_a_callback_hears_every_generation_and_may_stop_or_raise(here):
    heard = []
    run = evo.train(generations=9, callback=lambda now: heard.append(now) or np.True_ & (len(heard) == 3), **small())
    assert [now.metrics for now in heard] == run.metrics() and run.generation == 3
    with pytest.raises(ZeroDivisionError):
        evo.resume(run, callback=lambda now: 1 / (5 - now.generation))
    assert evo.info(run).generation == 5


def test_a_callback_may_change_the_working_directory(here):
    Path("elsewhere").mkdir()
    evo.train(generations=2, out="a", callback=lambda _: os.chdir(here / "elsewhere"), **small())
    assert evo.info(here / "a").generation == 2 and not list(Path().iterdir())


def test_a_run_s_own_config_repeats_it(cli):
    run = evo.train(generations=3, out="a", **small(seed=4, opponents=["center"]))
    assert cli.json("train", "a/config.json")["digest"] == run.digest


def test_an_edit_to_the_config_has_no_effect_and_says_so(cli):
    arguments, promotion, digests = reference()
    evo.train(generations=promotion, out="a", **arguments)
    Path("a/config.json").write_text('{"seed": 99}')
    assert "Settings cannot change" in cli.ok("resume", "a", "--generations", promotion + 2, "--json").err
    assert evo.info("a").digest == digests[promotion + 2]


def test_a_long_run_logs_fewer_generations_but_every_promotion(here, monkeypatch):
    monkeypatch.setattr(run_state, "ROWS_BEFORE_THINNING", 4)
    heard = []
    run = evo.train(generations=20, callback=heard.append, **small())
    promotions = {now.generation for now in heard if now.promoted}
    assert {row["generation"] for row in run.metrics()} == {1, 2, 3, 4, 6, 9, 12, *promotions}


def test_from_starts_with_that_player(here):
    first = evo.train(generations=reference().promotion, out="a", **reference().arguments)
    second = evo.train(generations=1, start="a", workers=1)
    assert np.array_equal(second.version(0).player.parameters, first.version().player.parameters)
    assert second.stamp.rules == first.stamp.rules


def test_a_run_keeps_its_own_copy_of_a_trained_opponent(here):
    evo.train(generations=1, out="foe", **small(seed=8))
    arguments = small(opponents=["foe:delay=2", "Center:mistakes=0.2"])
    straight = evo.train(generations=4, **arguments)
    evo.train(generations=2, out="a", **arguments)
    Path("foe").rename("gone")
    assert evo.resume("a", generations=4).digest == straight.digest


def test_a_run_remembers_the_search_players_that_it_trains_against():
    names = ["AlphaBeta:depth=2", "minimax", "mcts:sims=5,c=1e-3,final=secure", "random"]
    game, rivals = load_players(names, "tictactoe")
    run = SimpleNamespace(path="a", config={"opponents": names}, opponents=list(map(opponent_to_tree, rivals)))
    assert list(map(vars, restore_opponents(run, [], game)[0])) == [vars(rival.player) for rival in rivals]


def test_a_bot_file_is_imported_on_resume_only_when_given_and_unchanged(cli):
    Path("bots.py").write_text(CHASER)
    straight = evo.train(generations=4, **small(opponents="bots.py"))
    evo.train(generations=2, out="a", **small(opponents="bots.py"))
    Path("bots.py").rename("moved.py")
    Path("bots.py").write_text("open('imported', 'w')\n" + CHASER)
    assert "--opponent bots.py" in cli.refuses("resume", "a", "--generations", 4)
    Path("edited.py").write_text(CHASER.replace("< 0", "< 1"))
    assert "may have changed" in cli.refuses("resume", "a", "--generations", 4, "--opponent", "edited.py")
    assert "cannot change its opponents" in cli.refuses("resume", "a", "--opponent", "moved.py", "center")
    assert cli.json("resume", "a", "--generations", 4, "--opponent", "moved.py")["digest"] == straight.digest


def test_seen_is_true_for_just_those_that_took_part(cli):
    def trained(out, **changes):
        return evo.train(out=out, generations=300, callback=lambda now: now.versions > 2, **small(**changes))

    def seen(player, *against):
        results = cli.json("eval", player, "--matches", 2, "--against", *against)["results"]
        return [result["opponent"] for result in results if result["seen"]]

    Path("bots.py").write_text(CHASER)
    Path("copy.py").write_text(CHASER)
    trained("a", opponents=["center", "bots.py"])
    trained("b", start="a@1", seed=1)
    trained("c", seed=2)
    evo.save("a@0", "first.safetensors")
    met = ["idle", "CENTER", "center:delay=3", "copy.py", "a@0", "first.safetensors", "a@1"]
    assert seen("a", "tactician", *met, "a", "c@0", "b") == met
    assert seen("b", "tactician", *met, "b@1", "a@2", "c") == [*met, "b@1"]
    assert seen("a@0", "center", "a@1") == seen("c", "center", "a") == seen("center", "a") == []
