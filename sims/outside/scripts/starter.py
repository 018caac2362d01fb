"""A first game file for a pygame script, from the keys that its source names and the variables that it has."""

import ast
import contextlib
import itertools
import json
import operator
import os
import random
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import pygame

from sims.errors import UserError, missing_path
from sims.outside.scripts.clock import MILLISECOND
from sims.outside.scripts.game import failed
from sims.outside.scripts.matches import Match, Script, now
from sims.outside.scripts.project import Project
from sims.outside.scripts.variables import Variables
from sims.user_code import FAILURES, guard

_SECONDS = 60
_MOST_FIELDS = 60
_TRIAL_STEPS = 1000
_LONGEST_AGE = 3000  # milliseconds
_STARTERS = ("SPACE", "RETURN")
_NOT_BUTTONS = {"ESCAPE", "PAUSE", "TAB", *(f"F{number}" for number in range(1, 13))}
_LEFT_HAND = {*"qwertasdfgzxcvb12345", "LSHIFT", "LCTRL", "LALT", "SPACE"}
_DIRECTIONS = {"a": "left", "d": "right", "w": "up", "s": "down", "LEFT": "left", "RIGHT": "right", "UP": "up"}
_DIRECTIONS["DOWN"] = "down"
_TWINS = [("1", "2"), ("one", "two"), ("left", "right"), ("a", "b"), ("l", "r"), ("player", "enemy")]
_COLORS = ("red", "blue", "yellow", "green", "white", "black")
_POINTS = re.compile(r"(scores?|points|touches|goals?|\bwins?|health|hp|lives|life)\b")
_LIMITS = {"max", "start", "starting", "initial", "full"}
_NOT_OF_THE_MATCH = re.compile("event|clock|screen|font|colou?r|fps|dt$|^run|^done|^_")

_FILE = '''\
"""{script} for evoduel. This is a first guess, from the script's keys and variables: read it, and correct it.

    evoduel check {file}
    evoduel watch random --game {file}
    evoduel train --game {file}
"""

from dataclasses import dataclass

import pygame

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS
from sims.outside import from_pygame


@dataclass
class View:
    """What a player sees. Add what matters, such as shots, as Annotated[list[pygame.Vector2], sims.AtMost(4)]."""

{fields}


def observe(script, seat):
    """`script` has the script's variables: its globals, and the locals of the functions that hold its loop."""
{players}    return View(
{values}
    )


def outcome(script):
    """End the match where the game ends it. Until then, it is judged after {seconds} seconds."""
    if {running}pygame.time.get_ticks() < {seconds}_000:
        return PLAYING
    first, second = {points}
    return DRAW if first == second else FIRST_WINS if first > second else SECOND_WINS


GAME = from_pygame(
    {path},
    name="{name}",
    observation=View,
    observe=observe,
    outcome=outcome,
    begin=[{begin}],  # the keys that get past a title screen
    keys=(
        {{{first}}},
        {{{second}}},
    ),
)
'''


class _Pair(NamedTuple):
    """Something that each player has."""

    name: str
    first: str  # the expression for it
    second: str
    value: object


def wrapper(script: Path, file: Path, name: str) -> str:
    """Return the text of the game file. The script is run, without a window, as far as the start of its match."""
    if not script.is_file():
        raise missing_path("pygame script", script)
    project, begin, names = _trial(script.resolve())
    keys = [key for key in _keys_in(project.files) if key not in _NOT_BUTTONS and key not in begin]
    seats = _buttons(keys)
    first, second = (", ".join(f'"{button}": pygame.K_{key}' for button, key in seat.items()) for seat in seats)
    pairs = list(_pairs(names))
    players = next((pair for pair in pairs if _numbers("", pair.value) and not _is_number(pair.value)), None)
    sides = "" if players is None else f"({players.first}, {players.second}) if seat == 0 else "
    sides += "" if players is None else f"({players.second}, {players.first})"
    codes = (tuple(getattr(pygame, f"K_{key}") for key in seat.values()) for seat in seats)
    seen = _changing(_script(project, begin, *codes), dict(_seen(players, pairs, names)), sides)
    path = Path(os.path.relpath(script.resolve(), file.resolve().parent)).as_posix()
    points, running = _points(players, pairs)
    return _FILE.format(
        script=re.sub(r"[^\w.-]", "_", script.name), file=re.sub(r"[^\w.-]", "_", file.name), name=name,
        path=json.dumps(path, ensure_ascii=False), seconds=_SECONDS,
        fields="\n".join(f"    {field}: float" for field in seen), points=points, running=running,
        values="\n".join(f"        {field}={value}," for field, value in seen.items()),
        players=f"    me, foe = {sides}\n" if sides else "",
        begin=", ".join(f"pygame.K_{key}" for key in begin), first=first, second=second,
    )  # fmt: skip


