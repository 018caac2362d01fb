"""An ONNX model, for a batch of observations.

A matrix product may add in any order and fuse its multiplications, so the sums are a Mul and a CumSum instead.
"""

import itertools
from typing import Any

import numpy as np

from evo.exporting.formulas import FOLDS, Call, Expression, formula_of
from evo.exporting.plan import Plan
from evo.nets.functions import ACTIVATIONS
from evo.nets.network import Node
from evo.version import VERSION
from sims.draws import NOISE_STEPS
from sims.errors import import_extra

SUFFIXES = (".onnx",)
_OPSET, _IR_VERSION = 15, 8  # old enough for the runtimes in game engines
_REAL_TIME_USAGE = """\
The model is act. Its inputs are obs, float32 [batch, observations], and noise, float32 [batch].
Its output is buttons, bool [batch, buttons]."""
_BOARD_USAGE = """\
The model is act. Its inputs are obs, float32 [batch, observations], and legal, bool [batch, moves].
Its output is move, int64 [batch]."""
_OPERATORS = {
    "+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "<": "Less", "<=": "LessOrEqual", ">": "Greater",
    ">=": "GreaterOrEqual", "==": "Equal", "negate": "Neg", "select": "Where", "floor": "Floor",
}  # fmt: skip


class _Graph:
    """Tensors are known by their names. Unless said otherwise, their shape is (batch, some width)."""

    def __init__(self, onnx: Any):
        self.onnx = onnx
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, value: Any, kind: type = np.float32) -> str:
        self.constants.append(self.onnx.numpy_helper.from_array(np.array(value, kind), f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def apply(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"t{len(self.nodes)}"
        spare = [f"{name}_positions"] * (operator == "TopK")
        self.nodes.append(self.onnx.helper.make_node(operator, inputs, [name, *spare], **attributes))
        return name

    def pick(self, tensor: str, positions: Any) -> str:
        """Along the second axis, which a single position removes."""
        return self.apply("Gather", tensor, self.constant(positions, np.int64), axis=1)

    def widened(self, tensor: str) -> str:
        """With one more axis, of length 1."""
        return self.apply("Unsqueeze", tensor, self.constant([-1], np.int64))

    def call(self, function: Any, *arguments: str) -> str:
        return self._evaluate(Call(formula_of(function), arguments), {name: name for name in arguments})

    def _evaluate(self, expression: Expression, variables: dict[str, str]) -> str:
        if isinstance(expression, str):
            return variables[expression]
        if isinstance(expression, float):
            return self.constant(expression)
        operands = [self._evaluate(operand, variables) for operand in expression[1]]
        if isinstance(expression, Call):
            inner = dict(zip(expression.formula.parameters, operands, strict=True))
            for name, value in expression.formula.assignments:
                inner[name] = self._evaluate(value, inner)
            return self._evaluate(expression.formula.result, inner)
        if expression.operator == "!=":
            return self.apply("Not", self.apply("Equal", *operands))
        return self.apply(_OPERATORS[expression.operator], *operands)


def render(plan: Plan) -> bytes:
    onnx = import_extra("onnx", "onnx")
    graph, helper, kinds = _Graph(onnx), onnx.helper, onnx.TensorProto

    def port(name: str, kind: int, *widths: int) -> Any:
        return helper.make_tensor_value_info(name, kind, ["batch", *widths])

    if plan.on_board:
        _move(graph, plan)
        given, answer = port("legal", kinds.BOOL, plan.game.moves), port("move", kinds.INT64)
    else:
        _buttons(graph, plan)
        given, answer = port("noise", kinds.FLOAT), port("buttons", kinds.BOOL, plan.game.outputs)
    inputs = [port("obs", kinds.FLOAT, plan.game.inputs), given]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "act", inputs, [answer], graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="evoduel",
        producer_version=VERSION,
        doc_string="\n".join(plan.header(_BOARD_USAGE if plan.on_board else _REAL_TIME_USAGE)),
    )
    return bytes(model.SerializeToString())


def _move(graph: _Graph, plan: Plan) -> None:
    apply, constant = graph.apply, graph.constant
    # Even a legal move rated NaN or minus infinity must beat the illegal ones.
    ratings = graph.call(FOLDS["max"], constant(np.finfo(np.float32).min), _outputs(graph, plan, "obs"))
    apply("ArgMax", apply("Where", "legal", ratings, constant(-np.inf)), axis=1, keepdims=0, name="move")


def _buttons(graph: _Graph, plan: Plan) -> None:
    apply, constant, encoding = graph.apply, graph.constant, plan.encoding
    noise = graph.widened("noise")
    mirrored = apply("Less", graph.pick("obs", [encoding.mirror_on or 0]), constant(0))
    scales = np.array([(each.mirrored_scale, each.scale) for each in encoding.inputs], np.float32).T
    inputs = apply("Mul", "obs", apply("Where", mirrored, *map(constant, scales)))
    outputs = _outputs(graph, plan, apply("Concat", inputs, noise, axis=1) if plan.takes_noise else inputs)
    outputs = apply("Where", mirrored, graph.pick(outputs, encoding.mirrored_outputs), outputs)
    shifted = apply("Floor", apply("Mul", noise, constant(NOISE_STEPS / 2 ** np.arange(plan.game.outputs))))
    coins = apply("Mod", shifted, constant(2), fmod=1)
    chosen = apply("Where", apply("Less", noise, constant(plan.mistakes)), coins, outputs)
    apply("Greater", chosen, constant(0.5), name="buttons")


def _outputs(graph: _Graph, plan: Plan, inputs: str) -> str:
    network, topology = plan.network, plan.network.topology
    # A column of ones comes first, for the biases.
    values = graph.apply("Pad", inputs, graph.constant([0, 1, 0, 0], np.int64), graph.constant(1))
    for node, group in itertools.groupby(range(len(topology.nodes)), topology.nodes.__getitem__):
        layer = list(group)
        biases, weights = network.parameters[layer], np.array([network.weights(index) for index in layer]).T
        totals = _totals(graph, values, node, biases, weights)
        values = graph.apply("Concat", values, graph.call(ACTIVATIONS[node.activation], totals), axis=1)
    return graph.pick(values, [1 + position for position in topology.outputs])


def _totals(graph: _Graph, values: str, node: Node, biases: np.ndarray, weights: np.ndarray) -> str:
    """What a layer of like neurons gives to its activation. `weights` is (sources, neurons)."""
    apply, constant, count = graph.apply, graph.constant, len(node.sources)
    columns = [1 + source for source in node.sources]
    if node.aggregation == "sum" or not count:
        starts = biases + np.float32(node.gain) * (node.aggregation == "product")
        columns, weights = [0, *columns], np.vstack([starts, weights])
    terms = apply("Mul", graph.widened(graph.pick(values, columns)), constant(weights))  # (batch, terms, neurons)
    if node.aggregation in ("sum", "mean") or not count:
        combined = graph.pick(apply("CumSum", terms, constant(1, np.int64)), len(columns) - 1)
        if node.aggregation == "sum" or not count:
            return combined
        combined = apply("Div", combined, constant(count))
    elif node.aggregation == "median":
        ordered = apply("TopK", terms, constant([count], np.int64), axis=1, largest=0)
        combined = graph.pick(ordered, count // 2)
        if count % 2 == 0:
            combined = apply("Mul", apply("Add", graph.pick(ordered, count // 2 - 1), combined), constant(0.5))
    else:
        combined = graph.pick(terms, 0)
        for index in range(1, count):
            combined = graph.call(FOLDS[node.aggregation], combined, graph.pick(terms, index))
    return apply("Add", constant(biases), apply("Mul", constant(node.gain), combined))
