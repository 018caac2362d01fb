"""Playing in other processes: this machine's own, or a cluster's. Pickle is for the trip alone, and is never saved."""
