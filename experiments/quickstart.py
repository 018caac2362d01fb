"""Train with a callback, resume, and evaluate: python experiments/quickstart.py"""

import evo


def announce(now) -> None:
    if now.promoted:
        print(f"generation {now.generation}: version {now.versions - 1}")


run = evo.train(method="league", seed=1, steps=5e8, callback=announce)
run = evo.resume(run, steps=1e9)
for result in evo.evaluate(run, ["center", "tactician", "champion"]):
    print(f"{result.opponent}: {result.score:.2f}, from {result.interval[0]:.2f} to {result.interval[1]:.2f}")
