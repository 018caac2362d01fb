"""A trained player as one file that needs nothing from evoduel."""
