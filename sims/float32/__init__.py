"""The float32 pass, which copies a game's functions into a form that compiles."""
