"""From the specs that users type to a game and players that are ready to play it."""
