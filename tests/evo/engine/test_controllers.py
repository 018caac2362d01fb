"""Every kind of player and control, against "How a network decides" in docs/formats.md, worked out here in doubles."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from mixed_controls import MIRRORED, TWO_SEATS, Move, Pad, Weather, network_for
from pushoff_reference import SHORT

import evo
from evo.engine.arena import Arena
from evo.engine.batch import Batch
from evo.engine.controllers.choice import controller_of
from evo.engine.controllers.sparse import sparse
from evo.engine.controllers.unrolled import layers_of
from evo.engine.duel import Duel
from evo.players.bots import Baseline, Bot, built_in_bots
from evo.players.handicap import Handicapped
from sims import DRAW, draws
from sims.errors import UserError

RANDOM, IDLE = Baseline(random=True), Baseline(random=False)
MOVES = list(Move)


def one_hot(weather, scale=1.0):
    return [scale * (weather is each) for each in Weather]


def inputs_of(game, seen, seat):
    if game is MIRRORED:
        sign, (a, b, c) = -1 if seen.x < 0 else 1, seen.rays
        return [0.3 * sign * seen.x, *one_hot(seen.weather, 1.5), 0.7 * a, 0.7 * sign * b, 0.7 * c, seen.armed]
    if seat == 0:
        return [*one_hot(seen.weather), 0.3 * seen.x, *seen.allowed] + [0] * 13
    view = seen.view
    return [0] * 7 + [view.x, *one_hot(view.weather), *0.7 * np.array(view.rays), view.armed, seen.y, *seen.allowed, 1]


def outputs_of(network, inputs):
    values = list(inputs)
    for at, node in enumerate(network.topology.nodes):
        total = float(network.bias(at)) + float(network.weights(at) @ np.array([values[s] for s in node.sources]))
        values.append(max(total, 0) if node.activation == "relu" else total)
    return np.array([values[at] for at in network.topology.outputs])


def uniforms(noise, count):
    bits = int(noise * 2**24)
    return np.array([((bits := (bits * 5226869 + 3545443) % 2**24) | 1) / 2**24 for _ in range(count)])


def controls_of(game, outputs, seen, seat, mirrored):
    """The outputs are fire, steer, three moves, duck and throttle, and then a different second seat's three moves."""
    fire, steer, stay, left, right, duck, throttle = outputs[:7]
    moves = outputs[7:] if game is TWO_SEATS and seat else (stay, right, left) if mirrored else (stay, left, right)
    legal = [at for at in range(3) if game is MIRRORED or seen.allowed[at]]
    move = MOVES[max(legal, key=lambda at: moves[at], default=0)]
    if game is TWO_SEATS and seat:
        return move
    return Pad(fire > 0.5, np.clip(-steer if mirrored else steer, -1, 1), move, duck > 0.5, np.clip(throttle, -1, 1))


def random_controls(game, seen, seat, noise):
    outputs, bits = 2 * uniforms(noise, game.outputs) - 1, int(noise * 2**24)
    outputs[0], outputs[5] = bits & 1, bits >> 3 & 1
    return controls_of(game, outputs, seen, seat, False)


def with_mask(seen, allowed):
    return seen._replace(allowed=allowed) if isinstance(seen, tuple) else replace(seen, allowed=allowed)


def reference(game, player, views, seed, seat):
    """Yield the controls for each of a match's observations."""
    topology, memory = player.player.topology, np.zeros(player.player.topology.memory)
    for step in range(len(views)):
        seen, noise = views[max(0, step - player.delay)], draws.noise(seed, step, seat)
        if game is TWO_SEATS:
            seen = with_mask(seen, views[step].allowed)
        if step % player.hold == 0:
            fed = [*inputs_of(game, seen, seat), *[noise] * topology.takes_noise(game), *memory]
            cuts = [game.outputs, game.outputs + len(memory)]
            outputs, candidate, gate = np.split(outputs_of(player.player, fed), cuts)
            memory = memory + (np.tanh(candidate) - memory) / (1 + np.exp(-gate))
            for at, (size, u) in enumerate(zip(topology.temperatures, uniforms(noise, game.outputs), strict=False)):
                draw = math.log(u / (1 - u)) if at in (0, 1, 5, 6) else -math.log(-math.log(u))
                outputs[at] += player.temperature * size * draw
            held = controls_of(game, outputs, seen, seat, game is MIRRORED and seen.x < 0)
            held = random_controls(game, seen, seat, noise) if noise < player.mistakes else held
        move = held if isinstance(held, Move) else held.move
        if game is TWO_SEATS and not seen.allowed[MOVES.index(move)]:  # The first legal move takes its place.
            move = next((each for each, flag in zip(MOVES, seen.allowed, strict=True) if flag), MOVES[0])
        yield move if isinstance(held, Move) else held._replace(move=move)


