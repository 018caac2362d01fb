"""Runs an exported file with its language's own tools, and records what the arena does in the same steps."""

import functools
import importlib
import os
import re
import shutil
import subprocess
import sys
from string import Template
from typing import NamedTuple

import numpy as np
import pytest

from evo.engine.batch import Batch
from evo.players.bots import Baseline
from sims import draws
from sims.controls import THRESHOLD, Kind

# A runner is a format, or another tool for one.
SUFFIXES = {
    "python": ".py", "c": ".c", "js": ".mjs", "csharp": ".cs", "onnx": ".onnx", "gdscript": ".gd", "lua": ".lua",
    "gml": ".gml",
}  # fmt: skip
OTHER_TOOLS = {"clang": ".c", "c++": ".c", "luajit": ".lua"}
RUNNERS = SUFFIXES | OTHER_TOOLS
IN_DOUBLES = ("gdscript", "lua", "luajit", "gml")

# All that the GML export may use, as GameMaker's manual describes it. Anything else is a ReferenceError.
GML_BUILT_INS = """
const global = {}, infinity = Infinity, { floor, exp, log: ln } = Math;
let epsilon = 0.00001;
const math_get_epsilon = () => epsilon, math_set_epsilon = value => { epsilon = value; };
const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
const array_length = array => array.length, array_create = (size, value) => Array(size).fill(value);
const is_undefined = value => value === undefined, random = limit => Math.random() * limit;
const array_push = (array, value) => { array.push(value); };
const array_delete = (array, index, number) => { array.splice(index, number); };
"""

