"""Searches in games with dice or secrets, and searches that a learnt value guides."""

import random
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

import evo
from evo.engine.arena import Arena
from evo.engine.board_duel import BoardDuel
from evo.engine.movers import Mover, _position_at
from evo.evaluation.solved import solution
from evo.nets.network import Network, layered
from evo.players.bots import Baseline
from evo.players.matchbox import Matchbox
from evo.players.search import Mcts, Minimax, with_value
from evo.search import tree_searcher
from evo.search.tree_searcher import Question, TreeSearcher
from sims import FIRST_WINS, PLAYING, SECOND_WINS, BoardGame, BoardMatch, load_game
from sims.errors import UserError

EXAMPLES = Path(__file__).parents[3] / "examples"
POKER, PIG, TAVERN = (load_game(EXAMPLES / f"{name}.py") for name in ("poker", "pig", "tavern"))
TICTACTOE = load_game("tictactoe")
TOP_LEVEL = random.Random(1)


@dataclass
class Bet:
    secret: int
    own: object = None  # a generator
    won: bool | None = None


@dataclass
class Number:
    value: int


@pytest.fixture(autouse=True)
def in_cpython(monkeypatch):
    """Compiling takes seconds for each game."""
    monkeypatch.setattr(tree_searcher, "_SIMULATIONS_BEFORE_COMPILING", 10**9)


def betting(wins, **members):
    """The first seat makes one of four bets, and `wins(bet, move)` says whether it has won."""

    def play(rules, bet, move):
        bet.won = wins(bet, move)
        return bet

    defaults = {"start": lambda rules: Bet(random.randrange(4)), "observe": lambda rules, bet, seat: Number(0)}
    return BoardGame(
        name="betting", state=Bet, moves=4, observation=Number, legal=lambda rules, bet, move: True, play=play,
        outcome=lambda rules, bet: PLAYING if bet.won is None else FIRST_WINS if bet.won else SECOND_WINS,
        **defaults | members,
    )  # fmt: skip


def share_won(game, player):
    with Arena(game, 1) as arena:
        return arena.play([player], [Baseline(True)], np.arange(200)).scores[0, 0, :, 0].mean()


def redeal(rules, bet, seat):
    return Bet(random.randrange(4))


def test_a_search_reads_a_secret_only_where_nothing_is_hidden():
    game = betting(lambda bet, move: move == bet.secret, redeal=redeal)
    assert 0.1 < share_won(game, Mcts(20)) < 0.4
    shown = replace(game, hidden=False, redeal=None)
    assert share_won(shown, Mcts(20)) == share_won(shown, Minimax(1)) == 1


DICE = {
    "random": (None, lambda bet: random.randrange(4)),
    "numpy": (None, lambda bet: np.random.randint(4)),
    "top level": (None, lambda bet: TOP_LEVEL.randrange(4)),
    "in the state": (random.Random, lambda bet: bet.own.randrange(4)),
    "numpy in the state": (np.random.default_rng, lambda bet: bet.own.integers(4)),
    "legacy numpy in the state": (np.random.RandomState, lambda bet: bet.own.randint(4)),
}


@pytest.mark.parametrize("source", DICE)
def test_no_search_foresees_a_die(source):
    make, roll = DICE[source]
    game = betting(lambda bet, move: move == roll(bet), hidden=False, start=lambda rules: Bet(0, make and make()))
    for simulations in (1, 8):
        assert 0.1 < share_won(game, Mcts(simulations)) < 0.4
    with pytest.raises(UserError, match="minimax cannot weigh chances"):
        share_won(game, Minimax(2))


def test_mcts_finds_the_odds():
    game = betting(lambda bet, move: random.random() < (0.2, 0.7, 0.4, 0.5)[move], hidden=False)
    (analysis,) = evo.analyze("mcts:sims=3000,c=5", game=game)
    assert [option.win_rate for option in analysis.options] == pytest.approx([0.2, 0.7, 0.4, 0.5], abs=0.06)
    assert analysis.best == "2" and analysis.result is None


def test_mcts_answers_each_roll_in_its_own_way():
    """Going on wins only for a player that then sees the die. Stopping wins 70 % of the time."""

    def play(rules, bet, move):
        if bet.secret < 0 and move == 0:
            return Bet(random.randrange(4))
        return Bet(0, won=random.random() < 0.7 if bet.secret < 0 else move == bet.secret)

    game = betting(None, hidden=False, start=lambda rules: Bet(-1), observe=lambda r, bet, seat: Number(bet.secret))
    assert evo.analyze("mcts:sims=2000", game=replace(game, play=play, to_move=lambda r, bet: 0))[0].best == "1"


def test_a_search_leaves_the_match_its_dice_and_plays_as_in_the_arena():
    player = Mcts(4)
    with Arena(TAVERN, 1) as arena:
        results = arena.play([player], [Baseline(True)], np.arange(3))
    for seed in range(3):
        moves = (duel := BoardDuel(TAVERN, player, Baseline(True), seed)).trace()
        assert (duel.score(0), duel.steps) == (results.scores[0, 0, seed, 0], results.steps[0, 0, seed, 0])
        assert BoardMatch.after(TAVERN, moves, seed).state.players == duel.state.players


@pytest.mark.parametrize("player", ["regular", "random", "mcts:sims=4"])
def test_a_policy_plays_a_match_from_another_load_of_its_file(player):
    policy, lines = evo.policy(player, game=TAVERN), []
    for game in (TAVERN, load_game(EXAMPLES / "tavern.py")):
        match = BoardMatch(game, 1)
        while match.outcome == PLAYING:
            match.play(policy(match))
        lines.append(match.moves)
    assert lines[0] == lines[1]