def assert_alike(played, expected):
    assert played is expected if isinstance(expected, Move) else played == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("game", [MIRRORED, TWO_SEATS], ids=lambda game: game.name)
@pytest.mark.parametrize(
    ("traits", "handicaps"),
    [
        ({}, {}),
        ({"noise": True, "memory": 3}, {}),
        ({"draws": True}, {}),
        ({"draws": True}, {"temperature": 0.0}),
        ({"draws": True, "memory": 2}, {"temperature": 2.5, "delay": 3, "hold": 4}),
        ({"memory": 2}, {"mistakes": 0.4, "hold": 2}),
    ],
    ids=str,
)
def test_a_network_decides_as_documented(game, traits, handicaps):
    player = Handicapped(network_for(game, **traits), **handicaps)
    moments = Duel(game, player, player, 11).trace()
    for seat in (0, 1):
        views = [game.observe(game.rules, moment.state, seat) for moment in moments]
        for moment, expected in zip(moments, reference(game, player, views, 11, seat), strict=True):
            assert_alike(moment.buttons[seat], expected)
        assert len({moment.buttons[seat] for moment in moments}) > 1


@pytest.mark.parametrize("game", [MIRRORED, TWO_SEATS], ids=lambda game: game.name)
def test_random_and_idle(game):
    for seat in (0, 1):
        moments = Duel(game, *(RANDOM, IDLE)[:: 1 - 2 * seat], 5).trace()
        for step, (_, seen, buttons) in enumerate(moments):
            assert_alike(buttons[seat], random_controls(game, seen[seat], seat, draws.noise(5, step, seat)))
            assert_alike(buttons[1 - seat], controls_of(game, np.zeros(10), seen[1 - seat], 1 - seat, False))


@pytest.mark.parametrize("game", [SHORT, TWO_SEATS], ids=lambda game: game.name)
def test_a_batch_gives_the_arenas_bits(game):
    """One side's controls pass through `observe`, a policy and `act`. Matches end at different steps."""
    if game is TWO_SEATS:
        player, opponent = network_for(game, memory=2, draws=True, delay=1, hold=2), RANDOM
        game = replace(
            game, margin=lambda rules, world: world.x, outcome=lambda rules, world: DRAW * (world.x % 1 < 0.2)
        )
    else:
        player, opponent = built_in_bots(game)["center"], RANDOM
    with Arena(game, 1) as arena:
        expected = arena.play([player], [opponent], np.arange(10))
    seeds, seats, controls = np.arange(20) // 2, np.arange(20) % 2, np.zeros((20, len(game.controls[0])), np.float32)
    batch, outcomes, steps = Batch(game, 20, (None, opponent)), np.zeros(20, np.int32), np.zeros(20, int)
    policies, seen = [evo.policy(player, game=game) for _ in seeds], np.zeros((20, 13), np.float32)
    batch.reset(seeds + 50, 1 - seats)
    batch.step(outcomes)
    batch.reset(seeds, seats)
    for policy, seed, seat in zip(policies, seeds, seats, strict=True):
        policy.reset(seed, seat)
    outcomes[:] = 0
    while not outcomes.all():
        batch.observe(0, seen[:, : max(map(len, game.observations))])
        for match, seat in enumerate(seats):
            numbers = game.controls[seat].numbers(policies[match](seen[match, : len(game.observations[seat])]))
            controls[match, : len(numbers)] = numbers
        batch.act(0, controls), batch.decide(1)
        steps += outcomes == 0
        batch.step(outcomes)
    assert steps.tolist() == expected.steps.ravel().tolist() and len(set(steps)) > 1
    assert [batch.points(match)[0] for match in range(20)] == expected.margins.ravel().tolist()
    assert np.where(outcomes == DRAW, 0.5, outcomes == 1 + seats).tolist() == expected.scores.ravel().tolist()


