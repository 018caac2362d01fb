"""Running `Tree`: in CPython, or as machine code with the same results once there is enough to do."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from evo.compiler.build import Compiled
from evo.jit.compiling import aligned_rows
from evo.jit.lanes import LANES
from evo.nets.evaluator import forward_routine, program_of
from evo.nets.network import Network
from evo.players.search import FINAL_MOVES, MAX_SIMULATIONS, MAX_TREE_BYTES, Mcts, Minimax, check_network, has_value
from evo.search import compiled_tree as compiled
from evo.search import tree
from evo.search.chance import copier, enter_search_stream, generators_in, search_seed
from evo.search.symmetry import as_played
from sims.board import BoardGame
from sims.board_contract import Position
from sims.boardmatch import blamed
from sims.errors import notice
from sims.global_random import OwnRandom

_MAX_BUCKETS = 2**18
_SECONDS_A_STRETCH, _ROUNDS_A_STRETCH = 0.01, 64  # between pauses, in CPython and in machine code
_SIMULATIONS_BEFORE_COMPILING, _TRIAL_SIMULATIONS = 10_000, 100


class Question(NamedTuple):
    position: Position
    seed: int  # of its match


class Guide:
    """A search's network, ready to run."""

    def __init__(self, network: Network, game: BoardGame):
        check_network(network, game)
        played = as_played(network, game)
        self.kind = tree.BY_POLICY if has_value(network, game) else tree.BY_RANKS
        self.views = 1 if played is network else 1 + len(game.symmetries)
        self.program, self.forward = program_of(played.topology), forward_routine()
        self.weights = self.program.weights(played.parameters)
        self.outputs = np.array(played.topology.outputs, np.int64)

    def arguments(self, rows: np.ndarray) -> tuple[int, int, int]:
        """Return what `forward` takes."""
        return self.program.address, self.weights.ctypes.data, rows.ctypes.data


def needs_tree(player: Minimax | Mcts, game: BoardGame) -> bool:
    """Return whether `TreeSearcher` plays it. The faster search in `mcts.py` keeps states, and knows no value."""
    if not isinstance(player, Mcts):
        return False
    if game.observe or (player.prior is not None and has_value(player.prior, game)):
        return True
    return not game.state_compiles and (player.prior is None or len(player.prior.topology.outputs) == game.moves)


