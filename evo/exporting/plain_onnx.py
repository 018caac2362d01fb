"""The network alone as ONNX, in Gemm and activations, which the importers of game engines take."""

import itertools
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from evo.exporting.onnx_graph import Graph, Port
from evo.exporting.plan import ExportPlan
from evo.nets.network import Network
from sims.controls import THRESHOLD, Kind
from sims.draws import DRAW_INCREMENT, DRAW_MULTIPLIER
from sims.errors import UserError, notice
from sims.game import Game

_OPSET = 9  # the newest that Unity's Barracuda was made for
# An operator, a factor on its input, and its attributes.
_ACTIVATIONS: dict[str, tuple[str, float, dict[str, float]]] = {
    "identity": ("", 1, {}),
    "relu": ("Relu", 1, {}),
    "clamp": ("Clip", 1, {"min": 0.0, "max": 1.0}),
    "sigmoid": ("Sigmoid", 1, {}),
    "tanh": ("Tanh", 1, {}),
    "sin": ("Sin", 1, {}),
    "inverse_root": ("Pow", 1, {}),
    "neat_square": ("Mul", 1, {}),
    "neat_sigmoid": ("Sigmoid", 5, {}),
    "neat_tanh": ("Tanh", 2.5, {}),
    "neat_clamped": ("Clip", 1, {"min": -1.0, "max": 1.0}),
    "neat_lelu": ("LeakyRelu", 1, {"alpha": 0.005}),
    "neat_elu": ("Elu", 1, {}),
    "neat_selu": ("Selu", 1, {}),
}


class _Linear(NamedTuple):
    """A constant plus a weighted sum of columns, each known by its tensor and position."""

    terms: dict[tuple[str, int], float]
    constant: float = 0.0


def render(plan: ExportPlan) -> bytes:
    network, layers = plan.network, _Layers()
    is_retimed = (plan.delay, plan.hold) not in ((0, 1), (network.topology.delay, network.topology.hold))
    if plan.mistakes or plan.lapses or is_retimed:
        raise UserError(
            f"--plain writes the network alone, which would play '{plan.name}' without its handicaps. "
            "Leave out --plain, or the handicaps."
        )
    names, values = _inputs(plan, layers)
    topology, depths = network.topology, [0] * len(values)
    for node in topology.nodes:
        is_pair = node.aggregation == "product" and len(node.sources) == 2
        if node.activation not in _ACTIVATIONS or not (is_pair or node.aggregation in ("sum", "mean")):
            function = node.aggregation if node.activation in _ACTIVATIONS else node.activation
            raise UserError(
                f"'{plan.name}' has a neuron that computes '{function}', which --plain cannot. Leave it out."
            )
        depths.append(1 + max((depths[source] for source in node.sources), default=0))

    def layer_of(index: int) -> tuple[int, str, bool]:
        node = topology.nodes[index]
        return depths[topology.inputs + index], node.activation, node.aggregation == "product"

    known = dict(enumerate(values))
    for (_, activation, is_product), members in itertools.groupby(
        sorted(range(len(topology.nodes)), key=layer_of), layer_of
    ):
        indices = list(members)
        totals = (
            _products(network, indices, known, layers) if is_product else [_total(network, i, known) for i in indices]
        )
        known.update(zip([topology.inputs + i for i in indices], layers.activate(activation, totals), strict=True))
    layers.gemm([known[position] for position in topology.outputs], "outputs")
    ports = [Port("obs", np.float32, len(names))], [Port("outputs", np.float32, len(topology.outputs))]
    usage = f"Its input is {ports[0][0]}. Its output is {ports[1][0]}."
    header = plan.header(usage, _instructions(plan, names))
    notice("\n".join(["The model is the network alone, and the rest is up to your game:", *header[1:]]))
    return layers.model(*ports, _OPSET, header)


