"""What runs a game's rules. The choice changes the speed and nothing else."""
