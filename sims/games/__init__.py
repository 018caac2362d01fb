"""The built-in games. Each module here defines `GAME`."""
