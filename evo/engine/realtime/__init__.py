"""Plays real-time games, 16 matches to a group of SIMD lanes."""
