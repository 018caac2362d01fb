"""Kill training at 200 random moments, and check after each that the run opens at a save of an undisturbed run.

    python experiments/soak.py [KILLS [CASE...]]

Training saves after every generation here, so that many kills land inside a save.
"""

import argparse
import logging
import multiprocessing
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from quick import parsed

import evo
from evo.store.layout import is_run
from evo.training import loop
from evo.training.methods import method_names

KILLS_PER_RUN = 10
SHORT_MATCHES = {"rules.shrink_after": 0, "rules.shrink_steps": 40, "rules.max_steps": 70}
SMALL_PPO = {"ppo.matches": 32, "ppo.decisions": 8, "ppo.updates": 2, "ppo.minibatch": 256, "ppo.pairs": 2}
CASES: dict[str, dict[str, Any]] = {method: {"method": method, "settings": SHORT_MATCHES} for method in method_names()}
CASES["matchbox"] = {"method": "matchbox", "game": "hexapawn"}
# Its saves hold matches in mid-play, with the network's memory and delayed observations.
CASES["ppo-in-python"] = {
    "game": Path(__file__).parents[1] / "examples" / "footsies.py",
    "settings": SMALL_PPO | {"network.memory": 4, "network.delay": 2},
}


def go_on(folder: Path, case: str, seed: int, **options: Any) -> Any:
    loop.SECONDS_BETWEEN_SAVES = 0
    logging.getLogger("evoduel").setLevel(logging.ERROR)
    if is_run(folder):
        return evo.resume(folder, game=CASES[case].get("game"), workers=1, **options)
    return evo.train(out=folder, seed=seed, workers=1, **CASES[case], **options)


def victim(folder: Path, case: str, seed: int, started: Any) -> None:
    started.set()
    go_on(folder, case, seed, minutes=1)


def soak(scratch: Path, case: str, seed: int, kills: int) -> Counter[str]:
    # A fork of this warm process starts at once, where a fresh one would spend each moment on its imports.
    processes: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    folder, calm, chance, seen = scratch / "killed", scratch / "calm", random.Random(seed), Counter[str]()
    go_on(scratch / "warm", case, seed, generations=1)
    began = time.monotonic()
    go_on(scratch / "warm", case, seed, generations=3)
    span = (time.monotonic() - began) * 1.5 + (0 if sys.platform == "linux" else 3)
    digests = {}
    for _ in range(kills):
        process = processes.Process(target=victim, args=(folder, case, seed, started := processes.Event()))
        process.start()
        started.wait()
        time.sleep(chance.uniform(0, span))
        if not process.is_alive():
            raise SystemExit(f"{case}, seed {seed}: the run did not resume")
        process.kill()
        process.join()
        seen["kills"] += 1
        seen["left a half-written file"] += any(folder.rglob("*.tmp"))
        if is_run(folder):
            digests[evo.info(folder).generation] = evo.info(folder).digest
    last = go_on(folder, case, seed, generations=max(digests, default=0) + 1)
    for generation, digest in sorted((digests | {last.generation: last.digest}).items()):
        if generation and go_on(calm, case, seed, generations=generation).digest != digest:
            raise SystemExit(f"{case}, seed {seed}: another digest at generation {generation}")
    if [row["generation"] for row in last.metrics()] != list(range(1, last.generation + 1)):
        raise SystemExit(f"{case}, seed {seed}: the log has a gap or a repeat")
    return seen + Counter({"different saves checked": len(digests), "generations": last.generation})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kills", nargs="?", type=int, default=200)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    options = parsed(parser, kills=1, cases=["hillclimb"])
    kills, cases, total = options.kills, options.cases, Counter[str]()
    for number, done in enumerate(range(0, kills, KILLS_PER_RUN)):
        with tempfile.TemporaryDirectory() as scratch:
            case = cases[number % len(cases)]
            total += soak(Path(scratch), case, number, min(KILLS_PER_RUN, kills - done))
        print(f"{case:<14}", ", ".join(f"{name}: {count}" for name, count in total.items()), flush=True)
    print("Every run opened after every kill, and had the digest of an undisturbed run.")
