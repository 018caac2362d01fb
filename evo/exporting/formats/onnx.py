"""An ONNX model of the whole decision, for a batch of observations.

A matrix product may add in any order and fuse its multiplications, so the sums are a Mul and a CumSum instead.
"""

import itertools
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from evo.exporting import arithmetic
from evo.exporting.decision import Decision, decision_of, legality_of
from evo.exporting.expressions import (
    Assignment,
    Call,
    ConstantTable,
    Expression,
    Formula,
    Gathered,
    Item,
    Loop,
    Operation,
    Setting,
    Variable,
    leaves,
)
from evo.exporting.onnx_graph import Graph, Port
from evo.exporting.plan import ExportPlan

SUFFIXES = (".onnx",)
_OPSET = 15
_OPERATORS = {
    "+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "<": "Less", "<=": "LessOrEqual", ">": "Greater",
    ">=": "GreaterOrEqual", "==": "Equal", "negate": "Neg", "select": "Where", "floor": "Floor",
}  # fmt: skip

# By name: a tensor's name, a length or a position, or a table of constants with a column for each step of a group.
Scope = dict[str, Any]


def render(plan: ExportPlan) -> bytes:
    graph, timed = _DecisionGraph(), bool(plan.delay or plan.hold > 1)
    inputs = [Port("obs", np.float32, plan.observations)]
    scope: Scope = {"obs": "obs", "now": "obs", "noise": graph.widened("noise")}
    if plan.on_board:
        inputs += [Port("legal", np.bool_, plan.moves)]
        scope["now"] = graph.joined("obs", graph.cast("legal", np.float32))
        scope["noise"] = graph.optional_noise()
    inputs.append(Port("noise", np.float32))
    if len(plan.seats) > 1:
        inputs.append(Port("seat", np.int64))
        scope["seat"] = graph.widened(graph.cast("seat", np.float32))
    cells = plan.cells
    if state := cells + timed * (plan.controls + 1 + plan.delay * plan.observations):
        inputs.append(Port("memory", np.float32, state))
        scope["last"] = graph.padded("memory", plan.controls)
    if timed:
        decided, remembered = _with_timing(graph, plan, scope)
    else:
        decided = graph.run(decision_of(plan), scope)
        remembered = graph.pick(decided, range(plan.controls, plan.controls + cells)) if cells else ""
    answer = graph.run(legality_of(plan), scope | {"last": decided})
    if plan.on_board:
        outputs, answer = [Port("move", np.int64)], graph.pick(answer, 0)
    else:
        outputs = [Port("buttons", np.bool_ if plan.only_buttons else np.float32, plan.controls)]
    graph.cast(answer, outputs[0].type, name=outputs[0].name)
    if state:
        outputs.append(Port("next_memory", np.float32, state))
        graph.apply("Identity", remembered, name="next_memory")
    return graph.model(inputs, outputs, _OPSET, plan.header(_usage(plan, inputs, outputs)))


def _with_timing(graph: "_DecisionGraph", plan: ExportPlan, scope: Scope) -> tuple[str, str]:
    """Return the decision that holds in this step, and the next `memory`.

    That has the plan's cells, the held controls, the steps since the decision (0 at a match's start), and the
    last `delay` observations, oldest first.
    """
    cells, width = plan.cells, plan.observations
    at = cells + plan.controls
    age, zero = graph.pick("memory", [at]), graph.constant(0)
    is_first, past = graph.apply("Equal", age, zero), []
    if plan.delay:
        ring = graph.pick("memory", range(at + 1, at + 1 + plan.delay * width))
        ring = graph.apply("Where", is_first, graph.pick("obs", [*range(width)] * plan.delay), ring)
        scope = scope | {"obs": graph.pick(ring, range(width))}
        past = [graph.pick(graph.joined(ring, "obs"), range(width, (plan.delay + 1) * width))]
    is_due = graph.apply("Or", is_first, graph.apply("GreaterOrEqual", age, graph.constant(plan.hold)))
    held = graph.pick("memory", [*range(cells, at), *range(cells)])
    decided = graph.apply("Where", is_due, graph.run(decision_of(plan), scope), held)
    next_age = graph.apply("Add", graph.apply("Where", is_due, zero, age), graph.constant(1))
    kept = graph.pick(decided, [*range(plan.controls, at), *range(plan.controls)])
    return decided, graph.joined(kept, next_age, *past)


