"""A match as an animated GIF, or one step of it as a PNG."""

import io
import math

import numpy as np
import pygame
from PIL import GifImagePlugin, Image

from evo.progress import Progress
from evo.viewer.drawing.frame import Frames, Overlay
from evo.viewer.playlists import AnyTimeline
from sims.errors import UserError

MAX_GIF_SECONDS = 600
_FRAME_MS, _LAST_FRAME_MS = 40, 1500
_SIZE, _SIZE_WITH_BRAIN = (720, 450), (960, 450)
_PNG_ZOOM = 2
_UNCHANGED = 255  # the transparent index
_SAMPLES = 12
_BYTES_A_FRAME, _BYTES_IN_HAND = 6800, 200_000  # a busier match than this allows skips frames


def png_of(timeline: AnyTimeline, brain: int | None, step: int) -> bytes:
    size, written = _SIZE if brain is None else _SIZE_WITH_BRAIN, io.BytesIO()
    surface = pygame.Surface((_PNG_ZOOM * size[0], _PNG_ZOOM * size[1]), depth=32)
    Frames(timeline).draw(surface, step, Overlay(brain))
    _image(surface).save(written, "png")
    return written.getvalue()


def most_gif_steps(timeline: AnyTimeline, speed: float) -> int:
    return round(MAX_GIF_SECONDS * speed / timeline.seconds_per_step)


def gif_of(timeline: AnyTimeline, brain: int | None, speed: float) -> bytes:
    """Draw a finished match. To keep the file small, all frames share a palette and hold only changed pixels."""
    if timeline.steps > (most := most_gif_steps(timeline, speed)):
        raise UserError(
            f"This match did not end within {most:,} steps, which fill a GIF's limit of {MAX_GIF_SECONDS} s. Raise "
            "--speed; or, if it never ends, have the game's `outcome` return DRAW after some number of steps."
        )
    stride = speed * _FRAME_MS / 1000 / timeline.seconds_per_step
    positions = [frame * stride for frame in range(math.ceil(timeline.steps / stride) + 12)]
    frames, surface = Frames(timeline), pygame.Surface(_SIZE if brain is None else _SIZE_WITH_BRAIN, depth=32)

    def render(position: float) -> Image.Image:
        frames.draw(surface, position, Overlay(brain))
        return _image(surface)

    palette = _palette([render(positions[int(at)]) for at in np.linspace(0, len(positions) - 1, _SAMPLES)])
    with Progress("Drawing") as progress:
        data = bytearray(_header(surface.get_size(), palette))
        shown = np.full(surface.get_size()[::-1], _UNCHANGED, np.uint8)
        patch, milliseconds = None, 0
        for done, position in enumerate(positions):
            if len(data) <= _BYTES_IN_HAND + done * _BYTES_A_FRAME or position == positions[-1]:
                indices = np.asarray(render(position).quantize(palette=palette, dither=Image.Dither.NONE))
                if (changed := indices != shown).any():
                    data += _frame(patch, milliseconds)
                    patch, milliseconds, shown = _patch(indices, changed), 0, indices
            milliseconds += _FRAME_MS
            progress.update(done / len(positions))
    return bytes(data + _frame(patch, milliseconds + _LAST_FRAME_MS) + b";")


def _image(surface: pygame.Surface) -> Image.Image:
    return Image.frombytes("RGB", surface.get_size(), pygame.image.tobytes(surface, "RGB"))


def _header(size: tuple[int, int], palette: Image.Image) -> bytes:
    """Return the file's first blocks. Pillow's `save` is not used, as it would hold every frame in memory."""
    canvas, colors = Image.new("P", size), palette.getpalette() or []
    canvas.putpalette(colors + [0] * (3 * 256 - len(colors)))
    return b"".join(GifImagePlugin.getheader(canvas, info={"loop": 0, "optimize": False})[0])


def _frame(patch: tuple[Image.Image, tuple[int, int]] | None, milliseconds: int) -> bytes:
    if patch is None:
        return b""
    return b"".join(GifImagePlugin.getdata(*patch, duration=milliseconds, transparency=_UNCHANGED, disposal=1))


def _palette(samples: list[Image.Image]) -> Image.Image:
    """Return a palette that favours rare colours, as they are the effects and the edges of letters."""
    sheet = Image.fromarray(np.concatenate([np.asarray(sample) for sample in samples]))
    found = sheet.getcolors(sheet.width * sheet.height) or []
    counts, colors = np.array([count for count, _ in found]), np.array([color for _, color in found], np.uint8)
    weighted = Image.fromarray(np.repeat(colors, np.ceil(np.sqrt(counts)).astype(int), axis=0)[None])
    common = colors[np.argsort(-counts, kind="stable")[:24]].ravel().tolist()
    rest = (weighted.quantize(_UNCHANGED - 24).getpalette() or [])[: 3 * (_UNCHANGED - 24)]
    palette = Image.new("P", (1, 1))
    palette.putpalette(common + rest)
    return palette


def _patch(indices: np.ndarray, changed: np.ndarray) -> tuple[Image.Image, tuple[int, int]]:
    rows, columns = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
    area = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return Image.fromarray(np.where(changed[area], indices[area], _UNCHANGED)), (int(columns[0]), int(rows[0]))
