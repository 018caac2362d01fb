"""PettingZoo environments as games."""

import copy
import gc
import itertools

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple
from pettingzoo import ParallelEnv
from pettingzoo.classic.tictactoe import tictactoe
from pettingzoo.utils import parallel_to_aec
from programs import TINY

import evo
from evo.engine.arena import Arena
from evo.nets.features import NO_FEATURES
from evo.rng import Rng
from evo.training.methods.ppo.advantages import estimate_advantages
from evo.training.methods.ppo.learner import Learner
from evo.training.methods.ppo.method import random_network
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.settings import LearnerSettings
from evo.training.normalizer import no_normalization
from sims import DRAW, FIRST_WINS, SECOND_WINS
from sims.errors import UserError
from sims.outside import from_pettingzoo
from sims.python_match import PythonMatch
from sims.user_code import guard


class Guess(ParallelEnv):
    """In each step an agent sees a number, and gains 1 for naming it. The mask forbids the number after it."""

    render_mode = None

    def __init__(self, steps=3, truncates=False, agents=("a", "b"), mask_in="observation"):
        self.metadata, self.possible_agents = {"is_parallelizable": True}, list(agents)
        self.steps, self.truncates, self.mask_in = steps, truncates, mask_in

    def observation_space(self, agent):
        mask = {"action_mask": MultiBinary(3)} if self.mask_in == "observation" else {}
        return Dict({"observation": Discrete(3), **mask})

    def action_space(self, agent):
        return Discrete(3)

    def reset(self, seed=None, options=None):
        self.agents, self.left, self.rng = list(self.possible_agents), self.steps, np.random.default_rng(seed)
        return self.look()

    def look(self):
        self.numbers = {agent: int(self.rng.integers(3)) for agent in self.possible_agents}
        seen, infos = {a: {"observation": n} for a, n in self.numbers.items()}, {a: {} for a in self.numbers}
        for agent, number in self.numbers.items():
            (seen if self.mask_in == "observation" else infos)[agent]["action_mask"] = np.arange(3) != (number + 1) % 3
        return seen, infos

    def step(self, actions):
        assert all(action != (self.numbers[agent] + 1) % 3 for agent, action in actions.items()), "masked"
        rewards, self.left = {agent: int(actions[agent] == self.numbers[agent]) for agent in actions}, self.left - 1
        ends = [dict.fromkeys(actions, not self.left and self.truncates == kind) for kind in (False, True)]
        self.agents = self.agents if self.left else []
        seen, infos = self.look()
        return seen, rewards, *ends, infos


class Spaces(Guess):
    """It shows samples of any observation space, and checks that each action belongs to its space."""

    def __init__(self, seen, actions, taken=None):
        super().__init__()
        self.seen, self.actions, self.taken = seen, actions, taken

    def observation_space(self, agent):
        return self.seen[agent == "b"]

    def action_space(self, agent):
        return self.actions[agent == "b"]

    def look(self):
        for space in self.seen:
            space.seed(int(self.rng.integers(99)))
        self.shown = {agent: self.observation_space(agent).sample() for agent in "ab"}
        return self.shown, {"a": {}, "b": {}}

    def step(self, actions):
        assert all(self.action_space(agent).contains(action) for agent, action in actions.items())
        self.taken.append(actions)
        seen, infos = self.look()
        return seen, dict.fromkeys("ab", 0), dict.fromkeys("ab", False), dict.fromkeys("ab", False), infos


class IgnoresItsSeed(Guess):
    serials = itertools.count()

    def reset(self, seed=None, options=None):
        self.steps = 1 + (serial := next(self.serials)) % 11
        return super().reset(serial)


def played(game, steps, seed=0):
    """The match after these steps, each with both seats' controls."""
    with guard():
        match = PythonMatch(game)
        match.begin(seed)
        for first, second in steps:
            match.step(first, second)
    return match


def reads_the_number(obs):
    return (obs.observation,)


@pytest.mark.parametrize(
    ("make", "steps"),
    [(Guess, 3), (lambda: Guess(truncates=True, mask_in="info"), 3), (lambda: parallel_to_aec(Guess()), 6)],
)
def test_scores_follow_the_rules_and_no_masked_action_is_sent(make, steps):
    game = from_pettingzoo(make, name="guess")
    (result,) = evo.evaluate(reads_the_number, "random", game=game, matches=200, workers=1)
    # The bot gains 3. `random` has two legal numbers, so it draws once in 8 matches and gains 1.5 on average.
    assert (result.losses, result.steps) == (0, steps * 200)
    assert result.seat_scores == pytest.approx((15 / 16, 15 / 16), abs=0.06)
    assert result.margin == pytest.approx(1.5, abs=0.2)
    evo.evaluate("random:hold=2", "idle", game=game, matches=20, workers=1)