def _trial(main: Path) -> tuple[Project, list[str], dict[str, object]]:
    """Return the key, if any, after which the script has the most to observe, and its variables then."""
    project, best, failure = Project(main), None, None
    for begin in ([], *([key] for key in _STARTERS)):
        script = _script(project, begin)
        try:
            with guard():
                match = script.start(None, 0)
                names = script.ask(match, _variables_of)
                for _ in range(5):
                    names |= _later(script, match)
        except FAILURES as error:
            failure = failure or error
            continue
        names = _without_loop_variables(names, project.files)
        if best is None or len(list(_pairs(names))) > len(list(_pairs(best[1]))):
            best = begin, names
    if best is None:
        assert failure
        raise failed(failure, main) from failure
    return project, *best


def _script(project: Project, begin: list[str], first: tuple[int, ...] = (), second: tuple[int, ...] = ()) -> Script:
    taps = [getattr(pygame, f"K_{key}") for key in begin]
    return Script(project, (first, second), taps, lambda *_: 0, lambda _: 0, None)


def _changing(script: Script, fields: dict[str, str], sides: str) -> dict[str, str]:
    """Return the fields that change in a match of random keys, and the points. The rest are sizes and the like.

    A field that holds a reading of the clock becomes the time since then, as the shipped game's clock is another.
    """
    read = eval(f"lambda script, seat=0: (lambda me=0, foe=0: [{', '.join(fields.values())}])(*({sides}))")
    rows, ticks, draws = [], [], random.Random(0)
    with guard(), contextlib.suppress(*FAILURES):  # The script may end, or drop its variables.
        match = script.start(None, 0)
        for step in range(_TRIAL_STEPS):
            if step % 10 == 0:
                buttons = [tuple(draws.random() < 0.5 for _ in keys) for keys in script.keys]
            ticks.append(script.ask(script.step(None, match, *buttons), now) // MILLISECOND)
            rows.append(script.ask(match, read))
    kept = {}
    for name, *values in zip(fields, *rows, strict=True):
        if _is_timestamp(values, ticks):
            kept[f"{name}_age"] = f"min(pygame.time.get_ticks() - {fields[name]}, {_LONGEST_AGE})"
        elif len(set(map(repr, values))) != 1 or name == "seat" or _is_points(name):
            kept[name] = fields[name]
    return dict(itertools.islice(kept.items(), _MOST_FIELDS))


def _is_timestamp(values: list[object], ticks: list[int]) -> bool:
    """Whether every change sets it to the time of that step. It may start at any value."""
    changes = [step for step in range(1, len(values)) if values[step] != values[step - 1]]
    return len(changes) > 1 and all(values[step] in range(ticks[step - 1], ticks[step] + 1) for step in changes)


def _later(script: Script, match: Match) -> dict[str, object]:
    return script.ask(script.step(None, match, (), ()), _variables_of)


def _variables_of(variables: Variables) -> dict[str, object]:
    return {name: getattr(variables, name) for name in dir(variables) if not _NOT_OF_THE_MATCH.search(name)}


def _nodes_of(file: Path) -> Iterator[ast.AST]:
    return ast.walk(ast.parse(file.read_bytes()))


def _without_loop_variables(names: dict[str, object], files: list[Path]) -> dict[str, object]:
    """Leave out a loop's variable if it only stands for what has another name, as it does for each player in turn."""
    loops = (node for file in files for node in _nodes_of(file) if isinstance(node, ast.For))
    targets = {node.id for loop in loops for node in ast.walk(loop.target) if isinstance(node, ast.Name)}
    lasting = [value for name, value in names.items() if name not in targets]
    held = {id(each) for value in lasting for each in (value if isinstance(value, list | tuple) else [value])}
    return {
        name: value
        for name, value in names.items()
        if not (name in targets and (id(value) in held or _is_number(value)))
    }


def _keys_in(files: list[Path]) -> list[str]:
    """Return the keys that the files name, without 'K_', in the order of their first use."""
    found = []
    for file in files:
        nodes = [node for node in _nodes_of(file) if isinstance(node, ast.Name | ast.Attribute)]
        for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset)):
            name = node.id if isinstance(node, ast.Name) else node.attr
            found += [name[2:]] * (name.startswith("K_") and hasattr(pygame, name))
    return list(dict.fromkeys(found))


def _buttons(keys: list[str]) -> list[dict[str, str]]:
    """The left hand's keys are the first player's. Keys other than directions are paired in their order."""
    hands = [key for key in keys if key in _LEFT_HAND], [key for key in keys if key not in _LEFT_HAND]
    if not all(hands):
        raise UserError(
            f"The script names the keys {', '.join(keys) or '(none)'}, which do not look like two players' on one "
            "keyboard. Write the game file by hand, as docs/pygame.md shows."
        )
    shared = set.intersection(*({_DIRECTIONS.get(key) for key in hand} for hand in hands)) - {None}
    seats = []
    for hand in hands:
        named = {_DIRECTIONS[key]: key for key in hand if _DIRECTIONS.get(key) in shared}
        others = [key for key in hand if key not in named.values()]
        named |= {f"action_{number}": key for number, key in enumerate(others, 1)}
        seats.append(dict(sorted(named.items())))
    return seats


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)


