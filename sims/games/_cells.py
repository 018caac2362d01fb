"""Drawing boards whose cells are numbered from 1, row by row from the top left."""

from collections.abc import Sequence

from sims.shapes import GROUND, Spot, Text

EMPTY = -1
FEATURE_NAMES = [f"{side} {cell + 1}" for side in ("mine", "theirs") for cell in range(9)]


def owners(first: int, second: int, bits: Sequence[int]) -> list[int]:
    """The seat that has each of these bits in its set, or EMPTY."""
    return [0 if first >> bit & 1 else 1 if second >> bit & 1 else EMPTY for bit in bits]


def centre(cell: int) -> tuple[float, float]:
    """On a board of 3 by 3, with cells counted from 0."""
    return cell % 3 + 0.5, 2.5 - cell // 3


def labelled_spots() -> list[Spot | Text]:
    centres = [(str(cell + 1), *centre(cell)) for cell in range(9)]
    labels = [Text(x - 0.38, y + 0.38, name, 0.14, GROUND) for name, x, y in centres]
    return [*labels, *(Spot(x, y, 1, 1, name) for name, x, y in centres)]


def text_beside_numbers(first: int, second: int) -> str:
    marks = ["XO."[owner] for owner in owners(first, second, range(9))]
    return "\n".join(f"{' '.join(marks[at : at + 3])}    {at + 1} {at + 2} {at + 3}" for at in (0, 3, 6))
