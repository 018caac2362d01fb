"""What lowering holds in place of a value, and of a function call under way."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FunctionType, GeneratorType
from typing import NamedTuple

from evo.compiler.read import Function
from evo.compiler.types import Atom, Record, Shape, Type

UNKNOWN = object()


class Value:
    """`tag` and `bits` are LLVM operands. `known` is the Python object, if it is a constant."""

    __slots__ = ("bits", "known", "source", "tag", "type")

    def __init__(self, type: Type, bits: str = "0", tag: str = "", known: object = UNKNOWN):
        self.type, self.bits, self.known = type, bits, known
        self.tag = str(type[0].tag) if len(type) == 1 else tag
        self.source = self  # the value before tests narrowed its type

    @property
    def atom(self) -> Atom:
        (atom,) = self.type
        return atom

    @property
    def shape(self) -> Shape:
        assert isinstance(self.type[0], Shape)
        return self.type[0]

    @property
    def record(self) -> Record:
        assert isinstance(self.type[0], Record)
        return self.type[0]

    def narrowed(self, type: Type) -> "Value":
        if len(type) == len(self.type):
            return self
        value = Value(type, self.bits, self.tag)
        value.source = self.source
        return value


class Virtual(Value):
    """A value that exists only while compiling. It is made in memory if it has to be stored or passed on."""


class Parts(Virtual):
    """A record whose parts are still apart."""

    def __init__(self, record: Record, parts: list[Value]):
        super().__init__((record,))
        self.parts = parts


class Lambda(Virtual):
    """A nested function, which can be lowered in place while the frame that defined it is there."""

    def __init__(self, function: Function, frame: "Frame", defaults: dict[str, Value]):
        super().__init__((Atom(FunctionType, -2),))
        self.function, self.frame, self.defaults = function, frame, defaults


class Call(Virtual):
    """A function with its arguments. As a value it is a generator that has not begun: a `for` lowers it in place."""

    def __init__(self, function: Function, arguments: list[Value], around: "Frame | list[Value]"):
        super().__init__((Atom(GeneratorType, -4),))
        self.function, self.arguments = function, arguments
        self.around = around  # the frame that defined it, or the boxes of the variables that it captures


class Closure(NamedTuple):
    """The kind of a record that holds a nested function's defaults, and then its boxes."""

    function: Function
    defaults: tuple[str, ...]


class Bound(NamedTuple):
    """The kind of a record that holds a method's `self`."""

    method: FunctionType


class Keywords(NamedTuple):
    """The kind of a record that holds `**kwargs`."""

    names: tuple[str, ...]


class Super(NamedTuple):
    """The kind of a record that holds `self` for `super()` in this class."""

    cls: type
    is_super: bool = True


Variable = tuple[int, str]  # a frame's number and a name
Variables = dict[Variable, Value]


@dataclass(eq=False)
class Block:
    label: str
    lines: list[str] = field(default_factory=list)
    discarded: bool = False


class Edge(NamedTuple):
    """A path of execution whose block has not been ended yet."""

    block: Block
    variables: Variables
    value: Value | None = None


class Loop(NamedTuple):
    breaks: list[Edge]
    continues: list[Edge]


class Handler(NamedTuple):
    classes: tuple[type, ...]  # none for `finally`, which an exception is not taken through
    edges: list[Edge]


@dataclass(eq=False)
class Frame:
    """A call of a function within one specialisation: its own, or one that is lowered in place."""

    function: Function
    number: int
    caller: "Frame | None"
    around: "Frame | None"
    node: ast.AST  # what is being lowered
    on_yield: Callable[[Value], None] | None = None
    boxed: set[str] = field(default_factory=set)  # the variables that closures in memory share
    returns: list[Edge] = field(default_factory=list)
    loops: list[Loop] = field(default_factory=list)
    handlers: list[Handler] = field(default_factory=list)

    def chain(self) -> list["Frame"]:
        return [self, *(self.caller.chain() if self.caller else ())]


Arguments = list[Value]
Named = dict[str, Value]
