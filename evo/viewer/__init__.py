"""Watching, playing and replaying. Only the modules in `drawing`, and those of the window, import pygame."""
