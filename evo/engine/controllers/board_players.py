"""The players that read a board game's position: bots, matchboxes and searches."""

import random
import threading
import weakref

import numpy as np

from evo.engine.backends.base import MatchView
from evo.engine.controllers.bots import bot_error
from evo.engine.controllers.codec import noise_of
from evo.engine.controllers.in_python import Cancelled, Lane, PythonController
from evo.engine.layout import CONTROLS, SEAT, SEED, SKIPPED, WAITING
from evo.jit.compiling import ROUTINE_TYPE, rows_at
from evo.players.bots import MEMORY_SIZE, Bot
from evo.players.matchbox import Matchbox
from evo.players.search import Mcts, Minimax
from evo.search.layout import STOPPED
from evo.search.policies import SearchPolicy
from evo.search.searcher import LongSearchNotice
from evo.search.tree_searcher import Question, TreeSearcher, needs_tree
from evo.search.workspace import Workspace
from sims import fields
from sims.board import RESIGN, BoardGame
from sims.boardmatch import blamed
from sims.contract import GAME_STREAM
from sims.errors import UserError
from sims.user_code import FAILURES, guard

_NUMBERS = (int, float, np.number, np.bool_)


class _BoardController(PythonController):
    game: BoardGame

    def _legal(self, lane: Lane) -> tuple[int, ...]:
        return tuple(move for move, flag in enumerate(lane.seen[-1 - self.game.moves : -1].tolist()) if flag)


class MatchboxController(_BoardController):
    def __init__(self, player: Matchbox, game: BoardGame, view: MatchView):
        super().__init__(game, view)
        if game.hidden:
            raise UserError(f"Matchboxes would see both seats' secrets in {game.name}, as a box stands for a state.")
        player.check(game)
        self.player = player

    def decide(self, side: int) -> None:
        for lane, _ in self.lanes(side):
            if not lane.words[WAITING]:
                position = self.view.position(side, lane.at)
                noise = noise_of(lane.words[SEED], position.ply, position.seat)
                lane.controls[0] = self.player.draw(self.game.words(position.state), self._legal(lane), noise)


class BoardBot(_BoardController):
    def __init__(self, bot: Bot, game: BoardGame, view: MatchView):
        super().__init__(game, view, bot)
        if game.hidden and "state" in bot.extras:
            raise UserError(
                f"{bot.place[0]}, line {bot.place[1]}: the bot asks for `state`, which would show it the other seat's "
                f"secrets. If {game.name} has none, give it hidden=False."
            )
        self.bot, self._seen = bot, game.seen.with_enums(bot.enums)
        # A bot's file that imports the game's file has Enums of its own, and would not know the game's members.
        twins = [kind for kind in bot.enums if game.members and fields.is_twin(kind, type(game.members[0]))]
        self._moves: tuple[object, ...] = tuple(twins[0]) if twins else game.members or tuple(range(game.moves))

    def decide(self, side: int) -> None:
        for lane, is_new in self.lanes(side):
            if is_new:
                lane.memory = [0.0] * MEMORY_SIZE
            if not lane.words[WAITING]:
                lane.controls[0] = self._ask(lane)

    def _ask(self, lane: Lane) -> int:
        game, seed, legal = self.game, lane.words[SEED], self._legal(lane)
        position = self.view.position(lane.side, lane.at)
        with blamed(game, lane.seed):
            obs = game.observation_of(position.state, position.seat)
        if self._seen != game.seen:
            obs = self._seen.build(game.seen.flatten(obs))
        extras = {"legal": tuple(self._moves[move] for move in legal), "memory": lane.memory, "seat": position.seat}
        extras |= {"noise": noise_of(seed, position.ply, position.seat)} if "noise" in self.bot.extras else {}
        extras |= {"state": game.copy_of(position.state)} if "state" in self.bot.extras else {}
        first_stream = GAME_STREAM + 1 if game.observe else 0  # past that of the dice
        try:
            with guard(), self.variables(lane):
                # A bot that draws from `random` or `numpy.random` then repeats itself in the same match.
                lane.enter_seeded(seed, first_stream + position.ply)
                random.seed(seed % 2**32 << 16 | position.ply)
                answer = self.bot.function(obs, **{name: extras[name] for name in self.bot.extras})
        except FAILURES as error:
            raise bot_error(self.bot, error, lane.seed) from error
        return self._move_from(answer, legal)

    def _move_from(self, answer: object, legal: tuple[int, ...]) -> int:
        if self.game.members and type(answer) is type(self._moves[0]):
            if (move := self._moves.index(answer)) in legal:
                return move
        elif isinstance(answer, int | np.integer) and not isinstance(answer, bool) and answer in (*legal, RESIGN):
            return int(answer)
        elif isinstance(answer, tuple | list) or (isinstance(answer, np.ndarray) and answer.ndim == 1):
            ratings = list(answer)
            if len(ratings) == self.game.moves and all(isinstance(rating, _NUMBERS) for rating in ratings):
                return max(legal, key=lambda move: ratings[move])  # the first of equals, as a network picks
        names = [getattr(self._moves[move], "name", move) for move in legal]
        raise UserError(
            f"{self.bot.place[0]}, line {self.bot.place[1]}: the bot returned {answer!r:.80}. It must return one of "
            f"the legal moves, here {names} (name a parameter `legal` to get them), or {self.game.moves} ratings."
        )


