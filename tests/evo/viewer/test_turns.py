"""A person in a game of turns is waited for, and sees only their own side."""

import csv
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pygame
import pytest
from viewing import click, driving, network, tap, until

import evo
from evo.evaluation.scores import start_of
from evo.nets.network import layered
from evo.viewer.grids import grid_text
from evo.viewer.plain import unclickable
from sims.boardmatch import BoardMatch
from sims.catalog import load_game
from sims.shapes import Picture, Spot, Text


@pytest.fixture
def cards(here, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    return replace(load_game(evo.new("tricks.py", cards=True)), engine="python")


def hands(game):
    return [{game.notation[card] for card in hand} for hand in BoardMatch(game, start_of(0, 0)).state.hands]


def click_on(window, spot):
    x, y = window.frames.camera.pixel(spot.x, spot.y)
    click((x + window.frames.scene.x, y + window.frames.scene.y))


def shown(window, kind):
    return [shape for shape in window.frames.pictures.at(window.playback.step).shapes if isinstance(shape, kind)]


def test_the_window_shows_a_person_their_own_hand_and_no_brain(cards, monkeypatch):
    def script(window):
        yield from until(lambda: window.playback.awaits_move)
        yield
        (led,) = window.playback.timeline.actions
        faces = {shape.text for shape in shown(window, Text)} & set(cards.notation)
        assert faces == hands(cards)[1] | {cards.notation[led]} and window.playback.brain is None
        click_on(window, shown(window, Spot)[0])
        yield from until(lambda: window.playback.timeline.steps > 1)

    driving(monkeypatch, script)
    evo.play(network(layered(cards.inputs, [4], cards.outputs)), game=cards, second=True, brain=True, seed=0)


def test_a_picture_and_a_text_that_take_no_seat_are_kept_from_a_person(cards, monkeypatch):
    def tell_all(rules, deal):
        raise AssertionError("this would show both hands")

    def script(window):
        yield from until(lambda: window.playback.awaits_move)
        yield
        assert {spot.text for spot in shown(window, Spot)} == hands(cards)[0]

    driving(monkeypatch, script)
    evo.play("thrifty", game=replace(cards, picture=tell_all, text=tell_all), seed=0)


def test_two_people_pass_the_screen(cards, monkeypatch):
    def script(window):
        for seat in (0, 1):
            yield from until(lambda: window.playback.covered)
            click(window.frames.scene.center)
            yield from until(lambda: not window.playback.covered and window.playback.awaits_move)
            yield
            assert {spot.text for spot in shown(window, Spot)} == hands(cards)[seat]
            click_on(window, shown(window, Spot)[0])
            yield

    driving(monkeypatch, script)
    evo.play(game=cards, seed=0)


def test_the_terminal_shows_a_person_their_own_hand(cards, monkeypatch, capsys):
    monkeypatch.setattr("builtins.input", lambda prompt: "quit")
    evo.play("thrifty", game=cards, second=True, terminal=True, seed=0)
    held = [set(line.split()[2:]) for line in capsys.readouterr().out.splitlines() if line.startswith("Your hand")]
    assert held == [hands(cards)[1]] * 2


def test_a_brain_on_a_hidden_board_shows_the_output_that_was_played(cards):
    evo.watch(network(layered(cards.inputs, [4], cards.outputs)), "thrifty", game=cards, out="match.csv")
    rows = [row for row in csv.DictReader(Path("match.csv").read_text().splitlines()) if row["mover"] == "first"]
    for row in rows:
        held = [name for at, name in enumerate(cards.notation) if float(row[f"brain.first.input.hand.{at}"])]
        assert row["move"] == max(held, key=lambda name: float(row[f"brain.first.output.{name}"]))
    assert len(rows) >= 3


def test_an_environment_of_turns_waits_for_a_person(here, monkeypatch):
    tictactoe = pytest.importorskip("pettingzoo.classic.tictactoe.tictactoe")
    from sims.outside import from_pettingzoo

    def script(window):
        for _ in range(40):
            yield
        assert window.playback.timeline.steps == 0
        click_on(window, next(spot for spot in shown(window, Spot) if spot.text == "4"))
        for _ in range(40):
            yield
        assert window.playback.timeline.steps == 2
        assert {spot.text for spot in shown(window, Spot)} == set("1235678")  # idle has taken the first free cell

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    driving(monkeypatch, script)
    evo.play("idle", game=from_pettingzoo(tictactoe.env, name="noughts"), seed=0)


def test_a_file_that_watch_did_not_write_is_kept(cli, here):
    Path("engine.csv").write_text("step,mine\n0,1\n")
    words = "watch", "center", "idle", "--out", "engine.csv"
    assert "--force" in cli.refuses(*words) and "mine" in Path("engine.csv").read_text()
    cli.ok(*words, "--force")
    cli.ok(*words)


def test_a_run_that_is_followed_shows_its_newest_scores(cli, monkeypatch):
    evo.train(game="hexapawn", method="matchbox", generations=1, out="run", workers=1)
    rows = b'{"against_idle": 0.1}\n{"against_idle": 0.93, "against_random": 0.875}\n'
    monkeypatch.setattr("evo.store.runs.Run.metrics_log", lambda run: rows)
    assert "0.93 against idle, 0.88 against random" in cli.ok("watch", "run", "--terminal").out


def test_swapping_sides_deals_again_as_the_person_has_seen_a_hand(cards, monkeypatch):
    def script(window):
        yield
        tap("x")
        yield from until(lambda: window.playback.timeline.people == [1])
        timeline = window.playback.timeline
        assert timeline.states[0].hands != BoardMatch(cards, start_of(0, 0)).state.hands

    driving(monkeypatch, script)
    evo.play("thrifty", game=cards, seed=0)


def test_enter_keeps_a_persons_match_until_it_is_over(cards, monkeypatch):
    def script(window):
        playback, timeline = window.playback, window.playback.timeline
        while not playback.ended:
            tap("return")
            yield
            assert playback.timeline is timeline
            if playback.awaits_move:
                click_on(window, shown(window, Spot)[0])
                yield
        tap("return")
        yield from until(lambda: playback.timeline is not timeline, frames=2)

    driving(monkeypatch, script)
    assert sum(evo.play("thrifty", game=cards, speed=4, seed=0)) == 1


@pytest.mark.parametrize("drawn", [Picture(0, 0, 4, 3, []), pygame.Surface((40, 30))], ids=["shapes", "surface"])
def test_a_picture_without_spots_gets_a_button_for_each_legal_move(cards, monkeypatch, drawn):
    def script(window):
        yield from until(lambda: window.playback.awaits_move)
        yield
        assert {spot.text for spot in shown(window, Spot)} == hands(cards)[0]
        click_on(window, last := shown(window, Spot)[-1])
        yield
        assert cards.notation[window.playback.timeline.actions[0]] == last.text

    driving(monkeypatch, script)
    evo.play("thrifty", game=replace(cards, picture=lambda rules, deal, seat: drawn), seed=0)


def test_only_the_moves_that_spots_cannot_spell_get_a_button():
    picture = Picture(0, 0, 1, 1, [Spot(0, 0, 1, 1, text) for text in ("1", "2", "3")])
    assert unclickable(["1", "12", "23", "24", "321", "pass"], picture) == ["12", "24", "pass"]


@pytest.mark.parametrize("word", ["quit", "resign"])
def test_a_move_may_have_the_name_of_a_command(cards, monkeypatch, capsys, word):
    held = BoardMatch(cards, start_of(0, 0)).state.hands[0][0]
    names = [word.upper() if card == held else name for card, name in enumerate(cards.notation)]
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{word}\n"))
    evo.play("thrifty", game=replace(cards, notation=names), terminal=True, seed=0)
    assert f"1. you: {word.upper()}\n" in capsys.readouterr().out


def test_a_waiting_seat_is_shown_no_mask(here, monkeypatch, capsys):
    tictactoe = pytest.importorskip("pettingzoo.classic.tictactoe.tictactoe")
    from sims.outside import from_pettingzoo

    monkeypatch.setattr("sys.stdin", io.StringIO("4\n4\n"))
    evo.play("idle", game=from_pettingzoo(tictactoe.env, name="noughts"), terminal=True, seed=0)
    out = capsys.readouterr().out
    assert "action_mask" not in out and "'4' is not legal there. The legal moves are 1, 2, 3, 5, 6, 7, 8." in out


def test_an_environments_board_is_a_grid_that_shows_the_reply(here, monkeypatch, capsys):
    connect_four = pytest.importorskip("pettingzoo.classic.connect_four.connect_four")
    from sims.outside import from_pettingzoo

    monkeypatch.setattr("sys.stdin", io.StringIO("3\n"))
    evo.play("idle", game=from_pettingzoo(connect_four.env, name="c4"), second=True, terminal=True, seed=0)
    lines = [line.rstrip() for line in capsys.readouterr().out.split("3. idle has moved\n\n")[1].splitlines()]
    assert lines[:2] == ["observation: X is plane 0, O is plane 1", " 0  1  2  3  4  5  6"]
    assert lines[2:8] == [" .  .  .  .  .  .  ."] * 4 + ["[O] .  .  .  .  .  .", " O  .  .  X  .  .  ."]


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        ([[0, -1], [2.5, 0]], "b: / 0 1 / 0 -1 / 2.5 0"),
        ([[[1, 0, 0]] * 3, [[0, 0, 1]] * 3], "b: X is plane 0, O is plane 1 / 0 1 2 / X . O / X . O / X . O"),
        (
            [[[1, 0, 1], [0, 0, 1]], [[0, 0, 0], [0, 0, 0]]],
            "b: the other planes are 0 / plane 0 plane 2 / 0 1 0 1 / X . X X / . . . .",
        ),
    ],
    ids=["numbers", "planes first", "planes that meet"],
)
def test_a_grid_loses_nothing_of_an_array(array, expected):
    text = grid_text("b", np.array(array), np.array(array), 64)
    assert " / ".join(" ".join(line.split()) for line in text.splitlines()) == expected


def test_play_draws_a_seed_that_repeats_the_deal_and_watch_does_not(cards, cli, monkeypatch):
    fresh = iter([41, 42])
    monkeypatch.setattr("evo.viewer.launch.secrets.randbelow", lambda _: next(fresh))
    monkeypatch.setattr("builtins.input", lambda prompt: "quit")
    options = "--game", "tricks.py", "--engine", "python", "--terminal"
    first, second, again = (cli.ok("play", "thrifty", *options, *more) for more in ((), (), ("--seed", 42)))
    assert "--seed 41" in first.err and "--seed" not in again.err and again.out == second.out
    for seed, done in ((41, first), (42, second)):
        hand = " ".join(cards.notation[card] for card in BoardMatch(cards, start_of(seed, 0)).state.hands[0])
        assert f"seed {seed}, match 0" in done.out and hand in done.out
    assert "seed 0, match 0" in cli.ok("watch", "thrifty", *options).out
