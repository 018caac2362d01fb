"""Reading neat-python's config files, as they were written for any version since 0.92."""

import configparser
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from sims.errors import UserError, suggestion
from sims.userfiles import read_text

_SECTIONS = ("neat", "defaultgenome", "defaultspeciesset", "defaultstagnation", "defaultreproduction")
# What neat-python documents for a key that is left out. The file's author relied on these, and not on ours.
_LIBRARY_DEFAULTS = {
    "initial_connection": "unconnected", "single_structural_mutation": "false", "activation_default": "random",
    "aggregation_default": "random", "enabled_rate_to_true_add": "0", "species_fitness_func": "mean",
    "max_stagnation": "15", "species_elitism": "0", "elitism": "0", "survival_threshold": "0.2",
    "min_species_size": "1", "structural_mutation_surer": "default", "enabled_rate_to_false_add": "0",
    "bias_init_type": "gaussian", "response_init_type": "gaussian", "weight_init_type": "gaussian",
}  # fmt: skip
_IGNORED = {"fitness_threshold": "only the budget ends a run", "seed": "--seed sets it"}
# These are set from the game, or matter only to the fitness threshold or to recurrent networks.
_NOT_SETTINGS = (
    *_IGNORED, "num_inputs", "num_outputs", "feed_forward", "fitness_criterion", "no_fitness_termination",
    "time_constant_init_mean", "time_constant_init_stdev", "time_constant_init_type", "time_constant_replace_rate",
    "time_constant_mutate_rate", "time_constant_mutate_power", "time_constant_max_value", "time_constant_min_value",
)  # fmt: skip
_OUR_KEYS = ("opponents", "peers", "pairs", "pool", "max_species", "max_growth")


@dataclass(frozen=True)
class ConfigFile:
    """What a config file says, and where."""

    path: Path
    lines: list[str]
    written: dict[str, str]  # every key that is understood
    warnings: list[str]

    def settings(self) -> dict[str, str]:
        """Return the settings that the file stands for."""
        values = _LIBRARY_DEFAULTS | {key: value for key, value in self.written.items() if key not in _NOT_SETTINGS}
        for kind in ("activation", "aggregation"):
            if values[f"{kind}_default"].lower() not in ("random", "none"):
                values.setdefault(f"{kind}_options", values[f"{kind}_default"])
        return values

    def changes(self, used: Mapping[str, object], inputs: int, outputs: int) -> str:
        """Return one line on how the run differs from the file. `used` are the settings in force."""
        sizes = [
            f"{key} = {count}" + (f" (was {self.written[key]})" if key in self.written else "")
            for key, count in (("num_inputs", inputs), ("num_outputs", outputs))
            if self.written.get(key) != str(count)
        ]
        ignored = [f"{key} ({reason})" for key, reason in _IGNORED.items() if key in self.written]
        missing = [key for key in used if key not in self.written and key not in _OUR_KEYS]
        filled = [f"{key} = {used[key]}" for key in missing if key not in _LIBRARY_DEFAULTS]
        optional = len(missing) - len(filled)
        filled = [*filled[:6], f"{len(filled) - 6} more (see the run's config.json)"] if len(filled) > 7 else filled
        filled += [f"neat-python's defaults for {optional} optional keys"] if optional else []
        parts = {"set from the game": sizes, "ignored": ignored, "filled in": filled}
        said = "; ".join(f"{what} {', '.join(items)}" for what, items in parts.items() if items)
        return f"'{self.path}': {said or 'used as it is'}."

    def error_message(self, key: str, reason: str) -> str:
        reason += "" if reason.endswith((".", "?")) else "."
        if key not in self.written:
            return f"'{self.path}': {reason}"
        return f"{self.place(key)}: {key} cannot be {self.written[key]!r:.60}: {reason}"

    def place(self, key: str) -> str:
        sets_it = re.compile(rf"\s*{re.escape(key)}\s*[=:]", re.IGNORECASE)
        numbers = [str(number) for number, line in enumerate(self.lines, 1) if sets_it.match(line)]
        return f"'{self.path}', line {' and '.join(numbers[:2])}"


def read_neat_config(path: Path, settings: Collection[str]) -> ConfigFile:
    """Read a file's keys from any section: sections are named after classes, which people subclass."""
    file = ConfigFile(path, read_text(path, "NEAT config").split("\n"), {}, [])
    known = [*settings, *_NOT_SETTINGS]
    for name, section in _sections(file).items():
        if name.lower() == "izgenome":
            raise UserError(f"'{path}' is for spiking networks, which keep state. Only feed-forward ones can play.")
        if name.lower() not in _SECTIONS and 2 * sum(key in known for key in section) <= len(section):
            file.warnings.append(f"'{path}': the section [{name}] is not neat-python's, and is ignored.")
            continue
        for key, value in section.items():
            if key not in known:
                hint = suggestion(key, known)
                hint = f" {hint}" if hint.endswith("?") else ""
                file.warnings.append(f"{file.place(key)}: unknown key '{key}' is ignored.{hint}")
            elif file.written.setdefault(key, value) != value:
                raise UserError(f"{file.place(key)}: {key} is given two values. Keep one.")
    if not file.written.keys() - {"seed"}:
        raise UserError(f"'{path}' is not a neat-python config: it has none of its keys, such as pop_size in [NEAT].")
    feed_forward = configparser.ConfigParser.BOOLEAN_STATES.get(file.written.get("feed_forward", "true").lower())
    if not feed_forward:
        reason = "it must be True" if feed_forward is None else (
            "that asks for recurrent networks, and a player's network keeps no state between steps. Set it to True"
        )  # fmt: skip
        raise UserError(file.error_message("feed_forward", reason))
    return file


def _sections(file: ConfigFile) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, default_section="")
    # To configparser an indented key would continue the value above it, and a comment would be part of a value.
    bare = [re.split(r"[#;]", line)[0] for line in file.lines]
    try:
        parser.read_file(line.strip() if re.search(r"[=:\[]", line) else line for line in bare)
    except configparser.DuplicateOptionError as error:
        raise UserError(f"{file.place(error.option)}: {error.option} is given twice. Keep one.") from None
    except configparser.Error as error:
        number = getattr(error, "lineno", None) or vars(error)["errors"][0][0]
        expected = {
            configparser.MissingSectionHeaderError: "a section such as [NEAT] must come first",
            configparser.DuplicateSectionError: "this section is given twice",
        }.get(type(error), "expected `key = value`")
        raise UserError(f"'{file.path}', line {number}: {expected}: {file.lines[number - 1].strip()!r:.80}") from None
    return {
        name.strip(): {key: " ".join(value.split()).strip("'\"") for key, value in parser.items(name)}
        for name in parser.sections()
    }
