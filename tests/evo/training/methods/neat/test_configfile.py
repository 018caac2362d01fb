"""neat-python's config files, as people write them."""

import json
from pathlib import Path

import pytest

from evo.training.methods.neat.settings import NeatSettings
from sims.errors import UserError

# In the manner of 0.92: no `no_fitness_termination`, a bare `full`, and a default that is not among the options.
OLD = """\
[NEAT]
fitness_criterion = max
fitness_threshold = 0.01
pop_size = 12
reset_on_extinction = 0

[DefaultGenome]
num_inputs = 2
num_outputs = 1
num_hidden = 1
feed_forward = True
initial_connection = full
activation_default = relu
activation_options = sigmoid tanh
weight_mutate_power = 0.75

[DefaultSpeciesSet]
compatibility_threshold = 30.0
"""
TRAIN = "train", "--neat-config", "old.cfg", "--out", "run", "--workers", 1, "--set", "neat.pairs=1"


def read(text, encoding="utf-8", **overrides):
    Path("old.cfg").write_bytes(text.encode(encoding))
    return NeatSettings(config_file="old.cfg", **overrides)


def test_the_file_comes_first_then_the_librarys_documented_defaults_then_ours(here):
    settings = read(OLD, num_hidden=3)
    assert (settings.pop_size, settings.weight_mutate_power, settings.num_hidden) == (12, 0.75, 3)
    assert (settings.initial_connection, settings.activation_options) == ("full_nodirect", ["sigmoid", "tanh"])
    assert (settings.elitism, settings.max_stagnation, settings.single_structural_mutation) == (0, 15, False)
    assert settings.conn_add_prob == NeatSettings().conn_add_prob and not settings.file.warnings


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (OLD.replace("\n", "\r\n"), "utf-8-sig"),
        (OLD.replace("\n", "\r\n"), "utf-16"),
        (OLD.upper(), "utf-8"),
        (OLD.replace(" = ", "\t:\t").replace("\nnum", "\n\tnum"), "utf-8"),
        (OLD.replace("\n", "  # größer; 100 %\n\n; more\n"), "cp1252"),
        (OLD.replace("= 12", "= 1.2e1").replace("30.0", "3_0").replace("sigmoid tanh", '"sigmoid,  tanh"'), "utf-8"),
        (OLD.replace("sigmoid tanh", "sigmoid\n    tanh"), "utf-8"),
        (OLD.replace("DefaultGenome", "MyGenome") + "[Game]\nspeed = 3\npop_size = 99\n", "utf-8"),
        (OLD + "time_constant_init_mean = 1.0\nseed = 3\nno_fitness_termination = False\n", "utf-8"),
    ],
)
def test_other_spellings_mean_the_same(here, text, encoding):
    assert read(text, encoding).model_dump() == read(OLD).model_dump()


def test_a_file_that_the_library_saved_means_the_settings_that_it_was_saved_from(here):
    pytest.importorskip("neat")
    from evo.training.methods.neat.library import library_config

    settings = NeatSettings(initial_connection="partial_direct 0.25", aggregation_options="sum max", elitism=7)
    library_config(settings, 13, 4).save("saved.cfg")
    again = NeatSettings(config_file="saved.cfg")
    assert again.model_dump() == settings.model_dump() and not again.file.warnings


def test_a_misspelt_key_is_named_with_the_nearest_right_one(here):
    settings = read(OLD.replace("weight_mutate_power", "wieght_mutate_power"))
    assert settings.file.warnings == [
        "'old.cfg', line 15: unknown key 'wieght_mutate_power' is ignored. Did you mean 'weight_mutate_power'?"
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("feed_forward = True", "feed_forward = False", "line 11: feed_forward cannot be 'False': .* recurrent"),
        ("feed_forward = True", "feed_forward = maybe", "line 11: .* must be True"),
        ("pop_size = 12", "pop_size = 1", "line 4: pop_size cannot be '1': selection needs at least 2"),
        ("pop_size = 12", "pop_size = 1e9", "line 4: .* 65536"),
        ("0.75", "0,75", "line 15: weight_mutate_power cannot be '0,75'"),
        ("0.75", "nan", "line 15: .* finite"),
        ("sigmoid tanh", "sigmoid tahn", "line 14: .* Did you mean 'tanh'"),
        ("= full", "= partial", "line 12: .* needs a share"),
        ("num_hidden = 1", "weight_min_value = 99", "weight_min_value must not be above"),
        ("num_hidden = 1", "pop_size = 13", "line 4 and 10: pop_size is given two values"),
        ("num_hidden = 1", "num_inputs = 3", "line 8 and 10: num_inputs is given twice"),
        ("num_hidden = 1", "num_hidden 1", "line 10: expected `key = value`"),
        ("[NEAT]\n", "", "line 1: a section such as"),
        ("DefaultGenome", "IZGenome", "spiking"),
        (OLD, "[tool]\nname = x\n", "not a neat-python config"),
    ],
)
def test_what_cannot_work_is_refused_with_its_line(here, old, new, message):
    with pytest.raises(UserError, match=message):
        read(OLD.replace(old, new))


def test_an_old_file_trains_past_its_fitness_threshold_with_one_line_of_changes(cli):
    pytest.importorskip("neat")
    Path("old.cfg").write_text(OLD)
    status, out, err = cli(*TRAIN, "--generations", 3, "--json")
    assert (status, json.loads(out)["generation"]) == (0, 3)
    (line,) = (line for line in err.splitlines() if "old.cfg" in line)
    for change in (
        "num_inputs = 13 (was 2)",
        "num_outputs = 4 (was 1)",
        "fitness_threshold",
        "filled in conn_add_prob",
    ):
        assert change in line


def test_a_run_needs_neither_the_file_nor_its_path(cli):
    pytest.importorskip("neat")
    Path("old.cfg").write_text(OLD)
    cli.ok(*TRAIN, "--generations", 2)
    Path("old.cfg").rename("other name.ini")
    straight = cli.json(*TRAIN, "--generations", 4, "--neat-config", "other name.ini", "--out", "straight")
    Path("other name.ini").unlink()
    Path("run").rename("moved")
    assert cli.json("resume", "moved", "--generations", 4)["digest"] == straight["digest"]
