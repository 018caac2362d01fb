"""The entry point. It imports next to nothing itself, so that Ctrl-C is caught from the first moment."""

import sys

INTERRUPTED = 130


def main(argv: list[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    try:
        from evo.cli.dispatch import run_command

        return run_command(argv)
    except KeyboardInterrupt as interruption:
        print(str(interruption) or "Stopped.", file=sys.stderr)
        return INTERRUPTED
