"""The wire protocol, against the standard library's JSON and struct."""

import json
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sims.controls import Controls, Kind
from sims.errors import UserError
from sims.observations import Observation
from sims.outside import protocol
from sims.outside.protocol import BadMessage, MessageCodec

KEYS = st.sampled_from(["obs", "obs_", "", "class", "1st", "a b", "a-b", "100%d", '"\\', "größe", "_x", "count"])
SEEN = st.dictionaries(
    KEYS,
    st.fixed_dictionaries({"space": st.just("box"), "size": st.lists(st.integers(1, 3), min_size=1, max_size=3)})
    | st.fixed_dictionaries({"space": st.just("discrete"), "size": st.integers(1, 5)}),
    min_size=1,
    max_size=3,
)
ACTIONS = st.dictionaries(
    KEYS,
    st.fixed_dictionaries({"action_type": st.sampled_from(["discrete", "continuous"]), "size": st.integers(1, 4)}),
    min_size=1,
    max_size=3,
)
TREES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["obs", "size", ""]), inner),
    max_leaves=6,
)
BOX = {"obs": {"size": [2], "space": "box"}}
MOVE = {"move": {"size": 3, "action_type": "discrete"}}
STEP = {"type": "step", "obs": [{"obs": [1, 2]}, {"obs": [3, 4]}], "reward": [0.5, -1], "done": [False, True]}


def env_info(seen=(BOX, BOX), actions=(MOVE, MOVE), arenas=1, **changes):
    spaces = {"observation_space": list(seen) * arenas, "action_space": list(actions) * arenas}
    return {"type": "env_info", "n_agents": 2 * arenas} | spaces | changes


def read(message, info=None):
    """The observations, rewards and `done` in a step's bytes."""
    codec = MessageCodec(*protocol.read_env_info(info or env_info()))
    tree, seen, rewards, done = protocol.parsed(message, "step"), np.zeros((2, 2)), np.zeros(2), np.zeros(2, bool)
    codec.read_observations(tree, seen)
    codec.read_step(tree, rewards, done)
    return seen.tolist(), rewards.tolist(), done.tolist()


def with_one_value_replaced(tree, data):
    if isinstance(tree, dict | list) and tree and data.draw(st.integers(0, 4)):
        key, copy = data.draw(st.sampled_from(list(tree) if isinstance(tree, dict) else range(len(tree)))), tree.copy()
        copy[key] = with_one_value_replaced(tree[key], data)
        return copy
    return data.draw(TREES)


@given(st.lists(st.binary(max_size=300), max_size=5), st.integers(1, 400))
def test_messages_come_out_whole_however_the_stream_is_cut(messages, packet):
    stream, received, taken = b"".join(struct.pack("<I", len(m)) + m for m in messages), bytearray(), []
    assert b"".join(map(protocol.framed, messages)) == stream
    for first in range(0, len(stream), packet):
        received += stream[first : first + packet]
        taken += iter(lambda received=received: protocol.take_message(received), None)
    assert (taken, received) == (messages, b"")


@given(st.tuples(ACTIONS, ACTIONS), st.integers(1, 3), st.randoms(use_true_random=True))
def test_each_agent_gets_its_controls_under_its_own_keys(actions, arenas, rng):
    agents, seats = protocol.read_env_info(env_info(actions=actions, arenas=arenas))
    controls, expected = np.zeros((agents, max(seat.controls for seat in seats)), np.float32), []
    for agent in range(agents):
        action = {
            key: rng.randrange(part["size"])
            if part["action_type"] == "discrete"
            else [rng.randint(-10_000, 10_000) / 10_000 for _ in range(part["size"])]
            for key, part in actions[agent % 2].items()
        }
        flat = np.hstack(list(action.values()))
        controls[agent, : len(flat)] = flat
        expected.append(action)
        assert len(Controls.of(seats[agent % 2].buttons_type())) == len(flat)
    # The Sync node reads its messages as ASCII.
    sent = json.loads(MessageCodec(agents, seats).action(controls).decode("ascii"))
    assert repr(sent) == repr({"type": "action", "action": expected})


@given(st.tuples(SEEN, SEEN), st.integers(1, 3), st.integers(0, 99), st.booleans())
def test_observations_are_read_in_the_order_of_the_space(seen, arenas, seed, nested):
    agents, seats = protocol.read_env_info(env_info(seen, arenas=arenas))
    rng, sent = np.random.default_rng(seed), []
    out, expected = np.zeros((2, agents, max(seat.observations for seat in seats)), np.float32)
    for agent in range(agents):
        values = {
            key: rng.normal(size=part["size"]) if part["space"] == "box" else rng.integers(part["size"])
            for key, part in seen[agent % 2].items()
        }
        flat = np.hstack([value.ravel() for value in values.values()])
        expected[agent, : len(flat)] = flat
        sent.append(
            {key: (v if nested else v.ravel()).tolist() for key, v in reversed(values.items())} | {"extra!!": 0}
        )
        assert len(Observation.of(seats[agent % 2].observation_type(), tuple)) == len(flat)
    MessageCodec(agents, seats).read_observations(json.loads(json.dumps({"obs": sent})), out)
    assert (out == expected).all()


