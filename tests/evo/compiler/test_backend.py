"""A game as machine code gives what it gives in CPython, also where a match has to be handed over."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest

from evo.compiler.errors import CompilerError
from evo.engine.arena import Arena
from evo.engine.backends.choice import backend_of, obstacle_of
from evo.engine.backends.compiled.routines import CHECKSUM
from evo.engine.backends.compiled.trial import compiled_game
from evo.engine.batch import Batch
from evo.engine.layout import CONTROLS, SEAT, SEED
from evo.jit.compiling import aligned_rows
from evo.jit.lanes import LANES
from evo.players.bots import built_in_bots
from sims import load_game
from sims.errors import UserError

EXAMPLES = Path(__file__).parents[3] / "examples"
# One game serves most tests, so that it is compiled once. The trial before first use never meets these seeds.
OVERFLOWS, RAISES, RECURSES, GROWS, SPINS, BOT_OVERFLOWS = range(1001, 1007)
TUG = f"""
import random
from dataclasses import dataclass
from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame

@dataclass
class Seen:
    rope: float
    seed: int

@dataclass
class Pull:
    hard: bool
    angle: float

class Tug:
    def __init__(self, seed):
        self.seed, self.rope, self.log = seed, 0, []

def deep(n):
    return deep(n + 1) + 1

def step(rules, tug, first, second):
    tug.rope += first.hard - second.hard + first.angle - second.angle + random.gauss(0, 1)
    tug.log.append([tug.rope] * 40)
    if len(tug.log) == 7:
        if tug.seed == {OVERFLOWS}:
            tug.rope += tug.seed**9 % 7
        if tug.seed == {RAISES}:
            tug.rope = tug.log[99]
        if tug.seed == {RECURSES}:
            deep(0)
        if tug.seed == {GROWS}:
            tug.rope += len([[n] for n in range(400_000)]) % 7
        while tug.seed == {SPINS}:
            pass
    return tug

def outcome(rules, tug):
    return PLAYING if len(tug.log) < 60 else DRAW if tug.rope == 0 else FIRST_WINS if tug.rope > 0 else SECOND_WINS

def moody(obs, memory, noise):
    memory[0] += obs.rope + random.random()
    if obs.seed == {BOT_OVERFLOWS} and memory[0] > 3:
        memory[0] -= obs.seed**9 % 5
    return Pull(memory[0] > 0, noise)

