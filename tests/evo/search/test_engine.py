"""The board engine against matches stepped in Python."""

from typing import NamedTuple

import numpy as np
import pytest

import evo
from evo.engine.arena import Arena
from evo.engine.board_duel import BoardDuel
from evo.nets.evaluator import activations
from evo.nets.network import Network, layered
from evo.players.bots import Baseline, Bot
from evo.players.matchbox import Matchbox
from evo.players.search import Mcts, Minimax
from evo.search.symmetry import as_played
from sims import FIRST_WINS, PLAYING, SECOND_WINS, BoardGame
from sims.boardmatch import BoardMatch
from sims.catalog import load_game
from sims.errors import UserError

GAME = load_game("tictactoe")


def network(seed, outputs=9):
    topology = layered(18, [8], outputs, output_activation="identity")
    return Network(topology, np.random.default_rng(seed).normal(size=topology.size))


def forgetful(obs, legal, noise, memory):
    memory[0] += 1
    return legal[int(memory[0] + 5 * noise + np.random.randint(2)) % len(legal)]


def play(players, opponents, seeds, game=GAME, workers=1):
    with Arena(game, workers) as arena:
        return arena.play(players, opponents, np.array(seeds))


def test_a_duel_is_the_match_that_the_arena_plays():
    players = [network(0), network(1, 1), Baseline(True), Minimax(3, prunes=True), Mcts(20), Bot(forgetful), Matchbox()]
    opponents, seeds = [network(2), Baseline(True), Bot(forgetful)], [3, -7, 2**31 - 1]
    for player in players:
        results = play([player], opponents, seeds)
        for column, pair, seat in np.ndindex(results.scores.shape[1:]):
            duel = BoardDuel(GAME, *[player, opponents[column]][:: 1 - 2 * seat], seeds[pair])
            duel.trace()
            assert duel.score(seat) == results.scores[0, column, pair, seat]
            assert duel.steps == results.steps[0, column, pair, seat]


def test_a_network_plays_its_highest_legal_output():
    players = [network(0), network(1)]
    results = play(players[:1], players[1:], range(150))
    for seed in range(0, 150, 3):
        match = BoardMatch(GAME, seed)
        while match.outcome == PLAYING:
            outputs = activations(as_played(players[match.seat], GAME), np.array([match.observe()]))[0, -9:]
            match.play(max(match.legal_moves(), key=lambda move: outputs[move]))
        assert (match.score(0), match.steps) == (results.scores[0, 0, seed, 0], results.steps[0, 0, seed, 0])


def test_a_network_adds_up_its_outputs_for_every_turn_and_reflection_of_the_board():
    player, cells = network(0), np.arange(9).reshape(3, 3)
    planes, expected = np.array(BoardMatch.after(GAME, "126").observe()).reshape(2, 9), np.zeros(9)
    for view in (np.rot90(side, turns).ravel() for side in (cells, cells.T) for turns in range(4)):
        expected[view] += activations(player, planes[:, view].reshape(1, 18))[0, -9:]
    found = evo.analyze(player, "126", game=GAME)[0].options
    assert [option.value for option in found] == pytest.approx(expected[[2, 3, 4, 6, 7, 8]], abs=1e-4)


@pytest.mark.parametrize("bias", [0.0, -np.inf, np.nan])
def test_ties_go_to_the_lowest_legal_move(bias):
    topology = layered(18, [], 9, output_activation="identity")
    flat = Network(topology, np.array([bias] * 9 + [0] * 162))
    assert BoardDuel(GAME.with_rules({"opening": 0}), flat, flat, 0).trace() == [0, 1, 2, 3, 4, 5, 6]


