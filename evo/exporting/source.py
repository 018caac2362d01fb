"""Prints a decision as source code. A language is a subclass that fills in the templates."""

import math
import textwrap
from collections.abc import Callable, Iterable
from string import Template
from typing import ClassVar, NamedTuple, assert_never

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
    Type,
    Variable,
    is_condition,
)
from evo.exporting.formulas import formula_of
from evo.exporting.plan import ExportPlan, harmless
from sims.controls import Controls, Kind
from sims.float32 import elementary

# Where the last bit is lost anyway, a language's own functions are quicker.
_IN_DOUBLES: dict[object, Callable[..., float]] = {
    elementary.exp: arithmetic.held_exp,
    elementary.log: arithmetic.held_log,
}
_PARAMETER_TYPES: dict[str, Type] = {"noise": "float", "seat": "int"}
_LEVELS_USAGE = """

This file holds ten levels, from 1 for a beginner to 10, full strength. The calls above play level $level.
agent_at(level) gives a new agent of the nearest whole level, for one match. After it, next_level(level, score, share)
gives the next match's level, where score is the person's: 1 for a win, 0.5 for a draw and 0 for a loss. Over time the
person then wins about that share of the matches, such as 0.5. Keep the level as it is given, with its fraction."""

# With two moves, [0, 1] could be either form, so there it stays a list of moves.
MASK_REMARK = "It may also have a flag for each move: a bool, or 0 or 1 in a game of more than two moves."


class BoardCall(NamedTuple):
    """The templates with which `act` takes a board's legal moves, as a list beside `obs`."""

    parameters: str  # in place of PARAMETERS
    prepare: str  # lines that put a flag for each move after `obs`, and draw `noise` if it was left out
    remark: str  # for the header: what `legal` is


