"""A function for each figure. One that does not apply to a run yields nothing."""
