"""Games in which a player may move twice in a row, one compiled and one in ordinary Python, against brute force."""

import itertools
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from board_games import FOLDER, board_game, edited, solve, worths

import evo
from evo.engine.arena import Arena
from evo.engine.board_duel import BoardDuel
from evo.evaluation.solved import best_move_share, solution, worst_score
from evo.nets.network import Network, layered
from evo.players.bots import Baseline, Bot
from evo.players.matchbox import Matchbox
from evo.players.search import Mcts, Minimax
from evo.store.replays import read_replay
from evo.training.human_games import teach
from sims import PLAYING, zoo
from sims.boardmatch import BoardMatch

AGAIN, BOXES = GAMES = board_game("again"), board_game("boxes")
both = pytest.mark.parametrize("game", GAMES, ids=lambda game: game.name)


def positions(game):
    """Every position of the pile; of the boxes, some with five lines or fewer left to draw."""
    lines = [position.line for position in solution(game) if game is AGAIN or len(position.line) >= 2]
    return [BoardMatch.after(game, line) for line in lines[:: 1 if game is AGAIN else 15]]


def analyses(player, game, matches):
    return evo.analyze(player, [game.spell(match.moves) for match in matches], game=game)


def for_mover(game, match, depth=None):
    sign = 1 - 2 * game.to_move(game.rules, match.state)
    return [sign * worth for worth in worths(game, match.state, depth).values()]


def worth_of(option):
    return {"win": 1, "loss": -1}[option.result] * (1000 - option.plies) if option.plies else option.value or 0


def network(game, seed, outputs):
    topology = layered(game.features, [], outputs, output_activation="identity")
    return Network(topology, np.random.default_rng(seed).integers(-9, 9, topology.size))


@both
@pytest.mark.parametrize("depth", [None, 1, 2, 3])
@pytest.mark.parametrize("prunes", [False, True])
def test_minimax_values_every_move(game, depth, prunes):
    matches = positions(game)
    for match, analysis in zip(matches, analyses(Minimax(depth, prunes=prunes), game, matches), strict=True):
        expected = for_mover(game, match, depth)
        assert list(map(worth_of, analysis.options)) == expected
        assert analysis.best == analysis.options[np.argmax(expected)].move


@both
def test_a_network_evaluates_for_the_side_to_move(game):
    player, matches = network(game, 0, 1), positions(game)
    bias, *weights = player.parameters.tolist()
    rated = replace(game, evaluate=lambda r, s: bias + sum(w * game.encode(r, s, i) for i, w in enumerate(weights)))
    for match, analysis in zip(matches, analyses(Minimax(2, player, prunes=True), game, matches), strict=True):
        assert list(map(worth_of, analysis.options)) == for_mover(rated, match, 2)


@both
def test_mcts_proves_the_right_results(game):
    matches, results = positions(game), {1: "win", 0: "draw", -1: "loss"}
    for match, analysis in zip(matches, analyses(Mcts(2000), game, matches), strict=True):
        expected = dict(zip([option.move for option in analysis.options], np.sign(for_mover(game, match)), strict=True))
        assert analysis.result == results[max(expected.values())] == results[expected[analysis.best]]
        assert all(option.result in (None, results[expected[option.move]]) for option in analysis.options)


def test_playouts_count_for_the_right_side():
    def by_chance(state):
        """The first seat's score when both play at random."""
        if AGAIN.outcome(AGAIN.rules, state) != PLAYING:
            return 1 - state.last
        return np.mean([by_chance(AGAIN.play(AGAIN.rules, state, move)) for move in range(min(3, state.pile))])

    for line in ("113", "23"):  # a pile of 5 for each seat
        match, searches = BoardMatch.after(AGAIN, line), analyses_of_one_playout(line)
        first = [by_chance(AGAIN.play(AGAIN.rules, match.state, move)) for move in range(3)]
        assert np.mean(searches, axis=0) == pytest.approx(np.abs(match.seat - np.array(first)), abs=0.12)


def analyses_of_one_playout(line):
    found = (evo.analyze(Mcts(3), line, game=AGAIN, seed=seed)[0] for seed in range(150))
    return [[option.win_rate for option in analysis.options] for analysis in found]


@both
def test_the_solver_scores_every_move(game):
    scores = {position.line: position.scores for position in solution(game)}
    for match in positions(game):
        assert list(scores[tuple(match.moves)].values()) == list(np.sign(for_mover(game, match)) / 2 + 0.5)


def test_a_perfect_player_is_measured_as_perfect():
    assert best_move_share(Minimax(prunes=True), AGAIN).share == 1 > best_move_share(Baseline(False), AGAIN).share
    first = np.sign(solve(AGAIN, AGAIN.initial_state)) / 2 + 0.5
    assert [worst_score(Minimax(), AGAIN, seat) for seat in (0, 1)] == [first, 1 - first]


def counting(obs, legal, memory):
    memory[0] += 1
    return legal[int(memory[0]) % len(legal)]


@both
def test_the_arena_asks_the_player_whose_turn_it_is(game):
    players = [network(game, 0, game.moves), Baseline(True), Minimax(2), Mcts(5), Bot(counting), Matchbox()]
    opponent, seeds = network(game, 1, game.moves), np.arange(5)
    for player in players:
        with Arena(game, 1) as arena:
            results = arena.play([player], [opponent], seeds)
        for seed, seat in itertools.product(seeds, (0, 1)):
            duel = BoardDuel(game, *[player, opponent][:: 1 - 2 * seat], seed)
            duel.trace()
            assert duel.seats[:-1] == [game.to_move(game.rules, state) for state in duel.states[:-1]]
            assert (duel.score(seat), duel.steps) == (results.scores[0, 0, seed, seat], results.steps[0, 0, seed, seat])