# A driver reads lines of cases.txt, and prints a line for each.
# A real-time case is the step's number, the seat, the noise and the observation. It prints the answers of `act`, and
# then those of an `Agent`, which is new in step 0. A board's has a flag for each move before the observation, and
# first prints the move of `act` without noise.
_PYTHON = """
import runpy
player = runpy.run_path("$file")
for line in open("cases.txt"):
    row = list(map(float, line.split()))
    agent, seat, obs = player["Agent"]() if row[0] == 0 else agent, int(row[1]), row[3 + $moves:]
    if $moves:
        legal = [move for move in range($moves) if row[3 + move]]
        legal = [(bool, int)[$form - 1](move in legal) for move in range($moves)] if $form else legal
        print(player["act"](obs, legal), player["act"](obs, legal, row[2]), agent.act(obs, legal, row[2]))
    else:
        print(*player["act"](obs, row[2]$seat), *agent.act(obs, row[2]$seat))
"""
_JS = """
let agent;
for (const line of readFileSync("cases.txt", "utf8").trim().split("\\n")) {
    const row = line.split(" ").map(Number), seat = row[1], obs = row.slice(3 + $moves);
    const flags = row.slice(3, 3 + $moves);
    const legal = [[...flags.keys()].filter(move => flags[move]), flags.map(Boolean), Int8Array.from(flags)][$form];
    if (row[0] === 0) agent = new Agent();
    if ($moves) console.log([act(obs, legal), act(obs, legal, row[2]), agent.act(obs, legal, row[2])].join(" "));
    else console.log([...act(obs, row[2]$seat), ...agent.act(obs, row[2]$seat)].join(" "));
}
"""
_C = """
#include <stdio.h>
#include <stdlib.h>
#include "$file"
int main(void) {
    FILE *file = fopen("cases.txt", "r");
    static char line[1 << 16];
    static Agent agent;
    while (fgets(line, sizeof line, file)) {
        float row[2048] = {0}, *obs = row + 3 + $moves;
        char *at = line;
        for (int i = 0; *at != '\\n'; i++) row[i] = strtof(at, &at);
        if (row[0] == 0) memset(&agent, 0, sizeof agent);
#if $moves
        bool legal[EVO_MOVES];
        for (int i = 0; i < EVO_MOVES; i++) legal[i] = row[3 + i] > 0;
        printf("%d %d %d", act(obs, legal), act(obs, legal, row[2]), agent_act(&agent, obs, legal, row[2]));
#else
        const int seat = (int)row[1], counts[] = {$counts};
        $button buttons[2][EVO_BUTTONS];
        act(obs, row[2]$seat, buttons[0]);
        agent_act(&agent, obs, row[2]$seat, buttons[1]);
        for (int i = 0; i < 2 * counts[seat]; i++) printf("%.9g ", (double)buttons[i / counts[seat]][i % counts[seat]]);
#endif
        puts("");
    }
    return 0;
}
"""
_CSHARP = """
using System; using System.IO; using System.Linq;
class Driver { static void Main() {
    $name.Agent agent = null;
    foreach (var line in File.ReadLines("cases.txt")) {
        var row = line.Split(' ').Select(text => (float)double.Parse(text)).ToArray();
        float[] obs = row.Skip(3 + $moves).ToArray(); int seat = (int)row[1];
        if (row[0] == 0) agent = new $name.Agent();
#if BOARD
        bool[] legal = row.Skip(3).Take($moves).Select(flag => flag > 0).ToArray();
        int[] all = {$name.Act(obs, legal), $name.Act(obs, legal, row[2]), agent.Act(obs, legal, row[2])};
#else
        $button[] all = $name.Act(obs, row[2]$seat).Concat(agent.Act(obs, row[2]$seat)).ToArray();
#endif
        Console.WriteLine(string.Join(" ", all.Select(value => Convert.ToDouble(value).ToString("G17"))));
    }
} }
"""
_LUA = """
setmetatable(_G, {__newindex = function(_, name) error("a global: " .. name) end})
local player, agent = dofile("$file"), nil
for line in io.lines("cases.txt") do
    local row, obs, legal, words = {}, {}, {}, {}
    for word in line:gmatch("%S+") do row[#row + 1] = tonumber(word) end
    for i = $moves + 4, #row do obs[#obs + 1] = row[i] end
    for move = 0, $moves - 1 do if row[move + 4] > 0 then legal[#legal + 1] = move end end
    for at = 1, $form > 0 and $moves or 0 do legal[at] = $form == 2 and row[at + 3] or row[at + 3] > 0 end
    if row[1] == 0 then agent = player.Agent() end
    if $moves > 0 then
        words = {player.act(obs, legal), player.act(obs, legal, row[3]), agent:act(obs, legal, row[3])}
    else
        local seat = row[2]
        local held = row[1] % 2 == 0 and agent.act(obs, row[3]$seat) or agent:act(obs, row[3]$seat)
        for _, value in ipairs(player.act(obs, row[3]$seat)) do words[#words + 1] = tostring(value) end
        for _, value in ipairs(held) do words[#words + 1] = tostring(value) end
    end
    print(table.concat(words, " "))
end
"""
_GDSCRIPT = """
extends SceneTree
func _init():
    call_deferred("quit")
    var player = load("$file")
    var file = File.new()
    var agent
    file.open("cases.txt", File.READ)
    for line in file.get_as_text().split("\\n", false):
        var row = Array(line.split_floats(" "))
        var obs = row.slice(3 + $moves, row.size() - 1)
        var seat = int(row[1])
        var legal = []
        var answers
        agent = player.Agent.new() if row[0] == 0 else agent
        for move in range($moves):
            if $form:
                legal.append([row[3 + move] > 0, int(row[3 + move])][$form - 1])
            elif row[3 + move] > 0:
                legal.append(move)
        if $moves:
            answers = [player.act(obs, legal), player.act(obs, legal, row[2]), agent.act(obs, legal, row[2])]
        else:
            answers = player.act(obs, row[2]$seat) + agent.act(obs, row[2]$seat)
        var words = PoolStringArray()
        for answer in answers:
            words.append("%.9f" % answer if answer is float else str(answer))
        print(words.join(" "))
"""
_WARNINGS = ["-O2", "-march=native", "-ffp-contract=fast", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]


class Steps(NamedTuple):
    """One player's side of some whole matches, with a row for each step."""

    step: np.ndarray  # its number in its match
    seat: np.ndarray
    noise: np.ndarray
    obs: np.ndarray  # padded with zeros to the wider seat's, as are the controls
    controls: np.ndarray | None = None  # the arena's


