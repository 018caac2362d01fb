"""One module for each format, with `SUFFIXES` (the usual one first) and `render(plan) -> bytes`."""
