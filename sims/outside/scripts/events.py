"""A match's keyboard, mouse, timers and event queue."""

import functools
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import cast

import pygame
from pygame.event import Event

from sims.outside.scripts.clock import FRAME, MILLISECOND, Time
from sims.outside.scripts.keyboard import Pressed, key_events, modifiers

Keys = tuple[int, ...]  # those that are down
Tap = int | tuple[int, int]  # a key, or a place to click
Kinds = int | Iterable[int] | None

_INPUTS = (pygame.KEYDOWN, pygame.KEYUP, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP)
_MOUSE_BUTTONS = 5
_LONGEST_LOGO = 30_000 * MILLISECOND
_LONGEST_QUEUE = 1024  # A script that reads only `get_pressed` never empties it.
_BUSY_PUMPS = 100  # So many within one frame are a loop that waits, and time passes in it.
_STALLED_PUMPS = 1100  # Such a loop waits for a key.


@dataclass
class _Timer:
    due: int
    period: int
    loops: int  # how many more times, or 0 for ever
    ring: Callable[[], object]


class _Listening(int):
    """An event's type, which notes whether the script compares it with that of a key or a click."""

    heard = False

    def __eq__(self, other: object) -> bool:
        self.heard |= other in _INPUTS
        return int(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        self.heard = True
        return int(self)


class _TapEvent(SimpleNamespace):
    """Passes for an Event, which cannot have subclasses."""

    __class__ = Event  # type: ignore[assignment]


@functools.lru_cache(maxsize=4096)
def _pressed(keys: Keys) -> Pressed:
    return Pressed.fromkeys(keys, True)  # type: ignore[return-value]


class Events:
    """Its methods stand in for those of `pygame.event`, `pygame.key` and `pygame.mouse`.

    `stall` ends the step of a script that waits for input without showing a frame. It is told if the wait is busy.
    """

    def __init__(self, time: Time, stall: Callable[[bool], None]):
        self.taps: deque[Tap] = deque()  # still to come
        self.has_looked = False  # whether the script has read its input in this frame, and after the last tap
        self._time, self._stall = time, stall
        self._queue: deque[Event] = deque(maxlen=_LONGEST_QUEUE)
        self._keys: Keys = ()
        self._before: Keys = ()
        self._pressed, self._pumps = _pressed(()), 0
        self._tap: Tap | None = None  # the one that is down
        self._tap_seen, self._tap_type = False, _Listening()
        self._mouse = (0, 0)
        self._has_clicked = False  # whether the button has come up in this frame
        self._timers: dict[object, _Timer] = {}
        self._blocked: set[int] = set()
        self._repeat = (0, 0)
        self.custom_type = itertools.count(pygame.USEREVENT + 1).__next__

    def next_frame(self, keys: Keys) -> None:
        """Make these the keys that are down, and let the time pass of a frame that did not wait."""
        self._pumps, self.has_looked, self._before, time = 0, False, self._keys, self._time
        self._has_clicked = False
        time.reads, time.free_frames = 0, time.free_frames - 1
        if time.free_frames < 0:
            time.now += FRAME
        if self._tap is None and keys != self._keys:
            self._press(keys)

    def pump(self) -> None:
        self._pumps += 1
        if self._pumps > _BUSY_PUMPS:
            self._time.now += 5 * MILLISECOND
            if self._pumps > _STALLED_PUMPS:
                self._stall(True)
        if self._timers:
            self._ring_timers()
        if self.taps or self._tap is not None:
            self._go_on_tapping()
        self.has_looked = self._tap is None and not self.taps

    def get(self, eventtype: Kinds = None, pump: bool = True, exclude: Kinds = None) -> list[Event]:
        if self.has_looked or self._timers or self.taps or self._tap is not None:
            if pump:
                self.pump()
        else:
            self.has_looked = True  # That is all that the first `pump` of a frame would do.
        if eventtype is None and exclude is None:
            if not self._queue:
                return []
            events = list(self._queue)
            self._queue.clear()
            return events
        wanted = [_is_of(event, eventtype) if exclude is None else not _is_of(event, exclude) for event in self._queue]
        events = list(itertools.compress(self._queue, wanted))
        self._queue = deque((e for e, taken in zip(self._queue, wanted, strict=True) if not taken), _LONGEST_QUEUE)
        return events

    def poll(self) -> Event:
        if not self._queue:
            self.pump()
        return self._queue.popleft() if self._queue else Event(pygame.NOEVENT)

    def wait(self, timeout: int = 0) -> Event:
        end = self._time.now + timeout * MILLISECOND
        while (event := self.poll()).type == pygame.NOEVENT and not (timeout and self._time.now >= end):
            if timeout or self._timers:
                self._time.now, self._pumps = self._time.now + MILLISECOND, 0
            elif self.has_looked:
                self._stall(False)
        return event

    def peek(self, eventtype: Kinds = None, pump: bool = True) -> bool:
        if pump:
            self.pump()
        return any(_is_of(event, eventtype) for event in self._queue)

    def clear(self, eventtype: Kinds = None, pump: bool = True) -> None:
        has_looked = self.has_looked
        self.get(eventtype, pump=False)
        self.has_looked = has_looked

    def post(self, event: Event) -> bool:
        if allowed := event.type not in self._blocked:
            self._queue.append(event)
        return allowed

    def set_blocked(self, kinds: Kinds) -> None:
        self._blocked |= _all(kinds)

    def set_allowed(self, kinds: Kinds) -> None:
        self._blocked -= _all(kinds)

    def get_blocked(self, kinds: Kinds) -> bool:
        return bool(self._blocked & _all(kinds))

    def set_timer(self, event: int | Event, millis: int, loops: int = 0) -> None:
        ringing = Event(event) if isinstance(event, int) else event
        self.schedule(ringing.type, millis, loops, functools.partial(self.post, ringing))

    def schedule(self, name: object, millis: float, loops: int, ring: Callable[[], object]) -> None:
        """Start the timer of this name anew, or stop it if `millis` is 0."""
        self._timers.pop(name, None)
        if (period := round(millis * MILLISECOND)) > 0:
            self._timers[name] = _Timer(self._time.now + period, period, loops, ring)

    def get_pressed(self) -> Pressed:
        self._tap_seen = True
        return self._pressed

    def get_just_pressed(self) -> Pressed:
        self._tap_seen = True
        return _pressed(tuple(key for key in self._keys if key not in self._before))

    def get_just_released(self) -> Pressed:
        return _pressed(tuple(key for key in self._before if key not in self._keys))

    def get_mods(self) -> int:
        return modifiers(self._keys)

    def set_repeat(self, delay: int = 0, interval: int = 0) -> None:
        self._repeat = delay, interval or delay

    def get_repeat(self) -> tuple[int, int]:
        return self._repeat

    def mouse_position(self) -> tuple[int, int]:
        return self._mouse

    def mouse_buttons(self, num_buttons: int = 3) -> tuple[bool, ...]:
        self._tap_seen = True
        return (isinstance(self._tap, tuple), *[False] * (num_buttons - 1))

    def mouse_just_pressed(self) -> tuple[bool, ...]:
        return self.mouse_buttons(_MOUSE_BUTTONS)

    def mouse_just_released(self) -> tuple[bool, ...]:
        self._tap_seen = True
        return (self._has_clicked, *[False] * (_MOUSE_BUTTONS - 1))

    def _press(self, keys: Keys) -> None:
        events, self._keys, self._pressed = key_events(self._keys, keys), keys, _pressed(keys)
        self._queue.extend((e for e in events if e.type not in self._blocked) if self._blocked else events)
        if self._repeat[0]:
            self._repeat_last(events)

    def _repeat_last(self, events: Sequence[Event]) -> None:
        """As in pygame, only the key that was pressed last repeats."""
        if events and (last := events[-1]).type == pygame.KEYDOWN:
            self.schedule("repeat", self._repeat[0], 0, lambda: last.key in self._keys and self.post(last))
            self._timers["repeat"].period = self._repeat[1] * MILLISECOND

    def _ring_timers(self) -> None:
        while self._timers:
            name, timer = min(self._timers.items(), key=lambda item: item[1].due)
            if timer.due > self._time.now:
                return
            timer.due, timer.loops = timer.due + timer.period, timer.loops - 1
            if timer.loops == 0:
                del self._timers[name]
            timer.ring()

    def _go_on_tapping(self) -> None:
        """Press the next key, or let go of one that the script has had its chance to see."""
        if self._tap is None and isinstance(place := self.taps[0], tuple) and place != self._mouse:
            self._mouse = place  # A menu may note where the mouse is before it reads the click.
            self.post(Event(pygame.MOUSEMOTION, pos=place, rel=(0, 0), buttons=(0, 0, 0)))
        elif self._tap is None:
            self._tap = tap = self.taps.popleft()
            self._tap_seen = False
            if isinstance(tap, int):
                self._press(())
                self._press((tap,))
            else:
                self.post(Event(pygame.MOUSEBUTTONDOWN, pos=tap, button=1))
            self._tap_type = _Listening()
            if self._queue and (plain := self._queue[-1]).type in _INPUTS:
                self._tap_type = _Listening(plain.type)
                self._queue[-1] = cast(Event, _TapEvent(type=self._tap_type, dict=plain.dict, **plain.dict))
        elif self._tap_seen or not self._queue:
            if not (self._tap_seen or self._tap_type.heard) and self._time.now < _LONGEST_LOGO:
                self.taps.appendleft(self._tap)  # A logo has thrown it away unread.
            if isinstance(self._tap, tuple):
                self.post(Event(pygame.MOUSEBUTTONUP, pos=self._tap, button=1))
                self._has_clicked = True
            self._tap = None
            self._press(())


def _is_of(event: Event, kinds: Kinds) -> bool:
    return kinds is None or event.type in ((kinds,) if isinstance(kinds, int) else tuple(kinds))


def _all(kinds: Kinds) -> set[int]:
    return set(range(pygame.NUMEVENTS)) if kinds is None else {kinds} if isinstance(kinds, int) else set(kinds)
