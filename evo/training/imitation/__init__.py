"""Learning from recorded play."""
