"""`set` and `frozenset`, with CPython's probing and resizing, since they decide the order of iteration."""

import ctypes
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from evo.compiler.library.primitives import NOTHING, wrapping_add, wrapping_mul

T = TypeVar("T")

DUMMY, EMPTY = -1, -(2**63)  # in the place of a hash: a key was removed here, or none was ever here
SMALLEST, LINEAR_PROBES = 8, 9


class AnySet(Generic[T]):
    def __init__(self, iterable: Iterable[T] = NOTHING) -> None:
        self._finger = 0  # where `pop` goes on looking
        self._keys: list[T] = []  # made with the first key, which fills the unused places too
        self._hashes = [EMPTY] * SMALLEST
        self._used = self._filled = 0  # `_filled` counts dummies too
        self._foreign = False  # a constant whose hashes are those of one process, as a string's is
        if iterable is not NOTHING:
            self._update(iterable)

    def _new(self, iterable: Iterable[T]) -> "AnySet[T]":
        raise NotImplementedError

    def _find(self, key: T, code: int) -> int:
        """Return the place of the key, or else the place for it."""
        if self._foreign:
            raise NotImplementedError("a change to a global set")
        hashes, mask, free = self._hashes, len(self._hashes) - 1, -1
        start, perturb = code & mask, (code >> 5) & 0x7FFFFFFFFFFFFFF
        while True:
            for at in range(start, start + 1 + (LINEAR_PROBES if start + LINEAR_PROBES <= mask else 0)):
                if hashes[at] == EMPTY:
                    return at if free < 0 else free
                if hashes[at] == DUMMY:
                    free = at
                elif hashes[at] == code and self._keys[at] == key:
                    return at
            start, perturb = (start * 5 + 1 + perturb) & mask, perturb >> 5

    def _holds(self, at: int) -> bool:
        return self._hashes[at] != EMPTY and self._hashes[at] != DUMMY

    def _place(self, key: T, code: int) -> bool:
        """Add the key, and return whether it took a place that was never used."""
        if code == EMPTY:
            raise NotImplementedError("a hash that marks unused places")
        if not self._keys:
            self._keys = [key] * len(self._hashes)
        at = self._find(key, code)
        if self._holds(at):
            return False
        fresh = self._hashes[at] == EMPTY
        self._keys[at], self._hashes[at] = key, code
        self._used += 1
        self._filled += fresh
        return fresh

    def _resize(self, room: int) -> None:
        size = SMALLEST
        while size <= room:
            size *= 2
        keys, hashes = self._keys, self._hashes
        self._keys, self._hashes, self._used, self._filled = [], [EMPTY] * size, 0, 0
        for at in range(len(hashes)):
            if hashes[at] != EMPTY and hashes[at] != DUMMY:
                self._place(keys[at], hashes[at])

    def _rebuild(self) -> None:
        self._resize(self._used * (2 if self._used > 50000 else 4))

    def _become(self, other: "AnySet[T]") -> None:
        self._foreign = other._foreign
        self._keys, self._hashes, self._used, self._filled = (
            list(other._keys),
            list(other._hashes),
            other._used,
            other._filled,
        )

    def __len__(self) -> int:
        return self._used

    def __contains__(self, key: T) -> bool:
        return key in self._keys if self._foreign else self._holds(self._find(key, hash(key)))

    def __iter__(self) -> Iterator[T]:
        used, at = self._used, 0
        while at < len(self._hashes):
            if self._holds(at):
                yield self._keys[at]
                if self._used != used:
                    raise RuntimeError
            at += 1

    def _add(self, key: T) -> None:
        if self._place(key, hash(key)) and self._filled * 5 >= (len(self._hashes) - 1) * 3:
            self._rebuild()

    def _discard(self, key: T) -> None:
        at = self._find(key, hash(key))
        if self._holds(at):
            self._hashes[at] = DUMMY
            self._used -= 1

    def _clear(self) -> None:
        self._keys, self._hashes, self._used, self._filled = [], [EMPTY] * SMALLEST, 0, 0

    def copy(self) -> "AnySet[T]":
        return self._new(self)

    def _update(self, *others: Iterable[T]) -> None:
        for other in others:
            if other is self or (isinstance(other, AnySet) and not other._used):
                continue
            if isinstance(other, (AnySet, dict)) and (self._filled + len(other)) * 5 >= (len(self._hashes) - 1) * 3:
                self._resize((self._used + len(other)) * 2)
            if isinstance(other, AnySet) and not self._filled and self._fits(other):
                self._become(other)
            else:
                for key in other:
                    self._add(key)

    def _fits(self, other: "AnySet[T]") -> bool:
        return len(other._hashes) == len(self._hashes) and other._filled == other._used and not other._foreign

    def union(self, *others: Iterable[T]) -> "AnySet[T]":
        result = self._new(self)
        for other in others:
            if other is not self:
                result._update(other)
        return result

    def intersection(self, other: Iterable[T]) -> "AnySet[T]":
        if other is self:
            return self._new(self)
        if isinstance(other, AnySet) and other._used > self._used:
            return self._new([key for key in self if key in other])
        return self._new([key for key in other if key in self])

    def difference(self, other: Iterable[T]) -> "AnySet[T]":
        if isinstance(other, (AnySet, dict)) and self._used >> 2 <= len(other):
            return self._new([key for key in self if key not in other])
        result = self._new(self)
        result._difference_update(other)
        return result

    def _difference_update(self, other: Iterable[T]) -> None:
        if other is self:
            self._clear()
        for key in other:
            self._discard(key)
        if self._filled - self._used > (len(self._hashes) - 1) // 4:
            self._rebuild()

    def symmetric_difference(self, other: Iterable[T]) -> "AnySet[T]":
        result = self._new(other)
        result._symmetric_difference_update(self)
        return result

    def _symmetric_difference_update(self, other: Iterable[T]) -> None:
        if other is self:
            self._clear()
        for key in other if isinstance(other, (AnySet, dict)) else Set(other):
            if key in self:
                self._discard(key)
            else:
                self._add(key)

    def isdisjoint(self, other: Iterable[T]) -> bool:
        return not any(key in self for key in other)

    def issuperset(self, other: Iterable[T]) -> bool:
        return all(key in self for key in other)

    def issubset(self, other: Iterable[T]) -> bool:
        return other.issuperset(self) if isinstance(other, AnySet) else Set(other).issuperset(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, AnySet):
            return NotImplemented
        return self._used == other._used and self.issuperset(other)

    def __lt__(self, other: "AnySet[T]") -> bool:
        return self._used < other._used and other.issuperset(self)

    def __gt__(self, other: "AnySet[T]") -> bool:
        return other < self

    def __or__(self, other: "AnySet[T]") -> "AnySet[T]":
        return self.union(other)

    def __and__(self, other: "AnySet[T]") -> "AnySet[T]":
        return self.intersection(other)

    def __sub__(self, other: "AnySet[T]") -> "AnySet[T]":
        return self.difference(other)

    def __xor__(self, other: "AnySet[T]") -> "AnySet[T]":
        return self.symmetric_difference(other)

    __le__, __ge__ = issubset, issuperset