def tool(name):
    """The path of a program. Where it is missing the test is skipped, unless .ci/run has promised it."""
    if path := shutil.which(name):
        return path
    (pytest.fail if os.environ.get("EVODUEL_ALL_TOOLS") else pytest.skip)(f"{name} is not installed")


def library(name):
    """Likewise for a module."""
    return importlib.import_module(name) if os.environ.get("EVODUEL_ALL_TOOLS") else pytest.importorskip(name)


def run(folder, program, *arguments):
    """The program's output."""
    path = shutil.which(program[2:], path=folder) if program.startswith("./") else tool(program)
    environment = os.environ | {"LC_ALL": "C"}
    done = subprocess.run([path, *arguments], cwd=folder, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "SCRIPT ERROR" not in done.stderr, (done.stdout[-1000:] + done.stderr)[:4000]
    return done.stdout


def gml_as_js(source):
    """GML differs from JavaScript here only in how it marks a constructor."""
    assert not re.search(r"\de[-+]?\d", re.sub("//.*", "", source)), "GML has no exponents"
    return GML_BUILT_INS + source.replace(") constructor {", ") { const self = this;")


@functools.cache
def record(game, player, steps, opponent=Baseline(random=True)):  # noqa: B008
    """At least so many steps of the arena's matches, in both seats."""
    size, first, matches = 16, 0, []
    widths = max(map(len, game.observations)), max(map(len, game.controls))
    while sum(map(len, matches)) < steps:
        batch, outcomes, rows = (
            Batch(game, size, (player, opponent)),
            np.zeros(size, np.int32),
            [[] for _ in range(size)],
        )
        batch.reset(np.arange(first, first + size), np.arange(size) % 2)
        while not outcomes.all():
            obs, controls = (np.empty((size, width), np.float32) for width in widths)
            batch.observe(0, obs)
            batch.decide(0, controls)
            batch.decide(1)
            for match in np.flatnonzero(outcomes == 0).tolist():
                rows[match].append((first + match, len(rows[match]), match % 2, *obs[match], *controls[match]))
            batch.step(outcomes)
        matches, first = matches + rows, first + size
    while sum(map(len, matches[:-1])) >= steps:
        matches.pop()
    table = np.concatenate(matches)
    seed, step, seat = table[:, :3].astype(int).T
    obs, controls = np.split(table[:, 3:].astype(np.float32), [widths[0]], axis=1)
    for number, own in enumerate(game.controls):
        buttons = np.ix_(seat == number, [at for at, each in enumerate(own.fields) if each.kind is Kind.BUTTON])
        controls[buttons] = controls[buttons] > THRESHOLD
        controls[seat == number, len(own) :] = obs[seat == number, len(game.observations[number]) :] = 0
    noise = np.array(list(map(draws.noise, seed.tolist(), step.tolist(), seat.tolist())), np.float32)
    return Steps(step, seat, noise, obs, controls)


def controls_of(runner, path, game, steps, *, name="Player"):
    """The answers of `act` and of an `Agent`, each as the arena's numbers."""
    if runner == "onnx":
        return _model_controls(onnx_session(path), steps.step, steps._asdict())
    cases = zip(*(column.tolist() for column in steps[:4]), strict=True)
    lines = _drive(
        runner,
        path,
        [[step, seat, noise, *obs[: len(game.observations[seat])]] for step, seat, noise, obs in cases],
        {
            "seat": ", seat" * game.seats_differ,
            "button": "bool" if all(own.only_buttons for own in game.controls) else "float",
            "counts": ", ".join(str(len(own)) for own in game.controls),
            "name": name,
        },
    )
    numbers = np.zeros((2, len(lines), max(map(len, game.controls))), np.float32)
    for row, (words, seat) in enumerate(zip(lines, steps.seat, strict=True)):
        kinds = [control.kind for control in game.controls[seat].fields] * 2
        for word, kind in zip(words, kinds, strict=True):
            if path.suffix not in (".c", ".cs"):  # Their arrays have one type.
                assert (word in ("true", "false")) == (kind is Kind.BUTTON) and (word.isdigit() or kind != Kind.CHOICE)
        values = [{"true": 1, "false": 0}.get(word, word) for word in words]
        numbers[:, row, : len(kinds) // 2] = np.array(list(map(float, values))).reshape(2, -1)
    return numbers


def moves_of(runner, path, turns, noise, obs, legal, form="moves"):
    """The moves of `act` without noise, of `act`, and of an `Agent`, which is new in turn 0."""
    if runner == "onnx":
        session, given = onnx_session(path), {"obs": obs, "legal": legal}
        return _model_controls(session, turns, given)[0], *_model_controls(session, turns, given | {"noise": noise})
    rows = np.column_stack([turns, 0 * turns, noise, legal, obs]).tolist()
    fields = {"moves": legal.shape[1], "form": ["moves", "bools", "numbers"].index(form)}
    return np.array(_drive(runner, path, rows, fields)).astype(int).T


def onnx_session(path):
    onnx, runtime = library("onnx"), library("onnxruntime")
    onnx.checker.check_model(path, full_check=True)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    return runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _drive(runner, path, rows, fields):
    """The words of each line that the driver prints."""
    path.with_name("cases.txt").write_text("".join(" ".join(map(repr, row)) + "\n" for row in rows))
    defaults = {"moves": 0, "form": 0, "seat": "", "name": "Player", "button": "", "counts": ""}
    reads = 'import { readFileSync } from "node:fs";\n'
    imports = f'import * as player from "./$file";\n{reads}const {{ act, Agent }} = player;\n'
    script, c = path.with_name("driver" + {".gml": ".mjs"}.get(path.suffix, path.suffix)), ["driver.c", "-o", "driver"]
    # The flags invite a fused multiply-add in C and 64-bit arithmetic in Mono, and keep evoduel from Python.
    driver, *commands = {
        "python": (_PYTHON, [sys.executable, "-I", "-S", "driver.py"]),
        "c": (_C, ["gcc", *_WARNINGS, *c], ["./driver"]),
        "clang": (_C, ["clang", "-std=c99", *_WARNINGS, *c], ["./driver"]),
        "c++": (_C, ["g++", *_WARNINGS, *c], ["./driver"]),
        "js": (imports + _JS, ["node", "driver.mjs"]),
        "gml": (reads + _JS, ["node", "driver.mjs"]),
        "csharp": (
            _CSHARP,
            ["mcs", "-warnaserror", "-nowarn:219", *["-d:BOARD"] * ("moves" in fields), "driver.cs", path.name],
            ["mono", "-O=-float32", "driver.exe"],
        ),
        "lua": (_LUA, ["lua5.4", "driver.lua"]),
        "luajit": (_LUA, ["luajit", "driver.lua"]),
        "gdscript": (_GDSCRIPT, ["godot3-server", "-s", "driver.gd"]),
    }[runner]  # fmt: skip
    source = gml_as_js(path.read_text(encoding="utf-8")) if runner == "gml" else ""
    script.write_text(source + Template(driver).substitute(defaults | fields, file=path.name), encoding="utf-8")
    printed = [run(path.parent, *command) for command in commands][-1].lower().splitlines()
    lines = [line.split() for line in printed if line.strip() and not line.startswith("godot")]
    assert len(lines) == len(rows)
    return lines


def _model_controls(session, steps, columns):
    """The answers with a memory of zeros, and with each step's `next_memory` fed to the next."""
    shapes = {port.name: port.shape for port in (*session.get_inputs(), *session.get_overridable_initializers())}

    def ask(rows, memory):
        given = {name: columns[name][rows] for name in shapes.keys() & columns.keys()}
        return session.run(None, given | ({"memory": memory} if "memory" in shapes else {}))

    rows = np.arange(len(steps))
    memory = np.zeros((len(rows), shapes.get("memory", [0, 0])[1]), np.float32)
    alone = np.concatenate([ask(part, memory[part])[0] for part in np.array_split(rows, len(rows) // 500 + 1)])
    held = np.zeros_like(alone)
    for step in range(steps.max() + 1):
        now = rows[steps == step]
        held[now], *carried = ask(now, memory[now - 1] * (step > 0))
        if carried:
            memory[now] = carried[0]
    return np.array([alone, held], np.float32)