class _Layers(Graph):
    def __init__(self) -> None:
        super().__init__()
        self.widths: dict[str, int] = {}

    def gemm(self, columns: list[_Linear], name: str = "") -> str:
        """Columns that read several tensors are a sum of Gemms, as Barracuda takes only a constant for the bias."""
        tensors = dict.fromkeys(tensor for column in columns for tensor, _ in column.terms) or {"obs": None}
        weights = {tensor: np.zeros((len(columns), self.widths[tensor])) for tensor in tensors}
        for row, column in enumerate(columns):
            for (tensor, position), weight in column.terms.items():
                weights[tensor][row, position] = weight
        biases, total = np.array([column.constant for column in columns]), ""
        for left, (tensor, matrix) in enumerate(weights.items(), 1 - len(weights)):
            operands = tensor, self.constant(matrix), self.constant(0 * biases if total else biases)
            part = self.apply("Gemm", *operands, name="" if left or total else name, transB=1)
            total = self.apply("Add", total, part, name="" if left else name) if total else part
        return total

    def activate(self, activation: str, totals: list[_Linear]) -> list[_Linear]:
        operator, factor, attributes = _ACTIVATIONS[activation]
        if not operator:
            return totals  # They are folded into whatever reads them.
        operands = [self.gemm([_combined([(total, factor)]) for total in totals])]
        if operator in ("Mul", "Pow"):
            operands.append(operands[0] if operator == "Mul" else self.constant(np.array([-0.5])))
        return self.columns(self.apply(operator, *operands, name="", **attributes), len(totals))

    def columns(self, tensor: str, width: int) -> list[_Linear]:
        self.widths[tensor] = width
        return [_Linear({(tensor, position): 1.0}) for position in range(width)]


def _combined(parts: list[tuple[_Linear, float]], constant: float = 0.0) -> _Linear:
    terms: dict[tuple[str, int], float] = defaultdict(float)
    for part, factor in parts:
        constant += factor * part.constant
        for column, weight in part.terms.items():
            terms[column] += factor * weight
    return _Linear(terms, constant)


def _total(network: Network, index: int, known: dict[int, _Linear]) -> _Linear:
    node = network.topology.nodes[index]
    factor = node.gain / max(1, len(node.sources)) if node.aggregation == "mean" else 1
    weights = (factor * weight for weight in network.weights(index).tolist())
    return _combined([(known[s], w) for s, w in zip(node.sources, weights, strict=True)], float(network.bias(index)))


def _products(network: Network, indices: list[int], known: dict[int, _Linear], layers: _Layers) -> list[_Linear]:
    """Return the totals of nodes that each multiply two values."""
    nodes = [network.topology.nodes[index] for index in indices]
    factors = (layers.gemm([known[node.sources[side]] for node in nodes]) for side in (0, 1))
    products = layers.columns(layers.apply("Mul", *factors, name=""), len(nodes))
    return [
        _combined([(product, node.gain * float(network.weights(index).prod()))], float(network.bias(index)))
        for index, node, product in zip(indices, nodes, products, strict=True)
    ]


def _inputs(plan: ExportPlan, layers: _Layers) -> tuple[list[str], list[_Linear]]:
    """Return the names of the model's input columns, and the network's inputs in terms of those."""
    game, topology = plan.game, plan.network.topology
    prefixes = ("first.", "second.") if game.seats_differ else ("",)
    names = [prefix + name for prefix, (seen, _) in zip(prefixes, plan.seats, strict=True) for name in seen.names]
    seat = len(names)
    names += ["seat"] * game.seats_differ
    extras = len(names)
    names += ["noise"] * topology.takes_noise(game) + [f"memory.{cell}" for cell in range(topology.memory)]
    layers.widths["obs"] = len(names)
    columns = [_Linear({("obs", at): 1.0}) for at in range(len(names))]
    sources = [
        seat if i.source is None else i.source + len(plan.seats[0][0]) * (i.seat or 0) for i in game.encoding.inputs
    ]
    ramps: dict[tuple[int, int], _Linear] = {}  # relu(column - knee), by column and knee
    if hot := [
        (at, each.member) for at, each in zip(sources, game.encoding.inputs, strict=True) if each.member is not None
    ]:
        # A layer of ReLUs makes Enums one-hot. Other numbers pass through it as relu(x) - relu(-x).
        knees = sorted({(at, member + offset) for at, member in hot for offset in (-1, 0, 1)})
        totals = [_combined([(column, sign)]) for column in columns for sign in (1, -1)]
        front = layers.activate("relu", totals + [_combined([(columns[at], 1)], -knee) for at, knee in knees])
        ramps = dict(zip(knees, front[len(totals) :], strict=True))
        columns = [_combined([(front[2 * at], 1), (front[2 * at + 1], -1)]) for at in range(len(columns))]
    values = []
    for at, each in zip(sources, game.encoding.inputs, strict=True):
        value = columns[at]
        if each.member is not None:
            value = _combined([(ramps[at, each.member + offset], w) for offset, w in ((-1, 1), (0, -2), (1, 1))])
        if each.member == 0 and each.seat is not None:  # The zeros of the other seat are no member.
            value = _combined([(value, 1), (columns[seat], 1 if each.seat else -1)], -each.seat)
        values.append(_combined([(value, each.scale)]))
    return names, values + columns[extras:]


