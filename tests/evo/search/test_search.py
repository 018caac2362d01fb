"""Minimax, alpha-beta and MCTS against answers worked out in plain Python."""

import functools
import random
import threading
from dataclasses import replace

import numpy as np
import pytest

import evo
from evo.engine.arena import Arena
from evo.engine.board_duel import BoardDuel
from evo.engine.movers import Mover
from evo.evaluation.solved import best_move_share, solution, worst_score
from evo.nets.network import Network, layered
from evo.players.bots import Baseline
from evo.players.search import FINAL_MOVES, Mcts, Minimax
from evo.search import policies
from evo.search.layout import WIN
from evo.search.searcher import LongSearchNotice, Searcher
from sims import DRAW, PLAYING
from sims.boardmatch import BoardMatch
from sims.catalog import load_game
from sims.game import score_of

TICTACTOE, HEXAPAWN, CONNECT4 = map(load_game, ("tictactoe", "hexapawn", "connect4"))


def reference(game, evaluate=None):
    """Negamax as the textbooks have it."""
    rules, evaluate = game.rules, evaluate or game.evaluate

    @functools.cache
    def value(state, seat, depth):
        if (outcome := game.outcome(rules, state)) != PLAYING:
            return WIN * (2 * score_of(outcome, seat) - 1)
        if depth == 0:
            return evaluate(rules, state)
        moves = [move for move in range(game.moves) if game.legal(rules, state, move)]
        best = max(-value(game.play(rules, state, move), 1 - seat, depth - 1) for move in moves)
        return best - np.sign(best) * (abs(best) > WIN / 2)

    return lambda match, depth: value(match.state, match.seat, depth)


def search(searcher, match):
    move = searcher.choose(match)
    return move, searcher.workspace.value, searcher.workspace.nodes


def random_positions(game, count, least, most):
    chance = random.Random(count)
    while count:
        match, plies = BoardMatch(game), chance.randint(least, most)
        while match.outcome == PLAYING and match.ply < plies:
            match.play(chance.choice(match.legal_moves()))
        if match.outcome == PLAYING:
            count -= 1
            yield match


@pytest.mark.parametrize("game", [TICTACTOE, HEXAPAWN], ids=lambda game: game.name)
def test_both_searches_find_the_value_and_distance_of_every_position(game):
    plain, pruning, expected = Searcher(Minimax(), game), Searcher(Minimax(prunes=True), game), reference(game)
    for position in solution(game):
        match = BoardMatch.after(game, position.line)
        move, value, _ = search(pruning, match)
        assert (move, value) == search(plain, match)[:2]
        assert value == expected(match, game.longest - match.ply)
        assert position.scores[move] == max(position.scores.values())


def test_minimax_visits_the_whole_tree_and_alphabeta_a_hundredth_of_it():
    nodes = [search(Searcher(Minimax(prunes=p), TICTACTOE), BoardMatch(TICTACTOE))[2] for p in (False, True)]
    assert nodes[0] == 549_946
    assert nodes[1] < nodes[0] / 100


@pytest.mark.parametrize("game", [TICTACTOE, CONNECT4], ids=lambda game: game.name)
@pytest.mark.parametrize("depth", [1, 2, 3, 5, 6])
def test_pruning_changes_neither_value_nor_move_at_a_depth_limit(game, depth):
    plain, pruning = Searcher(Minimax(depth), game), Searcher(Minimax(depth, prunes=True), game)
    expected = reference(game)
    for match in random_positions(game, 30, 0, game.longest - 3):
        move, value, _ = search(pruning, match)
        assert (move, value) == search(plain, match)[:2]
        assert depth > 2 or value == expected(match, depth)


def test_connect4_endings_are_solved_as_plain_minimax_solves_them():
    plain, pruning = Searcher(Minimax(), CONNECT4), Searcher(Minimax(prunes=True), CONNECT4)
    for match in random_positions(CONNECT4, 12, 29, 32):
        assert search(pruning, match)[:2] == search(plain, match)[:2]


def test_a_network_is_the_evaluation_for_the_side_to_move():
    weights = np.random.default_rng(0).integers(-9, 9, 18)
    network = Network(layered(18, [], 1, output_activation="identity"), np.array([0, *weights]))
    game = replace(TICTACTOE, symmetries=())
    expected = reference(game, lambda r, s: sum(w * game.encode(r, s, i) for i, w in enumerate(weights)))
    asked = Searcher(Minimax(3, network, prunes=True), game)
    alone = Mover(network, game.with_rules({"lookahead": 3})).searcher
    for match in random_positions(TICTACTOE, 20, 0, 4):
        assert search(asked, match)[1] == search(alone, match)[1] == expected(match, 3)


