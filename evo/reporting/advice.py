"""What to try next, with commands that run as they are printed."""

from collections.abc import Sequence
from typing import NamedTuple

from evo.engine.results import Results
from evo.reporting.measures import Matchup, Survey
from sims import errors
from sims.catalog import DEFAULT_GAME
from sims.game import Game
from sims.outside.game import OutsideGame


class Advice(NamedTuple):
    text: str
    commands: tuple[str, ...] = ()


def command(survey: Survey, *words: str) -> str:
    """Return a command line, with the game and the rules that the report was given."""
    names_no_run = words[0] == "train" and "--from" not in words
    game = survey.game_argument or (survey.game if names_no_run and survey.game != DEFAULT_GAME else None)
    rules = {} if words[0] == "resume" else survey.rules
    changes = (word for name, value in rules.items() for word in ("--set", f"rules.{name}={value}"))
    return errors.command(*words, *changes, *(("--game", game) if game else ()))


def watch(survey: Survey, matchup: Matchup, seat: int | None = None) -> tuple[str, ...]:
    """Return the command that shows the champion's first worst match against this opponent, if one can."""
    if survey.in_program or not matchup.can_be_named:
        return ()
    scores = matchup.scores[-1]
    match = int(scores.argmin()) if seat is None else 2 * int(scores[:, seat].argmin()) + seat
    flags = ["--seed", str(survey.seed)] * bool(survey.seed) + ["--match", str(match)] * bool(match)
    return (command(survey, "watch", survey.spec, matchup.opponent, *flags),)


def train_on(survey: Survey, *budget: str) -> tuple[str, ...]:
    """Return the command that goes on training. A run whose game was edited cannot be resumed."""
    if survey.edited:
        return (command(survey, "train", "--method", survey.method, "--from", survey.spec),)
    return (command(survey, "resume", survey.spec, *survey.opponent_flags, *(budget or ("--minutes", "10"))),)


def with_ppo(survey: Survey, **settings: float) -> tuple[str, ...]:
    """Return the command for a new `ppo` run with these settings, from the champion if `ppo` can take that."""
    changes = (word for name, value in settings.items() for word in ("--set", f"ppo.{name}={value:g}"))
    return (command(survey, "train", "--method", "ppo", *("--from", survey.spec) * survey.suits_ppo, *changes),)


def more_exploration(survey: Survey) -> Advice:
    least = {"entropy": 0.05, "final_entropy": 0.02}
    doubled = {name: min(max(2 * survey.settings.get(name, 0), floor), 1) for name, floor in least.items()}
    text = "Go on in a new run, whose learning rate starts high again, with a larger bonus for trying other actions."
    return Advice(text, with_ppo(survey, **doubled))


def why_nobody_wins(game: Game, played: Sequence[Results]) -> str:
    """Return what to change in an environment whose rewards name no winner in any of these matches, and else ""."""
    if not (isinstance(game, OutsideGame) and played) or any((each.scores != 0.5).any() for each in played):
        return ""
    told = f"All {sum(each.scores.size for each in played):,} matches were draws"
    if any(each.rewards.any() for each in played):
        return (
            f"{told}, as both agents got the same reward: the environment looks cooperative. evoduel trains "
            "opponents, so give it rewards that differ, or a `winner` function that says who won."
        )
    return (
        f"{told}, with no reward for either agent, so there is nothing to learn from. If a time limit truncates "
        "every match, raise it, reward progress, or give a `winner` function that says who was ahead."
    )


def costlier_draws(survey: Survey) -> Advice:
    if survey.no_winner:
        return Advice(survey.no_winner)
    rules = "It also helps to change the rules so that stalling loses"
    rules += "." if survey.has_reward else ", or to add a reward function for progress."
    if survey.board:
        return wider_training(survey)
    if survey.method != "ppo":
        return Advice(f"Train with ppo, which counts a draw as a small loss. {rules}", with_ppo(survey))
    if survey.is_young:
        return Advice(f"The run is young, so train it further. {rules}", train_on(survey))
    # A draw that cost more than a loss would teach it to lose on purpose.
    cost, bonus = (2 * survey.settings.get(name, 0) for name in ("draw_cost", "win_bonus"))
    bolder = with_ppo(survey, draw_cost=min(max(cost, 0.3), 1), win_bonus=min(max(bonus, 1), 20))
    return Advice(f"Make a draw cost more in training, and a win pay more. {rules}", bolder)


def wider_training(survey: Survey) -> Advice:
    """Return the advice for a run whose own past is too narrow a test."""
    if survey.method == "matchbox":
        text = "A bad token goes only when it is drawn and loses, so rare lines can take very many games."
        return Advice(text, train_on(survey, "--generations", str(5 * max(survey.generation, 1))))
    if survey.method == "ppo":
        return more_exploration(survey)
    if not survey.board:
        return Advice("Train with ppo, which learns from gradients and is attacked as it learns.", with_ppo(survey))
    league = "train", "--method", "league"
    if survey.method == "league":
        wider = command(survey, *league, "--seed", "1000", "--set", "network.hidden=32")
        return Advice("Try another seed, or a larger network.", (wider,))
    start = ("--from", survey.spec) * (survey.method != "classic")
    text = "Train with the league method, which varies the start and evolves attackers against the champion."
    return Advice(text, (command(survey, *league, *start),))
