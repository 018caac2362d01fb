"""A file for each method. Adding one here is all that it takes to offer it."""
