"""Record ten minutes of a bot, train with --imitate, and see how like the bot the result plays in new matches.

    python experiments/imitation.py [pushoff tanks shooter tavern] [--seeds 1 2 3] [--minutes 1] [--set ppo.anchor=3]

The bot plays itself, so the time of both seats counts, and a turn counts as two seconds. The result then plays the bot,
which is also asked what it would have done in the result's place. A step agrees if every control does.
"""

import tempfile
from pathlib import Path

import numpy as np
from board_learning import EXAMPLES, QUICK, parser_for
from quick import parsed

import evo
from sims import PLAYING, BoardGame, load_game

TASKS = {
    "pushoff": ("pushoff", "tactician"),
    "tanks": (EXAMPLES / "tanks.py", "hunter"),
    "shooter": (EXAMPLES / "shooter.py", "hunter"),
    "tavern": (EXAMPLES / "tavern.py", "regular"),
}


def record(game, bot, seconds, seed, folder):
    """Each start is played from both seats, and between two copies of a bot that is one match twice."""
    steps = evo.evaluate(bot, bot, game=game, matches=100)[0].steps / 100
    each = 2 * steps if isinstance(game, BoardGame) else 2 * steps / game.steps_per_second
    starts = max(1, round(seconds / each))
    evo.evaluate(bot, bot, game=game, matches=2 * starts, seed=1000 + seed, record=folder)


def agreements(player, bot, game, number):
    match, shadow = evo.duel(player, bot, game=game, match=number), evo.policy(bot, game=game)
    seat = number % 2
    if isinstance(game, BoardGame):
        while match.outcome == PLAYING:
            if match.seat == seat:
                yield shadow(match) == match.step()
            else:
                match.step()
    else:
        shadow.reset(match.seed, seat)
        for moment in match.trace():
            yield shadow(moment.seen[seat]) == game.controls[seat].numbers(moment.buttons[seat])


def main():
    parser = parser_for(__doc__, TASKS)
    parser.add_argument("--seconds", type=float, default=600, help="of the recording")
    parser.add_argument("--matches", type=int, default=100, help="in which the bot is asked")
    options = parsed(parser, games=["pushoff"], seconds=60, matches=1, **QUICK)
    settings = dict(each.split("=", 1) for each in options.set)
    budget = {"steps": options.steps} if options.steps else {"minutes": options.minutes}
    for name in options.games:
        game, bot = load_game(TASKS[name][0]), TASKS[name][1]
        for seed in options.seeds:
            with tempfile.TemporaryDirectory() as folder:
                record(game, bot, options.seconds, seed, recording := Path(folder, "recording"))
                out = Path(options.keep or folder, f"{name}{seed}")
                run = evo.train(
                    game=game,
                    imitate=recording,
                    seed=seed,
                    settings=settings,
                    out=out,
                    workers=options.workers,
                    **budget,
                )
                same = [each for number in range(options.matches) for each in agreements(run, bot, game, number)]
                (result,) = evo.evaluate(run, bot, game=game, matches=4 * options.matches, workers=options.workers)
                print(f"{name}, seed {seed}, {run.steps:,} steps: agrees {np.mean(same):.0%}, score {result.score:.2f}")


if __name__ == "__main__":
    main()
