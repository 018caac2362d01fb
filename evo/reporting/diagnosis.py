"""What went right or wrong in a run, in plain sentences. Claims about scores rest on tests at 95 %."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from evo.evaluation.cycles import find_cycles, scores_around
from evo.evaluation.tournaments import Cycle
from evo.reporting import advice
from evo.reporting.advice import command, wider_training
from evo.reporting.board_findings import best_moves, ladder
from evo.reporting.findings import ReportFinding, champion_score, counted, listing
from evo.reporting.measures import Matchup, Survey
from evo.reporting.ppo_findings import attacks, exploration, step_size
from evo.reporting.trend import clear_gain, trend
from evo.statistics import Z_95
from sims.contract import SEAT_NAMES

_SHAKY = 0.2  # the share of its matches that a champion loses to a bot
_FORGOTTEN = 0.1  # how far it has fallen from an earlier version's score
_OVERFITTED = 0.1  # how much less it scores away from its training start
_DRAWISH, _STALEMATE = 0.5, 0.75  # shares of draws
_WEAK_SEAT, _SEAT_GAP = 0.55, 0.25  # a seat's score against a bot, and how much more the other seat's is


def diagnose(survey: Survey) -> list[ReportFinding]:
    """Return the findings: the symptom first, then its causes, then where training is heading."""
    if survey.no_winner:  # No other finding's advice could help.
        return list(_passive(survey))
    flawless = survey.accuracy and survey.accuracy.flawless
    symptoms = [] if flawless else [*_passive(survey), *_losing(survey), *_weak_seat(survey)] or list(_solid(survey))
    checks = (ladder, best_moves, _one_start, _forgetting, _cycling, exploration, step_size, attacks, trend, _draws)
    return symptoms + [finding for check in checks for finding in check(survey)]


def _ranked(survey: Survey) -> list[Matchup]:
    return sorted(survey.bots, key=lambda matchup: matchup.means[-1])


def _is_stalemate(matchup: Matchup) -> bool:
    """Whether most matches are draws, and the champion is not beaten in the rest. The bar is lower against `idle`."""
    draws, losses = matchup.shares(0.5)[-1], matchup.shares(0)[-1]
    drawn = draws > (_DRAWISH if matchup.opponent == "idle" else _STALEMATE)
    return bool(drawn and losses < _SHAKY and matchup.intervals[-1, 1] >= 0.5)


def _passive(survey: Survey) -> Iterator[ReportFinding]:
    if drawn := list(filter(_is_stalemate, _ranked(survey))):
        evidence = " ".join(
            "Against {} the champion wins {:,}, draws {:,} and loses {:,}.".format(matchup.opponent, *matchup.results)
            for matchup in drawn
        )
        names = [matchup.opponent for matchup in drawn]
        passive = "idle" in names or not any(bot.results[0] for bot in survey.bots)
        title = f"{'Passive: mostly' if passive else 'Mostly'} draws against {listing(names)}"
        text, commands = advice.costlier_draws(survey)
        yield ReportFinding("passive", title, evidence, text, (*advice.watch(survey, drawn[0]), *commands))


def _losing(survey: Survey) -> Iterator[ReportFinding]:
    ranked = [matchup for matchup in _ranked(survey) if not _is_stalemate(matchup)]
    beating = [matchup for matchup in ranked if matchup.intervals[-1, 1] < 0.5]
    # On a board, a random opening can be lost for anyone, so losses alone prove nothing.
    shaky = [m for m in ranked if m.intervals[-1, 0] <= 0.5 or (m.shares(0)[-1] >= _SHAKY and not survey.board)]
    if failed := beating or shaky:
        worst, names = failed[0], listing([matchup.opponent for matchup in failed])
        text, commands = "Watch it play.", advice.watch(survey, worst)
        if worst.can_be_named and not worst.seen and survey.method in ("hillclimb", "league", "ppo"):
            text += f" You can train against {worst.opponent}, but that score is then no longer an outside test."
            flags = "--method", survey.method, "--from", survey.spec, "--opponent", worst.opponent
            commands += (command(survey, "train", *flags),)
        evidence = " ".join(_losses(survey, matchup) for matchup in shaky)
        if unseen := [matchup.opponent for matchup in shaky if not matchup.seen]:
            evidence += f" It never met {listing(unseen, 'or')} in training."
        title = f"Beaten by {names}" if beating else f"No sure win against {names}"
        yield ReportFinding("beaten" if beating else "shaky", title, evidence, text, commands)


def _weak_seat(survey: Survey) -> Iterator[ReportFinding]:
    z = NormalDist().inv_cdf(1 - 0.025 / max(1, 2 * len(survey.bots)))
    for seat, name in enumerate(() if survey.board else SEAT_NAMES):  # On a board, a seat may be lost for anyone.
        weak = [
            bot for bot in sorted(survey.bots, key=lambda bot: bot.seat_means[-1, seat])
            if bot.seat_means[-1, seat] <= _WEAK_SEAT
            and clear_gain(bot.scores[-1, :, seat], bot.scores[-1, :, 1 - seat], z) >= _SEAT_GAP
        ]  # fmt: skip
        if not weak:
            continue
        evidence = " ".join(
            f"Against {bot.opponent} it scores {bot.seat_means[-1, seat]:.2f} in the {name} seat, with "
            f"{counted(int((bot.scores[-1, :, seat] == 1).sum()), 'win')} in {bot.scores.shape[1]:,} matches, and "
            f"{bot.seat_means[-1, 1 - seat]:.2f} in the other."
            for bot in weak
        )
        evidence += f" When it plays itself, the {name} seat scores {survey.itself.seat_means[-1, seat]:.2f}."
        never = not (weak[0].scores[-1, :, seat] == 1).any()
        title = f"Never beats {weak[0].opponent} in the {name} seat" if never else f"Weak in the {name} seat"
        text = "Watch it in that seat. If the rules favour the other seat, balance them; if not, train it further."
        yield ReportFinding(
            "seat", title, evidence, text, (*advice.watch(survey, weak[0], seat), *advice.train_on(survey))
        )


def _solid(survey: Survey) -> Iterator[ReportFinding]:
    if (ranked := _ranked(survey)) and not survey.ladders:  # On a board, the ladder of searches says more.
        evidence = f"The champion's lowest score is {champion_score(ranked[0])}, against {ranked[0].opponent}."
        if seen := [matchup.opponent for matchup in ranked if matchup.seen]:
            evidence += f" It trained against {listing(seen)}, so that is no outside test."
        text = "Bots are a narrow test. See how it does against an attacker trained to beat it."
        yield ReportFinding("solid", "Beats every bot", evidence, text, (command(survey, "exploit", survey.spec),))


def _losses(survey: Survey, matchup: Matchup) -> str:
    text = f"Against {matchup.opponent} the champion scores {champion_score(matchup)}"
    text += f" and loses {(matchup.scores[-1] == 0).sum():,} of {survey.matches:,} matches"
    if causes := survey.behaviour.defeats.get(matchup.opponent):
        cause = max(causes, key=causes.__getitem__)
        text += f", most often as “{cause}” ({causes[cause]} of {sum(causes.values())} losses replayed)"
    return text + "."


def _one_start(survey: Survey) -> Iterator[ReportFinding]:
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
    yield ReportFinding("one start", title, evidence, *wider_training(survey))


def _drop_is_clear(survey: Survey, there: float) -> bool:
    assert survey.table
    centre, error = (part[-1, :-1] for part in survey.table.estimate(Z_95))
    return bool(centre.mean() + Z_95 * np.sqrt((error * error).sum()) / len(error) < there)


def _earlier(survey: Survey) -> str:
    sampled, total = len(survey.versions) - 1, survey.champion.version
    return f"{f'{sampled} of ' * (sampled < total)}its {counted(total, 'earlier version')}"


def _forgetting(survey: Survey) -> Iterator[ReportFinding]:
    # The best of many versions is partly lucky, so the test allows for every comparison that could have been picked.
    z = NormalDist().inv_cdf(1 - 0.025 / max(1, len(survey.bots) * (len(survey.versions) - 1)))
    falls = []
    for matchup in survey.bots:
        best = int(matchup.means.argmax())
        if (fall := clear_gain(matchup.pair_scores[-1], matchup.pair_scores[best], z)) >= _FORGOTTEN:
            falls.append((fall, best, matchup))
    if falls:
        _, best, matchup = max(falls, key=lambda entry: entry[0])
        number = survey.versions[best].version
        evidence = (
            f"Version {number} scored {matchup.means[best]:.2f} against {matchup.opponent}, and the champion scores "
            f"{matchup.means[-1]:.2f}. Training did not notice the loss."
        )
        check = command(survey, "eval", f"{survey.spec}@{number}", "--seed", "1000")
        text = "An earlier version may serve you better. Measure it again on new starts."
        yield ReportFinding("forgot", f"It was once better against {matchup.opponent}", evidence, text, (check,))


def _cycling(survey: Survey) -> Iterator[ReportFinding]:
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
        yield ReportFinding("cycling", "Cycling", " ".join(sentences), *wider_training(survey))


def _draws(survey: Survey) -> Iterator[ReportFinding]:
    if not survey.board and (share := survey.itself.shares(0.5)[-1]) >= _DRAWISH:
        evidence = (
            f"The champion draws {share:.0%} of its matches against itself, and self-play learns little from a draw."
        )
        yield ReportFinding("draws", "Mostly draws", evidence, *advice.costlier_draws(survey))