def _instructions(plan: ExportPlan, names: list[str]) -> dict[str, str]:
    """Return what the caller must do, in order."""
    game, memory = plan.game, plan.network.topology.memory
    outputs = [*game.encoding.output_names, *(f"{part}.{i}" for part in ("candidate", "gate") for i in range(memory))]
    enums = [field for seen, _ in plan.seats for field in seen.fields if field.members]
    seen = f"{len(names)} numbers, not scaled: {', '.join(names)}."
    seen += "".join(f" {f.name} is a position, from 0, in: {', '.join(m.name for m in f.members)}." for f in enums)
    seen += " seat is 0 or 1. Give zeros for the other seat, and read only your own outputs." * game.seats_differ
    seen += f" noise is {plan.terms['noise']}." * plan.network.topology.takes_noise(game)
    terms = {
        "obs": seen + f" They are {plan.terms['obs']}" * plan.on_board,
        "outputs": ", ".join(outputs),
        "memory": "It starts as zeros. After each decision, add sigmoid(gate) times (tanh(candidate) - memory) to it."
        * bool(memory),
        "draws": _draws(plan),
        "mirror": _mirror(game),
        "buttons": _controls(game),
    }
    return {name: text for name, text in terms.items() if text}


def _draws(plan: ExportPlan) -> str:
    scales = [temperature * plan.temperature for temperature in plan.network.topology.temperatures]
    return any(scales) * (
        "For each output in turn, draw u between 0 and 1. Add its scale times -log(-log(u)) if it belongs to a choice, "
        f"and times log(u / (1 - u)) otherwise. The scales are {', '.join(f'{scale:.7g}' for scale in scales)}. "
        "Without this it takes its likeliest action. For the arena's own draws, start with bits = floor(noise times "
        f"16777216); for each u, set bits = (bits times {DRAW_MULTIPLIER} + {DRAW_INCREMENT}) mod 16777216, and take "
        "u = (bits or 1) / 16777216, with a bitwise or."
    )


def _mirror(game: Game) -> str:
    if game.encoding.mirror_on is None:
        return ""
    negated = [each.name for each in game.encoding.inputs if each.mirrored_scale != each.scale]
    parts = [f"negate these inputs: {', '.join(negated)}"] * bool(negated)
    names = game.encoding.output_names
    twins = enumerate(zip(game.encoding.mirrored_outputs, game.encoding.mirrored_signs, strict=True))
    for at, (twin, sign) in twins:
        parts += [f"swap the outputs {names[at]} and {names[twin]}"] * (at < twin)
        parts += [f"negate the output {names[at]}"] * (sign < 0)
    side = game.observations[0].names[game.encoding.mirror_on]
    return f"Where {side} is below 0, {'; '.join(parts)}." * bool(parts)


def _controls(game: Game) -> str:
    rules = {
        Kind.BUTTON: f"A button is down if its output is above {THRESHOLD}.",
        Kind.AXIS: "An axis is its output, held within -1 and 1.",
        Kind.CHOICE: "A choice is its first member with the largest output.",
    }
    told = [rule for kind, rule in rules.items() if any(head.kind is kind for head in game.encoding.heads)]
    return " ".join(told + ["Only what is legal now counts, also for an answer that is held."] * game.has_mask)
