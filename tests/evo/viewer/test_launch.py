"""The commands, with no window: files, the terminal and refusals."""

import csv
import enum
import io
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pygame
import pytest
from board_games import board_game
from mixed_controls import MIRRORED, World
from PIL import Image, ImageSequence
from viewing import changed_replay, saved_network

import evo
from evo.nets.network import cascade, layered
from evo.store.replays import read_replay, write_replay
from evo.viewer import launch
from evo.viewer.drawing.frame import Frames, Overlay
from evo.viewer.realtime import RealTimeTimeline
from evo.viewer.recordings import Recordings
from sims import DRAW
from sims.boardmatch import BoardMatch
from sims.catalog import load_game
from sims.shapes import Bar, Box, Burst, Circle, Flame, Line, Picture, Text

SHORT = ("--set", "rules.max_steps=30")
ENDLESS = """
from dataclasses import replace
from scripted_runs import GAME as HANDS

def outcome(rules, state):
    return 0

GAME = replace(HANDS, outcome=outcome)
"""


def rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def recorded(cli, player, *flags):
    cli.ok("eval", player, "--against", "idle", "--matches", 2, "--record", "all", "--workers", 1, *flags)
    return sorted(Path("all").iterdir())


def typing(monkeypatch, *lines):
    monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))


