"""What a node's functions are called in a genome."""

from evo.nets.functions import ACTIVATIONS

# neat-python's name -> ours.
BUILT_IN_ACTIVATIONS = {"identity": "identity", "relu": "relu"} | {
    name.removeprefix("neat_"): name for name in ACTIVATIONS if name.startswith("neat_")
}
# Those that only other methods' networks have. A config has to be taught them.
EXTRA_ACTIVATIONS = {
    f"evoduel_{name}": function for name, function in ACTIVATIONS.items() if name not in BUILT_IN_ACTIVATIONS.values()
}
NETWORK_ACTIVATION = BUILT_IN_ACTIVATIONS | {name: function.__name__ for name, function in EXTRA_ACTIVATIONS.items()}
GENOME_ACTIVATION = {ours: theirs for theirs, ours in NETWORK_ACTIVATION.items()}
