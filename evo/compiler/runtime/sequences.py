"""Lists, tuples, deques, ranges and slices. All but the last two, and tuples of a known length, have a buffer."""

import collections
import operator
from collections.abc import Callable, Iterable, Iterator

from evo.compiler.library.primitives import NOTHING
from evo.compiler.runtime.primitives import (
    Item,
    blank,
    capacity,
    in_memory,
    instruction,
    is_below,
    item,
    move,
    new_buffer,
    positions,
    put,
    size,
)


def checked(index: Item, length: int) -> int:
    at = operator.index(index)
    if is_below(at, length):
        return at
    if not is_below(instruction("add", at, length), length):
        raise IndexError
    return instruction("add", at, length)


def same(a: Item, b: Item) -> Item:
    """Containers take an object to equal itself, whatever its class says."""
    if isinstance(a, float) and isinstance(b, float) and a != a and b != b:
        raise NotImplementedError("looks for a float that is not a number")
    return a == b if isinstance(a, (int, float, str, tuple)) else a is b or a == b


def is_same_object(a: Item, b: Item) -> bool:
    """`a is b`. A tuple may have been made in memory more than once, so of two equal ones only CPython can tell."""
    if a is not b and isinstance(a, tuple) and type(a) is type(b) and a == b:
        raise NotImplementedError("uses `is` on two tuples that are equal")
    return a is b


def sharing(cls: type, items: Item) -> Item:
    """Return a tuple or a string that takes over a list's buffer."""
    made = blank(cls)
    made._items, made._size = items._items, items._size
    return made


def to_tuple(items: Item = ()) -> Item:
    if type(items) is tuple:
        return items
    return items._as_tuple() if hasattr(items, "_as_tuple") else sharing(tuple, list(items))


class Slice:
    start = property(lambda self: item(self, 0))
    stop = property(lambda self: item(self, 1))
    step = property(lambda self: item(self, 2))

    def indices(self, length: int) -> tuple[int, int, int]:
        step = 1 if self.step is None else operator.index(self.step)
        low, high = (0, length) if step > 0 else (-1, length - 1)
        start = _within(self.start, length, low, high, low if step > 0 else high)
        return start, _within(self.stop, length, low, high, high if step > 0 else low), step


def _within(index: Item, length: int, low: int, high: int, default: int) -> int:
    if index is None:
        return default
    at = operator.index(index)
    return max(low, at + length) if at < 0 else min(high, at)


def picked(sequence: Item, part: slice) -> list[Item]:
    start, stop, step = part.indices(size(sequence))
    items = in_memory(sequence)
    return [item(items, at) for at in range(start, stop, step)]


