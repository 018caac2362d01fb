"""What the brain view says of a decision, against what the arena did."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from mixed_controls import MIRRORED, TWO_SEATS, network_for

import evo
from evo.nets.network import Network
from evo.players.handicap import Handicapped
from evo.viewer.drawing.readout import rows_of
from evo.viewer.playlists import timeline_of
from evo.viewer.timeline import Occupant

MOVES = "STAY", "LEFT", "RIGHT"


def played(game, player, seed=5):
    side = Occupant.of(evo.load(player, game=game))
    timeline = timeline_of(game, [side, side], seed)
    timeline.reach(100)
    return timeline


def shown(timeline, step, seat):
    return {output.name.removeprefix("move."): output for output in timeline.decision(step, seat).outputs.values()}


@pytest.mark.parametrize("game", [MIRRORED, TWO_SEATS], ids=lambda game: game.name)
def test_the_outputs_shown_give_the_controls_with_memory_delay_and_hold(game):
    network = network_for(game, memory=3, draws=True, delay=2, hold=3)
    timeline = played(game, Handicapped(network, delay=4, hold=2, temperature=0))
    for step in range(40):
        pad, outputs = game.controls[0].build(timeline.actions[step][0]), shown(timeline, step, 0)
        assert (pad.steer, pad.throttle) == tuple(np.clip(outputs[axis].value, -1, 1) for axis in ("steer", "throttle"))
        assert pad.fire == (outputs["fire"].value > 0.5) == outputs["fire"].push
        second = game.controls[1].build(timeline.actions[step][1])
        assert [name for name in MOVES if shown(timeline, step, 1)[name].push] == [getattr(second, "move", second).name]
    assert len({action[0][1] for action in timeline.actions}) > 10
    assert timeline.decision(9, 0).note.endswith("4 steps late · every 2 steps")


@pytest.mark.parametrize("game", [MIRRORED, TWO_SEATS], ids=lambda game: game.name)
def test_the_probabilities_shown_are_how_often_it_acts_so(game):
    network = network_for(game, draws=True)
    player = Handicapped(Network(network.topology, 1.5 * network.parameters), temperature=2)
    timelines = [played(game, player, seed) for seed in range(12)]
    outputs = [o for timeline in timelines for step in range(40) for o in shown(timeline, step, 0).values()]
    chances, taken = np.array([(o.probability, o.push) for o in outputs if o.probability is not None]).T
    for low, high in ((0, 0.15), (0.15, 0.4), (0.4, 0.7), (0.7, 1)):
        own = (low <= chances) & (chances <= high)
        assert own.sum() > 100 and taken[own].mean() == pytest.approx(chances[own].mean(), abs=0.06)
    assert not taken[chances == 0].any() and (chances == 0).any() == (game is TWO_SEATS)


def test_a_player_that_draws_is_watched_and_replayed_as_it_was_counted(here):
    evo.save(network_for(TWO_SEATS, memory=3, draws=True), "net.safetensors", game=TWO_SEATS)
    player = "net.safetensors:hold=2,temperature=1.5"
    evo.evaluate(player, "random", matches=2, game=TWO_SEATS, record="counted", workers=1)
    evo.watch(player, "random", match=1, game=TWO_SEATS, record="seen", out="seen.csv")
    (seen,), counted = Path("seen").iterdir(), max(Path("counted").iterdir())
    assert seen.read_bytes() == counted.read_bytes()
    assert evo.replay(counted, player="net.safetensors", game=TWO_SEATS, out="again.csv")
    assert Path("again.csv").read_text() == Path("seen.csv").read_text()
    rows = list(csv.DictReader(Path("seen.csv").read_text().splitlines()))
    moments = evo.duel(player, "random", match=1, game=TWO_SEATS).trace()
    assert [row["buttons.second.move"] for row in rows] == [moment.buttons[1].name for moment in moments]
    assert [float(row["state.x"]) for row in rows] == [moment.state.x for moment in moments]
    assert sum(float(rows[7][f"brain.second.probability.{name}"]) for name in MOVES) == pytest.approx(1)


def test_a_mistake_is_not_put_down_to_the_network():
    timeline = played(MIRRORED, Handicapped(network_for(MIRRORED), mistakes=0.5))
    mistakes = [timeline.decision(step, 0).note == "a random mistake" for step in range(40)]
    wanted = np.clip([shown(timeline, step, 0)["throttle"].value for step in range(40)], -1, 1)
    assert mistakes == (np.array(timeline.actions)[:, 0, 4] != wanted).tolist() and 10 < sum(mistakes) < 30


def test_without_a_picture_each_seat_has_its_own_observation_and_controls():
    timeline, state = played(TWO_SEATS, "random", 5), TWO_SEATS.start(None, 5)
    for action in timeline.actions[:7]:
        moments = [controls.build(own) for controls, own in zip(TWO_SEATS.controls, action, strict=True)]
        state = TWO_SEATS.step(None, state, *moments)
    first, second = ({row.name: row.value for rows in rows_of(timeline, 7, seat) for row in rows} for seat in (0, 1))
    narrow, wide = (TWO_SEATS.observe(None, state, seat) for seat in (0, 1))
    assert (first["weather"], first["x"]) == (narrow.weather.name, f"{narrow.x:.3f}")
    assert (first["steer"], first["move"]) == (f"{moments[0].steer:+.2f}", moments[0].move.name)
    assert (second["view.rays.2"], second["move"]) == ("0.700", moments[1].name) and "steer" not in second
    assert second["view.armed"] == ("yes" if wide.view.armed else "no")


def test_a_picture_sees_each_state_though_the_game_changes_one_in_place():
    def step(rules, world, first, second):
        world.steps += 1
        return world

    timeline = played(replace(MIRRORED, step=step, picture=lambda rules, world: None), "idle")
    assert [world.steps for world in timeline.states] == list(range(41))
