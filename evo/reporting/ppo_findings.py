"""What the log of a `ppo` run says about its learning."""

from collections.abc import Iterator

import numpy as np

from evo.reporting import advice
from evo.reporting.findings import ReportFinding
from evo.reporting.measures import Survey

_COLLAPSED = 0.03  # of the entropy at the start
_WEAK = 0.8  # a score against a bot
_LARGE_KL = 0.1
_EXPLOITED = 0.75  # an attacker's score


def exploration(survey: Survey) -> Iterator[ReportFinding]:
    entropy = survey.logged("entropy")[1]
    if not len(entropy) or survey.has_axes or all(bot.means[-1] >= _WEAK for bot in survey.bots):
        return  # An axis's entropy has no floor to fall to, and a champion that wins has no need to explore.
    if (now := _last_third(survey, "entropy").mean()) < _COLLAPSED * entropy.max():
        evidence = f"Its entropy fell from {entropy.max():.2f} to {now:.3f}: it hardly ever tries another action."
        yield ReportFinding("collapsed", "Stopped exploring", evidence, *advice.more_exploration(survey))


def step_size(survey: Survey) -> Iterator[ReportFinding]:
    if len(kl := _last_third(survey, "kl")) and (typical := np.median(kl)) > _LARGE_KL:
        evidence = f"In the last third of training, an update moved the policy by a KL divergence of {typical:.2f}."
        evidence += f" Above {_LARGE_KL}, one update tends to undo another."
        rates = {name: survey.settings[name] / 4 for name in ("learning_rate", "final_learning_rate")}
        slower = advice.with_ppo(survey, **rates)
        yield ReportFinding("unstable", "Updates too large", evidence, "Lower the learning rate.", slower)


def attacks(survey: Survey) -> Iterator[ReportFinding]:
    if not (scores := _last_third(survey, "attacker_score")).any():  # It is 0 until the attacker has played.
        return
    evidence = f"In the last third of training, the attacker that trains beside it scored up to {scores.max():.2f}."
    exploit = (advice.command(survey, "exploit", survey.spec),)
    if scores.max() >= _EXPLOITED:
        text = "It learns from these attackers as it trains on. Measure how far the champion can be exploited."
        yield ReportFinding("exploited", "Its attacker still finds weaknesses", evidence, text, exploit)
    else:
        evidence += " That attacker had little time, so a weakness was not found, and there may still be one."
        yield ReportFinding(
            "not found", "No clear exploit found in training", evidence, "Try a longer attack.", exploit
        )


def _last_third(survey: Survey, column: str) -> np.ndarray:
    values = survey.logged(column)[1]
    return values[2 * len(values) // 3 :]
