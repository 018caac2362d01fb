"""Importing neat-python, which is easily mistaken for another package, and making its config without a file."""

from types import ModuleType
from typing import Any

from evo.training.methods.neat.functions import EXTRA_ACTIVATIONS
from evo.training.methods.neat.settings import NeatSettings
from sims.errors import UserError, import_extra

# The library has no type annotations.
NeatGenome = Any  # neat.DefaultGenome
NeatGene = Any  # neat.DefaultNodeGene or neat.DefaultConnectionGene
NeatSpecies = Any  # neat.species.Species
NeatConfig = Any  # neat.Config, or its genome_config

VERSION = "2.0.0"
_INSTALL = 'in evoduel\'s folder, run: pip install ".[neat]"'
_UNRELATED = (
    f"The package 'neat' on PyPI is another project. If you have it, run `pip uninstall neat`; then, {_INSTALL}"
)


def neat_python() -> ModuleType:
    """Return the `neat` module, or say how to install the right one."""
    try:
        neat = import_extra("neat", "neat")
    except Exception as error:
        cause = error.__cause__ or error
        if isinstance(cause, ModuleNotFoundError) and cause.name == "neat":
            raise
        raise UserError(f"This needs neat-python, and `import neat` fails with {cause!r}. {_UNRELATED}") from error
    if not hasattr(neat, "DefaultGenome"):
        place = getattr(neat, "__file__", None) or next(iter(getattr(neat, "__path__", ())), "another module")
        raise UserError(f"This needs neat-python, but `import neat` finds '{place}'. {_UNRELATED}")
    if (found := getattr(neat, "__version__", "an older one")) != VERSION:
        raise UserError(f"This needs neat-python {VERSION}, not {found}. To get it, {_INSTALL}")
    return neat


def library_config(settings: NeatSettings, inputs: int, outputs: int) -> NeatConfig:
    """Return a `neat.Config`. Its constructor only reads files, so it is put together from its sections."""
    neat = neat_python()
    values = {key: " ".join(v) if isinstance(v, list) else str(v) for key, v in settings.model_dump().items()}
    values |= {"num_inputs": str(inputs), "num_outputs": str(outputs), "feed_forward": "true"}

    def section(kind: Any, *keys: str) -> object:
        return kind.parse_config({key: values[key] for key in keys})

    config = neat.Config.__new__(neat.Config)
    vars(config).update(
        pop_size=settings.pop_size,
        reset_on_extinction=settings.reset_on_extinction,
        fitness_criterion="max",
        fitness_threshold=float("inf"),
        no_fitness_termination=True,
        seed=None,
        config_information=None,
        genome_type=neat.DefaultGenome,
        reproduction_type=neat.DefaultReproduction,
        species_set_type=neat.DefaultSpeciesSet,
        stagnation_type=neat.DefaultStagnation,
        # Up to 0.92 a default did not have to be among the options, so it is set after the library's check.
        genome_config=neat.DefaultGenome.parse_config(
            values | {"activation_default": "random", "aggregation_default": "random"}
        ),
        reproduction_config=section(neat.DefaultReproduction, "elitism", "survival_threshold", "min_species_size"),
        species_set_config=section(neat.DefaultSpeciesSet, "compatibility_threshold"),
        stagnation_config=section(neat.DefaultStagnation, "species_fitness_func", "max_stagnation", "species_elitism"),
    )
    config.genome_config.activation_default = settings.activation_default
    config.genome_config.aggregation_default = settings.aggregation_default
    for name, function in EXTRA_ACTIVATIONS.items():
        config.genome_config.add_activation(name, function)
    return config
