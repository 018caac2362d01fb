import copy
import pickle
import random
import textwrap
import threading
from pathlib import Path

import pygame
import pytest

from sims import PLAYING, load_game
from sims.errors import UserError
from sims.outside.scripts import starter, surfaces

FENCING = Path(__file__).parents[3] / "examples" / "fencing" / "duel.py"
WRAPPER = """
import time
from typing import NamedTuple
import pygame
from sims.outside import from_pygame

class Seen(NamedTuple):
    x: float

def observe(script, seat):
    return Seen({seen})

GAME = from_pygame("main.py", name="test", observation=Seen, observe=observe, outcome=lambda script: {outcome},
                   keys=({{"go": pygame.K_a}}, {{"go": pygame.K_UP}}), {more})
"""
HEAD = "import pygame, random, sys, time\npygame.init()\nscreen = pygame.display.set_mode((40, 30))\n"
PRESS, REST = (True,), (False,)


@pytest.fixture
def game_of(tmp_path):
    def load(main, seen="script.x", outcome="0", more="", **others):
        for name, text in {"main": HEAD + textwrap.dedent(main), **others}.items():
            (path := tmp_path / f"{name.replace('__', '/')}.py").parent.mkdir(exist_ok=True)
            path.write_text(textwrap.dedent(text))
        (tmp_path / "duel.py").write_text(WRAPPER.format(seen=seen, outcome=outcome, more=more))
        return load_game(tmp_path / "duel.py")

    return load


def trace(game, presses, seed=0):
    match = game.start(None, seed)
    seen = [game.observe(None, match, 0).x]
    for press in presses:
        seen.append(game.observe(None, game.step(None, match, PRESS if press else REST, REST), 0).x)
    return seen


# In each, x counts the frames of the match in which A is down.
STYLES = {
    "in main": """
        def draw(x):
            pygame.display.update()
        def main():
            x = 0
            while True:
                pygame.event.pump()
                x += pygame.key.get_pressed()[pygame.K_a]
                draw("a helper's x")
        if __name__ == "__main__":
            main()""",
    "in a class, by events": """
        class Game:
            def run(self):
                self.x = down = 0
                while True:
                    while (event := pygame.event.poll()).type:
                        down = event.type == pygame.KEYDOWN if event.key == pygame.K_a else down
                    self.x += down
                    pygame.display.flip()
        Game().run()""",
    "for the web": """
        import asyncio
        async def main():
            x = 0
            while True:
                pygame.event.get()
                x += pygame.key.get_pressed()[pygame.K_a]
                pygame.display.flip()
                await asyncio.sleep(0)
        asyncio.run(main())""",
    "after a logo, a menu and a countdown": """
        from pygame.locals import *
        x = 0
        while pygame.time.get_ticks() < 100:
            any(event.type == QUIT for event in pygame.event.get()), pygame.display.flip()
        while pygame.event.wait().type != KEYUP:
            pass
        while not pygame.Rect(5, 5, 9, 9).collidepoint(pygame.mouse.get_pos()) or not pygame.mouse.get_pressed()[0]:
            pygame.event.get()
        for count in (3, 2, 1):
            pygame.display.flip()
            time.sleep(1)
        while True:
            pygame.event.get()
            x += pygame.key.get_pressed()[K_a]
            pygame.display.flip()""",
}


@pytest.mark.parametrize("style", STYLES)
def test_a_step_is_a_frame_with_the_seats_keys_down(game_of, style):
    game = game_of(STYLES[style], more="begin=[pygame.K_a, (9, 9)]" * ("menu" in style))
    assert trace(game, [1, 1, 0, 1, 0]) == [0, 1, 2, 2, 3, 3]


def test_matches_side_by_side_have_modules_and_chance_of_their_own(game_of):
    parts = {
        "parts__state": "import random\nfrom . import limits\nx = random.randrange(limits.MOST)",
        "parts__limits": "MOST = 10**6",
    }
    main = "from parts import state\nwhile True:\n pygame.event.get()\n state.x += 1\n pygame.display.flip()"
    game = game_of(main, "script.state.x", **parts)
    first, twin, other = (game.start(None, seed) for seed in (1, 1, 2))
    game.step(None, first, REST, REST)
    assert game.observe(None, first, 0).x - 1 == game.observe(None, twin, 0).x != game.observe(None, other, 0).x


