"""Frames as pygame surfaces. Nothing here needs a display."""
