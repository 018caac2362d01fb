"""The one migration: a file of format 1 or 2 becomes a tree of the current format when it is read."""

from pathlib import Path

from evo.store.documents import FORMAT, Tree, read_document, run_digest, well_formed

# The settings that older configs leave out, with the values that their runs used.
_OMITTED_SETTINGS: dict[str, Tree] = {
    "network": {"memory": 0, "delay": 0, "hold": 1},
    "ppo": {"temperature": 1.0, "attacker_starts": ["learner"]},
}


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
    return state


def _stamp(stamp: Tree) -> Tree:
    """None marks what the older formats did not record. `GameStamp` works it out once it has the game."""
    return dict.fromkeys(("signature", "set_rules", "float32", "data_files")) | {"wraps": True} | stamp
