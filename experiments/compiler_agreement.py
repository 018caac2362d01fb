"""Does machine code give CPython's bits? Every observation of every match is compared, as a double.

    python experiments/compiler_agreement.py games [GAME ...] [--matches 1000] [--player RUN]
    python experiments/compiler_agreement.py programs [--first 0] [--count 100]

`games` plays the game's bots, random play and `--player` against each other. `programs` compiles generated programs.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from quick import parsed

from evo.engine.arena import Arena
from evo.engine.backends.compiled.trial import compiled_game
from evo.loading.players import load_players
from evo.players.bots import built_in_bots
from sims import load_game

ROOT = Path(__file__).parents[1]
TOGETHER = 4  # programs in one compile


def games(names, matches, player):
    for name in names:
        game = load_game(ROOT / "examples" / f"{name}.py")
        players = [bot for key, bot in built_in_bots(game).items() if key != "idle"]
        players += [load_players([player], game).players[0].player] if player else []
        compiled = compiled_game(game)
        assert compiled.code, compiled.obstacle
        compiled.gap = compiled.due[0] = 0  # The engine then compares every match, and raises if one differs.
        pairs = -(-matches // (2 * len(players) ** 2))
        with Arena(game, 1) as arena:
            arena.play(players, players, np.arange(len(players) * pairs).reshape(-1, pairs) + 1000)
        print(f"{name}: {compiled.compared} of {arena.matches} matches compared, {arena.steps:,} steps; none differs")


def programs(first, count):
    sys.path.append(str(ROOT / "tests"))
    from compiling import Machine, in_cpython, match_of
    from generated_games import generate

    folder, faults = Path(tempfile.mkdtemp()), 0
    for start in range(first, first + count, TOGETHER):
        matches = {n: match_of(generate(n), folder / f"program_{n}.py") for n in range(start, start + TOGETHER)}
        machine = Machine(*matches.values())
        for number, match in matches.items():
            found = [(machine.run(match, seed), in_cpython(match, seed)) for seed in range(10)]
            if any(got != wanted for got, wanted in found):
                differs = any(got not in (None, wanted) for got, wanted in found)
                print(f"{folder}/program_{number}.py {'DIFFERS' if differs else 'went to CPython'}", flush=True)
                faults += differs
    print(f"{faults} of {count} programs differ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="?", default="games", choices=("games", "programs"))
    parser.add_argument("names", nargs="*", default=["tanks", "hockey", "footsies", "shooter"])
    parser.add_argument("--player")
    for option, default in (("--matches", 1000), ("--first", 0), ("--count", 100)):
        parser.add_argument(option, type=int, default=default)
    given = parsed(parser, names=["hockey"], matches=2)
    games(given.names, given.matches, given.player) if given.what == "games" else programs(given.first, given.count)
