"""What a game in a user's file gets: push-off's speed when copied there, and the template's score after 2 minutes."""

import statistics
import tempfile
from pathlib import Path

import evo
from sims.games import pushoff

with tempfile.TemporaryDirectory() as folder:
    copy = Path(folder, "copy.py")
    copy.write_text(
        Path(pushoff.rules.__file__).read_text()
        + f"""
from sims import Mirror, RealTimeGame

GAME = RealTimeGame(
    float32=True,
    name="copy", rules=Rules(), state=State, observation=Observation, buttons=Buttons, start=start, observe=observe,
    step=step, outcome=outcome, scale={pushoff.GAME.scale}, mirror={pushoff.GAME.mirror},
)
"""
    )
    rounds = [
        [evo.bench(game=game, workers=1, seconds=1).steps_per_second for game in (copy, "pushoff")] for _ in range(5)
    ]
    print(f"push-off in a user's file: {statistics.median(own / built_in for own, built_in in rounds):.2f}x the speed")

    template = evo.new(Path(folder, "mygame.py"))
    checkup = evo.check(template)
    print(f"the template: {checkup.steps_per_second:,.0f} steps/s on one core")
    run = evo.train(game=template, minutes=2, out=Path(folder, "run"))
    for result in evo.evaluate(run, ["random", "greedy"], game=template):
        print(f"  after 2 min ({run.steps / 1e6:.1f} million steps): {result.score:.3f} against {result.opponent}")
