"""Dicts: a list of keys and one of values, in the order of insertion, and a hash table once there are many."""

import collections
import enum
import operator
from collections.abc import Callable, Iterable, Iterator

from evo.compiler.library.primitives import NOTHING
from evo.compiler.runtime.primitives import Item, item, size
from evo.compiler.runtime.sequences import same
from evo.compiler.runtime.strings import hash_of_codes

_FEW = 8  # so many keys are searched one by one


def _start(code: int, mask: int) -> int:
    return (code ^ (code >> 7) ^ (code >> 29)) & mask


def _enter(table: list[int], code: int, position: int) -> None:
    at = _start(code, len(table) - 1)
    while table[at] >= 0:
        at = (at + 1) & (len(table) - 1)
    table[at] = position


def _table_of(codes: list[int]) -> list[int]:
    """Return a table with the position of each key, and -1 in the free places."""
    table = [-1] * (1 << (3 * len(codes)).bit_length())
    for position, code in enumerate(codes):
        _enter(table, code, position)
    return table


class Dict:
    _FIELDS: tuple[str, ...] = ("_keys", "_values", "_table")

    def _create(self) -> None:
        self._keys: list[Item] = []
        self._values: list[Item] = []
        self._table: list[int] | None = None

    def __init__(self, source: Item = NOTHING, /, **named: Item) -> None:
        Dict.update(self, source, **named)

    def _find(self, key: Item) -> int:
        keys, table = self._keys, self._table
        if isinstance(key, (list, dict, set)):
            raise NotImplementedError("uses a key that has no hash")
        if table is None:
            for position in range(size(keys)):
                if same(item(keys, position), key):
                    return position
            return -1
        at = _start(hash(key), size(table) - 1)
        while (position := item(table, at)) >= 0 and not same(item(keys, position), key):
            at = (at + 1) & (size(table) - 1)
        return position

    def _index(self) -> None:
        self._table = _table_of([hash(key) for key in self._keys]) if size(self._keys) > _FEW else None

    def _with(self, key: Item, value: Item) -> "Dict":
        if (position := self._find(key)) >= 0:
            self._values[position] = value
            return self
        self._keys.append(key)
        self._values.append(value)
        if self._table is not None and 2 * size(self._keys) < size(self._table):
            _enter(self._table, hash(key), size(self._keys) - 1)
        elif size(self._keys) > _FEW:
            self._index()
        return self

    def _take(self, position: int) -> tuple[Item, Item]:
        pair = self._keys.pop(position), self._values.pop(position)
        self._index()
        return pair

    def __setitem__(self, key: Item, value: Item) -> None:
        self._with(key, value)

    def __len__(self) -> int:
        return size(self._keys)

    def __contains__(self, key: Item) -> bool:
        return self._find(key) >= 0

    def __getitem__(self, key: Item) -> Item:
        position = self._find(key)
        return item(self._values, position) if position >= 0 else self.__missing__(key)

    def __missing__(self, key: Item) -> Item:
        raise KeyError

    def __delitem__(self, key: Item) -> None:
        Dict.pop(self, key)

    def _positions(self) -> Iterator[int]:
        keys, count = self._keys, size(self._keys)
        for position in range(count):
            key = item(keys, position)
            yield position
            if size(keys) != count or item(keys, position) is not key:
                raise NotImplementedError("changes a dict in a loop over it")

    def __iter__(self) -> Iterator[Item]:
        for position in self._positions():
            yield item(self._keys, position)

    def __reversed__(self) -> Iterator[Item]:
        yield from reversed(self._keys)

    def __eq__(self, other: Item) -> bool:
        if not isinstance(other, dict):
            return NotImplemented
        return len(self) == len(other) and all(key in other and same(value, other[key]) for key, value in self.items())

    def __or__(self, other: Item) -> Item:
        return self.copy().__ior__(other)

    def __ior__(self, other: Item) -> "Dict":
        Dict.update(self, other)
        return self

    def get(self, key: Item, default: Item = None) -> Item:
        position = self._find(key)
        return item(self._values, position) if position >= 0 else default

    def setdefault(self, key: Item, default: Item = None) -> Item:
        if key not in self:
            self._with(key, default)
        return self[key]

    def pop(self, key: Item, default: Item = NOTHING) -> Item:
        if (position := self._find(key)) >= 0:
            return self._take(position)[1]
        if default is NOTHING:
            raise KeyError
        return default

    def popitem(self, last: bool = True) -> tuple[Item, Item]:
        if not self._keys:
            raise KeyError
        return self._take(-1 if last else 0)

    def update(self, source: Item = NOTHING, /, **named: Item) -> None:
        if isinstance(source, dict):
            for key, value in source.items():
                self._with(key, value)
        elif source is not NOTHING:
            for key, value in source:
                self._with(key, value)
        if named:
            Dict.update(self, named.copy())

    def clear(self) -> None:
        self._keys.clear()
        self._values.clear()
        self._table = None

    def copy(self: Item) -> Item:
        return dict(self)

    @classmethod
    def fromkeys(cls, keys: Iterable[Item], value: Item = None) -> Item:
        return cls({key: value for key in keys})  # noqa: C420

    def keys(self) -> "Keys":
        return Keys(self)

    def values(self) -> "Values":
        return Values(self)

    def items(self) -> "Items":
        return Items(self)


class View:
    def __init__(self, owner: Dict):
        self._owner = owner

    def __len__(self) -> int:
        return len(self._owner)

    def __reversed__(self: Item) -> Iterator[Item]:
        yield from reversed(list(self))

    def __eq__(self, other: object) -> bool:
        raise NotImplementedError("compares a view of a dict")


