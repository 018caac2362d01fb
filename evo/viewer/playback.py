"""What the window is showing, and how that changes with time. It knows nothing of pygame."""

import math
import time
from collections.abc import Callable

from evo.viewer.playlists import AnyTimeline, Move, Playlist
from evo.viewer.realtime import Action, RealTimeTimeline
from sims.errors import UserError

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0, 25.0, 100.0)
_GET_READY, _LINGER, _MESSAGE_LASTS = 1.5, 1.8, 3.0  # seconds
# A match is played ahead, so that the timeline has its full length from the start. A slow game must not stall it.
_STEPS_AHEAD, _SECONDS_AHEAD = 3000, 1.0


def first_brain(timeline: AnyTimeline, preferred: int = 0) -> int | None:
    return next((seat for seat in (preferred, 1 - preferred) if timeline.sides[seat].network), None)


class Playback:
    timeline: AnyTimeline
    position: float  # in steps; it runs on past the end while the result is shown
    countdown: float  # seconds for a person to get ready
    _uncovered_for: int | None  # the seat that has the screen

    def __init__(self, playlist: Playlist, speed: float, brain: bool):
        self.playlist, self.speed, self.paused = playlist, speed, False
        self.message, self._message_left = "", 0.0
        self._brain_side = 0 if brain else None  # of the named sides, so that it follows a player across the seats
        self._show(playlist.match())

    @property
    def step(self) -> int:
        return min(math.ceil(self.position), self.timeline.steps)

    @property
    def ended(self) -> bool:
        return self.timeline.over and self.position >= self.timeline.steps

    @property
    def awaits_move(self) -> bool:
        """Whether it is a person's turn in the position that is shown."""
        timeline = self.timeline
        return not timeline.real_time and not timeline.over and timeline.needs_person and self.step == timeline.steps

    @property
    def covered(self) -> bool:
        """Whether the scene must wait for the other of two people, who have secrets from each other."""
        timeline = self.timeline
        return timeline.hides and len(timeline.people) == 2 and timeline.viewpoint(self.step) != self._uncovered_for

    def uncover(self) -> None:
        self._uncovered_for = self.timeline.viewpoint(self.step)

    @property
    def brain(self) -> int | None:
        if self.timeline.hides:  # A network's inputs are its secrets.
            return None
        return None if self._brain_side is None else first_brain(self.timeline, self._brain_side ^ self._swapped)

    @property
    def _swapped(self) -> int:
        return self.playlist.number % 2 if self.playlist.endless else 0

    def tick(self, seconds: float, controls: Callable[[RealTimeTimeline], Action]) -> None:
        """Let time pass. `controls` gives those of the people for one real-time step."""
        self._message_left -= seconds
        self.message = self.message if self._message_left > 0 else ""
        if self.paused:
            return
        timeline, wanted = self.timeline, self.position + seconds * self.speed / self.timeline.seconds_per_step
        if isinstance(timeline, RealTimeTimeline) and self.countdown > 0:
            self.countdown -= seconds
            controls(timeline)  # Taps before the start do not count.
            return
        timeline.reach(math.ceil(wanted), wait=False)
        if isinstance(timeline, RealTimeTimeline) and timeline.real_time:
            while timeline.steps < wanted and not timeline.over:
                timeline.advance(controls(timeline))
        self.position = wanted if timeline.over else min(wanted, timeline.steps)
        if self.ended:
            self._finish()
            lingered = (self.position - timeline.steps) * timeline.seconds_per_step
            if lingered > _LINGER and self.playlist.endless and (timeline.real_time or not timeline.people):
                self.next_match()

    def pause(self) -> None:
        self.paused = not self.paused
        if self.paused:
            self.position = self.step
        elif self.ended and not self.playlist.endless:
            self.position = 0

    def seek(self, step: int) -> None:
        self.paused = True
        self.timeline.reach(step, wait=False)
        self.position = min(max(step, 0), self.timeline.steps)
        if self.ended:
            self._finish()

    def change_speed(self, direction: int) -> None:
        others = [speed for speed in SPEEDS[::direction] if (speed - self.speed) * direction > 0]
        self.speed = others[0] if others else self.speed

    def move(self, move: Move) -> None:
        self.timeline.advance(move)
        self.paused = False

    def next_match(self) -> None:
        self.playlist.go_on()
        self._load()

    def swap_sides(self) -> None:
        if self.playlist.endless:
            self.playlist.swap_sides()
            self._load()

    def next_brain(self) -> None:
        """Show the next network's brain, or none after the last."""
        if self.timeline.hides:
            return self.say("The brain would show the other side's secrets, so it waits for the end of the match")
        seats = [seat for seat in (self._swapped, 1 - self._swapped) if self.timeline.sides[seat].network]
        if not seats:
            return self.say("No network is at hand to show" + " (see --player)" * (not self.playlist.endless))
        later = seats if self.brain is None else seats[seats.index(self.brain) + 1 :]
        self._brain_side = later[0] ^ self._swapped if later else None

    def take_over(self, seat: int) -> None:
        if not self.paused or (self.ended and not self.timeline.cut_short):
            return self.say("To take over, pause somewhere before the end")
        step = self.step
        self.timeline.close()
        self._show(self.timeline.taken_over(step, seat))
        self.position, self.paused, self._counts = step, False, False

    def save(self) -> None:
        try:
            self.say(f"Saved {self.playlist.save(self.timeline)}")
        except UserError as error:
            self.say(str(error))

    def say(self, message: str) -> None:
        self.message, self._message_left = message, _MESSAGE_LASTS

    def _load(self) -> None:
        self.timeline.close()
        self._show(self.playlist.match())

    def _show(self, timeline: AnyTimeline) -> None:
        self.timeline, self.position, self._counts = timeline, 0.0, True
        self._uncovered_for = None
        self.countdown = _GET_READY if timeline.real_time and timeline.people else 0.0
        deadline = time.thread_time() + _SECONDS_AHEAD
        for steps in range(10, _STEPS_AHEAD + 1, 10) if timeline.real_time else ():
            if time.thread_time() < deadline:
                timeline.reach(steps)

    def _finish(self) -> None:
        if self._counts:
            self._counts = False
            self.playlist.finish(self.timeline)
