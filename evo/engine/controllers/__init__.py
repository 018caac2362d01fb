"""Players as routines that the scheduler calls by address."""