def test_numpy_is_seeded_and_left_as_it_was(game_of):
    game = game_of("import numpy\nwhile True:\n pygame.event.get()\n x = numpy.random.rand()\n pygame.display.flip()")
    before = random.getstate()
    assert trace(game, [0, 0], seed=1) == trace(game, [0, 0], seed=1) != trace(game, [0, 0], seed=2)
    assert random.getstate() == before


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        ("pygame.time.get_ticks()", [20, 40, 60, 380, 400, 420]),
        ("script.dt", [20, 20, 20, 320, 20, 20]),
        ("round(1000 * (time.time() - script.began))", [20, 40, 60, 380, 400, 420]),
        ("script.rung", [0, 0, 1, 7, 8, 8]),
    ],
)
def test_time_passes_by_frames_and_waits(game_of, seen, expected):
    main = """
        clock, began, rung = pygame.time.Clock(), time.time(), 0
        pygame.time.set_timer(pygame.USEREVENT, 50)
        while True:
            if pygame.key.get_pressed()[pygame.K_a]:
                pygame.time.wait(120), time.sleep(0.2)
            dt = clock.tick(50)
            rung += len(pygame.event.get(pygame.USEREVENT))
            pygame.display.flip()"""
    game = game_of(main, seen)
    assert (trace(game, [0, 0, 1, 0, 0]), game.steps_per_second) == (expected, 50)


@pytest.mark.parametrize(
    ("pace", "rate"),
    [("clock.tick(120)", 120), ("clock.tick()", 60), ("clock.tick(100), pygame.display.update()", 200)],
)
def test_the_frame_rate_is_the_scripts_own(game_of, pace, rate):
    main = f"clock, x = pygame.time.Clock(), 0\nwhile True:\n pygame.event.get(), pygame.display.flip(), {pace}"
    assert game_of(main).steps_per_second == rate


def test_a_script_that_exits_is_judged_by_its_last_variables(game_of):
    main = """
        def main():
            x = 0
            while x < 3:
                pygame.event.get(), pygame.display.flip()
                x += 1
            sys.exit()
        main()"""
    game = game_of(main, outcome="1 if script.x == 3 else 0")
    match = game.start(None, 0)
    assert [game.outcome(None, game.step(None, match, REST, REST)) for _ in range(3)] == [PLAYING, PLAYING, 1]
    with pytest.raises(UserError, match=r"main\.py has ended, and `outcome` still returns PLAYING"):
        game_of(main)


def test_files_are_read_from_its_folder_and_never_changed(game_of, tmp_path, capsys):
    (tmp_path / "best.txt").write_text("7")
    (tmp_path / "boom.wav").write_text("")
    main = """
        import os
        while True:
            pygame.event.get(), pygame.mixer.Sound("boom.wav").play(), print("noise")
            x = int(open("best.txt").read()) * os.path.exists("main.py")
            with open("best.txt", "w") as file:
                file.write(str(x + 1))
            pygame.display.flip()"""
    game, folder = game_of(main), Path.cwd()
    assert trace(game, [0, 0]) == trace(game, [0, 0]) == [7, 8, 9]
    assert ((tmp_path / "best.txt").read_text(), Path.cwd(), capsys.readouterr().out) == ("7", folder, "")
    assert {"main.py", "best.txt"} <= game.source.data_files.keys()


PIXELS = {
    "the mask of a frame from a sheet": (
        "pygame.mask.from_surface(pygame.transform.rotate(cut, 10 * n)).count()",
        False,
    ),
    "a pixel of a drawing": ("cut.get_at((2, 2)).g + cut.get_bounding_rect().w", False),
    "the size of a text": ("pygame.font.Font(None, 20).render('x' * n, True, 'red').get_rect().right", False),
    "what a shape covers": ("pygame.draw.circle(screen, 'red', (5 * n, 5), 9).w + screen.blit(cut, (-n, 0)).w", False),
    "the screen": ("sum(screen.get_at((at, 1)).r for at in range(40))", True),
    "an array": ("int(pygame.surfarray.array3d(cut).sum())", False),
    "a sprite with other colours": ("recoloured(cut.copy()).get_width()", False),
    "its mask": ("pygame.mask.from_surface(recoloured(cut.copy())).count()", True),
    "a mask's own surface": (
        "pygame.transform.flip(pygame.mask.from_surface(cut).to_surface(), 1, 0).get_at((4, 4)).r",
        False,
    ),
    "a canvas that is scaled up": ("pygame.transform.scale(cut, (40, 30), screen).get_width()", False),
    "an array of the screen": ("int(pygame.surfarray.pixels3d(screen).sum())", True),
    "a sheet whose frame was painted": ("sheet.subsurface(0, 0, 4, 4).fill('blue').w + sheet.get_at((1, 1)).b", None),
}