def test_in_poker_the_search_does_not_know_the_other_card():
    """Calling with a queen wins against a jack and loses against a king."""
    kuhn, seen = POKER.with_rules({"kuhn": True}), set()
    for seed in range(30):
        (analysis,) = evo.analyze("mcts:sims=200", "RAISE", game=kuhn, seed=seed)
        expected = {"JACK": 0, "QUEEN": 0.5, "KING": 1}[card := analysis.board.split()[2]]
        assert analysis.options[1].win_rate == pytest.approx(expected, abs=0.15)
        seen.add(card)
    assert len(seen) == 3


@pytest.mark.parametrize(
    ("player", "game", "cause"),
    [
        ("mcts", replace(POKER, redeal=None), "secrets in poker. Give the game `redeal"),
        ("alphabeta:depth=2", POKER, "secrets in poker. Use mcts"),
        (Matchbox(), POKER, "Matchboxes would see"),
        ("minimax:depth=2", PIG, "cannot weigh chances"),
        ("mcts", replace(POKER, redeal=lambda rules, table, seat: None), "`redeal` of poker returned None"),
        ("mcts", replace(POKER, redeal=lambda rules, table, seat: POKER.start(rules)), "changed what the seat"),
    ],
)
def test_a_search_that_cannot_be_fair_says_why(player, game, cause):
    with pytest.raises(UserError, match=cause):
        evo.analyze(player, game=game)


def test_minimax_plays_a_game_that_has_observe_and_no_chance():
    nim = BoardGame(
        name="nim", state=list, moves=3, observation=Number, observe=lambda rules, pile, seat: Number(pile[0]),
        start=lambda rules: [random.randint(5, 12), 0], legal=lambda rules, pile, move: move < pile[0], hidden=False,
        play=lambda rules, pile, move: [pile[0] - move - 1, 1 - pile[1]],
        outcome=lambda rules, pile: PLAYING if pile[0] else FIRST_WINS if pile[1] else SECOND_WINS,
    )  # fmt: skip
    likes_small_piles = Network(layered(1, [], 1, output_activation="identity"), np.array([0, -1]))
    for seed in range(6):
        (analysis,) = evo.analyze("alphabeta", game=nim, seed=seed)
        pile = int(analysis.board.split()[1])
        assert (analysis.result, analysis.best) == ("win", str(pile % 4)) if pile % 4 else analysis.result == "loss"
        (analysis,) = evo.analyze(Minimax(1, likes_small_piles), game=nim, seed=seed)
        assert [option.value for option in analysis.options] == [pile - 1, pile - 2, pile - 3]


def guide(logits, worth):
    """A network for tic-tac-toe with fixed logits, whose value is `worth` for holding each cell."""
    topology = layered(18, [], 9, output_activation="identity")
    network = Network(topology, np.concatenate([logits, np.zeros(9 * 18)]))
    return with_value(network, np.concatenate([worth, np.negative(worth), np.zeros(10)]))


def test_puct_follows_the_policy_and_the_value():
    plain, nothing = replace(TICTACTOE, symmetries=()), np.zeros(9)
    by_policy, by_value = guide(6 * np.eye(9)[1], nothing), guide(nothing, 0.8 * np.eye(9)[7])
    for network, best in ((by_policy, "2"), (by_value, "8")):
        (analysis,) = evo.analyze(Mcts(100, prior=network), game=plain)
        assert analysis.best == best and sum(option.visits for option in analysis.options) == 100
        assert sum(option.prior for option in analysis.options) == pytest.approx(1)
    assert evo.analyze(Mcts(5, prior=by_value), "8", game=plain)[0].value == pytest.approx(-0.8)
    # Two of the board's eight views put any one side cell in the place of cell 8.
    assert evo.analyze(Mcts(5, prior=by_value), "2", game=TICTACTOE)[0].value == pytest.approx(-0.2)


def test_puct_proves_the_right_moves_whatever_its_network_thinks():
    noise = np.random.default_rng(0)
    mover = Mover(Mcts(2000, prior=guide(noise.normal(size=9), noise.normal(size=9) / 4)), TICTACTOE)
    for line, scores in [position for position in solution(TICTACTOE) if len(position.line) >= 4][::100]:
        assert scores[mover.choose(BoardMatch.after(TICTACTOE, line))] == max(scores.values())


def test_machine_code_grows_the_trees_of_cpython(monkeypatch):
    monkeypatch.setattr(tree_searcher, "_SIMULATIONS_BEFORE_COMPILING", 0)
    game, noise = replace(POKER), np.random.default_rng(0)
    topology = layered(game.inputs, [8], game.moves, "relu", "identity")
    network = Network(topology, noise.normal(size=topology.size))
    lines = [[], [1], [2, 2], [2, 1], [1, 1, 2]]
    matches = [BoardMatch.after(game, line, seed) for seed, line in enumerate(lines)]
    questions = [Question(_position_at(match, match.ply), match.seed) for match in matches]
    for prior in (None, network, with_value(network, noise.normal(size=topology.values + 1) / 9)):
        expected = TreeSearcher(Mcts(60, prior=prior), replace(game, engine="python")).search(questions, lambda: None)
        searcher = TreeSearcher(Mcts(60, prior=prior), game)
        monkeypatch.setattr(searcher, "_in_cpython", None)
        assert np.array_equal(searcher.search(questions, lambda: None), expected)


def test_a_game_with_no_text_shows_its_observation_without_the_padding():
    match = BoardMatch(replace(TAVERN, text=None), 1)
    hand = " ".join(card.name for card in match.state.players[0].hand)
    assert match.text().splitlines()[2:] == [
        "deck: 22", "trap: none", "foe_trap: 0", f"hand: {hand}", "peeked: none", "discard: none",
    ]  # fmt: skip
