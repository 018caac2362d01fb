"""The `evoduel` command. Its modules import heavy packages inside functions, so that --help is instant."""

import os

# No result depends on a BLAS, and its idle threads would spin on the cores that the arena needs. It reads this when
# NumPy is first imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A game may load sounds where there is no sound card, and thousands of matches must not be heard.
SILENCED = "SDL_AUDIODRIVER" not in os.environ
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