@given(st.data())
def test_any_damage_to_a_step_is_refused_or_leaves_finite_numbers(data):
    text = json.dumps(with_one_value_replaced(STEP, data)).encode()
    at = data.draw(st.integers(0, len(text)))
    for message in (text, text[:at] + data.draw(st.binary(max_size=3)) + text[at + 1 :]):
        try:
            seen, rewards, _ = read(message)
        except BadMessage as problem:
            assert len(str(problem)) < 600
        else:
            assert np.isfinite(np.float32([*seen, rewards])).all()


@given(st.data())
def test_any_damage_to_env_info_is_refused_or_leaves_usable_seats(data):
    tree = with_one_value_replaced(env_info(agent_policy_names=["a", "b"]), data)
    try:
        _, seats = protocol.read_env_info(protocol.parsed(json.dumps(tree).encode(), "env_info"))
        kinds = [(seat.observation_type(), seat.buttons_type()) for seat in seats]
    except (BadMessage, UserError):
        return
    for seat, (seen, buttons) in zip(seats, kinds, strict=True):
        assert (len(Observation.of(seen, tuple)), len(Controls.of(buttons))) == (seat.observations, seat.controls)


@pytest.mark.parametrize(
    "info",
    [
        env_info(agent_policy_names=["shared_policy"] * 2),
        env_info(observation_space=BOX, action_space=MOVE),  # from the plugin before it had several policies
        env_info([{"obs": {"size": [2.0], "space": "box", "low": -5, "high": 5}}] * 2, n_agents=2.0, more=None),
        env_info([{"obs": {"size": 2, "space": "box"}}] * 2),
    ],
)
def test_every_way_to_describe_the_same_spaces_gives_the_same_seats(info):
    first, second = protocol.read_env_info(info)[1]
    (control,) = Controls.of(first.buttons_type()).fields
    assert first == second
    assert Observation.of(first.observation_type(), tuple).names == ("obs.0", "obs.1")
    assert (control.name, control.kind, len(control.members)) == ("move", Kind.CHOICE, 3)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"info": [{}, {"is_success": True}], "more": 1},
        {"info": None, "done": [0, 1.0]},
        {"obs": [{"obs": [True, 2.0]}, {"obs": [[3], [4]]}]},
    ],
)
def test_every_way_to_write_the_same_step_reads_the_same(changes):
    assert read(json.dumps(STEP | changes, indent="\t").encode()) == ([[1, 2], [3, 4]], [0.5, -1], [False, True])


@pytest.mark.parametrize("number", ["NaN", "nan", "-nan", "-nan(ind)", "inf", "1.#INF", "1e99999", "1e39", "null"])
def test_a_number_that_is_not_finite_is_named_as_such_in_every_spelling(number):
    with pytest.raises(BadMessage, match=r"not (a )?finite"):
        read(json.dumps(STEP).replace("4", number).encode())


@pytest.mark.parametrize(
    ("obs", "reason"),
    [
        ([1], "sent 1 numbers in the observation 'obs' of agent 1, and it must have 2"),
        (["(1, 2)"], r"sent '\(1, 2\)' in the observation 'obs' of agent 1"),  # as Godot writes a Vector2
        ("00ff" * 32, "an image .* pixels"),
    ],
)
def test_a_wrong_observation_is_refused_with_its_agent(obs, reason):
    with pytest.raises(BadMessage, match=reason):
        read(json.dumps(STEP | {"obs": [{"obs": [1, 2]}, {"obs": obs}]}).encode())


@pytest.mark.parametrize(
    ("info", "reason"),
    [
        (env_info([BOX], [MOVE], n_agents=1), "has 1 agent. .* two-player"),
        (env_info([BOX] * 3, [MOVE] * 3, n_agents=3), "has 3 agents. .* even number"),
        (env_info(n_agents=10**9), "from 2 to 8,192"),
        (env_info([{"camera_2d": {"size": [3, 8, 8], "space": "box"}}] * 2), "image of 3 x 8 x 8.* pixels"),
        (env_info([{"obs": {"size": [84, 84, 3], "space": "box"}}] * 2), "21,168 numbers.* pixels"),
        (env_info([{"obs": {"size": [2], "space": "repeated"}}] * 2), "'box' or 'discrete'"),
        (env_info(actions=[{"a": {"size": 17, "action_type": "continuous"}}] * 2), "17 parts"),
        (env_info([BOX] * 3 + [{"x": BOX["obs"]}], [MOVE] * 4, n_agents=4), "agents 1 and 3 different spaces"),
    ],
)
def test_a_game_that_cannot_be_played_is_refused_with_the_reason(info, reason):
    with pytest.raises((BadMessage, UserError), match=reason):
        protocol.read_env_info(info)