class Range(Slice):
    def __iter__(self) -> Iterator[int]:
        at, stop, step = item(self, 0), item(self, 1), item(self, 2)
        while at < stop if step > 0 else at > stop:
            yield at
            at += step

    def __len__(self) -> int:
        return max(0, -((self.start - self.stop) // self.step))

    def __getitem__(self, index: Item) -> Item:
        if isinstance(index, slice):
            start, stop, step = index.indices(len(self))
            return range(self.start + start * self.step, self.start + stop * self.step, step * self.step)
        return self.start + checked(index, len(self)) * self.step

    def __contains__(self, value: Item) -> bool:
        if not isinstance(value, int):
            return any(each == value for each in self)
        inside = self.start <= value < self.stop if self.step > 0 else self.stop < value <= self.start
        return inside and (value - self.start) % self.step == 0

    def __reversed__(self) -> Iterator[int]:
        yield from range(self.start + (len(self) - 1) * self.step, self.start - self.step, -self.step)

    def __eq__(self, other: Item) -> bool:
        return isinstance(other, range) and list(self) == list(other)


class Ordered:
    """Compares item by item. `_KIND` is the class of what it can be compared with."""

    _FIELDS: tuple[str, ...] = ("_items", "_size")
    _KIND: type

    def __len__(self) -> int:
        return size(self)

    def __eq__(self, other: Item) -> bool:
        if not isinstance(other, self._KIND):
            return NotImplemented
        if size(self) != size(other):
            return False
        for at in positions(self):  # noqa: SIM110
            if not same(item(self, at), item(other, at)):
                return False
        return True

    def _order(self, other: Item, holds: Callable[[Item, Item], Item]) -> Item:
        if not isinstance(other, self._KIND):
            return NotImplemented
        for at in positions(self):
            if at >= size(other):
                break
            if not same(item(self, at), item(other, at)):
                return holds(item(self, at), item(other, at))
        return holds(size(self), size(other))

    def __lt__(self, other: Item) -> Item:
        return self._order(other, operator.lt)

    def __le__(self, other: Item) -> Item:
        return self._order(other, operator.le)

    def __gt__(self, other: Item) -> Item:
        return self._order(other, operator.gt)

    def __ge__(self, other: Item) -> Item:
        return self._order(other, operator.ge)


class Sequence(Ordered):
    def _from(self, items: list[Item]) -> Item:
        return items

    def __iter__(self) -> Iterator[Item]:
        items, at = in_memory(self), 0
        while at < size(items):
            yield item(items, at)
            at = instruction("add", at, 1)

    def __reversed__(self) -> Iterator[Item]:
        items, at = in_memory(self), size(self) - 1
        while is_below(at, size(items)):
            yield item(items, at)
            at -= 1

    def __getitem__(self, index: Item) -> Item:
        if isinstance(index, slice):
            return self._from(picked(self, index))
        return item(self, checked(index, size(self)))

    def _find(self, value: Item) -> int:
        for at in positions(self):
            if at < size(self) and same(item(self, at), value):
                return at
        return -1

    def __contains__(self, value: Item) -> bool:
        return self._find(value) >= 0

    def index(self, value: Item, start: Item = None) -> int:
        if start is not None:
            return self[start:].index(value) + _within(start, size(self), 0, size(self), 0)
        if (at := self._find(value)) < 0:
            raise ValueError
        return at

    def count(self, value: Item) -> int:
        return sum(1 for each in self if same(each, value))

    def __add__(self, other: Item) -> Item:
        return self._from([*self, *other]) if isinstance(other, self._KIND) else NotImplemented  # type: ignore[misc]

    def __mul__(self, times: Item) -> Item:
        if not isinstance(times, int):
            return NotImplemented
        items: Item = []
        count, source, at = max(0, size(self) * times), in_memory(self), 0
        items._reserve(count)
        for to in range(count):
            put(items._items, to, item(source, at))
            at = 0 if at + 1 == size(source) else at + 1
        items._size = count
        return self._from(items)

    __rmul__ = __mul__


class Tuple(Sequence):
    _KIND = tuple

    def _from(self, items: list[Item]) -> Item:
        return sharing(tuple, items)

    def __hash__(self) -> int:
        """CPython's, which is xxHash's round."""
        code = 2870177450012600261
        for at in positions(self):
            code = instruction("add", code, instruction("mul", hash(item(self, at)), -4417276706812531889))
            code = instruction("shl", code, 31) | instruction("lshr", code, 33)
            code = instruction("mul", code, -7046029288634856825)
        code = instruction("add", code, size(self) ^ 2870177450012600261 ^ 3527539)
        return 1546275796 if code == -1 else code


class Growing(Sequence):
    def _create(self) -> None:
        self._items, self._size = new_buffer(4), 0

    def _reserve(self, count: int) -> None:
        if count > capacity(self._items):
            grown = new_buffer(max(count, 2 * self._size))
            move(grown, 0, self._items, 0, self._size)
            self._items = grown

    def append(self, value: Item) -> None:
        at = self._size
        if at == capacity(self._items):
            self._reserve(at + 1)
        put(self._items, at, value)
        self._size = instruction("add", at, 1)

    def extend(self, items: Item) -> None:
        if type(items) is list and type(self) is list:
            count = size(items)
            self._reserve(self._size + count)
            move(self._items, self._size, items._items, 0, count)
            self._size += count
        else:
            for each in items:
                self.append(each)

    def __iadd__(self, items: Item) -> Item:
        self.extend(items)
        return self

    def _open(self, at: int, value: Item) -> None:
        self._reserve(self._size + 1)
        move(self._items, at + 1, self._items, at, self._size - at)
        put(self._items, at, value)
        self._size += 1

    def _take(self, at: int) -> Item:
        value = item(self, at)
        self._size -= 1
        move(self._items, at, self._items, at + 1, self._size - at)
        return value

    def insert(self, index: int, value: Item) -> None:
        self._open(_within(index, self._size, 0, self._size, 0), value)

    def pop(self, index: int = -1) -> Item:
        return self._take(checked(index, self._size))

    def remove(self, value: Item) -> None:
        self._take(checked(self.index(value), self._size))

    def clear(self) -> None:
        self._size = 0

    def __setitem__(self, index: Item, value: Item) -> None:
        if not isinstance(index, slice):
            put(self._items, checked(index, self._size), value)
            return
        values = list(value)
        start, stop, step = index.indices(self._size)
        if step == 1:
            values += picked(self, slice(max(start, stop), None))
            self._size = start
            self.extend(values)
        elif len(range(start, stop, step)) != len(values):
            raise ValueError
        else:
            for at, each in enumerate(values):
                put(self._items, start + at * step, each)

    def __delitem__(self, index: Item) -> None:
        if isinstance(index, slice):
            start, stop, step = index.indices(self._size)
            for at in reversed(range(start, stop, step)) if step > 0 else iter(range(start, stop, step)):
                self._take(at)
        else:
            self._take(checked(index, self._size))

    def reverse(self) -> None:
        for at in range(self._size // 2):
            first = item(self, at)
            put(self._items, at, item(self, self._size - 1 - at))
            put(self._items, self._size - 1 - at, first)


class List(Growing):
    _KIND = list

    def __init__(self, items: Iterable[Item] = NOTHING) -> None:
        if items is not NOTHING:
            self.extend(items)

    def copy(self) -> Item:
        return list(self)

    def __imul__(self, times: Item) -> Item:
        self[:] = self * times
        return self

    def sort(self, *, key: Callable[[Item], Item] | None = None, reverse: bool = False) -> None:
        """In CPython, a `key` that looks at the list finds it empty."""
        count, self._size = self._size, 0
        try:  # If a key raises, this leaves the match to CPython.
            self._sort(count, key, reverse)
        finally:
            if self._size:
                raise NotImplementedError("changes a list while it is sorted")
            self._size = count

    def _sort(self, count: int, key: Callable[[Item], Item] | None, reverse: bool) -> None:
        """Any stable sort gives CPython's order, as long as the keys have one."""
        keys, values = new_buffer(count), new_buffer(count)
        move(values, 0, self._items, 0, count)
        for at in range(count):
            value = item(values, at)
            rank = value if key is None else key(value)
            if isinstance(rank, (set, frozenset)) or (isinstance(rank, float) and rank != rank):
                raise NotImplementedError("sorts things that have no order")
            low, high = 0, at
            while low < high:  # Binary insertion.
                middle = instruction("add", low, high) >> 1
                if item(keys, middle) < rank if reverse else rank < item(keys, middle):
                    high = middle
                else:
                    low = instruction("add", middle, 1)
            if low < at:
                move(keys, low + 1, keys, low, at - low)
                move(values, low + 1, values, low, at - low)
            put(keys, low, rank)
            put(values, low, value)
        self._items = values


class Deque(Growing):
    _KIND = collections.deque
    _FIELDS = (*Growing._FIELDS, "maxlen", "_changes")

    def _create(self) -> None:
        self._items, self._size, self._changes = new_buffer(4), 0, 0
        self.maxlen: int | None = None

    def __init__(self, iterable: Iterable[Item] = (), maxlen: int | None = None) -> None:
        if maxlen is not None and operator.index(maxlen) < 0:
            raise ValueError
        self.maxlen = maxlen
        self.extend(iterable)

    def _from(self, items: list[Item]) -> Item:
        raise NotImplementedError("slices, adds or repeats a deque")

    def __iter__(self) -> Iterator[Item]:
        changes, length = self._changes, self._size
        for at in range(length):
            yield item(self, at)
            if changes != self._changes or length != self._size:
                raise NotImplementedError("changes a deque in a loop over it")

    def append(self, value: Item) -> None:
        Growing.append(self, value)
        self._changes += 1
        if self.maxlen is not None and self._size > self.maxlen:
            self._take(0)

    def appendleft(self, value: Item) -> None:
        self._open(0, value)
        self._changes += 1
        if self.maxlen is not None and self._size > self.maxlen:
            self._size -= 1

    def insert(self, index: int, value: Item) -> None:
        if self._size == self.maxlen:
            raise IndexError
        Growing.insert(self, index, value)

    def popleft(self) -> Item:
        return self.pop(0)

    def extendleft(self, items: Iterable[Item]) -> None:
        for each in items:
            self.appendleft(each)

    def rotate(self, n: int = 1) -> None:
        for _ in range(n % self._size if self._size else 0):
            self.appendleft(self.pop())

    def copy(self) -> Item:
        return collections.deque(self, self.maxlen)


def _fields_of(real: Item) -> dict[str, object]:
    return {"_items": list(real), "_size": len(real)}


MODELS = {
    "builtins.list": List,
    "builtins.tuple": Tuple,
    "builtins.range": Range,
    "builtins.slice": Slice,
    "collections.deque": Deque,
}
CONSTRUCTORS = {"builtins.tuple": to_tuple}
CONVERTERS = {
    "builtins.list": _fields_of,
    "builtins.tuple": _fields_of,
    "collections.deque": lambda real: _fields_of(real) | {"maxlen": real.maxlen, "_changes": 0},
}
