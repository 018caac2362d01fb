"""The rest of the builtins, and the small parts of the standard library that games use."""

import collections
import dataclasses
import random
from collections.abc import Callable, Iterable

from evo.compiler.runtime.memory import READ_ONLY, slots_of
from evo.compiler.runtime.primitives import Address, Item, bits_of, call_c, holds, like, new_buffer, peek, poke, tag_of

COPIES_ITSELF = "a class has __deepcopy__"  # a fact about a program
LOG_LEVELS = ("debug", "info", "warning", "error", "critical", "exception", "log")


def ignore(*_: Item, **__: Item) -> None:
    """In the place of printing and logging."""


def member_with_value(members: list[Item], value: Item) -> Item:
    for member in members:
        if member is value or member._value_ == value:
            return member
    raise ValueError


def _twin(thing: Address) -> Address:
    count = slots_of(thing)
    twin = bits_of(new_buffer(count))
    call_c("memcpy", twin + 8, thing + 8, 16 * count)
    return twin


def shallow_copy(value: Item) -> Item:
    if isinstance(value, (list, dict, set, collections.deque)):
        twin = value.copy()
        if type(twin) is not type(value):
            raise NotImplementedError("copies an object of a container's subclass")
        return twin
    if isinstance(value, random.Random):
        return deep_copy(value)
    if isinstance(value, (str, tuple)) or not tag_of(value) & 1:
        return value
    return value.__copy__() if hasattr(value, "__copy__") else like(value, _twin(bits_of(value)))


def deep_copy(value: Item) -> Item:
    """Every slot has its tag, so this needs no types. A copy keeps its original's hash, as the tables hold that."""
    if holds(COPIES_ITSELF):
        raise NotImplementedError("takes a deep copy, and a class has `__deepcopy__`")
    holder: Item = [value]
    pending, twins = [bits_of(holder._items)], {0: 0}
    while pending:
        thing = pending.pop()
        for at in range(1, 2 * slots_of(thing), 2):
            if peek(thing, at) & 1 and peek(thing, at) != tag_of(""):
                original = peek(thing, at + 1)
                if original not in twins:
                    twins[original] = twin = _twin(original)
                    poke(twin, 0, peek(original, 0) & ~READ_ONLY)
                    pending.append(twin)
                poke(thing, at + 1, twins[original])
    return holder[0]


def partial(function: Callable[..., Item], *first: Item, **named: Item) -> Callable[..., Item]:
    return lambda *more, **others: function(*first, *more, **named, **others)


def item_getter(*keys: Item) -> Callable[[Item], Item]:
    return lambda owner: owner[keys[0]] if len(keys) == 1 else tuple(owner[key] for key in keys)


def attribute_getter(*names: str) -> Callable[[Item], Item]:
    return lambda owner: getattr(owner, names[0]) if len(names) == 1 else tuple(getattr(owner, each) for each in names)


def _unpacked(value: Item, as_dict: bool) -> Item:
    if dataclasses.is_dataclass(value):
        pairs = [(each.name, _unpacked(getattr(value, each.name), as_dict)) for each in dataclasses.fields(value)]
        return dict(pairs) if as_dict else tuple(part for _, part in pairs)
    if isinstance(value, (list, tuple, dict)):
        raise NotImplementedError("takes apart a dataclass that holds a container")
    return deep_copy(value) if tag_of(value) & 1 and not isinstance(value, str) else value


class Compared:
    """`functools.cmp_to_key`"""

    def __init__(self, compare: Callable[[Item, Item], int], value: Item):
        self.compare, self.value = compare, value

    def __lt__(self, other: "Compared") -> bool:
        return self.compare(self.value, other.value) < 0

    def __gt__(self, other: "Compared") -> bool:
        return self.compare(self.value, other.value) > 0


def median(data: Iterable[Item]) -> Item:
    values = sorted(data)
    if not values:
        raise NotImplementedError("takes the median of nothing")
    middle = len(values) // 2
    return values[middle] if len(values) % 2 else (values[middle - 1] + values[middle]) / 2


class Namespace:
    def __init__(self, /, **named: Item):
        for name, value in named.items():
            setattr(self, name, value)

    def __eq__(self, other: object) -> bool:
        raise NotImplementedError("compares a SimpleNamespace")


CONVERTERS = {"types.SimpleNamespace": vars}
MODELS = {
    "types.SimpleNamespace": Namespace,
    "builtins.print": ignore,
    **{f"logging.{name}": ignore for name in LOG_LEVELS},
    "dataclasses.astuple": lambda value: _unpacked(value, False),
    "dataclasses.asdict": lambda value: _unpacked(value, True),
    "functools.cmp_to_key": lambda compare: lambda value: Compared(compare, value),
    "statistics.median": median,
    "copy.copy": shallow_copy,
    "copy.deepcopy": deep_copy,
    "functools.partial": partial,
    "operator.itemgetter": item_getter,
    "operator.attrgetter": attribute_getter,
    "operator.neg": lambda a: -a,
    "operator.not_": lambda a: not a,
    "typing.cast": lambda _, value: value,
}
