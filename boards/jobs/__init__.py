"""A stored job: its owner's actions, its check-in and its files."""
