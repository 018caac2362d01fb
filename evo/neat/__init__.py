"""The bridge to neat-python: its settings and config files, its genomes, and a population that resumes exactly."""
