"""What the run-time library is built from. `lower/primitives.py` has the instructions for each."""
# mypy: disable-error-code="empty-body"

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

Item: TypeAlias = Any  # any value of the game's: the compiler finds its type for each use
Address: TypeAlias = int

DONE: Item = object()  # from `resume`, once the generator has finished


class Caught:
    """Stands for the exception in `except ... as`. It can be put in a log, and nothing else."""


class Unrolled(NamedTuple):
    """A loop over this is written out, with a constant in each round."""

    rounds: int


def size(sequence: Item) -> int:
    """The length of a list, a tuple or a string."""


def item(sequence: Item, index: int) -> Item:
    """An item of a buffer or a sequence, or a part of a range or a slice. The index is not tested."""


def positions(sequence: Item) -> Iterable[int]:
    """`range(size(sequence))`, unrolled for a short tuple."""


def in_memory(sequence: Item) -> Item:
    """The same sequence, made now if `item` would make it again at every call."""


def new_buffer(capacity: int) -> Item: ...
def capacity(buffer: Item) -> int: ...
def put(buffer: Item, index: int, value: Item) -> None: ...
def move(target: Item, to: int, source: Item, start: int, count: int) -> None: ...


def blank(cls: type) -> Item:
    """An object with no fields yet."""


def resume(generator: Item) -> Item: ...


def root(index: int) -> Item:
    """One of the values that an arena keeps between calls."""


def set_root(index: int, value: Item) -> None: ...
def arena() -> Address: ...


def adds_to_state() -> bool:
    """Whether the function that asks may make an object that the roots STATE or RANDOM then reach.

    If not, whoever has called it with `call_in` may `memory.take_back` all that it took.
    """


def call_in(arena: Address, function: Callable[..., object], *arguments: Item) -> bool:
    """Call a function with another arena, and return whether it got to its end."""


def address_of(name: str) -> Address:
    """What `machine.provide` was given under this name."""


def call_address(function: Address, *words: int) -> int: ...
def call_c(name: str, *words: int) -> int: ...


def call_math(name: str, *numbers: Item) -> float:
    """Call the C library's function that CPython calls, or one of LLVM's if the name begins with `llvm.`."""


def instruction(name: str, left: int, right: int) -> int:
    """One of LLVM's instructions on two words, with no test."""


def is_below(index: int, limit: int) -> bool:
    """0 <= index < limit"""


def truncated(number: Item) -> int:
    """A float that fits, as an int."""


def bits_of(value: Item) -> int: ...
def tag_of(value: Item) -> int: ...


def like(example: Item, bits: int) -> Item:
    """The value that has these bits, and the tag of the example."""


def peek(address: Address, index: int) -> int: ...
def poke(address: Address, index: int, word: int) -> None: ...
def peek_int32(address: Address, index: int) -> int: ...
def poke_int32(address: Address, index: int, word: int) -> None: ...
def peek_float32(address: Address, index: int) -> float: ...
def poke_float32(address: Address, index: int, number: float) -> None: ...


def is_text(value: Item) -> bool:
    """Whether it is a formatted string that was never made."""


def text() -> str:
    """Such a string."""


def holds(fact: str) -> bool:
    """Whether any code that the program can reach establishes this."""


def establish(fact: str) -> None: ...


def table(*keys_and_values: Item) -> dict[Item, Item]:
    """A dict that nothing will change."""


def concatenated(*strings: str) -> str: ...


def matched_part(subject: Item, cls: type, position: int) -> Item:
    """What a class pattern matches at this position."""


def is_sequence(subject: Item) -> bool:
    """Whether a sequence pattern may match it."""


def unsupported(reason: str) -> Item: ...