class Keys(View):
    def __iter__(self) -> Iterator[Item]:
        yield from Dict.__iter__(self._owner)

    def __contains__(self, key: Item) -> bool:
        return key in self._owner

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (set, frozenset, Keys)):
            return NotImplemented
        return len(self) == len(other) and all(key in self for key in other)

    def __sub__(self, other: Iterable[Item]) -> set[Item]:
        result = set(self._owner)
        result.difference_update(other)
        return result

    def __or__(self, other: Iterable[Item]) -> set[Item]:
        result = set(self._owner)
        result.update(other)
        return result

    def __and__(self, other: Item) -> set[Item]:
        """CPython chooses which side to walk, which decides the order."""
        if type(other) is set and len(self) <= len(other):
            return other.intersection(self)
        if isinstance(other, Keys) and len(other) > len(self):
            return other & self
        return {key for key in other if key in self}


class Values(View):
    def __iter__(self) -> Iterator[Item]:
        for position in self._owner._positions():
            yield item(self._owner._values, position)


class Items(View):
    def __iter__(self) -> Iterator[tuple[Item, Item]]:
        for position in self._owner._positions():
            yield item(self._owner._keys, position), item(self._owner._values, position)


class DefaultDict(Dict):
    def __init__(self, default_factory: Callable[[], Item] | None = None, source: Item = NOTHING, /, **named: Item):
        self.default_factory = default_factory
        Dict.update(self, source, **named)

    def __missing__(self, key: Item) -> Item:
        if self.default_factory is None:
            raise KeyError
        self[key] = value = self.default_factory()
        return value

    def copy(self: Item) -> Item:
        return collections.defaultdict(self.default_factory, self)


class OrderedDict(Dict):
    def move_to_end(self, key: Item) -> None:
        self._with(key, self.pop(key))

    def __eq__(self, other: Item) -> bool:
        raise NotImplementedError("compares an OrderedDict")

    def copy(self: Item) -> Item:
        return collections.OrderedDict(self)


class Counter(Dict):
    def __init__(self, source: Item = None, /, **named: int):
        self.update(source, **named)

    def __missing__(self, key: Item) -> int:
        return 0

    def __delitem__(self, key: Item) -> None:
        self.pop(key, None)

    def _add(self, source: Item, sign: int) -> None:
        if isinstance(source, dict):
            for key, count in source.items():
                self[key] += sign * count
        elif source is not None:
            for key in source:
                self[key] += sign

    def update(self, source: Item = None, /, **named: int) -> None:
        self._add(source, 1)
        if named:
            self._add(named.copy(), 1)

    def subtract(self, source: Item) -> None:
        self._add(source, -1)

    def total(self) -> int:
        return sum(self.values())

    def most_common(self, n: int | None = None) -> list[tuple[Item, int]]:
        return sorted(self.items(), key=lambda pair: pair[1], reverse=True)[: None if n is None else max(n, 0)]

    def elements(self) -> Iterator[Item]:
        for key, count in self.items():
            for _ in range(count):
                yield key

    def copy(self: Item) -> Item:
        return collections.Counter(self)

    def _combined(self, other: Item, combine: Callable[[int, int], int]) -> Item:
        counts = {key: combine(self[key], other[key]) for key in [*self, *other]}
        return collections.Counter({key: count for key, count in counts.items() if count > 0})

    def __add__(self, other: Item) -> Item:
        return self._combined(other, operator.add)

    def __sub__(self, other: Item) -> Item:
        return self._combined(other, operator.sub)

    def __and__(self, other: Item) -> Item:
        return self._combined(other, min)

    def __le__(self, other: Item) -> bool:
        return all(self[key] <= other[key] for key in [*self, *other])

    def __ge__(self, other: Item) -> bool:
        return other <= self

    def __eq__(self, other: Item) -> Item:
        return self <= other <= self if isinstance(other, collections.Counter) else Dict.__eq__(self, other)

    def __ior__(self, other: Item) -> Item:
        raise NotImplementedError("combines Counters in this way")

    __or__ = __iadd__ = __isub__ = __iand__ = __ior__


class _Hashed(int):
    def __hash__(self) -> int:
        return int(self)


def _compiled_hash(key: object) -> int:
    """Return what `hash` gives in machine code. Raises TypeError where that is not known before it runs."""
    if isinstance(key, str):
        return hash_of_codes(map(ord, key))
    if isinstance(key, int | float):
        return hash(key)
    if isinstance(key, enum.Enum) and not isinstance(key, enum.Flag) and type(key).__hash__ is enum.Enum.__hash__:
        return list(type(key)).index(key)
    if isinstance(key, tuple) and type(key).__hash__ is tuple.__hash__:
        return hash(tuple(_Hashed(_compiled_hash(part)) for part in key))
    raise TypeError


def _fields_of(real: dict[Item, Item]) -> dict[str, object]:
    try:
        table = _table_of([*map(_compiled_hash, real)]) if len(real) > _FEW else None
    except (TypeError, ValueError):
        table = None
    more = {"default_factory": real.default_factory} if isinstance(real, collections.defaultdict) else {}
    return {"_keys": list(real), "_values": list(real.values()), "_table": table, **more}


MODELS = {
    "builtins.dict": Dict,
    "collections.defaultdict": DefaultDict,
    "collections.OrderedDict": OrderedDict,
    "collections.Counter": Counter,
}
CONVERTERS = dict.fromkeys(MODELS, _fields_of)
