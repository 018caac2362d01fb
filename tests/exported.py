"""Runs an exported file with its language's own tools."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

SUFFIXES = {"python": ".py", "c": ".c", "js": ".mjs", "csharp": ".cs", "onnx": ".onnx"}

# Each driver reads rows of float32 from cases.bin: an observation, then the noise or a legal flag for each move.
_C = """
#include <stdio.h>
#include "PLAYER"
int main(void) {
    FILE *file = fopen("cases.bin", "rb");
    float row[WIDTH];
#ifdef EVO_MOVES
    while (fread(row, sizeof row, 1, file)) {
        bool legal[EVO_MOVES];
        for (int i = 0; i < EVO_MOVES; i++) legal[i] = row[EVO_OBSERVATIONS + i] > 0;
        printf("%d\\n", act(row, legal));
    }
#else
    static Delayed player;
    while (fread(row, sizeof row, 1, file)) {
        bool buttons[EVO_BUTTONS];
        if (LATE) delayed_act(&player, row, row[WIDTH - 1], buttons); else act(row, row[WIDTH - 1], buttons);
        for (int i = 0; i < EVO_BUTTONS; i++) printf("%d ", buttons[i]);
    }
#endif
}
"""
_JS = """
import { readFileSync } from "node:fs";
import * as exported from "./PLAYER";
const all = new Float32Array(new Uint8Array(readFileSync("cases.bin")).buffer);
const player = LATE ? new exported.Delayed() : exported;
for (let at = 0; at < all.length; at += WIDTH) {
    const obs = Array.from(all.slice(at, at + INPUTS)), rest = Array.from(all.slice(at + INPUTS, at + WIDTH));
    if (exported.MOVES) console.log(String(player.act(obs, rest.flatMap((flag, move) => flag ? [move] : []))));
    else console.log(player.act(obs, rest[0]).map(Number).join(" "));
}
"""
_CSHARP = """
using System; using System.IO; using System.Linq;
class Driver { static void Main() {
    var file = new BinaryReader(File.OpenRead("cases.bin"));
#if !BOARD
    var player = new CLASS.Delayed();
#endif
    while (file.BaseStream.Position < file.BaseStream.Length) {
        var row = Enumerable.Range(0, WIDTH).Select(_ => file.ReadSingle()).ToArray();
        var obs = row.Take(INPUTS).ToArray();
#if BOARD
        Console.WriteLine(CLASS.Act(obs, row.Skip(INPUTS).Select(flag => flag > 0).ToArray()));
#else
        var buttons = Convert.ToBoolean(LATE) ? player.Act(obs, row[INPUTS]) : CLASS.Act(obs, row[INPUTS]);
        Console.WriteLine(string.Join(" ", buttons.Select(pressed => pressed ? 1 : 0)));
#endif
    }
} }
"""
_PYTHON = """
import array, runpy
exported, values = runpy.run_path("PLAYER"), array.array("f", open("cases.bin", "rb").read()).tolist()
act = exported["Delayed"]().act if LATE else exported["act"]
for at in range(0, len(values), WIDTH):
    obs, rest = values[at : at + INPUTS], values[at + INPUTS : at + WIDTH]
    if "MOVES" in exported:
        print(act(obs, [move for move, flag in enumerate(rest) if flag]))
    else:
        print(*map(int, act(obs, rest[0])))
"""


def answers(path, observations, extra, *, late=False, class_name="Player"):
    """The file's buttons for observations and `extra` noises, or its moves where `extra` is a mask of legal ones."""
    board = extra.ndim == 2
    if path.suffix == ".onnx":
        session = _onnx_session(path)
        return session.run(None, {"obs": observations, "legal" if board else "noise": extra})[0]
    rows = np.column_stack([observations, extra]).astype(np.float32)
    rows.tofile(path.with_name("cases.bin"))
    fields = {"WIDTH": rows.shape[1], "INPUTS": observations.shape[1], "LATE": int(late), "CLASS": class_name}
    # The flags invite a fused multiply-add in C and 64-bit arithmetic in Mono, and keep evoduel from Python.
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    driver, commands = {
        ".py": (_PYTHON, [[sys.executable, "-I", "-S", "driver.py"]]),
        ".c": (_C, [["gcc", "-O3", "-march=native", *warnings, "driver.c", "-o", "driver"], ["./driver"]]),
        ".mjs": (_JS, [["node", "driver.mjs"]]),
        ".cs": (_CSHARP, [
            ["mcs", "-warnaserror", f"-d:{'BOARD' if board else 'REAL_TIME'}", "driver.cs", path.name],
            ["mono", "-O=-float32", "driver.exe"],
        ]),
    }[path.suffix]  # fmt: skip
    for name, value in (fields | {"PLAYER": path.name}).items():
        driver = driver.replace(name, str(value))
    path.with_name(f"driver{path.suffix}").write_text(driver, encoding="utf-8")
    for tool, *arguments in commands:
        program = shutil.which(tool[2:], path=path.parent) if tool.startswith("./") else shutil.which(tool)
        if program is None:
            pytest.skip(f"{tool} is not installed")
        done = subprocess.run([program, *arguments], cwd=path.parent, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
    numbers = np.array(done.stdout.split(), int)
    return numbers if board else numbers.reshape(len(rows), -1).astype(bool)


def _onnx_session(path):
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    onnx.checker.check_model(path, full_check=True)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    return runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