def search_controller(player: Minimax | Mcts, game: BoardGame, view: MatchView) -> PythonController:
    if isinstance(player, Mcts) and needs_tree(player, game):
        return TreeController(player, game, view)
    return SearchController(player, game, view)


class TreeController(_BoardController):
    """Searches for all the lanes that are to move at once, so that they share each run of a network."""

    def __init__(self, player: Mcts, game: BoardGame, view: MatchView):
        super().__init__(game, view)
        self._searcher, self._cancelled = TreeSearcher(player, game), False

    def cancel(self) -> None:
        self._cancelled = True

    def decide(self, side: int) -> None:
        lanes = [lane for lane, _ in self.lanes(side) if not lane.words[WAITING]]
        questions = [Question(self.view.position(side, lane.at), lane.seed) for lane in lanes]
        for lane, move in zip(lanes, self._searcher.choose(questions, self._stop_if_cancelled), strict=True):
            lane.controls[0] = move

    def _stop_if_cancelled(self) -> None:
        if self._cancelled:
            raise Cancelled


# A workspace may be hundreds of megabytes, so all the searches of a back end share one for each thread.
_workspaces: weakref.WeakKeyDictionary[MatchView, dict[int, Workspace]] = weakref.WeakKeyDictionary()


class SearchController(_BoardController):
    """Hands the lanes that are to move to the compiled search, which runs without the GIL if the game compiles."""

    def __init__(self, player: Minimax | Mcts, game: BoardGame, view: MatchView):
        super().__init__(game, view)
        self.policy, self._stop = SearchPolicy(player, game), np.zeros(1, np.int64)
        self._choose, self._notice = ROUTINE_TYPE(self.policy.choose), LongSearchNotice(self.policy)
        self.holds_gil = self.policy.rules.holds_gil

    def cancel(self) -> None:
        self._stop[0] = 1

    def while_waiting(self) -> None:
        self._notice.show_if_due()

    def decide(self, side: int) -> None:
        rows = rows_at(side, self._layout.position)
        words = rows.view(np.int32)
        lanes = np.flatnonzero((words[SKIPPED] | words[WAITING]) == 0)
        if not (count := len(lanes)):
            return
        work = self._workspace()
        if (positions := self.view.position_words(side)) is not None:
            work.arrays["states"][:count] = positions[lanes]
        else:
            for place, lane in enumerate(lanes.tolist()):
                position = self.view.position(side, lane)
                work.put(place, position.state, position.ply)
        turns = work.arrays["turns"][:count]
        turns["seed"], turns["seat"], turns["ply"] = words[SEED, lanes], words[SEAT, lanes], rows[-1, lanes]
        self._choose(work.address, count, 0)
        work.raise_fault()
        if work.fault == STOPPED:
            raise Cancelled
        rows[CONTROLS, lanes] = work.arrays["moves"][:count]

    def _workspace(self) -> Workspace:
        own = _workspaces.setdefault(self.view, {})
        if (work := own.get(thread := threading.get_ident())) is None:
            work = own[thread] = Workspace(self.game)
        work.prepare(self.policy, self._stop)
        return work
