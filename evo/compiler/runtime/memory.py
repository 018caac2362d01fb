"""Arenas. Each match has one, from which it takes memory by moving a pointer.

Nothing is freed during a call. Between calls, what the roots reach is copied to a new chunk (Cheney's algorithm).
Every slot has its tag, so this needs no types.
"""

from evo.compiler.runtime.primitives import Address, arena, call_c, peek, poke

# An arena's words. CHUNK is the latest chunk, whose first word is the one before. TOTAL counts the bytes of them all.
NEXT, END, CHUNK, TOTAL, FUEL, DEPTH, ERROR, IDENTITIES, ROOTS = range(9)
RANDOM, STATE, SPARE, ROOT_COUNT = range(4)  # The first root is the generator behind `random`'s functions.
ARENA_WORDS = 16

# An object's header: two flags, the number of its slots, and the number that it hashes by, once it has one.
READ_ONLY, MOVED, COUNT_SHIFT, IDENTITY_SHIFT = 1, 2, 2, 32
COUNT_MASK = 2**30 - 1

# Past one of these, a match goes to CPython, which knows what to do about a game that never ends or always grows.
FULL_TANK = 2**24  # rounds of loops in one call: a fraction of a second, so that Ctrl-C is never kept waiting
MAX_DEPTH = 250
MAX_BYTES = 2**25
ROOM = 2**13


def ready(own: Address) -> None:
    """Call this before each call in an arena."""
    if peek(own, CHUNK) and peek(peek(own, CHUNK), 0):
        collect(own)
    poke(own, FUEL, FULL_TANK if peek(own, TOTAL) < MAX_BYTES else 0)
    poke(own, DEPTH, 0)


def take_back(own: Address, chunk: Address, mark: Address) -> None:
    """Free what was made since CHUNK and NEXT had these values. The next objects then lie in memory that is cached."""
    if peek(own, CHUNK) == chunk:
        poke(own, NEXT, mark)


def clear(own: Address) -> None:
    """Free all that an arena holds."""
    _free(peek(own, CHUNK))
    for word in range(ARENA_WORDS):
        poke(own, word, 0)


def _free(chunk: Address) -> None:
    while chunk:
        before = peek(chunk, 0)
        call_c("free", chunk)
        chunk = before


def slots_of(thing: Address) -> int:
    return (peek(thing, 0) >> COUNT_SHIFT) & COUNT_MASK


def _new_chunk(size: int) -> Address:
    chunk = call_c("malloc", size)
    if not chunk:
        raise NotImplementedError("runs out of memory")
    poke(chunk, 0, 0)
    return chunk


def collect(own: Address) -> None:
    size = peek(own, TOTAL) + ROOM
    chunk = _new_chunk(size)
    scanned = chunk + 8
    free = _evacuate(own + 8 * ROOTS, ROOT_COUNT, scanned)
    while scanned < free:
        slots = slots_of(scanned)
        free = _evacuate(scanned + 8, slots, free)
        scanned += 8 + 16 * slots
    _free(peek(own, CHUNK))
    _settle(own, chunk, free, min(size, 3 * (free - chunk) + ROOM))


def _settle(own: Address, chunk: Address, free: Address, size: int) -> None:
    poke(own, CHUNK, chunk)
    poke(own, NEXT, free)
    poke(own, END, chunk + size)
    poke(own, TOTAL, size)


def _evacuate(slots: Address, count: int, free: Address) -> Address:
    """Move what these slots point to, to `free` and on. Return what is then free."""
    for at in range(0, 2 * count, 2):
        if peek(slots, at) & 1:
            thing = peek(slots, at + 1)
            header = peek(thing, 0)
            if header & MOVED:
                poke(slots, at + 1, header ^ MOVED)
            elif not header & READ_ONLY:
                size = 8 + 16 * slots_of(thing)
                copy_words(free, thing, size >> 3)
                poke(thing, 0, free | MOVED)
                poke(slots, at + 1, free)
                free += size
    return free


def copy_words(target: Address, source: Address, count: int) -> None:
    if count > 16:
        call_c("memcpy", target, source, 8 * count)
    else:
        for at in range(count):
            poke(target, at, peek(source, at))


def identity(thing: Address) -> int:
    """Return a number for an object that stays the same when it moves."""
    if not peek(thing, 0) >> IDENTITY_SHIFT:
        number = peek(arena(), IDENTITIES) % COUNT_MASK + 1
        poke(arena(), IDENTITIES, number)
        poke(thing, 0, peek(thing, 0) | number << IDENTITY_SHIFT)
    return peek(thing, 0) >> IDENTITY_SHIFT