@pytest.mark.parametrize("brain", [None, 0])
def test_a_gif_lasts_as_long_as_the_match_and_holds_its_frames(cli, brain):
    player = saved_network()
    path = recorded(cli, player, *SHORT)[0]
    cli.ok("replay", path, "--player", player, "--out", "match.gif", *["--brain"] * (brain == 0))
    with Image.open("match.gif") as gif:
        frames = [(np.asarray(frame.convert("RGB")), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)]
        assert gif.info["loop"] == 0
    every_40_ms = [image for image, duration in frames for _ in range(duration // 40)]
    last_change = sum(duration for _, duration in frames[:-1])
    assert 1000 <= last_change < 1500 < frames[-1][1]  # the match, its last effects, and a rest
    surface = pygame.Surface(gif.size, depth=32)
    Frames(Recordings(path, [player], None, None).match()).draw(surface, 20 * 1.2, Overlay(brain))
    drawn = pygame.surfarray.array3d(surface).swapaxes(0, 1).astype(int)
    errors = [np.abs(every_40_ms[index] - drawn).max(axis=2) for index in (20, 5)]
    assert (errors[0] > 60).sum() < 20 < (errors[1] > 60).sum()


def test_shapes_of_any_size_can_be_drawn(here):
    def picture(rules, state):
        size = (0, -1, 1e-9, 0.3, 50, 1e30, float("nan"))[state.t % 7]
        shapes = [Circle(0, 0, size), Box(0, 0, size, size, "#ff000080", size), Line(0, 0, size, 1, size, "#00ff0080")]
        shapes += [Text(size, 0, "a\0\n", size), Bar(0, 0, size, size), Flame(0, 0, size, 0), Burst(size, 0, size)]
        return Picture(-1, -1, 1, 1, shapes)

    game = replace(load_game("pushoff"), picture=picture)
    evo.watch("idle", "idle", game=game, rules={"max_steps": 7}, out="odd.gif", speed=0.8)
    with Image.open("odd.gif") as gif:
        assert gif.n_frames > 7


@pytest.mark.parametrize("match", [0, 1])
def test_the_table_has_every_step_and_outputs_that_explain_the_buttons(cli, match):
    player = f"{saved_network(topology=cascade(14, 3, 4), seed=3)}:delay=4"
    cli.ok("replay", recorded(cli, player)[match], "--player", "net.safetensors", "--out", "steps.csv")
    table, moments = rows("steps.csv"), evo.duel(player, "idle", match=match).trace()
    seat = ("first", "second")[match]
    assert [np.float32(row["state.second.x"]) for row in table] == [moment.state.second.x for moment in moments]
    for button in ("left", "right", "boost", "dive"):
        pressed = [getattr(moment.buttons[match], button) for moment in moments]
        assert [row[f"buttons.{seat}.{button}"] == "1" for row in table] == pressed
        assert [float(row[f"brain.{seat}.output.{button}"]) > 0.5 for row in table] == pressed
    assert any(moment.buttons[match].left != moment.buttons[match].right for moment in moments)


def test_a_replay_needs_no_player_and_opens_none_by_itself(cli):
    path = recorded(cli, saved_network())[0]
    assert cli.ok("replay", path, "--out", "steps.csv").err == ""
    assert len(rows("steps.csv")) == len(read_replay(path).actions)
    assert not any(column.startswith("brain") for column in rows("steps.csv")[0])
    assert "--player" in cli.refuses("replay", path, "--out", "a.gif", "--brain")
    assert "did not play" in cli.refuses("replay", path, "--player", saved_network("b.safetensors", seed=9))


def test_a_match_that_ends_otherwise_is_pointed_out(cli):
    path = recorded(cli, "center")[0]
    stamp = read_replay(path).game
    changed = write_replay(Path(), "a", changed_replay(path, game=replace(stamp, rules=stamp.rules | {"kick": 0.1})))
    assert "no longer ends as recorded" in cli.ok("replay", changed, "--out", "steps.csv").err
    assert not evo.replay(changed, out="steps.csv") and evo.replay(path, out="steps.csv")
    same_result = write_replay(Path(), "b", changed_replay(path, final_hash="0" * 64))
    assert "another final state" in cli.ok("replay", same_result, "--out", "steps.csv").err


def test_a_board_replay_shows_the_moves_of_the_match(cli):
    player = saved_network(topology=layered(18, [], 9, output_activation="identity"), game="tictactoe")
    path = recorded(cli, player)[1]
    duel = evo.duel(player, "idle", match=1)
    moves = [duel.game.name_of(move) for move in duel.trace()]
    cli.ok("replay", path, "--player", player, "--out", "moves.csv")
    table = rows("moves.csv")
    assert [row["move"] for row in table] == moves
    for step in range(duel.opening | 1, len(moves), 2):
        free = [cell for cell in "123456789" if cell not in moves[:step]]
        assert max(free, key=lambda cell: float(table[step][f"brain.second.output.{cell}"])) == moves[step]
    assert duel.text() in cli.ok("replay", path, "--terminal").out
    illegal = write_replay(Path(), "illegal", changed_replay(path, actions=np.array([4] * 9, np.int32)))
    assert "no longer ends as recorded" in cli.ok("replay", illegal, "--terminal").err


def test_a_board_is_played_in_the_terminal_without_pygame(cli, monkeypatch):
    # `inspect` would wake pygame's lazy modules, which then import pygame.
    for name in [name for name in sys.modules if name.partition(".")[0] == "pygame"]:
        monkeypatch.setitem(sys.modules, name, None)
    typing(monkeypatch, "7", "1", "nonsense", " 8 ", "9", "swap", "resign", "no")
    out = cli.ok("play", "idle", "--game", "tictactoe", "--record", "mine", "--seed", 0).out
    assert out.count("is not legal there") == 2 and "You win." in out and "idle wins by resignation." in out
    assert out.endswith("You: 1 won, 0 drawn, 1 lost\n")
    assert [read_replay(path).actions.tolist() for path in sorted(Path("mine").iterdir())] == [[6, 0, 7, 1, 8], [0, -1]]


@pytest.mark.parametrize(
    "command", [("watch", "center", "idle"), ("play", "center"), ("watch", "idle", "--out", "a.gif")]
)
def test_without_pygame_the_message_names_the_extra(cli, monkeypatch, command):
    monkeypatch.setitem(sys.modules, "pygame", None)
    assert "[viewer]" in cli.refuses(*command)


def test_a_matchbox_run_learns_from_the_person(cli, monkeypatch):
    cli.ok("train", "--game", "tictactoe", "--method", "matchbox", "--generations", 1, "--out", "boxes", "--workers", 1)
    typing(monkeypatch, "5", "resign", "no")
    cli.ok("play", "boxes", "--terminal", "--learn", "--record", "mine", "--seed", 0)
    centre, reply, _ = read_replay(next(Path("mine").iterdir())).actions.tolist()
    position, run = BoardMatch.after(load_game("tictactoe"), [centre]), evo.info("boxes")
    legal = position.legal_moves()
    before, after = (list(run.version(n).player.tokens(position.state, legal)) for n in (-2, -1))
    assert np.subtract(after, before).tolist() == [move == reply for move in legal]


def test_without_a_display_the_message_says_what_to_do(cli, monkeypatch):
    monkeypatch.setattr(pygame.display, "get_driver", lambda: "offscreen")
    monkeypatch.setattr(pygame.display, "init", lambda: None)
    monkeypatch.delenv("SDL_VIDEODRIVER")
    assert "--out match.gif" in cli.refuses("watch", "center", "idle")
    assert "no display" in cli.refuses("play", "center")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("watch center idle --out a.mp4", ".png, a .gif or a .csv"),
        ("watch center idle --speed nan", "speed must be"),
        ("watch center idle --match -1", "match must be"),
        ("watch center idle --seed -1", "seed must be"),
        ("watch center idle --out a.gif --brain", "needs a network"),
        ("play center --terminal", "a turn is one move"),
        ("play center --learn", "matchbox run"),
        ("replay .", "holds no .replay"),
        ("replay nothing.replay", "There is no replay"),
    ],
)
def test_refusals(cli, arguments, words):
    assert words in cli.refuses(*arguments.split())


