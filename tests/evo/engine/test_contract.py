"""What holds for every game, whatever its kind and whatever runs it."""

import copy
import enum
import random
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from pushoff_reference import SHORT

import evo
from evo.engine.arena import Arena
from evo.engine.backends.choice import backend_of
from evo.engine.board_duel import BoardDuel
from evo.engine.duel import Duel
from evo.nets.network import Network, layered
from evo.players.bots import Baseline, Bot, built_in_bots
from evo.players.handicap import Handicapped
from evo.players.matchbox import Matchbox
from evo.players.search import Mcts, Minimax
from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, BoardGame, BoardMatch, BoardRules, PlainMatch, RealTimeGame
from sims.catalog import load_game
from sims.errors import UserError

RANDOM, IDLE = Baseline(random=True), Baseline(random=False)
TICTACTOE, TAVERN = load_game("tictactoe"), load_game(Path(__file__).parents[3] / "examples" / "tavern.py")


def network(game, seed=0, memory=0, draws=False):
    topology = layered(game.inputs + memory, [8], game.outputs + 2 * memory, "relu", "identity")
    topology = replace(topology, memory=memory, temperatures=(1.0,) * game.outputs * draws)
    return Network(topology, np.random.default_rng(seed).normal(size=topology.size) * 0.5)


def play(game, players, opponents, pairs=8, workers=1):
    with Arena(game, workers) as arena:
        return arena.play(players, opponents, np.arange(pairs))


def ahead(first, second):
    return FIRST_WINS if first > second else SECOND_WINS if second > first else DRAW


@pytest.mark.parametrize("game", [SHORT, TICTACTOE], ids=lambda game: game.name)
def test_cpython_gives_the_results_of_the_lanes(game):
    others = [Minimax(2), Mcts(10), Matchbox()] if game.takes_turns else [built_in_bots(game)["tactician"]]
    players = [network(game), Handicapped(network(game, 1, 2, True), delay=1, hold=2, mistakes=0.2), RANDOM, *others]
    in_python = replace(game, engine="python")
    assert (backend_of(game).name, backend_of(in_python).name) == ("lanes", "python")
    for ours, theirs in zip(*(play(each, players, [RANDOM], 3) for each in (game, in_python)), strict=True):
        assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("game", [SHORT, TICTACTOE], ids=lambda game: game.name)
def test_ppo_may_change_its_back_end_between_two_generations(here, game):
    settings = {"ppo.matches": 16, "ppo.decisions": 8, "ppo.minibatch": 64, "ppo.updates": 1, "ppo.pairs": 1}
    options = {"game": game, "method": "ppo", "settings": settings, "workers": 1}
    whole = evo.train(generations=2, out="whole", **options)
    begun = evo.train(generations=1, out="parts", engine="python", **options)
    shutil.copytree(begun.path, "again")
    for folder, engine in (("parts", None), ("again", "python")):
        assert evo.resume(folder, game=game, generations=2, workers=1, engine=engine).digest == whole.digest


class Pots(NamedTuple):
    ply: int
    first: int
    second: int


def pots_start(rules):
    return Pots(0, 1, 1)


def pots_legal(rules, pots, move):
    return True


def pots_play(rules, pots, move):
    """Move 0 doubles the mover's pot."""
    factor = 2 - move
    if pots.ply % 2:
        return Pots(pots.ply + 1, pots.first, pots.second * factor)
    return Pots(pots.ply + 1, pots.first * factor, pots.second)


def pots_outcome(rules, pots):
    return PLAYING if pots.ply < 140 else ahead(pots.first, pots.second)


def pots_encode(rules, pots, feature):
    return pots.ply / 140


def test_a_number_that_outgrows_64_bits_is_still_right():
    game = BoardGame(
        name="pots", rules=BoardRules(opening=0), state=Pots, moves=2, features=1, start=pots_start, legal=pots_legal,
        play=pots_play, outcome=pots_outcome, encode=pots_encode,
    )  # fmt: skip
    assert backend_of(game).name == "lanes"
    assert play(game, [IDLE, Minimax(1)], [RANDOM], 2).scores.min() == 1
    duel = BoardDuel(game, Minimax(1), RANDOM, 0)
    duel.trace()
    assert duel.state.first == 2**70


