"""`evoduel roster`."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from small_runs import SHORT_MATCHES

import evo
from evo.engine.arena import Arena
from evo.players.bots import Baseline
from evo.reporting.cast import members, page
from evo.rng import Rng
from evo.training.demonstrations import watch
from evo.training.methods.roster.archive import Elite, away_from, cast_of, first_aims, separations, with_elite
from evo.training.methods.roster.effects import effects_of
from evo.training.methods.roster.traits import Traits
from evo.viewer.rivals import members_of
from sims.catalog import load_game
from sims.games.pushoff.bots import center

GAME = load_game("pushoff")
SHORT = GAME.with_rules({key.removeprefix("rules."): value for key, value in SHORT_MATCHES.items()})
SMALL = {"roster.matches": 32, "roster.decisions": 16, "roster.minibatch": 256, "roster.pairs": 4}


def test_a_cast_is_saved_players_with_a_page_and_goes_on_exactly(cli, monkeypatch):
    monkeypatch.setattr(page, "_GIF_SECONDS", 0.2)
    settings = SMALL | SHORT_MATCHES | {"roster.updates": 2}
    given = [f"--set={key}={value}" for key, value in settings.items()]
    common = "roster", "--from", "champion", "--size", 2, *given
    cast = cli.json(*common, "--out", "a", "--generations", 3, "--workers", 2)
    assert [member["name"] for member in cast["players"]] == ["ada", "bruno"]
    for member in cast["players"]:
        assert evo.evaluate(member["path"], "a@0", matches=400, workers=1)[0].score == member["score"]
    assert Path(cast["page"]).read_text(encoding="utf-8").count("data:image/gif") == 2
    assert members_of("a:level=2") == [f"{member['path']}:level=2" for member in cast["players"]]
    monkeypatch.setattr(page, "_gif", lambda *_: "")
    cli.ok(*common, "--out", "b", "--generations", 1, "--workers", 1)
    assert cli.json("roster", "--out", "b", "--generations", 3, "--workers", 1)["digest"] == cast["digest"]
    assert "a roster already" in cli.refuses(*common, "--out", "b")


def test_members_move_apart_along_an_authors_trait(here, monkeypatch):
    monkeypatch.setattr(page, "_gif", lambda *_: "")
    game = replace(SHORT, traits={"diving": lambda obs, buttons: buttons.dive})
    cast = evo.roster(game=game, size=2, generations=8, out="a", settings=SMALL | {"roster.score": 0}, workers=1)
    dives = [
        np.mean([moment.buttons[0].dive for moment in evo.duel(member.path, "idle", game=game).trace()])
        for member in cast.players
    ]
    assert max(dives) - min(dives) > 0.5
    assert "has more diving" in cast.players[np.argmax(dives)].description


def test_without_traits_only_what_a_player_affects_counts():
    with Arena(replace(GAME, traits={}), 1) as arena:
        traits = Traits.of(arena, evo.load("center").player, Rng(0))
    counted = {trait.name for trait, counts in zip(traits.traits, traits.counted, strict=True) if counts}
    assert {"x", "y", "vx", "energy", "dx", "left or right", "boost"} <= counted
    assert not counted & {"foe_energy", "half_width", "dive"}  # Diving does nothing to a ball on the ground.


def test_buttons_that_cancel_count_as_neither():
    left, right, boost, dive = effects_of(GAME, evo.load("center").player).effective(
        np.array([[1, 1, 1, 0], [1, 0, 0, 1]]).T
    )
    assert (left.tolist(), right.tolist(), boost.tolist(), dive.tolist()) == ([0, 1], [0, 0], [1, 0], [0, 1])


def test_a_sentence_gives_the_true_averages():
    def hopper(obs):
        return obs.x > 0, obs.x < 0, obs.y < 2, False

    players = [evo.load(bot).player for bot in (hopper, center, center)]
    with Arena(game := replace(SHORT, traits={}), 1) as arena:
        traits = Traits.of(arena, players[0], Rng(0))
        watched = [watch(arena, player, Baseline(random=False), np.arange(16)) for player in players]
    by_match = np.array(list(map(traits.by_match, watched)))
    own, others = re.search(
        r"keeps energy lower \((.+?) against (.+?)\)", members.description(traits, by_match, 0)
    ).groups()
    energy = game.observations[0].names.index("energy")
    assert float(own) == pytest.approx(watched[0].observations[:, energy].mean(), abs=0.05) and others == "1"
    assert members.description(traits, by_match[1:], 0) == "Plays much as the others do."
    assert members.recognised(by_match[:2, None]) > 0.95 and members.recognised(by_match[1:, None]) == 0.5


@pytest.mark.parametrize("name", ["tictactoe", str(Path(evo.__file__).parents[1] / "examples" / "tavern.py")])
def test_in_a_game_of_turns_only_a_players_own_turns_are_watched(name):
    game, player = load_game(name), Baseline(random=True)
    with Arena(game, 1) as arena:
        watched = watch(arena, player, player, np.arange(8))
    flags = watched.observations[:, game.encoding.heads[0].legal :][:, : game.outputs]
    assert flags[watched.outputs == 1].all()
    assert 0.4 < len(flags) / arena.steps <= 0.5  # Each match is played from both seats.


def elite_at(*centre, spread=1.0, quality=0.5):
    places = np.random.default_rng(0).normal(centre, spread, (1, 400, len(centre)))
    return Elite(None, places, quality)


def test_the_cast_is_the_good_elites_that_are_told_apart_best():
    elites, found = [], [(0, 1, 0.5), (0.1, 1, 0.2), (1, 1, 0.9), (4, 1, 0.4), (9, 1, 0.4), (20, 1, 0.1), (14, 9, 0.5)]
    for centre, spread, quality in found:
        elites = with_elite(elites, elite_at(centre, spread=spread, quality=quality), capacity=6, good=0.35)
    assert [round(elite.places.mean()) for elite in elites] == [0, 1, 4, 9, 20, 14]
    # The one at 14 is far from the others, but so unsteady that its matches look like theirs.
    assert sorted(round(elite.places.mean()) for elite in cast_of(elites, 3, 0.35)) == [0, 4, 9]


def test_an_elite_moves_away_from_the_one_that_it_is_mistaken_for():
    own, near, far = elite_at(0, 0), elite_at(2, 0), elite_at(0, 8)
    assert separations(own, [near, far]) == pytest.approx([2, 8], rel=0.1)
    assert away_from(own, [near, far]) == pytest.approx([-1, 0], abs=0.1)


def test_the_first_aims_are_habits_of_the_controls_that_work():
    with Arena(replace(GAME, traits={}), 1) as arena:
        traits = Traits.of(arena, evo.load("center").player, Rng(0))
    names = {trait.name for trait, is_control in zip(traits.traits, traits.of_controls, strict=True) if is_control}
    assert names == {"left or right", "boost"}
    aims = first_aims(4, np.array([True, False, True, False, False]), Rng(0))
    habits = aims[:, [0, 2]]
    assert np.square(habits).sum(axis=1).min() > 0.9
    assert (habits @ habits.T)[np.triu_indices(4, 1)].max() < 0.2  # Four directions in a plane, at right angles.


@pytest.mark.parametrize(
    ("own", "usual", "words"),
    [
        (0.6, 0.2, "three times as often"), (0.1, 0.2, "half as often"), (0.3, 0.2, "more often"),
        (0.01, 0.2, "hardly ever"), (0.5, 0.0, "far more often"), (0.021, 0.2, "a tenth as often"),
    ],
)  # fmt: skip
def test_the_use_of_a_control_is_put_as_a_ratio(own, usual, words):
    assert members.how_often(own, usual) == words


def test_the_shipped_cast_is_strong_and_can_be_told_apart():
    names = members_of("cast")
    with Arena(GAME, 1) as arena:
        cast, bot = [evo.load(name).player for name in names], evo.load("center").player
        traits = Traits.of(arena, cast[0], Rng(0))
        by_match = np.array([traits.by_match(watch(arena, member, cast[0], np.arange(8))) for member in cast])
        assert len(cast) == 6 and (arena.play(cast, [bot], np.arange(50)).mean_scores > 0.9).all()
    assert members.recognised(by_match[:, None]) > 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--size 1", "roster.size cannot be 1"),
        ("--from center", "needs a trained network"),
        ("--from classic", "layered"),
    ],
)
def test_a_wrong_roster_gets_one_message(cli, arguments, message):
    assert message in cli.refuses("roster", *arguments.split(), "--generations", 1)


def test_a_trait_that_fails_is_named(here):
    with pytest.raises(evo.UserError, match=r"The trait 'reach' must take \(obs, controls\)"):
        evo.roster("champion", game=replace(GAME, traits={"reach": lambda obs: obs.dx}), generations=1, workers=1)
