"""The one migration: a file of format 1 or 2 becomes a tree of the current format when it is read."""

from pathlib import Path

import numpy as np

from evo.store.documents import FORMAT, Tree, read_document, run_digest, well_formed

# The settings that older configs leave out, with the values that their runs used.
_OMITTED_SETTINGS: dict[str, Tree] = {
    "network": {"memory": 0, "delay": 0, "hold": 1},
    "gauntlet": {"baselines": False},
    "ppo": {
        "temperature": 1.0, "attacker_starts": ["learner"], "persistence": 1, "barrier": 0.0,
        "least_noise": 0.0, "anchor": 0.0, "shaping": 0.0, "idle_share": 0.0, "mutant_share": 0.0, "least_urgency": 1.0,
    },
}  # fmt: skip


def read_migrated(path: Path, kind: str) -> Tree:
    """Return the tree of a saved player, a run state or a replay, in the current format."""
    tree = read_document(path, kind)
    if tree["format"] == FORMAT:
        return tree
    with well_formed(path):
        if kind == "run state":
            return {"run": _run(tree["run"])}
        return tree | {"game": _stamp(tree["game"]), "learner": None}


def migrated_config(config: Tree) -> Tree:
    """Return a run's config with today's keys. One that has them already comes back as it is."""
    completed = {name: omitted | config[name] for name, omitted in _OMITTED_SETTINGS.items() if name in config}
    return config | completed


def _run(run: Tree) -> Tree:
    state = run["state"] | {"method": _method_state(run["config"], run["state"]["method"])}
    changes = {"digest": run_digest(run), "stamp": _stamp(run["stamp"]), "config": migrated_config(run["config"])}
    return run | changes | {"state": state}


def _method_state(config: Tree, state: Tree) -> Tree:
    """Return what `Method.restore` takes today. `config` is the run's, as it was stored."""
    if "pool" not in state:
        return state
    pool = [member | {"mistakes": 0.0} for member in state["pool"]]
    gauntlet = {"record": None, "pair_steps": 0.0, "verdict_at": [0, 0], "duels": [0.0, 0.0]}
    state = state | {"pool": pool, "gauntlet": gauntlet}
    if config["method"] == "neat":
        return state | {"normalization": np.array([[0], [1]], np.float32)}
    if config["method"] == "ppo":
        began_trained, endings = not state["learner"]["normalizes"], np.zeros(0, np.float32)
        added: Tree = {
            "began_trained": began_trained,
            "earlier_updates": 0,
            "endings": endings,
            "potential": 0.0,
            "urgency": 1,
        }
        if config["network"].get("delay"):  # A delay's rows are laid out otherwise now, so these matches begin anew.
            added["matches"] = [[None, None] for _ in state["learner"]["matches"]]
        return state | {"learner": state["learner"] | added, "attacks": [*state["attacks"], 0][:3]}
    return state


def _stamp(stamp: Tree) -> Tree:
    """None marks what the older formats did not record. `GameStamp` works it out once it has the game."""
    return dict.fromkeys(("signature", "set_rules", "float32", "data_files")) | {"wraps": True} | stamp