class Set(AnySet[T]):
    def _new(self, iterable: Iterable[T]) -> "Set[T]":
        return Set(iterable)

    add, discard, clear, update = AnySet._add, AnySet._discard, AnySet._clear, AnySet._update
    difference_update, symmetric_difference_update = AnySet._difference_update, AnySet._symmetric_difference_update

    def remove(self, key: T) -> None:
        if key not in self:
            raise KeyError
        self._discard(key)

    def pop(self) -> T:
        if not self._used:
            raise KeyError
        at = self._finger % len(self._hashes)
        while not self._holds(at):
            at = (at + 1) % len(self._hashes)
        self._hashes[at], self._finger = DUMMY, at + 1
        self._used -= 1
        return self._keys[at]

    def intersection_update(self, other: Iterable[T]) -> None:
        self._become(self.intersection(other))

    def __ior__(self, other: AnySet[T]) -> "Set[T]":
        self._update(other)
        return self

    def __iand__(self, other: AnySet[T]) -> "Set[T]":
        self.intersection_update(other)
        return self

    def __isub__(self, other: AnySet[T]) -> "Set[T]":
        self._difference_update(other)
        return self

    def __ixor__(self, other: AnySet[T]) -> "Set[T]":
        self._symmetric_difference_update(other)
        return self


class FrozenSet(AnySet[T]):
    """CPython copies no frozenset that it is given whole, so the order stays."""

    def __init__(self, iterable: Iterable[T] = NOTHING) -> None:
        super().__init__(NOTHING if isinstance(iterable, FrozenSet) else iterable)
        if isinstance(iterable, FrozenSet):
            self._become(iterable)

    def _new(self, iterable: Iterable[T]) -> "FrozenSet[T]":
        result: FrozenSet[T] = FrozenSet()
        result._update(iterable)
        return result

    def copy(self) -> "FrozenSet[T]":
        return self

    def __hash__(self) -> int:
        code = (self._used + 1) * 1927868237
        for key in self:
            code ^= wrapping_mul(hash(key) ^ 89869747 ^ wrapping_mul(hash(key), 1 << 16), 3644798167)
        code ^= ((code >> 11) & (2**53 - 1)) ^ ((code >> 25) & (2**39 - 1))
        code = wrapping_add(wrapping_mul(code, 69069), 907133923)
        return 590923713 if code == -1 else code


def _is_numeric(key: object) -> bool:
    return all(map(_is_numeric, key)) if isinstance(key, tuple) else isinstance(key, (int, float))


def model_of(real: set[T] | frozenset[T]) -> AnySet[T]:
    """Copy a real set place by place, since its layout depends on its history. This one is not compiled."""
    filled, used, mask, table, _, finger = (ctypes.c_ssize_t * 6).from_address(id(real) + object.__basicsize__)
    entries, keys = (ctypes.c_ssize_t * (2 * mask + 2)).from_address(table), {id(key): key for key in real}
    model: AnySet[T] = Set() if isinstance(real, set) else FrozenSet()
    model._foreign = not all(map(_is_numeric, real))
    model._hashes = [code if address else EMPTY for address, code in zip(entries[::2], entries[1::2], strict=True)]
    model._keys = [keys.get(address, next(iter(real))) for address in entries[::2]] if real else []
    model._used, model._filled, model._finger = used, filled, finger
    return model


MODELS = {"builtins.set": Set, "builtins.frozenset": FrozenSet}
CONVERTERS = dict.fromkeys(MODELS, model_of)
