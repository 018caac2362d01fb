"""How many losses the matchboxes take before they beat every line of hexapawn as the second player.

python experiments/matchbox_hexapawn.py [PLOT.png] [KEY=VALUE ...] [--quick]
"""

import sys
import tempfile

from matplotlib.figure import Figure

import evo
from evo.evaluation.solved import worst_score
from sims.catalog import load_game

SEEDS = range(1, 21)
MOST_GENERATIONS = 300  # of 100 games
GAME = load_game("hexapawn")


def learn(seed, changes, generations):
    """The metrics of every generation, up to the first version that is perfect."""
    rows = []

    def is_perfect(generation):
        perfect = generation.promoted and worst_score(generation.champion.player, GAME, 1) == 1
        rows.append(generation.metrics | {"perfect": perfect})
        return perfect

    settings = {"rules.opening": 0, "matchbox.seat": "second"} | dict(change.split("=") for change in changes)
    with tempfile.TemporaryDirectory() as folder:
        evo.train(
            game=GAME, method="matchbox", opponents="random", seed=seed, settings=settings, out=f"{folder}/run",
            generations=generations, workers=1, callback=is_perfect,
        )  # fmt: skip
    return rows


def main(plot="matchbox.png", *changes, quick=False):
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for seed in SEEDS[:1] if quick else SEEDS:
        rows = learn(seed, changes, 1 if quick else MOST_GENERATIONS)
        last = rows[-1]
        verdict = "perfect" if last["perfect"] else "NOT perfect"
        print(f"seed {seed:2}: {last['losses']} losses, {verdict} by game {last['games']}")
        axes.plot([row["games"] for row in rows], [row["losses"] for row in rows], color="C0", alpha=0.4)
        axes.plot(last["games"], last["losses"], "o" if last["perfect"] else "x", color="C1")
    axes.set(xscale="log", xlabel="games against a random player", ylabel="losses so far")
    axes.set_title("Hexapawn, second player: a dot where each seed first beats every line")
    figure.savefig(plot, dpi=100)


if __name__ == "__main__":
    main(*(word for word in sys.argv[1:] if word != "--quick"), quick="--quick" in sys.argv)
