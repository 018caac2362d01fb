"""A hand-written bot of a real-time game, called in Python."""

import sys
from types import FrameType

from evo.engine.backends.base import MatchView
from evo.engine.controllers.codec import noise_of
from evo.engine.controllers.in_python import Lane, PythonController
from evo.engine.layout import NOT_ITS_TURN
from evo.players.bots import MEMORY_SIZE, Bot
from sims import fields
from sims.contract import Seen
from sims.controls import Controls
from sims.errors import UserError, notice, raised_in
from sims.game import Game
from sims.states import copied
from sims.user_code import FAILURES, Hung, guard


def bot_error(bot: Bot, error: BaseException, seed: int) -> UserError:
    what = "hangs" if isinstance(error, Hung) else "raised an error"
    return UserError(f"A bot {what}. {raised_in(error, bot.place[0])} (in the match with seed {seed})")


class PythonBot(PythonController):
    """`notices` are said after its first decision, so that a broken bot gets its error alone."""

    def __init__(self, bot: Bot, game: Game, view: MatchView, delay: int, notices: list[str]):
        super().__init__(game, view, bot)
        self.bot, self._delay, self._notices = bot, delay, notices
        # A bot's file that imports the game's file has Enums of its own, and would not know the game's members.
        self._observations = [seen.with_enums(bot.enums) for seen in game.observations]
        self._has_own_enums = self._observations != list(game.observations)
        self._lane: Lane

    def blame(self, error: BaseException) -> UserError:
        return bot_error(self.bot, error, self._lane.seed)

    def decide(self, side: int) -> None:
        with guard():
            for lane, is_new in self.lanes(side):
                self._lane = lane
                self._decide(lane, is_new)
        if self._notices:
            notice(self._notices.pop())

    def _decide(self, lane: Lane, is_new: bool) -> None:
        seed, step, seat, _, waiting = lane.words.tolist()
        if is_new:
            lane.memory = [0.0] * MEMORY_SIZE
            lane.delayed.clear()
            lane.enter_seeded(seed, seat)
            lane.leave()
        if waiting == NOT_ITS_TURN or (waiting and not self._delay):
            return
        obs = self._observation(lane, seat)
        if waiting:
            return
        known = {"memory": lane.memory, "seat": seat}
        extras = {name: known[name] for name in self.bot.extras if name in known}
        if "noise" in self.bot.extras:
            extras["noise"] = noise_of(seed, step, seat)
        guard().watch(self)
        lane.enter()
        with self.variables(lane):
            numbers = self._ask(obs, extras, self.game.controls[seat])
        lane.leave()
        lane.controls[: len(numbers)] = numbers

    def _observation(self, lane: Lane, seat: int) -> Seen:
        """Return what the bot sees now. Where it is made from the rows, those are delayed already."""
        if (obs := self.view.observed(lane.side, lane.at)) is None:
            return self._observations[seat].build(lane.seen.tolist())
        if self._has_own_enums:
            obs = self._observations[seat].build(self.game.observations[seat].flatten(obs))
        if not self._delay:
            return obs
        lane.delayed.extend([copied(obs)] * (1 if lane.delayed else 1 + self._delay))
        old, mask = lane.delayed.popleft(), getattr(self.game, "legal", None)
        return fields.replaced(old, {mask: getattr(obs, mask)}) if mask and hasattr(obs, mask) else old

    def _ask(self, obs: Seen, extras: dict[str, object], controls: Controls) -> tuple[float, ...]:
        memory_before = {"memory": list(self._lane.memory)} if "memory" in extras else {}
        try:
            answer = self.bot.function(obs, **extras)
        except FAILURES as error:
            raise self.blame(error) from error
        try:
            return controls.numbers(answer)
        except UserError:
            line = self._line_of_wrong_return(obs, extras | memory_before, controls)
            raise UserError(
                f"{self.bot.place[0]}, line {line}: the bot returned {answer!r:.80}. It must return {controls.wanted}."
            ) from None

    def _line_of_wrong_return(self, obs: Seen, extras: dict[str, object], controls: Controls) -> int:
        """Asks once more, watching the returns. If the bot now answers well, this is the line of its `def`."""
        file, line = self.bot.place
        returns = []

        def watch(frame: FrameType, event: str, _: object) -> None:
            if event == "return" and frame.f_code.co_filename == file:
                returns.append(frame.f_lineno)

        previous = sys.getprofile()
        sys.setprofile(watch)
        try:
            controls.numbers(self.bot.function(obs, **extras))
        except UserError:
            return returns[-1] if returns else line
        except Exception:
            pass
        finally:
            sys.setprofile(previous)
        return line