@pytest.mark.parametrize(
    ("moves", "outcome"),
    [((0, 3, 1, 4, 2), FIRST_WINS), ((0, 3, 1, 4, 8, 5), SECOND_WINS), ((4, 0, 8, 2, 1, 7, 3, 5, 6), DRAW)],
)
def test_in_turns_only_the_seat_to_move_acts(moves, outcome):
    game = from_pettingzoo(tictactoe.env, name="tictactoe")
    steps = [([0], [move]) if turn % 2 else ([move], [0]) for turn, move in enumerate(moves)]
    assert played(game, steps).outcome == outcome
    mover, waiting = played(game, steps[:2]).seen
    assert (mover.to_move, waiting.to_move, mover.seat, waiting.seat) == (True, False, 0, 1)
    assert [move for move in range(9) if not mover.action_mask[move]] == sorted(moves[:2])


def test_every_kind_of_space_is_flattened_and_built_again():
    seen = Dict(
        {"box": Box(-1, 1, (2, 2)), "d": Discrete(3, start=5), "m": MultiDiscrete([2, 4]), "x y": MultiBinary(2)}
    )
    mixed = Dict(
        {"aim": Box(np.float32([0, -4]), np.float32([10, 4])), "fire": MultiBinary(2), "go": Discrete(3, start=-1)}
    )
    taken, actions = [], (mixed, Tuple([MultiDiscrete([2, 3]), Box(0, 4, (1,), int)]))
    game = from_pettingzoo(lambda: Spaces((seen, Box(0, 1, (3,))), actions, taken), name="spaces")
    match = played(game, [([-1, 0.5, 0, 1, 0], [1, 2, 1])])
    first, second = match.state.env.shown.values()
    assert game.seats_differ
    assert match.numbers == ((*first["box"].ravel(), first["d"] - 5, *first["m"], *first["x y"]), tuple(second))
    np.testing.assert_equal(taken, [{"a": {"aim": [0, 2], "fire": [0, 1], "go": -1}, "b": ([1, 2], [4])}])


@pytest.mark.parametrize("truncates", [False, True])
def test_a_winner_function_decides_and_hears_of_truncation(truncates):
    endings = []
    game = from_pettingzoo(
        lambda: Guess(1, truncates), name="guess", winner=lambda ending: endings.append(ending) or SECOND_WINS
    )
    match = played(game, [[[seen.observation] for seen in played(game, []).seen]])
    assert endings == [((1, 1), ({}, {}), truncates, (1, 1))]
    assert (match.outcome, [game.reward(game.rules, match.state, seat) for seat in (0, 1)]) == (SECOND_WINS, [0, 2])


@pytest.mark.parametrize("truncates", [False, True])
def test_the_value_looks_past_a_truncation_and_not_past_a_termination(truncates):
    """Each match is one step, with a reward of 0 or 1."""
    game = from_pettingzoo(lambda: Guess(1, truncates), name="guess")
    with Arena(game, workers=1) as arena:
        learner = Learner(arena, ActorCritic(game, (64, 64)), LearnerSettings(matches=16, decisions=4, discount=0.9))
        learner.start_from(None, rng := Rng(0, "test"))
        learner.optimizer.load(learner.average + np.float32(0.01))
        (tracks,), rows = learner._roll_out([None], rng)[0], learner._rows
    estimate_advantages([tracks], rows, learner.potential, 0.9, 0.9)
    values = tracks[:, :-1, rows.value]
    targets = tracks[:, :-1, rows.advantage] + values
    assert np.abs(values).max() > 0.01
    assert set(np.round(targets - 0.9 * values * truncates, 4).ravel().tolist()) == {0, 1}


def test_ppo_learns_and_resumes_with_the_same_bits_on_any_worker_count(cli, here):
    game, settings = from_pettingzoo(Guess, name="guess"), TINY
    whole = evo.train(game=game, out="whole", settings=settings, generations=3, workers=1)
    evo.train(game=game, out="parts", settings=settings, generations=2, workers=2)
    assert evo.resume("parts", game=game, generations=3, workers=1).digest == whole.digest
    evo.resume("whole", game=game, generations=10, workers=1)
    assert evo.evaluate("whole:temperature=0", "random", game=game, matches=200, workers=1)[0].score > 0.85


def test_an_environment_that_ignores_its_seed_still_resumes(here):
    game = from_pettingzoo(IgnoresItsSeed, name="guess")
    evo.train(game=game, out="run", settings=TINY, generations=1, workers=1)
    assert evo.resume("run", game=game, generations=2, workers=1).generation == 2


def test_a_copy_of_a_match_keeps_what_it_saw_and_cannot_be_played_on():
    game = from_pettingzoo(Guess, name="guess")
    match = played(game, [])
    seen, twin = match.seen, copy.deepcopy(match.state)
    game.step(game.rules, match.state, *[game.controls[0].build([0])] * 2)
    assert twin.seen == list(seen) != match.state.seen
    with pytest.raises(UserError, match="cannot be played on"):
        game.step(game.rules, twin, None, None)


