"""One loop, one gauntlet and one archive, shared by every method."""