def test_results_depend_on_neither_the_workers_nor_the_rest_of_the_batch():
    players, opponents = [network(0), Minimax(6, prunes=True), Mcts(30)], [network(1), Baseline(True)]
    whole = play(players, opponents, range(200), workers=3)
    for row, player in enumerate(players):
        part = play([player], opponents[1:], range(133, 200))
        assert np.array_equal(part.scores[0, 0], whole.scores[row, 1, 133:])
        assert np.array_equal(part.steps[0, 0], whole.steps[row, 1, 133:])


def test_random_play_wins_tictactoe_as_often_as_is_known():
    scores = play([Baseline(True)], [Baseline(True)], range(20_000), GAME.with_rules({"opening": 0})).scores[..., 0]
    assert [(scores == score).mean() for score in (1, 0.5)] == pytest.approx([737 / 1260, 160 / 1260], abs=0.012)


def test_a_person_takes_a_seat():
    duel = evo.duel("alphabeta", "idle", game="tictactoe", rules={"opening": 0})
    assert duel.trace() and duel.outcome == FIRST_WINS
    duel = BoardDuel(duel.game, None, Minimax(), 0)
    with pytest.raises(UserError, match="person"):
        duel.step()
    assert [duel.step("1"), duel.step()] == [0, 4]


def test_a_bot_may_rate_the_moves_instead():
    assert BoardDuel(GAME.with_rules({"opening": 0}), Bot(lambda obs: list(range(9))), Baseline(False), 0).trace() == [
        8, 0, 7, 1, 6,
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("player", "cause"),
    [
        (Bot(lambda obs: 4), "returned 4. It must return one of the legal moves"),
        (Bot(lambda obs: obs[99]), "IndexError"),
        (network(0, 4), "4 outputs cannot play tictactoe"),
    ],
)
def test_a_broken_player_is_named(player, cause):
    with pytest.raises(UserError, match=cause):
        play([player], [Baseline(True)], range(5))


class Rules(NamedTuple):
    opening: int = 0
    lookahead: int = 0
    heap: float = 5.5
    last_loses: bool = False
    fault: int = 0


class Heaps(NamedTuple):
    counts: tuple[int, int]
    turn: int


def _start(rules):
    return Heaps((int(rules.heap), 3), 0)


def _legal(rules, state, move):
    return move % 5 < state.counts[move // 5 + (rules.fault == 1)] and rules.fault != 2


def _play(rules, state, move):
    a, b, taken = state.counts[0], state.counts[1], 0 if rules.fault == 3 else move % 5 + 1
    return Heaps((a - taken, b) if move < 5 else (a, b - taken), 1 - state.turn)


def _encode(rules, state, feature):
    return state.counts[feature]


def _outcome(rules, state):
    if state.counts[0] + state.counts[1]:
        return PLAYING
    return FIRST_WINS if (state.turn == 1) != rules.last_loses else SECOND_WINS


NIM = BoardGame(
    name="nim", rules=Rules(), state=Heaps, moves=10, features=2, longest=8, start=_start, legal=_legal, play=_play,
    outcome=_outcome, encode=_encode,
)  # fmt: skip


@pytest.mark.parametrize("last_loses", [False, True])
def test_search_solves_a_game_that_it_has_never_seen(last_loses):
    """Nim with two heaps is lost only when they are equal. A position comes up at several depths, for both sides."""
    game, player = NIM.with_rules({"last_loses": last_loses}), Minimax(prunes=True)
    (analysis,) = evo.analyze(player, game=game)
    assert (analysis.best, analysis.result) == ("2", "win")
    assert analysis.options == evo.analyze(Minimax(), game=game)[0].options
    assert play([player], [player], [0], game.with_rules({"heap": 3.2})).scores.ravel().tolist() == [0, 1]


@pytest.mark.parametrize(
    ("fault", "cause"), [(1, "raised an error"), (2, "no legal move"), (3, "did not end within 8")]
)
def test_a_broken_game_is_named(fault, cause):
    with pytest.raises(UserError, match=cause):
        play([Baseline(True)], [Minimax(2)], range(5), NIM.with_rules({"fault": fault}))