def test_an_error_in_the_environment_names_its_line():
    class Broken(Guess):
        def step(self, actions):
            raise KeyError("oops")

    with pytest.raises(UserError, match=r"test_petting.py, line \d+: KeyError: 'oops'"):
        evo.evaluate("random", "random", game=from_pettingzoo(Broken, name="guess"), matches=2, workers=1)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: Guess(agents="a"), "two agents, and this environment has 1"),
        (lambda: Guess(agents="abc"), "two agents, and this environment has 3: a, b, c"),
        (lambda: Spaces([Box(0, 255, (16, 16, 3), np.uint8)] * 2, [Discrete(2)] * 2), "image of 16 x 16 x 3.* pixels"),
        (lambda: Spaces([Box(0, 1, (84, 84))] * 2, [Discrete(2)] * 2), "7,056 numbers.* pixels"),
        (lambda: Spaces([Text(3)] * 2, [Discrete(2)] * 2), "is Text.* must be a Box"),
        (lambda: Spaces([Discrete(2)] * 2, [Discrete(5000)] * 2), "5,000 values"),
        (Guess(), "needs a function"),
        (dict, "a Parallel or an AEC environment"),
        (itertools.repeat(Guess()).__next__, "a new environment each time"),
    ],
)
def test_an_environment_that_cannot_be_played_is_refused_with_the_reason(make, reason):
    with pytest.raises(UserError, match=reason):
        from_pettingzoo(make, name="guess")


class Resets(Spaces):
    def __init__(self, seen, answer):
        super().__init__([seen] * 2, [Discrete(2)] * 2)
        self.answer = answer

    def reset(self, seed=None, options=None):
        return self.answer


@pytest.mark.parametrize(
    ("space", "answer", "reason"),
    [
        (Discrete(3), {"a": 0, "b": 0}, r"must return two dicts by agent, \(observations, infos\)"),
        (Discrete(3), ({"a": 0, "b": -1}, {}), r"is \[-1\], which is not in its space, Discrete\(3\)"),
        (Box(0, 1, (2,)), ({"a": [0, 0, 1], "b": [0, 0]}, {}), r"is \[0, 0, 1\], which is not in its space, Box"),
    ],
)
def test_an_answer_that_breaks_the_environments_own_terms_is_named(space, answer, reason):
    with pytest.raises(UserError, match=reason), guard():
        PythonMatch(from_pettingzoo(lambda: Resets(space, answer), name="odd")).begin(0)


class Buttons(Guess):
    def __init__(self, mask, taken):
        super().__init__(mask_in="info")
        self.mask, self.taken = np.array(mask, np.int8), taken

    def action_space(self, agent):
        return MultiBinary(3)

    def look(self):
        return super().look()[0], {agent: {"action_mask": self.mask} for agent in self.possible_agents}

    def step(self, actions):
        self.taken += actions.values()
        return super().step(self.numbers)


@pytest.mark.parametrize(("mask", "down"), [((1, 0, 1), [{0, 1}, {0}, {0, 1}]), ((1, 0, 2), [{1}, {0}, {0, 1}])])
def test_a_mask_on_buttons_is_obeyed(mask, down):
    taken = []
    game = from_pettingzoo(lambda: Buttons(mask, taken), name="buttons")
    evo.evaluate("random", "random", game=game, matches=8, workers=1)
    assert [set(column) for column in np.array(taken).T.tolist()] == down


def test_every_environment_is_closed():
    still_open = []

    class Held(Guess):
        def __init__(self):
            super().__init__()
            still_open.append(id(self))

        def close(self):
            still_open.remove(id(self))

    game = from_pettingzoo(Held, name="held")
    unfinished = [game.start(None, seed) for seed in range(3)]
    assert len(still_open) == 3
    del game, unfinished
    gc.collect()
    assert still_open == []


def test_a_reward_that_is_nan_is_named():
    class Broken(Guess):
        def step(self, actions):
            seen, rewards, *rest = super().step(actions)
            return seen, rewards | {"b": float("nan")}, *rest

    with pytest.raises(UserError, match="reward for 'b' is nan"):
        evo.evaluate("random", "random", game=from_pettingzoo(Broken, name="broken"), matches=2, workers=1)


def test_an_exports_header_tells_how_its_numbers_differ_from_the_environments(tmp_path):
    actions = Dict({"gear": Discrete(3, start=-1), "power": Box(0, 100, ()), "steer": Box(-1, 1, ())})
    game = from_pettingzoo(lambda: Spaces([Discrete(3, start=5)] * 2, [actions] * 2), name="car")
    header = evo.export(
        random_network(game, NO_FEATURES, no_normalization(game.inputs), Rng(0, "test")),
        tmp_path / "player.py",
        game=game,
    ).read_text()
    told = "give the value minus 5, and gear is the answer - 1, and power is 50 + 50 times the answer, from 0 to 100."
    assert told in " ".join(header.split())
