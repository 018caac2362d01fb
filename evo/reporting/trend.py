"""Whether the last third of training gained anything."""

from collections.abc import Iterator

import numpy as np

from evo.reporting.advice import train_on, wider_training
from evo.reporting.findings import ReportFinding, counted
from evo.reporting.measures import Survey
from evo.statistics import Z_95, estimate

_WORTH_NAMING = 0.02  # a gain in a mean score
_DRIFT = 0.08  # a fall in the mean score against the bots


def trend(survey: Survey) -> Iterator[ReportFinding]:
    """Compare the champion with the version that was champion when the last third began."""
    resume = train_on(survey)
    if survey.reference == len(survey.versions) - 1:
        champion = survey.champion
        evidence = (
            f"The last {1 - champion.steps / max(survey.steps, 1):.0%} of training found nothing better: "
            f"the champion dates from generation {champion.generation:,} of {survey.generation:,}."
        )
        gained, bots = False, 0.0
    else:
        evidence, gained, bots = _compare(survey)
    if survey.accuracy and survey.accuracy.flawless:
        yield ReportFinding(
            "perfect", "Nothing left to learn", "No line of play gets more from it than from a perfect player."
        )
    elif gained and bots <= -_DRIFT:
        yield ReportFinding("drifting", "Better only against itself", evidence, *wider_training(survey))
    elif gained and survey.method == "classic":
        yield ReportFinding("improving", "Still improving", evidence, "More training will not cure the single start.")
    elif gained:
        yield ReportFinding("improving", "Still improving", evidence, "Train it further.", resume)
    elif survey.is_young:
        evidence = f"The run has had {counted(survey.generation, 'generation')}."
        yield ReportFinding("early", "Too early to tell", evidence, "Train it further.", resume)
    else:
        yield ReportFinding("stalled", "Stalled", evidence, *wider_training(survey))


def clear_gain(before: np.ndarray, after: np.ndarray, z: float = Z_95) -> float:
    """Return the mean change between scores on the same starts, or 0 if it may be luck. Shapes (pairs,)."""
    changes = (after - before + 1) / 2
    centre, error = estimate(changes.sum(), (changes * changes).sum(), len(changes), z)
    return float((after - before).mean()) if abs(centre - 0.5) > z * error else 0.0


def _compare(survey: Survey) -> tuple[str, bool, float]:
    """Return the evidence, whether it shows a gain, and the clear change against the bots."""
    assert survey.table
    table, then = survey.table, survey.reference
    centre, error = table.estimate(Z_95)
    ahead, behind = (sign * (centre[-1, then] - 0.5) > Z_95 * error[-1, then] for sign in (1, -1))
    earlier, now = table.scores[then].mean(), table.scores[-1].mean()
    evidence = (
        f"The champion scores {table.scores[-1, then]:.2f} against version {survey.versions[then].version}, "
        f"the champion when the last third of training began. Since then, the mean score went from {earlier:.2f} to "
        f"{now:.2f} against the run's versions"
    )
    bots = 0.0
    if survey.bots:
        scores = np.mean([matchup.pair_scores for matchup in survey.bots], axis=0)
        bots = clear_gain(scores[then], scores[-1])
        evidence += f", and from {scores[then].mean():.2f} to {scores[-1].mean():.2f} against the bots"
    # In a cycle, too, the new beats the old. Progress also needs a better record against the field, and no old victor.
    field_error = np.sqrt((error[[then, -1]] ** 2).sum()) / len(error)
    above_its_past = (
        ahead and now - earlier > max(Z_95 * field_error, _WORTH_NAMING) and not table.clear_wins()[:, -1].any()
    )
    gained = bool(above_its_past or (bots >= _WORTH_NAMING and not behind))
    return (
        evidence + ("." if gained else f". At {survey.matches:,} matches a pairing, that is no clear progress."),
        gained,
        bots,
    )