class Count(NamedTuple):
    turns: int  # of this seat, before now


def counting_game():
    """The first seat moves twice and the second once, round after round. A move is a number from 0 to 9."""

    def to_move(rules, moves):
        return int(len(moves) % 3 == 2)

    return BoardGame(
        name="counting", state=list, moves=10, observation=Count, start=lambda rules: [], to_move=to_move,
        observe=lambda rules, moves, seat: Count(sum(int(ply % 3 == 2) == seat for ply in range(len(moves)))),
        legal=lambda rules, moves, move: True, play=lambda rules, moves, move: [*moves, move],
        outcome=lambda rules, moves: DRAW if len(moves) == 12 else PLAYING,
        margin=lambda rules, moves: sum(move * 1.5**ply for ply, move in enumerate(moves)),
    )  # fmt: skip


def test_a_handicap_counts_a_seats_own_turns():
    game, moves = counting_game(), np.arange(10)
    # Output m is 2 m t - m^2, which is highest for the move m = t.
    echo = Network(layered(1, [], 10, output_activation="identity"), np.concatenate([-(moves**2), 2 * moves]))
    first, second = Handicapped(echo, hold=3), Handicapped(echo, delay=2)
    expected = [0, 0, 0, 0, 3, 0, 3, 3, 0, 6, 6, 1]
    assert BoardDuel(game, first, second, 0).trace() == expected
    assert play(game, [first], [second], 20).margins[0, 0, :, 0] == pytest.approx(game.margin(None, expected))


Move = enum.Enum("Move", "WAIT JAB BLAST")


@dataclass
class Cooling:
    may: tuple[bool, bool, bool]


def fight(rules, state, *moves):
    steps, cooling = state
    assert not any(move is Move.BLAST and left for move, left in zip(moves, cooling, strict=True)), "forbidden"
    return steps + 1, [4 if move is Move.BLAST else max(0, left - 1) for move, left in zip(moves, cooling, strict=True)]


FIGHT = RealTimeGame(
    name="fight", state=tuple, observation=Cooling, buttons=Move, legal="may", start=lambda rules, seed: (0, [0, 0]),
    observe=lambda rules, state, seat: Cooling((True, True, not state[1][seat])), step=fight,
    outcome=lambda rules, state: DRAW if state[0] == 30 else PLAYING,
)  # fmt: skip
BLASTER = Network(layered(3, [], 3, output_activation="identity"), [0, 0, 1] + [0] * 9)


@pytest.mark.parametrize("player", [BLASTER, RANDOM, Bot(lambda obs: Move.BLAST)], ids=["network", "random", "bot"])
@pytest.mark.parametrize(
    "handicaps", [{}, {"hold": 3}, {"delay": 2}, {"delay": 1, "hold": 2, "mistakes": 0.5}], ids=str
)
def test_a_forbidden_move_never_reaches_a_game(player, handicaps):
    player = Handicapped(player, **handicaps)
    assert play(FIGHT, [player], [player]).steps.min() == 30
    assert Move.BLAST in [moment.buttons[0] for moment in Duel(FIGHT, player, IDLE, 0).trace()]


def test_nor_does_one_that_is_given_by_hand():
    match, duel = PlainMatch(FIGHT, 0), Duel(FIGHT, None, None, 0)
    for _ in range(3):
        match.step(Move.BLAST, Move.JAB)
        duel.step(Move.BLAST, Move.JAB)
    assert match.state == duel.state == (3, [2, 0])


class Cards(NamedTuple):
    mask: int


class Press(NamedTuple):
    go: bool


