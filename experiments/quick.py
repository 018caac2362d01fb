"""Every script here takes --quick: the smallest run that shows that it still works. The tests run that."""

import argparse


def parsed(parser: argparse.ArgumentParser, **when_quick: object) -> argparse.Namespace:
    """Return the options. With --quick, `when_quick` replaces the defaults."""
    parser.add_argument("--quick", action="store_true", help="only see that the script runs")
    if parser.parse_args().quick:
        parser.set_defaults(**when_quick)
    return parser.parse_args()