def _usage(plan: ExportPlan, inputs: list[Port], outputs: list[Port]) -> str:
    lines = [f"Inputs: {'; '.join(map(str, inputs))}.", f"Outputs: {'; '.join(map(str, outputs))}."]
    lines += ["Pad the shorter seat's obs with zeros."] * (len({len(seen) for seen, _ in plan.seats}) > 1)
    if len(outputs) > 1:
        lines += [
            "memory is zeros at a match's start, and then the last next_memory. It covers the delay and the hold."
        ]
    return "\n".join(lines)


def _groups(steps: list[Assignment]) -> Iterator[list[Assignment]]:
    """Split the steps into runs that one set of operators can compute side by side, such as a layer's neurons."""
    for _, alike in itertools.groupby(steps, lambda step: _outline(step.value)):
        group: dict[Variable, Assignment] = {}
        for step in alike:
            if any(isinstance(leaf, Variable) and leaf in group for leaf in leaves(step.value)):
                yield list(group.values())
                group = {}
            group[Variable(step.name)] = step
        yield list(group.values())


def _outline(expression: Expression) -> Hashable:
    """Return the expression without what may differ within a group."""
    match expression:
        case float() | Variable() | ConstantTable():
            return type(expression).__name__
        case Item(source):
            return Item, source
        case Operation(head, operands) | Call(head, operands):
            return head, *map(_outline, operands)
    return expression


