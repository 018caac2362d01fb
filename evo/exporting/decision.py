"""One decision of a player as a list of steps. This is "How a network decides" of docs/formats.md, for every format.

A decision reads `obs`, which may be delayed, `now`, whose mask of legal controls counts, `noise`, `seat`, and `last`,
the results of the decision before. Its results are a number for each control, and then the plan's `cells`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from evo.exporting import arithmetic
from evo.exporting.expressions import (
    Assignment,
    ConstantTable,
    Expression,
    Gathered,
    Item,
    Variable,
    apply,
    leaves,
    select,
)
from evo.exporting.formulas import call
from evo.exporting.plan import ExportPlan
from evo.nets import functions
from evo.players.handicap import lapse_steps
from sims.controls import THRESHOLD, Kind
from sims.draws import DRAW_INCREMENT, DRAW_MULTIPLIER, NOISE_STEPS
from sims.encoding import Head, Input

_FOLDS = {
    "product": arithmetic.weighted_product, "max": arithmetic.weighted_max, "min": arithmetic.weighted_min,
    "maxabs": arithmetic.weighted_maxabs,
}  # fmt: skip
_CAN_OVERFLOW = {"product", "neat_square", "neat_cube", "neat_exp", "neat_inv"}


class Decision(NamedTuple):
    steps: list[Assignment]
    results: Gathered


def decision_of(plan: ExportPlan, *, doubles: bool = False) -> Decision:
    """With `doubles`, it has the further steps that a language without float32 needs."""
    builder = _Builder(plan, doubles)
    return _pruned(builder.decide(), builder.steps)


def legality_of(plan: ExportPlan) -> Decision:
    """Return the steps from `last`, a decision that may have been held, to controls that the mask of `now` allows."""
    builder = _Builder(plan, doubles=False)
    return _pruned(builder.keep_legal(), builder.steps)


def _pruned(results: list[Variable], all_steps: list[Assignment]) -> Decision:
    """Leave out the variables that nothing reads, as compilers warn of them."""
    needed, steps = set(results), []
    for step in reversed(all_steps):
        if Variable(step.name) in needed:
            needed.update(leaf for leaf in leaves(step.value) if isinstance(leaf, Variable))
            steps.append(step)
    return Decision(steps[::-1], Gathered(tuple(results)))


class _Builder:
    def __init__(self, plan: ExportPlan, doubles: bool):
        self.plan, self.doubles = plan, doubles
        self.steps: list[Assignment] = []

    def let(self, name: str, value: Expression, remark: str = "") -> Variable:
        self.steps.append(Assignment(name, value, remark))
        return Variable(name)

    def let_each(self, name: str, values: Sequence[Expression], remarks: Sequence[str] = ()) -> list[Variable]:
        return [self.let(f"{name}{at}", value, "".join(remarks[at : at + 1])) for at, value in enumerate(values)]

    def decide(self) -> list[Variable]:
        plan, encoding, topology = self.plan, self.plan.game.encoding, self.plan.network.topology
        given = apply("read", "noise")
        noise = self.let("chance", call(arithmetic.to_24_bits, given) if self.doubles else given)
        mirrored = self.let("mirrored", apply("<", self.observed(encoding.mirror_on or 0), 0.0))
        inputs = [_for_seat(each.seat, self.input(each, mirrored)) for each in encoding.inputs]
        inputs += [noise] * topology.takes_noise(plan.game)
        inputs += [Item("last", plan.controls + cell) for cell in range(topology.memory)]
        fed = self.let_each("v", inputs, encoding.input_names)
        outputs = self.network(fed)
        actions, updates = outputs[: topology.actions], outputs[topology.actions :]
        cells = zip(fed[len(fed) - topology.memory :], updates, updates[topology.memory :], strict=False)
        memory = self.let_each("memory", [call(functions.gated_update, *cell) for cell in cells])
        actions = self.actions(actions, noise, mirrored)
        controls = self.controls("control", lambda head: self.control(head, actions))
        if plan.has_lapses:
            before = Item("last", plan.controls + topology.memory)
            begins = apply("<", apply("-", 1.0, noise), self.handicap("lapses"))
            steps = select(apply(">", before, 0.0), before, select(begins, float(lapse_steps(plan.game)), 0.0))
            lapse = self.let("lapse", steps)
            controls = self.let_each("alert", [select(apply(">", lapse, 0.0), 0.0, each) for each in controls])
            memory.append(
                self.let("lapse_left", call(arithmetic.larger, 0.0, apply("-", lapse, self.handicap("hold"))))
            )
        if plan.levels:
            memory.append(self.let("above", Item("last", plan.controls + plan.cells - 1)))
        return [*controls, *memory]

    def handicap(self, name: str) -> Expression:
        """Return a handicap's setting, or its value at the agent's level."""
        plan = self.plan
        if not plan.levels:
            return float(plan.hold) if name == "hold" else apply("read", plan.settings[name.upper()])
        level = apply("+", Item("last", plan.controls + plan.cells - 1), float(plan.level))
        values = tuple(float(np.float32(getattr(each, name))) for each in plan.levels)
        return self.let(f"level_{name}", call(arithmetic.at_level, level, ConstantTable(values), len(values)))

    def keep_legal(self) -> list[Variable]:
        return self.controls("allowed", self.allowed)

    def observed(self, position: int, seat: int | None = None) -> Expression:
        """A delayed player sees the old observation with the current mask."""
        heads = (head for head in self.plan.game.encoding.heads if head.seat == seat)
        is_mask = any(head.legal is not None and 0 <= position - head.legal < head.size for head in heads)
        return apply("read", Item("now" if is_mask else "obs", position))

    def input(self, each: Input, mirrored: Variable) -> Expression:
        scale = select(mirrored, each.mirrored_scale, each.scale)
        if each.source is None:
            return scale
        seen = self.observed(each.source, each.seat)
        if each.member is not None:
            return select(apply("==", seen, float(each.member)), scale, 0.0)
        return seen if scale == 1 else apply("*", seen, scale)

    def network(self, inputs: list[Variable]) -> list[Variable]:
        """Add a step for each neuron, and return the outputs."""
        topology, values = self.plan.network.topology, list(inputs)
        gathered: dict[tuple[int, ...], Gathered] = {}
        used = {name for node in topology.nodes for name in (node.activation, node.aggregation)}
        for index, node in enumerate(topology.nodes):
            if node.sources not in gathered:
                gathered[node.sources] = Gathered(tuple(values[source] for source in node.sources))
            value = call(functions.ACTIVATIONS[node.activation], self.total(index, gathered[node.sources]))
            if self.doubles and used & _CAN_OVERFLOW:
                value = call(arithmetic.overflowed, value)
            values.append(self.let(f"v{len(values)}", value))
        return [values[position] for position in topology.outputs]

    def total(self, index: int, sources: Gathered) -> Expression:
        """Return what a neuron gives to its activation."""
        network = self.plan.network
        node, bias, count = network.topology.nodes[index], float(network.bias(index)), len(sources.operands)
        if not count:
            return float(np.float32(bias) + np.float32(node.gain) * (node.aggregation == "product"))
        terms = sources, ConstantTable(tuple(network.weights(index).tolist())), count
        combined: Expression
        if node.aggregation == "sum":
            return call(arithmetic.weighted_sum, bias, *terms)
        if node.aggregation == "mean":
            combined = apply("/", call(arithmetic.weighted_sum, 0.0, *terms), float(count))
        elif node.aggregation == "median":
            low, high = (call(arithmetic.sorted_term, *terms, place) for place in ((count - 1) // 2, count // 2))
            combined = low if count % 2 else apply("*", apply("+", low, high), 0.5)
        else:
            combined = call(_FOLDS[node.aggregation], *terms)
        return apply("+", bias, apply("*", float(np.float32(node.gain)), combined))

    def actions(self, outputs: list[Variable], noise: Variable, mirrored: Variable) -> list[Variable]:
        """Return the outputs after the draws and the mirror, or a mistake's in their place."""
        encoding = self.plan.game.encoding
        heads = [head for head in encoding.heads for _ in range(head.size)]
        bits = self.let("bits", apply("floor", apply("*", noise, float(NOISE_STEPS))))
        units = self.let_each("unit", [call(arithmetic.uniform_draw, bits, *jump) for jump in _jumps(len(heads))])
        if temperatures := self.plan.network.topology.temperatures:
            drawn, factor = [], self.handicap("temperature")
            for output, head, unit, temperature in zip(outputs, heads, units, temperatures, strict=True):
                scale = apply("*", float(np.float32(temperature)), factor)
                shape = functions.gumbel_noise if head.kind is Kind.CHOICE else functions.logistic_noise
                drawn.append(apply("+", output, apply("*", scale, call(shape, unit))))
            outputs = self.let_each("drawn", drawn)
        mistake, actions = self.let("mistake", apply("<", noise, self.handicap("mistakes"))), []
        for at, (head, unit) in enumerate(zip(heads, units, strict=True)):
            twin: Expression = outputs[encoding.mirrored_outputs[at]]
            twin = apply("negate", twin) if encoding.mirrored_signs[at] < 0 else twin
            coin = call(arithmetic.random_button, bits, 2.0**head.control)
            random = coin if head.kind is Kind.BUTTON else apply("-", apply("*", unit, 2.0), 1.0)
            actions.append(select(mistake, random, select(mirrored, twin, outputs[at])))
        return self.let_each("action", actions, encoding.output_names)

    def controls(self, name: str, value_of: Callable[[Head], Expression]) -> list[Variable]:
        controls: list[Expression] = [0.0] * self.plan.controls
        for head in self.plan.game.encoding.heads:
            controls[head.control] = _for_seat(head.seat, value_of(head), controls[head.control])
        return self.let_each(name, controls)

    def control(self, head: Head, actions: list[Variable]) -> Expression:
        own = actions[head.first : head.first + head.size]
        if head.kind is Kind.BUTTON:
            return select(apply(">", own[0], THRESHOLD), 1.0, 0.0)
        if head.kind is Kind.AXIS:
            return call(functions.axis, own[0])
        legal = ConstantTable((1.0,) * head.size) if head.legal is None else self.flags("legal", head, head.legal)
        return call(arithmetic.larger, 0.0, call(arithmetic.best_legal, Gathered(tuple(own)), legal, head.size))

    def allowed(self, head: Head) -> Expression:
        """A forbidden button is released, and a forbidden member gives way to the first legal one."""
        held = Item("last", head.control)
        if head.legal is None:
            return held
        if head.kind is Kind.BUTTON:
            return select(apply("==", self.observed(head.legal, head.seat), 0.0), 0.0, held)
        member = call(arithmetic.legal_member, held, self.flags("flag", head, head.legal), head.size)
        return member if self.plan.on_board else call(arithmetic.larger, 0.0, member)

    def flags(self, name: str, head: Head, first: int) -> Gathered:
        flags = [_for_seat(head.seat, self.observed(first + member, head.seat)) for member in range(head.size)]
        return Gathered(tuple(self.let(f"{name}{at}", flag) for at, flag in enumerate(flags, head.first)))


def _for_seat(seat: int | None, value: Expression, otherwise: Expression = 0.0) -> Expression:
    """The other seat's `obs` may be shorter, so `value` must not be evaluated there."""
    return value if seat is None else select(apply("==", "seat", float(seat)), value, otherwise)


def _jumps(count: int) -> list[tuple[float, float]]:
    """Return the multiplier and the increment that take the generator to each of its next draws at once."""
    multiplier, increment, jumps = 1, 0, []
    for _ in range(count):
        multiplier = multiplier * DRAW_MULTIPLIER % NOISE_STEPS
        increment = (increment * DRAW_MULTIPLIER + DRAW_INCREMENT) % NOISE_STEPS
        jumps.append((float(multiplier), float(increment)))
    return jumps
