"""Board games in a terminal, with no pygame."""

from evo.viewer.board import BoardTimeline
from evo.viewer.playlists import AnyTimeline, Playlist
from sims.board import RESIGN
from sims.errors import UserError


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
            playlist.go_on()
            playlist.number ^= answer.startswith("s")
    except EOFError:
        print()


def _print_match(timeline: AnyTimeline) -> None:
    assert isinstance(timeline, BoardTimeline)
    game, step = timeline.game, timeline.opening
    print(f"{game.name}: {timeline.sides[0].name} (first) against {timeline.sides[1].name}, {timeline.title}")
    if timeline.opening:
        print(f"Random opening: {' '.join(map(game.name_of, timeline.actions[:step]))}")
    while True:
        print(f"\n{game.text_of(timeline.states[step], 0)}\n")
        if step == timeline.steps:
            if timeline.over:
                return
            timeline.advance(_ask_for_move(timeline) if timeline.needs_person else None)
        print(f"{step + 1}. {timeline.sides[timeline.duel.seats[step]].name}: {game.name_of(timeline.actions[step])}")
        step += 1


def _ask_for_move(timeline: BoardTimeline) -> int:
    duel = timeline.duel
    legal = " ".join(map(timeline.game.name_of, duel.legal_moves()))
    while True:
        answer = _ask(f"Move for {timeline.sides[duel.seat].name} [{legal}, resign, quit]: ")
        try:
            return RESIGN if answer == "resign" else duel.move_named("".join(answer.split()))
        except UserError as error:
            print(error)


def _ask(prompt: str) -> str:
    """Return the answer in lower case. Raises EOFError if the person quits."""
    answer = input(prompt).lstrip("\ufeff").strip().lower()
    if answer == "quit":
        raise EOFError
    return answer