GAME = RealTimeGame(
    name="tug", state=Tug, observation=Seen, buttons=Pull, start=lambda rules, seed: Tug(seed), step=step,
    observe=lambda rules, tug, seat: Seen(tug.rope * (1 - 2 * seat), tug.seed), outcome=outcome,
    margin=lambda rules, tug: tug.rope, bots={{"moody": moody}},
)
"""


def line_of(text):
    return f"line {TUG[: TUG.index(text)].count(chr(10)) + 1}"


def written(source, folder):
    (path := folder / "tug.py").write_text(source)
    return load_game(path)


@pytest.fixture(scope="module")
def tug(tmp_path_factory):
    game = written(TUG, tmp_path_factory.mktemp("tug"))
    assert backend_of(game).name == "compiled"
    return game


def in_python(game):
    return dataclasses.replace(game, engine="python")


def results(game, seeds, workers=1):
    bots = built_in_bots(game)
    with Arena(game, workers) as arena:
        return np.array(arena.play([bots["random"]], list(bots.values()), np.array(seeds)))


def test_matches_and_bots_that_go_to_cpython_give_its_results(tug):
    seeds = [1, 2, OVERFLOWS, GROWS, BOT_OVERFLOWS, *range(30, 50)]
    assert backend_of(tug).bot_routine(built_in_bots(tug)["moody"])
    assert np.array_equal(results(tug, seeds, workers=2), results(in_python(tug), seeds))


@pytest.mark.parametrize(
    ("seed", "error"), [(RAISES, f"{line_of('log[99]')}: IndexError"), (RECURSES, "RecursionError")]
)
def test_an_error_is_the_one_that_cpython_gives(tug, seed, error):
    with pytest.raises(UserError, match=f"(?s)seed {seed}.*{error}"):
        results(tug, [seed])


def test_an_endless_loop_gives_up_by_itself(tug):
    found, batch = compiled_game(tug), Batch(tug, 2)
    batch.reset([5, 6])
    for _ in range(8):
        batch.step(np.zeros(2))
    log = batch.backend._group(batch._rows[0].ctypes.data).records.log(0)._replace(seed=SPINS)
    assert f"{line_of('pass')} runs too long" in str(found.obstacle_in(log))


def started(game, steps):
    backend = backend_of(game)
    rows = aligned_rows(backend.layout.rows)
    rows.view(np.int32)[[SEED, SEAT]] = [OVERFLOWS, *range(1, LANES)], np.arange(LANES) % 2
    for lane in range(LANES):
        assert backend.begin(rows.ctypes.data, backend.rules, lane) == 0
    return backend, advanced(backend, rows, steps)


def advanced(backend, rows, steps):
    draws = np.random.default_rng(steps)
    for step in range(steps):
        for side in (0, backend.layout.side) if step % 3 == 0 else ():
            rows[side + CONTROLS : side + CONTROLS + 2] = draws.random((2, LANES))
        assert backend.advance(rows.ctypes.data, backend.rules, 0) == 0
    return rows


def test_either_back_end_goes_on_from_the_others_snapshot(tug):
    (compiled, rows), (python, same_rows) = started(tug, 20), started(in_python(tug), 20)
    snapshot, same = compiled.snapshot(rows), python.snapshot(same_rows)
    assert rows.tobytes() == same_rows.tobytes()
    assert {name: array.tobytes() for name, array in snapshot.items()} == {n: a.tobytes() for n, a in same.items()}
    assert np.array_equal(compiled.state_words(rows, 3), python.state_words(same_rows, 3))
    restored, copy = backend_of(tug), aligned_rows(len(rows))
    copy[:] = rows
    restored.restore(copy, same)
    assert advanced(restored, copy, 11).tobytes() == advanced(python, same_rows, 11).tobytes()


def test_a_difference_from_cpython_in_a_run_stops_it(tug):
    backend, rows = started(tug, 59)
    backend._group(rows.ctypes.data).records.words[1, CHECKSUM] += 1
    compiled_game(tug).due[0] = 60  # The first lane's match uses these steps up, so the second one's is compared.
    assert backend.advance(rows.ctypes.data, backend.rules, 0) < 0
    assert isinstance(error := backend.failure(rows, 1), CompilerError)
    assert "seed 1, tug gave other results than in CPython" in str(error)


def test_a_changed_global_is_compiled_again(tug, monkeypatch):
    before = results(tug, [1, 2])
    monkeypatch.setitem(tug.step.__globals__, "FIRST_WINS", 3)
    assert np.array_equal(after := results(tug, [1, 2]), results(in_python(tug), [1, 2]))
    assert not np.array_equal(after, before)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("seed, 0, []", "seed, numpy.zeros(2)[0], []", f"{line_of('seed, 0, []')} calls `numpy.zeros`"),
        ("seed, 0, []", "seed, 0, LOG", f"{line_of('log.append')} changes an object that was made outside"),
        ("    return deep(", "    global LOG; LOG = 1; return deep(", f"{line_of('return deep')} assigns to `LOG`"),
    ],
)
def test_the_first_line_in_the_way_is_named(tmp_path, old, new, reason):
    game = written(TUG.replace("import random", "import numpy, random; LOG = []").replace(old, new), tmp_path)
    assert backend_of(game).name == "python"
    assert f"tug.py, {reason}" in str(obstacle_of(game))


@pytest.mark.parametrize("name", ["shooter", "liars_dice"])
def test_an_example_and_its_bots_compile(name):
    game = load_game(EXAMPLES / f"{name}.py")
    backend = backend_of(game)
    assert backend.name == "compiled"
    assert all(backend.bot_routine(built_in_bots(game)[bot]) for bot in game.bots)
    assert np.array_equal(results(game, [77]), results(in_python(game), [77]))
