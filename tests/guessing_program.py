"""A game in a program of its own, for which its first argument, in JSON, can order faults.

In each of three steps an agent sees a bit, and gains 1 for picking it. It uses the standard library alone, and shares
no code with evoduel. `state` is a folder: each copy leaves its pid there, and a file `fault` there overrides the order.
"""

import json
import os
import random
import signal
import socket
import struct
import sys
import time
from pathlib import Path

STEPS = 3
SEEN = {"obs": {"size": [2], "space": "box"}}
ACTIONS = {"pick": {"size": 2, "action_type": "discrete"}, "aim": {"size": 1, "action_type": "continuous"}}


def framed(data):
    return struct.pack("<I", len(data)) + data


def misbehave(fault, connection, answer):
    print("last words")  # Not flushed, as in most programs.
    text = json.dumps(answer).encode()
    if fault == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "exit":
        sys.exit(3)
    if fault == "disconnect":
        connection.shutdown(socket.SHUT_RDWR)
    wrong = {
        "short": framed(text)[:20],
        "short and gone": framed(text)[:2],
        "huge": struct.pack("<I", 2**31),
        "no length": text,
        "empty": framed(b""),
        "not json": framed(text[:-1]),
        "wrong type": framed(text.replace(b'"step"', b'"hello"')),
        "missing agent": framed(json.dumps(answer | {"obs": answer["obs"][1:]}).encode()),
        "nan": framed(json.dumps(answer | {"obs": [{"obs": [0, float("nan")]}, *answer["obs"][1:]]}).encode()),
        "infinite reward": framed(json.dumps(answer | {"reward": [float("inf")] * len(answer["obs"])}).encode()),
    }
    if fault in wrong:
        connection.sendall(wrong[fault])
    if fault == "short and gone":
        sys.exit(0)
    time.sleep(60)


def serve(port, seed, agents=8, fault=None, script=None, seen=SEEN, state=None, log=None):
    """`script` replaces the rules: for each step, every agent's reward and `done`."""
    rng, step, connection = random.Random(seed), 0, socket.create_connection(("127.0.0.1", port))
    stream, bits = connection.makefile("rb"), []

    def observations():
        bits[:] = [rng.randrange(2) for _ in range(agents)]
        return [{"obs": [bit, step % STEPS]} for bit in bits]

    while length := stream.read(4):
        message = json.loads(stream.read(*struct.unpack("<I", length)))
        if log is not None:
            log.append(message)
        if message["type"] == "close":
            break
        if message["type"] == "handshake":
            continue
        if message["type"] == "env_info":
            answer = {"n_agents": agents, "observation_space": [seen] * agents, "action_space": [ACTIONS] * agents}
        elif message["type"] == "reset":
            step = 0
            answer = {"obs": observations()}
        else:
            rewards = [int(action["pick"] == bit) for action, bit in zip(message["action"], bits, strict=True)]
            rewards, done = script[step] if script else (rewards, [step % STEPS == STEPS - 1] * agents)
            step += 1
            infos = [{"agent": agent} for agent in range(agents)]
            answer = {"type": "step", "obs": observations(), "reward": rewards, "done": done, "info": infos}
            if state and Path(state, "fault").is_symlink():
                fault = Path(state, "fault").readlink().name
            if fault:
                misbehave(fault, connection, answer)
        connection.sendall(framed(json.dumps({"type": message["type"]} | answer).encode()))
    stream.close()
    connection.close()


def main():
    order, flags = json.loads(sys.argv[1]), dict(word[2:].split("=") for word in sys.argv[2:])
    pids = [os.getpid()]
    if order.pop("stubborn", False):  # It has a child of its own, and neither of them ends when asked.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        pids.append(os.posix_spawnp("sleep", ["sleep", "60"], os.environ))
    for pid in pids:
        Path(order["state"], f"{pid}.pid").touch()
    for _ in range(order.pop("chatter", 0)):
        print("\x1b[31mchatter\x1b[0m " * 100)
    if order.get("fault") in ("never connects", "fails at once"):
        print("last words")
        time.sleep(60 * (order["fault"] == "never connects"))
        sys.exit(1)
    serve(int(flags["port"]), int(flags["env_seed"]), **order)


if __name__ == "__main__":
    main()
