"""Monte Carlo tree search for any game of turns, in plain Python that `evo.compiler` can compile with the game.

A node holds no state. Each simulation plays from its own copy of the root, so it rolls its own dice, and `redeal`
gives it its own guess at what is hidden. A node stands for what the seat to move sees, so neither seat chooses by what
it cannot know: this is information-set MCTS (Cowling, Powley and Whitehouse, 2012).

With a network's policy and value it is PUCT, as in AlphaZero. Otherwise it is UCT with random playouts. A game that has
`encode` leaves nothing to chance, so there certain results are passed up the tree too (MCTS-Solver).
"""

import math
import random
from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

from evo.jit.lanes import LANES
from sims.board import BoardGame, WrongAnswer
from sims.board_contract import Position
from sims.contract import PLAYING, State, score_of

MAX, ROBUST, MAX_ROBUST, SECURE = range(4)  # in the order of `evo.players.search.FINAL_MOVES`
UNPROVEN, LOST, DRAWN, WON = range(-1, 3)  # a proof is twice the score that best play gives
UNGUIDED, BY_RANKS, BY_POLICY = range(3)  # what a network contributes
SEARCHING, NEEDS_NETWORK, DONE = range(3)

# A tree is one array of words, each an int or a float. It begins with the settings and the progress.
BUDGET, CAP, FINAL, GUIDE, EXPLORATION, VIEWS, BUCKETS, SIZE, FREE, ROOT, SIMULATIONS, CHOSEN, TABLE = range(13)
# Nodes and edges share their first three words. Scores, from 0 to 1, are those of the seat that is to move at the node.
VISITS, TOTAL, PROOF = range(3)
SEAT, ESTIMATE, KEY, NEXT, EDGES, NODE_WORDS = range(3, 9)  # NEXT is in the same bucket. The edges follow their node.
MOVE, PRIOR, CHILD, EDGE_WORDS = range(3, 7)

_KEY_MASK = 2**62 - 1
_KEY_SHIFT = 0.1234  # Python gives -1 and -2 the same hash.
_GUESSES = 8
# A policy that was trained to play is too sure of itself to lead a search, so it is flattened.
_POLICY_TEMPERATURE = 2.0
_UNTRIED_DISCOUNT = 0.1  # A move that was never tried counts as this much worse than its position.


Number = TypeVar("Number")


class Words(Protocol[Number]):
    def __getitem__(self, at: int, /) -> Number: ...
    def __setitem__(self, at: int, number: Number, /) -> None: ...


class Memory(NamedTuple):
    ints: Words[int]
    floats: Words[float]  # the same words
    rows: Words[float]  # the network's values, from this tree's lane on, LANES apart
    outputs: Words[int]  # the row of each move's output, and then that of the value