def test_recording_and_tables_never_import_pygame(here):
    code = (
        "import evo, sys; evo.evaluate('center', 'idle', matches=2, record='all', workers=1);"
        "evo.watch('center', 'idle', out='a.csv'); sys.exit('pygame' in sys.modules)"
    )
    root = str(Path(evo.__file__).parents[1])
    subprocess.run([sys.executable, "-c", f"import sys; sys.path.insert(0, {root!r}); {code}"], check=True)


def test_a_built_in_player_and_a_run_of_its_name_are_told_apart(cli):
    evo.train(game="hexapawn", method="matchbox", generations=1, out="idle", workers=1)
    built_in, folder = (
        cli.ok("watch", name, "--game", "hexapawn", "--terminal").out for name in ("builtin:idle", "./idle")
    )
    assert "builtin:idle (first) against builtin:idle," in built_in
    assert "idle@1 (first) against idle@0," in folder


@pytest.mark.parametrize(("out", "flags"), [("a.csv", ()), ("a.png", ()), ("a.gif", ("--speed", 100))])
def test_a_match_with_no_end_is_noticed_without_stepping_through_it(cli, monkeypatch, out, flags):
    Path("endless.py").write_text(ENDLESS)
    monkeypatch.setattr(launch, "_LONG_MATCH", 50)
    steps, advance = [], RealTimeTimeline.advance
    monkeypatch.setattr(RealTimeTimeline, "advance", lambda timeline: steps.append(advance(timeline)))
    assert "did not end within" in cli.refuses("watch", "idle", "--game", "endless.py", "--out", out, *flags)
    assert len(steps) == 50


@pytest.mark.parametrize("command", ["watch idle", "watch idle --out a.gif", "play idle", "replay a.replay"])
def test_a_game_in_a_program_is_refused_before_that_is_started(cli, command):
    Path("far.py").write_text(
        "import sys\nfrom sims.outside import from_program\n"
        "GAME = from_program([sys.executable, '-c', 'open(\"started\", \"w\")'], name='far')\n"
    )
    assert "far runs in a program of its own" in cli.refuses(*command.split(), "--game", "far.py")


def test_a_png_shows_the_step_asked_for(cli):
    def picture(*flags):
        cli.ok("watch", "center", "idle", *SHORT, "--out", "a.png", *flags)
        with Image.open("a.png") as image:
            return image.tobytes()

    assert picture("--step", 0) != picture() == picture("--step", 30)
    assert "has 30 steps" in cli.refuses("watch", "center", "idle", *SHORT, "--out", "b.png", "--step", 31)


def test_an_output_never_replaces_the_player_or_the_replay_that_is_shown(cli):
    player = saved_network()
    path = recorded(cli, player, *SHORT)[0]
    Path("player.csv").symlink_to(player)
    Path("replay.csv").symlink_to(path)
    assert "is an input" in cli.refuses("watch", player, "--out", "player.csv")
    assert "is an input" in cli.refuses("replay", path, "--out", "replay.csv")
    assert "is an input" in cli.refuses("replay", path, "--player", player, "--out", "player.csv")


def test_a_games_text_is_no_formula_in_a_table(here):
    Word = enum.Enum("Word", ["=1+1", "@SUM(A1)"])

    def start(rules, seed):
        return {"steps": 0, "note": "-2+3", "lead": -2.5}

    game = replace(
        MIRRORED, state=dict, buttons=Word, mirror=None, start=start, step=lambda rules, state, *_: state,
        observe=lambda *_: MIRRORED.observe(None, World(0), 0), outcome=lambda *_: DRAW,
    )  # fmt: skip
    evo.watch("idle", game=game, out="a.csv")
    (row,) = rows("a.csv")
    assert (row["buttons.first.word"], row["state.note"], row["state.lead"]) == ("'=1+1", "'-2+3", "-2.5")


def test_a_board_in_ordinary_python_with_two_turns_in_a_row_is_drawn_and_tabled(here):
    game = board_game("boxes").with_rules({"opening": 0})
    evo.watch("idle", game=game, out="a.csv", record="seen")
    table = rows("a.csv")
    assert [row["mover"][0] for row in table] == list("fsfssfs")  # The fourth line closes a box.
    assert (table[4]["state.drawn"], table[4]["state.owners.left"]) == ("a b c d", "BLUE")
    assert evo.replay("seen", game=game, out="a.png")