@pytest.mark.parametrize(("hidden", "hold"), [((64, 64), 1), ((70, 33, 48), 3)])
def test_a_wide_network_has_the_same_bits_in_few_lanes_as_in_all(monkeypatch, hidden, hold):
    game = replace(MIRRORED, margin=lambda rules, world: world.x)
    network, seeds = network_for(game, hidden, memory=2, hold=hold), np.arange(8)
    assert sparse(layers_of(network.topology)).most_lanes >= 6
    with Arena(game, 1) as arena:
        few = [arena.play([network], [network], seeds[:pairs]).margins for pairs in (1, 3)]
        monkeypatch.setattr("evo.engine.controllers.networks.sparse", lambda layers: None)
        whole = arena.play([network], [network], seeds).margins
    assert [part.tolist() for part in few] == [whole[:, :, :pairs].tolist() for pairs in (1, 3)]


def test_an_earlier_batch_leaves_no_trace_in_a_networks_memory():
    game = replace(MIRRORED, margin=lambda rules, world: world.x)
    network, seeds = network_for(game, memory=2), np.arange(32)
    with Arena(game, 1) as fresh, Arena(game, 1) as used:
        used.play([network_for(game, (90,))], [RANDOM], seeds)
        assert np.array_equal(*(arena.play([network], [network], seeds).margins for arena in (fresh, used)))


class Still(NamedTuple):
    x: float
    steps: int


class Sky(NamedTuple):
    weather: Weather
    last: Move
    x: float


def pilot(obs, seat, noise):
    if seat == 1:
        return Move.LEFT if obs.last is Move.RIGHT else Move.RIGHT
    return Pad(obs.weather == Weather.FOG, 4 * obs.x, obs.last, noise < 0.5, math.sqrt(obs.x + 1))


class Wind(NamedTuple):
    first_x: float


def sky_start(rules, seed):
    return Still(rules.first_x, 0)


def sky_observe(rules, s, seat):
    return Sky(WEATHERS[s.steps % 3], SKY_MOVES[s.steps // 2 % 3], s.x)


def sky_step(rules, s, first, second):
    return Still(s.x + 1 / 32, s.steps + 1)


def sky_outcome(rules, s):
    return DRAW if s.steps == 40 else 0


WEATHERS, SKY_MOVES = tuple(Weather), tuple(Move)


def sky_game(first_x):
    return replace(
        TWO_SEATS, state=Still, observation=(Sky, Sky), scale={}, legal=None, float32=True, rules=Wind(first_x),
        start=sky_start, observe=sky_observe, step=sky_step, outcome=sky_outcome,
    )  # fmt: skip


def test_a_compiled_bot_with_axes_choices_and_two_seats():
    game, bot = sky_game(-0.5), Bot(pilot)
    assert controller_of(bot, game).plain is None
    for step, (_, seen, buttons) in enumerate(Duel(game, bot, bot, 2).trace()):
        pad = pilot(seen[0], 0, draws.noise(2, step, 0))
        assert_alike(buttons[0], pad._replace(steer=np.clip(pad.steer, -1, 1), throttle=min(pad.throttle, 1)))
        assert buttons[1] is pilot(seen[1], 1, 0)
    with pytest.raises(UserError, match=r"test_controllers\.py, line \d+: ValueError"):
        Duel(sky_game(-2.0), bot, bot, 2).step()


@pytest.mark.parametrize(("imported", "name"), [("from mine import Move", "Move"), ("import mine", "mine.Move")])
def test_a_bot_file_may_import_the_games_enums(here, imported, name):
    Path("mine.py").write_text(
        "import enum, dataclasses, sims\nMove = enum.Enum('Move', 'REST HIT')\n"
        "Seen = dataclasses.make_dataclass('Seen', [('foe', Move)])\n"
        "GAME = sims.RealTimeGame(name='mine', state=list, observation=Seen, buttons=Move, outcome=lambda r, s: 0,\n"
        "    start=lambda r, seed: list(Move), observe=lambda r, s, seat: Seen(s[1 - seat]), step=lambda r, s, *m: m)"
    )
    Path("bot.py").write_text(f"{imported}\ndef act(obs): return {name}.HIT if obs.foe is {name}.HIT else {name}.REST")
    duel = evo.duel("bot.py", "idle", game="mine.py")
    assert [duel.step().buttons[0].name for _ in range(2)] == ["HIT", "REST"]
