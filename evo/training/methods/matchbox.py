"""MENACE: matchboxes that learn from their own games: a win adds a token, and a loss takes one away."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field, field_validator

from evo.engine.movers import Mover
from evo.players import Player
from evo.players.matchbox import Matchbox
from evo.rng import Rng
from evo.store.players import player_from_tree, player_to_tree
from evo.training.gauntlet import Verdict
from evo.training.method import Context, Method, Tree
from evo.training.settings import Count, Pairs, Section
from sims.board import RESIGN, BoardGame
from sims.boardmatch import BoardMatch
from sims.errors import UserError
from sims.game import PLAYING

MAX_BOXES = 200_000  # once there are this many, new positions are played at random


class MatchboxSettings(Section):
    games: Pairs = 100  # in a generation
    seat: Literal["both", "first", "second"] = "both"  # against the user's opponents
    reward: Literal["last", "every"] = "last"  # the moves of a won game that get a token
    # For one move in one box. With no limit a winning move crowds out a bad one, which is then never drawn and lost.
    most_tokens: Annotated[Count, Field(ge=1, le=10**9)] = 5

    @field_validator("seat", "reward", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> str:
        return str(value).lower()


class Matchboxes(Method[Matchbox, MatchboxSettings]):
    """A learner that plays the user's opponents in turn, or else itself."""

    Settings = MatchboxSettings

    def __init__(self, context: Context[Matchbox, MatchboxSettings]):
        super().__init__(context)
        if not isinstance(game := self.arena.game, BoardGame):
            raise UserError(f"matchbox learns board games, and {game.name} is not one. Try --game hexapawn.")
        if game.hidden:  # A box stands for a whole state.
            raise UserError(f"Matchboxes would see both seats' secrets in {game.name}. Use --method ppo.")
        self.game = game
        self.opponents = [Mover(opponent, game) for opponent in context.opponents]
        self.boxes: dict[tuple[int, ...], tuple[int, ...]] = {}
        self.games = self.losses = self.next_version_at = 0
        self._scores: list[float] = []

    def begin(self, start: Player | None, rng: Rng) -> Matchbox:
        if start is not None and not isinstance(start, Matchbox):
            raise UserError("With --method matchbox, --from needs a matchbox run or player.")
        self.boxes = dict(start.boxes) if start else {}
        return self.snapshot()

    def snapshot(self) -> Matchbox:
        return Matchbox(dict(self.boxes))

    def propose(self, rng: Rng) -> Sequence[Matchbox]:
        for seed in rng.seeds(self.settings.games).tolist():
            self._play(BoardMatch(self.game, seed), rng)
        # Versions thin out as the run grows: the newest is never more than a twentieth of the run behind.
        if self.context.generation < self.next_version_at or self.boxes == self.archive[-1].boxes:
            return []
        self.next_version_at = self.context.generation + 1 + self.context.generation // 20
        return [self.snapshot()]

    def _play(self, match: BoardMatch, rng: Rng) -> None:
        seat = {"both": self.games % 2, "first": 0, "second": 1}[self.settings.seat]
        opponent = self.opponents[self.games // 2 % len(self.opponents)] if self.opponents else None
        learner, draws = Matchbox(self.boxes), rng.uniform(self.game.longest + 1).tolist()
        while match.outcome == PLAYING:
            if opponent and match.seat != seat:
                match.play(opponent.choose(match))
            else:
                match.play(learner.draw(self.game.words(match.state), match.legal_moves(), draws[match.ply]))
        self.learn(match, seat)
        if not opponent:
            self._move_tokens(match, 1 - seat)

    def learn(self, match: BoardMatch, seat: int) -> None:
        """Learn from a finished game in which the matchboxes had this seat."""
        self._move_tokens(match, seat)
        self._scores.append(match.score(seat))
        self.games += 1
        self.losses += match.score(seat) == 0
        self.arena.steps += match.steps

    def _move_tokens(self, match: BoardMatch, seat: int) -> None:
        """Reward or punish a seat's moves. A resignation draws no token, so the move before it pays."""
        plies = range(match.opening, match.ply)
        drawn = [ply for ply in plies if match.seats[ply] == seat and match.moves[ply] != RESIGN]
        change = round(2 * match.score(seat) - 1)
        rules, legal = self.game.rules, self.game.legal
        for ply in drawn if change > 0 and self.settings.reward == "every" else drawn[-1:] if change else ():
            state, move = match.states[ply], match.moves[ply]
            if (label := self.game.words(state)) in self.boxes or len(self.boxes) < MAX_BOXES:
                box = list(self.boxes.get(label) or (int(bool(legal(rules, state, m))) for m in range(self.game.moves)))
                box[move] = min(max(0, box[move] + change), self.settings.most_tokens)
                self.boxes[label] = tuple(box)

    def select(self, candidates: Sequence[Matchbox], rng: Rng) -> Verdict:
        return Verdict(candidates[0] if candidates else None)

    def update(self, verdict: Verdict) -> Tree:
        scores, self._scores = self._scores, []
        counts = {"games": self.games, "losses": self.losses, "boxes": len(self.boxes)}
        return {"score": sum(scores) / len(scores), **counts, "tokens": sum(map(sum, self.boxes.values()))}

    def state(self) -> Tree:
        counts = [self.games, self.losses, self.next_version_at]
        return {"boxes": player_to_tree(Matchbox(self.boxes)), "counts": counts}

    def restore(self, state: Tree) -> None:
        if not isinstance(saved := player_from_tree(state["boxes"]), Matchbox):
            raise TypeError("matchboxes were expected")
        self.boxes = dict(saved.boxes)
        self.games, self.losses, self.next_version_at = map(int, state["counts"])


METHOD = Matchboxes