def parity_game(draw):
    """A seat gains a point by pressing if and only if the lowest bit is set."""

    def step(rules, state, first, second):
        steps, a, b, mask = state
        return steps + 1, a + (first.go == mask % 2), b + (second.go == mask % 2), draw()

    return RealTimeGame(
        name="parity", state=tuple, observation=Cards, buttons=Press, start=lambda rules, seed: (0, 0, 0, draw()),
        observe=lambda rules, state, seat: Cards(state[3]), step=step, margin=lambda rules, state: state[1] - state[2],
        outcome=lambda rules, state: PLAYING if state[0] < 20 else ahead(state[1], state[2]),
    )  # fmt: skip


def test_a_bot_gets_the_observation_as_observe_returned_it():
    game, reader = parity_game(lambda: random.getrandbits(60)), Bot(lambda obs: (bin(obs.mask).endswith("1"),))
    assert play(game, [reader], [IDLE]).scores.min() == 1
    moments = Duel(game, Handicapped(reader, delay=2), IDLE, 0).trace()
    assert [moment.buttons[0].go for moment in moments[2:]] == [moment.state[3] % 2 for moment in moments[:-2]]


@pytest.mark.parametrize(
    ("top", "draw"),
    [
        ("RNG = np.random.default_rng()", "int(RNG.integers(9))"),
        ("RNG = random.Random(5)", "RNG.randrange(9)"),
        ("class Dice:\n    rng = np.random.RandomState()", "int(Dice.rng.randint(9))"),
        ("", "int(np.random.default_rng().integers(9))"),
        ("", "random.Random().randrange(9)"),
        ("", "random.seed() or random.randrange(9)"),
    ],
)
def test_the_seed_decides_a_games_own_generators(here, top, draw):
    Path("mine.py").write_text(
        f"import random, collections, sims\nimport numpy as np\n{top}\n"
        "Seen = collections.namedtuple('Seen', 'x')\n"
        f"def step(rules, state, first, second): return [*state, {draw}]\n"
        "GAME = sims.RealTimeGame(name='mine', state=list, observation=Seen, buttons=Seen, start=lambda r, seed: [],\n"
        "    observe=lambda r, s, seat: Seen(len(s)), step=step, outcome=lambda r, s: 3 * (len(s) == 6),\n"
        "    margin=lambda r, s: sum(die * 9**at for at, die in enumerate(s)))"
    )
    margins = play(load_game("mine.py"), [IDLE], [IDLE]).margins[0, 0]
    assert np.array_equal(margins[:, 0], -margins[:, 1]) and len(set(margins[:, 0])) == 8
    alone = PlainMatch(game := load_game("mine.py"), 5)
    for _ in range(6):
        (alone := copy.copy(alone)).step([0], [0])
    assert game.margin(None, alone.state) == margins[5, 0]
    assert random.Random().random() != random.Random().random()


def test_a_game_of_cards_is_the_same_in_the_arena_in_a_duel_and_in_a_copy():
    regular = built_in_bots(TAVERN)["regular"]
    players = [regular, network(TAVERN, 0, 2, True), Handicapped(regular, mistakes=0.3)]
    results = play(TAVERN, players, [RANDOM], 6)
    for row, seed, seat in np.ndindex(3, 6, 2):
        duel = BoardDuel(TAVERN, *[players[row], RANDOM][:: 1 - 2 * seat], seed)
        duel.step()
        (duel := copy.deepcopy(duel)).trace()
        assert (duel.score(seat), duel.steps) == (results.scores[row, 0, seed, seat], results.steps[row, 0, seed, seat])
    deals = [BoardMatch(TAVERN, seed).state.deck for seed in (1, 1, 2)]
    assert deals[0] == deals[1] != deals[2]


def test_no_bot_is_given_a_hidden_state():
    peeking = Bot(lambda obs, legal, state: legal[0])
    with pytest.raises(UserError, match="secrets"):
        play(TAVERN, [peeking], [RANDOM])
    assert play(replace(TAVERN, hidden=False), [peeking], [RANDOM]).steps.min() > 0