@pytest.mark.parametrize("final", FINAL_MOVES)
def test_mcts_takes_a_win_in_one_and_blocks_a_loss_in_one(final):
    mcts, two_ahead, wins, blocks = Searcher(Mcts(1000, final=final), CONNECT4), reference(CONNECT4), 0, 0
    for match in random_positions(CONNECT4, 60, 6, 24):
        after = {move: BoardMatch.after(CONNECT4, [*match.moves, move]) for move in match.legal_moves()}
        winning = [move for move in after if after[move].outcome not in (PLAYING, DRAW)]
        safe = [move for move in after if two_ahead(after[move], 1) < WIN / 2]
        move = mcts.choose(match)
        if winning:
            wins += 1
            assert move in winning
        elif len(safe) == 1 and evo.analyze("alphabeta:depth=8", CONNECT4.spell(match.moves), game=CONNECT4)[0].value:
            blocks += 1
            assert move in safe
    assert wins > 5 and blocks > 3


def test_mcts_plays_tictactoe_perfectly_from_the_start_and_more_simulations_are_stronger():
    assert [worst_score(Mcts(3000), TICTACTOE, seat) for seat in (0, 1)] == [0.5, 0.5]
    assert evo.evaluate("mcts:sims=400", "mcts:sims=20", game="connect4", matches=60, workers=1)[0].score > 0.8


def test_each_final_move_follows_its_rule():
    searched_on = 0
    for seed in range(12):
        found = {
            f: evo.analyze(f"mcts:sims=60,c=0.3,final={f}", "44", game=CONNECT4, seed=seed)[0] for f in FINAL_MOVES
        }
        merits = {
            "max": lambda option: option.win_rate,
            "robust": lambda option: option.visits,
            "secure": lambda option: option.win_rate - 0.3 * np.sqrt(np.log(60) / option.visits),
        }
        for final, merit in merits.items():
            options = {option.move: merit(option) for option in found[final].options}
            assert options[found[final].best] == pytest.approx(max(options.values()))
            assert sum(option.visits for option in found[final].options) == 60
        agreed = found["max-robust"]
        chosen = agreed.options[int(agreed.best) - 1]
        assert chosen.visits == max(option.visits for option in agreed.options) and 60 <= agreed.simulations <= 120
        assert agreed.simulations == 120 or chosen.win_rate == max(o.win_rate for o in agreed.options)
        searched_on += agreed.simulations > 60
    assert searched_on


def test_a_prior_draws_visits_to_the_move_that_it_likes():
    topology = layered(18, [], 9, output_activation="identity")
    likes_the_sides = Network(topology, np.eye(1, topology.size, 1)[0])
    plain, guided = (evo.analyze(Mcts(200, prior=p), game=TICTACTOE)[0].options for p in (None, likes_the_sides))
    assert guided[1].visits > 2 * plain[1].visits


def test_mcts_goes_on_with_a_full_tree(monkeypatch):
    monkeypatch.setattr(policies, "MAX_TREE_BYTES", 4096)
    (analysis,) = evo.analyze("mcts:sims=3000", game=CONNECT4)
    assert analysis.simulations == 3000 and analysis.best in "345"


def test_a_time_budget_ends_the_search_and_comes_with_a_warning(caplog):
    (analysis,) = evo.analyze("mcts:seconds=0.01", game=CONNECT4)
    assert analysis.simulations >= 256 and "not reproducible" in caplog.text


def test_a_search_that_cannot_finish_says_so_and_can_be_stopped(monkeypatch, caplog):
    def interrupt(matches):
        raise KeyboardInterrupt

    monkeypatch.setattr("evo.search.searcher.SECONDS_BEFORE_NOTICE", 0)
    with Arena(CONNECT4, workers=2) as arena:
        with pytest.raises(KeyboardInterrupt):
            arena.play([Minimax()], [Baseline(True)], np.arange(4), interrupt)
        assert "give a depth" in caplog.text
        assert arena.play([Minimax(2)], [Baseline(True)], np.arange(20)).mean_scores > 0.8
    duel = BoardDuel(CONNECT4.with_rules({"opening": 0}), Minimax(), None, 0)
    monkeypatch.setattr(LongSearchNotice, "show_if_due", lambda self: threading.Thread(target=duel.cancel).start())
    with pytest.raises(KeyboardInterrupt):
        duel.think()


def test_the_share_of_best_moves():
    perfect, blind = (best_move_share(player, HEXAPAWN) for player in (Minimax(prunes=True), Baseline(False)))
    assert perfect.share == 1 > blind.share
    assert [worst_score(player, HEXAPAWN, 1) for player in (Minimax(), Baseline(False))] == [1, 0]
    assert best_move_share(Baseline(True), CONNECT4) is None