class SourceWriter:
    """Writes one file. The defaults suit a language with C's syntax."""

    DOUBLES = False  # whether it has no way to round to float32
    FIRST = 0  # the first position in a list
    COMMENT = "// "
    INDENT = ""  # of the definitions within the file
    GAP = "\n\n"  # between two definitions

    # How each kind of name is spelt.
    FUNCTION_NAME = "$name"
    TABLE_NAME = "$name"
    SETTING_NAME = "$name"
    VARIABLE = "$name"  # a step of the decision
    LOCAL = "$name"  # a parameter, or a variable of a formula

    TYPES: ClassVar[dict[Type, str]] = {}
    OPERATORS: ClassVar[dict[str, str]]  # $a, $b, $c: "floor", "exp" and "log", and any that differ from _OPERATORS
    ANSWERS: ClassVar[dict[Kind, str]] = {}  # $a: a control's number as the caller gets it, where lists mix types
    INFINITY: ClassVar[str]
    NAN: ClassVar[str]
    LIST = "[$items]"

    PARAMETER = "$name"  # also $type
    PARAMETERS = "obs, noise"  # of `act`
    SEAT = ", seat"  # the further parameter where the seats differ
    CHECK_SEAT = ""  # a line that refuses any but 0 and 1
    ASSIGN = "$name = $value;"
    DECLARE: ClassVar[str]  # $type, $name, $value
    STEP = ""  # likewise, for a step of the decision, if that is not DECLARE
    GATHER = ""  # likewise, for a list of variables, if that is not STEP
    TABLE: ClassVar[str]  # $name, $value
    SETTING: ClassVar[str]  # $type, $name, $value
    LOOP: ClassVar[str]  # $counter, $start, $stop, $body
    FUNCTION: ClassVar[str]  # $name, $parameters, $body, $result
    DECIDE = ""  # likewise, for a function that returns a list, if that is not FUNCTION
    BOARD: ClassVar[BoardCall]
    USAGE: ClassVar[str]  # an example for the header
    ACT: ClassVar[str]  # what the user calls
    LEVELS: ClassVar[str]  # follows ACT: `agent_at` and `next_level`, as _LEVELS_USAGE explains them
    LEVELS_USAGE = _LEVELS_USAGE
    FILE: ClassVar[str]  # $header, $settings, $definitions, $act

    _OPERATORS: ClassVar = {"select": "($a ? $b : $c)", "negate": "(-$a)", "read": "$a"}

    def __init__(self, plan: ExportPlan):
        self.plan = plan
        self.functions: dict[str, str] = {}  # by name, callees first
        self.lines: list[str] = []  # of the function that is being written
        self._tables: dict[tuple[str, ...], str] = {}  # their names, by their items
        self._gathered: dict[tuple[str, ...], str] = {}

    def render(self) -> bytes:
        plan = self.plan
        decide = self._steps("decide", decision_of(plan, doubles=self.DOUBLES), "obs", "now", "noise", "seat", "last")
        keep_legal, fields = self._steps("keep_legal", legality_of(plan), "now", "seat", "last"), self.fields()
        tables = [self.fill(self.TABLE, name=name, value=self._list(items)) for items, name in self._tables.items()]
        definitions = filter(None, [*self.functions.values(), "\n".join(tables), decide, keep_legal])
        usage = self.fill(self.USAGE, **fields) + f"\n\n{self.BOARD.remark}" * plan.on_board
        usage += self.fill(self.LEVELS_USAGE, **fields) * bool(plan.levels)
        act = self.fill(self.ACT + (self.GAP + self.LEVELS) * bool(plan.levels), **fields)
        parts = {
            "settings": "\n".join(map(self.setting, plan.settings.values())),
            "definitions": textwrap.indent(self.GAP.join(definitions), self.INDENT),
            "header": "\n".join(f"{self.COMMENT}{line}".rstrip() for line in plan.header(usage)),
        }
        return self.fill(self.FILE, act=act, **parts, **fields).encode()

    def fill(self, template: str, /, **fields: object) -> str:
        return Template(template).substitute(fields)

    def fields(self) -> dict[str, object]:
        """Return what FILE, USAGE and ACT may name."""
        plan, differ = self.plan, len(self.plan.seats) > 1
        size, prepare = plan.controls + plan.cells, self.fill(self.BOARD.prepare) * plan.on_board
        return {
            "results": size,  # how many a decision has
            "level": plan.level,
            "level_cell": size - 1 + self.FIRST,
            "delays": ", ".join(str(each.delay) for each in plan.levels),
            "holds": ", ".join(str(each.hold) for each in plan.levels),
            "start": self.table([self.literal(0.0)] * size, "START"),  # `last`, at first
            "parameters": self.BOARD.parameters if plan.on_board else self.PARAMETERS + self.SEAT * differ,
            "arguments": "obs, legal, noise" if plan.on_board else "obs, noise" + ", seat" * differ,
            "buttons": "move" if plan.on_board else "buttons",
            **{f"prepare{depth}": textwrap.indent(prepare, "    " * depth) for depth in (1, 2, 3)},
            "seat": self.fill(self.LOCAL, name="seat") if differ else "0",
            "check_seat": f"    {self.CHECK_SEAT}\n" * differ,
            "answer": self.by_seat([self._answer(controls) for _, controls in plan.seats]) if self.ANSWERS else "",
        }

    def by_seat(self, texts: list[str]) -> str:
        """Return an expression that picks the seat's own."""
        if len(set(texts)) < 2:
            return "".join(texts[:1])
        return self._operator("select", f"{self.fill(self.LOCAL, name='seat')} == 0", *texts)

    def setting(self, setting: Setting) -> str:
        whole = isinstance(setting.value, int)
        value = setting.value if whole else self.literal(setting.value)
        line = self.fill(self.SETTING, type="int" if whole else "float", name=self.expression(setting), value=value)
        return self.remarked(line, setting.remark)

    def remarked(self, line: str, remark: str) -> str:
        return f"{line}  {self.COMMENT or '# '}{harmless(remark)}" if remark else line

    def literal(self, value: float) -> str:
        """Return a finite float32 in the fewest digits that give it back."""
        if value.is_integer() and abs(value) <= 2**32:
            return f"{value:.1f}"
        shortest = str(np.float32(value))
        return shortest if np.float32(float(shortest)) == np.float32(value) else f"{np.float32(value):.9g}"

    def number(self, value: float) -> str:
        """Return a float32 for an expression."""
        if not math.isfinite(value):
            return self.NAN if math.isnan(value) else "-" * (value < 0) + self.INFINITY
        text = self.literal(value)
        return text if self.DOUBLES or text.endswith("f") or float(text) == value else self._operator("read", text)

    def expression(self, expression: Expression) -> str:
        match expression:
            case float():
                return self.number(expression)
            case int():
                return str(expression)
            case str():
                return self.fill(self.LOCAL, name=expression)
            case Variable(name):
                return self.fill(self.VARIABLE, name=name)
            case Setting(name):
                return self.fill(self.SETTING_NAME, name=name, Name=name.title())
            case Item(source, index):
                position = index + self.FIRST if isinstance(index, int) else index
                return f"{self.expression(source)}[{self.expression(position)}]"
            case ConstantTable(numbers):
                return self.table(map(self.literal, numbers))
            case Gathered(variables):
                return self.gather(map(self.expression, variables))
            case Operation(operator, operands):
                return self._operator(operator, *map(self.expression, operands))
            case Call(formula, operands):
                return f"{self.define(formula)}({', '.join(map(self.bare, operands))})"
            case _:
                assert_never(expression)

    def bare(self, expression: Expression) -> str:
        """Return an expression that stands alone, and so needs no parentheses around it."""
        text = self.expression(expression)
        if isinstance(expression, Operation) and self._template(expression.operator)[:2] in ("($", "(-"):
            return text[1:-1]
        return text

    def define(self, formula: Formula) -> str:
        """Write a formula as a function, once, and return its name."""
        if self.DOUBLES and formula.function in _IN_DOUBLES:
            formula = formula_of(_IN_DOUBLES[formula.function])
        name = self.fill(self.FUNCTION_NAME, name=formula.name)
        if name not in self.functions:
            body = self._block(formula.body, set(formula.parameters))
            self.functions[name] = self._function(
                self.FUNCTION, name, formula.parameters, body, self.bare(formula.result)
            )
        return name

    def step(self, name: str, value: str, kind: Type = "float", remark: str = "") -> str:
        """Add a line to the decision, and return how its variable is spelt."""
        name, template = self.expression(Variable(name)), self.GATHER * (kind == "list") or self.STEP or self.DECLARE
        self.lines.append(self.remarked(self.fill(template, type=self.TYPES.get(kind), name=name, value=value), remark))
        return name

    def table(self, constants: Iterable[str], name: str = "") -> str:
        """Write a list of constants, once, and return its name."""
        name = self.fill(self.TABLE_NAME, name=name or f"WEIGHTS_{len(self._tables)}")
        return self._tables.setdefault(tuple(constants), name)

    def gather(self, variables: Iterable[str]) -> str:
        """Add a list to the decision, once, and return its name."""
        if (items := tuple(variables)) not in self._gathered:
            self._gathered[items] = self.step(f"values{len(self._gathered)}", self._list(items), "list")
        return self._gathered[items]

    def opening(self, parameters: Iterable[str]) -> list[str]:
        """Return the first lines of `decide` or `keep_legal`."""
        return []

    def _steps(self, name: str, decision: Decision, *parameters: str) -> str:
        """Return a function that works through the steps, and returns the list of results."""
        self.lines, self._gathered = self.opening(parameters), {}
        for variable, value, remark in decision.steps:
            self.step(variable, self.bare(value), _type_of(value), remark)
        types = {each: _PARAMETER_TYPES.get(each, "list") for each in parameters}
        result = _indented(self._list(map(self.expression, decision.results.operands))).lstrip()
        name = self.fill(self.FUNCTION_NAME, name=name)
        return self._function(self.DECIDE or self.FUNCTION, name, types, self.lines, result)

    def _function(self, template: str, name: str, parameters: dict[str, Type], body: list[str], result: str) -> str:
        declared = ", ".join(
            self.fill(self.PARAMETER, type=self.TYPES.get(kind), name=self.expression(each))
            for each, kind in parameters.items()
        )
        lines = "".join(f"{_indented(line)}\n" for line in body)
        return self.fill(template, name=name, parameters=declared, body=lines, result=result)

    def _block(self, statements: Iterable[Assignment | Loop], declared: set[str]) -> list[str]:
        lines = []
        for statement in statements:
            match statement:
                case Loop(counter, start, stop, body):
                    inner = _indented("\n".join(self._block(body, set(declared))))
                    counter, stop = self.expression(counter), self.expression(stop)
                    lines.append(self.fill(self.LOOP, counter=counter, start=start + self.FIRST, stop=stop, body=inner))
                case Assignment(name, value):
                    template, kind = self.ASSIGN if name in declared else self.DECLARE, self.TYPES.get(_type_of(value))
                    lines.append(self.fill(template, type=kind, name=self.expression(name), value=self.bare(value)))
                    declared.add(name)
        return lines

    def _template(self, operator: str) -> str:
        return self.OPERATORS.get(operator) or self._OPERATORS.get(operator) or f"($a {operator} $b)"

    def _operator(self, operator: str, *operands: str) -> str:
        return self.fill(self._template(operator), **dict(zip("abc", operands, strict=False)))

    def _list(self, items: Iterable[str]) -> str:
        lines = textwrap.wrap(", ".join(items), 108, break_on_hyphens=False, break_long_words=False)
        short = len(lines) == 1 and len(lines[0]) < 76
        return self.fill(self.LIST, items=lines[0] if short else "\n" + _indented("\n".join(lines)))

    def _answer(self, controls: Controls) -> str:
        numbers = (self.expression(Item("numbers", at)) for at in range(len(controls)))
        items = (self.fill(self.ANSWERS[each.kind], a=a) for each, a in zip(controls.fields, numbers, strict=True))
        return next(items) if self.plan.on_board else self.fill(self.LIST, items=", ".join(items))


def _type_of(value: Expression) -> Type:
    return "bool" if is_condition(value) else "float"


def _indented(text: str) -> str:
    return textwrap.indent(text, "    ")