@pytest.mark.parametrize("case", PIXELS)
def test_pixels_are_right_and_only_paid_for_where_they_are_read(game_of, tmp_path, case):
    sheet = pygame.Surface((16, 8), pygame.SRCALPHA)
    pygame.draw.circle(sheet, (200, 90, 0), (4, 4), 4)
    pygame.image.save(sheet, tmp_path / "sheet.png")
    expression, drawn = PIXELS[case]
    main = f"""
        sheet, n = pygame.image.load("sheet.png").convert_alpha(), 0
        cut = pygame.Surface((8, 8), pygame.SRCALPHA)
        cut.blit(sheet, (0, 0), (0, 0, 8, 8))
        def recoloured(image):
            pygame.PixelArray(image)[:4] = (0, 0, 255)
            return image
        while True:
            pygame.event.get()
            n += 1
            screen.blit(cut, (3 * n, 0))
            try:
                x = {expression} if n > 2 else 0
            except:
                x = -1
            pygame.display.flip()"""
    game = game_of(main)
    quick = trace(game, [0] * 6)
    assert drawn in (None, game.script.project.needs_pixels)
    game.script.project.needs_pixels = True
    assert quick == trace(game, [0] * 6) and quick[-1] > 0


def test_stand_ins_have_the_sizes_and_rectangles_of_real_surfaces():
    draws, rotate = random.Random(0), surfaces.transforms()["rotate"]
    screen, real_screen = surfaces.unknown((40, 30)), pygame.Surface((40, 30))
    for _ in range(2000):
        size, place = (draws.randrange(30), draws.randrange(30)), (draws.uniform(-40, 60), draws.randrange(-40, 60))
        angle = draws.choice([15 * draws.randrange(-30, 30), draws.uniform(-400, 400)])
        ours, real = rotate(surfaces.Surface(size), angle), pygame.transform.rotate(pygame.Surface(size), angle)
        assert (ours.get_size(), screen.blit(ours, place)) == (real.get_size(), real_screen.blit(real, place))


def test_drawing_that_the_game_depends_on_is_not_skipped(game_of):
    main = """
        count, frames = [0], [pygame.Surface((1, 1))] * 2
        def next_frame():
            count[0] += 1
            return frames[0]
        def draw():
            global last
            last = count[0] * 100
            screen.fill("red")
            width = len(frames) * 1000
            screen.blit(frames[0], (width, last))
            screen.blit(next_frame(), (0, 0))
            return width
        while True:
            pygame.event.get()
            x = draw() + count[0] + last
            pygame.display.flip()"""
    game = game_of(main)
    assert (trace(game, [0, 0]), game.script.project.needs_pixels) == ([2001, 2102, 2203], False)


def test_a_match_goes_on_from_a_copy_in_another_thread_and_has_its_own_picture():
    game = load_game(FENCING)
    match, forward, states = game.start(None, 3), (True, False, False), []
    for _ in range(10):
        states.append(copy.deepcopy(match))
        game.step(None, match, forward, forward)
    gap, fork = game.observe(None, match, 0).gap, pickle.loads(pickle.dumps(states[9]))
    thread = threading.Thread(target=game.step, args=(None, match, forward, forward))
    thread.start(), thread.join()
    assert game.observe(None, game.step(None, fork, forward, forward), 0).gap == gap
    assert game.observe(None, match, 0).gap == gap - 8
    for state in (states[5], states[9], states[2]):
        left, picture = game.observe(None, state, 0).room, game.picture(None, state)
        assert [picture.get_at((x, 190)) for x in (left - 1, left)] == [pygame.Color("black"), pygame.Color("tomato")]


@pytest.mark.parametrize(
    ("main", "message"),
    [
        ("xx = 0\nwhile True:\n pygame.event.get(), pygame.display.flip()", "no variable 'x'. Did you mean 'xx'"),
        ("x = 1 / 0", r"main\.py, line 4: ZeroDivisionError"),
        ("pygame.image.load('nothing.png')", r"main\.py, line 4: FileNotFoundError"),
        ("while True:\n pygame.event.get()", "`begin`"),
    ],
)
def test_a_script_that_cannot_be_played_is_refused_with_the_cause(game_of, main, message):
    with pytest.raises(UserError, match=message):
        game_of(main)


