"""Playing: one decision, one episode, and many episodes in worker processes."""