class _DecisionGraph(Graph):
    """Unless said otherwise, a tensor's shape is (batch, steps of a group)."""

    def __init__(self) -> None:
        super().__init__()
        self._places: dict[Variable, tuple[str, int]] = {}  # a tensor and a column
        self._widths: dict[str, int] = {}

    def pick(self, tensor: str, positions: int | Sequence[int]) -> str:
        """Gather along the second axis, which a single position removes."""
        return self.apply("Gather", tensor, self.constant(positions, np.int64), axis=1)

    def widened(self, tensor: str) -> str:
        """Add a last axis, of length 1."""
        return self.apply("Unsqueeze", tensor, self.constant([-1], np.int64))

    def joined(self, *tensors: str) -> str:
        return self.apply("Concat", *tensors, axis=1)

    def zeros(self) -> str:
        """Return one column, with the batch's length."""
        return self.pick(self.padded("obs", 1), [0])

    def optional_noise(self) -> str:
        """An input that has a constant of its own name may be left out. The model then draws the noise itself."""
        self.constants["noise"] = np.array([-1], np.float32)
        given = self.apply("Add", self.widened("noise"), self.zeros())
        is_missing = self.apply("Less", given, self.constant(0))
        return self.apply("Where", is_missing, self.apply("RandomUniformLike", given), given)

    def run(self, decision: Decision, scope: Scope) -> str:
        """Return a decision's results, as columns."""
        for group in _groups(decision.steps):
            self.add(group, scope)
        return self.gather(decision.results.operands)

    def padded(self, tensor: str, columns: int, value: float = 0.0) -> str:
        """Put columns of `value` in front."""
        return self.apply("Pad", tensor, self.constant([0, columns, 0, 0], np.int64), self.constant(value))

    def gather(self, variables: Iterable[Variable]) -> str:
        places = [self._places[variable] for variable in variables]
        tensors = list(dict.fromkeys(tensor for tensor, _ in places))
        firsts = dict(zip(tensors, itertools.accumulate((self._widths[t] for t in tensors), initial=0), strict=False))
        joined = self.joined(*tensors) if tensors[1:] else tensors[0]
        columns = [firsts[tensor] + column for tensor, column in places]
        return joined if columns == list(range(sum(self._widths[t] for t in tensors))) else self.pick(joined, columns)

    def add(self, group: list[Assignment], scope: Scope) -> None:
        tensor = self._evaluate([step.value for step in group], scope)
        if all(isinstance(leaf, float) for leaf in leaves(group[0].value)):  # Constants have no batch axis.
            tensor = self.apply("Add", self.zeros(), tensor)
        self._widths[tensor] = len(group)
        self._places |= {Variable(step.name): (tensor, column) for column, step in enumerate(group)}

    def _evaluate(self, group: Sequence[Any], scope: Scope) -> Any:
        """`group` has an expression for each step, all with one outline."""
        match group[0]:
            case float():
                return self.constant(group)
            case int(count):
                return count
            case str(name):
                return scope[name]
            case Setting(_, value):
                return self.constant(value)
            case Variable():
                return self.gather(group)
            case Gathered(variables):
                return self.gather(variables)
            case ConstantTable():
                return np.array([table.numbers for table in group]).T
            case Item(source):
                rows = [scope.get(item.index, item.index) for item in group]
                is_tensor = isinstance(scope[source], str)
                return self.pick(scope[source], rows) if is_tensor else self.constant(scope[source][rows[0]])
        operands = [self._evaluate(column, scope) for column in zip(*(each.operands for each in group), strict=True)]
        match group[0]:
            case Call(formula):
                return self._call(formula, operands)
            case Operation("read"):
                return operands[0]
            case Operation("/", (1.0, _)):  # ONNX Runtime would turn 1 / a * b into b / a, which rounds differently.
                return self.apply("Div", self.constant(-1), self.apply("Neg", operands[1]))
            case Operation("!="):
                return self.apply("Not", self.apply("Equal", *operands))
        return self.apply(_OPERATORS[group[0].operator], *operands)

    def _call(self, formula: Formula, operands: list[Any]) -> str:
        if formula.function is arithmetic.weighted_sum:
            return self._weighted_sum(*operands)
        if formula.function is arithmetic.sorted_term:
            return self._sorted_term(*operands)
        scope = dict(zip(formula.parameters, operands, strict=True))
        self._run(formula.body, scope)
        return str(self._evaluate([formula.result], scope))

    def _run(self, statements: Iterable[Assignment | Loop], scope: Scope) -> None:
        for statement in statements:
            match statement:
                case Assignment(name, value):
                    scope[name] = self._evaluate([value], scope)
                case Loop(counter, start, stop, body):
                    for position in range(start, scope[stop]):
                        scope[counter] = position
                        self._run(body, scope)

    def _weighted_sum(self, start: str, values: str, weights: np.ndarray, count: int) -> str:
        """The start is the weight of one more value, which is 1."""
        rows = self.constant(np.vstack([self.constants[start], weights]))
        terms = self.apply("Mul", self.widened(self.padded(values, 1, 1.0)), rows)  # (batch, terms, steps)
        return self.pick(self.apply("CumSum", terms, self.constant(1, np.int64)), count)

    def _sorted_term(self, values: str, weights: np.ndarray, count: int, place: int) -> str:
        """An odd-even transposition sort, which leaves a NaN where it is, as the arena's sort does."""
        terms, positions = self.apply("Mul", self.widened(values), self.constant(weights)), np.arange(count)
        for turn in range(count):
            signs = 1 - 2 * ((positions + turn) % 2)  # 1 for the lower of a pair
            partners = self.pick(terms, (positions + signs).clip(0, count - 1).tolist())
            theirs, own = (self.apply("Mul", tensor, self.constant(signs[:, None])) for tensor in (partners, terms))
            terms = self.apply("Where", self.apply("Less", theirs, own), partners, terms)
        return self.pick(terms, place)
