"""What a program may say about itself, and the programs whose matches cannot be judged."""

import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from exported import tool

import evo
from evo.nets.features import NO_FEATURES
from evo.rng import Rng
from evo.training.methods.ppo.method import random_network
from evo.training.normalizer import no_normalization
from sims import DRAW, FIRST_WINS, SECOND_WINS, load_game
from sims.errors import UserError
from sims.outside import by_last_reward, by_total_reward, from_program, program, protocol

EXAMPLES = Path(__file__).parents[3] / "examples"
SPACES = {
    "observation_space": {"obs": {"size": [1], "space": "box"}},
    "action_space": {
        "aim": {"size": 1, "action_type": "continuous"},
        "pick": {"size": 3, "action_type": "discrete"},
    },
}


@pytest.fixture
def served(monkeypatch):
    """A game whose program is a generator: it yields the answer to each message, and is sent the actions."""

    def game(steps, agents=8, info=(), **members):
        class Connection:
            def __init__(self, *_):
                self.steps = steps(agents)

            def send(self, message):
                self.action = protocol.from_json(message).get("action")

            def receive(self, kind):
                return (
                    {"n_agents": agents, **SPACES, **dict(info)} if kind == "env_info" else self.steps.send(self.action)
                )

            def failure(self, problem):
                return UserError(problem)

            accept = ask_to_end = close = lambda *_: None

        monkeypatch.setattr(program, "Connection", Connection)
        return from_program(["game"], name="test", **members)

    return game


def outcomes(game, steps):
    game.program.reset("test", 0)
    idle = np.zeros((game.program.agents, game.program.seats[0].controls), np.float32)
    return [match.outcome for _ in range(steps) for match in game.program.step(idle)]


def arenas(size, last, each=(0,), done=None, info=None):
    """Arenas of so many agents, whose matches take 9 to 40 steps. An agent sees the step."""

    def steps(agents):
        draws, count = random.Random(0), agents // size
        ages, lengths = [0] * count, [draws.randint(9, 40) for _ in range(count)]
        answer = {"obs": [{"obs": [0]}] * agents}
        while True:
            yield answer
            answer = {"obs": [], "reward": [], "done": [], "info": []}
            for arena in range(count):
                over = (age := ages[arena] + 1) == lengths[arena]
                ages[arena], lengths[arena] = (0, draws.randint(9, 40)) if over else (age, lengths[arena])
                for seat in range(size):
                    answer["obs"].append({"obs": [ages[arena]]})
                    answer["reward"].append(last[seat] if over else each[seat % len(each)])
                    answer["done"].append(over and (done is None or done[seat]))
                    answer["info"].append(info[seat] if info else {})

    return steps


@pytest.mark.parametrize(
    ("steps", "members", "expected"),
    [
        pytest.param(arenas(2, (1, -1)), {}, FIRST_WINS, id="a duel"),
        pytest.param(arenas(2, (0, 1), done=(True, False)), {}, SECOND_WINS, id="only the loser is done"),
        pytest.param(arenas(2, (-1.01, 0.99), (-0.01,)), {}, SECOND_WINS, id="a cost for both"),
        pytest.param(arenas(2, (1, -1), (-0.5, 0.1), info=({"won": True}, {})), {}, FIRST_WINS, id="it says who won"),
        pytest.param(arenas(2, (1, 0), info=({"won": False},) * 2), {}, DRAW, id="it says that nobody won"),
        pytest.param(arenas(2, (1, -1), (-0.5, 0.1)), {"winner": by_last_reward}, FIRST_WINS, id="the last reward"),
        pytest.param(arenas(2, (-10, -10.2), (-0.5, 0.1)), {"winner": by_last_reward}, DRAW, id="time is up"),
        pytest.param(arenas(2, (1, -1), (-0.5, 0.1)), {"winner": by_total_reward}, SECOND_WINS, id="the totals"),
    ],
)
def test_a_duels_winner_is_right(served, steps, members, expected):
    assert set(outcomes(served(steps, **members), 400)) == {expected}


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        pytest.param(arenas(2, (1, -1), (-0.5, 0.1)), "shaped.*by_last_reward", id="shaped"),
        pytest.param(arenas(2, (3, -3), (0, 1)), "shaped.*by_last_reward", id="shaped in whole numbers"),
        pytest.param(arenas(1, (1,)), "a game for one", id="solo"),
        pytest.param(arenas(4, (1, 0, 0, 0)), "a game for four", id="four"),
        pytest.param(arenas(2, (1, 1)), "cooperative", id="cooperative"),
    ],
)
def test_what_is_no_duel_or_has_no_known_winner_is_refused_within_a_few_matches(served, steps, reason):
    with pytest.raises(UserError, match=reason):
        outcomes(served(steps), 150)


