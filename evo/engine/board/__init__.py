"""Playing board games in machine code: networks, search, and many matches at once."""
