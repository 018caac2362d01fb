"""The cluster gives the local results, on a real scheduler and real workers."""

import shutil
import socket
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import Loopback, wait_until

import evo
import sims.games.pushoff.rules
from evo.engine.arena import Arena
from evo.engine.remote import engine
from evo.evaluation.bench import random_networks
from evo.loading.players import load_players
from evo.nets.network import Offspring
from sims.catalog import load_game

pytest.importorskip("distributed")
from evo.engine.remote import cluster as link

GAME = load_game("pushoff")
SMALL = {"seed": 3, "generations": 5, "workers": 1, "settings": {"hillclimb.mutants": 8}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    started = Loopback(tmp_path_factory.mktemp("cluster"))
    try:
        started.add_worker("steady", threads=2)
        yield started
    finally:
        started.close()


@pytest.fixture(autouse=True)
def nothing_is_played_here(monkeypatch):
    monkeypatch.setattr(engine, "TRIP_SECONDS", 1e-9)


@pytest.fixture(autouse=True)
def a_busy_machine_has_time_to_connect(monkeypatch):
    monkeypatch.setattr(link, "CONNECT_SECONDS", 60)


def assert_same_as_local(cluster, game, players, opponents, pairs=5):
    seeds = np.arange(len(opponents) * pairs).reshape(-1, pairs)
    with Arena(game, 1) as local:
        expected = local.play(players, opponents, seeds)
    with Arena(game, cluster=cluster.client) as remote:
        for theirs, ours in zip(remote.play(players, opponents, seeds), expected, strict=True):
            np.testing.assert_array_equal(theirs, ours, strict=True)


@given(st.tuples(*[st.integers(1, 70)] * 3), st.integers(1, 200))
def test_the_blocks_cover_every_match_once(shape, tasks):
    covered = np.zeros(shape, int)
    for block in engine.cut(shape, tasks):
        assert covered[block].size
        covered[block] += 1
    assert (covered == 1).all()


def test_every_kind_of_player(cluster):
    def cautious(obs):
        return obs.x > 1, obs.x < -1, obs.y < 0, False

    network = random_networks(GAME, 1, hidden=(3,))[0]
    game, named_players = load_players([network, cautious, "random", "center:delay=3,mistakes=0.2"], rules={"kick": 4})
    players = [named.player for named in named_players]
    assert_same_as_local(cluster, game, random_networks(game, 9), players)
    game, named_players = load_players(["random", "alphabeta:depth=2"], "tictactoe")
    assert_same_as_local(cluster, game, random_networks(game, 2), [named.player for named in named_players])


def test_a_users_files_reach_workers_that_cannot_see_them(cluster, here, caplog):
    folder = here / "mine"
    folder.mkdir()
    shutil.copy(sims.games.pushoff.rules.__file__, folder / "backend.py")
    files = {
        "game.py": """
import backend as p
from sims.game import RealTimeGame
def rest(obs): return False, False, False, False
GAME = RealTimeGame(name="mine", rules=p.Rules(), state=p.State, observation=p.Observation, buttons=p.Buttons,
                    float32=True,
    start=p.start, observe=p.observe, step=p.step, outcome=p.outcome, bots={"rest": rest})""",
        "tricks.py": "import random\ndef maker(n): return lambda obs: [random.random() < n for _ in range(4)]",
        "bots.py": "import tricks\njumpy = tricks.maker(0.4)\ndef broken(obs):\n    return {}[obs.x]",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    game, named_players = load_players(
        ["rest", "mine/bots.py:jumpy", "mine/bots.py:broken"], "mine/game.py", {"gravity": 9}
    )
    rest, jumpy, broken = (named.player for named in named_players)
    shutil.rmtree(folder)
    assert_same_as_local(cluster, game, [rest, jumpy], [rest, jumpy])
    heard = [message for message in caplog.messages if f"{folder / 'tricks.py'}, line 2" in message]
    assert len(heard) == 2  # The notice of a slow bot: from the play here, and from the workers.
    with Arena(game, cluster=cluster.client) as arena, pytest.raises(evo.UserError) as raised:
        arena.play([rest], [broken], np.arange(2))
    assert f"{folder / 'bots.py'}, line 4: KeyError" in str(raised.value)


def test_a_small_batch_is_played_here_once_its_cost_is_known(cluster, monkeypatch):
    monkeypatch.setattr(engine, "TRIP_SECONDS", 60)
    networks, counts = random_networks(GAME, 2), [cluster.tasks_done()["steady"]]
    with Arena(GAME, 1, cluster.client) as arena:
        steps = []
        for _ in range(2):
            steps.append(arena.play(networks, networks, np.arange(3)).steps)
            counts.append(cluster.tasks_done()["steady"])
    assert counts[0] < counts[1] == counts[2]
    np.testing.assert_array_equal(*steps)


def test_the_digest_holds_while_a_worker_joins_and_is_killed(cluster, here, monkeypatch):
    joined, run = [], link.Cluster.exchange

    def with_upsets(self, requests, waiting):
        if len(joined) == 1 and cluster.tasks_done()["brief"] > 1:
            # It is killed at the first answer, so the tasks that it still has are lost with it.
            for answer in run(self, requests, waiting):
                joined[0].kill()
                yield answer
            joined.append("killed")
        else:
            yield from run(self, requests, waiting)

    def callback(report):
        # The scheduler decides when the new worker gets tasks, so the run goes on until it has had some.
        if report.generation == 2:
            joined.append(cluster.add_worker("brief", threads=2))
        return report.generation >= 5 and "killed" in joined

    monkeypatch.setattr(link.Cluster, "exchange", with_upsets)
    monkeypatch.setattr(engine, "_task_count", lambda expected, threads: 2 * threads)
    try:
        remote = evo.train(out="remote", cluster=cluster.address, callback=callback, **SMALL | {"generations": 500})
    finally:
        if joined:
            cluster.stop_worker("brief", joined[0])
    assert joined[1:] == ["killed"]
    assert remote.digest == evo.train(out="local", **SMALL | {"generations": remote.generation}).digest


@pytest.mark.parametrize("game", ["pushoff", Path(__file__).parents[3] / "examples" / "hockey.py"])
def test_ppo_has_the_local_digest_though_a_worker_is_lost(cluster, here, monkeypatch, game):
    brief, functions, mapped = cluster.add_worker("brief"), [], engine.RemoteEngine.map

    def with_a_loss(self, function, tasks):
        functions.append(function.__name__)
        if len(functions) == 3:
            assert cluster.tasks_done()["brief"] > 0
            brief.kill()
        return mapped(self, function, tasks)

    monkeypatch.setattr(engine.RemoteEngine, "map", with_a_loss)
    settings = {"matches": 48, "decisions": 4, "updates": 2, "epochs": 1, "pairs": 2, "attacker_share": 0.5}
    options = {"game": game, "method": "ppo", "seed": 1, "generations": 1, "workers": 1}
    options["settings"] = {f"ppo.{name}": value for name, value in settings.items()}
    local = evo.train(out="local", **options)  # first, so that the workers find its kernels in the cache
    try:
        remote = evo.train(out="remote", cluster=cluster.client, **options)
    finally:
        cluster.stop_worker("brief", brief)
    assert set(functions) == {"roll_out"}
    assert remote.digest == local.digest


def test_a_large_population_draws_no_warning(cluster, recwarn, monkeypatch):
    monkeypatch.setattr(engine, "_task_count", lambda expected, threads: 1)
    (network,) = random_networks(GAME, 1)
    population = Offspring(network.topology, network.parameters * np.linspace(-1, 1, 16_384)[:, None])
    assert_same_as_local(cluster, GAME, population, [network], pairs=1)
    assert not [warning for warning in recwarn if "large graph" in str(warning.message)]


def test_another_version_is_refused_by_name_at_the_start_or_on_joining(cluster, cli):
    networks = random_networks(GAME, 16)
    with Arena(GAME, cluster=cluster.client) as arena:
        old = cluster.add_worker("old-timer", path=cluster.other_evoduel)
        try:
            with pytest.raises(evo.UserError, match=r"'old-timer' at tcp://127\.0\.0\.1:\d+ has evoduel 0\.0\.1"):
                arena.play(networks, networks, np.arange(4))
            assert "'old-timer'" in cli.refuses("train", "--out", "run", "--cluster", cluster.address)
        finally:
            cluster.stop_worker("old-timer", old)


def test_ctrl_c_frees_the_workers(cluster, here):
    Path("slow.py").write_text("import time\ndef act(obs):\n    time.sleep(0.05)\n    return [False] * 4")
    game, (slow,) = load_players(["slow.py"])

    def busy():
        return any(cluster.client.run(lambda dask_worker: dask_worker.state.executing_count).values())

    def interrupt(matches):
        if busy():
            raise KeyboardInterrupt

    with Arena(game, cluster=cluster.client) as arena, pytest.raises(KeyboardInterrupt):
        arena.play([slow.player], [slow.player], np.arange(100), interrupt)
    wait_until(lambda: not busy(), seconds=30)  # The matches would take hours.


def test_a_lost_scheduler_leaves_a_run_that_resumes(cli, tmp_path_factory):
    doomed = Loopback(tmp_path_factory.mktemp("doomed"))
    try:
        doomed.add_worker("only")
        with pytest.raises(evo.UserError, match=r"is lost.*evoduel resume"):
            evo.train(
                out="run", cluster=doomed.address, **SMALL,
                callback=lambda report: report.generation == 3 and doomed.scheduler.kill(),
            )  # fmt: skip
    finally:
        doomed.close()
    assert cli.json("resume", "run", "--workers", 1)["digest"] == evo.train(out="local", **SMALL).digest


@pytest.mark.parametrize("listens", [False, True])
def test_a_scheduler_that_does_not_answer(cli, monkeypatch, listens):
    monkeypatch.setattr(link, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        if listens:
            reserved.listen()
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert f"No Dask scheduler answers at {address}" in cli.refuses("train", "--out", "run", "--cluster", address)


def test_a_wrong_address_and_a_missing_extra(cli, monkeypatch):
    for address in ("", "tcp://127.0.0.1", "127.0.0.1:99999"):
        assert "tcp://HOST:8786" in cli.refuses("eval", "idle", "--cluster", address)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "[cluster]" in cli.refuses("eval", "idle", "--cluster", "")
