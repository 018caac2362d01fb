"""`train --imitate`."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from exported import record
from mixed_controls import MIRRORED, TWO_SEATS, network_for

import evo
from evo.engine.arena import Arena
from evo.players.bots import Baseline
from evo.store.replays import RecordedSeat, read_replay, write_replay
from evo.training.demonstrations import watch
from evo.training.imitation import cloning
from evo.training.imitation.recordings import read_recording
from sims.catalog import load_game
from sims.games.pushoff.bots import center

GAME = load_game("pushoff")
SMALL = {"ppo.matches": 32, "ppo.decisions": 8, "ppo.minibatch": 256, "ppo.updates": 4, "ppo.attacker_share": 0}


@pytest.fixture(autouse=True)
def brief_cloning(monkeypatch):
    monkeypatch.setattr(cloning, "_MOST_UPDATES", 400)


def write_log(path, game, steps, *, without=()):
    with Path(path).open("w", newline="") as file:
        names = [[f"obs.{name}" for name in game.observations[seat].names] for seat in (0, 1)]
        names = [[*names[seat], *game.controls[seat].names] for seat in (0, 1)]
        columns = [name for name in dict.fromkeys(["seat", *names[0], *names[1]]) if name not in without]
        writer = csv.DictWriter(file, [*columns, "match"], extrasaction="ignore")
        writer.writeheader()
        for match, seat, obs, done in zip(
            np.cumsum(steps.step == 0), steps.seat, steps.obs, steps.controls, strict=True
        ):
            values = [*obs[: len(game.observations[seat])].tolist(), *done.tolist()]
            writer.writerow(dict(zip(names[seat], values, strict=False)) | {"seat": seat, "match": match})


def agreement_with_center(player):
    with Arena(GAME, 1) as arena:
        seen = watch(arena, player, Baseline(random=True), np.arange(1000, 1008))
    wanted = [center(GAME.observations[0].build(obs)) for obs in seen.observations.tolist()]
    return ((seen.controls > 0.5) == wanted).all(axis=1).mean()


def test_it_plays_as_the_person_did_and_resumes_exactly(here):
    evo.evaluate("center", "random", matches=16, record="played", workers=1)
    for path in Path("played").iterdir():
        replay = read_replay(path)
        seats = tuple(RecordedSeat("you", "person") if seat.name == "center" else seat for seat in replay.seats)
        write_replay(Path("mine"), path.stem, replace(replay, seats=seats))
    mine, both = (read_recording(Path(folder), GAME) for folder in ("mine", "played"))
    assert 2 * len(mine.seats) == len(both.seats) and not mine.controls[:, 2:].any()
    whole, _ = (evo.train(imitate="mine", generations=n, out=f"r{n}", settings=SMALL, workers=1) for n in (3, 1))
    assert agreement_with_center(whole.version().player) > 0.85
    assert evo.resume("r1", generations=3, workers=1).digest == whole.digest


@pytest.mark.parametrize("game", [MIRRORED, TWO_SEATS], ids=lambda game: game.name)
def test_a_log_teaches_buttons_axes_and_choices(here, game, monkeypatch):
    monkeypatch.setattr("evo.training.imitation.recordings._LEAST_SECONDS", 0)
    teacher = network_for(game)
    write_log("log.csv", game, record(game, teacher, 3000))
    run = evo.train(game=game, imitate="log.csv", generations=1, out="run", settings=SMALL, workers=1)
    with Arena(game, 1) as arena:
        own, taught = (watch(arena, p, teacher, np.arange(5000, 5008)) for p in (run.version(0).player, teacher))
    first = [np.unique(each.match, return_index=True)[1] for each in (own, taught)]  # Both see the same start.
    assert (np.abs(own.outputs[first[0]] - taught.outputs[first[1]]) < 0.25).mean() > 0.9


def test_a_match_that_was_recorded_twice_is_not_both_taught_and_checked():
    match = np.random.default_rng(0).normal(size=(730, 3))
    held_out = cloning._held_out(np.concatenate([match, match]))
    assert (held_out[:730] == held_out[730:]).all() and held_out.mean() == pytest.approx(0.1, abs=0.01)


def test_a_game_of_turns_is_learnt_from_its_replays(here):
    game = load_game(Path(evo.__file__).parents[1] / "examples" / "tavern.py")
    evo.evaluate("regular", "regular", game=game, matches=60, record="played", workers=1)
    clone = evo.train(game=game, imitate="played", generations=1, out="run", settings=SMALL, workers=1).version(0)
    agrees = []
    for match in range(20):
        duel = evo.duel(clone.player, clone.player, game=game, seed=9, match=match)
        while not duel.outcome:
            wanted = game.bots["regular"](duel.observe(), [game.members[move] for move in duel.legal_moves()])
            agrees.append(game.members[duel.step()] is wanted)
    assert np.mean(agrees) > 0.7


def test_a_recording_that_cannot_serve_gets_one_message(cli):
    cli.ok("eval", "center", "--against", "random", "--matches", 2, "--record", "short", "--workers", 1)
    write_log("partial.csv", GAME, record(GAME, Baseline(random=True), 100), without=["obs.energy"])
    write_replay(Path("edited"), "a", replace(read_replay(min(Path("short").iterdir())), seed=77, outcome=3))
    Path("empty").mkdir()
    for arguments, message in {
        "short": "too short to learn from",
        "short --game volley": "is for the game pushoff, not volley",
        "short --from champion": "not both",
        "short --method neat": "learns by ppo",
        "partial.csv": "no value for the first seat's energy",
        "partial.csv --game tictactoe": "a folder of replays",
        "edited": "no longer plays out",
        "empty": "holds no .replay",
        "nothing": "There is no recording",
    }.items():
        assert message in cli.refuses("train", "--imitate", *arguments.split(), "--generations", 1)
