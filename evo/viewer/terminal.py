"""Games of turns in a terminal, with no pygame."""

from collections.abc import Collection

from evo.viewer.board import BoardTimeline
from evo.viewer.playlists import AnyTimeline, Move, Playlist
from sims.board import RESIGN

_BLANK_SCREEN = "\n" * 100


def show_in_terminal(playlist: Playlist) -> None:
    """Print one match, or with a person in it, as many as they like."""
    try:
        while True:
            timeline = playlist.match()
            _print_match(timeline)
            playlist.finish(timeline)
            print(f"{timeline.verdict}.")
            if not timeline.people:
                return
            first, second = (side.name for side in timeline.sides)
            answer = _ask(f"{first} {playlist.score_line()} {second}. Again? [yes, swap sides, no] ")
            if answer.startswith("n"):
                return
            if answer.startswith("s"):
                playlist.swap_sides()
            else:
                playlist.go_on()
    except EOFError:
        print()


def _print_match(timeline: AnyTimeline) -> None:
    sides, step = timeline.sides, timeline.opening
    print(f"{timeline.game.name}: {sides[0].name} (first) against {sides[1].name}, {timeline.title}")
    if timeline.opening:
        print(f"Random opening: {' '.join(map(timeline.move_name, range(step)))}")
    shown_to = -1
    while True:
        if timeline.hides and len(timeline.people) == 2 and shown_to != (shown_to := timeline.viewpoint(step)):
            _ask(f"{_BLANK_SCREEN}Press Enter when only {sides[shown_to].name} can see the screen. ")
        print(f"\n{timeline.text(step)}\n")
        if step == timeline.steps:
            if timeline.over:
                return
            timeline.advance(_ask_for_move(timeline) if timeline.needs_person else None)
        mover = sides[timeline.movers[step]]
        is_secret = timeline.hides and timeline.people != [timeline.movers[step]]  # A card may be played face down.
        print(f"{step + 1}. {mover.name}" + (" has moved" if is_secret else f": {timeline.move_name(step)}"))
        step += 1


def _ask_for_move(timeline: AnyTimeline) -> Move:
    """A move of the game's that is called resign or quit comes before those two commands."""
    legal = timeline.legal_moves()
    moves: dict[str, Move] = {name.lower(): move for name, move in legal.items()}
    resigning: dict[str, Move] = {"resign": RESIGN} if isinstance(timeline, BoardTimeline) else {}
    choices = ", ".join([" ".join(legal), *(word for word in (*resigning, "quit") if word not in moves)])
    known = resigning | moves
    while True:
        answer = "".join(_ask(f"Move for {timeline.sides[timeline.movers[-1]].name} [{choices}]: ", moves).split())
        if answer in known:
            return known[answer]
        print(f"'{answer[:20]}' is not legal there. The legal moves are {', '.join(legal)}.")


def _ask(prompt: str, moves: Collection[str] = ()) -> str:
    """Return the answer in lower case. Raises EOFError if the person quits."""
    answer = input(prompt).lstrip("\ufeff").strip().lower()
    if answer == "quit" and answer not in moves:
        raise EOFError
    return answer