class TreeSearcher:
    """Threads may share one. A move depends only on its question."""

    def __init__(self, player: Mcts, game: BoardGame):
        player.check(game)
        self.player, self.game = player, game
        self._guide = None if player.prior is None else Guide(player.prior, game)
        self._budget = player.simulations or MAX_SIMULATIONS
        nodes = 1 + (player.cap or 2 * self._budget if player.final == "max-robust" else self._budget)
        self._buckets = 0 if game.encode else min(_MAX_BUCKETS, nodes)
        node_words = tree.NODE_WORDS + game.moves * tree.EDGE_WORDS
        self._size = tree.TABLE + self._buckets + max(node_words, min(MAX_TREE_BYTES // 8, nodes * node_words))

    def choose(self, questions: Sequence[Question], waiting: Callable[[], None]) -> list[int]:
        """Return a move for each question. `waiting` is called now and then, and may raise to end the search."""
        shares_network = self._guide is not None and not self.player.seconds
        lanes = max(1, min(LANES, MAX_TREE_BYTES // (8 * self._size))) if shares_network else 1
        batches = (questions[first : first + lanes] for first in range(0, len(questions), lanes))
        return [int(words[tree.CHOSEN]) for batch in batches for words in self.search(batch, waiting)]

    def search(self, questions: Sequence[Question], waiting: Callable[[], None]) -> list[np.ndarray]:
        """Return the finished tree of each of up to LANES questions."""
        code = self._code(questions)
        trees = self._as_machine_code(code, questions, waiting) if code else [None] * len(questions)
        return [
            self._in_cpython(question, waiting) if words is None else words
            for question, words in zip(questions, trees, strict=True)
        ]

    def _code(self, questions: Sequence[Question]) -> Compiled | None:
        """Return the machine code for these questions, or None to leave them to CPython."""
        if self.game.engine == "python" or any(generators_in(each.position.state) for each in questions):
            return None
        shared = compiled.compiled_tree(self.game)
        shared.forget_if_stale()
        shared.simulations += self._budget * len(questions)
        if shared.simulations >= _SIMULATIONS_BEFORE_COMPILING and not (shared.code or shared.obstacle):
            shared.compile(self._trial(questions[0]))
            if shared.obstacle:
                notice(f"mcts plays {self.game.name} in CPython, which is far slower: {shared.obstacle}.")
        return shared.code

    def _trial(self, question: Question) -> Callable[[Compiled], bool]:
        """Search a little in CPython, and return a test of whether machine code grows the very same tree."""
        small = TreeSearcher(Mcts(_TRIAL_SIMULATIONS, prior=self.player.prior), self.game)
        expected = small._in_cpython(question, lambda: None)

        def agrees(code: Compiled) -> bool:
            (words,) = small._as_machine_code(code, [question], lambda: None)
            return words is not None and np.array_equal(words, expected)

        return agrees

    def _as_machine_code(
        self, code: Compiled, questions: Sequence[Question], waiting: Callable[[], None]
    ) -> list[np.ndarray | None]:
        """Return each tree, or None where machine code gave up."""
        game, guide = self.game, self._guide
        trees, rows = [self._empty_tree() for _ in questions], aligned_rows(guide.program.rows if guide else 1)
        network = np.array([guide.forward.address, *guide.arguments(rows)] if guide else [0], np.int64)
        records = np.zeros((len(questions), compiled.RECORD_WORDS), np.int64)
        given = [np.array(game.words(p.state) if game.state_compiles else p.moves, np.int64) for p, _ in questions]
        for lane, (position, seed) in enumerate(questions):
            addresses = trees[lane].ctypes.data, rows.ctypes.data + 4 * lane, guide.outputs.ctypes.data if guide else 0
            question = seed, search_seed(seed, position.ply), position.seat, position.ply, given[lane].ctypes.data
            records[lane, compiled.TREE : compiled.STATUS] = *addresses, *question
        pause, search = self._pauses(trees, waiting), code.function("search")
        try:
            for record in records:
                code.function("begin")(record.ctypes.data)
            while search(records.ctypes.data, len(records), network.ctypes.data, _ROUNDS_A_STRETCH) > 0:
                pause()
            waiting()
        finally:
            for record in records:
                code.function("release")(record.ctypes.data)
        return [
            words if status == tree.DONE else None
            for words, status in zip(trees, records[:, compiled.STATUS], strict=True)
        ]

    def _empty_tree(self) -> np.ndarray:
        player, guide, words = self.player, self._guide, np.zeros(self._size, np.int64)
        words[[tree.BUDGET, tree.CAP, tree.FINAL]] = self._budget, player.cap or 0, FINAL_MOVES.index(player.final)
        words[[tree.GUIDE, tree.VIEWS]] = (guide.kind, guide.views) if guide else (tree.UNGUIDED, 1)
        words[[tree.BUCKETS, tree.SIZE, tree.FREE]] = self._buckets, self._size, tree.TABLE + self._buckets
        words.view(np.float64)[tree.EXPLORATION] = player.c
        return words

    def _pauses(self, trees: Sequence[np.ndarray], waiting: Callable[[], None]) -> Callable[[], None]:
        """Return what to call between stretches of a search that begins now. It ends one whose time is up."""
        deadline = time.perf_counter() + (self.player.seconds or np.inf)

        def pause() -> None:
            waiting()
            for words in trees if time.perf_counter() > deadline else ():
                words[tree.BUDGET] = max(1, min(words[tree.BUDGET], words[tree.SIMULATIONS]))

        return pause

    def _in_cpython(self, question: Question, waiting: Callable[[], None]) -> np.ndarray:
        game, guide, (root, seed) = self.game, self._guide, question
        words, rows = self._empty_tree(), aligned_rows(guide.program.rows if guide else 1)
        network = guide.arguments(rows) if guide else ()
        views = words, words.view(np.float64), rows.reshape(-1), guide.outputs if guide else words
        search = tree.Tree(game, copier(game, root.state), root, tree.Memory(*(view.data for view in views)))  # type: ignore[arg-type]
        chance, status, pause = OwnRandom(game.generators), tree.SEARCHING, self._pauses([words], waiting)
        with blamed(game, seed):
            enter_search_stream(chance, seed, root.ply)
            chance.leave()
        while status != tree.DONE:
            with blamed(game, seed):
                chance.enter()
                until = time.perf_counter() + _SECONDS_A_STRETCH
                while status != tree.DONE and time.perf_counter() < until:
                    if (status := search.advance()) == tree.NEEDS_NETWORK and guide:
                        guide.forward(*network)
                chance.leave()
            pause()
        return words