def test_python_gives_the_results_of_machine_code():
    in_python = replace(AGAIN, start=lambda rules: AGAIN.state(10.0, 0, 0))
    players = [network(AGAIN, 0, 3), network(AGAIN, 0, 1), Baseline(True), Minimax(3, prunes=True)]
    players.append(Mcts(8, prior=players[1]))
    with Arena(AGAIN, 1) as compiled, Arena(in_python, 2) as python:
        first, second = (arena.play(players, players[:3], np.arange(20)) for arena in (compiled, python))
    assert AGAIN.state_compiles and not in_python.state_compiles
    assert np.array_equal(first.scores, second.scores) and np.array_equal(first.steps, second.steps)


def test_matchboxes_reward_each_of_their_own_moves(here):
    settings = {"matchbox.reward": "every", "matchbox.games": 1, "rules.opening": 0}
    run = evo.train(game=AGAIN, method="matchbox", generations=1, settings=settings, workers=1)
    match = BoardMatch.after(AGAIN.with_rules({"opening": 0}), "21232")  # the first seat twice, the second twice
    before, after = run.version().player, teach(run, match, seat=0).version().player
    gains = [
        after.tokens(state, [move])[0] - before.tokens(state, [move])[0]
        for state, move in zip(match.states, match.moves, strict=False)
    ]
    assert gains == [1, 1, 0, 0, 1]


@pytest.mark.parametrize(
    ("method", "lookahead", "generations", "settings"),
    [
        ("matchbox", 0, 6, {"rules.opening": 0}),
        ("league", 0, 301, {"league.pairs": 8}),
        ("hillclimb", 1, 41, {"hillclimb.pairs": 8}),
    ],
)
def test_learners_find_the_winning_line(here, method, lookahead, generations, settings):
    settings = settings | {"rules.lookahead": lookahead}
    run = evo.train(game=AGAIN, method=method, generations=generations, settings=settings, workers=1, seed=1)
    game, winner = AGAIN.with_rules({"lookahead": lookahead}), int(solve(AGAIN, AGAIN.initial_state) < 0)
    assert worst_score(run.version().player, game, winner) == 1


def test_every_command_takes_a_game_in_ordinary_python(cli):
    game = "--game", FOLDER / "boxes.py", "--workers", 1
    trained = cli.json(
        "train", *game, "--method", "matchbox", "--generations", 1, "--set", "matchbox.games=9", "--out", "r"
    )
    assert cli.json("resume", "r", *game, "--generations", 2)["generation"] == 2 > trained["generation"]
    boxes = cli.json("analyze", "r", *game[:2], "--boxes")
    assert len(boxes["positions"]) == len(evo.load("r", game=BOXES).player.boxes) > 0
    (result,) = cli.json("eval", "alphabeta:depth=4", "--against", "random", *game, "--matches", 20)["results"]
    assert result["score"] > 0.6


@both
def test_a_replay_shows_who_made_each_move(cli, game):
    file = "--game", FOLDER / f"{game.name}.py"
    cli.ok("eval", "alphabeta:depth=1", "--against", "idle", *file, "--matches", 2, "--record", "kept", "--workers", 1)
    for path in sorted(Path("kept").iterdir()):
        replay = read_replay(path)
        match = BoardMatch.after(game, replay.actions)
        movers = [replay.seats[game.to_move(game.rules, state)].name for state in match.states[:-1]]
        shown = re.findall(r"^(\d+)\. (\S+): ", cli.ok("replay", path, *file, "--terminal").out, re.MULTILINE)
        assert shown and all(movers[int(number) - 1] == name for number, name in shown)


@both
def test_the_zoo_gives_a_player_all_its_turns(game):
    env, asked = zoo.env(game), []
    env.reset(seed=0)
    match = BoardMatch(game)
    while match.outcome == PLAYING:
        assert env.agent_selection == f"player_{game.to_move(game.rules, match.state)}"
        match.play(move := match.legal_moves()[:2][-1])
        env.step(move)
    for seat in (0, 1):
        solo = zoo.gym_env(game, lambda match: asked.append(match.ply) or match.legal_moves()[:2][-1], seat=seat)
        seen, over = solo.reset(seed=0)[0], False
        while not over:
            seen, reward, over, *_ = solo.step([0, *np.flatnonzero(seen["action_mask"])[:2]][-1])
        assert asked == [ply for ply in range(match.ply) if match.seats[ply] != seat]
        assert reward == 2 * match.score(seat) - 1
        asked.clear()


@pytest.mark.parametrize(
    ("name", "changes"),
    [("again", ()), ("again", ("mover", "m")), ("boxes", ()), ("boxes", (".turn", ".pen"))],
    ids=["named", "unnamed", "enum", "unnamed enum"],
)
def test_check_notices_a_missing_to_move(here, monkeypatch, name, changes):
    monkeypatch.setattr("evo.authoring.boardgames.MAX_CALLS", 3000)
    (finding,) = evo.check(edited(name, " to_move=to_move,", "", *changes)).findings
    assert (finding.kind, finding.severity) == ("turns", "error") and "`to_move`" in finding.message