SAVES = {
    "pathlib": "Path('best').write_text('9'); x = int(Path('best').read_text())",
    "print": "with open('best', 'w') as file: print(9, file=file)\nx = int(open('best').read())",
    "numpy": "import numpy; numpy.save('best', 9); x = numpy.load('best.npy')",
    "a rename": "Path('new').write_text('9'); os.replace('new', 'best'); x = int(open('best').read())",
    "a removal": "os.remove('best'); x = 9 * (not os.path.exists('best'))",
    "shelve": "import shelve\nwith shelve.open('shelf') as shelf: shelf['x'] = 9\nx = shelve.open('shelf')['x']",
    "sqlite": "import sqlite3; (db := sqlite3.connect('db')).execute('create table t(x)'); db.close(); x = 9",
}


@pytest.mark.parametrize("way", SAVES)
def test_a_match_reads_what_it_saves_and_the_users_files_stay(game_of, tmp_path, way):
    (tmp_path / "best").write_text("5")
    loop = "try:\n    while True: pygame.event.get(), pygame.display.flip()\nfinally: Path('best').write_text('0')"
    game = game_of(f"import os\nfrom pathlib import Path\nassert Path('best').read_text() == '5'\n{SAVES[way]}\n{loop}")
    assert trace(game, [0]) == trace(game, [0]) == [9, 9]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["best", "duel.py", "main.py"]
    assert (tmp_path / "best").read_text() == "5"


def test_a_write_that_cannot_be_kept_from_the_users_files_is_refused(game_of, tmp_path):
    (tmp_path / "best").write_text("5")
    with pytest.raises(UserError, match="writes 'best' through a library"):
        game_of("import numpy\nnumpy.savetxt('best', [9])")
    with pytest.raises(UserError, match="deletes the folder"):
        game_of("from shutil import rmtree\nrmtree('.')")
    assert (tmp_path / "best").read_text() == "5"


def test_a_library_in_a_virtual_environment_in_its_folder_is_no_part_of_the_script(game_of, tmp_path, monkeypatch):
    (packages := tmp_path / ".venv" / "site-packages").mkdir(parents=True)
    (packages / "effects.py").write_text("def shake(show):\n    for x in (7,):\n        show()")
    monkeypatch.syspath_prepend(packages)
    game = game_of("import effects\nx = 1\nwhile True: pygame.event.get(), effects.shake(pygame.display.flip)")
    assert trace(game, [0]) == [1, 1]


def test_the_script_itself_is_refused_as_a_game_file():
    with pytest.raises(UserError, match=r"evoduel new \S*main_game.py --pygame \S*main.py"):
        load_game(FENCING.with_name("main.py"))


@pytest.mark.parametrize("word", ["text = 'GAME OVER'", "# MAIN GAME LOOP", "class Scene: GAME = 1"])
def test_a_script_is_not_run_as_a_game_file_for_having_the_word_game(tmp_path, word):
    (tmp_path / "main.py").write_text(f"import pygame\n{word}\nraise SystemExit('it ran')")
    with pytest.raises(UserError, match="is a pygame script"):
        load_game(tmp_path / "main.py")


@pytest.mark.parametrize("read", ["get_just_pressed", "get_just_released"])
def test_a_menu_may_ask_for_a_click_that_has_just_happened(game_of, read):
    main = f"""
        while not pygame.mouse.{read}()[0]:
            pygame.display.flip(), pygame.event.get()
        x = 0
        while True:
            pygame.event.get(), pygame.display.flip()
            x += 1 + 100 * pygame.mouse.{read}()[0]"""
    first, *later = trace(game_of(main, more="begin=[(9, 9)]"), [0, 0])
    assert later == [first + 1, first + 2]


def test_the_first_guess_judges_by_health_and_not_by_names_that_look_like_it(tmp_path):
    main = """
        class Fighter:
            def __init__(self, x):
                self.x, self.swinging, self.touching_ground, self.max_health, self.health = x, False, True, 9, 9
        player_1, player_2 = Fighter(0), Fighter(30)
        while True:
            pygame.event.get(), pygame.display.flip()
            player_1.x += pygame.key.get_pressed()[pygame.K_d]
            player_2.x += pygame.key.get_pressed()[pygame.K_RIGHT]"""
    (script := tmp_path / "main.py").write_text(HEAD + textwrap.dedent(main))
    text = starter.wrapper(script, tmp_path / "duel.py", "duel")
    assert "first, second = script.player_1.health, script.player_2.health" in text
