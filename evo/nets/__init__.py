"""Feed-forward networks: one graph type, its layouts, and its evaluation."""