def test_a_program_that_is_never_done_is_refused_after_ten_minutes_of_play(served):
    steps = arenas(2, (1, -1), done=(False, False))
    with pytest.raises(UserError, match=r"within 300 steps.*`done`.*`longest`"):
        outcomes(served(steps, info={"steps_per_second": 0.5}), 301)
    assert outcomes(served(steps, steps_per_second=0.5, longest=400), 301) == []


@pytest.mark.parametrize("where", ["obs", "declared", "info", "info by action"])
def test_a_programs_mask_is_obeyed(served, where):
    picks = []

    def steps(agents):
        for step in range(10**6):
            mask = [pick != step % 3 for pick in range(3)]
            given = {"action_mask": {"pick": mask} if where == "info by action" else mask}
            seen, info = ({}, given) if where.startswith("info") else (given, {})
            answer = {"obs": [{"obs": [0]} | seen] * agents, "info": [info] * agents}
            actions = yield answer | {"reward": [0] * agents, "done": [step % 5 == 4] * agents}
            picks.extend((action["pick"] - step) % 3 for action in actions or ())

    declared = SPACES["observation_space"] | {"action_mask": {"size": [3], "space": "box"}}
    game = served(steps, info={"observation_space": declared} if where == "declared" else {})
    evo.evaluate("random", "idle", game=game, matches=30)
    assert (set(picks), game.inputs) == ({1, 2}, 4 if where == "declared" else 1)


@pytest.mark.parametrize(
    ("info", "told"),
    [
        ({}, "as often as a step came in training"),
        ({"steps_per_second": 7.5}, "7.5 times a second"),
        ({"observation_space": {"obs": {"size": [1], "space": "box", "names": ["ball x"]}}}, "mirrored: obs.ball_x"),
    ],
)
def test_an_exports_header_has_what_the_program_says(served, tmp_path, info, told):
    game = served(arenas(2, (1, -1)), info=info)
    header = evo.export(
        random_network(game, NO_FEATURES, no_normalization(game.inputs), Rng(0, "test")),
        tmp_path / "player.py",
        game=game,
    ).read_text()
    assert told in " ".join(header.split())


def test_a_program_is_found_in_its_folder_from_any_other(tmp_path):
    (tmp_path / "mygame").touch(0o755)
    (tmp_path / "game.py").write_text("from sims.outside import *\nGAME = from_program(['mygame'], name='test')")
    launch = load_game(tmp_path / "game.py").program.launch
    assert (launch.command, launch.folder) == ((str(tmp_path / "mygame"),), tmp_path)


def test_an_error_in_love_is_shown_with_its_line(tmp_path):
    tool("love")
    shutil.copytree(EXAMPLES / "love", tmp_path / "love")
    rules = shutil.copytree(EXAMPLES / "lua", tmp_path / "lua") / "coins.lua"
    rules.write_text(rules.read_text().replace("match.steps + 1", "match.stpes + 1"))
    with pytest.raises(UserError, match=r"(?s)exited with status 1.*coins\.lua:\d+: .*stpes.*stack traceback"):
        outcomes(load_game(tmp_path / "love" / "game.py"), 1)
