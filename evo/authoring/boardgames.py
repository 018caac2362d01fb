"""What `check` asks of the members that only a `BoardGame` has."""

from evo.authoring.findings import Broken, as_finding, first_line_drawing, place_of, place_of_setting
from evo.authoring.turns import hidden_turn
from evo.rng import Rng
from sims.board import BoardGame
from sims.board_states import digest_of
from sims.board_symmetries import symmetry_fault
from sims.boardmatch import BoardMatch
from sims.contract import PLAYING, State
from sims.draws import seed_global_random
from sims.user_code import guard

MAX_CALLS = 60_000
_MOST_MATCHES, _TRACED_MOVES = 64, 60


def check_board(game: BoardGame, seed: int) -> None:
    """Play random matches, and raise Broken or a UserError at the first breach of the contract."""
    rng, calls = Rng(seed, "check"), 0
    keys: dict[tuple[int, ...], State] = {}
    matches: list[BoardMatch] = []
    while calls < MAX_CALLS and len(matches) < _MOST_MATCHES:
        matches.append(match := BoardMatch(game, len(matches) if game.observe else None))
        if match.outcome != PLAYING:
            raise Broken("contract", place_of(game.outcome), "The game is over before its first move.")
        while legal := match.legal_moves():
            move, when = legal[rng.below(len(legal), 1)[0]], f"after the moves {game.spell(match.moves):.100}"
            with guard(), as_finding(game.play, when):
                if game.encode and calls < _TRACED_MOVES * game.moves:
                    _refuse_chance(game, match.state, move)
                game.evaluation_of(match.state)
                game.order_of(match.state, move)
                _check_key(game, match.state, keys)
            match.play(move)
            calls += game.moves + game.features
    with guard(), as_finding(game.text or game.view, "at the start"):
        for seat in (0, 1):
            game.text_of(matches[0].states[0], seat)
            if game.view:
                matches[0].view(seat)
    if fault := symmetry_fault(game):
        raise Broken("symmetry", place_of_setting(game, "symmetries"), fault)
    if not game.to_move and (found := hidden_turn(game, matches)):
        message = (
            f"A player moves twice in a row: after the moves {game.spell(found[1]):.100}, the state's '{found[0]}' "
            "does not agree with taking turns. Searches and learners would give the move to the wrong player. Add "
            "`to_move`, a function of (rules, state) that returns the seat whose turn it is, 0 or 1."
        )
        raise Broken("turns", place_of(game.play), message)
    if game.redeal:
        _check_redeals(game, matches, seed)


def _refuse_chance(game: BoardGame, state: State, move: int) -> None:
    def ask_everything() -> None:
        game.start(game.rules)
        game.legal_moves(state)
        game.features_of(state)
        game.outcome_of(game.after(state, move))

    if place := first_line_drawing(game, ask_everything):
        message = (
            "The game draws a random number here, but one that has `encode` must leave nothing to chance. For dice or "
            "cards, give `observation` and `observe` in its place."
        )
        raise Broken("determinism", place, message)


def _check_key(game: BoardGame, state: State, keys: dict[tuple[int, ...], State]) -> None:
    other = keys.setdefault(digest_of(game.key(game.rules, state)), state) if game.key else state
    if other is not state and digest_of(other) != digest_of(state):
        message = f"Two positions have one `key`, so searches would confuse them: {state!r:.80} and {other!r:.80}."
        raise Broken("contract", place_of_setting(game, "key"), message)


def _check_redeals(game: BoardGame, matches: list[BoardMatch], seed: int) -> None:
    """A `redeal` that draws nothing would hand a search the true state."""
    draws = False
    for match in matches:
        for ply in range(match.ply):
            when = f"with seed {match.seed}, after the moves {game.spell(match.moves[:ply]) or '(none)':.100}"
            with guard(), as_finding(game.redeal, when):
                seed_global_random(seed, ply)
                dealt = _checked_redeal(game, match.states[ply], match.seats[ply], ply, when)
                draws = draws or digest_of(dealt) != digest_of(match.states[ply])
    if game.hidden and not draws:
        message = (
            "`redeal` never changes the state, so mcts would see both seats' secrets. It must draw again all that the "
            "seat cannot see, and return that state. If the game has no secrets, give it hidden=False."
        )
        raise Broken("redeal", place_of(game.redeal), message)


def _checked_redeal(game: BoardGame, original: State, seat: int, ply: int, when: str) -> State:
    """Return a redeal, which the seat to move must not be able to tell from the original."""
    assert game.redeal is not None

    def known(state: State) -> dict[str, object]:
        seen = dict(zip(map(repr, game.seen.names), game.numbers_of(state, seat), strict=True))
        return {"whose turn it is": game.seat_of(state, ply), **seen, "what is legal": game.legal_moves(state)}

    if (dealt := game.redeal(game.rules, game.copy_of(original), seat)) is None:
        raise Broken("contract", place_of(game.redeal), "`redeal` returned None. It must return the state.")
    before, after = known(original), known(dealt)
    if changed := next((name for name in before if before[name] != after[name]), None):
        message = (
            f"`redeal` changes {changed} for the seat to move ({when}). Either `observe` or `legal` shows that seat "
            "a secret, or `redeal` draws again something that it can see."
        )
        message += " Or the seats do not alternate, and the game needs `to_move`." * (game.to_move is None)
        raise Broken("redeal", place_of(game.redeal), message)
    return dealt