def _numbers(path: str, value: object, deep: bool = True) -> list[str]:
    """Return the paths to the numbers in a value."""
    if isinstance(value, pygame.Rect | pygame.FRect | pygame.Vector2):
        return [f"{path}.x", f"{path}.y"]
    if _is_number(value):
        return [path]
    if not deep or type(value).__module__.partition(".")[0] in ("builtins", "pygame", "sims") or callable(value):
        return []
    names = ["rect"] * hasattr(value, "rect") + [name for name in getattr(value, "__dict__", ()) if name != "rect"]
    own = [name for name in names if not (_NOT_OF_THE_MATCH.search(name) or name.isupper())]
    return [inner for name in own for inner in _numbers(f"{path}.{name}", getattr(value, name), deep=False)]


def _pairs(names: Mapping[str, object]) -> Iterator[_Pair]:
    """Yield what comes in twos: a list of two, or two variables with twin names or of one class of the script's."""
    items = [(name, value) for name, value in names.items() if not name.isupper()]
    for at, (name, value) in enumerate(items):
        if isinstance(value, list) and len(value) == 2 and _numbers("", value[0]):
            yield _Pair(name, f"script.{name}[0]", f"script.{name}[1]", value[0])
        for other, twin in items[at + 1 :] if _numbers("", value) else ():
            alike = type(value) is type(twin) or (_is_number(value) and _is_number(twin))
            stem = _stem(name, other)
            if alike and (stem is not None or (hasattr(value, "__dict__") and twin is not value)):
                first, second = (other, name) if _is_second(name, value, other, twin, names) else (name, other)
                yield _Pair(stem or "player", f"script.{first}", f"script.{second}", value)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]|\d+", name)]


def _is_points(name: str) -> bool:
    """Whether it is named like a score or health. `max_health`, `swinging` and `touching_ground` are not."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)]
    return bool(_POINTS.search(" ".join(words))) and not _LIMITS.intersection(words)


def _stem(name: str, other: str) -> str | None:
    """Return what twin names share, as 'score' of left_score and right_score."""
    mine, theirs = _words(name), _words(other)
    differ = [pair for pair in zip(mine, theirs, strict=False) if pair[0] != pair[1]]
    if len(mine) != len(theirs) or len(differ) != 1:
        return None
    are_twins = differ[0] in _TWINS or differ[0][::-1] in _TWINS or set(differ[0]) <= set(_COLORS)
    return "_".join(word for word in mine if word != differ[0][0]) if are_twins else None


def _is_second(name: str, value: object, other: str, twin: object, names: Mapping[str, object]) -> bool:
    """Whether `name` is the second player's. Where the names do not tell, the first player starts on the left."""
    mine, theirs = next(((a, b) for a, b in zip(_words(name), _words(other), strict=False) if a != b), (name, other))
    if (mine, theirs) in _TWINS or (theirs, mine) in _TWINS:
        return (theirs, mine) in _TWINS
    owners = names.get(mine, value), names.get(theirs, twin)
    return _across(owners[0]) > _across(owners[1])


def _across(value: object) -> float:
    path = next((path for path in _numbers("", value) if _words(path)[-1:] == ["x"]), "")
    return float(operator.attrgetter(path[1:])(value)) if path else 0.0


def _seen(players: _Pair | None, pairs: list[_Pair], names: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """Yield each field's name, and its expression."""

    def field(path: str) -> str:
        return re.sub(r"\W+", "_", path.replace(".rect.", ".")).strip("_")

    yield "seat", "seat"
    for who in ("me", "foe") if players else ():
        yield from ((field(path), path) for path in _numbers(who, players and players.value))
    for pair in [pair for pair in pairs if _is_number(pair.value)]:
        yield f"my_{pair.name}", f"({pair.first}, {pair.second})[seat]"
        yield f"foes_{pair.name}", f"({pair.second}, {pair.first})[seat]"
    paired = {side for pair in pairs for side in (pair.first, pair.second)}
    things = {id(value): name for name, value in names.items() if not (name.isupper() or _is_number(value))}
    players_kind = type(players.value) if players and hasattr(players.value, "__dict__") else None
    others = [
        name for name in things.values() if f"script.{name}" not in paired and type(names[name]) is not players_kind
    ]
    paths = [path for name in others if name != "self" for path in _numbers(name, names[name])]
    yield from ((field(path), f"script.{path}") for path in paths)


def _points(players: _Pair | None, pairs: list[_Pair]) -> tuple[str, str]:
    """Return the expression for both players' points, and a condition that holds while both are alive."""
    found = [(pair.name, pair.first, pair.second, pair.value) for pair in pairs if _is_number(pair.value)]
    if players:
        own = [(name, value) for name, value in getattr(players.value, "__dict__", {}).items() if _is_number(value)]
        found = [(name, f"{players.first}.{name}", f"{players.second}.{name}", value) for name, value in own] + found
    for name, first, second, value in found:
        if _is_points(name):
            return f"{first}, {second}", f"min({first}, {second}) > 0 and " if value else ""
    return "0, 0  # Put each player's score or health here.", ""
