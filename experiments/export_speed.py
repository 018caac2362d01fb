"""The time of one decision of an exported player, in Lua, LuaJIT and GDScript, on observations from real matches.

python experiments/export_speed.py [PLAYER [GAME]]

It needs lua5.4, luajit and godot3-server, which .ci/run installs.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from quick import parsed

import evo
from evo.loading.players import load_players

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from exported import record, run

CASES, ROUNDS, FRAME = 100, 5, 1 / 60

# Each prints the seconds of every round.
LUA = """
local player, cases = dofile("player.lua"), {cases}
for _ = 1, {rounds} do
    local began = os.clock()
    for i, obs in ipairs(cases) do player.act(obs, i / (#cases + 1){seat}) end
    print(os.clock() - began)
end
"""
GDSCRIPT = """
extends SceneTree
func _init():
    call_deferred("quit")
    var player = load("player.gd")
    var cases = {cases}
    for _round in range({rounds}):
        var began = OS.get_ticks_usec()
        for i in cases.size():
            player.act(cases[i], float(i) / cases.size(){seat})
        print((OS.get_ticks_usec() - began) / 1e6)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("player", nargs="?", default="master")
    parser.add_argument("game", nargs="?")
    options = parsed(parser, player="classic")
    loaded = load_players([options.player], options.game)
    game, named = loaded.game, loaded.players[0]
    steps = record(game, named.player, 10 * CASES)
    cases = steps.obs[steps.seat == 0][:CASES].tolist()
    fields = {"rounds": ROUNDS, "seat": ", 0" * game.seats_differ}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "timer.lua").write_text(LUA.format(cases=str(cases).translate(str.maketrans("[]", "{}")), **fields))
        (folder / "timer.gd").write_text(GDSCRIPT.format(cases=cases, **fields))
        for file in ("player.lua", "player.gd"):
            print(f"{file}: {evo.export(named, folder / file, game=game).stat().st_size / 1000:.0f} kB")
        for command in (["lua5.4", "timer.lua"], ["luajit", "timer.lua"], ["godot3-server", "-s", "timer.gd"]):
            seconds = sorted(map(float, run(folder, *command).split()[-ROUNDS:]))[ROUNDS // 2] / len(cases)
            print(f"{command[0]:14} {1000 * seconds:.3f} ms, or {seconds / FRAME:.1%} of a frame at 60 a second")


if __name__ == "__main__":
    main()
