"""Pick the version to ship, by play among trained networks alone: python experiments/pick_champion.py RUN OTHER_RUN...

Each of the last 20 versions plays the other 19 and the other runs' champions. The best worst score wins.
"""

import sys

import evo

run, *others = sys.argv[1:]
candidates = [f"{run}@{number}" for number in range(evo.info(run).versions)][-20:]
loaded = {name: evo.load(name) for name in (*candidates, *others)}
worst = {}
for name in candidates:
    scores = [r.score for r in evo.evaluate(loaded[name], [p for n, p in loaded.items() if n != name], matches=400)]
    worst[name] = min(scores)
    print(f"{name}: mean {sum(scores) / len(scores):.3f}, worst {worst[name]:.3f}", flush=True)
print("Ship", max(worst, key=worst.get))
