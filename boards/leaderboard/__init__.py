"""Which board an entry is on, and its score and rank there."""
