"""What the formats that are source code share. A language is a subclass that fills in the templates."""

import math
import textwrap
from collections.abc import Iterable
from string import Template
from typing import Any, ClassVar, NamedTuple

import numpy as np

from evo.exporting.formulas import ARITHMETIC, FOLDS, Call, Expression, Formula, Operation, formula_of, is_condition
from evo.exporting.plan import Plan
from evo.nets.functions import ACTIVATIONS


class Entry(NamedTuple):
    """The templates that differ between real-time games and board games."""

    usage: str  # an example for the header
    settings: str  # the constants at the top
    act: str  # what the user calls


class Source:
    """Writes one file. In the templates, `v` holds the inputs and then the neurons."""

    COMMENT = "// "
    PREFIX = ""  # of every function and table, where the language has no modules
    VALUE = "v[$index]"
    ROUNDED = "$value"  # a value rounded to float32, where the language computes in more bits
    SELECT = "$condition ? $then : $otherwise"
    ASSIGN = "$name = $value;"
    TERMS = "v, $sources, $weights"  # the arguments through which an aggregation gets its terms
    INDENT = ""  # of the definitions within the file

    REAL_TIME: ClassVar[Entry]
    BOARD: ClassVar[Entry]
    INFINITY: ClassVar[str]
    NAN: ClassVar[str]
    PARAMETER: ClassVar[str]  # $name
    DECLARE: ClassVar[str]  # $kind (float or bool), $name, $value
    FUNCTION: ClassVar[str]  # $name, $parameters, $body, $result
    TABLE: ClassVar[str]  # $kind (float or int), $name, $items
    HELPERS: ClassVar[dict[str, str]]  # $name: "floor", "sum", "median", and "fold" with $combine
    OUTPUTS: ClassVar[str]  # $body, $results: the function that runs the network
    FILE: ClassVar[str]  # $header, $settings, $definitions, $act

    def __init__(self, plan: Plan):
        self.plan = plan
        self._functions: dict[str, str] = {}  # callees first
        self._tables: list[str] = []
        self._body: list[str] = []
        self._source_tables: dict[tuple[int, ...], str] = {}

    def render(self) -> bytes:
        network = self._outputs()
        definitions = self.joined(filter(None, [*self._functions.values(), "\n".join(self._tables), network]))
        fields = self.fields(definitions)
        usage, settings, act = (fill(part, **fields) for part in (self.BOARD if self.plan.on_board else self.REAL_TIME))
        header = "\n".join(f"{self.COMMENT}{line}".rstrip() for line in self.plan.header(usage))
        parts = {"settings": settings, "definitions": definitions, "act": act}
        indented = {name: textwrap.indent(part, self.INDENT) for name, part in parts.items()}
        return fill(self.FILE, header=header, **indented, **fields).encode()

    def fields(self, definitions: str) -> dict[str, Any]:
        """What FILE and the entries may name."""
        plan = self.plan
        sizes = {"observations": plan.game.inputs, "answers": len(plan.answers)}
        return sizes | {"delay": plan.delay, "mistakes": self.number(plan.mistakes)}

    def joined(self, definitions: Iterable[str]) -> str:
        return "\n\n".join(definitions)

    def literal(self, value: float) -> str:
        """A finite float32 in a table of floats."""
        shortest = str(np.float32(value))
        return shortest if np.float32(float(shortest)) == np.float32(value) else f"{np.float32(value):.9g}"

    def number(self, value: float) -> str:
        """A float32 in an expression."""
        if not math.isfinite(value):
            return self.NAN if math.isnan(value) else "-" * (value < 0) + self.INFINITY
        text = self.literal(value)
        exact = text.endswith("f") or float(text) == float(np.float32(value))
        return text if exact else fill(self.ROUNDED, value=text)

    def table(self, kind: str, name: str, items: list[str]) -> str:
        """Define a constant list, and return its name."""
        lines = textwrap.wrap(", ".join(items) + ",", 108, break_on_hyphens=False)
        short = len(lines) == 1 and len(lines[0]) < 76
        text = lines[0].rstrip(",") if short else "\n" + textwrap.indent("\n".join(lines), "    ") + "\n"
        self._tables.append(fill(self.TABLE, kind=kind, name=self.PREFIX.upper() + name, items=text))
        return self.PREFIX.upper() + name

    def sources(self, name: str, sources: tuple[int, ...]) -> str:
        """Define which values a neuron reads, and return the name of that."""
        return self.table("int", name.upper(), [str(source) for source in sources])

    def results(self, expressions: list[str]) -> str:
        return ",\n".join(expressions) + ","

    def expression(self, expression: Expression, nested: bool = False) -> str:
        if isinstance(expression, str):
            return expression
        if isinstance(expression, float):
            return self.number(expression)
        if isinstance(expression, Call):
            return f"{self._define(expression.formula)}({', '.join(map(self.expression, expression.arguments))})"
        operator, operands = expression
        if operator == "floor":
            return f"{self._helper('floor', 'round_down')}({self.expression(operands[0])})"
        parts = [self.expression(operand, nested=not is_condition(operand)) for operand in operands]
        if operator == "select":
            text = fill(self.SELECT, condition=parts[0], then=parts[1], otherwise=parts[2])
        else:
            text = f"-{parts[0]}" if operator == "negate" else f" {operator} ".join(parts)
        if operator in ARITHMETIC.values() and self.ROUNDED != Source.ROUNDED:
            return fill(self.ROUNDED, value=text)
        return f"({text})" if nested else text

    def _define(self, formula: Formula) -> str:
        name = self.PREFIX + formula.name
        if name not in self._functions:
            declared, body = set(formula.parameters), ""
            for variable, value in formula.assignments:
                template = self.ASSIGN if variable in declared else self.DECLARE
                kind = "bool" if is_condition(value) else "float"
                body += f"    {fill(template, kind=kind, name=variable, value=self.expression(value))}\n"
                declared.add(variable)
            parameters = ", ".join(fill(self.PARAMETER, name=parameter) for parameter in formula.parameters)
            result = self.expression(formula.result)
            self._functions[name] = fill(self.FUNCTION, name=name, parameters=parameters, body=body, result=result)
        return name

    def _helper(self, kind: str, name: str, **fields: str) -> str:
        self._functions.setdefault(self.PREFIX + name, fill(self.HELPERS[kind], name=self.PREFIX + name, **fields))
        return self.PREFIX + name

    def _outputs(self) -> str:
        plan, encoding, topology = self.plan, self.plan.encoding, self.plan.network.topology

        def seen(index: int) -> str:
            return fill(self.ROUNDED, value=f"obs[{index}]")

        def either(mirrored: Expression, straight: Expression) -> Expression:
            return straight if mirrored == straight else Operation("select", ("mirrored", mirrored, straight))

        scales = [either(each.mirrored_scale, each.scale) for each in encoding.inputs]
        outputs = [self.value(position) for position in topology.outputs]
        results = [
            either(outputs[twin], output) for twin, output in zip(encoding.mirrored_outputs, outputs, strict=True)
        ]
        if any(isinstance(choice, Operation) for choice in (*scales, *results)):
            self._body.append(fill(self.DECLARE, kind="bool", name="mirrored", value=f"{seen(encoding.mirror_on)} < 0"))
        for index, (scale, name) in enumerate(zip(scales, plan.observations, strict=True)):
            self._assign(index, seen(index) if scale == 1 else Operation("*", (seen(index), scale)), name)
        if plan.takes_noise:
            self._assign(plan.game.inputs, fill(self.ROUNDED, value="noise"))
        for index, node in enumerate(topology.nodes):
            self._assign(topology.inputs + index, Call(formula_of(ACTIVATIONS[node.activation]), (self._total(index),)))
        return fill(
            self.OUTPUTS,
            values=topology.values,
            body=textwrap.indent("\n".join(self._body), "    "),
            results=textwrap.indent(self.results([self.expression(result) for result in results]), "        "),
        )

    def value(self, position: int) -> str:
        return fill(self.VALUE, index=position)

    def _assign(self, position: int, value: Expression, remark: str = "") -> None:
        line = fill(self.ASSIGN, name=self.value(position), value=self.expression(value))
        self._body.append(f"{line}  {self.COMMENT or '# '}{remark}" if remark else line)

    def _total(self, index: int) -> Expression:
        """What a neuron gives to its activation."""
        network = self.plan.network
        node, bias = network.topology.nodes[index], float(network.bias(index))
        if not node.sources:
            return float(np.float32(bias) + np.float32(node.gain) * (node.aggregation == "product"))
        if node.sources not in self._source_tables:
            self._source_tables[node.sources] = self.sources(f"sources_{len(self._source_tables)}", node.sources)
        literals = [self.literal(weight) for weight in network.weights(index).tolist()]
        weights = self.table("float", f"WEIGHTS_{network.topology.inputs + index}", literals)
        terms = fill(self.TERMS, sources=self._source_tables[node.sources], weights=weights, count=len(literals))
        combined: Expression
        if node.aggregation in ("sum", "mean"):
            start = self.number(bias if node.aggregation == "sum" else 0.0)
            combined = f"{self._helper('sum', 'weighted_sum')}({start}, {terms})"
            if node.aggregation == "sum":
                return combined
            combined = Operation("/", (combined, float(len(literals))))
        elif node.aggregation == "median":
            combined = f"{self._helper('median', 'weighted_median')}({terms})"
        else:
            combine = self._define(formula_of(FOLDS[node.aggregation]))
            combined = f"{self._helper('fold', f'weighted_{node.aggregation}', combine=combine)}({terms})"
        return Operation("+", (bias, Operation("*", (float(np.float32(node.gain)), combined))))


def fill(template: str, /, **fields: Any) -> str:
    return Template(template).substitute(fields)
