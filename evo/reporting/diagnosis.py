"""What went right or wrong in a run, in plain sentences. Every claim rests on a test at 95 %."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from evo.evaluation.cycles import find_cycles, scores_around
from evo.evaluation.tournaments import Cycle
from evo.reporting.board_findings import best_moves, ladder
from evo.reporting.findings import Finding, champion_score, command, counted, listing, wider_training
from evo.reporting.measures import Matchup, Survey
from evo.reporting.trend import clear_gain, trend
from evo.statistics import Z_95

_SHAKY = 0.2  # the share of its matches that a champion loses to a bot
_FORGOTTEN = 0.1  # how far it has fallen from an earlier version's score
_OVERFITTED = 0.1  # how much less it scores away from its training start
_DRAWISH = 0.5


def diagnose(survey: Survey) -> list[Finding]:
    """Return the findings: the symptom first, then its causes, then where training is heading."""
    checks = (_bots, ladder, best_moves, _one_start, _forgetting, _cycling, trend, _draws)
    return [finding for check in checks for finding in check(survey)]


def _bots(survey: Survey) -> Iterator[Finding]:
    if survey.accuracy and survey.accuracy.flawless:
        return
    ranked = sorted(survey.bots, key=lambda record: record.means[-1])
    beating = [record for record in ranked if record.intervals[-1, 1] < 0.5]
    # On a board, a random opening can be lost for anyone, so losses alone prove nothing.
    shaky = [r for r in ranked if r.intervals[-1, 0] <= 0.5 or (r.shares(0)[-1] >= _SHAKY and not survey.board)]
    if failed := beating or shaky:
        worst, names = failed[0], listing([record.opponent for record in failed])
        watch = command(survey, "watch", survey.spec, worst.opponent)
        advice, commands = "Watch it play.", [watch]
        if not worst.seen and survey.method in ("hillclimb", "league"):
            advice += f" You can train against {worst.opponent}, but that score is then no longer an outside test."
            flags = "--method", survey.method, "--from", survey.spec, "--opponent", worst.opponent
            commands.append(command(survey, "train", *flags))
        evidence = " ".join(_losses(survey, record) for record in shaky)
        if unseen := [record.opponent for record in shaky if not record.seen]:
            evidence += f" It never met {listing(unseen, 'or')} in training."
        title = f"Beaten by {names}" if beating else f"Not safe against {names}"
        yield Finding("beaten" if beating else "shaky", title, evidence, advice, tuple(commands))
    elif ranked and not survey.ladders:  # Beside the ladder, the bots are too low a bar to praise.
        evidence = f"The champion's lowest score is {champion_score(ranked[0])}, against {ranked[0].opponent}."
        if seen := [record.opponent for record in ranked if record.seen]:
            evidence += f" It trained against {listing(seen)}, so that is no outside test."
        advice = "Bots are a narrow test. See how it does against an attacker evolved to beat it."
        yield Finding("solid", "Beats every bot", evidence, advice, (command(survey, "exploit", survey.spec),))


def _losses(survey: Survey, record: Matchup) -> str:
    text = f"Against {record.opponent} the champion scores {champion_score(record)}"
    text += f" and loses {(record.scores[-1] == 0).sum():,} of {survey.matches:,} matches"
    if causes := survey.behaviour.defeats.get(record.opponent):
        cause = max(causes, key=causes.__getitem__)
        text += f", most often as “{cause}” ({causes[cause]} of {sum(causes.values())} losses replayed)"
    return text + "."


def _one_start(survey: Survey) -> Iterator[Finding]:
    if survey.on_training_start is None or survey.table is None:
        return
    there, elsewhere = survey.on_training_start.mean(), survey.table.scores[-1, :-1].mean()
    evidence = (
        "The classic method plays every match from one start, and only against "
        f"{'the opponents given to it and ' * bool(survey.champion.met)}the run's own earlier versions. "
        f"From that start the champion scores {there:.2f} against {_earlier(survey)}. "
        f"From other starts it scores {elsewhere:.2f} against the same ones."
    )
    if unbeaten := int((survey.table.scores[-1, :-1] <= 0.5).sum()):
        evidence += f" It does not beat {unbeaten} of them."
    title = "Tested on one start only"
    if there - elsewhere >= _OVERFITTED and _drop_is_clear(survey, there):
        title = "Tuned to one start"
        evidence += " So beating every earlier version says little about other starts, and less about other opponents."
    yield Finding("one start", title, evidence, *wider_training(survey))


def _drop_is_clear(survey: Survey, there: float) -> bool:
    assert survey.table
    centre, error = (part[-1, :-1] for part in survey.table.estimate(Z_95))
    return bool(centre.mean() + Z_95 * np.sqrt((error * error).sum()) / len(error) < there)


def _earlier(survey: Survey) -> str:
    sampled, total = len(survey.versions) - 1, survey.champion.version
    return f"{f'{sampled} of ' * (sampled < total)}its {counted(total, 'earlier version')}"


def _forgetting(survey: Survey) -> Iterator[Finding]:
    # The best of many versions is partly lucky, so the test allows for every comparison that could have been picked.
    z = NormalDist().inv_cdf(1 - 0.025 / max(1, len(survey.bots) * (len(survey.versions) - 1)))
    falls = []
    for record in survey.bots:
        best = int(record.means.argmax())
        if (fall := clear_gain(record.pair_scores[-1], record.pair_scores[best], z)) >= _FORGOTTEN:
            falls.append((fall, best, record))
    if falls:
        _, best, record = max(falls, key=lambda entry: entry[0])
        number = survey.versions[best].version
        evidence = (
            f"Version {number} scored {record.means[best]:.2f} against {record.opponent}, and the champion scores "
            f"{record.means[-1]:.2f}. Training did not notice the loss."
        )
        check = command(survey, "eval", f"{survey.spec}@{number}", "--seed", "1000")
        advice = "An earlier version may serve you better. Measure it again on new starts."
        yield Finding("forgot", f"It was once better against {record.opponent}", evidence, advice, (check,))


def _cycling(survey: Survey) -> Iterator[Finding]:
    if (table := survey.table) is None:
        return
    numbers, sentences = [origin.version for origin in survey.versions], []
    if len(stronger := np.flatnonzero(table.clear_wins()[:, -1])):
        worst = stronger[table.scores[-1, stronger].argmin()]
        sentences.append(
            f"The champion loses to {len(stronger)} of the {len(numbers) - 1} earlier versions measured, "
            f"and scores only {table.scores[-1, worst]:.2f} against version {numbers[worst]}."
        )
    # Early versions go round in circles in every run, so only rings that reach the newest ones count.
    for ring in find_cycles(table, through=min(survey.reference + 1, len(numbers) - 1))[:1]:
        cycle = Cycle([f"version {numbers[place]}" for place in ring], scores_around(table, ring))
        sentences.append(f"{str(cycle).capitalize()}. So newer does not always mean better.")
    if sentences:
        yield Finding("cycling", "Cycling", " ".join(sentences), *wider_training(survey))


def _draws(survey: Survey) -> Iterator[Finding]:
    if not survey.board and (share := survey.itself.shares(0.5)[-1]) >= _DRAWISH:
        evidence = (
            f"The champion draws {share:.0%} of its matches against itself, and self-play learns little from a draw."
        )
        yield Finding("draws", "Mostly draws", evidence, "Change the rules so that stalling loses, or add a `reward`.")