class Tree:
    """Call `advance` until it returns DONE, and run the network whenever it returns NEEDS_NETWORK."""

    def __init__(self, game: BoardGame, copy: Callable[[State], State], root: Position, memory: Memory):
        self.game, self.copy, self.root, self.position = game, copy, root, root
        self.ints, self.floats, self.rows, self.outputs = memory
        self.path: list[tuple[int, int]] = []  # the nodes and edges of the simulation under way
        self.leaf, self.is_waiting = 0, False  # The leaf is 0 if the tree had no room for it.

    def advance(self) -> int:
        """Finish the simulation that waits for the network, and begin the next."""
        if self.is_waiting:
            self._back_up(self._guided_score())
        if self._is_done():
            return DONE
        self.is_waiting = self._descend()
        return NEEDS_NETWORK if self.is_waiting else SEARCHING

    def _is_done(self) -> bool:
        ints, root = self.ints, self.ints[ROOT]
        if not root or (ints[SIMULATIONS] < ints[BUDGET] and ints[root + PROOF] == UNPROVEN):
            return False
        ints[CHOSEN] = self._final_move(ints[FINAL])
        if ints[FINAL] != MAX_ROBUST or ints[root + PROOF] != UNPROVEN:
            return True
        return ints[SIMULATIONS] >= (ints[CAP] or 2 * ints[BUDGET]) or ints[CHOSEN] == self._final_move(MAX)

    def _descend(self) -> bool:
        """Walk down to a position that is new, proven or over. Return whether the network must rate it."""
        game, ints, root = self.game, self.ints, self.root
        state = self.copy(root.state)
        if game.redeal is not None and (state := game.redeal(game.rules, state, root.seat)) is None:
            raise WrongAnswer(f"`redeal` of {game.name} returned None. It must return the state.")
        self.position = position = Position(state, root.seat, PLAYING, root.ply)
        self.path, self.leaf, edge = [], 0, 0
        while position.outcome == PLAYING:
            if not (node := self._node_after(edge)):
                return self._add_leaf(edge)
            edge = self._select(node)
            self.path.append((node, edge))
            if ints[edge + PROOF] != UNPROVEN:
                self._back_up(_for_seat(ints[edge + PROOF] / 2, position.seat))
                return False
            game.contract.step(game.rules, position, ints[edge + MOVE], ints[edge + MOVE])
        if game.encode is not None:
            ints[edge + PROOF] = int(2 * score_of(position.outcome, ints[self.path[-1][0] + SEAT]))
        self._back_up(score_of(position.outcome, 0))
        return False

    def _node_after(self, edge: int) -> int:
        """Return the node of the current position, or 0 if it has none. At the root `edge` is 0."""
        ints = self.ints
        if self.game.encode is not None:
            return ints[edge + CHILD] if edge else ints[ROOT]
        key = self._key(self._seen(), edge)
        node = ints[TABLE + key % ints[BUCKETS]]
        while node and ints[node + KEY] != key:
            node = ints[node + NEXT]
        if not edge and node != ints[ROOT]:
            raise WrongAnswer(
                f"`redeal` of {self.game.name} changed what the seat to move sees, or its legal moves. It must draw "
                "again only what that seat cannot see."
            )
        return node

    def _seen(self) -> list[float]:
        """Return the numbers that the seat to move sees, a flag for each move, and the ply."""
        seen: list[float] = self.game.contract.observe(self.game.rules, self.position, self.position.seat)
        return seen

    def _key(self, seen: list[float], edge: int) -> int:
        """The way to a position may hold secrets, such as a card played face down, so a hidden game leaves it out."""
        numbers = tuple([number + _KEY_SHIFT for number in seen])
        return hash((hash(numbers), self.position.seat, 0 if self.game.hidden else edge)) & _KEY_MASK

    def _add_leaf(self, edge: int) -> bool:
        game, ints = self.game, self.ints
        if game.encode is not None:
            seen, moves = [0.0], game.legal_moves(self.position.state)
        else:
            seen = self._seen()
            moves = [move for move in range(game.moves) if seen[len(seen) - 1 - game.moves + move]]
        if not moves:
            self._seen()  # It raises, and names the position.
        if ints[FREE] + NODE_WORDS + len(moves) * EDGE_WORDS <= ints[SIZE]:
            self.leaf = self._new_node(moves)
            if game.encode is None:
                ints[self.leaf + KEY] = key = self._key(seen, edge)
                bucket = TABLE + key % ints[BUCKETS]
                ints[self.leaf + NEXT], ints[bucket] = ints[bucket], self.leaf
            ints[edge + CHILD if edge else ROOT] = self.leaf
        if ints[GUIDE] == UNGUIDED:
            self._back_up(self._playout())
            return False
        self._feed_network(seen)
        return True

    def _feed_network(self, seen: list[float]) -> None:
        game, rows, state = self.game, self.rows, self.position.state
        if game.encode is None:
            for at, each in enumerate(game.encoding.inputs):
                number = seen[each.source or 0]
                rows[at * LANES] = (number if each.member is None else number == each.member) * each.scale
            return
        for at in range(game.features):
            rows[at * LANES] = game.finite_feature(state, at)

    def _new_node(self, moves: list[int]) -> int:
        ints, game, node = self.ints, self.game, self.ints[FREE]
        ints[FREE] += NODE_WORDS + len(moves) * EDGE_WORDS
        ints[node + PROOF], ints[node + SEAT], ints[node + EDGES] = UNPROVEN, self.position.seat, len(moves)
        if ints[GUIDE] == UNGUIDED:  # Moves get their first try in this order.
            random.shuffle(moves)
        for at, move in enumerate(moves):
            edge = node + NODE_WORDS + at * EDGE_WORDS
            ints[edge + MOVE], ints[edge + PROOF], self.floats[edge + PRIOR] = move, UNPROVEN, 1.0
            # Such a state needs no copying, so it is cheap to look for moves that end the game.
            if game.state_compiles and (outcome := game.outcome_of(game.after(self.position.state, move))) != PLAYING:
                ints[edge + PROOF] = int(2 * score_of(outcome, self.position.seat))
        self._prove(node)
        return node

    def _edges(self, node: int) -> range:
        return range(node + NODE_WORDS, node + NODE_WORDS + self.ints[node + EDGES] * EDGE_WORDS, EDGE_WORDS)

    def _guided_score(self) -> float:
        """Give the leaf the network's priors, and return the first seat's score there."""
        ints, floats, views = self.ints, self.floats, self.ints[VIEWS]
        if self.leaf:
            ratings = [self._output(ints[edge + MOVE]) / views for edge in self._edges(self.leaf)]
            priors = _softmax(ratings) if ints[GUIDE] == BY_POLICY else _by_rank(ratings)
            for at, edge in enumerate(self._edges(self.leaf)):
                floats[edge + PRIOR] = priors[at]
        if ints[GUIDE] == BY_RANKS:
            return self._playout()
        score = (1 + min(1.0, max(-1.0, self._output(self.game.moves) / views))) / 2
        if self.leaf:
            floats[self.leaf + ESTIMATE] = score
        return _for_seat(score, self.position.seat)

    def _output(self, number: int) -> float:
        value = self.rows[self.outputs[number] * LANES]
        return value if abs(value) < math.inf else 0.0

    def _playout(self) -> float:
        """Play at random to the end, and return the first seat's score."""
        game, position = self.game, self.position
        while position.outcome == PLAYING:
            move = self._random_move()
            game.contract.step(game.rules, position, move, move)
        return score_of(position.outcome, 0)

    def _random_move(self) -> int:
        """Guessing is as uniform as listing, and much quicker while most moves are legal."""
        game, state = self.game, self.position.state
        for _ in range(min(_GUESSES, game.moves)):
            if game.is_legal(state, move := int(random.random() * game.moves)):
                return move
        if not (moves := game.legal_moves(state)):
            self._seen()  # It raises, and names the position.
        return moves[int(random.random() * len(moves))]

    def _select(self, node: int) -> int:
        ints, floats = self.ints, self.floats
        visits, is_puct = ints[node + VISITS], ints[GUIDE] == BY_POLICY
        bonus = floats[EXPLORATION] * math.sqrt(visits + 1 if is_puct else math.log(max(visits, 1)))
        untried = (floats[node + TOTAL] + floats[node + ESTIMATE]) / (visits + 1) - _UNTRIED_DISCOUNT
        best, highest = node + NODE_WORDS, -math.inf
        for edge in self._edges(node):
            tries, prior = ints[edge + VISITS], floats[edge + PRIOR]
            if ints[edge + PROOF] == LOST:
                continue
            if is_puct:
                bound = self._mean(edge, untried) + bonus * prior / (tries + 1)
            else:
                bound = self._mean(edge, 0.0) + bonus * prior / math.sqrt(tries) if tries else 1e9 + prior
            if bound > highest:
                best, highest = edge, bound
        return best

    def _mean(self, edge: int, untried: float) -> float:
        if self.ints[edge + PROOF] != UNPROVEN:
            return self.ints[edge + PROOF] / 2
        return self.floats[edge + TOTAL] / self.ints[edge + VISITS] if self.ints[edge + VISITS] else untried

    def _back_up(self, score: float) -> None:
        """Count a simulation that gave the first seat this score."""
        ints, floats, below = self.ints, self.floats, self.leaf
        ints[SIMULATIONS] += len(self.path) > 0
        for node, edge in reversed(self.path):
            if below and ints[below + PROOF] != UNPROVEN:
                score = _for_seat(ints[below + PROOF] / 2, ints[below + SEAT])
                ints[edge + PROOF] = int(2 * _for_seat(score, ints[node + SEAT]))
            for part in (node, edge):
                ints[part + VISITS] += 1
                floats[part + TOTAL] += _for_seat(score, ints[node + SEAT])
            if ints[edge + PROOF] != UNPROVEN:
                self._prove(node)
            below = node

    def _prove(self, node: int) -> None:
        """Prove a node if it has one winning move, or if all its moves are proven."""
        best, all_proven = LOST, True
        for edge in self._edges(node):
            best, all_proven = max(best, self.ints[edge + PROOF]), all_proven and self.ints[edge + PROOF] != UNPROVEN
        if all_proven or best == WON:
            self.ints[node + PROOF] = best

    def _final_move(self, rule: int) -> int:
        """Return the move that the rule prefers, but a proven win before and a proven loss after any other."""
        ints, root = self.ints, self.ints[ROOT]
        move, best = -1, (-2, 0.0, 0.0)
        for edge in self._edges(root):
            visits, mean, proof = float(ints[edge + VISITS]), self._mean(edge, -1e9), ints[edge + PROOF]
            standing = 1 if proof == WON else -1 if proof == LOST else 0
            if rule == SECURE and visits and proof == UNPROVEN:
                mean -= self.floats[EXPLORATION] * math.sqrt(math.log(ints[root + VISITS]) / visits)
            merit = (standing, mean, visits) if rule in (MAX, SECURE) else (standing, visits, mean)
            if merit > best:
                move, best = ints[edge + MOVE], merit
        return move


def _for_seat(score: float, seat: int) -> float:
    """Return a seat's score from the first seat's, or the reverse."""
    return 1 - score if seat else score


def _softmax(logits: list[float]) -> list[float]:
    highest, total = max(logits), 0.0
    weights = [math.exp((logit - highest) / _POLICY_TEMPERATURE) for logit in logits]
    for weight in weights:  # `sum` rounds differently from Python 3.12 on.
        total += weight
    return [weight / total for weight in weights]


def _by_rank(ratings: list[float]) -> list[float]:
    """An evolved network's outputs have no scale, so only their order counts. The mean of these priors is 1."""
    count, harmonic, priors = len(ratings), 0.0, [0.0] * len(ratings)
    for rank in range(count):
        harmonic += 1 / (rank + 1)
    for rank, at in enumerate(sorted(range(count), key=lambda each: -ratings[each])):
        priors[at] = count / harmonic / (rank + 1)
    return priors
