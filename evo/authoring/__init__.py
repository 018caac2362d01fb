"""For people who bring a game or an engine of their own: a template, a check, and players as callables."""
